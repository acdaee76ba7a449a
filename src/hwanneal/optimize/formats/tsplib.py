"""TSPLIB: symmetric tours, with each distance rounded as the library defines it."""

import re
from collections.abc import Callable

import numpy as np

from hwanneal.optimize.constrained.tours import MOST_CITIES, TravelingSalesman
from hwanneal.support.text import Numbers, Row, Text, as_number

_KEYWORD = re.compile(r"\W*([A-Za-z_]+)[\s,;|\"]*:?[\s,;|\"]*(.*?)[\s,;|\"]*")
_SECTIONS = ("NODE_COORD_SECTION", "EDGE_WEIGHT_SECTION", "DISPLAY_DATA_SECTION")
_TRIANGLES = {
    "UPPER_ROW": "LOWER_COL",
    "LOWER_ROW": "UPPER_COL",
    "UPPER_DIAG_ROW": "LOWER_DIAG_COL",
    "LOWER_DIAG_ROW": "UPPER_DIAG_COL",
}


def _nearest(values: np.ndarray) -> np.ndarray:
    return np.floor(values + 0.5)


def _geographic(some: np.ndarray, every: np.ndarray) -> np.ndarray:
    """Coordinates are degrees and minutes; the radius and the value of pi are the library's."""
    (north, east), (other_north, other_east) = (
        3.141592 * (np.trunc(points) + 5 * (points - np.trunc(points)) / 3).T / 180 for points in (some, every)
    )
    along, apart, together = (
        np.cos(east[:, None] - other_east),
        np.cos(north[:, None] - other_north),
        np.cos(north[:, None] + other_north),
    )
    return np.floor(6378.388 * np.arccos((((1 + along) * apart - (1 - along) * together) / 2).clip(-1, 1)) + 1)


def _plain(metric: str, finish: Callable[[np.ndarray], np.ndarray]) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
    def measure(some: np.ndarray, every: np.ndarray) -> np.ndarray:
        from scipy.spatial.distance import cdist

        return finish(cdist(some, every, metric))

    return measure


_METRICS = {
    **{
        f"{name}_{axes}D": _plain(metric, _nearest)
        for name, metric in (("EUC", "euclidean"), ("MAN", "cityblock"), ("MAX", "chebyshev"))
        for axes in (2, 3)
    },
    "CEIL_2D": _plain("euclidean", np.ceil),
    "ATT": _plain("sqeuclidean", lambda squares: np.ceil(np.sqrt(squares / 10))),
    "GEO": _geographic,
}


def read_tsplib(text: Text) -> TravelingSalesman:
    keys, sections = _parts(text)
    kind, rule = keys.get("TYPE", "TSP").split(" ")[0], keys.get("EDGE_WEIGHT_TYPE", "")
    if kind != "TSP":
        raise text.error(f"its TYPE is {kind}; of TSPLIB's types only TSP, the symmetric tour, is supported")
    if rule not in (*_METRICS, "EXPLICIT"):
        raise text.error(
            f"its EDGE_WEIGHT_TYPE is {rule or 'missing'}; supported are {', '.join(_METRICS)} and EXPLICIT"
        )
    count = as_number(keys.get("DIMENSION", "")) or 0.0
    if not (1 <= count <= MOST_CITIES and count.is_integer()):
        raise text.error(f"its DIMENSION must be from 1 to {MOST_CITIES:,} cities; got {keys.get('DIMENSION', 'none')}")
    for name in sorted(sections.keys() - set(_SECTIONS)):
        raise text.error(f"its {name} is not supported")
    cities = int(count)
    if rule == "EXPLICIT":
        distances = _explicit(
            text, _numbers(text, sections.get(_SECTIONS[1], [])), keys.get("EDGE_WEIGHT_FORMAT", ""), cities
        )
        points = _points(text, sections[_SECTIONS[2]], cities, 2) if _SECTIONS[2] in sections else None
    else:
        points = _points(text, sections.get(_SECTIONS[0], []), cities, 3 if rule.endswith("3D") else 2)
        distances = np.empty((cities, cities))
        for start in range(0, cities, 256):
            distances[start : start + 256] = _METRICS[rule](points[start : start + 256], points)
        points = points[:, ::-1] if rule == "GEO" else points
    distances.flags.writeable = False  # so that it need not be copied
    problem = TravelingSalesman(distances, points=points, cities=range(1, cities + 1))
    problem.origin = f"TSPLIB file, {rule}"
    return problem


def _parts(text: Text) -> tuple[dict[str, str], dict[str, list[Row]]]:
    keys: dict[str, str] = {}
    sections: dict[str, list[Row]] = {}
    rows: list[Row] | None = None
    for row in text.rows():
        found = (
            None
            if as_number(row.fields[0].split(" ")[0]) is not None
            else _KEYWORD.fullmatch(" ".join(row.fields).upper())
        )
        if found and found[1] == "EOF":
            break
        if found and found[1].endswith("_SECTION"):
            rows = sections.setdefault(found[1], [])
        elif found and (not rows or ":" in " ".join(row.fields)):
            keys[found[1]], rows = found[2], None
        elif rows is not None:
            rows.append(row)
    return keys, sections


def _numbers(text: Text, rows: list[Row]) -> np.ndarray:
    numbers = Numbers(text)
    for row in rows:
        numbers.extend(row, " ".join(row.fields).split())
    return numbers.finish()


def _points(text: Text, rows: list[Row], cities: int, axes: int) -> np.ndarray:
    for row in (row for row in rows if len(" ".join(row.fields).split()) != 1 + axes):
        raise text.error(f"expected a city's number and {axes} coordinates", row)
    table = _numbers(text, rows).reshape(-1, 1 + axes)
    if len(table) != cities:
        raise text.error(
            f"its DIMENSION is {cities:,} but it has coordinates for {len(table):,} cities; is it truncated?"
        )
    if not np.array_equal(np.sort(table[:, 0]), np.arange(1, cities + 1)):
        raise text.error(f"its cities must be numbered from 1 to {cities:,}, each once")
    return table[np.argsort(table[:, 0]), 1:]


def _explicit(text: Text, numbers: np.ndarray, layout: str, cities: int) -> np.ndarray:
    layout = next((rows for rows, columns in _TRIANGLES.items() if layout == columns), layout)
    if layout not in ("FULL_MATRIX", *_TRIANGLES):
        raise text.error(
            f"its EDGE_WEIGHT_FORMAT is {layout or 'missing'}; expected FULL_MATRIX, or a triangle such as UPPER_ROW"
        )
    has_diagonal = "DIAG" in layout
    needed = cities**2 if layout == "FULL_MATRIX" else cities * (cities + 2 * has_diagonal - 1) // 2
    if len(numbers) != needed:
        raise text.error(f"a {layout} of {cities:,} cities has {needed:,} distances; found {len(numbers):,}")
    if layout == "FULL_MATRIX":
        return numbers.reshape(cities, cities)
    distances, is_given = np.zeros((cities, cities)), np.tri(cities, k=has_diagonal - 1, dtype=bool)
    is_given = is_given.T if "UPPER" in layout else is_given
    distances[is_given] = distances.T[is_given] = numbers
    return distances
