"""Integer programs and dimod's models, against enumeration, dimod's own checks and SciPy's exact solver."""

import itertools

import dimod
import numpy as np
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import Bounds, LinearConstraint, milp

import hwanneal as hw


def random_cqm(seed):
    rng, model = np.random.default_rng(seed), dimod.CQM()
    picks = [dimod.Binary(("pick", k)) for k in range(3)]
    others = [dimod.Binary("b"), dimod.Spin("s"), dimod.Integer("i", lower_bound=-2, upper_bound=3)]

    def linear():
        return sum(int(rng.integers(-4, 5)) * variable for variable in picks + others)

    scale = 10.0 ** rng.integers(-3, 6)
    model.set_objective(scale * (linear() * linear() + linear() + 1.5))
    model.add_constraint(sum(picks) == 1, "one")
    model.add_constraint(linear() + 1 <= int(rng.integers(-3, 4)), "below")
    model.add_constraint(0.1 * linear() == 0.1 if seed % 2 else linear() >= 0, "other")
    model.add_constraint(linear() <= -1, "wish", weight=2 * scale)
    model.add_constraint(picks[0] + picks[1] + others[0] == 2, "bent wish", weight=3 * scale, penalty="quadratic")
    return model


@given(st.integers(0, 10_000))
def test_small_models_reach_what_enumeration_finds(seed):
    model = random_cqm(seed)
    ranges = [{"s": (-1, 1), "i": range(-2, 4)}.get(label, (0, 1)) for label in model.variables]
    every = dimod.SampleSet.from_samples_cqm((list(itertools.product(*ranges)), model.variables), model)
    feasible, solution = every.record.energy[every.record.is_feasible], hw.solve(model, seed=1, reads=6, sweeps=100)
    own = dimod.SampleSet.from_samples_cqm(solution.assignment, model).first
    assert solution.feasible == own.is_feasible == bool(len(feasible))
    assert solution.objective == pytest.approx(own.energy)
    if solution.feasible:
        assert solution.objective == pytest.approx(feasible.min())
    else:
        assert set(solution.violations) <= {"one", "below", "other"} and solution.violations


@given(st.integers(0, 10_000))
def test_discrete_models_reach_what_enumeration_finds(seed):
    rng, model = np.random.default_rng(seed), dimod.DQM()
    for name, cases in zip("abcd", (3, 1, 4, 2), strict=True):
        model.set_linear(model.add_variable(cases, name), rng.normal(size=cases))
    for one, other in itertools.combinations("abcd", 2):
        model.set_quadratic(one, other, rng.normal(size=(model.num_cases(one), model.num_cases(other))))
    model.offset = 7
    solution = hw.solve(model, seed=1)
    assert solution.objective == pytest.approx(dimod.ExactDQMSolver().sample_dqm(model).first.energy)
    assert solution.objective == pytest.approx(model.energy(solution.assignment))


@pytest.mark.parametrize("seed", range(20))
def test_the_default_search_leaves_a_frustrated_models_first_valley(seed):
    rng, model, every = np.random.default_rng(seed), dimod.DQM(), np.indices((10,) * 5).reshape(5, -1)
    energies = np.zeros(10**5)
    for name in range(5):
        model.add_variable(10, name)
    for one, other in itertools.combinations(range(5), 2):
        model.set_quadratic(one, other, table := rng.normal(size=(10, 10)))
        energies += table[every[one], every[other]]
    assert hw.solve(model, seed=1).objective == pytest.approx(energies.min())


def knapsack(rng):
    weights = rng.integers(1, 1000, (4, 30))
    return hw.IntegerProgram(
        weights.mean(axis=0) + 500 * rng.random(30), weights, upper=weights.sum(axis=1) / 3, sense="max"
    )


def transport(rng):
    flows, eye = rng.integers(20, size=(5, 5)), np.eye(5)
    totals = np.r_[flows.sum(axis=1), flows.sum(axis=0)]
    sums = np.vstack([np.kron(eye, np.ones(5)), np.kron(np.ones(5), eye)])
    return hw.IntegerProgram(rng.integers(1, 50, 25), sums, totals, totals, bounds=(0, 1000))


def machines(rng):
    loads = rng.integers(5, 25, (20, 4))
    sums = np.vstack([np.kron(np.eye(20), np.ones(4)), np.kron(np.ones(20), np.eye(4)) * loads.ravel()])
    upper = np.r_[np.ones(20), 0.8 * loads.mean(axis=1).sum() / 4 * np.ones(4)]
    return hw.IntegerProgram(rng.integers(10, 50, 80), sums, np.r_[np.ones(20), np.zeros(4)], upper)


def cover(rng):
    return hw.IntegerProgram(rng.integers(1, 99, 150), scipy.sparse.csr_array(rng.random((50, 150)) < 0.08), 1)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("family", [knapsack, transport, machines, cover])
