"""Train any learner: rounds of episodes, each followed by a validation on unseen traffic."""

import hashlib
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from pyagent import seeds
from pyagent.errors import InputError
from pyagent.learning import checkpoint
from pyagent.learning.learner import Learner, Round, miss_rate
from pyagent.policy import Observation, Policy, Router, Scheduler
from pyagent.scenario import paths
from pyagent.scenario.model import Scenario
from pyagent.sim.backends import open_simulator
from pyagent.sim.loop import Progress, run_episodes
from pyagent.sim.metrics import Metrics
from pyagent.sim.mock.simulator import mock_for
from pyagent.sim.ns3.export import fingerprint
from pyagent.sim.simulator import Simulator

Curve = list[dict[str, float]]
"""A row for each round."""

VALIDATION_TASKS = 150_000
# An episode is long enough to cross the network, and to fill a buffer, several times over.
CROSSINGS, FILLINGS, MOST_FILLING_SLOTS = 5, 15, 400
SNAPSHOT_SECONDS = 2.0


class Training:
    """`partner` is the router of a scheduler that learns, or the scheduler of a router.

    A round's chance depends only on the seed and its number, and it ends with its episodes. So
    the weights and the trainer's state are all that a resumed training needs.
    """

    def __init__(
        self, name: str, learner: Learner, partner: Policy, seed: int, backend: str
    ) -> None:
        self.name, self.learner = name, learner
        self._seed, self._backend = seed, backend
        self.scenario = _episodes(learner)
        if backend != "mock":  # only the mock has a stand-in for TCP
            self.scenario = self.scenario.slotted()
        self._partner = _in_stand_in(partner, self.scenario)
        self._parts = _parts_of_a_slot(learner, self.scenario)
        learner.initialise(np.random.default_rng([seed, 0]))
        self.trainer = learner.trainer(self.scenario)
        self.curve: Curve = []
        self._best = learner.weights.copy()
        self._least_cost = np.inf
        self._has_head_start = False
        self.kept: dict[str, float] = {}
        """The validation of the weights that training ends with."""

    def start_from(self, saved: checkpoint.Checkpoint) -> None:
        """Fine-tune a checkpoint. Its own weights are kept if no round does better."""
        checkpoint.adopt(saved, self.learner)
        self.trainer = self.learner.trainer(self.scenario)
        self._has_head_start = True

    def run(self, progress: Progress | None = None, snapshot: Path | None = None) -> Curve:
        """Leave the learner with its final weights. `snapshot` is rewritten between rounds."""
        recipe, validator = self.learner.recipe, mock_for(self.scenario)
        started = time.perf_counter() - (self.curve[-1]["seconds"] if self.curve else 0)
        next_snapshot = time.perf_counter() + SNAPSHOT_SECONDS
        if self._has_head_start and not self.curve:
            self._validate(validator)
        with open_simulator(self.scenario, self._backend) as simulator:
            for round_ in range(len(self.curve), recipe.rounds):
                online = self.trainer.train_round(
                    Round(
                        round_,
                        self.scenario,
                        partial(self._play, simulator),
                        partial(seeds.training, self._seed, round_),
                        np.random.default_rng([self._seed, round_ + 1]),
                    )
                )
                self._record(online, self._validate(validator), time.perf_counter() - started)
                if snapshot and (now := time.perf_counter()) >= next_snapshot:
                    self.save(snapshot)
                    # At most a tenth of the time goes to saving.
                    saved = time.perf_counter()
                    next_snapshot = saved + max(SNAPSHOT_SECONDS, 10 * (saved - now))
                if progress:
                    progress((round_ + 1) / recipe.rounds)
        self.learner.set_weights(self._best)
        return self.curve

    def save(self, path: Path) -> None:
        checkpoint.save(
            path,
            self.name,
            self.learner,
            {"best": self._best} | self.trainer.state(),
            run=self._identity(),
            curve=self.curve,
            kept=self.kept,
            least_badness=self._least_cost,  # its name in format 1
        )

    def resume(self, path: Path) -> None:
        saved = checkpoint.read(path)
        for what, ours in self._identity().items():
            if saved.header.get("run", {}).get(what) != ours:
                raise InputError(f"{path}: cannot resume, as it was begun with another {what}")
        checkpoint.adopt(saved, self.learner)
        self.trainer.restore(saved.arrays)
        self._best, self._least_cost = saved.arrays["best"].copy(), saved.header["least_badness"]
        self.curve, self.kept = saved.header["curve"], saved.header["kept"]
        self.trainer.decisions = int(self.curve[-1]["decisions"])

    def _identity(self) -> dict[str, object]:
        partner = self._partner
        weights = partner.weights.tobytes() if isinstance(partner, Learner) else b""
        return {
            "policy": self.name,
            "partner": f"{type(partner).__name__} {hashlib.sha256(weights).hexdigest()}",
            "scenario": fingerprint(self.scenario),
            "seed": self._seed,
            "backend": self._backend,
            "recipe": self.learner.recipe.model_dump_json(exclude={"device"}),
        }

    def _play(
        self,
        simulator: Simulator,
        policy: Policy,
        episodes: Sequence[int],
        watch: Callable[[Observation], None] | None = None,
    ) -> Metrics:
        pair = policy, self._partner
        router = next(each for each in pair if isinstance(each, Router))
        scheduler = next(each for each in pair if isinstance(each, Scheduler))
        return run_episodes(simulator, router, scheduler, episodes, watch=watch)

    def _validate(self, simulator: Simulator) -> dict[str, float]:
        slots, episodes = self.learner.recipe.validation_slots * self._parts, 1
        if self.scenario.traffic.is_random:
            slots = min(slots, VALIDATION_TASKS / self.scenario.traffic.tasks_per_slot)
            episodes = max(1, int(slots / self.scenario.slots))
        policy = self.learner.playing(self.scenario)
        metrics = self._play(simulator, policy, seeds.validation(self._seed, episodes))
        figures = {
            "congestion_probability": metrics.congestion_probability,
            "loss_rate": metrics.loss_rate,
            "mean_latency": metrics.mean_latency / self._parts,
            "mean_max_latency": metrics.mean_max_latency / self._parts,
        }
        if (missed := miss_rate(metrics)) is not None:
            figures["miss_rate"] = missed
        validation_cost = self.learner.validation_cost(metrics)
        if validation_cost <= self._least_cost or not self.learner.recipe.keep_best:
            self._best, self._least_cost = self.learner.weights.copy(), validation_cost
            self.kept = figures
        return figures

    def _record(self, online: Metrics | None, validation: dict[str, float], seconds: float) -> None:
        self.curve.append(
            {"round": len(self.curve) + 1, "decisions": self.trainer.decisions, "seconds": seconds}
            | ({"training_congestion": online.congestion_probability} if online else {})
            | validation
            | self.trainer.figures()
        )


