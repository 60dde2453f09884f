"""graph-rl as a policy."""

from pathlib import Path
from typing import ClassVar

from pyagent.agents.graph_rl.planner import Planner
from pyagent.learning.learner import Trainer
from pyagent.scenario.model import Scenario


class GraphRl(Planner):
    shipped: ClassVar[Path] = Path(__file__).with_name("weights.safetensors")

    def trainer(self, scenario: Scenario) -> Trainer:
        from pyagent.agents.graph_rl.training import FineTuning  # slow to import, and seldom used

        return FineTuning(self, scenario)
