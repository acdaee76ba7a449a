"""Moving lanes between arrays and registers. Nothing here checks bounds."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import types
from numba.extending import intrinsic

from hwanneal.engine.lanes.vector import I8, I32, I64, LINE_BYTES, Lanes, line_of, shuffle


def allocate(shape: tuple[int, ...], dtype: Any) -> np.ndarray:
    """A zeroed array of `shape` lines, each on a cache line of its own."""
    size = LINE_BYTES
    for length in shape:
        size *= length
    raw = np.zeros(size + LINE_BYTES, np.uint8)
    skip = -raw.__array_interface__["data"][0] % LINE_BYTES
    return raw[skip : skip + size].view(dtype).reshape(*shape, LINE_BYTES // np.dtype(dtype).itemsize)


def address(context: Any, builder: Any, array_type: Any, array: Any, element: Any, index: Any) -> Any:
    """Where item `index` lies, if a contiguous array is read as items of the LLVM type `element`."""
    data = context.make_array(array_type)(context, builder, array).data
    return builder.gep(builder.bitcast(data, element.as_pointer()), [index], inbounds=True)


def _group_address(context: Any, builder: Any, signature: Any, operands: Any, lanes: Lanes) -> Any:
    index = context.cast(builder, operands[1], signature.args[1], types.int64)
    return address(context, builder, signature.args[0], operands[0], context.get_value_type(lanes), index)


@intrinsic
def load(_: Any, lines: Any, index: Any) -> Any:
    """Line `index` of a contiguous array."""
    lanes = line_of(lines.dtype)

    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        return builder.load(_group_address(context, builder, signature, operands, lanes), align=1)

    return lanes(lines, index), emit


@intrinsic
def store(_: Any, groups: Any, index: Any, value: Any) -> Any:
    """Write lanes to a contiguous array, as its group number `index`."""

    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> None:
        builder.store(operands[2], _group_address(context, builder, signature, operands, value), align=1)

    return (types.void(groups, index, value), emit) if groups.dtype == value.dtype else None


def _item_address(context: Any, builder: Any, signature: Any, operands: Any, lanes: Lanes) -> Any:
    index, vector = context.cast(builder, operands[1], signature.args[1], types.int64), context.get_value_type(lanes)
    item = address(context, builder, signature.args[0], operands[0], vector.element, index)
    return builder.bitcast(item, vector.as_pointer())


@intrinsic
def load_at(_: Any, items: Any, index: Any) -> Any:
    """A line's worth of a contiguous array, from item `index` on."""
    lanes = line_of(items.dtype)

    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        return builder.load(_item_address(context, builder, signature, operands, lanes), align=1)

    return lanes(items, index), emit


@intrinsic
def store_at(_: Any, items: Any, index: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> None:
        builder.store(operands[2], _item_address(context, builder, signature, operands, value), align=1)

    return (types.void(items, index, value), emit) if items.dtype == value.dtype else None


@intrinsic(prefer_literal=True)
def load_repeated(_: Any, items: Any, index: Any, times: Any) -> Any:
    """A line in which each item from `index` on comes a constant number of times."""
    lanes = line_of(items.dtype)

    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        few = Lanes(items.dtype, lanes.count // times.literal_value)
        loaded = builder.load(_item_address(context, builder, signature, operands, few), align=1)
        return shuffle(builder, loaded, loaded, [lane // times.literal_value for lane in range(lanes.count)])

    return (lanes(items, index, times), emit) if isinstance(times, types.IntegerLiteral) else None


@intrinsic
def store_bytes(_: Any, items: Any, index: Any, value: Any) -> Any:
    """Write float lanes that hold small whole numbers as bytes, from item `index` on."""

    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> None:
        place = _item_address(context, builder, signature, operands, Lanes(types.uint8, value.count))
        words = builder.fptosi(operands[2], ir.VectorType(I32, value.count))
        builder.store(builder.trunc(words, ir.VectorType(I8, value.count)), place, align=1)

    return types.void(items, index, value), emit


@intrinsic
def claim(_: Any, counter: Any) -> Any:
    """The next number from an int64 counter that threads share."""

    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        return builder.atomic_rmw(
            "add", address(context, builder, counter, operands[0], I64, I64(0)), I64(1), "monotonic"
        )

    return types.int64(counter), emit


@intrinsic
def mask_to_bits(_: Any, mask: Any) -> Any:
    """A comparison's result as an integer, with lane k in bit k."""

    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        return builder.zext(builder.bitcast(operands[0], ir.IntType(mask.count)), I64)

    return types.int64(mask), emit


@intrinsic
def bits_to_mask(_: Any, bits: Any) -> Any:
    """An unsigned integer as a condition for `select`, with one lane for each of its bits."""
    lanes = Lanes(types.boolean, bits.bitwidth)

    def emit(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        return builder.bitcast(operands[0], context.get_value_type(lanes))

    return lanes(bits), emit
