"""QAPLIB's two matrices, and a linear assignment's one."""

import numpy as np

from hwanneal.optimize.constrained.assignment import MOST_ITEMS, MOST_QUADRATIC_ITEMS, Assignment, QuadraticAssignment
from hwanneal.support.text import Numbers, Row, Text, all_numbers


def _rows(text: Text) -> list[Row]:
    rows = list(text.rows())
    first = next((place for place, row in enumerate(rows) if all_numbers(row.fields)), None)
    if first is None:
        raise text.error("it holds no numbers")
    return rows[first:]


def _numbers(text: Text, rows: list[Row]) -> np.ndarray:
    numbers = Numbers(text)
    for row in rows:
        numbers.extend(row, row.fields)
    return numbers.finish()


def read_qaplib(text: Text) -> QuadraticAssignment:
    """The first row may hold the best known value after the size, and a third matrix holds linear costs."""
    head, *rows = _rows(text)
    size = text.count(head, head.fields[0], "the size", MOST_QUADRATIC_ITEMS)
    numbers = _numbers(text, rows if len(head.fields) <= 2 else [head._replace(fields=head.fields[1:]), *rows])
    if not size or len(numbers) not in (2 * size**2, 3 * size**2):
        raise text.error(
            f"a size of {size} needs two matrices, of {2 * size**2:,} numbers in all; found {len(numbers):,}"
        )
    problem = QuadraticAssignment(*numbers.reshape(-1, size, size))
    problem.origin = "QAPLIB file"
    return problem


def read_assignment(text: Text) -> Assignment:
    """A row of costs for each item; or the size, and then that many rows' costs in lines of any length."""
    rows = _rows(text)
    if len(rows[0].fields) == 1 and len(rows) > 1:
        size, costs = text.count(rows[0], rows[0].fields[0], "the size", MOST_ITEMS), _numbers(text, rows[1:])
        if len(costs) != size**2:
            raise text.error(f"a size of {size} needs {size**2:,} costs; found {len(costs):,}")
    else:
        for row in (row for row in rows if len(row.fields) != len(rows[0].fields)):
            raise text.error(f"expected {len(rows[0].fields)} costs, as in the first row; found {len(row.fields)}", row)
        size, costs = len(rows), _numbers(text, rows)
    problem = Assignment(costs.reshape(size, -1))
    problem.origin = "matrix of costs"
    return problem
