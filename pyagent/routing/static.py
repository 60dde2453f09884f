"""Routers whose weighted next hops change only when OSPF would reconverge."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import ClassVar

import numpy as np

from pyagent.arrays import Array, Bools, Floats, Ints, Records
from pyagent.jit import inline, kernel
from pyagent.scenario import paths
from pyagent.scenario.model import Network, Scenario
from pyagent.sim.policy import Observation, Router, Split, Table
from pyagent.sim.seeds import episode_of
from pyagent.sim.state import NO_ROUTE


class ConvergedTables:
    """A table that depends on which links are up, kept for each network as OSPF converges."""

    def __init__(self, network: Network, compute: Callable[[Bools], Array]) -> None:
        self._all_up, self._compute = np.ones(network.ports, bool), compute

    @cached_property
    def intact(self) -> Floats:
        return np.ascontiguousarray(self._compute(self._all_up), np.float32)

    def reset(self, networks: int) -> None:
        self._up = np.tile(self._all_up, (networks, 1))
        self._tables = self.intact[None]
        self._convergences = 0

    def update(self, observation: Observation) -> Floats:
        """[net, ...], or [1, ...] while all are the same. A change makes a new array."""
        if observation.convergences != self._convergences:
            self._convergences = observation.convergences
            self._tables = np.broadcast_to(self._tables, (len(self._up), *self.intact.shape)).copy()
            for net in np.flatnonzero((observation.converged_up != self._up).any(axis=1)):
                up = self._up[net] = observation.converged_up[net]
                self._tables[net] = self.intact if up.all() else self._compute(up)
        return self._tables


class StaticRouter(Router):
    fixed_routes = True
    split: ClassVar[Split]

    def __init__(self, scenario: Scenario) -> None:
        super().__init__(scenario)
        self._tables = ConvergedTables(self.network, self.weights)

    def weights(self, up: Bools) -> Array:
        """[port, destination] over the ports that are `up`."""
        raise NotImplementedError

    def tune(self) -> None:
        self.reset([0])

    def reset(self, seeds: Sequence[int]) -> None:
        self._seeds = hash_salts(seeds)
        self._tables.reset(len(seeds))
        self._table = Table(self._tables.intact, self.split)
        self._convergences = 0

    def route(self, observation: Observation) -> Ints:
        tables = self._tables.update(observation)
        return pick_hops(
            self.network, observation.tasks, tables, self._seeds, self.split == Split.FLOW
        )

    def table(self, observation: Observation) -> Table:
        if observation.convergences != self._convergences:
            self._convergences = observation.convergences
            self._table = Table(self._tables.update(observation)[0], self.split)
        return self._table


class Ecmp(StaticRouter):
    """One of OSPF's equal-cost next hops for each flow, by a hash salted for each router."""

    split = Split.FLOW

    def weights(self, up: Bools) -> Array:
        return paths.on_shortest_path(self.network, np.where(up, self.network.cost, np.inf))


class Spray(Ecmp):
    """One of them at random for each task."""

    split = Split.FLOWLET


def hash_salts(seeds: Sequence[int]) -> Ints:
    """[net] from a policy's seeds: the episodes' own, with which ns-3 salts its hash too."""
    return np.array([episode_of(seed) for seed in seeds], np.int64)


def pick_hops(
    network: Network, tasks: Records, tables: Floats, seeds: Ints, per_flow: bool
) -> Ints:
    """[task] next hops drawn from `tables` [net or 1, port, destination]."""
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
        weights = tables[task.net if len(tables) > 1 else 0, :, task.destination]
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
