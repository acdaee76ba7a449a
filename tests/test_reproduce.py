"""The report, and the verdicts that independent checks of the thesis agree with."""

import json
import os
import re
import shutil

import numpy as np
import pytest
from commands import refusal, run
from PIL import Image

from hwanneal.experiments import tour_baselines
from hwanneal.experiments.running import EXPERIMENTS

FALSE_CLAIMS = {
    "tours": ["Simulated annealing is longer still"],
    "kinds-of-annealing": ["Sweeps that simulated annealing needs"],
    "schedules": ["Final energies", "with a ramp of 1"],
    "random-trials": ["Annealing ends in the global minimum"],
    "special-trials": ["Without input"],
    "edges": ["with noise"],
    "neuron-models": ["sigmoid, annealed"],
    "no-interference": ["Loss against theory"],
    "against-viterbi": ["Viterbi's loss"],
}


@pytest.mark.parametrize("experiment", EXPERIMENTS, ids=lambda experiment: experiment.name)
def test_verdicts(experiment):
    if experiment.chapter == 6 and shutil.which("ngspice") is None:
        pytest.skip("ngspice is not installed")
    findings = experiment.run(True)
    false, expected = (
        [claim.what for claim in findings.claims if not claim.holds],
        FALSE_CLAIMS.get(experiment.name, []),
    )
    assert findings.claims and findings.figures and len(false) == len(expected)
    assert all(words in what for words, what in zip(expected, false, strict=True))


def test_the_report_shows_every_plot_and_says_what_was_not_run(tmp_path):
    chosen, folder = ("edges", "Neurons", "synapses"), tmp_path / "new" / "report"
    done = run("reproduce", *chosen, "--quick", "--json", "--output", folder, env=os.environ | {"PATH": ""}, check=True)
    records, page = json.loads(done.stdout)["experiments"], (folder / "report.html").read_text(encoding="utf-8")
    assert [(each["chapter"], each["verdict"]) for each in records] == [
        (2, "holds"),
        (4, "holds in part"),
        (6, "not run"),
    ]
    assert "apt install ngspice" in done.stderr and "does not hold" in page
    plots = re.findall(r'<img src="(.*?)"', page)
    assert sorted(plots) == sorted(path.name for path in folder.glob("*.png")) and len(plots) == 4
    assert all(np.asarray(Image.open(folder / plot)).std() > 5 for plot in plots)


def test_an_unknown_experiment_or_a_file_as_the_folder_is_refused(write):
    assert "edges" in refusal("reproduce", "edgse")
    assert refusal("reproduce", "--output", path := write("mine")) and path.read_text() == "mine"


def test_each_baseline_finds_the_tour_of_a_circle():
    rng = np.random.default_rng(1)
    places = rng.permutation(12)
    points = 0.5 + 0.4 * np.column_stack([np.cos(places * np.pi / 6), np.sin(places * np.pi / 6)])
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    for tour in (
        tour_baselines.simulated_annealing(distances, 20_000, rng),
        tour_baselines.genetic(distances, 10, rng),
        tour_baselines.elastic_net(points, 300),
    ):
        assert set(np.diff(places[tour]) % 12) in ({1}, {11})
