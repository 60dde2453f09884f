"""With classes, a second small network prices each port for each class, on top of prices.py's."""

import math
from typing import Any, NamedTuple

import numpy as np

from pyagent.agents.graph_rl import prices
from pyagent.agents.graph_rl.prices import factor, squash, squash_all
from pyagent.arrays import Floats, Ints, Records
from pyagent.baselines.class_history import CLASS_HISTORY, class_needs
from pyagent.baselines.onward import COSTS, Onward, refresh
from pyagent.jit import inline
from pyagent.learning.forward import forward, parameter_count, workspace
from pyagent.policy.cost_tables import FAR
from pyagent.scenario.model import Scenario

# As in prices.py: a class's prices at a port, with all weights zero.
START = {
    "blind": 0.3,  # a factor on what the port's other prices add to its delay
    "base": 0.05,
    "far_fast_ahead": 0.5,  # see CLASS_HISTORY
    "far_ahead": 0.7,
    "far_behind": 0.3,
    "far_use": 0.5,
    "far_late": 5.0,
    "near": 1.0,  # a factor on those five, for a packet that is a hop away
    "own": 0.15,  # and for one at the port's own router
    "choice": 1.0,  # a factor on the port's own
    # See ClassCosts.
    "ahead": 1.0,
    "behind": 0.3,
    "urgency": 1.0,
    "late": 5.0,
    "shared": 0.5,
}
PRICES = np.dtype([(name, np.float32) for name in START])
_START = np.array(list(START.values()), np.float32)
_LARGEST_OUTPUTS = np.array([0.6 if name == "near" else 6 for name in START], np.float32)

CHANGING_FEATURES, FIXED_FEATURES = 9, 9
SIZES = np.array([CHANGING_FEATURES + FIXED_FEATURES, 16, len(START)])
_NETWORK_PARAMETERS = parameter_count(SIZES)
PARAMETERS = _NETWORK_PARAMETERS + 2 * len(START)  # for fresh news, and for stale


class ClassPricing(NamedTuple):
    weights: Floats
    """[net or 1, parameter]"""
    regime: int
    sizes: Ints
    work: Floats
    fixed_features: Floats
    """[port, class, feature]"""
    history: Records
    """[net, port, class] CLASS_HISTORY"""
    outputs: Floats
    """[net, class, port, price]"""
    prices: Records
    """The same memory as PRICES."""
    terms: Records
    """[net, class, port] CLASS_TERMS"""
    blind: Records
    """[port] COSTS without regard to class, of the network that is being worked on."""


def class_pricing(scenario: Scenario, weights: Floats, terms: Records) -> ClassPricing:
    nets, classes, ports = terms.shape
    outputs = np.zeros((*terms.shape, len(START)), np.float32)
    return ClassPricing(
        weights,
        int(not scenario.network.has_fresh_news),
        SIZES,
        workspace(SIZES),
        _fixed_features(scenario),
        np.zeros((nets, ports, classes), CLASS_HISTORY),
        outputs,
        outputs.view(PRICES)[..., 0],
        terms,
        np.zeros(ports, COSTS),
    )


def _fixed_features(scenario: Scenario) -> Floats:
    needs, of_ports = class_needs(scenario), prices.fixed_features(scenario)
    slack = np.minimum(needs.slack / scenario.transit.mean(), 1e6)
    of_classes = np.column_stack(
        [
            np.log(needs.weight).clip(-3, 3),
            squash_all(needs.weight_below, 0.5) - 1,
            2 * squash_all(np.maximum(0, slack), 3) - 2,
            np.linspace(-1, 1, len(slack)),
            np.full(len(slack), 1.0 - scenario.network.drop_late),
        ]
    )
    features = np.empty((len(of_ports), len(of_classes), FIXED_FEATURES), np.float32)
    # The shortest wait, the link's delay and capacity, and the age of the news.
    features[..., :4], features[..., 4:] = of_ports[:, None, 1:5], of_classes
    return features


@inline
def reprice(
    pricing: ClassPricing, net: int, unit: float, ports: Records, history: Records, routers: Records
) -> None:
    """`history` and `routers` are PORT_HISTORY and ROUTER_HISTORY."""
    weights, work = pricing.weights[net % len(pricing.weights)], pricing.work
    inputs = work[0, : CHANGING_FEATURES + FIXED_FEATURES]
    of_regime = weights[_NETWORK_PARAMETERS + pricing.regime * len(_START) :]
    for index, port in enumerate(ports):
        late = 0.0
        for mean in pricing.history[net, index]:
            late += mean.late
        for class_, mean in enumerate(pricing.history[net, index]):
            _describe(mean, history[index], routers[port.target], late, unit, inputs)
            for at in range(FIXED_FEATURES):
                inputs[CHANGING_FEATURES + at] = pricing.fixed_features[index, class_, at]
            forward(weights, pricing.sizes, inputs, work)
            for at, largest in enumerate(_LARGEST_OUTPUTS):
                output = work[-1, at] + prices.REGIME_GAIN * of_regime[at]
                output = max(-largest, min(largest, output))
                pricing.outputs[net, class_, index, at] = _START[at] * factor(output)
            price, terms = pricing.prices[net, class_, index], pricing.terms[net, class_, index]
            terms.ahead, terms.behind, terms.shared = price.ahead, price.behind, price.shared
            terms.urgency, terms.late = unit * price.urgency, unit * price.late


@inline
def _describe(own: Any, port: Any, target: Any, late: float, unit: float, inputs: Floats) -> None:
    inputs[0] = 2 * min(1, own.ahead_use) - 1
    inputs[1] = 2 * min(1, port.use) - 1
    inputs[2] = 2 * min(1, port.slow_use) - 1
    inputs[3] = 2 * math.sqrt(squash(own.ahead / unit, 2))
    inputs[4] = 2 * math.sqrt(squash(own.behind / unit, 2))
    inputs[5] = 2 * math.sqrt(squash(port.slow_queue / unit, 2))
    inputs[6] = squash(own.late, 0.01)
    inputs[7] = squash(late, 0.02)
    inputs[8] = 2 * target.fill


@inline
def refresh_tables(
    pricing: ClassPricing, onward: Onward, transit: Floats, net: int, elapsed: int
) -> None:
    """From `pricing.blind`, bring each class's table of a network up to date."""
    unit, classes = np.float32(onward.unit), pricing.terms.shape[1]
    for class_ in range(classes):
        for index, blind in enumerate(pricing.blind):
            price, mean = pricing.prices[net, class_, index], pricing.history[net, index, class_]
            costs, use = onward.costs[index], mean.ahead_use * mean.ahead_use
            busy = price.far_fast_ahead * mean.fast_ahead + price.far_ahead * mean.ahead
            busy += price.far_behind * mean.behind
            busy += unit * (price.far_use * use * use + price.far_late * mean.late)
            idle = transit[index] + unit * price.base
            costs.far = idle + price.blind * (blind.far - transit[index]) + busy
            costs.near = idle + price.blind * (blind.near - transit[index]) + price.near * busy
            costs.own = idle + price.blind * (blind.own - transit[index]) + price.own * busy
            if blind.far >= FAR:
                costs.far = costs.near = FAR
            costs.choice, costs.uphill = price.choice * blind.choice, blind.uphill
            costs.packets = blind.packets
        refresh(onward, net * classes + class_, elapsed)
