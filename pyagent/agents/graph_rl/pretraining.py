"""Train graph-rl from nothing, on new generated networks in each generation."""

from concurrent.futures import Executor

import numpy as np

from pyagent import seeds
from pyagent.agents.graph_rl.planner import untrained_weights
from pyagent.agents.graph_rl.training import Population, costs
from pyagent.arrays import Floats
from pyagent.baselines.rules import Fifo
from pyagent.learning.evolution import Evolution
from pyagent.scenario.generated import generated_scenario
from pyagent.scenario.subdivided import subdivided
from pyagent.sim.loop import run_episodes
from pyagent.sim.mock.simulator import mock_for

GENERATIONS = 1200
NETWORKS = 6  # in a generation
PAIRS = 12  # of candidates, on each
# At the first generation and at the last.
NOISE = 0.06, 0.04
LEARNING_RATE = 0.014, 0.001
# Without it, weights that seldom matter drift until some price is absurd.
WEIGHT_DECAY = 0.1


class Pretraining:
    """A generation's chance depends only on its number, so a training can stop and go on."""

    def __init__(self, generations: int) -> None:
        self.generations = generations
        self.weights = untrained_weights(np.random.default_rng(0))
        self.evolution = Evolution(self.weights)

    @property
    def generation(self) -> int:
        return int(self.evolution.steps[0])

    def train_generation(self, pool: Executor) -> None:
        done = self.generation / self.generations
        noise, rate = (first + done * (last - first) for first, last in (NOISE, LEARNING_RATE))
        random = np.random.default_rng([0, self.generation])
        networks = seeds.training(0, self.generation, NETWORKS)
        populations = [self.evolution.candidates(PAIRS, noise, random) for _ in networks]
        results = pool.map(costs_on_network, networks, populations)
        self.evolution.step(list(zip(populations, results, strict=True)), rate)
        self.weights *= 1 - rate * WEIGHT_DECAY


def costs_on_network(seed: int, candidates: Floats) -> Floats:
    """[candidate] All meet the same traffic."""
    scenario = subdivided(generated_scenario(seed))
    population = Population(scenario, candidates)
    return costs(
        run_episodes(mock_for(scenario), population, Fifo(scenario), [seed] * len(candidates))
    )
