"""Measure two things in turn, and print their ratio."""

import time
from collections.abc import Callable

from pyagent.report.summary import three_digits

Rate = Callable[[], float]


HEADER = "| What is measured, A / B | A | B | A ÷ B |\n| --- | --- | --- | --- |"


def report(what: str, ours: float, baseline: float) -> None:
    """As a row of a Markdown table."""
    print(
        "|",
        " | ".join([what, *map(three_digits, (ours, baseline, ours / baseline))]),
        "|",
        flush=True,
    )


def best(*measures: Rate, repeats: int = 3) -> list[float]:
    """Each one's highest rate: noise only slows. They take turns, so that they meet the same."""
    turns = [[measure() for measure in measures] for _ in range(repeats)]
    return [max(rates) for rates in zip(*turns, strict=True)]


def compare(what: str, ours: Rate, baseline: Rate) -> None:
    our_rate, their_rate = best(ours, baseline, repeats=5)
    report(what, our_rate, their_rate)


def seconds_of(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started
