"""Train a DDQN scheduler on classes. A port's run of choices is an episode of its own."""

import math
from collections.abc import Sequence

import numpy as np
import torch

from pyagent.agents.kwon import rewards
from pyagent.agents.kwon.class_rewards import miss_rewards
from pyagent.agents.kwon.class_states import HOLDS
from pyagent.agents.kwon.rewards import Log
from pyagent.agents.kwon.training import DdqnTrainer
from pyagent.arrays import Records, joined
from pyagent.learning.dqn import Dqn
from pyagent.learning.replay import Transitions
from pyagent.policy import Observation
from pyagent.policy.records import FINISHED, NONE
from pyagent.scenario.deadlines import miss_weights


class DuelingDqn(Dqn):
    """What all actions share is learned once, so that its errors do not reorder them."""

    most_value = 0.0

    def values(self, weights: torch.Tensor, states: torch.Tensor) -> torch.Tensor:
        advantage, value = super().values(weights, states).view(*states.shape[:2], -1, 2).unbind(-1)
        holds = states.view(*advantage.shape, -1)[..., HOLDS]
        mean = (advantage * holds).sum(-1, True) / holds.sum(-1, True).clamp(min=1)
        return (value * holds).sum(-1, True) + advantage - mean


class ClassTrainer(DdqnTrainer):
    learning = DuelingDqn

    def reset(self, seeds: Sequence[int]) -> None:
        if not self._next_net:
            self._arrived: list[Records] = []
        super().reset(seeds)

    def _note_finished(self, observation: Observation) -> None:
        super()._note_finished(observation)
        tasks = observation.tasks.compress(observation.tasks["hops"] > 0)
        arrived = np.zeros(len(tasks), FINISHED)
        for name in "number", "router", "port", "class":
            arrived[name] = tasks[name]
        arrived["net"], arrived["slot"] = tasks["net"] + self._first_net, observation.slot
        self._arrived.append(arrived)

    def _remember(self, log: Log, finished: Records) -> None:
        scenario = self.scenario
        gap = math.ceil(scenario.transit.mean())
        weights = miss_weights(scenario)
        weights /= weights[weights > 0].mean()
        reward = miss_rewards(log, joined(self._arrived), finished, weights, self.network, gap)
        later = rewards.next_choices(log)
        goes_on = (later != NONE) & (log.slot[later] - log.slot <= gap)
        valid = log.queues["packets"] > 0
        next_valid = valid[later] & goes_on[:, None]
        transitions = Transitions(
            log.states, log.served, reward, log.states[later], next_valid, valid, valid
        )
        self._dqn.replay.add(log.classes, transitions)
