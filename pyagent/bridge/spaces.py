"""A simulator's declared spaces, as Gymnasium's."""

from typing import Any

import numpy as np
from gymnasium import spaces

from pyagent.bridge import codec
from pyagent.bridge.messages import BOX, DISCRETE, FLOAT, TUPLE


def to_space(description: Any, depth: int = 0) -> spaces.Space[Any]:
    """A space that the simulator left out becomes an empty Dict."""
    if not description.kind:
        return spaces.Dict()
    space = codec.unpack_space(description, depth)
    if description.kind == DISCRETE:
        return spaces.Discrete(space.n)
    if description.kind == BOX:
        dtype: Any = codec.BOX_TYPES.get(space.dtype, codec.BOX_TYPES[FLOAT])[1]
        low, high = space.low, space.high
        if np.issubdtype(dtype, np.integer):
            # The limits travel as float32, in which the largest int32 rounds out of range.
            low, high = (
                int(np.clip(x, np.iinfo(dtype).min, np.iinfo(dtype).max)) for x in (low, high)
            )
        return spaces.Box(low, high, tuple(space.shape), dtype)
    elements = [(element.name, to_space(element, depth + 1)) for element in space.elements]
    if description.kind == TUPLE:
        return spaces.Tuple(element for _, element in elements)
    return spaces.Dict(elements)


def conform(value: Any, space: spaces.Space[Any]) -> Any:
    """`value` in the types that `space` declares, which are those the simulator will read."""
    if isinstance(space, spaces.Box):
        array = np.asarray(value, space.dtype)
        return array.reshape(space.shape) if array.size == space.low.size else array
    if isinstance(space, spaces.Tuple):
        return tuple(conform(*pair) for pair in zip(value, space, strict=True))
    if isinstance(space, spaces.Dict):
        return {name: conform(element, space[name]) for name, element in (value or {}).items()}
    return int(value)
