"""The results in docs/deadlines.md, as Markdown tables.

python -m benchmarks.deadlines STUDY ...    # with no study, lists them
"""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean, geometric_mean
from typing import Any

from benchmarks.tables import changed, main, run, table
from pyagent import Scenario, train
from pyagent.report.summary import grouped, with_interval

# Classes and bursts are qos-backbone's. Its own network, geant, guided the design.
NETWORKS = ("abilene", "nobel-us", "janos-us")
LOADS = (0.8, 0.95)
RULES = ("fifo", "priority", "priority-lstf", "drr", "wfq", "edf", "lstf")
LENGTH = {"warmup": 300, "slots": 1500}
TRAINED_ON = {"scenario": "qos-backbone", "load": 0.9}

Misses = list[float]
"""For each seed, the weighted miss rate in per cent."""


def scenarios() -> Iterator[Scenario]:
    for name in NETWORKS:
        for load in LOADS:
            tables: dict[str, Any] = {"network": {"source": f"sndlib/{name}"}, "run": LENGTH}
            scenario = changed("qos-backbone", traffic={"load": load}, **tables)
            yield replace(scenario, name=f"{name}, {load}")


def misses(scenario: Scenario, router: str, scheduler: str, **options: Any) -> Misses:
    return [100 * row["miss_rate"] for row in run([scenario], [router], [scheduler], **options)]


def best_rule(scenario: Scenario, router: str) -> str:
    """In the mock, whose traffic is not that which ns-3 draws."""
    by_rule = grouped(run([scenario], [router], RULES, backend="mock"), "scheduler")
    return str(min(by_rule, key=lambda rule: fmean(row["miss_rate"] for row in by_rule[rule]))[0])


def trained(folder: str, scheduler: str, router: str) -> str:
    file = Path(folder) / scheduler
    train(out=file, router=router, scheduler=scheduler, **TRAINED_ON)  # type: ignore[arg-type]
    return f"{scheduler}={file}"


def report(
    lines: Iterator[tuple[str, dict[str, Misses]]], pairs: Sequence[tuple[str, str]]
) -> None:
    """A table of misses, and the pairs' ratios: geometric means over its rows, paired by seed."""
    found = dict(lines)
    columns = list(next(iter(found.values())))
    table(
        ["network, load", *columns],
        ([name, *(with_interval(row[each], 2) for each in columns)] for name, row in found.items()),
    )
    for ours, theirs in pairs:
        ratios = [
            [a / b for a, b in zip(row[ours], row[theirs], strict=True)] for row in found.values()
        ]
        by_seed = [geometric_mean(seed) for seed in zip(*ratios, strict=True)]
        print(f"{ours} / {theirs}: {with_interval(by_seed, 2)}")
    print(flush=True)


def routers() -> None:
    """Each router with its best rule, and graph-rl with a scheduler that was trained on geant."""

    def lines(learned: str) -> Iterator[tuple[str, dict[str, Misses]]]:
        for scenario in scenarios():
            rules = {
                r: best_rule(scenario, r) for r in ("queue-aware", "deadline-aware", "graph-rl")
            }
            print(scenario.name, rules, flush=True)
            row = {router: misses(scenario, router, rule) for router, rule in rules.items()}
            row["zero weights"] = misses(
                scenario, "graph-rl", rules["graph-rl"], settings={"rounds": 0}
            )
            row["graph-rl, ddqn-multi"] = misses(scenario, "graph-rl", learned)
            yield scenario.name, row

    with tempfile.TemporaryDirectory() as folder:
        ours = "zero weights", "graph-rl", "graph-rl, ddqn-multi"
        pairs = [(each, theirs) for each in ours for theirs in ("queue-aware", "deadline-aware")]
        report(lines(trained(folder, "ddqn-multi", "graph-rl")), pairs)


def schedulers() -> None:
    """On lp-split's fixed routes: the best rule, learners that were trained on geant, the limit."""

    def lines(learned: dict[str, str]) -> Iterator[tuple[str, dict[str, Misses]]]:
        for scenario in scenarios():
            rule = best_rule(scenario, "lp-split")
            print(scenario.name, rule, flush=True)
            rows = run([scenario], ["lp-split"], [rule], miss_limit=True)
            row = {"best rule": [100 * each["miss_rate"] for each in rows]}
            row["untrained"] = misses(scenario, "lp-split", "ddqn-multi", settings={"rounds": 0})
            row |= {name: misses(scenario, "lp-split", each) for name, each in learned.items()}
            row["limit"] = [100 * each["least_miss_rate"] for each in rows]
            yield scenario.name, row

    with tempfile.TemporaryDirectory() as folder:
        learned = {
            name: trained(folder, name, "lp-split") for name in ("ddqn-multi", "ddqn-single")
        }
        report(lines(learned), [(name, "best rule") for name in ("untrained", *learned, "limit")])


if __name__ == "__main__":
    main(routers, schedulers)
