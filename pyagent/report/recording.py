"""Run jobs so that no finished run is lost, and no other command's results are replaced."""

import contextlib
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from pyagent.errors import InputError
from pyagent.experiment import run_files
from pyagent.experiment.comparison import in_order
from pyagent.experiment.job import Job
from pyagent.experiment.results import Result
from pyagent.experiment.saved_runs import SavedRuns
from pyagent.files import OWNER_MARK, exclusive, write_atomically
from pyagent.report import folder


def record(
    jobs: Sequence[Job],
    run: Callable[[SavedRuns | None], Iterable[Result]],
    out: Path | None,
    overwrite: bool,
    *,
    show: Callable[[list[Result]], None] = lambda _: None,
    sweep: Path | None = None,
    report: bool = True,
) -> list[Result]:
    """However `run` ends, the results that it has given are sorted, written and shown.

    A sweep keeps its saved runs, and replaces its results only with those of a whole grid.
    """
    results: list[Result] = []
    with _claimed(out, jobs, overwrite, sweep) if out else contextlib.nullcontext() as saved:
        try:
            results.extend(run(saved))
        finally:
            results = in_order(results, jobs)
            is_whole = len(results) == sum(len(job.schedulers) for job in jobs)
            where = out if results and (is_whole or not sweep) else None
            # The data first: the terminal may be gone, and drawing takes seconds.
            try:
                if where:
                    study = folder.Study.of(results, jobs)
                    folder.write_data(where, study)
                    if jobs[0].options.trace:
                        run_files.join_traces(where, [result.row for result in results])
            finally:
                if results:
                    with contextlib.suppress(BrokenPipeError):
                        show(results)
            if where and report:
                folder.write_report(where, study)
    return results


@contextlib.contextmanager
def _claimed(
    out: Path, jobs: Sequence[Job], overwrite: bool, sweep: Path | None
) -> Iterator[SavedRuns]:
    with exclusive(out, out / ".lock"):
        saved, mark = SavedRuns(out / "runs", jobs), out / OWNER_MARK
        owner = os.fsencode(
            os.path.relpath(sweep.resolve(), out.resolve()) if sweep else saved.request()
        )
        if not mark.exists() or mark.read_bytes() != owner:
            if not overwrite and (earlier := folder.earlier_output(out)):
                raise InputError(
                    f"{out} already holds {earlier}; choose another folder, or add --overwrite"
                )
            run_files.remove_earlier(out)
            if not sweep:
                saved.remove()
            write_atomically(mark, owner)
        yield saved
        if not sweep:
            mark.unlink()
            saved.remove()
            run_files.remove_traces(out)
