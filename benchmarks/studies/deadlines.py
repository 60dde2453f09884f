"""Missed deadlines, with the classes and bursts of qos-backbone on other networks."""

from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np

from benchmarks.command import changed, compare, train
from benchmarks.markdown import by, mean, table
from benchmarks.studies.routers import UNTRAINED_GRAPH_RL
from pyagent.report.summary import with_interval

NETWORKS = ("abilene", "nobel-us", "janos-us")  # qos-backbone's own, geant, guided the design
LOADS = (0.8, 0.95)
RULES = ("fifo", "priority", "priority-lstf", "drr", "wfq", "edf", "lstf")
LENGTH = {"warmup": 300, "slots": 1500}

Misses = list[float]
"""For each seed, the weighted miss rate in per cent."""


def class_routers() -> str:
    learned, found = _trained("ddqn-multi", "graph-rl"), {}
    for name, file in _scenarios().items():
        rules = _best_rules(file, ["queue-aware", "deadline-aware", "graph-rl"])
        found[name] = {router: _misses(file, router, rule) for router, rule in rules.items()} | {
            "graph-rl untrained": _misses(file, UNTRAINED_GRAPH_RL, rules["graph-rl"]),
            "graph-rl with ddqn-multi": _misses(file, "graph-rl", learned),
        }
    return _table(found, ["queue-aware", "deadline-aware"])


def class_schedulers() -> str:
    learned = {name: _trained(name, "lp-split") for name in ("ddqn-multi", "ddqn-single")}
    found = {}
    for name, file in _scenarios().items():
        rule = _best_rules(file, ["lp-split"])["lp-split"]
        schedulers = {"best rule": rule, "ddqn-multi untrained": "ddqn-multi(rounds=0)"} | learned
        found[name] = {label: _misses(file, "lp-split", each) for label, each in schedulers.items()}
    return _table(found, ["best rule"])


def limit() -> str:
    found, keys = {}, {"priority-lstf": "miss_rate", "the limit": "least_miss_rate"}
    for name, file in _scenarios().items():
        rows = compare(file, ["lp-split"], ["priority-lstf"], miss_limit=True, warmup=0, slots=300)
        found[name] = {label: [100 * row[key] for row in rows] for label, key in keys.items()}
    return _table(found, ["priority-lstf"])


def _scenarios() -> dict[str, str]:
    return {
        f"{name}, {load}": changed(
            "qos-backbone", network={"source": f"sndlib/{name}"}, traffic={"load": load}, run=LENGTH
        )
        for name, load in product(NETWORKS, LOADS)
    }


def _misses(file: str, router: str, scheduler: str) -> Misses:
    return [100 * row["miss_rate"] for row in compare(file, [router], [scheduler])]


def _best_rules(file: str, routers: Sequence[str]) -> dict[str, str]:
    """By router. They are chosen in the mock, whose traffic is not that which ns-3 draws."""
    return {
        router: min(by("scheduler", runs).items(), key=lambda each: mean(each[1], "miss_rate"))[0]
        for router, runs in by("router", compare(file, routers, RULES, backend="mock")).items()
    }


def _trained(scheduler: str, router: str) -> str:
    return f"{scheduler}={train('qos-backbone', load=0.9, router=router, scheduler=scheduler)}"


def _table(found: Mapping[str, Mapping[str, Misses]], baselines: Sequence[str]) -> str:
    """A ratio is of two columns' sums, paired by seed."""
    columns = list(next(iter(found.values())))
    lines = [
        [name, *(with_interval(each, 2) for each in row.values())] for name, row in found.items()
    ]
    sums = {each: np.sum([row[each] for row in found.values()], axis=0) for each in columns}
    for baseline in baselines:
        ratios = {each: with_interval((sums[each] / sums[baseline]).tolist(), 2) for each in sums}
        lines.append([f"**ratio to {baseline}**", *(ratios | {baseline: "1"}).values()])
    return table(["network, load", *columns], lines)
