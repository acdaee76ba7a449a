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


def peer_curve(bqm, sample, reads):
    """At each limit, one read that fills it; or several shorter ones, if they do better."""
    per_sweep, trials, curve = sample(bqm, 100, 3)[0] / 100, [], {}
    for limit in LIMITS:
        sweeps = max(round(limit / per_sweep), 1)
        seconds, energies = sample(bqm, sweeps, reads)
        per_sweep = seconds / sweeps
        trials.append((seconds, energies))
        curve[seconds] = min(expected_best(found, max(seconds // each, 1)) for each, found in trials)
    return curve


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
    repeats = max(round(20 * options.effort), 2)
    tables.header("file, after 1 s", *peers.ANNEALERS, "hwanneal")
    for axes, (name, kind) in zip(panels, FILES.items(), strict=True):
        bqm, best = instances.from_file(options.data, f"maxcut/{name}")
        best_cut = instances.best_known(options.data)[f"maxcut/{name}"]
        curves = {peer: peer_curve(bqm, sample, repeats) for peer, sample in peers.ANNEALERS.items()}
        curves["hwanneal"], ends = our_curve(bqm, range(repeats)), []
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
