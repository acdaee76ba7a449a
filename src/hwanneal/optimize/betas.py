"""The temperature arguments of D-Wave's annealer."""

from typing import Any

import numpy as np

from hwanneal.optimize.request import Request
from hwanneal.support.checks import one_of, real_array, whole_number

_METHODS = {"metropolis": "simulated-annealing", "gibbs": "boltzmann"}
_DEFAULT_SWEEPS = 1000
_MOST_BETAS = 10_000_000


def beta_options(request: Request, ends: Any, schedule: Any, shape: Any, sweeps_each: Any, criterion: Any) -> None:
    """Check them, and if they name temperatures, make `request` anneal at those."""
    one_of("beta_schedule_type", shape, ("linear", "geometric", "custom"))
    whole_number("num_sweeps_per_beta", sweeps_each, 1)
    method = _METHODS[one_of("proposal_acceptance_criteria", str(criterion).lower(), _METHODS)]
    if (schedule is None) == (shape == "custom"):
        raise ValueError('beta_schedule and beta_schedule_type="custom" must be given together')
    if ends is None and schedule is None:
        return
    if request.gains is not None or request.method in ("hardware", "inertial"):
        raise ValueError("beta_range and beta_schedule are temperatures; give neither with gain or an analog method")
    name, given = ("beta_range", ends) if schedule is None else ("beta_schedule", schedule)
    betas = real_array(name, given)
    if betas.ndim != 1 or (schedule is None and len(betas) != 2) or (betas < 0).any():
        raise ValueError(
            f"{name} must be {'two' if schedule is None else 'a list of'} numbers, 0 or more; got {given!r}"
        )
    own_sweeps = _DEFAULT_SWEEPS if schedule is None else len(betas) * sweeps_each
    sweeps = own_sweeps if request.sweeps is None else request.sweeps
    if sweeps % sweeps_each or (schedule is not None and sweeps != own_sweeps):
        raise ValueError(
            f"num_sweeps must be num_sweeps_per_beta ({sweeps_each}) times the number of betas; got {sweeps}"
        )
    if sweeps > _MOST_BETAS:
        raise ValueError(f"num_sweeps may be at most {_MOST_BETAS:,} with {name}; got {sweeps:,}")
    if schedule is None:
        if shape == "geometric" and not betas.all():
            raise ValueError(f"a geometric beta_range must be above 0; got {given!r}")
        spaced = np.geomspace if shape == "geometric" else np.linspace
        betas = spaced(betas[1], betas[0], sweeps // sweeps_each)[::-1]  # a single step is at the final beta
    request.method = method if request.method == "auto" else request.method
    request.sweeps, request.betas = sweeps, np.repeat(betas, sweeps_each) if sweeps else np.ones(1)
