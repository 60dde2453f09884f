"""The Python interface to `pyagent compare` and `pyagent train`."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from pyagent.experiment import comparison, runner
from pyagent.experiment.comparison import Policies
from pyagent.experiment.job import Options
from pyagent.experiment.policy_names import Named
from pyagent.experiment.results import Row
from pyagent.experiment.sources import as_scenario
from pyagent.experiment.stored import load_results as _load_results
from pyagent.experiment.train_to_file import train_to_file
from pyagent.experiment.turns import planned_trainings
from pyagent.learning.training import Curve
from pyagent.report.recording import record
from pyagent.scenario.load import ScenarioSource
from pyagent.scenario.model import Scenario

Backend = Literal["ns3", "mock"]
RecipeName = Literal["fast", "paper"]


def compare(
    scenario: Scenario | ScenarioSource,
    routers: Policies = (),
    schedulers: Policies = (),
    *,
    backend: Backend = "ns3",
    seeds: int = comparison.DEFAULT_SEEDS,
    load: float | Sequence[float] | None = None,
    recipe: RecipeName = "fast",
    settings: Mapping[str, Any] | None = None,
    train_backend: Backend = "mock",
    miss_limit: bool = False,
    trace: bool = False,
    ports: bool = False,
    workers: int | None = None,
    out: str | os.PathLike[str] | None = None,
    overwrite: bool = False,
    **changes: Any,
) -> list[Row]:
    """One row for each load, router, scheduler and seed, as `pandas.DataFrame` takes them.

    A policy is a name, a class or a Variant. `changes` are `load_scenario`'s keywords.
    """
    loads = load if isinstance(load, Sequence) else [load]
    scenarios = [as_scenario(scenario, load=each, **changes) for each in loads]
    folder = Path(out) if out else None
    options = Options(
        backend,
        recipe,
        settings or {},
        train_backend,
        folder,
        miss_limit=miss_limit,
        trace=trace,
        ports=ports,
    )
    jobs = comparison.plan(scenarios, routers, schedulers, seeds, options)
    results = record(jobs, lambda saved: runner.run(jobs, workers, saved=saved), folder, overwrite)
    return [result.row for result in results]


def train(
    scenario: Scenario | ScenarioSource,
    out: str | os.PathLike[str],
    *,
    router: Named | None = None,
    scheduler: Named | None = None,
    learner: Literal["router", "scheduler"] | None = None,
    turns: int | None = None,
    backend: Backend = "mock",
    seed: int = 1,
    recipe: RecipeName = "fast",
    settings: Mapping[str, Any] | None = None,
    resume: bool = False,
    overwrite: bool = False,
    **changes: Any,
) -> Curve:
    """Train the scheduler if one is given, else the router. Returns a row for each round.

    With `turns`, both learn in turn, and `out` is a folder.
    """
    resolved = as_scenario(scenario, **changes)
    curve = []
    for training, file in planned_trainings(
        resolved,
        router,
        scheduler,
        learner,
        turns,
        Path(out),
        seed,
        backend,
        recipe,
        settings or {},
        resume,
    ):
        train_to_file(training, file, resume, overwrite)
        curve += training.curve
    return curve


def load_results(path: str | os.PathLike[str]) -> list[Row]:
    """The rows in a results.json of this or any earlier release."""
    return [result.row for result in _load_results(Path(path))[0]]
