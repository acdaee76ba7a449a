import _thread
import csv
import json

import dimod
import naive
import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import glass, weighted

import hwanneal as hw
from hwanneal.optimize.regimes import METHODS


@given(st.integers(0, 10_000), st.integers(1, 13), st.sampled_from([0.2, 1.0]), st.integers(-50, 50))
def test_defaults_find_the_minimum_of_a_small_qubo_at_any_scale(seed, size, density, decades):
    matrix = naive.symmetric(size, density, seed) + np.diag(np.random.default_rng(seed).normal(size=size))
    solution = hw.solve(hw.Qubo(matrix * 10.0**decades), seed=seed)
    assert solution.objective / 10.0**decades == pytest.approx(naive.qubo_minimum(matrix))
    assert solution.values @ matrix @ solution.values == pytest.approx(naive.qubo_minimum(matrix))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("density", [0.05, 1.0])
def test_every_method_finds_a_planted_state(method, density):
    hidden = np.random.default_rng(0).choice([-1, 1], 150)
    couplings = -abs(naive.symmetric(150, density, 1)) * np.outer(hidden, hidden)
    solution = hw.solve(hw.Ising(None, couplings), method=method, seed=1, reads=16, sweeps=300)
    assert solution.objective == pytest.approx(-abs(couplings).sum())
    assert solution.plan.method == method
    assert solution.plan.kernel.startswith("dense" if density == 1 else "sparse")


@pytest.mark.parametrize("method", [method for method in METHODS if method != "auto"])
def test_annealing_beats_a_quench(method):
    annealed, quenched = (
        hw.solve(glass(2000), method=method, gain=gain, seed=1, reads=16, sweeps=500) for gain in (None, 1000)
    )
    assert annealed.objective > quenched.objective


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("budget", [{}, {"time_limit": 0.02}, {"target": -1e9}, {"sweeps": 1}])
def test_degenerate_models(method, budget):
    empty = hw.solve(hw.Qubo({}, offset=3), method=method, **budget)
    assert (empty.objective, empty.values.tolist(), empty.feasible) == (3, [], True)
    assert hw.solve(hw.Qubo(np.zeros((3, 3))), method=method, **budget).objective == 0
    fields = hw.solve(hw.Ising([1e50, -1e-50, 3]), method=method, **budget)
    assert fields.values.tolist() == [-1, 1, -1]


def test_parts_of_very_different_scale_are_both_solved():
    small, large = naive.symmetric(10, 1, 1) - np.eye(10), naive.symmetric(10, 1, 2) - np.eye(10)
    solution = hw.solve(hw.Qubo(np.block([[1e-4 * small, 0 * small], [0 * small, 1e4 * large]])), seed=1)
    for matrix, values in zip((small, large), np.split(solution.values, 2), strict=True):
        assert values @ matrix @ values == pytest.approx(naive.qubo_minimum(matrix))


def test_a_long_chain_is_cut_at_every_edge():
    assert hw.solve(nx.path_graph(3000), seed=1, reads=32, sweeps=1000).objective == 2999


@pytest.mark.parametrize("graph", [glass(), weighted(nx.grid_graph((7, 7, 7)), 1), weighted(nx.complete_graph(100), 1)])
def test_a_seed_gives_one_answer_on_any_number_of_threads(graph):
    one, *others = (hw.solve(graph, seed=5, reads=200, sweeps=150, threads=threads) for threads in (1, 2, 5))
    assert all(np.array_equal(one.values, other.values) for other in others)
    assert one.objective == pytest.approx(
        nx.cut_size(graph, [n for n, v in one.assignment.items() if v], weight="weight")
    )


def test_the_reported_seed_repeats_a_search():
    first = hw.solve(glass(), sweeps=10)
    assert np.array_equal(hw.solve(glass(), sweeps=10, seed=first.plan.seed).values, first.values)


@pytest.mark.parametrize("budget", [{}, {"sweeps": 20}, {"sweeps": 10**9}, {"reads": 10**6}, {"method": "boltzmann"}])
def test_a_time_limit_is_kept_and_used(clock, budget):
    solution = hw.solve(glass(), time_limit=0.5, threads=1, seed=1, **budget)
    assert solution.stopped_by == "time limit"
    assert 0.4 < solution.seconds < 0.52
    assert solution.objective > 0.97 * hw.solve(glass(), seed=1, reads=32, sweeps=300).objective


def test_the_reads_may_run_out_before_the_time():
    solution = hw.solve(glass(), time_limit=1000, reads=64)
    assert (solution.stopped_by, solution.plan.reads) == ("budget", 64)


