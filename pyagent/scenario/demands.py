"""Demands as a source states them, before they are matched to a network's routers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from pyagent import limits
from pyagent.arrays import Floats
from pyagent.scenario.units import Amount, Unit


class Demand(NamedTuple):
    source: str | int
    """A router's name or, in a format that has no names, its place in the file."""
    destination: str | int
    rate: Amount
    period: int = 0


@dataclass
class Demands:
    """One matrix, or a series of them."""

    rates: Floats
    """[period, pair]; or without `pairs`, in any of the shapes of a matrix of bare numbers."""
    unit: Unit = Unit.PLAIN
    pairs: Sequence[tuple[str | int, str | int]] | None = None
    usual_unit: Amount | None = None
    """What a plain number is in this format."""
    undirected: bool = False
    """Whether each demand stands for both directions."""
    flow_keys: Sequence[dict[str, Any]] | None = None
    """[pair] where each is a flow with more than a rate: its start, period or deadline, say."""
    notes: list[str] = field(default_factory=list)
    place: str = ""
    """For messages: the file's name."""


def listed(demands: Iterable[Demand]) -> Demands:
    """A pair that is listed twice in one period gets the sum."""
    rows = list(demands)
    places: dict[tuple[str | int, str | int], int] = {}
    columns = [places.setdefault(row[:2], len(places)) for row in rows]
    periods = [row.period for row in rows]
    shape = max(periods, default=0) + 1, len(places)
    limits.check("entries in the series", shape[0] * shape[1], limits.MAX_SERIES)
    cells = np.array(periods, int) * shape[1] + np.array(columns, int)
    values = np.array([row.rate.value for row in rows])
    rates = np.bincount(cells, values, shape[0] * shape[1]).reshape(shape)
    found = Demands(rates.astype(float), common_unit(row.rate for row in rows), list(places))
    if np.count_nonzero(values) > np.count_nonzero(rates):
        found.notes.append("a pair that is listed several times gets the sum of its demands")
    return found


def common_unit(rates: Iterable[Amount]) -> Unit:
    """Zeros need none."""
    found = {rate.unit for rate in rates if rate.value}
    if len(found) > 1:
        raise ValueError(
            "some demands have a unit, and others have none or one of another kind; "
            "write them all alike"
        )
    return found.pop() if found else Unit.PLAIN


def is_one_way(demands: Demands) -> bool:
    """Whether there are demands, and no two routers have one in both directions."""
    totals = demands.rates.sum(axis=0)
    pairs = {pair for pair, total in zip(demands.pairs or (), totals, strict=True) if total}
    return bool(pairs) and not any(a != b and (b, a) in pairs for a, b in pairs)
