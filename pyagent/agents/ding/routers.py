"""SDMT-DQN and DOMT-DQN differ only in which tasks form a class, and so share a network."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from pyagent.agents.ding import shared_tables
from pyagent.agents.ding.paper_network import PaperNetworks
from pyagent.agents.ding.recipe import BATCHED, FAST, PAPER, DingRecipe
from pyagent.agents.ding.shared_network import SharedNetworks
from pyagent.arrays import Ints
from pyagent.learning.learner import Learner, Trainer
from pyagent.learning.recipe import Recipe
from pyagent.policy import Observation, Router, Table
from pyagent.policy.records import NONE
from pyagent.scenario.model import Scenario


class DingRouter(Router, Learner):
    recipes: ClassVar = {"fast": FAST, "paper": PAPER}
    recipe: DingRecipe

    def __init__(self, scenario: Scenario, recipe: Recipe | None = None) -> None:
        Learner.__init__(self, scenario, recipe)
        routers = self.network.routers
        self._pairs = scenario.traffic.pairs()
        source, destination = self._pairs.T
        class_of = np.full((routers, routers), NONE, np.int32)
        class_of[source, destination] = np.unique(
            self.key(source, destination), return_inverse=True
        )[1]
        if not self.by_source:
            class_of[:] = class_of.max(axis=0)
        self.networks: SharedNetworks | PaperNetworks
        if self.recipe.shared:
            self.networks = SharedNetworks(
                scenario, self.recipe, class_of if self.by_source else None
            )
        else:
            self.networks = PaperNetworks(scenario, self.recipe, class_of)
        self.weights = self.networks.weights

    def key(self, source: Ints, destination: Ints) -> Ints:
        """Tasks with the same key form a class."""
        raise NotImplementedError

    @classmethod
    def recipe_to_continue(cls, saved: Recipe, wanted: Recipe) -> Recipe:
        is_paper_network = isinstance(saved, DingRecipe) and not saved.shared
        return PAPER.changed(BATCHED) if is_paper_network and wanted == FAST else wanted

    def initialise(self, random: np.random.Generator) -> None:
        self.networks.initialise(random)

    def trainer(self, scenario: Scenario) -> Trainer:
        # These import torch.
        from pyagent.agents.ding.paper_training import PaperTrainer
        from pyagent.agents.ding.shared_training import SharedTrainer

        if isinstance(self.networks, SharedNetworks):
            return SharedTrainer(self.networks, self.recipe, scenario)
        return PaperTrainer(self.networks, self.recipe, scenario)

    def fits(self) -> dict[str, Any]:
        pairs = self._pairs if self.by_source else np.unique(self._pairs[:, 1])
        return super().fits() | {"destinations": pairs.tolist()} | self.networks.fits()

    def reset(self, seeds: Sequence[int]) -> None:
        if isinstance(self.networks, SharedNetworks):
            self.networks.reset(len(seeds))

    def route(self, observation: Observation) -> Ints:
        return self.networks.route(observation)

    def probe(self, observation: Observation) -> Ints:
        if isinstance(self.networks, PaperNetworks):
            return self.networks.route(observation, projects=False)
        return self.route(observation)

    def table(self, observation: Observation) -> Table | None:
        networks = self.networks
        return (
            shared_tables.table(networks, observation)
            if isinstance(networks, SharedNetworks)
            else None
        )


class Sdmt(DingRouter):
    by_source = True

    def key(self, source: Ints, destination: Ints) -> Ints:
        return source * self.network.routers + destination


class Domt(DingRouter):
    def key(self, source: Ints, destination: Ints) -> Ints:
        return destination
