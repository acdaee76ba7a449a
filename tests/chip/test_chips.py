"""Chip descriptions, fitting and yield studies; none of these needs ngspice."""

import itertools
import json

import networkx as nx
import numpy as np
import pytest
from commands import refusal, run
from hypothesis import given
from hypothesis import strategies as st
from pictures import blobs
from scipy.integrate import solve_ivp
from scipy.stats import norm

import hwanneal as hw
from hwanneal.chip import Chip, Process, netlist, read_chip, study

ARRAY = hw.cellular.network(
    hw.cellular.Template([[0, -0.5, 0], [-0.5, 2, -0.5], [0, -0.5, 0]], 1), np.full((4, 4), 0.3)
)


def test_weights_on_the_grid_keep_their_values():
    fit = Chip().fit(ARRAY)
    assert (fit.scale, fit.rounding, fit.misfits) == (1, 0, [])
    assert set(fit.codes.data) == {-4} and set(fit.self_codes) == {4}


@given(st.integers(0, 999), st.integers(2, 12), st.sampled_from([1e-3, 1, 1e4]))
def test_weights_are_scaled_into_range_and_within_half_a_step(seed, bits, size):
    weights = size * np.random.default_rng(seed).normal(size=(6, 6))
    np.fill_diagonal(weights, 1 + abs(weights.diagonal()))
    fit, top = Chip(bits=bits).fit(hw.Network(weights, 0.5 * size)), 2 ** (bits - 1) - 1
    errors = abs(np.eye(6) + fit.scale * (weights - np.eye(6)) - fit.network.matrix)
    assert abs(fit.codes).max() <= top and 0 <= fit.self_codes.min() <= fit.self_codes.max() <= 15
    assert (errors <= np.where(np.eye(6), 0.125, 1.875 / top / 2) + 1e-9).all()
    assert fit.network.bias == pytest.approx(0.5 * size * fit.scale)


def test_what_does_not_fit_is_named():
    misfits = " ".join(Chip().fit(hw.Network([[0, 1, 0.001], [1, 2, 0], [0, 0, 2]], 30, capacitance=[1, 2, 1])).misfits)
    assert all(
        words in misfits for words in ("1 cells have less self", "1 of 3 weights round", "stop at 11", "time constants")
    )


def test_a_state_limit_follows_its_equation():
    network = hw.Network([[2.0]], 9, state_limit=3)
    path = solve_ivp(
        lambda t, x: np.minimum(2 * x.clip(-1, 1) + 9 - x, 5 * (3 - x)), (0, 0.5), [0.0], rtol=1e-10, atol=1e-10
    )
    assert hw.simulate(network, duration=0.5).state == pytest.approx(path.y[:, -1], abs=1e-3)
    assert hw.simulate(network).settled and hw.simulate(network, [[0], [1], [-20]]).state == pytest.approx(3, abs=1e-3)


def test_a_measured_curve_is_the_neuron():
    network = Chip(self_bits=0, curve=[(-2, -0.9), (0, 0), (1, 1.1)]).apply(hw.Network(np.zeros((3, 3)), [-1, 0.5, 7]))
    assert hw.simulate(network).output == pytest.approx([-0.45, 0.55, 1.1], abs=1e-3)


def test_a_study_meets_the_closed_form():
    # One bistable cell with a drive of 0.1 goes wrong when its offset is below -0.1.
    rows = study(hw.Network([[2.0]], 0.1), offset=[0, 0.1, 0.3], trials=600, seed=1).rows
    for row, expected in zip(rows, [1, norm.cdf(1), norm.cdf(1 / 3)], strict=True):
        assert row.success_low <= expected <= row.success_high and row.error == pytest.approx(1 - row.success)


@given(st.integers(0, 999), st.sampled_from([hw.Qubo, lambda weights: hw.Ising(weights[0], weights)]))
def test_a_problems_analog_energy_orders_answers_as_it_does(seed, kind):
    problem = kind(np.random.default_rng(seed).normal(size=(4, 4)))
    mapping, corners = problem.mapping(target=0), np.array(list(itertools.product([-1.0, 1.0], repeat=4)))
    objectives = [problem.objective(mapping.decode(corner)) for corner in corners]
    assert np.corrcoef(objectives, hw.energy(mapping.network, corners))[0, 1] == pytest.approx(1)


