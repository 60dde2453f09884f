"""The schedulers' results that the docs quote, as Markdown tables.

python -m benchmarks.scheduling STUDY ...    # with no study, lists them
"""

from dataclasses import replace
from itertools import permutations
from typing import Any

import numpy as np

from benchmarks.tables import cell, main, mean, run, table
from pyagent import load_scenario
from pyagent.report.summary import grouped, with_interval
from pyagent.scenario.bound import ospf_limit
from pyagent.scenario.model import Scenario

AGENTS = ("ddqn-single", "ddqn-multi")
BASELINES = ("random", "random-search", "fifo", "med-ha")
UNIT = {"capacity": 1, "delay": 1, "buffer": 1000}
INSTANCE_SEED = 1000


def network(links: list[tuple[int, int]]) -> dict[str, Any]:
    return UNIT | {"links": [{"between": list(ends)} for ends in links]}


def small_instance(number: int) -> Scenario:
    """A random tree of 6 to 10 routers, with 10 to 20 packets in the first three slots."""
    random = np.random.default_rng([INSTANCE_SEED, number])
    count = int(random.integers(6, 11))
    links = [
        (int(random.integers(max(0, router - 3), router)), router) for router in range(1, count)
    ]
    arrivals = [
        dict(
            zip(
                ("slot", "from", "to"),
                (int(random.integers(3)), *random.choice(count, 2, replace=False).tolist()),
                strict=True,
            )
        )
        for _ in range(random.integers(10, 21))
    ]
    return replace(
        load_scenario({"network": network(links), "traffic": {"arrivals": arrivals}}),
        name=str(number),
    )


def uniform_flows(name: str, written: dict[str, Any]) -> Scenario:
    """Between all pairs, with OSPF's busiest link at 90%."""
    routers = load_scenario({"network": written}).network
    limit = ospf_limit(routers, 1 - np.eye(routers.routers), "slotted")
    pairs = list(permutations(routers.names, 2))
    flows = [{"from": a, "to": b, "mean": 0.9 * limit / len(pairs)} for a, b in pairs]
    scenario = load_scenario({"network": written, "traffic": {"flows": flows}}, slots=30, warmup=0)
    return replace(scenario, name=name)


def instances() -> None:
    """Twenty random instances, and twenty more on which med-ha misses the optimum."""
    candidates = [small_instance(number) for number in range(600)]
    rows = run(candidates, ["ospf"], ["med-ha", "optimal"], seeds=1, backend="mock")
    known = {
        name: (a["max_latency"], b["max_latency"])
        for (name,), (a, b) in grouped(rows, "scenario").items()
        if b["proved"]
    }
    hard = [each for each in candidates[20:] if len(set(known.get(each.name, ()))) == 2][:20]
    lines = []
    for label, chosen in ("unselected", candidates[:20]), ("med-ha misses", hard):
        groups = grouped(
            run(chosen, ["ospf"], [*BASELINES, *AGENTS], seeds=1), "scheduler"
        ).values()
        reached = [
            sum(row["max_latency"] == known[row["scenario"]][1] for row in runs) for runs in groups
        ]
        lines.append([label, len(chosen), *reached])
    table(["instances", "count", *BASELINES, *AGENTS], lines)


def flows() -> None:
    """1,000 paired episodes with random flows; the optimum on the first 100, at 1 s each."""
    grid = [(n, n + 1) for n in range(9) if n % 3 < 2] + [(n, n + 3) for n in range(6)]
    scenarios = [
        load_scenario("kwon2-random"),
        load_scenario("kwon4-random"),
        uniform_flows("line of 6", network([(n, n + 1) for n in range(5)])),
        uniform_flows("3 x 3 grid", network(grid)),
        uniform_flows("Abilene", UNIT | {"source": "sndlib/abilene"}),
    ]
    rows = run(
        [replace(each, episodes=200) for each in scenarios],
        ["ospf"],
        ["random", "fifo", "med-ha", *AGENTS],
    )
    solved = run(
        [replace(each, episodes=20) for each in scenarios],
        ["ospf"],
        ["med-ha", "optimal"],
        settings={"time_limit": 1},
    )
    lines = []
    for (name,), group in grouped(rows, "scenario").items():
        chance, fifo, heuristic, *agents = grouped(group, "scheduler").values()
        start, best = grouped(grouped(solved, "scenario")[name,], "scheduler").values()
        gap = mean(start, "mean_max_latency") - mean(best, "mean_max_latency")
        cells = []
        for runs in agents:
            changes = [
                a["mean_max_latency"] - b["mean_max_latency"]
                for a, b in zip(runs, heuristic, strict=True)
            ]
            cells.append(
                with_interval(changes, 3, "+")
                + (f" ({-np.mean(changes) / gap:.0%})" if gap else "")
            )
        lines.append(
            [
                name,
                cell(chance, "mean_max_latency"),
                cell(fifo, "mean_max_latency"),
                cell(heuristic, "mean_max_latency"),
                *cells,
                f"-{gap:.2f} ({mean(best, 'proved_share'):.0%})",
            ]
        )
    table(
        [
            "network",
            "random",
            "fifo",
            "med-ha",
            *(f"{name} less med-ha (gap closed)" for name in AGENTS),
            "optimal less med-ha (proved)",
        ],
        lines,
    )


if __name__ == "__main__":
    main(instances, flows)
