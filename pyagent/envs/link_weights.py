"""Environments of link weights: once a slot the agent sets them, and tasks take shortest paths."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from pyagent.arrays import Array, Floats
from pyagent.baselines.link_costs import downhill_weights
from pyagent.baselines.shortest import distance_table, find_distances
from pyagent.envs.core import Core, View, box_like
from pyagent.envs.decisions import DROP_PENALTY, LARGEST_FEATURE
from pyagent.errors import RunError
from pyagent.policy import Observation, Scheduler, Table, TableRouter
from pyagent.policy.answers import checked
from pyagent.policy.cost_tables import FAR
from pyagent.policy.records import DELIVERED
from pyagent.scenario.load import ScenarioSource
from pyagent.scenario.model import Scenario

DOUBLINGS = 3  # of a link's OSPF cost, at an action of 1

ObserveSlot = Callable[[Observation, int], Array]
"""From the batch's observation and a network's place in it."""
SlotReward = Callable[[Observation, int], float]


class Weighted(TableRouter):
    """Shortest paths on OSPF's costs times 2 ** (3 x action), split evenly where they tie."""

    def reset(self, seeds: Sequence[int]) -> None:
        super().reset(seeds)
        self.actions: Array = np.zeros((len(seeds), self.network.ports))

    def tables(self, observation: Observation) -> Table:
        return Table(self._weights(observation))

    def table(self, observation: Observation) -> Table:
        return Table(self._weights(observation)[0])

    def _weights(self, observation: Observation) -> Floats:
        network = self.network
        actions = checked(self.actions, observation.ports.shape, "agent")
        if np.isnan(actions).any():
            raise RunError("the agent returned NaN for a link's weight")
        costs = network.cost * 2.0 ** (DOUBLINGS * actions.clip(-1, 1))
        costs = np.where(observation.known_ports["up"], costs, FAR).astype(np.float32)
        weights = np.empty((len(costs), network.ports, network.routers), np.float32)
        distance = distance_table(network)
        for own, table in zip(costs, weights, strict=True):
            find_distances(network.router_ports, network.target, own, distance)
            downhill_weights(network.router_ports, network.target, own, distance, 1e-4, table)
        return weights


def slot_observation(observation: Observation, net: int) -> Floats:
    """Each port's use, slots of backlog and state; then each router's fill and drops / buffer."""
    ports, routers = observation.known_ports[net], observation.known_routers[net]
    parts = [ports[name] / ports["capacity"] for name in ("sent", "backlog")] + [ports["up"]]
    parts += [routers[name] / routers["buffer"] for name in ("used", "dropped")]
    return np.concatenate(parts).clip(0, LARGEST_FEATURE).astype(np.float32)


def slot_reward(observation: Observation, net: int) -> float:
    """Minus the packets held and 10 for each one dropped, as a share of all buffer space."""
    routers, finished = observation.routers[net], observation.finished
    dropped = finished["size"][(finished["net"] == net) & (finished["fate"] != DELIVERED)].sum()
    return -float((routers["used"].sum() + DROP_PENALTY * dropped) / routers["buffer"].sum())


class LinkWeightsCore(Core):
    def __init__(
        self,
        scenario: Scenario | ScenarioSource = "ding9",
        backend: str | None = None,
        *,
        scheduler: str | type[Scheduler] = "native",
        networks: int = 1,
        observation: ObserveSlot | None = None,
        reward: SlotReward | None = None,
        **changes: Any,
    ) -> None:
        super().__init__(scenario, backend, networks, changes)
        self._router, self._scheduler = Weighted(self.scenario), self.partner(scheduler, Scheduler)
        self._observe, self._reward = observation or slot_observation, reward or slot_reward
        self.action_space = spaces.Box(-1, 1, (self.scenario.network.ports,), np.float32)
        self.begin([0] * networks)
        sample = self.view().observations[0]
        self.observation_space = box_like(sample, None if observation else LARGEST_FEATURE)

    def begin(self, episodes: Sequence[int]) -> None:
        self.simulator.reset(episodes, self._router, self._scheduler)

    def view(self) -> View:
        seen = [self._observe(self.simulator.observation, net) for net in range(self.networks)]
        return View(np.array(seen, np.float32), None)

    def act(self, actions: Array) -> Floats:
        self._router.actions = actions
        if not self.simulator.over:
            self.simulator.step(self._router, self._scheduler)
        return np.array(
            [self._reward(self.simulator.observation, net) for net in range(self.networks)]
        )
