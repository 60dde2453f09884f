"""Values as CSV and JSON hold them."""

import json
from pathlib import Path
from typing import Any

import numpy as np

_FORMULA_STARTS = tuple("=+-@\t\r")


def as_cell(value: Any) -> Any:
    """For CSV. A spreadsheet would run a name that starts so as a formula."""
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value


def as_json(value: object) -> str:
    return json.dumps(value, default=_plain, separators=(",", ":"))


def _plain(array: Any) -> Any:
    """JSON has no infinity or NaN: an unlimited rate and an unknown position are null."""
    if isinstance(array, Path):
        return str(array)
    return np.ma.masked_invalid(np.asarray(array)).tolist()
