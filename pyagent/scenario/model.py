"""A resolved scenario: validated, in packets and slots, and the same for both simulators."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from pyagent.arrays import Bools, Floats, Ints
from pyagent.scenario.bound import Bound, bound
from pyagent.scenario.network import NEVER, Network, Timing, nearest
from pyagent.scenario.windows import steady_shares


@dataclass(frozen=True)
class Tcp:
    share: float = 1.0
    """The part of each flow's mean that TCP transfers carry; the rest stays UDP."""
    mean_bytes: float = 100_000
    shape: float = 1.5
    """Of the Pareto distribution of sizes."""
    congestion_control: str = "cubic"
    sizes: tuple[tuple[float, float], ...] = ()
    """In place of Pareto's: points of the cumulative distribution, as bytes and share."""
    min_timeout: float = 0.2
    """Seconds."""
    mark_at: int | None = None
    """Under dctcp, the queue at which a port marks packets, if one was given."""


@dataclass(frozen=True)
class TrafficClass:
    name: str
    deadline: float | None = None
    """The most slots that a task may take."""
    slack: float | None = None
    """In place of a deadline: the most that it may take beyond its pair's least delay."""
    weight: float = 1.0
    """Of a miss, and of the class's share under `drr` and `wfq`."""
    packet_bytes: int | None = None
    """In continuous timing, if it is not the network's."""
    dscp: tuple[int, ...] = ()
    ports: tuple[int, ...] = ()
    """A script's packet is in the first class that has its DSCP, or one of its two ports."""


@dataclass(frozen=True, eq=False)
class Streams:
    """The listed flows that are periodic. Each array is [stream]."""

    flow: Ints
    period: Floats
    """Slots."""
    offset: Floats
    size: Ints
    """Packets in each period, which form one task."""
    packet_bytes: Ints
    """In continuous timing."""
    deadline: Floats
    """Slots; NaN where its class's holds."""


@dataclass(frozen=True, eq=False)
class Traffic:
    arrivals: Ints
    """[task, 5] slot, source, destination, size and class, in order of birth."""
    source: Ints
    """[flow]: the listed flows, then a matrix's entries."""
    destination: Ints
    means: Floats
    """[period, flow] packets a slot, of the network's size. The periods share the measured slots
    equally."""
    burst: Bools
    """[listed flow] whether a slot's packets form one task."""
    windows: Ints | None = None
    """[listed flow, 2] the slots at which each starts and stops; None if all are always on."""
    on_off: tuple[float, float] | None = None
    """Mean slots on and off. A flow keeps its mean, so it is faster while on."""
    tcp: Tcp | None = None
    earlier_means: Floats | None = None
    """[period, flow] the start of a measured series: for training and tuning, never judged on."""
    classes: tuple[TrafficClass, ...] = ()
    """From the highest priority down."""
    flow_class: Ints | None = None
    """[flow]; None without classes."""
    streams: Streams | None = None

    @property
    def poisson_means(self) -> Floats:
        """`means`, with 0 for the streams."""
        if self.streams is None:
            return self.means
        return np.where(np.isin(np.arange(len(self.source)), self.streams.flow), 0, self.means)

    @cached_property
    def _steady_shares(self) -> Floats:
        """[flow]"""
        if self.windows is None:
            return np.ones(len(self.source))
        windows = np.tile([0, NEVER], (len(self.source), 1))
        windows[: len(self.windows)] = self.windows
        pairs = self.source.astype(np.int64) << 32 | self.destination
        shares = steady_shares(pairs, self.poisson_means.mean(axis=0), windows)
        if self.streams:
            shares[self.streams.flow] = 1  # their periods are fixed
        return shares

    def always_on(self) -> Traffic:
        """With no flow that starts or stops, and as much in all as at the busiest time."""
        return (
            self
            if self.windows is None
            else replace(self._times(self._steady_shares), windows=None)
        )

    @property
    def offered(self) -> float:
        """Packets a slot from the flows; at the busiest time, if they start and stop."""
        return float(self.always_on().means.mean(axis=0).sum())

    @property
    def tasks_per_slot(self) -> float:
        """From the flows."""
        in_bursts = self.always_on().means.mean(axis=0)[: len(self.burst)][self.burst]
        return float(self.offered - in_bursts.sum() - np.expm1(-in_bursts).sum())

    @property
    def is_random(self) -> bool:
        return self.offered > 0

    def demand(self, routers: int, period: int | None = None) -> Floats:
        """[source, destination] mean packets a slot from the flows, in one period or over all."""
        matrix = np.zeros((routers, routers))
        steady = self.always_on().means
        means = steady.mean(axis=0) if period is None else steady[period]
        np.add.at(matrix, (self.source, self.destination), means)
        return matrix

    def pattern(self, routers: int) -> Floats:
        """[source, destination] the flows' demand or, without flows, the arrivals' mean rate."""
        matrix = self.demand(routers)
        if not self.is_random and len(self.arrivals):
            slot, source, destination, size, _ = self.arrivals.T
            np.add.at(matrix, (source, destination), size / (slot.max() + 1))
        return matrix

    def pairs(self) -> Ints:
        """[pair, 2] each source and destination that a task can have, sorted."""
        flows = np.column_stack([self.source, self.destination])
        return np.unique(np.concatenate([flows, self.arrivals[:, 1:3]]), axis=0)

    def scaled(self, factor: float) -> Traffic:
        """With each flow but the streams this many times as fast."""
        factors = np.full(len(self.source), factor)
        if self.streams:
            factors[self.streams.flow] = 1
        return self._times(factors)

    def _times(self, factors: Floats) -> Traffic:
        earlier = None if self.earlier_means is None else self.earlier_means * factors
        return replace(self, means=self.means * factors, earlier_means=earlier)


