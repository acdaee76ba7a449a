"""The counted formats of benchmark collections: a header with the sizes, then rows `i j weight`."""

import numpy as np

from hwanneal.optimize.problems import BinaryProblem, MaxCut, Qubo
from hwanneal.optimize.terms import MOST_TERMS, MOST_VARIABLES, Terms, pair_terms
from hwanneal.support.text import Row, Table, Text

LARGEST_LABEL = 2**31 - 1


def entries_of(table: Table, size: int) -> Terms:
    """The rows `i j weight` of a table that counts from 1."""
    return pair_terms(range(1, size + 1), table.indices(0, 1, size), table.indices(1, 1, size), table.values[:, -1])


def numbered_entries(first: np.ndarray, second: np.ndarray, weights: np.ndarray) -> Terms:
    """Entries over the numbers that occur in them, in rising order, with gaps allowed."""
    if (
        len(first)
        and min(first.min(), second.min()) >= 0
        and (top := int(max(first.max(), second.max()))) < 8 * len(first)
    ):
        occurs = np.zeros(top + 1, bool)
        occurs[first] = occurs[second] = True
        labels, places = np.flatnonzero(occurs), np.cumsum(occurs, dtype=np.int32) - 1
        return pair_terms(labels.tolist(), places[first], places[second], weights)
    labels, inverse = np.unique(np.concatenate([first, second]), return_inverse=True)
    return pair_terms(labels.tolist(), inverse[: len(first)], inverse[len(first) :], weights)


def take_counted(text: Text) -> tuple[Terms, Table]:
    """A header `n m` and its rows. Rows without a weight weigh 1."""
    text.skip_titles()
    header = text.take("the header `n m`")
    if len(header.fields) != 2:
        raise text.error(f"expected the header `n m`, found {len(header.fields)} fields", header)
    size = text.count(header, header.fields[0], "the number of variables", MOST_VARIABLES)
    count = text.count(header, header.fields[1], "the number of rows", MOST_TERMS)
    if count > 2 and all(len(row.fields) == 2 for row in text.peek(3)):
        table = text.table("i j", count)
        return entries_of(table, size)._replace(weights=np.ones(count)), table
    table = text.table("i j weight", count)
    return entries_of(table, size), table


def take_only_counted(text: Text) -> tuple[Terms, Table]:
    entries, table = take_counted(text)
    text.expect_end(f"the {len(entries.weights):,} rows that its header announces")
    return entries, table


def gset_problem(entries: Terms) -> BinaryProblem:
    return MaxCut.from_terms(entries.off_diagonal(), "max", "Gset/rudy graph")


def read_gset(text: Text) -> BinaryProblem:
    return gset_problem(take_only_counted(text)[0])


def _symmetric_qubo(entries: Terms, table: Table, sense: str, origin: str) -> BinaryProblem:
    if (mirrored := entries.first_mirrored()) is not None:
        raise table.error(
            "this entry's mirror image is listed too, but the format holds one triangle of a symmetric matrix; "
            "to count each entry once, use --format qubo",
            mirrored,
        )
    terms = entries.fold_diagonal()
    return Qubo.from_terms(
        terms._replace(weights=2 * terms.weights), sense, f"{origin}, off-diagonal entries counted twice"
    )


def read_biqmac(text: Text) -> BinaryProblem:
    return _symmetric_qubo(*take_only_counted(text), "min", "Biq Mac sparse matrix")


def read_orlib(text: Text, instance: int | None = None) -> BinaryProblem:
    text.skip_titles()
    header = text.take("the number of instances")
    if len(header.fields) != 1:
        raise text.error(f"expected the number of instances alone, found {len(header.fields)} fields", header)
    count = text.count(header, header.fields[0], "the number of instances", 1_000_000)
    if instance is None and count > 1:
        raise text.error(f"this OR-Library file holds {count} problems; choose one with --instance, from 1 to {count}")
    if (instance or 1) > count:
        raise text.error(f"there is no instance {instance or 1}: the file holds {count}", header)
    for number in range(1, count + 1):
        entries = take_counted(text)
        if number == (instance or 1):
            chosen = entries
    text.expect_end(f"the {count} instances that it announces")
    return _symmetric_qubo(*chosen, "max", f"OR-Library instance {instance or 1} of {count}")


def qbsolv_header(text: Text) -> Row | None:
    return next((row for row in text.peek(1000) if " ".join(row.fields[:2]).lower() == "p qubo"), None)


def read_qbsolv(text: Text) -> BinaryProblem:
    text.ignore_lines("c", "C")
    header = qbsolv_header(text)
    if header is None or len(header.fields) != 6:
        raise text.error("expected the line `p qubo 0 maxNodes nNodes nCouplers`", header)
    text.skip(header)
    most = text.count(header, header.fields[3], "maxNodes", LARGEST_LABEL)
    nodes = text.count(header, header.fields[4], "nNodes", MOST_VARIABLES)
    couplers = text.count(header, header.fields[5], "nCouplers", MOST_TERMS)
    table = text.table("i j weight", nodes + couplers)
    text.expect_end(f"the {nodes:,} nodes and {couplers:,} couplers that its header announces")
    entries = numbered_entries(table.indices(0, 0, most - 1), table.indices(1, 0, most - 1), table.values[:, 2])
    return Qubo.from_terms(entries.fold_diagonal(), "min", "qbsolv file")
