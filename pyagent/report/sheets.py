"""Results as CSV files. docs/output.md describes their columns."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from pyagent.experiment.results import RUN_KEYS, Result, Row
from pyagent.files import replacing
from pyagent.formats import as_cell
from pyagent.report.scenarios import Saved
from pyagent.sim.task_log import ELSEWHERE

ALWAYS = ("results", "flows", "classes", "curves", "series")
OPTIONAL = ("ports", "transfers", "matrices")


def write_sheets(folder: Path, results: Sequence[Result], scenarios: Sequence[Saved]) -> None:
    """`scenarios` has each result's."""
    for name in (*ALWAYS, *OPTIONAL):
        path = folder / f"{name}.csv"
        rows = (
            {key: row[key] for key in RUN_KEYS} | own
            for (row, detail), scenario in zip(results, scenarios, strict=True)
            for own in _rows(name, row, detail, scenario)
        )
        if name in ("results", "curves"):
            write_csv(path, rows)
        elif name in ALWAYS or any(detail.get(name) for _, detail in results):
            _write_rows(path, rows)
        else:
            path.unlink(missing_ok=True)


def write_csv(path: Path, rows: Iterable[Mapping[str, Any]]) -> None:
    """For rows whose keys may differ."""
    rows = list(rows)
    blank = dict.fromkeys(key for row in rows for key in row)
    _write_rows(path, (blank | dict(row) for row in rows))


def _write_rows(path: Path, rows: Iterable[Mapping[str, Any]]) -> None:
    with replacing(path) as file:
        # Spreadsheets need the byte-order mark to read UTF-8.
        text = io.TextIOWrapper(file, "utf-8-sig", newline="")
        writer = csv.writer(text)
        rows = iter(rows)
        first = next(rows, None)
        writer.writerow(first or RUN_KEYS)  # pandas cannot read a file with no header
        for row in chain([first], rows) if first else ():
            writer.writerow(map(as_cell, row.values()))
        text.detach()


def _rows(name: str, row: Row, detail: Row, scenario: Saved) -> Iterator[Row]:
    network = scenario.get("network", {"names": ()})
    names = [*network["names"], ELSEWHERE]
    if name == "results":
        yield {key: value for key, value in row.items() if key not in ("flows", "classes")}
    elif name == "flows":
        yield from row["flows"] or ()
    elif name == "classes":
        yield from ({"class": label} | own for label, own in row.get("classes", {}).items())
    elif name == "curves":
        for learner, curve in detail["curves"].items():
            yield from ({"learner": learner} | point for point in curve)
    elif not (columns := detail.get(name)):
        return
    elif name == "series":
        yield from _by_row(columns)
    elif name == "matrices":
        count = len(columns["slot"])
        least = scenario.get("least_link_use", [None] * count)
        yield from _by_row({"matrix": range(1, count + 1), **columns, "least_link_use": least})
    elif name == "transfers":
        for own in _by_row(columns):
            yield own | {end: names[min(own[end], len(names) - 1)] for end in ("from", "to")}
    else:
        ends = {
            end: [names[router] for router in network[key]]
            for end, key in (("from", "origin"), ("to", "target"))
        }
        for slot, use, backlog in zip(detail["series"]["slot"], *columns.values(), strict=True):
            for own in _by_row({"use": use, "backlog": backlog}, ends):
                yield {"slot": slot} | own


def _by_row(numbers: Mapping[str, Any], texts: Mapping[str, list[str]] = {}) -> Iterator[Row]:
    """From columns. What is not known is None."""
    columns = {**texts} | {
        key: [None if value != value else value for value in np.asarray(column).tolist()]
        for key, column in numbers.items()
    }
    for values in zip(*columns.values(), strict=True):
        yield dict(zip(columns, values, strict=True))
