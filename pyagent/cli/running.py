"""What the commands that run jobs share."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from pyagent.cli.terminal import print_rows, progress_bar
from pyagent.experiment import runner
from pyagent.experiment.job import Job
from pyagent.experiment.results import Result
from pyagent.experiment.saved_runs import SavedRuns


def with_progress(
    title: str, jobs: Sequence[Job], workers: int | None, **options: Any
) -> Callable[[SavedRuns | None], Iterator[Result]]:
    def run(saved: SavedRuns | None) -> Iterator[Result]:
        with progress_bar(title) as progress:
            yield from runner.run(jobs, workers, progress, saved=saved, **options)

    return run


def printer(as_json: bool) -> Callable[[list[Result]], None]:
    return lambda results: print_rows([result.row for result in results], as_json)
