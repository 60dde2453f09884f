"""What the DDQN schedulers see: the paper's table of queues, or the default recipe's features."""

import math
from typing import NamedTuple

import numpy as np

from pyagent.arrays import Floats, Ints, Records
from pyagent.jit import inline, kernel
from pyagent.policy import Choices
from pyagent.scenario import paths
from pyagent.scenario.model import Scenario

CODE = 6  # numbers that name a port, an input or a destination
# A queue's features. A task's estimate is its age, its wait in this queue, and the least delay from
# here. A queue's worst task has the largest estimate. Each feature is scaled to be near 1.
(
    ESTIMATE_GAP,  # the queue's largest estimate less the port's
    HEAD_GAP,  # the same for its head
    QUEUE_BACKLOG,  # in slots
    PORT_BACKLOG,  # in slots
    WORST_AGE,  # of the task with the largest estimate
    WORST_TO_GO,  # that task's estimate less its age
    HEAD_TO_GO,  # the same for the head
    LAST_HOP,  # whether the worst task is for the next router
    OLDER_QUEUES,  # those whose worst task is older
    JOINED_FIRST,  # whether the head came to the port first
    TIME,  # only where arrivals are listed
    RIVALS,  # a controller's view: traffic towards the next router
    WAIT_AHEAD,  # the wait that the worst task will meet
    QUEUED_AHEAD,  # the backlog on its path
    PORT_CODE,
) = range(15)
DESTINATION_CODE, INPUT_CODE = PORT_CODE + CODE, PORT_CODE + 2 * CODE
FEATURES = INPUT_CODE + CODE


class Encoded(NamedTuple):
    classes: Ints
    """[choice] whose network decides."""
    states: Floats
    """[choice, ...]"""
    columns: Ints
    """[choice, input] each queue's output; -1 where the port has no such input."""


class QueueTable:
    """The paper's state: the length and largest estimate of each of the agent's queues.

    There is an output for each queue. The agent is the whole network, or one router.
    """

    def __init__(self, scenario: Scenario, central: bool) -> None:
        network = scenario.network
        inputs = network.degree[network.origin] + 1
        first = np.cumsum(inputs) - inputs if central else network.port_rank * inputs
        ranks = np.arange(inputs.max())
        self._columns = np.where(ranks < inputs[:, None], first[:, None] + ranks, -1)
        self._agent = np.zeros_like(network.origin) if central else network.origin
        self.classes = int(self._agent.max()) + 1
        self.actions = self.outputs = int(self._columns.max()) + 1
        self.width = self.inputs = 2 * self.actions

    def encode(self, choices: Choices) -> Encoded:
        classes, columns = self._agent[choices.port], self._columns[choices.port]
        agents, agent = np.unique(choices.net * self.classes + classes, return_inverse=True)
        states = np.zeros((len(agents), self.actions, 2), np.float32)
        choice, input_ = np.nonzero(choices.queues["packets"])
        for feature, name in enumerate(("packets", "estimate")):
            states[agent[choice], columns[choice, input_], feature] = (
                choices.queues[name][choice, input_] / 10
            )
        return Encoded(classes, states.reshape(len(agents), -1)[agent], columns)


class _Map(NamedTuple):
    least_ports: Ints
    """[router, destination] along the least delay."""
    router_ports: Ints
    port_codes: Floats
    router_codes: Floats
    diameter: float
    slot_unit: float
    """0 where arrivals are random, so that the time says nothing."""
    central: bool


