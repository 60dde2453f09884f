"""Run a model that was trained on an environment as a policy in `compare`.

Subclass, and give `act`. If the environment had an `observation=`, override `observe` alike.
"""

import numpy as np

from pyagent.arrays import Array, Bools, Ints
from pyagent.envs import decisions
from pyagent.envs.decisions import Decision, SlotContext
from pyagent.envs.link_weights import Weighted, slot_observation
from pyagent.policy import Choices, Observation, Policy, Router, Scheduler, Table
from pyagent.scenario.model import Scenario


class _Model(Policy):
    def __init__(self, scenario: Scenario) -> None:
        super().__init__(scenario)
        self._context = SlotContext(scenario)

    def act(self, observation: Array, mask: Bools) -> int:
        raise NotImplementedError

    def observe(self, decision: Decision) -> Array:
        routing = decision.queues is None
        return (decisions.routing_observation if routing else decisions.scheduling_observation)(
            decision
        )

    def _decide(self, decision: Decision, actions: int) -> int:
        mask = decision.mask(actions)
        action, valid = decision.resolve(int(self.act(self.observe(decision), mask)))
        if mask.any():
            self.actions_taken += 1
            self.actions_replaced += not valid
        return action


class ModelRouter(_Model, Router):
    """For Routing-v0 and routing_env."""

    def route(self, observation: Observation) -> Ints:
        return self._hops(observation, projects=True)

    def probe(self, observation: Observation) -> Ints:
        return self._hops(observation, projects=False)

    def _hops(self, observation: Observation, projects: bool) -> Ints:
        context = self._context
        context.begin_slot(observation, projects)
        asked = (Decision(context, int(t["net"]), int(t["router"]), t) for t in observation.tasks)
        return np.array(
            [each.commit_route(self._decide(each, context.degree)) for each in asked], np.int32
        )


class ModelScheduler(_Model, Scheduler):
    """For Scheduling-v0 and scheduling_env."""

    def score(self, choices: Choices) -> Array:
        self._context.begin_slot(choices.observation)
        inputs = choices.queues.shape[1]
        picks = [
            self._decide(each, inputs) for each in decisions.of_choices(self._context, choices)
        ]
        return np.eye(inputs)[picks]


class ModelLinkWeights(Weighted):
    """For LinkWeights-v0, in either timing."""

    def act(self, observation: Array) -> Array:
        raise NotImplementedError

    def observe(self, observation: Observation, net: int) -> Array:
        return slot_observation(observation, net)

    def route(self, observation: Observation) -> Ints:
        self._ask(observation)
        return super().route(observation)

    def table(self, observation: Observation) -> Table:
        self._ask(observation)
        return super().table(observation)

    def _ask(self, observation: Observation) -> None:
        nets = range(len(observation.ports))
        self.actions = np.array([self.act(self.observe(observation, net)) for net in nets])
        self.actions_taken += self.actions.size
        self.actions_replaced += int((np.abs(self.actions) > 1).sum())
