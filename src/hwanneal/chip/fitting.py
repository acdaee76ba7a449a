"""Scaling a network into a chip's ranges, and rounding its weights to register codes."""

from typing import Any, NamedTuple

import numpy as np

from hwanneal.model.cells import MultiLevel, Threshold
from hwanneal.model.network import Network

_TRIED_SCALES, _MOST_COMPARED = 97, 4096


class Fit(NamedTuple):
    """A network as a chip is programmed for it. Its bias is the whole drive, and its time constant is 1.

    Attributes:
        scale: the factor on the energy: on the drive, the weights between cells, and the self-feedback's part above 1.
        codes: the synapses' signed codes, as a SciPy matrix; and `self_codes` those of the self-feedback.
        rounding: the weights' error, as a share of their root mean square.
        misfits: in words, what the chip cannot do.
    """

    network: Network
    scale: float
    codes: Any
    self_codes: np.ndarray
    rounding: float
    misfits: list[str]


def fit(
    network: Network, bits: int, largest: float, self_bits: int, self_range: tuple[float, float], limit: float
) -> Fit:
    """Scaling the energy keeps every stable state of piecewise-linear cells. Of the scales that fit, the one that
    rounds best is taken; 1 if it is as good."""
    import scipy.sparse

    if isinstance(network.neuron, MultiLevel | Threshold) or network.inertia.any():
        raise ValueError("a chip's cells have two levels, a gain and no inertia; for a problem, use its `mapping`")
    matrix = scipy.sparse.csr_array(network.matrix) * (1 / network.conductance[:, None])
    surplus, drive = matrix.diagonal() - 1, network.drive()[0] / network.conductance
    others = scipy.sparse.csr_array(matrix - scipy.sparse.diags_array(surplus + 1))
    others.eliminate_zeros()
    top = 2 ** (bits - 1) - 1
    step = largest / top
    least, most, self_step = (
        (*self_range, np.ptp(self_range) / (2**self_bits - 1)) if self_bits else (-largest, largest, step)
    )
    origin = least if self_bits else 0.0

    def rounded(scale: Any, weights: np.ndarray, surpluses: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        codes, own = (
            np.rint(scale * weights / step),
            np.rint(((1 + scale * surpluses).clip(least, most) - origin) / self_step),
        )
        errors = np.concatenate(
            [codes * step / scale - weights, (origin + own * self_step - 1) / scale - surpluses], axis=-1
        )
        return codes, own, errors

    with np.errstate(divide="ignore"):
        highest = min(largest / abs(others.data).max(initial=0.0), max(most - 1, step) / surplus.max(initial=0.0))
    scales = np.append(
        min(highest, 1.0), (highest if np.isfinite(highest) else 1.0) * np.linspace(1, 0.5, _TRIED_SCALES)
    )
    samples = (values[:: len(values) // _MOST_COMPARED + 1] for values in (others.data, surplus[surplus >= least - 1]))
    scale = float(scales[(rounded(scales[:, None], *samples)[2] ** 2).sum(axis=1).round(18).argmin()])
    codes, own, errors = rounded(scale, others.data, surplus)
    programmed = scipy.sparse.csr_array((codes.astype(np.int64), others.indices, others.indptr), others.shape)
    weights = programmed * step + scipy.sparse.diags_array(origin + own * self_step)
    constants, reach = network.capacitance / network.conductance, (abs(weights).sum(axis=1) + abs(scale * drive)).max()
    weak = np.count_nonzero(1 + scale * surplus < least - 1e-9)
    misfits = {
        f"{weak:,} cells have less self-feedback than the least, {least:g}": weak,
        f"{np.count_nonzero(codes == 0):,} of {len(codes):,} weights round to zero": (codes == 0).any(),
        f"states could reach {reach:.3g}, and stop at {limit:g}": reach > limit,
        "the cells' time constants differ, and the chip has one": np.ptp(constants) > 1e-9 * constants.max(),
    }
    size = np.sqrt((others.data**2).sum() + (surplus**2).sum()) or 1.0
    noise = scale * network.noise / float(np.sqrt(network.capacitance * network.conductance).mean())
    fitted = Network(
        weights, scale * drive, neuron=network.neuron, noise=noise, state_limit=limit if reach > limit else None
    )
    return Fit(
        fitted,
        scale,
        programmed,
        own.astype(np.int64),
        float(np.linalg.norm(errors) / size),
        [text for text, is_so in misfits.items() if is_so],
    )
