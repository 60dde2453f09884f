"""A grid of runs, each saved as it finishes, on local processes or a Dask cluster."""

import contextlib
import hashlib
import logging
import math
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError, Executor, as_completed
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from pyagent import limits
from pyagent.errors import InputError, RunError, require_extra
from pyagent.experiment import comparison, stored
from pyagent.experiment.job import Job, Options, run_job
from pyagent.experiment.registry import Spec
from pyagent.experiment.results import Result
from pyagent.experiment.versions import code_digest, installed_versions, ns3_identity
from pyagent.experiment.workers import core_count, local_workers
from pyagent.scenario.load import bundled_names, load_scenario
from pyagent.scenario.readers import is_catalogue_name
from pyagent.scenario.schema import Table, read_toml, validate
from pyagent.sim.export import fingerprint
from pyagent.sim.loop import Progress

log = logging.getLogger(__name__)

MAX_RUNS = 100_000


class SweepFile(Table):
    scenarios: Annotated[list[str], Field(min_length=1)]
    loads: list[float] = []
    routers: list[str] = []
    schedulers: list[str] = []
    seeds: int = comparison.DEFAULT_SEEDS
    backend: Literal["ns3", "mock"] = "ns3"
    timing: Literal["slotted", "continuous"] | None = None
    tcp: str | None = None
    slots: int | None = None
    warmup: int | None = None
    episodes: int | None = None
    control_delay: int | None = None
    recipe: Literal["fast", "paper"] = "fast"
    set: dict[str, str | int | float | bool] = {}


def plan_sweep(path: Path) -> list[Job]:
    """One job for each run. File names are relative to the sweep file."""
    written = read_toml(path)
    try:
        grid = validate(SweepFile, written)
        counts = (
            len(grid.scenarios),
            len(grid.loads),
            len(grid.routers),
            len(grid.schedulers),
            grid.seeds,
        )
        limits.check("runs", math.prod(max(1, count) for count in counts), MAX_RUNS)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    changes = grid.model_dump(
        include={"timing", "tcp", "slots", "warmup", "episodes", "control_delay"}
    )
    loads: list[float | None] = [*dict.fromkeys(grid.loads)] or [None]
    scenarios = [
        replace(load_scenario(_beside(path, name), load=load, **changes), name=name)
        for name in dict.fromkeys(grid.scenarios)
        for load in loads
    ]
    options = Options(grid.backend, grid.recipe, grid.set)
    jobs = comparison.plan(
        scenarios, grid.routers, grid.schedulers, grid.seeds, options, path.parent
    )
    return [replace(job, schedulers=(each,)) for job in jobs for each in job.schedulers]


def run_sweep(
    jobs: Sequence[Job],
    folder: Path,
    cluster: str | None,
    workers: int | None,
    progress: Progress | None = None,
) -> list[Result]:
    """Run what `folder` lacks. One run that fails stops no other."""
    scenario_key, code = cache(fingerprint), code_digest()
    versions = installed_versions(), ns3_identity() if jobs[0].options.backend == "ns3" else None
    files = [
        folder / f"{_key(job, scenario_key(job.scenario), code, versions)}.json" for job in jobs
    ]
    missing = {file: job for file, job in zip(files, jobs, strict=True) if not file.exists()}
    log.info("%d of %d runs are to do", len(missing), len(jobs))
    failures = []
    if missing:
        with _executor(cluster, min(len(missing), workers or core_count())) as pool:
            futures = {
                pool.submit(_run_same_code, job, code): file for file, job in missing.items()
            }
            for done, future in enumerate(as_completed(futures), 1):
                file = futures.pop(future)
                job = missing[file]
                if error := future.exception():
                    failures.append(
                        f"{job.scenario.name}, {job.router.label}, seed {job.seed}: {error}"
                    )
                else:
                    stored.save_results(file, future.result(), stored.provenance([job]))
                if progress:
                    progress(done / len(missing))
    if failures:
        raise RunError(
            f"{len(failures)} runs failed, and the others are saved. The first: {failures[0]}"
        )
    return [result for file in files for result in stored.load_results(file)]


def _beside(sweep: Path, name: str) -> str:
    return name if name in bundled_names() or is_catalogue_name(name) else str(sweep.parent / name)


def _key(job: Job, *context: object) -> str:
    """Changes with anything that a result depends on."""
    specs: list[Spec] = [job.router, *job.schedulers]
    policies = [(spec.label, hashlib.sha256(spec.content).hexdigest()) for spec in specs]
    inputs = job.scenario.name, job.scenario.load, policies, job.seed, job.options, context
    return hashlib.sha256(repr(inputs).encode()).hexdigest()[:32]


def _run_same_code(job: Job, code: str) -> list[Result]:
    if code_digest() != code:
        raise RunError("a worker has another version of pyagent than the client")
    return run_job(job)


@contextlib.contextmanager
def _executor(cluster: str | None, workers: int) -> Iterator[Executor]:
    if cluster is None:
        with local_workers(workers) as pool:
            yield pool
        return
    require_extra("distributed", "cluster")
    from distributed import Client

    try:
        client = Client(cluster, timeout=15, set_as_default=False)
    except (OSError, ValueError) as error:
        raise RunError(f"cannot reach the Dask scheduler at {cluster}: {error}") from None
    with client:
        if not client.nthreads():
            log.info("the cluster has no workers yet; waiting for some")
        try:
            yield client.get_executor(pure=False)
        except CancelledError:
            lost = f"lost the Dask scheduler at {cluster}; the finished runs are saved"
            raise RunError(lost) from None
