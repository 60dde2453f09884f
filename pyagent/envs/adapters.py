"""Run a model that was trained on an environment as a policy in `compare`.

Subclass, and give `act`. If the environment had an `observation=`, override `observe` alike.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from pyagent.arrays import Array, Bools, Ints
from pyagent.envs import features
from pyagent.envs.decisions import Decision, SlotContext
from pyagent.envs.features import Layout, Sizes
from pyagent.envs.slot_features import GraphFeatures, flat_features
from pyagent.envs.weighted import Weighted
from pyagent.errors import InputError
from pyagent.policy import Choices, Observation, Policy, Router, Scheduler, Table


class _Model(Policy):
    sizes: Sizes | None = None
    """The environment's, if it was given several networks and so padded its observations."""

    @cached_property
    def _sizes(self) -> Sizes:
        own = Sizes.largest([self.scenario])
        given = Sizes(*self.sizes or own)
        if given.classes != own.classes or any(np.greater(own, given)):
            raise InputError(f"{self.scenario.name} has {own}, but the model is for {given}")
        return given


class _DecisionModel(_Model):
    def act(self, observation: Array, mask: Bools) -> int:
        raise NotImplementedError

    def observe(self, decision: Decision) -> Array:
        return decision.default[0]

    @cached_property
    def _context(self) -> SlotContext:
        return SlotContext(self.scenario, Layout.of(self.scenario, self._sizes))

    def _ask(self, decision: Decision) -> int:
        mask = decision.default[1]
        action = int(self.act(self.observe(decision), mask.copy()))
        if mask.any():
            self.actions_taken += 1
            self.actions_replaced += not (0 <= action < len(mask) and mask[action])
        return action if 0 <= action < len(mask) else -1


class ModelRouter(_DecisionModel, Router):
    """For Routing-v0 and routing_env."""

    def route(self, observation: Observation) -> Ints:
        return self._hops(observation, counts=True)

    def probe(self, observation: Observation) -> Ints:
        return self._hops(observation, counts=False)

    def _hops(self, observation: Observation, counts: bool) -> Ints:
        context, hops = self._context, []
        context.observation = observation
        context.clear(len(observation.ports))
        for task in observation.tasks:
            net, router = int(task["net"]), int(task["router"])
            asked = self._ask(Decision(context, net, router, task))
            around = context.surroundings(net)
            action, _ = features.resolve_route(around, task, asked)
            hops.append(features.commit_route(around, task, action, counts))
        return np.array(hops, np.int32)


class ModelScheduler(_DecisionModel, Scheduler):
    """For Scheduling-v0 and scheduling_env."""

    def score(self, choices: Choices) -> Array:
        context, scores = self._context, np.zeros(choices.queues.shape)
        context.observation = choices.observation
        places = zip(choices.net.tolist(), choices.port.tolist(), choices.queues, strict=True)
        for at, (net, port, queues) in enumerate(places):
            router = int(self.network.origin[port])
            asked = self._ask(Decision(context, net, router, None, port, queues))
            scores[at, features.resolve_choice(queues, asked)[0]] = 1
        return scores


class ModelLinkWeights(_Model, Weighted):
    """For LinkWeights-v0, in either timing. Set `smoothing` as the environment had it."""

    graph = False
    """Whether the environment had `graph=True`."""

    def act(self, observation: Any) -> Array:
        raise NotImplementedError

    def observe(self, observation: Observation, net: int) -> Any:
        if self.graph:
            return self._graphs[net].observe(observation, net)
        known = observation.known_ports[net], observation.known_routers[net]
        return flat_features(*known, self._sizes)

    def reset(self, seeds: Sequence[int]) -> None:
        super().reset(seeds)
        self._graphs = [GraphFeatures(self.scenario) for _ in seeds if self.graph]

    def route(self, observation: Observation) -> Ints:
        self._ask(observation)
        return super().route(observation)

    def table(self, observation: Observation) -> Table:
        self._ask(observation)
        return super().table(observation)

    def _ask(self, observation: Observation) -> None:
        nets = range(len(observation.ports))
        actions = np.array([self.act(self.observe(observation, net)) for net in nets])
        if actions.shape[1:] == (self._sizes.ports,):
            actions = actions[:, : self.network.ports]
        self.take(actions, observation.slot)
        self.actions_taken += actions.size
        self.actions_replaced += int((np.abs(actions) > 1).sum())
