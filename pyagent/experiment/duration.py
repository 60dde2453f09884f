"""Rough running times: to warn of a long run, to weigh progress, and to decide on workers."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from pyagent.arrays import Floats
from pyagent.baselines.static import StaticRouter
from pyagent.experiment.job import Job
from pyagent.policy.routers import SimulatorRouter
from pyagent.scenario import paths
from pyagent.scenario.model import Scenario

_HOPS_PER_SECOND = {"mock": 5e6, "slotted": 3e5, "continuous": 1.5e5}
_SLOTS_PER_SECOND = {"mock": 5e4, "slotted": 1e4, "continuous": 5e3}
_TCP_FACTOR = 2
_TRAINING_SECONDS_PER_ROUTER = 0.3
_GLOBAL_ROUTING_SECONDS = 9e-8  # times the cube of the routers
_ALL_PATHS_SECONDS = 3e-9  # times ports and routers, in each slot


def expected_seconds(jobs: Sequence[Job]) -> Floats:
    """[job] on one core."""
    hops = cache(_hops_per_slot)
    return np.array([_seconds(job, hops(job.scenario)) for job in jobs])


def _hops_per_slot(scenario: Scenario) -> float:
    network, traffic = scenario.network, scenario.traffic
    hops = traffic.offered * paths.mean_hops(network, traffic.pattern(network.routers))
    return hops * (_TCP_FACTOR if traffic.tcp else 1)


def _seconds(job: Job, hops_per_slot: float) -> float:
    scenario, network, router = job.scenario, job.scenario.network, job.router.kind()
    speed = "mock" if job.options.backend == "mock" else scenario.timing
    slot = hops_per_slot / _HOPS_PER_SECOND[speed]
    if not issubclass(router, SimulatorRouter):
        slot += 1 / _SLOTS_PER_SECOND[speed]
    if not issubclass(router, SimulatorRouter | StaticRouter):
        slot += _ALL_PATHS_SECONDS * network.ports * network.routers
    run = 0.01 + slot * scenario.traffic_slots * scenario.episodes
    if router.uses_ospf and speed != "mock":
        tables = 1 + 2 * len(scenario.failures.outages)
        run += tables * _GLOBAL_ROUTING_SECONDS * network.routers**3
    learners = sum(spec.needs_training() for spec in (job.router, *job.schedulers))
    return run * len(job.schedulers) + learners * _TRAINING_SECONDS_PER_ROUTER * network.routers
