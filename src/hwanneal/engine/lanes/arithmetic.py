"""Python's operators and a few of its functions, on lanes."""

import itertools
import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import types
from numba.extending import intrinsic, lower_builtin, type_callable

from hwanneal.engine.lanes.vector import I32, Lanes, as_fixed, constant, elementwise, fixed_product, shuffle, spread
from hwanneal.support.compiling import specialized

Emit = Callable[[Any, Any, Any], Any]
_FUSED = ["contract"]

_ARITHMETIC: dict[Any, dict[str, Emit]] = {
    operator.add: {
        "float": lambda builder, a, b: builder.fadd(a, b, flags=_FUSED),
        "fixed": lambda builder, a, b: elementwise(builder, "sadd.sat", a, b),
        "bits": lambda builder, a, b: builder.add(a, b),
    },
    operator.sub: {
        "float": lambda builder, a, b: builder.fsub(a, b, flags=_FUSED),
        "fixed": lambda builder, a, b: elementwise(builder, "ssub.sat", a, b),
    },
    operator.mul: {
        "float": lambda builder, a, b: builder.fmul(a, b, flags=_FUSED),
        "bits": lambda builder, a, b: builder.mul(a, b),
    },
    operator.truediv: {"float": lambda builder, a, b: builder.fdiv(a, b)},
    operator.xor: {"bits": lambda builder, a, b: builder.xor(a, b)},
    operator.rshift: {"bits": lambda builder, a, b: builder.lshr(a, b)},
    min: {
        "float": lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b),
        "fixed": lambda builder, a, b: elementwise(builder, "smin", a, b),
    },
    max: {
        "float": lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b),
        "fixed": lambda builder, a, b: elementwise(builder, "smax", a, b),
    },
    math.copysign: {"float": lambda builder, a, b: elementwise(builder, "copysign", a, b)},
}


def _comparison(symbol: str) -> dict[str, Emit]:
    return {
        "float": lambda builder, a, b: builder.fcmp_ordered(symbol, a, b),
        "fixed": lambda builder, a, b: builder.icmp_signed(symbol, a, b),
    }


_COMPARISONS = {operator.eq: _comparison("=="), operator.lt: _comparison("<"), operator.gt: _comparison(">")}


def _common_lanes(*operands: Any) -> Lanes | None:
    """The one type of lanes among the operands, if all the others are scalars."""
    found = {operand for operand in operands if not isinstance(operand, types.Number)}
    return lanes if len(found) == 1 and isinstance(lanes := found.pop(), Lanes) else None


