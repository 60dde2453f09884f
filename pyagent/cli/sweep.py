"""pyagent sweep"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from pyagent.cli import options as opt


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
    from pyagent.cli.running import printer, with_progress
    from pyagent.experiment.sweep import plan_sweep
    from pyagent.report.recording import record

    out = out or file.with_name(f"{file.stem}-results")
    jobs = plan_sweep(file, None if cluster else out)  # a cluster shares no files with us
    run = with_progress(file.name, jobs, workers, cluster=cluster, keep_going=True)
    record(jobs, run, out, overwrite, show=printer(as_json), sweep=file)