def _in_stand_in(partner: Policy, stand_in: Scenario) -> Policy:
    """A policy counts in its own scenario's slots, so shorter ones need another like it."""
    if partner.network.slot_seconds == stand_in.network.slot_seconds:
        return partner
    twin = partner.remake(stand_in)
    if isinstance(partner, Learner) and isinstance(twin, Learner):
        twin.set_weights(partner.weights)
    twin.tune()
    return twin


def _parts_of_a_slot(learner: Learner, stand_in: Scenario) -> int:
    """The stand-in's slots in one of the learner's own scenario."""
    return round(learner.network.slot_seconds / stand_in.network.slot_seconds)


def _episodes(learner: Learner) -> Scenario:
    """Short slotted episodes of the traffic that a policy may be fitted to."""
    recipe, lists_failures = learner.recipe, bool(learner.scenario.failures.outages)
    scenario = learner.stand_in(learner.scenario.for_training())
    if not scenario.traffic.is_random:
        return scenario
    network = scenario.network
    delays = paths.distances(network, network.delay)
    crossing = CROSSINGS * delays[np.isfinite(delays)].max()
    filling = FILLINGS * np.median(network.longest_queue / network.capacity)
    parts = _parts_of_a_slot(learner, scenario)
    slots = int(max(recipe.slots * parts, crossing, min(filling, MOST_FILLING_SLOTS)))
    if scenario.episodes > 1:
        slots = min(slots, scenario.slots)
    if recipe.random_failures and lists_failures and not scenario.failures.every:
        # The listed ones are what it is judged on. Here any link may fail, about once an episode.
        scenario = replace(
            scenario, failures=replace(scenario.failures, every=slots, lasting=slots)
        )
    return replace(scenario, slots=max(slots, len(scenario.traffic.means)), warmup=0)
