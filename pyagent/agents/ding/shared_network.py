"""The default recipe's networks: the classes share the hidden layers, and own the output biases.

A class's output for a port is the sum of
- minus the port's detour from the least delay, which is fixed;
- what the shared layers make of the port's row of the state;
- the port's own bias, and the class's bias for the router that the port leads to.
An SDMT class has its destination's bias and one of its own.
The task takes the port with the highest output.
"""

from typing import Any, NamedTuple

import numpy as np

from pyagent import limits
from pyagent.agents.ding import port_state
from pyagent.agents.ding.port_state import FEATURES, PORT_FEATURES, UNKNOWN, View
from pyagent.agents.ding.recipe import DingRecipe
from pyagent.arrays import Floats, Ints, Records
from pyagent.baselines.shortest import distance_table, find_distances
from pyagent.jit import inline, kernel
from pyagent.learning.forward import forward_to_one, initial_weights, parameter_count, workspace
from pyagent.policy import Observation
from pyagent.policy.cost_tables import FAR
from pyagent.policy.observation import by_network
from pyagent.policy.records import NO_ROUTE, NONE
from pyagent.scenario.model import Scenario

CANDIDATES = 3  # the best ports of a decision, which are all that training keeps of it
# After the features, a row has the fixed part of the output, and the places of its biases.
FIXED, PORT_BIAS, ROUTER_BIAS, PAIR_BIAS = range(FEATURES, FEATURES + 4)
ROW = PAIR_BIAS + 1
PAIR_SCALE = 0.25  # a pair has few tasks to learn from, so its bias moves slowly
MOST_PARAMETERS = min(2**24, limits.MAX_PARAMETERS)  # a float32 holds each one's place exactly


class Model(NamedTuple):
    weights: Floats
    """The shared layers, a direct weight for each feature, and then the three kinds of bias."""
    sizes: Ints
    work: Floats
    mask: Floats
    """[feature] 0 for one that the recipe leaves out."""
    direct: int
    """This and the next three are places in `weights`."""
    port_biases: int
    router_biases: int
    pair_biases: int
    pair_of: Ints
    """[source, destination] SDMT's class, or NONE."""
    bias_scales: Floats
    row: Floats


class Decisions(NamedTuple):
    """[task, ...] for one slot."""

    rows: Floats
    """[task, candidate, ROW], the best first. It is empty where they are not kept."""
    candidates: Ints
    """[task, candidate] ports, or NONE."""
    taken: Ints
    """A place among the candidates."""
    hops: Ints


class _Work(NamedTuple):
    usual: Ints
    """[task] the port that it is expected on."""
    values: Floats
    """[candidate]"""
    onward: Ints


class SharedNetworks:
    def __init__(self, scenario: Scenario, recipe: DingRecipe, pair_of: Ints | None) -> None:
        self.network = network = scenario.network
        routers, self.by_source = network.routers, pair_of is not None
        sizes = np.array([FEATURES, *recipe.hidden, 1])
        pairs = 0 if pair_of is None else int(pair_of.max()) + 1
        counts = parameter_count(sizes), FEATURES, network.ports, routers**2, pairs * routers
        direct, port_biases, router_biases, pair_biases, total = np.cumsum(counts).tolist()
        limits.check("parameters", total, MOST_PARAMETERS)
        self.weights = np.zeros((1, total), np.float32)
        mask = np.ones(FEATURES, np.float32)
        mask[PORT_FEATURES] = recipe.backlogs
        self.model = model = Model(
            self.weights[0],
            sizes,
            workspace(sizes),
            mask,
            direct,
            port_biases,
            router_biases,
            pair_biases,
            np.full((routers, routers), NONE, np.int32) if pair_of is None else pair_of,
            np.array([1, 1, PAIR_SCALE * self.by_source], np.float32),
            np.zeros(ROW, np.float32),
        )

        transit = (network.delay if recipe.timed else np.ones(network.ports)).astype(np.float32)
        distances = distance_table(network)
        find_distances(network.router_ports, network.target, transit, distances)
        self.view = View(
            network.router_ports,
            network.target,
            transit,
            np.float32(recipe.least_delays),
            np.float32(network.control_delay == 0),
            distances[distances < FAR / 2].max(),
            model.weights[port_biases:router_biases],
            model.weights[router_biases:pair_biases].reshape(routers, routers),
            distances[None],
            transit[None].copy(),
            np.empty((0, routers, routers), np.int32),
            *np.zeros((3, network.ports), np.float32),
            *np.zeros((3, routers), np.float32),
        )
        self._intact = distances.copy()
        self._scratch = np.empty(CANDIDATES, np.float32), np.empty(CANDIDATES, np.int32)

    def initialise(self, random: np.random.Generator) -> None:
        """The last layer starts at zero, so that only the least delays decide."""
        hidden = initial_weights(self.model.sizes[:-1], 1, random)
        self.weights[:] = 0
        self.weights[:, : hidden.shape[1]] = hidden

    def fits(self) -> dict[str, Any]:
        return {}

    def reset(self, networks: int) -> None:
        """The weights must not change until the next reset."""
        self.view = self.view._replace(
            distances=np.tile(self._intact, (networks, 1, 1)),
            costs=np.tile(self.view.transit, (networks, 1)),
            usual=np.full((networks, *self.view.usual.shape[1:]), UNKNOWN, np.int32),
        )

    def route(self, observation: Observation) -> Ints:
        return self.decide(observation, _GREEDY).hops

    def decide(self, observation: Observation, explore: Floats) -> Decisions:
        """Where `explore` [task] is in [0, 1), it picks a candidate. With it, the rows are kept."""
        count = len(observation.tasks)
        decisions = Decisions(
            np.zeros((len(explore), CANDIDATES, ROW), np.float32),
            np.empty((count, CANDIDATES), np.int32),
            *np.empty((2, count), np.int32),
        )
        _decide(
            self.model,
            self.view,
            _Work(np.empty(count, np.int32), *self._scratch),
            observation.tasks,
            by_network(observation),
            observation.ports,
            observation.routers,
            observation.known_ports,
            observation.known_routers,
            explore,
            decisions,
        )
        return decisions


