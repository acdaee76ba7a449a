"""Decks in ngspice, against the simulator and the design equations."""

import json
import shutil

import numpy as np
import pytest
from commands import run

import hwanneal as hw
from hwanneal.chip import Chip, Process, SpiceError, verify
from hwanneal.chip.ngspice import run_deck
from hwanneal.chip.scales import BUILT_IN, measured_scales

pytestmark = pytest.mark.skipif(shutil.which("ngspice") is None, reason="ngspice is not on the PATH")
RNG = np.random.default_rng(0)
WEIGHTS, BIAS, STATE = RNG.normal(size=(5, 5)) / 2 + 1.5 * np.eye(5), *RNG.uniform(-1, 1, (2, 5))


@pytest.mark.parametrize("name", hw.chip.BENCHES)
def test_each_circuit_meets_its_design(name):
    readings = hw.chip.bench(name)
    assert readings and [reading.name for reading in readings if not reading.passes] == []


@pytest.mark.parametrize("level", BUILT_IN)
def test_the_stored_scales_are_the_measured_ones(level):
    assert np.hstack(measured_scales(Process(level))) == pytest.approx(np.hstack(BUILT_IN[level]), rel=3e-3)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"neuron": "sigmoid", "capacitance": [1, 2, 0.5, 1, 3], "conductance": 1.5},
        {"neuron": hw.MultiLevel([-0.5, 0.7])},
        {"neuron": np.arctan},
        {"inertia": 0.7},
        {"state_limit": 1.5},
    ],
)
def test_behavioral_decks_follow_the_simulator(options):
    found = verify(
        hw.Network(WEIGHTS, BIAS, **options),
        "behavioral",
        hw.hold(2) + hw.ramp(8, shape="square-root"),
        14,
        state=STATE,
    )
    assert found.deviation < 0.01 and found.agreement == 1


def test_a_behavioral_array_with_a_boundary():
    network = hw.cellular.network("hole_fill", np.hypot(*np.mgrid[-3:4, -3:4]).round() == 2)
    found = verify(network, "behavioral", state=1)
    assert found.deviation < 0.01 and found.word[24] == 1 and found.settling < 15 * 6e-6


@pytest.mark.parametrize(
    ("network", "options"),
    [
        (
            hw.cellular.network(
                hw.cellular.Template([[0.25, -0.5, 0.25], [-0.5, 2, -0.5], [0.25, -0.5, 0.25]], 0.75, 0.1, -1),
                BIAS[[[0, 1, 2], [3, 4, 0]]],
            ),
            {},
        ),
        (hw.Network(3 * (WEIGHTS + WEIGHTS.T), 6 * BIAS), {"state": STATE, "chip": Chip(process=Process(3))}),
        (hw.Network([[0, 0.5], [-0.25, 0.5]], [0.6, -0.2]), {}),
        (hw.mlse.network([0.9, -0.4, -1.6, -0.4], [1, 0.5], form="cellular"), {"mismatch": 1}),
    ],
    ids=["array", "scaled", "linear", "receiver"],
)
def test_transistors_follow_the_simulator(network, options):
    found = verify(network, "transistor", hw.ramp(20, 0.1), **options)
    assert found.agreement == 1 and found.deviation < 0.15 and 3e-4 < found.power / network.cells < 2e-3


def test_zeroing_cures_the_offset():
    cured, left = (hw.chip.calibrate(zeroing=zeroing, cells=10) for zeroing in (True, False))
    assert cured.offset < 0.06 < 0.15 < left.offset and 0 < cured.mismatch < 0.02
    assert np.transpose(cured.curve)[1] == pytest.approx(np.transpose(cured.curve)[0].clip(-1, 1), abs=0.03)


def test_a_users_models_are_calibrated(write):
    cards = ".lib tt\n.model mine_n nmos level=1 vto=0.7 kp=80u lambda=0.02 tox=30n\n"
    cards += ".model mine_p pmos level=1 vto=-0.9 kp=30u tox=30n\n.endl\n"
    chip = Chip(process=Process(models=write(cards, "my.lib"), sections="tt", nmos="mine_n", pmos="mine_p"))
    assert verify(
        hw.Network([[2, -0.5], [-0.5, 2]], [0.2, -0.5]), gain=hw.ramp(20), state=[-0.8, 0.8], chip=chip
    ).word.tolist() == [1, -1]
    with pytest.raises(SpiceError, match="ngspice failed"):
        verify(hw.Network([[2]]), chip=Chip(process=Process(models=chip.process.models, sections="tt", nmos="missing")))


def test_ngspice_is_not_trusted():
    with pytest.raises(SpiceError, match="stopped early"):
        run_deck("* short\nV1 a 0 1\nR1 a 0 1\n.tran 1 10\n.end\n", stop=20)
    with pytest.raises(SpiceError, match="time limit"):
        verify(hw.Network(WEIGHTS), time_limit=0.01)


def test_one_command_runs_and_compares(tmp_path):
    files = "--plot", tmp_path / "both.png", "--output", tmp_path / "deck.cir"
    report = json.loads(run("chip", "run", "examples/two-cells.toml", "--json", *files, check=True).stdout)
    assert report["word"] == report["simulated_word"] and report["energy"] > 0 and report["transistors"] > 200
    assert run_deck((tmp_path / "deck.cir").read_text())["q0"][-1] == pytest.approx(
        2.5 + 2.5 * report["word"][0], abs=0.1
    )


def test_the_bench_command():
    (reading, *_) = json.loads(run("chip", "bench", "Limiter", "--json", check=True).stdout)["readings"]
    assert reading["bench"] == "limiter" and reading["passes"] and reading["error"] < 0.05
