"""Plan every router with every scheduler, on the same traffic, over several seeds."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

from pyagent import limits
from pyagent.errors import InputError, unknown
from pyagent.experiment.job import Job, Options
from pyagent.experiment.pilot import settled
from pyagent.experiment.policy_names import Named, split
from pyagent.experiment.registry import Spec
from pyagent.experiment.results import Result
from pyagent.experiment.scripts import for_seeds
from pyagent.experiment.versions import ns3_version
from pyagent.policy import Policy, Router, Scheduler
from pyagent.policy.base import Configurable
from pyagent.policy.schedulers import Discipline, is_fifo
from pyagent.scenario.model import Scenario
from pyagent.sim.backends import BACKENDS
from pyagent.sim.hindsight import HindsightScheduler
from pyagent.sim.mock.simulator import Mock

DEFAULT_ROUTERS = ("ospf", "ecmp", "ospf-te", "queue-aware", "graph-rl")
DEFAULT_SEEDS = 5
FIRST_SOUND_BBR = 42  # ns-3.42

Policies = Sequence[Named]


def plan(
    scenarios: Sequence[Scenario],
    routers: Policies,
    schedulers: Policies,
    seeds: int,
    options: Options,
    folder: Path = Path(),
) -> list[Job]:
    """The jobs, once everything that can be checked beforehand has been."""
    if seeds < 1:
        raise InputError(f"seeds: must be at least 1, but is {seeds}")
    limits.check("seeds", seeds, limits.MAX_SEEDS)
    for backend in {options.backend, options.train_backend} - set(BACKENDS):
        raise InputError(unknown("backend", backend, BACKENDS))
    if (options.pcap or options.flow_monitor) and (
        options.backend == "mock" or not options.out or any(each.script for each in scenarios)
    ):
        raise InputError(
            "--pcap and --flow-monitor need --out and the ns3 backend. A script writes its own"
        )
    if (options.trace or options.ports) and not options.out:
        raise InputError("--trace and --ports write files, so they need --out")
    policies = [_policies(scenario, routers, schedulers, folder) for scenario in scenarios]
    runs = sum(seeds * len(routing) * len(scheduling) for routing, scheduling in policies)
    limits.check("runs", runs, limits.MAX_RUNS)
    jobs = []
    for scenario, (router_specs, scheduler_specs) in zip(scenarios, policies, strict=True):
        if options.backend == "mock":
            Mock.check(scenario)
        _check_bbr(scenario)
        if any(issubclass(spec.kind(), HindsightScheduler) for spec in scheduler_specs):
            # The optimum is that of a whole episode, from an empty network.
            scenario = replace(scenario, automatic=())
        _check(scenario, router_specs, scheduler_specs, options)
        by_seed = for_seeds(scenario, seeds) if scenario.script else [settled(scenario)] * seeds
        if options.miss_limit:
            from pyagent.baselines import miss_limit  # slow to import

            for router in router_specs:
                miss_limit.check(by_seed[0], router.kind(), router.name)
        jobs += [
            Job(each, router, scheduler_specs, seed, options)
            for router in router_specs
            for seed, each in enumerate(by_seed, 1)
        ]
    return jobs


def in_order(found: Sequence[Result], jobs: Sequence[Job]) -> list[Result]:
    """By scenario and load, router, scheduler and seed, as they were asked for."""
    places: dict[object, int] = {}
    for job in jobs:
        for scheduler in job.schedulers:
            key = job.scenario.name, job.scenario.given_load, job.router.label, scheduler.label
            places.setdefault(key, len(places))
    columns = "scenario", "load", "router", "scheduler"
    return sorted(found, key=lambda r: (places[tuple(r.row[c] for c in columns)], r.row["seed"]))


def _policies(
    scenario: Scenario, routers: Policies, schedulers: Policies, folder: Path
) -> tuple[tuple[Spec, ...], tuple[Spec, ...]]:
    """Those that were asked for, else the scenario's own, else the usual ones."""
    if scenario.script:
        usual = ("native",) if schedulers else scenario.routers
        return _specs(routers or usual, Router, folder), _specs(
            schedulers or ("fifo" if scenario.network.drop_late else "native",), Scheduler, folder
        )
    usual = scenario.routers or (
        ("ospf",) if schedulers or scenario.schedulers else DEFAULT_ROUTERS
    )
    scheduling = schedulers or (not routers and scenario.schedulers) or ("fifo",)
    return _specs(routers or usual, Router, folder), _specs(scheduling, Scheduler, folder)


def _specs(written: Policies, role: type[Policy], folder: Path) -> tuple[Spec, ...]:
    listed = split(written) if isinstance(written, str) else written
    unique = dict.fromkeys(each.strip() if isinstance(each, str) else each for each in listed)
    parsed = [Spec.parse(each, role, folder) for each in unique]
    # A file of weights is part of a label only where it is needed to tell two rows apart.
    names = Counter(spec.name for spec in parsed)
    specs = tuple(
        spec
        if spec.code or spec.arguments or spec.variant.label or names[spec.name] > 1
        else replace(spec, label=spec.name)
        for spec in parsed
    )
    for label, count in Counter(spec.label for spec in specs).items():
        if count > 1:
            raise InputError(f"{count} policies are named {label}, so their rows would be merged")
    return specs


def _check(
    scenario: Scenario, routers: Sequence[Spec], schedulers: Sequence[Spec], options: Options
) -> None:
    for spec in (*routers, *schedulers):
        spec.make(scenario, options.recipe, options.settings)
    if set(scenario.network.queues) != {"fifo"} and not scenario.script:
        for spec in schedulers:
            if not is_fifo(spec.kind()):
                raise InputError(f"{spec.name} cannot schedule a port whose queue is a stock disc")
    if scenario.network.drop_late:
        owns = any(spec.kind().discipline == Discipline.OWN for spec in schedulers)
        if owns if scenario.script else set(scenario.network.queues) != {"fifo"}:
            raise InputError(
                "drop_late needs pyagent's own queues, and not a script's or a stock disc; "
                "name another scheduler or queue, or add --keep-late"
            )
    for scheduler, router in product(schedulers, routers):
        if issubclass(kind := scheduler.kind(), HindsightScheduler):
            kind.check_router(router.kind(), router.name)
    settable = [
        spec
        for spec in (*routers, *schedulers)
        if issubclass(spec.kind(), Configurable) and not spec.checkpoint()
    ]
    known = {key: None for spec in settable for key in spec.recipe(options.recipe, {}).model_dump()}
    if any(spec.is_shipped_untrained(options.settings) for spec in routers):
        known["rounds"] = None
    for key in options.settings.keys() - known.keys() - {"device"}:
        raise InputError(
            unknown("setting", key, known)
            if known
            else f"no policy here is trained, so {key!r} sets nothing"
        )


def _check_bbr(scenario: Scenario) -> None:
    if scenario.traffic.tcp and scenario.traffic.tcp.congestion_control == "bbr":
        found = re.fullmatch(r"3\.(\d+)", ns3_version())
        if found and int(found[1]) < FIRST_SOUND_BBR:
            raise InputError(
                f"the BBR of ns-{found[0]} stalls some transfers at a few kbit/s. Use "
                f"ns-3.{FIRST_SOUND_BBR} or later: run `pip install --no-deps --python-version "
                "3.12 --target wheel ns3==3.44.post0`, and set PYAGENT_NS3=wheel/ns3"
            )
