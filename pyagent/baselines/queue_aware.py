"""Shortest paths on costs that grow with queue length and buffer fill. It learns nothing."""

from typing import Any, NamedTuple

import numpy as np

from pyagent.arrays import Floats, Ints, Records
from pyagent.baselines.link_costs import by_network, downhill_weights
from pyagent.baselines.shortest import FAR, distance_table, find_distances
from pyagent.jit import inline, kernel
from pyagent.policy import Observation, Table, TableRouter
from pyagent.policy.ports import leads_on
from pyagent.policy.records import NO_ROUTE, NONE
from pyagent.scenario.model import Scenario


class Tuning(NamedTuple):
    """A link costs its delay, plus these slots of delay for each unit of..."""

    own_queue: float = 1.4
    """...backlog / capacity at the deciding router, with the tasks routed in this slot."""
    far_queue: float = 1.4
    """...the same further on."""
    fill: float = 0.7
    """...the square of the far router's fill, with what is being sent to it."""
    softness: float = 0.5
    """Continuous timing: how much dearer than the best a next hop may be, and still get a share."""


class QueueAware(TableRouter):
    tuning = Tuning()

    def __init__(self, scenario: Scenario) -> None:
        super().__init__(scenario)
        network = self.network
        self._work = _Work(
            network.router_ports,
            network.target,
            scenario.transit.astype(np.float32),
            np.empty(network.ports, np.float32),
            distance_table(network),
            np.empty(network.ports, np.int32),
            np.empty(network.routers, np.int32),
        )

    def route(self, observation: Observation) -> Ints:
        tasks = observation.tasks
        hops = np.empty(len(tasks), np.int32)
        known = observation.known_ports, observation.known_routers
        order = by_network(observation)
        _route(self._work, np.array(self.tuning), tasks, order, observation.ports, *known, hops)
        return hops

    def table(self, observation: Observation) -> Table:
        work, network = self._work, self.network
        known = observation.known_ports[0], observation.known_routers[0]
        _own_costs(work, np.array(self.tuning), observation.ports[0], *known)
        weights = np.empty((network.ports, network.routers), np.float32)
        downhill_weights(
            work.router_ports, work.target, work.costs, work.distance, self.tuning.softness, weights
        )
        return Table(weights)


class _Work(NamedTuple):
    router_ports: Ints
    target: Ints
    delay: Floats
    costs: Floats
    distance: Floats
    routed: Ints
    """[port] packets given to it in this slot."""
    promised: Ints
    """[router] packets sent its way in this slot."""


_OWN_QUEUE, _FAR_QUEUE, _FILL = range(3)


@kernel
def _route(
    work: _Work,
    tuning: Floats,
    tasks: Records,
    order: Ints,
    ports: Records,
    known_ports: Records,
    known_routers: Records,
    hops: Ints,
) -> None:
    net = NONE
    for at in order:
        task = tasks[at]
        if task.net != net:
            net = task.net
            _survey(work, tuning, known_ports[net], known_routers[net])
        best, least = NONE, float(FAR)
        for index in work.router_ports[task.router]:
            if index < 0:
                break
            port = ports[net, index]
            beyond = work.distance[port.target, task.destination]
            far = known_routers[net, port.target]
            coming = work.promised[port.target] + task.size - 1
            held = far.used + coming if port.target != task.destination else 0
            cost = _cost(work, index, port, tuning[_OWN_QUEUE], tuning[_FILL], held / far.buffer)
            if cost + beyond < least and leads_on(port, task.destination):
                best, least = index, cost + beyond
        hops[at] = NO_ROUTE if best == NONE else work.target[best]
        if best != NONE:
            work.routed[best] += task.size
            if hops[at] != task.destination and work.delay[best] == 1:
                work.promised[hops[at]] += task.size


@kernel
def _own_costs(
    work: _Work, tuning: Floats, ports: Records, known_ports: Records, known_routers: Records
) -> None:
    _survey(work, tuning, known_ports, known_routers)
    _set_costs(work, ports, known_routers, tuning[_OWN_QUEUE], tuning[_FILL])


@inline
def _survey(work: _Work, tuning: Floats, ports: Records, routers: Records) -> None:
    work.routed[:] = 0
    work.promised[:] = 0
    _set_costs(work, ports, routers, tuning[_FAR_QUEUE], tuning[_FILL])
    find_distances(work.router_ports, work.target, work.costs, work.distance)


@inline
def _set_costs(work: _Work, ports: Records, routers: Records, queue: float, fill: float) -> None:
    for index, port in enumerate(ports):
        far = routers[port.target]
        work.costs[index] = _cost(work, index, port, queue, fill, far.used / far.buffer)


@inline
def _cost(work: _Work, index: int, port: Any, queue: float, fill: float, share: float) -> float:
    waiting = (port.backlog + work.routed[index]) / port.capacity
    return float(work.delay[index] + queue * waiting + fill * share * share if port.up else FAR)
