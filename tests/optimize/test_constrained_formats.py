import json

import dimod
import numpy as np
import pytest
from commands import refusal, run
from hypothesis import given
from hypothesis import strategies as st

import hwanneal as hw

LP = """\\ A small plan
Maximize
 profit: 3 x[1] + 2y - info + [ 2 x[1] * y - 4 y ^ 2 ] / 2
   + 7
Subject To
 labor: x[1] + y <= 4
 -1 <= x[1] - y <= 2
 bound: x[1] + 2 info >= 1e0
Bounds
 x[1] <= 5
 -1 <= y <= 3
General
 x[1] y
Binary
 info
End
"""
TOUR = "NAME : box\nTYPE : TSP\nDIMENSION : 4\nEDGE_WEIGHT_TYPE : EUC_2D\n"
TOUR += "NODE_COORD_SECTION\n1 0 0\n2 3.2 4\n3 0 4\n4 3.2 0\nEOF\n"
DIMACS = "c a triangle, and a node apart\np edge 4 6\ne 1 2\ne 2 1\ne 2 3\ne 3 2\ne 1 3\ne 3 1\n"
METIS = "% a path\n4 3 1\n2 5\n1 5 3 2\n2 2 4 5\n3 5\n"
QAP = "3\n\n0 1 2\n1 0 3\n2 3 0\n\n0 5 1\n5 0 2\n1 2 0\n"
SAMPLES = {"a.lp": (LP, 19), "a.tsp": (TOUR, 14), "a.col": (DIMACS, 3), "a.graph": (METIS, 2), "a.dat": (QAP, 24)}
HABITS = {
    "clean": lambda text: text,
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "upper case": str.upper,
    "lower case": str.lower,
    "tabs": lambda text: text.replace(" ", "\t"),
    "empty rows": lambda text: "\n" + text.replace("\n", " \n\n"),
    "no last line end": str.rstrip,
    "a title": lambda text: "Our problem\n" + text,
}


@pytest.mark.parametrize("is_named", [True, False])
@pytest.mark.parametrize("habit", HABITS)
@pytest.mark.parametrize("name", SAMPLES)
def test_files_as_people_save_them(name, habit, is_named, write):
    text, best = SAMPLES[name]
    assert hw.solve(hw.read(write(HABITS[habit](text), name if is_named else "plain")), seed=1).objective == best


@pytest.mark.parametrize("name", SAMPLES)
@given(st.data())
def test_damage_gives_a_problem_or_a_message(tmp_path_factory, name, data):
    text = SAMPLES[name][0]
    start = data.draw(st.integers(0, len(text)))
    path = tmp_path_factory.getbasetemp() / name
    path.write_text(
        text[:start]
        + data.draw(st.text("019-+e.,:[]<= \nx", max_size=4))
        + text[start + data.draw(st.integers(0, 9)) :]
    )
    try:
        assert isinstance(hw.read(path), hw.Problem)
    except hw.FormatError as error:
        assert name in str(error)


@given(st.integers(0, 999))
def test_what_dimod_writes_is_read_alike(tmp_path_factory, seed):
    rng, model = np.random.default_rng(seed), dimod.CQM()
    variables = [dimod.Integer(f"n{k}", lower_bound=-3, upper_bound=9) for k in range(20)] + [dimod.Binary("b")]

    def linear():
        return dimod.quicksum(rng.normal() * 10.0 ** rng.integers(-7, 7) * variable for variable in variables)

    model.set_objective(linear() + variables[0] * linear() - 2)
    for name, constraint in (("a", linear() <= 1), ("b", linear() + 5 >= -2.5), ("c", linear() == 0)):
        model.add_constraint(constraint, name)
    (path := tmp_path_factory.getbasetemp() / "dimod.lp").write_text(dimod.lp.dumps(model))
    problem = hw.read(path)
    sample = dict(zip(problem.labels, rng.integers(2, size=21).tolist(), strict=True))
    assert problem.objective(list(sample.values())) == pytest.approx(model.objective.energy(sample))
    assert problem.violations(list(sample.values())) == pytest.approx(model.violations(sample, skip_satisfied=True))


@pytest.mark.parametrize(
    ("layout", "numbers"),
    [
        ("FULL_MATRIX", "0 1 2 3 1 0 4 5\n2 4 0 6 3 5 6 0"),
        ("UPPER_ROW", "1 2 3\n4 5\n6"),
        ("LOWER_COL", "1 2 3 4 5 6"),
        ("LOWER_ROW", "1 2 4 3 5 6"),
        ("UPPER_DIAG_ROW", "0 1 2 3 0 4 5 0 6 0"),
        ("UPPER_DIAG_COL", "0 1 0 2 4 0 3 5 6 0"),
    ],
)
def test_explicit_distances(layout, numbers, write):
    text = f"DIMENSION:4\nEDGE_WEIGHT_TYPE:EXPLICIT\nEDGE_WEIGHT_FORMAT:{layout}\nEDGE_WEIGHT_SECTION\n{numbers}\n"
    assert hw.read(write(text)).distances.tolist() == [[0, 1, 2, 3], [1, 0, 4, 5], [2, 4, 0, 6], [3, 5, 6, 0]]


