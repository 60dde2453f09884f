"""A router either routes tasks or fills tables. probing.py turns the first kind into the second."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from pyagent.arrays import Array, Floats, Ints
from pyagent.errors import RunError
from pyagent.policy.answers import checked
from pyagent.policy.base import Policy, overrides
from pyagent.policy.cost_tables import CostTable, CostTables
from pyagent.policy.forwarding import Forwarder
from pyagent.policy.observation import Observation
from pyagent.policy.records import OSPF
from pyagent.policy.tables import Split, Table, hash_salts, pick_hops
from pyagent.scenario.network import Network


class Router(Policy):
    """Gives each task its next hop."""

    uses_ospf: ClassVar[bool] = False
    """Whether `route` may answer OSPF, for which the simulator must fill its tables."""
    by_source: ClassVar[bool] = False
    """Whether next hops depend on a task's source, so that a table needs probes from each."""

    def __init_subclass__(cls) -> None:
        # What a built-in parent does in place of `route` would bypass the subclass's own.
        super().__init_subclass__()
        for shortcut in "table", "probe":
            if overrides(cls, "route", shortcut):
                setattr(cls, shortcut, getattr(Router, shortcut))

    def route(self, observation: Observation) -> Array:
        """[task] a neighbour's number for each of `observation.tasks`, or NO_ROUTE."""
        raise NotImplementedError

    def probe(self, observation: Observation) -> Array:
        """As `route`, for tasks that only fill a table, and so will load no queue."""
        return self.route(observation)

    def table(self, observation: Observation) -> Table | CostTable | None:
        """The forwarding table in continuous timing. With None, probes fill it."""
        return None


class TableRouter(Router):
    """Fills a forwarding table once in each control interval. Packets are forwarded by it."""

    def reset(self, seeds: Sequence[int]) -> None:
        self._salts = hash_salts(seeds)
        self._forwarder = Forwarder(self.scenario, len(seeds))
        self._next_tables = 0

    def table(self, observation: Observation) -> Table | CostTable:
        """For the observation's first network. Answer the same object to keep it."""
        raise NotImplementedError

    def tables(self, observation: Observation) -> Table | CostTables:
        """For all of its networks. A Table's weights then begin with an axis for those."""
        nets = range(len(observation.ports))
        tables = [self.table(observation.of_network(net)) for net in nets]
        if costs := [table for table in tables if isinstance(table, CostTable)]:
            if len(costs) < len(tables):
                raise RunError(
                    "the router gave a Table for one network and a CostTable for another"
                )
            return CostTables.of(costs, self.scenario)
        weighted = [table for table in tables if not isinstance(table, CostTable)]
        weights = np.stack([checked_weights(table, self.network) for table in weighted])
        return Table(weights, weighted[0].split)

    def only_table(self, observation: Observation) -> Table | CostTables:
        """For continuous timing, which runs one network."""
        table = self.table(observation)
        return CostTables.of([table], self.scenario) if isinstance(table, CostTable) else table

    def route(self, observation: Observation) -> Array:
        if observation.slot >= self._next_tables:
            self._next_tables = observation.slot + self.network.control_interval
            self._in_force = self.tables(observation)
        if isinstance(self._in_force, CostTables):
            return self._forwarder.next_hops(observation, self._in_force)
        return self.draw(observation, self._in_force.weights, self._in_force.split)

    def draw(self, observation: Observation, weights: Floats, split: Split) -> Ints:
        """`weights` is [net or 1, port, destination], or has a source before the port."""
        by_source = weights.reshape(len(weights), -1, *weights.shape[-2:])
        return pick_hops(
            self.network, observation.tasks, by_source, self._salts, split == Split.FLOW
        )


class SimulatorRouter(Router):
    """Leaves routing to the simulator, which can then run by itself."""

    uses_ospf = True

    def route(self, observation: Observation) -> Array:
        return np.full(len(observation.tasks), OSPF, np.int32)


class NativeRouter(SimulatorRouter):
    """A script's own routing, which is only watched. A scenario file's own is OSPF."""


def leaves_routing(router: Router) -> bool:
    """Whether it is a SimulatorRouter that a subclass has not given decisions of its own."""
    kind = type(router)
    return kind.route is SimulatorRouter.route and kind.table.__module__.startswith("pyagent.")


def checked_weights(table: Table, network: Network) -> Floats:
    by_source = np.ndim(table.weights) == 3
    shape = (network.routers,) * by_source + (network.ports, network.routers)
    weights = checked(table.weights, shape, "router").astype(np.float32, copy=False)
    if not (weights.min() >= 0 and weights.max() < 1e30):
        raise RunError("the router's table has a weight that is negative, infinite or NaN")
    return weights
