"""Routers whose weighted next hops change only when OSPF would reconverge."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import ClassVar

import numpy as np

from pyagent.arrays import Array, Bools, Floats, Ints
from pyagent.policy import Observation, Split, Table, TableRouter
from pyagent.scenario import paths
from pyagent.scenario.model import Scenario
from pyagent.scenario.network import Network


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


class StaticRouter(TableRouter):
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
        super().reset(seeds)
        self._tables.reset(len(seeds))
        self._table = Table(self._tables.intact, self.split, is_static=True)
        self._convergences = 0

    def route(self, observation: Observation) -> Ints:
        return self.draw(observation, self._tables.update(observation), self.split)

    def table(self, observation: Observation) -> Table:
        if observation.convergences != self._convergences:
            self._convergences = observation.convergences
            self._table = self._table._replace(weights=self._tables.update(observation)[0])
        return self._table


class FirstShortestPath(StaticRouter):
    """OSPF's own choice: among equal costs, the link that is listed first."""

    split = Split.CONNECTION

    def weights(self, up: Bools) -> Array:
        chosen = paths.ospf_ports(self.network, up)[self.network.origin]
        return np.asarray(chosen == np.arange(self.network.ports)[:, None])


class Ecmp(StaticRouter):
    """One of OSPF's equal-cost next hops for each flow, by a hash salted for each router."""

    split = Split.FLOW

    def weights(self, up: Bools) -> Array:
        return paths.on_shortest_path(self.network, np.where(up, self.network.cost, np.inf))


class Spray(Ecmp):
    """One of them at random for each task."""

    split = Split.FLOWLET
