"""Resolve a scenario's classes of traffic."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from pyagent.arrays import Floats
from pyagent.errors import InputError, unknown
from pyagent.scenario import units
from pyagent.scenario.assumptions import Assumptions
from pyagent.scenario.model import Scenario, TrafficClass
from pyagent.scenario.network import Network, Timing
from pyagent.scenario.schema import ClassTable, read_toml
from pyagent.scenario.units import Amount

ClassesSource = str | os.PathLike[str] | Sequence[dict[str, Any]]


def written_classes(source: ClassesSource) -> tuple[list[Any], bool | None]:
    """`classes` and `drop_late`: from a list, a file of these two keys, or a scenario file."""
    if not isinstance(source, str | os.PathLike):
        return list(source), None
    written = read_toml(Path(source))
    tables = [written, *(each for each in written.values() if isinstance(each, dict))]
    classes, drop_late = (
        next((table[key] for table in tables if key in table), None)
        for key in ("classes", "drop_late")
    )
    if not classes:
        raise InputError(f"{source}: it lists no 'classes'")
    if "network" not in written:
        for key in written.keys() - {"classes", "drop_late", "traffic"}:
            raise InputError(f"{source}: {unknown('key', key, ('classes', 'drop_late'))}")
    return classes, drop_late


def resolve_classes(
    tables: Sequence[ClassTable], network: Network, timing: Timing, assumed: Assumptions
) -> tuple[TrafficClass, ...]:
    for name, count in Counter(table.name for table in tables).items():
        if count > 1:
            raise InputError(f"traffic.classes: {name!r} is listed {count} times")
    sized = [each.name for each in tables if each.packet_bytes not in (None, network.packet_bytes)]
    if sized and timing == "slotted":
        assumed.add(
            f"slotted timing has one packet size, so {network.packet_bytes} bytes for: "
            + ", ".join(sized),
            "one packet size for all classes",
        )

    def slots(span: Amount | None) -> float | None:
        return None if span is None else units.in_slots(span, network.slot_seconds)

    return tuple(
        TrafficClass(
            table.name,
            slots(table.deadline),
            slots(table.slack),
            table.weight,
            table.packet_bytes if timing == "continuous" else None,
            table.dscp,
            table.port,
        )
        for table in tables
    )


def require_classes(scenario: Scenario) -> None:
    if not scenario.traffic.classes:
        raise InputError("it needs classes: list them in traffic.classes, or give --classes FILE")


def class_number(name: str | None, classes: Sequence[TrafficClass], place: str) -> int:
    """What names no class is in the last."""
    names = [each.name for each in classes]
    if name is None:
        return max(0, len(names) - 1)
    if not names:
        raise InputError(f"{place}: unknown class {name!r}; list it in traffic.classes")
    if name not in names:
        raise InputError(f"{place}: {unknown('class', name, names)}")
    return names.index(name)


def matrix_shares(tables: Sequence[ClassTable]) -> Floats:
    """[class] Without any `share`, the last class has the whole matrix."""
    if all(table.share is None for table in tables):
        return np.asarray(np.eye(max(1, len(tables)))[-1])
    shares = np.array([table.share or 0 for table in tables])
    if abs(shares.sum() - 1) > 0.002:  # three thirds may be 0.333 each
        listed = ", ".join(f"{table.name} {table.share or 0:g}" for table in tables)
        raise InputError(f"traffic.classes: the shares sum to {shares.sum():g}, not 1 ({listed})")
    return np.asarray(shares / shares.sum())
