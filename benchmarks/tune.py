"""Tune the heuristics' defaults on the networks and the cost that graph-rl is trained with.

python -m benchmarks.tune [SEARCH ...]
"""

import sys
from collections.abc import Callable, Sequence
from itertools import count, islice
from typing import Any

import numpy as np

from pyagent import seeds
from pyagent.agents.graph_rl.pretraining import training_network
from pyagent.agents.graph_rl.training import costs
from pyagent.agents.q_routing import QRouting
from pyagent.arrays import Floats
from pyagent.baselines.backpressure import Backpressure
from pyagent.baselines.deadline_aware import DeadlineAware
from pyagent.baselines.queue_aware import QueueAware
from pyagent.baselines.rules import Fifo
from pyagent.learning.evolution import Evolution
from pyagent.policy import Router, Scheduler
from pyagent.scenario.generated import generated_scenario
from pyagent.scenario.model import Scenario
from pyagent.sim.loop import run_episodes
from pyagent.sim.mock.simulator import mock_for

NETWORKS = 80
Values = dict[str, float]


def played(router: Router, episodes: Sequence[int], scheduler: Scheduler | None = None) -> Floats:
    scenario = router.scenario
    return costs(run_episodes(mock_for(scenario), router, scheduler or Fifo(scenario), episodes))


def by_evolution(kind: Any, is_fresh: bool, generations: int = 100, pairs: int = 8) -> Values:
    """Evolution strategies on the settings' logarithms, with three new networks a generation."""
    drawn = (seed for round_ in count() for seed in seeds.training(0, round_, 8))
    networks = ((seed, *training_network(seed, kind.has_class_costs)) for seed in drawn)
    suitable = (each for each in networks if each[1].network.has_fresh_news == is_fresh)
    tuning = sys.modules[kind.__module__].Tuning
    logarithms = np.zeros(len(tuning._fields), np.float32)
    evolution, random = Evolution(logarithms), np.random.default_rng(0)
    for generation in range(generations):
        trials = []
        for seed, scenario, scheduler in islice(suitable, 3):
            candidates, router = evolution.candidates(pairs, 0.3, random), kind(scenario)
            router.tunings = [tuning(*np.exp(candidate)) for candidate in candidates]
            trials.append((candidates, played(router, [seed] * len(candidates), scheduler)))
        evolution.step(trials, 0.2 * (1 - generation / generations))
    return dict(zip(tuning._fields, np.exp(logarithms).tolist(), strict=True))


def backpressure(scenario: Scenario, values: Values) -> Router:
    router: Any = Backpressure(scenario)
    router.tuning = Backpressure.tuning._replace(**values)
    return router  # type: ignore[no-any-return]


def q_routing(scenario: Scenario, values: Values) -> Router:
    rates = {key: min(values[key], 1) for key in ("step", "echo")}
    return QRouting(scenario, QRouting.recipes["fast"].changed(values | rates))


def coordinate_search(make: Callable[[Scenario, Values], Router], **values: float) -> Values:
    """In ever smaller factors."""
    drawn = seeds.training(0, 0, NETWORKS)
    scenarios = {seed: generated_scenario(seed).slotted() for seed in drawn}

    def cost(trial: Values) -> float:
        return float(
            np.mean([played(make(each, trial), [seed]) for seed, each in scenarios.items()])
        )

    least = cost(values)
    for factor in 2, 2, 1.4, 1.15:
        for key in values:
            for step in factor, 1 / factor:
                while (tried := cost(trial := values | {key: values[key] * step})) < least - 1e-3:
                    values, least = trial, tried
    return values


SEARCHES: dict[str, Callable[[], Values]] = {
    "queue-aware-fresh": lambda: by_evolution(QueueAware, is_fresh=True),
    "queue-aware-stale": lambda: by_evolution(QueueAware, is_fresh=False),
    "deadline-aware-fresh": lambda: by_evolution(DeadlineAware, is_fresh=True, generations=150),
    "deadline-aware-stale": lambda: by_evolution(DeadlineAware, is_fresh=False, generations=150),
    "backpressure": lambda: coordinate_search(
        backpressure, own_queue=1, same_destination=0.5, any_destination=0.1
    ),
    "q-routing": lambda: coordinate_search(q_routing, step=0.5, echo=0.125, full_cost=2),
}

if __name__ == "__main__":
    for name in sys.argv[1:] or SEARCHES:
        print(
            name,
            {key: float(f"{value:.2g}") for key, value in SEARCHES[name]().items()},
            flush=True,
        )
