"""The files that `--out` writes. docs/results.md describes them."""

import csv
import io
import json
import shutil
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from pyagent.experiment import stored
from pyagent.experiment.job import Job
from pyagent.experiment.results import Result
from pyagent.files import write_atomically
from pyagent.scenario.model import Scenario
from pyagent.sim.ns3.run_folder import STDOUT

_FILES = (
    "results.json",
    "results.csv",
    "flows.csv",
    "classes.csv",
    "curves.csv",
    "scenarios.json",
    "report.html",
)
_FOLDERS = ("figures", "captures", "scripts")
_CAPTURES = ("router-*.pcap", "flows.xml")


def earlier_output(folder: Path) -> str | None:
    """The name of something in the folder that a run would replace."""
    return next((name for name in (*_FILES, *_FOLDERS) if (folder / name).exists()), None)


def remove_run_files(folder: Path) -> None:
    """Captures and scripts' files are written as a run goes, so earlier ones must go first."""
    for capture in [path for kind in _CAPTURES for path in folder.glob(f"captures/*-seed*/{kind}")]:
        capture.unlink()
        if not any(capture.parent.iterdir()):
            capture.parent.rmdir()
    for printed in list(folder.glob(f"scripts/*-seed*/{STDOUT}")):
        shutil.rmtree(printed.parent)


def write_report(folder: Path, results: Sequence[Result], jobs: Sequence[Job]) -> None:
    from pyagent.report import page

    sections = page.comparison_sections(with_details(results), _scenarios(jobs))
    notes = [f"{name}: {value}" for name, value in stored.provenance(jobs).items()]
    sections.append(
        page.Section("How it was run", notes_title="Seeds, options and versions", notes=notes)
    )
    page.write_page(folder, "pyagent results", sections)


def with_details(results: Sequence[Result]) -> list[dict[str, Any]]:
    return [row | {"detail": detail} for row, detail in results]


def write_data(folder: Path, results: Sequence[Result], jobs: Sequence[Job]) -> None:
    stored.save_results(folder / "results.json", results, stored.provenance(jobs))
    rows = [result.row for result in results]
    keys = ("scenario", "load", "router", "scheduler", "seed")
    write_csv(
        folder / "results.csv",
        [{k: v for k, v in row.items() if k not in ("flows", "classes")} for row in rows],
    )
    write_csv(
        folder / "flows.csv",
        [{k: row[k] for k in keys} | flow for row in rows for flow in row["flows"] or ()],
    )
    write_csv(
        folder / "classes.csv",
        [
            {k: row[k] for k in keys} | {"class": name} | own
            for row in rows
            for name, own in row.get("classes", {}).items()
        ],
    )
    write_csv(
        folder / "curves.csv",
        [
            {k: row[k] for k in keys} | {"learner": learner} | point
            for row, detail in results
            for learner, curve in detail["curves"].items()
            for point in curve
        ],
    )
    resolved = json.dumps([asdict(each) for each in _scenarios(jobs).values()], default=_plain)
    write_atomically(folder / "scenarios.json", resolved.encode())


def _scenarios(jobs: Sequence[Job]) -> dict[tuple[str, float | None], Scenario]:
    """A script has one for each seed; this is the first."""
    firsts: dict[tuple[str, float | None], Scenario] = {}
    for job in jobs:
        firsts.setdefault((job.scenario.name, job.scenario.load), job.scenario)
    return firsts


def write_csv(path: Path, rows: Iterable[Mapping[str, Any]]) -> None:
    rows = list(rows)
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(key for row in rows for key in row)))
    writer.writeheader()
    writer.writerows({key: _as_text(value) for key, value in row.items()} for row in rows)
    # Spreadsheets need the byte-order mark to read UTF-8.
    write_atomically(path, text.getvalue().encode("utf-8-sig"))


def _as_text(value: Any) -> Any:
    """A spreadsheet would run such a name as a formula."""
    return f"'{value}" if isinstance(value, str) and value.startswith(tuple("=+-@\t\r")) else value


def _plain(array: Any) -> Any:
    """JSON has no infinity or NaN: an unlimited rate and an unknown position are null."""
    if isinstance(array, Path):
        return str(array)
    values = np.asarray(array)
    return np.ma.masked_invalid(values).tolist()
