"""Means over seeds with 95% intervals, laid out as tables of text."""

import math
import statistics
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from scipy.special import stdtrit

Row = Mapping[str, Any]
LEAST_DRIFT = 0.1


class Column(NamedTuple):
    key: str
    heading: str
    factor: float = 1.0
    decimals: int = 2

    def fitted_to(self, rows: Sequence[Row]) -> Column:
        """With decimals enough for three digits of the least mean, however small that is."""
        least = _least_mean(rows, self.key) * self.factor
        needed = 2 - math.floor(math.log10(least)) if least else 0
        return self._replace(decimals=max(self.decimals, needed))

    def cell(self, values: Iterable[float | None], sign: str = "") -> str:
        known = [value * self.factor for value in values if value is not None]
        return with_interval(known, self.decimals, sign)


class TextTable(NamedTuple):
    title: str
    headings: list[str]
    labels: int
    """How many of the columns name the row, and are not figures."""
    rows: list[list[str]]
    notes: Sequence[str] = ()
    """What a reader must know before quoting the figures."""
    name: str = ""
    """Of its LaTeX file, if it is to have one."""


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


def three_digits(value: float) -> str:
    return f"{value:,.0f}" if value >= 999.5 else f"{value:.3g}"


def grouped(rows: Iterable[Row], *keys: str) -> dict[tuple[Any, ...], list[Row]]:
    groups: dict[tuple[Any, ...], list[Row]] = {}
    for row in rows:
        groups.setdefault(tuple(row[key] for key in keys), []).append(row)
    return groups


def policy_label(row: Row, rows: Sequence[Row]) -> str:
    """The router, the scheduler or both: whichever differ among `rows`."""
    varying = [key for key in ("router", "scheduler") if len({each[key] for each in rows}) > 1]
    return " + ".join(row[key] for key in varying or ["router"])


def lost(rows: Sequence[Row]) -> tuple[str, str]:
    """The key of the loss that counts most, and its name."""
    has_deadlines = rows[0].get("miss_rate") is not None
    return ("miss_rate", "weighted misses") if has_deadlines else ("loss_rate", "loss")


def slowness(rows: Sequence[Row]) -> tuple[str, str]:
    """The key of the time that counts most, and its name."""
    if "mean_completion" in rows[0]:
        return "mean_completion", "mean completion"
    # Schedulers alone hardly change the mean.
    if len(grouped(rows, "router")) == 1 and _is_scheduled(rows) and "classes" not in rows[0]:
        return "mean_max_latency", "maximum latency"
    return "mean_latency", "mean latency"


def time_unit(rows: Sequence[Row], key: str = "mean_latency") -> tuple[float, str]:
    """What to multiply slots by for display, and the unit's name. It suits the least mean."""
    return unit_for(rows[0], _least_mean(rows, key))


def unit_for(row: Row, slots: float) -> tuple[float, str]:
    if row["timing"] == "slotted":
        return 1, "slots"
    ms = slots * row["slot_ms"]
    factor, name = (1e3, "µs") if 0 < ms < 1 else (1e-3, "s") if ms >= 1000 else (1, "ms")
    return factor * row["slot_ms"], name


def _least_mean(rows: Sequence[Row], key: str) -> float:
    """Among the policies; 0 if none is above that."""
    policies = grouped(rows, "router", "scheduler").values()
    known = ([run[key] for run in runs if run.get(key)] for runs in policies)
    return min((statistics.fmean(values) for values in known if values), default=0.0)


def baseline_runs(rows: Sequence[Row], baseline: str | None) -> list[Row]:
    """The runs of the policy of that name or, if there is none here, of the first."""
    policies = grouped(rows, "router", "scheduler")
    named = (runs for names, runs in policies.items() if baseline in (*names, " + ".join(names)))
    return next(named, next(iter(policies.values())))


