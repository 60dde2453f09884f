"""Continuous timing, in ns-3. Policies see its queues through the slotted model's arrays."""

from collections.abc import Sequence

import numpy as np

from pyagent.arrays import Floats, Ints, Records
from pyagent.errors import RunError
from pyagent.scenario.model import Scenario
from pyagent.sim.policy import Router, Scheduler, Table
from pyagent.sim.probes import Probes
from pyagent.sim.program import Program, Report
from pyagent.sim.simulator import Ending, Simulator, checked
from pyagent.sim.state import FATES, FINISHED, NONE, with_room

UNATTENDED_SLOTS = 200
_DISCIPLINES = ("fifo", "rr", "nat-ha", None)
_FINISHED_COLUMNS = ("number", "slot", "router", "fate", "hops", "source", "destination", "birth")
_QUEUED_COLUMNS = ("port", "input", "number", "source", "destination", "birth")
_KEYS = {"slot", "buffers", "routers", "ports", "sent", "queued", "finished", "latencies"}


class Continuous(Simulator):
    def __init__(self, scenario: Scenario, options: Sequence[str] = ()) -> None:
        super().__init__(scenario)
        self.program = Program(scenario, _KEYS, options)

    def close(self) -> None:
        self.program.connection.close()

    def _reset(self, seeds: Sequence[int], router: Router, scheduler: Scheduler) -> None:
        (seed,) = seeds
        self._begin(seeds, uses_ospf=False)
        self._probes: Probes | None = None
        self._table: Table | None = None
        self._weights: Floats = np.empty(0, np.float32)
        discipline = _DISCIPLINES.index(scheduler.built_in)
        self._read(self.program.reset(seed, router.always_ospf, self.state.changes, discipline))

    def step(self, router: Router, scheduler: Scheduler) -> None:
        action: Report = {}
        if not router.always_ospf:
            if (table := router.table(self.observation)) is None:
                self._probes = self._probes or Probes(self.scenario, router.by_source)
                table = self._probes.table(router, self.observation)
            if table is not self._table:
                action |= self._changes_to(table)
        if scheduler.built_in is None:
            action["priorities"] = self._priorities(scheduler)
        if scheduler.built_in is None or router.needs_queues:
            action["report_queues"] = np.ones(1, np.int32)
        elif router.always_ospf or (router.fixed_routes and not len(self.state.changes)):
            action["slots"] = np.array([UNATTENDED_SLOTS], np.int32)
        self._read(self.program.exchange(action))

    def ending(self) -> Ending:
        return self._ending

    def _changes_to(self, table: Table) -> Report:
        network, action = self.network, {}
        by_source = np.ndim(table.weights) == 3
        shape = (network.routers,) * by_source + (network.ports, network.routers)
        weights = checked(table.weights, shape, "router").astype(np.float32).ravel()
        if (
            not self._table
            or table.split != self._table.split
            or len(weights) != len(self._weights)
        ):
            action["table"] = np.array([by_source, table.split], np.int32)
            self._weights = np.zeros_like(weights)
        cells = np.flatnonzero(weights != self._weights)
        changed = weights[cells]
        if not ((changed >= 0) & (changed < 1e30)).all():
            raise RunError("the router's table has a weight that is negative, infinite or NaN")
        self._table, self._weights = table, weights
        return action | {"cells": cells.astype(np.int32), "weights": changed}

    def _priorities(self, scheduler: Scheduler) -> Ints:
        """Pairs of port and input: each port's queues that hold packets, the best first."""
        ports = np.flatnonzero(self.state.ports[0]["first"] != NONE)
        if not len(ports):
            return np.empty(0, np.int32)
        self.state.contested[: len(ports), 1] = ports
        choices = self._choices(len(ports))
        scores = checked(scheduler.score(choices), choices.queues.shape, "scheduler")
        choice, input_ = np.nonzero(choices.queues["packets"])
        if np.isnan(held := scores[choice, input_].astype(float)).any():
            raise RunError("the scheduler returned NaN for a queue")
        order = np.lexsort((choices.queues["head"][choice, input_], -held))
        return np.column_stack([ports[choice], input_])[order].astype(np.int32).ravel()

    def _read(self, report: Report) -> None:
        try:
            slot = self._clock["slot"] = int(report["slot"][0])
            ports, routers = self.state.ports[0], self.state.routers[0]
            ports["up"], ports["backlog"], ports["served"] = report["ports"].reshape(-1, 3).T
            ports["sent"] = report["sent"]
            routers["used"] = report["buffers"]
            counts = report["routers"].reshape(4, -1)
            routers["born"], routers["dropped"], routers["refused"], generated = counts
            routers["generated"] += generated
            self._load_queues(report["queued"].reshape(-1, len(_QUEUED_COLUMNS)))
            finished = self._finished(report)
            if self.program.over:
                ports["carried"] = report["carried"]
                self._ending = Ending(report["in_flight"], report["transfers"].reshape(-1, 7))
        except (ValueError, LookupError) as error:
            raise self.program.connection.failure(f"sent an ill-formed report ({error})") from None
        self._converge(slot)
        self._observe(slot, self.state.waiting[:0], finished)
        self.over = self.program.over

    def _finished(self, report: Report) -> Records:
        rows = report["finished"].reshape(-1, len(_FINISHED_COLUMNS))
        finished = np.zeros(len(rows), FINISHED)
        if len(rows):
            latencies = report["latencies"]
            routers, fates = rows[:, [2, 5, 6]].max(), rows[:, 3].max()
            if not (
                min(rows.min(), latencies.min()) >= 0
                and routers < self.network.routers
                and fates < len(FATES)
            ):
                raise ValueError("a packet that cannot be")
            for name, column in zip(_FINISHED_COLUMNS, rows.T, strict=True):
                finished[name] = column
            finished["size"], finished["latency"] = 1, latencies
        return finished

    def _load_queues(self, queued: Ints) -> None:
        """Lay the packets out as the kernel's lists. They come by port, in order of joining."""
        first = self.state.ports[0]["first"]
        first[:] = NONE
        if not len(queued):
            return
        network = self.network
        if (
            queued.min() < 0
            or queued[:, 4].max() >= network.routers
            or queued[:, 1].max() > network.router_ports.shape[1]
        ):
            raise ValueError("a queued packet that cannot be")
        self.state = with_room(self.state, len(queued))
        tasks = self.state.tasks[: len(queued)]
        for name, column in zip(_QUEUED_COLUMNS, queued.T, strict=True):
            tasks[name] = column
        port, handles = queued[:, 0], np.arange(len(queued))
        tasks["router"], tasks["size"], tasks["unsent"] = network.origin[port], 1, 1
        is_last = np.append(port[1:] != port[:-1], True)
        tasks["behind"] = np.where(is_last, NONE, handles + 1)
        is_first = np.roll(is_last, 1)
        first[port[is_first]] = handles[is_first]
