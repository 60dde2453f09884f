"""Decisions and their outcomes, as a user's own observation and reward functions see them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from pyagent.arrays import Array, Bools, Floats, Ints, Records
from pyagent.envs import features
from pyagent.envs.features import Layout, Surroundings
from pyagent.policy import Observation
from pyagent.scenario.model import Scenario


class SlotContext:
    """A slot, with the routing decisions so far, which the next ones should take into account."""

    observation: Observation

    def __init__(self, scenario: Scenario, layout: Layout) -> None:
        self.network, self.layout = scenario.network, layout
        self.transit, self.distance = layout.transit, layout.distance
        self.degree = layout.sizes.degree
        self.clear(1)

    def clear(self, networks: int) -> None:
        self.routed = np.zeros((networks, self.network.ports))
        """[net, port] packets given to it in this slot."""
        self.coming = np.zeros((networks, self.network.routers))
        """[net, router] packets sent its way in this slot, and not to be delivered there."""

    def surroundings(self, net: int) -> Surroundings:
        ports, routers = self.observation.ports[net], self.observation.known_routers[net]
        return Surroundings(self.layout, ports, routers, self.routed[net], self.coming[net])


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
        valid, mask = self.default[1][:actions], np.zeros(actions, bool)
        mask[: len(valid)] = valid
        return mask

    def delays(self) -> tuple[Floats, Floats]:
        """[own port] the slots that it adds to the task's shortest path, and the wait there."""
        around = self.context.surroundings(self.net)
        pairs = [features.delays(around, self.task, action) for action in range(len(self.ports))]
        detours, waits = np.transpose(pairs)
        return detours, waits

    @cached_property
    def default(self) -> tuple[Floats, Bools]:
        """The default observation of Routing-v0 or Scheduling-v0, and the valid actions."""
        context, sizes = self.context, self.context.layout.sizes
        if self.port is None or self.queues is None:
            seen, mask = np.zeros(sizes.routing_features, np.float32), np.zeros(sizes.degree, bool)
            features.describe_route(context.surroundings(self.net), self.task, seen, mask)
            return seen, mask
        seen, mask = np.zeros(sizes.scheduling_features, np.float32), np.zeros(sizes.queues, bool)
        capacity = float(context.network.capacity[self.port])
        features.describe_choice(sizes, self.port, capacity, self.queues, seen, mask)
        return seen, mask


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


class Decisions(NamedTuple):
    """Every agent's decision. Each array has a row for each agent, of zeros where it has none."""

    default: Floats
    """The default observation."""
    mask: Bools
    slot: Ints
    router: Ints
    """-1 where the agent is idle."""
    port: Ints
    """The one that is to pick a queue, or -1."""
    task: Records
    """TASK: the one that needs a next hop."""
    ports: Records
    """[agent, action] PORT: the router's own."""
    queues: Records
    """[agent, queue] QUEUE"""


class Outcomes(NamedTuple):
    """Every agent's outcome. The last four are of its network's tasks that finished in the step."""

    default: Floats
    """The default reward."""
    decisions: Decisions
    action: Ints
    valid: Bools
    cost: Floats
    delivered: Floats
    dropped: Floats
    latency: Floats
    """The sum over the delivered."""
    misses: Floats
    """Dropped or late, each counted by its class's weight."""


Observe = Callable[[Decision], Array]
Reward = Callable[[Outcome], float]
ObserveBatch = Callable[[Decisions], Array]
RewardBatch = Callable[[Outcomes], Array]
