"""Continuous timing: the agent's side of the ns-3 module's Controller.

It is the same for a scenario file and for a user's script; only the start of an episode differs.
"""

from abc import abstractmethod
from collections import deque
from collections.abc import Sequence

import numpy as np

from pyagent import wire
from pyagent.arrays import Floats, Ints, Records
from pyagent.bridge.connection import Connection
from pyagent.errors import RunError
from pyagent.jit import kernel
from pyagent.policy import Choices, Router, Scheduler, Table, TableRouter
from pyagent.policy.answers import checked
from pyagent.policy.probing import as_table_router
from pyagent.policy.records import FATES, FINISHED, NONE, TASK
from pyagent.policy.schedulers import Discipline
from pyagent.scenario.network import nearest
from pyagent.sim.ns3.classes import describe_choice, read_classes
from pyagent.sim.ns3.program import Report
from pyagent.sim.ns3.table_changes import TableChanges
from pyagent.sim.queues import append
from pyagent.sim.simulator import Ending, Path, Simulator
from pyagent.sim.slotted import best_queues
from pyagent.sim.state import CHANGE, TOTALS, idle_port_classes, idle_ports, idle_routers

UNATTENDED_SLOTS = 200
_NO_TASKS = np.empty(0, TASK)
_FIRST = np.zeros(1, np.int32)
_YES = np.ones(1, np.int32)


