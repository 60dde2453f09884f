"""One router and one seed, with each scheduler: the unit of work that a worker is given."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pyagent.errors import RunError
from pyagent.experiment import results
from pyagent.experiment.registry import Spec, default_policy
from pyagent.experiment.results import Result
from pyagent.experiment.versions import ns3_version
from pyagent.learning.training import Curve, Training
from pyagent.scenario import paths
from pyagent.scenario.model import Scenario
from pyagent.sim import seeds
from pyagent.sim.backends import open_simulator
from pyagent.sim.loop import Progress, run_episodes
from pyagent.sim.policy import Policy, Scheduler

# Rough speeds, only to warn of a long run and to decide whether workers are worth starting.
_HOPS_PER_SECOND = {"mock": 5e6, "slotted": 3e5, "continuous": 1.5e5}
_SLOTS_PER_SECOND = {"mock": 5e4, "slotted": 1e4, "continuous": 5e3}
_TRAINING_SECONDS_PER_ROUTER = 0.5


@dataclass(frozen=True)
class Options:
    backend: str = "ns3"
    recipe: str = "fast"
    settings: Mapping[str, Any] = field(default_factory=dict)
    train_backend: str = "mock"
    captures: Path | None = None
    """The folder for pcap and FlowMonitor files."""
    pcap: bool = False
    flow_monitor: bool = False


@dataclass(frozen=True)
class Job:
    scenario: Scenario
    router: Spec
    schedulers: tuple[Spec, ...]
    seed: int
    options: Options

    def expected_seconds(self, hops_per_packet: float) -> float:
        scenario = self.scenario
        speed = "mock" if self.options.backend == "mock" else scenario.timing
        per_slot = scenario.traffic.offered * hops_per_packet / _HOPS_PER_SECOND[speed]
        per_slot += 0 if self.router.name == "ospf" else 1 / _SLOTS_PER_SECOND[speed]
        learners = sum(spec.needs_training() for spec in (self.router, *self.schedulers))
        training = learners * _TRAINING_SECONDS_PER_ROUTER * scenario.network.routers
        return (
            per_slot * scenario.traffic_slots * scenario.episodes * len(self.schedulers) + training
        )


def hops_per_packet(scenario: Scenario) -> float:
    return paths.mean_hops(scenario.network, scenario.traffic.pattern(scenario.network.routers))


def run_job(job: Job) -> list[Result]:
    return list(job_results(job))


def job_results(job: Job, progress: Progress | None = None) -> Iterator[Result]:
    scenario, options = job.scenario, job.options
    stages = 2 * len(job.schedulers) + 1

    def stage(number: int) -> Progress | None:
        return (lambda share: progress((number + share) / stages)) if progress else None

    fifo = default_policy(Scheduler).make(scenario)
    router, router_curve, router_seconds = _prepare(job, job.router, fifo, stage(0))
    for at, spec in enumerate(job.schedulers):
        scheduler, curve, train_seconds = _prepare(job, spec, router, stage(2 * at + 1))
        episodes = seeds.judged(job.seed, scenario.episodes)
        started = time.perf_counter()
        if foresee := getattr(scheduler, "foresee", None):
            with open_simulator(scenario, options.backend) as simulator:
                foresee(simulator, router, episodes)
        policies = {job.router.label: router, spec.label: scheduler}
        for policy in policies.values():
            policy.actions_taken = policy.actions_replaced = 0
        with open_simulator(scenario, options.backend, _capture(job, spec)) as simulator:
            metrics = run_episodes(simulator, router, scheduler, episodes, stage(2 * at + 2))
        row = {
            "scenario": scenario.name,
            "load": scenario.load,
            "router": job.router.label,
            "scheduler": spec.label,
            "seed": job.seed,
            "backend": options.backend,
            "timing": scenario.timing,
            "slot_ms": scenario.network.slot_seconds * 1e3,
            "scale": scenario.network.scale,
            "warmup": scenario.warmup,
            "slots": scenario.slots,
            "steady": scenario.steady,
            "assumed": "; ".join(scenario.assumed_briefly),
            **({"ns3_version": ns3_version()} if scenario.traffic.tcp else {}),
            **results.measures(metrics),
            "replaced_share": _replaced_share(policies),
            **router.remarks(metrics),
            **scheduler.remarks(metrics),
            "train_seconds": router_seconds + train_seconds,
            "run_seconds": time.perf_counter() - started,
            "flows": results.flow_rows(metrics),
        }
        curves = {job.router.label: router_curve, spec.label: curve}
        yield Result(
            row, results.detail(metrics) | {"curves": {k: v for k, v in curves.items() if v}}
        )


def _prepare(
    job: Job, spec: Spec, partner: Policy, progress: Progress | None
) -> tuple[Any, Curve, float]:
    """The policy, trained or tuned if it has to be; its learning curve; and the seconds taken."""
    started = time.perf_counter()
    policy = spec.make(job.scenario, job.options.recipe, job.options.settings)
    if not spec.needs_training():
        started = time.perf_counter()
        policy.tune()
        return policy, [], round(time.perf_counter() - started, 3)
    curve = Training(spec.name, policy, partner, job.seed, job.options.train_backend).run(progress)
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


def _capture(job: Job, scheduler: Spec) -> list[str]:
    options = job.options
    if not options.captures or not (options.pcap or options.flow_monitor):
        return []
    load = f"-load{job.scenario.load:g}" if job.scenario.load else ""
    label = "".join(c if c.isalnum() else "-" for c in f"{job.router.label}-{scheduler.label}")
    folder = options.captures.absolute() / f"{label}{load}-seed{job.seed}"
    folder.mkdir(parents=True, exist_ok=True)
    wanted = {
        f"--pcap={folder}/router": options.pcap,
        f"--flowMonitor={folder}/flows.xml": options.flow_monitor,
    }
    return [option for option, on in wanted.items() if on]
