"""What the numbers mean that a file gives without a unit (docs/files.md).

The user's word comes first, then the format's custom. Where only ratios matter, ratios are used.
Where the unit matters and nothing settles it, the error asks for it.
"""

import statistics
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pyagent.errors import InputError
from pyagent.scenario.assumptions import Assumptions
from pyagent.scenario.links import DEFAULT_CAPACITY
from pyagent.scenario.matrices import Matrices
from pyagent.scenario.schema import ScenarioFile
from pyagent.scenario.topology import Topology
from pyagent.scenario.units import OWN_UNIT, Amount, Unit

MOST_AS_WRITTEN = 64  # a median capacity from 1 to this is kept as packets a slot
LEAST_BANDWIDTH_BITS = 9600  # for all links, under the name `bandwidth`
LEAST_MEDIAN_BITS = 1e9  # under any name: in kbit/s, it would be a terabit
_RATE_UNITS = "bps, kbps, Mbps, Gbps, pps, or packets for packets a slot"


class Settled(NamedTuple):
    matrix_units: list[Amount]
    """For each file of demands, what a rate of 1 is."""
    keeps_fractions: bool
    """Whether the capacities are ratios that rounding to whole packets would spoil."""


def settle_units(
    topology: Topology, matrices: Sequence[Matrices], file: ScenarioFile, assumed: Assumptions
) -> Settled:
    """Give a unit to each plain capacity and delay in `topology`.

    The scenario file's own values must have theirs already. With a load, all traffic will be
    scaled to a share of the bound.
    """
    plain = [
        arc.capacity.value
        for arc in topology.arcs
        if arc.capacity and arc.capacity.unit == Unit.PLAIN
    ]
    shared, keeps_fractions = None, False
    if plain:
        unit = file.network.capacity_unit or topology.usual_units.get("capacity")
        if not unit:
            unit = _capacity_unit(plain, topology, matrices, file, assumed)
            is_ratio = not unit.physical and not _counts_packets(plain, topology, file)
            packets = np.array(plain) * unit.value
            keeps_fractions = is_ratio and not np.allclose(packets, packets.round(), atol=0)
        shared = None if "capacity" in topology.usual_units else unit
        topology.arcs = [
            arc._replace(capacity=arc.capacity and arc.capacity.or_in(unit))
            for arc in topology.arcs
        ]
    _settle_delays(topology, file)
    return Settled(_matrix_units(matrices, topology, file, shared, assumed), keeps_fractions)


def _capacity_unit(
    plain: Sequence[float],
    topology: Topology,
    matrices: Sequence[Matrices],
    file: ScenarioFile,
    assumed: Assumptions,
) -> Amount:
    median = statistics.median_low(plain)
    question = f"Give --capacity-unit, or the key capacity_unit: {_RATE_UNITS}"
    if not topology.capacity_name:
        raise InputError(
            f"the adjacency matrix has entries such as {median:g}. If they are costs, write an "
            f"edge list. If they are capacities, they need a unit. {question}"
        )
    counts_packets = _counts_packets(plain, topology, file)
    is_bandwidth = topology.capacity_name == "bandwidth" and min(plain) >= LEAST_BANDWIDTH_BITS
    if median >= LEAST_MEDIAN_BITS or (is_bandwidth and not counts_packets):
        assumed.add(
            f"capacities such as {median:g} have no unit, and are taken as bit/s; "
            "--capacity-unit changes that",
            "capacities in bit/s",
        )
        return Amount(1, Unit.BITS_A_SECOND)
    if not (counts_packets or file.network.slot):
        if _has_speeds(topology, file):
            raise InputError(f"some capacities have a unit, but {median:g} has none. {question}")
        if file.traffic.load is None and _has_physical_traffic(matrices, file):
            raise InputError(
                f"the traffic has a unit, but capacities such as {median:g} have none. "
                f"{question}. Or give --load, which needs only their ratios"
            )
    if counts_packets or 1 <= median <= MOST_AS_WRITTEN:
        assumed.add("capacities have no unit, so they are packets a slot; see --capacity-unit")
        return OWN_UNIT
    assumed.add(
        f"capacities have no unit, so only their ratios are used: the median, {median:g}, is "
        f"{DEFAULT_CAPACITY} packets a slot; see --capacity-unit",
        "capacities as ratios",
    )
    return Amount(DEFAULT_CAPACITY / median, Unit.SLOTS)


