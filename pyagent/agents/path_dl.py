"""The deep-learning baseline in Ding's paper: a small CNN judges each combination of paths."""

import math
from collections.abc import Callable, Sequence
from itertools import islice, product
from typing import Any, ClassVar

import networkx as nx
import numpy as np
import torch
from pydantic import Field
from torch.nn import functional

from pyagent.arrays import Array, Floats, Ints
from pyagent.errors import InputError
from pyagent.learning.learner import Learner, Round, Trainer
from pyagent.learning.recipe import Recipe
from pyagent.policy import Observation, Router
from pyagent.policy.records import BUFFER_FULL, NO_ROUTE
from pyagent.scenario.model import Scenario
from pyagent.sim.metrics import Metrics

MAX_COMBINATIONS = 512
MAX_PAIRS = 200  # past this, even counting the paths is slow
HISTORY = 3  # slots that a CNN sees
FILTERS = 4


class PathDlRecipe(Recipe):
    paths: int = Field(4, ge=1, le=16, description="the shortest paths that each pair may take")
    episodes: int = Field(128, ge=1, description="in a round")
    updates: int = Field(60, ge=1, description="in a round")
    learning_rate: float = Field(0.02, gt=0, description="Adam's")
    interval: int = Field(10, ge=1, description="slots between choices of a combination")
    length_weight: float = Field(0.01, ge=0, description="congestion that one more hop is worth")


class PathDl(Router, Learner):
    """Each CNN gives the share of the next interval's slots that its combination would congest.

    Its input is the routers' new and held packets over the last slots. New tasks take the paths of
    the best-judged combination, and keep them.
    """

    recipes: ClassVar = {"fast": PathDlRecipe(rounds=8, validation_slots=5000)}
    recipe: PathDlRecipe
    by_source = True

    def __init__(self, scenario: Scenario, recipe: Recipe | None = None) -> None:
        Learner.__init__(self, scenario, recipe)
        torch.set_num_threads(1)
        network, self._pairs = self.network, scenario.traffic.pairs()
        options = _candidate_paths(scenario, self._pairs, self.recipe.paths)
        self._pair_of = np.zeros((network.routers, network.routers), np.int32)
        self._pair_of[tuple(self._pairs.T)] = np.arange(len(options))
        self._next = np.full((len(options), self.recipe.paths, network.routers), NO_ROUTE, np.int32)
        for pair, candidates in enumerate(options):
            for choice, path in enumerate(candidates):
                self._next[pair, choice, path[:-1]] = path[1:]
        self._combinations = np.array(list(product(*(range(len(each)) for each in options))))
        self._lengths = np.array(
            [np.mean([len(path) for path in each]) for each in product(*options)]
        )
        self._widths = [FILTERS * 2 * HISTORY * 3, FILTERS, FILTERS * network.routers, 1]
        self.weights = np.zeros((len(self._combinations), sum(self._widths)), np.float32)
        self._taken = np.zeros(0, np.int32)
        self.explore: Callable[[Ints], Ints] | None = None

    def initialise(self, random: np.random.Generator) -> None:
        self.weights[:] = random.normal(0, 0.1, self.weights.shape)
        self.weights[:, -1] = -6  # hopeful, so that each combination gets its turn

    def trainer(self, scenario: Scenario) -> Trainer:
        return _Supervision(self)

    def fits(self) -> dict[str, Any]:
        return super().fits() | {"sources and destinations": self._pairs.tolist()}

    def reset(self, seeds: Sequence[int]) -> None:
        self.seen = np.zeros((len(seeds), 2, HISTORY, self.network.routers), np.float32)
        self._next_choice = 0

    def route(self, observation: Observation) -> Ints:
        tasks, routers = observation.tasks, observation.known_routers
        self.seen[:, :, 1:] = self.seen[:, :, :-1]
        self.seen[:, 0, 0] = routers["born"] / routers["buffer"]
        self.seen[:, 1, 0] = routers["used"] / routers["buffer"]
        if observation.slot >= self._next_choice:
            self._next_choice = observation.slot + self.recipe.interval
            risks = self.logits(torch.from_numpy(self.weights), self.seen).sigmoid().numpy()
            self.chosen = (risks + self.recipe.length_weight * self._lengths).argmin(axis=1)
            if self.explore:
                self.chosen = self.explore(self.chosen)
        handles, pair = tasks["handle"], self._pair_of[tasks["source"], tasks["destination"]]
        if (needed := handles.max(initial=0) + 1) > len(self._taken):
            self._taken = np.resize(self._taken, 2 * needed)
        fresh = self._combinations[self.chosen[tasks["net"]], pair]
        self._taken[handles] = np.where(tasks["hops"] == 0, fresh, self._taken[handles])
        return np.asarray(self._next[pair, self._taken[handles], tasks["router"]])

    def logits(self, weights: torch.Tensor, seen: Floats) -> torch.Tensor:
        """[sample, combination]"""
        kernels, shifts, dense, biases = weights.split_with_sizes(self._widths, 1)
        maps = functional.conv2d(
            torch.from_numpy(seen),
            kernels.reshape(-1, 2, HISTORY, 3),
            shifts.flatten(),
            padding=(0, 1),
        )
        return (maps.relu().view(len(seen), len(weights), -1) * dense).sum(-1) + biases.T


