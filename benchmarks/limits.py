"""What a time limit, and no other setting, buys."""

import json
import subprocess
import sys
import time

from dwave.samplers import SimulatedAnnealingSampler

import hwanneal as hw
from benchmarks import instances, tables

MODELS = {
    "cardinality, 300 assets": lambda: instances.portfolio(300, 201),
    "cardinality, penalty 500": lambda: instances.portfolio(100, 202, penalty=500),
    "knapsack, 150 items": lambda: instances.knapsack(150, 203),
    "knapsack, penalty 100": lambda: instances.knapsack(50, 204, penalty=100),
    "4-coloring, 200 nodes": lambda: instances.coloring(200, 205),
    "9-coloring, 70 nodes": lambda: instances.coloring(70, 206, colors=9, degree=33),
    "independent set, 1500 nodes": lambda: instances.independent_set(1500, 207),
    "independent set, dense": lambda: instances.independent_set(300, 208, degree=60),
    "six decades": lambda: instances.many_decades(800, 209),
    "twelve decades": lambda: instances.many_decades(400, 210, decades=12),
    "bisection, 300 nodes": lambda: instances.bisection(300, 211),
    "tour, 20 cities": lambda: instances.tour(20, 212),
    "Gaussian 10^3": lambda: instances.gaussian_lattice(10, 213),
}
FILES = ("maxcut/G27", "maxcut/G35", "maxcut/G70", "qubo/gka5f.sparse")
SEEDS = range(5)


def dwave_in(bqm, seconds, sweeps):
    began = time.perf_counter()
    samples = SimulatedAnnealingSampler().sample(
        bqm,
        num_reads=min(50_000, 20_000_000 // bqm.num_variables),
        num_sweeps=sweeps,
        interrupt_function=lambda: time.perf_counter() - began > seconds,
    )
    return samples.first.energy


def half_second(options):
    tables.header("model", "D-Wave, 5 s", "hwanneal, 0.5 s: median", "worst", "no worse", "longest call")
    for name in (*MODELS, *FILES):
        bqm = MODELS[name]() if name in MODELS else instances.from_file(options.data, name)[0]
        theirs = min(dwave_in(bqm, 5, sweeps) for sweeps in (1000, 20_000))  # 5 s each: it gets the better
        hw.solve(bqm, time_limit=0.5)  # loads the kernels
        ours, longest = [], 0.0
        for seed in SEEDS:
            began = time.perf_counter()
            samples = hw.HardwareAnnealingSampler().sample(bqm, time_limit=0.5, threads=1, seed=seed)
            longest = max(longest, time.perf_counter() - began)
            ours.append(samples.first.energy)
        ours.sort()
        wins = sum(energy <= theirs + 1e-9 * abs(theirs) for energy in ours)
        energies = (f"{energy:.9g}" for energy in (theirs, ours[len(ours) // 2], ours[-1]))
        tables.row(name.rpartition("/")[2], *energies, f"{wins} of {len(ours)}", tables.duration(longest))


def ten_seconds(options):
    tables.header("file", "variables", "best known", "hwanneal", "gap")
    for name, best in instances.best_known(options.data).items():
        command = [sys.executable, "-m", "hwanneal", "solve", options.data / name, "--time-limit", "10", "--json"]
        # The target only saves time: the search is the same until it is reached.
        answer = json.loads(subprocess.check_output([*command, "--seed", "1", f"--target={best}"]))
        gap = (best - answer["objective"]) * (1 if answer["sense"] == "max" else -1)
        outcome = f"{gap / abs(best):.3%}" if gap else f"none, in {tables.duration(answer['seconds'])}"
        tables.row(name.rpartition("/")[2], len(answer["values"]), f"{best:.0f}", f"{answer['objective']:.0f}", outcome)
