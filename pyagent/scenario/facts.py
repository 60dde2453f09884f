"""What `pyagent show` says of a scenario."""

from typing import Any

from pyagent.errors import InputError
from pyagent.scenario.bound import bound, ospf_limit
from pyagent.scenario.model import Scenario


def facts(scenario: Scenario) -> dict[str, Any]:
    network, traffic = scenario.network, scenario.traffic
    pattern = traffic.pattern(network.routers)
    if not pattern.any():
        raise InputError(f"{scenario.name}: every flow's mean is 0, so there is nothing to bound")
    most = scenario.bound or bound(network, pattern, scenario.timing)
    true_mbps = 8e-6 * network.packet_bytes / network.slot_seconds / network.scale
    return {
        "routers": network.routers,
        "links": network.links,
        "flows": len(traffic.source),
        "arrivals": len(traffic.arrivals),
        "timing": scenario.timing,
        "slots": scenario.slots,
        "slot_ms": network.slot_seconds * 1e3,
        "scale": network.scale,
        "control_delay": network.control_delay,
        "offered": float(pattern.sum()),
        "bound": most.packets,
        "offered_mbps": float(pattern.sum()) * true_mbps,
        "bound_mbps": most.packets * true_mbps,
        "bound_is_exact": most.exact,
        "bound_at_most": most.at_most,
        "load": float(pattern.sum() / most.packets),
        "limited_by": list(most.limited_by),
        "ospf_share": ospf_limit(network, pattern, scenario.timing) / most.packets,
        "assumed": list(scenario.assumed),
    }
