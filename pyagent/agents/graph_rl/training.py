"""Train graph-rl by evolution strategies: on generated networks, or on a user's scenario."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor

import numpy as np

from pyagent import seeds as episode_seeds
from pyagent.agents.graph_rl.planner import Planner
from pyagent.arrays import Array, Floats
from pyagent.baselines.rules import Fifo
from pyagent.learning.evolution import Evolution
from pyagent.learning.learner import Round, Trainer
from pyagent.scenario import paths
from pyagent.scenario.generated import generated_scenario
from pyagent.scenario.model import Scenario
from pyagent.sim.loop import run_episodes
from pyagent.sim.metrics import Metrics
from pyagent.sim.mock.simulator import Mock

LOSS_SLOTS = 200  # a lost packet is as bad as this much queueing
TAIL_WEIGHT = 0.004
FLOOR_SLOTS = 0.02

GENERATIONS = 1200
WORLDS = 8  # in a generation
PAIRS = 12  # in a world
NOISE = 0.04
LEARNING_RATE = 0.01


def costs(metrics: Metrics) -> Floats:
    """[episode] the logarithm of queueing delay, with loss and the worst latency added in."""
    scenario, episodes = metrics.scenario, metrics.episodes
    demand = scenario.traffic.pattern(scenario.network.routers)
    empty = paths.mean_distance(scenario.network, scenario.transit, demand)
    # A short episode's own tasks may happen to have shorter paths than the demand's mean.
    latency = episodes["latency"] / np.maximum(1, episodes["tasks"])
    queueing = np.maximum(0, latency - min(empty, latency.min()))
    lost = 1 - episodes["delivered"] / np.maximum(1, episodes["generated"])
    tail = np.maximum(0, episodes["max_latency"] - empty)
    return np.asarray(np.log(FLOOR_SLOTS + queueing + LOSS_SLOTS * lost + TAIL_WEIGHT * tail))


class Population(Planner):
    """Each episode is played by the next of the candidates."""

    def __init__(self, scenario: Scenario, candidates: Floats) -> None:
        super().__init__(scenario)
        self._waiting = candidates

    def batch_weights(self, networks: int) -> Floats:
        batch, self._waiting = self._waiting[:networks], self._waiting[networks:]
        return batch


class FineTuning(Trainer):
    def __init__(self, router: Planner, scenario: Scenario) -> None:
        self._recipe, self._scenario = router.recipe, scenario
        self._evolution = Evolution(router.weights, router.recipe.noise)

    def train_round(self, round_: Round) -> Metrics:
        for seed in round_.seeds(self._recipe.generations):
            candidates = self._evolution.candidates(self._recipe.pairs, round_.random)
            metrics = round_.play(Population(self._scenario, candidates), [seed] * len(candidates))
            self._evolution.step([(candidates, costs(metrics))], self._recipe.learning_rate)
            self.decisions += int(metrics.total("hops"))
        return metrics

    def state(self) -> dict[str, Array]:
        return {"moments": self._evolution.moments, "steps": self._evolution.steps}

    def restore(self, state: dict[str, Array]) -> None:
        self._evolution.moments[:], self._evolution.steps[:] = state["moments"], state["steps"]


def pretrain(weights: Floats, pool: Executor, generations: int = GENERATIONS) -> Iterator[int]:
    """Improve `weights` in place, each generation on new networks. Yields after each."""
    evolution, random = Evolution(weights, NOISE), np.random.default_rng(0)
    for generation in range(generations):
        worlds = episode_seeds.training(0, generation, WORLDS)
        populations = [evolution.candidates(PAIRS, random) for _ in worlds]
        results: Sequence[Floats] = list(pool.map(_play_world, worlds, populations))
        rate = LEARNING_RATE * min(1, 1.5 * (1.03 - generation / generations))
        evolution.step(list(zip(populations, results, strict=True)), rate)
        yield generation + 1


def _play_world(seed: int, candidates: Floats) -> Floats:
    scenario = generated_scenario(seed)
    population = Population(scenario, candidates)
    return costs(run_episodes(Mock(scenario), population, Fifo(scenario), [seed] * len(candidates)))
