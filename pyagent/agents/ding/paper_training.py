"""Ding et al.'s Algorithms 1 and 2. The numbers in the comments are Algorithm 1's lines."""

import math

import numpy as np

from pyagent.agents.ding.paper_network import Decisions, PaperNetworks
from pyagent.agents.ding.recipe import DingRecipe
from pyagent.arrays import Array, Bools, Floats, Ints, Records
from pyagent.learning.dqn import Dqn
from pyagent.learning.learner import Round, Trainer, decisions_per_episode
from pyagent.learning.replay import Replay, Transitions
from pyagent.policy import Observation, Router
from pyagent.policy.records import DELIVERED, NONE
from pyagent.scenario.model import Scenario
from pyagent.sim.metrics import Metrics

HOP_REWARD = -1.0
MOST_SAMPLES = 2048  # over all classes, for each `decisions_per_update`
LEAST_SAMPLES = 32  # of each class in an update; with many classes, updates are rarer instead
MOST_GROWTH = 8  # of a round's decisions, with the size of the problem


class PaperTrainer(Router, Trainer):
    def __init__(self, router: PaperNetworks, recipe: DingRecipe, scenario: Scenario) -> None:
        super().__init__(scenario)
        self._router, self._recipe, self._model = router, recipe, router.model
        network, sizes = scenario.network, router.model.sizes

        # 1: a network, a target and a memory for each class. Batched, they are updated together.
        classes = len(router.weights)
        self._stepwise = recipe.decisions_per_update == 1
        groups = np.split(router.weights, classes) if self._stepwise else [router.weights]
        self._dqns = [
            Dqn(
                group,
                sizes,
                Replay(
                    len(group), recipe.memory, sizes[0], sizes[-1], recipe.alpha, False, len(groups)
                ),
                recipe,
            )
            for group in groups
        ]
        self._batch = min(recipe.batch, max(LEAST_SAMPLES, MOST_SAMPLES // len(groups[0])))
        rarer = max(1, self._batch * len(groups[0]) / MOST_SAMPLES)
        self._period = 1 if self._stepwise else int(recipe.decisions_per_update * rarer)
        self._updates = np.zeros(len(groups), np.int64)
        routers = np.arange(network.routers)[:, None]
        self._own_ports = network.origin == routers
        self._leading_on = ~network.is_host[network.target] | (network.target == routers)
        self._open_states = np.empty((0, sizes[0]), np.float32)
        self._open_ports = np.empty(0, np.int32)

        growth = min(MOST_GROWTH, max(1, math.sqrt(classes * network.routers / 27)))
        wanted = recipe.decisions * growth / decisions_per_episode(scenario)
        self._episodes = math.ceil(
            wanted if self._stepwise else min(wanted, recipe.networks * growth)
        )

    def train_round(self, round_: Round) -> Metrics:
        recipe, self._random = self._recipe, round_.random
        progress = round_.number / max(1, recipe.rounds - 1)
        self._greedy = recipe.greedy_at(progress)
        self._rate = recipe.rate_at(progress)
        self._owed = self._invalid = self._greedy_choices = 0
        metrics = round_.play(self, round_.seeds(self._episodes))  # 2, 3 and 24 are the simulator's
        for dqn in self._dqns:
            dqn.check_finite()
        return metrics

    def route(self, observation: Observation) -> Ints:
        self.finish(observation)
        tasks, recipe = observation.tasks, self._recipe
        count = len(tasks)
        states = np.empty((count, self._model.sizes[0]), np.float32)
        decisions = Decisions(states, *np.empty((3, count), np.int32))
        explore = np.where(
            self._random.random(count) < self._greedy, -1, self._random.random(count)
        )
        held = self._router.held(observation)  # 4
        step = 1 if self._stepwise else max(1, count)
        for start in range(0, count, step):  # 5
            # 6 to 15: the state, an epsilon-greedy action, a valid one in its place, the move
            self._router.decide(
                observation, held, start, start + step, explore, recipe.masked, decisions
            )
            some = slice(start, start + step)
            self._store(tasks[some], states[some], decisions.tried[some], decisions.ports[some])
            self._learn(tasks[start], step)
        self.decisions += count
        self._greedy_choices += int((explore < 0).sum())
        self._invalid += int(((decisions.tried != decisions.ports) & (explore < 0)).sum())
        return decisions.hops

    def finish(self, observation: Observation) -> None:
        """16, for the tasks that were delivered or dropped after a decision."""
        tasks = observation.finished
        # A task that its source refused had no decision; one that its first port refused had.
        tasks = tasks.compress(tasks["birth"] < observation.slot)
        tasks = tasks.compress(self._open_ports[tasks["handle"]] != NONE)
        handles = tasks["handle"]
        rewards = np.where(tasks["fate"] == DELIVERED, 0, self._recipe.penalty)
        self._remember(tasks, self._open_states[handles], self._open_ports[handles], rewards)

    def _store(self, tasks: Records, states: Floats, tried: Ints, ports: Ints) -> None:
        if (invalid := tried != ports).any():  # 10
            self._remember(tasks[invalid], states[invalid], tried[invalid], self._recipe.penalty)
        handles = tasks["handle"]
        if (needed := handles.max() + 1) > len(self._open_ports):
            self._open_states = np.resize(self._open_states, (2 * needed, states.shape[1]))
            self._open_ports = np.resize(self._open_ports, 2 * needed)
        # 16: a task's last transition closes now that it has been admitted here.
        moved = tasks["hops"] > 0
        before = self._open_states[handles[moved]], self._open_ports[handles[moved]]
        valid: Bools | bool = True
        if self._recipe.masked:
            at, bound_for = tasks["router"][moved], tasks["destination"][moved]
            valid = self._own_ports[at] & self._leading_on[bound_for]
        self._remember(tasks.compress(moved), *before, HOP_REWARD, states[moved], valid)
        self._open_states[handles], self._open_ports[handles] = states, ports

    def _remember(
        self,
        tasks: Records,
        states: Floats,
        ports: Ints,
        rewards: Floats | float,
        next_states: Floats | float = 0.0,
        next_valid: Bools | bool = False,
    ) -> None:
        classes = self._model.class_of[tasks["source"], tasks["destination"]]
        columns = [
            np.asarray(each) for each in (states, ports, rewards, next_states, next_valid, 0, 0)
        ]
        if not self._stepwise:
            self._dqns[0].replay.add(classes, Transitions(*columns))
            return
        for at, class_ in enumerate(classes):
            row = (column[at] if column.ndim else column for column in columns)
            self._dqns[class_].replay.add(np.zeros(1, np.int64), Transitions(*row))

    def _learn(self, task: Records, decisions: int) -> None:
        group = self._model.class_of[task["source"], task["destination"]] if self._stepwise else 0
        dqn = self._dqns[group]
        updates, self._owed = divmod(self._owed + decisions, self._period)
        for _ in range(updates if len(dqn.replay) >= self._batch else 0):
            dqn.update(self._batch, self._rate, self._random)  # 17 to 21
            self._updates[group] += 1
            if self._updates[group] % self._recipe.target_updates == 0:  # 22
                dqn.refresh_target()
        dqn.publish()

    def figures(self) -> dict[str, float]:
        return {"invalid_share": self._invalid / max(1, self._greedy_choices)}

    def state(self) -> dict[str, Array]:
        return {"updates": self._updates} | {
            f"{group}.{name}": array
            for group, dqn in enumerate(self._dqns)
            for name, array in dqn.state().items()
        }

    def restore(self, state: dict[str, Array]) -> None:
        self._updates[:] = state["updates"]
        for group, dqn in enumerate(self._dqns):
            dqn.restore({name: state[f"{group}.{name}"] for name in dqn.state()})
