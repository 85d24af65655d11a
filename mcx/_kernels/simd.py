"""Explicit vectors for Numba kernels, which would otherwise run loops over labels one lane at a time.

A *tile* is a tuple whose length, known at compile time, is the number of lanes. A vector holds that many
floats in registers of eight lanes, or sixteen for the widest tile where the processor has such registers.
It supports ``+``, ``-`` and ``*`` with vectors and scalars.
Arrays are flat and contiguous, and offsets count elements.
"""

import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, config
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from mcx._types import Array

REGISTER_LANES = 8
MAX_LANES = 32
CACHE_LINE = 64
HAS_WIDE_REGISTERS = "+avx512f" in (
    get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
)
_INT32 = ir.IntType(32)

Operation: TypeAlias = Callable[[Any, Any, Any], Any]  # emits code for two registers


def tile_for(n_labels: int) -> tuple[tuple[int, ...], int]:
    """Choose the tile for rows of `n_labels`, and their padded width: one tile, or several full ones."""
    unit = 4 if n_labels <= 4 else REGISTER_LANES if n_labels <= MAX_LANES else MAX_LANES
    width = math.ceil(n_labels / unit) * unit
    return (0,) * min(width, MAX_LANES), width


def aligned_zeros(size: int, dtype: Any = np.float32) -> Array:
    """Allocate zeros that start on a cache line, so that no register straddles two."""
    spare = np.zeros(size + CACHE_LINE, dtype)
    start = -spare.ctypes.data % CACHE_LINE // spare.itemsize
    return spare[start : start + size]


