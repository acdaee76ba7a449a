"""Integer kernels pick their instructions by processor, and must agree to the bit on all of them."""

import os
import platform
import subprocess
import sys
from pathlib import Path

import llvmlite.binding
import pytest

PROGRAM = """
import naive, numpy as np
from samples import network_of
from hwanneal.engine.dynamics import Analog, Stretch
from hwanneal.engine.replicas import Replicas, wire
from hwanneal.engine.survey import survey
for kind, sweeps in (("sparse", 5), ("dense", 1)):
    network = network_of(np.rint(8 * naive.symmetric(70, 0.5, 1)), np.zeros(70), kind)
    replicas = Replicas(wire(network, survey(network), np.full(70, 64.0), True), 1, 0, 0.5)
    replicas.advance(Analog(), Stretch(np.array([[0.5, 0.125, 1, 0.5, 1]] * 2, np.float32), 0.0, 0, sweeps, 1))
    print(*replicas.cells[0].ravel().tolist())
"""


def states_on(**target):
    environment = {**os.environ, **target, "PYTHONPATH": str(Path(__file__).parents[1])}
    output = subprocess.check_output([sys.executable, "-c", PROGRAM], env=environment, text=True)
    return [[float(word) for word in line.split()] for line in output.splitlines()]


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="the special instructions are x86's")
@pytest.mark.parametrize("features", ["", "+avx,+avx2,+fma", "+avx,+avx2,+fma,+avxvnni"])
def test_other_processors_give_the_same_states(features):
    host = llvmlite.binding.get_host_cpu_features()
    if not all(host.get(feature[1:]) for feature in features.split(",") if feature):
        pytest.skip("this processor cannot run that code")
    (sparse, dense), (own_sparse, own_dense) = (
        states_on(NUMBA_CPU_NAME="x86-64", NUMBA_CPU_FEATURES=features),
        states_on(),
    )
    assert sparse == own_sparse
    assert dense == pytest.approx(own_dense, abs=0.005)  # the cells themselves are float32
