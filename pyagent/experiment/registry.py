"""Policies by name. A module is imported only when its policy is asked for."""

import copy
import hashlib
import importlib
import inspect
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from pyagent.errors import InputError, unknown
from pyagent.experiment.policy_names import Named, Variant, as_variant
from pyagent.experiment.user_code import UserCode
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


@dataclass(frozen=True, eq=False)
class Spec:
    """A policy as the user names it, with the files that it needs. A worker needs no others."""

    label: str
    name: str
    role: type[Policy]
    variant: Variant
    code: UserCode | None = None
    weights_file: Path | None = None
    weights: bytes = b""

    @classmethod
    def parse(cls, written: Named | Spec, role: type[Policy], folder: Path = Path()) -> Spec:
        if isinstance(written, Spec):
            return written
        variant = as_variant(written, folder)
        policy, code = variant.policy, None
        if not isinstance(policy, str):
            name = policy.__name__
        elif ".py:" in policy:
            path, _, name = policy.rpartition(":")
            code = UserCode.read(folder / path)
        elif (name := policy) not in _known(role):
            known = unknown(role.__name__.lower(), name, _known(role))
            raise InputError(f"{known}, or FILE.py:CLASS")
        spec = cls(variant.label or str(variant), name, role, variant, code)
        if not variant.weights:
            return spec
        file = folder / variant.weights
        return replace(spec, weights_file=file, weights=checkpoint.read_bytes(file))

    @property
    def given(self) -> type[Policy] | None:
        """The class, if it was passed from Python."""
        return None if isinstance(policy := self.variant.policy, str) else policy

    @property
    def arguments(self) -> dict[str, Any]:
        return self.variant.arguments

    @cached_property
    def digest(self) -> str:
        # Without a label of its own, the label says which policy this is, and with what.
        named = str(self.variant).encode() if self.variant.label else b""
        code = self.code.content() if self.code else b""
        return hashlib.sha256(code + self.weights + named).hexdigest()

    def kind(self) -> type[Any]:
        found: Any = self.given
        if self.code:
            found = getattr(self.code.module(), self.name, None)
        elif found is None:
            module, _, name = _known(self.role)[self.name].partition(":")
            found = getattr(importlib.import_module(f"pyagent.{module}"), name)
        if not (isinstance(found, type) and issubclass(found, self.role)):
            raise InputError(f"{self.label}: no such subclass of pyagent.{self.role.__name__}")
        return found

    def checkpoint(self) -> Checkpoint | None:
        """A learner's: the one that was named, or else the one that is shipped."""
        if not issubclass(kind := self.kind(), Learner):
            return None
        if self.weights_file:
            return checkpoint.parse(self.weights_file, self.weights)
        return checkpoint.read(kind.shipped) if kind.shipped else None

    def needs_training(self) -> bool:
        return issubclass(kind := self.kind(), Learner) and not (kind.shipped or self.weights_file)

    def is_shipped_untrained(self, settings: Mapping[str, Any]) -> bool:
        """With rounds=0 a learner is at its untrained start, even if weights are shipped for it."""
        is_shipped = issubclass(kind := self.kind(), Learner) and kind.shipped
        return (
            bool(is_shipped and not self.weights_file) and not self.recipe("fast", settings).rounds
        )

    def recipe(
        self, name: str, settings: Mapping[str, Any], scenario: Scenario | None = None
    ) -> Any:
        """The named recipe, with those of the settings that it has, and then its arguments."""
        recipes: Mapping[str, Settings] = (
            self.kind().recipes_for(scenario) if scenario else self.kind().recipes
        )
        if name not in ("fast", "paper"):
            raise InputError(unknown("recipe", name, ("fast", "paper")))
        recipe = recipes.get(name, recipes["fast"])
        fields = type(recipe).model_fields
        own = {key: value for key, value in settings.items() if key in fields}
        return recipe.changed(own | self.arguments)

    def make(
        self, scenario: Scenario, recipe: str = "fast", settings: Mapping[str, Any] | None = None
    ) -> Any:
        """The policy: loaded if it has weights, and otherwise untrained."""
        kind = self.kind()
        if self.given or self.code:
            # Whatever it writes to its network reaches neither the simulator nor another policy.
            scenario = copy.deepcopy(scenario)
        try:
            kind.check(scenario)
            policy = self._construct(kind, scenario, recipe, settings or {})
            if self.weights_file and not isinstance(policy, Learner):
                self._load_weights(policy, self.weights_file)
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from None
        policy.remake = partial(self.make, recipe=recipe, settings=settings)
        return policy

    def _construct(
        self, kind: type[Any], scenario: Scenario, recipe: str, settings: Mapping[str, Any]
    ) -> Any:
        if (saved := self.checkpoint()) and not self.is_shipped_untrained(settings):
            if self.arguments:
                raise InputError("its weights are trained already, so it takes no arguments")
            return checkpoint.load(saved, self.name, kind, scenario)
        if issubclass(kind, Configurable):
            return kind(scenario, self.recipe(recipe, settings, scenario))
        try:
            inspect.signature(kind).bind(scenario, **self.arguments)
        except TypeError as error:
            raise InputError(f"its arguments do not fit: {error}") from None
        return kind(scenario, **self.arguments)

    def _load_weights(self, policy: Policy, file: Path) -> None:
        with tempfile.TemporaryDirectory(prefix="pyagent-") as folder:
            own = Path(folder, file.name)
            own.write_bytes(self.weights)
            try:
                policy.load_weights(own)
            except InputError:
                raise
            except Exception as error:
                raise InputError(f"{file}: {type(error).__name__}: {error}") from error

    def ready(self, scenario: Scenario) -> Any:
        """The policy, made and tuned, as the partner of one that learns."""
        policy = self.make(scenario)
        policy.tune()
        return policy


def default_policy(role: type[Policy]) -> Spec:
    return Spec.parse("fifo" if role is Scheduler else "ospf", role)


def _known(role: type[Policy]) -> dict[str, str]:
    return ROUTERS if role is Router else SCHEDULERS
