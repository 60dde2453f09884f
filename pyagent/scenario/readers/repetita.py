"""REPETITA's .graph and .demands files. Rates are in kbit/s and delays in microseconds."""

from pathlib import Path

from pyagent.files import read_text
from pyagent.scenario import units
from pyagent.scenario.schema import ospf_cost
from pyagent.scenario.topology import Arc, Demand, Topology


def read_network(path: Path) -> Topology:
    """Its own demands are the first NAME.*.demands file beside it."""
    lines = _lines(path)
    topology = Topology()
    nodes = _section(lines, "NODES", 3)
    numbers = topology.add_routers((index, node[0]) for index, node in enumerate(nodes))
    topology.positions = {index: (float(x), float(y)) for index, (_, x, y) in enumerate(nodes)}
    for _, origin, target, weight, rate, delay in _section(lines, "EDGES", 6):
        topology.arcs.append(
            Arc(
                numbers[int(origin)],
                numbers[int(target)],
                units.capacity(f"{rate}kbps"),
                units.delay(f"{delay}us"),
                ospf_cost(int(weight)),
            )
        )
    beside = sorted(each for each in path.parent.glob("*.demands") if _belongs(each, path))
    if beside:
        topology.demands = read_demands(beside[0])
        topology.notes.append(f"the source's own demands are those in {beside[0].name}")
    return topology


def read_demands(path: Path) -> list[Demand]:
    return [
        Demand(int(source), int(destination), units.rate(f"{rate}kbps"))
        for _, source, destination, rate in _section(_lines(path), "DEMANDS", 4)
    ]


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
