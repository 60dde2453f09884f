"""Q-routing (Boyan and Littman, 1994): a table of delivery times, learned from the neighbours'."""

from collections import deque
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from pyagent.arrays import Floats, Ints, Records
from pyagent.jit import kernel
from pyagent.learning.learner import Learner, Round, Trainer
from pyagent.learning.recipe import Recipe
from pyagent.policy import Observation, Router
from pyagent.policy.ports import leads_on
from pyagent.policy.records import NO_ROUTE, NONE
from pyagent.scenario import paths
from pyagent.scenario.model import Scenario
from pyagent.sim.metrics import Metrics

NOWHERE = 1e6  # slots


class QRoutingRecipe(Recipe):
    step: float = Field(0.5, gt=0, le=1, description="the learning rate, eta")
    echo: float = Field(0.57, ge=0, le=1, description="that for the ports not taken; 0 is no echo")
    full_cost: float = Field(0.29, ge=0, description="slots that a full buffer at a neighbour adds")


class QRouting(Router, Learner):
    """`weights` [port, destination] is the time to delivery. It goes on learning as it runs.

    As a task is routed, its port's entry moves towards the task's wait there, the link's delay,
    and the best entry that the neighbour last reported. The table starts at the least delays.
    """

    recipes: ClassVar = {"fast": QRoutingRecipe(rounds=3, slots=500, validation_slots=1000)}
    recipe: QRoutingRecipe

    def __init__(self, scenario: Scenario, recipe: Recipe | None = None) -> None:
        Learner.__init__(self, scenario, recipe)
        network, self._transit = self.network, scenario.transit
        beyond = paths.distances(network, self._transit)[network.target]
        self.weights = np.minimum(self._transit[:, None] + beyond, NOWHERE).astype(np.float32)

    def trainer(self, scenario: Scenario) -> Trainer:
        return _Practice(self)

    def reset(self, seeds: Sequence[int]) -> None:
        self.tables = self.weights[None].repeat(len(seeds), axis=0)
        self._reports: deque[Floats] = deque(maxlen=self.network.control_delay + 1)
        self.decisions = 0

    def route(self, observation: Observation) -> Ints:
        return self._decide(observation, projects=True)

    def probe(self, observation: Observation) -> Ints:
        return self._decide(observation, projects=False)

    def _decide(self, observation: Observation, projects: bool) -> Ints:
        network, recipe = self.network, self.recipe
        report = np.empty((len(self.tables), network.routers, network.routers), np.float32)
        _report(self.tables, observation.ports, report)
        self._reports.append(report)
        hops = np.empty(len(observation.tasks), np.int32)
        self.decisions += len(hops)
        _route(
            (recipe.step, recipe.echo, recipe.full_cost),
            network.router_ports,
            self._transit,
            self.tables,
            self._reports[0],
            observation.tasks,
            observation.ports,
            observation.known_routers,
            np.zeros(observation.ports.shape, np.int32),
            projects,
            hops,
        )
        return hops


class _Practice(Trainer):
    def __init__(self, router: QRouting) -> None:
        self._router = router

    def train_round(self, round_: Round) -> Metrics:
        router = self._router
        metrics = round_.play(router, round_.seeds(1))
        # What was learned of a failure would be wrong in the next episode.
        known = router.tables[0] < NOWHERE / 100
        router.weights[known] = router.tables[0][known]
        self.decisions += router.decisions
        return metrics


@kernel
def _report(tables: Floats, ports: Records, report: Floats) -> None:
    """Fill [net, router, destination] with each router's best entry."""
    report[:] = NOWHERE
    for net, table in enumerate(tables):
        for index, port in enumerate(ports[net]):
            best, row = report[net, port.origin], table[index]
            for destination in range(len(row) if port.up else 0):
                best[destination] = min(best[destination], row[destination])
            best[port.origin] = 0


@kernel
def _route(
    rates: Any,
    router_ports: Ints,
    transit: Floats,
    tables: Floats,
    heard: Floats,
    tasks: Records,
    ports: Records,
    known_routers: Records,
    routed: Ints,
    projects: bool,
    hops: Ints,
) -> None:
    step, echo, full_cost = rates
    for at, task in enumerate(tasks):
        net, times = task.net, tables[task.net, :, task.destination]
        best = NONE
        for index in router_ports[task.router]:
            is_open = (
                index >= 0
                and ports[net, index].up
                and leads_on(ports[net, index], task.destination)
            )
            if is_open and (best == NONE or times[index] < times[best]):
                best = index
        hops[at] = NO_ROUTE if best == NONE else ports[net, best].target
        if best != NONE and projects:
            routed[net, best] += task.size
        for index in router_ports[task.router]:
            if index < 0:
                break
            port = ports[net, index]
            far = known_routers[net, port.target]
            fill = (far.used + far.refused) / far.buffer * (port.target != task.destination)
            time = (port.backlog + routed[net, index]) / port.capacity + transit[index]
            time += heard[net, port.target, task.destination] + full_cost * fill * fill
            times[index] += (step if index == best else echo) * (time - times[index])
