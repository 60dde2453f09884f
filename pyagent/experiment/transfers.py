"""A run's TCP transfers: their totals, and each one's record."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from pyagent.arrays import Array, Floats, Records
from pyagent.scenario import paths
from pyagent.scenario.model import Scenario
from pyagent.sim.metrics import Metrics

HEADER_BYTES = 54  # PPP's, IPv4's, and TCP's with timestamps


def measures(metrics: Metrics) -> dict[str, Any]:
    scenario, measured = metrics.scenario, _measured(metrics)
    if not scenario.traffic.tcp:
        return _counts(measured) if len(measured) else {}
    seconds = metrics.counted_slots * scenario.network.slot_seconds
    timely = np.concatenate(metrics.transfers)["timely_bytes"].sum()
    start, duration = measured["start"], measured["duration"]
    # An unfinished transfer counts with the time that it had taken when the run was cut.
    times = np.where(duration < 0, scenario.traffic_slots + scenario.drain - start, duration)
    return {
        "goodput_mbps": float(8e-6 * timely / seconds / scenario.network.scale),
        **_counts(measured),
        "mean_completion": float(times.mean()) if len(times) else None,
        "p99_completion": float(np.quantile(times, 0.99, method="inverted_cdf"))
        if len(times)
        else None,
        "reordered_share": float(measured["reordered"].sum() / max(1, measured["segments"].sum())),
    }


def records(metrics: Metrics) -> dict[str, Array] | None:
    """Columns. `from` and `to` are routers' numbers. An unfinished one has no completion."""
    if not len(measured := _measured(metrics)):
        return None
    completion = np.where(measured["duration"] < 0, np.nan, measured["duration"])
    return {
        "from": measured["source"].astype(int),
        "to": measured["destination"].astype(int),
        "bytes": measured["bytes"].astype(int),
        "start": measured["start"],
        "completion": completion,
        "slowdown": (completion / ideal_completions(metrics.scenario, measured)).round(4),
        "resent": measured["resent"].astype(int),
    }


def ideal_completions(scenario: Scenario, transfers: Records) -> Floats:
    """[transfer] slots for a handshake and the data at line rate, on the quickest empty path."""
    network, ideal = scenario.network, np.full(len(transfers), np.nan)
    ends = transfers["source"].astype(int), transfers["destination"].astype(int)
    is_known = (np.maximum(*ends) < network.routers) & (ends[0] != ends[1])
    source, destination = ends[0][is_known], ends[1][is_known]
    delay, sending, slowest = _quickest_paths(scenario, source, destination)
    back = paths.distances(network, network.propagation + 1e-12)[destination, source]
    payload = network.packet_bytes - HEADER_BYTES
    data = transfers["bytes"][is_known]
    packets = (data + HEADER_BYTES * np.ceil(data / payload)) / network.packet_bytes
    first = np.minimum(1, packets)
    ideal[is_known] = 2 * delay + back + first * sending + (packets - first) * slowest
    return ideal


def _quickest_paths(scenario: Scenario, source: Array, destination: Array) -> Floats:
    """Of each pair's: its delay, and a packet's sending time on all links and on the slowest."""
    network, shape = scenario.network, (scenario.network.routers,) * 2
    backwards = sparse.csr_array((scenario.transit, (network.target, network.origin)), shape)
    _, next_hop = csgraph.dijkstra(backwards, return_predecessors=True)
    found, at = np.zeros((3, len(source))), source.copy()
    while (moves := np.flatnonzero(next_hop[destination, at] >= 0)).size:
        following = next_hop[destination[moves], at[moves]]
        port = network.port_between[at[moves], following]
        found[0, moves] += network.propagation[port]
        found[1, moves] += 1 / network.rate[port]
        found[2, moves] = np.maximum(found[2, moves], 1 / network.rate[port])
        at[moves] = following
    return found


def _measured(metrics: Metrics) -> Records:
    transfers = np.concatenate(metrics.transfers)
    return np.asarray(transfers[transfers["start"] >= metrics.scenario.warmup])


def _counts(measured: Records) -> dict[str, int]:
    return {
        "transfers": len(measured),
        "unfinished_transfers": int((measured["duration"] < 0).sum()),
        "retransmissions": int(measured["resent"].sum()),
    }
