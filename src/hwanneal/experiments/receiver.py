"""Chapter 5. Its SNR is the signal's power over the noise's, which is Eb/N0 + 3 dB."""

from collections.abc import Mapping
from typing import Any

import numpy as np

import hwanneal as hw
from hwanneal.experiments.findings import Chapter, Claim, Findings, curves, listed, same_numbers
from hwanneal.mlse import Thesis
from hwanneal.support.plots import INK, new_grid, new_panels

CHAPTER = Chapter(5, "The maximum-likelihood receiver")
_DOUBLING, _SNRS, _RATE = 10 * np.log10(2), np.arange(0, 16, 1.5), 1e-2
_PLAIN, _ANNEALED = Thesis(anneal=0), Thesis(settle=10)
_TABLE_5_1 = {"network": [198, 111, 46, 17, 3, 0, 0, 0, 0, 0], "simplex": [238, 164, 63, 16, 3, 0, 0, 0, 0, 0]}


def _points(channel: str, method: Any, snrs: np.ndarray, bits: float, block: int = 100) -> list[Any]:
    """All methods meet the same signals."""
    return hw.mlse.ber(channel, "bpsk", snrs - _DOUBLING, method, errors=10**9, bits=bits, block=block, seed=1).points


def _rates(channel: str, methods: Mapping[str, Any], quick: bool) -> dict[str, np.ndarray]:
    return {
        name: np.array([point.rate for point in _points(channel, method, _SNRS, 1e4 if quick else 2e5)])
        for name, method in methods.items()
    }


def _needed(rates: np.ndarray) -> float:
    """The SNR at which a curve falls through `_RATE`."""
    falling = np.log(np.minimum.accumulate(rates).clip(1e-9))
    return float(np.interp(-np.log(_RATE), -falling, _SNRS, right=np.inf))


def _plot(title: str, rates: Mapping[str, np.ndarray]) -> Any:
    lines = {name: np.where(each > 0, each, np.nan) for name, each in rates.items()}
    return curves(title, "SNR (dB)", "bit error rate", _SNRS, lines, "o-", yscale="log")


@CHAPTER.experiment("Figures 5-2 and 5-4", "Symbols, and a concave energy")
def concave_energy(_: bool) -> Findings:
    panels = new_grid("", 3, 3, (2.4, 2.5))
    for axes, name in zip(panels, ("bpsk", "qpsk", "16qam"), strict=True):
        points = hw.mlse.constellation(name)
        axes.plot(points.real, points.imag, "o", color=INK)
        axes.set(title=name, xlim=(-1.3, 1.3), ylim=(-1.3, 1.3), aspect="equal")
    bare, concave = (hw.mlse.network(np.zeros(101), [1, 0.5], self_feedback=added) for added in (1, 2.8))
    extremes, shape = np.sort(-hw.eigenvalues(bare))[[0, -1]], hw.landscape(concave)
    small = (hw.mlse.network([0.6, -0.1, -0.2], [1, 0.5], self_feedback=added) for added in (1, 2.8))
    return Findings(
        "The two-ray channel (5.25). The landscapes are of two symbols, without and with the added self-feedback.",
        [
            same_numbers("Extreme eigenvalues of the correlation matrix", [0.2, 1.8], extremes, 0.005),
            Claim("The energy with a self-feedback of 2.8", "concave", shape, shape == "concave"),
        ],
        [panels[0].figure, *map(hw.plot_landscape, small)],
    )


