"""Turn a source's arcs into a Network, and say what had to be assumed on the way."""

import math
import statistics
from dataclasses import replace

import numpy as np

from pyagent import limits
from pyagent.arrays import Bools, Floats, Ints
from pyagent.errors import InputError, unknown
from pyagent.scenario import buffers, paths, scaling, units
from pyagent.scenario.assumptions import Assumptions
from pyagent.scenario.network import NEVER, Network, nearest
from pyagent.scenario.schema import NetworkTable
from pyagent.scenario.topology import Arc, Topology
from pyagent.scenario.units import Amount, Unit

DEFAULT_CAPACITY = 4
FIBRE_KM_PER_SECOND = 200_000
EARTH_RADIUS_KM = 6371


def resolve_network(
    topology: Topology, table: NetworkTable, allowed: scaling.Limits, assumed: Assumptions
) -> Network:
    ports = _group_by_port(topology, assumed)
    labels = [" -> ".join(topology.names[end] for end in arcs[0][:2]) for arcs in ports]
    origin, target = np.array([arcs[0][:2] for arcs in ports], np.int32).T.copy()

    capacities = _capacities(ports, labels, table, _given(topology), assumed)
    stated_delays = _stated_delays(topology, ports, labels, table.delay, assumed)
    port_buffers = np.array(
        [sum(arc.buffer or table.port_buffer or np.inf for arc in arcs) for arcs in ports]
    )
    speeds = np.array(
        [sum(units.in_bits(each, table.packet_bytes) for each in port) for port in capacities]
    )
    slot, scale = table.slot or scaling.USUAL_SLOT_SECONDS, table.scale or 1.0
    rounded = allowed.slotted and table.rounded
    if speeds.any() and not table.slot:
        true = _true_size(
            speeds / (8 * table.packet_bytes),
            origin,
            stated_delays,
            buffers.usual_buffer(table, port_buffers),
        )
        slot, scale = scaling.slot_and_scale(true, table.scale, allowed)
        if not table.scale and (finer := scaling.without_slow_links(true, slot, allowed)):
            (slot, scale), rounded = finer, False
        assumed.add(f"slot not given, so {slot * 1e3:.4g} ms")
    if scale < 1:
        assumed.add(f"speeds, traffic and buffers are shrunk together, to scale {scale:.4g}")
    rate = np.array(
        [
            sum(units.in_packets(each, table.packet_bytes, scale * slot) for each in port)
            for port in capacities
        ]
    )
    delays = _delays(stated_delays, labels, slot, _given(topology), assumed)
    limits.check("capacity", rate[np.isfinite(rate)].max(initial=0), limits.MAX_PACKETS)
    limits.check("delay", float(delays.max()), limits.MAX_DELAY)

    positions = np.full((len(topology.names), 2), np.nan)
    for router, position in topology.positions.items():
        positions[router] = position
    buffer = table.buffer
    if buffer and not buffer.physical and speeds.any():
        buffer = Amount(max(1, round(buffer.value * scale)))
    port_buffers = nearest(port_buffers * (scale if speeds.any() else 1))
    network = Network(
        names=tuple(topology.names),
        buffer=buffers.router_buffers(
            buffer, port_buffers, origin, rate, len(topology.names), slot, assumed
        ),
        is_host=_hosts([*topology.hosts, *table.hosts], topology.names, origin),
        port_buffer=np.minimum(port_buffers, NEVER).astype(np.int32),
        queues=tuple(arcs[0].queue or table.queue for arcs in ports),
        origin=origin,
        target=target,
        rate=rate,
        propagation=delays,
        cost=_costs(ports, labels, rate, assumed),
        slot_seconds=slot,
        packet_bytes=table.packet_bytes,
        scale=scale,
        hop_limit=table.hop_limit,
        drop_late=table.drop_late,
        positions=positions,
        geographic=topology.geographic,
        rounded=rounded,
    )
    if allowed.slotted and set(network.queues) != {"fifo"}:
        network = network.with_fifo_queues()
        what = "stock queue discs need continuous timing, so each is a FIFO of at most 100 ms"
        assumed.add(what, "FIFO in place of stock queue discs")
    timed = any(delay.physical for port in stated_delays for delay in port)
    return replace(
        network,
        control_delay=_control_delay(table.control_delay, network, timed, assumed),
        control_interval=_control_interval(table.control_interval, slot),
    )


