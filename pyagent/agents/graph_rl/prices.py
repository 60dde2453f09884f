"""The learned part: one small network turns each port's history into its prices.

It sees only ratios of what routers can count, so a network's size and numbering do not matter.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from pyagent.arrays import Floats, Ints, Records
from pyagent.jit import inline
from pyagent.learning.forward import forward, parameter_count
from pyagent.scenario.model import Scenario

# A port's prices with all weights zero. Each output of the network is the logarithm of a factor on
# one of them. They are in mean link delays, but those for queues are for each slot's worth.
START = {
    # What a port has been like for some time. Its sum is the port's steady price.
    "base": 0.05,
    "mean_queue": 0.8,  # the medium average
    "slow_queue": 1.0,
    "mean_use": 0.3,  # for the fourth power of the medium average
    "mean_fill": 2.0,  # for the square of its router's
    # On top, for a packet that is two hops or more from the port:
    "far_queue": 0.1,  # as last reported
    "far_fast_queue": 0.2,
    "far_use": 0.1,  # for the square of the fast average
    "far_fill": 0.3,  # for the square of its router's
    # For one that is a hop away:
    "near": 1.0,  # a factor on the steady price
    "near_queue": 0.1,
    "near_fast_queue": 0.2,
    "near_use": 0.1,
    "near_fill": 0.3,
    # For one at the port's own router. See COSTS and CostTable.
    "own": 1.0,  # a factor on `base`
    "own_steady": 0.15,  # and on the rest of the steady price
    "choice": 0.1,
    "uphill": 0.1,
    "backlog": 0.8,
    "wait": 1.0,
    "recent": 0.1,
    "memory": 4.0,
    "u_turn": 0.5,
    "crowding": 4.0,
    "booking": 1.0,
    "spare": 0.6,
    "clash": 0.3,
    "holding": 1.0,  # the share of what the next router's ports hold that `occupied` allows for
    "births": 1.0,  # and the slots of that router's own traffic
}
PRICES = np.dtype([(name, np.float32) for name in START])
_START = np.array(list(START.values()), np.float32)
# If a link looked much cheaper from near by than from afar, detours would look free, and feed on
# the queues that they cause.
_LARGEST_OUTPUTS = np.array([0.6 if name in ("near", "own") else 6 for name in START], np.float32)
# Each regime adds numbers of its own to the outputs. They act on every port, so they count this
# many times, and are learned sooner.
FRESH_NEWS, STALE_NEWS, TCP = REGIMES = range(3)
REGIME_GAIN = np.float32(3)

CHANGING_FEATURES, FIXED_FEATURES = 13, 8
MESSAGE = 2
"""Numbers that a port passes to its neighbours, and to itself, from one pricing to the next."""
FEATURES = CHANGING_FEATURES + FIXED_FEATURES + 4 * MESSAGE
SIZES = np.array([FEATURES, 16, len(START) + MESSAGE])
_NETWORK_PARAMETERS = parameter_count(SIZES)
PARAMETERS = _NETWORK_PARAMETERS + len(REGIMES) * len(START)


class Pricing(NamedTuple):
    weights: Floats
    """[net or 1, parameter]"""
    regime: int
    sizes: Ints
    work: Floats
    fixed_features: Floats
    """[port, feature]"""
    prices: Floats
    """[net, port, price]"""
    messages: Floats
    """[net, port, number]"""
    heard: Floats
    """[router, out or in, number] the largest message of its ports, and of those into it."""


def regime(scenario: Scenario) -> int:
    if scenario.is_mostly_tcp:
        return TCP
    return FRESH_NEWS if scenario.network.has_fresh_news else STALE_NEWS


def fixed_features(scenario: Scenario) -> Floats:
    """[port, feature]"""
    network, transit = scenario.network, scenario.transit
    unit, sending = transit.mean(), 1 / network.capacity
    # The shortest wait: in slotted timing, a packet that cannot leave now waits a whole slot.
    step = np.maximum(sending, scenario.timing == "slotted")
    news_age = network.control_delay + network.control_interval - step.min()
    columns = (
        2 * np.sqrt(np.minimum(1, sending / unit)) - 1,
        2 * np.sqrt(np.minimum(1, step / unit)) - 1,
        squash_all(transit / unit, 1) - 1,
        squash_all(network.capacity / np.median(network.capacity), 1) - 1,
        squash_all(np.full(network.ports, max(0, news_age) / unit), 3) - 1,
        squash_all(network.longest_queue * sending / unit, 8) - 1,
        squash_all(network.degree[network.origin] - 1, 2) - 1,
        np.full(network.ports, 2.0 * scenario.is_mostly_tcp),
    )
    return np.column_stack(columns).astype(np.float32)


@inline
def reprice(
    pricing: Pricing, net: int, unit: float, ports: Records, history: Records, routers: Records
) -> None:
    """`history` and `routers` are PORT_HISTORY and ROUTER_HISTORY."""
    weights, work = pricing.weights[net % len(pricing.weights)], pricing.work
    inputs, messages, heard = work[0, :FEATURES], pricing.messages[net], pricing.heard
    of_regime = weights[_NETWORK_PARAMETERS + pricing.regime * len(_START) :]
    heard[:] = -1
    for index, port in enumerate(ports):
        for at in range(MESSAGE):
            heard[port.origin, 0, at] = max(heard[port.origin, 0, at], messages[index, at])
            heard[port.target, 1, at] = max(heard[port.target, 1, at], messages[index, at])
    for index, port in enumerate(ports):
        _describe(history[index], routers[port.origin], routers[port.target], port, unit, inputs)
        for at in range(FIXED_FEATURES):
            inputs[CHANGING_FEATURES + at] = pricing.fixed_features[index, at]
        for at in range(MESSAGE):
            first = CHANGING_FEATURES + FIXED_FEATURES + 4 * at
            inputs[first] = messages[index, at]
            inputs[first + 1] = heard[port.origin, 0, at]
            inputs[first + 2] = heard[port.origin, 1, at]
            inputs[first + 3] = heard[port.target, 0, at]
        forward(weights, pricing.sizes, inputs, work)
        prices, outputs = pricing.prices[net, index], work[-1]
        for at in range(len(_START)):
            outputs[at] += REGIME_GAIN * of_regime[at]
        for at in range(len(_START)):
            largest = _LARGEST_OUTPUTS[at]
            prices[at] = _START[at] * factor(max(-largest, min(largest, outputs[at])))
        for at in range(MESSAGE):
            output = outputs[len(_START) + at]
            messages[index, at] = output / (1 + abs(output))


@inline
def factor(output: np.float32) -> np.float32:
    """Close to exp(output), and several times as fast."""
    root = np.float32(1) + output / np.float32(16)
    for _ in range(4):
        root *= root
    return root


@inline
def _describe(own: Any, origin: Any, target: Any, port: Any, unit: float, inputs: Floats) -> None:
    use, slow_use = min(1, own.use), min(1, own.slow_use)
    inputs[0] = 2 * use - 1
    inputs[1] = 2 * slow_use - 1
    # An M/D/1 queue's length grows so.
    inputs[2] = 2 * squash(use / (1.01 - use), 12)
    inputs[3] = 2 * squash(slow_use / (1.01 - slow_use), 12)
    inputs[4] = 2 * math.sqrt(squash(own.queue / unit, 2))
    inputs[5] = 2 * math.sqrt(squash(own.slow_queue / unit, 2))
    inputs[6] = squash(own.queue * port.capacity, 4)
    inputs[7] = 2 * origin.fill
    inputs[8] = 2 * target.fill
    inputs[9] = squash(origin.drops * unit, 0.005)
    inputs[10] = squash(origin.slow_drops * unit, 0.002)
    inputs[11] = squash(target.drops * unit, 0.005)
    inputs[12] = squash(origin.born / port.capacity, 1)


@inline
def squash(value: Any, middle: float) -> Any:
    """From 0 towards 2, through 1 at `middle`."""
    return 2 * value / (value + middle)


squash_all = getattr(squash, "py_func", squash)  # for arrays, which a kernel cannot make
