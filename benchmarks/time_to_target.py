"""Time to a target at 99% confidence, on one thread, through the sampler."""

import itertools
import math
import statistics
import time

import numpy as np

import hwanneal as hw
from benchmarks import instances, peers, tables

# None of these took part in fitting the regimes.
FAMILIES = {
    "sparse random": ("maxcut/G6", "maxcut/G43", "maxcut/G27", "maxcut/G70"),
    "toroidal": ("maxcut/G81", "maxcut/G48"),
    "planar": ("maxcut/G51", "maxcut/G35", "maxcut/G39"),
    "scale-free": ("scale-free 1000", "scale-free 2000, signed"),
    "Gaussian 3D": ("Gaussian 8^3", "Gaussian 12^3"),
    "dense": ("Gaussian complete 500", "maxcut/ising3.0-200_5555"),
}
DENSE = ("maxcut/WK2000_1.rud.gz", "qubo/gka5f.sparse", "qubo/be150.8.1.sparse", "qubo/QPLIB_5721.qplib", "QUBO 1000")
GENERATED = {
    "scale-free 1000": lambda: instances.scale_free(1000, 4, 101),
    "scale-free 2000, signed": lambda: instances.scale_free(2000, 3, 102, signed=True),
    "Gaussian 8^3": lambda: instances.gaussian_lattice(8, 103),
    "Gaussian 12^3": lambda: instances.gaussian_lattice(12, 104),
    "Gaussian complete 500": lambda: instances.gaussian_complete(500, 105),
    "QUBO 1000": lambda: instances.dense_qubo(1000, 106),
}
OUR_SWEEPS = (4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192)
OUR_READS = (1, 64, 256)
A_FEW = 3


def time_to_target(seconds, energies, target):
    success = np.mean(np.asarray(energies) <= target + 1e-9 * abs(target))
    if success == 0:
        return math.inf
    return seconds * (1 if success >= 0.99 else math.log(0.01) / math.log(1 - success))


def our_trials(bqm, sweeps, reads, seconds, seeds, fewest):
    sampler, energies, spent = hw.HardwareAnnealingSampler(), [], 0.0
    while len(energies) < fewest or (spent < seconds and len(energies) < 1000):
        began = time.perf_counter()
        samples = sampler.sample(bqm, num_reads=reads, num_sweeps=sweeps, seed=next(seeds), threads=1)
        spent += time.perf_counter() - began
        energies.append(samples.record.energy.min())
    return spent / len(energies), energies


def our_time(bqm, target, seconds):
    """The best setting is picked on some seeds and measured on others, so luck in picking does not count."""
    seeds, best, set_up = itertools.count(), (math.inf, OUR_SWEEPS[-1], 1), None
    for sweeps in OUR_SWEEPS:
        our_trials(bqm, sweeps, 1, 0, seeds, 1)  # loads the kernels
        for reads in OUR_READS:
            per_call, energies = our_trials(bqm, sweeps, reads, seconds / 10, seeds, 16)
            # Leaving out the best trial keeps one lucky hit from picking a setting.
            best = min(best, (time_to_target(per_call, [*sorted(energies)[1:], math.inf], target), sweeps, reads))
            set_up = set_up or per_call
            if per_call > min(best[0], 4 * set_up):  # more reads only spread the set-up
                break
        if reads == 1 and per_call > best[0] / 3:
            break
    _, sweeps, reads = best
    return time_to_target(*our_trials(bqm, sweeps, reads, seconds, seeds, 50), target), sweeps, reads


def compare(name, options, with_bifurcation=False):
    bqm, best_known = (GENERATED[name](), None) if name in GENERATED else instances.from_file(options.data, name)
    seconds = options.effort * (12 if bqm.num_interactions > 1e6 else 3)
    trials = list(peers.annealer_trials(bqm, seconds))
    if with_bifurcation:
        trials += peers.bifurcation_trials(bqm, seconds, options.dense_python)
    reached = np.sort(np.concatenate([each.energies for each in trials]))
    is_known = best_known is not None and reached[0] <= best_known
    target = best_known if is_known else reached[A_FEW - 1]
    theirs, fastest = min(
        (max(time_to_target(each.seconds, each.energies, target), each.shortest), each[:2]) for each in trials
    )
    ours, sweeps, reads = our_time(bqm, target, seconds)
    tables.row(
        name.rpartition("/")[2],
        "best known" if is_known else f"energy {target:.7g}",
        f"{tables.duration(theirs)} ({fastest[0]}, {fastest[1]} sweeps)",
        f"{tables.duration(ours)} ({reads} x {sweeps} sweeps)",
        f"{theirs / ours:.1f}",
    )
    return theirs / ours


def _summarize(ratios):
    mean = statistics.geometric_mean(ratios) if min(ratios) else 0
    print(f"\nGeometric mean {mean:.1f}, least {min(ratios):.1f}.")


def against_annealers(options):
    tables.header("instance", "target", "faster peer", "hwanneal", "ratio")
    ratios = {family: [compare(name, options) for name in names] for family, names in FAMILIES.items()}
    _summarize([ratio for family in ratios.values() for ratio in family])
    print("By family:", ", ".join(f"{name} {math.prod(each) ** (1 / len(each)):.1f}" for name, each in ratios.items()))


def against_all(options):
    if options.dense_python is None:
        print("Skipped: it needs --dense-python.")
        return
    tables.header("instance", "target", "fastest peer", "hwanneal", "ratio")
    _summarize([compare(name, options, with_bifurcation=True) for name in DENSE])
