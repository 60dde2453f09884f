"""Sixteen float32s that a kernel keeps in vector registers. They can be added and subtracted.

numba vectorises a loop only when it is long. A table's rows are often one or two registers wide.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

LANES = 16
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


class _Lanes(types.Type):  # type: ignore[misc]
    pass


_lanes = _Lanes("lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))
_TABLE = types.float32[:, ::1]


def _operation(signature: Any) -> Callable[[Callable[..., Any]], Any]:
    """Make a function for kernels from one that builds its instructions."""

    def define(build: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
            return build(context, builder, *arguments)

        typed = signature, generate
        by_arguments = (
            lambda _, a: typed,
            lambda _, a, b: typed,
            lambda _, a, b, c: typed,
            lambda _, a, b, c, d: typed,
        )
        return intrinsic(by_arguments[len(signature.args) - 1])

    return define


def _address(context: Any, builder: Any, table: Any, row: Any, column: Any) -> Any:
    array = context.make_array(_TABLE)(context, builder, table)
    first = cgutils.get_item_pointer(context, builder, _TABLE, array, [row, column])
    return builder.bitcast(first, _VECTOR.as_pointer())


@_operation(_lanes(_TABLE, types.intp, types.intp))
def load(context: Any, builder: Any, table: Any, row: Any, column: Any) -> Any:
    return builder.load(_address(context, builder, table, row, column), align=4)


@_operation(types.none(_TABLE, types.intp, types.intp, _lanes))
def store(context: Any, builder: Any, table: Any, row: Any, column: Any, lanes: Any) -> Any:
    builder.store(lanes, _address(context, builder, table, row, column), align=4)
    return context.get_dummy_value()


@_operation(_lanes(types.float32))
def each(_: Any, builder: Any, number: Any) -> Any:
    """The same number in each lane."""
    first = builder.insert_element(_VECTOR(None), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))


@_operation(_lanes(_lanes, _lanes, _lanes, _lanes))
def if_less(_: Any, builder: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", left, right), then, otherwise)


@_operation(_lanes(_lanes, _lanes))
def least(_: Any, builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", left, right), left, right)


@_operation(_lanes(_lanes, _lanes))
def most(_: Any, builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


@_operation(types.boolean(_lanes, _lanes))
def any_less(_: Any, builder: Any, left: Any, right: Any) -> Any:
    bits = builder.bitcast(builder.fcmp_ordered("<", left, right), ir.IntType(LANES))
    return builder.icmp_unsigned("!=", bits, bits.type(0))


def _define_operator(function: Callable[[Any, Any], Any], instruction: str) -> None:
    apply = _operation(_lanes(_lanes, _lanes))(
        lambda _, builder, left, right: getattr(builder, instruction)(left, right)
    )

    def for_lanes(left, right):  # type: ignore[no-untyped-def]  # numba matches the two signatures
        return (lambda left, right: apply(left, right)) if left == right == _lanes else None

    overload(function, jit_options={"forceinline": True})(for_lanes)


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
