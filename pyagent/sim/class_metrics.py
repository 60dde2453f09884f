"""Tally each class's misses and latency."""

import numpy as np

from pyagent.arrays import Floats, Ints, Records
from pyagent.jit import kernel
from pyagent.policy.records import DELIVERED, record
from pyagent.scenario.deadlines import miss_weights
from pyagent.scenario.model import Scenario

CLASS = record(
    longs="delivered dropped in_flight"  # packets
    " tasks"  # that were delivered
    " judged missed",  # tasks. One in flight at the end is judged only if it is already late.
    floats="latency max_latency",
)


class ClassMetrics:
    """Of the tasks born after the warm-up."""

    def __init__(self, scenario: Scenario, episodes: int, bins_per_slot: int) -> None:
        classes = scenario.traffic.classes
        self.counts = np.zeros((episodes, len(classes)), CLASS)
        self.histograms = np.zeros((len(classes), 0), np.int64)
        """[class, bin] delivered tasks by latency."""
        self.weights = miss_weights(scenario)
        self._warmup, self._bins_per_slot = scenario.warmup, bins_per_slot

    def add(self, finished: Records, first_episode: int, bins: int) -> None:
        """`bins` is enough for every latency."""
        if missing := bins - self.histograms.shape[1]:
            self.histograms = np.pad(self.histograms, ((0, 0), (0, missing)))
        counts = self.counts[first_episode:]
        _tally(finished, counts, self.histograms, self._bins_per_slot, self._warmup)

    def end_batch(self, unfinished: Records, first_episode: int) -> None:
        cells = first_episode + unfinished["net"], unfinished["class"]
        np.add.at(self.counts["in_flight"], cells, unfinished["size"])
        for name in "judged", "missed":
            np.add.at(self.counts[name], cells, unfinished["latency"] > unfinished["deadline"])

    @property
    def miss_rates(self) -> Floats:
        """[episode] over the classes that have deadlines, each task counted by its weight."""
        missed, judged = (self.counts[name] @ self.weights for name in ("missed", "judged"))
        return np.asarray(missed / np.maximum(judged, 1e-300))

    @property
    def miss_rate(self) -> float | None:
        missed, judged = (self.counts[name].sum(0) @ self.weights for name in ("missed", "judged"))
        return float(missed / judged) if judged else None


@kernel
def _tally(
    finished: Records, counts: Records, histograms: Ints, bins_per_slot: int, warmup: int
) -> None:
    for task in finished:
        if task.birth < warmup:
            continue
        own = counts[task.net, task["class"]]
        own.judged += 1
        own.missed += task.fate != DELIVERED or task.latency > task.deadline
        if task.fate != DELIVERED:
            own.dropped += task.size
            continue
        histograms[task["class"], int(task.latency * bins_per_slot + 0.5)] += 1
        own.delivered += task.size
        own.tasks += 1
        own.latency += task.latency
        own.max_latency = max(own.max_latency, task.latency)