def _scale_fixed(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
    """Fixed-point lanes times a scalar below 4 in size: the processor multiplies by fractions only."""
    side = int(isinstance(signature.args[1], Lanes))
    values = operands[side]
    quarter = as_fixed(context, builder, operands[1 - side], signature.args[1 - side], 2**13, values.type.count)
    product = fixed_product(context, builder, values, quarter)
    for _ in range(2):
        product = elementwise(builder, "sadd.sat", product, product)
    return product


def _register(function: Any, emitters: dict[str, Emit]) -> None:
    def typer(left: Any, right: Any) -> Any:
        lanes = _common_lanes(left, right)
        if lanes is None:
            return None
        if lanes.kind not in emitters:
            return lanes if function is operator.mul and lanes.kind == "fixed" and left != right else None
        return Lanes(types.boolean, lanes.count) if function in _COMPARISONS else lanes

    def lower(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        lanes = _common_lanes(*signature.args)
        assert lanes is not None
        if lanes.kind not in emitters:
            return _scale_fixed(context, builder, signature, operands)
        left, right = (spread(context, builder, operands[side], signature.args[side], lanes) for side in (0, 1))
        return emitters[lanes.kind](builder, left, right)

    type_callable(function)(lambda _: typer)
    for pair in ((Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes)):
        lower_builtin(function, *pair)(lower)


for _function, _emitters in itertools.chain(_ARITHMETIC.items(), _COMPARISONS.items()):
    _register(_function, _emitters)


def select(condition: Any, chosen: Any, otherwise: Any) -> Any:
    """A conditional expression that lanes can take too."""
    return chosen if condition else otherwise


@intrinsic
def _blend(_: Any, condition: Any, chosen: Any, otherwise: Any) -> Any:
    lanes = _common_lanes(chosen, otherwise) or Lanes(chosen, condition.count)

    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        sides = (spread(context, builder, operands[side], signature.args[side], lanes) for side in (1, 2))
        return builder.select(operands[0], *sides)

    return lanes(condition, chosen, otherwise), emit


@specialized(select)
def _select(condition: Any, chosen: Any, otherwise: Any) -> Any:
    if isinstance(condition, Lanes):
        return lambda condition, chosen, otherwise: _blend(condition, chosen, otherwise)
    return select


def shrink(value: Any, fraction: Any) -> Any:
    """`value * fraction`, for a fraction from -1 to 1: in fixed point that is one instruction, and more exact."""
    return value * fraction


@intrinsic
def _shrink_fixed(_: Any, value: Any, fraction: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        fractions = as_fixed(context, builder, operands[1], fraction, 2**15, value.count)
        return fixed_product(context, builder, operands[0], fractions)

    return value(value, fraction), emit


@specialized(shrink)
def _shrink(value: Any, fraction: Any) -> Any:
    if isinstance(value, Lanes) and value.kind == "fixed":
        return lambda value, fraction: _shrink_fixed(value, fraction)
    return shrink


@intrinsic
def _split_float(_: Any, value: Any) -> Any:
    """The mantissa, from 1 to 2, and the exponent of positive float32 lanes."""

    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        floats, words = operands[0].type, ir.VectorType(I32, value.count)
        bits = builder.bitcast(operands[0], words)
        mantissa = builder.or_(builder.and_(bits, constant(words, 2**23 - 1)), constant(words, 127 << 23))
        exponent = builder.sub(builder.lshr(bits, constant(words, 23)), constant(words, 127))
        parts = builder.bitcast(mantissa, floats), builder.sitofp(exponent, floats)
        return context.make_tuple(builder, signature.return_type, parts)

    return types.containers.UniTuple(value, 2)(value), emit


@specialized(math.log)
def _log(value: Any) -> Any:
    def log(value: Any) -> Any:
        # The series of 2 atanh(z), centered on the square root of 2: within 2e-6.
        mantissa, exponent = _split_float(value)
        z = (mantissa - math.sqrt(2)) / (mantissa + math.sqrt(2))
        return (exponent + 0.5) * math.log(2) + z * (2 + z * z * (2 / 3 + z * z * 0.4))

    return log if isinstance(value, Lanes) else None


@specialized(math.tanh)
def _tanh(value: Any) -> Any:
    def tanh(value: Any) -> Any:
        # Lambert's continued fraction at half the argument, then the doubling formula: within 1e-6.
        x = min(max(0.5 * value, -4.0), 4.0)
        square = x * x
        above = x * (135135 + square * (17325 + square * (378 + square)))
        below = 135135 + square * (62370 + square * (3150 + square * 28))
        return 2 * above * below / (above * above + below * below)

    return tanh if isinstance(value, Lanes) else None


def _fold(builder: Any, lanes: Any, emit: Emit) -> Any:
    """In every lane, the result of an operation over all of them."""
    count = lanes.type.count
    for bit in range(count.bit_length() - 1):
        lanes = emit(builder, lanes, shuffle(builder, lanes, lanes, [lane ^ 1 << bit for lane in range(count)]))
    return lanes


def _reduction(function: Any) -> Any:
    def typer(_: Any, value: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
            return builder.extract_element(_fold(builder, operands[0], _ARITHMETIC[function]["float"]), I32(0))

        return value.dtype(value), emit

    return intrinsic(typer)


least_of, total_of = _reduction(min), _reduction(operator.add)  # from float lanes to a scalar


@intrinsic
def nearest(_: Any, value: Any) -> Any:
    """Float lanes, rounded to whole numbers."""
    return value(value), lambda context, builder, signature, operands: elementwise(builder, "rint", operands[0])


@intrinsic
def length(_: Any, value: Any) -> Any:
    """In every lane, the length of the vector that all the float lanes make up."""

    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        total = _fold(builder, builder.fmul(operands[0], operands[0]), lambda builder, a, b: builder.fadd(a, b))
        return elementwise(builder, "sqrt", total)

    return (value(value), emit) if value.kind == "float" else None
