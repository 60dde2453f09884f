"""The paper's networks: a whole one for each class.

A state is (V, D, B, O): each source's new packets, each router's held packets and free buffer, and
the task's size at its router's place. There is an output for each port.
"""

from typing import Any, NamedTuple

import numpy as np

from pyagent import limits
from pyagent.agents.ding.recipe import DingRecipe
from pyagent.arrays import Floats, Ints, Records
from pyagent.jit import inline, kernel
from pyagent.learning.forward import forward, initial_weights, parameter_count, workspace
from pyagent.policy import Observation
from pyagent.policy.ports import leads_on
from pyagent.policy.records import NO_ROUTE, NONE
from pyagent.scenario.model import Scenario


class Model(NamedTuple):
    weights: Floats
    sizes: Ints
    work: Floats
    class_of: Ints
    """[source, destination] the network that decides, or NONE."""
    sources: Ints
    router_ports: Ints
    size_unit: float


class Decisions(NamedTuple):
    """[task, ...] for one slot."""

    states: Floats
    """Or one row, used again for each task, where they are not kept."""
    tried: Ints
    """The first choice, which may be another router's port."""
    ports: Ints
    hops: Ints


class PaperNetworks:
    def __init__(self, scenario: Scenario, recipe: DingRecipe, class_of: Ints) -> None:
        network, classes = scenario.network, int(class_of.max()) + 1
        sources = np.unique(scenario.traffic.pairs()[:, 0]).astype(np.int32)
        sizes = np.array([len(sources) + 3 * network.routers, *recipe.hidden, network.ports])
        count = parameter_count(sizes)
        limits.check(f"parameters in {classes:,} networks", classes * count, limits.MAX_PARAMETERS)
        self.weights = np.zeros((classes, count), np.float32)
        # A checkpoint must decide alike at any load, so O's unit does not depend on the load.
        bursts = scenario.traffic.burst.any() or (scenario.traffic.arrivals[:, 3] > 1).any()
        unit = float(np.median(network.buffer)) / 3 if bursts else 1.0
        self.model = Model(
            self.weights, sizes, workspace(sizes), class_of, sources, network.router_ports, unit
        )
        self._scratch = np.empty((1, sizes[0]), np.float32)

    def initialise(self, random: np.random.Generator) -> None:
        self.weights[:] = initial_weights(self.model.sizes, len(self.weights), random)

    def fits(self) -> dict[str, Any]:
        return {"sources": self.model.sources.tolist(), "sizes of tasks": self.model.size_unit}

    def route(self, observation: Observation, projects: bool = True) -> Ints:
        count, held = len(observation.tasks), self.held(observation)
        decisions = Decisions(self._scratch, *np.empty((3, count), np.int32))
        self.decide(observation, held, 0, count, _GREEDY, True, decisions, projects)
        return decisions.hops

    def held(self, observation: Observation) -> Ints:
        """[net, router] D as the controller knows it when the slot's decisions begin."""
        return np.array(observation.known_routers["used"], order="C")

    def decide(
        self,
        observation: Observation,
        held: Ints,
        start: int,
        stop: int,
        explore: Floats,
        masked: bool,
        decisions: Decisions,
        projects: bool = True,
    ) -> None:
        """Decide for a range of tasks in turn, moving each one's packets in `held`.

        Where `explore` [task] is in [0, 1), it picks the action in place of the network.
        """
        seen = observation.ports, observation.routers, observation.known_routers
        _decide(
            self.model,
            observation.tasks,
            *seen,
            held,
            projects,
            start,
            stop,
            explore,
            masked,
            decisions,
        )


_GREEDY = np.empty(0)


@kernel
def _decide(
    model: Model,
    tasks: Records,
    ports: Records,
    routers: Records,
    known: Records,
    held: Ints,
    projects: bool,
    start: int,
    stop: int,
    explore: Floats,
    masked: bool,
    decisions: Decisions,
) -> None:
    for at in range(start, stop):
        task = tasks[at]
        net, class_ = task.net, model.class_of[task.source, task.destination]
        state = decisions.states[at % len(decisions.states)]
        _fill_state(model, task, routers[net], known[net], held[net], state)
        forward(model.weights[max(class_, 0)], model.sizes, state, model.work)
        values = model.work[-1, : model.sizes[-1]]
        own = model.router_ports[task.router]
        best, valid = NONE, 0
        for port in own:
            if port >= 0 and _is_open(ports[net, port], task) and class_ != NONE:
                valid += 1
                if best == NONE or values[port] > values[best]:
                    best = port

        draw = explore[at] if len(explore) else -1.0
        tried = best
        if not masked:
            tried = int(draw * len(values)) if draw >= 0 else int(values.argmax())
        elif draw >= 0 and valid:
            tried = _nth_valid(own, ports[net], task, int(draw * valid))
        is_valid = (
            tried != NONE
            and ports[net, tried].origin == task.router
            and _is_open(ports[net, tried], task)
        )
        port = tried if is_valid else best

        decisions.tried[at], decisions.ports[at] = tried, port
        decisions.hops[at] = hop = NO_ROUTE if port == NONE else ports[net, port].target
        if projects:
            held[net, task.router] -= task.size
            if hop != NO_ROUTE and hop != task.destination:
                held[net, hop] += task.size


@inline
def _fill_state(
    model: Model, task: Any, routers: Records, known: Records, held: Ints, state: Floats
) -> None:
    """V, D and B are shares of the router's buffer. A router knows itself without delay."""
    for at, source in enumerate(model.sources):
        router = routers[source] if source == task.router else known[source]
        state[at] = np.float32(router.born) / np.float32(router.buffer)
    first, count = len(model.sources), len(routers)
    for index, router in enumerate(routers):
        packets = held[index] + (router.used - known[index].used if index == task.router else 0)
        share = np.float32(packets) / np.float32(router.buffer)
        state[first + index], state[first + count + index] = share, 1 - share
        state[first + 2 * count + index] = 0
    state[first + 2 * count + task.router] = task.size / model.size_unit


@inline
def _is_open(port: Any, task: Any) -> bool:
    return bool(port.up and leads_on(port, task.destination))


@inline
def _nth_valid(own: Ints, ports: Records, task: Any, place: int) -> int:
    for port in own:
        if port >= 0 and _is_open(ports[port], task):
            if place == 0:
                return int(port)
            place -= 1
    return NONE
