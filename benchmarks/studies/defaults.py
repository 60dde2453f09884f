"""How right the default length and scale of a run are."""

import math
from typing import Any

from benchmarks.command import changed, compare
from benchmarks.markdown import cell, mean, percent, table
from benchmarks.studies.networks import drawn
from pyagent import limits, load_scenario
from pyagent.scenario.load import bundled_names

CATALOGUE_SEED = 2028
LEAST_LOSS = 0.001  # below which a relative difference says little


def lengths() -> str:
    bundled = [name for name in bundled_names() if not name.startswith(("kwon", "factory"))]
    sets = {"bundled": bundled, "from the catalogue": drawn(CATALOGUE_SEED, 20, limits.MAX_ROUTERS)}
    lines = []
    for label, names in sets.items():
        worst = map(max, zip(*map(_differences, names), strict=True))
        lines.append([f"{len(names)} {label}", *(f"{each:.1%}" for each in worst)])
    return table(["networks", "largest difference in loss", "in latency"], lines)


def scales() -> str:
    # At true speed, the usual budget of packets would end the run before its buffers fill.
    long = {"warmup": 1100, "slots": 2000}
    tcp: dict[str, Any] = {"traffic": {"tcp": {}, "load": 0.5}, "run": {"timing": "continuous"}}
    lines = [_at_scale(1 / 16), _at_scale(1), _at_scale(math.inf, run=long)]
    lines += [_at_scale(times, **tcp) for times in (1 / 16, 1, 3)]
    figures = "loss %", "latency (ms)", "congested slots %", "completion (ms)"
    return table(["traffic", "scale", *figures], lines)


def _differences(name: str) -> tuple[float, float]:
    """In loss and in latency, from a run ten times as long."""
    usual = compare(name, ["ospf"], backend="mock")
    length = {key: 10 * usual[0][key] for key in ("warmup", "slots")}
    longer = compare(name, ["ospf"], backend="mock", **length)
    loss, latency = (
        abs(mean(usual, key) - mean(longer, key)) / max(LEAST_LOSS, mean(longer, key))
        for key in ("loss_rate", "mean_latency")
    )
    return loss, latency


def _at_scale(times: float, **tables: dict[str, Any]) -> list[str]:
    """`times` the default scale."""
    scale = min(1, times * load_scenario(changed("real-abilene", **tables)).network.scale)
    file = changed("real-abilene", network={"slot": "1ms", "scale": scale}, **tables)
    is_tcp = "traffic" in tables
    rows = compare(file, ["ospf"], seeds=4, backend="ns3" if is_tcp else "mock")
    label = f"{scale:.2g}" + ", the default" * (times == 1)
    figures = [label, percent(rows), cell(rows, "mean_latency", 1)]
    if is_tcp:
        return ["TCP", *figures, "", cell(rows, "mean_completion", 0)]
    return ["UDP", *figures, percent(rows, "congestion_probability", 0), ""]
