"""Train graph-rl from nothing, on new generated networks in each generation."""

from concurrent.futures import Executor
from itertools import repeat

import numpy as np

from pyagent import seeds
from pyagent.agents.graph_rl.planner import CLASS_WEIGHTS, PORT_WEIGHTS, untrained_weights
from pyagent.agents.graph_rl.training import Population, costs, with_part
from pyagent.arrays import Floats
from pyagent.baselines.class_rules import Edf, Lstf, PriorityLstf
from pyagent.baselines.rules import Fifo
from pyagent.learning.evolution import Evolution
from pyagent.policy import Scheduler
from pyagent.scenario.generated import class_scenario, generated_scenario
from pyagent.scenario.model import Scenario
from pyagent.scenario.subdivided import subdivided
from pyagent.sim.loop import run_episodes
from pyagent.sim.mock.simulator import mock_for

GENERATIONS = 1600
CLASS_SHARE = 0.25  # of them: the last, which train only the prices for classes
NETWORKS = 6  # in a generation
PAIRS = 12  # of candidates, on each
# At the first generation of each stage, and at its last.
NOISE = 0.06, 0.04
LEARNING_RATE = 0.014, 0.001
# Without it, weights that seldom matter drift until some price is absurd.
WEIGHT_DECAY = 0.1
# A router is not told which rule the ports follow.
RULES = (*[PriorityLstf] * 5, Lstf, Edf, Fifo)


class Pretraining:
    """A generation's chance depends only on its number, so a training can stop and go on."""

    def __init__(self, generations: int) -> None:
        self.weights = untrained_weights(np.random.default_rng(0))
        last = round(CLASS_SHARE * generations)
        self._stages = [
            (part, length, Evolution(self.weights[part]))
            for part, length in ((PORT_WEIGHTS, generations - last), (CLASS_WEIGHTS, last))
        ]

    @property
    def generation(self) -> int:
        return sum(int(evolution.steps[0]) for *_, evolution in self._stages)

    def train_generation(self, pool: Executor) -> None:
        has_classes = self.generation >= self._stages[0][1]
        part, length, evolution = self._stages[has_classes]
        done = int(evolution.steps[0]) / length
        noise, rate = (first + done * (last - first) for first, last in (NOISE, LEARNING_RATE))
        random = np.random.default_rng([0, self.generation])
        networks = seeds.training(0, self.generation, NETWORKS)
        populations = [evolution.candidates(PAIRS, noise, random) for _ in networks]
        whole = [with_part(self.weights, part, candidates) for candidates in populations]
        results = pool.map(costs_on_network, networks, whole, repeat(has_classes, NETWORKS))
        evolution.step(list(zip(populations, results, strict=True)), rate)
        self.weights[part] *= 1 - rate * WEIGHT_DECAY

    def state(self) -> dict[str, Floats]:
        """Writing into these restores it."""
        return {
            f"{name}_{stage}": array
            for stage, (*_, evolution) in enumerate(self._stages)
            for name, array in evolution.state().items()
        }


def training_network(seed: int, has_classes: bool) -> tuple[Scenario, Scheduler]:
    scenario = subdivided((class_scenario if has_classes else generated_scenario)(seed))
    return scenario, (RULES[seed % len(RULES)] if has_classes else Fifo)(scenario)


def costs_on_network(seed: int, candidates: Floats, has_classes: bool = False) -> Floats:
    """[candidate] All meet the same traffic."""
    scenario, scheduler = training_network(seed, has_classes)
    population = Population(scenario, candidates)
    return costs(run_episodes(mock_for(scenario), population, scheduler, [seed] * len(candidates)))
