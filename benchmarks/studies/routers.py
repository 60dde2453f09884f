"""The learned routers against tuned heuristics, in ns-3."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from benchmarks.command import ROOT, as_file, changed, compare
from benchmarks.markdown import by, cell, mean, percent, table
from benchmarks.studies.networks import unseen
from pyagent import Scenario, load_scenario
from pyagent.report.summary import Row, grouped, with_interval
from pyagent.scenario import paths
from pyagent.scenario.load import bundled_names

UNTRAINED_GRAPH_RL = "graph-rl(rounds=0) as graph-rl untrained"
UNTRAINED_DOMT = "domt(rounds=0) as domt untrained"
GRAPH_RL = UNTRAINED_GRAPH_RL, "graph-rl"
SLOTTED = {"warmup": 1000, "slots": 2000}
CONTINUOUS = {"warmup": 600, "slots": 1200, "timing": "continuous"}

Measure = Callable[[Scenario, Row], float]


def continuous() -> str:
    files = {name: _with_equal_links(name, CONTINUOUS, control_delay=10) for name in unseen()}
    return _compared(files, ["lp-split", "queue-aware"], GRAPH_RL)


def slotted() -> str:
    files = {name: _with_equal_links(name, SLOTTED) for name in unseen()}
    return _compared(files, ["queue-aware"], [*GRAPH_RL, UNTRAINED_DOMT, "domt"])


def distances() -> str:
    abvt = {"network": {"source": "topozoo/Abvt"}, "traffic": {"load": 0.9}, "run": SLOTTED}
    own = str(ROOT / "examples/own_network.toml")
    files = {"topozoo/Abvt": as_file(abvt), "own_network.toml": own}
    return _compared(files, ["queue-aware"], GRAPH_RL)


def tcp() -> str:
    names = [name for name in bundled_names() if name.startswith("real-")]
    traffic = {"load": 0.7, "tcp": {"congestion_control": "cubic"}}
    files = {name: changed(name, traffic=traffic, run=CONTINUOUS) for name in names}
    return _compared(files, ["ospf", "queue-aware"], GRAPH_RL, _completion_ms)


def timings() -> str:
    routers = "ospf", "ospf-te", "lp-split", "queue-aware", "domt", "graph-rl"
    brief = {"load": 0.9, "warmup": 500, "slots": 1000, "seeds": 3}
    rows, headings = [], ["router", "scheduler"]
    for timing in "slotted", "continuous":
        rows += compare("nobel-us", routers, timing=timing, **brief)
        rows += compare("nobel-us", ["ospf-te"], ["med-ha", "ddqn-multi"], timing=timing, **brief)
        headings += [f"{timing}: loss %", "latency", "maximum"]
    lines = []
    for policy, both in grouped(rows, "router", "scheduler").items():
        lines.append([*policy])
        for runs in by("timing", both).values():
            lines[-1] += percent(runs), cell(runs, "mean_latency"), cell(runs, "max_latency", 0)
    return table(headings, lines)


def _with_equal_links(name: str, run: Mapping[str, object], **keys: object) -> str:
    """As in the backbone set."""
    network = {"source": name, "capacity": 4, "delay": 1, "buffer": 48} | keys
    return as_file({"network": network, "traffic": {"load": 0.9}, "run": run})


def _queueing(scenario: Scenario, row: Row) -> float:
    """Mean latency less that of the same packets on the quickest paths of an empty network."""
    number = {name: at for at, name in enumerate(scenario.network.names)}
    least = paths.distances(scenario.network, scenario.transit)
    empty = sum(f["delivered"] * least[number[f["from"]], number[f["to"]]] for f in row["flows"])
    return float(row["mean_latency"] - empty / row["delivered"])


def _completion_ms(_: Scenario, row: Row) -> float:
    return float(row["mean_completion"] * row["slot_ms"])


def _compared(
    files: Mapping[str, str],
    baselines: Sequence[str],
    learners: Sequence[str],
    measure: Measure = _queueing,
) -> str:
    """Each router's measure and loss on each network; then its ratio to each baseline."""
    lines, measured = [], []
    for name, file in files.items():
        scenario, routers = (
            load_scenario(file),
            by("router", compare(file, [*baselines, *learners])),
        )
        measured.append([[measure(scenario, row) for row in runs] for runs in routers.values()])
        losses = (100 * mean(runs, "loss_rate") for runs in routers.values())
        pairs = zip(np.mean(measured[-1], axis=1), losses, strict=True)
        lines.append([name, *(f"{value:.3g} ({loss:.2f})" for value, loss in pairs)])
    typical = np.exp(np.log(measured).mean(axis=0))  # [router, seed]
    for at, baseline in enumerate(baselines):
        ratios = [with_interval((each / typical[at]).tolist(), 2) for each in typical]
        lines.append([f"**ratio to {baseline}**", *ratios[:at], "1", *ratios[at + 1 :]])
    return table(["network", *routers], lines)
