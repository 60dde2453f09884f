"""SNDlib's XML and its native text. Without a stated unit, rates are in Mbit/s."""

import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple
from xml.etree.ElementTree import Element

from pyagent.scenario import demands, units
from pyagent.scenario.demands import Demand, Demands
from pyagent.scenario.schema import router_name
from pyagent.scenario.topology import Arc, Topology
from pyagent.scenario.units import Amount

NATIVE_MARK = "?SNDlib native format"
_USUAL_UNIT = units.rate("1Mbps")
_READ_TAGS = {"source", "target", "demandValue", "capacity"}
_name = cache(router_name)


class Link(NamedTuple):
    source: str
    target: str
    installed: str
    """A capacity, perhaps 0."""
    module: str | None
    """The capacity of the first module that may be added."""


class Instance(NamedTuple):
    """What both formats hold."""

    nodes: list[tuple[str, tuple[float, float] | None]]
    in_degrees: bool
    links: list[Link]
    demands: list[tuple[str, str, str]]
    unit: str | None
    unused: Iterable[str]


def parse_xml(root: Element) -> Instance:
    """`root`'s tags have no namespace."""
    nodes = root.find("networkStructure/nodes")
    links, wanted = root.findall("networkStructure/links/link"), root.findall("demands/demand")
    # Lazily: the files of a series are read for their demands alone.
    leaves = (each for item in (*links, *wanted) for each in item.iter() if not len(each))
    return Instance(
        [(node.attrib["id"], _position(node)) for node in root.iterfind(".//nodes/node")],
        nodes is not None and nodes.get("coordinatesType") == "geographical",
        [
            Link(
                _text(link, "source"),
                _text(link, "target"),
                link.findtext("preInstalledModule/capacity") or "0",
                link.findtext("additionalModules/addModule/capacity"),
            )
            for link in links
        ],
        [(_text(d, "source"), _text(d, "target"), _text(d, "demandValue")) for d in wanted],
        root.findtext("meta/unit"),
        (each.tag for each in leaves if each.tag not in _READ_TAGS and (each.text or "").strip()),
    )


def parse_native(text: str) -> Instance:
    text = "\n".join(line.partition("#")[0] for line in text.splitlines())
    nodes = [
        (name, (float(place[0]), float(place[1])) if place else None)
        for name, *place in _section(text, "NODES", 1)
    ]
    links = [
        Link(words[1], words[2], words[3], words[7] if words[7:] else None)
        for words in _section(text, "LINKS", 7)
    ]
    wanted = [(words[1], words[2], words[4]) for words in _section(text, "DEMANDS", 5)]
    unit = re.search(r"^\s*unit\s*=[ \t]*(\w+)", text, re.MULTILINE)
    unused = ["the links' costs", "the demands' routing units and path lengths"]
    unused += ["ADMISSIBLE_PATHS"] * bool(re.search(r"^ADMISSIBLE_PATHS\s*\(\s*\w", text, re.M))
    return Instance(nodes, True, links, wanted, unit[1] if unit else None, unused)


def network_of(instance: Instance) -> Topology:
    if instance.demands and not instance.links:
        raise ValueError("it has demands but no links; give it to a network with --matrix")
    topology = Topology(demands=demands_of(instance) if instance.demands else None)
    numbers = topology.add_routers((name, name) for name, _ in instance.nodes)
    places = {numbers[name]: place for name, place in instance.nodes if place}
    topology.place(places, instance.in_degrees)
    topology.usual_units["capacity"] = _USUAL_UNIT

    # A directed instance lists each link both ways.
    listed = {link[:2] for link in instance.links}
    is_directed = all((target, source) in listed for source, target in listed)
    unit, from_modules = _unit(instance), 0
    for source, target, installed, module in instance.links:
        for name in {source, target} - numbers.keys():
            raise ValueError(f"a link names the node {name!r}, which is not declared")
        stated = installed if units.rate(installed).value else module
        from_modules += stated is not None and stated is not installed
        capacity = units.capacity(stated).or_in(unit) if stated else None
        arc = Arc(numbers[source], numbers[target], capacity)
        if is_directed:
            topology.arcs.append(arc)
        else:
            topology.add_link(arc)
    if from_modules:
        topology.notes.append(
            f"{from_modules} of {len(instance.links)} links have no installed capacity, so each "
            "gets one of the first module that it lists"
        )
    topology.note_unused("entries", instance.unused)
    return topology


def demands_of(instance: Instance) -> Demands:
    unit = _unit(instance)
    found = demands.listed(
        Demand(_name(source), _name(target), units.rate(value).or_in(unit))
        for source, target, value in instance.demands
    )
    found.usual_unit = _USUAL_UNIT
    # SNDlib's measured matrices, which have no links, are all directed.
    found.undirected = bool(instance.links) and demands.is_one_way(found)
    return found


def _unit(instance: Instance) -> Amount | None:
    """From a name such as MBITPERSEC."""
    if not (instance.unit or "").strip():
        return None
    return units.rate_unit(str(instance.unit).lower().replace("persec", "/s"))


def _position(node: Element) -> tuple[float, float] | None:
    place = node.find("coordinates")
    return None if place is None else (float(_text(place, "x")), float(_text(place, "y")))


def _text(element: Element, child: str) -> str:
    text = element.findtext(child)
    if text is None:
        raise ValueError(f"{element.get('id', element.tag)} has no <{child}>")
    return text.strip()


def _section(text: str, title: str, least_words: int) -> list[list[str]]:
    """The words of each line between `TITLE (` and `)`."""
    start = re.search(rf"^[ \t]*{title}\s*\(", text, re.MULTILINE)
    if not start:
        return []
    rows: list[list[str]] = []
    for line in text[start.end() :].splitlines():
        if line.strip() == ")":
            return rows
        if words := re.sub("[()]", " ", line).split():
            if len(words) < least_words:
                raise ValueError(f"{title}: {line.strip()!r} has too few values")
            rows.append(words)
    raise ValueError(f"it ends within {title}")
