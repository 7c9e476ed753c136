"""A type for compiled loops: the values of 64 units, which stay in the processor's registers.

numba keeps an array in memory, however short. A vector of LLVM's becomes a few registers of
whatever processor is at hand, which makes the null several times as fast.
"""

from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.extending import models, register_model

LANES = 64
#: Its callers leave out the first parameter, which its own annotations do not say.
intrinsic: Any = extending.intrinsic
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


class Lanes(types.Type):
    """Only the functions below can work on it."""


_LANES = Lanes("Lanes")


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


@intrinsic
def load(_: Any, table: Any, row: Any) -> Any:
    """A row of a contiguous float32 array of shape (rows, ``LANES``). Bounds are not checked."""

    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        start = context.make_array(table)(context, builder, arguments[0]).data
        rows = builder.bitcast(start, _VECTOR.as_pointer())
        return builder.load(builder.gep(rows, [arguments[1]]), align=4)

    return _LANES(table, types.intp), code


@intrinsic
def every(_: Any, value: Any) -> Any:
    """The value in every lane."""

    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_VECTOR(None), arguments[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))

    return _LANES(types.float32), code


@intrinsic
def add(_: Any, left: Any, right: Any) -> Any:
    return _LANES(_LANES, _LANES), lambda _, builder, __, pair: builder.fadd(*pair)


@intrinsic
def add_square(_: Any, total: Any, weight: Any, values: Any) -> Any:
    """total + weight · values²"""

    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        total, weight, values = arguments
        term = builder.fmul(builder.fmul(weight, values), values, flags=["contract"])
        return builder.fadd(total, term, flags=["contract"])

    return _LANES(_LANES, _LANES, _LANES), code


@intrinsic
def above(_: Any, values: Any, limits: Any) -> Any:
    """A word with a bit for each lane, set where the value is above the limit."""

    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(builder.fcmp_ordered(">", *arguments), ir.IntType(LANES))

    return types.uint64(_LANES, _LANES), code


@intrinsic
def bit_count(_: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda _, builder, __, words: builder.ctpop(*words)
