"""Charts and tables of runs over time. Rows carry their `detail`."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pyagent.arrays import Floats
from pyagent.report.figures import Styles, chart, fit_loss_axis, with_legend
from pyagent.report.summary import (
    Column,
    Row,
    TextTable,
    grouped,
    policy_label,
    time_unit,
    unit_for,
    with_interval,
)

MOST_MARKS = 30  # of one kind: more would hide the lines
_FAILURE, _REPAIR, _MATRIX = "#C00000", "#008000", "0.75"
_COURSE = "link_changes", "interval_slots"


def on_one_course(rows: Sequence[Row]) -> list[Row]:
    """Those whose seeds meet the same failures: all of them, or else the first seed's."""
    are_alike = all(
        len({str([run["detail"][key] for key in _COURSE]) for run in runs}) == 1
        for runs in grouped(rows, "router", "scheduler").values()
    )
    first = min(row["seed"] for row in rows)
    return [row for row in rows if are_alike or row["seed"] == first]


def clock_unit(row: Row) -> tuple[float, str]:
    """For the time since the run began."""
    return unit_for(row, (row["warmup"] + row["slots"]) / 10)


def series(rows: Sequence[Row], styles: Styles) -> Figure:
    """Means over the seeds, until the traffic ends."""
    (factor, unit), (clock, clock_name) = time_unit(rows), clock_unit(rows[0])
    x_label, first = f"time ({clock_name})", rows[0]["detail"]
    has_use = not np.isnan(_column(rows[:1], "busiest_link_use")).all()
    last = "busiest link (%)" if has_use else "backlog (packets)"
    figure, panels = chart((x_label, "loss (%)"), (x_label, f"latency ({unit})"), (x_label, last))
    losses = []
    for runs, style in styles.each(rows):
        delivered, dropped = _column(runs, "delivered"), _column(runs, "dropped")
        latency = np.nan_to_num(_column(runs, "mean_latency")) * delivered
        x = clock * (_column(runs, "slot")[0] + first["interval_slots"] / 2)
        losses.append(100 * _ratio(dropped, dropped + delivered))
        panels[0].plot(x, losses[-1], **style)
        panels[1].plot(x, factor * _ratio(latency, delivered), **style)
        third = 100 * _column(runs, "busiest_link_use") if has_use else _column(runs, "backlog")
        panels[2].plot(x, third.mean(axis=0), **style)
    known = np.nan_to_num(np.concatenate(losses)).tolist()
    fit_loss_axis(panels[0], [float(np.nan_to_num(each).mean()) for each in losses], known)
    matrices = list(first.get("matrices", {}).get("slot", ()))[1:]
    for axes in panels:
        for up, colour, name in (0, _FAILURE, "failure"), (1, _REPAIR, "repair"):
            slots = [slot for slot, _, state in first["link_changes"] if state == up]
            _mark(axes, [clock * slot for slot in slots if slot >= rows[0]["warmup"]], colour, name)
        _mark(axes, [clock * slot for slot in matrices], _MATRIX, "new matrix")
    for axes in panels[1:]:
        axes.set_ylim(bottom=0)
    return with_legend(figure)


def recovery(rows: Sequence[Row]) -> TextTable | None:
    if not any(row.get("failures") for row in rows):
        return None
    factor, unit = time_unit(rows, "mean_recovery")
    column = Column("mean_recovery", f"time to recover ({unit})", factor, 0).fitted_to(rows)
    body = [
        [
            policy_label(runs[0], rows),
            column.cell(run.get(column.key) for run in runs),
            *(str(sum(run.get(key, 0) for run in runs)) for key in ("failures", "unrecovered")),
        ]
        for runs in grouped(rows, "router", "scheduler").values()
    ]
    step = factor * rows[0]["detail"]["interval_slots"]
    note = (
        f"Until the loss is back at its earlier level, in steps of {step:.3g} {unit}. "
        "It leaves out failures from which a policy had not recovered by the next, or by the end."
    )
    headings = ["policy", column.heading, "failures, in all seeds", "not recovered"]
    return TextTable("Recovery from failures", headings, 1, body, [note])


def matrices(rows: Sequence[Row], styles: Styles, least: Sequence[float]) -> Figure:
    figure, (axes,) = chart(("matrix", "busiest link (%)"))
    x = np.arange(1, len(least) + 1)
    for runs, style in styles.each(rows, markers=len(x) <= MOST_MARKS):
        axes.plot(x, 100 * _busiest(runs).mean(axis=0), **style)
    axes.plot(
        x, 100 * np.array(least), color="0.7", linewidth=2.5, zorder=0, label="least possible"
    )
    axes.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    axes.set_ylim(bottom=0)
    return with_legend(figure)


def matrix_ratios(rows: Sequence[Row], least: Sequence[float]) -> TextTable:
    body, lowest = [], np.array(least)
    for runs in grouped(rows, "router", "scheduler").values():
        ratios = _busiest(runs)[:, lowest > 0] / lowest[lowest > 0]
        cells = ratios.mean(axis=1), np.quantile(ratios, 0.9, axis=1), ratios.max(axis=1)
        loss = f"{100 * fmean(run['loss_rate'] for run in runs):.2f}"
        name = policy_label(runs[0], rows)
        body.append([name, *(with_interval(each.tolist(), 2) for each in cells), loss])
    title = (
        f"The busiest link over the least that any routing could reach, in {len(least)} matrices"
    )
    note = (
        "The least is for a matrix's mean rates, so chance in the traffic raises a ratio. A link "
        "carries at most 100%, so a policy that loses packets looks better than it is."
    )
    return TextTable(title, ["policy", "mean", "p90", "worst", "loss %"], 1, body, [note])


def _busiest(runs: Sequence[Row]) -> Floats:
    return np.array([run["detail"]["matrices"]["busiest_link_use"] for run in runs], float)


def _column(runs: Sequence[Row], key: str) -> Floats:
    """[run, interval]. A run of listed arrivals alone is mostly its drain, which is then kept."""
    listed = [run["detail"]["series"] for run in runs]
    with_births = max(int(np.flatnonzero(each["generated"]).max(initial=0)) + 1 for each in listed)
    length = min(len(each[key]) for each in listed)
    length = length if with_births < MOST_MARKS else min(length, with_births)
    return np.array([each[key][:length] for each in listed], float)


def _ratio(above: Floats, below: Floats) -> Floats:
    return np.asarray(above.sum(axis=0) / np.where(below.any(axis=0), below.sum(axis=0), np.nan))


def _mark(axes: Axes, times: Sequence[float], colour: str, name: str) -> None:
    """Where there are many, they are ticks along the top."""
    if times:
        bottom = 0 if len(times) <= MOST_MARKS else 0.94
        place = axes.get_xaxis_transform()
        axes.vlines(times, bottom, 1, colour, transform=place, linewidth=0.7, label=name, zorder=0)
