"""PettingZoo parallel environments, with an agent for each router, named as the router is."""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

from pyagent.arrays import Array
from pyagent.envs.decision_core import DecisionCore

ByAgent = dict[str, Any]


class RoutersEnv(ParallelEnv):  # type: ignore[misc]
    """In a step, each router makes the next of its decisions, if it has one.

    A drop anywhere is in every agent's default reward.
    """

    def __init__(self, core: DecisionCore) -> None:
        self.core = core
        self.metadata, self.render_mode = {"name": "pyagent_routers_v0", "render_modes": []}, None
        self.possible_agents = list(core.scenario.network.names)
        self._observation_spaces = {
            agent: deepcopy(core.observation_space) for agent in self.possible_agents
        }
        self._action_spaces = {agent: deepcopy(core.action_space) for agent in self.possible_agents}
        self._random = np.random.default_rng()

    def observation_space(self, agent: str) -> spaces.Box:
        return self._observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self._action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[ByAgent, ByAgent]:
        if seed is not None:
            self._random = np.random.default_rng(seed)
        self.core.reset(self._random)
        self.agents = list(self.possible_agents)
        return self._look()

    def step(
        self, actions: Mapping[str, int]
    ) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        agents = self.possible_agents
        rewards = self.core.act(np.array([actions.get(agent, -1) for agent in agents]))
        over = self.core.simulator.over
        self.agents = [] if over else self.agents
        observations, infos = self._look()
        return (
            observations,
            self._by_agent(rewards.tolist()),
            dict.fromkeys(agents, over),
            dict.fromkeys(agents, False),
            infos,
        )

    def close(self) -> None:
        self.core.simulator.close()

    def _look(self) -> tuple[ByAgent, ByAgent]:
        observations, masks = self.core.view()
        infos = [
            {"action_mask": mask, "idle": self.core.current(agent) is None}
            for agent, mask in enumerate(np.asarray(masks, np.int8))
        ]
        return self._by_agent(observations), self._by_agent(infos)

    def _by_agent(self, values: Array | list[Any]) -> ByAgent:
        return dict(zip(self.possible_agents, values, strict=True))


def routing_env(
    scenario: Any = "ding9", backend: str = "mock", scheduler: Any = "fifo", **arguments: Any
) -> RoutersEnv:
    return RoutersEnv(
        DecisionCore(
            scenario, backend, router=None, scheduler=scheduler, by_router=True, **arguments
        )
    )


def scheduling_env(
    scenario: Any = "kwon2-random", backend: str = "mock", router: Any = "ospf", **arguments: Any
) -> RoutersEnv:
    return RoutersEnv(
        DecisionCore(scenario, backend, router=router, scheduler=None, by_router=True, **arguments)
    )


def joint_env(
    scenario: Any = "kwon4-random", backend: str = "mock", **arguments: Any
) -> RoutersEnv:
    """In each slot the routers first route their tasks, and then schedule their ports."""
    return RoutersEnv(
        DecisionCore(scenario, backend, router=None, scheduler=None, by_router=True, **arguments)
    )
