"""The receiver's error rates beside Viterbi's and the bound, and its speed beside OptiCommPy and the M-algorithm."""

from functools import partial
from pathlib import Path

import numpy as np
from scipy.optimize import brentq

import hwanneal as hw
from benchmarks import tables
from hwanneal.support.plots import finish_plot, new_grid

NEAR_EXACT = "m-algorithm:paths=128"
CASES = (  # with the Eb/N0 from which the rate of 1e-3 is looked for, and the method to compare with
    ("two-ray", "bpsk", 6.8, "viterbi"),
    ("two-ray-late", "bpsk", 6.8, "viterbi"),
    ("three-ray", "bpsk", 6.6, "viterbi"),
    ("proakis-b", "bpsk", 9.0, "viterbi"),
    ("proakis-c", "bpsk", 11.5, "viterbi"),
    ("gaussian:10", "bpsk", 7.2, "viterbi"),
    ("rayleigh:10", "bpsk", 6.7, "viterbi"),
    ("rayleigh:10", "qpsk", 6.9, NEAR_EXACT),
    ("rayleigh:20", "qpsk", 6.8, None),
    ("rayleigh:40", "qpsk", 6.7, None),
    ("rayleigh:100", "qpsk", 6.6, None),
    ("rayleigh:10", "16qam", 11.0, NEAR_EXACT),
)


def error_rates(options):
    tables.header("channel", "modulation", "bound", "network", "reference", "network to reference", "network to bound")
    for channel, modulation, first, reference in CASES:
        bound = brentq(lambda ebn0, name=modulation: hw.mlse.theory(name, ebn0) - 1e-3, 0, 20)
        measure = partial(hw.mlse.ber, channel, modulation, errors=10**9, bits=4e6 * options.effort, seed=1)

        def crossing(method, measure=measure, first=first):
            found = measure([first, first + 0.7], method).crossing(1e-3)
            return found or measure(first + np.arange(0, 12, 1.5), method, errors=300).crossing(1e-3)

        own, other = crossing("network"), reference and crossing(reference)
        gaps = ("floor" if own is None else "" if end is None else f"{own - end:.2f}" for end in (other, bound))
        tables.row(
            channel,
            modulation,
            f"{bound:.2f}",
            f"{own:.2f}" if own else "floor",
            f"{other:.2f} ({reference})" if other else "",
            *gaps,
        )


def floors(options):
    nulls = {"20 equal taps": np.ones(20), "a triangle of 19 taps": np.convolve(np.ones(10), np.ones(10))}
    cases = [(channel, modulation, first + 3.5) for channel, modulation, first, _ in CASES[3:]]
    tables.header("channel", "modulation", "Eb/N0", "rate", "3 dB higher")
    for channel, modulation, ebn0 in [*cases, ("20 equal taps", "bpsk", 20), ("a triangle of 19 taps", "qpsk", 28)]:
        curves = hw.mlse.ber(
            nulls.get(channel, channel), modulation, [ebn0, ebn0 + 3], bits=1e7 * options.effort, seed=1
        )
        tables.row(
            channel, modulation, ebn0, *(f"{point.rate:.0e}" if point.errors else "no error" for point in curves.points)
        )


def signal(length, modulation, symbols, is_complex, seed, ebn0=7.2):
    """One long block, through random taps."""
    rng = np.random.default_rng([length, seed])
    taps = rng.normal(size=length) + (1j * rng.normal(size=length) if is_complex else 0)
    taps, points = taps / np.linalg.norm(taps), hw.mlse.constellation(modulation)
    real, imaginary = rng.normal(0, (10 ** (-ebn0 / 10) / np.log2(len(points)) / 2) ** 0.5, (2, symbols + length - 1))
    return np.convolve(rng.choice(points, symbols), taps) + real + (1j * imaginary if is_complex else 0), taps


def rate(call, symbols):
    call()
    return symbols / tables.best_time(call, 3) / 1e6


def own_rate(method, length, modulation, is_complex, symbols=100_000):
    """Over many channels, since the network works longer on those with nulls."""
    signals = [signal(length, modulation, symbols, is_complex, seed) for seed in range(20)]
    return rate(lambda: [hw.mlse.detect(*each, modulation, method, threads=1) for each in signals], 20 * symbols)


def speeds(_):
    from optic.comm.modulation import mlse

    few = 20_000
    tables.header("modulation", "taps", "OptiCommPy", "viterbi", "network", "viterbi's ratio", "network's ratio")
    for modulation, length, is_complex in (
        ("bpsk", 2, 0),
        ("bpsk", 5, 0),
        ("bpsk", 7, 0),
        ("bpsk", 10, 0),
        ("bpsk", 10, 1),
        ("qpsk", 5, 1),
    ):
        received, taps = signal(length, modulation, few, is_complex, 0)
        theirs = rate(partial(mlse, received[:few], taps, hw.mlse.constellation(modulation).astype(taps.dtype)), few)
        ours = [own_rate(name, length, modulation, is_complex) for name in ("viterbi", "network")]
        rates = (f"{value:.3g}" for value in (theirs, *ours))
        tables.row(
            modulation,
            f"{length} {'complex' if is_complex else 'real'}",
            *rates,
            *(f"{own / theirs:.0f}" for own in ours),
        )
    print()
    tables.header("taps, QPSK", "network", "nanoseconds a symbol and tap")
    for length in (10, 20, 40, 100, 200, 400):
        own = own_rate("network", length, "qpsk", True, 30_000)
        tables.row(length, f"{own:.3g}", f"{1000 / own / length:.1f}")


def trade_off(options):
    networks = [hw.mlse.Annealed(effort) for effort in (0.2, 0.5, 1, 3)]
    searches = [hw.mlse.MAlgorithm(paths) for paths in (2, 4, 8, 16, 32, 64)]
    panels = new_grid("QPSK at 7.1 dB, on one thread", 3, 3, (3.6, 3.4))
    tables.header("taps", "network", "its rate", "the cheapest M-algorithm as good", "its rate", "ratio")
    for axes, length in zip(panels, (10, 40, 100), strict=True):
        measure = partial(
            hw.mlse.ber, f"rayleigh:{length}", "qpsk", 7.1, errors=10**9, bits=2e6 * options.effort, seed=1, threads=1
        )
        ours, theirs = (
            np.array([(p.bits / 2e6 / p.seconds, p.rate) for p in measure(methods).points])
            for methods in (networks, searches)
        )
        axes.loglog(*ours.T, "o-", label="network, effort 0.2 to 3")
        axes.loglog(*theirs.T, "s-", label="M-algorithm, 2 to 64 paths")
        axes.set(title=f"{length} taps", xlabel="million symbols a second", ylim=(6e-4, 6e-3))
        match = next((place for place, (_, errors) in enumerate(theirs) if errors <= 1.02 * ours[2, 1]), -1)
        named = f"{searches[match].paths} paths{' (still worse)' * (match < 0)}: {theirs[match, 0]:.3g}"
        tables.row(
            length,
            f"{ours[2, 0]:.3g}",
            f"{ours[2, 1]:.2e}",
            named,
            f"{theirs[match, 1]:.2e}",
            f"{ours[2, 0] / theirs[match, 0]:.1f}",
        )
    panels[0].set_ylabel("bit error rate")
    panels[0].legend(fontsize=8)
    finish_plot(panels[0], Path("docs", "trade-off.png"))
