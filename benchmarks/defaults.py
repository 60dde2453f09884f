"""How right the default run length and scale are: the tables in docs/model.md and scenarios.md.

python -m benchmarks.defaults STUDY ...    # with no study, lists them
"""

from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import topohub

from benchmarks.tables import by_router, changed, main, mean, run, table
from pyagent import load_scenario
from pyagent.experiment.pilot import settled
from pyagent.scenario.load import bundled_names

CATALOGUE_SEED = 2027


def lengths() -> None:
    """OSPF's default loss and latency in the mock, beside a run ten times as long."""
    data = Path(topohub.__file__).parent / "data"
    catalogue = sorted(
        f"{group}/{path.stem}"
        for group in ("sndlib", "topozoo")
        for path in data.glob(f"{group}/*")
    )
    drawn = np.random.default_rng(CATALOGUE_SEED).choice(catalogue, 20, replace=False).tolist()
    names = [name for name in bundled_names() if not name.startswith("kwon")] + drawn
    headings = ["network", "warm-up", "slots", "loss %", "ten times", "latency", "ten times"]
    table(headings, map(length_line, names))


def length_line(name: str) -> list[object]:
    usual = settled(load_scenario(name))
    longer = replace(usual, warmup=10 * usual.warmup, slots=10 * usual.slots)
    both = [run([scenario], ["ospf"], backend="mock") for scenario in (usual, longer)]
    losses = [f"{100 * mean(rows, 'loss_rate'):.2f}" for rows in both]
    latencies = [f"{mean(rows, 'mean_latency'):.2f}" for rows in both]
    return [name, usual.warmup, usual.slots, *losses, *latencies]


def scales() -> None:
    """What scaling changes: real-abilene in continuous timing, at its own scale and at others."""
    udp = (scale_line(times, {}) for times in (1 / 16, 1, 4))
    tcp = (scale_line(times, {"tcp": {}, "load": 0.5}) for times in (1 / 16, 1))
    table(["loss %, latency and completion in ms", "scale", "ospf", "queue-aware"], chain(udp, tcp))


def scale_line(times: float, traffic: dict[str, Any]) -> list[object]:
    tables: dict[str, Any] = {"traffic": traffic, "run": {"timing": "continuous"}}
    scale = times * changed("real-abilene", **tables).network.scale
    scenario = changed("real-abilene", network={"slot": "1ms", "scale": scale}, **tables)
    cells = [
        f"{100 * mean(rows, 'loss_rate'):.2f}, {mean(rows, 'mean_latency'):.1f}"
        + (f", {mean(rows, 'mean_completion'):.0f}" if traffic else "")
        for rows in by_router(run([scenario], ["ospf", "queue-aware"], seeds=2))
    ]
    return ["TCP" if traffic else "UDP", f"{scale:.3f}", *cells]


if __name__ == "__main__":
    main(lengths, scales)
