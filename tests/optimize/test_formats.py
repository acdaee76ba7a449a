"""Each format against its definition, as people save it, and damaged."""

import csv
import gzip
import io

import dimod
import naive
import numpy as np
import pytest
import scipy.io
import scipy.sparse
from hypothesis import given, settings
from hypothesis import strategies as st

import hwanneal as hw


def cut(x):
    return 1.5 * (x[0] != x[1]) - 2 * (x[1] != x[2]) + 4 * (x[2] != x[3]) + 3 * (x[0] != x[2])


def qubo(x):
    return -3 * x[0] + 2.5 * x[3] + 4 * x[0] * x[1] - 6 * x[1] * x[2] + x[2] * x[3]


GSET = "4 4\n1 2 1.5\n2 3 -2\n3 4 4\n1 3 3\n"
TRIANGLE = "4 5\n1 1 -3\n1 2 2\n2 3 -3\n3 4 0.5\n4 4 2.5\n"
COO = "0 0 -3\n0 1 4\n1 2 -6\n2 3 1e0\n3 3 2.5\n"
QPLIB = (
    "Tiny\nQBN\nmaximize\n4 # variables\n4 # terms\n2 1 8\n3 2 -12\n4 3 2\n1 1 -4\n-1 # default\n3 # others\n"
    "2 0\n3 0\n4 2.5\n7 # constant\n1.79769313486232E+308 # infinity\n"
)
GRID = "-3 4 0 0\n0 0 -6 0\n0 0 0 1\n0 0 0 2.5\n"
FILES = {
    "gset": ("G4", None, GSET, "max", cut),
    "biqmac": ("q.sparse", None, TRIANGLE, "min", qubo),
    "orlib": ("bqp4.txt", None, "1\n" + TRIANGLE, "max", qubo),
    "qbsolv": (
        "q.qubo",
        None,
        "c note\np qubo 0 10 2 3\n0 0 -3\n9 9 2.5\nc pairs\n0 2 4\n2 5 -6\n5 9 1\n",
        "min",
        qubo,
    ),
    "qplib": ("q.qplib", None, QPLIB, "max", lambda x: qubo(x) + 7),
    "coo": ("q.coo", None, "# vartype=BINARY\n" + COO, "min", qubo),
    "spin coo": ("s.coo", None, "# vartype=SPIN\n" + COO, "min", qubo),
    "bare terms": ("terms", "ising", COO, "min", qubo),
    "named edges": ("e.csv", None, "source target weight\nc b 1.5\nb a -2\na d 4\nc a 3\n", "max", cut),
    "numbered edges": ("e.csv", None, GSET[4:], "max", cut),
    "grid": ("m.csv", "qubo", GRID, "min", qubo),
    "market": ("m.mtx", "maxcut", "%%MatrixMarket matrix coordinate real symmetric\n4 " + GSET, "max", cut),
}


def separated(mark, change=str):
    def separate(text):
        return "".join(
            line if set("#%") & set(line) else change(line).replace(" ", mark) for line in text.splitlines(True)
        )

    return separate


HABITS = {
    "clean": str,
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "old mac": lambda text: text.replace("\n", "\r"),
    "no last newline": str.rstrip,
    "empty rows": lambda text: "\n" + text.replace("\n", "\n \n"),
    "padded": lambda text: text.replace(" ", "   ").replace("\n", " \n "),
    "upper case": str.upper,
    "title": lambda text: "My best instance, from the archive\n\n" + text,
    "tabs": separated("\t"),
    "commas": separated(","),
    "commas and spaces": separated(", "),
    "semicolons and decimal commas": separated(";", lambda line: line.replace(".", ",")),
    "decimal commas": separated(" ", lambda line: line.replace(".", ",")),
    "spreadsheet": lambda text: separated(",", lambda line: line.replace("\n", "  \n"))(text) + ",,,\n",
    "quoted": separated(
        ",",
        lambda line: (
            " ".join(f'"{word}"' for word in line.split()) + "\n"
            if line[0] != "c" or "." in line or "3" in line
            else line
        ),
    ),
    "gzipped": lambda text: gzip.compress(text.encode()),
}


