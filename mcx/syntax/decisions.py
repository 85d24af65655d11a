"""Compile one of the parser's perceptrons into straight-line code.

Its templates are part of its Numba type, so a decision reads each value once, straight from its token.
The hashing is that of `find_rows` in ``src_ext/arcs.pyx``, which trains the weights.
"""

from functools import reduce
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import NativeValue, intrinsic, models, register_model, unbox

from mcx._ext import arcs
from mcx._kernels.simd import address_of

_INT32, _INT64 = ir.IntType(32), ir.IntType(64)
_TURNS = (0, 13, 29, 43)  # bits, for each of a template's four values
_TEMPLATE_STEP, _SPREAD = 0xD6E8FEB86659FD93, 0x9E3779B97F4A7C15
_NO_SCORE = -(2**31)

Places = tuple[tuple[int, ...], ...]  # for each template: slot * len(FIELDS) + field


class _ShapeType(types.Dummy):
    def __init__(self, places: Places, width: int) -> None:
        self.places, self.width = places, width
        super().__init__(f"Shape({places}, {width})")

    @property
    def mangling_args(self) -> tuple[str, tuple[int]]:
        return "Shape", (hash((self.places, self.width)) % 2**63,)


register_model(_ShapeType)(models.OpaqueModel)
unbox(_ShapeType)(lambda kind, value, unboxing: NativeValue(unboxing.context.get_dummy_value()))


class Shape:
    """A perceptron's templates and the width of its table, as an argument of a kernel."""

    def __init__(self, places: Places, width: int) -> None:
        self._numba_type_ = _ShapeType(places, width)


@intrinsic
def best_class(_: Any, shape: Any, weights: Any, nodes: Any, slots: Any, gaps: Any, allowed: Any) -> Any:
    """Return the class with the highest score, the first on a tie, and its lead over the next.

    `weights` and `nodes` are flat. `slots` says where the node of each slot starts, and `gaps` holds the
    fields of the last slot. Class i is allowed if bit ``i % 4`` of `allowed` is set.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        starts, gap_values = (cgutils.unpack_tuple(builder, each) for each in args[3:5])

        cells = context.make_array(weights)(context, builder, args[1]).nitems
        n_rows = builder.udiv(cells, _INT64(shape.width))  # a power of two
        shift = builder.sub(_INT64(64), builder.cttz(n_rows, cgutils.true_bit))

        def value(place: int) -> Any:
            slot, field = divmod(place, len(arcs.FIELDS))
            if slot == len(starts):
                return gap_values[field]
            offset = builder.add(starts[slot], _INT64(field))
            return builder.load(address_of(context, builder, nodes, args[2], offset, 1))

        def row(number: int, places: tuple[int, ...]) -> Any:
            parts = [_turned(builder, value(place), bits) for place, bits in zip(places, _TURNS, strict=True)]
            key = builder.mul(
                reduce(builder.add, parts, _INT64(number * _TEMPLATE_STEP % 2**64)), _INT64(_SPREAD)
            )
            offset = builder.mul(builder.lshr(key, shift), _INT64(shape.width))
            first = address_of(context, builder, weights, args[1], offset, shape.width)
            return _own_row(
                builder, first, builder.lshr(key, builder.sub(shift, _INT64(arcs.CHECK_BITS))), shape.width
            )

        scores = reduce(builder.add, [row(*template) for template in enumerate(shape.places)])
        return context.make_tuple(builder, signature.return_type, _rank(builder, scores, args[5]))

    return types.UniTuple(types.intp, 2)(shape, weights, nodes, slots, gaps, types.intp), generate


def _turned(builder: Any, value: Any, bits: int) -> Any:
    """Rotate left, by a different amount for each place in a template, so that the order of values counts."""
    return (
        builder.or_(builder.shl(value, _INT64(bits)), builder.lshr(value, _INT64(64 - bits)))
        if bits
        else value
    )


def _own_row(builder: Any, first: Any, bits: Any, width: int) -> Any:
    """The row at `first` as int32, or zeros if its last cell says that it belongs to another feature."""
    cell = first.type.pointee
    check = builder.and_(builder.trunc(bits, cell), cell((1 << arcs.CHECK_BITS) - 1))
    own = builder.icmp_unsigned("==", builder.load(builder.gep(first, [_INT32(width - 1)])), check)
    name, zeros = f"no_weights_{width}", ir.ArrayType(cell, width)(None)
    blank = builder.module.globals.get(name) or cgutils.global_constant(builder, name, zeros)
    source = builder.select(own, first, builder.bitcast(blank, first.type))
    source.set_metadata("unpredictable", builder.module.add_metadata([]))  # so that it becomes no branch
    row = ir.VectorType(cell, width)
    return builder.sext(
        builder.load(builder.bitcast(source, row.as_pointer()), align=2, typ=row),
        ir.VectorType(_INT32, width),
    )


def _rank(builder: Any, scores: Any, allowed: Any) -> list[Any]:
    """A score and its class share one number, so that ranking takes no branch. The last lane is no class."""
    vector, width = scores.type, scores.type.count

    def everywhere(scalar: Any) -> Any:
        first = builder.insert_element(vector(None), scalar, _INT32(0))
        return builder.shuffle_vector(first, first, vector(None))

    def largest(values: Any) -> Any:
        name = f"llvm.vector.reduce.smax.v{width}i32"
        return builder.call(
            cgutils.get_or_insert_function(builder.module, ir.FunctionType(_INT32, [vector]), name), [values]
        )

    bits = builder.and_(
        everywhere(builder.trunc(allowed, _INT32)), vector([*(1 << i % 4 for i in range(width - 1)), 0])
    )
    # The low byte holds 255 less the class, so that the first class wins a tie.
    ranked = builder.or_(builder.shl(scores, vector([8] * width)), vector([255 - i for i in range(width)]))
    nothing = vector([_NO_SCORE] * width)
    ranked = builder.select(builder.icmp_unsigned("==", bits, vector(None)), nothing, ranked)
    best = largest(ranked)
    second = largest(builder.select(builder.icmp_unsigned("==", ranked, everywhere(best)), nothing, ranked))
    lead = builder.sub(*(builder.ashr(each, _INT32(8)) for each in (best, second)))
    return [builder.zext(each, _INT64) for each in (builder.and_(builder.not_(best), _INT32(255)), lead)]
