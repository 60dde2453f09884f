"""Readers for networks and demands, chosen by the file's ending and then by its content."""

import contextlib
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, ParseError

from networkx import Graph, NetworkXError

from pyagent.errors import InputError, unknown
from pyagent.files import EmptyFile, read_bytes, read_text
from pyagent.scenario.demands import Demands
from pyagent.scenario.readers import (
    arrays,
    columns,
    datacenters,
    edge_lists,
    graph_files,
    graphs,
    grids,
    repetita,
    sizes,
    sndlib,
    streams,
    totem,
)
from pyagent.scenario.readers.sheet import parse_sheet, split_sheet
from pyagent.scenario.topology import Topology

_CATALOGUE_NAME = re.compile(
    r"(sndlib|topozoo|zoo|gabriel|backbone|caida|fat-tree|leaf-spine)(/[\w-]+)+"
)


def is_catalogue_name(name: str) -> bool:
    return bool(_CATALOGUE_NAME.fullmatch(name))


def is_datacenter(source: object) -> bool:
    return (
        isinstance(source, str)
        and is_catalogue_name(source)
        and source.startswith(datacenters.FAMILIES)
    )


def read_topology(source: str | Graph[Any], folder: Path) -> Topology:
    if not isinstance(source, str):
        with _naming("the graph"):
            return graphs.from_graph(source)
    if is_datacenter(source):
        with _naming(source):
            return datacenters.build(source)
    if is_catalogue_name(source):
        return graph_files.read_catalogue(source)
    return _read(folder / source, _TOPOLOGIES)


def read_demands(path: Path) -> Demands:
    return _read(path, DEMAND_READERS)


def read_sizes(path: Path, unit: float | None) -> sizes.Points:
    with _naming(str(path)):
        sheet = parse_sheet(read_text(path), path.suffix.lower() in (".csv", ".tsv"))
        return sizes.read_sizes(sheet, unit)


def demands_from_array(matrix: object) -> Demands:
    with _naming("matrix"):
        return arrays.from_array(matrix)


def _xml(path: Path) -> Element:
    root = ElementTree.fromstring(read_bytes(path))
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root


def _xml_network(path: Path) -> Topology:
    root = _xml(path)
    if root.tag == "graphml":
        return graph_files.read_graphml(path)
    if root.tag != "network":
        raise ValueError(f"neither an SNDlib network nor GraphML: its root element is <{root.tag}>")
    return sndlib.network_of(sndlib.parse_xml(root))


def _xml_demands(path: Path) -> Demands:
    root = _xml(path)
    if root.tag in ("TrafficMatrixFile", "IntraTM"):
        return totem.read_demands(root)
    if root.tag != "network":
        raise ValueError(f"neither an SNDlib nor a TOTEM matrix: its root element is <{root.tag}>")
    return sndlib.demands_of(sndlib.parse_xml(root))


def _text_network(path: Path) -> Topology:
    text, is_csv = read_text(path), path.suffix.lower() in (".csv", ".tsv")
    if text.lstrip().startswith(sndlib.NATIVE_MARK):
        return sndlib.network_of(sndlib.parse_native(text))
    sheet = parse_sheet(text, is_csv)
    if sheet.header is not None:
        return columns.read_links(sheet)
    if streams.is_tsnkit_network(sheet):
        return streams.read_tsnkit_network(sheet)
    if not sheet.rows:
        raise ValueError("it has no links")
    if not is_csv and edge_lists.is_hpcc(words := split_sheet(text, " ")):
        return edge_lists.read_hpcc(words)
    if grid := edge_lists.as_adjacency(sheet):
        return edge_lists.read_adjacency(grid)
    if is_csv:
        raise ValueError("no header row with the columns 'from' and 'to'")
    # Rocketfuel's two files differ only in their names.
    plain_column = "delay (ms)" if "latencies" in path.name.lower() else "cost"
    return edge_lists.read_edge_list(sheet, plain_column)


def _text_demands(path: Path) -> Demands:
    text = read_text(path)
    if text.lstrip().startswith(sndlib.NATIVE_MARK):
        return sndlib.demands_of(sndlib.parse_native(text))
    sheet = parse_sheet(text, path.suffix.lower() in (".csv", ".tsv"))
    if sheet.header is None:
        return grids.read_demands(sheet)
    return (streams.read_streams if streams.has_streams(sheet) else columns.read_demands)(sheet)


_TEXT = (".csv", ".tsv", ".txt", ".dat", "")
_TOPOLOGIES: dict[str, Callable[[Path], Topology]] = {
    ".graphml": graph_files.read_graphml,
    ".gml": graph_files.read_gml,
    ".json": graph_files.read_node_link,
    ".xml": _xml_network,
    ".graph": repetita.read_network,
    **dict.fromkeys((".intra", ".edges", ".edgelist", ".adj", ".topo", *_TEXT), _text_network),
}
DEMAND_READERS: dict[str, Callable[[Path], Demands]] = {
    ".xml": _xml_demands,
    ".demands": repetita.read_demands,
    ".npy": arrays.read_npy,
    **dict.fromkeys((".pkl", ".pickle"), arrays.refuse_pickle),
    **dict.fromkeys((".hist", ".tm", *_TEXT), _text_demands),
}


def _read[T](path: Path, readers: Mapping[str, Callable[[Path], T]]) -> T:
    ending = path.suffix.lower()
    if ending not in readers:
        raise InputError(f"{path}: {unknown('file ending', ending, filter(None, readers))}")
    with _naming(str(path)):
        return readers[ending](path)


@contextlib.contextmanager
def _naming(place: str) -> Iterator[None]:
    """Turn what a parser raises for bad input into an InputError that names the place."""
    try:
        yield
    except EmptyFile:
        raise
    except KeyError as error:
        raise InputError(f"{place}: {error} is missing or not defined") from None
    except (
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        OverflowError,
        RecursionError,
        ParseError,
        NetworkXError,
    ) as error:
        message = str(error)
        raise InputError(message if message.startswith(place) else f"{place}: {message}") from None
