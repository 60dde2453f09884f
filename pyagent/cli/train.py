"""pyagent train"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from pyagent.cli import options as opt
from pyagent.cli.terminal import progress_bar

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
    timing: opt.Timing = None,
    tcp: opt.Tcp = None,
    sizes: opt.Sizes = None,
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
    from pyagent.experiment.turns import planned_trainings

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
        timing=timing,
        tcp=tcp,
        sizes=sizes,
        control_delay=control_delay,
        control_interval=control_interval,
        arguments=arguments or (),
        cwd=cwd,
        slot=slot,
    )
    changes = opt.settings(settings, device)
    for training, file in planned_trainings(
        resolved, router, scheduler, learner, turns, out, seed, backend, recipe, changes, resume
    ):
        logs = tensorboard / file.stem if tensorboard and turns else tensorboard
        _train(training, file, resume, overwrite, logs)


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
    done = f"{last['decisions']:,.0f} decisions" if last["decisions"] else f"{last['round']} rounds"
    print(
        f"{out}: {training.name} after {done} in "
        f"{last['seconds']:.1f} s. In validation: loss {kept['loss_rate']:.2%}, congested slots "
        f"{kept['congestion_probability']:.2%}, mean latency {kept['mean_latency']:.2f} and "
        f"maximum {kept['mean_max_latency']:.2f} slots."
        + (f" Weighted misses: {kept['miss_rate']:.2%}." if "miss_rate" in kept else "")
    )
