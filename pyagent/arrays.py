"""Array types. Docstrings give each array's shape and unit."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Ints = NDArray[np.signedinteger[Any]]
Floats = NDArray[np.floating[Any]]
Bools = NDArray[np.bool_]
Records = NDArray[Any]


def joined(parts: Sequence[Array]) -> Array:
    """np.concatenate as plain bytes: NumPy copies records field by field, ten times slower."""
    dtype = parts[0].dtype
    return np.concatenate([part.view(f"V{dtype.itemsize}") for part in parts]).view(dtype)


def copied(records: Records) -> Records:
    return joined([records])


def read_only(array: Array) -> Array:
    view = array.view()
    view.setflags(write=False)
    return view


def frozen(array: Array) -> Array:
    """A read-only copy."""
    return np.ndarray(array.shape, array.dtype, array.tobytes())
