"""Forward a slot's tasks by cost tables. cost_tables.py says what each term means."""

from typing import Any, NamedTuple

import numpy as np

from pyagent.arrays import Floats, Ints, Records
from pyagent.jit import inline, kernel
from pyagent.policy.class_costs import ByClass, note_given, row_of, shared_factor, with_class_cost
from pyagent.policy.cost_tables import FAR, CostTables
from pyagent.policy.observation import Observation, by_network
from pyagent.policy.ports import leads_on
from pyagent.policy.records import NO_ROUTE, NONE, record
from pyagent.scenario import paths
from pyagent.scenario.model import Scenario

HORIZON = 16  # slots ahead that bookings are kept for
KEPT_FLOWLETS = 509  # at each router; a prime, as their numbers have a pattern
# A router has all of a slot's tasks at once. Their contention counts for little at first, and for
# more as it looks at them again, so that the tasks with the best alternatives make way.
CONTENTION = (np.float32(0.25), np.float32(0.6), np.float32(1))

_PORT = record(
    "load",  # its backlog, with the tasks that it was given in this slot
    singles="per_packet recent"
    " cost"  # its `backlog` and `recent` terms
    " wait"  # the slots that one more packet would wait
    " waiting",  # and their cost
)
_CHOICE = record(
    "port"
    " arrival"  # the slot % HORIZON in which the task will reach the next router, if it is booked
    " next_port"  # that it is expected to take there
)
_PIN = record("flowlet port")
_ZERO, _ONE = np.float32(0), np.float32(1)


class Forwarder:
    """For a batch of networks. Call it in every slot."""

    def __init__(self, scenario: Scenario, networks: int) -> None:
        network = scenario.network
        flowlets = KEPT_FLOWLETS if scenario.traffic.tcp and scenario.timing == "slotted" else 0
        is_fresh = network.has_fresh_news
        ports = np.zeros((networks, network.ports), _PORT)
        ports["per_packet"] = 1 / network.capacity
        if scenario.traffic.classes:
            self._least_delay = paths.least_slots(network)
        self._live = _Live(
            network.router_ports,
            is_fresh,
            ports,
            np.zeros((networks, HORIZON * is_fresh, network.ports), np.int32),
            np.zeros((networks, HORIZON * is_fresh, network.routers), np.int32),
            np.zeros((networks, flowlets, network.routers), _PIN),
        )

    def next_hops(self, observation: Observation, tables: CostTables) -> Ints:
        tasks, order = observation.tasks, by_network(observation)
        choices, hops = np.empty(len(tasks), _CHOICE), np.empty(len(tasks), np.int32)
        seen = observation.slot, tasks, order, observation.ports, observation.routers
        classes = None
        if tables.class_terms is not None and observation.port_classes is not None:
            loads = observation.port_classes["backlog"].copy()
            classes = ByClass(tables.class_terms, loads, self._least_delay)
        _forward(self._live, tables.onward, tables.terms, classes, *seen, choices, hops)
        return hops


class _Live(NamedTuple):
    router_ports: Ints
    shares_tasks: bool
    """Whether routers know where the others send their tasks."""
    states: Records
    """[net, port] _PORT"""
    booked: Ints
    """[net, slot % HORIZON, port] packets that will arrive then, and are expected to take it."""
    coming: Ints
    """[net, slot % HORIZON, router]"""
    pins: Records
    """[net, flowlet % KEPT_FLOWLETS, router] _PIN"""


class _Net(NamedTuple):
    """One network's part of each array."""

    router_ports: Ints
    shares_tasks: bool
    states: Records
    booked: Ints
    coming: Ints
    onward: Floats
    terms: Records
    ports: Records
    routers: Records
    slot: int
    classes: ByClass | None
    """Of all networks."""


@kernel
def _forward(
    live: _Live,
    onward: Floats,
    terms: Records,
    classes: ByClass | None,
    slot: int,
    tasks: Records,
    order: Ints,
    ports: Records,
    routers: Records,
    choices: Records,
    hops: Ints,
) -> None:
    """`order` has each network's tasks together."""
    start = 0
    for at in range(len(ports)):
        stop = start
        while stop < len(order) and tasks[order[stop]].net == at:
            stop += 1
        kept = (
            live.router_ports,
            live.shares_tasks,
            live.states[at],
            live.booked[at],
            live.coming[at],
        )
        net = _Net(*kept, onward[at], terms[at], ports[at], routers[at], slot, classes)
        _begin_slot(net)
        for look, contention in enumerate(CONTENTION):
            for index in order[start:stop]:
                task, choice = tasks[index], choices[index]
                if look and (task.flowlet or not _is_contested(net, choice)):
                    continue
                if look:
                    _book(net, task, choice, -task.size)
                if task.flowlet:
                    _follow(net, live.pins[at, task.flowlet % KEPT_FLOWLETS], task, choice)
                else:
                    _choose(net, task, contention, choice)
                _book(net, task, choice, task.size)
                hops[index] = NO_ROUTE if choice.port == NONE else net.ports[choice.port].target
        start = stop


@inline
def _begin_slot(net: Any) -> None:
    if net.shares_tasks:
        net.booked[net.slot % HORIZON] = 0
        net.coming[net.slot % HORIZON] = 0
    for index, port in enumerate(net.ports):
        state, terms = net.states[index], net.terms[index]
        state.recent *= terms.memory / (terms.memory + _ONE)
        state.load = port.backlog
        _price(state, terms)


@inline
def _price(state: Any, terms: Any) -> None:
    ahead = np.float32(state.load) * state.per_packet
    state.cost = terms.backlog * ahead + terms.recent * state.recent
    state.wait = np.floor(ahead + np.float32(1e-4))
    state.waiting = terms.wait * state.wait


