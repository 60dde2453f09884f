"""The Gymnasium environments. docs/python.md gives their observations and rewards."""

from typing import Any, NamedTuple

import gymnasium
import numpy as np

from pyagent.arrays import Array, Bools
from pyagent.envs.core import Core
from pyagent.envs.decision_core import DecisionCore
from pyagent.envs.decisions import DROP_PENALTY
from pyagent.envs.link_weights import LinkWeightsCore
from pyagent.policy.records import DELIVERED


class Transition(NamedTuple):
    """From one of a task's decisions to its next, or to its end."""

    task: int
    observation: Array
    action: int
    reward: float
    """Minus the slots between the two, and minus 10 more for a drop."""
    next_observation: Array | None
    """None if the task was delivered or dropped."""
    next_mask: Bools | None


class SingleEnv(gymnasium.Env[Array, Any]):
    """An episode ends when its traffic has ended and the network has drained."""

    def __init__(self, core: Core) -> None:
        self.core = core
        self.observation_space, self.action_space = core.observation_space, core.action_space

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)
        self.core.reset(self.np_random)
        return self._look()

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        (reward,) = self.core.act(np.asarray(action)[None])
        observation, info = self._look()
        return observation, float(reward), self.core.simulator.over, False, info

    def action_masks(self) -> Bools | None:
        """As sb3-contrib's MaskablePPO asks for it."""
        return self._mask

    def close(self) -> None:
        self.core.simulator.close()

    def _look(self) -> tuple[Array, dict[str, Any]]:
        observations, masks = self.core.view()
        self._observation, self._mask = observations[0], None if masks is None else masks[0]
        info: dict[str, Any] = {"slot": self.core.simulator.observation.slot}
        if self._mask is not None:
            info["action_mask"] = self._mask.astype(np.int8)
        return self._observation, info


class RoutingEnv(SingleEnv):
    """A step is one next hop. `info["transitions"]` holds the tasks' own that have just closed."""

    core: DecisionCore

    def __init__(self, scheduler: Any = "fifo", **arguments: Any) -> None:
        super().__init__(DecisionCore(router=None, scheduler=scheduler, **arguments))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        self._open: dict[int, tuple[Array, int, int]] = {}
        return super().reset(seed=seed)

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        seen, slot = self._observation, self.core.simulator.observation.slot
        result = super().step(action)
        (outcome,) = self.core.outcomes
        if outcome.decision:
            self._open[int(outcome.decision.task["number"])] = seen, outcome.action, slot
        ends: list[tuple[int, int, float, Array | None, Bools | None]] = [
            (number, end, DROP_PENALTY * (fate != DELIVERED), None, None)
            for number, end, fate in outcome.finished[["number", "slot", "fate"]].tolist()
        ]
        if following := self.core.current(0):
            ends.append(
                (int(following.task["number"]), result[4]["slot"], 0, self._observation, self._mask)
            )
        result[4]["transitions"] = closed = []
        for number, end, penalty, next_observation, next_mask in ends:
            if number in self._open:
                observation, taken, start = self._open.pop(number)
                closed.append(
                    Transition(
                        number,
                        observation,
                        taken,
                        start - end - penalty,
                        next_observation,
                        next_mask,
                    )
                )
        return result


class SchedulingEnv(SingleEnv):
    """A step is one port's choice of queue."""

    def __init__(
        self, router: Any = "ospf", scenario: Any = "kwon2-random", **arguments: Any
    ) -> None:
        super().__init__(DecisionCore(scenario, router=router, scheduler=None, **arguments))


class LinkWeightsEnv(SingleEnv):
    """A step is one slot, in either timing."""

    def __init__(self, **arguments: Any) -> None:
        super().__init__(LinkWeightsCore(**arguments))
