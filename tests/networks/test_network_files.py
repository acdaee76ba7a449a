import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from samples import two_cells

import hwanneal as hw

EXAMPLE = Path(__file__).parents[2] / "examples" / "two-cells.toml"
HEAD = "version = 1\n[network]\n"


def run(*arguments):
    return subprocess.run(
        [sys.executable, "-m", "hwanneal", "simulate", *map(str, arguments)], capture_output=True, text=True
    )


def test_the_command_writes_a_trace_and_three_pictures(tmp_path):
    names = {"--output": "trace.csv", "--plot": "run.png", "--landscape": "landscape.svg", "--animation": "rise.gif"}
    done = run(
        EXAMPLE,
        "--json",
        "--samples",
        6,
        *(word for option, name in names.items() for word in (option, tmp_path / name)),
    )
    report = json.loads(done.stdout)
    assert (report["status"], report["output"], report["energy"], report["critical_gain"]) == (
        "settled",
        [1, -1],
        pytest.approx(-2.2),
        pytest.approx(0.4),
    )
    trace = np.genfromtxt(tmp_path / "trace.csv", delimiter=",", names=True)
    assert trace.dtype.names == ("time", "gain", "energy", "state_0", "state_1", "output_0", "output_1")
    assert trace["energy"][[1, -1]] == pytest.approx([-0.8, -2.2])
    assert Image.open(tmp_path / "rise.gif").n_frames > 3
    assert (tmp_path / "run.png").stat().st_size > 5000 < (tmp_path / "landscape.svg").stat().st_size


def test_the_summary_of_an_oscillating_batch(write):
    done = run(write(HEAD + "weights = [[2, -2], [2, 2]]\n[run]\nstate = [[0, 0], [1, 0], [0, 1]]"))
    assert "1 unstable, 2 oscillating" in done.stdout


@pytest.mark.parametrize(
    ("tail", "options"),
    [('[run]\nduration = "long"', []), ("", ["--output", "trace.txt"]), ("", ["--landscape", "l.png"])],
)
def test_a_refusal_is_one_line(write, tail, options):
    done = run(write(HEAD + "weights = [[0, 1], [2, 0]]\n" + tail), *options)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)


@pytest.mark.parametrize(
    "text",
    [
        HEAD + "weights = [[2, -0.5], [-0.5, 2]]\nbias = [0.2, -0.5]",
        HEAD + "cells = 2\nlinks = [[0, 0, 2], [1, 1, 2], [0, 1, -0.5], [1, 0, -0.5]]\ninput = [0.2, -0.5]",
        HEAD + "template = [-0.5, 2, -0.5]\nshape = [2]\ncontrol = [0.1]\ninput = [2, -5]",
        "\ufeffVersion = 1\r\n\r\n[NETWORK]\r\nWeights = [[2, -0.5], [-0.5, 2]]\r\nBias = [0.2, -0.5]\r\n"
        'neuron = "Piecewise-Linear"\r\n',
    ],
)
def test_version_1_in_each_layout(write, text):
    network, options = hw.read_network(write(text))
    np.testing.assert_allclose(
        hw.simulate(network, duration=1, **options).state, hw.simulate(two_cells(), duration=1).state, atol=1e-4
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[network]\nweights = [[1]]", "version = 1"),
        ("version = 2\n[network]\nweights = [[1]]", "version"),
        (HEAD + "weights = [[1]]\nbias = 0,5", "line 4"),
        (HEAD + "weights = [[1]]\nbais = 1", "'bias'"),
        (HEAD + "weights = [[1]]\nboundary = 1", "boundary"),
        (HEAD + "weights = [[nan]]", "finite"),
        (HEAD + "weights = [[1]]\ntemplate = [1]", "just one"),
        (HEAD + "template = [1]\nshape = [99999999999]", "cells"),
        (HEAD + "cells = 2\nlinks = [[0, 2, 1]]", "0 to 1"),
        (HEAD + 'weights = [[1]]\nneuron = "multi-level"', "thresholds"),
        (HEAD + "weights = [[1]]\n[phase]\nduration = 1", "two brackets"),
        (HEAD + "weights = [[1]]\n[[phase]]\nduration = 1\nstart = -1", "start"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(write, text, message):
    with pytest.raises(hw.FormatError, match=message):
        hw.read_network(write(text))


def test_a_batch_s_trace_is_the_same_in_both_formats(tmp_path):
    batch = hw.simulate(two_cells(), [[0, 0], [-1, 1], [1, 1]], hw.ramp(2), 3, record=4)
    for name in ("trace.npz", "trace.csv"):
        hw.save_trace(batch, tmp_path / name)
    saved, table = np.load(tmp_path / "trace.npz"), np.genfromtxt(tmp_path / "trace.csv", delimiter=",", names=True)
    assert (saved["version"], table["run"].tolist()) == (1, [0] * 4 + [1] * 4 + [2] * 4)
    np.testing.assert_allclose(table["state_1"], saved["states"][..., 1].ravel())


def test_the_phases_are_shaded_between_the_critical_and_saturation_gains():
    gain_panel = hw.plot_run(hw.simulate(two_cells(), 0, hw.hold(5) + hw.ramp(10), 20, record=True)).axes[2]
    assert [text.get_text() for text in gain_panel.get_legend().get_texts()] == ["search", "attraction", "completion"]
    assert [patch.get_x() for patch in gain_panel.patches] == pytest.approx([5, 9, 10], abs=0.05)


def test_a_landscape_of_two_cells_among_many_spans_their_energies():
    network = hw.Network(hw.stencil([1, 2, 1], 5), [0.1, 0.3, -0.2, 0, 0.4])
    contours = hw.plot_landscape(hw.simulate(network, 0.5, record=True), cells=(1, 2)).axes[0].collections[0]
    assert contours.zmin == pytest.approx(hw.energy(network, np.ones(5)))
