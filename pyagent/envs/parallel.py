"""PettingZoo parallel environments, with an agent for each router, named as the router is."""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.utils import EzPickle
from pettingzoo import ParallelEnv

from pyagent.arrays import Array
from pyagent.envs.core import METADATA, View
from pyagent.envs.decision_core import DecisionCore
from pyagent.envs.slot_features import flat_features, flat_space
from pyagent.errors import InputError
from pyagent.policy.records import NONE

ByAgent = dict[str, Any]


class RoutersEnv(ParallelEnv, EzPickle):  # type: ignore[misc]
    """In a step, each router makes the next of its decisions, if it has one.

    A drop anywhere is in every agent's default reward.
    """

    def __init__(self, max_cycles: int | None = None, **arguments: Any) -> None:
        EzPickle.__init__(self, max_cycles, **arguments)
        self.core = core = DecisionCore(by_router=True, **arguments)
        self.metadata = METADATA | {"name": "pyagent_routers_v0", "is_parallelizable": True}
        self.render_mode, self.max_cycles = core.render_mode, max_cycles
        self.possible_agents = list(core.scenario(0).network.names)
        for scenario in core.scenarios.known:
            self._check_agents(scenario.network.names)
        self.agents = list(self.possible_agents)
        self.observation_spaces = {each: deepcopy(core.observation_space) for each in self.agents}
        self.action_spaces = {each: deepcopy(core.action_space) for each in self.agents}
        self.state_space = flat_space(core.sizes)
        self._decisions = core.agents[0]["decision"]
        self._random = np.random.default_rng()

    def observation_space(self, agent: str) -> spaces.Box:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[ByAgent, ByAgent]:
        if seed is not None:
            self._random = np.random.default_rng(seed)
        self.core.reset(0, self._random)
        self._check_agents(self.core.scenario(0).network.names)
        self.agents, self._cycles = list(self.possible_agents), 0
        return self._seen(self.core.look())

    def step(
        self, actions: Mapping[str, int]
    ) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        agents = self.possible_agents
        view = self.core.step([actions.get(agent, NONE) for agent in agents])
        self._cycles += 1
        is_over, is_cut = self.core.over().item(), self._cycles == self.max_cycles
        self.agents = [] if is_over or is_cut else self.agents
        observations, infos = self._seen(view)
        rewards = dict(zip(agents, view.rewards.tolist(), strict=True))
        ends = dict.fromkeys(agents, is_over), dict.fromkeys(agents, is_cut)
        return observations, rewards, *ends, infos

    def state(self) -> Array:
        """The whole network as it is now, laid out as LinkWeights-v0's observation."""
        return flat_features(*self.core.ports_and_routers(0), self.core.sizes)

    def render(self) -> Array | None:
        return self.core.render(0)

    def close(self) -> None:
        self.core.close()

    def _seen(self, view: View) -> tuple[ByAgent, ByAgent]:
        agents, masks = self.possible_agents, np.asarray(view.masks)
        infos = {
            agent: {"action_mask": mask, "idle": decision == NONE}
            for agent, mask, decision in zip(agents, masks, self._decisions.tolist(), strict=True)
        }
        return dict(zip(agents, view.observations, strict=True)), infos

    def _check_agents(self, names: tuple[str, ...]) -> None:
        if list(names) != self.possible_agents:
            raise InputError("scenario: the routers are the agents, so all must have the same ones")


def routing_env(
    scenario: Any = "ding9", backend: str = "mock", scheduler: Any = "fifo", **arguments: Any
) -> RoutersEnv:
    return RoutersEnv(
        scenario=scenario, backend=backend, router=None, scheduler=scheduler, **arguments
    )


def scheduling_env(
    scenario: Any = "kwon2-random", backend: str = "mock", router: Any = "ospf", **arguments: Any
) -> RoutersEnv:
    return RoutersEnv(
        scenario=scenario, backend=backend, router=router, scheduler=None, **arguments
    )


def joint_env(
    scenario: Any = "kwon4-random", backend: str = "mock", **arguments: Any
) -> RoutersEnv:
    """In each slot the routers first route their tasks, and then schedule their ports."""
    return RoutersEnv(scenario=scenario, backend=backend, router=None, scheduler=None, **arguments)
