"""How right the default run length and scale are: the tables in docs/model.md and scenarios.md.

python -m benchmarks.defaults STUDY ...    # with no study, lists them
"""

from dataclasses import replace
from typing import Any

import numpy as np

from benchmarks.tables import catalogue, cell, changed, main, mean, run, table
from pyagent import limits, load_scenario
from pyagent.experiment.pilot import settled
from pyagent.report.summary import Row
from pyagent.scenario.load import bundled_names

CATALOGUE_SEED = 2028


def lengths() -> None:
    """OSPF's default loss and latency in the mock, beside a run ten times as long."""
    drawn = catalogue(CATALOGUE_SEED, 20, limits.MAX_ROUTERS, ())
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
    """What scaling changes, for OSPF on real-abilene: UDP in the mock, and TCP in ns-3."""
    headings = ["scale", "loss %", "latency (ms)"]
    table([*headings, "congested slots %"], map(udp_line, (1 / 16, 1, np.inf)))
    table([*headings, "completion (ms)"], map(tcp_line, (1 / 16, 1, 3)))


def udp_line(times: float) -> list[str]:
    # At true speed, the usual budget of packets would end the run before its buffers fill.
    rows = at_scale(times, "mock", run={"warmup": 1100, "slots": 2000} if times == np.inf else {})
    return [*scaled_figures(rows), cell(rows, "congestion_probability", 0, 100)]


def tcp_line(times: float) -> list[str]:
    rows = at_scale(times, "ns3", traffic={"tcp": {}, "load": 0.5}, run={"timing": "continuous"})
    return [*scaled_figures(rows), cell(rows, "mean_completion", 0)]


def at_scale(times: float, backend: str, **tables: dict[str, Any]) -> list[Row]:
    scale = min(1, times * changed("real-abilene", **tables).network.scale)
    scenario = changed("real-abilene", network={"slot": "1ms", "scale": scale}, **tables)
    return run([scenario], ["ospf"], seeds=4, backend=backend)


def scaled_figures(rows: list[Row]) -> list[str]:
    loss, latency = cell(rows, "loss_rate", 2, 100), cell(rows, "mean_latency", 1)
    return [f"{rows[0]['scale']:.2g}", loss, latency]


if __name__ == "__main__":
    main(lengths, scales)
