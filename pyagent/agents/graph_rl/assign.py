"""The fixed part: give a slot's tasks their next hops at the least learned price.

A task's cost for a port is its own router's price, the price of the best port at the next router,
and the shortest path from there. Each task books both ports. Then those with a close rival or a
crowded choice are reconsidered, now that all bookings are known. With a control delay no router
knows another's bookings, so the shortest path starts at the next router.
"""

from typing import Any, NamedTuple

import numpy as np

from pyagent.agents.graph_rl import prices as price
from pyagent.agents.graph_rl.prices import Memory
from pyagent.arrays import Floats, Ints, Records
from pyagent.baselines.shortest import FAR, find_distances
from pyagent.jit import inline, kernel
from pyagent.policy.ports import leads_on
from pyagent.policy.records import NO_ROUTE, NONE

HORIZON = 16  # slots ahead that bookings are kept for; a power of two
# Looking ahead seldom lowers a port's cost by more than this, so dearer ports are passed over.
SLACK = np.float32(0.35)
# At first, waiting counts for little: so contention shows, and those with a good alternative move.
FIRST_WAIT_WEIGHT = np.float32(0.25)


class Plan(NamedTuple):
    weights: Floats
    """[net or 1, parameter]"""
    sizes: Ints
    work: Floats
    control_delay: int
    router_ports: Ints
    target: Ints
    transit: Floats
    costs: Floats
    distance: Floats
    load: Ints
    """[port] its backlog and the packets given to it in this slot."""
    own: Floats
    """[port] what it costs the next task at its own router."""
    waiting: Floats
    """[port] and what it costs on top if it cannot leave in this slot."""
    plain: Floats
    """[rank] the deciding router's ports' costs, without looking ahead."""
    staying: Floats
    """[router] the packets that it is expected to hold in the next slot without any new ones."""
    booked: Ints
    """[net, slot % HORIZON, port] packets that will arrive then, and are expected to take it."""
    coming: Ints
    """[net, slot % HORIZON, router]"""
    port_averages: Floats
    router_averages: Floats
    prices: Floats
    shared: Floats
    next_pricing: Ints
    """[net] a slot."""


# The columns of a task's choice.
PORT, ONWARD, ARRIVAL, CLOSE = range(4)
_ZERO = np.float32(0)


@kernel
def assign(
    plan: Plan,
    slot: int,
    tasks: Records,
    order: Ints,
    ports: Records,
    known_ports: Records,
    known_routers: Records,
    choices: Ints,
    hops: Ints,
) -> None:
    """`order` has each network's tasks together. Call it in every slot."""
    start = 0
    for net in range(len(ports)):
        stop = start
        while stop < len(order) and tasks[order[stop]].net == net:
            stop += 1
        own, routers = ports[net], known_routers[net]
        memory = _survey(plan, net, slot, known_ports[net], routers)
        next_slot = plan.booked[net, (slot + 1) % HORIZON]
        for index, port in enumerate(own):
            plan.load[index] = port.backlog
            _price_own(plan, memory, next_slot, port, index)
        for second_look, wait_weight in enumerate((FIRST_WAIT_WEIGHT, np.float32(1))):
            for at in order[start:stop]:
                task, choice = tasks[at], choices[at]
                if second_look:
                    if not _is_doubtful(plan, memory, net, own, routers, choice):
                        continue
                    _book(plan, memory, next_slot, own, task, choice, -task.size)
                _choose(plan, memory, slot, wait_weight, task, own, routers, choice)
                hops[at] = NO_ROUTE if choice[PORT] == NONE else plan.target[choice[PORT]]
                _book(plan, memory, next_slot, own, task, choice, task.size)
        start = stop


@kernel
def own_costs(
    plan: Plan, slot: int, ports: Records, known_ports: Records, known_routers: Records
) -> None:
    """For continuous timing: leave distances as they are known, and each port's cost as it is."""
    memory = _survey(plan, 0, slot, known_ports, known_routers)
    for index, port in enumerate(ports):
        plan.costs[index] = price.far_cost(
            memory.prices[index], plan.transit[index], port, known_routers[port.origin]
        )


@inline
def _survey(plan: Plan, net: int, slot: int, known: Records, routers: Records) -> Any:
    memory = Memory(
        plan.port_averages[net], plan.router_averages[net], plan.prices[net], plan.shared[net]
    )
    price.remember(memory, slot, known, routers)
    if slot >= plan.next_pricing[net]:
        plan.next_pricing[net] = slot + price.REFRESH_SLOTS
        weights = plan.weights[net % len(plan.weights)]
        price.reprice(memory, weights, plan.sizes, plan.work, plan.control_delay, known, routers)
    for router in range(len(routers)):
        plan.coming[net, slot % HORIZON, router] = 0
        plan.staying[router] = (
            memory.shared[price.BIRTH_WEIGHT] * memory.routers[router, price.BORN]
        )
    for index, port in enumerate(known):
        plan.booked[net, slot % HORIZON, index] = 0
        plan.staying[port.origin] += np.float32(port.backlog)
        plan.costs[index] = price.far_cost(
            memory.prices[index], plan.transit[index], port, routers[port.origin]
        )
    find_distances(plan.router_ports, plan.target, plan.costs, plan.distance)
    return memory


