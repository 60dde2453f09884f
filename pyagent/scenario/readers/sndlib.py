"""SNDlib's XML. Capacities and demands are in Mbit/s."""

from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from pyagent.files import read_bytes
from pyagent.scenario import units
from pyagent.scenario.readers.graphs import read_graphml
from pyagent.scenario.schema import router_name
from pyagent.scenario.topology import Arc, Demand, Topology


def read_network(path: Path) -> Topology:
    root = ElementTree.fromstring(read_bytes(path))
    if root.tag.endswith("graphml"):
        return read_graphml(path)
    topology = Topology(demands=_demands(root))
    topology.geographic = root.find(".//{*}nodes[@coordinatesType='geographical']") is not None
    nodes = root.findall(".//{*}nodes/{*}node")
    numbers = topology.add_routers((node.attrib["id"], node.attrib["id"]) for node in nodes)
    for node in nodes:
        if (place := node.find("{*}coordinates")) is not None:
            position = float(_text(place, "x")), float(_text(place, "y"))
            topology.positions[numbers[node.attrib["id"]]] = position
    for link in root.iterfind(".//{*}links/{*}link"):
        installed = float(link.findtext("{*}preInstalledModule/{*}capacity") or 0)
        capacity = units.capacity(f"{installed}Mbps") if installed else None
        ends = numbers[_text(link, "source")], numbers[_text(link, "target")]
        topology.add_link(Arc(*ends, capacity))
    if topology.demands and not topology.arcs:
        raise ValueError("it has demands but no links; give it to a network with --matrix")
    return topology


def read_demands(path: Path) -> list[Demand]:
    return _demands(ElementTree.fromstring(read_bytes(path)))


def _demands(root: Element) -> list[Demand]:
    if not root.tag.endswith("network"):
        raise ValueError(f"not an SNDlib file: its root element is <{root.tag}>")
    return [
        Demand(
            router_name(_text(demand, "source")),
            router_name(_text(demand, "target")),
            units.rate(_text(demand, "demandValue") + "Mbps"),
        )
        for demand in root.iterfind(".//{*}demands/{*}demand")
    ]


def _text(element: Element, child: str) -> str:
    text = element.findtext("{*}" + child)
    if text is None:
        raise ValueError(f"{element.get('id', element.tag)} has no <{child}>")
    return text.strip()
