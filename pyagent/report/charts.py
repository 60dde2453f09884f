"""Charts of whole runs: loss, latency, transfers and learning. Rows carry their `detail`."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from statistics import fmean

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pyagent.arrays import Floats
from pyagent.report.figures import (
    LABEL_POINTS,
    LOG_RATIO,
    Style,
    Styles,
    chart,
    fit_loss_axis,
    literal,
    plain_numbers,
    plot_means,
    with_legend,
)
from pyagent.report.summary import Row, grouped, interval, lost, policy_label, slowness, time_unit

SIZE_GROUPS = 8


def side_by_side(rows: Sequence[Row], styles: Styles) -> Figure:
    """A row of dots for each policy."""
    (key, name), (time_key, time_name) = lost(rows), slowness(rows)
    factor, unit = time_unit(rows, time_key)
    figure, panels = chart((f"{name} (%)", ""), (f"{time_name} ({unit})", ""))
    policies = list(styles.each(rows, markers=True))
    names = (policy_label(runs[0], rows).split(" + ", 1) for runs, _ in policies)
    labels = ["\n+ ".join(literal(each, 22) for each in lines) for lines in names]
    figure.set_figheight(2 * (0.55 + (0.27 if "\n" in labels[0] else 0.16) * len(policies)))
    for axes, measure, scale in zip(panels, (key, time_key), (100, factor), strict=True):
        means, ends = [], []
        for place, (runs, style) in enumerate(policies):
            if values := [scale * run[measure] for run in runs if run[measure] is not None]:
                mean, spread = interval(values)
                axes.errorbar(mean, place, xerr=spread, capsize=2, **style)
                means.append(mean)
                ends.append(mean + (spread or 0))
        axes.set_yticks(range(len(policies)), labels)
        axes.set_ylim(len(policies) - 0.5, -0.5)
        if measure == key:
            fit_loss_axis(axes, means, means + ends, "x")
        else:
            axes.set_xlim(0, 1.08 * max(ends, default=0) or 1)
    return figure


def against_load(rows: Sequence[Row], styles: Styles) -> Figure:
    (key, name), (time_key, time_name) = lost(rows), slowness(rows)
    factor, unit = time_unit(rows, time_key)
    x_label = "load (share of the bound)"
    figure, panels = chart((x_label, f"{name} (%)"), (x_label, f"{time_name} ({unit})"))
    losses = []
    for runs, style in styles.each(rows, markers=True):
        plot_means(panels[0], runs, "load", key, 100, **style)
        plot_means(panels[1], runs, "load", time_key, factor, **style)
        by_load = grouped(runs, "load").values()
        losses.append([100 * fmean(run[key] or 0 for run in each) for each in by_load])
    fit_loss_axis(panels[0], [*map(max, losses)], [loss for each in losses for loss in each])
    panels[1].set_ylim(bottom=0)
    for axes in panels:
        axes.axvline(1, color="0.7", linewidth=2, label="the bound", zorder=0)
    return with_legend(figure)


def latency_distributions(rows: Sequence[Row], styles: Styles) -> Figure:
    return with_legend(_latencies(rows, styles, lambda row: row["detail"])[0])


def class_latencies(rows: Sequence[Row], styles: Styles, name: str) -> Figure:
    """One class's, with its deadline. Where its flows have several, a band covers them."""
    figure, axes = _latencies(rows, styles, lambda row: row["detail"]["classes"][name])
    axes.set_title(literal(name), fontsize=LABEL_POINTS)
    if deadlines := rows[0]["detail"]["classes"][name]["deadlines"]:
        least, most = np.multiply(deadlines, time_unit(rows)[0])
        label = "deadline" if least == most else "deadlines"
        axes.axvspan(least, most, color="0.85", linewidth=2, label=label, zorder=0)
        axes.set_xlim(right=max(axes.get_xlim()[1], 1.05 * most))
    return with_legend(figure)


def _latencies(
    rows: Sequence[Row], styles: Styles, detail: Callable[[Row], Row]
) -> tuple[Figure, Axes]:
    factor, unit = time_unit(rows)
    figure, (axes,) = chart((f"latency ({unit})", "share that took longer"))
    for runs, style in styles.each(rows):
        shares, latencies = np.mean([detail(run)["latency_quantiles"] for run in runs], axis=0).T
        axes.plot(latencies * factor, 1 - shares, **style)
    axes.set_yscale("log")
    axes.set_xlim(left=0)
    return figure, axes


def by_size(rows: Sequence[Row], styles: Styles, key: str) -> Figure | None:
    """The finished transfers' "completion" or "slowdown", in groups of like size."""

    def finished(runs: Sequence[Row]) -> tuple[Floats, Floats]:
        listed = [each for run in runs if (each := run["detail"].get("transfers"))]
        sizes, values = (
            np.concatenate([[], *(np.asarray(each[name], float) for each in listed)])
            for name in ("bytes", key)
        )
        return sizes[values > 0], values[values > 0]

    if not len(all_sizes := finished(rows)[0]):
        return None
    factor, unit = time_unit(rows, "mean_completion") if key == "completion" else (1, "")
    name, x_label = key + f" ({unit})" * bool(unit), "size of the transfer (bytes)"
    figure, panels = chart((x_label, f"mean {name}"), (x_label, f"p99 {name}"))
    edges = np.geomspace(all_sizes.min(), all_sizes.max() + 1, SIZE_GROUPS + 1)
    for runs, style in styles.each(rows, markers=True):
        sizes, values = finished(runs)
        groups = [(low <= sizes) & (sizes < high) for low, high in pairwise(edges)]
        groups = [group for group in groups if group.any()]
        x = [sizes[group].mean() for group in groups]
        panels[0].plot(x, [factor * values[group].mean() for group in groups], **style)
        panels[1].plot(x, [factor * np.quantile(values[group], 0.99) for group in groups], **style)
    for axes in panels:
        if edges[-1] > LOG_RATIO * edges[0]:
            axes.set_xscale("log")
        if axes.dataLim.y1 > LOG_RATIO * axes.dataLim.y0:
            axes.set_yscale("log")
            axes.yaxis.set_major_formatter(plain_numbers())
        else:
            axes.set_ylim(0, 1.08 * axes.dataLim.y1)
    return with_legend(figure)


def learning_curves(rows: Sequence[Row], styles: Styles) -> Figure | None:
    """A line for each seed, in the colour of the first policy that the learner is part of."""
    if not any(row["detail"]["curves"] for row in rows):
        return None
    x_label = "decisions in training (thousands)"
    figure, panels = chart((x_label, "loss (%)"), (x_label, "maximum latency (slots)"))
    drawn: set[str] = set()
    for runs, style in styles.each(rows):
        learners = [name for name in runs[0]["detail"]["curves"] if name not in drawn]
        drawn.update(learners)
        for learner in learners:
            for run in runs:
                curve = run["detail"]["curves"].get(learner, [])
                x = [point["decisions"] / 1e3 for point in curve]
                own: Style = style | {
                    "alpha": 0.8,
                    "label": literal(learner) if run is runs[0] else None,
                }
                panels[0].plot(x, [100 * point["loss_rate"] for point in curve], **own)
                panels[1].plot(x, [point["mean_max_latency"] for point in curve], **own)
    panels[0].set_ylim(bottom=0)
    return with_legend(figure)
