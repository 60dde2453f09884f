"""One network of a decision environment: what the kernel leaves to Python."""

import numpy as np

from pyagent.arrays import Records, copied, joined
from pyagent.envs import play
from pyagent.envs.decisions import Decision, SlotContext
from pyagent.envs.features import Layout, Surroundings
from pyagent.envs.play import Episode, Roles
from pyagent.policy import Router, Scheduler
from pyagent.policy.records import FINISHED, NONE, QUEUE
from pyagent.policy.schedulers import is_asked
from pyagent.scenario.model import Scenario
from pyagent.sim.slotted import SlottedSimulator

_NONE_FINISHED = np.empty(0, FINISHED)


class Player:
    """`progress` and `agents` are its rows of the core's arrays.

    If it `is_watched`, Python sees every slot, and keeps the tasks that finish.
    """

    episode: Episode

    def __init__(
        self,
        scenario: Scenario,
        layout: Layout,
        roles: Roles,
        partners: tuple[Router, Scheduler],
        progress: Records,
        agents: Records,
        is_watched: bool,
    ) -> None:
        self._roles, (self._router, self._scheduler) = roles, partners
        self._progress, self._agents, self._is_watched = progress, agents, is_watched
        self._context = SlotContext(scenario, layout)
        self._asks_scheduler = not roles.schedules and is_asked(self._scheduler)
        self._has_stale_news = not scenario.network.has_fresh_news
        self._attends_each_slot = (
            is_watched
            or self._asks_scheduler
            or roles.routing == play.BY_PARTNER
            or (roles.routing == play.BY_AGENT and self._has_stale_news)
        )
        self.class_weights = np.array([c.weight for c in scenario.traffic.classes] or [1], float)
        self._queues = np.zeros((len(agents), layout.sizes.queues), QUEUE)

    def begin(self, simulator: SlottedSimulator, seed: int) -> None:
        simulator.reset([seed], self._router, self._scheduler)
        self._simulator = simulator
        self._finished: list[Records] = []
        self._progress[...] = self._agents[...] = 0
        self._agents["decision"] = NONE
        routers = simulator.state.routers[0]
        self._known_routers = routers.copy() if self._has_stale_news else routers
        self._lay_out()
        self._arrive()

    def attend(self) -> None:
        """Take the step at which the kernel stopped. It may replace `episode`."""
        simulator, progress = self._simulator, self._progress[0]
        if progress["phase"] == play.ROUTING:
            simulator.route(self._router.route(simulator.observation))
            self.episode.next_hops[: len(simulator.next_hops)] = simulator.next_hops
            progress["phase"] = play.ROUTED
            return
        routed = simulator.state.clock[0]["waiting"]
        simulator.note_decisions(self.episode.next_hops[:routed], progress["was_scheduled"])
        if self._asks_scheduler:
            simulator.schedule(self._scheduler)
        simulator.advance()
        if simulator.state is not self.episode.state or simulator.births is not self.episode.births:
            self._lay_out()
        self._arrive()

    def decision(self, agent: int) -> Decision | None:
        """The one that this agent has been shown."""
        at, router, port = self._agents[["decision", "router", "port"]].item(agent)
        if at == NONE:
            return None
        if port == NONE:
            return Decision(self._context, 0, router, self.episode.state.waiting[at].copy())
        return Decision(self._context, 0, router, None, port, self._queues[agent].copy())

    def take_finished(self) -> Records:
        """The tasks that have finished since the agent's last action but one."""
        if not (self._finished and self._progress[0]["has_acted"]):
            return _NONE_FINISHED
        parts, self._finished = self._finished, []
        return parts[0] if len(parts) == 1 else joined(parts)

    def _arrive(self) -> None:
        simulator, progress = self._simulator, self._progress[0]
        observation = self._context.observation = simulator.observation
        progress["phase"], progress["is_last"] = play.ARRIVED, simulator.over
        if not self._attends_each_slot:
            progress["first_attended_slot"] = simulator.first_attended_slot()
        if self._has_stale_news:
            self._known_routers[:] = observation.known_routers[0]
        if self._is_watched and len(observation.finished):
            self._finished.append(copied(observation.finished))

    def _lay_out(self) -> None:
        simulator, context = self._simulator, self._context
        state = simulator.state
        around = Surroundings(
            context.layout,
            state.ports[0],
            self._known_routers,
            context.routed[0],
            context.coming[0],
        )
        following, next_hops, picks = np.empty((3, len(state.tasks) + state.ports.size), np.int32)
        self.episode = Episode(
            self._roles,
            state,
            simulator.births,
            around,
            simulator.least_delay,
            self.class_weights,
            self._progress,
            self._agents,
            self._queues,
            following,
            next_hops,
            picks,
        )
