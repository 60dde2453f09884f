"""The results that the docs quote, as Markdown tables.

python -m benchmarks.studies STUDY ...    # with no study, lists them
"""

import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean, geometric_mean
from typing import Any

import numpy as np
import topohub

from pyagent import load_scenario
from pyagent.experiment import comparison
from pyagent.experiment.job import Options
from pyagent.files import bundled
from pyagent.report.summary import Row, grouped, with_interval
from pyagent.scenario import paths
from pyagent.scenario.load import bundled_names
from pyagent.scenario.model import Scenario
from pyagent.scenario.schema import read_toml

BACKBONES = ("abilene", "nobel-us", "geant", "janos-us", "cost266", "germany50")
REALISTIC = [name for name in bundled_names() if name.startswith("real-")]
PAIR = ("queue-aware", "graph-rl")
ZOO_SEED = 2027


def run(
    scenarios: Sequence[Scenario],
    routers: Sequence[str],
    schedulers: Sequence[str] = (),
    seeds: int = 5,
    **options: Any,
) -> list[Row]:
    jobs = comparison.plan(scenarios, routers, schedulers, seeds, Options(**options))
    return [result.row for result in comparison.in_order(list(comparison.run(jobs)), jobs)]


def table(headings: Iterable[object], rows: Iterable[Iterable[object]]) -> None:
    names = list(headings)
    lines: list[Iterable[object]] = [names, ["---"] * len(names), *rows]
    for cells in lines:
        print("|", " | ".join(map(str, cells)), "|")
    print(flush=True)


def cell(runs: Sequence[Row], key: str, decimals: int = 2, factor: float = 1) -> str:
    return with_interval([factor * run[key] for run in runs], decimals)


def mean(runs: Sequence[Row], key: str) -> float:
    return fmean(run[key] for run in runs)


def by_router(runs: Sequence[Row]) -> list[list[Row]]:
    return list(grouped(runs, "router").values())


def changed(name: str, **tables: dict[str, Any]) -> Scenario:
    written = read_toml(bundled("topologies") / f"{name}.toml")
    merged = written | {key: written.get(key, {}) | values for key, values in tables.items()}
    return replace(load_scenario(merged), name=name)


def ding() -> None:
    """Ding's routers and every other on ding9, ding25, and ding9 at a mean of 25."""
    routers = ["ospf", "ecmp", "ospf-te", "path-dl", "sdmt", "domt", *PAIR]
    heavy = replace(load_scenario("ding9", load=75 / 135), name="ding9, mean 25")
    rows = run([load_scenario("ding9", slots=4000), load_scenario("ding25"), heavy], routers)
    cells = [
        [
            router,
            *(
                f"{cell(runs, 'congestion_probability', 2, 100)} ({mean(runs, 'mean_hops'):.2f})"
                for runs in grouped(group, "scenario").values()
            ),
        ]
        for (router,), group in grouped(rows, "router").items()
    ]
    table(["congested slots, % (hops)", "ding9", "ding25", heavy.name], cells)
    dqns = [row for row in rows if row["scenario"] == "ding9" and row["router"] in ("sdmt", "domt")]
    print(
        "worst DQN run on ding9:",
        *(max(row[key] for row in dqns) for key in ("congestion_probability", "mean_hops")),
    )


def timings() -> None:
    """Every router and scheduler in slotted and in continuous timing, on nobel-us at load 0.9."""
    routers = [
        "ospf",
        "ecmp",
        "spray",
        "ospf-te",
        "lp-split",
        "backpressure",
        "q-routing",
        "domt",
        *PAIR,
    ]
    scenarios = [
        replace(load_scenario("nobel-us", timing=timing, load=0.9, slots=1000), name=timing)
        for timing in ("slotted", "continuous")
    ]
    rows = run(scenarios, [*routers, "sdmt"], seeds=3)
    rows += run(
        scenarios, ["ospf-te"], ["rr", "nat-ha", "med-ha", "ddqn-single", "ddqn-multi"], seeds=3
    )
    measures = ("loss_rate", 2, 100), ("mean_latency", 2, 1), ("max_latency", 0, 1)
    table(
        [
            "router",
            "scheduler",
            *(f"{s.name}: {what}" for s in scenarios for what in ("loss %", "latency", "maximum")),
        ],
        (
            [
                *policy,
                *(
                    cell(runs, *measure)
                    for runs in grouped(group, "scenario").values()
                    for measure in measures
                ),
            ]
            for policy, group in grouped(rows, "router", "scheduler").items()
        ),
    )