@CHAPTER.experiment("Figure 5-10", "One burst")
def one_burst(quick: bool) -> Findings:
    rng, taps = np.random.default_rng(1), np.array([1, 2, -1]) / 6**0.5
    sent = rng.choice([-1.0, 1.0], (100 if quick else 2000, 48))
    received = np.array([np.convolve(burst, taps) for burst in sent]) + rng.normal(0, 10**-0.3, (len(sent), 50))
    plain, annealed = (hw.mlse.detect(received, taps, method=method) for method in (_PLAIN, _ANNEALED))
    run = hw.simulate(hw.mlse.network(received[0], taps), 0.0, 1.0, 4, record=20)
    assert run.trajectory is not None
    panels = new_panels("The first burst", "symbol", "sent", "received", "states", "plain", "annealed", size=(8, 6.5))
    for axes, values in zip(panels[:2] + panels[3:], (sent, received, plain, annealed), strict=True):
        axes.step(np.arange(len(values[0])), values[0], where="post", color=INK)
    panels[2].plot(np.arange(48) + np.linspace(0, 0.9, 20)[:, None], run.trajectory.states, color=INK)
    clean = ((plain == sent) & (annealed == sent)).all(axis=1).mean()
    return Findings(
        f"{len(sent)} bursts of 48 bits through the taps 1, 2, -1 at 6 dB. The thesis shows one.",
        [Claim("Both networks decode a burst without error", "its example", f"{clean:.0%} of bursts", clean > 0.05)],
        [panels[0].figure],
    )


@CHAPTER.experiment("Table 5.1", "The network against a simplex search")
def against_simplex(quick: bool) -> Findings:
    snrs, bits = np.arange(0, 28, 3.0), {"network": 2e4 if quick else 2e5, "simplex": 200 if quick else 1000}
    methods = {"network": Thesis(anneal=0, neuron="sigmoid"), "simplex": "simplex"}
    points = {name: _points("two-ray", method, snrs, bits[name], 20) for name, method in methods.items()}
    errors = {name: np.array([1000 * point.rate for point in each]) for name, each in points.items()}
    claims, columns = [], {"SNR (dB)": snrs}
    for name, thesis in _TABLE_5_1.items():
        # Errors come in pairs at worst, which doubles the variance of both counts.
        pooled = (1000 * np.array(thesis) + bits[name] * errors[name]) / (1000 + bits[name])
        allowed = 3 * np.sqrt(2 * (pooled + 0.5) * (1 + 1000 / bits[name]))
        what = f"The {name}'s errors in 1000, within sampling error"
        holds = (abs(errors[name] - thesis) <= allowed).all()
        claims.append(Claim(what, listed(thesis[:6]), listed(errors[name][:6]), holds))
        columns |= {f"{name}: thesis": np.array(thesis), f"{name}: ours": errors[name]}
    network, simplex = (np.median([point.seconds / point.bits for point in each]) for each in points.values())
    claims.append(Claim("The network is faster", "133 times", f"{simplex / network:,.0f} times", simplex > network))
    return Findings(
        f"Blocks of 20 on the two-ray channel; {bits['network']:,.0f} bits a point for the plain sigmoid network, and "
        f"{bits['simplex']:,} for SciPy's Nelder-Mead.",
        claims,
        [curves("", "SNR (dB)", "errors in 1000", snrs, dict(list(columns.items())[1:]), "o-", xlim=(-0.5, 15.5))],
        [list(columns), *([f"{value:.3g}" for value in row] for row in zip(*columns.values(), strict=True))],
    )


@CHAPTER.experiment("Figure 5-11", "Neurons and annealing")
def neuron_models(quick: bool) -> Findings:
    methods = {
        f"{neuron}, {kind}": Thesis(anneal=anneal, neuron=neuron)
        for neuron in ("piecewise-linear", "sigmoid")
        for kind, anneal in (("plain", 0), ("annealed", 40))
    }
    rates = _rates("two-ray", methods, quick)
    needed = {name: _needed(each) for name, each in rates.items()}
    best = needed.pop("piecewise-linear, annealed")
    return Findings(
        f"Blocks of 100 on the two-ray channel, compared at an error rate of {_RATE}.",
        [
            Claim(
                f"Lead of annealed piecewise-linear cells over {name}",
                "1 to 1.5 dB",
                f"{snr - best:.2f} dB",
                snr - best > 0.75,
            )
            for name, snr in needed.items()
        ],
        [_plot("", rates)],
    )


