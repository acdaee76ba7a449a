"""Confidence intervals for counted failures."""

import numpy as np


def interval(count: float, trials: float, clumping: float = 1.0) -> tuple[float, float]:
    """Clopper and Pearson's 95% interval for a rate. Events that come `clumping` at a time count for that much less."""
    from scipy.special import betaincinv

    count, trials = count / clumping, trials / clumping
    low = betaincinv(count, trials - count + 1, 0.025) if count > 0 else 0.0
    return float(low), float(betaincinv(count + 1, trials - count, 0.975)) if count < trials else 1.0


def clumping(total: float, squares: float, groups: int, size: int) -> float:
    """How much more the counts of equal groups vary than those of independent events would, from their sums."""
    mean = total / groups
    return (
        float(np.clip((squares / groups - mean**2) / (mean * (1 - mean / size)), 1, size)) if 0 < mean < size else 1.0
    )