@dataclass(frozen=True)
class Failures:
    outages: tuple[tuple[int, int, int], ...] = ()
    """Link, the slot of its failure, and the slot of its repair or NEVER."""
    every: float | None = None
    """Mean slots between random failures."""
    lasting: float = 100.0
    """Mean slots until a random failure is repaired."""
    spare_bridges: bool = True
    reconvergence: int = 50
    """Slots from a change until OSPF's tables reflect it."""


@dataclass(frozen=True)
class Script:
    """A user's own ns-3 program, and how to run it."""

    path: Path
    """A source file, a folder of them, or a program that is already built."""
    arguments: tuple[str, ...]
    cwd: Path | None
    """The folder whose files it reads by relative paths."""
    program: Path
    module: Path | None
    """The library to load into the program; None if that is linked with the module."""
    digest: str
    """Changes with the program, and with the files in `cwd`."""
    layout: str = ""
    """A digest of the nodes and links that were found in it."""
    left_out: tuple[str, ...] = ()
    """What stays with the script's own routing."""
    tcp_share: float = 0.0
    """Of its packets that carry data."""
    # The scenario's own classes are in its fingerprint.
    classes: tuple[dict[str, Any], ...] = field(default=(), repr=False)
    """As they were written, to measure it under other seeds."""


@dataclass(frozen=True, eq=False)
class Scenario:
    name: str
    network: Network
    traffic: Traffic
    failures: Failures = field(default_factory=Failures)
    timing: Timing = "slotted"
    slots: int = 2000
    """Slots with traffic that count."""
    warmup: int = 0
    """Slots with traffic before those."""
    automatic: tuple[str, ...] = ()
    """Those of "slots" and "warmup" that the user left open, and a pilot run has yet to settle."""
    steady: bool = True
    """False where it is known beforehand that the measured slots are not in a steady state."""
    drain: int = 10_000
    """The most slots that a run goes on after its traffic. What is left then is in flight."""
    episodes: int = 1
    given_load: float | None = None
    """The share of the bound that the flows were scaled to, if they were."""
    found_bound: Bound | None = None
    """Kept if it had to be found for that."""
    assumed: tuple[str, ...] = ()
    assumed_briefly: tuple[str, ...] = ()
    """Those of the assumptions that change the figures, in a few words each."""
    routers: tuple[str, ...] = ()
    """The policies that `compare` runs if it is given none."""
    schedulers: tuple[str, ...] = ()
    script: Script | None = None
    """If it is set, ns-3 runs this, and the rest of the scenario is what was measured of it."""

    @cached_property
    def bound(self) -> Bound | None:
        """The most traffic of this pattern that any routing could carry. None without traffic."""
        pattern = self.traffic.pattern(self.network.routers)
        return self.found_bound or (
            bound(self.network, pattern, self.timing) if pattern.any() else None
        )

    @property
    def load(self) -> float | None:
        """The traffic as a share of the bound."""
        if self.given_load or not self.bound:
            return self.given_load
        return float(self.traffic.pattern(self.network.routers).sum()) / self.bound.packets

    @property
    def matrix_starts(self) -> Ints:
        """[period] the slot in which each of a series' matrices takes over."""
        periods = len(self.traffic.means)
        return self.warmup - (-np.arange(periods) * self.slots // periods)

    @property
    def traffic_slots(self) -> int:
        return self.warmup + self.slots

    @property
    def queues_at_a_port(self) -> int:
        """One for each class or, without classes, for each input of the largest router."""
        return len(self.traffic.classes) or self.network.router_ports.shape[1] + 1

    @property
    def is_mostly_tcp(self) -> bool:
        tcp = self.traffic.tcp
        return (tcp.share if tcp else self.script.tcp_share if self.script else 0) >= 0.5

    @property
    def transit(self) -> Floats:
        """[port] the slots that a packet takes to cross an idle link."""
        network = self.network
        if self.timing == "slotted":
            return network.delay.astype(float)
        return network.propagation + 1 / network.rate

    def for_training(self) -> Scenario:
        """What a policy may be fitted to: steady flows, earlier matrices, no listed failure."""
        traffic = self.traffic.always_on()
        if traffic.earlier_means is not None:
            traffic = replace(traffic, means=traffic.earlier_means, earlier_means=None)
        return replace(self, traffic=traffic, failures=replace(self.failures, outages=()))

    def slotted(self) -> Scenario:
        """The nearest scenario in slotted timing, with TCP's load sent as UDP.

        Rates that are not whole stay as they are: such a port sends more in some slots than others.
        """
        network = self.network.with_fifo_queues()
        if not network.rounded and np.allclose(network.rate, nearest(network.rate), rtol=0.005):
            network = replace(network, rounded=True)
        traffic = replace(self.traffic, tcp=None)
        if (streams := traffic.streams) and self.timing == "continuous":
            # Each packet now has the network's size, so a stream of small ones sends less often.
            period = streams.size / traffic.means[0, streams.flow]
            traffic = replace(traffic, streams=replace(streams, period=period))
        return replace(self, timing="slotted", network=network, traffic=traffic, script=None)
