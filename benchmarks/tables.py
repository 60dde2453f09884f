"""What the studies share: run a comparison, and print Markdown tables of it."""

import sys
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from statistics import fmean
from typing import Any

from pyagent.experiment import comparison
from pyagent.experiment.comparison import Policies
from pyagent.experiment.job import Options
from pyagent.report.summary import Row, grouped, with_interval
from pyagent.scenario.model import Scenario

BACKBONES = ("abilene", "nobel-us", "geant", "janos-us", "cost266", "germany50")


def run(
    scenarios: Sequence[Scenario],
    routers: Policies,
    schedulers: Policies = (),
    seeds: int = 5,
    **options: Any,
) -> list[Row]:
    jobs = comparison.plan(scenarios, routers, schedulers, seeds, Options(**options))
    return [result.row for result in comparison.in_order(list(comparison.run(jobs)), jobs)]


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
