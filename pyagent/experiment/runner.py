"""Run jobs: in this process, on local workers or on a Dask cluster."""

import logging
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, as_completed, wait
from dataclasses import replace
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pyagent.arrays import Floats
from pyagent.errors import RunError
from pyagent.experiment import saved_runs
from pyagent.experiment.duration import expected_seconds
from pyagent.experiment.job import Job, job_results
from pyagent.experiment.results import Result
from pyagent.experiment.saved_runs import SavedRuns
from pyagent.experiment.versions import code_digest
from pyagent.experiment.workers import cluster_workers, core_count, local_workers
from pyagent.files import WriteError
from pyagent.scenario.model import Scenario
from pyagent.sim.loop import Progress, part_of
from pyagent.sim.ns3.build import executable

log = logging.getLogger(__name__)

WORTH_WORKERS_SECONDS = 4.0
LONG_RUN_SECONDS = 20.0
PROGRESS_SECONDS = 0.5


class _Work(NamedTuple):
    job: Job
    files: tuple[Path, ...]
    """Where each scheduler's run is saved; none if runs are not."""


Outcome = tuple[Job, Result | BaseException]


def run(
    jobs: Sequence[Job],
    workers: int | None = None,
    progress: Progress | None = None,
    *,
    saved: SavedRuns | None = None,
    cluster: str | None = None,
    keep_going: bool = False,
) -> Iterator[Result]:
    """The results that were saved, and then the others as they finish.

    `workers` is by default one for each core, if that pays. With `keep_going`, a run that fails
    stops no other.
    """
    todo = []
    for job in jobs:
        files = {spec: saved.file(job, spec) for spec in job.schedulers} if saved else {}
        found = {spec: result for spec, file in files.items() if (result := saved_runs.load(file))}
        yield from found.values()
        if missing := tuple(spec for spec in job.schedulers if spec not in found):
            paths = tuple(files[spec] for spec in missing if saved)
            todo.append(_Work(replace(job, schedulers=missing), paths))
    left, asked = (sum(len(job.schedulers) for job in each) for each in (_jobs(todo), jobs))
    if keep_going or left < asked:
        log.info("%d of %d runs are to do", left, asked)

    failures = []
    for job, outcome in _outcomes(todo, workers, progress or (lambda _: None), cluster):
        if isinstance(outcome, Result):
            yield outcome
        elif keep_going and not isinstance(outcome, WriteError):
            failures.append(f"{job.scenario.name}, {job.router.label}, seed {job.seed}: {outcome}")
        else:
            raise outcome
    if failures:
        raise RunError(
            f"{len(failures)} runs failed, and the others are saved. The first: {failures[0]}"
        )


def _jobs(todo: Sequence[_Work]) -> list[Job]:
    return [work.job for work in todo]


def _outcomes(
    todo: Sequence[_Work], workers: int | None, progress: Progress, cluster: str | None
) -> Iterator[Outcome]:
    if not todo:
        return
    if cluster:
        with cluster_workers(cluster) as pool:
            yield from _on_cluster(pool, todo, progress)
        return
    if any(job.needs_runner for job in _jobs(todo)):
        executable()
    seconds = expected_seconds(_jobs(todo))
    total = seconds.sum()
    workers = min(len(todo), workers or (core_count() if total > WORTH_WORKERS_SECONDS else 1))
    if total / workers > LONG_RUN_SECONDS:
        log.info("expect roughly %.1f minutes", total / workers / 60)
    for scenario in dict.fromkeys(job.scenario for job in _jobs(todo)):
        if not scenario.script:
            _warn_of_overload(scenario, bool(total > LONG_RUN_SECONDS))
    if workers == 1:
        yield from _in_this_process(todo, seconds / total, progress)
        return
    with local_workers(workers) as pool:
        yield from _on_local_workers(pool, todo, seconds / total, progress)


def _in_this_process(
    todo: Sequence[_Work], weights: Floats, progress: Progress
) -> Iterator[Outcome]:
    for work, weight, before in zip(todo, weights, np.cumsum(weights) - weights, strict=True):
        try:
            for result in _results(work, part_of(progress, before, weight)):
                yield work.job, result
        except Exception as error:
            yield work.job, error


def _on_local_workers(
    pool: Executor, todo: Sequence[_Work], weights: Floats, progress: Progress
) -> Iterator[Outcome]:
    with tempfile.NamedTemporaryFile(prefix="pyagent-progress-") as file:
        shares = np.memmap(file, float, "w+", shape=len(todo))
        places = {
            pool.submit(_work_locally, work, file.name, at): at for at, work in enumerate(todo)
        }
        while places:
            for future in wait(places, PROGRESS_SECONDS, FIRST_COMPLETED).done:
                at = places.pop(future)
                if isinstance(error := future.exception(), BrokenExecutor):
                    raise error
                shares[at] = 1
                yield from (
                    (todo[at].job, each) for each in ([error] if error else future.result())
                )
            progress(float(shares @ weights))


def _on_cluster(pool: Executor, todo: Sequence[_Work], progress: Progress) -> Iterator[Outcome]:
    """Its workers share no files with us, so each run is saved here."""
    futures = {pool.submit(_work_remotely, work.job, code_digest()): work for work in todo}
    for done, future in enumerate(as_completed(futures), 1):
        work = futures.pop(future)
        if error := future.exception():
            yield work.job, error
        else:
            yield from ((work.job, result) for result in _saving(future.result(), work.files))
        progress(done / len(todo))


def _work_locally(work: _Work, shares_file: str, at: int) -> list[Result]:
    share = np.memmap(shares_file, float, "r+")[at:]
    return list(_results(work, partial(share.__setitem__, 0)))


def _work_remotely(job: Job, code: str) -> list[Result]:
    if code_digest() != code:
        raise RunError("a worker has another version of pyagent than the client")
    return list(job_results(job))


def _results(work: _Work, progress: Progress) -> Iterator[Result]:
    return _saving(job_results(work.job, progress), work.files)


def _saving(results: Iterable[Result], files: Sequence[Path]) -> Iterator[Result]:
    for result, file in zip_longest(results, files):
        if file:
            saved_runs.save(file, result)
        yield result


def _warn_of_overload(scenario: Scenario, worth_solving: bool) -> None:
    load = scenario.given_load
    is_cheap = worth_solving or scenario.network.routers <= 30
    if load is None and scenario.traffic.is_random and is_cheap and (most := scenario.bound):
        load = scenario.traffic.offered / most.at_most
    if load and load > 1:
        log.warning(
            "overload: the traffic is %.3g times what any routing can carry; see --load", load
        )
