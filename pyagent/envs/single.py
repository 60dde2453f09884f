"""The Gymnasium environments. docs/environments.md gives their observations and rewards."""

from typing import Any, NamedTuple

import gymnasium
from gymnasium.utils import EzPickle

from pyagent.arrays import Array, Bools
from pyagent.envs.core import METADATA, Core, View
from pyagent.envs.decision_core import DecisionCore
from pyagent.envs.features import DROP_PENALTY, Sizes
from pyagent.envs.link_weights import LinkWeightsCore
from pyagent.policy.records import DELIVERED, NONE
from pyagent.scenario.model import Scenario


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


class SingleEnv(gymnasium.Env[Any, Any], EzPickle):
    """An episode ends when its traffic has ended and the network has drained.

    A copy is a new environment with the same arguments: its arrays share memory, as no copy's do.
    """

    metadata = METADATA

    def __init__(self, core: Core) -> None:
        self.core, self.render_mode = core, core.render_mode
        self.observation_space, self.action_space = core.observation_space, core.action_space

    @property
    def scenario(self) -> Scenario:
        """This episode's."""
        return self.core.scenario(0)

    @property
    def sizes(self) -> Sizes:
        return self.core.sizes

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        super().reset(seed=seed)
        self.core.reset(0, self.np_random)
        return self._seen(self.core.look())

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        view = self.core.step([action])
        observation, info = self._seen(view)
        return observation, view.rewards.item(), self.core.over().item(), False, info

    def action_masks(self) -> Bools | None:
        """As sb3-contrib's MaskablePPO asks for it."""
        return None if self._mask is None else self._mask.astype(bool)

    def render(self) -> Any:
        return self.core.render(0)

    def close(self) -> None:
        self.core.close()

    def _seen(self, view: View) -> tuple[Any, dict[str, Any]]:
        info: dict[str, Any] = {"slot": self.core.slot(0)}
        self._mask = None
        if view.masks is not None:
            self._mask = info["action_mask"] = view.masks[0]
        return view.observations[0], info


class RoutingEnv(SingleEnv):
    """A step is one next hop. `info["transitions"]` holds the tasks' own that have just closed."""

    core: DecisionCore

    def __init__(self, scheduler: Any = "fifo", **arguments: Any) -> None:
        EzPickle.__init__(self, scheduler, **arguments)
        core = DecisionCore(router=None, scheduler=scheduler, keeps_finished=True, **arguments)
        super().__init__(core)
        self._numbers, self._actions = core.agents["number"], core.agents["action"]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        observation, info = super().reset(seed=seed)
        self._open: dict[int, tuple[Array, int, int]] = {}
        self._asked = self._numbers.item(), observation, info["slot"]
        return observation, info

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        result = observation, _, _, _, info = super().step(action)
        number, seen, slot = self._asked
        if number != NONE:
            self._open[number] = seen, self._actions.item(), slot
        closed = info["transitions"] = []
        if len(finished := self.core.finished[0]):
            ends = (finished[name].tolist() for name in ("number", "slot", "fate"))
            for number, end, fate in zip(*ends, strict=True):
                if number in self._open:
                    closed.append(self._close(number, end + DROP_PENALTY * (fate != DELIVERED)))
        number, slot = self._numbers.item(), info["slot"]
        if number in self._open:
            closed.append(self._close(number, slot, observation, self.action_masks()))
        self._asked = number, observation, slot
        return result

    def _close(
        self, number: int, end: float, following: Array | None = None, mask: Bools | None = None
    ) -> Transition:
        observation, action, start = self._open.pop(number)
        return Transition(number, observation, action, start - end, following, mask)


class SchedulingEnv(SingleEnv):
    """A step is one port's choice of queue."""

    def __init__(
        self, router: Any = "ospf", scenario: Any = "kwon2-random", **arguments: Any
    ) -> None:
        EzPickle.__init__(self, router, scenario, **arguments)
        super().__init__(DecisionCore(scenario, router=router, scheduler=None, **arguments))


class LinkWeightsEnv(SingleEnv):
    """A step is one slot, in either timing."""

    def __init__(self, **arguments: Any) -> None:
        EzPickle.__init__(self, **arguments)
        super().__init__(LinkWeightsCore(**arguments))
