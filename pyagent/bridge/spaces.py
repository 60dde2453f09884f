"""A simulator's declared spaces as Gymnasium's, and the values that travel in them."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from pyagent.arrays import Array
from pyagent.bridge import codec
from pyagent.bridge.messages import BOX, DISCRETE, FLOAT, TUPLE
from pyagent.errors import InputError, unknown

Space = spaces.Space[Any]
ANY_LENGTH = (0,)
"""The shape of an action's Box whose length varies. Such a Box may be left out."""


def to_space(description: Any, depth: int = 0) -> Space:
    """A space that the simulator left out becomes an empty Dict."""
    if not description.kind:
        return spaces.Dict()
    space = codec.unpack_space(description, depth)
    if description.kind == DISCRETE:
        return spaces.Discrete(space.n)
    if description.kind == BOX:
        dtype: Any = codec.BOX_TYPES.get(space.dtype, codec.BOX_TYPES[FLOAT])[1]
        return _box(space.low, space.high, tuple(space.shape), dtype)
    elements = [(element.name, to_space(element, depth + 1)) for element in space.elements]
    if description.kind == TUPLE:
        return spaces.Tuple(element for _, element in elements)
    return spaces.Dict(elements)


def as_observed(space: Space | None, value: Any) -> Space:
    """The declared space, corrected where a simulator sends another type or structure."""
    if isinstance(value, np.ndarray):
        dtype: Any = _widened(value).dtype
        if isinstance(space, spaces.Box) and space.low.size:
            return _box(space.low.item(0), space.high.item(0), space.shape, dtype)
        return _box(-np.inf, np.inf, value.shape, dtype)
    if isinstance(value, tuple):
        return spaces.Tuple(map(as_observed, _parts(space, len(value)), value, strict=True))
    if isinstance(value, dict):
        declared = dict(space.spaces) if isinstance(space, spaces.Dict) else {}
        sent = {name: as_observed(declared.get(name), part) for name, part in value.items()}
        return spaces.Dict(declared | sent)
    if value is None:
        return spaces.Dict() if space is None else space
    return space if isinstance(space, spaces.Discrete) else spaces.Discrete(2**32, start=-(2**31))


def shaped(value: Any, space: Space | None) -> Any:
    """An observation with the values that were sent. A Box takes its declared shape if it fits."""
    if isinstance(value, np.ndarray):
        if isinstance(space, spaces.Box) and value.size == space.low.size:
            value = value.reshape(space.shape)
        return _widened(value)
    if isinstance(value, tuple):
        return tuple(map(shaped, value, _parts(space, len(value)), strict=True))
    if isinstance(value, dict):
        declared = space.spaces if isinstance(space, spaces.Dict) else {}
        return {name: shaped(part, declared.get(name)) for name, part in value.items()}
    return {} if value is None and isinstance(space, spaces.Dict) else value


def checked_action(value: Any, space: Space, name: str = "the action") -> Any:
    """`value` in the declared types. A simulator reads what it declared, without any check."""
    if isinstance(space, spaces.Dict):
        return _checked_dict({} if value is None else value, space, name)
    if isinstance(space, spaces.Tuple):
        if not isinstance(value, tuple | list) or len(value) != len(space):
            raise InputError(f"{name} must be a tuple of {len(space)}, but is {value!r:.60}")
        parts = enumerate(zip(value, space, strict=True))
        return tuple(checked_action(*pair, f"{name}[{at}]") for at, pair in parts)
    if isinstance(space, spaces.Discrete):
        number = int(_numbers(value, 1, np.int32, name).item())
        if number not in space:
            raise InputError(f"{name} must be from 0 to {space.n - 1}, but is {number}")
        return number
    # Not its bounds: ns3-gym's own TCP agents go beyond those.
    size = math.prod(space.shape or ())
    return _numbers(value, size, space.dtype, name).reshape(space.shape if size else -1)


def _checked_dict(value: Any, space: spaces.Dict, name: str) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise InputError(f"{name} must be a dict of {list(space)}, but is {value!r:.60}")
    for key in value.keys() - space.keys():
        raise InputError(f"{name}: {unknown('key', str(key), space.keys())}")
    for key in space.keys() - value.keys():
        if space[key].shape != ANY_LENGTH:
            raise InputError(f"{name} lacks the key {key!r}")
    return {key: checked_action(value[key], space[key], f"{name}[{key!r}]") for key in value}


def _numbers(value: Any, size: int, dtype: Any, name: str) -> Array:
    """`size` of them, or with 0 any number."""
    try:
        given = np.asarray(value, float)
    except TypeError, ValueError:
        raise InputError(f"{name} must be numbers, but is {value!r:.60}") from None
    if size and given.size != size:
        raise InputError(f"{name} must have {size} numbers, but has {given.size}")
    with np.errstate(invalid="ignore", over="ignore"):
        cast = given.astype(dtype)
    is_kept = cast == given if cast.dtype.kind in "iu" else ~np.isnan(cast)
    if not is_kept.all():
        raise InputError(f"{name} has {given[~is_kept][0]:g}, which is no {cast.dtype}")
    return cast


def _widened(values: Array) -> Array:
    """So that an agent can subtract one unsigned count from another, as with ns3-gym's client."""
    return values.astype(np.int64) if values.dtype.kind == "u" else values


def _parts(space: Space | None, count: int) -> list[Any]:
    parts = space.values() if isinstance(space, spaces.Dict) else space
    is_alike = isinstance(space, spaces.Dict | spaces.Tuple) and len(space) == count
    return list(parts) if is_alike else [None] * count  # type: ignore[arg-type]


def _box(low: float, high: float, shape: tuple[int, ...], dtype: Any) -> spaces.Box:
    if np.issubdtype(dtype, np.integer):
        # The limits travel as float32, in which the largest int32 rounds out of range.
        most = np.iinfo(dtype)
        low, high = (int(min(max(float(x), most.min), most.max)) for x in (low, high))
    return spaces.Box(low, high, shape, dtype)
