"""Environments of single decisions: next hops, queues to serve, or both."""

from collections import deque
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from pyagent.arrays import Array, Floats, copied, joined
from pyagent.envs import decisions
from pyagent.envs.core import Core, View, box_like
from pyagent.envs.decisions import Decision, Observe, Outcome, Reward, SlotContext
from pyagent.errors import InputError
from pyagent.policy import Choices, Router, Scheduler
from pyagent.policy.records import FINISHED
from pyagent.policy.schedulers import is_asked
from pyagent.scenario.load import ScenarioSource
from pyagent.scenario.model import Scenario
from pyagent.sim.slotted import SlottedSimulator


class DecisionCore(Core):
    """The agent routes if `router` is None, and schedules if `scheduler` is.

    The simulator goes on when every agent's decisions are made. Until then, an agent with none left
    is idle: it sees zeros, only action 0 is valid, and its action is ignored.
    """

    simulator: SlottedSimulator

    def __init__(
        self,
        scenario: Scenario | ScenarioSource = "ding9",
        backend: str = "mock",
        *,
        router: str | type[Router] | None,
        scheduler: str | type[Scheduler] | None,
        networks: int = 1,
        by_router: bool = False,
        observation: Observe | None = None,
        reward: Reward | None = None,
        **changes: Any,
    ) -> None:
        super().__init__(scenario, backend, networks, changes)
        if self.scenario.timing != "slotted":
            self.simulator.close()
            raise InputError(
                "single decisions need slotted timing; LinkWeights-v0 has both timings"
            )
        self._routes, self._schedules = router is None, scheduler is None
        self._router = self.partner(router, Router) if router else Router(self.scenario)
        self._scheduler = (
            self.partner(scheduler, Scheduler) if scheduler else Scheduler(self.scenario)
        )
        self._context = SlotContext(self.scenario)
        self._by_router = by_router
        self.agents = self.scenario.network.routers if by_router else networks
        self._actions = max(
            self._context.degree * self._routes, self._context.queues * self._schedules
        )
        self._weights = np.array([each.weight for each in self.scenario.traffic.classes] or [1.0])
        self.action_space = spaces.Discrete(self._actions)
        usual = decisions.scheduling_observation if router else decisions.routing_observation
        self.observe = observation or (
            usual if router or scheduler else decisions.joint_observation
        )
        self._reward = reward or decisions.default_reward
        self.observation_space = box_like(
            self._sample(), None if observation else decisions.LARGEST_FEATURE
        )

    def begin(self, episodes: Sequence[int]) -> None:
        self.simulator.reset(episodes, self._router, self._scheduler)
        self._pending: list[deque[tuple[int, Decision]]] = [deque() for _ in range(self.agents)]
        self._finished = [copied(self.simulator.observation.finished)]
        self._play_on(self._begin_slot())

    def current(self, agent: int) -> Decision | None:
        return self._pending[agent][0][1] if self._pending[agent] else None

    def view(self) -> View:
        observations = np.zeros((self.agents, *self.observation_space.shape), np.float32)
        masks = np.zeros((self.agents, self._actions), bool)
        for agent in range(self.agents):
            if decision := self.current(agent):
                observations[agent], masks[agent] = (
                    self.observe(decision),
                    decision.mask(self._actions),
                )
        masks[:, 0] |= ~masks.any(axis=1)
        return View(observations, masks)

    def act(self, actions: Array) -> Floats:
        made: list[tuple[Decision | None, int, bool, float]] = []
        for pending, given in zip(self._pending, actions, strict=True):
            if not pending:
                made.append((None, 0, True, 0.0))
                continue
            at, decision = pending.popleft()
            action, valid = decision.resolve(int(given))
            made.append((decision, action, valid, decisions.immediate_cost(decision, action)))
            if decision.queues is None:
                self._answer[at] = decision.commit_route(action)
            else:
                self._answer[at, action] = 1
        if not (any(self._pending) or self.simulator.over):
            self._play_on(self._submit())
        finished = joined([np.empty(0, FINISHED), *self._finished])
        self._finished = []
        self.outcomes = [
            Outcome(
                *each,
                finished if self._by_router else finished[finished["net"] == agent],
                self._weights,
            )
            for agent, each in enumerate(made)
        ]
        return np.array([self._reward(outcome) for outcome in self.outcomes], float)

    def _play_on(self, slot_is_done: bool) -> None:
        while slot_is_done:
            self.simulator.advance()
            self._finished.append(copied(self.simulator.observation.finished))
            slot_is_done = self._begin_slot()

    def _begin_slot(self) -> bool:
        """Like the methods that it leads to: true if the slot needs no more of the agent."""
        if self.simulator.over:
            return False
        observation = self.simulator.observation
        self._context.begin_slot(observation)
        self._choices: Choices | None = None
        if not self._routes:
            self._answer = self._router.route(observation)
            return self._submit()
        self._answer = np.zeros(len(observation.tasks), np.int32)
        for at, task in enumerate(copied(observation.tasks)):
            self._ask(at, Decision(self._context, int(task["net"]), int(task["router"]), task))
        return not any(self._pending) and self._submit()

    def _submit(self) -> bool:
        simulator = self.simulator
        if self._choices:
            self._choices = simulator.serve(self._choices, self._answer)
        else:
            simulator.route(self._answer)
            if self._schedules:
                self._choices = simulator.choices()
            elif is_asked(self._scheduler):
                simulator.schedule(self._scheduler)
        if choices := self._choices:
            self._answer = np.zeros(choices.queues.shape)
            for at, decision in enumerate(decisions.of_choices(self._context, choices)):
                self._ask(at, decision)
        return not choices

    def _ask(self, at: int, decision: Decision) -> None:
        self._pending[decision.router if self._by_router else decision.net].append((at, decision))

    def _sample(self) -> Array:
        """An observation, to take the space's shape from."""
        for seed in range(20):
            self.begin([seed] * self.networks)
            if decision := next(filter(None, map(self.current, range(self.agents))), None):
                return self.observe(decision)
        self.simulator.close()
        raise InputError(f"{self.scenario.name}: the agent would have nothing to decide in it")
