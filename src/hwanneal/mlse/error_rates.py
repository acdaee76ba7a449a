"""Measuring bit error rates."""

import contextlib
import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from hwanneal.mlse import networks
from hwanneal.mlse.blocks import Blocks, convolved, prepared
from hwanneal.mlse.channels import ChannelModel, as_channel, theory
from hwanneal.mlse.curves import Curves, Point
from hwanneal.mlse.detection import decode, detect_indices
from hwanneal.mlse.methods import Method, as_method
from hwanneal.mlse.modulations import Modulation, as_modulation
from hwanneal.model.mapping import Mapping
from hwanneal.support import compiling
from hwanneal.support.checks import finite_number, positive_number, real_array, seed_or_new, whole_number
from hwanneal.support.statistics import clumping, interval
from hwanneal.support.workers import Workers

MOST_POINTS, LONGEST_BLOCK = 1000, 10_000_000
_FIRST_BATCH, _LARGEST_BATCH = 2048, 65_536  # symbols


class _Batch(NamedTuple):
    """Its symbols, channels and noise follow from the seed and its number alone, for all methods and ratios."""

    channel: ChannelModel
    modulation: Modulation
    method: Method
    ebn0: float
    symbols: int
    blocks: int
    seed: int
    number: int


def _transmit(batch: _Batch) -> tuple[np.ndarray, Callable[[], Blocks]]:
    """The indices that are sent, and the receiver's first step."""
    rng, modulation = np.random.default_rng([batch.seed, batch.number]), batch.modulation
    taps, sent = (
        batch.channel.draw(rng, batch.blocks),
        rng.integers(len(modulation.points), size=(batch.blocks, batch.symbols), dtype=np.uint8),
    )
    is_complex = modulation.axes == 2 or taps.dtype.kind == "c"
    kind, density = np.complex64 if is_complex else np.float32, 10 ** (-batch.ebn0 / 10) / modulation.bits
    received = np.ascontiguousarray(convolved(modulation.points.astype(kind)[sent], taps.astype(kind)))
    parts = received.view(np.float32)
    parts += np.float32(math.sqrt(density / 2)) * rng.standard_normal(parts.shape, np.float32)
    return sent, partial(prepared, received, taps, modulation, None, None, True, density / (2 - is_complex))


def mapping(
    channel: Any, modulation: str = "bpsk", ebn0: float = 7.0, *, block: int = 32, cases: int = 1000, seed: int = 0
) -> Mapping:
    """The analog receiver on random blocks, for studies of imperfect hardware. An error is a share of wrong bits."""
    model, chosen = as_channel(channel), as_modulation(modulation)
    if model.taps is None:
        raise ValueError(f"a network holds one channel, and {model.name} changes from block to block; give its taps")
    sizes = whole_number("block", block, 1, 10_000), whole_number("cases", cases, 1, 10_000)
    sent, receive = _transmit(
        _Batch(model, chosen, Method(), finite_number("ebn0", ebn0), *sizes, whole_number("seed", seed, 0), 0)
    )
    blocks = receive()
    network = networks.network_of(blocks, "piecewise-linear", 2.05 if chosen.levels == 2 else None, False)
    inputs = networks.input_scale(blocks) * networks.correlations(blocks).reshape(cases, -1)
    return Mapping(
        network,
        np.zeros((1, network.cells)),
        inputs,
        partial(decode, modulation=modulation),
        partial(_wrong_bits, chosen, sent),
    )


def _wrong_bits(modulation: Modulation, sent: np.ndarray, outputs: np.ndarray, case: int) -> float:
    found = networks.decoded(modulation, outputs.reshape(1, -1))[0]
    return float((modulation.labels[found] != modulation.labels[sent[case % len(sent)]]).mean())


