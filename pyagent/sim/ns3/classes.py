"""Tell ns-3 of the classes, and read what it reports of them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pyagent import wire
from pyagent.arrays import Array, Floats, Ints, Records
from pyagent.jit import kernel
from pyagent.policy.records import NONE
from pyagent.scenario.model import TrafficClass
from pyagent.scenario.network import NEVER
from pyagent.sim.queues import append, note_slack


def class_rows(classes: Sequence[TrafficClass]) -> Floats:
    """[class, column] wire.CLASS"""
    rows = np.array([(each.deadline, each.slack, each.weight) for each in classes], float)
    return np.where(rows < NEVER, rows, -1)


def dscp_marks(classes: Sequence[TrafficClass]) -> list[int]:
    """[class] for a scenario's packets: its own DSCP, or else a free one. The last's is 0."""
    taken = {dscp for each in classes for dscp in each.dscp[:1]}
    # Class selectors from the highest down, and then the values between them.
    free = (dscp for dscp in sorted(range(1, 64), key=lambda d: (d % 8, -d)) if dscp not in taken)
    marks: list[int] = []
    for at, each in enumerate(classes, 1):
        wanted = [*each.dscp[:1], *[0] * (at == len(classes))]
        unused = [dscp for dscp in wanted if dscp not in marks]
        marks.append(unused[0] if unused else next(free))
    return marks


def class_setup(classes: Sequence[TrafficClass]) -> dict[str, Array]:
    """For a script, whose packets are matched by their DSCPs and ports."""
    if not classes:
        return {}
    matches = [
        row
        for at, each in enumerate(classes)
        for row in [(at, dscp, NONE) for dscp in each.dscp] + [(at, NONE, p) for p in each.ports]
    ]
    return {"classes": class_rows(classes).ravel(), "matches": np.array(matches, np.int32).ravel()}


def read_born_classes(report: dict[str, Array], classes: int, births: Records) -> bool:
    """In slotted timing: give `births` their classes and deadlines. False if they cannot be."""
    box = report.get("born_classes", np.empty(0, np.int32))
    if box.dtype != np.int32 or box.nbytes != len(births) * wire.BORN_CLASS.itemsize:
        return False
    rows = wire.rows(box, wire.BORN_CLASS)
    births["class"] = class_ = rows["traffic_class"]
    births["deadline"] = np.where(rows["deadline"] < 0, np.inf, rows["deadline"])
    return bool(class_.min(initial=0) >= 0 and class_.max(initial=0) < classes)


@kernel
def read_classes(
    port_rows: Records, deadlines: Records, packet_bytes: int, ports: Records, finished: Records
) -> bool:
    """Fill `ports` [port, class], and the classes and deadlines of `finished`."""
    classes = ports.shape[1]
    if len(port_rows) != ports.size or len(deadlines) != len(finished):
        return False
    for at, row in enumerate(port_rows):
        own = ports[at // classes, at % classes]
        own.backlog = round(row.waiting / packet_bytes)
        own.total_sent, own.total_late = row.sent / packet_bytes, row.late / packet_bytes
    for at, task in enumerate(deadlines):
        if not 0 <= task.traffic_class < classes:
            return False
        finished[at]["class"], finished[at].deadline = task.traffic_class, task.deadline
    return True


@kernel
def describe_choice(
    rows: Records, slot: int, port: Any, least_delay: Ints, slot_bytes: float, queues: Records
) -> bool:
    """Fill zeroed `queues` [class] from wire.CHOICE. The port sends `slot_bytes` in a slot."""
    for at, packet in enumerate(rows):
        if not (
            0 <= packet.traffic_class < len(queues) and 0 <= packet.destination < len(least_delay)
        ):
            return False
        queue, least = (
            queues[int(packet.traffic_class)],
            least_delay[port.origin, int(packet.destination)],
        )
        note_slack(queue, packet.slack, packet.slack, packet.bytes / slot_bytes)
        append(queue, packet, 1, slot, at, least, port.capacity)
    return True
