"""The simulator against solve_ivp and closed forms."""

import math

import numpy as np
import pytest
import scipy.ndimage
import scipy.sparse
import scipy.special
from hypothesis import given
from hypothesis import strategies as st
from samples import CROSS, two_cells
from scipy.integrate import solve_ivp

import hwanneal as hw
from hwanneal.engine.simulation.steppers import METHODS

THRESHOLDS = np.array([[-0.5, 0.2], [0, 1], [-1, 1], [0.1, 0.3], [-2, 0], [0.5, 0.6]])
NEURONS = {
    "piecewise-linear": ("piecewise-linear", lambda x, g: np.clip(g * x, -1, 1)),
    "sigmoid": ("sigmoid", lambda x, g: np.tanh(g * x)),
    "multi-level": (
        hw.MultiLevel(THRESHOLDS, [-1, 0, 2]),
        lambda x, g: scipy.special.expit(g * (x[:, None] - THRESHOLDS)) @ [1, 2] - 1,
    ),
    "compiled": (lambda z: z / (1 + abs(z)), lambda x, g: g * x / (1 + abs(g * x))),
    "called": (lambda z: scipy.special.erf(z), lambda x, g: scipy.special.erf(g * x)),
}


def exact(rate, start, duration, **options):
    return solve_ivp(rate, (0, duration), start, "DOP853", rtol=1e-12, atol=1e-13, **options).y


def random_case(seed, neuron="sigmoid", **options):
    rng = np.random.default_rng(seed)
    weights, bias, (capacitance, conductance) = rng.normal(size=(6, 6)), rng.normal(size=6), rng.uniform(0.5, 2, (2, 6))
    network = hw.Network(
        weights, bias, neuron=NEURONS[neuron][0], capacitance=capacitance, conductance=conductance, **options
    )

    def rate(time, x):
        return (weights @ NEURONS[neuron][1](x, 0.2 + 0.3 * time) + bias - conductance * x) / capacitance

    return network, rate, rng.uniform(-1, 1, (5, 6))


RISE = hw.ramp(6, 0.2, 2)


@pytest.mark.parametrize("method", ["auto", "rk23", "rk45", "rosenbrock"])
@pytest.mark.parametrize("neuron", NEURONS)
def test_runs_agree_with_solve_ivp_alone_and_in_a_batch(neuron, method):
    network, rate, starts = random_case(1, neuron)
    expected = np.array([exact(rate, start, 5)[:, -1] for start in starts])
    np.testing.assert_allclose(hw.simulate(network, starts, RISE, 5, method=method).state, expected, atol=1e-3)
    tight = hw.simulate(network, starts[0], RISE, 5, method=method, tolerance=1e-10)
    np.testing.assert_allclose(tight.state, expected[0], atol=1e-6)
    np.testing.assert_allclose(tight.output, NEURONS[neuron][1](tight.state, 1.7), atol=1e-12)


@pytest.mark.parametrize("method", METHODS)
def test_each_integrator_has_its_order(method):
    network, rate, starts = random_case(2)
    expected = exact(rate, starts[0], 2)[:, -1]
    coarse, fine = (
        abs(hw.simulate(network, starts[0], RISE, 2, method=method, step=h).state - expected).max()
        for h in (0.04, 0.02)
    )
    assert math.log2(coarse / fine) == pytest.approx(METHODS[method].order, abs=0.35)


def test_inertia():
    network, rate, starts = random_case(3, inertia=0.7)

    def swing(time, both):
        return np.r_[both[6:], (rate(time, both[:6]) - both[6:]) * network.capacitance / 0.7]

    expected = exact(swing, np.r_[starts[0], np.zeros(6)], 5)[:6, -1]
    for states in (starts[:1], starts):
        np.testing.assert_allclose(hw.simulate(network, states, RISE, 5).state[0], expected, atol=1e-3)
    assert hw.simulate(two_cells(inertia=2), [0.5, -0.5]).settled


@pytest.mark.parametrize("inertia", [0, 0.5])
def test_noise_has_the_variance_of_a_leaky_cell_on_any_number_of_threads(inertia):
    network = hw.Network(np.zeros((2, 2)), capacitance=[1, 2], conductance=[2, 3], noise=0.6, inertia=inertia)
    one, two = (hw.simulate(network, np.zeros((4000, 2)), duration=6, seed=1, threads=threads) for threads in (1, 2))
    np.testing.assert_array_equal(one.state, two.state)
    np.testing.assert_allclose(one.state.var(axis=0), 0.36 / (2 * np.array([2, 6])), rtol=0.08)
    assert abs(np.corrcoef(one.state.T)[0, 1]) < 0.06
    assert one.status[0] == "noisy"


