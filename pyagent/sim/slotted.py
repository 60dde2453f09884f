"""Slotted timing: the kernel's steps, driven the same way for the mock and for ns-3."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from pyagent.arrays import Ints, Records
from pyagent.errors import RunError
from pyagent.policy import Choices, Router, Scheduler
from pyagent.policy.answers import checked, describe_bad_hop, whole_numbers
from pyagent.policy.records import FINISHED, NONE
from pyagent.policy.routers import leaves_routing
from pyagent.policy.schedulers import is_asked
from pyagent.scenario.network import NEVER
from pyagent.sim import kernel
from pyagent.sim.failures import batch_link_changes
from pyagent.sim.queues import best_inputs, describe_contested
from pyagent.sim.simulator import Ending, Path, Simulator
from pyagent.sim.state import BIRTH, empty_class_state, empty_state, with_room

NO_BIRTHS = np.empty(0, BIRTH)


def best_queues(queues: Records, answer: object) -> Ints:
    """[choice] from a scheduler's scores."""
    scores = np.ascontiguousarray(checked(answer, queues.shape, "scheduler"), float)
    best = np.empty(len(scores), np.int32)
    if not best_inputs(queues, scores, best):
        raise RunError("the scheduler returned NaN for a queue")
    return best


class SlottedSimulator(Simulator):
    """A slot is `route`, then any number of `serve`, then `advance`. `step` does all three."""

    def _reset(self, seeds: Sequence[int], router: Router, scheduler: Scheduler) -> None:
        scenario, network = self.scenario, self.network
        changes = batch_link_changes(scenario, seeds)
        tables = (len(seeds) if len(changes) else 1) if router.uses_ospf else 0
        ospf = np.empty((tables, network.routers, network.routers), np.int32)
        self.state = empty_state(network, len(seeds), ospf, changes, self.sample_slots)
        classes = None
        if scenario.traffic.classes:
            rule = int(scheduler.discipline)
            classes = empty_class_state(scenario, len(seeds), rule, self.least_delay)
            self.state = self.state._replace(classes=classes)
        self._clock = self.state.clock[0]
        self._clock["count_from"] = scenario.warmup
        self._clock["count_until"] = scenario.traffic_slots
        self._begin(self.state.ports, self.state.routers, classes.queues if classes else None)
        for slot, net in changes[["slot", "net"]].tolist():
            self._expect_convergence(slot, net)
        self._runs_by_itself = leaves_routing(router) and not self.keeps_paths
        self._paths: dict[tuple[int, int], list[int]] = {}
        self._asked = int(scheduler.asked)
        self.births = NO_BIRTHS
        self._start_episodes(seeds)
        self._after_arrive()

    def step(self, router: Router, scheduler: Scheduler) -> None:
        self.route(router.route(self.observation))
        if is_asked(scheduler):
            self.schedule(scheduler)
            self.advance()
        else:
            self.advance(unattended=self._runs_by_itself)

    def route(self, answer: object) -> None:
        """Give each of `observation.tasks` its next hop."""
        tasks = self.observation.tasks
        self.next_hops = whole_numbers(answer, len(tasks))
        self._was_scheduled = False
        if (bad := kernel.route(self.state, self.next_hops)) != NONE:
            raise RunError(describe_bad_hop(self.network, self.observation, self.next_hops, bad))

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
        inputs = best_queues(choices.queues, answer)
        self._was_scheduled = True
        count = kernel.serve(self.state, inputs, self._asked)
        return self._choices(count) if count else None

    def note_decisions(self, next_hops: Ints, was_scheduled: bool) -> None:
        """In place of `route` and `serve`, where the caller's kernel has taken those steps."""
        self.next_hops, self._was_scheduled = next_hops, was_scheduled

    def advance(self, unattended: bool = False) -> None:
        """Go to the next slot or, if `unattended`, many slots on under OSPF."""
        self._run_until(self._next_event() if unattended else int(self._clock["slot"]) + 1)
        self._after_arrive()

    def first_attended_slot(self) -> int:
        """A caller's kernel may advance `state` with `births` to any slot before this one."""
        return 0

    def _next_event(self) -> int:
        """The slot in which OSPF next reconverges, or else that in which the run is cut."""
        end = self.scenario.traffic_slots + self.scenario.drain
        return min(end, self._convergences_due[0][0]) if self._convergences_due else end

    def ending(self) -> Ending:
        tasks = self.state.tasks[self.state.live[: self._clock["live"]]]
        tasks = tasks[tasks["birth"] >= self.scenario.warmup]
        unfinished = np.zeros(len(tasks), FINISHED)
        for name in (
            "net",
            "number",
            "source",
            "destination",
            "class",
            "size",
            "birth",
            "router",
            "deadline",
        ):
            unfinished[name] = tasks[name]
        unfinished["latency"] = self._clock["slot"] - tasks["birth"]
        kernel.take_samples(self.state, NEVER)
        changes = self.state.changes[: self._clock["next_change"]]
        return Ending(unfinished, self.scenario.slots, self.state.samples, changes)

    def take_paths(self, tasks: Records) -> list[Path]:
        paths = []
        for net, number, router, birth in tasks[["net", "number", "router", "birth"]].tolist():
            routers = self._paths.pop((net, number), [])
            paths.append(Path(routers if routers[-1:] == [router] else [*routers, router], birth))
        return paths

    def _held(self) -> Ints:
        held = np.zeros((*self.state.routers.shape, self.network.routers), np.int32)
        kernel.count_by_destination(self.state, held)
        return held

    def _choices(self, count: int) -> Choices:
        """Describe the first `count` contested ports."""
        queues = self._empty_queues(count)
        describe_contested(self.state, self.least_delay, queues)
        net, port = self.state.contested[:count].T.copy()
        return Choices(self.observation, net, port, queues)

    @abstractmethod
    def _start_episodes(self, seeds: Sequence[int]) -> None:
        """Fill OSPF's tables, and bring the kernel to slot 0."""

    @abstractmethod
    def _run_until(self, slot: int) -> None:
        """Bring the kernel to a later slot, at most `slot`."""

    def _update_ospf(self, net: int) -> None:
        """Refill OSPF's table after it has reconverged."""

    def _expect(self, births: Records) -> None:
        self.state = with_room(self.state, len(births))
        self.births = births
        self._clock["next_birth"] = 0

    def _after_arrive(self) -> None:
        state, (slot, live, _, _, waiting, finished, *_) = self.state, self._clock.item()
        for net in self._converge(slot):
            if len(state.ospf):
                self._update_ospf(net)
        self._observe(slot, state.waiting[:waiting], state.finished[:finished])
        if self.keeps_paths:
            for net, number, router in state.waiting[:waiting][
                ["net", "number", "router"]
            ].tolist():
                self._paths.setdefault((net, number), []).append(router)
        left = self.scenario.traffic_slots - slot
        self.over = (left <= 1 and live == 0) or left <= -self.scenario.drain
