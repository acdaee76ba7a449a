"""`hw.mlse.detect`, and the same blocks as a `Network`."""

from functools import partial
from typing import Any

import numpy as np

from hwanneal.mlse import networks
from hwanneal.mlse.blocks import Blocks, checked_taps, prepared
from hwanneal.mlse.methods import Method, Simplex, Viterbi, as_method
from hwanneal.mlse.modulations import as_modulation, as_samples
from hwanneal.mlse.splitting import by_axis, by_segment, by_thread
from hwanneal.model.network import Network
from hwanneal.support.checks import finite_number, one_of
from hwanneal.support.work import thread_count


def detect(
    received: Any,
    taps: Any,
    modulation: str = "bpsk",
    method: Any = "auto",
    *,
    preamble: Any = None,
    postamble: Any = None,
    tail: bool = True,
    noise: float | None = None,
    threads: int | None = None,
) -> np.ndarray:
    """The likeliest symbols behind `received = convolve(symbols, taps) + white noise`, as constellation points.

    Args:
        received: one sample a symbol; one block, or a row for each of a batch.
        taps: the channel, in the samples' units; one for all blocks, or a row for each.
        modulation: "bpsk", "pam4", "qpsk", "16qam" or "64qam", with unit mean energy.
        method: "auto", "viterbi", "network", "m-algorithm", "mmse", "thesis" or "simplex"; or one with options.
        preamble: known symbols that were sent first, and `postamble` last. Their samples are part of `received`, but
            they are left out of the result.
        tail: whether the samples run on for `len(taps) - 1` after the last symbol.
        noise: its variance in a sample. Only "mmse" and "m-algorithm" use it, and they can do without.

    >>> detect([0.9, -0.4, -1.6, -0.4], [1, 0.5]).tolist()
    [1.0, -1.0, -1.0]
    """
    blocks, is_batch = checked_blocks(received, taps, modulation, preamble, postamble, tail, noise)
    points = blocks.modulation.points[detect_indices(blocks, as_method(method), thread_count(threads))]
    return points if is_batch else points[0]


def checked_blocks(
    received: Any, taps: Any, modulation: Any, preamble: Any, postamble: Any, tail: bool, noise: float | None
) -> tuple[Blocks, bool]:
    channels, samples = np.atleast_2d(checked_taps(taps)), as_samples("received", received)
    if samples.ndim not in (1, 2) or not len(np.atleast_2d(samples)):
        raise ValueError(
            f"received must be a list of samples, or a row of those for each block; got shape {samples.shape}"
        )
    if len(channels) not in (1, len(np.atleast_2d(samples))):
        raise ValueError(
            f"taps must have one row, or one for each of {len(np.atleast_2d(samples))} blocks; got {len(channels)}"
        )
    if noise is not None and finite_number("noise", noise) < 0:
        raise ValueError(f"noise is a variance, and must be 0 or more; got {noise}")
    return prepared(
        np.atleast_2d(samples), channels, as_modulation(modulation), preamble, postamble, bool(tail), noise
    ), samples.ndim == 2


def detect_indices(blocks: Blocks, method: Method, threads: int) -> np.ndarray:
    def detect_axes(blocks: Blocks) -> np.ndarray:
        chosen = method.chosen_for(blocks)
        shared = partial(by_thread, chosen, threads)
        return shared(blocks) if isinstance(chosen, Viterbi | Simplex) else by_segment(shared, blocks)

    return by_axis(detect_axes, blocks.without_silent_taps())


def network(
    received: Any,
    taps: Any,
    modulation: str = "bpsk",
    *,
    form: str = "hopfield",
    neuron: str = "piecewise-linear",
    self_feedback: float | None = None,
    preamble: Any = None,
    postamble: Any = None,
    tail: bool = True,
) -> Network:
    """One block as a network whose energy, at the symbols' levels, is half the squared error but for a constant.

    In-phase cells come first, and `decode` reads their outputs. The channel is scaled to unit energy, and the highest
    level to 1.

    Args:
        form: "hopfield", with a matrix; or "cellular", with a template on one or two rows.
        neuron: for two levels; more take multi-level neurons.
        self_feedback: as for `Thesis`.
    """
    blocks, is_batch = checked_blocks(received, taps, modulation, preamble, postamble, tail, None)
    if is_batch:
        raise ValueError("a network holds one block; got a batch")
    self_feedback = None if self_feedback is None else finite_number("self_feedback", self_feedback)
    return networks.network_of(
        blocks, neuron, self_feedback, one_of("form", form, ("hopfield", "cellular")) == "cellular"
    )


def decode(outputs: Any, modulation: str = "bpsk") -> np.ndarray:
    """The constellation points that a `network`'s outputs stand for."""
    chosen, cells = as_modulation(modulation), as_samples("outputs", outputs).real
    if cells.size % chosen.axes:
        raise ValueError(f"outputs must have two cells for each symbol; got {cells.size}")
    return chosen.points[networks.decoded(chosen, cells.reshape(1, -1))[0]]
