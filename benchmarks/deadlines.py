"""The results in docs/deadlines.md, as Markdown tables.

python -m benchmarks.deadlines STUDY ...    # with no study, lists them
"""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean, geometric_mean
from typing import Any

import numpy as np

from benchmarks.tables import changed, main, run, table
from pyagent import Scenario, load_scenario, train
from pyagent.report.summary import grouped, with_interval

# Classes and bursts are qos-backbone's. Its own network, geant, guided the design.
NETWORKS = ("abilene", "nobel-us", "janos-us")
LOADS = (0.8, 0.95)
RULES = ("fifo", "priority", "priority-lstf", "drr", "wfq", "edf", "lstf")
LENGTH = {"warmup": 300, "slots": 1500}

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


def trained(folder: str, scheduler: str, router: str, scenario: Scenario | None = None) -> str:
    """By default on qos-backbone at load 0.9."""
    file = Path(folder) / f"{scheduler} {scenario.name if scenario else ''}.safetensors"
    train(
        scenario or load_scenario("qos-backbone", load=0.9),
        file,
        router=router,
        scheduler=scheduler,
    )
    return f"{scheduler}={file}"


def report(
    lines: Iterator[tuple[str, dict[str, Misses]]], pairs: Sequence[tuple[str, str]]
) -> None:
    """A table of misses, and two ratios for each pair of its columns."""
    found = dict(lines)
    columns = list(next(iter(found.values())))
    table(
        ["network, load", *columns],
        ([name, *(with_interval(row[each], 2) for each in columns)] for name, row in found.items()),
    )
    for ours, theirs in pairs:
        above, below = (np.array([row[each] for row in found.values()]) for each in (ours, theirs))
        # A seed may have no miss at all, so the geometric mean is of the rows' means.
        typical = geometric_mean(above.mean(axis=1) / below.mean(axis=1))
        in_all = with_interval((above.sum(axis=0) / below.sum(axis=0)).tolist(), 2)
        print(f"{ours} / {theirs}: {in_all} in all, paired by seed; geometric mean {typical:.2f}")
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
    """On lp-split's fixed routes: the best rule, and learners trained on geant or there."""

    def lines(learned: dict[str, str]) -> Iterator[tuple[str, dict[str, Misses]]]:
        for scenario in scenarios():
            rule = best_rule(scenario, "lp-split")
            print(scenario.name, rule, flush=True)
            row = {"best rule": misses(scenario, "lp-split", rule)}
            row["untrained"] = misses(scenario, "lp-split", "ddqn-multi", settings={"rounds": 0})
            row |= {name: misses(scenario, "lp-split", each) for name, each in learned.items()}
            own = trained(folder, "ddqn-multi", "lp-split", scenario)
            row["trained there"] = misses(scenario, "lp-split", own)
            yield scenario.name, row

    with tempfile.TemporaryDirectory() as folder:
        learned = {
            name: trained(folder, name, "lp-split") for name in ("ddqn-multi", "ddqn-single")
        }
        report(
            lines(learned),
            [(name, "best rule") for name in ("untrained", *learned, "trained there")],
        )


def limit() -> None:
    """priority-lstf on lp-split's routes beside the limit, in runs of 300 slots from empty."""

    def line(scenario: Scenario) -> tuple[str, dict[str, Misses]]:
        short = replace(scenario, warmup=0, slots=300)
        rows = run([short], ["lp-split"], ["priority-lstf"], miss_limit=True)
        keys = {"priority-lstf": "miss_rate", "limit": "least_miss_rate"}
        return scenario.name, {name: [100 * row[key] for row in rows] for name, key in keys.items()}

    report(map(line, scenarios()), [("limit", "priority-lstf")])


if __name__ == "__main__":
    main(routers, schedulers, limit)
