"""Turn a source's arcs into a Network, and say what had to be assumed on the way."""

import math
import statistics
from collections.abc import Sequence

import numpy as np

from pyagent import limits
from pyagent.arrays import Floats, Ints
from pyagent.errors import InputError
from pyagent.scenario import units
from pyagent.scenario.model import Network, nearest
from pyagent.scenario.schema import NetworkTable
from pyagent.scenario.topology import Arc, Topology
from pyagent.scenario.units import Amount

DEFAULT_CAPACITY = 4
DEFAULT_SLOT_SECONDS = 1e-3
DEFAULT_BUFFER_SLOTS = 20
ROUNDING_ERROR = 0.05
FIBRE_KM_PER_SECOND = 200_000
EARTH_RADIUS_KM = 6371


def resolve_network(topology: Topology, table: NetworkTable, assumed: list[str]) -> Network:
    """Appends a line to `assumed` for each value that is made up, merged or rounded."""
    assumed += topology.notes
    ports = _group_by_port(topology, assumed)
    labels = [" -> ".join(topology.names[end] for end in arcs[0][:2]) for arcs in ports]
    origin, target = np.array([arcs[0][:2] for arcs in ports], np.int32).T.copy()

    capacities = _capacities(ports, labels, table.capacity, assumed)
    slot, scale = _slot_and_scale(capacities, table, assumed)
    per_bit = scale * slot / (8 * table.packet_bytes)
    rate = np.array([sum(in_packets(each, per_bit) for each in port) for port in capacities])
    delays = _delays(topology, ports, labels, table.delay, slot, assumed)
    limits.check("capacity", rate[np.isfinite(rate)].max(initial=0), limits.MAX_PACKETS)
    limits.check("delay", delays.max(), limits.MAX_DELAY)
    control_delay = units.in_slots(table.control_delay, slot)
    limits.check("control_delay", control_delay, limits.MAX_DELAY)

    positions = np.full((len(topology.names), 2), np.nan)
    for router, position in topology.positions.items():
        positions[router] = position
    return Network(
        names=tuple(topology.names),
        buffer=_buffers(table.buffer, origin, rate, len(topology.names), slot, assumed),
        origin=origin,
        target=target,
        rate=rate,
        propagation=delays,
        cost=_costs(ports, labels, rate, assumed),
        slot_seconds=slot,
        packet_bytes=table.packet_bytes,
        scale=scale,
        hop_limit=table.hop_limit,
        control_delay=math.ceil(control_delay - 1e-9),
        positions=positions,
    )


def in_packets(rate: Amount, packets_per_bit: float) -> float:
    return rate.value * packets_per_bit if rate.physical else rate.value


def note_rounding(network: Network, assumed: list[str]) -> None:
    """Slotted timing uses whole packets and slots."""
    slowest = int(network.rate.argmin())
    if network.rate[slowest] < 0.5:
        raise InputError(
            f"{network.port_name(slowest)} carries {network.rate[slowest]:.3g} packets a slot, "
            "which rounds to none; set a longer network.slot"
        )
    for what, exact, whole in (
        ("capacity", network.rate, network.capacity),
        ("delay", network.propagation, network.delay),
    ):
        rounded = np.flatnonzero(np.isfinite(exact) & ~np.isclose(exact, whole)).tolist()
        changes = [f"{network.port_name(p)} {exact[p]:.4g} to {whole[p]}" for p in rounded]
        _note(assumed, f"{what} rounded", changes)


def _note(assumed: list[str], what: str, where: Sequence[str], of: int | None = None) -> None:
    if where:
        assumed.append(f"{what}: {'all ports' if len(where) == of else ', '.join(where)}")


