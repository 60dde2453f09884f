"""Slotted timing: the kernel's steps, driven the same way for the mock and for ns-3."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from pyagent.arrays import Ints
from pyagent.errors import RunError
from pyagent.sim import kernel
from pyagent.sim.policy import Choices, Router, Scheduler
from pyagent.sim.simulator import Ending, Simulator, checked, describe_bad_hop, whole_numbers
from pyagent.sim.state import BIRTH_COLUMNS, NONE, with_room

NO_BIRTHS = np.empty((0, BIRTH_COLUMNS), np.int32)


class SlottedSimulator(Simulator):
    """A slot is `route`, then any number of `serve`, then `advance`. `step` does all three."""

    def _reset(self, seeds: Sequence[int], router: Router, scheduler: Scheduler) -> None:
        self._begin(seeds, router.uses_ospf)
        self._asked = int(scheduler.asked)
        self._births = NO_BIRTHS
        self._start_episodes(seeds)
        self._after_arrive()

    def step(self, router: Router, scheduler: Scheduler) -> None:
        self.route(router.route(self.observation))
        if scheduler.built_in != "fifo":
            self.schedule(scheduler)
            self.advance()
        else:
            self.advance(unattended=router.always_ospf)

    def route(self, answer: object) -> None:
        """Give each of `observation.tasks` its next hop."""
        tasks = self.observation.tasks
        self._next_hops = whole_numbers(answer, len(tasks))
        self._was_scheduled = False
        if (bad := kernel.route(self.state, self._next_hops)) != NONE:
            raise RunError(describe_bad_hop(self.network, self.observation, self._next_hops, bad))

    def schedule(self, scheduler: Scheduler) -> None:
        choices = self.choices()
        while choices:
            choices = self.serve(choices, scheduler.score(choices))

    def choices(self) -> Choices | None:
        """After `route`: send until ports have to choose. None if none does."""
        count = kernel.find_choices(self.state, self._asked)
        return self._choices(count) if count else None

    def serve(self, choices: Choices, answer: object) -> Choices | None:
        """Serve each port's best-scored queue, and send on until ports have to choose again."""
        scores = checked(answer, choices.queues.shape, "scheduler")
        inputs = np.empty(len(scores), np.int32)
        if not kernel.best_inputs(choices.queues, np.ascontiguousarray(scores, float), inputs):
            raise RunError("the scheduler returned NaN for a queue")
        self._was_scheduled = True
        count = kernel.serve(self.state, inputs, self._asked)
        return self._choices(count) if count else None

    def advance(self, unattended: bool = False) -> None:
        """Go to the next slot or, if `unattended`, many slots on under OSPF and FIFO."""
        until = self.observation.slot + 1
        if unattended:
            until = self.scenario.traffic_slots + self.scenario.drain
            if self._convergences_due:
                until = min(until, self._convergences_due[0][0])
        self._run_until(until)
        self._after_arrive()

    def ending(self) -> Ending:
        tasks = self.state.tasks[self.state.live[: self._clock["live"]]]
        packets = tasks["size"] * (tasks["birth"] >= self.scenario.warmup)
        return Ending(np.bincount(tasks["net"], packets, len(self.state.ports)).astype(np.int64))

    @abstractmethod
    def _start_episodes(self, seeds: Sequence[int]) -> None:
        """Fill OSPF's tables, and bring the kernel to slot 0."""

    @abstractmethod
    def _run_until(self, slot: int) -> None:
        """Bring the kernel to a later slot, at most `slot`."""

    def _update_ospf(self, net: int) -> None:
        """Refill OSPF's table after it has reconverged."""

    def _expect(self, births: Ints) -> None:
        self.state = with_room(self.state, len(births))
        self._births = births
        self._clock["next_birth"] = 0

    def _after_arrive(self) -> None:
        state, (slot, live, _, _, waiting, finished, *_) = self.state, self._clock.item()
        for net in self._converge(slot):
            if len(state.ospf):
                self._update_ospf(net)
        self._observe(slot, state.waiting[:waiting], state.finished[:finished])
        left = self.scenario.traffic_slots - slot
        self.over = (left <= 1 and live == 0) or left <= -self.scenario.drain
