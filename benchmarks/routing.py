"""The routers' results in docs/policies.md and docs/continuous.md, as Markdown tables.

python -m benchmarks.routing STUDY ...    # with no study, lists them
"""

from dataclasses import replace

from benchmarks.tables import BACKBONES, cell, main, mean, run, table
from pyagent import load_scenario
from pyagent.report.summary import grouped


def ding() -> None:
    """Ding's routers and every other on ding9, ding25, and ding9 at a mean of 25."""
    routers = ["ospf", "ecmp", "ospf-te", "path-dl", "sdmt", "domt", "queue-aware", "graph-rl"]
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
        "queue-aware",
        "graph-rl",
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


if __name__ == "__main__":
    main(ding, timings, knees)
