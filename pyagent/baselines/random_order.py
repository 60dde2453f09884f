"""Schedulers by chance: the yardstick for what a learner's exploration finds by itself."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from pydantic import Field

from pyagent.arrays import Array
from pyagent.errors import InputError
from pyagent.policy import Choices, Router, Scheduler
from pyagent.policy.base import Configurable
from pyagent.policy.settings import Settings
from pyagent.scenario.model import Scenario
from pyagent.sim.hindsight import HindsightScheduler
from pyagent.sim.loop import run_episodes
from pyagent.sim.metrics import Metrics
from pyagent.sim.mock.simulator import Mock
from pyagent.sim.simulator import Simulator


class RandomOrder(Scheduler):
    """Any queue that holds packets, each with the same chance."""

    def reset(self, seeds: Sequence[int]) -> None:
        self._randoms = [np.random.default_rng(seed) for seed in seeds]

    def score(self, choices: Choices) -> Array:
        scores = np.empty(choices.queues.shape)
        for row, net in zip(scores, choices.net.tolist(), strict=True):
            self._randoms[net].random(out=row)
        return scores


class SearchSettings(Settings):
    tries: int = Field(1024, ge=1, le=10**6, description="random schedules to choose from")


class RandomSearch(RandomOrder, Configurable, HindsightScheduler):
    """The best of many random schedules, which are tried beforehand in the mock."""

    recipes: ClassVar = {"fast": SearchSettings()}

    @classmethod
    def check(cls, scenario: Scenario) -> None:
        if scenario.traffic.is_random or scenario.timing != "slotted":
            raise InputError("it needs slotted timing, and listed arrivals with no flows")

    @classmethod
    def check_router(cls, kind: type[Router], name: str) -> None:
        """Any will do."""

    def foresee(self, simulator: Simulator, router: Router, seeds: Sequence[int]) -> None:
        best = []
        for seed in seeds:
            tries = np.random.default_rng(seed).integers(2**62, size=self.recipe.tries).tolist()
            self._waiting = tries
            episodes = run_episodes(Mock(self.scenario), router, self, [seed] * len(tries)).episodes
            best.append(tries[np.lexsort((episodes["max_latency"], episodes["dropped"]))[0]])
        self._waiting = best

    def reset(self, seeds: Sequence[int]) -> None:
        super().reset(self._waiting[: len(seeds)])
        self._waiting = self._waiting[len(seeds) :]

    def verify(self, metrics: Metrics) -> None:
        """It claims no optimum."""
