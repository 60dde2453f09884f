"""How a port's queues are described to a scheduler, and how its scores are read."""

from typing import Any

from pyagent.arrays import Floats, Ints, Records
from pyagent.jit import inline, kernel
from pyagent.policy.records import NONE
from pyagent.sim.class_queues import last_start, queue_of
from pyagent.sim.state import ClassState, State


@kernel
def describe_contested(state: State, least_delay: Ints, queues: Records) -> None:
    """Fill zeroed `queues` [choice, queue] for the contested ports."""
    for choice in range(len(queues)):
        port = state.ports[state.contested[choice, 0], state.contested[choice, 1]]
        describe_port(state, port, least_delay, queues[choice])


@inline
def describe_port(state: State, port: Any, least_delay: Ints, queues: Records) -> None:
    """Fill zeroed `queues` [queue] in slotted timing."""
    slot, handle, joined = state.clock[0].slot, port.first, 0
    while handle != NONE:
        task = state.tasks[handle]
        least = least_delay[task.router, task.destination]
        queue = queues[queue_of(state.classes, task)]
        _describe_slack(state.classes, queue, task, port, slot)
        append(queue, task, task.size, slot, joined, least, port.capacity)
        handle, joined = task.behind, joined + 1


@inline
def _describe_slack(
    classes: ClassState | None, queue: Any, task: Any, port: Any, slot: int
) -> None:
    if classes is not None:
        slack = last_start(classes, task, port) - slot
        time_left = slack + (port.room - task.size) / port.capacity
        note_slack(queue, slack, time_left, task.size / port.capacity)


@inline
def append(
    queue: Any, task: Any, size: int, slot: int, joined: int, least_delay: int, capacity: float
) -> None:
    """Count a task at the back of a QUEUE. `joined` is its place among the port's tasks."""
    age = slot - task.birth
    estimate = age + least_delay + int(queue.packets / capacity)  # several times as fast as //
    if queue.packets == 0:
        queue.head, queue.joined, queue.size = task.number, joined, size
        queue.age, queue.destination, queue.head_estimate = age, task.destination, estimate
    if estimate > queue.estimate or (estimate == queue.estimate and task.number < queue.worst):
        queue.estimate, queue.worst = estimate, task.number
        queue.worst_destination, queue.worst_age = task.destination, age
    queue.packets += size


@inline
def note_slack(queue: Any, slack: float, time_left: float, work: float) -> None:
    """Before `append`, for a class's queue. The task must start within `time_left` slots' worth."""
    spare = time_left - queue.work
    queue.work += work
    if queue.packets == 0:
        queue.slack = slack
    if queue.packets == 0 or spare <= queue.spare:
        queue.spare, queue.pressing = spare, queue.work


@kernel
def best_inputs(queues: Records, scores: Floats, inputs: Ints) -> bool:
    """Fill `inputs` with each port's best-scored queue that is not empty. False if one is NaN."""
    for choice in range(len(queues)):
        best = NONE
        for index, queue in enumerate(queues[choice]):
            score = scores[choice, index]
            if queue.packets == 0:
                continue
            if score != score:
                return False
            if (
                best == NONE
                or score > scores[choice, best]
                or (score == scores[choice, best] and queue.head < queues[choice, best].head)
            ):
                best = index
        inputs[choice] = best
    return True
