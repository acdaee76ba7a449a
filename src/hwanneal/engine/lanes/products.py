"""The multiply-and-add steps that gather a cell's input."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from hwanneal.engine.lanes.memory import address
from hwanneal.engine.lanes.vector import (
    I8,
    I16,
    I32,
    I64,
    broadcast,
    call,
    call_by_halves,
    constant,
    fixed_product,
    has_feature,
    line_of,
    shuffle,
)

TILE = 16  # rows of a dense matrix that are summed together
# A byte output is BYTE_ZERO + BYTE_ONE * y. Seven bits keep AVX2's 16-bit sums of two products from saturating.
BYTE_ZERO, BYTE_ONE = 64, 63
# A link names its source in units of 8 bytes, the largest that an x86 address can scale for free.
LINK_STRIDE = 8
_WORDS_AHEAD = 1024  # how early a matrix's weights are fetched

_WORDS, _FLOATS = ir.VectorType(I32, 16), ir.VectorType(ir.FloatType(), 16)
_SHORTS, _BYTES = ir.VectorType(I16, 32), ir.VectorType(I8, 64)


@intrinsic
def repeat_word(_: Any, words: Any, index: Any, lines: Any) -> Any:
    """A line of the type of `lines`, filled with one 32-bit word: a float32, or a 16-bit number written twice."""
    lanes = line_of(lines.dtype)

    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        word = builder.load(address(context, builder, words, operands[0], I32, operands[1]))
        return builder.bitcast(broadcast(builder, word, 16), context.get_value_type(lanes))

    return lanes(words, types.int64, lines), emit


def _prefetch(builder: Any, pointer: Any) -> None:
    call(builder, "llvm.prefetch.p0", ir.VoidType(), builder.bitcast(pointer, I8.as_pointer()), I32(0), I32(3), I32(1))


def _link_addresses(context: Any, builder: Any, signature: Any, operands: Any) -> tuple[Any, Any]:
    """Where a link's source outputs lie, and where its weight does."""
    link = builder.bitcast(
        address(context, builder, signature.args[0], operands[0], I64, operands[1]), I32.as_pointer()
    )
    source = address(context, builder, signature.args[2], operands[2], I64, builder.zext(builder.load(link), I64))
    return source, builder.gep(link, [I64(1)])


@intrinsic
def prefetch_link(_: Any, links: Any, index: Any, outputs: Any) -> Any:
    """Start to fetch the outputs that `link_product` will need."""

    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> None:
        _prefetch(builder, _link_addresses(context, builder, signature, operands)[0])

    return types.void(links, types.int64, outputs), emit


@intrinsic
def link_product(_: Any, links: Any, index: Any, outputs: Any) -> Any:
    """One link's weight times its source's outputs. A link is two words: the source, then the weight."""
    lanes = line_of(outputs.dtype)

    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        vector = context.get_value_type(lanes)
        source, word = _link_addresses(context, builder, signature, operands)
        values = builder.load(builder.bitcast(source, vector.as_pointer()), align=1)
        weight = builder.bitcast(broadcast(builder, builder.load(word), 16), vector)
        if lanes.kind == "fixed":
            return fixed_product(context, builder, values, weight)
        return builder.fmul(values, weight, flags=["contract"])

    return lanes(links, types.int64, outputs), emit


def _add_byte_products(context: Any, builder: Any, total: Any, outputs: Any, weights: Any) -> Any:
    """Add to each word of `total` four products of an output byte and a signed weight byte."""
    if has_feature(context, "avx512vnni"):
        return call(builder, "llvm.x86.avx512.vpdpbusd.512", _WORDS, total, outputs, weights)
    if has_feature(context, "avxvnni"):
        return call_by_halves(builder, "llvm.x86.avx512.vpdpbusd.256", _WORDS, total, outputs, weights)
    outputs, weights = builder.bitcast(outputs, _BYTES), builder.bitcast(weights, _BYTES)
    if has_feature(context, "avx2"):
        pairs = call_by_halves(builder, "llvm.x86.avx2.pmadd.ub.sw", _SHORTS, outputs, weights)
        return builder.add(
            total, call_by_halves(builder, "llvm.x86.avx2.pmadd.wd", _WORDS, pairs, constant(_SHORTS, 1))
        )
    wide = ir.VectorType(I16, 64)
    products = builder.mul(builder.sext(outputs, wide), builder.sext(weights, wide))
    for byte in range(4):
        total = builder.add(total, builder.sext(shuffle(builder, products, products, range(byte, 64, 4)), _WORDS))
    return total


@intrinsic
def sum_tile(_: Any, weights: Any, tile: Any, outputs: Any, sums: Any) -> Any:
    """Set the first TILE lines of `sums` to one tile of a matrix times `outputs`, adding up in registers.

    `weights[tile, k, row]` is a word that multiplies line k of `outputs`: one float32 each, or four bytes each.
    """
    in_bytes = outputs.dtype != types.float32
    vector = _WORDS if in_bytes else _FLOATS

    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> None:
        depth = builder.extract_value(context.make_array(outputs)(context, builder, operands[2]).shape, 0)
        together = TILE if has_feature(context, "avx512f") else 4  # as many rows as there are registers for
        for first in range(0, TILE, together):
            totals = {
                row: cgutils.alloca_once_value(builder, constant(vector, 0)) for row in range(first, first + together)
            }
            with cgutils.for_range(builder, depth) as loop:
                values = builder.load(address(context, builder, outputs, operands[2], vector, loop.index), align=1)
                start = builder.mul(builder.add(builder.mul(operands[1], depth), loop.index), I64(TILE))
                words = address(context, builder, weights, operands[0], vector.element, start)
                _prefetch(builder, builder.gep(words, [I64(_WORDS_AHEAD)]))
                for row, total in totals.items():
                    weight = broadcast(builder, builder.load(builder.gep(words, [I64(row)])), 16)
                    if in_bytes:
                        added = _add_byte_products(context, builder, builder.load(total), values, weight)
                    else:
                        product = builder.fmul(values, weight, flags=["contract"])
                        added = builder.fadd(builder.load(total), product, flags=["contract"])
                    builder.store(added, total)
            for row, total in totals.items():
                result = builder.sitofp(builder.load(total), _FLOATS) if in_bytes else builder.load(total)
                builder.store(result, address(context, builder, sums, operands[3], _FLOATS, I64(row)), align=1)

    return types.void(weights, types.int64, outputs, sums), emit


@intrinsic
def pack_bytes(_: Any, outputs: Any, group: Any) -> Any:
    """Four successive lines of float32 outputs as the one line of bytes that `sum_tile` reads."""

    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        packed = constant(_WORDS, 0)
        for byte in range(4):
            index = builder.add(builder.mul(operands[1], I64(4)), I64(byte))
            values = builder.load(address(context, builder, outputs, operands[0], _FLOATS, index), align=1)
            level = builder.fadd(builder.fmul(values, constant(_FLOATS, BYTE_ONE)), constant(_FLOATS, BYTE_ZERO + 0.5))
            packed = builder.or_(packed, builder.shl(builder.fptosi(level, _WORDS), constant(_WORDS, 8 * byte)))
        return packed

    return line_of(types.uint32)(outputs, types.int64), emit
