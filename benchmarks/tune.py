"""Tune the heuristics' defaults on the networks and the cost that graph-rl is trained with.

python -m benchmarks.tune [ROUTER ...]
"""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from pyagent import seeds
from pyagent.agents.graph_rl.training import costs
from pyagent.agents.q_routing import QRouting
from pyagent.baselines.backpressure import Backpressure
from pyagent.baselines.queue_aware import QueueAware
from pyagent.baselines.rules import Fifo
from pyagent.policy import Router
from pyagent.scenario.generated import generated_scenario
from pyagent.scenario.model import Scenario
from pyagent.sim.loop import run_episodes
from pyagent.sim.mock.simulator import Mock

WORLDS = 80
Values = dict[str, float]


def heuristic(kind: Any) -> Callable[[Scenario, Values], Router]:
    def make(scenario: Scenario, values: Values) -> Router:
        router: Any = kind(scenario)
        router.tuning = kind.tuning._replace(**values)
        return router  # type: ignore[no-any-return]

    return make


def q_routing(scenario: Scenario, values: Values) -> Router:
    rates = {key: min(values[key], 1) for key in ("step", "echo")}
    return QRouting(scenario, QRouting.recipes["fast"].changed(values | rates))


SEARCHES: dict[str, tuple[Callable[[Scenario, Values], Router], Values]] = {
    "queue-aware": (heuristic(QueueAware), {"own_queue": 1, "far_queue": 1, "fill": 1}),
    "backpressure": (
        heuristic(Backpressure),
        {"own_queue": 1, "same_destination": 0.5, "any_destination": 0.1},
    ),
    "q-routing": (q_routing, {"step": 0.5, "echo": 0.125, "full_cost": 2}),
}


def tune(make: Callable[[Scenario, Values], Router], values: Values) -> Values:
    """Coordinate search, in ever smaller factors."""
    worlds = [(seed, Mock(generated_scenario(seed))) for seed in seeds.training(0, 0, WORLDS)]

    def cost(trial: Values) -> float:
        runs = (
            run_episodes(mock, make(mock.scenario, trial), Fifo(mock.scenario), [seed])
            for seed, mock in worlds
        )
        return float(np.mean([costs(metrics) for metrics in runs]))

    least = cost(values)
    for factor in 2, 2, 1.4, 1.15:
        for key in values:
            for step in factor, 1 / factor:
                while (tried := cost(trial := values | {key: values[key] * step})) < least - 1e-3:
                    values, least = trial, tried
    return {key: round(value, 2) for key, value in values.items()} | {"cost": round(least, 3)}


if __name__ == "__main__":
    for name in sys.argv[1:] or SEARCHES:
        print(name, tune(*SEARCHES[name]), flush=True)
