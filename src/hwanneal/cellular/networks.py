"""A template on an image, as an ordinary `Network`."""

import itertools
import operator
from functools import partial
from typing import Any

import numpy as np

from hwanneal.cellular import library
from hwanneal.cellular.entrance import run
from hwanneal.cellular.grids import SQUARE
from hwanneal.cellular.setup import Setup, set_up
from hwanneal.cellular.templates import Template
from hwanneal.model.lattice import DISCRETE_TIME, FULL_SIGNAL_RANGE
from hwanneal.model.mapping import Mapping, wrong_share
from hwanneal.model.network import Network
from hwanneal.model.stencil import stencil


def network(template: Any, image: Any, *, state: Any = None, bias: Any = None, frozen: Any = None) -> Network:
    """For `hw.simulate`, `hw.energy` and the rest. Discrete-time cells become threshold neurons.

    One layer on a square grid keeps the image's shape. Otherwise, and with `frozen` cells, which need their `state`,
    the cells stand in one row, layer after layer.
    """
    template = library.template(template)
    if not isinstance(template, Template):
        raise ValueError(f"{template.name} is a program, and only each of its templates is a network")
    if template.nonlinear or template.delayed is not None or template.cell == FULL_SIGNAL_RANGE:
        raise ValueError("a Network has no nonlinear or delayed weights and no full-signal-range cells; use `run`")
    setup = set_up(template, image, 0.0 if frozen is None else state, bias, frozen)
    full = template.layers, setup.inputs.size
    cell = {
        "neuron": "threshold" if template.cell == DISCRETE_TIME and template.neuron != "sigmoid" else template.neuron,
        "capacitance": np.repeat(template.lattice.time_constants, full[1]),
        "input": np.broadcast_to(setup.inputs, full).ravel(),
    }
    biases = np.broadcast_to(np.reshape(template.z, (-1, 1)) if bias is None else setup.bias, full).ravel()
    if template.grid == SQUARE and template.layers == 1 and frozen is None:
        feedback, control = (
            stencil(np.array(weights, ndmin=len(setup.shape)), setup.shape, template.boundary)
            for weights in (template.A, template.B)
        )
        return Network(feedback, biases, control=control, **cell)  # type: ignore[arg-type]
    weights, fed = _matrix(template.lattice.feedback[0].weights, setup, template)
    controls, controlled = _matrix(template.lattice.control[0].weights, setup, template)
    biases = biases + fed + controlled
    if setup.frozen is not None:
        held = np.broadcast_to(setup.frozen, full).ravel()
        states, is_free = np.broadcast_to(setup.states, full).ravel(), 1 - held
        biases = is_free * (biases + weights @ (held * states.clip(-1, 1))) + held * states
        weights, controls = weights * is_free[:, None] * is_free, controls * is_free[:, None]
    return Network(weights, biases, control=controls, **cell)  # type: ignore[arg-type]


def mapping(template: Any, image: Any, *, state: Any = None) -> Mapping:
    """For studies of imperfect hardware. A run's error is its share of cells that differ from the plain answer."""
    template = library.template(template)
    cells, right = network(template, image), run(template, image, state=state).output
    start = np.broadcast_to(
        set_up(template, image, state, None, None).states, (template.layers, cells.cells // template.layers)
    )
    return Mapping(
        cells,
        start.reshape(1, -1),
        None,
        operator.methodcaller("reshape", right.shape),
        partial(wrong_share, right.reshape(1, -1)),
    )


def _matrix(weights: np.ndarray, setup: Setup, template: Template) -> tuple[Any, np.ndarray]:
    """A term's weights between all cells, and the currents from a fixed boundary."""
    import scipy.sparse

    cells, layers = setup.inputs.size, range(template.layers)
    _, rows, columns = np.indices(setup.sides).reshape(3, -1) % 2
    blocks = [[scipy.sparse.csr_array((cells, cells)) for _ in layers] for _ in layers]
    outside = np.zeros((template.layers, cells))
    for to, source, row, column in itertools.product(*map(range, weights.shape[:4])):
        part, chosen = (
            stencil(weights[to, source, row, column], setup.sides, template.boundary),
            (rows == row) & (columns == column),
        )
        blocks[to][source] += part.matrix() * chosen[:, None]
        outside[to] += part.from_outside() * chosen
    return scipy.sparse.block_array(blocks, format="csr"), outside.ravel()
