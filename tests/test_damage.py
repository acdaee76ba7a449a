"""Every kind of file, damaged at random: it is read, or refused with a message. HWANNEAL_DAMAGES sets the trials."""

import gzip
import io
import json
import os
import random
import re
from pathlib import Path

import dimod
import numpy as np
import pytest
from PIL import Image

import hwanneal as hw
from hwanneal.optimize.reports import as_json

TRIALS = int(os.environ.get("HWANNEAL_DAMAGES", "60"))
PAIR = hw.MaxCut({("a", "b"): 1})
WORDS = b'nan inf -1 0 1e308 1e-320 99999999 99999999999999999999 0.5 true "" "x" [] [[]] [1] [[1],[1,2]] {} 2001-01-01'
TEMPLATES = b"""version = 1
[[template]]
name = "mine"
A = [[0, 1, 0], [1, 2, 1], [0, 1, 0]]
B = 1
z = 0.5
boundary = "periodic"
state = "image"
layers = 1
duration = 1
delayed = 0.5
delay = 0.2
[[template.nonlinear]]
weights = [[1, 0, 1]]
curve = [[-1, 0], [1, 1]]
of = "input"
[[program]]
steps = ["mine", "edge"]
"""


def saved(write, *arguments, **options):
    write(content := io.BytesIO(), *arguments, **options)
    return content.getvalue()


def picture(format):
    return saved(Image.fromarray(np.arange(60, dtype=np.uint8).reshape(6, 10) * 4).save, format)


def solve(path, format=None):
    problem = hw.read(path, format)
    return len(problem) > 1000 or hw.solve(problem, reads=1, sweeps=1, seed=1, threads=1)


def simulate(path):
    network, options = hw.read_network(path)
    return network.cells > 1000 or hw.simulate(network, options.get("state", 0.0), duration=1e-3, step=1e-3)


def sigmf(path):
    path.with_suffix(".sigmf-data").write_bytes(bytes(64))
    return hw.mlse.read_recording(path)


SIGMF = {
    "global": {"core:datatype": "ci16_le", "core:trailing_bytes": 4, "core:offset": 0},
    "captures": [{"core:header_bytes": 4}],
    "annotations": [{"core:sample_start": 1, "core:sample_count": 2}],
}
with dimod.BQM({"a": 1}, {"ab": 2, "bc": -1}, 0, "SPIN").to_file() as spooled:
    BQM = spooled.read()
FILES = {
    "graph.txt": (b"4 3\n1 2 1\n2 3 -1.5\n3 4 2\n", solve),
    "graph.gz": (gzip.compress(b"4 3\n1 2 1\n2 3 -1.5\n3 4 2\n", mtime=0), solve),
    "edges.csv": (b"source,target,weight\na,b,1.5\nb,c,2\n", solve),
    "model.bqm": (BQM, solve),
    "costs.csv": (b",Mon,Tue\nAda,4,1\nBo,2,0.5\n", lambda path: solve(path, "assignment")),
    "plan.lp": (
        b"Maximize\n o: 3 x + 2 y + [ 2 x * y - y ^ 2 ] / 2\nSubject To\n c: x + 2 y <= 7\n d: -1 <= x - y <= 2\n"
        b"Bounds\n 0 <= x <= 4\nGeneral\n x\nBinary\n y\nEnd\n",
        solve,
    ),
    "map.tsp": (
        b"TYPE: TSP\nDIMENSION: 3\nEDGE_WEIGHT_TYPE: GEO\nNODE_COORD_SECTION\n1 0 0\n2 1.5 3\n3 2 9\nEOF\n",
        solve,
    ),
    "map.col": (b"p edge 3 2\ne 1 2\ne 2 3\nn 1 4\n", solve),
    "mesh.graph": (b"4 3 11\n1 2 5\n1 1 5 3 1\n1 2 1 4 2\n1 3 2\n", solve),
    "plant.dat": (b"2\n0 1\n1 0\n0 5\n5 0\n", solve),
    "start.json": (
        as_json(
            hw.Solution(1.0, np.array([0, 1]), True, 0.0, "budget", hw.solve(PAIR, seed=1).plan, PAIR, [])
        ).encode(),
        lambda path: hw.solve(PAIR, start=path),
    ),
    "start.csv": (b"variable,value\na,0\nb,1\n", lambda path: hw.solve(PAIR, start=path)),
    "network.toml": ((Path(__file__).parents[1] / "examples" / "two-cells.toml").read_bytes(), simulate),
    "grid.toml": (b'version = 1\n[network]\ntemplate = [1, 2, 1]\nshape = [5]\nboundary = "periodic"\n', simulate),
    "links.toml": (b"version = 1\n[network]\ncells = 3\nlinks = [[0, 1, 2.5]]\ninertia = 1\n", simulate),
    "templates.toml": (TEMPLATES, hw.cellular.template),
    "chip.toml": (
        hw.chip.Chip(curve=[[-1, -1], [1, 1]]).as_text().encode(),
        lambda path: hw.chip.read_chip(path).apply(hw.Network([[2, 1], [1, 2]]), 1),
    ),
    "burst.csv": (b"time,I,Q\n0,0.5,-1\n1,2,0.25\n", hw.mlse.read_recording),
    "burst.npy": (saved(np.save, np.arange(4) * 1j), hw.mlse.read_recording),
    "burst.sigmf-meta": (json.dumps(SIGMF).encode(), sigmf),
    "cells.npy": (saved(np.save, np.eye(3)), hw.cellular.read_image),
    **{f"picture.{kind}": (picture(kind), hw.cellular.read_image) for kind in ("png", "tiff", "gif", "bmp", "jpeg")},
}


def damaged(content, rng):
    for _ in range(rng.choice([1, 1, 2, 3])):
        values = [found.span() for found in re.finditer(rb'-?\d[\d.]*|"[\w -]*"|\[[^=\n]*\]', content)]
        start, length = rng.randrange(len(content) + 1), rng.choice([0, 1, 1, 4, 30, 9999])
        stop, other = start + length, rng.randrange(len(content) + 1)
        new = rng.choice([b"", rng.randbytes(min(length, 4)), content[other : other + 20]])
        if values and rng.random() < 0.6:
            (start, stop), new = rng.choice(values), rng.choice(WORDS.split())
        content = content[:start] + new + content[stop:]
    return content


@pytest.mark.parametrize("name", FILES)
def test_damage_gives_a_result_or_a_message(name, write):
    (content, use), rng = FILES[name], random.Random(name)
    use(write(content, name))
    refusals = 0
    for _ in range(TRIALS):
        try:
            use(write(broken := damaged(content, rng), name))
        except ValueError as error:
            refusals += 1
            assert 15 < len(str(error)) < 1000, broken
        except Exception as error:
            pytest.fail(f"{error!r} on {broken!r}")
    assert refusals
