"""The same environments, many at once in one batched mock: `gymnasium.make_vec` finds them."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from pyagent.arrays import Array
from pyagent.envs.core import Core
from pyagent.envs.decision_core import DecisionCore
from pyagent.envs.link_weights import LinkWeightsCore


class BatchedEnv(VectorEnv[Array, Array, Array]):
    """The networks keep in step by slot, so their episodes all end, and begin again, together."""

    def __init__(self, core: Core) -> None:
        self.core, self.num_envs = core, core.networks
        self.metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP}
        self.single_observation_space, self.single_action_space = (
            core.observation_space,
            core.action_space,
        )
        self.observation_space = batch_space(core.observation_space, self.num_envs)
        self.action_space = batch_space(core.action_space, self.num_envs)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)
        self.core.reset(self.np_random)
        self._ended = False
        return self._look()

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        if self._ended:
            self.reset()
            rewards: Array = np.zeros(self.num_envs)
        else:
            rewards = self.core.act(np.asarray(actions))
            self._ended = self.core.simulator.over
        observations, info = self._look()
        return (
            observations,
            rewards,
            np.full(self.num_envs, self._ended),
            np.zeros(self.num_envs, bool),
            info,
        )

    def close_extras(self, **_: Any) -> None:
        self.core.simulator.close()

    def _look(self) -> tuple[Array, dict[str, Any]]:
        observations, masks = self.core.view()
        if masks is None:
            return observations, {}
        return observations, {
            "action_mask": masks.astype(np.int8),
            "_action_mask": np.ones(self.num_envs, bool),
        }


class RoutingVectorEnv(BatchedEnv):
    def __init__(self, num_envs: int, scheduler: Any = "fifo", **arguments: Any) -> None:
        super().__init__(
            DecisionCore(router=None, scheduler=scheduler, networks=num_envs, **arguments)
        )


class SchedulingVectorEnv(BatchedEnv):
    def __init__(
        self, num_envs: int, router: Any = "ospf", scenario: Any = "kwon2-random", **arguments: Any
    ) -> None:
        super().__init__(
            DecisionCore(scenario, router=router, scheduler=None, networks=num_envs, **arguments)
        )


class LinkWeightsVectorEnv(BatchedEnv):
    def __init__(self, num_envs: int, **arguments: Any) -> None:
        super().__init__(LinkWeightsCore(networks=num_envs, **arguments))
