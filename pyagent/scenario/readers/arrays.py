"""Matrices as NumPy arrays: in .npy files, or handed over in Python."""

from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from pyagent.files import read_bytes
from pyagent.scenario.demands import Demands
from pyagent.scenario.schema import router_name


def read_npy(path: Path) -> Demands:
    read_bytes(path)  # for its checks
    # Mapped, so that a header cannot ask for more memory than the file has bytes.
    return from_array(np.lib.format.open_memmap(path, "r"))


def refuse_pickle(path: Path) -> Demands:
    raise ValueError(
        "pyagent opens no pickle, as that can run any code. If you trust this one, convert it: "
        "numpy.save('matrix.npy', pickle.load(open(PATH, 'rb')))"
    )


def from_array(matrix: Any) -> Demands:
    """A pandas DataFrame's index and columns are routers' names, unless they just count."""
    values = np.asarray(matrix)
    if values.dtype.kind not in "iuf":
        raise ValueError(f"expected an array of numbers, but it holds {values.dtype}")
    values = values.astype(float)
    if (bad := np.isinf(values) | (values < 0)).any():
        raise ValueError(f"a demand must be finite and not negative, but one is {values[bad][0]}")
    if hasattr(matrix, "columns") and list(matrix.columns) != list(range(values.shape[1])):
        rows, columns = (
            [router_name(str(n)) for n in axis] for axis in (matrix.index, matrix.columns)
        )
        return Demands(values.reshape(1, -1), pairs=list(product(rows, columns)))
    return Demands(values)
