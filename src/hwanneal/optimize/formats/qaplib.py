"""QAPLIB's two matrices, and a linear assignment's one."""

import numpy as np

from hwanneal.optimize.constrained.assignment import MOST_ITEMS, MOST_QUADRATIC_ITEMS, Assignment, QuadraticAssignment
from hwanneal.support.text import Numbers, Row, Text, all_numbers, is_meant_as_number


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
    """A row of costs for each item, with or without names; or the size, and then the costs in lines of any length."""
    rows = list(text.rows())
    first = next((place for place, row in enumerate(rows) if _holds_costs(row)), None)
    if first is None:
        raise text.error("it holds no rows of costs")
    head, below = rows[first], rows[first + 1 :]
    if len(head.fields) == 1 and below:
        size, costs = text.count(head, head.fields[0], "the size", MOST_ITEMS), _numbers(text, below)
        if len(costs) != size**2:
            raise text.error(f"a size of {size} needs {size**2:,} costs; found {len(costs):,}")
        problem = Assignment(costs.reshape(size, size))
    elif below and not head.fields[0]:
        problem = _cost_table(text, head, below)
    else:
        problem = _cost_table(text, rows[first - 1] if first else None, rows[first:])
    problem.origin = "matrix of costs"
    return problem


def _holds_costs(row: Row) -> bool:
    """Most fields are meant as numbers. "Week 12" is a title, and one damaged cost does not make one."""
    return 2 * sum(is_meant_as_number(field) for field in row.fields) > len(row.fields)


def _cost_table(text: Text, heading: Row | None, rows: list[Row]) -> Assignment:
    width = len(rows[0].fields)
    for row in (row for row in rows if len(row.fields) != width):
        raise text.error(f"expected {width} fields, as in the first row; found {len(row.fields)}", row)
    leading = [row.fields[0] for row in rows]
    counts = ([str(first + place) for place in range(width - 1)] for first in (0, 1))
    if width > 3 and heading is None and rows[0].fields[1:] in counts and not is_meant_as_number(leading[0]):
        raise text.error("is this row a header or costs? Leave a header's first cell empty, or add a header", rows[0])
    has_corner = heading is not None and len(heading.fields) == width and not heading.fields[0]
    has_names = has_corner or not any(map(is_meant_as_number, leading))
    costs = _numbers(text, [row._replace(fields=row.fields[has_names:]) for row in rows]).reshape(len(rows), -1)
    places = heading.fields[-costs.shape[1] :] if heading and costs.shape[1] <= len(heading.fields) <= width else None
    return Assignment(costs, items=leading if has_names else None, places=places)
