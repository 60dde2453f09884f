"""REPETITA's .graph and .demands files. Rates are in kbit/s, and most delays in microseconds."""

from pathlib import Path

from pyagent.files import read_text
from pyagent.scenario import demands, units
from pyagent.scenario.demands import Demand, Demands
from pyagent.scenario.schema import ospf_cost
from pyagent.scenario.topology import Arc, Topology, could_be_degrees

_RATE_UNIT = units.rate("1kbps")
LONGEST_MILLISECONDS = 200


def read_network(path: Path) -> Topology:
    """Its own demands are the first NAME.*.demands file beside it."""
    lines = _lines(path)
    topology = Topology()
    nodes = _section(lines, "NODES", 3)
    numbers = topology.add_routers((index, node[0]) for index, node in enumerate(nodes))
    topology.positions = {index: (float(x), float(y)) for index, (_, x, y) in enumerate(nodes)}
    edges = _section(lines, "EDGES", 6)
    for _, origin, target, weight, rate, delay in edges:
        ends = numbers[int(origin)], numbers[int(target)]
        topology.arcs.append(
            Arc(*ends, units.capacity(rate), units.time(delay), ospf_cost(int(weight)))
        )
    topology.usual_units = {"capacity": _RATE_UNIT, "delay": units.time("1us")}
    if _has_milliseconds(topology, edges[0][0] if edges else ""):
        topology.usual_units["delay"] = units.time("1ms")
        topology.notes.append(
            "delays are taken as milliseconds, as in REPETITA's Rocketfuel and synthetic "
            "networks; --delay-unit us changes that"
        )
    beside = sorted(each for each in path.parent.glob("*.demands") if _belongs(each, path))
    if beside:
        topology.demands = read_demands(beside[0])
        topology.notes.append(f"the source's own demands are those in {beside[0].name}")
    return topology


def read_demands(path: Path) -> Demands:
    found = demands.listed(
        Demand(int(source), int(destination), units.rate(rate))
        for _, source, destination, rate in _section(_lines(path), "DEMANDS", 4)
    )
    found.usual_unit = _RATE_UNIT
    return found


def _has_milliseconds(topology: Topology, first_label: str) -> bool:
    """As the sets from DEFO have. They label edges Link_N, and have no places on the globe.

    In the other sets, a network without places has one delay for all its links.
    """
    delays = {arc.delay.value for arc in topology.arcs if arc.delay}
    if max(delays, default=0) > LONGEST_MILLISECONDS:
        return False
    has_places = could_be_degrees(topology.positions.values())
    return first_label.startswith("Link_") or (len(delays) > 1 and not has_places)


def _belongs(demands: Path, network: Path) -> bool:
    return demands.name.startswith(f"{network.stem}.")


def _lines(path: Path) -> list[list[str]]:
    return [line.split() for line in read_text(path).splitlines() if line.strip()]


def _section(lines: list[list[str]], title: str, columns: int) -> list[list[str]]:
    """The rows that follow `TITLE COUNT` and a line of column names."""
    for at, line in enumerate(lines):
        if line[0] == title and len(line) == 2:
            rows = lines[at + 2 : at + 2 + int(line[1])]
            if len(rows) != int(line[1]) or any(len(row) != columns for row in rows):
                raise ValueError(f"{title} does not have {line[1]} rows of {columns} values")
            return rows
    raise ValueError(f"there is no {title} section")
