"""What every environment is a view of: networks that their agents' decisions advance."""

import copy
from abc import ABC, abstractmethod
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from pyagent import seeds
from pyagent.arrays import Array, Bools, Floats, Records
from pyagent.envs.scenarios import Scenarios, Sources
from pyagent.errors import InputError, unknown
from pyagent.experiment.policy_names import Named
from pyagent.experiment.registry import Spec
from pyagent.policy import Policy
from pyagent.scenario.model import Scenario
from pyagent.sim.backends import BACKENDS, open_simulator
from pyagent.sim.hindsight import HindsightScheduler
from pyagent.sim.mock.simulator import Mock
from pyagent.sim.simulator import Simulator

METADATA = {"render_modes": ["rgb_array"], "render_fps": 10}


class View(NamedTuple):
    """Each has a row for each agent of each network."""

    observations: Any
    masks: Array | None
    rewards: Floats


class Core(ABC):
    """Each network has a simulator of its own, so its episodes begin and end by themselves."""

    observation_space: spaces.Space[Any]
    action_space: spaces.Space[Any]

    def __init__(
        self,
        scenario: Sources,
        backend: str | None,
        networks: int,
        render_mode: str | None,
        changes: dict[str, Any],
    ) -> None:
        if backend and backend not in BACKENDS:
            raise InputError(unknown("backend", backend, BACKENDS))
        if render_mode not in (None, "rgb_array"):
            raise InputError(unknown("render_mode", render_mode, ["rgb_array"]))
        self.scenarios = Scenarios(scenario, backend, changes)
        for each in self.scenarios.known:
            if self.scenarios.backend(each) == "mock":
                Mock.check(each)
        self.sizes, self.networks, self.render_mode = self.scenarios.sizes, networks, render_mode
        self.simulators: dict[int, Simulator] = {}
        """By network, from its first episode on."""

    def reset(self, net: int, random: np.random.Generator) -> None:
        """Begin an episode. The network ignores its action until `look` or `step` has shown it."""
        (seed,) = seeds.training(int(random.integers(2**62)), 0, 1)
        scenario = self.scenarios.draw(random)
        if net not in self.simulators or self.simulators[net].scenario is not scenario:
            if net in self.simulators:
                self.simulators.pop(net).close()
            self._prepare(net, scenario)
            self.simulators[net] = open_simulator(scenario, self.scenarios.backend(scenario))
        self._begin(net, seed)

    def scenario(self, net: int) -> Scenario:
        """That of its episode or, before the first, the first that was given."""
        return self.simulators[net].scenario if net in self.simulators else self.scenarios.known[0]

    @abstractmethod
    def look(self) -> View:
        """Once every network has been reset."""

    @abstractmethod
    def step(self, actions: Any) -> View:
        """One action for each agent."""

    @abstractmethod
    def over(self) -> Bools:
        """[net]"""

    @abstractmethod
    def slot(self, net: int) -> int: ...

    @abstractmethod
    def ports_and_routers(self, net: int) -> tuple[Records, Records]:
        """As they are now."""

    def render(self, net: int) -> Array | None:
        if not self.render_mode or net not in self.simulators:
            return None
        from pyagent.report.network_map import frame  # slow to import

        return frame(self.scenario(net), self.slot(net), *self.ports_and_routers(net))

    def close(self) -> None:
        while self.simulators:
            self.simulators.popitem()[1].close()

    @abstractmethod
    def _prepare(self, net: int, scenario: Scenario) -> None:
        """This network's episodes are now of another scenario."""

    @abstractmethod
    def _begin(self, net: int, seed: int) -> None: ...

    def _require_episodes(self) -> None:
        if len(self.simulators) < self.networks:
            raise InputError("reset the environment first")


class Partner:
    """The policy that makes the decisions that the agent does not. Each network gets its own."""

    def __init__(self, written: Named, role: type[Policy], known: list[Scenario]) -> None:
        self._spec, self._known = Spec.parse(written, role), known
        if self._spec.needs_training() or issubclass(self._spec.kind(), HindsightScheduler):
            raise InputError(
                f"{self._spec.name} cannot be an environment's partner; a learner needs =FILE"
            )
        self._tuned: dict[Scenario, Policy] = {}
        self.sample: Any = self._ready(known[0])

    def make(self, scenario: Scenario, is_shared: bool) -> Any:
        """Tuning can be slow, so where networks share a scenario they get copies."""
        tuned = self._ready(scenario)
        unchanging = {id(each): each for each in (scenario, scenario.network)}
        return copy.deepcopy(tuned, unchanging) if is_shared else tuned

    def _ready(self, scenario: Scenario) -> Policy:
        policy: Policy = self._tuned.get(scenario) or self._spec.ready(scenario)
        if scenario in self._known:
            self._tuned[scenario] = policy
        return policy


def box_like(sample: Array) -> spaces.Box:
    """The space of a user's observations, of which only the shape is known."""
    most = float(np.finfo(np.float32).max)
    return spaces.Box(-most, most, np.shape(sample), np.float32)