class Continuous(Simulator):
    connection: Connection
    _queued: Ints | None

    @abstractmethod
    def _start(self, seed: int, router: Router, scheduler: Scheduler) -> Report:
        """Begin an episode, and return its first observation."""

    @abstractmethod
    def _needs_table(self, router: Router) -> bool: ...

    def _reset(self, seeds: Sequence[int], router: Router, scheduler: Scheduler) -> None:
        (self._seed,) = seeds
        self._ports, self._routers = idle_ports(self.network, 1), idle_routers(self.network, 1)
        has_classes = bool(self.scenario.traffic.classes)
        self._port_classes = idle_port_classes(self.scenario, 1) if has_classes else None
        self._begin(self._ports, self._routers, self._port_classes)
        self._filler: TableRouter | None = (
            as_table_router(router) if self._needs_table(router) else None
        )
        self._changes = TableChanges(self.network, self._seed)
        self._next_table = self._last_slot = 0
        self._is_static = True
        self._first_action: Report = {"sample_slots": self.sample_slots}
        if self.keeps_paths:
            self._first_action["list_paths"] = _YES
        self._paths: deque[Path] = deque()
        self._link_changes: list[tuple[int, int, int, int]] = []
        self._read(self._start(self._seed, router, scheduler), over=False)

    def step(self, router: Router, scheduler: Scheduler) -> None:
        action, self._first_action = self._first_action, {}
        slot = self.observation.slot
        if self._filler and (self._is_static or slot >= self._next_table):
            table = self._filler.only_table(self.observation)
            self._is_static = isinstance(table, Table) and table.is_static
            self._next_table = slot + self.network.control_interval
            action |= self._changes.to(table)
        if scheduler.discipline == Discipline.PRIORITIES:
            if self._port_classes is None:
                action["priorities"] = self._priorities(scheduler)
        else:
            # ns-3 asks sooner if a link changes.
            until = slot + UNATTENDED_SLOTS if self._is_static else self._next_table
            if self._convergences_due:
                until = min(until, self._convergences_due[0][0])
            if until > slot + 1:
                action["slots"] = np.array([until - slot], np.int32)
        step = self.connection.exchange(action)
        while "choice" in step.observation:
            step = self.connection.exchange({"serve": self._serve(scheduler, step.observation)})
        self._read(step.observation, step.game_over)

    def ending(self) -> Ending:
        return self._ending

    def take_paths(self, tasks: Records) -> list[Path]:
        return [self._paths.popleft() for _ in range(len(tasks))]

    def _serve(self, scheduler: Scheduler, question: Report) -> Ints:
        """The class that one port is to send next."""
        rows, queues = wire.rows(question["choice"], wire.CHOICE), self._empty_queues(1)
        port = rows["port"][:1].astype(np.int32)
        if not (len(port) and 0 <= port[0] < self.network.ports):
            raise self.connection.failure("asked for a port that cannot be")
        own, slot = self._ports[0, port[0]], self.observation.slot
        slot_bytes = own["capacity"] * self.network.packet_bytes
        if not describe_choice(rows, slot, own, self.least_delay, slot_bytes, queues[0]):
            raise self.connection.failure("reported a queued packet that cannot be")
        return best_queues(queues, scheduler.score(Choices(self.observation, _FIRST, port, queues)))

    def _priorities(self, scheduler: Scheduler) -> Ints:
        """Each port's queues that hold packets, the best first."""
        queued = self._listed_queues()
        ports, choice_of = np.unique(queued["port"], return_inverse=True)
        if not len(ports):
            return np.empty(0, np.int32)
        observation, queues = self.observation, self._empty_queues(len(ports))
        _describe(queued, choice_of, observation.slot, self._ports[0], self.least_delay, queues)
        choices = Choices(observation, np.zeros_like(ports), ports, queues)
        scores = checked(scheduler.score(choices), queues.shape, "scheduler")
        choice, input_ = np.nonzero(queues["packets"])
        if np.isnan(held := scores[choice, input_].astype(float)).any():
            raise RunError("the scheduler returned NaN for a queue")
        order = np.lexsort((queues["head"][choice, input_], -held))
        return wire.box(wire.PRIORITY, port=ports[choice[order]], input=input_[order])

    def _held(self) -> Ints:
        network, queued = self.network, self._listed_queues()
        held = np.zeros((1, network.routers, network.routers), np.int32)
        np.add.at(held[0], (network.origin[queued["port"]], queued["destination"]), 1)
        return held

    def _listed_queues(self) -> Records:
        """By port, in order of joining. Once ns-3 has been asked, it lists them in each report."""
        if self._queued is None:
            report = (
                {} if self.over else self.connection.exchange({"list_queues": _YES}).observation
            )
            self._queued = report.get("queued", np.empty(0, np.int32))
        queued, network = self._queued.view(wire.QUEUED), self.network
        limits = {
            "port": network.ports,
            "input": network.router_ports.shape[1] + 1,
            "destination": network.routers,
        }
        if len(queued) and (
            self._queued.min() < 0
            or any(queued[name].max() >= most for name, most in limits.items())
        ):
            raise self.connection.failure("reported a queued packet that cannot be")
        return queued

    def _read(self, report: Report, over: bool) -> None:
        try:
            slot, rows = int(report["slot"][0]), wire.rows(report["finished"], wire.FINISHED)
            if "properties" in report:
                self._change_properties(wire.rows(report["properties"], wire.PROPERTIES))
            if "link_changes" in report:
                for at, link, up in wire.rows(report["link_changes"], wire.LINK_CHANGE).tolist():
                    self._expect_convergence(at, 0)
                    self._link_changes.append((at, 0, link, up))
            if "paths" in report:
                self._read_paths(report["paths"].tolist(), report["birth_times"].tolist())
            elapsed, self._last_slot = slot - self._last_slot, slot
            finished = np.empty(len(rows), FINISHED)
            ports, routers = (
                wire.rows(report["ports"], wire.PORT),
                wire.rows(report["routers"], wire.ROUTER),
            )
            state = self.network.packet_bytes, self._ports, self._routers
            if not (
                _read_state(ports, report["use"], routers, elapsed, *state)
                and _read_finished(rows, report["latencies"], self.network.routers, finished)
            ):
                raise ValueError("a number that cannot be")
            if self._port_classes is not None and not read_classes(
                wire.rows(report["port_classes"], wire.PORT_CLASS),
                wire.rows(report["deadlines"], wire.DEADLINE),
                self.network.packet_bytes,
                self._port_classes[0],
                finished,
            ):
                raise ValueError("a class that cannot be")
            if over:
                self._ending = self._read_ending(report)
        except (ValueError, LookupError, TypeError) as error:
            raise self.connection.failure(f"sent an ill-formed report ({error})") from None
        self._queued = report.get("queued")
        self._converge(slot)
        self._observe(slot, _NO_TASKS, finished)
        self.over = over

    def _change_properties(self, rows: Records) -> None:
        network, ports, at = self.network, self._ports[0], rows["port"].astype(int)
        packet_bits = 8 * network.packet_bytes
        ports["capacity"][at] = (
            np.maximum(1, rows["bits_per_second"]) * network.slot_seconds / packet_bits
        )
        ports["delay"][at] = nearest(rows["delay_seconds"] / network.slot_seconds)

    def _read_paths(self, routers: list[int], births: list[float]) -> None:
        start = 0
        for birth in births:
            end = routers.index(NONE, start)
            self._paths.append(Path(routers[start:end], birth))
            start = end + 1

    def _read_ending(self, report: Report) -> Ending:
        (ending,), network = wire.rows(report["ending"], wire.ENDING), self.network
        self._ports["carried"] = report["busy"] * network.capacity
        taken = wire.rows(report["samples"], wire.SAMPLE).reshape(-1, network.ports)
        samples = np.zeros((len(self.sample_slots), network.ports), TOTALS)
        samples["sent"][: len(taken)] = taken["sending"] * network.capacity
        samples["waited"][: len(taken)] = taken["waiting"]
        return Ending(
            self._unfinished(report),
            self._measured_slots(ending),
            samples,
            np.array(self._link_changes, CHANGE),
            wire.rows(report["transfers"], wire.TRANSFER),
            int(ending["generated"]),
        )

    def _unfinished(self, report: Report) -> Records:
        rows = wire.rows(report["in_flight"], wire.FINISHED)
        deadlines = wire.rows(report["unfinished"], wire.DEADLINE)
        tasks, classes = np.empty(len(rows), FINISHED), len(self.scenario.traffic.classes)
        if not (
            _read_finished(rows, deadlines["age"].copy(), self.network.routers, tasks)
            and np.isin(deadlines["traffic_class"], range(classes or 1)).all()
        ):
            raise ValueError("a packet in flight that cannot be")
        tasks["class"], tasks["deadline"] = deadlines["traffic_class"], deadlines["deadline"]
        return tasks

    def _measured_slots(self, ending: Records) -> float:
        return self.scenario.slots


