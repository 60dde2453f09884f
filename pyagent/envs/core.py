"""What every environment is a view of: a simulator that its agents' decisions advance."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from pyagent import seeds
from pyagent.arrays import Array, Bools, Floats
from pyagent.errors import InputError
from pyagent.experiment.registry import Spec
from pyagent.experiment.sources import as_scenario
from pyagent.policy import Policy
from pyagent.scenario import length
from pyagent.scenario.load import ScenarioSource
from pyagent.scenario.model import Scenario
from pyagent.sim.backends import open_simulator
from pyagent.sim.hindsight import HindsightScheduler

EPISODE_SLOTS = 200


class View(NamedTuple):
    observations: Array
    """[agent, ...]"""
    masks: Bools | None
    """[agent, action]"""


class Core(ABC):
    """An agent is a whole network, or one entry of a vector of them, or one router."""

    observation_space: spaces.Box
    action_space: spaces.Space[Any]

    def __init__(
        self,
        scenario: Scenario | ScenarioSource,
        backend: str | None,
        networks: int,
        changes: dict[str, Any],
    ) -> None:
        resolved = as_scenario(scenario, **changes)
        backend = backend or ("ns3" if resolved.script else "mock")
        if resolved.script and backend == "mock":
            resolved = resolved.for_training().slotted()  # its twin
        chosen = isinstance(scenario, Scenario) or changes.keys() & {"slots", "duration"}
        if resolved.traffic.is_random and not (chosen or resolved.script):
            matrices = len(resolved.for_training().traffic.means)
            needed = max(EPISODE_SLOTS, length.slots_for_events(resolved), matrices)
            resolved = replace(resolved, slots=min(resolved.traffic_slots, needed), warmup=0)
        self.scenario = (
            resolved.for_training() if resolved.traffic.earlier_means is not None else resolved
        )
        self.networks = networks
        self.simulator = open_simulator(self.scenario, backend)
        if networks > 1 and backend != "mock":
            self.simulator.close()
            raise InputError("only the mock runs several networks at once")

    def reset(self, random: np.random.Generator) -> None:
        self.begin(seeds.training(int(random.integers(2**62)), 0, self.networks))

    @abstractmethod
    def begin(self, episodes: Sequence[int]) -> None: ...

    @abstractmethod
    def view(self) -> View: ...

    @abstractmethod
    def act(self, actions: Array) -> Floats:
        """One action for each agent; returns each one's reward."""

    def partner(self, written: str | type[Policy], role: type[Policy]) -> Any:
        """The policy that makes the decisions that the agent does not."""
        spec = Spec.parse(written, role)
        if spec.needs_training() or issubclass(spec.kind(), HindsightScheduler):
            raise InputError(
                f"{spec.name} cannot be an environment's partner; a learner needs =FILE"
            )
        return spec.ready(self.scenario)


def box_like(sample: Array, largest: float | None) -> spaces.Box:
    """The default observations lie from 0 to `largest`; nothing is known of a user's."""
    most = float(np.finfo(np.float32).max)
    return spaces.Box(0 if largest else -most, largest or most, np.shape(sample), np.float32)
