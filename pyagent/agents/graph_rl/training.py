"""Train graph-rl by evolution strategies: what a candidate costs, and fine-tuning."""

import numpy as np

from pyagent.agents.graph_rl.planner import PORT_WEIGHTS, Planner
from pyagent.arrays import Array, Floats
from pyagent.learning.evolution import Evolution
from pyagent.learning.learner import Round, Trainer
from pyagent.scenario import paths
from pyagent.scenario.model import Scenario
from pyagent.sim.metrics import Metrics

# In mean link delays:
LOSS_COST = 150  # a lost packet is as bad as this much queueing
LEAST_COST = 0.02
TAIL_WEIGHT = 0.003
# What the mock's TCP leaves out: the handshake's and the acknowledgements' queueing, and timeouts.
OTHER_CROSSINGS = 3
TIMEOUTS_A_LOSS, TIMEOUT_SECONDS = 5, 0.2
# With deadlines, the usual cost still counts a little, for the classes that have none.
USUAL_COST_IN_MISSES = 0.0005


def costs(metrics: Metrics) -> Floats:
    """[episode] logarithms, so that easy networks count as much as hard ones."""
    if metrics.scenario.traffic.tcp:
        return np.asarray(np.log(_completion(metrics)))
    if metrics.classes and metrics.classes.weights.any():
        return np.asarray(
            np.log(metrics.classes.miss_rates + USUAL_COST_IN_MISSES * _delay(metrics))
        )
    return np.asarray(np.log(_delay(metrics)))


def _delay(metrics: Metrics) -> Floats:
    """[episode] queueing delay, with loss and the worst latency added in."""
    scenario, episodes = metrics.scenario, metrics.episodes
    demand = scenario.traffic.pattern(scenario.network.routers)
    empty = paths.mean_distance(scenario.network, scenario.transit, demand)
    # A short episode's own tasks may happen to have shorter paths than the demand's mean.
    latency = episodes["latency"] / np.maximum(1, episodes["tasks"])
    queueing = np.maximum(0, latency - min(empty, latency.min()))
    lost = 1 - episodes["delivered"] / np.maximum(1, episodes["generated"])
    tail = np.maximum(0, episodes["max_latency"] - empty)
    delay = (queueing + TAIL_WEIGHT * tail) / scenario.transit.mean()
    return np.asarray(LEAST_COST + delay + LOSS_COST * lost)


def _completion(metrics: Metrics) -> Floats:
    """[episode] a transfer's mean time. One that is unfinished counts until the traffic ends."""
    scenario, episodes, means = metrics.scenario, metrics.episodes, []
    for transfers in (episode for batch in metrics.transfers for episode in batch):
        start, duration = transfers["start"], transfers["duration"]
        times = np.where(duration < 0, scenario.traffic_slots - start, duration)
        counted = (scenario.warmup <= start) & (start < scenario.traffic_slots)
        means.append(times[counted].sum() / max(1, counted.sum()))
    latency = episodes["latency"] / np.maximum(1, episodes["tasks"])
    lost = episodes["dropped"] / np.maximum(1, episodes["generated"])
    timeouts = lost * TIMEOUTS_A_LOSS * TIMEOUT_SECONDS / scenario.network.slot_seconds
    return np.asarray(1 + np.array(means) + OTHER_CROSSINGS * latency + timeouts)


def with_part(weights: Floats, part: slice, candidates: Floats) -> Floats:
    """[candidate, parameter] all of the weights, from candidates for a part of them."""
    whole = np.tile(weights, (len(candidates), 1))
    whole[:, part] = candidates
    return whole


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
        # Without classes, their prices would only drift.
        self._weights = router.weights
        self._part = slice(None) if scenario.traffic.classes else PORT_WEIGHTS
        self._evolution = Evolution(router.weights[self._part])

    def train_round(self, round_: Round) -> Metrics:
        for seed in round_.seeds(self._recipe.generations):
            candidates = self._evolution.candidates(
                self._recipe.pairs, self._recipe.noise, round_.random
            )
            population = Population(
                self._scenario, with_part(self._weights, self._part, candidates)
            )
            metrics = round_.play(population, [seed] * len(candidates))
            self._evolution.step([(candidates, costs(metrics))], self._recipe.learning_rate)
            self.decisions += int(metrics.total("hops"))
        return metrics

    def state(self) -> dict[str, Array]:
        return self._evolution.state()

    def restore(self, state: dict[str, Array]) -> None:
        self._evolution.restore(state)