def test_programs_come_near_the_exact_optimum(family, seed):
    program = family(np.random.default_rng(seed))
    sign = 1 if program.sense == "min" else -1
    constraints, bounds = LinearConstraint(*program.limits[:3]), Bounds(program.least, program.most)
    exact = sign * milp(sign * program.costs, constraints=constraints, integrality=1, bounds=bounds).fun
    polished, alone = (hw.solve(program, seed=1, polish=polish) for polish in (True, False))
    assert polished.feasible and polished.objective == pytest.approx(exact, rel=0.005)
    assert alone.feasible and alone.objective == alone.unpolished == polished.unpolished == pytest.approx(
        exact, rel=0.05
    )


def test_a_portfolio_of_few_assets():
    rng = np.random.default_rng(0)
    returns, risks = rng.random(18), np.cov(rng.normal(size=(18, 25)))
    best = min(
        risks[np.ix_(held, held)].sum() - returns[list(held)].sum() for held in itertools.combinations(range(18), 5)
    )
    assert hw.solve(hw.IntegerProgram(-returns, np.ones(18), 5, 5, quadratic=risks)).objective == pytest.approx(best)


def test_wide_integers_find_the_bottom_of_a_bowl():
    x, y = (dimod.Integer(name, lower_bound=-(10**6), upper_bound=10**6) for name in "xy")
    assert hw.solve((x - 123_456) ** 2 + (x + y + 17) ** 2, seed=1).assignment == {"x": 123_456, "y": -123_473}


def test_a_large_limit_hides_no_excess():
    program = hw.IntegerProgram([1], [[1]], upper=10**9, bounds=(0, 10**10), sense="max")
    assert program.violations([10**9 + 1]) == {"constraint 0": 1}
    assert hw.solve(program).objective == 10**9


@pytest.mark.parametrize(
    ("program", "broken"),
    [
        (hw.IntegerProgram([1, 1], [[2, 2]], 3, 3, names=["odd"]), ["odd"]),
        (hw.IntegerProgram([1, 1], [[0, 0], [1, 0]], [1, 1]), ["constraint 0"]),
        (hw.IntegerProgram([1], [[1]], 5), ["constraint 0"]),
        (hw.IntegerProgram([]), []),
    ],
)
def test_what_cannot_be_met_is_named(program, broken):
    solution = hw.solve(program)
    assert (solution.feasible, list(solution.violations)) == (not broken, broken)


def test_a_seed_repeats_on_any_number_of_threads():
    program = knapsack(np.random.default_rng(5))
    first, second = (hw.solve(program, seed=3, reads=6, sweeps=5, threads=threads) for threads in (1, 3))
    assert np.array_equal(first.values, second.values)


def test_budgets_starts_and_gains(clock):
    program = knapsack(np.random.default_rng(5))
    timed = hw.solve(program, time_limit=0.2, threads=1, gain=hw.ramp(1, 0.01))
    assert timed.stopped_by == "time limit" and 0.2 <= timed.seconds < 0.22 and timed.plan.first_gain in (0.01, 1)
    assert hw.solve(program, target=1).stopped_by == "target"
    assert hw.solve(program, start=timed.values, reads=1, sweeps=0).objective >= timed.objective


def unsupported(objective, constraint=None):
    model = dimod.CQM()
    model.set_objective(objective)
    if constraint is not None:
        model.add_constraint(constraint, "mine")
    return model


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: hw.solve(unsupported(dimod.Real("r"))), "'r' is continuous"),
        (lambda: hw.solve(unsupported(dimod.Integer("i"))), "'i' is unbounded"),
        (
            lambda: hw.solve(unsupported(dimod.Binary("a"), dimod.Binary("a") * dimod.Binary("b") <= 0)),
            "'mine' is quadratic",
        ),
        (lambda: hw.solve(hw.IntegerProgram([1]), method="hardware"), "method must be auto"),
        (lambda: hw.solve(hw.IntegerProgram([1]), start=[2]), "0 has 2"),
        (lambda: hw.IntegerProgram([1, 2], [[1, 2, 3]]), r"shape \(any, 2\)"),
        (lambda: hw.IntegerProgram([1], bounds=(0.2, 0.8)), "no whole value"),
        (lambda: hw.IntegerProgram([np.nan]), "finite"),
        (lambda: hw.TravelingSalesman([[0, 1], [2, 0]]), "same both ways"),
        (lambda: hw.TravelingSalesman(points=np.zeros((20_001, 2))), "1 to 20,000 cities"),
        (lambda: hw.Coloring([(1, 1)]), "its own neighbor"),
        (lambda: hw.Partition([(1, 2)], 3), "parts must be from 2 to 2"),
        (lambda: hw.Assignment(np.zeros((3, 2))), "as many columns"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ValueError, match=message):
        call()
