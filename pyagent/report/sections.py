"""What a report of a comparison says, and in which order."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean

from matplotlib.figure import Figure

from pyagent.report import charts, network_map, over_time, summary
from pyagent.report.figures import Styles
from pyagent.report.page import Picture, Section
from pyagent.report.replay import replay
from pyagent.report.scenarios import Saved, described, network_of
from pyagent.report.summary import Row, TextTable, grouped
from pyagent.report.verdict import verdict

Scenarios = Mapping[tuple[str, float | None], Saved]
"""By name and load."""


def comparison_sections(
    rows: Sequence[Row], scenarios: Scenarios, baseline: str | None = None
) -> Iterator[Section]:
    """`rows` carry their `detail`."""
    by_scenario, styles = grouped(rows, "scenario"), Styles(rows)
    for number, runs in enumerate(by_scenario.values(), 1):
        prefix = f"{number}-" if len(by_scenario) > 1 else ""
        for section in _ScenarioReport(runs, scenarios, styles, baseline, prefix).sections():
            if section.pictures or section.tables or section.replay or section.notes:
                yield section


class _ScenarioReport:
    """All but its first figure and its last tables are of the highest load."""

    def __init__(
        self,
        rows: list[Row],
        scenarios: Scenarios,
        styles: Styles,
        baseline: str | None,
        prefix: str,
    ) -> None:
        self._styles, self._baseline, self._prefix = styles, baseline, prefix
        self._by_load = sorted(
            grouped(rows, "load").values(), key=lambda runs: runs[0]["load"] or 0
        )
        self._rows = self._by_load[-1]
        self._name, load = self._rows[0]["scenario"], self._rows[0]["load"]
        self._saved = scenarios.get((self._name, load), {})
        self._at = f" at load {load:g}" if load else ""

    def sections(self) -> Iterator[Section]:
        rows, saved = self._rows, self._saved
        pictures = [self._main_picture()]
        times = self._over_time()
        if times and any(row.get("failures") for row in rows):
            pictures.append(times.pop(0))
        said = verdict(rows, self._baseline)
        if said and self._at:
            said.insert(0, f"At load {rows[0]['load']:g}:")
        yield Section(
            self._name,
            self._tables(rows, ""),
            pictures,
            "Values that the input lacked",
            saved.get("assumed", ()),
            lines=[*described(saved)] if saved else [],
            verdict=said,
        )
        yield Section(f"Over time{self._at}", [*self._time_tables()], times, level=3)
        if saved:
            yield from self._on_the_map()
        yield Section(f"Distributions{self._at}", pictures=[*self._distributions()], level=3)
        curves = charts.learning_curves(rows, self._styles)
        caption = "In validation after each round of training: one line for each seed."
        yield Section("Learning", pictures=self._picture("learning", curves, caption), level=3)
        lower = [
            table
            for runs in self._by_load[:-1]
            for table in self._tables(runs, f"-load{runs[0]['load'] or 0:g}".replace(".", "_"))
        ]
        yield Section("Lower loads", lower, level=3)

    def _main_picture(self) -> Picture:
        scaled = [row for runs in self._by_load for row in runs if row["load"]]
        caption = (
            f"{summary.lost(self._rows)[1].capitalize()} and {summary.slowness(self._rows)[1]}"
        )
        if len(grouped(scaled, "load")) > 1:
            figure = charts.against_load(scaled, self._styles)
            return Picture(f"{self._prefix}load", figure, f"{caption} against load; 95% intervals.")
        figure = charts.side_by_side(self._rows, self._styles)
        return Picture(f"{self._prefix}policies", figure, f"{caption}{self._at}; 95% intervals.")

    def _tables(self, rows: Sequence[Row], ending: str) -> list[TextTable]:
        tables = {"means": summary.means(rows)}
        if len(grouped(rows, "router", "scheduler")) > 1:
            tables["differences"] = summary.paired_differences(rows, self._baseline)
        if "classes" in rows[0]:
            tables["classes"] = summary.by_class(rows)
        return [self._named(name + ending, table) for name, table in tables.items()]

    def _over_time(self) -> list[Picture]:
        if not (rows := self._with("series")):
            return []
        shown = over_time.on_one_course(rows)
        seeds = (
            "means over the seeds"
            if len(grouped(shown, "seed")) > 1
            else f"seed {shown[0]['seed']}"
        )
        pictures = self._picture(
            "time", over_time.series(shown, self._styles), f"Over time{self._at}: {seeds}."
        )
        if (least := self._saved.get("least_link_use")) and (rows := self._with("matrices")):
            caption = "Each matrix's busiest link, beside the least that any routing could reach."
            pictures += self._picture(
                "matrices", over_time.matrices(rows, self._styles, least), caption
            )
        return pictures

    def _time_tables(self) -> Iterator[TextTable]:
        if table := over_time.recovery(self._with("series")):
            yield self._named("recovery", table)
        if (least := self._saved.get("least_link_use")) and (rows := self._with("matrices")):
            yield self._named("matrices", over_time.matrix_ratios(rows, least))

    def _on_the_map(self) -> Iterator[Section]:
        network, rows = network_of(self._saved), self._rows
        keys = summary.lost(rows)[0], summary.slowness(rows)[0]
        base = summary.baseline_runs(rows, self._baseline)
        others = [
            runs for runs in grouped(rows, "router", "scheduler").values() if runs[0] is not base[0]
        ]
        others.sort(key=lambda runs: [fmean(run[each] or 0 for run in runs) for each in keys])
        shown = [runs[0] for runs in (base, *others[:1])]
        yield Section(f"Replay{self._at}", replay=replay(network, rows, shown), level=3)

        # A script may build another network for each seed.
        is_script = bool(self._saved.get("script"))
        drawn = [row for row in rows if not is_script or row["seed"] == 1] or rows[:1]
        caption = (
            f"{'Under seed 1' if is_script else 'In the mean run'}. Each half of a link shows the "
            "traffic that leaves the nearer router. A ring's area is the packets dropped there."
        ) + " Routers far from all others are drawn nearer than they are." * network.geographic
        pictures = [
            Picture(self._prefix + "network" + f"-{at}" * (at > 1), figure, caption)
            for at, figure in enumerate(network_map.usage(network, drawn), 1)
        ]
        yield Section(f"The network{self._at}", pictures=pictures, level=3)

    def _distributions(self) -> Iterator[Picture]:
        rows, styles = self._rows, self._styles
        caption = "Latency of delivered tasks: quantiles, averaged over seeds."
        yield from self._picture("latency", charts.latency_distributions(rows, styles), caption)
        for place, name in enumerate(rows[0].get("classes", ()), 1):
            caption = f"Latency of the delivered tasks of class {name}. Dropped ones miss too."
            yield from self._picture(
                f"class-{place}", charts.class_latencies(rows, styles, name), caption
            )
        for key, caption in (
            ("completion", "The time from a finished transfer's start to its last byte."),
            ("slowdown", "That time over the least possible in an empty network."),
        ):
            yield from self._picture(key, charts.by_size(rows, styles, key), caption)

    def _with(self, detail: str) -> list[Row]:
        """Results of 0.1.0 lack some details."""
        return [row for row in self._rows if detail in row["detail"]]

    def _picture(self, name: str, figure: Figure | None, caption: str) -> list[Picture]:
        return [Picture(self._prefix + name, figure, caption)] if figure else []

    def _named(self, name: str, table: TextTable) -> TextTable:
        return table._replace(name=self._prefix + name)
