"""What a network's eigenvalues say: the shape of its landscape, and the gains at which that changes."""

import math
from typing import Any

import numpy as np
import scipy.optimize
import scipy.sparse
import scipy.sparse.linalg

from hwanneal.model.cells import MultiLevel, PiecewiseLinear
from hwanneal.model.energy import require_energy
from hwanneal.model.network import Network
from hwanneal.support.checks import positive_number, real_array

MOST_DENSE_CELLS = 10_000
FEW_CELLS = 400  # up to which dense linear algebra is the quicker


def dense(matrix: Any) -> np.ndarray:
    return matrix.toarray() if scipy.sparse.issparse(matrix) else matrix


def plus_diagonal(matrix: Any, diagonal: Any) -> Any:
    diagonal = np.broadcast_to(diagonal, matrix.shape[:1])
    return matrix + (scipy.sparse.diags_array(diagonal) if scipy.sparse.issparse(matrix) else np.diag(diagonal))


def scaled(matrix: Any, rows: Any, columns: Any) -> Any:
    product = matrix * np.reshape(rows, (-1, 1)) * np.reshape(columns, (1, -1))
    return product.tocsr() if scipy.sparse.issparse(product) else product


def rightmost(matrix: Any, symmetric: bool) -> float:
    """The largest real part of an eigenvalue: to rounding for a small matrix, and to 1e-4 or better for a large one."""
    if matrix.shape[0] <= FEW_CELLS:
        return float((np.linalg.eigvalsh if symmetric else np.linalg.eigvals)(dense(matrix)).real.max())
    # ARPACK's tolerance is relative, so the spectrum is moved clear of zero.
    shift = float(abs(matrix).sum(axis=1).max())
    if shift == 0:
        return 0.0
    solver, which = (scipy.sparse.linalg.eigsh, "LA") if symmetric else (scipy.sparse.linalg.eigs, "LR")
    start = np.random.default_rng(0).normal(size=matrix.shape[0])
    try:
        found = solver(
            plus_diagonal(matrix, shift), 1, which=which, v0=start, tol=1e-4, maxiter=2000, return_eigenvectors=False
        )
    except scipy.sparse.linalg.ArpackNoConvergence:
        raise ValueError(
            "the largest eigenvalue of these weights did not converge; ask for the bound instead"
        ) from None
    return float(found.real.max()) - shift


def _curvature(network: Network, gain: float) -> Any:
    """`W - T / slope` where the neurons are steepest: minus the energy's second derivative."""
    return plus_diagonal(network.matrix, -network.conductance / network.neuron.steepest(positive_number("gain", gain)))


def eigenvalues(network: Network, gain: float = 1.0) -> np.ndarray:
    """All eigenvalues of `W - T / g`, rising; complex for asymmetric weights. `g` is the neurons' steepest slope.

    >>> eigenvalues(Network([[2, -0.5], [-0.5, 2]]), gain=0.5).round(9).tolist()
    [-0.5, 0.5]
    """
    if network.cells > MOST_DENSE_CELLS:
        raise ValueError(f"all eigenvalues are given for up to {MOST_DENSE_CELLS:,} cells; landscape has no such limit")
    return np.sort(
        (np.linalg.eigvalsh if network.is_symmetric else np.linalg.eigvals)(dense(_curvature(network, gain)))
    )


def landscape(network: Network, gain: float = 1.0) -> str:
    """Whether the energy is "convex", "indefinite" or "concave", where the neurons are steepest."""
    require_energy(network)
    curvature = _curvature(network, gain)
    rounding = 1e-12 * abs(curvature).max()
    if rightmost(curvature, symmetric=True) <= rounding:
        return "convex"
    return (
        "concave"
        if curvature.diagonal().min() >= -rounding and rightmost(-curvature, True) <= rounding
        else "indefinite"
    )


