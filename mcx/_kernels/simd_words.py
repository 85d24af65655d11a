"""Explicit vectors of uint64, for hashing.

They are the `Vector` of `mcx._kernels.simd`. Arithmetic wraps around, and comparisons are unsigned.
There is no gather: on many processors a plain loop of loads is several times faster.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from mcx._kernels.simd import (
    Vector,
    address_of,
    define_operator,
    filler,
    lanewise,
    register_addresses,
    registers_of,
)


@intrinsic
def as_words(_: Any, vector: Any) -> Any:
    """Widen a vector of unsigned integers."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        wide = ir.VectorType(ir.IntType(64), vector.register_lanes)
        return cgutils.pack_array(
            builder, [builder.zext(r, wide) for r in cgutils.unpack_tuple(builder, args[0])]
        )

    return Vector(types.uint64, vector.lanes)(vector), generate


@intrinsic
def store_low(_: Any, array: Any, offset: Any, vector: Any) -> Any:
    """Store as many of each lane's low bits as the array's narrower type holds."""
    kind = Vector(array.dtype, vector.lanes)

    def generate(context: Any, builder: Any, _: Any, args: Any) -> None:
        first = address_of(context, builder, array, args[0], args[1], kind.lanes)
        narrow = context.get_value_type(kind).element
        for index, address in enumerate(register_addresses(context, builder, first, kind)):
            builder.store(builder.trunc(builder.extract_value(args[2], index), narrow), address, align=1)

    return types.void(array, types.intp, vector), generate


@intrinsic
def where_below(_: Any, vector: Any, limit: Any, chosen: Any, other: Any) -> Any:
    """``chosen if vector < limit else other``, lane by lane. All but the first may be scalars."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        columns = [
            registers_of(context, builder, *pair, vector) for pair in zip(args, signature.args, strict=True)
        ]
        chosen = [
            builder.select(builder.icmp_unsigned("<", a, b), c, d)
            for a, b, c, d in zip(*columns, strict=True)
        ]
        return cgutils.pack_array(builder, chosen)

    return vector(vector, limit, chosen, other), generate


repeated = filler(types.uint64)
least = lanewise(
    lambda builder, left, right: builder.select(builder.icmp_unsigned("<", left, right), left, right)
)
define_operator(operator.lshift, ir.IRBuilder.shl)
define_operator(operator.rshift, ir.IRBuilder.lshr)
define_operator(operator.xor, ir.IRBuilder.xor)
