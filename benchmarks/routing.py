"""The routers' results in docs/continuous.md, as Markdown tables.

python -m benchmarks.routing STUDY ...    # with no study, lists them
"""

from dataclasses import replace

from benchmarks.tables import cell, main, run, table
from pyagent import load_scenario
from pyagent.report.summary import grouped


def timings() -> None:
    """Routers and schedulers in slotted and in continuous timing, on nobel-us at load 0.9."""
    routers = ["ospf", "ospf-te", "lp-split", "q-routing", "queue-aware", "domt", "graph-rl"]
    scenarios = [
        replace(
            load_scenario("nobel-us", timing=timing, load=0.9, warmup=500, slots=1000), name=timing
        )
        for timing in ("slotted", "continuous")
    ]
    rows = run(scenarios, routers, seeds=3)
    rows += run(scenarios, ["ospf-te"], ["med-ha", "ddqn-multi"], seeds=3)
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


if __name__ == "__main__":
    main(timings)
