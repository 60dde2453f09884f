"""The results in docs/ding.md, as Markdown tables.

python -m benchmarks.ding STUDY ...    # with no study, lists them
"""

from collections.abc import Sequence
from dataclasses import replace
from statistics import geometric_mean
from typing import Any

from benchmarks.tables import BACKBONES, by_router, catalogue, cell, main, mean, run, table
from pyagent import load_scenario
from pyagent.agents.ding.recipe import BATCHED
from pyagent.report.summary import Row, grouped, with_interval
from pyagent.scenario.model import Scenario

DQNS = ("sdmt", "domt")
LENGTH: dict[str, Any] = {"load": 0.9, "warmup": 500, "slots": 1000}
CATALOGUE_SEED, MOST_ROUTERS = 2029, 40
TUNED_ON = ("topozoo/Abvt", "sndlib/nobel-germany", *(f"sndlib/{name}" for name in BACKBONES))
_PLAIN = {"least_delays": False, "timed": False, "backlogs": False, "harm": 0, "blame": 0}
STEPS: dict[str, dict[str, Any]] = {
    "shared layers": {},
    "+ least_delays": {"least_delays": True},
    "+ timed": {"timed": True},
    "+ backlogs": {"backlogs": True},
    "+ harm": {"harm": 0.3},
    "+ blame: the default": {"blame": 1},
}


def heavy_ding9() -> Scenario:
    return replace(load_scenario("ding9", load=75 / 135), name="ding9, mean 25")


def bursts() -> None:
    """Ding's routers and others on ding9, ding25, and ding9 at a mean of 25."""
    routers = ["ospf", "ecmp", "ospf-te", "path-dl", *DQNS, "queue-aware", "graph-rl"]
    scenarios = [load_scenario("ding9"), heavy_ding9(), load_scenario("ding25")]
    rows = run([replace(each, slots=2000, warmup=100, automatic=()) for each in scenarios], routers)

    def figures(runs: Sequence[Row]) -> str:
        return f"{cell(runs, 'congestion_probability', 2, 100)} ({mean(runs, 'mean_hops'):.2f})"

    table(
        ["congested slots, % (hops)", *(each.name for each in scenarios)],
        (
            [router, *map(figures, grouped(group, "scenario").values())]
            for (router,), group in grouped(rows, "router").items()
        ),
    )


def backbones() -> None:
    """Against queue-aware on the backbone set, at load 0.9."""
    _against_queue_aware(BACKBONES)


def unseen() -> None:
    """The same on ten networks from the catalogue, drawn by a seed."""
    _against_queue_aware(catalogue(CATALOGUE_SEED, 10, MOST_ROUTERS, TUNED_ON))


def _against_queue_aware(names: Sequence[str]) -> None:
    ratios: dict[str, list[float]] = {name: [] for name in DQNS}

    def line(name: str) -> list[object]:
        theirs, *ours = by_router(run([load_scenario(name, **LENGTH)], ["queue-aware", *DQNS]))
        cells: list[object] = [name, f"{mean(theirs, 'mean_latency'):.2f} ({_loss(theirs)})"]
        for router, runs in zip(DQNS, ours, strict=True):
            pairs = zip(runs, theirs, strict=True)
            by_seed = [a["mean_latency"] / b["mean_latency"] for a, b in pairs]
            ratios[router].append(geometric_mean(by_seed))
            cells.append(f"{with_interval(by_seed, 3)} ({_loss(runs)})")
        return cells

    headings = ["network", "queue-aware: latency (loss %)", *(f"{name}: ratio" for name in DQNS)]
    table(headings, map(line, names))
    print(
        "geometric means:", {name: round(geometric_mean(each), 3) for name, each in ratios.items()}
    )


def _loss(runs: Sequence[Row]) -> str:
    return f"{100 * mean(runs, 'loss_rate'):.2f}"


def steps() -> None:
    """What each change from the paper adds to domt: in the mock, with three seeds."""
    scenarios = [load_scenario("nobel-us", **LENGTH), heavy_ding9()]

    def line(label: str, router: Any, **options: Any) -> list[str]:
        rows = run(scenarios, [router], seeds=3, backend="mock", **options)
        backbone, ding9 = grouped(rows, "scenario").values()
        congestion = cell(ding9, "congestion_probability", 2, 100)
        return [
            label,
            cell(backbone, "loss_rate", 2, 100),
            cell(backbone, "mean_latency"),
            congestion,
        ]

    def lines() -> Any:
        yield line("the paper's network and reward", "domt", recipe="paper", settings=BATCHED)
        settings = _PLAIN
        for label, change in STEPS.items():
            settings = settings | change
            yield line(label, "domt", settings=settings)
        yield line("the default, untrained", "domt", settings={"rounds": 0})
        yield line("queue-aware", "queue-aware")

    table(["", "nobel-us: loss %", "latency", "ding9 at 25: congested slots %"], lines())


if __name__ == "__main__":
    main(bursts, backbones, unseen, steps)
