"""Settle a run's warm-up and length by a long pilot run in the mock (docs/model.md).

The pilot's routers and seeds are fixed, so the choice is the same for every policy and command.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pyagent import seeds
from pyagent.arrays import Floats, Records
from pyagent.baselines.ospf import Ospf
from pyagent.baselines.queue_aware import QueueAware
from pyagent.baselines.rules import Fifo
from pyagent.jit import kernel
from pyagent.policy import Router
from pyagent.policy.records import DELIVERED
from pyagent.scenario import length, paths
from pyagent.scenario.model import Scenario
from pyagent.sim.loop import run_episodes
from pyagent.sim.mock.simulator import Mock

TIMES_AS_LONG = 10  # the pilot, against the run that it settles
EPISODES = 4
INTERVALS = 400
SETTLED_WITHIN = 0.03  # of the pilot's second half
STANDARD_ERROR = 0.03  # of the mean over the usual seeds
USUAL_SEEDS = 5
NEGLIGIBLE_LOSS = 0.002  # errors in a smaller loss are held against this one

MOST_RUN_PACKETS = 5 * length.USUAL_PACKETS
MOST_RUN_SLOTS = 100_000
MOST_PILOT_HOPS = 80_000_000
MOST_PILOT_WAITING = 2e9  # tasks x slots
MOST_ADAPTIVE_WORK = 100_000_000  # slots x ports x routers
NEAR_THE_BOUND = 0.9

BORN, LOST, TASKS, LATENCY = range(4)


class Length(NamedTuple):
    warmup: int
    slots: int
    settling: float = 0
    """The slots after which the pilot's figures were near their final level; perhaps infinite."""

    @property
    def total(self) -> int:
        return self.warmup + self.slots


def settled(scenario: Scenario) -> Scenario:
    """The scenario with the warm-up and the length that the user left open."""
    length.check_events(scenario)
    tcp = scenario.traffic.tcp
    if tcp and (scenario.given_load or 0) * tcp.share >= 1:
        scenario = replace(scenario, steady=False)
    if not scenario.automatic:
        return scenario

    least = Length(_rounded(length.least_warmup(scenario)), _rounded(length.least_slots(scenario)))
    # The mock has no TCP, whose own timers and round trips set its pace.
    needed = least._replace(settling=least.warmup) if tcp else _needed(scenario, least)
    warmup, slots = scenario.warmup, scenario.slots
    if "warmup" in scenario.automatic:
        warmup = min(needed.warmup, length.first_event(scenario))
    if "slots" in scenario.automatic:
        slots = max(needed.slots, length.slots_for_events(scenario) - warmup)
    steady = scenario.steady and ("warmup" not in scenario.automatic or warmup >= needed.settling)
    scenario = replace(scenario, warmup=warmup, slots=slots, automatic=(), steady=steady)
    length.check_size(scenario)
    return scenario


def _needed(scenario: Scenario, least: Length) -> Length:
    slotted = scenario.slotted()
    network, traffic = scenario.network, slotted.traffic.always_on()
    unchanging = replace(
        slotted,
        traffic=replace(
            traffic, arrivals=traffic.arrivals[:0], means=traffic.means.mean(0, keepdims=True)
        ),
        failures=replace(scenario.failures, outages=()),
    )
    longest_run = max(least.total, min(MOST_RUN_SLOTS, int(MOST_RUN_PACKETS / traffic.offered)))
    hops = traffic.offered * paths.mean_hops(network, traffic.demand(network.routers))
    needed = _pilot(Ospf(unchanging), least, longest_run, int(MOST_PILOT_HOPS / hops))

    # Where OSPF overflows at once, routers that spread the load may fill their buffers slowly.
    affordable = min(MOST_PILOT_HOPS / hops, MOST_ADAPTIVE_WORK / network.ports / network.routers)
    if (scenario.given_load or 0) > NEAR_THE_BOUND and affordable > 2 * needed.total:
        adaptive = _pilot(QueueAware(unchanging), needed, longest_run, int(affordable))
        needed = needed._replace(warmup=max(needed.warmup, adaptive.warmup))
    return needed