def tables(rows: Sequence[Row], differences: bool = False) -> list[TextTable]:
    """For each scenario and load, the means; then, if asked, the paired differences."""
    made = []
    for group in grouped(rows, "scenario", "load").values():
        made.append(means(group))
        mixed = len(grouped(group, "router")) > 1 and len(grouped(group, "scheduler")) > 1
        if len(grouped(group, "router", "scheduler")) > 1 and (differences or mixed):
            made.append(paired_differences(group))
        if "classes" in group[0]:
            made.append(by_class(group))
    return made


def columns(rows: Sequence[Row]) -> list[Column]:
    """Those that say something about these runs."""
    first = rows[0]
    (factor, unit), (slow_factor, slow_unit) = time_unit(rows), time_unit(rows, "mean_completion")
    scheduling, classes = _is_scheduled(rows), "classes" in first
    tcp, script = "goodput_mbps" in first, "script_arguments" in first
    wanted = [
        # A script's TCP sends less where it loses more, so loss alone would mislead.
        (Column("delivered", "delivered", decimals=0), script),
        (Column("miss_rate", "weighted misses %", 100, 3), True),
        (Column("least_miss_rate", "least possible %", 100, 3), True),
        (Column("loss_rate", "loss %", 100), True),
        (Column("in_flight", "in flight", decimals=0), any(row["in_flight"] for row in rows)),
        (
            Column("congestion_probability", "congested slots %", 100),
            not (scheduling or tcp or script or classes),
        ),
        (Column("mean_hops", "hops"), not (scheduling or tcp)),
        (Column("mean_latency", f"latency ({unit})", factor).fitted_to(rows), True),
        (Column("p99_latency", f"p99 ({unit})", factor, 1), not tcp),
        (Column("mean_max_latency", f"maximum ({unit})", factor), scheduling and not classes),
        (Column("jain_fairness", "Jain's index", decimals=3), scheduling and not classes),
        (
            Column("replaced_share", "replaced actions %", 100),
            any(row.get("replaced_share") for row in rows),
        ),
        (Column("proved_share", "proved %", 100, 0), True),
        (Column("busiest_link_use", "busiest link %", 100, 0), not (scheduling or tcp)),
        (Column("goodput_mbps", "goodput (Mbit/s)", decimals=1), True),
        (
            Column("mean_completion", f"completion ({slow_unit})", slow_factor, 0).fitted_to(rows),
            True,
        ),
        (
            Column("p99_completion", f"p99 completion ({slow_unit})", slow_factor, 0).fitted_to(
                rows
            ),
            True,
        ),
        (Column("unfinished_transfers", "unfinished", decimals=0), tcp),
        (Column("retransmissions", "resent", decimals=0), tcp),
        (Column("reordered_share", "reordered %", 100), True),
    ]
    return [
        column
        for column, relevant in wanted
        if relevant and any(row.get(column.key) is not None for row in rows)
    ]


def means(rows: Sequence[Row]) -> TextTable:
    first = rows[0]
    load = f" at load {first['load']:g}" if first["load"] else ""
    where = {"ns3": f"ns-{first.get('ns3_version', 3)}, {first['timing']}", "mock": "the mock"}
    seeds = _seed_counts(rows)
    spread = f"means of {max(seeds)} seeds ± 95% interval" if max(seeds) > 1 else "one seed"
    if len(seeds) > 1:
        spread = "means over the seeds that finished ± 95% interval"
    title = f"{first['scenario']}{load}, in {where[first['backend']]}{_scaled(first)}: {spread}"
    table = _table(title, rows, rows, lambda row, key: row.get(key), "")
    return table._replace(notes=[*_conditions(first), *_unsteadiness(rows)])


def by_class(rows: Sequence[Row]) -> TextTable:
    factor, unit = time_unit(rows)
    spread = [{**row, "class": name, **own} for row in rows for name, own in row["classes"].items()]
    # Enough decimals for the quickest class.
    least = min((factor * row["mean_latency"] for row in spread if row["mean_latency"]), default=1)
    decimals = max(2, 1 - math.floor(math.log10(least)))
    shown = [
        Column("miss_rate", "misses %", 100, 3),
        Column("dropped", "dropped", decimals=0),
        Column("mean_latency", f"latency ({unit})", factor, decimals),
        Column("p99_latency", f"p99 ({unit})", factor, decimals),
        Column("max_latency", f"maximum ({unit})", factor, decimals),
    ]
    labels = [*["router", "scheduler"][: 1 + _is_scheduled(rows)], "class"]
    body = [
        [*names, *(column.cell(run[column.key] for run in runs) for column in shown)]
        for names, runs in grouped(spread, *labels).items()
    ]
    title = "By class. A task misses if it is dropped, or arrives after its deadline"
    return TextTable(title, [*labels, *(column.heading for column in shown)], len(labels), body)


