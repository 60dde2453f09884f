"""A stand-in for continuous timing that the mock can run: the same network in shorter slots.

Where a port sends at most one packet a slot, packets wait as they do in continuous timing: Poisson
traffic has M/D/1's mean wait. Tables still change once in each of the scenario's control intervals.
"""

import math
from dataclasses import replace

import numpy as np

from pyagent.scenario.model import Scenario, Tcp, Traffic
from pyagent.scenario.network import NEVER

# Beside a link's delay of this many slots, waits of less than a slot count for little.
ENOUGH_SLOTS_A_LINK = 5


def parts_of_a_slot(scenario: Scenario) -> int:
    if scenario.timing == "slotted":
        return 1
    for_rates = np.median(scenario.network.rate)
    for_delays = ENOUGH_SLOTS_A_LINK / scenario.transit.mean()
    return max(1, math.ceil(min(for_rates, for_delays) - 1e-6))


def subdivided(scenario: Scenario) -> Scenario:
    """In slotted timing. A link's delay includes the time to send a packet. TCP stays TCP."""
    if scenario.timing == "slotted":
        return scenario
    parts, network = parts_of_a_slot(scenario), scenario.network
    failures = scenario.failures

    def later(slot: int) -> int:
        return min(NEVER, slot * parts)

    network = replace(
        network.with_fifo_queues(),
        rate=network.rate / parts,
        propagation=scenario.transit * parts,
        slot_seconds=network.slot_seconds / parts,
        control_delay=network.control_delay * parts,
        control_interval=network.control_interval * parts,
    )
    traffic = _in_parts(scenario.traffic, parts)
    failures = replace(
        failures,
        outages=tuple((link, later(start), later(end)) for link, start, end in failures.outages),
        every=failures.every and failures.every * parts,
        lasting=failures.lasting * parts,
        reconvergence=later(failures.reconvergence),
    )
    # The mock's TCP knows no classes.
    has_tcp = scenario.is_mostly_tcp and traffic.is_random and not traffic.classes
    tcp = (traffic.tcp or Tcp()) if has_tcp else None
    stand_in = replace(
        scenario,
        network=network,
        traffic=traffic,
        failures=failures,
        slots=later(scenario.slots),
        warmup=later(scenario.warmup),
        drain=later(scenario.drain),
    ).slotted()
    return replace(stand_in, traffic=replace(stand_in.traffic, tcp=tcp))


def _in_parts(traffic: Traffic, parts: int) -> Traffic:
    windows, streams, earlier = traffic.windows, traffic.streams, traffic.earlier_means
    classes = [
        replace(
            each,
            deadline=each.deadline and each.deadline * parts,
            slack=each.slack and each.slack * parts,
        )
        for each in traffic.classes
    ]
    if streams:
        times = {key: getattr(streams, key) * parts for key in ("period", "offset", "deadline")}
        streams = replace(streams, **times)
    return replace(
        traffic,
        means=traffic.means * (1 / parts),
        earlier_means=None if earlier is None else earlier * (1 / parts),
        arrivals=traffic.arrivals * np.array([parts, 1, 1, 1, 1], traffic.arrivals.dtype),
        windows=None if windows is None else np.minimum(NEVER, windows.astype(np.int64) * parts),
        on_off=traffic.on_off and (traffic.on_off[0] * parts, traffic.on_off[1] * parts),
        classes=tuple(classes),
        streams=streams,
    )
