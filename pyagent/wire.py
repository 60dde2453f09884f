"""The names of the numbers on the wire, read from the header that ns-3's side is built with."""

import re

import numpy as np

from pyagent.arrays import Array
from pyagent.files import bundled

HEADER = bundled("ns3-module") / "pyagent/model/pyagent-wire.h"
_SOURCE = re.sub(r"//.*", "", HEADER.read_text(encoding="utf-8"))


def _body(declaration: str) -> str:
    return _SOURCE.split(f"{declaration}\n{{")[1].split("};")[0]


def _enumerators(name: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\w+", _body(f"enum {name} : int32_t").lower()))


def _row(name: str) -> np.dtype[np.void]:
    members = re.findall(r"(int32_t|double) (\w+);", _body(f"struct {name}Row"))
    return np.dtype(
        [
            (
                re.sub("([A-Z])", r"_\1", member).lower(),
                np.float64 if kind == "double" else np.int32,
            )
            for kind, member in members
        ]
    )


FATES, SPLITS, DISCIPLINES = map(_enumerators, ("Fate", "Split", "Discipline"))
NODE, WIRING, PROPERTIES, SETUP = map(_row, ("Node", "Wiring", "Properties", "Setup"))
PORT, ROUTER, FINISHED, QUEUED = map(_row, ("Port", "Router", "Finished", "Queued"))
BIRTHS, LINK_CHANGE, ENDING = map(_row, ("Births", "LinkChange", "Ending"))
TABLE, PRIORITY, RESET, TRANSFER = map(_row, ("Table", "Priority", "Reset", "Transfer"))
BORN, WAITING, ENDED, TERMS = map(_row, ("Born", "Waiting", "Ended", "Terms"))
CLASS, MATCH, PORT_CLASS, CHOICE = map(_row, ("Class", "Match", "PortClass", "Choice"))
DEADLINE, CLASS_TERMS, BORN_CLASS = map(_row, ("Deadline", "ClassTerms", "BornClass"))
SAMPLE = _row("Sample")


def rows(box: Array, row: np.dtype[np.void]) -> Array:
    """A Box as records. Raises ValueError if it has the wrong type, or ends within a row."""
    if box.dtype != row[0]:
        raise ValueError(f"a Box of {box.dtype} in place of {row[0]}")
    return np.frombuffer(box, row)  # several times as fast as a view


def box(row: np.dtype[np.void], **columns: Array | float) -> Array:
    """Rows as a Box. A column is an array or, for a single row, a number."""
    assert row.names and set(columns) == set(row.names)
    return np.column_stack([columns[name] for name in row.names]).astype(row[0]).ravel()


def texts(box: Array) -> list[str]:
    return box.astype(np.uint8).tobytes().decode(errors="replace").split("\0")[:-1]
