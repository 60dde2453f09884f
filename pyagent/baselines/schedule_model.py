"""The slotted model as a CP-SAT problem: the least maximum latency, for known tasks and paths."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import combinations, pairwise
from typing import Any, NamedTuple

import numpy as np
from ortools.sat.python import cp_model

from pyagent.errors import InputError
from pyagent.scenario.network import Network
from pyagent.sim.trace import Journey

MAX_CELLS = 200_000  # hops of tasks x the slots in which each could be sent

Schedule = dict[tuple[int, int], tuple[int, int]]
"""By task number and port: the slots in which its last packet and its first are sent."""


class Solution(NamedTuple):
    schedule: Schedule | None
    """None if nothing better than the given journeys was found."""
    latency: int
    lower_bound: int


@dataclass
class _Hop:
    """One task at one port. Its window is the slots in which its last packet may be sent."""

    number: int
    size: int
    port: int
    before: _Hop | None
    delay_before: int
    ready_from: int
    last: int
    done_at: dict[int, Any] = field(default_factory=dict)
    sent_at: dict[int, Any] = field(default_factory=dict)

    def ready(self, slot: int) -> Any:
        """Whether the task has joined the port by this slot."""
        if self.before:
            return self.before.done(slot - self.delay_before)
        return slot >= self.ready_from

    def done(self, slot: int) -> Any:
        return self.done_at.get(slot, slot >= self.last)

    def sent(self, slot: int) -> Any:
        """Packets sent by the end of this slot."""
        return self.sent_at.get(slot, self.size * (slot >= self.last))

    def finish(self) -> Any:
        return self.last - sum(self.done_at.values())

    def ready_slot(self) -> Any:
        return self.before.finish() + self.delay_before if self.before else self.ready_from


def solve(network: Network, journeys: Mapping[int, Journey], seconds: float) -> Solution:
    """Look for a schedule that beats `journeys`, all of which were delivered."""
    known = max((j.slots[-1] - j.birth for j in journeys.values()), default=0)
    paths = {
        n: [int(network.port_between[hop]) for hop in pairwise(j.path)] for n, j in journeys.items()
    }
    least = {n: int(network.delay[path].sum()) for n, path in paths.items()}
    floor = _single_port_bound(network, journeys, paths)
    if floor == known:
        return Solution(None, known, known)
    if (cells := sum(len(paths[n]) * (known - least[n]) for n in paths)) > MAX_CELLS:
        raise InputError(
            f"optimal: {cells:,} choices of slot are past the limit of {MAX_CELLS:,}; "
            "use fewer --slots, with more --episodes"
        )

    model = cp_model.CpModel()
    latency = model.new_int_var(floor, known - 1, "")
    at_port: dict[int, list[_Hop]] = defaultdict(list)
    for number, journey in sorted(journeys.items()):
        hop, ready, delay = None, journey.birth, 0
        for port in paths[number]:
            hop = _Hop(
                number, journey.size, port, hop, delay, ready, ready + known - 1 - least[number]
            )
            _add_hop(model, hop)
            at_port[port].append(hop)
            delay = int(network.delay[port])
            ready += delay
        if hop:
            model.add(hop.finish() + delay - journey.birth <= latency)
    for port, hops in at_port.items():
        _add_port(model, hops, int(network.capacity[port]))
    _add_buffers(model, network, at_port)
    model.minimize(latency)

    solver = cp_model.CpSolver()
    solver.parameters.max_time_in_seconds = seconds
    solver.parameters.num_workers = 1
    solver.parameters.catch_sigint_signal = False
    status = solver.solve(model)
    if status == cp_model.INFEASIBLE:
        return Solution(None, known, known)
    lower_bound = max(floor, round(solver.best_objective_bound))
    if status not in (cp_model.OPTIMAL, cp_model.FEASIBLE):
        return Solution(None, known, lower_bound)
    schedule = {
        (hop.number, hop.port): (
            solver.value(hop.finish()),
            next((slot for slot, sent in hop.sent_at.items() if solver.value(sent)), hop.last),
        )
        for hops in at_port.values()
        for hop in hops
    }
    return Solution(schedule, solver.value(latency), lower_bound)


def _single_port_bound(
    network: Network, journeys: Mapping[int, Journey], paths: Mapping[int, list[int]]
) -> int:
    """A lower bound from each port alone, as if no task waited anywhere else. It proves most runs.

    Of the tasks that cannot be there before a slot and are at least so urgent, one is sent last.
    """
    visits = defaultdict(list)
    for number, path in paths.items():
        journey, ahead = journeys[number], np.cumsum(network.delay[path]).tolist()
        for port, behind in zip(path, [0, *ahead], strict=False):
            urgency = ahead[-1] - behind - journey.birth
            visits[port].append((urgency, journey.birth + behind, journey.size))
    bound = 0
    for port, tasks in visits.items():
        urgency, ready, size = np.array(sorted(tasks, reverse=True)).T
        for slot in np.unique(ready):
            late = ready >= slot
            last_sent = slot + (np.cumsum(size[late]) - 1) // network.capacity[port]
            bound = max(bound, int((last_sent + urgency[late]).max()))
    return bound


def _add_hop(model: Any, hop: _Hop) -> None:
    for slot in range(hop.ready_from, hop.last):
        done = hop.done_at[slot] = hop.sent_at[slot] = model.new_bool_var("")
        if hop.size > 1:
            sent = hop.sent_at[slot] = model.new_int_var(0, hop.size, "")
            model.add(sent >= hop.size * done)
            model.add(sent <= hop.size - 1 + done)
        model.add(hop.sent(slot) >= hop.sent(slot - 1))
        model.add(hop.sent(slot) <= hop.size * hop.ready(slot))


def _add_port(model: Any, hops: list[_Hop], capacity: int) -> None:
    for slot, active in _by_slot(hops).items():
        sending = sum(hop.sent(slot) - hop.sent(slot - 1) for hop in active)
        model.add(sending <= capacity)
        busy = model.new_bool_var("")
        model.add(sending >= capacity * busy)
        for hop in active:
            model.add(hop.ready(slot) - hop.done(slot) <= busy)  # a port never idles
        begun = []
        for hop in (hop for hop in active if hop.size > 1):
            # It finishes what it has begun: one task at most is under way when a slot ends.
            begun.append(model.new_bool_var(""))
            model.add(hop.sent(slot) <= hop.size * (hop.done(slot) + begun[-1]))
            following = hop.sent(slot + 1) - hop.sent(slot)
            model.add(following >= capacity * (begun[-1] - hop.done(slot + 1)))
        model.add_at_most_one(begun)

    queues: dict[int, list[_Hop]] = defaultdict(list)
    for hop in hops:
        queues[hop.before.port if hop.before else -1].append(hop)
    for queue in queues.values():
        for older, younger in combinations(queue, 2):
            shared = range(
                max(older.ready_from, younger.ready_from), min(older.last, younger.last) + 1
            )
            if not shared:
                continue
            # A queue is FIFO, and tasks that arrive in one slot join in task order.
            in_order = model.new_bool_var("")
            model.add(older.ready_slot() <= younger.ready_slot()).only_enforce_if(in_order)
            model.add(older.ready_slot() > younger.ready_slot()).only_enforce_if(~in_order)
            for slot in shared:
                for first, second, holds in (older, younger, in_order), (younger, older, ~in_order):
                    model.add(second.sent(slot) <= second.size * first.done(slot)).only_enforce_if(
                        holds
                    )


def _add_buffers(model: Any, network: Network, at_port: Mapping[int, list[_Hop]]) -> None:
    """The schedule may not cause a drop."""
    for router, ports in enumerate(network.router_ports.tolist()):
        hops = [hop for port in ports for hop in at_port.get(port, [])]
        for slot, active in _by_slot(hops).items():
            if sum(hop.size for hop in active) > (buffer := int(network.buffer[router])):
                model.add(
                    sum(hop.size * hop.ready(slot) - hop.sent(slot - 1) for hop in active) <= buffer
                )


def _by_slot(hops: list[_Hop]) -> dict[int, list[_Hop]]:
    active = defaultdict(list)
    for hop in hops:
        for slot in range(hop.ready_from, hop.last + 1):
            active[slot].append(hop)
    return active
