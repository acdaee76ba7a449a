"""Finding a template from examples."""

import heapq
import itertools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from hwanneal.cellular.entrance import run
from hwanneal.cellular.margins import Guard, distinct, fewest_errors, neighborhoods, symmetries, widest_margin
from hwanneal.cellular.templates import Template
from hwanneal.cellular.tolerance import Examples, Robustness, checked_examples, robustness, wrong_cells
from hwanneal.support import compiling
from hwanneal.support.checks import positive_number, whole_number

MOST_PLACES = 100_000_000  # example cells times a template's weights
_BOUNDARIES: tuple[Any, ...] = (-1.0, 1.0, 0.0, "zero-flux")
_MOST_GUESSES, _BRANCHES, _MOST_NOISY_ROWS = 60, 12, 20_000

Boundary = float | str


class Learned(NamedTuple):
    """`wrong` counts the examples' cells, of `cells`, that the template gets wrong.

    Attributes:
        coverage: the share of all black-and-white neighborhoods that the examples show; None for gray ones.
    """

    template: Template
    wrong: int
    cells: int
    robustness: Robustness
    coverage: float | None


def learn(inputs: Any, targets: Any, *, radius: int = 1, time_limit: float = 40.0) -> Learned:
    """The simplest template that turns each input into its target, with the widest margin for weight errors.

    It tries templates without feedback between cells, then waves that turn cells one way only; in each, the most
    symmetric first. If none is exact, it gives the one with the fewest wrong cells. Gray targets get a linear filter.

    Args:
        inputs: an image, or a list of them; `targets` likewise.
        time_limit: seconds, after which no further wave is tried.
    """
    examples, radius = checked_examples(inputs, targets), whole_number("radius", radius, 1, 3)
    deadline = compiling.working_time() + positive_number("time_limit", time_limit)
    axes, cells = examples[0][0].ndim, sum(image.size for image, _ in examples)
    if cells > (most := MOST_PLACES // (2 * radius + 1) ** axes):
        raise ValueError(f"at radius {radius} the examples may have {most:,} cells in all; got {cells:,}, so crop them")
    lesson = _Lesson(examples, radius, lambda: compiling.working_time() < deadline)
    best, fewest = None, cells + 1
    for template in lesson.candidates():
        if (wrong := wrong_cells(template, examples)) < fewest:
            best, fewest = template, wrong
        if not fewest:
            break
    assert best is not None
    return Learned(best, fewest, cells, robustness(best, lesson.images, lesson.targets), lesson.coverage())


class _Lesson:
    def __init__(self, examples: Examples, radius: int, has_time: Callable[[], bool]) -> None:
        self.examples, self.radius, self.has_time = examples, radius, has_time
        self.images, self.targets = zip(*examples, strict=True)
        self.shape = (2 * radius + 1,) * self.images[0].ndim
        self.ties = list(symmetries(radius, len(self.shape)))
        self.image, self.target = _joined(self.images), _joined(self.targets)
        self.is_binary = bool((abs(self.image) == 1).all())
        # A color that never changes in the examples is taken to last in the neighborhoods that they lack, too.
        self.lasting = [
            color for color in (1.0, -1.0) if self.is_binary and (self.target[self.image == color] == color).all()
        ]

    def candidates(self) -> Iterator[Template]:
        if (abs(self.target) < 1).any():
            yield from map(self._filter, _BOUNDARIES[::-1])
            return
        patterns = {boundary: distinct(self._signed_inputs(boundary)) for boundary in _BOUNDARIES}
        for ties in self.ties:
            costs = np.r_[ties.sum(axis=0), 1]
            guards = [_guard(ties, color) for color in self.lasting]
            fits = {
                edge: widest_margin(distinct(_tied(rows, ties))[0], costs, len(costs), guards)
                for edge, (rows, _) in patterns.items()
            }
            for _, _, boundary in sorted(
                (round(fit.size, 5), order, edge) for order, (edge, fit) in enumerate(fits.items()) if fit
            ):
                yield self._uncoupled(ties, fits[boundary].weights, boundary)  # type: ignore[union-attr]
        for ties, boundary, (color, start) in itertools.product(self.ties, _BOUNDARIES[:3], self._waves()):
            if self.has_time():
                yield from self._wave(ties, float(boundary), color, start)
        for ties, (edge, (rows, counts)) in itertools.product(self.ties[1::2], patterns.items()):
            sample = slice(None, None, -(-len(rows) // _MOST_NOISY_ROWS))
            weights = fewest_errors(_tied(rows[sample], ties), counts[sample], np.r_[ties.sum(axis=0), 1])
            yield self._uncoupled(ties, weights, edge)

    def coverage(self) -> float | None:
        patterns = distinct(self._around(self.images, -1.0))[0]
        return len(patterns) / 2 ** patterns.shape[1] if self.is_binary else None

    def _around(self, arrays: Any, boundary: Boundary) -> np.ndarray:
        return np.vstack([neighborhoods(values, self.radius, boundary) for values in arrays])

    def _signed_inputs(self, boundary: Boundary) -> np.ndarray:
        return np.column_stack([self._around(self.images, boundary), np.ones_like(self.image)]) * self.target[:, None]

    def _template(
        self, feedback: Any, control: np.ndarray, bias: float, boundary: Boundary, state: Any = 0.0
    ) -> Template:
        weights = (np.round(part, 6) + 0.0 for part in (feedback, control.reshape(self.shape), bias))
        return Template(*weights, boundary=boundary, state=state, binary=self.is_binary, name="learned")  # type: ignore[misc]

    def _uncoupled(self, ties: np.ndarray, weights: np.ndarray, boundary: Boundary) -> Template:
        return self._template(2.0, ties @ weights[:-1], weights[-1], boundary)

    def _filter(self, boundary: Boundary) -> Template:
        rows = np.column_stack([self._around(self.images, boundary), np.ones_like(self.image)])[abs(self.target) < 1]
        weights = np.linalg.lstsq(rows.astype(float), self.target[abs(self.target) < 1].astype(float))[0]
        return self._template(0.0, weights[:-1], weights[-1], boundary)

    def _waves(self) -> list[tuple[float, Any]]:
        """The color that a wave takes away, and where cells start."""
        return [(1.0, 1.0), (-1.0, -1.0), *((-color, "image") for color in self.lasting)]

    def _wave(self, ties: np.ndarray, boundary: float, color: float, start: Any) -> Iterator[Template]:
        """Cells that keep `color` must hold it to the end. Of the cells at which a wave stops short, one must give way:
        the search guesses which, and follows the guess that leaves the widest margin.

        The weights are the self-feedback's surplus over 1, the other feedback, the control and the bias.
        """
        center = len(ties) // 2
        others = ties[:, ties[center] == 0]
        controls = np.column_stack([self._around(self.images, boundary) @ ties, np.ones_like(self.image)])
        costs = np.r_[1, others.sum(axis=0), ties.sum(axis=0), 1]

        def holds(outputs: Any, own: float, cells: np.ndarray) -> np.ndarray:
            """Rows whose product with the weights is above zero if these cells keep the output `own`."""
            fed = self._around(outputs, boundary)[cells] @ others
            return distinct(np.column_stack([np.ones(len(fed)), own * fed, own * controls[cells]]))[0]

        starts = self.images if start == "image" else [np.full_like(image, start) for image in self.images]
        is_turned = (self.target != color) & (_joined(starts) == color)
        known = [np.eye(1, len(costs)), holds(self.targets, color, self.target == color)]
        known += [-holds(self.targets, color, is_turned), holds(starts, -color, _joined(starts) != color)]
        guards = [_guard(ties, own, others) for own in self.lasting if start in (own, "image")]
        guesses: list[tuple[float, int, np.ndarray, np.ndarray]] = []
        order = itertools.count(0, -1)
        tried: set[bytes] = set()

        def consider(rows: np.ndarray) -> None:
            if fit := widest_margin(rows, costs, controls.shape[1], guards):
                heapq.heappush(guesses, (round(fit.size, 5), next(order), fit.weights, rows))

        consider(np.vstack(known))
        while guesses and len(tried) < _MOST_GUESSES and self.has_time():
            *_, weights, rows = heapq.heappop(guesses)
            if (mark := weights.round(5).tobytes()) in tried:
                continue
            tried.add(mark)
            feedback = others @ weights[1 : 1 + others.shape[1]]
            feedback[center] = 1 + weights[0]
            control = ties @ weights[1 + others.shape[1] : -1]
            template = self._template(feedback.reshape(self.shape), control, weights[-1], boundary, start)
            yield template
            outputs = [run(template, image, threads=1).output for image in self.images]
            stuck = holds(outputs, color, is_turned & (_joined(outputs) == color))
            for row in stuck[np.argsort(stuck @ weights)[:_BRANCHES]]:
                consider(np.vstack([rows, -row]))


def _joined(arrays: Any) -> np.ndarray:
    return np.concatenate([values.ravel() for values in arrays])


def _guard(ties: np.ndarray, color: float, others: np.ndarray | None = None) -> Guard:
    """A cell whose input has this color holds it against any neighbors. With `others`, for a wave's weights."""
    own = ties[len(ties) // 2]
    row, against = np.r_[own, color], np.r_[ties.sum(axis=0) - own, 0]
    return (
        Guard(row, against)
        if others is None
        else Guard(np.r_[1, 0 * others[0], row], np.r_[0, others.sum(axis=0), against])
    )


def _tied(rows: np.ndarray, ties: np.ndarray) -> np.ndarray:
    return np.column_stack([rows[:, :-1] @ ties, rows[:, -1]]).astype(float)
