"""Environments of single decisions: next hops, queues to serve, or both."""

from typing import Any

import numpy as np
from gymnasium import spaces

from pyagent.arrays import Array, Bools, Floats, Ints, Records
from pyagent.envs import play
from pyagent.envs.core import Core, Partner, View, box_like
from pyagent.envs.decisions import (
    Decision,
    Decisions,
    Observe,
    ObserveBatch,
    Outcome,
    Outcomes,
    Reward,
    RewardBatch,
)
from pyagent.envs.features import LARGEST_FEATURE, Layout
from pyagent.envs.play import Episode, Roles
from pyagent.envs.player import Player
from pyagent.envs.scenarios import Sources
from pyagent.errors import InputError
from pyagent.experiment.policy_names import Named
from pyagent.policy import Router, Scheduler
from pyagent.policy.answers import checked
from pyagent.policy.records import NONE, QUEUE, TASK
from pyagent.policy.routers import leaves_routing
from pyagent.scenario.model import Scenario
from pyagent.shelf import Shelf
from pyagent.sim.slotted import SlottedSimulator

_NO_ACTIONS = np.empty(0, np.int64)


class DecisionCore(Core):
    """The agent routes if `router` is None, and schedules if `scheduler` is.

    With `by_router`, each router is an agent. The slot goes on when all have made their decisions.
    Until then, an agent with none left is idle: it sees zeros, and its action is ignored.
    """

    simulators: dict[int, SlottedSimulator]  # type: ignore[assignment]
    observation_space: spaces.Box

    def __init__(
        self,
        scenario: Sources = "ding9",
        backend: str = "mock",
        *,
        router: Named | None,
        scheduler: Named | None,
        networks: int = 1,
        by_router: bool = False,
        keeps_finished: bool = False,
        observation: Observe | None = None,
        reward: Reward | None = None,
        batch_observation: ObserveBatch | None = None,
        batch_reward: RewardBatch | None = None,
        render_mode: str | None = None,
        **changes: Any,
    ) -> None:
        if (observation and batch_observation) or (reward and batch_reward):
            raise InputError("give an observation or a reward in one form, single or batched")
        super().__init__(scenario, backend, networks, render_mode, changes)
        known, sizes = self.scenarios.known, self.sizes
        for each in known:
            self._check(each)
        self._observe, self._reward = observation, reward
        self._observe_batch, self._reward_batch = batch_observation, batch_reward
        self._is_watched = bool(keeps_finished or observation or reward)
        self._is_customised = any((observation, reward, batch_observation, batch_reward))
        self._router = Partner(router, Router, known) if router else None
        self._scheduler = Partner(scheduler, Scheduler, known) if scheduler else None
        routing = play.BY_AGENT
        if self._router:
            routing = play.BY_SIMULATOR if leaves_routing(self._router.sample) else play.BY_PARTNER
        routes, schedules = not router, not scheduler
        self._roles = Roles(routing, schedules, sizes.routing_features * routes)

        self.progress = np.zeros(networks, play.PROGRESS)
        self.agents = np.zeros((networks, sizes.routers if by_router else 1), play.AGENT)
        self.players: dict[int, Player] = {}
        self.finished: list[Records] = []
        """[net] the tasks that finished in the last step, with `keeps_finished`."""
        self._layouts = {each: Layout.of(each, sizes) for each in known}
        self._episodes: Shelf[Episode] | None = None
        self._phases, self._slots = self.progress["phase"], self.progress["slot"]
        self._waiting = np.empty(networks, np.int64)
        actions = max(sizes.degree * routes, sizes.queues * schedules)
        width = self._roles.scheduling_offset + sizes.scheduling_features * schedules
        self._shapes = (self.agents.size, width), (self.agents.size, actions)
        self.action_space = spaces.Discrete(actions)
        self.observation_space = spaces.Box(0, LARGEST_FEATURE, (width,), np.float32)
        try:
            self._try_out()
        finally:
            self.close()

    def look(self) -> View:
        self._require_episodes()
        self.progress["is_shown"] = False
        view = self._play(_NO_ACTIONS, self._waiting)
        return self._with_own_observations(view) if self._is_customised else view

    def step(self, actions: Any) -> View:
        self._require_episodes()
        actions = np.asarray(actions)
        if actions.size != self.agents.size or actions.dtype.kind not in "iufb":
            raise InputError(
                f"expected {self.agents.size} actions, each a whole number, but got "
                f"{actions.dtype} of shape {actions.shape}"
            )
        view = self._play(actions.astype(np.int64).ravel(), self._waiting)
        if self._is_watched:
            self.finished = [self.players[net].take_finished() for net in range(self.networks)]
        if not self._is_customised:
            return view
        return self._with_own_observations(view._replace(rewards=self._own_rewards(view.rewards)))

    def over(self) -> Bools:
        return np.asarray(self._phases == play.OVER)

    def slot(self, net: int) -> int:
        return int(self._slots.item(net))

    def ports_and_routers(self, net: int) -> tuple[Records, Records]:
        state = self.simulators[net].state
        return state.ports[0], state.routers[0]

    def _check(self, scenario: Scenario) -> None:
        if scenario.timing != "slotted":
            raise InputError(
                "single decisions need slotted timing; LinkWeights-v0 has both timings"
            )
        if scenario.network.rounded != self.scenarios.known[0].network.rounded:
            raise InputError(
                "scenario: some carry whole packets a slot and some, as a script's twin, do not; "
                "use one kind in an environment"
            )

    def _prepare(self, net: int, scenario: Scenario) -> None:
        self._check(scenario)
        is_shared = self.networks > 1
        partners = (
            self._router.make(scenario, is_shared) if self._router else Router(scenario),
            self._scheduler.make(scenario, is_shared) if self._scheduler else Scheduler(scenario),
        )
        layout = self._layouts.get(scenario) or Layout.of(scenario, self.sizes)
        rows = self.progress[net : net + 1], self.agents[net]
        self.players[net] = Player(scenario, layout, self._roles, partners, *rows, self._is_watched)

    def _begin(self, net: int, seed: int) -> None:
        player = self.players[net]
        player.begin(self.simulators[net], seed)
        self._episodes = self._episodes or Shelf(player.episode, self.networks)
        self._episodes[net] = player.episode

    def _play(self, actions: Array, waiting: Ints) -> View:
        """Of as many networks as `waiting` has room for."""
        episodes: Any = self._episodes
        observations, masks = self._shapes
        view = np.zeros(observations, np.float32), np.zeros(masks, np.int8), np.zeros(masks[0])
        while count := play.step(episodes, actions, *view, waiting):
            actions = _NO_ACTIONS
            for net in waiting[:count].tolist():
                player = self.players[net]
                player.attend()
                if player.episode is not episodes[net]:
                    episodes[net] = player.episode
        return View(*view)

    def _with_own_observations(self, view: View) -> View:
        if self._observe or self._reward:
            self._asked = [
                self.players[net].decision(agent) for net, agent in np.ndindex(self.agents.shape)
            ]
        if self._observe_batch or self._reward_batch:
            self._batch = self._gather(view)
        shape = (self.agents.size, *self.observation_space.shape)
        if self._observe_batch:
            own = checked(self._observe_batch(self._batch), shape, "batch_observation function")
            return view._replace(observations=own.astype(np.float32))
        if not self._observe:
            return view
        own = np.zeros(shape, np.float32)
        for row, decision in enumerate(self._asked):
            if decision:
                own[row] = self._observe(decision)
        return view._replace(observations=own)

    def _own_rewards(self, default: Floats) -> Floats:
        agents, per_network = self.agents.ravel(), self.agents.shape[1]
        progress = self.progress.repeat(per_network)
        rewards = default
        if self._reward_batch:
            totals = (progress[name] for name in ("delivered", "dropped", "latency", "misses"))
            taken = agents["action"].copy(), agents["valid"] != 0, agents["cost"].copy()
            outcomes = Outcomes(default, self._batch, *taken, *totals)
            rewards = checked(self._reward_batch(outcomes), default.shape, "batch_reward function")
        elif self._reward:
            for row, (action, valid, cost) in enumerate(
                agents[["action", "valid", "cost"]].tolist()
            ):
                if progress[row]["has_acted"]:
                    net = row // per_network
                    ends = self.finished[net], self.players[net].class_weights
                    outcome = Outcome(self._asked[row], action, bool(valid), cost, *ends)
                    rewards[row] = self._reward(outcome)
        return np.where(progress["has_acted"], rewards, 0.0)

    def _gather(self, view: View) -> Decisions:
        episodes: Any = self._episodes
        shape, agents = self.agents.shape, self.agents.ravel()
        tasks = np.zeros(shape, TASK)
        ports = np.zeros((*shape, self.sizes.degree), episodes[0].around.ports.dtype)
        queues = np.zeros((*shape, self.sizes.queues), QUEUE)
        play.gather(episodes, tasks, ports, queues)
        return Decisions(
            view.observations,
            np.asarray(view.masks, bool),
            self.progress["slot"].repeat(shape[1]),
            agents["router"].copy(),
            agents["port"].copy(),
            tasks.ravel(),
            ports.reshape(len(agents), -1),
            queues.reshape(len(agents), -1),
        )

    def _try_out(self) -> None:
        """See that there is something to decide, and take the shape of a user's observation."""
        for seed in range(20):
            self.reset(0, np.random.default_rng(seed))
            view = self._play(_NO_ACTIONS, self._waiting[:1])
            busy = np.flatnonzero(self.agents[0]["decision"] != NONE)
            first: Decision | None = self.players[0].decision(busy[0]) if len(busy) else None
            if first and self._observe:
                self.observation_space = box_like(self._observe(first))
            if first and self._observe_batch:
                self.observation_space = box_like(self._observe_batch(self._gather(view))[0])
            if first:
                return
        raise InputError(f"{self.scenario(0).name}: the agent would have nothing to decide in it")
