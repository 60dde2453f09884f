"""pyagent train"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from pyagent.cli import options as opt
from pyagent.cli.terminal import progress_bar
from pyagent.errors import InputError

if TYPE_CHECKING:
    from pyagent.learning.training import Training


def train(
    scenario: opt.ScenarioName,
    out: Annotated[Path, Option(metavar="FILE", help="The checkpoint to write.")],
    arguments: opt.Arguments = None,
    router: Annotated[str | None, Option(help="The router that learns.")] = None,
    scheduler: Annotated[
        str | None, Option(help="The scheduler that learns; --router then says what it runs under.")
    ] = None,
    learner: Annotated[
        Literal["router", "scheduler"] | None,
        Option(help="Which learns, if both are given; by default the scheduler."),
    ] = None,
    turns: Annotated[
        int | None, Option(min=1, help="Train both in turn, so many times. --out is then a folder.")
    ] = None,
    backend: opt.Backend = "mock",
    seed: Annotated[int, Option(min=0)] = 1,
    load: opt.Load = None,
    matrix: opt.Matrix = None,
    matrix_unit: opt.MatrixUnit = None,
    capacity_unit: opt.CapacityUnit = None,
    delay_unit: opt.DelayUnit = None,
    one_way: opt.OneWay = None,
    classes: opt.Classes = None,
    drop_late: opt.DropLate = None,
    control_delay: opt.ControlDelay = None,
    control_interval: opt.ControlInterval = None,
    slot: opt.Slot = None,
    cwd: opt.Cwd = None,
    recipe: opt.RecipeName = "fast",
    settings: opt.Settings = None,
    device: opt.Device = None,
    resume: opt.Resume = False,
    overwrite: opt.Overwrite = False,
    tensorboard: Annotated[
        Path | None, Option(metavar="DIR", help="Also log the learning curve here.")
    ] = None,
) -> None:
    """Train a router or a scheduler, and save it."""
    from pyagent.experiment.sources import load_scenario
    from pyagent.experiment.train_to_file import plan_training
    from pyagent.experiment.turns import trainings_in_turn

    resolved = load_scenario(
        scenario,
        load=load,
        matrix=matrix,
        matrix_unit=matrix_unit,
        capacity_unit=capacity_unit,
        delay_unit=delay_unit,
        one_way=one_way,
        classes=classes,
        drop_late=drop_late,
        control_delay=control_delay,
        control_interval=control_interval,
        arguments=arguments or (),
        cwd=cwd,
        slot=slot,
    )
    changes = opt.settings(settings, device)
    if not turns:
        training = plan_training(
            resolved, router, scheduler, seed, backend, recipe, changes, learner
        )
        _train(training, out, resume, overwrite, tensorboard)
        return
    for training, file in trainings_in_turn(
        resolved, router, scheduler, turns, out, seed, backend, recipe, changes, resume
    ):
        _train(training, file, resume, overwrite, tensorboard and tensorboard / file.stem)


def _train(
    training: Training, out: Path, resume: bool, overwrite: bool, tensorboard: Path | None
) -> None:
    from pyagent.experiment.train_to_file import train_to_file
    from pyagent.report.tensorboard import curve_logger

    with curve_logger(tensorboard) as log, progress_bar(f"training {training.name}") as progress:

        def after_round(share: float) -> None:
            progress(share)
            log(training.curve[-1])

        train_to_file(training, out, resume, overwrite, after_round)
    last, kept = training.curve[-1], training.kept
    print(
        f"{out}: {training.name} after {last['decisions']:,.0f} decisions in "
        f"{last['seconds']:.1f} s. In validation: loss {kept['loss_rate']:.2%}, congested slots "
        f"{kept['congestion_probability']:.2%}, mean latency {kept['mean_latency']:.2f} and "
        f"maximum {kept['mean_max_latency']:.2f} slots."
        + (f" Weighted misses: {kept['miss_rate']:.2%}." if "miss_rate" in kept else "")
    )


def settings(
    policy: Annotated[str, Argument(help="A learner: domt, say, or FILE.py:CLASS.")],
) -> None:
    """List what --set can change for a learner, with each recipe's values."""
    from pyagent.experiment.registry import SCHEDULERS, Spec
    from pyagent.policy import Policy, Router, Scheduler
    from pyagent.policy.base import Configurable

    roles = dict.fromkeys(SCHEDULERS, Scheduler)
    kind = Spec.parse(policy, Policy if ".py:" in policy else roles.get(policy, Router)).kind()
    if not issubclass(kind, Configurable):
        raise InputError(f"{policy} learns nothing, so it has no settings")
    recipes = kind.recipes
    for key, field in type(recipes["fast"]).model_fields.items():
        values = ", ".join(f"{name} {getattr(recipe, key)}" for name, recipe in recipes.items())
        print(f"{key}: {field.description} [{values}]")