def critical_gain(network: Network, exact: bool = True) -> float:
    """The gain at which the network's one equilibrium can first turn unstable; infinity if it never does.

    Args:
        exact: if False, a lower bound from the rows' sums, which needs no eigenvalue.
    """
    weights, constants = network.matrix, np.broadcast_to(network.capacitance / network.conductance, network.cells)
    has_one_speed = network.is_symmetric or np.ptp(constants) <= 1e-12 * constants.max()

    def excess(gain: float) -> float:
        loop = np.broadcast_to(network.neuron.steepest(gain) / network.conductance, network.cells)
        if not exact:
            return float((loop * (abs(weights).sum(axis=1) + 2 * np.minimum(weights.diagonal(), 0))).max()) - 1
        loop_matrix = scaled(weights, np.sqrt(loop), np.sqrt(loop))
        if has_one_speed:
            return rightmost(loop_matrix, network.is_symmetric) - 1
        return rightmost(scaled(plus_diagonal(loop_matrix, -1.0), 1 / constants, 1.0), symmetric=False)

    if not isinstance(network.neuron, MultiLevel) and (has_one_speed or not exact):
        growth = excess(1.0) + 1  # in proportion to the gain
        return 1 / growth if growth > 1e-14 else math.inf
    gains = 4.0 ** np.arange(-25, 26)
    above = next((gain for gain in gains if excess(gain) > 0), None)
    return math.inf if above is None else scipy.optimize.brentq(excess, above / 4, above, xtol=1e-30, rtol=1e-10)


def saturation_gain(network: Network, exact: bool = True) -> float:
    """The gain past which every stable output is saturated, whatever the input; infinity if there is none.

    A smooth neuron counts as saturated from `f(1)` on, which is 0.7616 for the sigmoid.

    Args:
        exact: if False, an upper bound: the gain at which the rows' sums show that the whole landscape is concave.
    """
    neuron, weights = network.neuron, network.matrix
    neuron.steepest(1.0)  # refuses threshold neurons
    held = weights.diagonal() if exact else 2 * weights.diagonal().clip(0) - abs(weights).sum(axis=1)
    if held.min() <= 0 or isinstance(neuron, MultiLevel):
        return math.inf
    slope = (
        neuron.slope(np.linspace(-1, 1, 41) * (1 - 2e-6), 1.0).min() if not isinstance(neuron, PiecewiseLinear) else 1
    )
    return float((network.conductance / held).max() / slope) if slope > 0 else math.inf


def equilibrium_path(network: Network, gains: Any) -> np.ndarray:
    """The outputs of the equilibrium that annealing follows, a row for each gain.

    For piecewise-linear neurons it is that of the linear region, `-(W - T / g)^-1 b`. This is stable below the critical
    gain, may lie outside the outputs' range, and is NaN where there is none. For other neurons it is followed from one
    gain to the next, and is NaN where it is lost.
    """
    gains = real_array("gains", gains)
    if gains.ndim != 1 or (gains < 0).any():
        raise ValueError(f"gains must be a list of numbers, 0 or more; got {gains!r}")
    neuron, drive, path = network.neuron, network.drive()[0], np.full((len(gains), network.cells), np.nan)
    neuron.steepest(1.0)  # refuses threshold neurons
    is_linear, states = isinstance(neuron, PiecewiseLinear), drive / network.conductance
    for row, gain in enumerate(gains):
        trial = states
        for _ in range(50):
            outputs, slopes = (
                (gain * trial, gain) if is_linear else (neuron.output(trial, gain), neuron.slope(trial, gain))
            )
            jacobian = plus_diagonal(scaled(network.matrix, 1.0, slopes), -network.conductance)
            move = solve(jacobian, network.conductance * trial - network.matrix @ outputs - drive)
            if not np.isfinite(move).all():
                break
            if abs(move).max() <= 1e-9 * abs(trial).max():
                states, path[row] = trial, outputs
                break
            trial = trial + move / (1 if is_linear else max(1, gain * abs(move).max()))
    return path.reshape(len(gains), *network.shape)


def solve(matrix: Any, vector: np.ndarray) -> np.ndarray:
    """NaN where the matrix is singular."""
    try:
        if matrix.shape[0] <= FEW_CELLS or not scipy.sparse.issparse(matrix):
            return np.linalg.solve(dense(matrix), vector)
    except np.linalg.LinAlgError:
        return np.full_like(vector, np.nan)
    found, failed = scipy.sparse.linalg.gmres(matrix, vector, rtol=1e-10, restart=50, maxiter=40)
    return np.full_like(vector, np.nan) if failed else found
