"""Scenarios as scenarios.json holds them, in this release or an earlier one."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, fields
from typing import Any

import numpy as np

from pyagent.report.summary import three_digits
from pyagent.scenario.bound import least_link_use
from pyagent.scenario.facts import describe_failures
from pyagent.scenario.model import Failures, Scenario
from pyagent.scenario.network import NEVER, Network

Saved = Mapping[str, Any]
_WHOLE = ("buffer", "origin", "target", "cost", "port_buffer")


def as_saved(scenario: Scenario) -> Saved:
    saved = asdict(scenario)
    saved["load"], saved["bound"] = saved.pop("given_load"), saved.pop("found_bound")
    network, traffic = scenario.network, scenario.traffic
    saved["traffic"]["offered"] = traffic.offered
    if len(traffic.means) > 1 and np.isfinite(network.rate).all():
        demands = (traffic.demand(network.routers, at) for at in range(len(traffic.means)))
        saved["least_link_use"] = [least_link_use(network, demand) for demand in demands]
    return saved


def network_of(saved: Saved) -> Network:
    known = {field.name for field in fields(Network)}
    keys = {key: value for key, value in saved["network"].items() if key in known}
    routers, ports = len(keys["names"]), len(keys["origin"])
    usual: dict[str, Any] = {
        "is_host": [False] * routers,
        "port_buffer": [NEVER] * ports,
        "queues": ["fifo"] * ports,
    }
    keys = usual | keys
    keys |= {key: np.array(keys[key], np.int32) for key in _WHOLE}
    keys |= {key: tuple(keys[key]) for key in ("names", "queues")}
    keys["is_host"], keys["propagation"] = np.array(keys["is_host"]), np.array(keys["propagation"])
    keys["rate"] = np.nan_to_num(np.array(keys["rate"], float), nan=np.inf, posinf=np.inf)
    if keys.get("positions") is not None:
        keys["positions"] = np.array(keys["positions"], float)
    return Network(**keys)


def described(saved: Saved) -> Iterator[str]:
    """A few lines: its size, its traffic, its failures and its run."""
    network, traffic = network_of(saved), saved["traffic"]
    mbps = 8e-6 * network.packet_bytes / network.slot_seconds / network.scale
    hosts = int(network.is_host.sum())
    nodes = f"{network.routers - hosts:,} routers" + f", {hosts:,} hosts" * bool(hosts)
    rates = network.rate[np.isfinite(network.rate)] * mbps
    speed = f"{_span(rates)} Mbit/s" if len(rates) else "unlimited capacity"
    delays = _times(network.propagation * network.slot_seconds)
    yield f"Network: {nodes} and {network.links:,} links of {speed}, with delays of {delays}."
    origin = ", as measured in the script" if saved.get("script") else ""
    yield f"Traffic: {'; '.join(_traffic(traffic, mbps, origin))}."
    failures = describe_failures(Failures(**saved["failures"]), network)
    yield f"Failures: {'; '.join(failures) or 'none'}."
    warmup = f" after a warm-up of {saved['warmup']:,}" if saved["warmup"] else ""
    scale = "at true speed" if network.scale == 1 else f"shrunk to scale {network.scale:.3g}"
    yield (
        f"Run: {saved['timing']} timing, {saved['slots']:,} slots of "
        f"{_times(np.array(network.slot_seconds))}{warmup}, {scale}."
    )
    if briefs := saved.get("assumed_briefly"):
        yield f"Assumed: {'; '.join(briefs)}."


def _traffic(traffic: Saved, mbps: float, origin: str) -> Iterator[str]:
    if flows := len(traffic["source"]):
        offered = mbps * traffic.get("offered", np.mean(traffic["means"], axis=0).sum())
        when = " at the busiest time" * (traffic.get("windows") is not None)
        yield f"{flows:,} flows, with {three_digits(offered)} Mbit/s in all{when}{origin}"
    if arrivals := len(traffic["arrivals"]):
        yield f"{arrivals:,} listed tasks"
    if (matrices := len(traffic["means"])) > 1:
        yield f"a series of {matrices:,} matrices"
    if traffic["on_off"]:
        yield "bursts that are on for {:g} slots and off for {:g}".format(*traffic["on_off"])
    if tcp := traffic["tcp"]:
        sizes = f"in transfers of {tcp['mean_bytes']:,.0f} bytes on average"
        yield f"{tcp['share']:.0%} is TCP ({tcp['congestion_control']}), {sizes}"
    if classes := traffic.get("classes"):
        yield f"classes {', '.join(each['name'] for each in classes)}"


def _span(values: Any) -> str:
    return " to ".join(dict.fromkeys(map(three_digits, (values.min(), values.max()))))


def _times(seconds: Any) -> str:
    factor, unit = (1e6, "µs") if seconds.max() < 1e-3 else (1e3, "ms")
    return f"{_span(factor * seconds)} {unit}"
