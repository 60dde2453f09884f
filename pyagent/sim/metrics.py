"""Tally finished tasks. Memory grows with the largest latency, not with the length of the run."""

import numpy as np

from pyagent.arrays import Ints, Records
from pyagent.errors import RunError
from pyagent.jit import kernel
from pyagent.policy import Observation
from pyagent.policy.records import BUFFER_FULL, DELIVERED, FATES, record
from pyagent.scenario.model import Scenario
from pyagent.scenario.network import NEVER
from pyagent.sim.class_metrics import ClassMetrics
from pyagent.sim.series import Series, count_task
from pyagent.sim.simulator import Ending

EPISODE = record(
    longs="generated delivered dropped in_flight"  # packets
    " tasks hops"  # of delivered tasks
    " timely"  # packets of any birth, delivered in the slots that count
    " later_tasks"  # delivered tasks born in the second half of those slots
    " congested last_congested last_delivery",  # slots
    floats="latency later_latency max_latency",
)
FLOW = record(longs="tasks delivered dropped", floats="latency max_latency")
CONTINUOUS_BINS_PER_SLOT = 100


class Metrics:
    """Of the tasks born after the warm-up. A flow is a source and a destination."""

    def __init__(self, scenario: Scenario, episodes: int, keeps_series: bool = False) -> None:
        network = scenario.network
        self.scenario = scenario
        self.episodes = np.zeros(episodes, EPISODE)
        self.episodes["last_congested"] = -1
        places = network.routers + 1  # the last is for a script's other nodes
        self.flows = np.zeros((places, places), FLOW)
        self.drops = np.zeros((places, len(FATES)), np.int64)
        """[router, fate] packets."""
        self.carried = np.zeros(network.ports)
        self.bins_per_slot = 1 if scenario.timing == "slotted" else CONTINUOUS_BINS_PER_SLOT
        self.histogram = np.zeros(1024, np.int64)
        """Delivered tasks by latency, rounded to the nearest bin."""
        self.classes = (
            ClassMetrics(scenario, episodes, self.bins_per_slot)
            if scenario.traffic.classes
            else None
        )
        self.series = Series(scenario, keeps_series)
        self.transfers: list[Records] = []
        self.counted_slots = 0.0
        self._first_episode = 0

    def add(self, finished: Records) -> None:
        self._add_to_totals(finished)
        if self.classes:
            self.classes.add(finished, self._first_episode, len(self.histogram))

    def _add_to_totals(self, finished: Records) -> None:
        scenario = self.scenario
        while len(finished):
            counted = _tally(
                finished,
                self.episodes[self._first_episode :],
                self.flows,
                self.drops,
                self.histogram,
                self.bins_per_slot,
                scenario.warmup,
                NEVER if scenario.script else scenario.traffic_slots,
                1 / self.series.width,
                self.series.counts,
                self.series.drops,
            )
            if counted == len(finished):
                return
            finished = finished[counted:]
            self.histogram = np.append(self.histogram, np.zeros_like(self.histogram))

    def end_batch(self, last: Observation, ending: Ending) -> None:
        ports, routers = last.ports, last.routers
        batch = self.episodes[self._first_episode :][: len(ports)]
        if self.classes:
            self.classes.end_batch(ending.unfinished, self._first_episode)
        self._first_episode += len(batch)
        batch["generated"] = routers["generated"].sum(axis=1) + ending.generated_elsewhere
        batch["in_flight"] = np.bincount(
            ending.unfinished["net"], ending.unfinished["size"], len(batch)
        )
        if (batch["generated"] != batch["delivered"] + batch["dropped"] + batch["in_flight"]).any():
            raise RunError(f"packets were not conserved: {batch}")
        self.carried += ports["carried"].sum(axis=0)
        self.counted_slots += ending.slots * len(batch)
        self.series.end_batch(ending, len(batch))
        self.transfers.append(ending.transfers)

    def total(self, field: str) -> float:
        return float(self.episodes[field].sum())

    @property
    def loss_rate(self) -> float:
        return self.total("dropped") / max(1, self.total("generated"))

    @property
    def throughput(self) -> float:
        """Packets a slot. Listed arrivals alone have no measured period but their own lifetime."""
        scenario = self.scenario
        if scenario.traffic.is_random or scenario.script:
            return self.total("timely") / self.counted_slots
        lifetimes = np.maximum(scenario.slots, self.episodes["last_delivery"] - scenario.warmup)
        return self.total("delivered") / float(lifetimes.sum())

    @property
    def latency_by_half(self) -> tuple[float, float]:
        """The mean for tasks born in each half of the measured slots; 0 where there were none."""
        tasks, latency = self.total("later_tasks"), self.total("later_latency")
        earlier = (self.total("latency") - latency) / max(1, self.total("tasks") - tasks)
        return earlier, latency / max(1, tasks)

    @property
    def congestion_probability(self) -> float:
        return self.total("congested") / self.counted_slots

    @property
    def mean_latency(self) -> float:
        return self.total("latency") / max(1, self.total("tasks"))

    @property
    def mean_max_latency(self) -> float:
        return float(self.episodes["max_latency"].mean())

    def latency_quantile(self, share: float, class_: int | None = None) -> float:
        """The least latency that this share of the delivered tasks does not exceed."""
        counts = np.cumsum(self.histogram)
        if self.classes and class_ is not None:
            counts = np.cumsum(self.classes.histograms[class_])
        return int(np.searchsorted(counts, share * counts[-1] - 1e-9)) / self.bins_per_slot


@kernel
def _tally(
    finished: Records,
    episodes: Records,
    flows: Records,
    drops: Ints,
    histogram: Ints,
    bins_per_slot: int,
    warmup: int,
    traffic_slots: int,
    intervals_per_slot: float,
    by_interval: Records,
    drops_by_interval: Ints,
) -> int:
    """Returns how many tasks it counted: it stops at one that the histogram is too short for."""
    for index, task in enumerate(finished):
        episode, flow = episodes[task.net], flows[task.source, task.destination]
        counts = warmup <= task.slot < traffic_slots
        latency_bin = int(task.latency * bins_per_slot + 0.5)
        if task.fate == DELIVERED and task.birth >= warmup and latency_bin >= len(histogram):
            return index
        if task.fate == DELIVERED and counts:
            episode.timely += task.size
        if task.fate == BUFFER_FULL and counts and task.slot != episode.last_congested:
            episode.congested += 1
            episode.last_congested = task.slot
        if task.birth < warmup:
            continue
        count_task(task, warmup, intervals_per_slot, by_interval, drops_by_interval)
        if task.fate != DELIVERED:
            episode.dropped += task.size
            flow.dropped += task.size
            drops[task.router, task.fate] += task.size
            continue
        histogram[latency_bin] += 1
        episode.hops += task.hops
        episode.tasks += 1
        episode.delivered += task.size
        episode.latency += task.latency
        episode.max_latency = max(episode.max_latency, task.latency)
        episode.last_delivery = task.slot
        if 2 * task.birth >= warmup + traffic_slots:
            episode.later_tasks += 1
            episode.later_latency += task.latency
        flow.tasks += 1
        flow.delivered += task.size
        flow.latency += task.latency
        flow.max_latency = max(flow.max_latency, task.latency)
    return len(finished)
