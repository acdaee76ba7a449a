"""Beyond one processor: a CUDA card, a Dask cluster, and an image that stays on disk."""

import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial

import numpy as np

import hwanneal as hw
from benchmarks import cellular, instances, peers, tables, time_to_target
from hwanneal.engine.devices import check_device

STORED = """
import sys, time, numpy as np, zarr, hwanneal as hw
image = zarr.create_array(sys.argv[1] + "/in", shape=(20_480,) * 2, chunks=(1024,) * 2, dtype=bool)
rng = np.random.default_rng(1)
for row in range(0, 20_480, 1024):
    image[row : row + 1024] = rng.random((1024, 20_480), np.float32) < 0.3
hw.cellular.run(sys.argv[2], image[:9, :9])
began = time.perf_counter()
hw.cellular.run(sys.argv[2], image, output=sys.argv[1] + "/out")
print(time.perf_counter() - began, open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


def timed(call):
    began = time.perf_counter()
    return call(), time.perf_counter() - began


def sparse_updates(name, bqm, reads=1024, sweeps=4000):
    """Million updates a second, and the mean energy of a read, which shows the quality of a sweep."""
    sample, cells = partial(hw.HardwareAnnealingSampler().sample, bqm, method="inertial", seed=1), []
    for options in ({"threads": 1}, {"device": "cuda"}):
        sample(num_sweeps=2, **options)
        samples, seconds = timed(partial(sample, num_reads=reads, num_sweeps=sweeps, **options))
        cells += [reads * sweeps * len(bqm) / seconds / 1e6, samples.record.energy.mean()]
    tables.row(name, *(f"{cell:,.1f}" for cell in cells), f"{cells[2] / cells[0]:.1f}")


def dense_target(bqm, target, options):
    theirs = min(
        max(time_to_target.time_to_target(trials.seconds, trials.energies, target), trials.shortest)
        for trials in peers.bifurcation_trials(bqm, 5 * options.effort, options.dense_python, "cuda")
    )
    runs = [hw.solve(bqm, target=target, time_limit=60, device="cuda", seed=seed) for seed in range(21)][1:]
    ours = max(run.seconds if run.stopped_by == "target" else np.inf for run in runs)
    tables.header("K2000 to 99.9%", "simulated-bifurcation", "hwanneal, the slowest of 20", "ratio")
    tables.row("", tables.duration(theirs), tables.duration(ours), f"{theirs / ours:.1f}")


def stencil_rate(side=8192, steps=2000):
    template = hw.cellular.Template(*np.random.default_rng(0).normal(size=(2, 3, 3)), 0.1)
    run = partial(hw.cellular.run, template, cellular.picture("speckles", side), step=0.1, device="cuda")
    run(duration=0.1)
    whole, half = (timed(partial(run, duration=0.1 * count))[1] for count in (steps, steps // 2))
    tables.header("side", "billion cell steps a second", "without set-up and copies")
    tables.row(side, f"{side**2 * steps / whole / 1e9:.3g}", f"{side**2 * steps / 2 / (whole - half) / 1e9:.3g}")


def card(options):
    try:
        check_device("cuda")
    except ValueError as error:
        return print(f"Skipped: {error}")
    tables.header("file", "one core", "its mean energy", "the card", "its mean energy", "ratio")
    for name in ("G55", "G81"):
        sparse_updates(name, instances.from_file(options.data, f"maxcut/{name}")[0])
    print()
    stencil_rate()
    if options.dense_python is not None:
        print()
        bqm, best = instances.from_file(options.data, "maxcut/WK2000_1.rud.gz")
        cut = (sum(bqm.quadratic.values()) - best) / 2
        dense_target(bqm, best + 2 * 0.001 * cut, options)
    return None


def cluster(options):
    from distributed import Client, LocalCluster

    solve = partial(hw.solve, hw.read(options.data / "maxcut/G22"), reads=1024, seed=1)
    local = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **local) as workers, Client(workers) as client:
        solve(sweeps=100, executor=client)
        sweeps = int(1000 * 30 / statistics.median(solve(sweeps=1000, threads=1).seconds for _ in range(3)))
        (here, one), (there, two) = (
            timed(partial(solve, sweeps=sweeps, **where)) for where in ({"threads": 1}, {"executor": client})
        )
    assert np.array_equal(here.values, there.values)
    tables.header("file", "reads x sweeps", "one thread", "two workers", "ratio")
    tables.row("G22", f"1024 x {sweeps}", tables.duration(one), tables.duration(two), f"{one / two:.2f}")


def stored_image(_):
    tables.header("template", "time", "peak memory")
    for name in ("edge", "hole_fill"):
        with tempfile.TemporaryDirectory() as folder:
            done = subprocess.run([sys.executable, "-c", STORED, folder, name], capture_output=True, check=True)
        seconds, kilobytes = map(float, done.stdout.split())
        tables.row(name, tables.duration(seconds), f"{kilobytes * 1024 / 1e6:.0f} MB")
