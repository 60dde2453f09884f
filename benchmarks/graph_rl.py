"""The results in docs/graph-rl.md, as Markdown tables.

python -m benchmarks.graph_rl STUDY ...    # with no study, lists them
"""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean, geometric_mean
from typing import Any

import numpy as np
import topohub

from benchmarks.overflow import WithFloor
from benchmarks.tables import BACKBONES, LENGTH, by_router, cell, changed, main, mean, run, table
from pyagent import load_scenario
from pyagent.report.summary import Row, grouped, with_interval
from pyagent.scenario import paths
from pyagent.scenario.load import bundled_names

REALISTIC = [name for name in bundled_names() if name.startswith("real-")]
CONTINUOUS = ("real-abilene", "real-renater2004")
PAIR = ("queue-aware", "graph-rl")
ZOO_SEED = 2028


def delay() -> None:
    """graph-rl's queueing delay on the backbone set, against queue-aware's."""
    scenarios = [
        load_scenario(name, load=load, **LENGTH) for load in (0.8, 0.95) for name in BACKBONES
    ]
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
        "run": LENGTH,
    }
    rows = run([changed(name, **changes) for name in BACKBONES], [WithFloor, "graph-rl"])
    lines, ratios = [], []
    for (name,), group in grouped(rows, "scenario").items():
        theirs, ours = by_router(group)
        loss = mean(theirs, "loss_rate")
        ratios.append(mean(ours, "loss_rate") / loss)
        shares = ratios[-1], mean(theirs, "floor") / loss, cut_off(ours) / loss
        losses = [cell(runs, "loss_rate", 3, 100) for runs in (theirs, ours)]
        lines.append([name, *losses, *(f"{share:.2f}" for share in shares)])
    table(["loss %", *PAIR, "ratio", "of which at sources", "and on failing links"], lines)
    print(f"geometric mean: {geometric_mean(ratios):.2f}")


def cut_off(runs: Sequence[Row]) -> float:
    return fmean(run["dropped_link_down"] / run["generated"] for run in runs)


def zoo() -> None:
    """In the mock, at 0.97 of the bound: the backbone set, and twenty Zoo networks."""
    folder = Path(topohub.__file__).parent / "data/topozoo"
    used = [name.removeprefix("real-") for name in REALISTIC]
    names = sorted(
        f"topozoo/{path.stem}" for path in folder.glob("*.json") if path.stem.lower() not in used
    )
    small = [name for name in names if len(topohub.get(name)["nodes"]) <= 100]
    drawn = np.random.default_rng(ZOO_SEED).choice(small, 20, replace=False).tolist()
    rows = run(
        [load_scenario(name, load=0.97, **LENGTH) for name in (*BACKBONES, *drawn)],
        PAIR,
        backend="mock",
    )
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
    """Real speeds in continuous timing, with UDP at load 0.9."""
    routers = ["ospf", "lp-split", *PAIR]
    scenarios = [
        load_scenario(name, timing="continuous", load=0.9, slots=1000) for name in CONTINUOUS
    ]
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
            for (name,), group in grouped(run(scenarios, routers, seeds=3), "scenario").items()
        ),
    )


if __name__ == "__main__":
    main(delay, bursts, zoo, udp)
