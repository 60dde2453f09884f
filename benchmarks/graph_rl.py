"""The results in docs/graph-rl.md, as Markdown tables.

python -m benchmarks.graph_rl STUDY ...    # with no study, lists them
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice
from statistics import fmean, geometric_mean
from typing import Any

import networkx as nx

from benchmarks.overflow import WithFloor
from benchmarks.tables import (
    BACKBONES,
    LENGTH,
    by_router,
    catalogue,
    cell,
    changed,
    main,
    mean,
    run,
    table,
)
from pyagent import Scenario, load_scenario
from pyagent.files import PACKAGE
from pyagent.report.summary import Row, grouped, with_interval
from pyagent.scenario import paths
from pyagent.scenario.load import bundled_names

REALISTIC = [name for name in bundled_names() if name.startswith("real-")]
PAIR = ("queue-aware", "graph-rl")
UNTRAINED = "zero weights"
CATALOGUE_SEED, MOST_ROUTERS, UNSEEN = 2032, 35, 6
GUIDES = ("abilene", "nobel-us", "geant", "janos-us", "cost266", "abvt", "renater", "karen")
"""Networks with such names guided the design, and so are not drawn."""

Measure = Callable[[Scenario, Row], float]


def unseen() -> list[str]:
    """The first in a shuffled catalogue with no bridge: across one, routers have no choice."""

    drawn = set(GUIDES)

    def suits(name: str) -> bool:
        if any(earlier in name.lower() for earlier in drawn):
            return False
        network = load_scenario(name).network
        graph = nx.Graph(zip(network.origin.tolist(), network.target.tolist(), strict=True))
        if network.routers < 10 or nx.has_bridges(graph):
            return False
        drawn.add(name.lower().rstrip("0123456789"))  # so no network comes again from another year
        return True

    return list(islice(filter(suits, catalogue(CATALOGUE_SEED, 100, MOST_ROUTERS, ())), UNSEEN))


def with_equal_links(name: str, **changes: Any) -> Scenario:
    """As in the backbone set."""
    network = {"source": name, "capacity": 4, "delay": 1, "buffer": 48}
    return replace(load_scenario({"network": network}, **LENGTH | changes), name=name)


def queueing(scenario: Scenario, row: Row) -> float:
    """Mean latency less that of the same packets on the quickest paths of an empty network."""
    number = {name: at for at, name in enumerate(scenario.network.names)}
    least = paths.distances(scenario.network, scenario.transit)
    empty = sum(f["delivered"] * least[number[f["from"]], number[f["to"]]] for f in row["flows"])
    return float(row["mean_latency"] - empty / row["delivered"])


def compared(
    scenarios: Sequence[Scenario],
    baselines: Sequence[str],
    measure: Measure = queueing,
    with_untrained: bool = True,
    **options: Any,
) -> None:
    """Each router's measure and loss, and graph-rl's ratios to the baselines, paired by seed."""
    ratios: dict[tuple[str, str], list[list[float]]] = {}
    learners = [UNTRAINED] * with_untrained + ["graph-rl"]

    def line(scenario: Scenario) -> list[object]:
        routers = [*baselines, "graph-rl"]
        runs = dict(zip(routers, by_router(run([scenario], routers, **options)), strict=True))
        if with_untrained:
            runs[UNTRAINED] = run([scenario], ["graph-rl"], settings={"rounds": 0}, **options)
        values = {name: [measure(scenario, row) for row in rows] for name, rows in runs.items()}
        for ours in learners:
            for theirs in baselines:
                by_seed = [a / b for a, b in zip(values[ours], values[theirs], strict=True)]
                ratios.setdefault((ours, theirs), []).append(by_seed)
        return [
            scenario.name,
            *(
                f"{fmean(values[name]):.3g} ({100 * mean(runs[name], 'loss_rate'):.2f})"
                for name in (*baselines, *learners)
            ),
            *(with_interval(ratios["graph-rl", name][-1], 2) for name in baselines),
        ]

    headings = ["network", *baselines, *learners, *(f"ratio to {name}" for name in baselines)]
    table(headings, map(line, scenarios))
    for (ours, theirs), by_network in ratios.items():
        by_seed = [geometric_mean(seed) for seed in zip(*by_network, strict=True)]
        print(f"{ours} / {theirs}, geometric mean: {with_interval(by_seed, 2)}")
    print(flush=True)


def continuous() -> None:
    """Continuous timing at load 0.9, with news that is ten slots old."""
    changes = {
        "timing": "continuous",
        "load": 0.9,
        "control_delay": 10,
        "warmup": 600,
        "slots": 1200,
    }
    compared([with_equal_links(name, **changes) for name in unseen()], ["lp-split", "queue-aware"])


def slotted() -> None:
    """Slotted timing at load 0.9, with fresh news."""
    compared([with_equal_links(name, load=0.9) for name in unseen()], ["queue-aware"])


def distances() -> None:
    """Slotted timing with delays from distance, and the control delay that goes with them."""
    own = load_scenario(PACKAGE.parent / "examples/own_network.toml")
    scenarios = (
        load_scenario("topozoo/Abvt", load=0.9, **LENGTH),
        replace(own, name="own_network.toml"),
    )
    compared(scenarios, ["queue-aware"])


def tcp() -> None:
    """Mean completion in ms on the realistic set, with Cubic at load 0.7."""
    scenarios = [
        load_scenario(name, timing="continuous", tcp="cubic", load=0.7, warmup=600, slots=1200)
        for name in REALISTIC
    ]
    compared(
        scenarios,
        ["ospf", "queue-aware"],
        lambda _, row: float(row["mean_completion"] * row["slot_ms"]),
        with_untrained=False,
    )


def bursts() -> None:
    """In the mock: on/off bursts at load 0.6, random link failures and a control delay of 5."""
    changes: dict[str, dict[str, Any]] = {
        "traffic": {"load": 0.6, "on_off": {"on": 20, "off": 40}},
        "network": {"control_delay": 5},
        "failures": {"every": 500, "lasting": 200},
        "run": LENGTH,
    }
    rows = run(
        [changed(name, **changes) for name in BACKBONES], [WithFloor, "graph-rl"], backend="mock"
    )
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


if __name__ == "__main__":
    main(continuous, slotted, distances, tcp, bursts)
