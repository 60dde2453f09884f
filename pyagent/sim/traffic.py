"""The mock's traffic sources. ns3-scratch/pyagent/traffic.cc draws the same distributions."""

from collections.abc import Sequence

import numpy as np

from pyagent.arrays import Bools, Floats, Ints
from pyagent.jit import kernel
from pyagent.scenario.model import Scenario
from pyagent.sim.seeds import Stream, generator
from pyagent.sim.state import BIRTH_COLUMNS

CHUNK_TASKS = 16_384
MAX_CHUNK_SLOTS = 1024


class Sources:
    """Draws each network's tasks, a chunk of slots at a time, from that network's own seed.

    On/off flows are thinned: drawn at their peak rate, and kept while on.
    """

    def __init__(self, scenario: Scenario) -> None:
        self._scenario = scenario
        traffic = scenario.traffic
        on, off = traffic.on_off or (1.0, 0.0)
        self._duty = on / (on + off)
        self._memory = float(np.exp(-1 / on - 1 / off)) if off else 0.0
        listed = len(traffic.burst)
        self._listed_means = traffic.means[:, :listed] / self._duty
        self._cumulative = np.cumsum(traffic.means[:, listed:] / self._duty, axis=1)
        self._guides = [_guide(cumulative) for cumulative in self._cumulative]
        per_slot = traffic.means.sum(axis=1).max() / self._duty + listed + 1
        self._chunk = int(np.clip(CHUNK_TASKS / per_slot, 1, MAX_CHUNK_SLOTS))

    def reset(self, seeds: Sequence[int]) -> None:
        traffic = self._scenario.traffic
        self._networks = len(seeds)
        self._randoms = [generator(seed, Stream.TRAFFIC) for seed in seeds if traffic.is_random]
        flows = len(traffic.source) if traffic.on_off else 0
        self._last_seen = np.full((len(seeds), flows), -np.inf)
        self._was_on = np.zeros((len(seeds), flows), np.int32)

    def draw(self, start: int) -> tuple[Ints, int]:
        """The births from slot `start` on, by slot, and the slot before which they are complete."""
        traffic, slots = self._scenario.traffic, self._scenario.traffic_slots
        periods = len(traffic.means)
        period = start * periods // slots
        end = min(start + self._chunk, -(-(period + 1) * slots // periods))

        listed = traffic.arrivals[slice(*np.searchsorted(traffic.arrivals[:, 0], [start, end]))]
        nets = np.arange(self._networks, dtype=np.int32).repeat(len(listed))
        parts = [np.insert(np.tile(listed, (self._networks, 1)), 1, nets, 1)] if len(listed) else []
        parts += [self._draw_flows(net, period, start, end) for net in range(len(self._randoms))]
        if len(parts) == 1 and self._networks == 1:
            return parts[0], end
        births = np.concatenate([np.empty((0, BIRTH_COLUMNS), np.int32), *parts])
        return births.take(
            np.argsort((births[:, 0] - start).astype(np.int16), kind="stable"), 0
        ), end

    def _draw_flows(self, net: int, period: int, start: int, end: int) -> Ints:
        traffic, random = self._scenario.traffic, self._randoms[net]
        cumulative = self._cumulative[period]
        listed = random.poisson(self._listed_means[period], (end - start, len(traffic.burst)))
        # One Poisson count for the whole matrix, then a flow for each task, gives a random order.
        from_matrix = random.poisson(cumulative[-1] if len(cumulative) else 0, end - start)
        picks = random.random(from_matrix.sum())
        count = len(picks) + np.where(traffic.burst, listed > 0, listed).sum()
        births, flows = np.empty((count, BIRTH_COLUMNS), np.int32), np.empty(count, np.int32)
        guide = self._guides[period]
        _lay_out(listed, traffic.burst, from_matrix, picks, cumulative, guide, births, flows)
        births[:, 0] += start
        births[:, 1] = net
        births[:, 2], births[:, 3] = traffic.source.take(flows), traffic.destination.take(flows)
        if not traffic.on_off:
            return births
        on = random.random(count)
        seen, was_on = self._last_seen[net], self._was_on[net]
        _switch(births, flows, self._duty, self._memory, seen, was_on, on)
        return births.compress(on > 0, axis=0)


def _guide(cumulative: Floats) -> Ints:
    """Where to start the search for a uniform draw, so that it takes a step or two."""
    cells = 4 * len(cumulative)
    return cumulative.searchsorted(np.linspace(0, cumulative[-1:].sum(), cells, endpoint=False))


@kernel
def _lay_out(
    listed: Ints,
    burst: Bools,
    from_matrix: Ints,
    picks: Floats,
    cumulative: Floats,
    guide: Ints,
    births: Ints,
    flows: Ints,
) -> None:
    """Fill each task's slot, size and flow."""
    task = pick = 0
    for slot in range(len(listed)):
        for flow, packets in enumerate(listed[slot]):
            for _ in range(min(packets, 1) if burst[flow] else packets):
                births[task, 0], births[task, 4] = slot, packets if burst[flow] else 1
                flows[task] = flow
                task += 1
        for _ in range(from_matrix[slot]):
            entry = guide[int(picks[pick] * len(guide))]
            while entry + 1 < len(cumulative) and cumulative[entry] <= picks[pick] * cumulative[-1]:
                entry += 1
            births[task, 0], births[task, 4], flows[task] = slot, 1, len(burst) + entry
            task += 1
            pick += 1


@kernel
def _switch(
    births: Ints, flows: Ints, duty: float, memory: float, seen: Floats, was_on: Ints, on: Floats
) -> None:
    """Turn the uniform draws in `on` into each task's flow's state: a two-state Markov process."""
    for task, flow in enumerate(flows):
        slot = births[task, 0]
        was_on[flow] = on[task] < duty + (was_on[flow] - duty) * memory ** (slot - seen[flow])
        seen[flow], on[task] = slot, was_on[flow]
