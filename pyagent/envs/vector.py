"""The same environments, many at once: `gymnasium.make_vec` finds them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.utils import EzPickle, seeding
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from pyagent.arrays import Array, Bools
from pyagent.envs.core import METADATA, Core, View
from pyagent.envs.decision_core import DecisionCore
from pyagent.envs.link_weights import LinkWeightsCore
from pyagent.errors import InputError, unknown

Info = dict[str, Any]


class BatchedEnv(VectorEnv[Any, Any, Array], EzPickle):
    """Each network plays the episodes that a single environment with its seed would."""

    def __init__(
        self,
        num_envs: int,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **arguments: Any,
    ) -> None:
        EzPickle.__init__(self, num_envs, max_episode_steps, autoreset_mode, **arguments)
        modes = [mode.value for mode in AutoresetMode]
        if autoreset_mode not in (*AutoresetMode, *modes):
            raise InputError(unknown("autoreset_mode", str(autoreset_mode), modes))
        if num_envs < 1:
            raise InputError(f"num_envs: must be at least 1, but is {num_envs}")
        self.num_envs, self._mode = num_envs, AutoresetMode(autoreset_mode)
        self.core = core = self._core(networks=num_envs, **arguments)
        self.metadata = METADATA | {"autoreset_mode": self._mode}
        self.render_mode, self.sizes = core.render_mode, core.sizes
        self.single_observation_space = core.observation_space
        self.single_action_space = core.action_space
        self.observation_space = batch_space(core.observation_space, num_envs)
        self.action_space = batch_space(core.action_space, num_envs)
        self._most_steps = max_episode_steps if max_episode_steps != -1 else None
        self._randoms: dict[int, np.random.Generator] = {}
        self._steps = np.zeros(num_envs, np.int64)
        self._ended: list[int] = []

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[Any, Info]:
        nets = range(self.num_envs)
        is_one = seed is None or isinstance(seed, int | np.integer)
        seeds: Any = [seed if seed is None else seed + net for net in nets] if is_one else seed  # type: ignore[operator]
        chosen = np.asarray((options or {}).get("reset_mask", np.ones(self.num_envs, bool)))
        if len(seeds) != self.num_envs:
            raise InputError(f"expected {self.num_envs} seeds, but got {len(seeds)}")
        if chosen.shape != (self.num_envs,) or chosen.dtype != bool:
            raise InputError(f"reset_mask must be an array of {self.num_envs} booleans")
        for net in np.flatnonzero(chosen).tolist():
            if seeds[net] is not None or net not in self._randoms:
                own = None if seeds[net] is None else int(seeds[net])
                self._randoms[net] = seeding.np_random(own)[0]
            self._begin(net)
        self._ended = [net for net in self._ended if not chosen[net]]
        view = self.core.look()
        return view.observations, self._info(view)

    def step(self, actions: Any) -> tuple[Any, Array, Bools, Bools, Info]:
        restarted = self._ended
        if restarted and self._mode == AutoresetMode.DISABLED:
            raise InputError(f"environment {restarted[0]} has ended: reset it with reset_mask")
        self._steps += 1
        for net in restarted:
            self._begin(net)
        view = self.core.step(actions)
        terminated, truncated = self.core.over(), np.zeros(self.num_envs, bool)
        if restarted:
            terminated[restarted] = False
        if self._most_steps:
            truncated = self._steps >= self._most_steps
        ended = terminated | truncated
        self._ended = ended.nonzero()[0].tolist()
        info = self._info(view)
        if self._ended and self._mode == AutoresetMode.SAME_STEP:
            view, info = self._restart_at_once(view, info, ended)
        return view.observations, view.rewards, terminated, truncated, info

    def render(self) -> Any:
        frames = tuple(self.core.render(net) for net in range(self.num_envs))
        return frames if self.render_mode else None

    def close_extras(self, **_: Any) -> None:
        self.core.close()

    def _core(self, **arguments: Any) -> Core:
        raise NotImplementedError

    def _begin(self, net: int) -> None:
        self.core.reset(net, self._randoms[net])
        self._steps[net] = 0

    def _restart_at_once(self, last: View, info: Info, ended: Bools) -> tuple[View, Info]:
        finals = np.full(self.num_envs, None, object)
        for net in self._ended:
            finals[net] = last.observations[net]
            self._begin(net)
        self._ended, view = [], self.core.look()
        final = {"final_obs": finals, "_final_obs": ended, "final_info": info, "_final_info": ended}
        return view._replace(rewards=last.rewards), self._info(view) | final

    def _info(self, view: View) -> Info:
        if view.masks is None:
            return {}
        return {"action_mask": view.masks, "_action_mask": np.ones(self.num_envs, bool)}


class RoutingVectorEnv(BatchedEnv):
    def _core(self, scheduler: Any = "fifo", **arguments: Any) -> Core:
        return DecisionCore(router=None, scheduler=scheduler, **arguments)


class SchedulingVectorEnv(BatchedEnv):
    def _core(self, router: Any = "ospf", scenario: Any = "kwon2-random", **arguments: Any) -> Core:
        return DecisionCore(scenario, router=router, scheduler=None, **arguments)


class LinkWeightsVectorEnv(BatchedEnv):
    def _core(self, **arguments: Any) -> Core:
        return LinkWeightsCore(**arguments)
