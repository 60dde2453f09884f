"""Forwarding tables, and drawing tasks' next hops from them."""

import enum
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pyagent import wire
from pyagent.arrays import Floats, Ints, Records
from pyagent.jit import inline, kernel
from pyagent.policy.records import NO_ROUTE
from pyagent.scenario.network import Network
from pyagent.seeds import episode_of


class Split(enum.IntEnum):
    """What keeps to one next hop where a table has several."""

    FLOWLET = wire.SPLITS.index("flowlet")
    """UDP is split by packet. A TCP connection takes a new path after a pause."""
    FLOW = wire.SPLITS.index("flow")
    """Each source and destination, and each TCP connection, by a hash."""
    CONNECTION = wire.SPLITS.index("connection")
    """UDP is split by packet, and TCP by a hash."""


class Table(NamedTuple):
    """Weighted next hops."""

    weights: Floats
    """[port, destination], or [source, port, destination]; any scale, and not negative."""
    split: Split = Split.FLOWLET
    is_static: bool = False
    """Whether it holds until a link changes or OSPF reconverges, so that ns-3 need not ask."""


def hash_salts(seeds: Sequence[int]) -> Ints:
    """[net] from a policy's seeds: the episodes' own, with which ns-3 salts its hash too."""
    return np.array([episode_of(seed) for seed in seeds], np.int64)


def pick_hops(
    network: Network, tasks: Records, tables: Floats, seeds: Ints, per_flow: bool
) -> Ints:
    """[task] next hops drawn from `tables` [net or 1, source or 1, port, destination]."""
    hops = np.empty(len(tasks), np.int32)
    _pick(tasks, tables, seeds, per_flow, network.router_ports, network.target, hops)
    return hops


@kernel
def _pick(
    tasks: Records,
    tables: Floats,
    seeds: Ints,
    per_flow: bool,
    router_ports: Ints,
    target: Ints,
    hops: Ints,
) -> None:
    for at, task in enumerate(tasks):
        net, source = task.net * (len(tables) > 1), task.source * (tables.shape[1] > 1)
        weights = tables[net, source, :, task.destination]
        key = (task.source << 16) + task.destination if per_flow else (task.number << 8) + task.hops
        draw = _uniform(key, (seeds[task.net] << 16) + task.router)
        left = 0.0
        for port in router_ports[task.router]:
            if port < 0:
                break
            left += draw * weights[port]
        hops[at] = NO_ROUTE
        for port in router_ports[task.router]:
            if port < 0 or left < 0:
                break
            if weights[port] > 0:
                hops[at] = target[port]
                left -= weights[port]


@inline
def _uniform(key: int, salt: int) -> float:
    """A hash in [0, 1). It has no state, so a network's draws do not depend on its batch."""
    mixed = np.uint64(key)
    for _ in range(3):
        mixed = (mixed + np.uint64(salt)) * np.uint64(0x9E3779B97F4A7C15)
        mixed ^= mixed >> np.uint64(31)
    return float(mixed >> np.uint64(11)) / 2.0**53