def test_every_application_runs_on_a_chip():
    graph = nx.gnp_random_graph(24, 0.5, seed=1)
    nx.set_edge_attributes(graph, {edge: np.sin(place) for place, edge in enumerate(graph.edges)}, "weight")
    coarse, fine = study(hw.MaxCut(graph), bits=[2, 8], anneal=200, trials=30, seed=1).rows
    assert coarse.error > fine.error
    exact, rough = study(
        hw.cellular.mapping("hole_fill", blobs((14, 14), 1)), bits=9, mismatch=[0, 0.4], anneal=0, trials=10, seed=1
    ).rows
    assert exact.error == 0 < rough.error
    (row,) = study(hw.mlse.mapping("awgn", "qpsk", 3), trials=100, seed=1).rows
    assert row.error_low < hw.mlse.theory("qpsk", 3) < row.error_high


def test_a_study_repeats_on_any_number_of_threads():
    first, second = (
        study(hw.Network([[2.0]], 0.05), Chip(noise=0.2), mismatch=0.1, trials=60, seed=2, threads=count)
        for count in (1, 3)
    )
    assert first == second and 0 < first.rows[0].success < 1


def test_a_chip_file_comes_back(tmp_path, write):
    process = Process(models=write("", "my.lib"), sections="tt", nmos="n5", parameters={"k": 2})
    for chip in (read_chip("Thesis"), Chip('a "b"\n', 7, offset=0.01, curve=[(-1, -1), (1, 1)], process=process)):
        chip.save(tmp_path / "a.toml")
        assert read_chip(tmp_path / "a.toml") == chip
    assert read_chip(write("\ufeffVersion = 1\r\n[Chip]\r\nBITS = 6\r\n", "six.toml")) == Chip("six", 6)


def test_users_text_stays_a_comment():
    lines = netlist(ARRAY, title="x\n.control\nshell rm a\n.endc\r.include `b` $c").splitlines()
    assert lines[0].startswith("* x .control") and not any(
        line.startswith((".control", "shell", ".include")) for line in lines
    )
    assert netlist(ARRAY, title="ng_script").startswith("* ng_script")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Chip(bits=1), "bits must be from 2"),
        (lambda: Chip(mismatch=-1), "from 0 to 10"),
        (lambda: Chip(curve=[(1, 0), (0, 1)]), "in order of x"),
        (lambda: Process(nmos="n\n.control"), "letters, digits"),
        (lambda: Process(models="a\n.control"), "cannot take the path"),
        (lambda: Process(models="missing.lib"), "no model file"),
        (lambda: read_chip("theses"), "default, thesis"),
        (lambda: Chip().fit(hw.Network([[1]], neuron="threshold")), "use its `mapping`"),
        (lambda: netlist(hw.cellular.network("smoothing", np.zeros((300, 300)))), r"about 2\d,\d{3},\d{3} transistors"),
        (lambda: netlist(hw.Network(np.ones((500, 500)))), r"about 1,\d{3},\d{3} transistors"),
        (lambda: netlist(ARRAY, chip=Chip(bits=6)), "behavioral level"),
        (lambda: netlist(ARRAY, gain=50), "gain reaches"),
        (lambda: netlist(ARRAY, "gates"), "behavioral, transistor"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_the_commands(write, tmp_path):
    graph = write("4 4\n1 2 1\n2 3 2\n3 4 1\n4 1 3\n")
    rows = json.loads(
        run(
            "chip", "yield", graph, "--bits", "2:5", "--trials", 5, "--json", "--plot", tmp_path / "a.png", check=True
        ).stdout
    )["rows"]
    assert [row["bits"] for row in rows] == [2, 3, 4, 5] and rows[-1]["success"] == 1
    assert "-15 -10 -5" in run("chip", "fit", graph, check=True).stdout
    assert json.loads(run("chip", "fit", graph, "--json", check=True).stdout)["codes"] == [-15, -10, -5]
    chip = write(run("chip", "describe", "--chip", "thesis", check=True).stdout, "mine.toml")
    assert ".tran" in run("chip", "netlist", "--channel", "two-ray", "--chip", chip, check=True).stdout


def test_without_ngspice_the_message_says_how_to_get_it(monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "apt install ngspice" in refusal("chip", "run")


def test_the_command_says_how_many_bits_are_enough(write):
    """With 2 bits the weights of 1 round to 0, and nothing then places their nodes."""
    ring = write("8 8\n" + "".join(f"{k} {k % 8 + 1} {3 if k % 2 else 1}\n" for k in range(1, 9)))
    assert "From 5 bits on" in run("chip", "yield", ring, "--bits", "2,5,8", "--seed", 1, check=True).stdout
