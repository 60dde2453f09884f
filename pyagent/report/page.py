"""One self-contained HTML report, with its figures as PDF and its tables as LaTeX."""

import base64
import hashlib
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
from matplotlib.figure import Figure

from pyagent.files import write_atomically
from pyagent.formats import as_json
from pyagent.report import figures, latex
from pyagent.report.summary import TextTable

# A report's own files go with it; others in their folders are the user's.
_OWN_FILE = re.compile(rb"Also in (figures/[\w-]+\.pdf|tables/[\w-]+\.tex)\.</")


class Picture(NamedTuple):
    name: str
    figure: Figure
    caption: str


class Section(NamedTuple):
    """Its parts are shown in the order: lines, verdict, pictures, tables, replay, notes."""

    heading: str
    tables: Sequence[TextTable] = ()
    pictures: Sequence[Picture] = ()
    notes_title: str = ""
    notes: Sequence[str] = ()
    lines: Sequence[str] = ()
    verdict: Sequence[str] = ()
    replay: Mapping[str, Any] | None = None
    level: int = 2


def write_page(folder: Path, title: str, sections: Sequence[Section]) -> None:
    source, script = (
        Path(__file__).with_name(name).read_text(encoding="utf-8")
        for name in ("page.html.j2", "replay.js")
    )
    environment = jinja2.Environment(autoescape=True, trim_blocks=True)
    environment.policies |= {"json.dumps_function": as_json, "json.dumps_kwargs": {}}
    page = environment.from_string(source).render(
        title=title,
        sections=sections,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        encode=lambda figure: base64.b64encode(figures.render(figure, "svg")).decode(),
    )
    report = folder / "report.html"
    earlier = _OWN_FILE.findall(report.read_bytes()) if report.exists() else []
    write_atomically(report, page.encode())
    for name in earlier:
        (folder / name.decode()).unlink(missing_ok=True)
    for section in sections:
        for picture in section.pictures:
            figures.save(picture.figure, folder / "figures" / f"{picture.name}.pdf")
        for table in (each for each in section.tables if each.name):
            write_atomically(folder / "tables" / f"{table.name}.tex", latex.tabular(table).encode())
