"""The mock's traffic sources. ns3-scratch/pyagent/traffic.cc draws the same distributions."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pyagent.arrays import Bools, Floats, Ints, Records, joined
from pyagent.jit import kernel
from pyagent.scenario.deadlines import senders
from pyagent.scenario.model import Scenario
from pyagent.scenario.network import NEVER
from pyagent.seeds import Stream, generator
from pyagent.sim.state import BIRTH

CHUNK_TASKS = 16_384
MAX_CHUNK_SLOTS = 1024
FEW_FLOWS = 64
SAME_TIME = 1e-6  # slots: a period that is due this soon before a slot falls in that slot


class Sources:
    """Draws each network's tasks, a chunk of slots at a time, from that network's own seed.

    Flows that are not always on are thinned: drawn at their peak rate, and kept while on.
    """

    def __init__(self, scenario: Scenario) -> None:
        self._scenario = scenario
        traffic = scenario.traffic
        on, off = traffic.on_off or (1.0, 0.0)
        self._duty = on / (on + off)
        self._memory = float(np.exp(-1 / on - 1 / off)) if off else 0.0
        listed = len(traffic.burst)
        self._windows = np.tile([0, NEVER], (len(traffic.source), 1))
        if traffic.windows is not None:
            self._windows[:listed] = traffic.windows
        self._senders = senders(scenario) if traffic.classes else None
        # A count for each flow in each slot is slow for many flows, so those are drawn as a
        # matrix's entries are. Only a flow of bursts needs its own count.
        singly = listed if listed <= FEW_FLOWS else len(np.trim_zeros(traffic.burst, "b"))
        self._burst = traffic.burst[:singly]
        self._listed_means = traffic.poisson_means[:, :singly] / self._duty
        self._cumulative = np.cumsum(traffic.poisson_means[:, singly:] / self._duty, axis=1)
        self._guides = [_guide(cumulative) for cumulative in self._cumulative]
        per_slot = traffic.means.sum(axis=1).max() / self._duty + singly + 1
        self._chunk = int(np.clip(CHUNK_TASKS / per_slot, 1, MAX_CHUNK_SLOTS))

    def reset(self, seeds: Sequence[int]) -> None:
        traffic = self._scenario.traffic
        # Evolution strategies give all their candidates one seed, which is then drawn once.
        self._copies = len(seeds) if len(set(seeds)) == 1 else 1
        seeds = seeds[:: self._copies]
        self._networks = len(seeds)
        self._randoms = (
            [generator(seed, Stream.TRAFFIC) for seed in seeds] if traffic.is_random else []
        )
        flows = len(traffic.source) if traffic.on_off else 0
        self._last_seen = np.full((len(seeds), flows), -np.inf)
        self._was_on = np.zeros((len(seeds), flows), np.int32)

    def draw(self, start: int) -> tuple[Records, int]:
        """The births from slot `start` on, by slot, and the slot before which they are complete."""
        births, end = self._draw(start)
        if self._copies > 1:
            births = _for_each_network(births, self._copies)
        return births, end

    def _draw(self, start: int) -> tuple[Records, int]:
        scenario = self._scenario
        traffic, slots, warmup = scenario.traffic, scenario.slots, scenario.warmup
        periods = len(traffic.means)
        period = max(0, start - warmup) * periods // slots
        end = min(start + self._chunk, warmup - (-(period + 1) * slots // periods))

        fixed = self._arrivals(start, end), self._streams(start, end)
        parts = [self._in_each_network(births) for births in fixed if len(births)]
        if self._randoms:
            parts.append(self._draw_flows(period, start, end))
        if len(parts) == 1 and self._networks == 1:
            return parts[0], end
        births = joined([np.zeros(0, BIRTH), *parts])
        return births.take(
            np.argsort((births["slot"] - start).astype(np.int16), kind="stable")
        ), end

    def _arrivals(self, start: int, end: int) -> Records:
        traffic = self._scenario.traffic
        first, last = np.searchsorted(traffic.arrivals[:, 0], [start, end])
        births = np.zeros(last - first, BIRTH)
        if len(births):
            listed = traffic.arrivals[first:last, :4]
            births["slot"], births["source"], births["destination"], births["size"] = listed.T
            self._classify(births, len(traffic.source) + np.arange(first, last))
        return births

    def _streams(self, start: int, end: int) -> Records:
        traffic = self._scenario.traffic
        if not (streams := traffic.streams):
            return np.zeros(0, BIRTH)
        # A period or two more than fall in these slots.
        first = np.maximum(0, (start - streams.offset) // streams.period - 1)
        counts = ((end - start) // streams.period).astype(int) + 4
        stream = np.repeat(np.arange(len(counts)), counts)
        turn = first[stream] + np.arange(len(stream)) - (counts.cumsum() - counts)[stream]
        slots = np.floor(streams.offset[stream] + turn * streams.period[stream] + SAME_TIME)
        starts, stops = self._windows[streams.flow[stream]].T
        kept = np.flatnonzero(
            (np.maximum(start, starts) <= slots) & (slots < np.minimum(end, stops))
        )
        kept = kept[np.argsort(slots[kept], kind="stable")]
        births, flows = np.zeros(len(kept), BIRTH), streams.flow[stream[kept]]
        births["slot"], births["size"] = slots[kept], streams.size[stream[kept]]
        births["source"], births["destination"] = traffic.source[flows], traffic.destination[flows]
        self._classify(births, flows)
        return births

    def _classify(self, births: Records, sender: Ints) -> None:
        if self._senders:
            births["class"] = self._senders.class_.take(sender)
            births["deadline"] = self._senders.deadline.take(sender)

    def _in_each_network(self, births: Records) -> Records:
        copies = joined([births] * self._networks)
        copies["net"] = np.arange(self._networks).repeat(len(births))
        return copies

    def _draw_flows(self, period: int, start: int, end: int) -> Records:
        """By network, and then by slot."""
        traffic, randoms = self._scenario.traffic, self._randoms
        means, cumulative = self._listed_means[period], self._cumulative[period]
        listed = np.zeros((len(randoms), end - start, len(means)), np.int64)
        from_matrix, picks = np.zeros(listed.shape[:2], np.int64), [np.empty(0)]
        for net, random in enumerate(randoms):
            if len(means):
                listed[net] = random.poisson(means, listed.shape[1:])
            if len(cumulative):
                # One Poisson count for the matrix, then a flow for each task, gives a random order.
                from_matrix[net] = random.poisson(cumulative[-1], end - start)
                picks.append(random.random(from_matrix[net].sum()))
        counts = from_matrix.sum(axis=1) + np.where(self._burst, listed > 0, listed).sum((1, 2))
        births = np.zeros(counts.sum(), BIRTH)
        flows = np.empty(len(births), np.int32)
        matrix = _Matrix(from_matrix, np.concatenate(picks), cumulative, self._guides[period])
        _lay_out(listed, self._burst, matrix, births, flows)
        if len(self._burst) < len(traffic.burst):
            # Within a slot, listed flows still send in their order, and before the matrix.
            rank = np.minimum(flows, len(traffic.burst))
            flows = flows[np.lexsort((rank, births["slot"], births["net"]))]
        births["slot"] += start
        births["source"] = traffic.source.take(flows)
        births["destination"] = traffic.destination.take(flows)
        self._classify(births, flows)
        if traffic.windows is not None:
            starts, stops = self._windows[flows].T
            active = (starts <= births["slot"]) & (births["slot"] < stops)
            births, flows = births.compress(active), flows.compress(active)
            counts = np.bincount(births["net"], minlength=len(randoms))
        if not traffic.on_off:
            return births
        on = np.concatenate([random.random(n) for random, n in zip(randoms, counts, strict=True)])
        _switch(births, flows, self._duty, self._memory, self._last_seen, self._was_on, on)
        return births.compress(on > 0)


def _for_each_network(births: Records, networks: int) -> Records:
    copies = births.view(f"V{BIRTH.itemsize}").repeat(networks).view(BIRTH)
    copies.reshape(-1, networks)["net"] = np.arange(networks)
    return copies


class _Matrix(NamedTuple):
    tasks: Ints
    """[net, slot]"""
    picks: Floats
    """[task] uniform draws."""
    cumulative: Floats
    guide: Ints


def _guide(cumulative: Floats) -> Ints:
    """Where to start the search for a uniform draw, so that it takes a step or two."""
    cells = 4 * len(cumulative)
    return cumulative.searchsorted(np.linspace(0, cumulative[-1:].sum(), cells, endpoint=False))


@kernel
def _lay_out(listed: Ints, burst: Bools, matrix: _Matrix, births: Records, flows: Ints) -> None:
    """Fill each task's slot, network, size and flow. `listed` is [net, slot, flow] packets."""
    cumulative, guide = matrix.cumulative, matrix.guide
    task = picked = 0
    for net in range(listed.shape[0]):
        for slot in range(listed.shape[1]):
            for flow, packets in enumerate(listed[net, slot]):
                for _ in range(min(packets, 1) if burst[flow] else packets):
                    births[task].slot, births[task].net, flows[task] = slot, net, flow
                    births[task].size = packets if burst[flow] else 1
                    task += 1
            for pick in matrix.picks[picked : picked + matrix.tasks[net, slot]]:
                entry = guide[int(pick * len(guide))]
                while entry + 1 < len(cumulative) and cumulative[entry] <= pick * cumulative[-1]:
                    entry += 1
                births[task].slot, births[task].net, flows[task] = slot, net, len(burst) + entry
                births[task].size = 1
                task += 1
            picked += matrix.tasks[net, slot]


@kernel
def _switch(
    births: Records, flows: Ints, duty: float, memory: float, seen: Floats, was_on: Ints, on: Floats
) -> None:
    """Turn the uniform draws in `on` into each task's flow's state: a two-state Markov process."""
    for task, flow in enumerate(flows):
        slot, cell = births[task].slot, (births[task].net, flow)
        was_on[cell] = on[task] < duty + (was_on[cell] - duty) * memory ** (slot - seen[cell])
        seen[cell], on[task] = slot, was_on[cell]
