"""A sweep file: a grid of scenarios, loads, policies and seeds."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from pyagent import limits
from pyagent.errors import InputError
from pyagent.experiment import comparison
from pyagent.experiment.job import Job, Options
from pyagent.scenario.load import bundled_names, load_scenario
from pyagent.scenario.readers import is_catalogue_name
from pyagent.scenario.schema import Table, read_toml, validate


class SweepFile(Table):
    scenarios: Annotated[list[str], Field(min_length=1)]
    loads: list[float] = []
    routers: list[str] = []
    schedulers: list[str] = []
    seeds: int = comparison.DEFAULT_SEEDS
    backend: Literal["ns3", "mock"] = "ns3"
    timing: Literal["slotted", "continuous"] | None = None
    tcp: str | None = None
    slots: int | None = None
    warmup: int | str | None = None
    episodes: int | None = None
    control_delay: int | None = None
    recipe: Literal["fast", "paper"] = "fast"
    set: dict[str, str | int | float | bool] = {}


def plan_sweep(path: Path) -> list[Job]:
    """One job for each run. File names are relative to the sweep file."""
    written = read_toml(path)
    try:
        grid = validate(SweepFile, written)
        counts = (
            len(grid.scenarios),
            len(grid.loads),
            len(grid.routers),
            len(grid.schedulers),
            grid.seeds,
        )
        # Before any scenario is loaded. The plan also counts the default policies.
        limits.check("runs", math.prod(max(1, count) for count in counts), limits.MAX_RUNS)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    changes = grid.model_dump(
        include={"timing", "tcp", "slots", "warmup", "episodes", "control_delay"}
    )
    loads: list[float | None] = [*dict.fromkeys(grid.loads)] or [None]
    scenarios = [
        replace(load_scenario(_beside(path, name), load=load, **changes), name=name)
        for name in dict.fromkeys(grid.scenarios)
        for load in loads
    ]
    options = Options(grid.backend, grid.recipe, grid.set)
    jobs = comparison.plan(
        scenarios, grid.routers, grid.schedulers, grid.seeds, options, path.parent
    )
    return [replace(job, schedulers=(each,)) for job in jobs for each in job.schedulers]


def _beside(sweep: Path, name: str) -> str:
    return name if name in bundled_names() or is_catalogue_name(name) else str(sweep.parent / name)