@inline
def _book(net: Any, task: Any, choice: Any, packets: int) -> None:
    if choice.port == NONE:
        return
    state, port, terms = net.states[choice.port], net.ports[choice.port], net.terms[choice.port]
    state.load += packets
    note_given(net.classes, task, choice.port, packets)
    state.recent += np.float32(packets) * state.per_packet / (terms.memory + _ONE)
    _price(state, terms)
    if choice.arrival != NONE:
        net.coming[choice.arrival, port.target] += packets
    if choice.next_port != NONE:
        net.booked[choice.arrival, choice.next_port] += packets


@inline
def _is_contested(net: Any, choice: Any) -> bool:
    """Whether a task will have to wait at its port or its next one, or a buffer is much sought."""
    if choice.port == NONE:
        return False
    port = net.ports[choice.port]
    if net.states[choice.port].load > max(1, port.capacity):
        return True
    if choice.arrival == NONE:
        return False
    if choice.next_port != NONE:
        booked = np.float32(net.booked[choice.arrival, choice.next_port])
        if booked * net.states[choice.next_port].per_packet > net.terms[choice.next_port].spare:
            return True
    return bool(2 * net.coming[choice.arrival, port.target] > net.routers[port.target].buffer)


@inline
def _follow(net: Any, pins: Records, task: Any, choice: Any) -> None:
    """A flowlet keeps the port that its first packet chose."""
    pin = pins[task.router]
    if pin.flowlet != task.flowlet or not net.ports[pin.port].up:
        pin.flowlet, pin.port = task.flowlet, _favourite(net, task, _ONE)[0]
        if pin.port == NONE:
            pin.flowlet = 0
        elif pins[net.ports[pin.port].target].flowlet == task.flowlet:
            pins[net.ports[pin.port].target].flowlet = 0  # so that no loop is kept
    choice.port, choice.arrival, choice.next_port = pin.port, NONE, NONE


@inline
def _favourite(net: Any, task: Any, contention: np.float32) -> Any:
    """The cheapest port without looking ahead, and its cost."""
    best, least = NONE, np.float32(FAR / 2)
    for rank, index in enumerate(net.router_ports[task.router]):
        if index < 0:
            break
        cost = _own_cost(net, task, rank, index, contention)
        best, least = (index, cost) if cost < least else (best, least)
    return best, least


@inline
def _choose(net: Any, task: Any, contention: np.float32, choice: Any) -> None:
    favourite, least = _favourite(net, task, contention)
    choice.port, choice.arrival, choice.next_port = favourite, NONE, NONE
    if not net.shares_tasks or favourite == NONE:
        return
    extra, choice.arrival, choice.next_port = _look_ahead(net, task, favourite)
    least += contention * shared_factor(net.classes, task, favourite) * extra
    # Looking ahead only adds to a cost, so most ports need no look.
    for rank, index in enumerate(net.router_ports[task.router]):
        if index < 0:
            break
        cost = _own_cost(net, task, rank, index, contention)
        if cost < least and index != favourite:
            extra, arrival, next_port = _look_ahead(net, task, index)
            cost += contention * shared_factor(net.classes, task, index) * extra
            if cost < least:
                least = cost
                choice.port, choice.arrival, choice.next_port = index, arrival, next_port


@inline
def _own_cost(net: Any, task: Any, rank: int, index: int, contention: np.float32) -> Any:
    state, port, shared = (
        net.states[index],
        net.ports[index],
        shared_factor(net.classes, task, index),
    )
    cost = net.onward[row_of(net.classes, task, index), task.destination]
    cost = cost + shared * state.cost + shared * contention * state.waiting
    if rank + 1 == task.input:
        cost += net.terms[index].u_turn * np.float32(max(1, task.hops - 2) ** 2)
    cost = with_class_cost(cost, net.classes, task, index, port, state)
    return cost + FAR * np.float32(not (port.up and leads_on(port, task.destination)))


@inline
def _look_ahead(net: Any, task: Any, index: int) -> Any:
    """What the others' tasks add to a port's cost; the task's arrival; and its next port."""
    port, terms, state = net.ports[index], net.terms[index], net.states[index]
    last_packet = np.float32(state.load + task.size - 1) * state.per_packet
    later = port.delay + np.int32(last_packet + np.float32(1e-4))
    clash = _ZERO
    if later > port.delay:
        clash = (
            terms.clash * np.float32(net.booked[(net.slot + 1) % HORIZON, index]) * state.per_packet
        )
    if port.target == task.destination or later >= HORIZON:
        return clash, NONE, NONE
    arrival = (net.slot + later) & (HORIZON - 1)
    wanted = terms.occupied + np.float32(net.coming[arrival, port.target] + task.size)
    share = wanted / np.float32(net.routers[port.target].buffer)
    crowding = terms.crowding * ((share * share) * (share * share) + np.float32(share > _ONE))
    if terms.booking == 0:
        return clash + crowding, arrival, NONE

    best, least, least_if_free = NONE, FAR, FAR
    for other in net.router_ports[port.target]:
        if other < 0:
            break
        there, its = net.states[other], net.terms[other]
        left_over = max(_ZERO, np.float32(there.load) * there.per_packet - np.float32(later))
        expected = left_over + np.float32(net.booked[arrival, other] + task.size) * there.per_packet
        if_free = net.onward[row_of(net.classes, task, other), task.destination]
        if_free += its.u_turn * np.float32(other == index ^ 1)
        cost = if_free + its.booking * max(_ZERO, expected - its.spare)
        best, least = (other, cost) if cost < least else (best, least)
        least_if_free = min(least_if_free, if_free)
    return clash + crowding + least - least_if_free, arrival, best
