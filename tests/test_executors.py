"""The same calls on threads, on a process pool and on a real Dask cluster on loopback."""

import json
import multiprocessing
import os
import signal
import socket
import threading
from concurrent.futures import ProcessPoolExecutor

import networkx as nx
import numpy as np
import pytest
from commands import refusal, run
from pictures import blobs, grays, maze, speckles

import hwanneal as hw
from hwanneal.cellular import Template
from hwanneal.cellular.large import mosaic
from hwanneal.optimize import monitor

distributed, zarr = pytest.importorskip("distributed"), pytest.importorskip("zarr")
GRAPH = hw.MaxCut(nx.random_regular_graph(5, 400, seed=1))
TOUR = hw.TravelingSalesman(points=np.random.default_rng(0).random((60, 2)))


@pytest.fixture(scope="module")
def client():
    options = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "worker_dashboard_address": "127.0.0.1:0",
        "silence_logs": 50,
    }
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def pool():
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        yield pool


@pytest.mark.parametrize("where", ["client", "pool"])
@pytest.mark.parametrize(
    "problem", [GRAPH, hw.Qubo(2 * np.ones((30, 30)) - 21 * np.eye(30) + grays((30, 30)) / 9), TOUR], ids=repr
)
def test_workers_give_the_answer_of_one_thread(problem, where, request):
    budget = {"reads": 5 if problem is TOUR else 130, "sweeps": 40, "seed": 7}
    there, here = (
        hw.solve(problem, executor=request.getfixturevalue(where), **budget),
        hw.solve(problem, threads=1, **budget),
    )
    assert np.array_equal(there.values, here.values) and there.plan.threads == 2


def test_a_killed_worker_changes_nothing(client):
    budget, victims = {"reads": 640, "sweeps": 3000, "seed": 1}, list(client.run(os.getpid).values())[:1]

    def kill_midway(progress):
        if victims and progress.share > 0.15:
            os.kill(victims.pop(), signal.SIGKILL)

    there = hw.solve(GRAPH, executor=client, progress=kill_midway, **budget)
    assert not victims and np.array_equal(there.values, hw.solve(GRAPH, **budget).values)
    client.wait_for_workers(2)


def test_a_target_and_a_time_limit_stop_all_workers(client):
    assert hw.solve(GRAPH, executor=client, sweeps=10**9, reads=64, time_limit=0.5).stopped_by == "time limit"
    reached = hw.solve(GRAPH, executor=client, target=780, time_limit=60)
    assert reached.stopped_by == "target" and reached.objective >= 780


def test_error_rates_studies_and_images_are_spread(client):
    rates = [
        [point[:7] for point in hw.mlse.ber("two-ray", bits=1e5, seed=1, executor=each).points]
        for each in (client, None)
    ]
    assert rates[0] == rates[1]
    mapping = hw.cellular.mapping("edge", blobs((6, 6)))
    assert (
        len({str(hw.chip.study(mapping, mismatch=0.1, trials=60, seed=1, executor=each)) for each in (client, None)})
        == 1
    )
    images = [blobs((20, 30), seed=seed) for seed in range(5)]
    for image, result in zip(images, hw.cellular.run_all("thinning", images, executor=client), strict=True):
        assert np.array_equal(result.output, hw.cellular.run("thinning", image).output)


def test_another_version_on_a_worker_is_refused(client):
    def pretend(version):
        import hwanneal

        hwanneal.__version__ = version

    client.run(pretend, "0.0.1")
    try:
        with pytest.raises(ValueError, match=r"a worker has hwanneal 0\.0\.1"):
            hw.solve(GRAPH, executor=client)
    finally:
        client.run(pretend, hw.__version__)


def test_the_command_takes_a_scheduler(client, write):
    file = write("3 3\n1 2 1\n2 3 1\n1 3 1\n")
    assert (
        json.loads(run("solve", file, "--json", "--scheduler", client.scheduler.address, check=True).stdout)[
            "objective"
        ]
        == 2
    )
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        assert "no Dask scheduler answers" in refusal(
            "solve", file, "--scheduler", f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        )


@pytest.mark.parametrize(
    ("template", "image", "options"),
    [
        ("edge", blobs((100, 150)), {}),
        ("hole_fill", maze(73), {}),
        ("recall", blobs((70, 130), 4), {"state": speckles((70, 130), 0.002)}),
        (hw.cellular.template("shadow_vertical").replace(boundary="periodic"), speckles((129, 70), 0.002), {}),
        ("ccd_vertical", blobs((70, 9)), {"step": 0.5}),
        (hw.cellular.template("heat_diffusion").replace(boundary="periodic"), grays((130, 70)), {"duration": 0.7}),
        (
            Template(grays((2, 2, 3, 3)) / 2, [1, -1], grid="triangular", layers=2),
            grays((70, 66)),
            {"duration": 0.3, "gain": hw.ramp(0.2)},
        ),
    ],
)
def test_blocks_give_the_picture_of_one_piece(template, image, options, monkeypatch):
    monkeypatch.setitem(mosaic.BLOCK_SIDES, 2, 64)
    pieces, whole = hw.cellular.run(template, zarr.array(image), **options), hw.cellular.run(template, image, **options)
    assert abs(pieces.output[:] - whole.output).max() < 1e-5 and (pieces.status, pieces.method) == (
        whole.status,
        whole.method,
    )


def test_a_dask_array_on_a_cluster_into_a_store(client, tmp_path, monkeypatch):
    import dask.array

    monkeypatch.setitem(mosaic.BLOCK_SIDES, 2, 64)
    hw.cellular.run(
        "hole_fill", dask.array.from_array(blobs((99, 99)), 50), executor=client, output=tmp_path / "filled.zarr"
    )
    run("image", "not", tmp_path / "filled.zarr", tmp_path / "negative.zarr", check=True)
    assert np.array_equal(
        zarr.open_array(tmp_path / "negative.zarr")[:], -hw.cellular.run("hole_fill", blobs((99, 99))).output
    )
    assert sorted(path.name for path in tmp_path.iterdir()) == ["filled.zarr", "negative.zarr"]


@pytest.mark.parametrize("problem", [GRAPH, TOUR], ids=repr)
def test_a_long_solve_saves_as_it_goes_and_resumes(problem, tmp_path, monkeypatch):
    monkeypatch.setattr(monitor, "_SECONDS_APART", 0.0)
    path = tmp_path / "best.json"

    def crash(_):
        if path.exists():
            raise threading.BrokenBarrierError

    with pytest.raises(threading.BrokenBarrierError):
        hw.solve(problem, time_limit=60, checkpoint=path, progress=crash)
    saved = json.loads(path.read_text())
    assert saved["stopped_by"] == "checkpoint" and saved["objective"] == problem.objective(saved["values"])
    resumed = hw.solve(problem, reads=1, sweeps=0, checkpoint=path)
    assert (resumed.objective - saved["objective"]) * (1 if problem.sense == "max" else -1) >= -1e-9
    assert json.loads(path.read_text())["stopped_by"] == "budget"
