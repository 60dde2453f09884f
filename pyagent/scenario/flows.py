"""Resolve the [traffic] table against a network."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from pyagent import limits
from pyagent.arrays import Floats, Ints
from pyagent.errors import InputError, unknown
from pyagent.scenario import paths, units
from pyagent.scenario.assumptions import Assumptions
from pyagent.scenario.links import in_packets
from pyagent.scenario.model import NEVER, Network, Tcp, Traffic
from pyagent.scenario.readers import read_demands
from pyagent.scenario.schema import FlowTable, TrafficTable
from pyagent.scenario.topology import Demand


class Endpoints:
    """Looks up the routers that a scenario names, and checks that traffic can pass."""

    def __init__(self, network: Network) -> None:
        self._names = network.names
        self._numbers = {name: number for number, name in enumerate(network.names)}
        self.part = paths.components(network)

    def router(self, name: str | int, place: str) -> int:
        if isinstance(name, int) and 0 <= name < len(self._names):
            return name
        if not isinstance(name, str) or name not in self._numbers:
            raise InputError(f"{place}: {unknown('router', str(name), self._names)}")
        return self._numbers[name]

    def pair(self, source: str | int, destination: str | int, place: str) -> tuple[int, int]:
        start, end = self.router(source, place), self.router(destination, place)
        if start == end:
            raise InputError(f"{place}: {source!r} is both source and destination")
        if self.part[start] != self.part[end]:
            raise InputError(f"{place}: {destination!r} is unreachable from {source!r}")
        return start, end


def resolve_traffic(
    table: TrafficTable,
    network: Network,
    included: Sequence[Demand],
    folder: Path,
    assumed: Assumptions,
) -> tuple[Traffic, bool]:
    """The traffic before any load is applied, and whether a rate is given in packets a slot.

    `included` holds the network source's own demands.
    """
    ends = Endpoints(network)
    arrivals = [
        (task.slot, *ends.pair(task.source, task.to, f"traffic.arrivals[{index}]"), task.size)
        for index, task in enumerate(table.arrivals)
    ]
    listed = [
        ends.pair(flow.source, flow.to, f"traffic.flows[{index}]")
        for index, flow in enumerate(table.flows)
    ]
    listed_means = [in_packets(flow.mean, _packets_per_bit(network)) for flow in table.flows]

    series, counts_packets = _matrices(table, network, ends, included, folder, assumed)
    counts_packets |= any(flow.mean.value and not flow.mean.physical for flow in table.flows)
    entries = np.argwhere(series.any(axis=0))
    source, destination = np.concatenate([np.reshape(listed, (-1, 2)), entries]).T.astype(np.int32)
    means = np.hstack(
        [np.tile(listed_means, (len(series), 1)), series[:, entries[:, 0], entries[:, 1]]]
    )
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
    traffic = Traffic(
        arrivals=np.array(sorted(arrivals, key=lambda task: task[0]), np.int32).reshape(-1, 4),
        source=source.copy(),
        destination=destination.copy(),
        means=means[earlier:],
        burst=np.array([flow.burst for flow in table.flows], bool),
        windows=_windows(table.flows, network.slot_seconds),
        on_off=on_off,
        tcp=Tcp(**table.tcp.model_dump()) if table.tcp else None,
        earlier_means=means[:earlier] if earlier else None,
    )
    return traffic, counts_packets


def _windows(flows: Sequence[FlowTable], slot: float) -> Ints | None:
    if not any(flow.start or flow.stop for flow in flows):
        return None
    windows = np.tile(np.array([0, NEVER], np.int32), (len(flows), 1))
    for index, flow in enumerate(flows):
        for end, span in enumerate((flow.start, flow.stop)):
            if span:
                limits.check(
                    f"traffic.flows[{index}]", units.in_slots(span, slot), limits.MAX_SLOTS
                )
                windows[index, end] = round(units.in_slots(span, slot))
        if windows[index, 1] <= windows[index, 0]:
            raise InputError(
                f"traffic.flows[{index}]: it must stop at least a slot after it starts"
            )
    return windows


def gravity(network: Network, seed: int) -> Floats:
    """[source, destination], summing to 1. Masses are port capacities times a random factor.

    Where there are hosts, only they send and receive.
    """
    rates = np.where(np.isinf(network.rate), network.capacity, network.rate)
    capacity = np.bincount(network.origin, rates, network.routers)
    if network.is_host.sum() > 1:
        capacity *= network.is_host
    sends, receives = capacity * np.random.default_rng(seed).uniform(0.5, 1.5, (2, network.routers))
    part = paths.components(network)
    matrix = np.outer(sends, receives) * (part[:, None] == part)
    np.fill_diagonal(matrix, 0)
    if not matrix.any():
        raise InputError("traffic.matrix: no host can reach another")
    return np.asarray(matrix / matrix.sum())


def _packets_per_bit(network: Network) -> float:
    return network.scale * network.slot_seconds / (8 * network.packet_bytes)


def _matrices(
    table: TrafficTable,
    network: Network,
    ends: Endpoints,
    included: Sequence[Demand],
    folder: Path,
    assumed: Assumptions,
) -> tuple[Floats, bool]:
    """[period, source, destination] packets a slot, and whether any is given so."""
    if table.matrix is None:
        return np.zeros((1, network.routers, network.routers)), False
    if table.matrix == "gravity":
        assumed.briefs.append("made-up traffic, by the gravity model")
        if parts := ends.part.max():
            assumed.add(f"the network has {parts + 1} parts; traffic stays within each")
        return gravity(network, table.matrix_seed)[None], False
    sources: Iterable[tuple[str, Sequence[Demand]]]
    if table.matrix == "included":
        if not included:
            raise InputError("traffic.matrix: the network's source includes no demands")
        sources = [("the source's demands", included)]
    else:
        files = [table.matrix] if isinstance(table.matrix, str) else table.matrix
        limits.check("entries in the series", len(files) * network.routers**2, limits.MAX_SERIES)
        sources = ((file, read_demands(folder / file)) for file in files)
    series, counts_packets = [], False
    for place, demands in sources:
        series.append(_matrix(demands, network, ends, place, assumed))
        counts_packets |= any(rate.value and not rate.physical for *_, rate in demands)
    return np.stack(series), counts_packets


def _matrix(
    demands: Sequence[Demand], network: Network, ends: Endpoints, place: str, assumed: Assumptions
) -> Floats:
    matrix = np.zeros((network.routers, network.routers))
    per_bit = _packets_per_bit(network)
    local = repeated = 0
    for source, destination, rate in demands:
        start, end = ends.router(source, place), ends.router(destination, place)
        if rate.value > 0 and start == end:
            local += 1
        elif rate.value > 0:
            pair = ends.pair(source, destination, place)
            repeated += matrix[pair] > 0
            matrix[pair] += in_packets(rate, per_bit)
    if local:
        assumed.add(f"{place}: {local} demands from a router to itself left out")
    if repeated:
        assumed.add(f"{place}: {repeated} demands for a pair already listed were added to it")
    if not matrix.any():
        raise InputError(f"{place}: there is no demand above 0")
    return matrix