def test_a_time_limit_too_short_for_one_sweep_still_gives_an_answer(clock):
    solution = hw.solve(glass(), time_limit=1e-9)
    assert solution.objective == solution.problem.objective(solution.values)


@pytest.mark.parametrize("budget", [{}, {"time_limit": 1000}, {"sweeps": 50, "reads": 10**6}])
def test_a_target_stops_the_search(budget):
    solution = hw.solve(nx.grid_2d_graph(10, 10), target=180, seed=1, **budget)
    assert (solution.objective, solution.stopped_by) == (180, "target")
    assert solution.plan.restarts < 50


def test_a_target_out_of_reach_is_not_claimed(clock):
    assert hw.solve(nx.cycle_graph(5), target=4.001).stopped_by == "time limit"


@pytest.mark.parametrize("budget", [{"time_limit": 1000}, {"sweeps": 10**10}])
def test_ctrl_c_returns_the_best_so_far(budget):
    seen = []

    def interrupt(progress):
        seen.append(progress)
        if len(seen) == 3:
            _thread.interrupt_main()

    solution = hw.solve(glass(), progress=interrupt, **budget)
    assert solution.stopped_by == "interrupt"
    assert solution.objective == solution.problem.objective(solution.values)
    assert all(each.objective is None or each.objective <= solution.objective + 1e-9 for each in seen)


def test_an_error_in_the_progress_function_ends_the_search():
    with pytest.raises(ZeroDivisionError):
        hw.solve(glass(), time_limit=1000, progress=lambda _: 1 / 0)


def test_history_improves_up_to_the_answer():
    solution = hw.solve(glass(), seed=1, reads=320, sweeps=8)
    seconds, objectives = zip(*solution.history, strict=True)
    assert list(seconds) == sorted(seconds)
    assert list(objectives) == sorted(objectives)
    assert objectives[-1] == solution.objective


@pytest.mark.parametrize("method", METHODS)
def test_the_answer_is_no_worse_than_the_start(method):
    good = hw.solve(glass(), seed=1, reads=32, sweeps=1000)
    for start in (good.values, good.assignment, [0 * good.values] * 40 + [good.values]):
        assert hw.solve(glass(), start=start, method=method, sweeps=2, reads=1).objective >= good.objective


def test_three_ways_to_write_one_gain_schedule():
    schedules = hw.ramp(100, start=0), [0, 0.5, 1], lambda share: share
    first, *others = (hw.solve(glass(), gain=gain, method="hardware", seed=1, sweeps=200) for gain in schedules)
    assert all(np.array_equal(first.values, other.values) for other in others)
    assert (first.plan.first_gain, first.plan.last_gain) == (0, 1)


@pytest.mark.parametrize("method", METHODS)
def test_a_ramp_from_zero_anneals(method):
    own, ramped = (
        hw.solve(glass(), gain=gain, method=method, seed=1, reads=16, sweeps=2000) for gain in (None, hw.ramp(1))
    )
    assert ramped.objective > 0.96 * own.objective


def test_a_solution_saves_as_json_and_as_a_table(tmp_path):
    solution = hw.solve(dimod.BQM({"=1+1": -1, ("x", 2): 1, -3: -1}, {}, 0, "BINARY"))
    solution.save(tmp_path / "answer.json")
    solution.save(tmp_path / "answer.CSV")
    saved = json.loads((tmp_path / "answer.json").read_text())
    assert (saved["version"], saved["labels"], saved["values"]) == (1, ["=1+1", ["x", 2], -3], [1, 0, 1])
    rows = list(csv.reader((tmp_path / "answer.CSV").read_text().splitlines()))
    assert rows == [["variable", "value"], ["'=1+1", "1"], ["('x', 2)", "0"], ["-3", "1"]]


@pytest.mark.parametrize(
    ("option", "value"),
    [
        *[("time_limit", value) for value in (0, -1, np.nan, np.inf, "1")],
        *[("gain", value) for value in (-1, [], [[1]], [np.nan], "linear", lambda _: None)],
        *[("start", value) for value in ([0], [0, 2], [0.5, 1], {0: 1}, np.zeros((0, 2)))],
        ("target", np.nan),
        ("reads", 0),
        ("reads", 2.5),
        ("reads", 10**12),
        ("sweeps", -1),
        ("seed", -1),
        ("threads", 0),
        ("threads", True),
        ("method", "quantum"),
    ],
)
def test_a_bad_option_is_refused_by_name(option, value):
    with pytest.raises((ValueError, TypeError), match=option):
        hw.solve(hw.Qubo(np.eye(2)), **{option: value})
