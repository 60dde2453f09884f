"""The interface that both simulators, in both timings, stand behind."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from pyagent import wire
from pyagent.arrays import Ints, Records, frozen, read_only
from pyagent.policy import Observation, Router, Scheduler
from pyagent.policy.records import QUEUE
from pyagent.scenario import paths
from pyagent.scenario.model import Scenario
from pyagent.seeds import for_policy


class Ending(NamedTuple):
    """What is known only when the episodes are over."""

    unfinished: Records
    """FINISHED, but without a fate: the tasks in flight that were born after the warm-up."""
    slots: float
    """That were measured."""
    samples: Records
    """[sample, port] TOTALS at each of `sample_slots`, summed over the networks."""
    link_changes: Records
    """CHANGE"""
    transfers: Records = np.empty(0, wire.TRANSFER)
    generated_elsewhere: int = 0
    """Packets born at nodes of a script that are not among the routers."""


class Path(NamedTuple):
    routers: list[int]
    birth: float
    """A slot, with a fraction in continuous timing."""


class Simulator(ABC):
    max_networks = 1
    """How many episodes it can run at once."""
    observation: Observation
    over: bool
    # Set these two before a reset.
    sample_slots: Ints = np.empty(0, np.int32)
    """In order: those before which each port's totals are noted."""
    keeps_paths = False

    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self.network = scenario.network

    def reset(self, seeds: Sequence[int], router: Router, scheduler: Scheduler) -> None:
        """Begin one episode for each seed, in the simulator and in the policies."""
        for policy in router, scheduler:
            policy.reset([for_policy(seed) for seed in seeds])
        self._reset(seeds, router, scheduler)

    @abstractmethod
    def step(self, router: Router, scheduler: Scheduler) -> None:
        """Let the policies decide, and go on to the next observation."""

    @abstractmethod
    def ending(self) -> Ending: ...

    @abstractmethod
    def take_paths(self, tasks: Records) -> list[Path]:
        """With `keeps_paths`, call it for each observation's `finished`, and for `unfinished`."""

    def close(self) -> None:  # noqa: B027 - the mock holds nothing
        """Release the simulator's process."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @abstractmethod
    def _reset(self, seeds: Sequence[int], router: Router, scheduler: Scheduler) -> None:
        """Set up for what these policies need, and run to the first observation."""

    @abstractmethod
    def _held(self) -> Ints:
        """See Observation.held."""

    def _begin(self, ports: Records, routers: Records, port_classes: Records | None) -> None:
        """These are the arrays that the simulator keeps up to date."""
        self._converged_up = np.ones(ports.shape, bool)
        self._views = tuple(map(read_only, (ports, routers, self._converged_up)))
        self._class_view = None if port_classes is None else read_only(port_classes)
        self._convergences = 0
        self._convergences_due: deque[tuple[int, int]] = deque()
        self._history: deque[tuple[int, Records, Records, Records | None]] = deque()
        self._next_news = 0
        if not self.network.has_fresh_news:
            self._remember(-self.network.control_interval)

    def _expect_convergence(self, change: int, net: int) -> None:
        """A link changes in this slot. Changes must be told in order."""
        self._convergences_due.append((change + self.scenario.failures.reconvergence, net))

    def _converge(self, slot: int) -> list[int]:
        """The networks in which OSPF has just reconverged."""
        nets = []
        while self._convergences_due and self._convergences_due[0][0] <= slot:
            _, net = self._convergences_due.popleft()
            self._converged_up[net] = self._views[0]["up"][net]
            self._convergences += 1
            nets.append(net)
        return nets

    def _remember(self, slot: int) -> None:
        ports, routers, _ = self._views
        classes = None if self._class_view is None else frozen(self._class_view)
        self._history.append((slot, frozen(ports), frozen(routers), classes))

    def _news(self, slot: int) -> tuple[Records, Records, Records | None]:
        """Routers report once in each control interval. A report takes the control delay."""
        network = self.network
        if slot >= self._next_news:
            self._next_news = slot + network.control_interval
            self._remember(slot)
            # A slot that was skipped, as no packet moved in it, looked like the next one.
            while self._history[0][0] <= slot - network.control_delay - network.control_interval:
                self._history.popleft()
        return self._history[0][1:]

    def _observe(self, slot: int, tasks: Records, finished: Records) -> None:
        """`tasks` and `finished` become read-only."""
        ports, routers, converged_up = self._views
        classes = self._class_view
        known_ports, known_routers, known_classes = (
            self._news(slot) if self._history else (ports, routers, classes)
        )
        tasks.setflags(write=False)
        finished.setflags(write=False)
        self.observation = Observation(
            slot,
            tasks,
            finished,
            ports,
            routers,
            known_ports,
            known_routers,
            converged_up,
            self._convergences,
            self._held,
            classes,
            known_classes,
        )

    def _empty_queues(self, choices: int) -> Records:
        return np.zeros((choices, self.scenario.queues_at_a_port), QUEUE)

    @cached_property
    def least_delay(self) -> Ints:
        return paths.least_slots(self.network)