def test_any_graph_file_takes_any_meaning(write):
    borders = write("source,target\nChile,Peru\nPeru,Bolivia\nChile,Bolivia\nPeru,Ecuador\n", "map.csv")
    assert hw.solve(hw.read(borders, "coloring")).objective == 3
    assert hw.solve(hw.read(write(DIMACS), "independent-set")).objective == 2
    assert hw.solve(hw.read(write(DIMACS), parts=2)).objective == 2
    assert hw.solve(hw.read(write("4 1 10\n1 2\n1 1\n1\n3\n", "a.graph"))).answer in (
        [[1, 2, 3], [4]],
        [[4], [1, 2, 3]],
    )
    assert hw.read(write("3 1\n\n3\n2\n", "a.graph")).graph.edge_name(0) == "2 - 3"
    assert hw.read(write("3 2\n1 2 1\n2 3 1\n", "cut.graph")).kind == "Max-Cut"
    assert hw.solve(hw.read(write("4,1,3\n2,0,5\n"), "assignment")).objective == 3


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("a.lp", "End\n", "", "truncated"),
        ("a.lp", "<= 4", "<= 4,5", "line 6.*with a point"),
        ("a.lp", "<= 4", "<= 4 + y", "left side"),
        ("a.lp", "+ y <= 4", "y <= 4", "line 6.*found 'y'"),
        ("a.lp", "+ y <= 4", "+ [ y ^ 2 ] <= 4", "quadratic"),
        ("a.lp", "+ y <= 4", "= 1 -> y <= 4", "indicator"),
        ("a.lp", "End", "SOS\n s: S1:: y:1 info:2\nEnd", "`SOS` is not supported"),
        ("a.lp", " x[1] y\n", " x[1]\n", "'y' is continuous"),
        ("a.lp", " x[1] <= 5\n", "", "is unbounded"),
        ("a.tsp", ": TSP", ": CVRP", "TYPE is CVRP"),
        ("a.tsp", "EUC_2D", "XRAY1", "XRAY1; supported are"),
        ("a.tsp", ": 4", ": 85900", "1 to 20,000 cities"),
        ("a.tsp", "4 3.2 0\n", "", "coordinates for 3 cities"),
        ("a.tsp", "EOF", "FIXED_EDGES_SECTION\n1 2\n-1", "FIXED_EDGES_SECTION is not supported"),
        ("a.col", "e 1 3\ne 3 1\n", "", "truncated"),
        ("a.col", "e 1 3", "e 1 5", "line 7"),
        ("a.graph", "3 5\n", "3 6\n", "3 and 4 do not list"),
        ("a.dat", "1 2 0\n", "", "18 numbers in all; found 15"),
    ],
)
def test_a_bad_file_names_its_fault(name, old, new, message, write):
    with pytest.raises(hw.FormatError, match=message):
        hw.read(write(SAMPLES[name][0].replace(old, new), name))


def test_the_command_gives_a_tour_and_starts_from_it(write, tmp_path):
    saved = tmp_path / "tour.json"
    answer = json.loads(run("solve", write(TOUR), "--json", "--no-polish", "--output", saved, check=True).stdout)
    assert (answer["objective"], answer["feasible"], answer["violations"], answer["unpolished"]) == (14, True, {}, 14)
    assert answer["answer"] == [city + 1 for city in answer["values"]] and sorted(answer["answer"]) == [1, 2, 3, 4]
    assert "14 (minimized" in run("solve", write(TOUR), "--start", saved, check=True).stdout
    assert "colors does not apply" in refusal("solve", write(TOUR), "--colors", 3)


def test_the_command_names_what_cannot_be_met(write):
    done = run("solve", write(LP.replace(">= 1e0", ">= 50")), "--time-limit", 0.1)
    assert done.returncode == 3 and "NOT FEASIBLE" in done.stdout and "bound (off by" in done.stderr


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("Week 12\n\n;Mon;Tue;Wed\nAda;4;1,5;3\nBo;2;0;5\n", {"Ada": "Wed", "Bo": "Tue"}),
        ("who,Mon,Tue,Wed\nAda,4,1.5,3\nBo,2,0,5\n", {"Ada": "Wed", "Bo": "Tue"}),
        ("Mon,Tue,Wed\n4,1.5,3\n2,0,5\n", {0: "Wed", 1: "Tue"}),
        (",1,2,3\n7,4,1.5,3\n8,2,0,5\n", {"7": "3", "8": "2"}),
        ("Ada 4 1.5 3\nBo 2 0 5\n", {"Ada": 2, "Bo": 1}),
        ("n/a,1.5,3\n2,0,5\n", "line 1.*n/a"),
        ("4,x,3\n2,0,5\n", "line 1.*'x'"),
        ("who,1,2,3\nAda,4,1.5,3\nBo,2,0,5\n", "header or costs"),
    ],
)
def test_a_table_of_costs_with_names(text, answer, write):
    if isinstance(answer, str):
        with pytest.raises(hw.FormatError, match=answer):
            hw.read(write(text), "assignment")
    else:
        assert hw.solve(hw.read(write(text), "assignment")).answer == answer


def test_a_start_whose_columns_were_moved(write):
    problem = hw.read(write("region,neighbor\nWA,NT\nNT,SA\nSA,Q\n", "map.csv"), "coloring")
    start = write("note;Value;Variable\nwest;1;WA\n;0;NT\n;1;SA\n;0;Q\n", "start.csv")
    assert hw.solve(problem, start=start, reads=1, sweeps=0).answer == [["NT", "Q"], ["WA", "SA"]]


def test_an_lp_file_with_a_long_objective_needs_no_suffix(write):
    names = [f"x{number}" for number in range(10_000)]
    text = f"Minimize\n{' + 2 '.join(names)}\nSubject To\nx0 + x1 >= 1\nBinary\n{' '.join(names)}\nEnd\n"
    assert len(hw.read(write(text))) == 10_000
