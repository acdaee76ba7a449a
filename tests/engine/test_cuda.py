"""The CUDA kernels through the public calls: in the simulator, unless NUMBA_ENABLE_CUDASIM is 0."""

import importlib.util
import os
import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import naive
import numpy as np
import pytest
from commands import run
from numba import cuda
from pictures import grays, speckles
from scipy import ndimage

import hwanneal as hw
from hwanneal.cellular import Nonlinear, Template

REAL = {**os.environ, "NUMBA_ENABLE_CUDASIM": "0"}


def test_a_solve_finds_the_minimum():
    matrix = naive.symmetric(9, 0.5, 1) + np.diag(np.linspace(-1, 1, 9))
    solution = hw.solve(hw.Qubo(matrix), method="inertial", reads=32, sweeps=12, device="cuda", seed=1)
    assert solution.objective == pytest.approx(naive.qubo_minimum(matrix)) and "CUDA" in solution.plan.kernel


@pytest.mark.parametrize(
    ("template", "shape"),
    [
        (Template(grays((3, 5)), grays((3, 3), 1), 0.1, 0.3), (4, 7)),
        (Template(grays((3, 3, 3)) / 3, 1, boundary="zero-flux", neuron="sigmoid"), (3, 3, 4)),
        (
            Template(
                grays((2, 2, 3, 3)), [1, -1], boundary="periodic", grid="triangular", layers=2, time_constant=[1, 2]
            ),
            (4, 4),
        ),
        (Template(grays(3), 1, cell="discrete-time"), (9,)),
        (Template(1, cell="full-signal-range", nonlinear=Nonlinear(grays(3), np.sin, "input", "state")), (9,)),
    ],
)
def test_the_stencil_takes_the_processors_steps(template, shape):
    options = {"state": grays(shape, 2), "frozen": speckles(shape, 0.2), "gain": hw.ramp(1, 0.5)}
    options["duration"] = 3 if template.cell == "discrete-time" else 0.1
    on_card, here = (hw.cellular.run(template, grays(shape), device=device, **options) for device in ("cuda", "cpu"))
    assert on_card.state == pytest.approx(here.state, abs=1e-5) and on_card.output == pytest.approx(
        here.output, abs=1e-5
    )


def test_a_wave_runs_to_rest():
    ring = np.pad(np.pad([[False]], 1, constant_values=True), [(1, 0), (0, 1)])
    result = hw.cellular.run("hole_fill", ring, device="cuda", step=0.5)
    assert result.settled and np.array_equal(result.output > 0, ndimage.binary_fill_holes(ring))


def test_what_the_card_cannot_take_is_refused(monkeypatch):
    with pytest.raises(ValueError, match="runs on the processor"):
        hw.solve(hw.IntegerProgram([1]), device="cuda")
    monkeypatch.setattr(
        cuda, "current_context", lambda: SimpleNamespace(get_memory_info=lambda: SimpleNamespace(free=1000))
    )
    for call in (
        lambda: hw.solve(hw.Qubo(np.eye(99)), device="cuda"),
        lambda: hw.cellular.run("edge", grays((99, 99)), device="cuda"),
    ):
        with pytest.raises(ValueError, match="GiB on the card"):
            call()


def test_without_a_card_there_is_no_fallback(write):
    done = run("solve", write("2 1\n1 2 1\n"), "--device", "cuda", env=REAL | {"CUDA_VISIBLE_DEVICES": ""})
    assert done.returncode == 1 and "needs an NVIDIA card" in done.stderr and not done.stdout


@pytest.mark.skipif(importlib.util.find_spec("numba_cuda") is None, reason="the extra `gpu` is not installed")
def test_every_kernel_compiles_and_computes_in_float32():
    script = Path(__file__).with_name("compile_for_hopper.py")
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, env=REAL)
    assert done.returncode == 0, done.stderr
    kernels = done.stdout.split(".target sm_90")[1:]
    # Only a sweep's place in its schedule is worked out in float64.
    assert len(kernels) == 11 and all(
        len(re.findall(r"(?:add|sub|mul|fma|div)\.(?:rn\.)?f64", ptx)) <= 3 for ptx in kernels
    )
