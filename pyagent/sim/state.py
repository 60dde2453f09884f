"""The arrays that hold a batch of networks. `net` is a network's place in the batch."""

from typing import Any, NamedTuple

import numpy as np

from pyagent.arrays import Floats, Ints, Records
from pyagent.policy.records import (
    EXACT_PORT,
    FINISHED,
    NONE,
    PORT,
    PORT_CLASS,
    ROUTER,
    TASK,
    record,
)
from pyagent.scenario.model import Scenario
from pyagent.scenario.network import Network

CLOCK = record(
    longs="slot live free handles waiting finished contested started next_birth next_change"
    " count_from count_until hop_limit next_sample"
)
BIRTH = record("slot net source destination size flowlet class", singles="deadline")
ROUND = record(
    "turn",  # the class that drr is serving
    floats="virtual_time updated",  # wfq's, and the slot that it is of
)
TOTALS = record(floats="sent waited")
"""A port's, from the start: packets, and the slots that they waited."""
CHANGE = record("slot net link up")


class ClassState(NamedTuple):
    discipline: int
    drop_late: bool
    least_delay: Ints
    """[router, destination]"""
    queues: Records
    """[net, port, class] PORT_CLASS"""
    rounds: Records
    """[net, port] ROUND"""
    ranks: Floats
    """By handle. A port's list is in their order."""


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
    changes: Records
    """CHANGE, by slot."""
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
    sample_slots: Ints
    samples: Records
    """[sample, port] TOTALS before each of those slots, summed over the networks."""
    classes: ClassState | None = None
    """With None, the kernels are compiled without any code for classes."""


FIRST_ROOM = 256  # tasks
_POOL: dict[str, Any] = {"tasks": TASK, "waiting": TASK, "finished": FINISHED} | dict.fromkeys(
    ("due", "live", "free", "started"), np.dtype(np.int32)
)


def idle_ports(network: Network, networks: int) -> Records:
    ports = np.zeros((1, network.ports), PORT if network.rounded else EXACT_PORT)
    for name in ("origin", "target", "capacity", "delay"):
        ports[name] = getattr(network, name)
    for name in ("served", "first", "last", "sending"):
        ports[name] = NONE
    ports["far_input"] = network.port_rank[np.arange(network.ports) ^ 1] + 1
    ports["up"], ports["buffer"] = 1, network.longest_queue
    ports["to_host"] = network.is_host[network.target]
    return ports.repeat(networks, axis=0)


def idle_routers(network: Network, networks: int) -> Records:
    routers = np.zeros((networks, network.routers), ROUTER)
    routers["buffer"] = network.buffer
    return routers


def idle_port_classes(scenario: Scenario, networks: int) -> Records:
    weights = np.array([each.weight for each in scenario.traffic.classes])
    queues = np.zeros((networks, scenario.network.ports, len(weights)), PORT_CLASS)
    queues["weight"] = weights / weights.min()
    return queues


def empty_class_state(
    scenario: Scenario, networks: int, discipline: int, least_delay: Ints
) -> ClassState:
    rounds = np.zeros((networks, scenario.network.ports), ROUND)
    rounds["turn"] = len(scenario.traffic.classes) - 1
    queues, ranks = idle_port_classes(scenario, networks), np.zeros(FIRST_ROOM)
    return ClassState(discipline, scenario.network.drop_late, least_delay, queues, rounds, ranks)


def empty_state(
    network: Network, networks: int, ospf: Ints, changes: Records, sample_slots: Ints
) -> State:
    clock = np.zeros(1, CLOCK)
    clock["slot"], clock["hop_limit"] = -1, network.hop_limit
    return State(
        clock=clock,
        ports=idle_ports(network, networks),
        routers=idle_routers(network, networks),
        numbers=np.zeros(networks, np.int32),
        port_between=network.port_between,
        ospf=ospf,
        changes=changes,
        contested=np.zeros((networks * network.ports, 2), np.int32),
        sample_slots=sample_slots,
        samples=np.zeros((len(sample_slots), network.ports), TOTALS),
        classes=None,
        **{name: np.zeros(FIRST_ROOM, dtype) for name, dtype in _POOL.items()},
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
    if classes := state.classes:
        state = state._replace(classes=classes._replace(ranks=np.resize(classes.ranks, 2 * needed)))
    return state._replace(**grown)  # type: ignore[arg-type]
