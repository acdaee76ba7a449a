"""Random numbers for every lane, from one line of congruential generators."""

from typing import Any

from numba.core import types
from numba.extending import intrinsic

from hwanneal.engine.lanes.vector import constant
from hwanneal.support.compiling import inlined


@intrinsic
def _as_uniform(_: Any, bits: Any, like: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        vector = operands[1].type
        if like.kind == "fixed":
            return builder.ashr(builder.bitcast(operands[0], vector), constant(vector, 3))
        # An odd multiple of 2**-24 is exact in float32, and never -1, 0 or 1.
        words = operands[0].type
        odd = builder.or_(builder.ashr(operands[0], constant(words, 7)), constant(words, 1))
        return builder.fmul(builder.sitofp(odd, vector), constant(vector, 2.0**-24))

    return (like(bits, like), emit) if bits.dtype == types.uint32 else None


@inlined
def draw(generators: Any, like: Any) -> tuple[Any, Any]:
    """The generators' next state, and lanes of the type of `like` that are uniform from -1 to 1."""
    generators = generators * 747796405 + 2891336453
    # Fixed point uses the low half of each word too, and alone that half has a short period.
    return generators, _as_uniform(generators ^ (generators >> 16), like)