@CHAPTER.experiment("Figure 5-12", "No interference")
def no_interference(quick: bool) -> Findings:
    rates = _rates("awgn", {"plain": _PLAIN, "annealed": _ANNEALED, "Viterbi": "viterbi"}, quick)
    theory, spread = hw.mlse.theory("bpsk", _SNRS - _DOUBLING), np.ptp(list(rates.values()), axis=0).max()
    loss = _needed(rates["Viterbi"]) - _needed(theory)
    figure = _plot("", rates)
    figure.axes[0].plot(_SNRS[:-1], theory[:-1], "k--", linewidth=1, label="theory")
    figure.axes[0].legend(fontsize="small")
    return Findings(
        "One tap. With the SNR turned into Eb/N0, theory applies as it stands; the thesis's loss may be those 3 dB.",
        [
            Claim("The three error rates differ by", "nothing", f"{spread:.2g}", spread < 1e-4),
            Claim("Loss against theory", "some", f"{loss:.2f} dB", loss > 0.3),
        ],
        [figure],
    )


@CHAPTER.experiment("Figure 5-13", "The network against Viterbi")
def against_viterbi(quick: bool) -> Findings:
    methods = {"plain": _PLAIN, "annealed": _ANNEALED, "Viterbi": "viterbi"}
    rates = {channel: _rates(channel, methods, quick) for channel in ("two-ray", "two-ray-late")}
    plain, annealed, viterbi = (np.array([_needed(each[name]) for each in rates.values()]) for name in methods)
    return Findings(
        f"The taps 1, 0.5 and 0.5, 1, compared at an error rate of {_RATE}. Annealing follows a plain run.",
        [
            Claim("Gain from annealing", "on both", f"{listed(plain - annealed, '.2f')} dB", (plain > annealed).all()),
            Claim(
                "Loss to Viterbi on the first", "some", f"{annealed[0] - viterbi[0]:.2f} dB", annealed[0] > viterbi[0]
            ),
            Claim(
                "The network's loss from the second",
                "little",
                f"{np.diff(annealed)[0]:.2f} dB",
                np.diff(annealed)[0] < 0.5,
            ),
            Claim("Viterbi's loss from it", "implied", f"{np.diff(viterbi)[0]:.2f} dB", np.diff(viterbi)[0] > 0.5),
        ],
        [_plot("Minimum phase", rates["two-ray"]), _plot("Not minimum phase", rates["two-ray-late"])],
    )


def _feeds(channel: str, quick: bool) -> Findings:
    plain, annealed = (
        _rates(channel, {feed: Thesis(anneal=anneal, feed=feed) for feed in ("input", "state", "both")}, quick)
        for anneal in (0, 40)
    )
    needed = {feed: _needed(rates) for feed, rates in plain.items()}
    shown = ", ".join(f"{feed} {snr:.1f} dB" for feed, snr in needed.items())
    least, gap = annealed["state"].min(), _needed(annealed["both"]) - _needed(annealed["input"])
    return Findings(
        f"The matched filter feeds the cells' input, their first state, or both. SNRs are for a rate of {_RATE}.",
        [
            Claim("Best feed without annealing", "state", shown, needed["state"] == min(needed.values())),
            Claim("Annealing with the state alone", "fails", f"a rate of {least:.2f} at best", least > 0.1),
            Claim("Annealed, both against input", "almost the same", f"{gap:.2f} dB", abs(gap) < 0.3),
        ],
        [_plot("plain", plain), _plot("annealed", annealed)],
    )


@CHAPTER.experiment("Figure 5-14", "Three feeds, minimum phase")
def feeds_minimum_phase(quick: bool) -> Findings:
    return _feeds("two-ray", quick)


@CHAPTER.experiment("Figure 5-15", "Three feeds, not minimum phase")
def feeds_other_phase(quick: bool) -> Findings:
    return _feeds("two-ray-late", quick)
