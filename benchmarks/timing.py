"""Measure two things in turn, and print their ratio."""

import time
from collections.abc import Callable

Rate = Callable[[], float]


def report(what: str, ours: float, baseline: float, target: float | None) -> None:
    ratio = ours / baseline
    verdict = (
        "" if target is None else f"target {target:g}: {'met' if ratio >= target else 'MISSED'}"
    )
    print(f"{what:58} {ours:12,.6g} / {baseline:<10,.6g} = {ratio:7.2f}  {verdict}", flush=True)


def best(*measures: Rate, repeats: int = 3) -> list[float]:
    """Each one's highest rate: noise only slows. They take turns, so that they meet the same."""
    turns = [[measure() for measure in measures] for _ in range(repeats)]
    return [max(rates) for rates in zip(*turns, strict=True)]


def compare(what: str, ours: Rate, baseline: Rate, target: float | None) -> None:
    our_rate, their_rate = best(ours, baseline, repeats=5)
    report(what, our_rate, their_rate, target)


def seconds_of(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started