def assert_states(problem, sense, objective):
    assert (len(problem), problem.sense) == (4, sense)
    assert problem.origin
    for values in naive.all_states(4, problem.levels[0]):
        assert problem.objective(values) == objective(values)


@pytest.mark.parametrize("habit", HABITS)
@pytest.mark.parametrize("kind", FILES)
def test_a_file_states_its_objective_however_it_was_saved(write, kind, habit):
    name, format, text, sense, objective = FILES[kind]
    assert_states(hw.read(write(HABITS[habit](text), name), format), sense, objective)


@pytest.mark.parametrize(
    "text",
    [
        "a,b,c,d\n-3,4,0,0\n0,0,-6,0\n0,0,0,1\n0,0,0,2.5\n",
        "0,1,2,3\n-3,4,0,0\n0,0,-6,0\n0,0,0,1\n0,0,0,2.5\n",
        ",0,1,2,3\n0,-3,4,0,0\n1,0,0,-6,0\n2,0,0,0,1\n3,0,0,0,2.5\n",
        "name,d,b,c,a\na,0,4,0,-3\nb,0,0,-6,0\nc,1,0,0,0\nd,2.5,0,0,0\n",
        "a,-3,4,0,0\nb,0,0,-6,0\nc,0,0,0,1\nd,0,0,0,2.5\n",
        "-3,4,,\n,,-6,\n,,,1\n,,,2.5\n",
        "4\n" + GRID,
        "Instance 12\n" + GRID,
    ],
)
def test_matrices_with_names_and_gaps(write, text):
    assert_states(hw.read(write(text, "m.csv"), "qubo"), "min", qubo)


@pytest.mark.parametrize(
    "text",
    [
        "Weight,From,To\n1.5,1,2\n-2,2,3\n4,3,4\n3,1,3\n",
        ",source,target,weight\n0,1,2,1.5\n1,2,3,-2\n2,3,4,4\n3,1,3,3\n",
        "Source,Target,Type,Id,Weight\n1,2,U,0,1.5\n2,3,U,1,-2\n3,4,U,2,4\n1,3,U,3,3\n",
        'town,neighbor,km\n"Aa, North",B b,1.5\nB b,C#,-2\nC#,é,4\n"Aa, North",C#,3\n',
        "1.0,2.0,1.5\n2.0,3.0,-2\n3.0,4.0,4\n1.0,3.0,1\n3.0,1.0,2\n",
        "4,4,\n1,2,1.5\n2,3,-2\n3,4,4\n1,3,3\n",
    ],
)
def test_edge_lists_as_other_programs_write_them(write, text):
    assert_states(hw.read(write(text, "e.csv")), "max", cut)


@pytest.mark.parametrize("symmetry", ["general", "symmetric"])
@pytest.mark.parametrize("store", [np.array, scipy.sparse.coo_array])
def test_matrix_market_as_scipy_writes_it(write, store, symmetry):
    matrix = np.rint(9 * naive.symmetric(4, 1, 1)) + np.diag([1, 0, 2, 3]) + (symmetry == "general") * np.eye(4, k=1)
    file = io.BytesIO()
    scipy.io.mmwrite(file, store(matrix), symmetry=symmetry)
    assert_states(hw.read(write(file.getvalue()), "qubo", sense="max"), "max", lambda x: x @ matrix @ x)


def bqm_bytes(vartype="SPIN"):
    model = dimod.BQM({"z": 1, ("a", 1): -2, 3: 0, "b": 1}, {("z", 3): 0.5, (3, "b"): -1}, 7, vartype)
    with model.to_file() as file:
        return model, file.read()


@pytest.mark.parametrize("vartype", ["SPIN", "BINARY"])
def test_a_dimod_bqm_file(write, vartype):
    model, content = bqm_bytes(vartype)
    problem = hw.read(write(content))
    assert_states(problem, "min", lambda x: model.energy(dict(zip(problem.labels, x, strict=True))))


