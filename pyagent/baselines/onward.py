"""Turn ports' costs into cost tables, and work out again only what has changed enough.

The cost onward from a port is its `own` cost, the `near` cost of the best port at the next router,
and the shortest path on the `far` costs from there.
"""

from collections.abc import Sequence
from typing import ClassVar, NamedTuple

import numpy as np

from pyagent import simd
from pyagent.arrays import Floats, Ints, Records
from pyagent.baselines.shortest import distance_table, find_distances
from pyagent.jit import inline
from pyagent.policy import CostTable, Observation, Table, TableRouter
from pyagent.policy.class_costs import CLASS_TERMS
from pyagent.policy.cost_tables import FAR, TERMS, CostTables
from pyagent.policy.records import record

COSTS = record(
    singles="own near far"
    " choice"  # the most that a second way on from the next router takes off the cost onward
    " uphill"  # on top, where the next router is no nearer to the destination
    " packets"  # that the port carries in a slot, which is how much an error here matters
)
# A part of the table is worked out again once the packets that it has misled, each by the cost of
# an idle link, are this many for each of its cells. So a small network's is always up to date.
MISLED_PER_CELL = 1 / 1500
# Past so many routers a cell costs more: paths take more sweeps, and the table outgrows the cache.
SMALL_NETWORK = 40


class Onward(NamedTuple):
    router_ports: Ints
    target: Ints
    unit: float
    """The mean cost of an idle link."""
    terms: Records
    """[net, port] TERMS"""
    costs: Records
    """[port] COSTS, of the network that is being worked on."""
    table: Floats
    """[net, port, destination]. With costs by class, here and below each of a network's classes
    counts as a network."""
    distance: Floats
    """[net, router, destination]"""
    used: Floats
    """[net, FAR_USED or NEAR_USED or OWN_USED, port] the costs that the table was made from."""
    misled: Floats
    """[net, router] packets, since the rows into it were made. The last is the distances'."""


FAR_USED, NEAR_USED, OWN_USED = range(3)


class OnwardRouter(TableRouter):
    """Fills a batch's cost tables in place, in either timing."""

    has_class_costs: ClassVar[bool] = False
    """Whether it fills a table for each class, where there are classes."""

    def reset(self, seeds: Sequence[int]) -> None:
        super().reset(seeds)
        network, nets = self.network, len(seeds)
        classes = len(self.scenario.traffic.classes) * self.has_class_costs
        distance, tables = distance_table(network), nets * max(1, classes)
        self.onward = Onward(
            network.router_ports,
            network.target,
            float(self.scenario.transit.mean()),
            np.zeros((nets, network.ports), TERMS),
            np.zeros(network.ports, COSTS),
            np.empty((tables, network.ports, distance.shape[1]), np.float32),
            np.empty((tables, *distance.shape), np.float32),
            np.zeros((tables, 3, network.ports), np.float32),
            np.full((tables, network.routers + 1), np.inf, np.float32),
        )
        self.class_terms = np.zeros((nets, classes, network.ports), CLASS_TERMS)
        rows = self.onward.table.reshape(nets, -1, distance.shape[1])
        self._tables = CostTables(rows, self.onward.terms, self.class_terms if classes else None)
        self._last_slot = -1

    def update(self, observation: Observation, elapsed: int) -> None:
        """Take in the news of `elapsed` slots, and call `refresh` for each network."""
        raise NotImplementedError

    def tables(self, observation: Observation) -> CostTables:
        self.update(observation, max(1, observation.slot - self._last_slot))
        self._last_slot = observation.slot
        return self._tables

    def table(self, observation: Observation) -> CostTable:
        return self.tables(observation).first(self.network.routers)

    def only_table(self, observation: Observation) -> Table | CostTables:
        if type(self).table is not OnwardRouter.table:
            return super().only_table(observation)
        return self.tables(observation)  # which needs no checking


@inline
def refresh(onward: Onward, net: int, elapsed: int) -> None:
    """Bring a network's table up to date with `onward.costs`."""
    costs, used, misled = onward.costs, onward.used[net], onward.misled[net]
    routers, scale = len(onward.router_ports), np.float32(elapsed / onward.unit)
    for index, port in enumerate(costs):
        # An idle port counts a little too, so that its failure or repair is always noticed.
        weight = scale * (port.packets + np.float32(0.01))
        misled[routers] += weight * abs(port.far - used[FAR_USED, index])
        misled[onward.target[index ^ 1]] += weight * abs(port.near - used[NEAR_USED, index])
        misled[onward.target[index]] += weight * abs(port.own - used[OWN_USED, index])
    per_row = MISLED_PER_CELL * routers * max(1, routers / SMALL_NETWORK)
    is_new = misled[routers] >= per_row * len(costs)
    if is_new:
        misled[routers] = 0
        for index in range(len(costs)):
            used[FAR_USED, index] = costs[index].far
        find_distances(onward.router_ports, onward.target, used[FAR_USED], onward.distance[net])
    for router, ports in enumerate(onward.router_ports):
        degree = 0
        while degree < len(ports) and ports[degree] >= 0:
            degree += 1
        if is_new or misled[router] >= per_row * degree:
            misled[router] = 0
            _fill_rows_into(onward, net, router, ports[:degree])


@inline
def _fill_rows_into(onward: Onward, net: int, router: int, ports: Ints) -> None:
    """The rows of the ports that lead to `router`, whose own ports are `ports`.

    Each step works on a vector of destinations. `best` and `second` are the two cheapest ways on
    from the router, and `back ^ 1` is the port that comes in where `back` goes out.
    """
    distance, table, costs = onward.distance[net], onward.table[net], onward.costs
    nothing, no_way = simd.each(0), simd.each(FAR)
    for first in range(0, len(distance), simd.LANES):
        best = second = no_way
        for port in ports:
            through = simd.each(costs[port].near) + simd.load(distance, onward.target[port], first)
            best, second = simd.least(best, through), simd.least(second, simd.most(best, through))
        here = simd.load(distance, router, first)
        for back in ports:
            inward, behind = costs[back ^ 1], simd.load(distance, onward.target[back], first)
            way_back = simd.each(costs[back].near) + behind
            bonus = simd.most(nothing, simd.each(inward.choice) - (second - best))
            # The way back does not count as a way on. So if it is the best, take the second.
            cost = simd.if_less(best, way_back, best, second)
            # If it is neither, the packet will have a choice there, which earns the bonus.
            cost = simd.if_less(second, way_back, best - bonus, cost) + simd.each(inward.own)
            # A step that brings the destination no nearer costs more.
            cost = simd.if_less(here, behind, cost, cost + simd.each(inward.uphill))
            simd.store(table, back ^ 1, first, simd.least(cost, no_way))
    for back in ports:
        table[back ^ 1, router] = onward.used[net, OWN_USED, back ^ 1] = costs[back ^ 1].own
        onward.used[net, NEAR_USED, back] = costs[back].near