def _is_scheduled(rows: Sequence[Row]) -> bool:
    return {row["scheduler"] for row in rows} not in ({"fifo"}, {"native"})


def _seed_counts(rows: Sequence[Row]) -> set[int]:
    return set(map(len, grouped(rows, "router", "scheduler").values()))


def _scaled(row: Row) -> str:
    return f", at scale {row['scale']:.3g}" if row.get("scale", 1) < 1 else ""


def _conditions(row: Row) -> list[str]:
    sentences = []
    if row.get("warmup"):
        sentences.append(f"{row['slots']:,} slots after a warm-up of {row['warmup']:,}.")
    if row["timing"] == "slotted" and not math.isclose(row["slot_ms"], 1):
        sentences.append(f"A slot is {row['slot_ms']:.4g} ms.")
    if row.get("assumed"):
        sentences.append(f"Assumed: {row['assumed']}.")
    notes = [" ".join(sentences)] if sentences else []
    if _scaled(row):
        notes.append(
            "Scaled: rates are shown at their true size, but short queues and TCP transfers take "
            "longer than at true speed."
        )
    return notes


def _unsteadiness(rows: Sequence[Row]) -> list[str]:
    """What was known beforehand or, failing that, the policies whose own runs drift."""
    tcp = "goodput_mbps" in rows[0]
    cause = "transfers pile up" if tcp else "the queues have not settled"
    if not rows[0].get("steady", True):
        return [f"No steady state: {cause}, so these figures depend on the run's length."]
    drifting = []
    for runs in grouped(rows, "router", "scheduler").values():
        if drifts := [run["drift"] for run in runs if run.get("drift") is not None]:
            mean, spread = interval(drifts)
            if mean > max(LEAST_DRIFT, 3 * LEAST_DRIFT if spread is None else spread):
                drifting.append(policy_label(runs[0], rows))
    if not drifting:
        return []
    names = ", ".join(drifting)
    return [f"No steady state for {names}: {cause}, so those rows depend on the run's length."]


def paired_differences(rows: Sequence[Row], baseline_name: str | None = None) -> TextTable:
    baseline = {row["seed"]: row for row in baseline_runs(rows, baseline_name)}

    def change(row: Row, key: str) -> float | None:
        ours, theirs = row.get(key), baseline.get(row["seed"], {}).get(key)
        if key == "seed":
            return theirs
        return None if ours is None or theirs is None else ours - theirs

    base = next(iter(baseline.values()))
    name = policy_label(base, rows)
    title = f"Differences from {name}{_scaled(base)}, paired by seed"
    others = [row for row in rows if row is not baseline.get(row["seed"])]
    return _table(title, rows, others, change, "+")


def _table(
    title: str,
    context: Sequence[Row],
    rows: Sequence[Row],
    value: Callable[[Row, str], float | None],
    sign: str,
) -> TextTable:
    shown = columns(context)
    labels = ["router", "scheduler"][: 1 + _is_scheduled(context)]

    def cell(runs: Sequence[Row], column: Column) -> str:
        return column.cell((value(run, column.key) for run in runs), sign)

    def seeds(runs: Sequence[Row]) -> list[str]:
        return [str(sum(value(run, "seed") is not None for run in runs))] if uneven else []

    uneven = len(_seed_counts(context)) > 1
    body = [
        [*names, *seeds(runs), *(cell(runs, column) for column in shown)]
        for names, runs in grouped(rows, *labels).items()
    ]
    headings = [*labels, *["seeds"] * uneven, *(column.heading for column in shown)]
    return TextTable(title, headings, len(labels), body)
