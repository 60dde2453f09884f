"""How Kwon's schedulers decide."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from pyagent import limits
from pyagent.agents.kwon.class_states import ClassFeatures
from pyagent.agents.kwon.states import Encoded, QueueFeatures, QueueTable
from pyagent.arrays import Array, Floats
from pyagent.errors import InputError
from pyagent.jit import kernel
from pyagent.learning.forward import forward, initial_weights, parameter_count, workspace
from pyagent.learning.learner import LOSS_PENALTY, Learner, undelivered
from pyagent.learning.recipe import DqnRecipe, Recipe
from pyagent.policy import Choices, Scheduler
from pyagent.policy.records import Ask
from pyagent.policy.settings import Settings
from pyagent.scenario.deadlines import classes_with_deadlines
from pyagent.scenario.model import Scenario
from pyagent.scenario.subdivided import subdivided
from pyagent.sim.metrics import Metrics


class DdqnRecipe(DqnRecipe):
    shared: bool = Field(False, description="one network values each queue; else the paper's state")
    hindsight: float = Field(
        0, ge=0, description="weight of true latencies; 0 is the paper's rewards"
    )
    seniority: float = Field(0, ge=0, description="with it, the cost of passing over an older task")
    episodes: int = Field(100, ge=1, description="in a round, on a small network")
    networks: int = Field(1, ge=1, description="episodes between one burst of updates and the next")
    updates: int | None = Field(None, ge=1, description="in a burst; by default one for each slot")
    imitation_updates: int = Field(250, ge=1, description="in their place, when it imitates")
    epsilon: float = Field(1.0, ge=0, le=1, description="share of random picks, at the start")
    epsilon_decay: float = Field(0.997, gt=0, le=1, description="factor after each burst")
    least_epsilon: float = Field(0.001, ge=0, le=1, description="where the decay stops")
    target_bursts: int = Field(500, ge=1, description="bursts between copies to the target")
    decay_share: float = Field(
        2500 / 3000, gt=0, description="of training, over which the rate falls"
    )
    empty_penalty: float = Field(1.0, ge=0, description="c: for picking an empty queue")
    beta: float = Field(0.4, ge=0, le=1, description="importance exponent; it rises to 1")


_BOTH: dict[str, Any] = {"double": True, "alpha": 0.6, "slots": 30}
PAPER = DdqnRecipe(
    **_BOTH,
    rounds=30,
    discount=0.99,
    learning_rate=0.002,
    final_rate=0.1,
    batch=64,
    keep_best=False,
    validation_slots=3000,
)
FAST = DdqnRecipe(
    **_BOTH,
    rounds=10,
    validation_slots=3000,
    shared=True,
    hindsight=0.2,
    seniority=0.17,
    hidden=(64, 32),
    discount=0.3,
    learning_rate=3e-3,
    final_rate=0.1,
    decay_share=1,
    batch=64,
    episodes=1024,
    networks=1024,
    updates=40,
    epsilon=0.2,
    epsilon_decay=0.9,
    target_bursts=1,
    imitation=3.0,
)
FOR_CLASSES = DdqnRecipe(
    **_BOTH | {"slots": 300, "alpha": 0.0},
    rounds=10,
    validation_slots=3000,
    shared=True,
    hidden=(32, 16),
    discount=0.995,
    learning_rate=2e-3,
    final_rate=0.05,
    decay_share=1,
    batch=256,
    memory=400_000,
    episodes=256,
    networks=64,
    updates=100,
    epsilon=0.3,
    epsilon_decay=0.95,
    least_epsilon=0.05,
    target_bursts=1,
)


class Ddqn(Scheduler, Learner):
    recipes: ClassVar = {"fast": FAST, "paper": PAPER}
    central: ClassVar[bool]
    recipe: DdqnRecipe

    @classmethod
    def recipes_for(cls, scenario: Scenario) -> Mapping[str, Settings]:
        return {"fast": FOR_CLASSES} if scenario.traffic.classes else cls.recipes

    @classmethod
    def check(cls, scenario: Scenario) -> None:
        if scenario.traffic.classes and not classes_with_deadlines(scenario).any():
            raise InputError("with classes it learns from misses, but no class has a deadline")

    def __init__(self, scenario: Scenario, recipe: Recipe | None = None) -> None:
        Learner.__init__(self, scenario, recipe)
        shared = self.recipe.shared
        self.asked = Ask.WHEN_IT_MATTERS if shared else Ask.ALWAYS
        kind = (
            ClassFeatures if scenario.traffic.classes else QueueFeatures if shared else QueueTable
        )
        self.view = view = kind(scenario, self.central)
        self.sizes = np.array([view.inputs, *self.recipe.hidden, view.outputs])
        count = parameter_count(self.sizes)
        limits.check("parameters", view.classes * count, limits.MAX_PARAMETERS)
        self.weights = np.zeros((view.classes, count), np.float32)
        self._work = workspace(self.sizes)

    def initialise(self, random: np.random.Generator) -> None:
        self.weights[:] = initial_weights(self.sizes, len(self.weights), random)

    def stand_in(self, scenario: Scenario) -> Scenario:
        return subdivided(scenario) if scenario.traffic.classes else super().stand_in(scenario)

    def playing(self, stand_in: Scenario) -> Ddqn:
        if not stand_in.traffic.classes:
            return self
        twin = type(self)(stand_in, self.recipe)
        twin.weights = self.weights
        return twin

    def fits(self) -> dict[str, Any]:
        if self.scenario.traffic.classes:
            return {"kinds of queue (by input or by class)": "by class"}
        return super().fits() | {
            "kinds of traffic (listed or random)": self.scenario.traffic.is_random
        }

    def validation_cost(self, metrics: Metrics) -> float:
        if self.scenario.traffic.classes:
            return super().validation_cost(metrics)
        return LOSS_PENALTY * undelivered(metrics) + metrics.mean_max_latency

    def score(self, choices: Choices) -> Array:
        return self.values(choices, self.view.encode(choices))

    def values(self, choices: Choices, encoded: Encoded) -> Floats:
        """[choice, input] the network's outputs."""
        values = np.full(choices.queues.shape, -np.inf)
        columns = np.ascontiguousarray(encoded.columns)
        _evaluate(
            self.weights,
            self.sizes,
            self._work,
            encoded.classes,
            encoded.states,
            columns,
            choices.queues,
            values,
        )
        return values


@kernel
def _evaluate(
    weights: Floats,
    sizes: Array,
    work: Floats,
    classes: Array,
    states: Floats,
    columns: Array,
    queues: Array,
    values: Floats,
) -> None:
    in_parts = states.shape[1] > sizes[0]
    for choice, state in enumerate(states):
        if not in_parts:
            forward(weights[classes[choice]], sizes, state, work)
        for input_, column in enumerate(columns[choice]):
            if in_parts and queues[choice, input_].packets:
                forward(weights[0], sizes, state[column * sizes[0] : (column + 1) * sizes[0]], work)
                values[choice, input_] = work[-1, 0]
            elif not in_parts and column >= 0:
                values[choice, input_] = work[-1, column]
