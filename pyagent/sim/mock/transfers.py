"""A rough TCP, so that graph-rl can train on flowlets. Results never come from it.

A transfer has a window that grows with each acknowledgement and shrinks at a loss or a reordering.
Acknowledgements meet no queue, and there are no handshakes or timeouts.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pyagent import wire
from pyagent.arrays import Ints, Records
from pyagent.jit import inline, kernel
from pyagent.policy.records import DELIVERED, NONE, record
from pyagent.scenario.model import Scenario
from pyagent.seeds import Stream, generator
from pyagent.sim.state import BIRTH

INITIAL_WINDOW, DECREASE = 10, 0.7  # Cubic's
LARGEST_SIZE = 100  # times the mean; a longer transfer would outlast a training episode
# Slow start ends when packets are this late, as in HyStart.
HYSTART_SECONDS, HYSTART_WINDOW = 0.004, 16
FLOWLETS = 256  # numbers for each transfer's, which are used in turn

_TRANSFER = record(
    "start source destination packets"
    " one_way"  # the least delay, in slots
    " unsent in_flight received"
    " last_sent flowlet"
    " highest"  # the largest task number received
    " recovered"  # the slot until which the window does not shrink again
    " slow_start end",
    singles="window",
)


class Transfers:
    def __init__(self, scenario: Scenario, least_delay: Ints, seeds: Sequence[int]) -> None:
        drawn = {seed: _draw(scenario, least_delay, seed) for seed in seeds}
        self._transfers = np.zeros((len(seeds), max(map(len, drawn.values()))), _TRANSFER)
        self._transfers["start"] = scenario.traffic_slots
        for row, seed in zip(self._transfers, seeds, strict=True):
            row[: len(drawn[seed])] = drawn[seed]
        self._acks = np.zeros(
            (len(seeds), least_delay.max() + 2, self._transfers.shape[1]), np.int16
        )
        """[net, slot % its length, transfer] packets that the sender will then hear of."""
        self._births = np.empty(self._transfers["packets"].sum(), BIRTH)
        self._late = HYSTART_SECONDS / scenario.network.slot_seconds
        self._scenario = scenario

    def hear(self, finished: Records, slot: int) -> None:
        _hear(self._transfers, self._acks, finished, slot, self._late)

    def births(self, slot: int) -> Records:
        return self._births[: _send(self._transfers, self._acks, slot, self._births)]

    def records(self) -> Records:
        """[net, transfer] wire.TRANSFER, with only their starts and durations."""
        start, end = self._transfers["start"], self._transfers["end"]
        records = np.zeros(start.shape, wire.TRANSFER)
        records["start"], records["duration"] = start, np.where(end > 0, end - start, NONE)
        return records


def _draw(scenario: Scenario, least_delay: Ints, seed: int) -> Records:
    traffic, random = scenario.traffic, generator(seed, Stream.TRAFFIC)
    assert traffic.tcp
    mean, shape = traffic.tcp.mean_bytes / scenario.network.packet_bytes, traffic.tcp.shape
    # Pareto sizes have this mean once the largest are cut.
    least = mean * (shape - 1) / shape
    cut_mean = least * (shape - (least / (LARGEST_SIZE * mean)) ** (shape - 1)) / (shape - 1)
    count = random.poisson(traffic.offered / max(1, cut_mean) * scenario.traffic_slots)
    transfers = np.zeros(count, _TRANSFER)
    transfers["start"] = np.sort(random.integers(scenario.traffic_slots, size=count))
    flows = random.choice(
        len(traffic.source), count, p=traffic.always_on().means.mean(axis=0) / traffic.offered
    )
    transfers["source"], transfers["destination"] = (
        traffic.source[flows],
        traffic.destination[flows],
    )
    sizes = np.minimum(least * (1 + random.pareto(shape, count)), LARGEST_SIZE * mean)
    transfers["packets"] = transfers["unsent"] = np.ceil(sizes)
    transfers["one_way"] = least_delay[transfers["source"], transfers["destination"]]
    transfers["window"], transfers["slow_start"] = INITIAL_WINDOW, True
    return transfers


@kernel
def _hear(transfers: Records, acks: Ints, finished: Records, slot: int, late: float) -> None:
    for task in finished:
        number = task.flowlet // FLOWLETS - 1
        transfer = transfers[task.net, number]
        acks[task.net, (slot + max(1, transfer.one_way)) % acks.shape[1], number] += 1
        if task.fate != DELIVERED or task.number < transfer.highest:
            _back_off(transfer, slot, task.latency)
        if task.fate != DELIVERED:
            transfer.unsent += 1
            continue
        transfer.highest = max(transfer.highest, task.number)
        transfer.received += 1
        if transfer.received == transfer.packets:
            transfer.end = slot
        if task.latency > transfer.one_way + late and transfer.window >= HYSTART_WINDOW:
            transfer.slow_start = False


@inline
def _back_off(transfer: Any, slot: int, latency: float) -> None:
    if slot >= transfer.recovered:
        transfer.recovered = slot + latency + transfer.one_way
        transfer.window, transfer.slow_start = max(2, DECREASE * transfer.window), False


@kernel
def _send(transfers: Records, acks: Ints, slot: int, births: Records) -> int:
    """Fills `births`, and returns their number."""
    count = 0
    for net in range(len(transfers)):
        heard = acks[net, slot % acks.shape[1]]
        for number, transfer in enumerate(transfers[net]):
            if transfer.start > slot:
                break
            if not heard[number] and transfer.start < slot:
                continue
            transfer.in_flight -= heard[number]
            transfer.window += heard[number] / (1 if transfer.slow_start else transfer.window)
            heard[number] = 0
            packets = min(transfer.unsent, int(transfer.window) - transfer.in_flight)
            if packets <= 0:
                continue
            if slot - transfer.last_sent > transfer.one_way + 1:
                transfer.flowlet = (transfer.flowlet + 1) % FLOWLETS
            transfer.last_sent = slot
            transfer.unsent -= packets
            transfer.in_flight += packets
            for birth in births[count : count + packets]:
                birth.slot, birth.net, birth.size = slot, net, 1
                birth.source, birth.destination = transfer.source, transfer.destination
                birth.flowlet = FLOWLETS * (number + 1) + transfer.flowlet
            count += packets
    return count
