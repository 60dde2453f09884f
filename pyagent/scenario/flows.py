"""Resolve the [traffic] table against a network."""

from collections.abc import Sequence

import numpy as np

from pyagent import limits
from pyagent.arrays import Floats, Ints
from pyagent.errors import InputError, unknown
from pyagent.scenario import paths, units
from pyagent.scenario.assumptions import Assumptions
from pyagent.scenario.classes import class_number, matrix_shares, resolve_classes
from pyagent.scenario.inputs import Inputs
from pyagent.scenario.model import Streams, Traffic, TrafficClass
from pyagent.scenario.network import NEVER, Network
from pyagent.scenario.schema import FlowTable
from pyagent.scenario.streams import resolve_streams
from pyagent.scenario.units import Amount


class Endpoints:
    """Looks up the routers that a scenario names, and checks that traffic can pass."""

    def __init__(self, network: Network) -> None:
        self._names = network.names
        self._numbers = {name: number for number, name in enumerate(network.names)}
        self.part = paths.components(network)

    def router(self, name: str, place: str) -> int:
        if name not in self._numbers:
            raise InputError(f"{place}: {unknown('router', name, self._names)}")
        return self._numbers[name]

    def pair(self, source: str, destination: str, place: str) -> tuple[int, int]:
        start, end = self.router(source, place), self.router(destination, place)
        if start == end:
            raise InputError(f"{place}: {source!r} is both source and destination")
        if self.part[start] != self.part[end]:
            raise InputError(f"{place}: {destination!r} is unreachable from {source!r}")
        return start, end


def resolve_traffic(inputs: Inputs, network: Network, assumed: Assumptions) -> Traffic:
    """The traffic before any load is applied."""
    table, ends, timing = inputs.file.traffic, Endpoints(network), inputs.file.run.timing
    flows = {f"traffic.flows[{index}]": flow for index, flow in enumerate(table.flows)}
    flows |= _flows_of_files(inputs, network)
    classes = resolve_classes(table.classes, network, timing, assumed)
    if not classes and any(flow.deadline for flow in flows.values()):
        classes = (TrafficClass("streams"),)

    arrivals = []
    for index, task in enumerate(table.arrivals):
        place = f"traffic.arrivals[{index}]"
        class_ = class_number(task.class_, classes, place)
        arrivals.append((task.slot, *ends.pair(task.source, task.to, place), task.size, class_))
    listed = [
        (*ends.pair(flow.source, flow.to, place), class_number(flow.class_, classes, place))
        for place, flow in flows.items()
    ]
    sizes = [(classes and classes[at].packet_bytes) or network.packet_bytes for *_, at in listed]
    streams = resolve_streams(flows, sizes, network, timing == "slotted")
    listed_means = _listed_means(list(flows.values()), sizes, streams, network)

    # A matrix's entry is a flow for each class that has a share.
    series, shares = _series(inputs, network, ends, assumed), matrix_shares(table.classes)
    entries = np.argwhere(np.expand_dims(series.any(axis=0), 2) & (shares > 0))
    columns = np.concatenate([np.reshape(listed, (-1, 3)), entries]).T.astype(np.int32)
    source, destination, flow_class = (column.copy() for column in columns)
    matrix_means = series[:, entries[:, 0], entries[:, 1]] * shares[entries[:, 2]]
    means = np.hstack([np.tile(listed_means, (len(series), 1)), matrix_means])
    earlier = min(len(series) - 1, max(1, int(len(series) * table.train_share)))
    if earlier:
        assumed.add(
            f"series of {len(series)} matrices: the first {earlier} are for training and tuning; "
            "the rest share each run equally"
        )

    on_off = None
    if table.on_off:
        on, off = (
            units.in_slots(span, network.slot_seconds)
            for span in (table.on_off.on, table.on_off.off)
        )
        if min(on, off) < 1 or off > 1000 * on:
            raise InputError("traffic.on_off: each must last a slot or more, and off <= 1000 x on")
        on_off = on, off
    return Traffic(
        arrivals=np.array(sorted(arrivals, key=lambda task: task[0]), np.int32).reshape(-1, 5),
        source=source,
        destination=destination,
        means=means[earlier:],
        burst=np.array([flow.burst for flow in flows.values()], bool),
        windows=_windows(flows, network.slot_seconds),
        on_off=on_off,
        tcp=inputs.tcp,
        earlier_means=means[:earlier] if earlier else None,
        classes=classes,
        flow_class=flow_class if classes else None,
        streams=streams,
    )


