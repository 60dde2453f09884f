"""How graph-rl decides, with any weights."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from pyagent.agents.graph_rl import assign, prices
from pyagent.arrays import Floats, Ints
from pyagent.baselines.link_costs import by_network, downhill_weights
from pyagent.baselines.shortest import distance_table
from pyagent.learning.forward import initial_weights, workspace
from pyagent.learning.learner import Learner
from pyagent.learning.recipe import Recipe
from pyagent.policy import Observation, Table, TableRouter
from pyagent.scenario.model import Scenario

SOFTNESS = 0.5


class GraphRlRecipe(Recipe):
    generations: int = Field(5, ge=1, description="in a round")
    pairs: int = Field(16, ge=1, le=512, description="of opposite perturbations in a generation")
    noise: float = Field(0.03, gt=0, description="their standard deviation")
    learning_rate: float = Field(0.003, gt=0, description="Adam's")


class Planner(TableRouter, Learner):
    recipes: ClassVar = {"fast": GraphRlRecipe(rounds=8, slots=400)}
    recipe: GraphRlRecipe

    def __init__(self, scenario: Scenario, recipe: Recipe | None = None) -> None:
        Learner.__init__(self, scenario, recipe)
        self.weights = np.zeros(prices.PARAMETERS, np.float32)

    def initialise(self, random: np.random.Generator) -> None:
        self.weights[:] = untrained_weights(random)

    def fits(self) -> dict[str, Any]:
        return {}

    def batch_weights(self, networks: int) -> Floats:
        """[net or 1, parameter]"""
        return self.weights[None]

    def reset(self, seeds: Sequence[int]) -> None:
        network, nets = self.network, len(seeds)
        self._plan = assign.Plan(
            weights=self.batch_weights(nets),
            sizes=prices.SIZES,
            work=workspace(prices.SIZES),
            control_delay=network.control_delay,
            router_ports=network.router_ports,
            target=network.target,
            transit=self.scenario.transit.astype(np.float32),
            costs=np.empty(network.ports, np.float32),
            distance=distance_table(network),
            load=np.zeros(network.ports, np.int32),
            own=np.zeros(network.ports, np.float32),
            waiting=np.zeros(network.ports, np.float32),
            plain=np.zeros(network.degree.max(), np.float32),
            staying=np.zeros(network.routers, np.float32),
            booked=np.zeros((nets, assign.HORIZON, network.ports), np.int32),
            coming=np.zeros((nets, assign.HORIZON, network.routers), np.int32),
            port_averages=np.zeros((nets, network.ports, 5), np.float32),
            router_averages=np.zeros((nets, network.routers, 4), np.float32),
            prices=np.zeros((nets, network.ports, prices.PRICES), np.float32),
            shared=np.zeros((nets, prices.SHARED), np.float32),
            next_pricing=np.zeros(nets, np.int64),
        )

    def route(self, observation: Observation) -> Ints:
        tasks = observation.tasks
        choices, hops = np.empty((len(tasks), 4), np.int32), np.empty(len(tasks), np.int32)
        seen = observation.ports, observation.known_ports, observation.known_routers
        assign.assign(
            self._plan, observation.slot, tasks, by_network(observation), *seen, choices, hops
        )
        return hops

    def table(self, observation: Observation) -> Table:
        plan, network = self._plan, self.network
        seen = observation.ports[0], observation.known_ports[0], observation.known_routers[0]
        assign.own_costs(plan, observation.slot, *seen)
        weights = np.empty((network.ports, network.routers), np.float32)
        downhill_weights(
            plan.router_ports, plan.target, plan.costs, plan.distance, SOFTNESS, weights
        )
        return Table(weights)


def untrained_weights(random: np.random.Generator) -> Floats:
    """A random hidden layer and zero outputs, so that every price is at its start."""
    hidden = initial_weights(prices.SIZES[:2], 1, random)[0] * 1.5
    return np.concatenate([hidden, np.zeros(prices.PARAMETERS - len(hidden), np.float32)])
