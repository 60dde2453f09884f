"""What a policy adds to be trainable."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np

from pyagent.arrays import Array, Floats
from pyagent.learning.recipe import Recipe
from pyagent.policy import Observation, Policy
from pyagent.policy.base import Configurable
from pyagent.scenario import paths
from pyagent.scenario.model import Scenario
from pyagent.sim.metrics import Metrics

LOSS_PENALTY = 100.0
"""In validation, losing 1% of the packets is as bad as one more slot of latency."""
TIE_BREAK = 1e-5


class Play(Protocol):
    """Run training episodes, with the given policy in the learner's place."""

    def __call__(
        self,
        policy: Policy,
        seeds: Sequence[int],
        watch: Callable[[Observation], None] | None = None,
    ) -> Metrics: ...


class Round(NamedTuple):
    """All of a round's chance must come from `seeds` and `random`."""

    number: int
    scenario: Scenario
    """That of the training episodes."""
    play: Play
    seeds: Callable[[int], list[int]]
    """This many episodes' seeds."""
    random: np.random.Generator


class Trainer(ABC):
    decisions = 0
    """Made in training so far."""

    @abstractmethod
    def train_round(self, round_: Round) -> Metrics | None:
        """Improve the learner's weights. Returns what it met in training, if it played."""

    def state(self) -> dict[str, Array]:
        """What it carries from one round to the next, besides the weights."""
        return {}

    def restore(self, state: dict[str, Array]) -> None:  # noqa: B027 - most carry nothing
        """Take up what `state` returned."""

    def figures(self) -> dict[str, float]:
        """More figures of the last round, for the learning curve."""
        return {}


class Learner(Configurable):
    recipes: ClassVar[Mapping[str, Recipe]]
    shipped: ClassVar[Path | None] = None
    """A checkpoint to use in place of training."""
    weights: Floats

    @classmethod
    def recipe_to_continue(cls, saved: Recipe, wanted: Recipe) -> Recipe:
        """The one with which to train a checkpoint further."""
        return wanted

    def initialise(self, random: np.random.Generator) -> None:
        """Set the weights that training starts from."""

    def set_weights(self, weights: Floats) -> None:
        self.weights[...] = weights

    def trainer(self, scenario: Scenario) -> Trainer:
        """`scenario` is that of the training episodes."""
        raise NotImplementedError

    def stand_in(self, scenario: Scenario) -> Scenario:
        """The nearest scenario that the mock can run, to train in."""
        return scenario.slotted()

    def playing(self, stand_in: Scenario) -> Policy:
        """The policy with these weights that is validated there."""
        return self

    def fits(self) -> dict[str, Any]:
        """What the weights are tied to, by name; a checkpoint must agree on each."""
        network = self.network
        links = np.column_stack([network.origin[::2], network.target[::2]])
        return {"routers": list(network.names), "links": links.tolist()}

    def validation_cost(self, metrics: Metrics) -> float:
        """What validation minimises."""
        return loss_and_latency(metrics)


def undelivered(metrics: Metrics) -> float:
    return 1 - metrics.total("delivered") / max(1, metrics.total("generated"))


def miss_rate(metrics: Metrics) -> float | None:
    """None without deadlines."""
    return metrics.classes.miss_rate if metrics.classes else None


def loss_and_latency(metrics: Metrics) -> float:
    """With deadlines, the misses come first."""
    if (missed := miss_rate(metrics)) is not None:
        return missed + TIE_BREAK * (LOSS_PENALTY * undelivered(metrics) + metrics.mean_latency)
    return LOSS_PENALTY * undelivered(metrics) + metrics.mean_latency


def decisions_per_episode(scenario: Scenario) -> float:
    """A router's, on the shortest paths."""
    traffic = scenario.traffic
    tasks = traffic.tasks_per_slot * scenario.slots + len(traffic.arrivals)
    hops = paths.mean_hops(scenario.network, traffic.pattern(scenario.network.routers))
    return max(1.0, tasks * hops)
