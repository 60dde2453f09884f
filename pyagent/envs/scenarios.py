"""The scenarios that an environment's episodes are drawn from: one, a list, or a function's."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from pyagent.envs.features import Sizes
from pyagent.errors import InputError
from pyagent.experiment.sources import as_scenario
from pyagent.scenario import length
from pyagent.scenario.load import ScenarioSource
from pyagent.scenario.model import Scenario

EPISODE_SLOTS = 200
SAMPLES = 32  # of a function's scenarios, to size the spaces by
MOST_DRAWS = 100

Source = Scenario | ScenarioSource
Sources = Source | Sequence[Source] | Callable[[int], Source]


class Scenarios:
    def __init__(self, given: Sources, backend: str | None, changes: dict[str, Any]) -> None:
        self._backend, self._changes = backend, changes
        self._function = given if callable(given) else None
        if self._function:
            sources: list[Any] = [self._function(seed) for seed in range(SAMPLES)]
        else:
            sources = list(given) if isinstance(given, list | tuple) else [given]
        if not sources:
            raise InputError("scenario: the list is empty")
        self.known = [self._resolved(source) for source in sources]
        """All of a list, or the first of a function's."""
        self.sizes = Sizes.largest(self.known)

    def draw(self, random: np.random.Generator) -> Scenario:
        if not self._function:
            return self.known[random.integers(len(self.known))]
        for _ in range(MOST_DRAWS):
            scenario = self._resolved(self._function(int(random.integers(2**31))))
            if Sizes.largest([*self.known, scenario]) == self.sizes:
                return scenario
        raise InputError(
            f"scenario: {MOST_DRAWS} networks in a row were larger than those of seeds 0 to "
            f"{SAMPLES - 1}, which set the size of the spaces"
        )

    def backend(self, scenario: Scenario) -> str:
        return self._backend or ("ns3" if scenario.script else "mock")

    def _resolved(self, source: Any) -> Scenario:
        scenario = as_scenario(source, **self._changes)
        if scenario.script and self._backend == "mock":
            scenario = scenario.for_training().slotted()  # its twin
        is_chosen = isinstance(source, Scenario) or self._changes.keys() & {"slots", "duration"}
        if scenario.traffic.is_random and not (is_chosen or scenario.script):
            matrices = len(scenario.for_training().traffic.means)
            needed = max(EPISODE_SLOTS, length.slots_for_events(scenario), matrices)
            scenario = replace(scenario, slots=min(scenario.traffic_slots, needed), warmup=0)
        return scenario if scenario.traffic.earlier_means is None else scenario.for_training()