def note_rounding(network: Network, assumed: Assumptions) -> None:
    """Slotted timing uses whole packets and slots."""
    slowest = int(network.rate.argmin())
    if network.rounded and network.rate[slowest] < 0.5:
        raise InputError(
            f"{network.port_name(slowest)} carries {network.rate[slowest]:.3g} packets a slot, "
            "which rounds to none; set a longer network.slot, or rounded = false"
        )
    for what, exact, whole in (
        ("capacity", network.rate, network.capacity),
        ("delay", network.propagation, network.delay),
    ):
        rounded = np.flatnonzero(np.isfinite(exact) & ~np.isclose(exact, whole)).tolist()
        changes = [f"{network.port_name(p)} {exact[p]:.4g} to {whole[p]}" for p in rounded]
        is_coarse = not np.allclose(exact[rounded], whole[rounded], rtol=0.25)
        brief = f"{what} rounded to whole slots" if is_coarse and what == "delay" else ""
        assumed.add_for(f"{what} rounded", changes, brief=brief)


def _given(topology: Topology) -> str:
    """For "not given": a value may be there, under a name that was not understood."""
    return "found" if topology.has_unused else "given"


def _group_by_port(topology: Topology, assumed: Assumptions) -> list[list[Arc]]:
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
    assumed.add_for("self-loops removed", list(loops))
    parallel = [
        f"{names[a]} -> {names[b]} ({len(arcs)})" for (a, b), arcs in groups.items() if arcs[1:]
    ]
    assumed.add_for("parallel links merged (capacities added, longest delay, least cost)", parallel)
    one_way = [(a, b) for (a, b), arcs in groups.items() if not arcs]
    for a, b in one_way:
        groups[a, b] = [arc._replace(origin=a, target=b) for arc in groups[b, a]]
    mirrored = [f"{names[a]} -> {names[b]}" for a, b in one_way]
    assumed.add_for("not listed, so the same as the other direction", mirrored)
    return list(groups.values())


