"""How Kwon's schedulers decide."""

from typing import Any, ClassVar

import numpy as np

from pyagent import limits
from pyagent.agents.kwon.class_states import ClassFeatures
from pyagent.agents.kwon.recipe import FAST, FOR_CLASSES, PAPER, DdqnRecipe
from pyagent.agents.kwon.states import Encoded, QueueFeatures, QueueTable
from pyagent.arrays import Array, Floats
from pyagent.errors import InputError
from pyagent.jit import kernel
from pyagent.learning.forward import forward, initial_weights, parameter_count, workspace
from pyagent.learning.learner import LOSS_PENALTY, Learner, undelivered
from pyagent.learning.recipe import Recipe
from pyagent.policy import Choices, Scheduler
from pyagent.policy.records import Ask
from pyagent.scenario.deadlines import classes_with_deadlines
from pyagent.scenario.model import Scenario
from pyagent.scenario.subdivided import subdivided
from pyagent.sim.metrics import Metrics


class Ddqn(Scheduler, Learner):
    recipes: ClassVar = {"fast": FAST, "paper": PAPER}
    class_recipe = FOR_CLASSES
    central: ClassVar[bool]
    recipe: DdqnRecipe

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
        if isinstance(self.view, QueueTable):
            columns = np.ascontiguousarray(encoded.columns)
            _read_outputs(
                self.weights,
                self.sizes,
                self._work,
                encoded.classes,
                encoded.states,
                columns,
                values,
            )
        else:
            _value_each_queue(
                self.weights[0], self.sizes, self._work, encoded.states, choices.queues, values
            )
        return values


@kernel
def _read_outputs(
    weights: Floats,
    sizes: Array,
    work: Floats,
    agents: Array,
    states: Floats,
    columns: Array,
    values: Floats,
) -> None:
    """The paper's network runs once for a choice, and has an output for each queue."""
    for choice, state in enumerate(states):
        forward(weights[agents[choice]], sizes, state, work)
        for input_, column in enumerate(columns[choice]):
            if column >= 0:
                values[choice, input_] = work[-1, column]


@kernel
def _value_each_queue(
    weights: Floats, sizes: Array, work: Floats, states: Floats, queues: Array, values: Floats
) -> None:
    """The shared network runs once for each queue that holds a packet."""
    features = sizes[0]
    for choice, state in enumerate(states):
        for at, queue in enumerate(queues[choice]):
            if queue.packets:
                forward(weights, sizes, state[at * features : (at + 1) * features], work)
                values[choice, at] = work[-1, 0]
