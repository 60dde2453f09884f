"""The same environments, many at once in one batched mock: `gymnasium.make_vec` finds them."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from pyagent.arrays import Array
from pyagent.envs.game import Game
from pyagent.envs.link_weights import LinkWeights
from pyagent.envs.turns import Turns


class GameVectorEnv(VectorEnv[Array, Array, Array]):
    """The networks keep in step by slot, so their episodes all end, and begin again, together."""

    def __init__(self, game: Game) -> None:
        self.game, self.num_envs = game, game.networks
        self.metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP}
        self.single_observation_space, self.single_action_space = (
            game.observation_space,
            game.action_space,
        )
        self.observation_space = batch_space(game.observation_space, self.num_envs)
        self.action_space = batch_space(game.action_space, self.num_envs)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)
        self.game.reset(self.np_random)
        self._ended = False
        return self._look()

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        if self._ended:
            self.reset()
            rewards: Array = np.zeros(self.num_envs)
        else:
            rewards = self.game.act(np.asarray(actions))
            self._ended = self.game.simulator.over
        observations, info = self._look()
        return (
            observations,
            rewards,
            np.full(self.num_envs, self._ended),
            np.zeros(self.num_envs, bool),
            info,
        )

    def close_extras(self, **_: Any) -> None:
        self.game.simulator.close()

    def _look(self) -> tuple[Array, dict[str, Any]]:
        observations, masks = self.game.view()
        if masks is None:
            return observations, {}
        return observations, {
            "action_mask": masks.astype(np.int8),
            "_action_mask": np.ones(self.num_envs, bool),
        }


class RoutingVectorEnv(GameVectorEnv):
    def __init__(self, num_envs: int, scheduler: Any = "fifo", **arguments: Any) -> None:
        super().__init__(Turns(router=None, scheduler=scheduler, networks=num_envs, **arguments))


class SchedulingVectorEnv(GameVectorEnv):
    def __init__(
        self, num_envs: int, router: Any = "ospf", scenario: Any = "kwon2-random", **arguments: Any
    ) -> None:
        super().__init__(
            Turns(scenario, router=router, scheduler=None, networks=num_envs, **arguments)
        )


class LinkWeightsVectorEnv(GameVectorEnv):
    def __init__(self, num_envs: int, **arguments: Any) -> None:
        super().__init__(LinkWeights(networks=num_envs, **arguments))
