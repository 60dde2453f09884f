"""How long a run must be, as far as the scenario alone tells. docs/model.md gives the reasons.

pyagent.experiment.pilot lengthens it where queues turn out to be slow to settle.
"""

import math

import numpy as np

from pyagent import limits
from pyagent.arrays import Floats
from pyagent.errors import InputError
from pyagent.scenario import paths
from pyagent.scenario.model import Scenario, Tcp
from pyagent.scenario.network import NEVER, Network

USUAL_SLOTS, FEWEST_SLOTS = 2000, 400
USUAL_PACKETS = 600_000
WARMUP_SHARE = 0.25  # of the measured slots, at least
ROUND_TRIPS = 10
BURSTS = 10
PERIODS = 4  # of the slowest stream
FAILURES, FAILURE_SLOTS = 4, 1_000_000  # random ones, and the most slots spent waiting for them
MATRIX_SLOTS, FEWEST_MATRIX_SLOTS = 100, 10
SERIES_SLOTS, SERIES_PACKETS = 50_000, 3 * USUAL_PACKETS

TCP_ROUND_TRIPS = 30  # of the warm-up: slow start, and recovery from its overshoot
TCP_TIMEOUTS = 2.5  # the shortest ones, in the warm-up
TCP_TRANSFERS = 3000
TCP_DRAIN_SECONDS = 130  # a connection is tried for 127 s
LARGEST_TRANSFER = 1000  # times the mean
FEWEST_DRAIN_SLOTS, MOST_DRAIN_SLOTS = 10_000, 10**9


def needed_slots(scenario: Scenario) -> int:
    """The measured slots that the network's own times ask for, however many packets they hold."""
    traffic = scenario.traffic
    needed = ROUND_TRIPS * 2 * _longest_path(scenario, scenario.transit)
    if traffic.on_off:
        needed = max(needed, BURSTS * sum(traffic.on_off))
    if streams := traffic.streams:
        needed = max(needed, float((streams.offset + PERIODS * streams.period).max()))
    if every := scenario.failures.every:
        needed = max(needed, min(FAILURES * (every + scenario.failures.lasting), FAILURE_SLOTS))
    if traffic.tcp:
        needed = max(needed, 2 * _tcp_warmup(scenario))
    return math.ceil(needed)


