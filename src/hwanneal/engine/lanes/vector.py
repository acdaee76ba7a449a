"""The Numba type of a group of lanes, and the LLVM idioms that operations on it share."""

from collections.abc import Sequence
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import models, register_model

LINE_BYTES = 64
FIXED_ONE = 4096  # fixed-point lanes span -8 to 8, and saturate there

I8, I16, I32, I64 = (ir.IntType(bits) for bits in (8, 16, 32, 64))


class Lanes(types.Type):
    """`count` values of one type. int16 stands for fixed point, and uint32 for raw bits."""

    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(name=f"lanes({dtype} x {count})")

    @property
    def kind(self) -> str:
        return {"int16": "fixed", "uint32": "bits", "bool": "mask"}.get(self.dtype.name, "float")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), lanes.count))


def line_of(dtype: Any) -> Lanes:
    return Lanes(dtype, 8 * LINE_BYTES // dtype.bitwidth)


def has_feature(context: Any, feature: str) -> bool:
    """Whether the processor being compiled for has an instruction set, by LLVM's name for it."""
    return f"+{feature}" in context.codegen().magic_tuple()[2].split(",")


def constant(vector: Any, value: float) -> Any:
    return vector([value] * vector.count)


def shuffle(builder: Any, first: Any, second: Any, picks: Sequence[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(I32, len(picks))(list(picks)))


def broadcast(builder: Any, scalar: Any, count: int) -> Any:
    single = builder.insert_element(ir.VectorType(scalar.type, count)(ir.Undefined), scalar, I32(0))
    return shuffle(builder, single, single, [0] * count)


def call(builder: Any, name: str, result: Any, *operands: Any) -> Any:
    signature = ir.FunctionType(result, [operand.type for operand in operands])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), operands)


def elementwise(builder: Any, name: str, *operands: Any) -> Any:
    """Call one of LLVM's portable intrinsics, whose operands and result share a vector type."""
    vector = operands[0].type
    return call(builder, f"llvm.{name}.v{vector.count}{vector.element.intrinsic_name}", vector, *operands)


def call_by_halves(builder: Any, name: str, result: Any, *operands: Any) -> Any:
    """Apply a 256-bit instruction to each half of a line."""
    halves = []
    for half in (0, 1):
        parts = [
            shuffle(builder, whole, whole, range(half * whole.type.count // 2, (half + 1) * whole.type.count // 2))
            for whole in operands
        ]
        halves.append(call(builder, name, ir.VectorType(result.element, result.count // 2), *parts))
    return shuffle(builder, halves[0], halves[1], range(result.count))


def fixed_product(context: Any, builder: Any, values: Any, fractions: Any) -> Any:
    """round(values * fractions / 2**15), the same to the bit on every processor."""
    if has_feature(context, "avx512bw"):
        return call(builder, "llvm.x86.avx512.pmul.hr.sw.512", values.type, values, fractions)
    if has_feature(context, "avx2"):
        return call_by_halves(builder, "llvm.x86.avx2.pmul.hr.sw", values.type, values, fractions)
    wide = ir.VectorType(I32, values.type.count)
    product = builder.mul(builder.sext(values, wide), builder.sext(fractions, wide))
    return builder.trunc(builder.ashr(builder.add(product, constant(wide, 2**14)), constant(wide, 15)), values.type)


def as_fixed(context: Any, builder: Any, scalar: Any, scalar_type: Any, one: float, count: int) -> Any:
    """A scalar in every lane, rounded and saturated to 16 bits, with 1.0 at `one`."""
    single = ir.FloatType()
    scaled = builder.fmul(context.cast(builder, scalar, scalar_type, types.float32), single(one))
    rounded = builder.fadd(scaled, call(builder, "llvm.copysign.f32", single, single(0.5), scaled))
    return broadcast(builder, call(builder, "llvm.fptosi.sat.i16.f32", I16, rounded), count)


def spread(context: Any, builder: Any, value: Any, value_type: Any, lanes: Lanes) -> Any:
    """`value` as `lanes`. A scalar takes the lanes' precision, so a float64 literal widens nothing."""
    if isinstance(value_type, Lanes):
        return value
    if lanes.kind == "fixed":
        return as_fixed(context, builder, value, value_type, FIXED_ONE, lanes.count)
    return broadcast(builder, context.cast(builder, value, value_type, lanes.dtype), lanes.count)