def knees() -> None:
    """Continuous UDP: OSPF's load at 1% loss, by bisection, and queue-aware at 1.4 times that."""
    lines = []
    for name in BACKBONES:
        low, high = 0.4, 0.8
        for _ in range(4):
            middle = (low + high) / 2
            rows = run([load_scenario(name, timing="continuous", load=middle)], ["ospf"], seeds=1)
            low, high = (middle, high) if mean(rows, "loss_rate") < 0.01 else (low, middle)
        rows = run(
            [load_scenario(name, timing="continuous", load=1.4 * high)], ["queue-aware"], seeds=2
        )
        lines.append(
            [
                name,
                f"{low:.3f} to {high:.3f}",
                f"{1.4 * high:.2f}",
                f"{100 * mean(rows, 'loss_rate'):.2f}",
                sum(row["dropped_hop_limit"] for row in rows),
            ]
        )
    table(
        [
            "network",
            "ospf's knee",
            "1.4 times its top",
            "queue-aware's loss there, %",
            "drops at the hop limit",
        ],
        lines,
    )


def delay() -> None:
    """graph-rl's queueing delay on the backbone set, against queue-aware's."""
    scenarios = [load_scenario(name, load=load) for load in (0.8, 0.95) for name in BACKBONES]
    lines, ratios = [], []
    for scenario, group in zip(
        scenarios, grouped(run(scenarios, PAIR), "scenario", "load").values(), strict=True
    ):
        number = {name: at for at, name in enumerate(scenario.network.names)}
        least = paths.distances(scenario.network, scenario.transit)

        def queueing(row: Row, number: dict[str, int] = number, least: Any = least) -> float:
            empty = sum(
                f["delivered"] * least[number[f["from"]], number[f["to"]]] for f in row["flows"]
            )
            return float(row["mean_latency"] - empty / row["delivered"])

        theirs, ours = by_router(group)
        ratios.append([queueing(a) / queueing(b) for a, b in zip(ours, theirs, strict=True)])
        both = [
            f"{factor * mean(theirs, key):.{d}f}, {factor * mean(ours, key):.{d}f}"
            for key, d, factor in (("loss_rate", 3, 100), ("p99_latency", 1, 1))
        ]
        lines.append(
            [
                scenario.name,
                scenario.load,
                f"{fmean(map(queueing, theirs)):.2f}, {fmean(map(queueing, ours)):.2f}",
                with_interval(ratios[-1], 2),
                *both,
            ]
        )
    table(["network", "load", "queueing delay", "ratio", "loss %", "p99"], lines)
    print(
        "geometric mean:",
        with_interval([geometric_mean(seed) for seed in zip(*ratios, strict=True)], 3),
    )


def bursts() -> None:
    """On/off bursts at load 0.6, with random link failures and a control delay of five slots."""
    changes: dict[str, dict[str, Any]] = {
        "traffic": {"load": 0.6, "on_off": {"on": 20, "off": 40}},
        "network": {"control_delay": 5},
        "failures": {"every": 500, "lasting": 200},
    }
    rows = run([changed(name, **changes) for name in BACKBONES], PAIR)
    groups = {name: by_router(group) for (name,), group in grouped(rows, "scenario").items()}
    ratios = [
        mean(ours, "loss_rate") / mean(theirs, "loss_rate") for theirs, ours in groups.values()
    ]
    table(
        ["loss %", *PAIR, "ratio"],
        (
            [name, *(cell(runs, "loss_rate", 3, 100) for runs in both), f"{ratio:.2f}"]
            for (name, both), ratio in zip(groups.items(), ratios, strict=True)
        ),
    )
    print(f"geometric mean: {geometric_mean(ratios):.2f}")


