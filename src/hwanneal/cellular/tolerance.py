"""How far a template's weights may be off before its answers change."""

from typing import Any, NamedTuple

import numpy as np

from hwanneal.cellular import library
from hwanneal.cellular.entrance import run
from hwanneal.cellular.templates import Template
from hwanneal.cellular.values import cell_values
from hwanneal.support.checks import whole_number

ERRORS = (0.01, 0.02, 0.05, 0.1, 0.2)
_VISIBLE = 0.02  # the least change of a gray cell that counts
_HALVINGS = 8

Examples = list[tuple[np.ndarray, np.ndarray]]


class Robustness(NamedTuple):
    """Measured on given images, with every weight and the bias off by the same share of itself, each up or down.

    Attributes:
        tolerance: the largest share, up to 0.5, at which no trial added a wrong cell.
        success: for some shares, the part of the trials that added none.
    """

    tolerance: float
    success: dict[float, float]
    trials: int


def checked_examples(inputs: Any, targets: Any) -> Examples:
    def listed(name: str, images: Any) -> list[np.ndarray]:
        is_list = isinstance(images, list | tuple) and not any(
            isinstance(part, list | tuple | float | int) for part in images
        )
        return [cell_values(name, image) for image in (images if is_list else [images])]

    images, wanted = listed("inputs", inputs), listed("targets", targets)
    if not images or len(images) != len(wanted):
        raise ValueError(
            f"each input needs a target, and there must be at least one; got {len(images)} and {len(wanted)}"
        )
    for number, (image, target) in enumerate(zip(images, wanted, strict=True), 1):
        if image.shape != target.shape or not 1 <= image.ndim == images[0].ndim <= 3:
            raise ValueError(
                f"example {number} has an input of shape {image.shape} and a target of shape {target.shape}; the two "
                "must match, and all examples need the same number of axes, one to three"
            )
    return [(image, target.clip(-1, 1)) for image, target in zip(images, wanted, strict=True)]


def wrong_cells(template: Template, examples: Examples) -> int:
    return sum(
        int(np.count_nonzero(abs(run(template, image).output - target) > _VISIBLE)) for image, target in examples
    )


def robustness(template: Any, inputs: Any, targets: Any, *, trials: int = 64, seed: int = 0) -> Robustness:
    """Try a template on examples, with errors in its `A`, `B` and `z`."""
    template, examples = library.template(template), checked_examples(inputs, targets)
    if not isinstance(template, Template):
        raise ValueError(f"{template.name} is a program; measure each of its templates")
    rng, parts = np.random.default_rng(whole_number("seed", seed, 0)), {name: getattr(template, name) for name in "ABz"}
    count, allowed = whole_number("trials", trials, 1, 100_000), wrong_cells(template, examples)
    directions = [
        {name: rng.choice([-1, 1], np.shape(part)) * part for name, part in parts.items()} for _ in range(count)
    ]

    def survives(direction: dict[str, Any], error: float) -> bool:
        changed = template.replace(**{name: parts[name] + error * direction[name] for name in parts})
        return wrong_cells(changed, examples) <= allowed

    # Each trial's own limit is found by bisection, which takes it that a larger error never heals a fault.
    limits: list[float] = []
    for direction in directions:
        low = next((error for error in reversed(ERRORS) if survives(direction, error)), 0.0)
        high = next((error for error in ERRORS if error > low), 0.5)
        for _ in range(_HALVINGS if low <= min(limits, default=1.0) else 0):
            middle = (low + high) / 2
            low, high = (middle, high) if survives(direction, middle) else (low, middle)
        limits.append(low)
    return Robustness(min(limits), {error: float(np.mean(np.array(limits) >= error)) for error in ERRORS}, count)