def _pilot(router: Router, least: Length, longest_run: int, affordable: int) -> Length:
    """`affordable` is the slots that the last and longest pilot may take, over its episodes."""
    horizon, episodes = 2 * least.total, 1
    while True:
        width = math.ceil(horizon / INTERVALS)
        tallies = _run(router, width, episodes)
        # The mock's time also grows with the tasks that wait, and those may grow with the run.
        waited = tallies[..., LATENCY].sum() / episodes
        affordable = min(affordable, int(horizon * math.sqrt(MOST_PILOT_WAITING / (waited + 1))))
        start = _settling_intervals(tallies)
        precise = width * _precise_intervals(tallies[:, min(start, INTERVALS // 2) :])
        slots = max(least.slots, precise)
        warmup = max(least.warmup, round(1.5 * start * width), round(length.WARMUP_SHARE * slots))
        warmup = min(warmup, max(least.warmup, longest_run - least.slots))
        needed = Length(_rounded(warmup), _rounded(min(slots, longest_run - warmup)))
        wanted = min(TIMES_AS_LONG * needed.total, affordable)
        if wanted < 2 * horizon:
            return needed._replace(settling=start * width if start < INTERVALS / 2 else math.inf)
        horizon, episodes = wanted, min(EPISODES, affordable // wanted)


def _run(router: Router, width: int, episodes: int) -> Floats:
    """[episode, interval of birth, BORN to LATENCY]"""
    scenario = replace(router.scenario, warmup=0, slots=width * INTERVALS)
    tallies = np.zeros((episodes, INTERVALS, 4))
    for tally, seed in zip(tallies, seeds.pilot(episodes), strict=True):
        run_episodes(
            Mock(scenario),
            router,
            Fifo(scenario),
            [seed],
            watch=lambda observation, tally=tally: _tally(observation.finished, width, tally),  # type: ignore[misc]
        )
    return tallies


def _figures(tallies: Floats) -> tuple[Floats, Floats]:
    """Loss and mean latency."""
    loss = tallies[..., LOST] / np.maximum(1, tallies[..., BORN])
    return loss, tallies[..., LATENCY] / np.maximum(1, tallies[..., TASKS])


def _settling_intervals(tallies: Floats) -> int:
    """How many pass before loss and latency have each first come near their final level."""
    together = tallies.sum(axis=0)
    final_loss, final_latency = _figures(together[INTERVALS // 2 :].sum(axis=0))
    # Over a window, so that one unlucky interval is not taken for the level.
    loss, latency = _figures(_windows(together, INTERVALS // 40))
    lowest_loss = final_loss - SETTLED_WITHIN * max(float(final_loss), NEGLIGIBLE_LOSS)
    reached = loss >= lowest_loss, latency >= (1 - SETTLED_WITHIN) * final_latency
    return max(int(each.argmax()) for each in reached)


def _precise_intervals(tallies: Floats) -> int:
    """How many give both figures within the standard error, from the spread of such windows."""
    mean_loss, mean_latency = _figures(tallies.sum(axis=(0, 1)))
    sizes = max(float(mean_loss), NEGLIGIBLE_LOSS), max(float(mean_latency), 1)
    window = tallies.shape[1] // 10
    figures = _figures(np.concatenate([_windows(episode, window) for episode in tallies]))
    spread = max(float(each.std() / size) for each, size in zip(figures, sizes, strict=True))
    return int(window * (spread / STANDARD_ERROR) ** 2 / USUAL_SEEDS) + 1


def _windows(tallies: Floats, size: int) -> Floats:
    """The sums over each `size` successive intervals."""
    return np.asarray(np.lib.stride_tricks.sliding_window_view(tallies, size, axis=0).sum(axis=-1))


def _rounded(slots: int) -> int:
    """Up to two significant digits."""
    unit: int = 10 ** max(0, len(str(slots)) - 2)
    return -(-slots // unit) * unit


@kernel
def _tally(finished: Records, width: int, tallies: Floats) -> None:
    for task in finished:
        tally = tallies[task.birth // width]
        tally[BORN] += task.size
        if task.fate == DELIVERED:
            tally[TASKS] += 1
            tally[LATENCY] += task.latency
        else:
            tally[LOST] += task.size
