"""`hwanneal demo`."""

from typing import Annotated

from typer import Option

import hwanneal as hw
from hwanneal.cli.solve import solve_in_view, summary

_NODES, _EDGES = 2000, 20_000


def demo(seed: Annotated[int, Option(help="Picks the graph.", min=0)] = 1) -> None:
    """Generate a random Max-Cut problem, and solve it for one second."""
    import numpy as np

    ends = np.random.default_rng(seed).integers(_NODES, size=(_EDGES, 2))
    problem = hw.MaxCut({(min(edge), max(edge)): 1 for edge in ends.tolist()})
    problem.origin = f"generated from seed {seed}"
    print(summary("a random graph", solve_in_view(problem, quiet=False, time_limit=1, seed=seed)))
