"""The interface that both simulators, in both timings, stand behind."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from pyagent.arrays import Array, Floats, Ints, Records, copied, read_only
from pyagent.errors import RunError
from pyagent.scenario import paths
from pyagent.scenario.model import Network, Scenario
from pyagent.sim import kernel
from pyagent.sim.failures import link_changes
from pyagent.sim.policy import Choices, Observation, Router, Scheduler
from pyagent.sim.seeds import for_policy
from pyagent.sim.state import OSPF, QUEUE, empty_state


class Ending(NamedTuple):
    """What is known only when the episodes are over."""

    in_flight: Ints
    """[net] packets born after the warm-up that are neither delivered nor dropped."""
    transfers: Floats = np.empty((0, 7))
    """[TCP transfer, 7] start, bytes, duration or -1, bytes received in the slots that count,
    segments, those resent, and those reordered. Times are in slots."""


class Simulator(ABC):
    max_networks = 1
    """How many episodes it can run at once."""
    observation: Observation
    over: bool

    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self.network = scenario.network

    def reset(self, seeds: Sequence[int], router: Router, scheduler: Scheduler) -> None:
        """Begin one episode for each seed, in the simulator and in the policies."""
        for policy in router, scheduler:
            policy.reset([for_policy(seed) for seed in seeds])
        self._reset(seeds, router, scheduler)

    @abstractmethod
    def _reset(self, seeds: Sequence[int], router: Router, scheduler: Scheduler) -> None:
        """Set up for what these policies need, and run to the first observation."""

    @abstractmethod
    def step(self, router: Router, scheduler: Scheduler) -> None:
        """Let the policies decide, and go on to the next observation."""

    @abstractmethod
    def ending(self) -> Ending: ...

    def close(self) -> None:  # noqa: B027 - the mock holds nothing
        """Release the simulator's process."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _begin(self, seeds: Sequence[int], uses_ospf: bool) -> None:
        scenario, network = self.scenario, self.network
        failures = scenario.failures
        changes = np.empty((0, 4), np.int32)
        if failures.outages or failures.every:
            changes = np.concatenate(
                [
                    np.insert(link_changes(scenario, seed), 1, net, 1)
                    for net, seed in enumerate(seeds)
                ]
            )
            changes = changes[np.argsort(changes[:, 0], kind="stable")]
        tables = (len(seeds) if len(changes) else 1) if uses_ospf else 0
        ospf = np.empty((tables, network.routers, network.routers), np.int32)
        self.state = empty_state(network, len(seeds), ospf, changes)
        self._clock = self.state.clock[0]
        self._clock["count_from"] = scenario.warmup
        self._clock["count_until"] = scenario.traffic_slots
        self._convergences_due = deque(
            (slot + failures.reconvergence, net) for slot, net in changes[:, :2].tolist()
        )
        self._converged_up = np.ones((len(seeds), network.ports), bool)
        self._convergences = 0
        self._history: deque[tuple[Records, Records]] = deque(maxlen=network.control_delay + 1)
        self._views = tuple(
            map(read_only, (self.state.ports, self.state.routers, self._converged_up))
        )
        if network.control_delay:
            self._remember()

    def _remember(self) -> None:
        state = self.state
        self._history.append((read_only(copied(state.ports)), read_only(copied(state.routers))))

    def _converge(self, slot: int) -> list[int]:
        """The networks in which OSPF has just reconverged."""
        nets = []
        while self._convergences_due and self._convergences_due[0][0] <= slot:
            _, net = self._convergences_due.popleft()
            self._converged_up[net] = self.state.ports["up"][net]
            self._convergences += 1
            nets.append(net)
        return nets

    def _observe(self, slot: int, tasks: Records, finished: Records) -> None:
        """`tasks` and `finished` become read-only."""
        ports, routers, converged_up = self._views
        known = ports, routers
        if self._history:
            self._remember()
            known = self._history[0]
        tasks.setflags(write=False)
        finished.setflags(write=False)
        ospf = converged_up, self._convergences
        self.observation = Observation(
            slot, tasks, finished, ports, routers, *known, *ospf, self._held
        )

    def _held(self) -> Ints:
        held = np.zeros((*self.state.routers.shape, self.network.routers), np.int32)
        kernel.count_by_destination(self.state, held)
        return held

    def _choices(self, count: int) -> Choices:
        """Describe the first `count` contested ports."""
        queues = np.zeros((count, self.network.router_ports.shape[1] + 1), QUEUE)
        kernel.describe_queues(self.state, self._least_delay, queues)
        net, port = self.state.contested[:count].T.copy()
        return Choices(self.observation, net, port, queues)

    @cached_property
    def _least_delay(self) -> Ints:
        delay = paths.distances(self.network, self.network.delay)
        return np.where(np.isfinite(delay), delay, 0).astype(np.int32)


def checked(answer: object, shape: tuple[int, ...], who: str) -> Array:
    """A policy's answer as an array of numbers of the right shape."""
    try:
        array = np.asarray(answer)
    except ValueError:
        raise RunError(
            f"the {who} must return an array of shape {shape}, not a ragged one"
        ) from None
    if array.shape != shape or array.dtype.kind not in "iufb":
        raise RunError(
            f"the {who} must return numbers of shape {shape}, "
            f"but returned {array.dtype} of shape {array.shape}"
        )
    return array


def whole_numbers(answer: object, count: int) -> Ints:
    """A router's answer as int32."""
    hops = checked(answer, (count,), "router")
    if hops.dtype != np.int32:
        if (bad := ~(np.abs(hops) < 2**31) | (hops != np.round(hops))).any():
            raise RunError(f"the router returned {hops[bad][0]}, which is not a router's number")
        hops = hops.astype(np.int32)
    return np.ascontiguousarray(hops)


def describe_bad_hop(network: Network, observation: Observation, hops: Ints, index: int) -> str:
    hop, names, task = int(hops[index]), network.names, observation.tasks[index]
    if hop == OSPF:
        return "the router answered OSPF, but its class does not set uses_ospf = True"
    chosen = names[hop] if 0 <= hop < len(names) else f"number {hop}"
    return (
        f"the router sent task {task['number']} from {names[task['router']]} to {chosen}, "
        f"which is not a neighbour, in slot {observation.slot}"
    )
