"""Means over seeds with 95% intervals, laid out as tables of text."""

import math
import statistics
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from scipy.special import stdtrit

Row = Mapping[str, Any]


class Column(NamedTuple):
    key: str
    heading: str
    factor: float = 1.0
    decimals: int = 2


class TextTable(NamedTuple):
    title: str
    headings: list[str]
    labels: int
    """How many of the columns name the row, and are not figures."""
    rows: list[list[str]]


def interval(values: Sequence[float]) -> tuple[float, float | None]:
    """The mean, and half the width of Student's 95% interval. One value has none."""
    count = len(values)
    if count < 2:
        return values[0], None
    spread = float(stdtrit(count - 1, 0.975)) * statistics.stdev(values) / math.sqrt(count)
    return statistics.fmean(values), spread


def with_interval(values: Sequence[float], decimals: int, sign: str = "") -> str:
    if not values:
        return "-"
    mean, spread = interval(values)
    return f"{mean:{sign}.{decimals}f}" + ("" if spread is None else f" ±{spread:.{decimals}f}")


def grouped(rows: Iterable[Row], *keys: str) -> dict[tuple[Any, ...], list[Row]]:
    groups: dict[tuple[Any, ...], list[Row]] = {}
    for row in rows:
        groups.setdefault(tuple(row[key] for key in keys), []).append(row)
    return groups


def policy_label(row: Row, rows: Sequence[Row]) -> str:
    """The router, the scheduler or both: whichever differ among `rows`."""
    varying = [key for key in ("router", "scheduler") if len({each[key] for each in rows}) > 1]
    return " + ".join(row[key] for key in varying or ["router"])


def latency_unit(row: Row) -> tuple[float, str]:
    """What to multiply slots by for display, and the unit's name."""
    return (row["slot_ms"], "ms") if row["timing"] == "continuous" else (1, "slots")


def tables(rows: Sequence[Row], differences: bool = False) -> list[TextTable]:
    """For each scenario and load, the means; then, if asked, the paired differences."""
    made = []
    for group in grouped(rows, "scenario", "load").values():
        first = group[0]
        load = f" at load {first['load']:g}" if first["load"] else ""
        seeds = len({row["seed"] for row in group})
        spread = f"means of {seeds} seeds ± 95% interval" if seeds > 1 else "one seed"
        where = {"ns3": f"ns-3, {first['timing']}", "mock": "the mock"}[first["backend"]]
        made.append(_means(f"{first['scenario']}{load}, in {where}: {spread}", group))
        mixed = len(grouped(group, "router")) > 1 and len(grouped(group, "scheduler")) > 1
        if len(grouped(group, "router", "scheduler")) > 1 and (differences or mixed):
            made.append(_differences(group))
    return made


def columns(rows: Sequence[Row]) -> list[Column]:
    """Those that say something about these runs."""
    first = rows[0]
    factor, unit = latency_unit(first)
    scheduling = any(row["scheduler"] != "fifo" for row in rows)
    tcp = "goodput_mbps" in first
    wanted = [
        (Column("loss_rate", "loss %", 100), True),
        (Column("in_flight", "in flight", decimals=0), any(row["in_flight"] for row in rows)),
        (Column("congestion_probability", "congested slots %", 100), not (scheduling or tcp)),
        (Column("mean_hops", "hops"), not (scheduling or tcp)),
        (Column("mean_latency", f"latency ({unit})", factor), True),
        (Column("p99_latency", f"p99 ({unit})", factor, 1), not tcp),
        (Column("mean_max_latency", f"maximum ({unit})", factor), scheduling),
        (Column("jain_fairness", "Jain's index", decimals=3), scheduling),
        (
            Column("replaced_share", "replaced actions %", 100),
            any(row.get("replaced_share") for row in rows),
        ),
        (Column("proved_share", "proved %", 100, 0), True),
        (Column("busiest_link_use", "busiest link %", 100, 0), not (scheduling or tcp)),
        (Column("goodput_mbps", "goodput (Mbit/s)", decimals=1), True),
        (Column("mean_completion", f"completion ({unit})", factor, 0), True),
        (Column("p99_completion", f"p99 completion ({unit})", factor, 0), True),
        (Column("unfinished_transfers", "unfinished", decimals=0), True),
        (Column("retransmissions", "resent", decimals=0), True),
        (Column("reordered_share", "reordered %", 100), True),
    ]
    return [
        column
        for column, relevant in wanted
        if relevant and any(row.get(column.key) is not None for row in rows)
    ]


def _means(title: str, rows: Sequence[Row]) -> TextTable:
    return _table(title, rows, rows, lambda row, key: row.get(key), "")


def _differences(rows: Sequence[Row]) -> TextTable:
    policies = list(grouped(rows, "router", "scheduler").values())
    baseline = {row["seed"]: row for row in policies[0]}

    def change(row: Row, key: str) -> float | None:
        ours, theirs = row.get(key), baseline.get(row["seed"], {}).get(key)
        return None if ours is None or theirs is None else ours - theirs

    base = policies[0][0]
    title = (
        f"What each adds to {base['router']} with {base['scheduler']}: differences paired by seed"
    )
    return _table(title, rows, [row for policy in policies[1:] for row in policy], change, "+")


def _table(
    title: str,
    context: Sequence[Row],
    rows: Sequence[Row],
    value: Callable[[Row, str], float | None],
    sign: str,
) -> TextTable:
    shown = columns(context)
    labels = ["router", "scheduler"][: 1 + any(row["scheduler"] != "fifo" for row in context)]

    def cell(runs: Sequence[Row], column: Column) -> str:
        values = [v * column.factor for run in runs if (v := value(run, column.key)) is not None]
        return with_interval(values, column.decimals, sign)

    body = [
        [*names, *(cell(runs, column) for column in shown)]
        for names, runs in grouped(rows, *labels).items()
    ]
    return TextTable(title, [*labels, *(column.heading for column in shown)], len(labels), body)
