"""What an agent sees of one decision, and what its action does. docs/environments.md has tables.

The environments and the adapters that judge a model share these kernels.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pyagent.arrays import Array, Floats, Ints, Records
from pyagent.errors import InputError
from pyagent.jit import inline
from pyagent.policy.ports import leads_on
from pyagent.policy.records import NO_ROUTE
from pyagent.scenario import paths
from pyagent.scenario.model import Scenario

DROP_PENALTY = 10.0
INVALID_PENALTY = 1.0
LARGEST_FEATURE = 10.0
# A routing action's features, and a scheduling action's.
VALID, DETOUR, WAIT, FILL, ROUTE_FEATURES = range(5)
HELD, BACKLOG, ESTIMATE, BELOW_LARGEST, AGE, QUEUE_FEATURES = range(6)
SLACK, SPARE, PRESSING, CLASS_FEATURES = range(4)


class Sizes(NamedTuple):
    """The most of each that any of an environment's networks has. Smaller ones are padded."""

    routers: int
    ports: int
    degree: int
    queues: int
    classes: int

    @classmethod
    def largest(cls, scenarios: Sequence[Scenario]) -> Sizes:
        if len({len(each.traffic.classes) for each in scenarios}) > 1:
            raise InputError("scenario: all must have the same number of classes")
        sizes = [
            (*each.network.router_ports.shape, each.network.ports, each.queues_at_a_port)
            for each in scenarios
        ]
        routers, degree, ports, queues = map(max, zip(*sizes, strict=True))
        return cls(routers, ports, degree, queues, len(scenarios[0].traffic.classes))

    @property
    def routing_features(self) -> int:
        urgency = self.classes + 1 if self.classes else 0
        return self.degree * ROUTE_FEATURES + 2 * self.routers + urgency

    @property
    def scheduling_features(self) -> int:
        return self.queues * QUEUE_FEATURES + self.ports + self.classes * CLASS_FEATURES


class Layout(NamedTuple):
    """What does not change in a network."""

    sizes: Sizes
    router_ports: Ints
    degree: Ints
    transit: Floats
    distance: Floats
    """[router, destination] slots through an empty network."""

    @classmethod
    def of(cls, scenario: Scenario, sizes: Sizes) -> Layout:
        network, transit = scenario.network, scenario.transit
        distance = paths.distances(network, transit)
        return cls(sizes, network.router_ports, network.degree, transit, distance)


class Surroundings(NamedTuple):
    """One network in one slot, with the routing decisions that were made in it so far."""

    layout: Layout
    ports: Records
    known_routers: Records
    routed: Floats
    """[port] packets given to it in this slot."""
    coming: Floats
    """[router] packets sent its way in this slot, and not to be delivered there."""


@inline
def is_open(around: Surroundings, task: Any, action: int) -> bool:
    if not 0 <= action < around.layout.degree[task.router]:
        return False
    port = around.ports[around.layout.router_ports[task.router, action]]
    return bool(port.up and leads_on(port, task.destination))


@inline
def delays(around: Surroundings, task: Any, action: int) -> tuple[float, float]:
    """The slots that a port adds to the task's shortest path, and the wait there."""
    layout = around.layout
    index = layout.router_ports[task.router, action]
    port = around.ports[index]
    through = layout.transit[index] + layout.distance[port.target, task.destination]
    wait = (port.backlog + around.routed[index]) / port.capacity
    return through - layout.distance[task.router, task.destination], wait


@inline
def describe_route(around: Surroundings, task: Any, features: Floats, mask: Array) -> None:
    """Fill zeroed `features` and `mask`."""
    layout, sizes = around.layout, around.layout.sizes
    for action in range(layout.degree[task.router]):
        first = action * ROUTE_FEATURES
        detour, wait = delays(around, task, action)
        features[first + VALID] = mask[action] = is_open(around, task, action)
        features[first + DETOUR], features[first + WAIT] = _cut(detour), _cut(wait)
        beyond = around.ports[layout.router_ports[task.router, action]].target
        if beyond != task.destination:
            known = around.known_routers[beyond]
            held = known.used + around.coming[beyond] + task.size
            features[first + FILL] = _cut(held / known.buffer)
    places = sizes.degree * ROUTE_FEATURES
    features[places + task.router] = features[places + sizes.routers + task.destination] = 1
    if sizes.classes:
        urgency = places + 2 * sizes.routers
        features[urgency + task["class"]], features[urgency + sizes.classes] = 1, _cut(task.slack)


@inline
def resolve_route(around: Surroundings, task: Any, action: int) -> tuple[int, bool]:
    """The action to take, and whether it is the one given. Else it is the least detour."""
    if is_open(around, task, action):
        return action, True
    best, least = 0, np.inf
    for other in range(around.layout.degree[task.router]):
        detour = delays(around, task, other)[0]
        if is_open(around, task, other) and detour < least:
            best, least = other, detour
    return best, False


@inline
def commit_route(around: Surroundings, task: Any, action: int, counts: bool) -> int:
    """Returns the next hop. If it `counts`, the slot's later decisions will see this one."""
    index = around.layout.router_ports[task.router, action]
    port = around.ports[index]
    if not port.up:
        return NO_ROUTE
    if counts:
        around.routed[index] += task.size
        around.coming[port.target] += task.size * (port.target != task.destination)
    return int(port.target)


@inline
def describe_choice(
    sizes: Sizes, port: int, capacity: float, queues: Records, features: Floats, mask: Array
) -> None:
    """Fill zeroed `features` and `mask`."""
    largest, places = _largest_estimate(queues), sizes.queues * QUEUE_FEATURES
    features[places + port] = 1
    for action, queue in enumerate(queues):
        if queue.packets == 0:
            continue
        first = action * QUEUE_FEATURES
        features[first + HELD] = mask[action] = 1
        features[first + BACKLOG] = _cut(queue.packets / capacity)
        features[first + ESTIMATE] = _cut(queue.estimate / 10)
        features[first + BELOW_LARGEST] = _cut(largest - queue.estimate)
        features[first + AGE] = _cut(queue.age / 10)
        if sizes.classes:
            first = places + sizes.ports + action * CLASS_FEATURES
            features[first + SLACK], features[first + SPARE] = _cut(queue.slack), _cut(queue.spare)
            features[first + PRESSING] = _cut(queue.pressing)


@inline
def resolve_choice(queues: Records, action: int) -> tuple[int, bool]:
    """The action to take, and whether it is the one given. Else it is FIFO's."""
    if 0 <= action < len(queues) and queues[action].packets > 0:
        return action, True
    best = 0
    for other, queue in enumerate(queues):
        if queue.packets > 0 and (queues[best].packets == 0 or queue.joined < queues[best].joined):
            best = other
    return best, False


@inline
def choice_cost(sizes: Sizes, queues: Records, action: int) -> float:
    """With classes, only misses cost."""
    return 0.0 if sizes.classes else float(_largest_estimate(queues) - queues[action].estimate)


@inline
def _largest_estimate(queues: Records) -> int:
    largest = 0
    for queue in queues:
        largest = max(largest, queue.estimate)
    return largest


@inline
def _cut(value: float) -> float:
    return min(LARGEST_FEATURE, max(0.0, value))
