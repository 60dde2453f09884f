"""Choose the slot and the scale of a network whose speeds are in bit/s (docs/scenarios.md)."""

import math
from typing import NamedTuple

import numpy as np

from pyagent.arrays import Floats
from pyagent.scenario.network import nearest

USUAL_SLOT_SECONDS = 1e-3
SHORTEST_SLOT_SECONDS = 1e-6
FEWEST_PACKETS = 4  # a slot, on the median link
FEWEST_BUFFERED = 50  # packets in a shrunk buffer: a smaller one overflows by chance alone
FEWEST_BUFFER_SLOTS = 2  # in slotted timing a buffer also holds each slot's own arrivals
ROUNDING_ERROR = 0.05
MOST_STRETCH = 2  # of the slot, for the sake of slow links


class TrueSize(NamedTuple):
    """The network as it is, before any shrinking."""

    rates: Floats
    """Packets a second, of the ports that have a speed."""
    longest_delay: float | None
    """Seconds; None unless every delay is a time."""
    buffer_seconds: float | None
    """The median buffer at its router's port rates; None unless the scenario gives one."""
    buffer_packets: float | None


class Limits(NamedTuple):
    """What the rest of the scenario asks of the choice."""

    counts_slots: bool
    """Whether it gives times as numbers of slots, which then keep their usual length."""
    slotted: bool
    largest_scale: float = 0.0
    """That which the run can afford. The default asks for the smallest that will do."""


def slot_and_scale(true: TrueSize, scale: float | None, limits: Limits) -> tuple[float, float]:
    """`scale` is the scenario's own, if it has one."""
    slowest = float(true.rates.min())
    ratios = true.rates / slowest
    fewest = _whole_packets(ratios, math.ceil(FEWEST_PACKETS / np.median(ratios)))
    if scale:
        return fewest / slowest / scale, scale

    slot = _wanted_slot(true, limits)
    at_true_speed = slowest * slot
    least_scale = FEWEST_BUFFERED / true.buffer_packets if true.buffer_packets else 0
    wanted = at_true_speed * max(least_scale, limits.largest_scale)
    packets = _whole_packets(ratios, max(fewest, int(min(wanted, at_true_speed) + 1e-9)))
    if packets < at_true_speed - 1e-9 and wanted < at_true_speed:
        return slot, packets / at_true_speed
    if not limits.slotted:
        return max(slot, fewest / slowest), 1.0
    # A slot in which the slowest link carries whole packets: a little longer, or else the nearest.
    longer = math.ceil(at_true_speed - 1e-9)
    whole = longer if longer < at_true_speed * (1 + ROUNDING_ERROR) else round(at_true_speed)
    return float(f"{_whole_packets(ratios, max(fewest, whole)) / slowest:.12g}"), 1.0


def without_slow_links(true: TrueSize, slot: float, limits: Limits) -> tuple[float, float] | None:
    """A slot and a scale for the faster half, if whole packets on the rest made `slot` much longer.

    A slow link then carries a packet every few slots.
    """
    faster = true._replace(rates=true.rates[true.rates >= np.median(true.rates)])
    finer = slot_and_scale(faster, None, limits)
    return finer if slot > MOST_STRETCH * finer[0] else None


def _wanted_slot(true: TrueSize, limits: Limits) -> float:
    """The usual one, unless that is too coarse for the delays or the buffers."""
    slot = USUAL_SLOT_SECONDS
    if true.longest_delay is not None and true.longest_delay < slot / 2 and not limits.counts_slots:
        slot = true.longest_delay
    if true.buffer_seconds and (limits.slotted or not limits.counts_slots):
        slot = min(slot, true.buffer_seconds / FEWEST_BUFFER_SLOTS)
    return max(slot, SHORTEST_SLOT_SECONDS)


def _whole_packets(ratios: Floats, least: int) -> int:
    """The slowest link's packets a slot, from `least` on, at which all links round well."""
    packets = max(1, least)
    while np.abs(nearest(ratios * packets) / (ratios * packets) - 1).max() >= ROUNDING_ERROR:
        packets += 1
    return packets
