"""The learned part: one small network turns each port's recent history into its prices.

It sees only ratios of what routers can count, so a network's size and numbering do not matter.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from pyagent.arrays import Floats, Ints, Records
from pyagent.baselines.shortest import FAR
from pyagent.jit import inline
from pyagent.learning.forward import forward, parameter_count

REFRESH_SLOTS = 16
FEATURES = 14

# A port's prices, in slots. Each is the square of (the root of its start + the network's output).
(
    FAR_BASE,  # for a task that is still two hops or more away,
    FAR_QUEUE,  # and for each slot of backlog,
    FAR_FILL,  # and for the square of its router's fill
    NEXT_BASE,  # for a task that is one hop away,
    NEXT_KNEE,  # and, past this share of the capacity that is already booked,
    NEXT_SLOPE,  # for each further slot's worth
    OWN_BASE,  # for a task at the port's own router,
    OWN_SHARE,  # and for each slot's worth before it,
    OWN_MISS,  # and for not leaving in this slot,
    OWN_WAIT,  # and for each whole slot of waiting
    OWN_CLASH,  # and, if it waits, for each slot's worth that is booked for the next slot
    NEXT_BIRTHS,  # the weight of the port's usual local traffic, beside the bookings
    FAR_SPILL,  # for a distant task, if the port has any backlog at all
) = range(13)
_START = np.sqrt([0.05, 0.7, 0.3, 0.05, 0.5, 1.0, 0.05, 0.2, 0.3, 1.0, 0.3, 0.5, 0.1]).astype(
    np.float32
)
PRICES = len(_START)

# The same for all ports; these follow the network's weights.
CROWD_KNEE, CROWD_SLOPE, OVERFLOW, BIRTH_WEIGHT, U_TURN = range(5)
_SHARED_START = np.sqrt([0.7, 4.0, 6.0, 1.2, 0.5]).astype(np.float32)
SHARED = len(_SHARED_START)

SIZES = np.array([FEATURES, 16, PRICES])
PARAMETERS = parameter_count(SIZES) + SHARED

# Moving averages, over about 32 and 256 slots.
USE, SLOW_USE, QUEUE, SLOW_QUEUE, LOCAL = range(5)
"""LOCAL, the packets born at the router that take the port, is added to by assign.py."""
FILL, BORN, DROPS, SLOW_DROPS = range(4)
LOCAL_RATE = np.float32(1 / 64)
_FAST, _SLOW = np.float32(1 / 32), np.float32(1 / 256)


class Memory(NamedTuple):
    """One network's."""

    ports: Floats
    """[port, average]"""
    routers: Floats
    prices: Floats
    """[port, price]"""
    shared: Floats


@inline
def remember(memory: Memory, slot: int, ports: Records, routers: Records) -> None:
    # Until a window has filled, an average is over the slots so far.
    fast = max(_FAST, np.float32(1 / (slot + 1)))
    slow = max(_SLOW, np.float32(1 / (slot + 1)))
    for index, port in enumerate(ports):
        averages, per_packet = memory.ports[index], np.float32(1) / np.float32(port.capacity)
        use, queue = np.float32(port.sent) * per_packet, np.float32(port.backlog) * per_packet
        averages[LOCAL] *= 1 - LOCAL_RATE
        averages[USE] += fast * (use - averages[USE])
        averages[SLOW_USE] += slow * (use - averages[SLOW_USE])
        averages[QUEUE] += fast * (queue - averages[QUEUE])
        averages[SLOW_QUEUE] += slow * (queue - averages[SLOW_QUEUE])
    for index, router in enumerate(routers):
        averages, per_packet = memory.routers[index], np.float32(1) / np.float32(router.buffer)
        drops = np.float32(router.refused) * per_packet
        averages[FILL] += fast * (np.float32(router.used) * per_packet - averages[FILL])
        averages[BORN] += fast * (np.float32(router.born) - averages[BORN])
        averages[DROPS] += fast * (drops - averages[DROPS])
        averages[SLOW_DROPS] += slow * (drops - averages[SLOW_DROPS])


@inline
def reprice(
    memory: Memory,
    weights: Floats,
    sizes: Ints,
    work: Floats,
    control_delay: int,
    ports: Records,
    routers: Records,
) -> None:
    inputs = work[0, :FEATURES]
    for index, port in enumerate(ports):
        own, router = memory.ports[index], memory.routers[port.origin]
        features = (
            2 * own[USE] - 1,
            2 * own[SLOW_USE] - 1,
            2 * (own[USE] ** 2) ** 2,  # nearness to full use
            2 * (own[SLOW_USE] ** 2) ** 2,
            _squash(own[QUEUE], 1),
            _squash(own[SLOW_QUEUE], 1),
            2.0 * router[FILL],
            _squash(router[DROPS], 0.005),
            _squash(router[SLOW_DROPS], 0.002),
            min(2, router[BORN] / port.capacity),
            2 / math.sqrt(port.capacity) - 1,
            _squash(port.delay - 1, 4),
            _squash(control_delay, 2),
            _squash(routers[port.origin].buffer / port.capacity, 12) - 1,
        )
        for at in range(FEATURES):
            inputs[at] = features[at]
        forward(weights, sizes, inputs, work)
        for price in range(PRICES):
            memory.prices[index, price] = (_START[price] + work[-1, price]) ** 2
    for at in range(SHARED):
        memory.shared[at] = (_SHARED_START[at] + 2 * weights[len(weights) - SHARED + at]) ** 2


@inline
def far_cost(prices: Floats, transit: float, port: Any, router: Any) -> Any:
    """What a port adds to a path that reaches it later."""
    fill = np.float32(router.used) / np.float32(router.buffer)
    queue = np.float32(port.backlog) / np.float32(port.capacity)
    cost = transit + prices[FAR_BASE] + prices[FAR_QUEUE] * queue + prices[FAR_FILL] * fill * fill
    cost += prices[FAR_SPILL] * np.float32(port.backlog > 0)
    return cost if port.up else FAR


@inline
def _squash(value: float, middle: float) -> float:
    """From 0 towards 2, through 1 at `middle`."""
    return 2 * value / (value + middle)
