import json
import os
import signal
import subprocess
import sys
import time

import pytest
from commands import COMMAND, run

from hwanneal.support.files import write_whole

PENTAGON = "5 5\n1 2 1\n2 3 1\n3 4 1\n4 5 1\n5 1 1\n"


def test_the_summary_says_how_the_file_was_read(write):
    lines = run("solve", write(PENTAGON), "--target", 5, "--time-limit", 0.05, check=True).stdout
    assert all(words in lines for words in ("Gset/rudy", "4 (maximized", "target not reached", "regime"))


def test_json_a_solution_file_and_a_plot(write, tmp_path):
    output, plot = tmp_path / "answer.json", tmp_path / "plot.png"
    done = run(
        "solve",
        write(PENTAGON, "cost $\\x$"),
        "--json",
        "--output",
        output,
        "--plot",
        plot,
        "--gain",
        "0.2,1",
        check=True,
    )
    answer = json.loads(done.stdout)
    assert (answer["objective"], answer["sense"], answer["feasible"]) == (4, "max", True)
    assert sum(answer["values"][node] != answer["values"][node - 1] for node in range(5)) == 4
    assert json.loads(output.read_text()) == answer
    assert plot.read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("name", ["answer.json", "answer.csv"])
def test_a_saved_solution_is_a_start(write, tmp_path, name):
    problem = write('u,v,w\n=a,"b, c",1\n"b, c",d e,2\nd e,"#f",3\n', "edges.csv")
    run("solve", problem, "--output", tmp_path / name, check=True)
    again = run(
        "solve", problem, "--start", tmp_path / name, "--sweeps", 0, "--reads", 1, "--json", "--seed", 1, check=True
    )
    assert json.loads(again.stdout)["objective"] == 6
    assert "not a solution of this problem" in run("solve", write(PENTAGON), "--start", tmp_path / name).stderr


def test_the_first_version_of_the_solution_file_opens(write):
    saved = write(
        '{"format": "hwanneal-solution", "version": 1, "labels": [2, 1, 3, 4, 5], "values": [1, 0, 0, 1, 1]}', "s"
    )
    done = run("solve", write(PENTAGON), "--start", saved, "--sweeps", 0, "--reads", 1, "--json", check=True)
    assert json.loads(done.stdout)["values"] == [0, 1, 0, 1, 1]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing"], "missing: No such file"),
        (["."], "directory"),
        (["short"], "truncated"),
        (["model", "--time-limit", "soon"], "--time-limit"),
        (["model", "--time-limit", "-1"], "above 0"),
        (["model", "--format", "xml"], "gset"),
        (["model", "--fast"], "--fast"),
        (["model", "--gain", "up"], "--gain"),
        (["model", "--output", "model"], "different files"),
        (["model", "--output", "nowhere/answer.json"], "no folder"),
        (["model", "--plot", "plot.txt"], ".png"),
        ([], "FILE"),
    ],
)
def test_a_refusal_is_one_line(write, tmp_path, arguments, cause):
    model = write(PENTAGON)
    write(PENTAGON[:-6], "short")
    done = run("solve", *arguments, cwd=tmp_path)
    assert (done.returncode > 0, done.stdout, done.stderr.count("\n")) == (True, "", 1)
    assert cause in done.stderr
    assert model.read_text() == PENTAGON


def test_only_the_first_run_compiles_and_only_what_it_needs(write, tmp_path):
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    first, second = (run("solve", write(PENTAGON), env=environment, check=True) for _ in range(2))
    assert (first.stderr.count("Compiling"), second.stderr) == (1, "")
    compiled = [path.name for path in (tmp_path / "cache").rglob("*_sweep*.nbc")]
    assert [name.split(".")[0] for name in compiled] == ["sparse"]


def test_every_kernel_loads_from_the_cache_without_the_compiler():
    program = """
import sys, numpy as np, hwanneal as hw
from hwanneal.optimize.regimes import METHODS
rng = np.random.default_rng(1)
chain = np.diag(rng.normal(size=99), 1)
for matrix in chain, chain + 1e-3, np.ones((100, 100)) - 41 * np.eye(100), np.abs(chain) - np.eye(100):
    for method in METHODS:
        hw.solve(hw.Qubo(matrix), method=method, seed=1, sweeps=100, threads=1)
print("numba.np.arraymath" in sys.modules)
"""
    loaded = [subprocess.check_output([sys.executable, "-c", program], text=True) for _ in range(2)]
    assert loaded[1].strip() == "False"


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_the_bar_shows_the_best_value_and_ctrl_c_keeps_it(write):
    screen, terminal = os.openpty()
    command = [*COMMAND, "solve", write(PENTAGON), "--time-limit", "100", "--json"]
    options = {
        "env": {**os.environ, "TERM": "xterm"},
        "preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    }
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=terminal, **options) as process:
        os.close(terminal)
        shown = b""
        while b"best 4" not in shown:
            shown += os.read(screen, 4096)
        for _ in range(3):  # as from a wrapper that passes the signal on, or an impatient hand
            process.send_signal(signal.SIGINT)
            time.sleep(0.0002)
        answer = json.loads(process.stdout.read())
    os.close(screen)
    assert (process.returncode, answer["objective"], answer["stopped_by"]) == (0, 4, "interrupt")


def test_the_demo_cuts_more_than_half_of_its_edges():
    assert float(run("demo", check=True).stdout.split("objective")[1].split()[0]) > 13_000


def test_a_failed_write_leaves_the_old_file(write, tmp_path):
    path = write("old")
    with pytest.raises(TypeError):
        write_whole(path, None)
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])
