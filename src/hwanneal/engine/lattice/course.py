"""Following an evolution to a given time or to rest, and saying how it ended."""

import math
from collections.abc import Callable

import numpy as np

from hwanneal.engine.lattice.evolution import Evolution
from hwanneal.model.lattice import DISCRETE_TIME, Lattice
from hwanneal.model.schedules import hold

MOST_STEPS = 10**10
_WATCHED, _LONGEST_WATCH = 32, 200_000
_PUSH, _FALL, _PROBE_TIME, _MOST_PUSHES = 1e-4, 1e-2, 300, 3

Observer = Callable[[Evolution], int]  # called between rounds; it gives the most steps until the next call


def run_for(evolution: Evolution, duration: float, observe: Observer) -> str:
    whole = math.floor(duration / evolution.step + 1e-9)
    if whole > MOST_STEPS:
        raise ValueError(f"a duration of {duration:g} takes {whole:.2g} steps; the limit is {MOST_STEPS:.0e}")
    while evolution.steps < whole and not evolution.is_at_rest:
        evolution.advance(min(evolution.round_steps, whole - evolution.steps, observe(evolution)))
    if evolution.lattice.cell != DISCRETE_TIME:
        if not evolution.is_at_rest and duration - evolution.time > 1e-6 * evolution.step:
            evolution.advance(1, duration - evolution.time)
        evolution.time = duration
    return _stability(evolution) if evolution.is_at_rest else "unfinished"


def run_to_rest(evolution: Evolution, observe: Observer) -> str:
    """Cells that mirror one another, as in a flat picture, can run into an exact tie. Noise would break it."""
    status = _follow(evolution, observe)
    for _ in range(_MOST_PUSHES):
        if status != "unstable" or not evolution.has_moved or not evolution.lattice.other_weights:
            break
        evolution.restart_from(_pushed(evolution, _output_sizes(evolution)))
        status = _follow(evolution, observe)
    return status


def _follow(evolution: Evolution, observe: Observer) -> str:
    """Go on in growing legs, and watch some moving cells during each."""
    lattice, sheet = evolution.lattice, evolution.sheet
    if evolution.schedule.duration / evolution.step > MOST_STEPS:
        raise ValueError(f"the gain's schedule takes more than {MOST_STEPS:.0e} steps of {evolution.step:.2g}")
    # A wave may have to visit every cell in turn, and diffusion takes about as long.
    limit = evolution.schedule.duration + (lattice.time_constants.max() + lattice.delay) * (200_000 + 100 * sheet.cells)
    rounds, watched = 4, np.empty(0, np.int64)
    while evolution.time < limit:
        path = np.empty((rounds, len(watched)), np.float32)
        for turn in range(rounds):
            # Rounds of unequal length keep an oscillation from hiding between the samples.
            evolution.advance(min(max(evolution.round_steps - turn % 3 // 2, 1), observe(evolution)))
            if evolution.is_at_rest:
                return _stability(evolution)
            path[turn] = evolution.sample(watched)
        if evolution.schedule.is_constant_from(evolution.time):
            if lattice.cell == DISCRETE_TIME and _alternates(evolution):
                return "two-cycle"
            if _keeps_swinging(path, 2 * max(sheet.sides) + 20):
                return "oscillating"
            rounds, watched = min(2 * rounds, max(_LONGEST_WATCH, 32 * max(sheet.sides))), _moving_cells(evolution)
    return "unfinished"


def _moving_cells(evolution: Evolution) -> np.ndarray:
    """The one that moved most in the last round, of each of some parts of the grid."""
    new, old = evolution.states.reshape(-1), evolution.spare.reshape(-1)
    size = -(-len(new) // _WATCHED)
    parts = (slice(start, start + size) for start in range(0, len(new), size))
    return np.array([part.start + abs(new[part] - old[part]).argmax() for part in parts])


def _keeps_swinging(path: np.ndarray, most_turns: int) -> bool:
    """A train of waves turns a cell at most once for each cell of the grid's side."""
    for states in path.T:
        changes = np.diff(states)
        turns = np.count_nonzero(np.diff(changes[abs(changes) > 1e-5 * max(1, abs(states).max())] > 0))
        if turns > most_turns and np.ptp(states[-len(states) // 3 :]) > 0.99 * np.ptp(states[: len(states) // 3]):
            return True
    return False


def _alternates(evolution: Evolution) -> bool:
    if evolution.lattice.delayed is not None:
        return False
    first = evolution.states.copy()
    evolution.advance(1)
    if evolution.is_at_rest or np.allclose(first, evolution.states, 0, 1e-3):
        return False
    evolution.advance(1)
    return np.array_equal(first, evolution.states)


def _output_sizes(evolution: Evolution) -> np.ndarray:
    """In the spare array, with frozen cells as if saturated."""
    sizes = np.abs(evolution.outputs(is_last=True), out=evolution.spare)
    return np.maximum(sizes, evolution.sheet.frozen, out=sizes) if len(evolution.sheet.frozen) else sizes


def _pushed(evolution: Evolution, sizes: np.ndarray) -> np.ndarray:
    pushed = np.random.default_rng(0).random(sizes.shape, np.float32)
    pushed -= 0.5
    pushed *= 2 * _PUSH / evolution.schedule(math.inf)
    pushed[sizes >= 1] = 0
    pushed += evolution.states
    return pushed


def bounded_stability(lattice: Lattice, gain: float, least: float) -> str | None:
    """Of a state at rest whose smallest output has the size `least`, if a bound on the loop gain decides it."""
    slope = gain * (1 - least**2) if lattice.is_smooth else gain * (least < 1 - _PUSH)
    if lattice.cell == DISCRETE_TIME or slope * (lattice.self_weights.max() + lattice.other_weights) <= 1 + 1e-6:
        return "settled"
    return "unstable" if lattice.is_plain and lattice.self_weights[0] * gain > 1 else None


def _stability(evolution: Evolution) -> str:
    """Of a state at rest: by the bound, or else by a small push."""
    lattice, sheet, gain = evolution.lattice, evolution.sheet, evolution.schedule(math.inf)
    sizes = _output_sizes(evolution)
    if verdict := bounded_stability(lattice, gain, float(sizes.min())):
        return verdict
    pushed = _pushed(evolution, sizes)
    probe = Evolution(sheet, pushed, evolution.drives, hold(1e-300, gain), evolution.method, evolution.step)
    probe.spare = sizes
    while probe.time < _PROBE_TIME * lattice.time_constants.max() and not probe.is_at_rest:
        probe.advance(probe.round_steps)
    drift = np.subtract(probe.states, evolution.states, out=probe.states)
    return "unstable" if gain * max(drift.max(), -drift.min()) > _FALL else "settled"
