"""What routers and schedulers share."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

from pyagent.errors import InputError
from pyagent.policy.observation import Observation
from pyagent.policy.settings import Settings
from pyagent.scenario.model import Scenario


class Policy:
    actions_taken = 0
    """Counted by a policy whose invalid actions are replaced, and not refused."""
    actions_replaced = 0
    remake: Callable[[Scenario], Policy]
    """Makes it again as it was named, for another scenario. Whatever made it sets this."""

    @classmethod
    def check(cls, scenario: Scenario) -> None:
        """Raise InputError, before any run starts, if the policy cannot serve this scenario."""

    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self.network = scenario.network

    def load_weights(self, path: Path) -> None:
        """Read the file that follows `=` in the policy's name. It is gone after this call."""
        raise InputError("it learns nothing and has no load_weights method, so it takes no weights")

    def tune(self) -> None:
        """Do any slow preparation, such as fitting to the traffic matrix. It counts as training."""

    def reset(self, seeds: Sequence[int]) -> None:
        """A batch of episodes begins, with one network for each seed."""

    def finish(self, observation: Observation) -> None:
        """The episodes are over; `observation.finished` holds the last tasks."""

    def remarks(self) -> dict[str, Any]:
        """More keys for the results of the last run."""
        return {}


class Configurable(Policy):
    """A policy that `--set` can change. It is made with one of its `recipes`."""

    recipes: ClassVar[Mapping[str, Settings]]
    class_recipe: ClassVar[Settings | None] = None
    """If there is one, it takes their place in a scenario with classes."""

    @classmethod
    def recipes_for(cls, scenario: Scenario) -> Mapping[str, Settings]:
        if cls.class_recipe and scenario.traffic.classes:
            return {"fast": cls.class_recipe}
        return cls.recipes

    def __init__(self, scenario: Scenario, recipe: Settings | None = None) -> None:
        super().__init__(scenario)
        self.recipe: Any = recipe or self.recipes_for(scenario)["fast"]


def overrides(kind: type, method: str, shortcut: str) -> bool:
    """Whether a class defines `method` anew, below a built-in class that gave it `shortcut`."""
    owners = [
        next(each for each in kind.__mro__ if name in vars(each)) for name in (method, shortcut)
    ]
    is_below = kind.__mro__.index(owners[0]) < kind.__mro__.index(owners[1])
    return is_below and owners[1].__module__.startswith("pyagent.")
