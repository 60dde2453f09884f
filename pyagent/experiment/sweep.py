"""A sweep file: a grid of scenarios, loads, policies and seeds."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from pyagent import limits
from pyagent.errors import InputError
from pyagent.experiment import comparison
from pyagent.experiment.job import Job, Options
from pyagent.experiment.sources import is_builtin, load_scenario, script_path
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
    sizes: str | None = None
    slots: int | None = None
    warmup: int | str | None = None
    episodes: int | None = None
    control_delay: int | None = None
    control_interval: int | None = None
    matrix_unit: str | None = None
    capacity_unit: str | None = None
    delay_unit: str | None = None
    one_way: bool | None = None
    classes: list[dict[str, Any]] | None = None
    drop_late: bool | None = None
    arguments: list[str] = []
    cwd: str | None = None
    slot: str | None = None
    recipe: Literal["fast", "paper"] = "fast"
    set: dict[str, str | int | float | bool] = {}


def plan_sweep(path: Path, out: Path | None = None) -> list[Job]:
    """One job for each run. File names are relative to the sweep file; scripts write in `out`."""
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
        include={
            "timing",
            "tcp",
            "slots",
            "warmup",
            "episodes",
            "control_delay",
            "control_interval",
        }
        | {"matrix_unit", "capacity_unit", "delay_unit", "one_way", "classes", "drop_late"}
    )
    changes["sizes"] = grid.sizes and path.parent / grid.sizes
    loads: list[float | None] = [*dict.fromkeys(grid.loads)] or [None]
    for_scripts: dict[str, Any] = {
        "arguments": grid.arguments,
        "cwd": grid.cwd and path.parent / grid.cwd,
        "slot": grid.slot,
    }
    sources = {
        name: name if is_builtin(name) else str(path.parent / name) for name in grid.scenarios
    }
    scripts = {name for name, source in sources.items() if script_path(source)}
    scenarios = [
        replace(
            load_scenario(
                source,
                load=load,
                **changes,
                **(for_scripts if name in scripts or not scripts else {}),
            ),
            name=name,
        )
        for name, source in sources.items()
        for load in loads
    ]
    options = Options(grid.backend, grid.recipe, grid.set, out=out)
    jobs = comparison.plan(
        scenarios, grid.routers, grid.schedulers, grid.seeds, options, path.parent
    )
    return [
        replace(job, schedulers=(each,), label=job.scenario.name)
        for job in jobs
        for each in job.schedulers
    ]
