"""Read all that a scenario names, once, and give every number its unit."""

from pathlib import Path
from typing import Any, NamedTuple

from pyagent.errors import InputError
from pyagent.scenario import units
from pyagent.scenario.assumptions import Assumptions
from pyagent.scenario.matrices import Matrices, read_matrices
from pyagent.scenario.model import Tcp
from pyagent.scenario.plain_numbers import settle_units
from pyagent.scenario.readers import (
    datacenters,
    is_catalogue_name,
    is_datacenter,
    read_sizes,
    read_topology,
)
from pyagent.scenario.readers.sizes import mean_size
from pyagent.scenario.schema import LinkTable, NetworkTable, ScenarioFile, TcpTable
from pyagent.scenario.topology import Arc, Topology
from pyagent.scenario.units import Amount

DEFAULT_LOAD = 0.7
FEWEST_MEAN_BYTES = 100


class Inputs(NamedTuple):
    file: ScenarioFile
    """With the default traffic and load filled in."""
    topology: Topology
    matrices: list[tuple[Matrices, Amount]]
    """Each with what a rate of 1 in it is."""
    assumed: Assumptions
    tcp: Tcp | None

    @property
    def is_gravity(self) -> bool:
        return isinstance(self.file.traffic.matrix, str) and self.file.traffic.matrix == "gravity"

    @property
    def has_streams(self) -> bool:
        in_files = (keys for each, _ in self.matrices for keys in each.stated.flow_keys or ())
        return any(flow.period for flow in self.file.traffic.flows) or any(
            "period" in keys for keys in in_files
        )

    @property
    def has_capacities(self) -> bool:
        """If not, they are all made up."""
        return any(arc.capacity or self.file.network.capacity for arc in self.topology.arcs)


def read_inputs(file: ScenarioFile, folder: Path) -> Inputs:
    network, traffic, assumed = file.network, file.traffic, Assumptions()
    if network.source is None:
        topology = _listed_topology(network)
    else:
        topology = read_topology(network.source, folder)
    if is_datacenter(network.source):
        network = _with_datacenter_keys(network, assumed)
    _change_links(topology, network)
    network = network.model_copy(
        update=_with_units({"capacity": network.capacity, "delay": network.delay}, network)
    )

    generated = not (traffic.arrivals or traffic.flows) and traffic.matrix is None
    if generated:
        usual = "included" if topology.demands else "gravity"
        traffic = traffic.model_copy(update={"matrix": usual})
        assumed.add(f"traffic not given, so the {usual} matrix")
    named = traffic.matrix if isinstance(traffic.matrix, str) else None
    # topohub gives its demands no unit, so their size means nothing.
    in_catalogue = isinstance(network.source, str) and is_catalogue_name(network.source)
    unitless = named == "included" and in_catalogue and not traffic.matrix_unit
    if traffic.load is None and (generated or unitless or named == "gravity"):
        traffic = traffic.model_copy(update={"load": DEFAULT_LOAD})
        assumed.add(f"load not given, so {DEFAULT_LOAD} of the bound", f"load {DEFAULT_LOAD}")

    file = file.model_copy(update={"network": network, "traffic": traffic})
    matrices = read_matrices(traffic, topology, folder)
    assumed.lines[:0] = topology.notes
    settled = settle_units(topology, matrices, file, assumed)
    if settled.keeps_fractions and "rounded" not in network.model_fields_set:
        file = file.model_copy(update={"network": network.model_copy(update={"rounded": False})})
    tcp = _tcp(traffic.tcp, folder, is_datacenter(network.source), assumed) if traffic.tcp else None
    with_units = list(zip(matrices, settled.matrix_units, strict=True))
    return Inputs(file, topology, with_units, assumed, tcp)


def _with_datacenter_keys(table: NetworkTable, assumed: Assumptions) -> NetworkTable:
    given = table.model_fields_set | ({"port_buffer"} if table.buffer else set())
    lacking = {key: value for key, value in datacenters.USUAL_KEYS.items() if key not in given}
    if said := ", ".join(f"{key} {value}" for key, value in lacking.items() if key != "scale"):
        assumed.add(f"not given, so as is usual in datacenter studies: {said}", said)
    usual = NetworkTable.model_validate({"source": table.source, **lacking})
    return table.model_copy(update={key: getattr(usual, key) for key in lacking})


def _tcp(table: TcpTable, folder: Path, in_datacenter: bool, assumed: Assumptions) -> Tcp:
    keys = table.model_dump(exclude={"sizes", "size_unit", "min_timeout"})
    timeout = table.min_timeout
    if in_datacenter and not timeout:
        timeout = units.time(datacenters.USUAL_TIMEOUT)
        said = f"TCP's least timeout {datacenters.USUAL_TIMEOUT}"
        assumed.add(f"{said}, as is usual in datacenter studies", said)
    if timeout:
        keys["min_timeout"] = timeout.value
    if table.sizes:
        sizes = read_sizes(folder / table.sizes, table.size_unit)
        if (mean := mean_size(sizes)) < FEWEST_MEAN_BYTES:
            raise InputError(
                f"{table.sizes}: the mean size is {mean:.3g} bytes; if the sizes are not bytes, "
                "set traffic.tcp.size_unit"
            )
        keys |= {"sizes": sizes, "mean_bytes": mean}
    return Tcp(**keys)


def _with_units(values: dict[str, Any], table: NetworkTable) -> dict[str, Any]:
    """A scenario file's own plain numbers are packets and slots, unless it names a unit."""
    stated = {"capacity": table.capacity_unit, "delay": table.delay_unit}
    return {
        key: value.or_in(stated[key] or units.OWN_UNIT) if value and key in stated else value
        for key, value in values.items()
    }


def _one_way(link: LinkTable, way: int, table: NetworkTable) -> dict[str, Any]:
    return _with_units(link.one_way(way), table)


def _listed_topology(table: NetworkTable) -> Topology:
    topology = Topology()
    for link in table.links or []:
        ends = [topology.router(name) for name in link.between]
        for way in (0, 1):
            topology.arcs.append(Arc(ends[way], ends[1 - way], **_one_way(link, way, table)))
    return topology


def _change_links(topology: Topology, table: NetworkTable) -> None:
    """Give links of the source values of their own."""
    places: dict[tuple[str, ...], list[int]] = {}
    for at, arc in enumerate(topology.arcs if table.changes else ()):
        places.setdefault((topology.names[arc.origin], topology.names[arc.target]), []).append(at)
    for index, link in enumerate(table.changes):
        ways = [places.get(tuple(ends), []) for ends in (link.between, link.between[::-1])]
        if not any(ways):
            raise InputError(
                f"network.changes[{index}]: there is no link between {' and '.join(link.between)}"
            )
        for way, arcs in enumerate(ways):
            for at in arcs:
                topology.arcs[at] = topology.arcs[at]._replace(**_one_way(link, way, table))
