"""Train the shared networks: play a few episodes, make transitions of them, and update."""

import math
from collections.abc import Sequence

import numpy as np

from pyagent.agents.ding import rewards
from pyagent.agents.ding.recipe import DingRecipe
from pyagent.agents.ding.rewards import Log
from pyagent.agents.ding.shared_network import CANDIDATES, ROW, SharedNetworks
from pyagent.arrays import Array, Ints, Records, copied, joined
from pyagent.learning.dqn import TabledDqn
from pyagent.learning.learner import Round, Trainer, decisions_per_episode
from pyagent.learning.replay import Replay, Transitions
from pyagent.policy import Observation, Router
from pyagent.policy.records import NO_ROUTE, NONE
from pyagent.scenario.model import Scenario
from pyagent.sim.metrics import Metrics

FEWEST_BURSTS, USUAL_BURSTS, MOST_BURSTS = 2, 4, 16  # of episodes and then updates, in a round
MOST_GROWTH = 3  # of a round's decisions, with the size of the network
MOST_KEPT = 200_000  # decisions of an episode; beyond that, only some tasks are learned from
# Untrained networks may overload links, and would then learn only how bad everything is. So the
# first episodes are cut short, and each burst's are longer than the last one's.
FIRST_SLOTS, LENGTHENING = 20, 1.5
DRAINING_SLOTS = 10  # before the traffic ends: queues are then shorter-lived than in a real run


class SharedTrainer(Router, Trainer):
    def __init__(self, networks: SharedNetworks, recipe: DingRecipe, scenario: Scenario) -> None:
        super().__init__(scenario)
        self._networks, self._recipe, model = networks, recipe, networks.model
        replay = Replay(1, recipe.memory, CANDIDATES * ROW, CANDIDATES, recipe.alpha, False)
        self._dqn = TabledDqn(networks.weights, model.sizes, replay, recipe, model.bias_scales)
        self._dqn.most_value = 0  # every reward is a cost
        self._updates = np.zeros(1, np.int64)

        per_episode = decisions_per_episode(scenario)
        self._stride = math.ceil(per_episode / MOST_KEPT)
        growth = np.clip(self.network.routers / 25, 1, MOST_GROWTH)
        episodes = recipe.decisions * growth / (per_episode / self._stride)
        self._episodes = int(np.clip(episodes / USUAL_BURSTS, 1, recipe.networks))
        self._bursts = int(np.clip(round(episodes / self._episodes), FEWEST_BURSTS, MOST_BURSTS))

    def train_round(self, round_: Round) -> Metrics:
        recipe, self._random = self._recipe, round_.random
        seeds = np.reshape(round_.seeds(self._bursts * self._episodes), (self._bursts, -1))
        for burst, episodes in enumerate(seeds, round_.number * self._bursts):
            progress = burst / max(1, recipe.rounds * self._bursts - 1)
            self._greedy, self._rate = recipe.greedy_at(progress), recipe.rate_at(progress)
            self._slots: float = self.scenario.slots
            if self.scenario.traffic.is_random:
                self._slots = min(self._slots, FIRST_SLOTS * LENGTHENING ** min(burst, 50))
            metrics = round_.play(self, episodes.tolist())
        self._dqn.check_finite()
        return metrics

    def reset(self, seeds: Sequence[int]) -> None:
        self._networks.reset(len(seeds))
        self._logs: list[Log] = []
        self._finished: list[Records] = []
        self._history: list[tuple[Ints, Ints, Ints]] = []

    def route(self, observation: Observation) -> Ints:
        self._note(observation)
        tasks, count = observation.tasks, len(observation.tasks)
        if self._slots < self.scenario.slots and observation.slot >= self._slots:
            return np.full(count, NO_ROUTE)
        # One draw says both whether to explore and which candidate to take.
        explore = (self._random.random(count) - self._greedy) / max(1e-9, 1 - self._greedy)
        decisions = self._networks.decide(observation, explore)
        log = Log(copied(tasks), np.full(count, observation.slot, np.int32), *decisions[:3])
        if self._stride > 1:
            log = Log(*(each.compress(tasks["number"] % self._stride == 0, 0) for each in log))
        self._logs.append(log)
        self.decisions += count
        return decisions.hops

    def finish(self, observation: Observation) -> None:
        self._note(observation)
        if not any(len(log.tasks) for log in self._logs):
            return
        log = Log(*map(joined, zip(*self._logs, strict=True)))
        self._logs.clear()
        # As many as if the episodes had had their whole length.
        decisions = self._remember(log) * self.scenario.slots / self._slots
        for _ in range(math.ceil(decisions / self._recipe.decisions_per_update)):
            self.update()
        self._dqn.publish()

    def update(self) -> None:
        self._dqn.update(self._recipe.batch, self._rate, self._random)
        self._updates += 1
        if self._updates[0] % self._recipe.target_updates == 0:
            self._dqn.refresh_target()

    def _note(self, observation: Observation) -> None:
        routers = observation.routers
        counts = observation.ports["backlog"], routers["refused"], routers["used"]
        self._history.append((counts[0].copy(), counts[1].copy(), counts[2].copy()))
        self._finished.append(copied(observation.finished))

    def _remember(self, log: Log) -> int:
        """Returns how many transitions it added."""
        recipe, scenario = self._recipe, self.scenario
        outcome = rewards.outcomes(log, joined(self._finished))
        history = rewards.History(*map(np.stack, zip(*self._history, strict=True)))
        costs = rewards.costs(recipe, self.network, log, history, outcome)

        usable = (log.candidates[:, 0] != NONE) & (outcome.end != NONE)
        if scenario.traffic.is_random and self._slots >= 2 * DRAINING_SLOTS:
            usable &= log.slots < self._slots - DRAINING_SLOTS
        if self._slots < scenario.slots:
            usable &= outcome.end < self._slots
        some = np.flatnonzero(usable)
        later, states = outcome.following[some], log.rows.reshape(len(costs), -1)
        next_valid = (log.candidates[later] != NONE) & (later != NONE)[:, None]
        # A task that meets a router with no way on is dropped there.
        costs[some] -= recipe.penalty * ((later != NONE) & ~next_valid[:, 0])
        unused = np.zeros(0, bool)
        self._dqn.replay.add(
            np.zeros(len(some), np.int64),
            Transitions(
                states.take(some, 0),
                log.taken[some],
                -costs[some],
                states.take(later, 0),
                next_valid,
                unused,
                unused,
            ),
        )
        return len(some)

    def state(self) -> dict[str, Array]:
        return self._dqn.state() | {"updates": self._updates}

    def restore(self, state: dict[str, Array]) -> None:
        self._dqn.restore(state)
        self._updates[:] = state["updates"]
