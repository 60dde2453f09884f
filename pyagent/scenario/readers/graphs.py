"""GraphML, GML, node-link JSON and topohub's catalogue, all parsed by networkx."""

import io
import json
import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import networkx as nx
import topohub

from pyagent import limits
from pyagent.errors import InputError, unknown
from pyagent.files import read_bytes, read_text
from pyagent.scenario import units
from pyagent.scenario.schema import ospf_cost
from pyagent.scenario.topology import Arc, Demand, Topology
from pyagent.scenario.units import Amount


def read_graphml(path: Path) -> Topology:
    return _topology(nx.read_graphml(io.BytesIO(read_bytes(path)), force_multigraph=True))


def read_gml(path: Path) -> Topology:
    # The Topology Zoo repeats edges without declaring a multigraph, which networkx refuses.
    text = re.sub(r"\bmultigraph\s+[01]\b", "", read_text(path), count=1)
    text = re.sub(r"\bgraph\s*\[", "graph [ multigraph 1 ", text, count=1)
    return _topology(nx.parse_gml(text, label="id"))


def read_node_link(path: Path) -> Topology:
    return _from_node_link(json.loads(read_text(path)))


def read_catalogue(name: str) -> Topology:
    folder = Path(topohub.__file__).parent / "data"
    known = [path.relative_to(folder).with_suffix("").as_posix() for path in folder.rglob("*.json")]
    by_lower_case = {key.lower(): key for key in sorted(known)}
    wanted = re.sub("^zoo/", "topozoo/", name).lower()
    if wanted not in by_lower_case:
        raise InputError(unknown("catalogue entry", name, by_lower_case.values()))
    return _from_node_link(topohub.get(by_lower_case[wanted]))


def _from_node_link(data: dict[str, Any]) -> Topology:
    edges = "links" if "links" in data else "edges"
    graph = nx.node_link_graph(data | {"multigraph": True}, edges=edges)
    topology = _topology(graph)
    # JSON turns the ids that key the demands into text.
    numbers = {str(node): number for number, node in enumerate(graph)}
    topology.demands = [
        Demand(numbers[str(source)], numbers[str(destination)], units.rate(rate))
        for source, row in graph.graph.get("demands", {}).items()
        for destination, rate in row.items()
    ]
    return topology


def _topology(graph: "nx.Graph[Any]") -> Topology:
    limits.check("routers", len(graph), limits.MAX_ROUTERS)
    topology = Topology()
    nodes = {node: _lower_keys(data) for node, data in graph.nodes(data=True)}
    numbers = topology.add_routers(
        (node, data.get("label", data.get("name", node))) for node, data in nodes.items()
    )
    for node, data in nodes.items():
        if "longitude" in data and "latitude" in data:
            topology.positions[numbers[node]] = float(data["longitude"]), float(data["latitude"])
            topology.geographic = True
        elif isinstance(data.get("pos"), list):
            topology.positions[numbers[node]] = float(data["pos"][0]), float(data["pos"][1])

    # networkx keeps no order of links that is the same for every format.
    edges = sorted(graph.edges(data=True), key=lambda edge: (numbers[edge[0]], numbers[edge[1]]))
    for near, far, data in edges:
        try:
            arc = _arc(numbers[near], numbers[far], _lower_keys(data))
        except ValueError as error:
            raise ValueError(f"link from {near!r} to {far!r}: {error}") from None
        if graph.is_directed():
            topology.arcs.append(arc)
        else:
            topology.add_link(arc)
    if any("weight" in data for _, _, data in edges):
        topology.notes.append("the links' 'weight' is not used; an OSPF cost is named 'cost'")
    return topology


def _arc(origin: int, target: int, data: Mapping[str, Any]) -> Arc:
    capacity = None
    if (stated := data.get("capacity", data.get("bandwidth"))) is not None:
        capacity = units.capacity(stated)
    elif data.get("linkspeedraw"):
        capacity = units.capacity(f"{data['linkspeedraw']}bps")
    kilometres = float(data["dist"]) if "dist" in data else None
    if kilometres is not None and not 0 <= kilometres < math.inf:
        raise ValueError(f"'dist' must be kilometres, but is {kilometres}")
    delay: Amount | None = units.delay(data["delay"]) if "delay" in data else None
    cost = ospf_cost(data["cost"]) if "cost" in data else None
    return Arc(origin, target, capacity, delay, cost, kilometres)


def _lower_keys(data: Mapping[str, Any]) -> dict[str, Any]:
    return {str(key).lower(): value for key, value in data.items()}
