"""A run over time: its packets in each interval, and each port's use and backlog."""

from typing import Any

import numpy as np

from pyagent.arrays import Floats, Ints, Records
from pyagent.jit import inline
from pyagent.policy.records import DELIVERED, record
from pyagent.scenario.model import Scenario
from pyagent.scenario.network import NEVER
from pyagent.sim.simulator import Ending
from pyagent.sim.state import CHANGE

INTERVALS = 100  # at least, in the measured slots; and as many again for the drain
COUNTS = record(longs="generated delivered dropped tasks", floats="latency")


class Series:
    """Summed over the episodes, for the tasks born after the warm-up.

    A task counts in the interval of its birth, and again in that of its end. The last interval
    also takes all that comes later. Unless it `is_kept`, that is the only one.
    """

    def __init__(self, scenario: Scenario, is_kept: bool) -> None:
        self.scenario, self.width = scenario, max(1, scenario.slots // INTERVALS)
        self.measured = -(-scenario.slots // self.width)
        """How many intervals have traffic."""
        count = self.measured + INTERVALS if is_kept else 1
        self.counts = np.zeros(count, COUNTS)
        self.drops = np.zeros((count, scenario.network.routers + 1), np.int64)
        """[interval, router]"""
        self.edges = scenario.warmup + self.width * np.arange(count + 1)
        self.matrix_edges = np.append(scenario.matrix_starts, scenario.traffic_slots)
        wanted = np.union1d(self.edges, self.matrix_edges) if is_kept else np.empty(0)
        self.sample_slots = wanted.clip(max=NEVER).astype(np.int32)
        self.link_changes = np.empty(0, CHANGE)
        """Those that all episodes share."""
        self._sent, self._waited = np.zeros((2, len(wanted), scenario.network.ports))
        self._episodes = 0

    def end_batch(self, ending: Ending, episodes: int) -> None:
        self._episodes += episodes
        self._sent += ending.samples["sent"]
        self._waited += ending.samples["waited"]
        born = (ending.unfinished["birth"] - self.scenario.warmup) // self.width
        sizes = ending.unfinished["size"]
        np.add.at(self.counts["generated"], born.clip(max=len(self.counts) - 1), sizes)
        is_shared = self._episodes == 1 or not self.scenario.failures.every
        self.link_changes = ending.link_changes[(ending.link_changes["net"] == 0) & is_shared]

    @property
    def length(self) -> int:
        """The intervals until the last in which anything happened."""
        counts = self.counts
        active = np.flatnonzero(counts["generated"] + counts["delivered"] + counts["dropped"])
        return max(self.measured, int(active.max(initial=0)) + 1)

    def sent(self, edges: Ints) -> Floats:
        """[span, port] packets a slot, between each of these slots and the next."""
        return self._means(self._sent, edges)

    def backlog(self, edges: Ints) -> Floats:
        """[span, port] the mean of the packets that wait."""
        return self._means(self._waited, edges)

    def _means(self, totals: Floats, edges: Ints) -> Floats:
        at = totals[np.searchsorted(self.sample_slots, edges.clip(max=NEVER))]
        return np.asarray(np.diff(at, axis=0) / (self._episodes * np.diff(edges))[:, None])


@inline
def count_task(task: Any, warmup: int, per_slot: float, counts: Records, drops: Ints) -> None:
    """`per_slot` is 1 / the slots in an interval: a product is quicker than a quotient."""
    last, before = len(counts) - 1, warmup - 0.5
    counts[np.uint64(min(last, int((task.birth - before) * per_slot)))].generated += task.size
    at = np.uint64(min(last, int((task.slot - before) * per_slot)))
    if task.fate == DELIVERED:
        counts[at].delivered += task.size
        counts[at].tasks += 1
        counts[at].latency += task.latency
    else:
        counts[at].dropped += task.size
        drops[at, task.router] += task.size
