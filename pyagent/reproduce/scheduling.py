"""Kwon et al.'s Table 9, on constructed networks."""

from collections.abc import Sequence

from pyagent.experiment.comparison import plan
from pyagent.experiment.job import Job, Options
from pyagent.report import summary
from pyagent.report.page import Section
from pyagent.report.summary import Row, TextTable
from pyagent.scenario.load import load_scenario

FIXED = ("kwon1", "kwon2", "kwon3", "kwon4")
RANDOM = ("kwon2-random", "kwon4-random")


def jobs(quick: bool, seeds: int, backend: str) -> list[Job]:
    scenarios = [load_scenario(name) for name in FIXED]
    scenarios += [load_scenario(name, episodes=50 if quick else 200) for name in RANDOM]
    return plan(scenarios, [], [], seeds, Options(backend, settings={"time_limit": 2}))


def sections(rows: Sequence[Row]) -> list[Section]:
    schedulers = [name for (name,) in summary.grouped(rows, "scheduler")]
    body = []
    for (name,), runs in summary.grouped(rows, "scenario").items():
        by_scheduler = summary.grouped(runs, "scheduler").values()
        cells = [
            summary.with_interval([run["mean_max_latency"] for run in each], 2)
            for each in by_scheduler
        ]
        proved = [100 * run["proved_share"] for run in runs if "proved_share" in run]
        body.append([name, *cells, f"{summary.interval(proved)[0]:.0f}"])
    title = "Table 9: the maximum latency in slots, as a mean over episodes and seeds"
    return [
        Section("Table 9", [TextTable(title, ["scenario", *schedulers, "proved %"], 1, body)]),
        Section("Final runs", summary.tables(rows, differences=True)),
    ]
