"""GraphML, GML, node-link JSON and topohub's catalogue, all parsed by networkx."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import networkx as nx
import topohub
from networkx.readwrite.graphml import GraphMLReader

from pyagent.errors import InputError, unknown
from pyagent.files import read_bytes, read_text
from pyagent.scenario import demands, units
from pyagent.scenario.demands import Demand
from pyagent.scenario.readers.graphs import from_graph
from pyagent.scenario.topology import Topology


def read_graphml(path: Path) -> Topology:
    content = read_bytes(path)
    reader: Any = GraphMLReader(force_multigraph=True)
    # Every value stays text, whatever its declared type, so that "null" in a double is no failure.
    reader.python_type = defaultdict(lambda: str)
    graphs = list(reader(string=content))
    if not graphs:
        raise ValueError("it has no <graph> in GraphML's namespace")
    root = ElementTree.fromstring(content)
    _check_nodes(
        [node.attrib["id"] for node in root.iterfind(".//{*}node")],
        (edge.attrib[end] for edge in root.iterfind(".//{*}edge") for end in ("source", "target")),
    )
    graph = graphs[0]
    for kind, items in ("node", graph.nodes(data=True)), ("edge", graph.edges(data=True)):
        graph.graph.pop(f"{kind}_default", None)
        for key in root.iterfind("{*}key[{*}default]"):
            for *_, values in items if key.get("for", "all") in (kind, "all") else ():
                values.setdefault(key.get("attr.name"), key.findtext("{*}default"))
    topology = from_graph(graph)
    topology.note_unused("graphs after the first", map(str, range(2, len(graphs) + 1)))
    return topology


def read_gml(path: Path) -> Topology:
    # The Topology Zoo repeats edges without declaring a multigraph, which networkx refuses.
    text = re.sub(r"\bmultigraph\s+[01]\b", "", read_text(path), count=1)
    text = re.sub(r"\bgraph\s*\[", "graph [ multigraph 1 ", text, count=1)
    return from_graph(nx.parse_gml(text, label="id"))


def read_node_link(path: Path) -> Topology:
    return _from_node_link(json.loads(read_text(path)))


def read_catalogue(name: str) -> Topology:
    folder = Path(topohub.__file__).parent / "data"
    known = [path.relative_to(folder).with_suffix("").as_posix() for path in folder.rglob("*.json")]
    by_lower_case = {key.lower(): key for key in sorted(known)}
    wanted = re.sub("^zoo/", "topozoo/", name).lower()
    if wanted not in by_lower_case:
        raise InputError(unknown("catalogue entry", name, by_lower_case.values()))
    topology = _from_node_link(topohub.get(by_lower_case[wanted]))
    # The rest is topohub's own statistics, which no user needs to hear of.
    topology.notes = [note for note in topology.notes if not note.startswith("attributes of")]
    topology.has_unused = False
    if wanted.startswith("sndlib/"):
        if topology.demands:
            topology.demands.undirected = demands.is_one_way(topology.demands)
        # topohub takes pixels for degrees.
        topology.place(topology.positions, as_degrees=True)
        if not topology.geographic:
            topology.arcs = [arc._replace(kilometres=None) for arc in topology.arcs]
    return topology


def _from_node_link(data: Any) -> Topology:
    edges = next((key for key in ("links", "edges") if key in data), None)
    if not (isinstance(data, dict) and edges and "nodes" in data):
        raise ValueError("not node-link JSON: it needs 'nodes', and 'links' or 'edges'")
    # As text, since files often give an id as 1 in one place and as "1" in another.
    nodes = [node | {"id": str(node.get("id", at))} for at, node in enumerate(data["nodes"])]
    links = [link | {end: str(link[end]) for end in ("source", "target")} for link in data[edges]]
    _check_nodes(
        [node["id"] for node in nodes],
        (link[end] for link in links for end in ("source", "target")),
    )
    graph = nx.node_link_graph(
        data | {"multigraph": True, "nodes": nodes, edges: links}, edges=edges
    )
    graph.graph = dict(graph.graph)
    matrix = graph.graph.pop("demands", None)
    topology = from_graph(graph)
    if matrix:
        topology.demands = demands.listed(
            Demand(topology.ids[str(source)], topology.ids[str(destination)], units.rate(rate))
            for source, row in matrix.items()
            for destination, rate in row.items()
        )
    return topology


def _check_nodes(declared: Sequence[str], linked: Iterable[str]) -> None:
    """networkx would make a new router of a slip, and merge two nodes of one id."""
    uses = Counter(declared)
    for node in (node for node, count in uses.items() if count > 1):
        raise ValueError(f"two nodes have the id {node!r}")
    for node in (node for node in linked if uses and node not in uses):
        raise ValueError(f"a link names a node that is not declared: {unknown('id', node, uses)}")
