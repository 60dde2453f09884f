"""One decision as an environment presents it, with the default observations and reward."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pyagent.arrays import Array, Bools, Floats, Records
from pyagent.policy import Choices, Observation
from pyagent.policy.records import DELIVERED, NO_ROUTE
from pyagent.scenario import paths
from pyagent.scenario.model import Scenario

DROP_PENALTY = 10.0
INVALID_PENALTY = 1.0
LARGEST_FEATURE = 10.0
ROUTE_FEATURES, QUEUE_FEATURES = 4, 5  # for each action


class SlotContext:
    """A slot's routing decisions so far, which the next ones should take into account."""

    def __init__(self, scenario: Scenario) -> None:
        self.network = network = scenario.network
        self.transit = scenario.transit
        self.distance = paths.distances(network, self.transit)
        """[router, destination] slots through an empty network."""
        self.degree = int(network.degree.max())
        self.queues = scenario.queues_at_a_port
        self.classes = len(scenario.traffic.classes)

    def begin_slot(self, observation: Observation, projects: bool = True) -> None:
        """Without `projects`, decisions are not counted towards later ones: they only probe."""
        self.observation, self.projects = observation, projects
        self.routed = np.zeros(observation.ports.shape)
        """[net, port] packets given to it in this slot."""
        self.coming = np.zeros(observation.routers.shape)
        """[net, router] packets sent its way in this slot, and not to be delivered there."""


@dataclass(frozen=True)
class Decision:
    """Either a task needs one of its router's ports, or a port needs one of its queues."""

    context: SlotContext
    net: int
    router: int
    task: Any = None
    """A TASK record."""
    port: int | None = None
    queues: Records | None = None
    """[input or class] QUEUE"""

    @property
    def board(self) -> SlotContext:
        """The context, as programs written for 0.1.0 name it."""
        return self.context

    @property
    def ports(self) -> Array:
        """The router's own, in the order of the routing actions."""
        network = self.context.network
        return network.router_ports[self.router, : network.degree[self.router]]

    def mask(self, actions: int) -> Bools:
        mask = np.zeros(actions, bool)
        if self.queues is not None:
            mask[: len(self.queues)] = self.queues["packets"] > 0
        else:
            ports = self.context.observation.ports[self.net, self.ports]
            leads_on = (ports["to_host"] == 0) | (ports["target"] == self.task["destination"])
            mask[: len(ports)] = leads_on & (ports["up"] != 0)
        return mask

    def delays(self) -> tuple[Floats, Floats]:
        """[own port] the slots that it adds to the task's shortest path, and the wait there."""
        context, ports, destination = self.context, self.ports, self.task["destination"]
        beyond = context.distance[context.network.target[ports], destination]
        ahead = (
            context.observation.ports["backlog"][self.net, ports] + context.routed[self.net, ports]
        )
        detour = context.transit[ports] + beyond - context.distance[self.router, destination]
        return detour, ahead / context.network.capacity[ports]

    def resolve(self, action: int) -> tuple[int, bool]:
        """The action to take, and whether it is the one given: an invalid one is replaced."""
        mask = self.mask(max(self.context.degree, self.context.queues))
        if 0 <= action < len(mask) and mask[action]:
            return action, True
        costs = self.delays()[0] if self.queues is None else self.queues["joined"]
        return int(np.where(mask[: len(costs)], costs, np.inf).argmin()), False

    def commit_route(self, action: int) -> int:
        """Note the choice in the context, and return the next hop."""
        context, port = self.context, self.ports[action]
        hop = int(context.network.target[port])
        if not context.observation.ports["up"][self.net, port]:
            return NO_ROUTE
        if context.projects:
            context.routed[self.net, port] += self.task["size"]
            context.coming[self.net, hop] += self.task["size"] * (hop != self.task["destination"])
        return hop


