"""Results as Markdown tables."""

from collections.abc import Iterable, Sequence
from statistics import fmean

from pyagent.report.summary import Row, grouped, with_interval

Runs = Sequence[Row]


def table(headings: Sequence[object], rows: Iterable[Iterable[object]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "".join(f"| {' | '.join(map(str, cells))} |\n" for cells in lines)


def cell(runs: Runs, key: str, decimals: int = 2, factor: float = 1) -> str:
    return with_interval([factor * run[key] for run in runs], decimals)


def percent(runs: Runs, key: str = "loss_rate", decimals: int = 2) -> str:
    return cell(runs, key, decimals, 100)


def mean(runs: Runs, key: str) -> float:
    return fmean(run[key] for run in runs)


def by(key: str, runs: Runs) -> dict[str, list[Row]]:
    return {name: own for (name,), own in grouped(runs, key).items()}