def _errors_in(_: object, batch: _Batch) -> tuple[np.ndarray, float]:
    """Each block's wrong bits, and the seconds that detection took."""
    (sent, receive), modulation, began = _transmit(batch), batch.modulation, compiling.working_time()
    found = detect_indices(receive(), batch.method, 1)
    seconds = compiling.working_time() - began
    rows, columns = np.nonzero(found != sent)
    wrong = (modulation.labels[found[rows, columns]] != modulation.labels[sent[rows, columns]]).sum(axis=1)
    return np.bincount(rows, wrong, batch.blocks), seconds


def ber(
    channel: Any,
    modulation: str = "bpsk",
    ebn0: Any = (0, 2, 4, 6, 8, 10),
    methods: Any = "auto",
    *,
    errors: int = 200,
    bits: float = 1e7,
    block: int = 256,
    seed: int | None = None,
    threads: int | None = None,
    executor: Any = None,
    progress: Callable[[float, Point], None] | None = None,
) -> Curves:
    """Bit error rates against Eb/N0 in dB, with the channel known to the receiver. Ctrl-C gives the points so far.

    Args:
        channel: a name such as "proakis-b" or "rayleigh:10", or taps, which are scaled to unit energy.
        methods: one of `detect`'s, or several.
        errors: a point is done once it has this many, counting a burst as one; or once `bits` have been sent.
        block: symbols, each block with its tail.
        executor: a Dask client or a `concurrent.futures` executor, to do the work.
        progress: called with the share done and the point so far.
    """
    model, chosen, ratios = as_channel(channel), as_modulation(modulation), np.atleast_1d(real_array("ebn0", ebn0))
    detectors = list(dict.fromkeys(map(as_method, methods if isinstance(methods, list | tuple) else [methods])))
    if ratios.ndim != 1 or not 1 <= len(ratios) <= MOST_POINTS or abs(ratios).max() > 100 or not detectors:
        raise ValueError(f"ebn0 must be 1 to {MOST_POINTS} numbers from -100 to 100 dB, and there must be a method")
    errors, block, seed = (
        whole_number("errors", errors, 1),
        whole_number("block", block, 1, LONGEST_BLOCK),
        seed_or_new(seed),
    )
    most_blocks, workers = math.ceil(positive_number("bits", bits) / block / chosen.bits), Workers(threads, executor)
    points: list[Point] = []
    shared = workers.share(())
    bounds = np.column_stack([theory(chosen, ratios), model.bound(chosen, ratios)]).tolist()
    with contextlib.suppress(KeyboardInterrupt):
        for method in detectors:
            for ratio, (ideal, bound) in zip(ratios.tolist(), bounds, strict=True):
                first = _Batch(model, chosen, method, ratio, block, 0, seed, 0)
                total = squares = seconds = 0.0
                blocks, size, done = 0, block * chosen.bits, len(points)
                with contextlib.closing(workers.in_order(_errors_in, shared, _batches(first, most_blocks))) as batches:
                    for counts, taken in batches:
                        total, squares = total + counts.sum(), squares + (counts**2).sum()
                        blocks, seconds = blocks + len(counts), seconds + taken
                        burst = clumping(total, squares, blocks, size)
                        rates = float(total / blocks / size), *interval(total, blocks * size, burst)
                        points[done:] = [
                            Point(str(method), ratio, blocks * size, int(total), *rates, ideal, bound, seconds)
                        ]
                        share = min(max(total / burst / errors, blocks / most_blocks), 1)
                        if progress is not None:
                            progress((done + share) / len(ratios) / len(detectors), points[-1])
                        if share == 1 and blocks >= min(8, most_blocks):
                            break
    return Curves(model.name, chosen.name, block, seed, points)


def _batches(first: _Batch, most_blocks: int) -> Iterator[_Batch]:
    """They grow, so that a noisy point ends soon and a quiet one runs at full speed."""
    number = done = 0
    while done < most_blocks:
        blocks = min(max(min(_FIRST_BATCH << min(number, 9), _LARGEST_BATCH) // first.symbols, 1), most_blocks - done)
        yield first._replace(blocks=blocks, number=number)
        number, done = number + 1, done + blocks