@kernel
def _read_state(
    port_rows: Records,
    use: Floats,
    router_rows: Records,
    elapsed: int,
    packet_bytes: float,
    ports: Records,
    routers: Records,
) -> bool:
    if not (len(port_rows) == len(use) == ports.size and len(router_rows) == routers.size):
        return False
    for at, row in enumerate(port_rows):
        port = ports[0, at]
        port.up, port.served = row.up, row.served
        # So that backlog / capacity is the wait, however many small acknowledgements there are.
        port.backlog = round(row.bytes / packet_bytes)
        port.sent = use[at] * port.capacity
        port.total_sent += port.sent * elapsed
    for at, counts in enumerate(router_rows):
        router = routers[0, at]
        router.used, router.born = counts.used, counts.born
        router.dropped, router.refused = counts.dropped, counts.refused
        router.total_born += counts.born
        router.total_refused += counts.refused
        router.generated += counts.generated
    return True


_FATES = len(FATES)


@kernel
def _read_finished(rows: Records, latencies: Floats, routers: int, finished: Records) -> bool:
    """The router after the last stands for all of a script's other nodes."""
    if len(latencies) != len(rows):
        return False
    for at, row in enumerate(rows):
        ends = row.router, row.source, row.destination
        if not (
            0 <= min(ends) <= max(ends) <= routers and 0 <= row.fate < _FATES and latencies[at] >= 0
        ):
            return False
        task = finished[at]
        task.net, task.handle, task.size, task.latency = 0, 0, 1, latencies[at]
        task.number, task.slot, task.router, task.fate = row.number, row.slot, row.router, row.fate
        task.hops, task.source, task.destination = row.hops, row.source, row.destination
        task.birth, task.flowlet = row.birth, 0
        task["class"], task.port, task.deadline = 0, NONE, np.inf
    return True


@kernel
def _describe(
    queued: Records, choice_of: Ints, slot: int, ports: Records, least_delay: Ints, queues: Records
) -> None:
    joined = 0
    for at, packet in enumerate(queued):
        joined = joined + 1 if at and choice_of[at] == choice_of[at - 1] else 0
        port = ports[packet.port]
        least = least_delay[port.origin, packet.destination]
        append(queues[choice_of[at], packet.input], packet, 1, slot, joined, least, port.capacity)
