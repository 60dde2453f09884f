"""Observations and actions to and from DataContainer messages.

Discrete is int, Box is a NumPy array (flat when decoded), Tuple is tuple and Dict is dict.
"""

from typing import Any

import numpy as np
from google.protobuf.message import DecodeError

from pyagent.bridge.messages import (
    BOX,
    DICT,
    DISCRETE,
    DOUBLE,
    FLOAT,
    INT,
    MESSAGES,
    PACKAGE,
    TUPLE,
    UINT,
)

BOX_TYPES: dict[int, tuple[str, type[np.generic]]] = {
    INT: ("ints", np.int32),
    UINT: ("uints", np.uint32),
    FLOAT: ("floats", np.float32),
    DOUBLE: ("doubles", np.float64),
}
MAX_NESTING = 32

_BOX_CODES = {np.dtype(dtype): code for code, (_, dtype) in BOX_TYPES.items()}
_NAMES = {DISCRETE: "Discrete", BOX: "Box", TUPLE: "Tuple", DICT: "Dict"}
_DATA = {kind: MESSAGES[f"{name}DataContainer"] for kind, name in _NAMES.items()}
_SPACES = {kind: MESSAGES[f"{name}Space"] for kind, name in _NAMES.items()}
_URLS = {
    kind: f"type.googleapis.com/{PACKAGE}.{name}DataContainer" for kind, name in _NAMES.items()
}


def decode(container: Any, depth: int = 0) -> Any:
    """None for a container that was left out. Raises DecodeError."""
    kind = container.kind
    if not kind:
        return None
    message = _unpack(container, _DATA, depth)
    if kind == BOX:
        field, dtype = BOX_TYPES.get(message.dtype, BOX_TYPES[FLOAT])
        values = getattr(message, field)[:]
        return np.fromiter(values, dtype, len(values))
    if kind == DISCRETE:
        return message.value
    if kind == TUPLE:
        return tuple(decode(element, depth + 1) for element in message.elements)
    return {element.name: decode(element, depth + 1) for element in message.elements}


def encode(value: Any, container: Any) -> None:
    """Fill `container`. An array's dtype must be one of BOX_TYPES'."""
    if isinstance(value, np.ndarray):
        kind, code = BOX, _BOX_CODES[value.dtype]
        values = value.tobytes() if code in (FLOAT, DOUBLE) else value.ravel().tolist()
        message = MESSAGES["FloatBox"](
            dtype=code, shape=value.shape, **{BOX_TYPES[code][0]: values}
        )
    elif isinstance(value, dict):
        kind, message = DICT, _DATA[DICT]()
        for name, element in value.items():
            encode(element, message.elements.add(name=name))
    elif isinstance(value, tuple):
        kind, message = TUPLE, _DATA[TUPLE]()
        for element in value:
            encode(element, message.elements.add())
    else:
        kind, message = DISCRETE, _DATA[DISCRETE](value=value)
    container.kind = kind
    packed = container.packed
    packed.type_url = _URLS[kind]
    packed.value = message.SerializeToString()


def unpack_space(description: Any, depth: int) -> Any:
    return _unpack(description, _SPACES, depth)


def _unpack(container: Any, classes: dict[int, Any], depth: int) -> Any:
    if container.kind not in classes or depth > MAX_NESTING:
        raise DecodeError(f"a value of kind {container.kind} at depth {depth}")
    return classes[container.kind].FromString(container.packed.value)
