"""The stencil kernel against slow and obvious NumPy, and against SciPy's integrators."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pictures import blobs, grays, maze, speckles
from scipy import ndimage
from scipy.integrate import solve_ivp

import hwanneal as hw
from hwanneal.cellular import Nonlinear, Template, run

BOUNDARIES = [-1.0, 0.3, "zero-flux", "periodic"]
SWINGING = Template([[0, 0, 0], [2, 2, -2], [0, 0, 0]], state="image")


def padded(values, reach, boundary):
    mode = {"zero-flux": "edge", "periodic": "wrap"}.get(boundary)
    return np.pad(values, reach, mode) if mode else np.pad(values, reach, constant_values=boundary)


def correlate(weights, values, boundary, curve=lambda near: near):
    weights = np.array(weights, float, ndmin=values.ndim)
    around = padded(values.astype(float), [(side // 2,) * 2 for side in weights.shape], boundary)
    return sum(
        weights[place] * curve(around[tuple(map(slice, place, np.add(place, values.shape)))])
        for place in np.ndindex(weights.shape)
    )


def euler(rate, state, step, steps):
    for number in range(steps):
        state = state + step * rate(number * step, state)
    return state


def rate_of(template, image, gain=lambda time: 1, neuron=lambda x: x.clip(-1, 1)):
    drive = correlate(template.B, image, template.boundary) + template.z
    return lambda time, x: correlate(template.A, neuron(gain(time) * x), template.boundary) + drive - x


def random_template(sides, boundary, seed=0, **options):
    rng = np.random.default_rng(seed)
    feedback, control = rng.normal(size=(2, *sides)) * (rng.random((2, *sides)) < 0.8) * 2 / np.prod(sides) ** 0.5
    return Template(feedback, control, 0.1, boundary, **options)


@pytest.mark.parametrize("boundary", BOUNDARIES)
@pytest.mark.parametrize(
    ("shape", "sides"),
    [
        ((1,), (3,)),
        ((50_001,), (7,)),
        ((1, 1), (3, 3)),
        ((2, 3), (7, 9)),
        ((1, 70), (3, 3)),
        ((300, 1), (3, 3)),
        ((201, 403), (3, 3)),
        ((200, 390), (5, 1)),
        ((390, 401), (5, 7)),
        ((5, 6, 7), (3, 3, 3)),
        ((40, 37, 90), (3, 3, 3)),
    ],
)
def test_each_step_is_the_obvious_one(shape, sides, boundary):
    template, image, state = random_template(sides, boundary), grays(shape), 2 * grays(shape, 1)
    result = run(template, image, state=state, step=0.05, duration=0.75)
    expected = euler(rate_of(template, image), state, 0.05, 15)
    assert abs(result.state - expected).max() < 2e-5
    assert np.array_equal(result.output, result.state.clip(-1, 1))


@given(st.lists(st.integers(1, 40), min_size=1, max_size=2), st.sampled_from(BOUNDARIES), st.integers(0, 999))
def test_threads_and_recording_change_nothing(shape, boundary, seed):
    template, image = random_template((3,) * len(shape), boundary, seed), grays([12 * side for side in shape], seed)
    first, second = run(template, image, duration=1, threads=1), run(template, image, duration=1, threads=3, record=5)
    assert np.array_equal(first.state, second.state)
    assert np.array_equal(second.trajectory.outputs[-1], first.output)
    assert second.trajectory.times[[0, -1]].tolist() == [0, 1]
    assert len(second.trajectory.times) <= 5


@pytest.mark.parametrize("neuron", ["piecewise-linear", "sigmoid"])
@pytest.mark.parametrize("gain", [hw.hold(1), hw.ramp(2), hw.hold(1, 1.5) + hw.ramp(1, 1.5, 0.5)])
def test_a_timed_run_follows_the_equation(neuron, gain):
    template, image = random_template((3, 3), "zero-flux", neuron=neuron, state="image"), grays((9, 11))
    rate = rate_of(template, image, gain, np.tanh if neuron == "sigmoid" else lambda x: x.clip(-1, 1))
    path = solve_ivp(lambda t, x: rate(t, x.reshape(9, 11)).ravel(), (0, 3.03), image.ravel(), rtol=1e-9, atol=1e-9)
    assert run(template, image, gain=gain, duration=3.03).state.ravel() == pytest.approx(path.y[:, -1], abs=2e-3)


def test_a_full_signal_range_cell_stops_at_its_walls():
    template, image = random_template((3, 3), 0, cell="full-signal-range"), grays((20, 30))
    rate, state = rate_of(template, image), np.zeros(image.shape)
    for _ in range(40):
        state = (state + 0.05 * rate(0, state)).clip(-1, 1)
    assert run(template, image, step=0.05, duration=2).state == pytest.approx(state, abs=1e-4)


def test_discrete_time_cells_compare_at_each_step():
    template, image = random_template((3, 3), -1, cell="discrete-time", state="image"), grays((210, 30))
    output = image
    for _ in range(14):
        output = np.where(correlate(template.A, output, -1) + correlate(template.B, image, -1) + 0.1 >= 0, 1.0, -1.0)
    assert np.array_equal(run(template, image, duration=14).output, output)


def hexagonal_places(shape):
    rows, columns = np.indices(shape)
    return np.column_stack([(columns + rows % 2 / 2).ravel(), rows.ravel()])


@pytest.mark.parametrize("radius", [1, 2, 3])
def test_a_hexagonal_template_lies_as_it_is_written(radius):
    rng, shape = np.random.default_rng(0), (9, 10)
    rows = [rng.normal(size=2 * radius + 1 - abs(down)) / 20 for down in range(-radius, radius + 1)]
    weights = {(k - (len(row) - 1) / 2, down - radius): w for down, row in enumerate(rows) for k, w in enumerate(row)}
    places, image = hexagonal_places(shape), grays(shape)
    matrix = np.array([[weights.get(tuple(other - own), 0) for other in places] for own in places])
    assert run(Template(0, rows, grid="hexagonal"), image).output.ravel() == pytest.approx(
        matrix @ image.ravel(), abs=1e-6
    )


def test_a_triangle_meets_its_third_neighbor_across_its_base():
    image = np.full((4, 6), False)
    image[1, 1] = image[2, 5] = True  # the first points up, and the second down
    grown = run(Template(0, [[0, 0, 0], [1, 1, 1], [0, 1, 0]], 3, -1, grid="triangular"), image).output
    assert np.argwhere(grown > 0).tolist() == [[1, 0], [1, 1], [1, 2], [1, 5], [2, 1], [2, 4], [2, 5]]


@pytest.mark.parametrize("boundary", BOUNDARIES[1:])
@pytest.mark.parametrize("grid", ["square", "hexagonal", "triangular"])
def test_all_variations_together_match_their_network(grid, boundary):
    rng, shape = np.random.default_rng(1), (202, 390)
    feedback, control = rng.normal(size=(2, 2, 3, 3)) / 3, rng.normal(size=(2, 3, 3))
    if grid == "hexagonal":
        feedback[..., ::2, 2] = control[..., ::2, 2] = 0
    template = Template(feedback, control, [0.1, -0.2], boundary, grid=grid, layers=2, time_constant=[1, 2.5])
    given = {"state": grays((2, *shape), 2), "bias": grays(shape, 3), "frozen": speckles(shape, 0.1)}
    network = hw.cellular.network(template, grays(shape), **given)
    expected = hw.simulate(network, given["state"].ravel(), duration=1.5, step=0.1, method="euler").state
    assert abs(run(template, grays(shape), step=0.1, duration=1.5, **given).state.ravel() - expected).max() < 1e-4


def test_a_layer_feeds_the_one_that_its_first_index_names():
    result = run(Template([[0, 0], [0.5, 0]], [1, 0], layers=2), grays((3, 4)))
    assert result.output == pytest.approx(np.array([grays((3, 4)), grays((3, 4)) / 2]), abs=1e-5)


@pytest.mark.parametrize(
    ("of", "minus"), list(itertools.product(["output", "input"], [None, "output", "input", "state"]))
)
def test_nonlinear_terms(of, minus):
    points, weights = [[-1, 0.3], [0, -0.5], [0.5, 1]], grays((3, 5), 4) / 4
    template, image = random_template((3, 3), 0.3, nonlinear=[Nonlinear(weights, points, of, minus)]), grays((200, 21))

    def rate(time, x):
        signals = {"output": x.clip(-1, 1), "input": image, "state": x, None: 0}
        bent = correlate(
            weights, signals[of], 0.3, lambda near: np.interp(near - signals[minus], *np.transpose(points))
        )
        return rate_of(template, image)(time, x) + bent

    expected = euler(rate, np.zeros(image.shape), 0.05, 20)
    assert abs(run(template, image, step=0.05, duration=1).state - expected).max() < 1e-4


def test_a_jump_makes_a_median_filter():
    sign = Nonlinear(np.full((3, 3), 0.5), [[0, -1], [0, 1]], of="input", minus="state")
    result = run(Template(1, boundary="zero-flux", nonlinear=sign), grays((20, 20)), duration=8)
    assert result.output == pytest.approx(ndimage.median_filter(grays((20, 20)), 3, mode="nearest"), abs=0.01)


def test_a_delay_follows_its_closed_form():
    # x' = -x(t - 1), from a past of 0.5: 0.5 - t / 2 until 1, and then (t - 1)**2 / 4 more.
    template = Template(1, delayed=-1, delay=1, state=0.5)
    assert run(template, np.zeros(3), duration=1.8).output == pytest.approx(0.5 - 0.9 + 0.16, abs=2e-3)
    assert run(template, np.zeros(3)).settled
    assert run(template.replace(delay=2), np.zeros(3)).status == "oscillating"  # past pi / 2


def test_a_delayed_neighbor_is_waited_for():
    relay = Template(2, boundary=1, state=-1, delayed=[1, 0, 0], delay=20, z=1)
    result = run(relay, np.zeros(5))
    assert result.settled and (result.output == 1).all() and result.time > 80


@given(st.integers(0, 999), st.sampled_from([0, 0.5, 1.25, 2]), st.sampled_from([0.4, 1, 3]), st.booleans())
def test_the_closed_form_is_where_steps_end(seed, own, gain, is_full_range):
    template = random_template((3, 3), 0, seed, cell="full-signal-range" if is_full_range else "chua-yang").replace(
        A=own
    )
    given = {"state": 2 * grays((6, 7), seed + 1), "frozen": speckles((6, 7), 0.2, seed), "gain": gain}
    quick, slow = (run(template, grays((6, 7), seed), method=method, **given) for method in ("auto", "rk3"))
    assert (quick.method, quick.status, slow.status) == ("closed form", "settled", "settled")
    assert quick.output == pytest.approx(slow.output, abs=1e-3)
    assert quick.state == pytest.approx(slow.state, abs=1e-3)


@given(st.integers(0, 999), st.sampled_from([(40,), (9, 12), (4, 5, 6)]), st.sampled_from([-1, 1, "periodic"]))
def test_a_wave_ends_where_steps_do(seed, shape, boundary):
    rng, color = np.random.default_rng(seed), (-1.0) ** seed
    feedback = rng.random((3,) * len(shape)) / len(shape) ** 2
    feedback[(1,) * len(shape)] = 1.5
    template = Template(feedback, 2, -color * feedback.sum() / 2, boundary, state=color)
    given = {"image": grays(shape, seed), "frozen": speckles(shape, 0.1, seed + 1)}
    quick, slow = run(template, **given), run(template, method="rk3", **given)
    assert quick.method == "wave"
    assert np.array_equal(quick.output, slow.output)


@pytest.mark.parametrize(("side", "options"), [(1001, {}), (61, {"method": "rk3"}), (201, {"cell": "discrete-time"})])
def test_a_run_lasts_as_long_as_its_wave(side, options):
    template = hw.cellular.template("hole_fill")
    if "cell" in options:
        template = Template([[0, 1, 0], [1, 0, 1], [0, 1, 0]], 4, 1, -1, state=1, cell="discrete-time")
    result = run(template, maze(side), method=options.get("method", "auto"))
    assert result.settled and np.array_equal(result.output > 0, maze(side))


def test_sleeping_tiles_wake_for_a_wave():
    image = blobs((400, 700), 6)
    assert np.array_equal(run("hole_fill", image, step=0.5).output > 0, ndimage.binary_fill_holes(image))


def test_a_train_of_waves_is_no_oscillation():
    result = run("ccd_horizontal", (np.arange(600) % 2 == 0)[None] & (np.arange(600) < 300))
    assert result.settled and (result.output > 0).sum() == 150


@pytest.mark.parametrize(
    ("template", "image", "status"),
    [
        (SWINGING, [[0.5, 0.1]], "oscillating"),
        (SWINGING, grays((30, 30)), "oscillating"),
        (hw.cellular.template("ccd_horizontal").replace(boundary="periodic"), blobs((8, 16)), "oscillating"),
        (Template([0.5, 0.98, -0.5], state="image"), [0.5, 0.1], "settled"),
        (Template([1, 0, 1], boundary="periodic", cell="discrete-time", state="image"), [1.0, -1.0] * 3, "two-cycle"),
        (
            Template([1, 0, 0], boundary="periodic", cell="discrete-time", state="image"),
            np.arange(12) < 1,
            "oscillating",
        ),
        (Template(2), [0.0], "unstable"),
        (Template([1, 2, 1]), np.zeros(9), "unstable"),
        (Template([1, 0, 1]), np.zeros(9), "unstable"),
        (Template([1, 0, 1], state="image"), 1e-12 * grays(9), "settled"),
        (Template([1, 0, -1], 0.1), np.ones(9), "settled"),
        (Template([0.5, 0, 0.5], boundary="zero-flux", state="image"), grays(20), "settled"),
        (Template([1, 2, 1], 1, neuron="sigmoid"), grays(20), "settled"),
    ],
)
def test_a_run_says_how_it_ended(template, image, status):
    assert run(template, image).status == status


def test_a_short_run_is_not_called_settled():
    assert run("hole_fill", blobs((30, 30)), duration=0.01).status == "unfinished"
    assert run("hole_fill", blobs((30, 30)), duration=1e6).settled
    assert np.array_equal(run("heat_diffusion", grays((3, 3)), duration=0).output, grays((3, 3)))


@pytest.mark.parametrize("cell", ["chua-yang", "full-signal-range", "discrete-time"])
def test_annealing_frees_cells_of_their_start(cell):
    template, image = hw.cellular.template("edge_thesis").replace(cell=cell), blobs((30, 30))
    outline = image & ~ndimage.binary_erosion(image, np.ones((3, 3)))
    assert not np.array_equal(run(template, image, state=image).output > 0, outline)
    assert np.array_equal(run(template, image, state=image, gain=hw.ramp(20)).output > 0, outline)


def test_a_network_gives_the_same_picture():
    image = blobs((12, 15), 1)
    network = hw.cellular.network("hole_fill", image)
    assert np.array_equal(hw.simulate(network, 1).output > 0, ndimage.binary_fill_holes(image))
