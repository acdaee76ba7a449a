"""Threads, tiny calls, start-up and very large files."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from functools import partial
from pathlib import Path

import dimod
import numpy as np
import openjij
from dwave.samplers import SimulatedAnnealingSampler

import hwanneal as hw
from benchmarks import instances, tables

COMMAND = [sys.executable, "-m", "hwanneal", "solve"]


def median_times(calls, rounds, number=1):
    """The calls take turns, so that a slow spell of the machine falls on all of them."""
    times = [[timeit.timeit(call, number=number) / number for call in calls] for _ in range(rounds + 1)]
    return [statistics.median(column) for column in zip(*times[1:], strict=True)]


def threads(options):
    tables.header("file", "reads x sweeps", "one thread", "two threads", "ratio")
    for name, reads, sweeps in (("G22", 512, 2000), ("G81", 128, 2000), ("WK2000_1.rud.gz", 128, 1000)):
        bqm = instances.from_file(options.data, f"maxcut/{name}")[0]
        sample = partial(hw.HardwareAnnealingSampler().sample, bqm, num_reads=reads, num_sweeps=sweeps, seed=1)
        one, two = median_times([partial(sample, threads=1), partial(sample, threads=2)], 5)
        tables.row(name, f"{reads} x {sweeps}", tables.duration(one), tables.duration(two), f"{one / two:.2f}")


def small_calls(_):
    samplers = SimulatedAnnealingSampler(), openjij.SASampler(), hw.HardwareAnnealingSampler()
    models = {
        "spin glass": instances.gaussian_complete(16, 1),
        "QUBO": dimod.generators.gnp_random_bqm(16, 0.3, "BINARY", random_state=1),
        "cardinality": instances.portfolio(16, 1),
    }
    tables.header("16 variables", "arguments", "dwave-samplers", "OpenJij", "hwanneal", "ratio")
    for name, bqm in models.items():
        for arguments in ({}, {"num_sweeps": 1000}, {"num_reads": 10, "num_sweeps": 100}):
            *theirs, ours = median_times([partial(each.sample, bqm, **arguments) for each in samplers], 9, 30)
            settings = ", ".join(f"{key}={value}" for key, value in arguments.items()) or "none"
            tables.row(name, settings, *map(tables.duration, (*theirs, ours)), f"{min(theirs) / ours:.2f}")


def start_up(_):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "square")
        path.write_text("4 4\n1 2 1\n2 3 1\n3 4 1\n4 1 1\n")
        run = partial(subprocess.run, check=True, capture_output=True, env={**os.environ, "NUMBA_CACHE_DIR": folder})
        first = timeit.timeit(partial(run, [*COMMAND, path]), number=1)
        imports = [[sys.executable, "-c", f"import numba, {module}"] for module in ("scipy", "scipy.sparse")]
        times = median_times([partial(run, command) for command in (*imports, [*COMMAND, path])], 11)
    tables.header("import numba, scipy", "with scipy.sparse", "warm solve", "ratio to the first", "first solve")
    tables.row(*map(tables.duration, times), f"{times[2] / times[0]:.2f}", tables.duration(first))


# A child's own high-water mark: the operating system's figure for it would start from this process's.
_MEASURED = """
import atexit, runpy, sys
atexit.register(lambda: print(next(l for l in open("/proc/self/status") if "VmHWM" in l), file=sys.stderr))
runpy.run_module("hwanneal", run_name="__main__")
"""


def run_measured(*arguments):
    """A command's output, its whole process's seconds, and its peak memory in megabytes."""
    command, began = [sys.executable, "-c", _MEASURED, *map(str, arguments)], time.perf_counter()
    done = subprocess.run(command, check=True, capture_output=True, text=True)
    return done.stdout, time.perf_counter() - began, int(done.stderr.split()[-2]) * 1024 / 1e6


def large_file(_):
    tables.header("variables, degree 6", "options", "reading", "solving", "peak memory", "cut")
    for size, options in ((10**5, []), (10**6, []), (10**6, ["--time-limit", "10"])):
        with tempfile.TemporaryDirectory() as folder:
            path, rng = Path(folder, "graph"), np.random.default_rng(1)
            first = rng.integers(size, size=3 * size)
            second = (first + rng.integers(1, size, 3 * size)) % size
            edges = np.column_stack([first + 1, second + 1, rng.choice([-1, 1], 3 * size)])
            np.savetxt(path, edges, "%d", header=f"{size} {3 * size}", comments="")
            began = time.perf_counter()
            hw.read(path)
            reading = time.perf_counter() - began
            output, _, megabytes = run_measured("solve", path, "--threads", "2", "--json", *options)
        answer = json.loads(output)
        times = map(tables.duration, (reading, answer["seconds"]))
        tables.row(
            f"{size:,}", " ".join(options) or "none", *times, f"{megabytes:.0f} MB", f"{answer['objective']:,.0f}"
        )
