"""The quality of an answer against the time that it took, beside the annealers."""

import time
from pathlib import Path

import numpy as np

import hwanneal as hw
from benchmarks import instances, peers, tables
from hwanneal.support.plots import finish_plot, new_grid

FILES = {"G27": "random, 2000 nodes", "G35": "planar, 2000 nodes", "G81": "toroidal, 20,000 nodes"}
LIMITS = (0.003, 0.01, 0.03, 0.1, 0.3, 1.0)


def expected_best(energies, reads):
    """Of so many draws from `energies`."""
    none_below = (1 - np.arange(len(energies) + 1) / len(energies)) ** reads
    return -np.diff(none_below) @ np.sort(energies)


def peer_curve(trials):
    """At each limit, and at each run length's own time, the run length that does best."""
    times = sorted({*LIMITS, *(each.seconds for each in trials if LIMITS[0] < each.seconds < LIMITS[-1])})
    return {
        limit: min(expected_best(each.energies, limit // each.seconds) for each in trials if each.seconds <= limit)
        for limit in times
        if limit >= min(each.seconds for each in trials)
    }


def our_curve(bqm, seeds):
    sampler, curve = hw.HardwareAnnealingSampler(), {}
    sampler.sample(bqm, time_limit=LIMITS[-1])  # loads the kernels
    for limit in LIMITS:
        began = time.perf_counter()
        energies = [sampler.sample(bqm, time_limit=limit, threads=1, seed=seed).first.energy for seed in seeds]
        curve[(time.perf_counter() - began) / len(seeds)] = np.mean(energies)
    return curve


def against_time(options):
    panels = new_grid("", len(FILES), len(FILES), (3.6, 3.3))
    tables.header("file, after 1 s", "dwave-samplers", "OpenJij", "hwanneal")
    for axes, (name, kind) in zip(panels, FILES.items(), strict=True):
        bqm, best = instances.from_file(options.data, f"maxcut/{name}")
        best_cut = instances.best_known(options.data)[f"maxcut/{name}"]
        trials = list(peers.annealer_trials(bqm, 8 * options.effort))
        curves = {peer: peer_curve([t for t in trials if t.peer == peer]) for peer in ("dwave-samplers", "OpenJij")}
        curves["hwanneal"], ends = our_curve(bqm, range(10)), []
        for (label, curve), style in zip(curves.items(), ("C7s-", "C1^-", "C0o-"), strict=True):
            gaps = 100 * (np.array(list(curve.values())) - best) / 2 / best_cut
            axes.plot(list(curve), gaps, style, label=label, markersize=4)
            ends.append(f"{gaps[-1]:.3f}%")
        axes.set_yscale("symlog", linthresh=0.01, linscale=0.5)
        axes.set(title=f"{name}: {kind}", xlabel="seconds, on one thread", xscale="log", ylim=(-0.002, 10))
        axes.yaxis.set_major_formatter("{x:g}%")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.grid(alpha=0.25)
        tables.row(name, *ends)
    panels[0].set_ylabel("short of the best known cut")
    panels[-1].legend(loc="lower left")
    finish_plot(panels[0], Path("docs", "quality.png"))
