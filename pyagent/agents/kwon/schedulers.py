"""The single agent and the many differ only in what each sees."""

from pyagent.agents.kwon.network import Ddqn
from pyagent.learning.learner import Trainer
from pyagent.scenario.model import Scenario


class _Trainable(Ddqn):
    def trainer(self, scenario: Scenario) -> Trainer:
        # These import torch.
        from pyagent.agents.kwon.class_training import ClassTrainer
        from pyagent.agents.kwon.training import DdqnTrainer

        if scenario.traffic.classes:
            return ClassTrainer(self.playing(scenario), scenario)
        return DdqnTrainer(self, scenario)


class DdqnSingle(_Trainable):
    """One controller, which sees all queues."""

    central = True


class DdqnMulti(_Trainable):
    """An agent at each router, which sees only that router's queues."""

    central = False