def _counts_packets(plain: Sequence[float], topology: Topology, file: ScenarioFile) -> bool:
    """Whether the scenario gives numbers of packets that the capacities must be a match for."""
    network, traffic = file.network, file.traffic
    own = [network.capacity, *(arc.capacity for arc in topology.arcs)]
    own += (
        []
        if traffic.load
        else [flow.mean for flow in traffic.flows if flow.mean and flow.mean.value]
    )
    buffer = network.buffer.value if network.buffer and not network.buffer.physical else 0
    return bool(
        traffic.arrivals
        or any(each and each.unit == Unit.SLOTS and np.isfinite(each.value) for each in own)
        or max(buffer, network.port_buffer or 0) >= statistics.median_low(plain)
    )


def _has_speeds(topology: Topology, file: ScenarioFile) -> bool:
    return any(
        (each := arc.capacity or file.network.capacity) and each.physical for arc in topology.arcs
    )


def _has_physical_traffic(matrices: Sequence[Matrices], file: ScenarioFile) -> bool:
    stated = (_stated_unit(each, file) for each in matrices)
    return any(each and each.physical for each in (*stated, *(f.mean for f in file.traffic.flows)))


def _settle_delays(topology: Topology, file: ScenarioFile) -> None:
    plain = [arc.delay.value for arc in topology.arcs if arc.delay and arc.delay.unit == Unit.PLAIN]
    if not plain:
        return
    unit = file.network.delay_unit or topology.usual_units.get("delay")
    is_physical = _has_speeds(topology, file) or any(
        arc.delay and arc.delay.physical for arc in topology.arcs
    )
    if not unit and (min(plain) < 1 or (is_physical and not file.network.slot)):
        raise InputError(
            f"delays such as {statistics.median_low(plain):g} have no unit. Give --delay-unit, "
            "or the key delay_unit: s, ms, us or slots"
        )
    topology.arcs = [
        arc._replace(delay=arc.delay and arc.delay.or_in(unit or OWN_UNIT)) for arc in topology.arcs
    ]


def _stated_unit(matrices: Matrices, file: ScenarioFile) -> Amount | None:
    """That which the demands' file, the user or the format gives."""
    stated = matrices.stated
    if stated.unit != Unit.PLAIN:
        return Amount(1, stated.unit)
    return file.traffic.matrix_unit or stated.usual_unit


def _matrix_units(
    matrices: Sequence[Matrices],
    topology: Topology,
    file: ScenarioFile,
    of_capacities: Amount | None,
    assumed: Assumptions,
) -> list[Amount]:
    """`of_capacities` is the unit of the network file's plain capacities, if it has such."""
    stated = [_stated_unit(each, file) for each in matrices]
    if all(stated):
        return list(filter(None, stated))
    unit = OWN_UNIT
    flows_count_packets = any(
        flow.mean.unit == Unit.SLOTS for flow in file.traffic.flows if flow.mean
    )
    beside_physical = _has_physical_traffic(matrices, file)
    if of_capacities and not beside_physical:
        unit = of_capacities
        if file.traffic.load is None:
            assumed.add("the matrix has no unit, so it has that of the capacities")
    elif (beside_physical or (_has_speeds(topology, file) and file.traffic.load is None)) and not (
        file.network.slot or flows_count_packets
    ):
        first = matrices[stated.index(None)]
        rates = first.rates[0]
        series = f"in the first of {len(first.rates)} matrices, " * (len(first.rates) > 1)
        raise InputError(
            f"{first.stated.place}: {series}its {np.count_nonzero(rates)} flows total "
            f"{rates.sum():g}, but have no unit. Give --matrix-unit, or the key matrix_unit: "
            f"{_RATE_UNITS}"
            + ". Or give --load, which needs only their ratios"
            * (not beside_physical)
        )
    return [each or unit for each in stated]