def _group_by_port(topology: Topology, assumed: list[str]) -> list[list[Arc]]:
    """Each port's parallel arcs, in Network's order of ports."""
    names = topology.names
    groups: dict[tuple[int, int], list[Arc]] = {}
    for arc in topology.arcs:
        if arc.origin != arc.target:
            groups.setdefault((arc.origin, arc.target), []).append(arc)
            groups.setdefault((arc.target, arc.origin), [])
    if not groups:
        raise InputError("the network has no links")
    limits.check("links", len(groups) // 2, limits.MAX_LINKS)
    loops = dict.fromkeys(names[arc.origin] for arc in topology.arcs if arc.origin == arc.target)
    _note(assumed, "self-loops removed", list(loops))
    parallel = [
        f"{names[a]} -> {names[b]} ({len(arcs)})" for (a, b), arcs in groups.items() if arcs[1:]
    ]
    _note(assumed, "parallel links merged (capacities added, longest delay, least cost)", parallel)
    one_way = [(a, b) for (a, b), arcs in groups.items() if not arcs]
    for a, b in one_way:
        groups[a, b] = [arc._replace(origin=a, target=b) for arc in groups[b, a]]
    mirrored = [f"{names[a]} -> {names[b]}" for a, b in one_way]
    _note(assumed, "not listed, so the same as the other direction", mirrored)
    return list(groups.values())


def _capacities(
    ports: list[list[Arc]], labels: list[str], default: Amount | None, assumed: list[str]
) -> list[list[Amount]]:
    if default is None:
        known = [arc.capacity for arcs in ports for arc in arcs if arc.capacity]
        if known:
            default = sorted(known)[(len(known) - 1) // 2]
            value = f"{default.value / 1e6:g} Mbit/s" if default.physical else f"{default.value:g}"
            used = f"the median, {value}"
        else:
            default = Amount(DEFAULT_CAPACITY, physical=False)
            used = f"{DEFAULT_CAPACITY} packets a slot"
        lacking = [
            label
            for label, arcs in zip(labels, ports, strict=True)
            if not all(arc.capacity for arc in arcs)
        ]
        _note(assumed, f"capacity not given, so {used}", lacking, len(ports))
    return [[arc.capacity or default for arc in arcs] for arcs in ports]


def _slot_and_scale(
    capacities: list[list[Amount]], table: NetworkTable, assumed: list[str]
) -> tuple[float, float]:
    """Unless the user fixes them, the smallest whole capacities that keep the links' ratios."""
    bits = np.array([sum(each.value for each in port if each.physical) for port in capacities])
    per_second = bits[bits > 0] / (8 * table.packet_bytes)
    if table.slot or not len(per_second):
        return table.slot or DEFAULT_SLOT_SECONDS, table.scale or 1.0

    ratios = per_second / per_second.min()
    slowest = max(1, math.ceil(DEFAULT_CAPACITY / np.median(ratios)))
    while np.abs(nearest(ratios * slowest) / (ratios * slowest) - 1).max() >= ROUNDING_ERROR:
        slowest += 1
    scaled_slot = float(slowest / per_second.min())
    scale = table.scale or min(1.0, scaled_slot / DEFAULT_SLOT_SECONDS)
    slot = scaled_slot / scale
    assumed.append(
        f"slot not given, so {slot * 1e3:.4g} ms at scale {scale:.4g}: the slowest link carries "
        f"{slowest} packets a slot, and rates, demands and buffers shrink together"
    )
    return slot, scale


def _delays(
    topology: Topology,
    ports: list[list[Arc]],
    labels: list[str],
    default: Amount | None,
    slot: float,
    assumed: list[str],
) -> Floats:
    slots: list[float | None] = []
    from_distance = []
    for label, arcs in zip(labels, ports, strict=True):
        stated = [arc.delay for arc in arcs if arc.delay] or ([default] if default else [])
        if stated:
            slots.append(max(units.in_slots(delay, slot) for delay in stated))
        elif (kilometres := _kilometres(topology, arcs[0])) is not None:
            slots.append(kilometres / FIBRE_KM_PER_SECOND / slot)
            from_distance.append(label)
        else:
            slots.append(None)
    _note(assumed, "delay not given, so from distance at 200 km/ms", from_distance, len(ports))
    usual = statistics.median([delay for delay in slots if delay is not None] or [1.0])
    lacking = [label for label, delay in zip(labels, slots, strict=True) if delay is None]
    _note(assumed, f"neither delay nor distance given, so {usual:.3g} slots", lacking, len(ports))
    return np.array([usual if delay is None else delay for delay in slots], float)


def _kilometres(topology: Topology, arc: Arc) -> float | None:
    ends = [topology.positions[end] for end in arc[:2] if end in topology.positions]
    if arc.kilometres is not None or not topology.geographic or len(ends) < 2:
        return arc.kilometres
    (lon_a, lat_a), (lon_b, lat_b) = np.radians(ends)
    cosine = np.sin(lat_a) * np.sin(lat_b) + np.cos(lat_a) * np.cos(lat_b) * np.cos(lon_a - lon_b)
    return EARTH_RADIUS_KM * math.acos(min(1.0, max(-1.0, cosine)))


def _costs(ports: list[list[Arc]], labels: list[str], rate: Floats, assumed: list[str]) -> Ints:
    largest = rate[np.isfinite(rate)].max(initial=0)
    costs = np.minimum(nearest(largest / rate), 65535).astype(np.int32)
    lacking = []
    for port, arcs in enumerate(ports):
        if stated := [arc.cost for arc in arcs if arc.cost]:
            costs[port] = min(stated)
        else:
            lacking.append(labels[port])
    _note(assumed, "cost not given, so the largest capacity / its own", lacking, len(ports))
    return costs


def _buffers(
    stated: Amount | None, origin: Ints, rate: Floats, routers: int, slot: float, assumed: list[str]
) -> Ints:
    if stated and not stated.physical:
        packets = np.full(routers, stated.value)
    elif np.isinf(rate).any():
        raise InputError("network.buffer: with unlimited links, give it in packets")
    else:
        slots = stated.value / slot if stated else DEFAULT_BUFFER_SLOTS
        packets = nearest(np.bincount(origin, rate, routers) * slots)
        assumed.append(
            f"buffer {'is' if stated else 'not given, so'} {slots:.4g} slots at each router's "
            f"port rates: {packets.min():.0f} to {packets.max():.0f} packets"
        )
    limits.check("buffer", packets.max(), limits.MAX_PACKETS)
    return packets.astype(np.int32)
