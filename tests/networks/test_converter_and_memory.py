import numpy as np
import pytest
import scipy.special
from scipy.integrate import solve_ivp

import hwanneal as hw

converter = hw.Converter()


def test_the_thesis_s_converter():
    assert converter.network.conductance.tolist() == [21, 72, 96]
    np.testing.assert_allclose(converter.network.neuron.thresholds[:, 0], [1 / 21, 2 / 9, 8 / 3])
    assert converter.high_gain == pytest.approx(250)
    plain, annealed = (converter.run(8, annealed).output.round()[::-1].tolist() for annealed in (False, True))
    assert (plain, annealed) == ([0, 1, 3], [0, 2, 0])
    assert converter.stable_codes(20) == [15, 19, 20]


def test_annealing_gets_all_64_codes_and_a_plain_run_half():
    inputs, codes = converter.transfer_curve()
    assert codes.tolist() == list(range(64))
    assert (converter.convert(inputs, annealed=False) == inputs).sum() == pytest.approx(32, abs=2)
    assert (converter.convert(inputs, gain=hw.hold(1, 250) + hw.ramp(3, 0, 100)) == inputs).all()
    assert (converter.transfer_curve(0.49, gain=hw.ramp(3, 0, 100))[1] == inputs).sum() == pytest.approx(59, abs=1)


def test_it_follows_a_stiff_solver():
    worths, steps = 4.0 ** np.arange(3), np.outer([1 / 21, 2 / 9, 8 / 3], [1, 2, 3])

    def rate(time, u):
        v = scipy.special.expit(100 * time / 3 * (u[:, None] - steps)).sum(axis=1)
        return -np.array([21, 72, 96]) * u - worths * (worths @ v - worths * v) + worths * 37 + worths**2 / 2

    expected = solve_ivp(rate, (0, 3), np.zeros(3), "Radau", rtol=1e-9, atol=1e-11).y[:, -1]
    for method in ("auto", "rosenbrock"):
        np.testing.assert_allclose(
            converter.run(37, gain=hw.ramp(3, 0, 100), duration=3, method=method).state, expected, atol=1e-4
        )


@pytest.mark.parametrize(("neurons", "levels"), [(1, 5), (4, 2), (2, 8), (3, 3), (8, 2), (4, 4), (2, 16)])
def test_other_sizes_get_every_code(neurons, levels):
    inputs, codes = hw.Converter(neurons, levels).transfer_curve()
    np.testing.assert_array_equal(codes, inputs)


@pytest.mark.parametrize("input", [0.2, 8.2, 20, 47.2, 63])
def test_stable_codes_are_the_network_s_stable_states(input):
    states = hw.stable_states(converter.network.replace(input=input), gain=5000)
    assert sorted(converter.decode(states)) == converter.stable_codes(input)


@pytest.mark.parametrize(("rule", "count"), [("projection", 25), ("hebbian", 5)])
def test_a_memory_recalls_from_flipped_and_missing_cells(rule, count):
    rng = np.random.default_rng(1)
    patterns = rng.choice([-1, 1], (count, 10, 12))
    memory, damage = hw.Memory(patterns, rule), rng.random(patterns.shape)
    np.testing.assert_array_equal(memory.recall(np.where(damage < 0.1, -patterns, patterns)), patterns)
    np.testing.assert_array_equal(memory.recall(np.where(damage < 0.4, 0, patterns)[0]), patterns[0])


def test_similar_boolean_patterns_stay_apart():
    patterns = np.random.default_rng(1).random((6, 200)) < 0.15
    cues = patterns ^ (np.arange(200) % 25 == 0)
    np.testing.assert_array_equal(hw.Memory(patterns).recall(cues) > 0, patterns)


@pytest.mark.parametrize("patterns", [[[0, 1]], [1, -1], [[1, 1], [1, -1]], []])
def test_bad_patterns_are_refused(patterns):
    with pytest.raises(ValueError, match="patterns"):
        hw.Memory(patterns)