@given(
    st.lists(st.integers(1, 5), min_size=1, max_size=3),
    st.sampled_from([0.0, -1.0, "zero-flux", "periodic"]),
    st.integers(0, 99),
)
def test_a_stencil_is_scipy_s_correlation(shape, boundary, seed):
    rng = np.random.default_rng(seed)
    template, values = rng.normal(size=rng.choice([1, 3, 7], len(shape))), rng.normal(size=shape)
    mode = {"zero-flux": "nearest", "periodic": "wrap"}.get(boundary, "constant")
    expected = scipy.ndimage.correlate(values, template, mode=mode, cval=0 if mode != "constant" else boundary).ravel()
    grid = hw.stencil(template, shape, boundary)
    for product in (grid @ values.ravel(), grid.matrix() @ values.ravel()):
        np.testing.assert_allclose(product + grid.from_outside(), expected, atol=1e-12)


@pytest.mark.parametrize("runs", [1, 4])
def test_dense_sparse_and_stencil_weights_give_one_run(runs):
    rng = np.random.default_rng(0)
    grid, states, image = hw.stencil(rng.normal(size=(3, 3)), (30, 40), -1), *rng.uniform(-1, 1, (2, runs, 30, 40))
    on_grid = hw.simulate(hw.Network(grid, control=hw.stencil(CROSS, (30, 40))), states, duration=2, input=image)
    assert on_grid.state.shape == (runs, 30, 40)
    drive = scipy.ndimage.correlate(image, [CROSS], mode="constant").reshape(runs, -1)
    for matrix in (grid.matrix(), grid.matrix().toarray() + 1e-30):
        run = hw.simulate(hw.Network(matrix, grid.from_outside()), states.reshape(runs, -1), duration=2, input=drive)
        np.testing.assert_allclose(run.state, on_grid.state.reshape(runs, -1), atol=1e-4)


@pytest.mark.parametrize(
    ("gain", "integral"),
    [
        (0.5, 2),
        (hw.ramp(4), 2),
        (hw.ramp(4, shape="square"), 4 / 3),
        (hw.ramp(4, shape="square-root"), 8 / 3),
        (hw.hold(1, 0.7) + hw.ramp(2), 0.7 + 1 + 1),
        ([hw.ramp(1, 1, 0), hw.hold(9, 0.1)], 0.5 + 0.3),
        (lambda time: math.sin(time) ** 2, 2 - math.sin(8) / 4),
        (hw.schedule([0, 1, 0], 2), 1),
    ],
)
def test_a_linear_cell_grows_by_the_integral_of_its_gain(gain, integral):
    run = hw.simulate(hw.Network([[2]]), 1e-100, gain, 4, tolerance=1e-9)
    assert run.state[0] / 1e-100 == pytest.approx(math.exp(2 * integral - 4), rel=1e-5)


def test_a_trajectory_is_accurate_and_changes_nothing():
    network, rate, starts = random_case(4)
    run = hw.simulate(network, starts, RISE, 5, record=21, cells=[4, 1])
    np.testing.assert_array_equal(run.state, hw.simulate(network, starts, RISE, 5).state)
    np.testing.assert_allclose(
        run.trajectory.states[3], exact(rate, starts[3], 5, t_eval=run.trajectory.times)[[4, 1]].T, atol=1e-3
    )
    np.testing.assert_allclose(run.trajectory.outputs[:, -1], run.output[:, [4, 1]], atol=1e-12)


@given(st.floats(0.1, 5), st.floats(0.1, 5), st.floats(0, 12))
def test_every_sample_is_filled_across_phases(first, second, duration):
    run = hw.simulate(hw.Network([[0]]), 1, hw.hold(first) + hw.ramp(second), duration, record=11)
    np.testing.assert_allclose(run.trajectory.states[:, 0], np.exp(-run.trajectory.times), atol=1e-4)


def test_a_recording_stays_within_its_memory():
    network = hw.Network(scipy.sparse.eye_array(1_000_000))
    assert hw.simulate(network, duration=0, record=True, cells=[7]).trajectory.states.shape == (1, 1)
    with pytest.raises(ValueError, match="room for 32 samples"):
        hw.simulate(network, duration=1, record=100)


def test_no_time_and_less_than_a_step():
    assert hw.simulate(two_cells(), [0.3, 4], duration=0).state.tolist() == [0.3, 4]
    assert hw.simulate(hw.Network([[0]]), 1, duration=0.01, step=0.5, method="euler").state[0] == pytest.approx(0.99)


ROTOR = hw.Network([[2, -2], [2, 2]])


