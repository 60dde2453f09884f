"""What the shared networks see: one row of numbers for each port that a task could take.

A slot's tasks are decided in turn. Each is first *expected* on its usual port, and then *booked* on
the one that it takes, so a decision sees both the tasks before it and those still to come. With a
control delay, a router knows neither of these for other routers.
"""

from typing import Any, NamedTuple

import numpy as np

from pyagent.arrays import Floats, Ints, Records
from pyagent.baselines.shortest import find_distances
from pyagent.jit import inline
from pyagent.policy.cost_tables import FAR
from pyagent.policy.ports import leads_on
from pyagent.policy.records import NONE

# A row's features. Loads are in slots of the port's capacity, and fills are shares of a buffer.
(
    WAIT,  # whole slots until the task has left
    LOAD,  # the port's backlog and bookings
    SPILLS,  # whether the task would miss this slot
    TO_COME,  # the load that is still expected on the port
    WOULD_SPILL,  # how far all of these would pass the capacity
    USE,  # in the last slot
    ONWARD_LOAD,  # of the best port at the next router, when the task gets there
    ONWARD_DETOUR,  # what that port costs above the usual one
    FURTHER_LOAD,  # backlogs on the usual path beyond it
    FILL,  # of the next router, with the task
    FILL_TO_COME,  # what is still expected there
    OVERFLOWS,  # whether the task would not fit
    WOULD_OVERFLOW,  # whether it would not, with what is expected
    OWN_FILL,
    GOES_BACK,
    ARRIVES,
    DISTANCE,  # from the next router, as a share of the longest
) = range(17)
FEATURES = DISTANCE + 1
PORT_FEATURES = slice(WAIT, FURTHER_LOAD + 1)
MOST_LOAD = np.float32(8)
FURTHER_HOPS = 2
UNKNOWN = -2
_ZERO, _ONE, _HALF = np.float32(0), np.float32(1), np.float32(0.5)


class View(NamedTuple):
    """One network at a time, while a slot's decisions are made. Counts are in packets."""

    router_ports: Ints
    target: Ints
    transit: Floats
    """[port] slots; or 1, where the reward counts hops."""
    trust: np.float32
    """1 if the values start from the least delays, and otherwise 0."""
    instant: np.float32
    """1 without a control delay, and otherwise 0."""
    diameter: np.float32
    port_values: Floats
    """[port] learned, for all classes."""
    router_values: Floats
    """[destination, router] learned."""
    distances: Floats
    """[net, router, destination] over the links that are known to be up."""
    costs: Floats
    """[net, port] that `distances` were found for."""
    usual: Ints
    """[net, router, destination] the usual port over those links; UNKNOWN until it is needed."""
    booked: Floats
    """[port] in this slot."""
    expected: Floats
    onward: Floats
    """[port] booked for the next slot."""
    staying: Floats
    """[router] what will not have left by the next slot."""
    coming: Floats
    """[router] booked to arrive in the next slot."""
    expected_at: Floats


@inline
def survey(view: View, net: int, known: Records) -> None:
    """Begin a slot."""
    changed = False
    for router in range(len(view.staying)):
        view.staying[router] = view.coming[router] = view.expected_at[router] = 0
    for index, port in enumerate(known):
        view.booked[index] = view.expected[index] = view.onward[index] = 0
        view.staying[port.origin] += port.backlog
        cost = view.transit[index] if port.up else FAR
        changed |= cost != view.costs[net, index]
        view.costs[net, index] = cost
    if changed:
        find_distances(view.router_ports, view.target, view.costs[net], view.distances[net])
        view.usual[net] = UNKNOWN


@inline
def is_open(view: View, net: int, port: Any, destination: int) -> bool:
    reaches = view.distances[net, port.target, destination] < FAR / 2
    return bool(port.up and reaches and leads_on(port, destination))


@inline
def detour(view: View, net: int, index: int, port: Any, destination: int) -> Any:
    """What the port adds to the least delay. Its value starts from minus this."""
    distance = view.distances[net]
    through = view.transit[index] + distance[port.target, destination]
    return view.trust * (through - min(through, distance[port.origin, destination]))


@inline
def usual_cost(view: View, net: int, index: int, port: Any, destination: int) -> Any:
    """Minus the part of a port's value that does not change from slot to slot."""
    learned = view.port_values[index] + view.router_values[destination, port.target]
    return detour(view, net, index, port, destination) - learned


