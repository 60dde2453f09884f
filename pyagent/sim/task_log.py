"""Each task's path, times and fate, written as CSV while the run goes on."""

import csv
from collections.abc import Mapping, Sequence
from typing import Any, TextIO

from pyagent.arrays import Records
from pyagent.formats import as_cell
from pyagent.policy.records import DELIVERED, FATES
from pyagent.scenario.model import Scenario
from pyagent.sim.simulator import Path

ELSEWHERE = "(elsewhere)"
"""Stands for those of a script's nodes that are not among the routers."""
COLUMNS = ("episode", "from", "to", "class", "size", "birth", "end", "fate", "latency", "path")
_READ = ["net", "source", "destination", "class", "size", "birth", "fate", "latency"]


class TaskLog:
    """Of the tasks born after the warm-up. Each row begins with the values of `run`."""

    def __init__(self, file: TextIO, scenario: Scenario, run: Mapping[str, Any]) -> None:
        self._writer, self._warmup = csv.writer(file), scenario.warmup
        self._run = [*map(as_cell, run.values())]
        self._names = [*scenario.network.names, ELSEWHERE]
        self._cells = [*map(as_cell, self._names)]
        self._classes = [as_cell(each.name) for each in scenario.traffic.classes] or [""]
        self._writer.writerow([*run, *COLUMNS])

    def add(
        self, tasks: Records, paths: Sequence[Path], first_episode: int, have_ended: bool = True
    ) -> None:
        names, cells = self._names, self._cells
        for task, path in zip(tasks[_READ].tolist(), paths, strict=True):
            net, source, destination, class_, size, birth, fate, age = task
            if birth < self._warmup:
                continue
            what = first_episode + net + 1, cells[source], cells[destination], self._classes[class_]
            end: tuple[object, ...] = None, "in_flight", None
            if have_ended:
                end = f"{path.birth + age:.15g}", FATES[fate], f"{age:.15g}" * (fate == DELIVERED)
            routers = as_cell(" > ".join([names[router] for router in path.routers]))
            self._writer.writerow((*self._run, *what, size, path.birth, *end, routers))
