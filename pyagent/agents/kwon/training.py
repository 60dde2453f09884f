"""Train a DDQN scheduler: play episodes, turn their choices into transitions, and update."""

import math
from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from pyagent.agents.kwon import rewards
from pyagent.agents.kwon.network import Ddqn
from pyagent.agents.kwon.rewards import Log
from pyagent.arrays import Array, Bools, Records, copied, joined
from pyagent.learning.dqn import Dqn
from pyagent.learning.learner import Round, Trainer
from pyagent.learning.replay import Replay, Transitions
from pyagent.policy import Choices, Observation, Scheduler
from pyagent.policy.records import DELIVERED, NONE
from pyagent.scenario.model import Scenario
from pyagent.sim.metrics import Metrics

MOST_TASKS = 40_000  # in a round


class DdqnTrainer(Scheduler, Trainer):
    """With listed arrivals only, `imitation` makes it learn from its best episode so far."""

    learning: ClassVar[type[Dqn]] = Dqn

    def __init__(self, agent: Ddqn, scenario: Scenario) -> None:
        super().__init__(scenario)
        self._agent, self._recipe, self.asked = agent, agent.recipe, agent.asked
        recipe, view, traffic = agent.recipe, agent.view, scenario.traffic
        self._imitates = recipe.imitation > 0 and not traffic.is_random
        replay = Replay(
            view.classes, recipe.memory, view.width, view.actions, recipe.alpha, self._imitates
        )
        update = recipe if self._imitates else recipe.changed({"imitation": 0})
        self._dqn = self.learning(agent.weights, agent.sizes, replay, update)
        tasks = traffic.tasks_per_slot * scenario.slots + len(traffic.arrivals)
        self._bursts = math.ceil(recipe.episodes / recipe.networks)
        self._networks = max(
            1, min(recipe.networks, recipe.episodes, int(MOST_TASKS / max(1, tasks)))
        )
        self._least_cost = np.full(1, np.inf)

    def train_round(self, round_: Round) -> Metrics:
        recipe, self._random = self._recipe, round_.random
        for at, episodes in enumerate(
            np.reshape(round_.seeds(self._bursts * self._networks), (self._bursts, -1))
        ):
            burst = round_.number * self._bursts + at
            progress = burst / max(1, recipe.rounds * self._bursts - 1)
            self._epsilon = max(recipe.least_epsilon, recipe.epsilon * recipe.epsilon_decay**burst)
            self._logs: list[Log] = []
            self._finished: list[Records] = []
            self._first_net = self._next_net = 0
            metrics = round_.play(self, episodes.tolist(), self._note_finished)
            if not self._logs:
                continue
            log = Log(*map(joined, zip(*self._logs, strict=True)))
            self._remember(log, joined(self._finished))
            rate, beta = (
                recipe.rate_at(progress / recipe.decay_share),
                recipe.beta + (1 - recipe.beta) * progress,
            )
            updates = recipe.imitation_updates if self._imitates else recipe.updates
            for _ in range(updates or len(np.unique(log.slot))):
                self._dqn.update(recipe.batch, rate, round_.random, beta)
            self._dqn.publish()
            if (burst + 1) % recipe.target_bursts == 0:
                self._dqn.refresh_target()
        self._dqn.check_finite()
        return metrics

    def reset(self, seeds: Sequence[int]) -> None:
        # ns-3 runs a burst's episodes one by one, so number them here.
        self._first_net, self._next_net = self._next_net, self._next_net + len(seeds)

    def score(self, choices: Choices) -> Array:
        """Epsilon-greedy. An empty queue may be picked, but then the best other one is served."""
        encoded = self._agent.view.encode(choices)
        values = self._agent.values(choices, encoded)
        count, held = len(values), choices.queues["packets"] > 0
        allowed = held if self._recipe.shared else encoded.columns >= 0
        at_random = np.where(allowed, self._random.random(values.shape), -1).argmax(axis=1)
        tried = np.where(
            self._random.random(count) < self._epsilon, at_random, values.argmax(axis=1)
        )
        best = np.where(held, values, -np.inf).argmax(axis=1)
        served = np.where(held[np.arange(count), tried], tried, best)
        slots = np.full(count, choices.observation.slot)
        self._logs.append(
            Log(
                choices.net + self._first_net,
                choices.port,
                slots,
                choices.queues,
                *encoded,
                tried,
                served,
            )
        )
        self.decisions += count
        return np.asarray(np.arange(values.shape[1]) == served[:, None])

    def _note_finished(self, observation: Observation) -> None:
        self._finished.append(copied(observation.finished))
        self._finished[-1]["net"] += self._first_net

    def _remember(self, log: Log, finished: Records) -> None:
        recipe, replay = self._recipe, self._dqn.replay
        following = rewards.next_choices(log)
        if recipe.hindsight:
            reward = rewards.hindsight_gaps(log, finished, recipe.hindsight)
            if not self._imitates:
                reward -= recipe.seniority * rewards.older_queues(log)
        elif self._agent.central:
            reward = rewards.latency_rises(log, finished, following)
        else:
            reward = rewards.estimate_gaps(log, self.network.origin[log.port])

        rows = np.arange(len(following))
        if self._imitates:
            if (best := self._better_episode(finished)) is None:
                return
            replay.clear()
            rows = rows[log.net == best]
        valid = self._by_column(
            log, log.queues["packets"] > 0 if recipe.shared else log.columns >= 0
        )
        taught = self._by_column(log, np.arange(log.columns.shape[1]) == log.served[:, None])
        missed = rows[(log.tried != log.served)[rows]]
        for some, inputs, penalty in (
            (rows, log.served, 0.0),
            (missed, log.tried, recipe.empty_penalty),
        ):
            later = following[some]
            transitions = Transitions(
                log.states[some],
                log.columns[some, inputs[some]],
                reward[some] - penalty,
                log.states[later],
                valid[later] & (later != NONE)[:, None],
                taught[some],
                valid[some],
            )
            replay.add(log.classes[some], transitions)

    def _better_episode(self, finished: Records) -> int | None:
        """The best one, unless an earlier was better: least maximum latency, fewest tasks at it."""
        latency = np.where(
            finished["fate"] == DELIVERED, finished["latency"], 1e3 + finished["latency"]
        )
        costs = np.full(self._next_net, -np.inf)
        np.logaddexp.at(costs, finished["net"], 4 * latency)
        if costs.min() > self._least_cost[0] + 1e-9:
            return None
        self._least_cost[0] = costs.min()
        return int(costs.argmin())

    def _by_column(self, log: Log, by_input: Bools) -> Bools:
        marked = np.zeros((len(by_input), self._agent.view.actions), bool)
        choice, input_ = np.nonzero(by_input)
        marked[choice, log.columns[choice, input_]] = True
        return marked

    def state(self) -> dict[str, Array]:
        return self._dqn.state() | {"least_cost": self._least_cost}

    def restore(self, state: dict[str, Array]) -> None:
        self._dqn.restore(state)
        self._least_cost[:] = state["least_cost"]
