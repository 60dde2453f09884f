"""A list of tuples of arrays that one kernel call can work through.

numba's own lists count references, which our kernels do not. A shelf keeps each value as the
pointers and shapes that a kernel would be given, and keeps the arrays alive itself.
"""

import operator
from typing import Any

import numba
import numpy as np
from numba import types
from numba.extending import NativeValue, intrinsic, models, overload, register_model, unbox

from pyagent.jit import kernel


class Shelf[T]:
    """Every value must have the first one's types. A kernel reads `shelf[place]`."""

    def __init__(self, first: T, places: int) -> None:
        self._numba_type_ = _ShelfType(numba.typeof(first))
        self._memory = np.zeros(places * _size(first) // 8 + 1, np.int64)
        self.address = self._memory.ctypes.data
        self._values = [first] * places
        _fill(self, 0, places, first)

    def __getitem__(self, place: int) -> T:
        return self._values[place]

    def __setitem__(self, place: int, value: T) -> None:
        self._values[place] = value
        _fill(self, place, place + 1, value)


class _ShelfType(types.Type):  # type: ignore[misc]
    def __init__(self, item: Any) -> None:
        self.item = item
        super().__init__(f"Shelf({item})")

    @property
    def key(self) -> Any:
        return self.item


register_model(_ShelfType)(models.OpaqueModel)


@unbox(_ShelfType)  # type: ignore[untyped-decorator]
def _unbox(_: Any, shelf: Any, python: Any) -> Any:
    address = python.pyapi.object_getattr_string(shelf, "address")
    pointer = python.pyapi.long_as_voidptr(address)
    python.pyapi.decref(address)
    return NativeValue(pointer)


def _place(context: Any, builder: Any, item: Any, shelf: Any, place: Any) -> Any:
    return builder.gep(builder.bitcast(shelf, context.get_value_type(item).as_pointer()), [place])


@intrinsic  # type: ignore[untyped-decorator]
def _load(_: Any, shelf: Any, place: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.load(_place(context, builder, shelf.item, *arguments))

    return shelf.item(shelf, types.intp), generate


@intrinsic  # type: ignore[untyped-decorator]
def _store(_: Any, shelf: Any, place: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _place(context, builder, shelf.item, *arguments[:2]))
        return context.get_dummy_value()

    return types.none(shelf, types.intp, shelf.item), generate


@intrinsic  # type: ignore[untyped-decorator]
def _bytes(_: Any, value: Any) -> Any:
    def generate(context: Any, *_: Any) -> Any:
        return context.get_constant(
            types.intp, context.get_abi_sizeof(context.get_value_type(value))
        )

    return types.intp(value), generate


@overload(operator.getitem, inline="always")  # type: ignore[untyped-decorator]
def _item(shelf: Any, place: Any) -> Any:
    def load(shelf: Any, place: Any) -> Any:
        return _load(shelf, place)

    return load if isinstance(shelf, _ShelfType) else None


@kernel
def _fill(shelf: Any, first: int, end: int, value: Any) -> None:
    for place in range(first, end):
        _store(shelf, place, value)


@kernel
def _size(value: Any) -> int:
    return int(_bytes(value))
