"""The single agent and the many differ only in what each sees."""

from pyagent.agents.kwon.network import Ddqn
from pyagent.learning.learner import Trainer
from pyagent.scenario.model import Scenario


class _Trainable(Ddqn):
    def trainer(self, scenario: Scenario) -> Trainer:
        from pyagent.agents.kwon.training import DdqnTrainer  # which imports torch

        return DdqnTrainer(self, scenario)


class DdqnSingle(_Trainable):
    """One controller, which sees all queues."""

    central = True


class DdqnMulti(_Trainable):
    """An agent at each router, which sees only that router's queues."""

    central = False
