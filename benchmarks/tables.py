"""What the studies share: run a comparison, and print Markdown tables of it."""

import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import topohub

from pyagent.experiment import comparison, runner
from pyagent.experiment.comparison import Policies
from pyagent.experiment.job import Options
from pyagent.files import bundled
from pyagent.report.summary import Row, grouped, with_interval
from pyagent.scenario.load import load_scenario
from pyagent.scenario.model import Scenario
from pyagent.scenario.schema import read_toml

BACKBONES = ("abilene", "nobel-us", "geant", "janos-us", "cost266", "germany50")
LENGTH: dict[str, Any] = {"warmup": 1000, "slots": 2000}


def changed(name: str, **tables: dict[str, Any]) -> Scenario:
    written = read_toml(bundled("topologies") / f"{name}.toml")
    merged = written | {key: written.get(key, {}) | values for key, values in tables.items()}
    return replace(load_scenario(merged), name=name)


def catalogue(seed: int, count: int, most_routers: int, but: Sequence[str]) -> list[str]:
    """Networks of SNDlib and the Zoo, drawn by a seed."""
    data = Path(topohub.__file__).parent / "data"
    files = [*data.glob("sndlib/*"), *data.glob("topozoo/*")]
    names = sorted({f"{file.parent.name}/{file.stem}" for file in files} - set(but))
    small = [name for name in names if len(topohub.get(name)["nodes"]) <= most_routers]
    return list(np.random.default_rng(seed).choice(small, count, replace=False).tolist())


def run(
    scenarios: Sequence[Scenario],
    routers: Policies,
    schedulers: Policies = (),
    seeds: int = 5,
    **options: Any,
) -> list[Row]:
    jobs = comparison.plan(scenarios, routers, schedulers, seeds, Options(**options))
    return [result.row for result in comparison.in_order(list(runner.run(jobs)), jobs)]


def table(headings: Sequence[object], rows: Iterable[Iterable[object]]) -> None:
    """Each row is printed as soon as it is made."""
    for cells in chain([headings, ["---"] * len(headings)], rows):
        print("|", " | ".join(map(str, cells)), "|", flush=True)
    print()


def cell(runs: Sequence[Row], key: str, decimals: int = 2, factor: float = 1) -> str:
    return with_interval([factor * run[key] for run in runs], decimals)


def mean(runs: Sequence[Row], key: str) -> float:
    return fmean(run[key] for run in runs)


def by_router(runs: Sequence[Row]) -> list[list[Row]]:
    return list(grouped(runs, "router").values())


def main(*studies: Callable[[], None]) -> None:
    """Run the studies that the command line names, or list them all."""
    by_name = {study.__name__: study for study in studies}
    for name in sys.argv[1:]:
        print(f"## {name}\n")
        by_name[name]()
    for name, study in by_name.items() if not sys.argv[1:] else ():
        print(f"{name}: {study.__doc__}")
