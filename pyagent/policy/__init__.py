"""What a policy sees and what it must answer. It never knows which simulator is running."""

from pyagent.policy.base import Policy
from pyagent.policy.class_costs import ClassCosts
from pyagent.policy.cost_tables import CostTable
from pyagent.policy.observation import Choices, Observation
from pyagent.policy.routers import Router, TableRouter
from pyagent.policy.schedulers import Scheduler
from pyagent.policy.tables import Split, Table

__all__ = [
    "Choices",
    "ClassCosts",
    "CostTable",
    "Observation",
    "Policy",
    "Router",
    "Scheduler",
    "Split",
    "Table",
    "TableRouter",
]
