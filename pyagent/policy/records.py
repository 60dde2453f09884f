"""The records that a policy reads. `net` is a network's place in the batch."""

import enum

import numpy as np

from pyagent import wire

NONE = -1
NO_ROUTE = -1
"""As a next hop: drop the task."""
OSPF = -2
"""As a next hop: leave the choice to OSPF."""

FATES = wire.FATES
DELIVERED, BUFFER_FULL, HOP_LIMIT, UNROUTED, LINK_DOWN, LATE = map(
    FATES.index, ("delivered", "buffer_full", "hop_limit", "no_route", "link_down", "late")
)


class Fate(enum.IntEnum):
    """How a task ended."""

    DELIVERED = FATES.index("delivered")
    BUFFER_FULL = FATES.index("buffer_full")
    HOP_LIMIT = FATES.index("hop_limit")
    NO_ROUTE = FATES.index("no_route")
    LINK_DOWN = FATES.index("link_down")
    LINK_LOSS = FATES.index("link_loss")
    LATE = FATES.index("late")


class Ask(enum.IntEnum):
    """When a port asks the scheduler which queue to serve."""

    WHEN_IT_MATTERS = 0
    """Several queues hold packets, and not all of those will leave in this slot."""
    WHEN_SEVERAL = 1
    ALWAYS = 2


def record(
    ints: str = "", longs: str = "", floats: str = "", singles: str = ""
) -> np.dtype[np.void]:
    fields = ((ints, np.int32), (singles, np.float32), (longs, np.int64), (floats, np.float64))
    return np.dtype([(name, kind) for names, kind in fields for name in names.split()], align=True)


TASK = record(
    "net number source destination size birth hops router input class"  # what policies read
    " flowlet"  # in the mock's stand-in for TCP, the train that it belongs to; otherwise 0
    " handle"  # its place in State.tasks, which is used again after it has finished
    " port unsent behind",  # while queued: `behind` is the next task at the port
    # Slots, and infinite for none: the most that it may take, and the most that it may still lose.
    singles="deadline slack",
)
FINISHED = record(
    "net number source destination size birth hops router flowlet handle slot fate class"
    " port",  # in slotted timing, the last that it was given
    floats="latency deadline",
)
_PORT_FIELDS = (
    "origin target delay up"
    " backlog"  # packets not yet sent
    " buffer"  # the most that the backlog may be
    " to_host"  # whether the target is one
    " served"  # the input served last
    " room"  # packets that it may yet send in this slot
    " far_input first last sending"
)
# Packets: `sent` in the last slot, `total_sent` so far, and `carried` in the slots that count.
# In slotted timing, `total_waited` is the sum over the slots of the backlog that each began with.
PORT = record(f"{_PORT_FIELDS} capacity sent", longs="total_sent carried total_waited")
EXACT_PORT = record(_PORT_FIELDS, floats="capacity sent total_sent carried total_waited")
"""In place of PORT where the network's rates are not rounded."""
PORT_CLASS = record(
    "backlog"  # packets of this class
    " head",
    floats="total_sent total_late"  # packets, so far
    " weight credit finish fluid_finish",  # for drr and wfq
)
ROUTER = record(
    "buffer used born"  # packets, in this slot
    " dropped"  # packets, for any reason, since the last observation
    " refused",  # those of them that found the buffer full
    longs="total_born total_refused"  # packets, so far
    " generated",  # packets, in the slots that count
)
QUEUE = record(
    "packets"
    " head"  # the head task's number
    " joined"  # its place in the order in which tasks joined the port
    " size age destination head_estimate"  # of the head task
    " estimate"  # the largest estimated latency in the queue
    " worst worst_destination worst_age",  # of the task that has it
    # Only with classes, and in slots:
    singles="slack"  # of the head task
    " work"  # to send the whole queue
    " spare"  # that other queues may use before a task of this one is late; negative if it will be
    " pressing",  # to send the queue as far as that task
)
