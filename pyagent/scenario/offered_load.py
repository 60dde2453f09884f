"""Scale the traffic to a share of the bound."""

from pyagent.errors import InputError
from pyagent.scenario.assumptions import Assumptions
from pyagent.scenario.bound import Bound, bound
from pyagent.scenario.model import Traffic
from pyagent.scenario.network import Network, Timing


def at_load(
    traffic: Traffic, load: float, network: Network, timing: Timing, assumed: Assumptions
) -> tuple[Traffic, Bound]:
    if not traffic.is_random:
        raise InputError("a load scales flows, and this scenario has none")
    if traffic.streams:
        traffic = _around_streams(traffic, load, network, timing)
    most = bound(network, traffic.demand(network.routers), timing)
    if not most.exact:
        assumed.add(
            f"the bound is approximate, as the exact LP would be slow: the load refers to "
            f"{most.packets:.4g} packets a slot, and the true bound is at most {most.at_most:.4g}",
            "an approximate bound",
        )
    factor = 1 if traffic.streams else load * most.packets / traffic.offered
    return traffic.scaled(factor), most


def _around_streams(traffic: Traffic, load: float, network: Network, timing: Timing) -> Traffic:
    """Streams keep their periods, so the pattern changes as the other flows grow."""
    from scipy.optimize import brentq  # slow to import

    def load_of(some: Traffic) -> float:
        return some.offered / bound(network, some.demand(network.routers), timing).packets

    if not traffic.poisson_means.any():
        raise InputError("a load scales flows that have a mean; streams keep their periods")
    if (least := load_of(traffic.scaled(0))) > load:
        raise InputError(f"load {load:g} is below that of the streams alone, {least:.3g}")
    most = 1.0
    while load_of(traffic.scaled(most)) < load:
        most *= 4
    factor = brentq(lambda each: load_of(traffic.scaled(each)) - load, 0, most, rtol=1e-6)
    return traffic.scaled(float(factor))