def test_isolated_nodes_duplicates_and_loops_in_a_graph(write):
    problem = hw.read(write("6 4\n1 2 1\n2 1 2\n3 3 9\n2 3 1\n"), "gset")
    assert (len(problem), hw.solve(problem).objective) == (6, 4)
    assert len(hw.read(write("3 0\n"))) == 3
    assert len(hw.read(write("0 0\n"))) == 0


def test_one_of_several_instances_is_chosen(write):
    path = write("2\n2 1\n1 1 5\n" + TRIANGLE)
    assert_states(hw.read(path, instance=2), "max", qubo)
    for instance in (None, 3):
        with pytest.raises(hw.FormatError, match="instance"):
            hw.read(path, instance=instance)


@pytest.mark.parametrize(
    ("name", "text", "format", "best"),
    [
        ("q", TRIANGLE, "biqmac", -6),
        ("m.csv", GRID, "qubo", -6),
        ("m.mtx", "%%MatrixMarket matrix coordinate pattern general\n2 2 2\n1 2\n2 1\n", "maxcut", 1),
        ("terms", COO, "qubo", -6),
        ("terms.csv", COO, "qubo", -6),
        ("m.csv", "0,1,2\n1,0,3\n2,3,0\n", "matrix-maxcut", 5),
        ("e.csv", "0,1,2\n1,2,3\n2,3,1\n", "edges-maxcut", 6),
        ("e.csv", "u,v,w\na,b,2\nb,a,2\n", "edges-twice", 2),
        ("g", "5 3\n1 2\n2 3\n3 1\n", "gset", 2),
    ],
)
def test_two_readings_need_a_format(write, name, text, format, best):
    with pytest.raises(hw.FormatError, match="--format"):
        hw.read(write(text, name))
    assert hw.solve(hw.read(write(text, name), format.upper())).objective == best