class Outcome(NamedTuple):
    """What a reward is computed from."""

    decision: Decision | None
    """None if the agent had nothing to decide in this step."""
    action: int
    valid: bool
    cost: float
    """In slots: a port's detour and wait, or how far a queue's estimate was below the largest.

    With classes, a pick of a queue costs nothing.
    """
    finished: Records
    """[task] FINISHED: all in this network that were delivered or dropped during the step."""
    weights: Floats = np.ones(1)
    """[class]"""


Observe = Callable[[Decision], Array]
Reward = Callable[[Outcome], float]


def of_choices(context: SlotContext, choices: Choices) -> list[Decision]:
    places = zip(choices.net.tolist(), choices.port.tolist(), choices.queues, strict=True)
    return [
        Decision(context, net, int(context.network.origin[port]), None, port, queues)
        for net, port, queues in places
    ]


def immediate_cost(decision: Decision, action: int) -> float:
    if decision.queues is None:
        return float(sum(each[action] for each in decision.delays()))
    if decision.context.classes:
        return 0.0
    return float(decision.queues["estimate"].max() - decision.queues["estimate"][action])


def default_reward(outcome: Outcome) -> float:
    finished = outcome.finished
    missed = (finished["fate"] != DELIVERED) | (finished["latency"] > finished["deadline"])
    misses = outcome.weights[finished["class"][missed]].sum()
    return float(-outcome.cost - INVALID_PENALTY * (not outcome.valid) - DROP_PENALTY * misses)


def routing_observation(decision: Decision) -> Floats:
    """For each action: valid, detour, wait, and the next router's fill with this task.

    Then the router and the destination, one-hot. With classes, then the task's class, one-hot, and
    its slack. All zeros for a scheduling decision.
    """
    context, task = decision.context, decision.task
    routers = context.network.routers
    by_action, places = np.zeros((context.degree, ROUTE_FEATURES)), np.zeros((2, routers))
    urgency = np.zeros(context.classes and context.classes + 1)
    if task is not None and context.classes:
        urgency[task["class"]], urgency[-1] = 1, task["slack"]
    if task is not None:
        beyond = context.network.target[decision.ports]
        known = context.observation.known_routers[decision.net, beyond]
        fill = (known["used"] + context.coming[decision.net, beyond] + task["size"]) / known[
            "buffer"
        ]
        columns = (
            decision.mask(len(beyond)),
            *decision.delays(),
            fill * (beyond != task["destination"]),
        )
        by_action[: len(beyond)] = np.transpose(columns)
        places[0, decision.router] = places[1, task["destination"]] = 1
    return _features(by_action, places, urgency)


def scheduling_observation(decision: Decision) -> Floats:
    """For each input: valid, slots of backlog, the largest estimate / 10, how far that is below
    the port's largest, and the head's age / 10. Then the port, one-hot.

    With classes, those are for each class, and each one's slack, spare and pressing follow.
    All zeros for a routing decision.
    """
    context, queues = decision.context, decision.queues
    by_action, place = (np.zeros((context.queues, QUEUE_FEATURES)), np.zeros(context.network.ports))
    urgency = np.zeros((context.classes, 3))
    if queues is not None and context.classes:
        urgency[:] = np.transpose((queues["slack"], queues["spare"], queues["pressing"]))
    if queues is not None:
        held, estimate = queues["packets"] > 0, queues["estimate"]
        backlog = queues["packets"] / context.network.capacity[decision.port]
        by_action[:] = np.transpose(
            (held, backlog, estimate / 10, held * (estimate.max() - estimate), queues["age"] / 10)
        )
        place[decision.port] = 1
    return _features(by_action, place, urgency)


def joint_observation(decision: Decision) -> Floats:
    return np.concatenate([routing_observation(decision), scheduling_observation(decision)])


def _features(*parts: Floats) -> Floats:
    return (
        np.concatenate([part.ravel() for part in parts]).clip(0, LARGEST_FEATURE).astype(np.float32)
    )
