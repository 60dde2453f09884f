"""The slots that each flow's tasks, and each listed arrival, may take."""

from typing import NamedTuple

import numpy as np

from pyagent.arrays import Bools, Floats, Ints
from pyagent.errors import InputError
from pyagent.scenario import paths
from pyagent.scenario.model import Scenario

_ROUNDING = 1e-6  # slots


class Senders(NamedTuple):
    """Each array is [flow], and then [listed arrival]."""

    source: Ints
    destination: Ints
    class_: Ints
    packet_bytes: Ints
    least_delay: Floats
    deadline: Floats
    """Slots; infinite for none. Whole in slotted timing."""


def senders(scenario: Scenario) -> Senders:
    """For a scenario with classes."""
    traffic, classes, streams = scenario.traffic, scenario.traffic.classes, scenario.traffic.streams
    assert traffic.flow_class is not None
    _, *listed, _, listed_class = traffic.arrivals.T
    source, destination = np.hstack([[traffic.source, traffic.destination], listed])
    class_ = np.concatenate([traffic.flow_class, listed_class])
    sizes = np.array([each.packet_bytes or scenario.network.packet_bytes for each in classes])
    packet_bytes = sizes[class_]
    if streams:
        packet_bytes[streams.flow] = streams.packet_bytes

    least = np.empty(len(source))
    for size in np.unique(packet_bytes).tolist():
        some = packet_bytes == size
        least[some] = _least_delays(scenario, size)[source[some], destination[some]]
    fixed, slack = np.array([(each.deadline, each.slack) for each in classes], float)[class_].T
    deadline = np.fmin(np.fmin(fixed, least + slack), np.inf)
    if streams:
        own = ~np.isnan(streams.deadline)
        deadline[streams.flow[own]] = streams.deadline[own]
    if scenario.timing == "slotted":
        deadline = np.floor(deadline + _ROUNDING)
    return Senders(source, destination, class_, packet_bytes, least, deadline)


def classes_with_deadlines(scenario: Scenario) -> Bools:
    """[class]"""
    traffic = scenario.traffic
    timed = np.array(
        [(each.deadline, each.slack) != (None, None) for each in traffic.classes], bool
    )
    if (streams := traffic.streams) and traffic.flow_class is not None:
        timed[traffic.flow_class[streams.flow[~np.isnan(streams.deadline)]]] = True
    return timed


def miss_weights(scenario: Scenario) -> Floats:
    """[class] what a miss counts for: the class's weight, or 0 if it has no deadline."""
    weights = np.array([each.weight for each in scenario.traffic.classes])
    return np.asarray(weights * classes_with_deadlines(scenario))


def check_deadlines(scenario: Scenario) -> None:
    network, classes = scenario.network, scenario.traffic.classes
    if network.drop_late and not classes_with_deadlines(scenario).any():
        raise InputError("network.drop_late: no class has a deadline or a slack")
    if not classes:
        return
    found = senders(scenario)
    shortfall = found.least_delay - found.deadline
    if not len(shortfall) or shortfall.max() <= _ROUNDING:
        return

    def span(slots: float) -> str:
        return f"{slots:.4g} slots ({1e3 * slots * network.slot_seconds:.4g} ms)"

    at = int(shortfall.argmax())
    pair = f"from {network.names[found.source[at]]} to {network.names[found.destination[at]]}"
    raise InputError(
        f"class {classes[found.class_[at]].name!r}: the deadline of {span(found.deadline[at])} is "
        f"below the least delay {pair}, {span(found.least_delay[at])}; raise it, or give a slack"
        + ". Slotted timing counts whole slots, at least one a link"
        * (scenario.timing == "slotted")
    )


def _least_delays(scenario: Scenario, packet_bytes: int) -> Floats:
    """[router, destination] for one packet."""
    network = scenario.network
    if scenario.timing == "slotted":
        return paths.distances(network, network.delay)
    sending = packet_bytes / network.packet_bytes / network.rate
    return paths.distances(network, network.propagation + sending)
