"""Policies by name. A module is imported only when its policy is asked for."""

import importlib
import importlib.util
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pyagent.errors import InputError, unknown
from pyagent.learning import checkpoint
from pyagent.learning.learner import Learner
from pyagent.learning.recipe import Settings
from pyagent.scenario.model import Scenario
from pyagent.sim.policy import Policy, Router, Scheduler

ROUTERS = {
    "ospf": "routing.ospf:Ospf",
    "ecmp": "routing.static:Ecmp",
    "spray": "routing.static:Spray",
    "queue-aware": "routing.queue_aware:QueueAware",
    "sdmt": "routing.ding:Sdmt",
    "domt": "routing.ding:Domt",
}
SCHEDULERS = {
    "fifo": "scheduling.rules:Fifo",
    "rr": "scheduling.rules:RoundRobin",
    "nat-ha": "scheduling.rules:NatHa",
    "med-ha": "scheduling.rules:MedHa",
    "ddqn-single": "scheduling.ddqn:DdqnSingle",
    "ddqn-multi": "scheduling.ddqn:DdqnMulti",
    "optimal": "scheduling.optimal:Optimal",
}


@dataclass(frozen=True)
class Spec:
    """A policy as the user names it: `NAME`, `NAME=CHECKPOINT`, `FILE.py:CLASS`, or a class."""

    label: str
    name: str
    role: type[Policy]
    file: Path | None = None
    given: type[Policy] | None = None

    @classmethod
    def parse(cls, written: str | type[Policy], role: type[Policy]) -> "Spec":
        if not isinstance(written, str):
            return cls(written.__name__, written.__name__, role, given=written)
        label = written.strip()
        if ".py:" in label:
            path, _, name = label.rpartition(":")
            return cls(label, name, role, Path(path).absolute())
        name, loads, path = label.partition("=")
        known = ROUTERS if role is Router else SCHEDULERS
        if name not in known:
            raise InputError(f"{unknown(role.__name__.lower(), name, known)}, or FILE.py:CLASS")
        return cls(label, name, role, Path(path).absolute() if loads else None)

    @property
    def is_users_file(self) -> bool:
        return ".py:" in self.label

    def kind(self) -> type[Any]:
        found: Any = self.given
        if self.file and self.is_users_file:
            found = getattr(_import_file(self.file), self.name, None)
        elif found is None:
            module, _, name = (ROUTERS | SCHEDULERS)[self.name].partition(":")
            found = getattr(importlib.import_module(f"pyagent.{module}"), name)
        if not (isinstance(found, type) and issubclass(found, self.role)):
            raise InputError(f"{self.label}: no such subclass of pyagent.{self.role.__name__}")
        return found

    def checkpoint(self) -> Path | None:
        kind = self.kind()
        if self.file and not self.is_users_file:
            if not issubclass(kind, Learner):
                raise InputError(f"{self.label}: {self.name} learns nothing, so it has no checkpoint")
            return self.file
        return kind.shipped if issubclass(kind, Learner) else None

    def needs_training(self) -> bool:
        return issubclass(self.kind(), Learner) and not self.checkpoint()

    def recipe(self, name: str, settings: Mapping[str, Any]) -> Settings:
        """The named recipe, with those of the settings that it has."""
        recipes: Mapping[str, Settings] = self.kind().recipes
        if name not in ("fast", "paper"):
            raise InputError(unknown("recipe", name, ("fast", "paper")))
        recipe = recipes.get(name, recipes["fast"])
        fields = type(recipe).model_fields
        return recipe.changed({key: value for key, value in settings.items() if key in fields})

    def make(self, scenario: Scenario, recipe: str = "fast", settings: Mapping[str, Any] | None = None) -> Any:
        """The policy: loaded if it has a checkpoint, and otherwise untrained."""
        kind = self.kind()
        try:
            kind.check(scenario)
            if path := self.checkpoint():
                return checkpoint.load(path, self.name, kind, scenario)
            if hasattr(kind, "recipes"):
                return kind(scenario, self.recipe(recipe, settings or {}))
            return kind(scenario)
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from None


def default_policy(role: type[Policy]) -> Spec:
    return Spec.parse("fifo" if role is Scheduler else "ospf", role)


def _import_file(path: Path) -> object:
    name = f"pyagent_user_{abs(hash((path, path.is_file() and path.stat().st_mtime_ns)))}"
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, path)
        if not (path.is_file() and spec and spec.loader):
            raise InputError(f"{path}: no such file")
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            spec.loader.exec_module(module)
        except Exception as error:
            del sys.modules[name]
            raise InputError(f"{path}: {type(error).__name__}: {error}") from error
    return sys.modules[name]
