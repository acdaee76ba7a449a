"""DIMACS and METIS graphs."""

import re
from typing import NamedTuple

import numpy as np
import scipy.sparse

from hwanneal.optimize.constrained.graphs import MOST_EDGES, MOST_NODES
from hwanneal.optimize.terms import Terms, pair_terms
from hwanneal.support.text import Numbers, Text

_SEPARATORS = bytes.maketrans(b',;|"\t', b"     ")


class GraphFile(NamedTuple):
    edges: Terms
    weights: np.ndarray | None
    origin: str


def read_dimacs(text: Text) -> GraphFile:
    """`p edge n m`, then `e i j`, with any `n i weight`. Edges may be listed twice, and counted once or twice."""
    text.ignore_lines("c", "C")
    nodes, announced, ends, weights = None, 0, Numbers(text), None
    for row in text.rows():
        mark, fields = row.fields[0].lower(), row.fields[1:]
        if mark == "p" and nodes is None and len(fields) == 3:
            nodes, announced = (
                text.count(row, fields[1], "the nodes", MOST_NODES),
                text.count(row, fields[2], "the edges", MOST_EDGES),
            )
        elif nodes is None:
            continue  # a title
        elif mark in ("e", "n") and len(fields) == 2:
            for field in fields[: 1 + (mark == "e")]:
                if not text.count(row, field, "a node", nodes):
                    raise text.error("nodes count from 1; found 0", row)
            if mark == "e":
                ends.extend(row, fields)
            else:
                weights = np.ones(nodes) if weights is None else weights
                weights[int(text.number(row, fields[0])) - 1] = text.number(row, fields[1])
        else:
            raise text.error("expected `e`, and then two nodes", row)
    if nodes is None:
        raise text.error("it has no line `p edge NODES EDGES`")
    listed = ends.finish().reshape(-1, 2).astype(np.int64) - 1
    once = np.unique(np.sort(listed, axis=1) @ [nodes, 1])
    if announced not in (len(listed), len(once), 2 * len(once)):
        raise text.error(f"the header announces {announced:,} edges but {len(listed):,} follow; is the file truncated?")
    terms = pair_terms(range(1, nodes + 1), *np.divmod(once, max(nodes, 1)), np.ones(len(once)))
    return GraphFile(terms, weights, "DIMACS graph")


def read_metis(text: Text) -> GraphFile:
    """`n m [format]`, then a line of neighbors for each node. An empty line is a node without any."""
    text.skip_titles()
    head = text.take("its header")
    fields = " ".join(head.fields).split()
    if not 2 <= len(fields) <= 4 or not re.fullmatch("[01]{1,3}", (code := [*fields, "0"][2])):
        raise text.error("expected a METIS header: nodes, edges, and perhaps a format such as 011", head)
    if fields[3:] not in ([], ["1"]):
        raise text.error("several weights for each node are not supported", head)
    nodes, edges = (
        text.count(head, fields[0], "the nodes", MOST_NODES),
        text.count(head, fields[1], "the edges", MOST_EDGES),
    )
    has_size, has_weight, is_weighted = (digit == "1" for digit in code.zfill(3))
    body = re.sub(rb"(?m)^[ \t]*[%#].*\n?", b"", text.content[text.position :]).translate(_SEPARATORS)
    counts, numbers = _lines(text, body, nodes)
    starts, leading = np.cumsum(counts) - counts, has_size + has_weight
    places = np.arange(len(numbers)) - np.repeat(starts, counts) - leading
    is_source = (places >= 0) & (places % (1 + is_weighted) == 0)
    if (counts < leading).any() or ((counts - leading) % (1 + is_weighted)).any() or is_source.sum() != 2 * edges:
        raise text.error(
            f"the header announces {edges:,} edges, each from both ends, but {is_source.sum():,} ends follow"
        )
    owners, sources = np.repeat(np.arange(nodes), counts)[is_source], numbers[is_source] - 1
    for place in np.flatnonzero((sources < 0) | (sources >= nodes))[:1]:
        raise text.error(
            f"node {owners[place] + 1} has the neighbor {sources[place] + 1}; nodes count from 1 to {nodes:,}"
        )
    weights = numbers[np.flatnonzero(is_source) + 1] if is_weighted else np.ones(len(sources))
    matrix = scipy.sparse.csr_array((weights.astype(float), (owners, sources)), (nodes, nodes))
    for one, other in np.transpose((matrix != matrix.T).nonzero())[:1] + 1:
        raise text.error(f"nodes {one} and {other} do not list one another alike")
    upper = scipy.sparse.triu(matrix, format="coo")
    terms = pair_terms(range(1, nodes + 1), upper.row, upper.col, upper.data)
    return GraphFile(terms, numbers[starts + has_size].astype(float) if has_weight else None, "METIS graph")


def _lines(text: Text, body: bytes, nodes: int) -> tuple[np.ndarray, np.ndarray]:
    """How many numbers each node's line has, and all of them."""
    if (odd := re.search(rb"[^\d \n][^ \n]{0,20}|\d{16}", body)) is not None:
        raise text.error(f"expected whole numbers from 0 to 1e15, found {odd[0].decode(errors='replace')!r}")
    marks = np.frombuffer(b"\n" + body + b"\n" * (not body.endswith(b"\n")), np.uint8)
    begins = np.flatnonzero((marks[1:] > ord(" ")) & (marks[:-1] <= ord(" ")))
    counts = np.diff(np.searchsorted(begins, np.flatnonzero(marks == ord("\n"))))
    if np.count_nonzero(counts) == nodes:
        counts = counts[counts > 0]  # every node has a line of its own, so the empty ones mean nothing
    if counts[nodes:].any() or len(counts) < nodes:
        raise text.error(f"the header announces {nodes:,} nodes but {len(counts):,} lines follow")
    return counts[:nodes], np.fromstring(body, np.int64, sep=" ")[: len(begins)]
