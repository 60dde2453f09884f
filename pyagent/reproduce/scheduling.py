"""Kwon et al.'s Table 9, on constructed networks."""

from collections.abc import Sequence
from dataclasses import replace

from pyagent.experiment.comparison import plan
from pyagent.experiment.job import Job, Options
from pyagent.report import summary
from pyagent.report.page import Section
from pyagent.report.summary import Row, TextTable
from pyagent.scenario.load import load_scenario

FIXED = ("kwon1", "kwon2", "kwon3", "kwon4")
RANDOM = ("kwon2-random", "kwon4-random")
RULES = ("fifo", "rr", "nat-ha", "med-ha")
AGENTS = ("ddqn-single", "ddqn-multi")
PAPER_RECIPE = ", the paper's recipe"


def jobs(quick: bool, seeds: int, backend: str) -> list[Job]:
    """The paper's recipe takes minutes with random flows, so there it has one seed.

    With `quick`, it is trained only on kwon3, which every rule gets wrong.
    """
    made = []
    for name in (*FIXED, *RANDOM):
        episodes = None if name in FIXED else 50 if quick else 200
        scenario = load_scenario(name, episodes=episodes)
        if name == "kwon3" or not quick:
            by_paper = replace(scenario, name=name + PAPER_RECIPE)
            made += plan(
                [by_paper],
                ["ospf"],
                AGENTS,
                seeds if name in FIXED else 1,
                Options(backend, "paper"),
            )
        others = [*RULES, "random", *["random-search"] * (name in FIXED), *AGENTS, "optimal"]
        made += plan(
            [scenario], ["ospf"], others, seeds, Options(backend, settings={"time_limit": 2})
        )
    return made


def sections(rows: Sequence[Row]) -> list[Section]:
    runs = summary.grouped(rows, "scenario", "scheduler")

    def cell(name: str, scheduler: str, recipe: str) -> str:
        found = runs.get((name + recipe * (scheduler in AGENTS), scheduler), [])
        # Every cell of a row has the same traffic.
        seeds = len(runs.get((name + recipe, AGENTS[0]), found))
        maxima = [run["mean_max_latency"] for run in found[:seeds]]
        return summary.with_interval(maxima, 2) if maxima else ""

    def table(title: str, schedulers: Sequence[str], recipe: str) -> TextTable:
        body = []
        for name in (*FIXED, *RANDOM):
            proved = summary.interval([run["proved_share"] for run in runs[name, "optimal"]])[0]
            body.append(
                [name, *(cell(name, each, recipe) for each in schedulers), f"{100 * proved:.0f}"]
            )
        return TextTable(title, ["scenario", *schedulers, "proved %"], 1, body)

    what = "the maximum latency in slots, as a mean over episodes and seeds"
    tables = [
        table(
            f"Table 9, with the paper's recipe: {what}", [*RULES, *AGENTS, "optimal"], PAPER_RECIPE
        ),
        table(
            "The same with our default recipe, beside chance",
            ["random", "random-search", "med-ha", *AGENTS, "optimal"],
            "",
        ),
    ]
    return [
        Section("Table 9", tables),
        Section("Final runs", summary.tables(rows, differences=True)),
    ]
