"""Environments of link weights: once a slot the agent sets them, and tasks take shortest paths."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces

from pyagent.arrays import Array, Bools, Records
from pyagent.envs.core import Core, Partner, View, box_like
from pyagent.envs.features import DROP_PENALTY
from pyagent.envs.scenarios import Sources
from pyagent.envs.slot_features import GraphFeatures, flat_features, flat_space, graph_space
from pyagent.envs.weighted import SMOOTHING, Weighted
from pyagent.errors import InputError
from pyagent.experiment.policy_names import Named
from pyagent.jit import kernel
from pyagent.policy import Observation, Scheduler
from pyagent.policy.records import DELIVERED
from pyagent.scenario.model import Scenario

ObserveSlot = Callable[[Observation, int], Array]
"""From an observation and a network's place in it."""
SlotReward = Callable[[Observation, int], float]


def slot_reward(observation: Observation, net: int) -> float:
    """Minus the packets held and 10 for each one dropped, as a share of all buffer space."""
    return _slot_reward(observation.routers, observation.finished, net)


@kernel
def _slot_reward(routers: Records, finished: Records, net: int) -> float:
    cost = space = 0.0
    for router in routers[net]:
        cost, space = cost + router.used, space + router.buffer
    for task in finished:
        cost += DROP_PENALTY * task.size * (task.net == net and task.fate != DELIVERED)
    return -cost / space


@dataclass
class _Network:
    router: Weighted
    scheduler: Scheduler
    graph: GraphFeatures | None = None
    is_shown: bool = False


class LinkWeightsCore(Core):
    """Among networks of several sizes, a smaller one ignores the end of an action."""

    def __init__(
        self,
        scenario: Sources = "ding9",
        backend: str | None = None,
        *,
        scheduler: Named = "native",
        networks: int = 1,
        graph: bool = False,
        smoothing: float = SMOOTHING,
        observation: ObserveSlot | None = None,
        reward: SlotReward | None = None,
        render_mode: str | None = None,
        **changes: Any,
    ) -> None:
        if graph and observation:
            raise InputError("give graph=True or an observation function, but not both")
        if not smoothing >= 1:
            raise InputError(f"smoothing: must be at least 1 slot, but is {smoothing}")
        self._smoothing = smoothing
        super().__init__(scenario, backend, networks, render_mode, changes)
        self._scheduler = Partner(scheduler, Scheduler, self.scenarios.known)
        self._has_graphs, self._observe, self._reward = graph, observation, reward or slot_reward
        self._networks: dict[int, _Network] = {}
        self.action_space = spaces.Box(-1, 1, (self.sizes.ports,), np.float32)
        self.observation_space = graph_space() if graph else flat_space(self.sizes)
        if observation:
            try:
                self.reset(0, np.random.default_rng(0))
                self.observation_space = box_like(self._show(0))
            finally:
                self.close()

    def look(self) -> View:
        self._require_episodes()
        return self._view([self._show(net) for net in range(self.networks)], [0.0] * self.networks)

    def step(self, actions: Any) -> View:
        self._require_episodes()
        if len(actions) != self.networks:
            raise InputError(f"expected {self.networks} actions, but got {len(actions)}")
        seen, rewards = [], []
        for net, action in enumerate(actions):
            own, simulator = self._networks[net], self.simulators[net]
            if own.is_shown and not simulator.over:
                own.router.take(self._for_ports(action, simulator.network.ports), self.slot(net))
                simulator.step(own.router, own.scheduler)
            rewards.append(self._reward(simulator.observation, 0) if own.is_shown else 0.0)
            seen.append(self._show(net))
        return self._view(seen, rewards)

    def over(self) -> Bools:
        return np.array([self.simulators[net].over for net in range(self.networks)])

    def slot(self, net: int) -> int:
        return self.simulators[net].observation.slot

    def ports_and_routers(self, net: int) -> tuple[Records, Records]:
        observation = self.simulators[net].observation
        return observation.ports[0], observation.routers[0]

    def _for_ports(self, action: Any, ports: int) -> Array:
        action = np.asarray(action)
        if action.shape not in ((ports,), (self.sizes.ports,)):
            raise InputError(
                f"an action has a number for each of {ports} ports, not shape {action.shape}"
            )
        return np.asarray(action[None, :ports])

    def _show(self, net: int) -> Any:
        own, observation = self._networks[net], self.simulators[net].observation
        own.is_shown = True
        if own.graph:
            return own.graph.observe(observation, 0)
        if self._observe:
            return self._observe(observation, 0)
        return flat_features(observation.known_ports[0], observation.known_routers[0], self.sizes)

    def _view(self, seen: list[Any], rewards: list[float]) -> View:
        observations = tuple(seen) if self._has_graphs else np.array(seen, np.float32)
        return View(observations, None, np.array(rewards, float))

    def _prepare(self, net: int, scenario: Scenario) -> None:
        scheduler = self._scheduler.make(scenario, self.networks > 1)
        router = Weighted(scenario)
        router.smoothing = self._smoothing
        self._networks[net] = _Network(router, scheduler)

    def _begin(self, net: int, seed: int) -> None:
        own, simulator = self._networks[net], self.simulators[net]
        simulator.reset([seed], own.router, own.scheduler)
        own.is_shown = False
        own.graph = GraphFeatures(simulator.scenario) if self._has_graphs else None
