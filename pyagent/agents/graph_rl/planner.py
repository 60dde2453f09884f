"""How graph-rl fills its cost table, with any weights."""

from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np
from pydantic import Field

from pyagent.agents.graph_rl import class_prices, history, prices
from pyagent.agents.graph_rl.class_prices import ClassPricing
from pyagent.arrays import Floats, Records
from pyagent.baselines.class_history import remember_classes
from pyagent.baselines.onward import Onward, OnwardRouter, refresh
from pyagent.jit import inline, kernel
from pyagent.learning.forward import initial_weights, workspace
from pyagent.learning.learner import Learner
from pyagent.learning.recipe import Recipe
from pyagent.policy import Observation
from pyagent.policy.cost_tables import FAR
from pyagent.scenario.model import Scenario
from pyagent.scenario.subdivided import subdivided

PRICING_PACES = 10  # from one run of the network to the next
# The two networks' parts of the weights.
PORT_WEIGHTS, CLASS_WEIGHTS = slice(prices.PARAMETERS), slice(prices.PARAMETERS, None)
PARAMETERS = prices.PARAMETERS + class_prices.PARAMETERS


class GraphRlRecipe(Recipe):
    generations: int = Field(5, ge=1, description="in a round")
    pairs: int = Field(16, ge=1, le=512, description="of opposite perturbations in a generation")
    noise: float = Field(0.03, gt=0, description="their standard deviation")
    learning_rate: float = Field(0.003, gt=0, description="Adam's")


class Planner(OnwardRouter, Learner):
    recipes: ClassVar = {"fast": GraphRlRecipe(rounds=8, slots=400)}
    recipe: GraphRlRecipe
    has_class_costs = True

    def __init__(self, scenario: Scenario, recipe: Recipe | None = None) -> None:
        Learner.__init__(self, scenario, recipe)
        self.weights = np.zeros(PARAMETERS, np.float32)

    def initialise(self, random: np.random.Generator) -> None:
        self.weights[:] = untrained_weights(random)

    def stand_in(self, scenario: Scenario) -> Scenario:
        return subdivided(scenario)

    def playing(self, stand_in: Scenario) -> Planner:
        planner = Planner(stand_in, self.recipe)
        planner.weights = self.weights
        return planner

    def fits(self) -> dict[str, Any]:
        return {}

    def batch_weights(self, networks: int) -> Floats:
        """[net or 1, parameter]"""
        return self.weights[None]

    def reset(self, seeds: Sequence[int]) -> None:
        super().reset(seeds)
        network, nets = self.network, len(seeds)
        self._pace = history.pace(self.onward.unit, network.news_age)
        self._next_pricing = 0.0
        weights = self.batch_weights(nets)
        self._classes = None
        if self.scenario.traffic.classes:
            own = np.ascontiguousarray(weights[:, CLASS_WEIGHTS])
            self._classes = class_prices.class_pricing(self.scenario, own, self.class_terms)
        self._pricing = prices.Pricing(
            weights,
            prices.regime(self.scenario),
            prices.SIZES,
            workspace(prices.SIZES),
            prices.fixed_features(self.scenario),
            np.zeros((nets, network.ports, len(prices.START)), np.float32),
            np.zeros((nets, network.ports, prices.MESSAGE), np.float32),
            np.zeros((network.routers, 2, prices.MESSAGE), np.float32),
        )
        self._memory = _Memory(
            self.scenario.transit.astype(np.float32),
            self._pace * history.SPANS,
            np.zeros((nets, network.ports), history.PORT_HISTORY),
            np.zeros((nets, network.routers), history.ROUTER_HISTORY),
            self._pricing.prices.view(prices.PRICES)[..., 0],
            np.zeros(network.routers, np.float32),
        )

    def update(self, observation: Observation, elapsed: int) -> None:
        memory, classes, ports = self._memory, self._classes, observation.known_ports
        heard = observation.slot - self.network.control_delay
        _remember(memory, heard, elapsed, ports, observation.known_routers)
        if classes and (known := observation.known_port_classes) is not None:
            _remember_classes(memory, classes, heard, elapsed, ports, known)
        if observation.slot >= self._next_pricing:
            self._next_pricing = observation.slot + PRICING_PACES * self._pace
            _reprice(self._pricing, memory, self.onward, ports)
            if classes:
                _reprice_classes(classes, memory, self.onward.unit, ports)
        _fill(memory, classes, self.onward, elapsed, ports)


