"""What `pyagent show` says of a scenario."""

from typing import Any

import numpy as np

from pyagent.arrays import Floats
from pyagent.errors import InputError
from pyagent.scenario.bound import ospf_limit
from pyagent.scenario.deadlines import senders
from pyagent.scenario.model import Failures, Scenario
from pyagent.scenario.network import NEVER, Network

MOST_OUTAGES_SAID = 5


def facts(scenario: Scenario) -> dict[str, Any]:
    network, traffic = scenario.network, scenario.traffic
    pattern = traffic.pattern(network.routers)
    if not (pattern.any() or scenario.script):
        raise InputError(f"{scenario.name}: every flow's mean is 0, so there is nothing to bound")
    true_mbps = 8e-6 * network.packet_bytes / network.slot_seconds / network.scale
    found = {
        "routers": network.routers,
        "hosts": int(network.is_host.sum()),
        "links": network.links,
        "flows": len(traffic.source) if pattern.any() else 0,
        "matrices": sum(
            len(each) for each in (traffic.means, traffic.earlier_means) if each is not None
        ),
        "arrivals": len(traffic.arrivals),
        "streams": len(traffic.streams.flow) if traffic.streams else 0,
        "classes": _classes(scenario),
        "drop_late": network.drop_late,
        "timing": scenario.timing,
        "slots": scenario.slots,
        "slot_ms": network.slot_seconds * 1e3,
        "scale": network.scale,
        "capacities_mbps": _span(network.rate[np.isfinite(network.rate)] * true_mbps),
        "delays_ms": _span(network.propagation * network.slot_seconds * 1e3),
        "control_delay": network.control_delay,
        "control_interval": network.control_interval,
        "starts_and_stops": traffic.windows is not None,
        "offered": float(pattern.sum()),
        "offered_mbps": float(pattern.sum()) * true_mbps,
        "failures": describe_failures(scenario.failures, network),
        "left_out": list(scenario.script.left_out if scenario.script else ()),
        "assumed": list(scenario.assumed),
    }
    if not (most := scenario.bound):
        return found | {"bound": None, "load": None}
    load, ospf = float(pattern.sum()), ospf_limit(network, pattern, scenario.timing)
    return found | {
        "bound": most.packets,
        "bound_mbps": most.packets * true_mbps,
        "bound_is_exact": most.exact,
        "bound_at_most": most.at_most,
        "load": load / most.packets,
        "limited_by": list(most.limited_by),
        "ospf_share": ospf / most.packets,
    }


def describe_failures(failures: Failures, network: Network) -> list[str]:
    def when(slot: int) -> str:
        return f"slot {slot:,} ({slot * network.slot_seconds:.4g} s)"

    said = []
    for link, start, repair in failures.outages[:MOST_OUTAGES_SAID]:
        ends = " and ".join(network.names[network.origin[2 * link + way]] for way in (0, 1))
        until = "for good" if repair == NEVER else f"until {when(repair)}"
        said.append(f"the link between {ends} is down from {when(start)} {until}")
    if (more := len(failures.outages) - MOST_OUTAGES_SAID) > 0:
        said.append(f"{more:,} more are listed")
    if failures.every:
        said.append(
            f"a random link fails about every {failures.every:,.0f} slots, for about "
            f"{failures.lasting:,.0f}"
        )
    return said + [f"ospf reconverges in {failures.reconvergence:,} slots"] * bool(said)


def _classes(scenario: Scenario) -> dict[str, dict[str, Any]]:
    traffic = scenario.traffic
    if traffic.flow_class is None:
        return {}
    found, slot_ms = senders(scenario), 1e3 * scenario.network.slot_seconds
    offered = np.bincount(traffic.flow_class, traffic.means.mean(axis=0), len(traffic.classes))
    timed = np.isfinite(found.deadline)
    return {
        each.name: {
            "weight": each.weight,
            "share": float(offered[at] / max(offered.sum(), 1e-300)),
            "deadlines_ms": _span(found.deadline[timed & (found.class_ == at)] * slot_ms),
        }
        for at, each in enumerate(traffic.classes)
    }


def _span(values: Floats) -> list[float] | None:
    """The least, the median and the largest."""
    return np.quantile(values, [0, 0.5, 1], method="lower").tolist() if len(values) else None
