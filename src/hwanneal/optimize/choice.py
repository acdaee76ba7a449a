"""How `auto` reads a problem: which regimes suit it."""

import numpy as np

from hwanneal.engine.replicas import unpack
from hwanneal.optimize import regimes
from hwanneal.optimize.annealer import Annealer, Block
from hwanneal.optimize.regimes import Regime


def first_choice(annealer: Annealer, sweeps: int) -> Regime:
    """The regime for a spin glass of this shape."""
    if annealer.shape.is_thin:
        return regimes.UNEVEN if annealer.shape.is_uneven else regimes.THIN
    if annealer.shape.is_crowded:
        return regimes.CROWDED
    # A long run can afford more noise, which frees it from the minima that soft states favor.
    return regimes.HOT_GLASS if sweeps >= annealer.network.cells else regimes.GLASS


def looks_penalized(annealer: Annealer, block: Block) -> bool:
    """Whether a first answer shows a model that penalties rule.

    In a spin glass each cell's neighbors push it the way it points, by about the length of its row. Under a penalty
    their pushes cancel, or oppose the bias.
    """
    network, figures = annealer.network, annealer.figures
    lane = int(block.energies.argmin())
    middle, half = (1 + network.low) / 2, (1 - network.low) / 2
    energy_of_spins = (
        block.energies[lane] + middle * (middle * figures.total.sum() / 2 + network.bias.sum())
    ) / half**2
    spins = 2.0 * unpack(block.signs, np.array([lane]))[0] - 1
    return bool(-2 * (energy_of_spins + (spins * figures.bias).sum()) < 0.8 * figures.norm.sum())


def for_penalties(annealer: Annealer) -> list[Regime]:
    return [regimes.CRITICAL, regimes.CONFLICTS, regimes.statistical("simulated-annealing", annealer.figures)]


def is_worth_a_walk(annealer: Annealer, sweeps: int, penalized: bool) -> bool:
    """Whether a tabu walk pays: where single flips cost little beside a cell's input. Each step scans every cell."""
    shape = annealer.shape
    has_close_calls = shape.is_crowded or (not shape.is_thin and annealer.figures.bias.any())
    return annealer.network.cells <= 50_000 and (penalized or bool(sweeps >= 32 and has_close_calls))
