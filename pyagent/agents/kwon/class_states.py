"""What the DDQN schedulers see of a port's classes. Nothing in it names a router or a port."""

import math
from typing import Any, NamedTuple

import numpy as np

from pyagent.agents.kwon.states import Encoded
from pyagent.arrays import Floats, Ints, Records
from pyagent.baselines.class_history import class_needs
from pyagent.jit import inline, kernel
from pyagent.policy import Choices
from pyagent.scenario import paths
from pyagent.scenario.model import Scenario

# A class's features. See QUEUE for `spare` and `pressing`. Most are logarithms of packets.
(
    HOLDS,  # whether it has a packet
    WEIGHT,
    SPARE,
    IS_PRESSED,  # whether letting one other packet go first would make one of its own late
    PRESSING,
    WORK,
    HEAD_SLACK,  # in mean link delays
    HEAD_TO_GO,  # from the next router, likewise
    LAST_HOP,
    SLACK_A_LINK,  # the head's slack for each link that it has to cross
    HIGHER_SPARE,  # the least among the higher classes
    HIGHER_SPARE_AFTER,  # once its own pressing packets have gone
    LOWER_SPARE,
    HIGHER_WORK,
    LOWER_WORK,
    WAIT_AHEAD,  # a controller's view: the wait that the head will meet further on
    SLACK_LEFT,  # and its slack after that
) = range(FEATURES := 17)
_PLENTY = 200.0  # packets, or mean link delays


class _Map(NamedTuple):
    least_ports: Ints
    """[router, destination] along the least delay."""
    weights: Floats
    """[class] logarithms."""
    unit: float
    """The mean link delay."""
    central: bool


class ClassFeatures:
    """One small network, shared by all ports, values each class from its features in turn.

    Its first output is the class's advantage, and its second the class's part of the state's value.
    """

    classes, inputs, outputs = 1, FEATURES, 2

    def __init__(self, scenario: Scenario, central: bool) -> None:
        self.actions = len(scenario.traffic.classes)
        self.width = self.actions * FEATURES
        self._map = _Map(
            paths.first_ports(scenario.network, scenario.transit),
            np.log(class_needs(scenario).weight).clip(-3, 3),
            float(scenario.transit.mean()),
            central,
        )

    def encode(self, choices: Choices) -> Encoded:
        observation, count = choices.observation, len(choices.port)
        assert observation.known_port_classes is not None
        states = np.zeros((count, self.actions, FEATURES), np.float32)
        seen = observation.ports, observation.known_port_classes
        _describe(self._map, choices.net, choices.port, choices.queues, *seen, states)
        columns = np.empty((count, self.actions), np.int64)
        columns[:] = np.arange(self.actions)
        return Encoded(np.zeros(count, np.int32), states.reshape(count, -1), columns)


@kernel
def _describe(
    map_: _Map,
    nets: Ints,
    indices: Ints,
    queues: Records,
    ports: Records,
    known: Records,
    states: Floats,
) -> None:
    for choice, own in enumerate(queues):
        net = nets[choice]
        port = ports[net, indices[choice]]
        for class_, queue in enumerate(own):
            if queue.packets == 0:
                continue
            state, slack = states[choice, class_], min(queue.slack / map_.unit, _PLENTY)
            to_go = max(0, queue.head_estimate - queue.age - port.delay) / map_.unit
            state[HOLDS], state[WEIGHT] = 1, map_.weights[class_]
            state[SPARE] = _signed_log(queue.spare * port.capacity)
            state[IS_PRESSED] = queue.spare * port.capacity < 0.999
            state[PRESSING] = _signed_log(queue.pressing * port.capacity)
            state[WORK] = _signed_log(queue.work * port.capacity)
            state[HEAD_SLACK], state[HEAD_TO_GO] = _signed_log(slack), _signed_log(to_go)
            state[LAST_HOP] = queue.destination == port.target
            state[SLACK_A_LINK] = _signed_log(slack / (1 + to_go))
            _compare(own, class_, port.capacity, state)
            if map_.central:
                wait = _wait_ahead(map_, ports[net], known[net], port, queue.destination, class_)
                state[WAIT_AHEAD], state[SLACK_LEFT] = _signed_log(wait), _signed_log(slack - wait)


@inline
def _compare(queues: Records, class_: int, capacity: float, state: Floats) -> None:
    higher_spare = lower_spare = np.inf
    higher_work = lower_work = 0.0
    for other, queue in enumerate(queues):
        if queue.packets and other < class_:
            # It has to let the still higher ones go too.
            higher_spare = min(higher_spare, queue.spare - higher_work)
            higher_work += queue.work
        elif queue.packets and other > class_:
            lower_spare, lower_work = min(lower_spare, queue.spare), lower_work + queue.work
    state[HIGHER_SPARE] = _signed_log(higher_spare * capacity)
    state[HIGHER_SPARE_AFTER] = _signed_log((higher_spare - queues[class_].pressing) * capacity)
    state[LOWER_SPARE] = _signed_log(lower_spare * capacity)
    state[HIGHER_WORK] = _signed_log(higher_work * capacity)
    state[LOWER_WORK] = _signed_log(lower_work * capacity)


@inline
def _wait_ahead(
    map_: _Map, ports: Records, known: Records, port: Any, destination: int, class_: int
) -> float:
    """In mean link delays: the backlog of this class and the higher ones on the quickest path."""
    router, wait = port.target, 0.0
    while router != destination and map_.least_ports[router, destination] >= 0:
        index = map_.least_ports[router, destination]
        for queue in known[index, : class_ + 1]:
            wait += queue.backlog / ports[index].capacity
        router = ports[index].target
    return wait / map_.unit


@inline
def _signed_log(value: float) -> float:
    return math.copysign(math.log1p(min(abs(value), _PLENTY)), value) / 2
