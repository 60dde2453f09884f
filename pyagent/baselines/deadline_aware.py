"""Shortest paths for each class, on what it would wait behind and hold up. It learns nothing."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pyagent.arrays import Floats, Records
from pyagent.baselines.class_history import CLASS_HISTORY, class_needs, remember_classes
from pyagent.baselines.onward import Onward, OnwardRouter, refresh
from pyagent.jit import kernel
from pyagent.policy import Observation
from pyagent.policy.cost_tables import FAR
from pyagent.policy.records import record
from pyagent.scenario.classes import require_classes
from pyagent.scenario.model import Scenario


class Tuning(NamedTuple):
    """A link costs its delay, and these. `python -m benchmarks.tune` finds them.

    Those for queues are for each slot's worth of packets, and the rest in mean link delays.
    """

    own_ahead: float
    """For the class and the higher ones, at the deciding router's own port."""
    own_behind: float
    """For the lower classes there, times their weight relative to this one's."""
    own_wait: float
    """For each slot that the port's whole backlog lasts."""
    own_use: float
    """For the share of that port's capacity that was used of late."""
    urgency: float
    """As in ClassCosts."""
    late: float
    far_fast_ahead: float
    """As `own_ahead`, for the short average at a port further on."""
    far_ahead: float
    """And for the long average."""
    far_behind: float
    far_use: float
    """For the fourth power of the share of the capacity that the class and the higher ones use."""
    far_late: float
    """For the class's packets that the port drops as late, as a share of its capacity."""
    fill: float
    """For the square of the share of the next router's buffer that is full."""
    fast_smoothing: float
    """The short average lasts this many times the age of the news and a mean link delay."""
    smoothing: float


FRESH_NEWS = Tuning(
    own_ahead=2,
    own_behind=1.2,
    own_wait=0.89,
    own_use=0.069,
    urgency=0.22,
    late=13,
    far_fast_ahead=1,
    far_ahead=2.1,
    far_behind=7,
    far_use=2.6,
    far_late=2.1,
    fill=0.69,
    fast_smoothing=0.5,
    smoothing=18,
)
STALE_NEWS = Tuning(
    own_ahead=2.9,
    own_behind=0.14,
    own_wait=1.9,
    own_use=0.071,
    urgency=0.11,
    late=5.7,
    far_fast_ahead=5.9,
    far_ahead=0.05,
    far_behind=8.4,
    far_use=2.9,
    far_late=0.098,
    fill=0.59,
    fast_smoothing=24,
    smoothing=6,
)

_TUNING = record(floats=" ".join(Tuning._fields))


class DeadlineAware(OnwardRouter):
    has_class_costs = True

    @classmethod
    def check(cls, scenario: Scenario) -> None:
        require_classes(scenario)

    def __init__(self, scenario: Scenario) -> None:
        super().__init__(scenario)
        self.tunings = [FRESH_NEWS if self.network.has_fresh_news else STALE_NEWS]
        """One for all of a batch's networks, or one for each."""

    def reset(self, seeds: Sequence[int]) -> None:
        super().reset(seeds)
        network, below = self.network, class_needs(self.scenario).weight_below
        self._memory = _Memory(
            np.resize(np.array(self.tunings, _TUNING), len(seeds)),
            self.scenario.transit,
            below,
            network.news_age + self.onward.unit,
            np.zeros((len(seeds), network.ports, len(below)), CLASS_HISTORY),
            np.zeros((len(seeds), network.routers)),
        )
        terms, tuning, unit = self.onward.terms, self._memory.tunings[:, None], self.onward.unit
        terms["wait"], terms["u_turn"] = tuning["own_wait"], unit
        terms["recent"], terms["memory"] = unit * tuning["own_use"], 8 * unit
        terms, tuning = self.class_terms, tuning[:, None]
        terms["ahead"], terms["behind"] = tuning["own_ahead"], tuning["own_behind"] * below[:, None]
        terms["urgency"], terms["late"] = unit * tuning["urgency"], unit * tuning["late"]
        terms["shared"] = 1

    def update(self, observation: Observation, elapsed: int) -> None:
        classes = observation.known_port_classes
        assert classes is not None
        known = observation.known_ports, classes, observation.known_routers
        _update(self.onward, self._memory, elapsed, *known)


class _Memory(NamedTuple):
    tunings: Records
    transit: Floats
    weight_below: Floats
    age: float
    history: Records
    """[net, port, class] CLASS_HISTORY"""
    fill: Floats
    """[net, router] its average."""


@kernel
def _update(
    onward: Onward,
    memory: _Memory,
    elapsed: int,
    ports: Records,
    classes: Records,
    routers: Records,
) -> None:
    for net, tuning in enumerate(memory.tunings):
        fast = min(1.0, elapsed / (tuning.fast_smoothing * memory.age))
        slow = min(1.0, elapsed / (tuning.smoothing * memory.age))
        remember_classes(memory.history[net], ports[net], classes[net], fast, slow, elapsed)
        fill = memory.fill[net]
        for at, router in enumerate(routers[net]):
            fill[at] += slow * (router.used / router.buffer - fill[at])
        for at, below in enumerate(memory.weight_below):
            for index, port in enumerate(ports[net]):
                mean, costs = memory.history[net, index, at], onward.costs[index]
                costs.own = (
                    memory.transit[index] + onward.unit * tuning.fill * fill[port.target] ** 2
                )
                busy = tuning.far_fast_ahead * mean.fast_ahead + tuning.far_ahead * mean.ahead
                busy += tuning.far_behind * below * mean.behind
                busy += onward.unit * (
                    tuning.far_use * mean.ahead_use**4 + tuning.far_late * mean.late
                )
                costs.near = costs.far = costs.own + busy if port.up else FAR
                costs.packets = mean.ahead_use * port.capacity
            refresh(onward, net * len(memory.weight_below) + at, elapsed)
