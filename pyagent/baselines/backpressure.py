"""Backpressure with a bias towards short paths (Neely, Modiano and Rohrs's enhancement)."""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pyagent.arrays import Floats, Ints, Records
from pyagent.baselines.static import ConvergedTables
from pyagent.jit import kernel
from pyagent.policy import Observation, Router
from pyagent.policy.ports import leads_on
from pyagent.policy.records import NO_ROUTE, NONE
from pyagent.scenario import paths
from pyagent.scenario.model import Scenario


class Tuning(NamedTuple):
    """Slots of detour that a task takes to avoid one slot's worth, at the port's capacity, of..."""

    own_queue: float = 1.43
    """...backlog at the port. The model queues a task as it is routed, so this must count."""
    same_destination: float = 0.5
    """...packets for its destination at the neighbour, less those at its own router."""
    any_destination: float = 0.2
    """...the same for all packets."""


class Backpressure(Router):
    """A router knows only its own queues, its neighbours' backlogs, and the distances."""

    tuning = Tuning()

    def __init__(self, scenario: Scenario) -> None:
        super().__init__(scenario)
        self._distances = ConvergedTables(
            self.network,
            lambda up: paths.distances(self.network, np.where(up, scenario.transit, np.inf)),
        )
        self._transit = scenario.transit

    def reset(self, seeds: Sequence[int]) -> None:
        network = self.network
        self._distances.reset(len(seeds))
        empty = np.zeros((len(seeds), network.routers, network.routers), np.int32)
        self._heard = deque([empty], maxlen=network.control_delay + 1)

    def route(self, observation: Observation) -> Ints:
        return self._decide(observation, projects=True)

    def probe(self, observation: Observation) -> Ints:
        return self._decide(observation, projects=False)

    def _decide(self, observation: Observation, projects: bool) -> Ints:
        self._heard.append(observation.held())
        hops = np.empty(len(observation.tasks), np.int32)
        routed = np.zeros(observation.ports.shape, np.int32)
        _route(
            np.array(self.tuning),
            self.network.router_ports,
            self._transit,
            self._distances.update(observation),
            observation.tasks,
            observation.ports,
            observation.routers,
            observation.known_routers,
            self._heard[-1],
            self._heard[0],
            routed,
            projects,
            hops,
        )
        return hops


@kernel
def _route(
    tuning: Floats,
    router_ports: Ints,
    transit: Floats,
    distances: Floats,
    tasks: Records,
    ports: Records,
    routers: Records,
    known_routers: Records,
    held: Ints,
    heard: Ints,
    routed: Ints,
    projects: bool,
    hops: Ints,
) -> None:
    for at, task in enumerate(tasks):
        net, destination = task.net, task.destination
        best, least = NONE, np.inf
        for index in router_ports[task.router]:
            if index < 0:
                break
            port = ports[net, index]
            same = heard[net, port.target, destination] - held[net, task.router, destination]
            others = known_routers[net, port.target].used * (port.target != destination)
            pressure = tuning[0] * (port.backlog + routed[net, index]) + tuning[1] * same
            pressure += tuning[2] * (others - routers[net, task.router].used)
            beyond = distances[net % len(distances), port.target, destination]
            cost = transit[index] + beyond + pressure / port.capacity
            if port.up and cost < least and leads_on(port, destination):
                best, least = index, cost
        hops[at] = NO_ROUTE if best == NONE else ports[net, best].target
        if best != NONE and projects:
            routed[net, best] += task.size
