"""A template and a user's arrays, checked against one another."""

import math
from typing import Any, NamedTuple

import numpy as np

from hwanneal.cellular.grids import HEXAGONAL, SQUARE
from hwanneal.cellular.templates import Template
from hwanneal.cellular.values import cell_values
from hwanneal.model.couplings import MOST_CELLS
from hwanneal.model.stencil import PERIODIC


class Setup(NamedTuple):
    """Its arrays are [layer, cell], where either axis may have one entry for all."""

    shape: tuple[int, ...]
    inputs: np.ndarray
    states: np.ndarray
    bias: np.ndarray
    frozen: np.ndarray | None

    @property
    def sides(self) -> tuple[int, int, int]:
        depth, height, width = (1, 1, *self.shape)[-3:]
        return depth, height, width


def set_up(template: Template, image: Any, state: Any, bias: Any, frozen: Any) -> Setup:
    inputs = cell_values("image", image, template.binary)
    shape = inputs.shape
    check_shape(template, shape)
    if template.layers * math.prod(shape) > MOST_CELLS:
        raise ValueError(f"{template.layers} layers of shape {shape} are more than {MOST_CELLS:,} cells")

    def fitted(name: str, values: np.ndarray) -> np.ndarray:
        if values.shape not in ((), shape, (template.layers, *shape)):
            layered = f" or {(template.layers, *shape)}" if template.layers > 1 else ""
            raise ValueError(f"{name} must have the image's shape, {shape}{layered}; got {values.shape}")
        return values.reshape(template.layers if values.ndim > len(shape) else 1, -1)

    if state is not None:
        states = fitted("state", cell_values("state", state, template.binary))
    elif template.state == "given":
        raise ValueError(f"{template.name} needs a second picture as its `state`. {template.description}".strip())
    else:
        states = inputs.reshape(1, -1) if template.state == "image" else _column(template.state)
    biases = _column(template.z) if bias is None else _column(template.z) + fitted("bias", cell_values("bias", bias))
    mask = None if frozen is None else fitted("frozen", np.asarray(cell_values("frozen", frozen) > 0, np.float32))
    return Setup(shape, inputs.reshape(1, -1), states, biases, mask)


def _column(values: Any) -> np.ndarray:
    return np.array(values, np.float32).reshape(-1, 1)


def check_shape(template: Template, shape: tuple[int, ...]) -> None:
    if len(shape) not in ((template.axes,) if template.axes else (1, 2, 3)):
        raise ValueError(
            f"{template.name} runs on arrays with {template.axes or 'one to three'} axes; got shape {shape}"
            + ". Give a color picture as uint8, and frames one at a time" * (len(shape) == 3)
        )
    if template.grid != SQUARE and template.lattice.rule == PERIODIC:
        is_hexagonal = template.grid == HEXAGONAL
        if shape[0] % 2 or (shape[1] % 2 and not is_hexagonal):
            sides = "rows" if is_hexagonal else "rows and of columns"
            raise ValueError(f"a periodic {template.grid} grid needs an even number of {sides}; got shape {shape}")
