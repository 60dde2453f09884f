"""Policies by name. A module is imported only when its policy is asked for."""

import copy
import hashlib
import importlib
import sys
import types
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from pyagent.errors import InputError, unknown
from pyagent.files import read_bytes
from pyagent.learning import checkpoint
from pyagent.learning.checkpoint import Checkpoint
from pyagent.learning.learner import Learner
from pyagent.policy import Policy, Router, Scheduler
from pyagent.policy.base import Configurable
from pyagent.policy.settings import Settings
from pyagent.scenario.model import Scenario

ROUTERS = {
    "native": "policy.routers:NativeRouter",
    "ospf": "baselines.ospf:Ospf",
    "ecmp": "baselines.static:Ecmp",
    "spray": "baselines.static:Spray",
    "ospf-te": "baselines.ospf_te:OspfTe",
    "lp-split": "baselines.lp_split:LpSplit",
    "backpressure": "baselines.backpressure:Backpressure",
    "queue-aware": "baselines.queue_aware:QueueAware",
    "deadline-aware": "baselines.deadline_aware:DeadlineAware",
    "q-routing": "agents.q_routing:QRouting",
    "path-dl": "agents.path_dl:PathDl",
    "sdmt": "agents.ding.routers:Sdmt",
    "domt": "agents.ding.routers:Domt",
    "graph-rl": "agents.graph_rl.router:GraphRl",
}
SCHEDULERS = {
    "native": "baselines.rules:Native",
    "fifo": "baselines.rules:Fifo",
    "rr": "baselines.rules:RoundRobin",
    "nat-ha": "baselines.rules:NatHa",
    "med-ha": "baselines.rules:MedHa",
    "priority": "baselines.class_rules:Priority",
    "priority-lstf": "baselines.class_rules:PriorityLstf",
    "drr": "baselines.class_rules:Drr",
    "wfq": "baselines.class_rules:Wfq",
    "edf": "baselines.class_rules:Edf",
    "lstf": "baselines.class_rules:Lstf",
    "random": "baselines.random_order:RandomOrder",
    "random-search": "baselines.random_order:RandomSearch",
    "optimal": "baselines.optimal:Optimal",
    "ddqn-single": "agents.kwon.schedulers:DdqnSingle",
    "ddqn-multi": "agents.kwon.schedulers:DdqnMulti",
}


@dataclass(frozen=True)
class Spec:
    """A policy as the user names it: `NAME`, `NAME=CHECKPOINT`, `FILE.py:CLASS`, or a class."""

    label: str
    name: str
    role: type[Policy]
    file: Path | None = None
    content: bytes = b""
    """The file's, so that a worker needs no access to it."""
    is_users_file: bool = False
    """Whether the file is Python source, and not a checkpoint."""
    given: type[Policy] | None = None

    @classmethod
    def parse(
        cls, written: str | type[Policy], role: type[Policy], folder: Path = Path()
    ) -> "Spec":
        if not isinstance(written, str):
            return cls(written.__name__, written.__name__, role, given=written)
        label = written.strip()
        if ".py:" in label:
            path, _, name = label.rpartition(":")
            return cls(label, name, role, folder / path, read_bytes(folder / path), True)
        name, loads, path = label.partition("=")
        known = _known(role)
        if name not in known:
            raise InputError(f"{unknown(role.__name__.lower(), name, known)}, or FILE.py:CLASS")
        if loads:
            return cls(label, name, role, folder / path, checkpoint.read_bytes(folder / path))
        return cls(label, name, role)

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.content).hexdigest()

    def kind(self) -> type[Any]:
        found: Any = self.given
        if self.file and self.is_users_file:
            found = getattr(_import_source(self.file, self.content), self.name, None)
        elif found is None:
            module, _, name = _known(self.role)[self.name].partition(":")
            found = getattr(importlib.import_module(f"pyagent.{module}"), name)
        if not (isinstance(found, type) and issubclass(found, self.role)):
            raise InputError(f"{self.label}: no such subclass of pyagent.{self.role.__name__}")
        return found

    def checkpoint(self) -> Checkpoint | None:
        kind = self.kind()
        if self.file and not self.is_users_file:
            if not issubclass(kind, Learner):
                raise InputError(
                    f"{self.label}: {self.name} learns nothing, so it has no checkpoint"
                )
            return checkpoint.parse(self.file, self.content)
        return checkpoint.read(kind.shipped) if issubclass(kind, Learner) and kind.shipped else None

    def needs_training(self) -> bool:
        return issubclass(kind := self.kind(), Learner) and not (
            kind.shipped or (self.file and not self.is_users_file)
        )

    def is_shipped_untrained(self, settings: Mapping[str, Any]) -> bool:
        """With rounds=0 a learner is at its untrained start, even if weights are shipped for it."""
        is_shipped = issubclass(kind := self.kind(), Learner) and kind.shipped and not self.file
        return bool(is_shipped) and self.recipe("fast", settings).rounds == 0

    def recipe(
        self, name: str, settings: Mapping[str, Any], scenario: Scenario | None = None
    ) -> Any:
        """The named recipe, with those of the settings that it has."""
        recipes: Mapping[str, Settings] = (
            self.kind().recipes_for(scenario) if scenario else self.kind().recipes
        )
        if name not in ("fast", "paper"):
            raise InputError(unknown("recipe", name, ("fast", "paper")))
        recipe = recipes.get(name, recipes["fast"])
        fields = type(recipe).model_fields
        return recipe.changed({key: value for key, value in settings.items() if key in fields})

    def make(
        self, scenario: Scenario, recipe: str = "fast", settings: Mapping[str, Any] | None = None
    ) -> Any:
        """The policy: loaded if it has a checkpoint, and otherwise untrained."""
        kind = self.kind()
        if self.given or self.is_users_file:
            # Whatever it writes to its network reaches neither the simulator nor another policy.
            scenario = copy.deepcopy(scenario)
        try:
            kind.check(scenario)
            if (saved := self.checkpoint()) and not self.is_shipped_untrained(settings or {}):
                return checkpoint.load(saved, self.name, kind, scenario)
            if issubclass(kind, Configurable):
                return kind(scenario, self.recipe(recipe, settings or {}, scenario))
            return kind(scenario)
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from None

    def ready(self, scenario: Scenario) -> Any:
        """The policy, made and tuned, as the partner of one that learns."""
        policy = self.make(scenario)
        policy.tune()
        return policy


def default_policy(role: type[Policy]) -> Spec:
    return Spec.parse("fifo" if role is Scheduler else "ospf", role)


def _known(role: type[Policy]) -> dict[str, str]:
    return ROUTERS if role is Router else SCHEDULERS


def _import_source(path: Path, source: bytes) -> object:
    name = f"pyagent_user_{hashlib.sha256(source).hexdigest()[:16]}"
    if name not in sys.modules:
        module = sys.modules[name] = types.ModuleType(name)
        module.__file__ = str(path)
        try:
            exec(compile(source, path, "exec"), module.__dict__)
        except Exception as error:
            del sys.modules[name]
            raise InputError(f"{path}: {type(error).__name__}: {error}") from error
    return sys.modules[name]
