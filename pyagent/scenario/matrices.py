"""Find a scenario's matrices, and match them to the network's routers."""

import glob
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pyagent import limits
from pyagent.arrays import Floats, Ints
from pyagent.errors import InputError, unknown
from pyagent.files import EmptyFile
from pyagent.scenario.demands import Demands
from pyagent.scenario.readers import DEMAND_READERS, demands_from_array, read_demands
from pyagent.scenario.schema import TrafficTable
from pyagent.scenario.topology import Topology


class Matrices(NamedTuple):
    """The demands of one file, between the network's routers."""

    stated: Demands
    source: Ints
    """[pair]"""
    destination: Ints
    rates: Floats
    """[period, pair] in the unit of `stated`. No period is empty."""


def read_matrices(table: TrafficTable, topology: Topology, folder: Path) -> list[Matrices]:
    """In the order of the series. What was assumed is added to the topology's notes."""
    found, empty, periods = [], [], 0
    notes: dict[str, None] = {}
    for demands in _stated(table, topology, folder):
        matrices = _matched(demands, topology, table.one_way)
        notes |= dict.fromkeys(demands.notes)
        filled = matrices.rates.sum(axis=1) > 0
        empty += [
            demands.place + f" (matrix {at + 1})" * (len(filled) > 1)
            for at in np.flatnonzero(~filled)
        ]
        if filled.any():
            found.append(matrices._replace(rates=matrices.rates[filled]))
        periods += int(filled.sum())
        limits.check("entries in the series", periods * len(topology.names) ** 2, limits.MAX_SERIES)
    if empty and not found:
        raise InputError(f"{empty[0]}: there is no demand above 0")
    if periods > 1 and any(each.stated.flow_keys for each in found):
        raise InputError(
            "traffic.matrix: streams, and flows that start and stop, cannot be part of a series"
        )
    topology.notes += [f"matrix: {note}" for note in notes]
    if empty:
        topology.notes.append(f"empty matrices skipped ({len(empty)}): {', '.join(empty)}")
    return found


def _stated(table: TrafficTable, topology: Topology, folder: Path) -> Iterator[Demands]:
    written = table.matrix
    if written is None or (isinstance(written, str) and written == "gravity"):
        return
    if isinstance(written, str) and written == "included":
        if not topology.demands:
            raise InputError("traffic.matrix: the network's source includes no demands")
        yield replace(topology.demands, place="the source's demands")
    elif isinstance(written, str | list):
        names = [written] if isinstance(written, str) else written
        files = [file for name in names for file in _files(folder, name, topology.notes)]
        limits.check(
            "entries in the series", len(files) * len(topology.names) ** 2, limits.MAX_SERIES
        )
        for file in files:
            try:
                yield replace(read_demands(file), place=file.name if files[1:] else str(file))
            except EmptyFile:
                yield Demands(np.zeros((1, 0)), pairs=[], place=file.name)
    else:
        yield replace(demands_from_array(written), place="matrix")


def _files(folder: Path, name: str, notes: list[str]) -> list[Path]:
    """A file; or those of a folder or a pattern, in the order of their names."""
    path = folder / name
    if path.is_dir():
        files = [file for file in path.iterdir() if file.is_file() and file.name[0] != "."]
        endings = Counter(file.suffix.lower() for file in sorted(files))
        usual = max(endings.keys() & DEMAND_READERS, key=lambda e: (endings[e], e), default=None)
        if others := sorted(file.name for file in files if file.suffix.lower() != usual):
            notes.append(f"files in {path.name} not used: {', '.join(others)}")
        files = [file for file in files if file.suffix.lower() == usual]
    elif path.exists() or not re.search(r"[*?[]", name):
        return [path]
    else:
        files = [folder / each for each in glob.glob(name, root_dir=folder)]
    if not files:
        raise InputError(f"{path}: there is no matrix file here")
    return sorted(files, key=_natural_order)


def _natural_order(path: Path) -> list[str | int]:
    """So that 2.xml comes before 10.xml."""
    parts = re.split(r"([0-9]+)", str(path))
    return [int(part) if at % 2 else part for at, part in enumerate(parts)]


def _matched(demands: Demands, topology: Topology, one_way: bool) -> Matrices:
    if demands.pairs is None:
        source, destination, rates = _bare(demands, topology)
    else:
        source, destination = _numbers(demands.pairs, topology, demands.place)
        rates = demands.rates
    if np.isnan(rates[:, source != destination]).any():
        demands.notes.append("missing values are taken as 0")
    rates = np.nan_to_num(rates)
    left_out = {
        "from a router to itself": source == destination,
        "from or to a junction": np.isin([source, destination], topology.junctions).any(axis=0),
    }
    for what, pairs in left_out.items():
        if rates[:, pairs].any():
            demands.notes.append(f"demands {what} are left out")
            rates[:, pairs] = 0
    if demands.undirected and not one_way:
        demands.notes.append(
            "each pair is listed once, so its demand is sent both ways; --one-way keeps it one way"
        )
        source, destination = np.hstack([[source, destination], [destination, source]])
        rates = np.hstack([rates, rates])
    return Matrices(demands, source, destination, rates)


def _numbers(
    pairs: Sequence[tuple[str | int, str | int]], topology: Topology, place: str
) -> tuple[Ints, Ints]:
    """By their names or, if those do not all fit, by the ids that the network's file gave them."""
    ends = [end for pair in pairs for end in pair]
    by_name: dict[Any, int] = {name: at for at, name in enumerate(topology.names)}
    by_name.update((at, at) for at in range(len(topology.names)))
    by_id: dict[Any, int] = topology.ids
    for known in by_name, by_id:
        if known.keys() >= set(ends):
            numbers = np.array([known[end] for end in ends], int)
            return numbers[::2], numbers[1::2]
    stranger = next(end for end in ends if end not in by_name)
    raise InputError(f"{place}: {unknown('router', str(stranger), topology.names)}")


def _bare(demands: Demands, topology: Topology) -> tuple[Ints, Ints, Floats]:
    """Squares, one below the other; or a matrix to a row, with or without its diagonal."""
    order, shape = np.array(topology.matrix_order()), demands.rates.shape
    count, size = len(order), demands.rates.size
    source, destination = order.repeat(count), np.tile(order, count)
    in_squares = len(shape) > 1 and shape[-1] == count and size % count**2 == 0
    if shape and shape[-1] == count * (count - 1) and not in_squares:
        source, destination = source[source != destination], destination[source != destination]
    elif not (size and (in_squares or shape[-1:] == (count**2,))):
        raise InputError(
            f"{demands.place}: it has {' by '.join(map(str, shape)) or 1} numbers, but {count} "
            f"routers need {count} by {count}, or rows of {count**2}"
        )
    names = ", ".join(topology.names[router] for router in order)
    demands.notes.append(f"rows are sources, and the routers are in this order: {names}")
    return source, destination, demands.rates.reshape(-1, len(source))
