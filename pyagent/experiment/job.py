"""One router and one seed, with each scheduler: the unit of work that a worker is given."""

import shlex
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

from pyagent import seeds
from pyagent.errors import RunError
from pyagent.experiment import results, run_files
from pyagent.experiment.registry import Spec, default_policy
from pyagent.experiment.results import Result
from pyagent.experiment.versions import ns3_version
from pyagent.learning.training import Curve, Training
from pyagent.policy import Policy, Scheduler
from pyagent.scenario.model import Scenario
from pyagent.sim.backends import open_simulator
from pyagent.sim.hindsight import HindsightScheduler
from pyagent.sim.loop import Progress, part_of, run_episodes


@dataclass(frozen=True)
class Options:
    backend: str = "ns3"
    recipe: str = "fast"
    settings: Mapping[str, Any] = field(default_factory=dict)
    train_backend: str = "mock"
    out: Path | None = None
    """The folder under which captures, and the files that a script writes, are kept."""
    pcap: bool = False
    flow_monitor: bool = False
    miss_limit: bool = False
    trace: bool = False
    ports: bool = False
    """Whether to keep each port's series."""


@dataclass(frozen=True)
class Job:
    scenario: Scenario
    router: Spec
    schedulers: tuple[Spec, ...]
    seed: int
    options: Options
    label: str = ""
    """Tells this scenario's folders from those of the others in a sweep."""

    @property
    def needs_runner(self) -> bool:
        """Whether the scenario runner has to be built for it."""
        judged_in_it = self.options.backend == "ns3" and not self.scenario.script
        return judged_in_it or self.options.train_backend == "ns3"


def job_results(job: Job, progress: Progress = lambda _: None) -> Iterator[Result]:
    scenario, options = job.scenario, job.options
    # Each training and each run is a stage of equal weight.
    learners = sum(spec.needs_training() for spec in (job.router, *job.schedulers))
    size = 1 / (learners + len(job.schedulers))
    stages = (part_of(progress, number * size, size) for number in count())

    fifo = default_policy(Scheduler).make(scenario)
    router, router_curve, router_seconds = _prepare(job, job.router, fifo, stages)
    episodes = seeds.judged(job.seed, scenario.episodes)
    if scenario.script:
        episodes = [job.seed] * scenario.episodes
    limit = {}
    if options.miss_limit:
        from pyagent.baselines.miss_limit import least_miss_rate  # slow to import

        limit["least_miss_rate"] = least_miss_rate(scenario, router, options.backend, episodes)
    for spec in job.schedulers:
        scheduler, curve, train_seconds = _prepare(job, spec, router, stages)
        started = time.perf_counter()
        if isinstance(scheduler, HindsightScheduler):
            with open_simulator(scenario, options.backend) as simulator:
                scheduler.foresee(simulator, router, episodes)
        policies = {job.router.label: router, spec.label: scheduler}
        for policy in policies.values():
            policy.actions_taken = policy.actions_replaced = 0
        run = {
            "scenario": scenario.name,
            "load": scenario.given_load,
            "router": job.router.label,
            "scheduler": spec.label,
            "seed": job.seed,
        }
        folder = run_files.run_folder(options.out, "scripts", job.label, run)
        captures = run_files.run_folder(options.out, "captures", job.label, run)
        with (
            run_files.capturing(
                captures, scenario.network, options.pcap, options.flow_monitor
            ) as words,
            run_files.tracing(options.out if options.trace else None, scenario, run) as log,
            open_simulator(scenario, options.backend, words, folder) as simulator,
        ):
            metrics = run_episodes(
                simulator, router, scheduler, episodes, next(stages), keeps_series=True, log=log
            )
        if isinstance(scheduler, HindsightScheduler):
            scheduler.verify(metrics)
        row = {
            **run,
            "backend": options.backend,
            "timing": scenario.timing,
            "slot_ms": scenario.network.slot_seconds * 1e3,
            "scale": scenario.network.scale,
            "warmup": scenario.warmup,
            "slots": round(metrics.counted_slots / scenario.episodes),
            "steady": scenario.steady,
            "assumed": "; ".join(scenario.assumed_briefly),
            **({"ns3_version": ns3_version()} if scenario.traffic.tcp else {}),
            **(
                {"script_arguments": shlex.join(scenario.script.arguments)}
                if scenario.script
                else {}
            ),
            **results.measures(metrics),
            **limit,
            "replaced_share": _replaced_share(policies),
            **router.remarks(),
            **scheduler.remarks(),
            "train_seconds": router_seconds + train_seconds,
            "run_seconds": time.perf_counter() - started,
            "flows": results.flow_rows(metrics),
        }
        curves = {job.router.label: router_curve, spec.label: curve}
        detail = results.detail(metrics, options.ports, has_replay=job.seed == 1)
        yield Result(row, detail | {"curves": {k: v for k, v in curves.items() if v}})


def _prepare(
    job: Job, spec: Spec, partner: Policy, stages: Iterator[Progress]
) -> tuple[Any, Curve, float]:
    """The policy, trained or tuned if it has to be; its learning curve; and the seconds taken."""
    started = time.perf_counter()
    policy = spec.make(job.scenario, job.options.recipe, job.options.settings)
    if not spec.needs_training():
        started = time.perf_counter()
        policy.tune()
        return policy, [], round(time.perf_counter() - started, 3)
    training = Training(spec.name, policy, partner, job.seed, job.options.train_backend)
    curve = training.run(next(stages))
    return policy, curve, time.perf_counter() - started


def _replaced_share(policies: Mapping[str, Policy]) -> float:
    """The larger of the router's and the scheduler's."""
    for label, policy in policies.items():
        if 0 < policy.actions_taken == policy.actions_replaced:
            raise RunError(
                f"{label} gave no valid action in {policy.actions_taken:,} decisions, so its "
                "figures would be those of the rule that replaces an invalid one"
            )
    return max(each.actions_replaced / max(1, each.actions_taken) for each in policies.values())
