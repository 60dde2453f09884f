"""Slotted timing in ns-3. It draws the traffic and moves the packets; the kernel mirrors it."""

from collections.abc import Sequence

import numpy as np

from pyagent.arrays import Ints
from pyagent.jit import kernel as compiled
from pyagent.scenario.model import Scenario
from pyagent.sim import kernel
from pyagent.sim.program import Program, Report
from pyagent.sim.slotted import SlottedSimulator
from pyagent.sim.state import BIRTH_COLUMNS, State

UNATTENDED_TASKS = 20_000  # in one exchange
_COMPARED = ("slot", "waiting", "finished", "buffers")


class Ns3(SlottedSimulator):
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
        slot = min(slot, now + self._stride)
        action = {"next_hops": self._next_hops}
        if self._was_scheduled:
            action["start"] = self.state.started[: self._clock["started"]]
        if slot > now + 1:
            action["slots"] = np.array([slot - now], np.int32)
        self._mirror(self.program.exchange(action), slot)

    def _mirror(self, report: Report, until: int) -> None:
        born, table = report["born"], report.get("ospf")
        births = np.zeros((len(born) // 4, BIRTH_COLUMNS), np.int32)
        if not _read_births(born, self.network.routers, births):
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
            self.state, report["slot"], report["waiting"], report["finished"], report["buffers"]
        )
        if differing >= 0:
            raise self.program.connection.failure(
                f"and its Python mirror disagree on {_COMPARED[differing]!r} "
                f"in slot {self._clock['slot']}"
            )


@compiled
def _read_births(born: Ints, routers: int, births: Ints) -> bool:
    for task, birth in enumerate(births):
        birth[0], birth[2] = born[4 * task], born[4 * task + 1]
        birth[3], birth[4] = born[4 * task + 2], born[4 * task + 3]
        if not (0 <= birth[2] < routers and 0 <= birth[3] < routers and birth[4] > 0):
            return False
    return True


@compiled
def _first_difference(state: State, slot: Ints, waiting: Ints, finished: Ints, used: Ints) -> int:
    """The place in _COMPARED of the first part of the report that the mirror contradicts, or -1."""
    clock = state.clock[0]
    if len(slot) != 1 or slot[0] != clock.slot:
        return 0
    if len(waiting) != 3 * clock.waiting:
        return 1
    for at, task in enumerate(state.waiting[: clock.waiting]):
        for column, value in enumerate((task.number, task.router, task.destination)):
            if waiting[3 * at + column] != value:
                return 1
    if len(finished) != 5 * clock.finished:
        return 2
    for at, task in enumerate(state.finished[: clock.finished]):
        for column, value in enumerate((task.number, task.slot, task.router, task.fate, task.hops)):
            if finished[5 * at + column] != value:
                return 2
    if len(used) != state.routers.shape[1]:
        return 3
    for at, router in enumerate(state.routers[0]):
        if used[at] != router.used:
            return 3
    return -1