def untrained_weights(random: np.random.Generator) -> Floats:
    """Random hidden layers and zero outputs, so that every price is at its start."""
    weights = np.zeros(PARAMETERS, np.float32)
    for part, sizes in (PORT_WEIGHTS, prices.SIZES), (CLASS_WEIGHTS, class_prices.SIZES):
        hidden = initial_weights(sizes[:2], 1, random)[0] * 1.5
        weights[part][: len(hidden)] = hidden
    return weights


class _Memory(NamedTuple):
    transit: Floats
    spans: Floats
    ports: Records
    """[net, port] PORT_HISTORY"""
    routers: Records
    """[net, router] ROUTER_HISTORY"""
    prices: Records
    """[net, port] PRICES"""
    held: Floats
    """[router] packets in its ports' queues."""


@kernel
def _remember(memory: _Memory, heard: int, elapsed: int, ports: Records, routers: Records) -> None:
    rates = history.rates(memory.spans, elapsed, heard)
    for net in range(len(ports)):
        history.remember_ports(memory.ports[net], ports[net], rates, elapsed)
        history.remember_routers(memory.routers[net], routers[net], rates, elapsed)


@kernel
def _remember_classes(
    memory: _Memory, pricing: ClassPricing, heard: int, elapsed: int, ports: Records, known: Records
) -> None:
    fast, medium, _ = history.rates(memory.spans, elapsed, heard)
    for net in range(len(ports)):
        remember_classes(pricing.history[net], ports[net], known[net], fast, medium, elapsed)


@kernel
def _reprice_classes(pricing: ClassPricing, memory: _Memory, unit: float, ports: Records) -> None:
    for net in range(len(ports)):
        class_prices.reprice(pricing, net, unit, ports[net], memory.ports[net], memory.routers[net])


@kernel
def _reprice(pricing: prices.Pricing, memory: _Memory, onward: Onward, ports: Records) -> None:
    unit = onward.unit
    for net in range(len(ports)):
        prices.reprice(pricing, net, unit, ports[net], memory.ports[net], memory.routers[net])
        for index, price in enumerate(memory.prices[net]):
            terms = onward.terms[net, index]
            terms.backlog, terms.wait = price.backlog, price.wait
            terms.recent, terms.memory = unit * price.recent, unit * price.memory
            terms.u_turn, terms.crowding = unit * price.u_turn, unit * price.crowding
            terms.booking, terms.spare, terms.clash = price.booking, price.spare, price.clash


@kernel
def _fill(
    memory: _Memory, classes: ClassPricing | None, onward: Onward, elapsed: int, ports: Records
) -> None:
    costs = onward.costs if classes is None else classes.blind
    for net in range(len(ports)):
        memory.held[:] = 0
        for port in ports[net]:
            memory.held[port.origin] += np.float32(port.backlog)
        for index, port in enumerate(ports[net]):
            price, born = memory.prices[net, index], memory.routers[net, port.target].born
            occupied = price.holding * memory.held[port.target] + price.births * born
            onward.terms[net, index].occupied = occupied
            _set_costs(memory, np.float32(onward.unit), net, index, port, costs[index])
        if classes is None:
            refresh(onward, net, elapsed)
        else:
            class_prices.refresh_tables(classes, onward, memory.transit, net, elapsed)


@inline
def _set_costs(
    memory: _Memory, unit: np.float32, net: int, index: int, port: Any, costs: Any
) -> None:
    price, mean = memory.prices[net, index], memory.ports[net, index]
    transit, capacity = memory.transit[index], np.float32(port.capacity)
    queue, use = np.float32(port.backlog) / capacity, mean.fast_use * mean.fast_use
    router, mean_use = memory.routers[net, port.origin], mean.use * mean.use
    fill = router.fast_fill * router.fast_fill
    base = unit * price.base
    steady = price.mean_queue * mean.queue + price.slow_queue * mean.slow_queue
    steady += unit * price.mean_use * mean_use * mean_use
    # Its own router's buffer is the same whichever port a packet takes.
    costs.own = transit + price.own * base + price.own_steady * steady
    steady += base + unit * price.mean_fill * router.fill * router.fill
    far = steady + price.far_queue * queue + price.far_fast_queue * mean.fast_queue
    far += transit + unit * (price.far_use * use + price.far_fill * fill)
    near = price.near * steady + price.near_queue * queue + price.near_fast_queue * mean.fast_queue
    near += transit + unit * (price.near_use * use + price.near_fill * fill)
    costs.far, costs.near = (far, near) if port.up else (FAR, FAR)
    costs.choice, costs.uphill = unit * price.choice, unit * price.uphill
    costs.packets = mean.use * capacity