class QueueFeatures:
    """One small network, shared by all routers, values each queue from its features in turn."""

    classes, inputs, outputs = 1, FEATURES, 1

    def __init__(self, scenario: Scenario, central: bool) -> None:
        network = scenario.network
        self.actions = int(network.degree.max()) + 1
        self.width = self.actions * FEATURES
        delays = paths.distances(network, network.delay)
        self._map = _Map(
            paths.first_ports(network, network.delay),
            network.router_ports,
            _codes(network.ports),
            _codes(network.routers + 1),
            float(delays[np.isfinite(delays)].max()),
            0.0 if scenario.traffic.is_random else 0.25,
            central,
        )

    def encode(self, choices: Choices) -> Encoded:
        observation, count = choices.observation, len(choices.port)
        states = np.zeros((count, self.actions, FEATURES), np.float32)
        ports = observation.ports, observation.known_ports
        _describe(
            self._map, observation.slot, choices.net, choices.port, choices.queues, *ports, states
        )
        columns = np.broadcast_to(np.arange(self.actions), choices.queues.shape)
        return Encoded(np.zeros(count, np.int32), states.reshape(count, -1), columns)


def _codes(count: int) -> Floats:
    """[count, CODE] well-spread points. A formula, so that a checkpoint means the same for ever."""
    return np.cos(
        np.outer(np.arange(1, count + 1) * 2 * np.pi, np.sqrt([2, 3, 5, 7, 11, 13]))
    ).astype(np.float32)


@kernel
def _describe(
    map_: _Map,
    slot: int,
    nets: Ints,
    indices: Ints,
    queues: Records,
    ports: Records,
    known: Records,
    states: Floats,
) -> None:
    for choice, own in enumerate(queues):
        net, index = nets[choice], indices[choice]
        port = ports[net, index]
        largest = 0
        for queue in own:
            largest = max(largest, queue.estimate)
        for input_, queue in enumerate(own):
            if queue.packets == 0:
                continue
            state = states[choice, input_]
            older = 0
            for other in own:
                older += other.packets > 0 and other.worst < queue.worst
            state[ESTIMATE_GAP] = max(queue.estimate - largest, -4)
            state[HEAD_GAP] = max(queue.head_estimate - largest, -4) / 2
            state[QUEUE_BACKLOG] = math.log1p(queue.packets / port.capacity)
            state[PORT_BACKLOG] = math.log1p(port.backlog / port.capacity)
            state[WORST_AGE] = min(queue.worst_age / map_.diameter, 3)
            state[WORST_TO_GO] = min((queue.estimate - queue.worst_age) / map_.diameter, 3)
            state[HEAD_TO_GO] = (queue.head_estimate - queue.age) / map_.diameter
            state[LAST_HOP] = queue.worst_destination == port.target
            state[OLDER_QUEUES] = min(older, 3) / 2
            state[JOINED_FIRST] = queue.joined == 0
            state[TIME] = slot * map_.slot_unit
            if map_.central:
                _look_ahead(map_, known[net], index, queue.worst_destination, state)
            for at in range(CODE):
                state[PORT_CODE + at] = map_.port_codes[index, at]
                state[DESTINATION_CODE + at] = map_.router_codes[queue.worst_destination, at]
                state[INPUT_CODE + at] = map_.router_codes[input_, at]


@inline
def _look_ahead(map_: _Map, ports: Records, index: int, destination: int, state: Floats) -> None:
    """What only a controller knows: the queues further on, and what else is coming to them."""
    router, elapsed = ports[index].target, ports[index].delay
    if router == destination:
        return
    # What the next router's other neighbours send to it. `port ^ 1` is a port's way back.
    for other in map_.router_ports[router]:
        if other >= 0 and other ^ 1 != index and other != map_.least_ports[router, destination]:
            inbound = ports[other ^ 1]
            state[RIVALS] += (
                min(inbound.sent + inbound.backlog, inbound.capacity) / inbound.capacity
            )
    # Along the quickest path, each queue has drained for as long as the task takes to reach it.
    while router != destination and map_.least_ports[router, destination] >= 0:
        port = ports[map_.least_ports[router, destination]]
        queued = (port.backlog + port.sent) / port.capacity
        state[WAIT_AHEAD] += min(max(queued - elapsed, 0), 6) / 2
        state[QUEUED_AHEAD] += min(queued, 6) / 4
        router, elapsed = port.target, elapsed + port.delay
