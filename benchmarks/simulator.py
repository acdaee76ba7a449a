"""The simulator beside solve_ivp with a vectorized right-hand side, at equal accuracy and on one thread."""

import time
import timeit
from functools import partial

import numpy as np
import scipy.sparse
from scipy.integrate import solve_ivp

import hwanneal as hw
from benchmarks import tables

TEMPLATE = [[0, -0.25, 0], [-0.25, 2, -0.25], [0, -0.25, 0]]
NEURONS = {"piecewise-linear": lambda z: np.clip(z, -1, 1), "sigmoid": np.tanh}
ACCURACY, SAMPLES = 1e-3, 11  # a settled state alone is right at any tolerance, so the path counts
RAMP, DURATION = 20, 30
TOLERANCES = 10.0 ** np.arange(-2, -10.5, -0.5)


def with_scipy(weights, neuron, inputs, starts, method, tolerance):
    """A batch is one system of equations, so that each step is a few large array operations."""
    bias = np.ascontiguousarray(inputs.T).squeeze()

    def rate(now, flat):
        states = flat.reshape(bias.shape)
        return (weights @ neuron(min(now / RAMP, 1) * states) + bias - states).ravel()

    path = solve_ivp(
        rate, (0, DURATION), starts.T.ravel(), method, np.linspace(0, DURATION, SAMPLES), rtol=tolerance, atol=tolerance
    )
    return path.y.reshape(*inputs.T.shape, SAMPLES).transpose(1, 2, 0)


def with_scipy_in_turn(weights, neuron, inputs, starts, *settings):
    runs = (
        with_scipy(weights, neuron, bias[None], start[None], *settings)
        for bias, start in zip(inputs, starts, strict=True)
    )
    return np.concatenate(list(runs))


def with_hwanneal(network, inputs, starts, tolerance):
    run = hw.simulate(
        network, starts, hw.ramp(RAMP), DURATION, input=inputs, record=SAMPLES, tolerance=tolerance, threads=1
    )
    return run.trajectory.states


def time_at_accuracy(run, truth, to_beat=np.inf):
    """At the loosest tolerance that keeps every recorded state within ACCURACY."""
    for tolerance in TOLERANCES:
        began = time.perf_counter()
        states = run(tolerance)
        seconds = time.perf_counter() - began
        if abs(states - truth).max() <= ACCURACY:
            return min([seconds, *timeit.repeat(partial(run, tolerance), number=1, repeat=min(int(1 / seconds), 100))])
        if seconds > 1.2 * to_beat:
            break
    return np.inf


def sparse_weights(cells, rng):
    first, second = np.tile(np.arange(cells), 3), rng.integers(cells, size=3 * cells)
    links = scipy.sparse.coo_array((rng.normal(0, 0.25, 3 * cells), (first, second)), (cells, cells))
    return (links + links.T + 2 * scipy.sparse.eye_array(cells)).tocsr()


def against_solve_ivp(_):
    rng, small = np.random.default_rng(1), hw.stencil(TEMPLATE, (4, 4)).matrix().toarray()
    cases = (
        ("one run, 16 cells", small, 1, with_scipy),
        ("1000 runs, one call each", small, 1000, with_scipy_in_turn),
        ("1000 runs as one system", small, 1000, with_scipy),
        ("100,000 sparse cells", sparse_weights(100_000, rng), 1, with_scipy),
    )
    tables.header("case", "neuron", "solve_ivp", "hwanneal", "ratio")
    for name, weights, runs, peer in cases:
        inputs, starts = np.random.default_rng(2).uniform(-1, 1, (2, runs, weights.shape[0]))
        for neuron in NEURONS:
            case = weights, NEURONS[neuron], inputs, starts
            ours = partial(with_hwanneal, hw.Network(weights, neuron=neuron), *case[2:])
            truth = with_scipy(*case, "RK45", 3e-11)
            higher = time_at_accuracy(partial(peer, *case, "RK45"), truth)
            theirs, method = min(
                (higher, "RK45"), (time_at_accuracy(partial(peer, *case, "RK23"), truth, higher), "RK23")
            )
            ours(0.01)  # loads the kernel
            own = time_at_accuracy(ours, truth)
            times = f"{tables.duration(theirs)} ({method})", tables.duration(own)
            tables.row(name, neuron, *times, f"{theirs / own:.1f}")
