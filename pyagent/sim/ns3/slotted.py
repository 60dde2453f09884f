"""Slotted timing in ns-3. It draws the traffic and moves the packets; the kernel mirrors it."""

from collections.abc import Sequence

import numpy as np

from pyagent import wire
from pyagent.arrays import Ints, Records
from pyagent.jit import kernel as compiled
from pyagent.policy.schedulers import Discipline
from pyagent.scenario.model import Scenario
from pyagent.sim import kernel
from pyagent.sim.ns3.classes import read_born_classes
from pyagent.sim.ns3.program import Program, Report
from pyagent.sim.slotted import SlottedSimulator
from pyagent.sim.state import BIRTH, State

UNATTENDED_TASKS = 20_000  # in one exchange
_COMPARED = ("slot", "waiting", "finished", "buffers")


class SlottedRunner(SlottedSimulator):
    def __init__(self, scenario: Scenario, options: Sequence[str] = ()) -> None:
        super().__init__(scenario)
        self.program = Program(scenario, {*_COMPARED, "born"}, options)
        self._stride = max(1, int(UNATTENDED_TASKS / max(scenario.traffic.offered, 10)))

    def close(self) -> None:
        self.program.connection.close()

    def _start_episodes(self, seeds: Sequence[int]) -> None:
        (seed,) = seeds
        self._mirror(self.program.reset(seed, len(self.state.ospf) > 0, self.state.changes), 0)

    def _run_until(self, slot: int) -> None:
        now = self.observation.slot
        # ns-3 knows only FIFO, and is told of any other order slot by slot.
        classes = self.state.classes
        is_ranked = classes is not None and classes.discipline >= Discipline.PRIORITIES
        slot = min(slot, now + (1 if is_ranked else self._stride))
        action = {"next_hops": self.next_hops}
        if is_ranked:
            kernel.send(self.state)
        if is_ranked or self._was_scheduled:
            action["start"] = self.state.started[: self._clock["started"]]
        if slot > now + 1:
            action["slots"] = np.array([slot - now], np.int32)
        self._mirror(self.program.exchange(action), slot)

    def _mirror(self, report: Report, until: int) -> None:
        try:
            born, table = wire.rows(report["born"], wire.BORN), report.get("ospf")
            waiting = wire.rows(report["waiting"], wire.WAITING)
            finished = wire.rows(report["finished"], wire.ENDED)
        except ValueError as error:
            raise self.program.connection.failure(f"sent an ill-formed report ({error})") from None
        births = np.zeros(len(born), BIRTH)
        classes = len(self.scenario.traffic.classes)
        if not _read_births(born, self.network.routers, births) or (
            classes and not read_born_classes(report, classes, births)
        ):
            raise self.program.connection.failure("reported a task that cannot be")
        self._expect(births)
        kernel.advance(self.state, births, until)
        if table is not None:
            routers = self.network.routers
            if (
                len(table) != routers**2
                or not -1 <= table.min() <= table.max() < self.network.ports
            ):
                raise self.program.connection.failure("reported an ill-formed OSPF table")
            self.state.ospf[0] = table.reshape(routers, routers)
        differing = _first_difference(
            self.state, report["slot"], waiting, finished, report["buffers"]
        )
        if differing >= 0:
            raise self.program.connection.failure(
                f"and its Python mirror disagree on {_COMPARED[differing]!r} "
                f"in slot {self._clock['slot']}"
            )


@compiled
def _read_births(born: Records, routers: int, births: Records) -> bool:
    for at, task in enumerate(born):
        birth = births[at]
        birth.slot, birth.net, birth.size = task.slot, 0, task.size
        birth.source, birth.destination = task.source, task.destination
        if not (0 <= task.source < routers and 0 <= task.destination < routers and task.size > 0):
            return False
    return True


@compiled
def _first_difference(
    state: State, slot: Ints, waiting: Records, finished: Records, used: Ints
) -> int:
    """The place in _COMPARED of the first part of the report that the mirror contradicts, or -1."""
    clock = state.clock[0]
    if len(slot) != 1 or slot[0] != clock.slot:
        return 0
    if len(waiting) != clock.waiting:
        return 1
    for at, theirs in enumerate(waiting):
        ours = state.waiting[at]
        if (ours.number, ours.router, ours.destination) != (
            theirs.number,
            theirs.router,
            theirs.destination,
        ):
            return 1
    if len(finished) != clock.finished:
        return 2
    for at, end in enumerate(finished):
        task = state.finished[at]
        if (task.number, task.slot, task.router, task.fate, task.hops) != (
            end.number,
            end.slot,
            end.router,
            end.fate,
            end.hops,
        ):
            return 2
    if len(used) != state.routers.shape[1]:
        return 3
    for at, router in enumerate(state.routers[0]):
        if used[at] != router.used:
            return 3
    return -1