def _flows_of_files(inputs: Inputs, network: Network) -> dict[str, FlowTable]:
    """The demands that a file gives a start, a stop or a period, each by its place."""
    flows, classes = {}, inputs.file.traffic.classes
    for (stated, source, destination, rates), unit in inputs.matrices:
        for at, keys in enumerate(stated.flow_keys or ()):
            if not rates[0, at]:
                continue
            usual = {"mean": Amount(rates[0, at]).or_in(unit)}
            flows[f"{stated.place}, demand {at + 1}"] = FlowTable.model_construct(
                source=network.names[source[at]],
                to=network.names[destination[at]],
                # A stream is urgent, unless its row says otherwise.
                **({"class_": classes[0].name if classes else None} if "period" in keys else usual)
                | keys,
            )
    return flows


def _listed_means(
    flows: Sequence[FlowTable],
    packet_bytes: Sequence[int],
    streams: Streams | None,
    network: Network,
) -> Floats:
    """[listed flow] in packets of the network's size. A mean in packets counts the flow's own."""
    means = np.zeros(len(flows))
    for at, (flow, size) in enumerate(zip(flows, packet_bytes, strict=True)):
        if flow.mean:
            own = units.in_packets(flow.mean, size, network.scale * network.slot_seconds)
            means[at] = own * (size / network.packet_bytes)
    if streams:
        worth = streams.size * streams.packet_bytes / network.packet_bytes
        means[streams.flow] = worth / streams.period
    return means


def _windows(flows: dict[str, FlowTable], slot: float) -> Ints | None:
    if not any(flow.start or flow.stop for flow in flows.values()):
        return None
    windows = np.tile(np.array([0, NEVER], np.int32), (len(flows), 1))
    for window, (place, flow) in zip(windows, flows.items(), strict=True):
        for end, span in enumerate((flow.start, flow.stop)):
            if span:
                limits.check(place, units.in_slots(span, slot), limits.MAX_SLOTS)
                window[end] = round(units.in_slots(span, slot))
        if window[1] <= window[0]:
            raise InputError(f"{place}: it must stop at least a slot after it starts")
    return windows


def gravity(network: Network, seed: int, junctions: Sequence[int]) -> Floats:
    """[source, destination], summing to 1. Masses are port capacities times a random factor.

    Where there are hosts, only they send and receive.
    """
    rates = np.where(np.isinf(network.rate), network.capacity, network.rate)
    capacity = np.bincount(network.origin, rates, network.routers)
    capacity[list(junctions)] = 0
    if network.is_host.sum() > 1:
        capacity *= network.is_host
    sends, receives = capacity * np.random.default_rng(seed).uniform(0.5, 1.5, (2, network.routers))
    part = paths.components(network)
    matrix = np.outer(sends, receives) * (part[:, None] == part)
    np.fill_diagonal(matrix, 0)
    if not matrix.any():
        raise InputError("traffic.matrix: no host can reach another")
    return np.asarray(matrix / matrix.sum())


def _in_packets(rate: Amount, network: Network) -> float:
    return units.in_packets(rate, network.packet_bytes, network.scale * network.slot_seconds)


def _series(inputs: Inputs, network: Network, ends: Endpoints, assumed: Assumptions) -> Floats:
    """[period, source, destination] packets a slot."""
    if inputs.is_gravity:
        assumed.briefs.append("made-up traffic, by the gravity model")
        if parts := ends.part.max():
            assumed.add(f"the network has {parts + 1} parts; traffic stays within each")
        return gravity(network, inputs.file.traffic.matrix_seed, inputs.topology.junctions)[None]
    series = []
    for (stated, source, destination, rates), unit in inputs.matrices:
        if stated.flow_keys:
            continue
        cut_off = rates.any(axis=0) & (ends.part[source] != ends.part[destination])
        for at in np.flatnonzero(cut_off):
            ends.pair(network.names[source[at]], network.names[destination[at]], stated.place)
        matrices = np.zeros((len(rates), network.routers, network.routers))
        periods = np.arange(len(rates))[:, None]
        np.add.at(matrices, (periods, source, destination), rates * _in_packets(unit, network))
        series.append(matrices)
    return np.concatenate(series or [np.zeros((1, network.routers, network.routers))])
