"""Train one learner into a checkpoint file, in a way that can be resumed."""

import contextlib
import logging
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal

from pyagent.agents.graph_rl.pretraining import GENERATIONS, Pretraining
from pyagent.agents.graph_rl.router import GraphRl
from pyagent.errors import InputError
from pyagent.experiment.policy_names import Named
from pyagent.experiment.registry import Spec, default_policy
from pyagent.experiment.workers import core_count, local_workers
from pyagent.files import exclusive
from pyagent.learning import checkpoint
from pyagent.learning.learner import Learner
from pyagent.learning.training import Training
from pyagent.policy import Router, Scheduler
from pyagent.scenario.generated import generated_scenario
from pyagent.scenario.model import Scenario
from pyagent.sim.loop import Progress

log = logging.getLogger(__name__)


def plan_training(
    scenario: Scenario,
    router: Named | Spec | None,
    scheduler: Named | Spec | None,
    seed: int = 1,
    backend: str = "mock",
    recipe: str = "fast",
    settings: Mapping[str, Any] | None = None,
    learner_role: Literal["router", "scheduler"] | None = None,
) -> Training:
    """By default the scheduler learns if one is given, and otherwise the router."""
    if not (router or scheduler):
        raise InputError("name a router or a scheduler to train")
    routing = Spec.parse(router, Router) if router else default_policy(Router)
    scheduling = Spec.parse(scheduler, Scheduler) if scheduler else default_policy(Scheduler)
    schedules = learner_role == "scheduler" if learner_role else bool(scheduler)
    trainee, partner = (scheduling, routing) if schedules else (routing, scheduling)
    kind = trainee.kind()
    if not issubclass(kind, Learner):
        raise InputError(f"{trainee.name} learns nothing; run it with `pyagent compare`")
    if partner.needs_training():
        raise InputError(f"train {partner.name} first, and give it as {partner.name}=FILE")
    kind.check(scenario)
    saved, wanted = trainee.checkpoint(), trainee.recipe(recipe, {}, scenario)
    if saved:
        wanted = kind.recipe_to_continue(checkpoint.recipe_of(saved, kind), wanted)
    learner = kind(scenario, wanted.changed({**(settings or {}), **trainee.arguments}))
    if not learner.recipe.rounds:
        raise InputError(
            "rounds=0 trains nothing; use it with `compare`, to see the untrained start"
        )
    training = Training(trainee.name, learner, partner.ready(scenario), seed, backend)
    if saved:
        training.start_from(saved)
    return training


def train_to_file(
    training: Training, out: Path, resume: bool, overwrite: bool, progress: Progress | None = None
) -> None:
    with _claimed(out, resume, overwrite) as snapshot:
        if resume and snapshot.exists():
            training.resume(snapshot)
            log.info("resuming after round %d", len(training.curve))
        training.run(progress, snapshot)
        checkpoint.save(out, training.name, training.learner, curve=training.curve)


def pretrain_to_file(
    out: Path,
    generations: int | None,
    workers: int | None,
    resume: bool,
    overwrite: bool,
    progress: Progress,
) -> None:
    """graph-rl from nothing. The result does not depend on the number of workers."""
    generations = generations or GENERATIONS
    router, pretraining = GraphRl(generated_scenario(0)), Pretraining(generations)
    router.weights = pretraining.weights
    with _claimed(out, resume, overwrite) as snapshot:
        if resume and snapshot.exists():
            saved = checkpoint.read(snapshot)
            if saved.header.get("generations") != generations:
                raise InputError(
                    f"{snapshot}: cannot resume, as it was begun with other generations"
                )
            checkpoint.adopt(saved, router)
            for name, array in pretraining.state().items():
                array[...] = saved.arrays[name]
            log.info("resuming after generation %d", pretraining.generation)
        with local_workers(workers or core_count()) as pool:
            while pretraining.generation < generations:
                pretraining.train_generation(pool)
                state = pretraining.state()
                checkpoint.save(snapshot, "graph-rl", router, state, generations=generations)
                progress(pretraining.generation / generations)
        checkpoint.save(out, "graph-rl", router, generations=generations)


@contextlib.contextmanager
def _claimed(out: Path, resume: bool, overwrite: bool) -> Iterator[Path]:
    """Gives the file of an unfinished training's snapshots, and removes it after a success."""
    if out.is_dir():
        raise InputError(f"{out}: this is a folder; name the checkpoint's file")
    snapshot = out.with_name(f"{out.name}.resume")
    with exclusive(out, out.with_name(f".{out.name}.lock")):
        if out.exists() and not overwrite:
            raise InputError(f"{out}: it exists; choose another name, or add --overwrite")
        if resume and not snapshot.exists():
            log.info("%s does not exist, so training starts from the beginning", snapshot)
        if snapshot.exists() and not (resume or overwrite):
            raise InputError(f"{snapshot}: an unfinished training; add --resume, or --overwrite")
        yield snapshot
        snapshot.unlink(missing_ok=True)