@pytest.mark.parametrize(
    ("network", "options", "status"),
    [
        (two_cells(), {}, "settled"),
        (two_cells(neuron="sigmoid"), {"gain": 0.3}, "settled"),
        (two_cells(), {"duration": 1}, "unfinished"),
        (two_cells(), {"duration": 40, "gain": hw.hold(50) + hw.ramp(5)}, "unfinished"),
        (two_cells(), {"duration": 40, "gain": hw.hold(50)}, "settled"),
        (ROTOR, {"state": 0.1}, "oscillating"),
        (ROTOR, {"state": 0.1, "duration": 3}, "oscillating"),
        (ROTOR, {"state": 0.1, "gain": 0.49, "duration": 30}, "unfinished"),
        (ROTOR, {"state": 0.1, "gain": 0.49}, "settled"),
        (hw.Network([[2]]), {}, "unstable"),
        (hw.Network([[2]]), {"state": 1e-200}, "settled"),
        (hw.Network([[0.9999]], 5e-5), {"duration": 20}, "unfinished"),
        (hw.Network([[0, -2], [-2, 0]]), {"state": 0.5, "duration": 30}, "unstable"),
    ],
)
def test_a_run_says_how_it_ended(network, options, status):
    assert hw.simulate(network, **options).status == status


@pytest.mark.parametrize("as_matrix", [False, True])
def test_a_long_wave_is_not_taken_for_an_oscillation(as_matrix):
    chain = hw.stencil([1, 2, -1], 700)
    network, start = hw.Network(chain.matrix() if as_matrix else chain), np.random.default_rng(0).choice([-1, 1], 700)
    assert hw.simulate(network, start, duration=20).status == "unfinished"
    assert hw.simulate(network, start).settled


def test_a_very_stiff_network_takes_few_steps():
    run = hw.simulate(two_cells(capacitance=[1e-9, 1]), [0.5, -0.5], duration=30)
    np.testing.assert_allclose(run.state, [2.7, -3], atol=1e-3)
    assert (run.method, run.settled) == ("rosenbrock", True)
    assert run.steps < 3000


def test_threshold_neurons_settle_in_turn_and_cycle_in_parallel():
    network = hw.Network([[0, -1], [-1, 0]], neuron="threshold")
    serial, parallel = (hw.simulate(network, 1, method=method, record=True) for method in ("serial", "parallel"))
    assert (serial.output.tolist(), serial.status, serial.energy) == ([-1, 1], "settled", -1)
    assert parallel.trajectory.outputs[:3].tolist() == [[1, 1], [-1, -1], [1, 1]]
    assert parallel.status == "oscillating"
    ring = hw.Network(np.roll(np.eye(7), 1, axis=0), neuron="threshold")
    assert hw.simulate(ring, [1, -1, -1, -1, -1, -1, -1], method="parallel").status == "oscillating"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: hw.Network([[1, 2]]), "square"),
        (lambda: hw.Network([[np.nan]]), "finite"),
        (lambda: hw.Network(scipy.sparse.csr_array([[np.inf]])), "finite"),
        (lambda: hw.Network(np.eye(2), [1, 2, 3]), r"bias.*\(2,\)"),
        (lambda: two_cells(capacitance=[1, 0]), "capacitance"),
        (lambda: two_cells(inertia=[1, 0]), "inertia"),
        (lambda: two_cells(control=np.eye(3)), "control"),
        (lambda: two_cells(neuron="relu"), "sigmoid"),
        (lambda: two_cells(neuron=lambda z: np.sqrt(z + 3)), "finite"),
        (lambda: two_cells(neuron=hw.MultiLevel(THRESHOLDS)), "thresholds"),
        (lambda: hw.MultiLevel([2, 1]), "rise"),
        (lambda: hw.stencil(np.ones((2, 3)), (4, 4)), "odd"),
        (lambda: hw.ramp(-1), "duration"),
        (lambda: hw.simulate(two_cells(), [1, 2, 3]), "state"),
        (lambda: hw.simulate(two_cells(), np.nan), "state"),
        (lambda: hw.simulate(two_cells(), np.ones((3, 2)), input=np.ones((4, 2))), "as many"),
        (lambda: hw.simulate(two_cells(), duration=-1), "duration"),
        (lambda: hw.simulate(two_cells(), duration=1e20), "limit"),
        (lambda: hw.simulate(two_cells(), gain=-1), "gain"),
        (lambda: hw.simulate(two_cells(), gain=lambda time: 1 - time, duration=2), "gain"),
        (lambda: hw.simulate(two_cells(), method="euler"), "needs a step"),
        (lambda: hw.simulate(two_cells(), step=2.1, method="euler"), "would diverge"),
        (lambda: hw.simulate(hw.Network([[-50]]), step=0.1), "would diverge"),
        (lambda: hw.simulate(two_cells(noise=1)), "duration"),
        (lambda: hw.simulate(hw.Network([[1]], neuron=lambda z: z**3), 2, duration=9, method="rk45"), "diverged|limit"),
        (lambda: hw.simulate(ROTOR).energy, "not symmetric"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()
