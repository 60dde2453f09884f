"""What won, and by how much, in a sentence or two. A lead counts only beyond its interval."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from pyagent.report.summary import (
    Row,
    baseline_runs,
    grouped,
    interval,
    policy_label,
    slowness,
    three_digits,
    time_unit,
)

Runs = Sequence[Row]


class Measure(NamedTuple):
    key: str
    name: str
    factor: float
    unit: str
    least_lead: float = 0.0
    """Below this, the next measure decides."""

    def mean(self, runs: Runs) -> float:
        return fmean(run[self.key] for run in runs)

    def said(self, value: float) -> str:
        return three_digits(value * self.factor) + self.unit


def verdict(rows: Runs, baseline: str | None) -> list[str]:
    """`rows` are of one scenario and load."""
    left = list(grouped(rows, "router", "scheduler").values())
    if len(left) < 2:
        return []
    base = baseline_runs(rows, baseline)
    sentences: list[str] = []

    def label(runs: Runs) -> str:
        return policy_label(runs[0], rows)

    for measure in _measures(rows):
        ranked = sorted(left, key=measure.mean)
        tied = [runs for runs in ranked if not _is_behind(runs, ranked[0], measure)]
        if len(tied) < len(left):
            names = [*map(label, tied)]
            verb = "has" if len(tied) == 1 else "share"
            values = dict.fromkeys(measure.said(measure.mean(tied[at])) for at in (0, -1))
            others = next(runs for runs in ranked if label(runs) not in names), base
            against = {
                label(runs): f"{measure.said(measure.mean(runs))} for {label(runs)}"
                for runs in others
                if label(runs) not in names
            }
            sentences.append(
                f"{'Among them, ' * bool(sentences)}{_listed(names)} {verb} the "
                f"least {measure.name}: {' to '.join(values)}"
                + f", against {_listed([*against.values()])}" * bool(against)
                + "."
            )
        if len(left := tied) == 1:
            break
    if len(left) > 1:
        sentences.append(
            f"These seeds do not tell {'them' if sentences else 'the policies'} apart."
        )
    if len({row["seed"] for row in rows}) == 1:
        sentences.append("One seed gives no interval, so a lead may be chance.")
    return sentences


def _measures(rows: Runs) -> list[Measure]:
    """In the order in which they decide."""

    def timed(key: str, name: str) -> Measure:
        factor, unit = time_unit(rows, key)
        return Measure(key, name, factor, f" {unit}")

    every = [
        Measure("miss_rate", "weighted misses", 100, "%", 1e-5),
        timed("mean_completion", "mean completion"),
        Measure("loss_rate", "loss", 100, "%", 1e-4),
        timed(*slowness(rows)),
        timed("mean_latency", "mean latency"),
    ]
    return [
        each for each in dict.fromkeys(every) if all(row.get(each.key) is not None for row in rows)
    ]


def _is_behind(runs: Runs, best: Runs, measure: Measure) -> bool:
    """By the 95% interval of the differences, paired by seed; or by far, in every seed."""
    theirs = {run["seed"]: run[measure.key] for run in best}
    if min(run[measure.key] for run in runs) > 2 * max(theirs.values()) + measure.least_lead:
        return True
    paired = [run[measure.key] - theirs[run["seed"]] for run in runs if run["seed"] in theirs]
    lead, spread = interval(paired or [measure.mean(runs) - measure.mean(best)])
    return lead > max(spread or 0, measure.least_lead)


def _listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
