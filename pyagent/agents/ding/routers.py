"""SDMT-DQN and DOMT-DQN differ only in which tasks share a network."""

from pyagent.agents.ding.network import DingRouter
from pyagent.arrays import Ints
from pyagent.learning.learner import Trainer
from pyagent.scenario.model import Scenario


class _Trainable(DingRouter):
    def trainer(self, scenario: Scenario) -> Trainer:
        from pyagent.agents.ding.training import DingTrainer  # which imports torch

        return DingTrainer(self, scenario)


class Sdmt(_Trainable):
    by_source = True

    def key(self, source: Ints, destination: Ints) -> Ints:
        return source * self.network.routers + destination


class Domt(_Trainable):
    def key(self, source: Ints, destination: Ints) -> Ints:
        return destination
