"""What classes add to the slotted model's ports: ranks, fair shares and deadlines.

The ns-3 module's PortQueueDisc does the same in continuous timing. A function that is given None
for `classes` compiles to next to nothing.
"""

from typing import Any

import numpy as np

from pyagent.arrays import Records
from pyagent.jit import inline
from pyagent.policy.records import NONE
from pyagent.policy.schedulers import Discipline
from pyagent.sim.state import ClassState

PRIORITIES, PRIORITY = int(Discipline.PRIORITIES), int(Discipline.PRIORITY)
PRIORITY_LSTF, DRR, WFQ = map(int, (Discipline.PRIORITY_LSTF, Discipline.DRR, Discipline.WFQ))
EDF, LSTF = int(Discipline.EDF), int(Discipline.LSTF)
_AFTER_ALL_SLOTS = 2.0**33
_TIE = 1e-9


@inline
def queue_of(classes: ClassState | None, task: Any) -> Any:
    if classes is None:
        return task.input
    return task["class"]


@inline
def note_birth(classes: ClassState | None, task: Any, birth: Any) -> None:
    task["class"], task.deadline, task.slack = 0, np.inf, np.inf
    if classes is not None:
        task["class"], task.deadline = birth["class"], birth.deadline


@inline
def note_arrival(classes: ClassState | None, task: Any, slot: int) -> None:
    if classes is not None:
        to_go = classes.least_delay[task.router, task.destination]
        task.slack = task.deadline - (slot - task.birth + to_go)


@inline
def last_start(classes: ClassState, task: Any, port: Any) -> Any:
    """The last slot in which the task can leave by this port and still be in time."""
    to_go = port.delay + classes.least_delay[port.target, task.destination]
    return task.birth + np.float64(task.deadline) - to_go


@inline
def is_dropped_late(classes: ClassState | None, task: Any, port: Any, slot: int) -> bool:
    if classes is None:
        return False
    return bool(classes.drop_late and slot > last_start(classes, task, port))


@inline
def task_ahead(classes: ClassState | None, tasks: Records, port: Any, task: Any, slot: int) -> Any:
    """Count a task that joins the port. Returns the handle of the one that it goes behind."""
    ahead = NONE if port.first == NONE else port.last
    if classes is None:
        return ahead
    classes.queues[task.net, task.port, task["class"]].backlog += task.size
    rank = classes.ranks[task.handle] = _rank(classes, port, task, slot)
    if ahead != NONE and classes.ranks[ahead] > rank:
        ahead, handle = NONE, port.first
        while classes.ranks[handle] <= rank:
            ahead, handle = handle, tasks[handle].behind
    return ahead


@inline
def _rank(classes: ClassState, port: Any, task: Any, slot: int) -> Any:
    """The lowest goes first; among equals, the one that joined first."""
    rule = classes.discipline
    if rule == PRIORITY:
        return np.float64(task["class"])
    if rule == EDF:
        return task.birth + np.float64(task.deadline)
    if rule in (LSTF, PRIORITIES):
        return last_start(classes, task, port)
    if rule == PRIORITY_LSTF:
        latest = min(last_start(classes, task, port), _AFTER_ALL_SLOTS / 2)
        return task["class"] * _AFTER_ALL_SLOTS + latest
    if rule == WFQ:
        return _join_fluid(classes, port, task, slot)
    return 0.0


@inline
def note_sent(classes: ClassState | None, task: Any, packets: int) -> None:
    if classes is not None:
        queue = classes.queues[task.net, task.port, task["class"]]
        queue.backlog -= packets
        queue.total_sent += packets


@inline
def note_late(classes: ClassState | None, task: Any, was_queued: bool) -> None:
    if classes is not None:
        queue = classes.queues[task.net, task.port, task["class"]]
        queue.total_late += task.size
        if was_queued:
            queue.backlog -= task.size
            queue.fluid_finish -= task.size / queue.weight  # a class pays only for what it sends


@inline
def note_emptied(classes: ClassState | None, net: int, port: int) -> None:
    if classes is not None:
        for queue in classes.queues[net, port]:
            queue.backlog = queue.credit = queue.finish = queue.fluid_finish = 0


@inline
def fair_class(classes: ClassState | None, tasks: Records, port: Any) -> Any:
    """The class that drr or wfq serves next. NONE under any other rule."""
    if classes is None:
        return NONE
    if classes.discipline not in (DRR, WFQ):
        return NONE
    first = tasks[port.first]
    queues, missing = classes.queues[first.net, first.port], 0
    for queue in queues:
        queue.head = NONE
        missing += queue.backlog > 0
    handle = port.first
    while missing:
        queue = queues[tasks[handle]["class"]]
        if queue.head == NONE:
            queue.head, missing = handle, missing - 1
        handle = tasks[handle].behind
    if classes.discipline == DRR:
        return _next_by_deficit(queues, classes.rounds[first.net, first.port], tasks)
    return _first_to_finish(queues, classes, tasks)


@inline
def _next_by_deficit(queues: Records, round_: Any, tasks: Records) -> Any:
    """Deficit round robin (Shreedhar and Varghese, 1996). A class's quantum is its weight."""
    while True:
        queue = queues[round_.turn]
        if queue.head == NONE:
            queue.credit = 0
        elif queue.credit + _TIE >= tasks[queue.head].size:
            size = tasks[queue.head].size
            queue.credit = queue.credit - size if queue.backlog > size else 0
            return round_.turn
        round_.turn = (round_.turn + 1) % len(queues)
        queues[round_.turn].credit += queues[round_.turn].weight


@inline
def _first_to_finish(queues: Records, classes: ClassState, tasks: Records) -> Any:
    """Weighted fair queueing (Demers, Keshav and Shenker, 1989). A rank is a virtual arrival."""
    best, earliest = NONE, np.inf
    for index, queue in enumerate(queues):
        if queue.head != NONE:
            start = max(queue.finish, classes.ranks[queue.head])
            finish = start + tasks[queue.head].size / queue.weight
            if finish < earliest - _TIE:
                best, earliest = index, finish
    queues[best].finish = earliest
    return best


@inline
def _join_fluid(classes: ClassState, port: Any, task: Any, slot: int) -> Any:
    """Follow the fluid server that wfq imitates up to this slot, and return its virtual time."""
    queues, round_ = classes.queues[task.net, task.port], classes.rounds[task.net, task.port]
    work, round_.updated = (slot - round_.updated) * port.capacity, slot
    while work > 0:
        weights, emptied = 0.0, np.inf
        for queue in queues:
            if queue.fluid_finish > round_.virtual_time:
                weights, emptied = weights + queue.weight, min(emptied, queue.fluid_finish)
        if weights == 0:
            break
        needed = (emptied - round_.virtual_time) * weights
        round_.virtual_time = emptied if needed <= work else round_.virtual_time + work / weights
        work -= needed
    own = queues[task["class"]]
    own.fluid_finish = max(own.fluid_finish, round_.virtual_time) + task.size / own.weight
    return round_.virtual_time