@pytest.mark.parametrize(
    ("text", "format", "message"),
    [
        ("", None, "no data"),
        ("hello world\n", None, "format"),
        (GSET.replace("-2", "nan"), None, "line 3: .*finite"),
        (GSET.replace("-2", "-Inf"), None, "line 3: .*finite"),
        (GSET.replace("-2", "two"), None, "line 3: .*'two'"),
        (GSET.replace("\n3 4", "\n\n# note\n3 5"), None, "line 6: index 5"),
        (GSET.replace("\n1 2", "\n0 2"), None, "line 2: index 0"),
        (GSET.replace("\n1 2", "\n1.5 2"), None, "line 2: index 1.5"),
        (GSET[:-6], None, "announces 4 rows but 3"),
        (GSET[:-2], None, "line 5: expected 3 fields"),
        (GSET + "1 4 1\n", None, "line 6: the file goes on"),
        ("99999999999 1\n1 2 1\n", None, "line 1: .*20,000,000"),
        ("3 200000000\n1 2 1\n", None, "truncated"),
        ("3 -1\n1 2 1\n", None, "line 1"),
        ("2;1\n1;2;1,234\n", None, "line 2: 1,234 may be"),
        ("3;2\n1;2;1.234\n2;3;0,5\n", None, "line 2: 1.234 may be"),
        (GSET.encode("utf-16"), None, "UTF-8"),
        (gzip.compress(GSET.encode())[:-9], None, "gzip"),
        ("2 2\n1 2 1\n2 1 1\n", "biqmac", "line 2: .*mirror"),
        ("p qubo 0 3 1 1\n0 0 1\n0 3 1\n", None, "line 3: index 3"),
        (QPLIB.replace("QBN", "QBL"), None, "line 2: .*constraints"),
        (QPLIB[:60], None, "truncated|expected"),
        ("# vartype=INTEGER\n0 0 1\n", None, "BINARY"),
        ("a,b,x1\nb,c,2\nc,a,1\n", None, "line 1: .*'x1'"),
        ("u,v,w\na,b,1\nb,c,\n", None, "line 3"),
        ("u,v,w\n1,2,1\nnan,3,1\n", None, "line 3"),
        ("u,v,w\na,b,1\n#tag,a,2\n", None, "line 3: is this a comment"),
        ("u,v,km,hours\na,b,1,2\n", None, "line 1: .*'km'"),
        ("u,v,w\n", None, "no edges"),
        ("u,v,w\n1,2,\n2,3,1\n", None, "line 2: expected 3"),
        ("u,v,w\nAnn,Bob,1\nbob,Cy,1\n", None, "'Bob' and 'bob'"),
        ("person,friend\na,b\nb,c\n", None, "line 1: is this a header"),
        (",a,b,c\na,1,2,3\nb,4,5,6\nc,7,8,9\nTotal,12,15,18\n", "qubo", "4 rows needs 4 columns"),
        (",a,b\na,1,2\nb,4,5\nc,7,8\n", "qubo", "3 rows needs 3 columns"),
        (",a,b,x\na,1,2,3\nb,4,5,6\nc,7,8,9\n", "qubo", "line 1: .*do not match"),
        (GRID.replace("-3", "n/a"), "qubo", "line 1: .*'n/a'"),
        (GRID[:-10], "qubo", "line 1: .*truncated"),
        (GRID.replace("-6", "nan"), "qubo", "line 2: .*finite"),
        ("0 1 0 0\n2 0 0 0\n0 0 0 0\n0 0 0 0\n", "maxcut", "symmetric"),
        ("%%MatrixMarket matrix array real general\n2 3\n", "qubo", "line 2: .*square"),
        ("%%MatrixMarket matrix array real general\n9000000 9000000\n1\n", "qubo", "truncated"),
        ("%%MatrixMarket matrix coordinate complex general\n1 1 0\n", "qubo", "real"),
        (bqm_bytes()[1][:150], None, "truncated or damaged"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(write, text, format, message):
    with pytest.raises(hw.FormatError, match=message):
        hw.read(write(text), format)


@settings(max_examples=1500)
@given(st.sampled_from([*FILES, "bqm"]), st.data())
def test_random_damage_is_read_or_refused(tmp_path_factory, kind, data):
    name, format, text = ("m", None, bqm_bytes()[1]) if kind == "bqm" else FILES[kind][:3]
    content = bytearray(
        text if kind == "bqm" else HABITS[data.draw(st.sampled_from(["clean", "commas"]))](text).encode()
    )
    for _ in range(data.draw(st.integers(1, 3))):
        start = data.draw(st.integers(0, len(content)))
        junk = st.sampled_from([b"", b"\n", b",", b'"', b" ", b";", b"-", b"9" * 12, b"e9", b"#", b"x", b"\xff", b"0"])
        content[start : start + data.draw(st.sampled_from([0, 1, 1, 5, 500]))] = data.draw(junk)
    path = tmp_path_factory.getbasetemp() / name
    path.write_bytes(content)
    try:
        problem = hw.read(path, format)
    except hw.FormatError as error:
        assert str(error).startswith(str(path))
    else:
        assert np.isfinite(problem.objective(np.ones(len(problem))))


@pytest.mark.parametrize(
    "name",
    [
        *(f"maxcut/{name}" for name in ("G1", "G11", "G48", "ising3.0-200_5555", "pm1s_100.0")),
        *(f"qubo/{name}" for name in ("QPLIB_3705.qplib", "QPLIB_5721.qplib", "bqp50-1.sparse", "gka5f.sparse")),
    ],
)
def test_public_instances_reach_their_published_values(data, name):
    with (data / "best_known.csv").open() as table:
        known = next(row for row in csv.DictReader(table) if row["file"] == name)
    solution = hw.solve(hw.read(data / name), seed=1)
    assert (solution.sense, solution.objective) == (known["sense"], float(known["best_known"]))


def test_isolated_nodes_of_a_public_graph_count(data):
    assert len(hw.read(data / "maxcut" / "G70")) == 10_000
