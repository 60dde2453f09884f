"""Ding et al.'s Figs. 6 to 10 and 12 and Table 2, and checks of what they rest on."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from matplotlib.figure import Figure

from pyagent.agents import path_dl
from pyagent.agents.ding.recipe import BATCHED
from pyagent.experiment.comparison import plan
from pyagent.experiment.job import Job, Options
from pyagent.experiment.registry import Spec
from pyagent.files import bundled
from pyagent.policy import Router
from pyagent.report import figures, summary
from pyagent.report.page import Picture, Section
from pyagent.report.summary import Row, TextTable
from pyagent.scenario.generated import burst_scenario
from pyagent.scenario.load import load_scenario
from pyagent.scenario.model import Scenario
from pyagent.scenario.schema import read_toml

DQNS = ("sdmt", "domt")
ALL = ("ospf", "path-dl", *DQNS)
MEANS = (5, 10, 15, 20, 25)
DISCOUNTS = (0.1, 0.5, 0.9, 1.0)
READINGS = {"ε is the greedy share": 0.9, "ε is the random share": 0.1}
TIES = ("ties to L4", "ties to L5")


def jobs(quick: bool, seeds: int, backend: str) -> list[Job]:
    """Each experiment is a scenario name, by which `sections` finds its rows."""
    made: list[Job] = []
    slots = 1000 if quick else 2000

    def add(
        name: str, scenario: Scenario, routers: Sequence[str], count: int = seeds, **options: Any
    ) -> None:
        named = replace(scenario, name=name, slots=slots, automatic=("warmup",))
        made.extend(plan([named], routers, [], count, Options(backend, **options)))

    for name, greedy in READINGS.items():
        settings = {"greedy": greedy, "slots": 250, "decisions": 1500, "rounds": 6 if quick else 12}
        add(
            name,
            load_scenario("ding9"),
            DQNS,
            recipe="paper",
            settings=settings,
            train_backend=backend,
        )

    # The other figures keep the paper's state, networks and reward, but batch the updates.
    def add_dqns(name: str, scenario: Scenario, count: int = seeds, **settings: Any) -> None:
        add(name, scenario, DQNS, count, recipe="paper", settings=BATCHED | settings)

    for mean in MEANS[::2] if quick else MEANS:
        add(f"mean {mean}", _ding9(mean=mean), ALL[:2])
        add_dqns(f"mean {mean}", _ding9(mean=mean))
    for discount in DISCOUNTS[::2] if quick else DISCOUNTS:
        add_dqns(f"discount {discount}", load_scenario("ding9"), discount=discount)
    add("ding25", load_scenario("ding25"), ["ospf"])
    add_dqns("ding25", load_scenario("ding25"))
    for name in TIES:
        add(name, _ding9(by_l5=name == TIES[1]), ["ospf"])
    for number in range(3 if quick else 10):
        add(f"random {number}", burst_scenario(number), ("ospf", "ecmp", "queue-aware"), 1)
        add_dqns(f"random {number}", burst_scenario(number), 1)
    return made


def sections(rows: Sequence[Row]) -> list[Section]:
    """`rows` carry their `detail`."""

    def of(prefix: str) -> list[Row]:
        return [row for row in rows if row["scenario"].startswith(prefix)]

    def numbered(prefix: str) -> list[Row]:
        return [{**row, "x": float(row["scenario"].split()[1])} for row in of(prefix)]

    rates, congestion = numbered("mean "), ("congestion_probability", "congested slots (%)", 100)
    baselines = [row for row in of("mean 15") if row["router"] not in DQNS]
    rate_label = "mean burst at each source (packets a slot)"
    pictures = [
        Picture(
            "fig6",
            _curves(
                of("ε"), baselines, "training_congestion", "congested slots while training (%)"
            ),
            "Fig. 6: Algorithms 1 and 2, online, under both readings of ε. "
            "Level lines are the baselines.",
        ),
        Picture(
            "fig7", _lines(rates, rate_label, congestion), "Fig. 7: congestion after training."
        ),
        Picture(
            "fig8",
            _lines(rates, rate_label, ("throughput", "delivered packets a slot", 1)),
            "Fig. 8: throughput.",
        ),
        Picture(
            "fig9",
            _curves(of("ε"), [], "invalid_share", "greedy choices that were invalid (%)"),
            "Fig. 9: invalid first choices.",
        ),
        Picture(
            "fig10",
            _lines(
                numbered("discount "),
                "discount γ",
                ("mean_hops", "mean path (hops)", 1),
                ("max_latency", "longest path (hops)", 1),
            ),
            "Fig. 10: path lengths against the discount.",
        ),
        Picture(
            "fig12",
            _curves(
                [row for row in of("ding25") if row["router"] in DQNS],
                of("ding25")[:1],
                "congestion_probability",
                "congested slots in validation (%)",
            ),
            "Fig. 12: a larger, constructed network. "
            "The curves are validations in the mock; the table has the final runs.",
        ),
    ]
    by_scenario = summary.grouped(rows, "scenario").values()
    tables = [
        summary.tables(runs)[0]
        for runs in by_scenario
        if not runs[0]["scenario"].startswith("random")
    ]
    pooled = [
        {**row, "scenario": "random networks, one for each seed", "seed": row["scenario"]}
        for row in of("random ")
    ]
    return [
        Section("Figures", pictures=pictures),
        Section("Table 2", [_complexity()]),
        Section("Final runs", [*tables, *summary.tables(pooled)]),
    ]


def _ding9(mean: float = 15, by_l5: bool = False) -> Scenario:
    written = read_toml(bundled("topologies") / "ding9.toml")
    for flow in written["traffic"]["flows"]:
        flow["mean"] = mean
    if by_l5:
        written["network"]["links"].sort(key=lambda link: link["between"] != ["L2", "L5"])
    return load_scenario(written)


def _lines(rows: Sequence[Row], x_label: str, *measures: tuple[str, str, float]) -> Figure:
    figure, panels = figures.chart(*((x_label, label) for _, label, _ in measures))
    for (router,), runs in summary.grouped(rows, "router").items():
        style = figures.line_style(ALL.index(router), markers=True)
        for axes, (key, _, factor) in zip(panels, measures, strict=True):
            figures.plot_means(axes, runs, "x", key, factor, label=router, **style)
    return figures.with_legend(figure)


def _curves(learners: Sequence[Row], baselines: Sequence[Row], key: str, label: str) -> Figure:
    figure, (axes,) = figures.chart(("round of training", label))
    for (router,), runs in summary.grouped(baselines, "router").items():
        level = 100 * summary.interval([run["congestion_probability"] for run in runs])[0]
        axes.axhline(level, label=router, **figures.line_style(ALL.index(router)))
    for number, ((name, router), runs) in enumerate(
        summary.grouped(learners, "scenario", "router").items(), 2
    ):
        points = [point for run in runs for point in run["detail"]["curves"][router]]
        legend = f"{router}, {name}" if name in READINGS else router
        figures.plot_means(
            axes,
            points,
            "round",
            key,
            100,
            label=legend,
            **figures.line_style(number, markers=True),
        )
    axes.set_ylim(bottom=0)
    return figures.with_legend(figure)


def _complexity() -> TextTable:
    """By the paper's equations 23 and 24."""
    ding9, rows = load_scenario("ding9"), []
    for name in ALL[1:]:
        router = Spec.parse(name, Router).make(ding9, "paper")
        if name in DQNS:
            each = sum(
                (2 * inputs - 1) * outputs
                for inputs, outputs in pairwise(router.networks.model.sizes.tolist())
            )
        else:
            width, filters = ding9.network.routers, path_dl.FILTERS
            each = 2 * path_dl.HISTORY * width * (2 * 3**2 + 1) * filters + 2 * filters * width - 1
        count = len(router.weights)
        rows.append([name, str(count), f"{each:,}", f"{count * each:,}"])
    return TextTable(
        "Table 2: complexity on ding9",
        ["router", "networks", "FLOPs of each", "FLOPs in all"],
        1,
        rows,
    )
