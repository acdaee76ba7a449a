"""Detectors against brute force, closed forms and one another."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.linalg import convolution_matrix
from scipy.special import erfc
from signals import MODULATIONS, random_taps, transmit

import hwanneal as hw
from hwanneal.mlse import Stream, Thesis, ber, constellation, detect

SEEDS = st.integers(0, 10_000)


def squared_error(received, taps, symbols):
    return (abs(received - np.convolve(symbols, taps)[: len(received)]) ** 2).sum()


@pytest.mark.parametrize("method", ["viterbi", "network:effort=20"])
@settings(max_examples=120)
@given(SEEDS, st.sampled_from(MODULATIONS), st.booleans(), st.booleans(), st.integers(0, 3), st.integers(0, 3))
def test_brute_force_finds_nothing_likelier(method, seed, modulation, is_complex, tail, before, after):
    rng, points = np.random.default_rng(seed), constellation(modulation)
    most = int(12 / np.log2(len(points)))
    taps, count = 7 * random_taps(rng, rng.integers(1, min(most + 1, 7)), is_complex), rng.integers(1, most + 1)
    sent, received = transmit(rng, taps, modulation, before + count + after, 2)
    received, known = received[: None if tail else len(sent)], (sent[:before], sent[before + count :])
    every = np.array([[*known[0], *middle, *known[1]] for middle in itertools.product(points, repeat=count)])
    least = (abs(received - (every @ convolution_matrix(taps, len(sent)).T)[:, : len(received)]) ** 2).sum(axis=1).min()
    found = detect(received, taps, modulation, method, preamble=known[0], postamble=known[1], tail=tail)
    assert np.isin(found, points).all()
    assert squared_error(received, taps, np.concatenate([known[0], found, known[1]])) <= least * (1 + 1e-4) + (
        0.5 if method != "viterbi" and not tail else 1e-4
    )


@pytest.mark.parametrize("symbols", [1023, 1024, 2043, 2044, 2045, 2049, 3068, 7000])
def test_viterbi_on_long_blocks_matches_an_obvious_one(symbols):
    taps = np.array([0.407, 0.815, 0.407])
    _, received = transmit(np.random.default_rng(symbols), taps, "bpsk", symbols, 0.5)
    paths = {(0, 0): (0.0, None)}
    for step, sample in enumerate(received):
        extended = [
            (cost + (sample - taps[0] * new - taps[1] * old[0] - taps[2] * old[1]) ** 2, (new, old[0]), (new, path))
            for old, (cost, path) in paths.items()
            for new in ((-1, 1) if step < symbols else (0,))
        ]
        paths = {state: (cost, path) for cost, state, path in sorted(extended, key=lambda entry: -entry[0])}
    found, path = [], paths[0, 0][1]
    while path:
        found.append(path[0])
        path = path[1]
    assert detect(received, taps).tolist() == found[:1:-1]


@pytest.mark.parametrize("method", ["auto", "network", "m-algorithm", "mmse"])
@pytest.mark.parametrize("modulation", MODULATIONS)
def test_one_tap_meets_the_closed_form(modulation, method):
    (point,) = ber([0.6 + 0.8j], modulation, 5, method, errors=3000, seed=1).points
    assert point.rate == pytest.approx(point.theory, rel=0.06) and point.low < point.rate < point.high


def test_the_closed_forms_are_the_textbooks():
    def q(x):
        return erfc(x / 2**0.5) / 2

    ratio = 10**0.7
    assert [hw.mlse.theory(name, 7) for name in ("bpsk", "qpsk")] == pytest.approx([q((2 * ratio) ** 0.5)] * 2)
    gap = (0.8 * ratio) ** 0.5
    assert hw.mlse.theory("16qam", 7) == pytest.approx((3 * q(gap) + 2 * q(3 * gap) - q(5 * gap)) / 4)
    (point,) = ber("fading:1", ebn0=7, errors=1000, block=8, seed=1).points
    assert point.bound == pytest.approx((1 - (ratio / (1 + ratio)) ** 0.5) / 2, rel=1e-3)
    assert point.low < point.bound < point.high


@pytest.mark.parametrize("modulation", MODULATIONS)
def test_labels_are_gray(modulation):
    points = constellation(modulation)
    bits, gaps = hw.mlse.to_bits(points[:, None], modulation), abs(points[:, None] - points)
    assert np.mean(abs(points) ** 2) == pytest.approx(1) and np.array_equal(
        hw.mlse.modulate(bits.ravel(), modulation), points
    )
    assert ((bits[:, None] != bits).sum(axis=2)[np.isclose(gaps, gaps[gaps > 0].min())] == 1).all()


@pytest.mark.parametrize("method", ["auto", "network", "m-algorithm:paths=64"])
@pytest.mark.parametrize(("modulation", "length"), [("bpsk", 30), ("pam4", 20), ("qpsk", 100), ("16qam", 12)])
@pytest.mark.parametrize("symbols", [40, 90_000])
def test_long_channels_with_little_noise_come_out_clean(method, modulation, length, symbols):
    rng = np.random.default_rng(1)
    taps = random_taps(rng, length, modulation != "pam4")
    sent, received = transmit(rng, taps, modulation, symbols, 0.03)
    assert np.array_equal(detect(received, taps, modulation, method), sent)


def test_the_m_algorithm_keeps_paths_apart_for_all_of_a_long_channel():
    (point,) = ber("rayleigh:100", "qpsk", 7.1, "m-algorithm:paths=64", errors=10**6, bits=2e5, seed=1).points
    assert point.bound < point.rate < 1.6 * point.bound


@pytest.mark.parametrize(("channel", "ebn0"), [("two-ray", 7), ("proakis-b", 9), ("gaussian:10", 7.3)])
def test_the_network_comes_near_viterbi(channel, ebn0):
    exact, network = ber(channel, ebn0=ebn0, methods=["viterbi", "network"], errors=10**6, bits=6e5, seed=2).points
    assert 300 < network.errors < 1.15 * exact.errors


def test_auto_has_no_floor_on_a_long_channel_with_nulls():
    taps = np.convolve([0.227, 0.46, 0.688, 0.46, 0.227], random_taps(np.random.default_rng(0), 16, False))
    network, auto = ber(taps, ebn0=18, methods=["network", "auto"], bits=2e5, seed=1).points
    assert auto.errors == 0 <= network.errors


def test_batches_and_threads_change_nothing():
    rng = np.random.default_rng(0)
    taps = random_taps(rng, (300, 12))
    received = np.array([transmit(rng, row, "qpsk", 300, 0.3)[1] for row in taps])
    together = detect(received, taps, "qpsk", "network", threads=3)
    assert all(np.array_equal(together[row], detect(received[row], taps[row], "qpsk", "network")) for row in (0, 299))
    assert (
        len(
            {
                tuple(point[:7] for point in ber("rayleigh:4", seed=5, bits=1e5, threads=count).points)
                for count in (1, 3)
            }
        )
        == 1
    )


@pytest.mark.parametrize(("method", "length"), [("viterbi", 1), ("viterbi", 5), ("network", 20)])
@pytest.mark.parametrize("tail", [True, False])
def test_a_stream_has_no_seams(method, length, tail):
    rng = np.random.default_rng(3)
    taps = random_taps(rng, length)
    sent, received = transmit(rng, taps, "qpsk", 60_000, 0.27)
    received, known = received[: None if tail else len(sent)], {"preamble": sent[:2], "postamble": sent[-700:]}
    stream = Stream(taps, "qpsk", method, **known)
    pieces = np.split(received, np.sort(rng.integers(len(received), size=200)))
    streamed, whole = (
        np.concatenate([*map(stream.feed, pieces), stream.finish(tail)]),
        detect(received, taps, "qpsk", method, tail=tail, **known),
    )
    assert (whole != sent[2:-700]).sum() > 100 and (streamed != whole).sum() <= (0 if method == "viterbi" else 20)


@pytest.mark.parametrize("offset", [0, 333])
def test_a_channel_is_learned_from_its_training(offset):
    rng = np.random.default_rng(0)
    taps = random_taps(rng, 6)
    sent, received = transmit(rng, taps, "qpsk", 1000, 0.05)
    estimate = hw.mlse.estimate_channel(received, sent[offset : offset + 200], 6, search=offset > 0)
    assert (
        estimate.start == offset
        and abs(estimate.taps - taps).max() < 0.02
        and estimate.noise == pytest.approx(0.005, rel=0.2)
    )


@given(
    SEEDS,
    st.sampled_from(["bpsk", "qpsk"]),
    st.sampled_from([("cellular", True), ("hopfield", True), ("hopfield", False)]),
)
def test_the_networks_energy_is_half_the_squared_error(seed, modulation, layout):
    rng, (form, tail) = np.random.default_rng(seed), layout
    taps = random_taps(rng, 4)
    received = transmit(rng, taps, modulation, 9, 0.3)[1][: None if tail else 9]
    network, rests = hw.mlse.network(received, taps, modulation, form=form, tail=tail), []
    for outputs in rng.choice([-1.0, 1.0], (5, network.cells)):
        error = squared_error(received, taps, hw.mlse.decode(outputs, modulation))
        rests.append(hw.energy(network, outputs) - error / 2 / constellation(modulation).real.max() ** 2)
    assert np.ptp(rests) < 1e-4


@pytest.mark.parametrize("modulation", ["qpsk", "16qam"])
def test_a_simulated_network_detects(modulation):
    sent, received = transmit(np.random.default_rng(0), [1, 0.25j], modulation, 30, 0.03)
    run = hw.simulate(
        hw.mlse.network(received, [1, 0.25j], modulation, form="cellular"), gain=hw.ramp(200), duration=210
    )
    assert np.array_equal(hw.mlse.decode(run.output, modulation), sent)


def test_the_published_error_counts():
    """Table 5.1, whose SNR is Eb/N0 + 3 dB; its 1000 symbols leave wide margins."""
    methods = [Thesis(anneal=0, neuron="sigmoid"), "simplex"]
    curves = ber(
        "two-ray", ebn0=np.array([0, 3, 6, 9]) - 3.01, methods=methods, errors=10**6, bits=600, block=20, seed=1
    )
    for point, published in zip(curves.points, [198, 111, 46, 17, 238, 164, 63, 16], strict=True):
        assert abs(1000 * point.rate - published) < 3 * (1000**2 * point.rate / point.bits + published) ** 0.5


def test_annealing_forgets_an_input_that_is_only_a_state():
    methods = [Thesis(anneal, feed=feed) for feed in ("input", "state") for anneal in (0, 40)]
    plain, annealed, held, forgotten = (
        point.rate for point in ber("two-ray", ebn0=5, methods=methods, bits=2e4, seed=1).points
    )
    assert annealed < plain < 0.05 and held < 0.05 and forgotten > 0.1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: detect([1, 2], []), "1 to 2000 numbers"),
        (lambda: detect([1, 2], [0, 0]), "all zero"),
        (lambda: detect([1, np.nan], [1]), r"received\[1\] is nan"),
        (lambda: detect([1, 2], [1, 2, 3]), "shorter than the channel"),
        (lambda: detect([], [1]), "shorter than the channel"),
        (lambda: detect([1e30], [1e-30]), "same units"),
        (lambda: detect(np.ones((3, 9)), np.ones((2, 2))), "each of 3 blocks"),
        (lambda: detect(np.ones(99), np.ones(40), method="viterbi"), 'method="network"'),
        (lambda: detect([1], [1], "8psk"), "bpsk, pam4"),
        (lambda: detect([1], [1], method="network:paths=2"), "it has effort"),
        (lambda: detect(["a"], [1]), "real or complex numbers"),
        (lambda: ber("proakis-d"), "proakis-c"),
        (lambda: hw.mlse.estimate_channel(np.ones(50), np.ones(50), 3, search=True), "too regular"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()