def _capacities(
    ports: list[list[Arc]], labels: list[str], table: NetworkTable, given: str, assumed: Assumptions
) -> list[list[Amount]]:
    default = table.capacity
    if default is None:
        known = [arc.capacity for arcs in ports for arc in arcs if arc.capacity]
        if known:
            known.sort(key=lambda each: units.in_bits(each, table.packet_bytes) or each.value)
            default = known[(len(known) - 1) // 2]
            megabits = units.in_bits(default, table.packet_bytes) / 1e6
            used = f"the median, {megabits or default.value:g}{' Mbit/s' * default.physical}"
        else:
            default = Amount(DEFAULT_CAPACITY)
            used = f"{DEFAULT_CAPACITY} packets a slot"
        lacking = [
            label
            for label, arcs in zip(labels, ports, strict=True)
            if not all(arc.capacity for arc in arcs)
        ]
        assumed.add_for(
            f"capacity not {given}, so {used}", lacking, len(ports), f"made-up capacity, {used}"
        )
    return [[arc.capacity or default for arc in arcs] for arcs in ports]


def _true_size(
    rates: Floats, origin: Ints, delays: list[list[Amount]], buffer: Amount | None
) -> scaling.TrueSize:
    """`rates` is [port] packets a second, or 0 where the port has no speed."""
    known = [delay for port in delays for delay in port]
    timed = known and all(delay.physical for delay in known)
    longest = max(delay.value for delay in known) if timed else None
    if not buffer:
        return scaling.TrueSize(rates[rates > 0], longest, None, None)
    by_router = np.bincount(origin, rates)
    usual = float(np.median(by_router[by_router > 0]))
    seconds = buffer.value if buffer.physical else buffer.value / usual
    return scaling.TrueSize(rates[rates > 0], longest, seconds, seconds * usual)


def _stated_delays(
    topology: Topology,
    ports: list[list[Arc]],
    labels: list[str],
    default: Amount | None,
    assumed: Assumptions,
) -> list[list[Amount]]:
    """[port] those of its parallel arcs, or that of its distance, or none."""
    delays, from_distance = [], []
    for label, arcs in zip(labels, ports, strict=True):
        stated = [arc.delay for arc in arcs if arc.delay] or ([default] if default else [])
        if not stated and (kilometres := _kilometres(topology, arcs[0])) is not None:
            stated = [Amount(kilometres / FIBRE_KM_PER_SECOND, Unit.SECONDS)]
            from_distance.append(label)
        delays.append(stated)
    what = f"delay not {_given(topology)}, so from distance at 200 km/ms"
    assumed.add_for(what, from_distance, len(ports), "delays from distance")
    return delays


def _delays(
    stated: list[list[Amount]], labels: list[str], slot: float, given: str, assumed: Assumptions
) -> Floats:
    slots = [max((units.in_slots(each, slot) for each in port), default=None) for port in stated]
    usual = statistics.median([delay for delay in slots if delay is not None] or [1.0])
    lacking = [label for label, delay in zip(labels, slots, strict=True) if delay is None]
    what = f"neither delay nor distance {given}, so {usual:.3g} slots"
    assumed.add_for(what, lacking, len(labels), f"made-up delay, {usual * slot * 1e3:.3g} ms")
    return np.array([usual if delay is None else delay for delay in slots], float)


def _control_interval(stated: Amount | None, slot: float) -> int:
    if stated is None:
        return 1
    slots = units.in_slots(stated, slot)
    if slots <= 0:
        raise InputError("network.control_interval: must be more than 0")
    limits.check("control_interval", slots, limits.MAX_DELAY)
    return max(1, round(slots))


def _control_delay(
    stated: Amount | None, network: Network, timed: bool, assumed: Assumptions
) -> int:
    """Where delays are real times, news takes as long as from the most central router."""
    if stated:
        slots = units.in_slots(stated, network.slot_seconds)
        limits.check("control_delay", slots, limits.MAX_DELAY)
        return math.ceil(slots - 1e-9)
    if not timed:
        return 0
    whole = min(limits.MAX_DELAY, math.ceil(paths.radius(network, network.propagation) - 1e-9))
    time = f"{whole * network.slot_seconds * 1e3:.3g} ms"
    assumed.add(
        f"control delay not given, so {time}: from the most central router to the farthest",
        f"control delay {time}",
    )
    return whole


def _kilometres(topology: Topology, arc: Arc) -> float | None:
    ends = [topology.positions[end] for end in arc[:2] if end in topology.positions]
    if arc.kilometres is not None or not topology.geographic or len(ends) < 2:
        return arc.kilometres
    (lon_a, lat_a), (lon_b, lat_b) = np.radians(ends)
    cosine = np.sin(lat_a) * np.sin(lat_b) + np.cos(lat_a) * np.cos(lat_b) * np.cos(lon_a - lon_b)
    return EARTH_RADIUS_KM * math.acos(min(1.0, max(-1.0, cosine)))


def _costs(ports: list[list[Arc]], labels: list[str], rate: Floats, assumed: Assumptions) -> Ints:
    largest = rate[np.isfinite(rate)].max(initial=0)
    stated = np.array([min((arc.cost for arc in arcs if arc.cost), default=0) for arcs in ports])
    lacking = [label for label, cost in zip(labels, stated, strict=True) if not cost]
    assumed.add_for("OSPF cost is the largest capacity / its own", lacking, len(ports))
    usual = np.minimum(nearest(largest / rate), limits.MAX_COST)
    costs = np.where(stated > 0, stated, usual)
    if (factor := _whole_costs(costs)) != 1:
        assumed.add(f"costs are multiplied by {factor:.4g}, as OSPF needs whole numbers to 65,535")
    return nearest(costs * factor).astype(np.int32)


def _whole_costs(costs: Floats) -> float:
    """The least factor that makes them whole, or else the one that keeps most of their digits."""
    for factor in 1, 2, 4, 10, 100, 1000:
        scaled = costs * factor
        if scaled.max() <= limits.MAX_COST and np.allclose(
            scaled, scaled.round(), rtol=1e-9, atol=0
        ):
            return factor
    return float(limits.MAX_COST / costs.max())


def _hosts(listed: list[str], names: list[str], origin: Ints) -> Bools:
    numbers = {name: number for number, name in enumerate(names)}
    is_host, links = np.zeros(len(names), bool), np.bincount(origin, minlength=len(names))
    for name in listed:
        if name not in numbers:
            raise InputError(f"network.hosts: {unknown('router', name, names)}")
        if links[numbers[name]] != 1:
            raise InputError(
                f"network.hosts: a host has one link, but {name!r} has {links[numbers[name]]}"
            )
        is_host[numbers[name]] = True
    return is_host
