"""Charts of results. Colours are Okabe and Ito's, and each line also has its own dash or marker."""

import io
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pyagent.files import write_atomically
from pyagent.report.summary import Row, grouped, interval, latency_unit, policy_label

COLOURS = ("#000000", "#E69F00", "#56B4E9", "#009E73", "#0072B2", "#D55E00", "#CC79A7")
_DASHES = ("-", "--", "-.", ":")
_MARKERS = "os^Dv<>PX"


def literal(text: str) -> str:
    """Users' text, safe from matplotlib's mathematics and its rule that hides `_labels`."""
    return (" " if text.startswith("_") else "") + text.replace("$", r"\$")


def line_style(number: int, markers: bool = False) -> dict[str, Any]:
    style = {"color": COLOURS[number % len(COLOURS)], "linestyle": _DASHES[number % len(_DASHES)]}
    return style | ({"marker": _MARKERS[number % len(_MARKERS)]} if markers else {})


def chart(*panels: tuple[str, str]) -> tuple[Figure, list[Axes]]:
    """Side by side; a panel is its x and y labels."""
    figure = Figure(figsize=(4.6 * len(panels) + 1.8, 3.6), layout="constrained")
    made = list(figure.subplots(1, len(panels), squeeze=False)[0])
    for axes, (x_label, y_label) in zip(made, panels, strict=True):
        axes.set(xlabel=x_label, ylabel=y_label)
        axes.grid(alpha=0.25)
        axes.spines[["top", "right"]].set_visible(False)
    return figure, made


def with_legend(figure: Figure) -> Figure:
    figure.legend(
        *figure.axes[0].get_legend_handles_labels(), loc="outside right upper", frameon=False
    )
    return figure


def render(figure: Figure, ending: str) -> bytes:
    content = io.BytesIO()
    # TrueType in PDFs, as publishers ask. A name in a script that the font lacks is no error.
    with matplotlib.rc_context({"pdf.fonttype": 42}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        figure.savefig(content, format=ending, dpi=150)
    return content.getvalue()


def save(figure: Figure, path: Path) -> None:
    write_atomically(path, render(figure, path.suffix[1:].lower()))


def plot_means(
    axes: Axes, rows: Sequence[Row], x: str, y: str, factor: float, **style: Any
) -> None:
    """Means over seeds against `x`, with their 95% intervals."""
    points = sorted(
        (at, *interval(values))
        for (at,), runs in grouped(rows, x).items()
        if (values := [run[y] * factor for run in runs if run[y] is not None])
    )
    if points:
        places, means, spreads = zip(*points, strict=True)
        axes.errorbar(
            places, means, [spread or 0 for spread in spreads], capsize=2, markersize=4, **style
        )


def against_load(rows: Sequence[Row]) -> Figure:
    factor, unit = latency_unit(rows[0])
    x_label = "load (share of the bound)"
    key, label = (
        ("miss_rate", "weighted misses")
        if rows[0].get("miss_rate") is not None
        else ("loss_rate", "loss")
    )
    figure, panels = chart((x_label, f"{label} (%)"), (x_label, f"mean latency ({unit})"))
    for number, runs in enumerate(grouped(rows, "router", "scheduler").values()):
        style = line_style(number, markers=True) | {"label": literal(policy_label(runs[0], rows))}
        plot_means(panels[0], runs, "load", key, 100, **style)
        plot_means(panels[1], runs, "load", "mean_latency", factor, **style)
    for axes in panels:
        axes.axvline(1, color="0.6", linewidth=3, label="the bound", zorder=0)
        axes.set_ylim(bottom=-0.03 * axes.get_ylim()[1])
    return with_legend(figure)


def latency_distributions(rows: Sequence[Row]) -> Figure:
    """`rows` carry their `detail`."""
    figure, (axes,) = chart(_latency_labels(rows))
    _plot_latencies(axes, rows, lambda row: row["detail"])
    return with_legend(figure)


def class_latencies(rows: Sequence[Row], name: str) -> Figure:
    """One class's, with its deadline. Where its flows have several, a band covers them."""
    figure, (axes,) = chart(_latency_labels(rows))
    _plot_latencies(axes, rows, lambda row: row["detail"]["classes"][name])
    axes.set_title(literal(name))
    if deadlines := rows[0]["detail"]["classes"][name]["deadlines"]:
        least, most = np.multiply(deadlines, latency_unit(rows[0])[0])
        label = "deadline" if least == most else "deadlines"
        axes.axvspan(least, most, color="0.85", linewidth=3, label=label, zorder=0)
        axes.set_xlim(right=max(axes.get_xlim()[1], 1.05 * most))
    return with_legend(figure)


def _latency_labels(rows: Sequence[Row]) -> tuple[str, str]:
    return f"latency ({latency_unit(rows[0])[1]})", "share of delivered tasks that took longer"


def _plot_latencies(axes: Axes, rows: Sequence[Row], detail: Callable[[Row], Row]) -> None:
    factor, _ = latency_unit(rows[0])
    for number, runs in enumerate(grouped(rows, "router", "scheduler").values()):
        shares, latencies = np.mean([detail(run)["latency_quantiles"] for run in runs], axis=0).T
        label = literal(policy_label(runs[0], rows))
        axes.plot(latencies * factor, 1 - shares, label=label, **line_style(number))
    axes.set_yscale("log")
    axes.set_xlim(left=0)


def learning_curves(rows: Sequence[Row]) -> Figure | None:
    """A line for each seed. None if nothing was trained."""
    curves: dict[str, dict[int, list[Row]]] = {}
    for row in rows:
        for label, curve in row["detail"]["curves"].items():
            curves.setdefault(label, {})[row["seed"]] = curve
    if not curves:
        return None
    x_label = "decisions in training (thousands)"
    figure, panels = chart(
        (x_label, "loss in validation (%)"), (x_label, "mean of the maximum latency (slots)")
    )
    for number, (label, by_seed) in enumerate(curves.items(), 1):
        for at, curve in enumerate(by_seed.values()):
            x = [point["decisions"] / 1e3 for point in curve]
            style: dict[str, Any] = line_style(number) | {
                "alpha": 0.8,
                "label": None if at else literal(label),
            }
            panels[0].plot(x, [100 * point["loss_rate"] for point in curve], **style)
            panels[1].plot(x, [point["mean_max_latency"] for point in curve], **style)
    panels[0].set_ylim(bottom=0)
    return with_legend(figure)
