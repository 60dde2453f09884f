"""Shortest paths on costs that grow with queues, link use and buffer fill. It learns nothing."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pyagent.arrays import Floats, Records
from pyagent.baselines.onward import Onward, OnwardRouter, refresh
from pyagent.jit import kernel
from pyagent.policy import Observation
from pyagent.policy.cost_tables import FAR
from pyagent.policy.records import record
from pyagent.scenario.model import Scenario


class Tuning(NamedTuple):
    """A link costs its delay, and these. `python -m benchmarks.tune` finds them."""

    own_queue: float
    """For each slot's worth of packets at the deciding router's own port."""
    own_wait: float
    """For each slot that the packet would wait there."""
    own_use: float
    """For the share of that port's capacity that was used of late, in mean link delays."""
    far_queue: float
    """For each slot's worth of packets that a port further on holds, on average."""
    far_use: float
    """For the fourth power of that port's average use, in mean link delays."""
    fill: float
    """For the square of the share of the next router's buffer that is full, likewise."""
    crowding: float
    """As in CostTable, likewise."""
    occupancy: float
    """The share of what that buffer holds, on average, that `crowding` expects to find there."""
    smoothing: float
    """The averages last this many times the age of the news and a mean link delay."""


FRESH_NEWS = Tuning(
    own_queue=0.61,
    own_wait=1.3,
    own_use=0.13,
    far_queue=2.4,
    far_use=1.3,
    fill=5.0,
    crowding=0.17,
    occupancy=0.023,
    smoothing=31,
)
STALE_NEWS = Tuning(
    own_queue=1.3,
    own_wait=1.4,
    own_use=0.2,
    far_queue=2.9,
    far_use=0.83,
    fill=9.3,
    crowding=1.1,
    occupancy=0.66,
    smoothing=8.6,
)


_TUNING = record(floats=" ".join(Tuning._fields))
_AVERAGES = record(floats="queue use fill total_sent")


class QueueAware(OnwardRouter):
    def __init__(self, scenario: Scenario) -> None:
        super().__init__(scenario)
        self.tunings = [FRESH_NEWS if self.network.has_fresh_news else STALE_NEWS]
        """One for all of a batch's networks, or one for each."""

    def reset(self, seeds: Sequence[int]) -> None:
        super().reset(seeds)
        self._transit = self.scenario.transit.astype(np.float32)
        self._averages = np.zeros((len(seeds), self.network.ports), _AVERAGES)
        self._tunings = np.resize(np.array(self.tunings, _TUNING), len(seeds))
        terms, tuning, unit = self.onward.terms, self._tunings[:, None], self.onward.unit
        terms["backlog"], terms["wait"] = tuning["own_queue"], tuning["own_wait"]
        terms["recent"], terms["memory"] = unit * tuning["own_use"], 8 * unit
        terms["u_turn"], terms["crowding"] = unit, unit * tuning["crowding"]

    def update(self, observation: Observation, elapsed: int) -> None:
        age = self.network.news_age + self.onward.unit
        known = observation.known_ports, observation.known_routers
        _update(self.onward, self._tunings, self._averages, self._transit, age, elapsed, *known)


@kernel
def _update(
    onward: Onward,
    tunings: Records,
    averages: Records,
    transit: Floats,
    age: float,
    elapsed: int,
    ports: Records,
    routers: Records,
) -> None:
    for net, tuning in enumerate(tunings):
        rate = min(1.0, elapsed / (tuning.smoothing * age))
        for index, port in enumerate(ports[net]):
            mean, costs, far = averages[net, index], onward.costs[index], routers[net, port.target]
            use = (port.total_sent - mean.total_sent) / (elapsed * port.capacity)
            mean.use, mean.total_sent = mean.use + rate * (use - mean.use), port.total_sent
            mean.queue += rate * (port.backlog / port.capacity - mean.queue)
            mean.fill += rate * (far.used / far.buffer - mean.fill)
            costs.own = transit[index] + onward.unit * tuning.fill * mean.fill**2
            busy = tuning.far_queue * mean.queue + onward.unit * tuning.far_use * mean.use**4
            costs.near = costs.far = costs.own + busy if port.up else FAR
            costs.packets = mean.use * port.capacity
            onward.terms[net, index].occupied = tuning.occupancy * mean.fill * far.buffer
        refresh(onward, net, elapsed)
