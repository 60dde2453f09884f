"""Results go to stdout and progress to stderr. Users' text is never read as markup."""

import contextlib
import json
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.progress import (
    BarColumn,
    Progress,
    TaskProgressColumn,
    TextColumn,
    TimeElapsedColumn,
    TimeRemainingColumn,
)
from rich.table import Table

if TYPE_CHECKING:
    from pyagent.report.summary import Row, TextTable

stderr = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


class _ToStderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        stderr.print(record.getMessage())


def show_log() -> None:
    log = logging.getLogger("pyagent")
    log.handlers = [_ToStderr()]
    log.setLevel(logging.INFO)


@contextlib.contextmanager
def progress_bar(what: str) -> Iterator[Callable[[float], None]]:
    parts = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
    times = TimeElapsedColumn(), TimeRemainingColumn(compact=True)
    with Progress(*parts, *times, console=stderr, refresh_per_second=2) as bar:
        task = bar.add_task(what, total=1)
        yield lambda share: bar.update(task, completed=share)
        bar.update(task, completed=1)


def print_rows(rows: Sequence[Row], as_json: bool) -> None:
    from pyagent.report.summary import tables

    if as_json:
        print(json.dumps({"results": rows}))
    else:
        print_tables(tables(rows))


def print_tables(tables: Iterable[TextTable]) -> None:
    for text in tables:
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        width = 0
        for at, heading in enumerate(text.headings):
            cells = [*heading.split(), *(row[at] for row in text.rows)]
            widest = max(map(len, cells))
            table.add_column(heading, justify="left" if at < text.labels else "right", width=widest)
            width += widest + 2
        for row in text.rows:
            table.add_row(*row)
        # Wide enough for every figure: a terminal may wrap a line, but nothing is cut.
        console = Console(markup=False, highlight=False, emoji=False, width=width + 2)
        print(text.title)
        console.print(table)
        print(*text.notes, "", sep="\n")
