"""A block's likelihood as an ordinary `Network`."""

from typing import Any

import numpy as np

from hwanneal.mlse.blocks import Blocks, convolved
from hwanneal.mlse.modulations import Modulation
from hwanneal.model.cells import MultiLevel
from hwanneal.model.network import Network
from hwanneal.model.stencil import stencil

_SHARPNESS = 40  # of a multi-level neuron's steps at a gain of 1, over the distance between its levels


def correlations(blocks: Blocks) -> np.ndarray:
    """The matched filter's outputs as [block, row, symbol], scaled so that the highest level is 1."""
    memory = blocks.memory
    matched = convolved(blocks.samples.astype(complex), blocks.taps[:, ::-1].conj())[
        :, memory : memory + blocks.symbols
    ]
    return np.stack([matched.real, matched.imag], axis=1)[:, : blocks.modulation.axes] / blocks.modulation.peak


def gram(blocks: Blocks) -> Any:
    """`H^H H` of the first block, as a real SciPy matrix over all rows' cells."""
    import scipy.sparse

    taps = blocks.taps[0, : blocks.samples.shape[1]].astype(complex)
    channel = scipy.sparse.diags_array(
        taps, offsets=-np.arange(len(taps)), shape=(blocks.samples.shape[1], blocks.symbols)
    )
    product = channel.conj().T @ channel
    parts = [[product.real, -product.imag], [product.imag, product.real]]
    return scipy.sparse.block_array(parts, format="csr") if blocks.modulation.axes == 2 else product.real.tocsr()


def input_scale(blocks: Blocks) -> float:
    return 1.0 if blocks.modulation.levels == 2 else _SHARPNESS * (blocks.modulation.levels - 1) / 2


def network_of(blocks: Blocks, neuron: str, self_feedback: float | None, is_cellular: bool) -> Network:
    """For the first block. Its inputs are `input_scale` times the `correlations`."""
    import scipy.sparse

    levels, axes, scale = blocks.modulation.levels, blocks.modulation.axes, input_scale(blocks)
    if self_feedback is None:  # the thesis's: enough to make the energy concave
        self_feedback = 1.0 if levels > 2 else 1 + float(blocks.rows([0]).spectrum(4096).max())
    if is_cellular and blocks.samples.shape[1] < blocks.symbols + blocks.memory:
        raise ValueError("without its tail, a block's last cells have weights of their own, so no template fits it")
    if is_cellular:
        taps = blocks.taps[0].astype(complex)
        lags = np.correlate(taps, taps, "full")[::-1]
        template = -np.array([lags.imag, lags.real, -lags.imag])
        template[1, blocks.memory] += self_feedback
        weights = stencil(scale * (template if axes == 2 else template[1:2]), (axes, blocks.symbols))
    else:
        weights = scale * (self_feedback * scipy.sparse.eye_array(axes * blocks.symbols) - gram(blocks))
    outputs = np.linspace(-1, 1, levels)
    cell = neuron if levels == 2 else MultiLevel(scale * (outputs[1:] + outputs[:-1]) / 2, outputs)
    return Network(weights, neuron=cell, input=scale * correlations(blocks.rows([0])).ravel())


def decoded(modulation: Modulation, outputs: np.ndarray) -> np.ndarray:
    """From a row of outputs for each run to a row of indices."""
    rows = outputs.reshape(len(outputs), modulation.axes, -1) * modulation.peak
    return modulation.nearest(rows[:, 0] + 1j * rows[:, -1])
