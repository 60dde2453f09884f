"""The two papers' figures, from `pyagent reproduce`, and Kwon's on instances that nobody picked."""

from collections.abc import Callable

import numpy as np

from benchmarks.command import as_file, with_out
from benchmarks.markdown import by, table
from pyagent.report.folder import Study, with_details
from pyagent.report.summary import Row, with_interval
from pyagent.reproduce import routing, scheduling

INSTANCES, INSTANCE_SEED = 20, 1000


def ding_claims() -> str:
    rows = _rows("reproduce", "routing")
    greedy, random = routing.READINGS

    def line(
        what: str, scenario: str, value: Callable[[Row], float], decimals: int = 1
    ) -> list[str]:
        routers = by("router", [row for row in rows if row["scenario"].startswith(scenario)])
        values = ([*map(value, routers.get(name, []))] for name in routing.ALL)
        return [what, *(with_interval(each, decimals) for each in values)]

    def congested(row: Row) -> float:
        return float(100 * row["congestion_probability"])

    def in_round(at: int, key: str = "training_congestion") -> Callable[[Row], float]:
        return lambda row: float(100 * row["detail"]["curves"][row["router"]][at][key])

    lines = [
        line("Fig. 6: after online training", greedy, congested),
        line("Fig. 6: in its first round", greedy, in_round(0)),
        line("Fig. 6: in its last round", greedy, in_round(-1)),
        line("The same, with ε as the random share", random, in_round(-1)),
        *(line(f"Fig. 7: at a mean of {n}", f"mean {n}", congested) for n in (15, 20, 25)),
        *(
            line(f"Fig. 8: packets a slot, at {n}", f"mean {n}", lambda row: row["throughput"])
            for n in (15, 25)
        ),
        line("Fig. 9: invalid choices in round 3, %", greedy, in_round(2, "invalid_share")),
        *(
            line(f"Fig. 10: hops at γ = {n}", f"discount {n}", lambda row: row["mean_hops"], 2)
            for n in (0.1, 0.9)
        ),
        line("Fig. 12: on ding25", "ding25", congested),
        line("ding9, with OSPF's tie to L5", routing.TIES[1], congested),
        line("Ten random networks", "random ", congested, 0),
    ]
    return table(["", *routing.ALL], lines)


def kwon_table() -> str:
    tables = scheduling.sections(_rows("reproduce", "scheduling"))[0].tables
    titles = "With the paper's recipe:", "With our recipe:"
    return "\n".join(
        f"{title}\n\n{table(each.headings, each.rows)}"
        for title, each in zip(titles, tables, strict=True)
    )


def instances() -> str:
    schedulers = "optimal", "random", "random-search", "fifo", "med-ha", *scheduling.AGENTS
    files = [_small_instance(number) for number in range(INSTANCES)]
    grid = {"scenarios": files, "routers": ["ospf"], "schedulers": schedulers, "seeds": 1}
    found = by("scheduler", _rows("sweep", as_file(grid)))
    optimal = found.pop("optimal")
    least = {row["scenario"]: row["max_latency"] for row in optimal if row["proved"]}
    reached = [
        sum(row["max_latency"] == least.get(row["scenario"]) for row in runs)
        for runs in found.values()
    ]
    return table(["optimum proved", *found], [[len(least), *reached]])


def _rows(*words: str) -> list[Row]:
    return [*with_details(Study.read(with_out(*words)[1]).results)]


def _small_instance(number: int) -> str:
    """A random tree of 6 to 10 routers, with 10 to 20 packets in the first three slots."""
    random = np.random.default_rng([INSTANCE_SEED, number])
    count = int(random.integers(6, 11))
    links = [{"between": [int(random.integers(max(0, at - 3), at)), at]} for at in range(1, count)]
    arrivals = []
    for _ in range(random.integers(10, 21)):
        slot = int(random.integers(3))
        source, destination = random.choice(count, 2, replace=False).tolist()
        arrivals.append({"slot": slot, "from": source, "to": destination})
    network = {"capacity": 1, "delay": 1, "buffer": 1000, "links": links}
    return as_file({"network": network, "traffic": {"arrivals": arrivals}})
