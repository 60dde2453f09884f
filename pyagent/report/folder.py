"""A folder of results, as `--out` writes it. docs/output.md describes its files."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pyagent.errors import InputError
from pyagent.experiment import stored
from pyagent.experiment.job import Job
from pyagent.experiment.results import Result
from pyagent.files import write_atomically
from pyagent.formats import as_json
from pyagent.report import sheets
from pyagent.report.scenarios import Saved, as_saved, network_of

_OUTPUT = (
    *("results.json", "scenarios.json", "report.html", "tasks.csv"),
    *(f"{name}.csv" for name in (*sheets.ALWAYS, *sheets.OPTIONAL)),
    *("figures", "tables", "captures", "scripts"),
)


class Study(NamedTuple):
    """All that a report is drawn from."""

    results: list[Result]
    scenarios: dict[tuple[str, float | None], Saved]
    """By name and load. A script has one for each seed; this is the first."""
    provenance: dict[str, Any]

    @classmethod
    def of(cls, results: list[Result], jobs: Sequence[Job]) -> Study:
        firsts = {(job.scenario.name, job.scenario.given_load): job.scenario for job in jobs[::-1]}
        scenarios = {key: as_saved(firsts[key]) for key in reversed(firsts)}
        return cls(results, scenarios, stored.provenance(jobs))

    @classmethod
    def read(cls, source: Path) -> Study:
        """From a folder, or its results.json. Without scenarios.json, it has no maps."""
        file = source / "results.json" if source.is_dir() else source
        if not file.is_file():
            raise InputError(f"{source}: there are no results; give a folder that --out wrote")
        results, provenance = stored.load_results(file)
        beside = file.with_name("scenarios.json")
        try:
            listed = json.loads(beside.read_bytes()) if beside.exists() else []
            scenarios = {(each["name"], each["load"]): each for each in listed}
            for each in listed:
                network_of(each)
        except (ValueError, LookupError, TypeError) as error:
            raise InputError(f"{beside}: cut off, or not pyagent's ({error})") from None
        return cls(results, scenarios, provenance)


def earlier_output(folder: Path) -> str | None:
    """The name of something in the folder that a run would replace."""
    return next((name for name in _OUTPUT if (folder / name).exists()), None)


def write_data(folder: Path, study: Study) -> None:
    stored.save_results(folder / "results.json", study.results, study.provenance)
    write_atomically(folder / "scenarios.json", as_json([*study.scenarios.values()]).encode())
    own = [study.scenarios.get((row["scenario"], row["load"]), {}) for row, _ in study.results]
    sheets.write_sheets(folder, study.results, own)


def write_report(folder: Path, study: Study, baseline: str | None = None) -> None:
    from pyagent.report.page import Section, write_page  # slow to import
    from pyagent.report.sections import comparison_sections

    sections = [*comparison_sections(with_details(study.results), study.scenarios, baseline)]
    notes = [f"{name}: {value}" for name, value in study.provenance.items()]
    sections.append(
        Section("How it was run", notes_title="Seeds, options and versions", notes=notes)
    )
    write_page(folder, "pyagent results", sections)


def with_details(results: Sequence[Result]) -> list[dict[str, Any]]:
    return [row | {"detail": detail} for row, detail in results]
