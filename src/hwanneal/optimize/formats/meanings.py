"""What a list of entries (i, j, weight) can mean, where its file does not say."""

from hwanneal.optimize.problems import BinaryProblem, Ising, MaxCut, Qubo
from hwanneal.optimize.terms import Terms

MEANINGS = ("maxcut", "qubo", "ising")


def interpret(entries: Terms, meaning: str, layout: str) -> BinaryProblem:
    """Every entry counts once. The diagonal holds the linear terms, or loops that no cut crosses."""
    if meaning == "maxcut":
        return MaxCut.from_terms(entries.off_diagonal(), "max", layout)
    kind = Qubo if meaning == "qubo" else Ising
    return kind.from_terms(
        entries.fold_diagonal(), "min", f"{layout}, each entry counted once, linear terms on the diagonal"
    )