def least_slots(scenario: Scenario) -> int:
    """The measured slots, for random traffic. They leave the listed events aside."""
    traffic = scenario.traffic
    affordable = int(USUAL_PACKETS / traffic.offered)
    usual = USUAL_SLOTS
    if traffic.tcp:
        packets = TCP_TRANSFERS * traffic.tcp.mean_bytes / scenario.network.packet_bytes
        usual = max(usual, int(min(packets / traffic.offered, 20 * SERIES_SLOTS)))
    matrices = len(traffic.means)
    each = max(FEWEST_MATRIX_SLOTS, int(SERIES_PACKETS / traffic.offered) // matrices)
    series = matrices * max(1, min(MATRIX_SLOTS, each, SERIES_SLOTS // matrices))
    return max(FEWEST_SLOTS, min(usual, affordable), needed_slots(scenario), series)


def least_warmup(scenario: Scenario) -> int:
    slots = max(WARMUP_SHARE * least_slots(scenario), 2 * scenario.network.news_age)
    return math.ceil(max(slots, _tcp_warmup(scenario) if scenario.traffic.tcp else 0))


def first_event(scenario: Scenario) -> int:
    """The slot of the first listed arrival, failure, or start or stop of a flow; or NEVER."""
    failures = [start for _, start, _ in scenario.failures.outages]
    arrivals = scenario.traffic.arrivals[:1, 0].tolist()
    return min(failures + arrivals + _flow_changes(scenario), default=NEVER)


def slots_for_events(scenario: Scenario) -> int:
    """Slots with traffic that hold each listed event, and what follows a change."""
    needed = int(scenario.traffic.arrivals[:, 0].max(initial=0)) + 1
    if changes := _link_changes(scenario):
        needed = max(needed, changes[-1] + scenario.failures.reconvergence + FEWEST_SLOTS)
    if changes := _flow_changes(scenario):
        needed = max(needed, changes[-1] + FEWEST_SLOTS)
    return needed


def check_events(scenario: Scenario) -> None:
    """Refuse a length, given by the user, that leaves out something that the scenario lists."""
    windows = scenario.traffic.windows
    listed = {
        "a link's failure or repair": _link_changes(scenario),
        "a flow's start": [] if windows is None else [int(windows[:, 0].max())],
        "an arrival": scenario.traffic.arrivals[-1:, 0].tolist(),
    }
    for what, slots in listed.items():
        if slots and slots[-1] >= scenario.traffic_slots:
            raise InputError(
                f"{scenario.name}: {what} is listed for slot {slots[-1]:,}, but the traffic ends "
                f"after {scenario.traffic_slots:,} slots; give more slots, or leave the length out"
            )
    if (matrices := len(scenario.traffic.means)) > scenario.slots:
        raise InputError(f"{scenario.name}: {matrices:,} matrices need at least as many slots")


def check_size(scenario: Scenario) -> None:
    busiest = float(scenario.traffic.means.sum(axis=1).max())
    limits.check("packets offered a slot (set a load)", busiest, limits.MAX_OFFERED)
    limits.check("slots", scenario.traffic_slots, limits.MAX_SLOTS)
    limits.check("packets offered in a run", busiest * scenario.traffic_slots, limits.MAX_TASKS)


def drain_slots(scenario: Scenario) -> int:
    """Long enough to cross the network behind full buffers, and for TCP to finish or give up."""
    network = scenario.network
    slots = 3 * _longest_path(scenario, scenario.transit + _emptying(network, network.capacity))
    if tcp := scenario.traffic.tcp:
        slots += TCP_DRAIN_SECONDS / network.slot_seconds + 10 * _tcp_warmup(scenario)
        slots += _sending(network, tcp, LARGEST_TRANSFER)
    return int(np.clip(slots, FEWEST_DRAIN_SLOTS, MOST_DRAIN_SLOTS))


def _link_changes(scenario: Scenario) -> list[int]:
    """Their slots, in order. With listed arrivals alone, they also happen during the drain."""
    outages = scenario.failures.outages if scenario.traffic.is_random else ()
    return sorted(slot for _, *both in outages for slot in both if slot != NEVER)


def _flow_changes(scenario: Scenario) -> list[int]:
    """The slots in which flows start or stop, in order."""
    windows = scenario.traffic.windows
    if windows is None:
        return []
    # A start in slot 0 counts too if the flow stops, or a warm-up could swallow that flow whole.
    changing = windows[(windows != [0, NEVER]).any(axis=1)]
    return list(np.unique(changing[changing < NEVER]).tolist())


def _tcp_warmup(scenario: Scenario) -> float:
    network = scenario.network
    queueing = float(np.median(_emptying(network, network.rate)))
    round_trip = 2 * _longest_path(scenario, scenario.transit) + queueing
    timeout = (scenario.traffic.tcp or Tcp()).min_timeout / network.slot_seconds
    return max(TCP_TIMEOUTS * timeout, TCP_ROUND_TRIPS * round_trip)


def _emptying(network: Network, rates: Floats) -> Floats:
    """[port] the slots that it takes to send its longest queue."""
    return np.asarray(network.longest_queue / rates)


def _sending(network: Network, tcp: Tcp, times_the_mean: float) -> float:
    """The slots that the slowest link takes over a transfer."""
    return float(times_the_mean * tcp.mean_bytes / network.packet_bytes / network.rate.min())


def _longest_path(scenario: Scenario, lengths: Floats) -> float:
    """Of the shortest paths that the traffic needs."""
    source, destination = scenario.traffic.source, scenario.traffic.destination
    distance = paths.distances(scenario.network, lengths)
    listed = distance[scenario.traffic.arrivals[:, 1], scenario.traffic.arrivals[:, 2]]
    return float(max(distance[source, destination].max(initial=0), listed.max(initial=0)))
