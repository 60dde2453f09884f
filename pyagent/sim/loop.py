"""The one run loop: for judging and for training, in either simulator and either timing."""

from collections.abc import Callable, Sequence

from pyagent.policy import Observation, Router, Scheduler
from pyagent.sim.metrics import Metrics
from pyagent.sim.simulator import Simulator
from pyagent.sim.task_log import TaskLog

Progress = Callable[[float], None]
"""Told the share of the work that is done."""
PROGRESS_SLOTS = 200


def part_of(progress: Progress, start: float, size: float) -> Progress:
    """The progress of one stage, which is `size` of the whole."""
    return lambda share: progress(start + share * size)


def run_episodes(
    simulator: Simulator,
    router: Router,
    scheduler: Scheduler,
    seeds: Sequence[int],
    progress: Progress | None = None,
    watch: Callable[[Observation], None] | None = None,
    *,
    keeps_series: bool = False,
    log: TaskLog | None = None,
) -> Metrics:
    """One episode for each seed, as many at once as the simulator can run."""
    scenario = simulator.scenario
    metrics = Metrics(scenario, len(seeds), keeps_series)
    simulator.sample_slots, simulator.keeps_paths = metrics.series.sample_slots, bool(log)
    for first in range(0, len(seeds), simulator.max_networks):
        batch = seeds[first : first + simulator.max_networks]
        simulator.reset(batch, router, scheduler)
        next_report = 0
        while True:
            observation = simulator.observation
            metrics.add(observation.finished)
            if log:
                log.add(observation.finished, simulator.take_paths(observation.finished), first)
            if watch:
                watch(observation)
            if simulator.over:
                break
            if progress and observation.slot >= next_report:
                next_report = observation.slot + PROGRESS_SLOTS
                done = min(1.0, observation.slot / scenario.traffic_slots)
                progress((first + done * len(batch)) / len(seeds))
            simulator.step(router, scheduler)
        router.finish(observation)
        scheduler.finish(observation)
        ending = simulator.ending()
        metrics.end_batch(observation, ending)
        if log:
            log.add(ending.unfinished, simulator.take_paths(ending.unfinished), first, False)
    return metrics
