"""How a port's queue is described to a scheduler, in either timing."""

from typing import Any

from pyagent.jit import inline


@inline
def append(
    queue: Any, task: Any, size: int, slot: int, joined: int, least_delay: int, capacity: float
) -> None:
    """Count a task at the back of a QUEUE. `joined` is its place among the port's tasks."""
    age = slot - task.birth
    estimate = age + least_delay + int(queue.packets // capacity)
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
