"""A run's results: a row of plain values, and the detail that a report draws."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from pyagent.arrays import Floats
from pyagent.experiment import timeline, transfers
from pyagent.policy.records import FATES
from pyagent.scenario.deadlines import senders
from pyagent.sim.metrics import Metrics
from pyagent.sim.task_log import ELSEWHERE

Row = dict[str, Any]
RUN_KEYS = ("scenario", "load", "router", "scheduler", "seed")
"""Those that tell one run from another."""
MAX_LISTED_FLOWS = 5000
QUANTILES = (*(np.arange(2, 100, 2) / 100).tolist(), 0.99, 0.995, 0.999, 0.9999)


class Result(NamedTuple):
    row: Row
    detail: dict[str, Any]


def measures(metrics: Metrics) -> Row:
    """docs/output.md defines each key. A mean over no tasks is None."""
    tasks = metrics.total("tasks")
    flows = metrics.flows[metrics.flows["tasks"] > 0]
    latencies = flows["latency"] / flows["tasks"]
    over_delivered = {
        "mean_hops": metrics.total("hops") / max(1, tasks),
        "mean_latency": metrics.mean_latency,
        "p99_latency": metrics.latency_quantile(0.99),
        "max_latency": float(metrics.episodes["max_latency"].max()),
        "mean_max_latency": metrics.mean_max_latency,
        "jain_fairness": float(
            latencies.sum() ** 2 / max(1e-300, len(flows) * latencies @ latencies)
        ),
    }
    use = link_use(metrics)
    return {
        **{
            key: int(metrics.total(key))
            for key in ("generated", "delivered", "dropped", "in_flight")
        },
        "loss_rate": metrics.loss_rate,
        "throughput": metrics.throughput / metrics.scenario.network.scale,
        "congestion_probability": metrics.congestion_probability,
        **{key: value if tasks else None for key, value in over_delivered.items()},
        "busiest_link_use": float(use.max())
        if np.isfinite(metrics.scenario.network.rate).any()
        else None,
        "drift": _drift(metrics),
        "packet_hops": round(metrics.carried.sum()),
        **{
            f"dropped_{fate}": int(count)
            for fate, count in zip(FATES[1:], metrics.drops.sum(axis=0)[1:], strict=True)
        },
        **_class_measures(metrics),
        **transfers.measures(metrics),
        **timeline.recovery(metrics.series),
    }


def link_use(metrics: Metrics) -> Floats:
    """[port] the share of its capacity that was used; 0 where that is unlimited."""
    sent = metrics.carried / metrics.counted_slots
    return np.nan_to_num(timeline.as_use(sent, metrics.scenario.network))


def flow_rows(metrics: Metrics) -> list[Row] | None:
    names = (*metrics.scenario.network.names, ELSEWHERE)
    active = np.argwhere((metrics.flows["delivered"] > 0) | (metrics.flows["dropped"] > 0))
    if len(active) > MAX_LISTED_FLOWS:
        return None
    flows = metrics.flows[tuple(active.T)].tolist()
    return [
        {
            "from": names[source],
            "to": names[destination],
            "delivered": delivered,
            "dropped": dropped,
            "mean_latency": latency / tasks if tasks else None,
            "max_latency": largest if tasks else None,
        }
        for (source, destination), (tasks, delivered, dropped, latency, largest) in zip(
            active.tolist(), flows, strict=True
        )
    ]


def detail(metrics: Metrics, has_ports: bool, has_replay: bool) -> dict[str, Any]:
    true_rates = metrics.carried / metrics.counted_slots / metrics.scenario.network.scale
    return {
        "port_packets_per_slot": true_rates.round(4).tolist(),
        "port_use": link_use(metrics).round(4).tolist(),
        "router_drops": metrics.drops[:-1].sum(axis=1).tolist(),
        "latency_quantiles": [[share, metrics.latency_quantile(share)] for share in QUANTILES],
        "transfers": transfers.records(metrics),
        **timeline.details(metrics.series, has_ports, has_replay),
    } | ({"classes": _class_details(metrics)} if metrics.classes else {})


def _class_measures(metrics: Metrics) -> Row:
    if not metrics.classes:
        return {}
    rows = {}
    for at, each in enumerate(metrics.scenario.traffic.classes):
        counts = metrics.classes.counts[:, at]
        packets = {key: int(counts[key].sum()) for key in ("delivered", "dropped", "in_flight")}
        tasks, judged = counts["tasks"].sum(), counts["judged"].sum()
        rows[each.name] = {
            "generated": sum(packets.values()),
            **packets,
            "miss_rate": float(counts["missed"].sum() / judged) if judged else None,
            "mean_latency": float(counts["latency"].sum() / tasks) if tasks else None,
            "p99_latency": metrics.latency_quantile(0.99, at) if tasks else None,
            "max_latency": float(counts["max_latency"].max()) if tasks else None,
        }
    return {"miss_rate": metrics.classes.miss_rate, "classes": rows}


def _class_details(metrics: Metrics) -> dict[str, Any]:
    """Each one's quantiles, and the least and the largest of its flows' deadlines."""
    found, details = senders(metrics.scenario), {}
    for at, each in enumerate(metrics.scenario.traffic.classes):
        deadlines = found.deadline[(found.class_ == at) & np.isfinite(found.deadline)]
        details[each.name] = {
            "latency_quantiles": [
                [share, metrics.latency_quantile(share, at)] for share in QUANTILES
            ],
            "deadlines": [float(deadlines.min()), float(deadlines.max())]
            if len(deadlines)
            else None,
        }
    return details


def _drift(metrics: Metrics) -> float | None:
    """The relative change from the first half of the measured slots to the second.

    It is of the mean latency or, with TCP, of the number of transfers under way.
    """
    scenario = metrics.scenario
    traffic = scenario.traffic
    listed = scenario.failures.outages or len(traffic.arrivals) or len(traffic.means) > 1
    if listed or traffic.windows is not None or scenario.script or not traffic.is_random:
        return None
    earlier, later = metrics.latency_by_half
    if traffic.tcp:
        every = np.concatenate(metrics.transfers)
        start, duration = every["start"], every["duration"]
        end = np.where(duration < 0, np.inf, start + duration)
        edges = np.linspace(scenario.warmup, scenario.traffic_slots, 3)
        earlier, later = (
            float((end.clip(*half) - start.clip(*half)).sum()) for half in pairwise(edges)
        )
    return later / earlier - 1 if earlier and later else None