def zoo() -> None:
    """Loss at 0.97 of the bound: the backbone set, and twenty Zoo networks drawn by a seed."""
    folder = Path(topohub.__file__).parent / "data/topozoo"
    used = [name.removeprefix("real-") for name in REALISTIC]
    names = sorted(
        f"topozoo/{path.stem}" for path in folder.glob("*.json") if path.stem.lower() not in used
    )
    small = [name for name in names if len(topohub.get(name)["nodes"]) <= 100]
    drawn = np.random.default_rng(ZOO_SEED).choice(small, 20, replace=False).tolist()
    rows = run([load_scenario(name, load=0.97) for name in (*BACKBONES, *drawn)], PAIR)
    table(
        ["network", *(f"{router}: {what}" for what in ("loss %", "latency") for router in PAIR)],
        (
            [
                name,
                *(
                    cell(runs, key, 2, factor)
                    for key, factor in (("loss_rate", 100), ("mean_latency", 1))
                    for runs in by_router(group)
                ),
            ]
            for (name,), group in grouped(rows, "scenario").items()
        ),
    )


def udp() -> None:
    """The realistic set in continuous timing, with UDP at the bound itself."""
    routers = ["ospf", "ecmp", "ospf-te", "lp-split", *PAIR]
    rows = run(
        [load_scenario(name, timing="continuous", load=1.0, slots=1000) for name in REALISTIC],
        routers,
    )
    table(
        ["loss % (ms)", *routers],
        (
            [
                name,
                *(
                    f"{cell(runs, 'loss_rate', 2, 100)} ({mean(runs, 'mean_latency'):.1f})"
                    for runs in by_router(group)
                ),
            ]
            for (name,), group in grouped(rows, "scenario").items()
        ),
    )


def tcp() -> None:
    """The realistic set with TCP, at the first load in steps of 0.2 at which OSPF loses 5%."""
    routers, lines = ["ospf", "ecmp", "ospf-te", *PAIR], []
    for name in REALISTIC:
        # About the same number of transfers on each network.
        slots = int(np.clip(100_000 / load_scenario(name).traffic.offered, 800, 3000))
        for load in np.arange(0.8, 2.1, 0.2).round(1).tolist():
            scenario = load_scenario(name, timing="continuous", tcp="cubic", load=load, slots=slots)
            if mean(run([scenario], ["ospf"], seeds=2, backend="ns3"), "loss_rate") >= 0.05:
                break
        groups = by_router(run([scenario], routers))
        gains = [
            [
                100 * (a["goodput_mbps"] / b["goodput_mbps"] - 1)
                for a, b in zip(runs, groups[0], strict=True)
            ]
            for runs in groups
        ]
        cells = [
            f"{with_interval(gain, 0, '+')} ({mean(runs, 'mean_completion'):.0f})"
            for gain, runs in zip(gains, groups, strict=True)
        ]
        lines.append([name, load, f"{100 * mean(groups[0], 'loss_rate'):.1f}", *cells])
    table(
        ["goodput over ospf's, % (mean completion, ms)", "load", "ospf's loss %", *routers], lines
    )


STUDIES: dict[str, Callable[[], None]] = {
    study.__name__: study for study in (ding, timings, knees, delay, bursts, zoo, udp, tcp)
}


def main(studies: dict[str, Callable[[], None]]) -> None:
    for name in sys.argv[1:]:
        print(f"## {name}\n")
        studies[name]()
    for name, study in studies.items() if not sys.argv[1:] else ():
        print(f"{name}: {study.__doc__}")


if __name__ == "__main__":
    main(STUDIES)