@inline
def _price_own(plan: Plan, memory: Memory, next_slot: Ints, port: Any, index: int) -> None:
    prices, room = memory.prices[index], np.float32(port.capacity)
    share = np.float32(plan.load[index]) / room
    cost = plan.transit[index] + prices[price.OWN_BASE] + prices[price.OWN_SHARE] * share
    waiting = prices[price.OWN_MISS] + prices[price.OWN_WAIT] * np.floor(share)
    waiting += prices[price.OWN_CLASH] * np.float32(next_slot[index]) / room
    plan.own[index] = cost if port.up else FAR
    plan.waiting[index] = waiting * np.float32(share >= 1)


@inline
def _choose(
    plan: Plan,
    memory: Memory,
    slot: int,
    wait_weight: np.float32,
    task: Any,
    ports: Records,
    routers: Records,
    choice: Ints,
) -> None:
    own, destination, plain = plan.router_ports[task.router], task.destination, plan.plain
    degree = 0
    while degree < len(own) and own[degree] >= 0:
        index = own[degree]
        plain[degree] = (
            plan.own[index]
            + wait_weight * plan.waiting[index]
            + plan.distance[plan.target[index], destination]
        )
        plain[degree] += FAR * np.float32(not leads_on(ports[index], destination))
        degree += 1
    if task.input:
        plain[task.input - 1] += memory.shared[price.U_TURN]

    least = np.float32(FAR / 2)
    choice[PORT] = choice[ONWARD] = choice[ARRIVAL] = NONE
    choice[CLOSE] = -1
    while True:
        rank, cost = 0, plain[0]
        for other in range(1, degree):
            rank, cost = (other, plain[other]) if plain[other] < cost else (rank, cost)
        if cost >= least + SLACK:
            return
        plain[rank], index = FAR, own[rank]
        choice[CLOSE] += 1
        port, onward, arrival = ports[index], NONE, NONE
        if port.target != destination:
            later = port.delay
            if plan.load[index] + task.size > port.capacity:
                later += int((plan.load[index] + task.size - 1) // port.capacity)
            if plan.control_delay == 0 and later < HORIZON:
                arrival = (slot + later) & (HORIZON - 1)
                booked = plan.booked[task.net, arrival]
                onward, beyond = _look_ahead(
                    plan, memory, ports, booked, port.target, destination, later, index ^ 1
                )
                cost += beyond - plan.distance[port.target, destination]
            crowding = _crowding(plan, task.net, arrival, port.target, routers, task.size)
            cost += memory.shared[price.CROWD_SLOPE] * max(
                _ZERO, crowding - memory.shared[price.CROWD_KNEE]
            )
            cost += memory.shared[price.OVERFLOW] * np.float32(crowding > 1)
        if cost < least:
            least = cost
            choice[PORT], choice[ONWARD], choice[ARRIVAL] = index, onward, arrival


@inline
def _look_ahead(
    plan: Plan,
    memory: Memory,
    ports: Records,
    booked: Ints,
    router: int,
    destination: int,
    later: int,
    back: int,
) -> Any:
    """The best port at `router` for a task that arrives so many slots `later`, and its cost."""
    best, least = NONE, FAR
    for index in plan.router_ports[router]:
        if index < 0:
            break
        port, prices, averages = ports[index], memory.prices[index], memory.ports[index]
        # Between now and then, the port works off what its usual traffic leaves room for.
        room = np.float32(port.capacity)
        drained = room + room * np.float32(later - 1) * (np.float32(1) - averages[price.USE])
        expected = max(_ZERO, np.float32(plan.load[index]) - drained) + np.float32(
            booked[index] + 1
        )
        expected += prices[price.NEXT_BIRTHS] * averages[price.LOCAL]
        cost = (
            plan.transit[index] + plan.distance[port.target, destination] + prices[price.NEXT_BASE]
        )
        cost += prices[price.NEXT_SLOPE] * max(_ZERO, expected / room - prices[price.NEXT_KNEE])
        cost += memory.shared[price.U_TURN] * np.float32(index == back) + FAR * np.float32(
            1 - port.up
        )
        cost += FAR * np.float32(not leads_on(port, destination))
        best, least = (index, cost) if cost < least else (best, least)
    return best, least


@inline
def _crowding(plan: Plan, net: int, arrival: int, router: int, routers: Records, more: int) -> Any:
    """The share of the router's buffer that is expected to be wanted."""
    coming = more + (plan.coming[net, arrival, router] if arrival != NONE else 0)
    return (plan.staying[router] + np.float32(coming)) / np.float32(routers[router].buffer)


@inline
def _is_doubtful(
    plan: Plan, memory: Memory, net: int, ports: Records, routers: Records, choice: Ints
) -> bool:
    index = choice[PORT]
    if index == NONE or choice[CLOSE] or plan.load[index] > ports[index].capacity:
        return bool(index != NONE)
    crowding = _crowding(plan, net, choice[ARRIVAL], plan.target[index], routers, 0)
    return bool(choice[ARRIVAL] != NONE and crowding > memory.shared[price.CROWD_KNEE])


@inline
def _book(
    plan: Plan,
    memory: Memory,
    next_slot: Ints,
    ports: Records,
    task: Any,
    choice: Ints,
    packets: int,
) -> None:
    index = choice[PORT]
    if index != NONE:
        plan.load[index] += packets
        memory.ports[index, price.LOCAL] += price.LOCAL_RATE * np.float32(
            packets * (task.hops == 0)
        )
        _price_own(plan, memory, next_slot, ports[index], index)
    if choice[ONWARD] != NONE:
        plan.booked[task.net, choice[ARRIVAL], choice[ONWARD]] += packets
        plan.coming[task.net, choice[ARRIVAL], plan.target[index]] += packets
