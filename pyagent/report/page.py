"""One self-contained HTML report, and its figures as PDF."""

import base64
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import jinja2
from matplotlib.figure import Figure

from pyagent.files import write_atomically
from pyagent.report import figures, network_map, summary
from pyagent.report.summary import Row, TextTable
from pyagent.scenario.model import Scenario

# A report's own figures go with it; other files in their folder are the user's.
_FIGURE = re.compile(rb"figures/([\w-]+\.pdf)\.</figcaption>")


class Picture(NamedTuple):
    name: str
    figure: Figure
    caption: str


class Section(NamedTuple):
    heading: str
    tables: Sequence[TextTable] = ()
    pictures: Sequence[Picture] = ()
    notes_title: str = ""
    notes: Sequence[str] = ()


def write_page(folder: Path, title: str, sections: Sequence[Section]) -> None:
    source = Path(__file__).with_name("page.html.j2").read_text(encoding="utf-8")
    template = jinja2.Environment(autoescape=True, trim_blocks=True).from_string(source)
    page = template.render(
        title=title,
        sections=sections,
        encode=lambda figure: base64.b64encode(figures.render(figure, "svg")).decode(),
    )
    report = folder / "report.html"
    earlier = _FIGURE.findall(report.read_bytes()) if report.exists() else []
    write_atomically(report, page.encode())
    for name in earlier:
        (folder / "figures" / name.decode()).unlink(missing_ok=True)
    for section in sections:
        for picture in section.pictures:
            figures.save(picture.figure, folder / "figures" / f"{picture.name}.pdf")


def comparison_sections(
    rows: Sequence[Row], scenarios: Mapping[tuple[str, float | None], Scenario]
) -> list[Section]:
    """`rows` carry their `detail`; `scenarios` are by name and load."""
    sections = []
    by_scenario = summary.grouped(rows, "scenario")
    for number, ((name,), runs) in enumerate(by_scenario.items(), 1):
        prefix = f"{number}-" if len(by_scenario) > 1 else ""
        by_load = summary.grouped(runs, "load")
        pictures = []
        if len(by_load) > 1:
            lost = "Loss" if runs[0].get("miss_rate") is None else "Weighted misses"
            caption = f"{lost}, and latency of delivered tasks, against load; 95% intervals."
            pictures.append(Picture(f"{prefix}load", figures.against_load(runs), caption))
        (load,), busiest = max(by_load.items(), key=lambda item: item[0][0] or 0)
        scenario, at = scenarios[name, load], f", at load {load:g}" if load else ""
        # A script may build another network for each seed.
        drawn = [row for row in busiest if not scenario.script or row["seed"] == 1] or busiest[:1]
        seed = ", under seed 1" if scenario.script else ""
        pictures += [
            Picture(
                f"{prefix}network",
                network_map.usage(scenario.network, drawn),
                f"The network{at}{seed}. Each half of a link shows the traffic that leaves the "
                "nearer router. A ring's area is the packets dropped at that router.",
            ),
            Picture(
                f"{prefix}latency",
                figures.latency_distributions(busiest),
                f"Latency of delivered tasks{at}: quantiles, averaged over seeds.",
            ),
        ]
        pictures += [
            Picture(
                f"{prefix}class-{place}",
                figures.class_latencies(busiest, class_),
                f"Latency of the delivered tasks of class {class_}{at}. Dropped ones miss too.",
            )
            for place, class_ in enumerate(busiest[0].get("classes", ()), 1)
        ]
        if curves := figures.learning_curves(busiest):
            pictures.append(
                Picture(
                    f"{prefix}learning", curves, f"Learning curves{at}: one line for each seed."
                )
            )
        tables = summary.tables(runs, differences=True)
        sections.append(
            Section(name, tables, pictures, "Values that the input lacked", scenario.assumed)
        )
    return sections
