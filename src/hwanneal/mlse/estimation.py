"""Learning a channel from known symbols, or its level from unknown ones."""

from typing import Any, NamedTuple

import numpy as np

from hwanneal.mlse.blocks import MOST_TAPS, convolved
from hwanneal.mlse.detection import detect
from hwanneal.mlse.modulations import as_samples
from hwanneal.support.checks import whole_number

_MOST_ENTRIES = 20_000_000


class Estimate(NamedTuple):
    """`noise` is the variance in a sample that the taps leave unexplained; `start` is the training's first sample."""

    taps: np.ndarray
    noise: float
    start: int


def estimate_channel(received: Any, training: Any, length: int, *, search: bool = False) -> Estimate:
    """The `length` taps that best explain the samples of a training sequence, by least squares.

    Args:
        search: look for the training anywhere in `received`. Otherwise that begins with it, after silence.

    >>> estimate_channel([1, 1.5, -0.5, 0.5], [1, 1, -1, 1], 2).taps.round(6).tolist()
    [1.0, 0.5]
    """
    from scipy.linalg import convolution_matrix

    samples, symbols = as_samples("received", received), as_samples("training", training)
    length = whole_number("length", length, 1, MOST_TAPS)
    skipped = (length - 1) * bool(search)  # these samples also hold whatever came before
    if samples.ndim != 1 or symbols.ndim != 1 or not length + skipped < len(symbols) <= len(samples):
        raise ValueError(
            f"{length} taps need a list of more than {length + skipped} training symbols, and as many samples; "
            f"got shapes {symbols.shape} and {samples.shape}"
        )
    used = symbols[: _MOST_ENTRIES // length].astype(np.result_type(symbols, float))
    matrix = convolution_matrix(used, length)[skipped : len(used)]
    if np.linalg.matrix_rank(matrix) < length:
        raise ValueError(f"this training is too regular to tell {length} taps apart; use a pseudo-random one")
    starts = [0]
    if search:
        peak = int(abs(convolved(samples, symbols[::-1].conj())[len(symbols) - 1 :]).argmax())
        last = len(samples) - len(used)
        starts = list(range(min(max(peak - length + 1, 0), last), min(peak, last) + 1))
    targets = np.array([samples[start + skipped : start + len(used)] for start in starts]).T
    taps = np.linalg.lstsq(matrix, targets)[0]
    misses = (abs(targets - matrix @ taps) ** 2).sum(axis=0)
    best = int(misses.argmin())
    return Estimate(taps[:, best], float(misses[best]) / (len(matrix) - length), starts[best])


def estimate_level(received: np.ndarray, taps: np.ndarray, modulation: str, preamble: np.ndarray) -> float:
    """The factor by which the samples are louder than the taps say: from their power, and then from decisions."""
    level = float(np.sqrt((abs(received) ** 2).mean() / (abs(taps) ** 2).sum())) or 1.0
    for _ in range(6):
        symbols = detect(received, level * taps, modulation, preamble=preamble, tail=False)
        model = convolved(np.concatenate([preamble, symbols]), taps)[: len(received)]
        level = abs(float(np.vdot(model, received).real / np.vdot(model, model).real)) or level
    return level