class Vector(types.Type):
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        wide = HAS_WIDE_REGISTERS and lanes == MAX_LANES and isinstance(dtype, types.Float)
        self.register_lanes = 2 * REGISTER_LANES if wide else min(lanes, REGISTER_LANES)
        super().__init__(f"Vector({dtype}, {lanes})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Vector) -> None:
        register = ir.VectorType(manager.lookup(kind.dtype).get_value_type(), kind.register_lanes)
        super().__init__(manager, kind, ir.ArrayType(register, kind.lanes // kind.register_lanes))


def registers_of(context: Any, builder: Any, value: Any, given: Any, kind: Vector) -> list[Any]:
    """Take a vector apart, or repeat a scalar in every lane."""
    if isinstance(given, Vector):
        return cgutils.unpack_tuple(builder, value)
    layout = context.get_value_type(kind)
    blank = layout.element(ir.Undefined)
    first = builder.insert_element(blank, context.cast(builder, value, given, kind.dtype), _INT32(0))
    return [_shuffle(builder, first, [0] * kind.register_lanes)] * layout.count


def _shuffle(builder: Any, register: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(register, register, ir.VectorType(_INT32, len(order))(order))


def address_of(context: Any, builder: Any, kind: Any, value: Any, offset: Any, lanes: int) -> Any:
    array = context.make_array(kind)(context, builder, value)
    if context.enable_boundscheck and lanes:
        for index in (offset, builder.add(offset, offset.type(lanes - 1))):
            cgutils.do_boundscheck(context, builder, index, array.nitems)
    return builder.gep(array.data, [offset])


def register_addresses(context: Any, builder: Any, first: Any, kind: Vector) -> list[Any]:
    layout = context.get_value_type(kind)
    first = builder.bitcast(first, layout.element.as_pointer())
    return [builder.gep(first, [_INT32(index)], source_etype=layout.element) for index in range(layout.count)]


@intrinsic
def at(_: Any, array: Any, offset: Any) -> Any:
    """``array[offset]``, without the test for a negative index."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.load(address_of(context, builder, array, args[0], args[1], 1))

    return array.dtype(array, types.intp), generate


@intrinsic
def load(_: Any, tile: Any, array: Any, offset: Any) -> Any:
    kind = Vector(array.dtype, len(tile))

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        first = address_of(context, builder, array, args[1], args[2], kind.lanes)
        register = context.get_value_type(kind).element
        addresses = register_addresses(context, builder, first, kind)
        return cgutils.pack_array(builder, [builder.load(a, align=4, typ=register) for a in addresses])

    return kind(tile, array, types.intp), generate


@intrinsic
def store(_: Any, array: Any, offset: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, args: Any) -> None:
        first = address_of(context, builder, array, args[0], args[1], vector.lanes)
        for index, address in enumerate(register_addresses(context, builder, first, vector)):
            builder.store(builder.extract_value(args[2], index), address, align=4)

    return (types.void(array, types.intp, vector), generate) if array.dtype == vector.dtype else None


@intrinsic
def prefetch(_: Any, array: Any, offset: Any) -> Any:
    """Start to bring an element into the cache. Any offset is safe."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> None:
        address = builder.bitcast(address_of(context, builder, array, args[0], args[1], 0), cgutils.voidptr_t)
        shape = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT32, _INT32, _INT32])
        function = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        builder.call(function, [address, _INT32(0), _INT32(3), _INT32(1)])  # read, keep, data

    return types.void(array, types.intp), generate


def filler(dtype: Any) -> Any:
    """Make the intrinsic that puts a value in every lane of a vector of `dtype`."""

    @intrinsic
    def fill(_: Any, tile: Any, value: Any) -> Any:
        kind = Vector(dtype, len(tile))

        def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
            return cgutils.pack_array(builder, registers_of(context, builder, args[1], value, kind))

        return kind(tile, value), generate

    return fill


@intrinsic
def widened(_: Any, vector: Any) -> Any:
    """The same numbers in float64."""
    kind = Vector(types.float64, vector.lanes)

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        wide = context.get_value_type(kind).element
        return cgutils.pack_array(
            builder, [builder.fpext(r, wide) for r in cgutils.unpack_tuple(builder, args[0])]
        )

    return kind(vector), generate


def _apply_to_lanes(operation: Operation, context: Any, builder: Any, signature: Any, args: Any) -> Any:
    vector, other = signature.args
    right = registers_of(context, builder, args[1], other, vector)
    pairs = zip(cgutils.unpack_tuple(builder, args[0]), right, strict=True)
    return cgutils.pack_array(builder, [operation(builder, *pair) for pair in pairs])


def lanewise(operation: Operation) -> Any:
    @intrinsic
    def apply(_: Any, vector: Any, other: Any) -> Any:
        return vector(vector, other), partial(_apply_to_lanes, operation)

    return apply


def _reduction(operation: Operation) -> Any:
    @intrinsic
    def apply(_: Any, vector: Any) -> Any:
        def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
            result, *others = cgutils.unpack_tuple(builder, args[0])
            for register in others:
                result = operation(builder, result, register)
            lanes = vector.register_lanes
            while lanes := lanes // 2:
                halves = [
                    _shuffle(builder, result, list(range(start, start + lanes))) for start in (0, lanes)
                ]
                result = operation(builder, *halves)
            return builder.extract_element(result, _INT32(0))

        return vector.dtype(vector), generate

    return apply


def _is_whole(register: Any) -> bool:
    return isinstance(getattr(register.type, "element", None), ir.IntType)


def _add(builder: Any, left: Any, right: Any) -> Any:
    return builder.add(left, right) if _is_whole(left) else builder.fadd(left, right, flags=["contract"])


def _subtract(builder: Any, left: Any, right: Any) -> Any:
    return builder.sub(left, right) if _is_whole(left) else builder.fsub(left, right)


def _multiply(builder: Any, left: Any, right: Any) -> Any:
    return builder.mul(left, right) if _is_whole(left) else builder.fmul(left, right, flags=["contract"])


def _larger(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


def _exp(builder: Any, x: Any, floor: Any) -> Any:
    # exp(x) = 2^n exp(r), with n = round(x / ln 2) and |r| <= ln 2 / 2, where the series is exact in float32.
    def constant(value: float) -> Any:
        return x.type([float(np.float32(value))] * x.type.count)

    integers = ir.VectorType(_INT32, x.type.count)
    x = _larger(builder, x, floor)
    rounder = constant(1.5 * 2**23 + 127)  # leaves the biased exponent of 2^n in the lowest bits
    shifted = _add(builder, _multiply(builder, x, constant(1 / math.log(2))), rounder)
    n = builder.fsub(shifted, rounder)
    leading = 355 / 512  # so few bits of ln 2 that its product with n is exact
    for part in (leading, math.log(2) - leading):
        x = _add(builder, _multiply(builder, n, constant(-part)), x)
    series = constant(1 / math.factorial(7))
    for power in reversed(range(7)):
        series = _add(builder, _multiply(builder, series, x), constant(1 / math.factorial(power)))
    exponent = builder.shl(builder.bitcast(shifted, integers), integers([23] * x.type.count))
    return builder.fmul(series, builder.bitcast(exponent, x.type))


full = filler(types.float32)
maximum = lanewise(_larger)
floored_exp = lanewise(_exp)  # exp(max(x, floor)) of a float32 vector, for -87 < floor and x < 88
total = _reduction(_add)
largest = _reduction(_larger)


def define_operator(symbol: Any, operation: Operation) -> None:
    @type_callable(symbol)
    def result_type(_: Any) -> Any:
        return lambda left, right: left if isinstance(left, Vector) else None

    lower_builtin(symbol, Vector, types.Any)(partial(_apply_to_lanes, operation))


define_operator(operator.add, _add)
define_operator(operator.sub, _subtract)
define_operator(operator.mul, _multiply)