_GREEDY = np.empty(0)


@kernel
def _decide(
    model: Model,
    view: View,
    work: _Work,
    tasks: Records,
    order: Ints,
    ports: Records,
    routers: Records,
    known_ports: Records,
    known_routers: Records,
    explore: Floats,
    decisions: Decisions,
) -> None:
    start = 0
    while start < len(order):
        net, stop = tasks[order[start]].net, start
        own, known = ports[net], known_ports[net]
        port_state.survey(view, net, known)
        while stop < len(order) and tasks[order[stop]].net == net:
            task = tasks[order[stop]]
            usual = port_state.usual_port(view, net, own, task.router, task.destination)
            work.usual[order[stop]] = usual
            if usual != NONE:
                port_state.expect(view, usual, own[usual], task.destination, task.size)
            stop += 1
        for at in order[start:stop]:
            task, usual = tasks[at], work.usual[at]
            decisions.candidates[at, :], decisions.taken[at] = NONE, 0
            decisions.hops[at] = NO_ROUTE
            if usual == NONE:
                continue
            port_state.expect(view, usual, own[usual], task.destination, -task.size)
            router = routers[net, task.router]
            fill, count = router.used / router.buffer, 0
            for index in view.router_ports[task.router]:
                if index >= 0 and port_state.is_open(view, net, own[index], task.destination):
                    onward = port_state.describe(
                        view,
                        net,
                        index,
                        own[index],
                        task,
                        known,
                        known_routers[net],
                        fill,
                        model.row,
                    )
                    pair = model.pair_of[task.source, task.destination]
                    value = output(model, view, net, index, own[index], task.destination, pair)
                    count = _rank(model.row, value, index, onward, count, work, decisions, at)
            taken = int(explore[at] * count) if len(explore) and explore[at] >= 0 else 0
            index = decisions.candidates[at, taken]
            decisions.taken[at], decisions.hops[at] = taken, view.target[index]
            port_state.book(view, index, own[index], work.onward[taken], task.size)
        start = stop


@inline
def output(
    model: Model, view: View, net: int, index: int, port: Any, destination: int, pair: int
) -> Any:
    """Complete `model.row`, whose features are filled, and return the class's output for it."""
    row, weights, routers = model.row, model.weights, len(view.staying)
    places = (
        model.port_biases + index,
        model.router_biases + destination * routers + port.target,
        model.pair_biases + pair * routers + port.target if pair != NONE else 0,
    )
    row[FIXED] = value = -port_state.detour(view, net, index, port, destination)
    for at, place in enumerate(places):
        row[PORT_BIAS + at] = place
        value += model.bias_scales[at] * weights[place] * np.float32(place > 0)
    for feature in range(FEATURES):
        row[feature] *= model.mask[feature]
        value += weights[model.direct + feature] * row[feature]
    return value + forward_to_one(weights, model.sizes, row[:FEATURES], model.work)


@inline
def _rank(
    row: Floats,
    value: float,
    index: int,
    onward: int,
    count: int,
    work: _Work,
    decisions: Decisions,
    at: int,
) -> int:
    """Insert a port among the `count` candidates, if it is good enough. Returns their count."""
    candidates, place = decisions.candidates[at], count
    while place > 0 and value > work.values[place - 1]:
        place -= 1
    if place == CANDIDATES:
        return count
    count = min(count + 1, CANDIDATES)
    for later in range(count - 1, place, -1):
        candidates[later], work.onward[later] = candidates[later - 1], work.onward[later - 1]
        work.values[later] = work.values[later - 1]
        for column in range(ROW if len(decisions.rows) else 0):
            decisions.rows[at, later, column] = decisions.rows[at, later - 1, column]
    candidates[place], work.onward[place], work.values[place] = index, onward, value
    for column in range(ROW if len(decisions.rows) else 0):
        decisions.rows[at, place, column] = row[column]
    return count
