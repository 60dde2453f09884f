"""Readers for networks and demands, chosen by the file's ending."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar
from xml.etree.ElementTree import ParseError

from networkx import NetworkXError

from pyagent.errors import InputError, unknown
from pyagent.scenario.readers import graphs, repetita, sndlib, tables
from pyagent.scenario.topology import Demand, Topology

T = TypeVar("T")

_CATALOGUE_NAME = re.compile(r"(sndlib|topozoo|zoo|gabriel|backbone|caida)(/[\w-]+)+")
_TOPOLOGIES: dict[str, Callable[[Path], Topology]] = {
    ".graphml": graphs.read_graphml,
    ".gml": graphs.read_gml,
    ".json": graphs.read_node_link,
    ".xml": sndlib.read_network,
    ".graph": repetita.read_network,
    ".csv": tables.read_links,
    ".tsv": tables.read_links,
}
_DEMANDS: dict[str, Callable[[Path], list[Demand]]] = {
    ".xml": sndlib.read_demands,
    ".demands": repetita.read_demands,
    ".csv": tables.read_demands,
    ".tsv": tables.read_demands,
}


def is_catalogue_name(name: str) -> bool:
    return bool(_CATALOGUE_NAME.fullmatch(name))


def read_topology(source: str, folder: Path) -> Topology:
    if is_catalogue_name(source):
        return graphs.read_catalogue(source)
    return _read(folder / source, _TOPOLOGIES)


def read_demands(path: Path) -> list[Demand]:
    return _read(path, _DEMANDS)


def _read(path: Path, readers: Mapping[str, Callable[[Path], T]]) -> T:
    ending = path.suffix.lower()
    if ending not in readers:
        raise InputError(f"{path}: {unknown('file ending', ending, readers)}")
    try:
        return readers[ending](path)
    except InputError:
        raise
    except KeyError as error:
        raise InputError(f"{path}: {error} is missing or not defined") from None
    # What the libraries' parsers raise for a file that is not in their format.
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
        raise InputError(f"{path}: {error}") from None
