"""Learn routing and queue scheduling by reinforcement learning, and prove the result in ns-3."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pyagent.api import compare, load_results, train
    from pyagent.errors import InputError, RunError
    from pyagent.experiment.policy_names import Variant
    from pyagent.experiment.sources import load_scenario
    from pyagent.learning.learner import Round
    from pyagent.learning.recipe import Recipe
    from pyagent.learning.torch_learner import TorchLearner
    from pyagent.policy import (
        Choices,
        ClassCosts,
        CostTable,
        Observation,
        Router,
        Scheduler,
        Split,
        Table,
        TableRouter,
    )
    from pyagent.policy.records import NO_ROUTE, OSPF, Fate
    from pyagent.scenario.model import Scenario

__all__ = [
    "NO_ROUTE",
    "OSPF",
    "Choices",
    "ClassCosts",
    "CostTable",
    "Fate",
    "InputError",
    "Observation",
    "Recipe",
    "Round",
    "Router",
    "RunError",
    "Scenario",
    "Scheduler",
    "Split",
    "Table",
    "TableRouter",
    "TorchLearner",
    "Variant",
    "compare",
    "load_results",
    "load_scenario",
    "train",
]
_HOMES = (
    "errors",
    "policy",
    "policy.records",
    "scenario.model",
    "experiment.policy_names",
    "experiment.sources",
    "learning.learner",
    "api",
    "learning.torch_learner",
)


def __getattr__(name: str) -> Any:
    # Lazily, so that the command starts without numba or torch.
    for home in _HOMES if name in __all__ else ():
        module = importlib.import_module(f"pyagent.{home}")
        if hasattr(module, name):
            return getattr(module, name)
    raise AttributeError(f"module 'pyagent' has no attribute {name!r}")
