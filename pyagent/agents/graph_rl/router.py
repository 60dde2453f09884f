"""graph-rl as a policy."""

from pyagent.agents.graph_rl.planner import Planner
from pyagent.learning.checkpoint import SHIPPED_GRAPH_RL
from pyagent.learning.learner import Trainer
from pyagent.scenario.model import Scenario


class GraphRl(Planner):
    shipped = SHIPPED_GRAPH_RL

    def trainer(self, scenario: Scenario) -> Trainer:
        from pyagent.agents.graph_rl.training import FineTuning  # slow to import, and seldom used

        return FineTuning(self, scenario)
