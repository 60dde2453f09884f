"""pyagent sweep"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from pyagent.cli import options as opt
from pyagent.cli.terminal import print_rows, progress_bar


def sweep(
    file: Annotated[Path, Argument(help="A TOML grid of scenarios, loads, policies and seeds.")],
    cluster: Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler.")] = None,
    workers: opt.Workers = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="By default NAME-results, beside NAME.toml.")
    ] = None,
    overwrite: opt.Overwrite = False,
    as_json: opt.Json = False,
) -> None:
    """Run a grid. Started again, it runs only what is missing."""
    from pyagent.experiment.comparison import in_order
    from pyagent.experiment.sweep import plan_sweep, run_sweep
    from pyagent.report import folder

    jobs = plan_sweep(file)
    out = out or file.with_name(f"{file.stem}-results")
    runs = out / "runs"
    # A sweep's report is made from its runs, which are never replaced.
    folder.claim(out, overwrite or runs.is_dir())
    with progress_bar(file.name) as progress:
        results = in_order(run_sweep(jobs, runs, cluster, workers, progress), jobs)
    print_rows([result.row for result in results], as_json)
    folder.write(out, results, jobs)
