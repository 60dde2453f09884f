"""A network from a networkx graph, whichever file it came from."""

from collections.abc import Iterable, Mapping
from typing import Any

import networkx as nx

from pyagent import limits
from pyagent.scenario import units
from pyagent.scenario.readers import zoo
from pyagent.scenario.readers.attributes import LinkReader
from pyagent.scenario.topology import Topology

_LONGITUDE, _LATITUDE = ("longitude", "lon", "lng", "long"), ("latitude", "lat")
_NODE_KEYS = {"id", "label", "name", "pos", "x", "y", "hyperedge", *_LONGITUDE, *_LATITUDE}
_ZOO_KEYS = {key.lower(): key for key in zoo.KEYS}


def from_graph(graph: nx.Graph[Any]) -> Topology:
    limits.check("routers", len(graph), limits.MAX_ROUTERS)
    topology = Topology()
    numbers = _read_nodes(graph, topology)
    _read_links(graph, topology, numbers)
    topology.note_unused("attributes of the graph", map(str, graph.graph))
    return topology


def _read_nodes(graph: nx.Graph[Any], topology: Topology) -> dict[object, int]:
    nodes = {
        node: {str(k).lower(): value for k, value in data.items() if not units.is_missing(value)}
        for node, data in graph.nodes(data=True)
    }
    numbers = topology.add_routers(
        (node, data.get("label", data.get("name", node))) for node, data in nodes.items()
    )
    degrees, drawn = {}, {}
    for node, data in nodes.items():
        try:
            longitude, latitude = _first(data, _LONGITUDE), _first(data, _LATITUDE)
            if longitude is not None and latitude is not None:
                degrees[numbers[node]] = float(longitude), float(latitude)
            elif "pos" in data and not isinstance(data["pos"], str):
                drawn[numbers[node]] = float(data["pos"][0]), float(data["pos"][1])
            elif "x" in data and "y" in data:
                drawn[numbers[node]] = float(data["x"]), float(data["y"])
        except ValueError as error:
            raise ValueError(f"node {node!r}: {error}") from None
        if str(data.get("hyperedge", 0)).lower() in ("1", "1.0", "true"):
            topology.junctions.append(numbers[node])
    topology.place(degrees or drawn, as_degrees=bool(degrees))
    if topology.junctions:
        names = ", ".join(topology.names[router] for router in topology.junctions)
        topology.notes.append(f"junctions (hyperedge), which neither send nor receive: {names}")
    keys = (str(key) for _, data in graph.nodes(data=True) for key in data)
    topology.note_unused("attributes of nodes", (k for k in keys if k.lower() not in _NODE_KEYS))
    return numbers


def _read_links(graph: nx.Graph[Any], topology: Topology, numbers: dict[object, int]) -> None:
    reader = LinkReader(topology)
    labels: dict[str, float | None] = {}
    # networkx keeps no order of links that is the same for every format.
    edges = sorted(graph.edges(data=True), key=lambda edge: (numbers[edge[0]], numbers[edge[1]]))
    for near, far, data in edges:
        values = {_ZOO_KEYS.get(str(k).lower(), str(k)): value for k, value in data.items()}
        try:
            speed = _take_zoo_speed(values, labels)
            arc = reader.arc(numbers[near], numbers[far], _without(values, ("id", "key")))
            if speed and not arc.capacity:
                arc = arc._replace(capacity=units.capacity(f"{speed}bps"))
        except ValueError as error:
            raise ValueError(f"link from {near!r} to {far!r}: {error}") from None
        if graph.is_directed():
            topology.arcs.append(arc)
        else:
            topology.add_link(arc)
    reader.finish("attributes of links")
    if read := [f"{text!r} as {speed / 1e6:g}" for text, speed in labels.items() if speed]:
        topology.notes.append(f"speeds from LinkLabel, in Mbit/s: {', '.join(read)}")
    if unread := [repr(text) for text, speed in labels.items() if not speed]:
        topology.notes.append(f"LinkLabel names no speed: {', '.join(unread)}")


def _take_zoo_speed(values: dict[str, Any], labels: dict[str, float | None]) -> float | None:
    """Removes the Zoo's attributes from `values`. `labels` gains any that had to be read."""
    speed, label = zoo.stated_speed(values), values.pop("LinkLabel", None)
    values.pop("LinkSpeedRaw", None)
    if speed:
        values.pop("LinkSpeed", None)
        values.pop("LinkSpeedUnits", None)
    elif "LinkSpeed" in values and not units.is_missing(values.get("LinkSpeedUnits")):
        values["LinkSpeed"] = f"{values['LinkSpeed']} {values.pop('LinkSpeedUnits')}"
    elif not units.is_missing(label):
        speed = labels[str(label)] = zoo.speed_in_label(str(label))
    return speed


def _first(data: Mapping[str, Any], keys: Iterable[str]) -> Any:
    return next((data[key] for key in keys if key in data), None)


def _without(values: Mapping[str, Any], keys: Iterable[str]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if key not in keys}
