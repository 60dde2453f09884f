"""The best schedule in hindsight, found by CP-SAT and then replayed in the simulator."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from pyagent.arrays import Array
from pyagent.baselines.rules import MedHa
from pyagent.baselines.static import StaticRouter
from pyagent.errors import InputError, RunError, require_extra
from pyagent.policy import Choices, Router
from pyagent.policy.base import Configurable
from pyagent.policy.routers import SimulatorRouter
from pyagent.policy.settings import Settings
from pyagent.scenario.model import Scenario
from pyagent.seeds import episode_of
from pyagent.sim.hindsight import HindsightScheduler
from pyagent.sim.loop import run_episodes
from pyagent.sim.metrics import Metrics
from pyagent.sim.simulator import Simulator
from pyagent.sim.trace import Trace

MAX_TASKS = 20_000  # in one episode


class OptimalSettings(Settings):
    time_limit: float = Field(10.0, gt=0, description="seconds of search for each episode")


class Optimal(MedHa, HindsightScheduler, Configurable):
    """It starts from med-ha's schedule, which it keeps wherever the solver finds none better."""

    recipes: ClassVar = {"fast": OptimalSettings()}

    @classmethod
    def check_router(cls, kind: type[Router], name: str) -> None:
        if not issubclass(kind, SimulatorRouter | StaticRouter):
            raise InputError(f"optimal needs fixed routes, and {name}'s follow the queues")

    @classmethod
    def check(cls, scenario: Scenario) -> None:
        require_extra("ortools", "optimal")
        traffic, failures = scenario.traffic, scenario.failures
        if scenario.timing != "slotted" or failures.outages or failures.every or scenario.warmup:
            raise InputError("it needs slotted timing, without link failures or a warm-up")
        if traffic.classes:
            raise InputError("it knows no classes; --miss-limit gives the limit for those")
        if not scenario.network.rounded:
            raise InputError("it needs whole capacities, so not rounded = false")
        if (tasks := traffic.tasks_per_slot * scenario.slots + len(traffic.arrivals)) > MAX_TASKS:
            raise InputError(
                f"about {tasks:,.0f} tasks in an episode are past the limit of {MAX_TASKS:,}; "
                "use fewer --slots, with more --episodes"
            )

    def foresee(self, simulator: Simulator, router: Router, seeds: Sequence[int]) -> None:
        """Run these episodes once to learn their tasks and paths, and solve each."""
        from pyagent.baselines.schedule_model import solve

        trace = Trace()
        metrics = run_episodes(simulator, router, MedHa(self.scenario), seeds, watch=trace)
        if lost := metrics.total("generated") - metrics.total("delivered"):
            raise InputError(
                f"optimal is for runs without drops, but under med-ha {lost:.0f} packets were not "
                "delivered; raise the buffer or lower the load"
            )
        self._solutions = {
            seed: solve(self.network, journeys, self.recipe.time_limit)
            for seed, journeys in zip(seeds, trace.episodes, strict=True)
        }
        self._seeds = seeds

    def reset(self, seeds: Sequence[int]) -> None:
        self._schedules = [self._solutions[episode_of(seed)].schedule for seed in seeds]

    def score(self, choices: Choices) -> Array:
        scores = super().score(choices)
        for choice, input_ in np.argwhere(choices.queues["packets"]).tolist():
            if schedule := self._schedules[choices.net[choice]]:
                end, start = schedule[choices.queues[choice, input_]["head"], choices.port[choice]]
                scores[choice, input_] = -end + 0.5 * (start < end)
        return scores

    def verify(self, metrics: Metrics) -> None:
        foreseen = [self._solutions[seed].latency for seed in self._seeds]
        if foreseen != metrics.episodes["max_latency"].tolist():
            raise RunError(
                "the simulator's replay of the optimal schedule differs from the solver's"
            )

    def remarks(self) -> dict[str, Any]:
        solutions = [self._solutions[seed] for seed in self._seeds]
        proved = [each.latency == each.lower_bound for each in solutions]
        return {
            "proved": all(proved),
            "proved_share": float(np.mean(proved)),
            "mean_max_latency_bound": float(np.mean([each.lower_bound for each in solutions])),
        }
