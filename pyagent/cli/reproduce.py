"""pyagent reproduce"""

import importlib
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from pyagent.cli import options as opt
from pyagent.cli.terminal import print_tables


def reproduce(
    paper: Annotated[Literal["routing", "scheduling"], Argument(help="Ding's, or Kwon's.")],
    quick: Annotated[bool, Option("--quick", help="One seed and fewer points.")] = False,
    seeds: Annotated[int | None, Option(help="By default 3.")] = None,
    backend: opt.Backend = "ns3",
    workers: opt.Workers = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="By default results/PAPER.")] = None,
    overwrite: opt.Overwrite = False,
) -> None:
    """Measure a paper's figures and tables again."""
    from pyagent.cli.running import with_progress
    from pyagent.report import folder, page
    from pyagent.report.recording import record

    study = importlib.import_module(f"pyagent.reproduce.{paper}")
    usual = 1 if quick else 3
    jobs = study.jobs(quick, usual if seeds is None else seeds, backend)
    out = out or Path("results", paper)
    results = record(jobs, with_progress(paper, jobs, workers), out, overwrite, report=False)
    sections = study.sections(folder.with_details(results))
    page.write_page(out, f"pyagent reproduce {paper}", sections)
    print_tables(table for section in sections for table in section.tables)
    print(f"The report is {out / 'report.html'}")