@inline
def usual_port(view: View, net: int, ports: Records, router: int, destination: int) -> int:
    best, least = NONE, FAR
    for index in view.router_ports[router]:
        if index < 0:
            break
        if is_open(view, net, ports[index], destination):
            cost = usual_cost(view, net, index, ports[index], destination)
            best, least = (index, cost) if cost < least else (best, least)
    return best


@inline
def expect(view: View, index: int, port: Any, destination: int, packets: int) -> None:
    view.expected[index] += packets
    if port.target != destination and port.delay == 1:
        view.expected_at[port.target] += packets


@inline
def book(view: View, index: int, port: Any, onward: int, packets: int) -> None:
    view.booked[index] += packets
    if onward != NONE and port.delay == 1:
        view.coming[port.target] += packets
        view.onward[onward] += packets


@inline
def describe(
    view: View,
    net: int,
    index: int,
    port: Any,
    task: Any,
    known: Records,
    routers: Records,
    own_fill: float,
    row: Floats,
) -> int:
    """Fill `row` for taking this port. Returns the best port at the next router, or NONE."""
    size, capacity = np.float32(task.size), np.float32(port.capacity)
    ahead = np.float32(port.backlog) + view.booked[index]
    row[WAIT] = _HALF * min(MOST_LOAD, np.ceil((ahead + size) / capacity) - _ONE)
    row[LOAD] = _HALF * min(MOST_LOAD, ahead / capacity)
    row[SPILLS] = ahead + size > capacity
    row[TO_COME] = min(np.float32(2), view.expected[index] / capacity)
    row[WOULD_SPILL] = _clipped((ahead + size + view.expected[index]) / capacity - _ONE)
    row[USE] = np.float32(port.sent) / capacity
    row[OWN_FILL] = own_fill * row[SPILLS]
    row[GOES_BACK] = task.input > 0 and view.router_ports[task.router, task.input - 1] == index
    row[ARRIVES] = port.target == task.destination
    row[DISTANCE] = view.trust * view.distances[net, port.target, task.destination] / view.diameter
    for feature in range(ONWARD_LOAD, WOULD_OVERFLOW + 1):
        row[feature] = 0
    if port.target == task.destination:
        return NONE

    buffer = np.float32(routers[port.target].buffer)
    coming = view.coming[port.target] if view.instant else min(view.booked[index], capacity)
    wanted = view.staying[port.target] + coming + size
    expected = view.instant * view.expected_at[port.target]
    row[FILL], row[FILL_TO_COME] = min(np.float32(2), wanted / buffer), _clipped(expected / buffer)
    row[OVERFLOWS], row[WOULD_OVERFLOW] = wanted > buffer, wanted + expected > buffer
    return _look_ahead(view, net, port, task.destination, known, row)


@inline
def _look_ahead(
    view: View, net: int, port: Any, destination: int, known: Records, row: Floats
) -> int:
    # The longer the link, the less today's queues say of those that the task will meet.
    relevance = np.float32(2) / np.float32(1 + port.delay)
    best, least, best_load, usual = NONE, FAR, _ZERO, FAR
    for index in view.router_ports[port.target]:
        if index < 0:
            break
        far = known[index]
        if not is_open(view, net, far, destination):
            continue
        capacity, left = np.float32(far.capacity), np.float32(far.backlog)
        if view.instant:
            left = max(_ZERO, left + view.booked[index] + view.expected[index] - capacity)
            left += view.onward[index]
        load = relevance * min(MOST_LOAD, left / capacity)
        cost = usual_cost(view, net, index, far, destination)
        usual = min(usual, cost)
        if cost + load < least:
            best, least, best_load = index, cost + load, load
    if best == NONE:
        return NONE
    row[ONWARD_LOAD], row[ONWARD_DETOUR] = best_load, least - best_load - usual

    index, further = best, _ZERO
    for _ in range(FURTHER_HOPS):
        router = known[index].target
        if router == destination:
            break
        if view.usual[net, router, destination] == UNKNOWN:
            view.usual[net, router, destination] = usual_port(view, net, known, router, destination)
        index = view.usual[net, router, destination]
        if index == NONE:
            break
        further += min(MOST_LOAD, np.float32(known[index].backlog / known[index].capacity))
    row[FURTHER_LOAD] = _HALF * relevance * further
    return best


@inline
def _clipped(value: Any) -> Any:
    return min(_ONE, max(_ZERO, value))