class _Supervision(Trainer):
    """Labels are what happened in the round's own episodes; half the choices are random."""

    def __init__(self, router: PathDl) -> None:
        self._router = router

    def train_round(self, round_: Round) -> Metrics:
        router, recipe = self._router, self._router.recipe
        samples: list[tuple[Floats, Ints, Array]] = []

        def explore(best: Ints) -> Ints:
            tried = round_.random.integers(len(router.weights), size=len(best))
            chosen = np.where(round_.random.random(len(best)) < 0.5, tried, best)
            samples.append(
                (router.seen.copy(), chosen, np.zeros((len(best), recipe.interval), bool))
            )
            return chosen

        def label(observation: Observation) -> None:
            # A drop counts against the combination in force at the birth of its task.
            dropped = observation.finished[observation.finished["fate"] == BUFFER_FULL]
            latest = (observation.slot - 1) // recipe.interval
            for net, birth in dropped[dropped["hops"] > 0][["net", "birth"]].tolist():
                interval, slot = divmod(birth, recipe.interval)
                samples[interval - latest - 1][2][net, slot] = True
            self.decisions += len(observation.tasks)

        router.explore = explore
        metrics = round_.play(router, round_.seeds(recipe.episodes), label)
        router.explore = None
        if not samples:  # no task was ever admitted
            return metrics
        seen, chosen, congested = map(np.concatenate, zip(*samples, strict=True))
        weights = torch.from_numpy(router.weights).requires_grad_()
        optimiser = torch.optim.Adam(
            [weights], recipe.learning_rate * (1 - round_.number / recipe.rounds)
        )
        for rows in round_.random.integers(len(seen), size=(recipe.updates, 256)):
            logits = router.logits(weights, seen[rows])[np.arange(len(rows)), chosen[rows]]
            shares = torch.from_numpy(congested[rows].mean(axis=1, dtype=np.float32))
            optimiser.zero_grad()
            torch.autograd.backward(functional.binary_cross_entropy_with_logits(logits, shares))
            optimiser.step()
        return metrics


def _candidate_paths(scenario: Scenario, pairs: Ints, most: int) -> list[list[list[int]]]:
    network = scenario.network
    graph: nx.DiGraph[int] = nx.DiGraph()
    graph.add_weighted_edges_from(
        zip(network.origin.tolist(), network.target.tolist(), network.cost.tolist(), strict=True)
    )
    options = []
    for source, destination in pairs[:MAX_PAIRS].tolist():
        options.append(
            list(islice(nx.shortest_simple_paths(graph, source, destination, "weight"), most))
        )
    count = math.prod(map(len, options))
    if count > MAX_COMBINATIONS or len(options) < len(pairs):
        at_least = "at least " if len(options) < len(pairs) else ""
        raise InputError(
            f"{len(pairs):,} pairs of source and destination have {at_least}{count:.3g} "
            "combinations of paths, each with a CNN of its own; "
            f"the limits are {MAX_COMBINATIONS} combinations and {MAX_PAIRS} pairs"
        )
    return options
