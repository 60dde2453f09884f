"""The arrays that hold a batch of networks. `net` is a network's place in the batch."""

import enum
from typing import Any, NamedTuple

import numpy as np

from pyagent.arrays import Ints, Records
from pyagent.scenario.model import Network

NONE = -1
NO_ROUTE = -1
"""As a next hop: drop the task."""
OSPF = -2
"""As a next hop: leave the choice to OSPF."""

FATES = ("delivered", "buffer_full", "hop_limit", "no_route", "link_down")
DELIVERED, BUFFER_FULL, HOP_LIMIT, UNROUTED, LINK_DOWN = range(len(FATES))


class Ask(enum.IntEnum):
    """When a port asks the scheduler which queue to serve."""

    WHEN_IT_MATTERS = 0
    """Several queues hold packets, and not all of those will leave in this slot."""
    WHEN_SEVERAL = 1
    ALWAYS = 2


def record(ints: str = "", longs: str = "", floats: str = "") -> np.dtype[np.void]:
    fields = ((ints, np.int32), (longs, np.int64), (floats, np.float64))
    return np.dtype([(name, kind) for names, kind in fields for name in names.split()], align=True)


TASK = record(
    "net number source destination size birth hops router input"  # what policies read
    " handle"  # its place in State.tasks, which is used again after it has finished
    " port unsent behind"  # while queued: `behind` is the next task at the port
)
FINISHED = record(
    "net number source destination size birth hops router handle slot fate", floats="latency"
)
_PORT_FIELDS = (
    "origin target delay up"
    " backlog"  # packets not yet sent
    " served"  # the input served last
    " room"  # packets that it may yet send in this slot
    " far_input first last sending"
)
# `sent` is packets in the last slot, and `carried` packets in the slots that count.
PORT = record(f"{_PORT_FIELDS} capacity sent", longs="carried")
EXACT_PORT = record(_PORT_FIELDS, floats="capacity sent carried")
"""In place of PORT where the network's rates are not rounded."""
ROUTER = record(
    "buffer used born"  # packets, in this slot
    " dropped"  # packets, for any reason, since the last observation
    " refused",  # those of them that found the buffer full
    longs="generated",  # packets, in the slots that count
)
QUEUE = record(
    "packets"
    " head"  # the head task's number
    " joined"  # its place in the order in which tasks joined the port
    " size age destination head_estimate"  # of the head task
    " estimate"  # the largest estimated latency in the queue
    " worst worst_destination worst_age"  # of the task that has it
)
CLOCK = record(
    longs="slot live free handles waiting finished contested started next_birth next_change"
    " count_from count_until hop_limit"
)
BIRTH_COLUMNS = 5  # slot, net, source, destination, size


class State(NamedTuple):
    """The clock says how much of each list is in use."""

    clock: Records
    ports: Records
    """[net, port]"""
    routers: Records
    """[net, router]"""
    numbers: Ints
    """[net] the next task's number."""
    port_between: Ints
    ospf: Ints
    """[net, router, destination] ports; a single table where links never fail."""
    changes: Ints
    """[change, 4] slot, net, link, and whether it comes up, by slot."""
    contested: Ints
    """[choice, 2] net and port."""
    tasks: Records
    """By handle."""
    due: Ints
    """By handle: the slot in which the task reaches its next router."""
    live: Ints
    """Handles, in order of birth."""
    free: Ints
    waiting: Records
    """Copies of the tasks that need a next hop."""
    finished: Records
    started: Ints
    """The numbers of the tasks that ports began to send in this slot."""


_POOL: dict[str, Any] = {"tasks": TASK, "waiting": TASK, "finished": FINISHED} | dict.fromkeys(
    ("due", "live", "free", "started"), np.dtype(np.int32)
)


def empty_state(network: Network, networks: int, ospf: Ints, changes: Ints) -> State:
    ports = np.zeros((1, network.ports), PORT if network.rounded else EXACT_PORT)
    for name in ("origin", "target", "capacity", "delay"):
        ports[name] = getattr(network, name)
    for name in ("served", "first", "last", "sending"):
        ports[name] = NONE
    ports["far_input"] = network.port_rank[np.arange(network.ports) ^ 1] + 1
    ports["up"] = 1
    routers = np.zeros((networks, network.routers), ROUTER)
    routers["buffer"] = network.buffer
    clock = np.zeros(1, CLOCK)
    clock["slot"], clock["hop_limit"] = -1, network.hop_limit
    return State(
        clock=clock,
        ports=ports.repeat(networks, axis=0),
        routers=routers,
        numbers=np.zeros(networks, np.int32),
        port_between=network.port_between,
        ospf=ospf,
        changes=changes,
        contested=np.zeros((networks * network.ports, 2), np.int32),
        **{name: np.zeros(256, dtype) for name, dtype in _POOL.items()},
    )


def with_room(state: State, births: int) -> State:
    """A state that can take this many more tasks."""
    needed = int(state.clock[0]["live"]) + births
    if needed <= len(state.tasks):
        return state
    used = int(state.clock[0]["handles"])
    grown = {name: np.empty(2 * needed, dtype) for name, dtype in _POOL.items()}
    for name, array in grown.items():
        array[:used] = getattr(state, name)[:used]
    return state._replace(**grown)
