"""Regimes: a rule for the cells, and how its knobs turn during a run.

The constants were fitted by CMA-ES on generated instances and on G1, G11, G14, G18, G22, t2g20, bqp250 and bqp500.
"""

from typing import Any, NamedTuple

import numpy as np

from hwanneal.engine.dynamics import Analog, Boltzmann, MeanField, Metropolis, Rule, Setting
from hwanneal.engine.survey import Survey
from hwanneal.model.schedules import as_schedule
from hwanneal.optimize import scaling

_KNOTS = 33
_GAIN_KNOTS = 1025
_RUN = np.linspace(0, 1, _KNOTS)


class Regime(NamedTuple):
    """`knots` holds one setting a row, spread evenly over a run. `narrow` allows 16- and 8-bit arithmetic."""

    name: str
    rule: Rule
    scaling: scaling.Scaling
    narrow: bool
    knots: np.ndarray


def _through(*values: float) -> np.ndarray:
    return np.interp(_RUN, np.linspace(0, 1, len(values)), values)


def _geometric(*values: float) -> np.ndarray:
    return np.exp(_through(*np.log(values)))


def _knots(setting: Setting) -> np.ndarray:
    return np.stack(np.broadcast_arrays(*setting), axis=1).astype(np.float32)


def _inertial(name: str, scale: scaling.Scaling, narrow: bool, **knobs: Any) -> Regime:
    turns = {knob: _through(*values) if isinstance(values, tuple) else values for knob, values in knobs.items()}
    return Regime(name, Analog(), scale, narrow, _knots(Setting(**turns)))


def _glassy(name: str, **knobs: Any) -> Regime:
    return _inertial(name, scaling.by_typical_input, True, **knobs)


GLASS = _glassy(
    "glass", leak=(0.76, 0.52, 0.21), noise=(0.12, 0.01), step=(3.2, 3.95), inertia=(0.87, 0.9), slope=(0.5, 2.05)
)
HOT_GLASS = _glassy(
    "hot glass", leak=(0.78, 0.53, 0.12), noise=(0.2, 0.25), step=(2.5, 2.9), inertia=(0.94, 0.9), slope=(1.5, 2.1)
)
CROWDED = _glassy(
    "crowded", leak=(0.75, 0.52, 0.05), noise=(0.09, 0.06), step=(3.4, 3.3), inertia=(0.9, 0.94), slope=(0.65, 1.45)
)
THIN = _glassy(
    "thin", leak=(0.78, 0.69, 0.42), noise=(0.14, 0.12), step=(2.9, 3.0), inertia=(0.91, 0.98), slope=(0.95, 1.9)
)
UNEVEN = _glassy(
    "uneven", leak=(0.84, 0.72, 0.45), noise=(0.14, 0.08), step=(1.7, 2.1), inertia=(0.95, 0.83), slope=(0.9, 1.25)
)
CONFLICTS = _inertial(
    "conflicts",
    scaling.by_penalty,
    False,
    leak=(1.8, 1.3, 0.8),
    noise=(0.04, 0.05),
    step=(1.3, 1.4),
    inertia=(0.7, 0.75),
    slope=(0.7, 0.75),
)
CRITICAL = _inertial(
    "critical",
    scaling.by_critical_leak,
    False,
    leak=1 - _geometric(1e-5, 1e-3, 0.3),
    noise=_geometric(0.5, 1e-4),
    step=(0.2, 1.0),
    inertia=(0.5, 0.5),
)
# A real circuit always has a trace of noise; without it, the state would stay at zero past the critical gain.
PLAIN = _inertial("plain", scaling.by_typical_input, False, leak=(1.3, 0.1), noise=1e-3, step=1.0)

_STATISTICAL: dict[str, Rule] = {
    "simulated-annealing": Metropolis(),
    "boltzmann": Boltzmann(),
    "mean-field": MeanField(),
}
METHODS = ("auto", "hardware", "inertial", *_STATISTICAL)


def statistical(method: str, figures: Survey) -> Regime:
    """Cool geometrically, from where the strongest cell melts to where the weakest freezes."""
    peaks = figures.peak[figures.peak > 0] / scaling.common_scale(figures)
    coldest = max(0.25 * peaks.min(initial=1.0), 1e-9)
    hottest = 2.0 if method == "mean-field" else 0.9
    knots = _knots(Setting(leak=_geometric(hottest, coldest), noise=1e-3))
    return Regime(method, _STATISTICAL[method], scaling.uniformly, False, knots)


def at_temperatures(regime: Regime, temperatures: np.ndarray) -> Regime:
    """A statistical regime at the given temperatures, in units of its scale."""
    leaks = np.resize(np.clip(temperatures, 1e-30, 1e12), max(2, len(temperatures)))
    return regime._replace(knots=_knots(Setting(leak=leaks, noise=1e-3)))


def sample_gain(gain: Any) -> np.ndarray:
    """A user's schedule as gains spread evenly over a run."""
    schedule = as_schedule(gain, 1.0)
    return schedule(np.linspace(0, schedule.duration, _GAIN_KNOTS))


def with_gain(regime: Regime, gains: np.ndarray) -> Regime:
    """A regime that follows a user's gains, in units that make its own schedule end at 1.

    At each gain, the other knobs stand as they do where the regime's own schedule passes it.
    """
    own_leaks = regime.knots[::-1, 0].astype(float)
    least, most = own_leaks[0], own_leaks[-1]
    leak = least / np.clip(gains, least / (10 * most), 1e20)
    knobs = Setting(*(np.interp(leak, own_leaks, column) for column in regime.knots[::-1].T))
    # At a lower gain the cells decay fast, and the regime's own step would overshoot.
    return regime._replace(knots=_knots(knobs._replace(leak=leak, step=knobs.step * np.minimum(1, most / leak))))
