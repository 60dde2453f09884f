"""What all figures share. Each is one column of a paper wide, with its panels one above another.

Colours are Okabe and Ito's, and each line also has its own dash or marker.
"""

import io
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

from pyagent.files import write_atomically
from pyagent.report.summary import Row, grouped, interval, policy_label

COLUMN_INCHES = 3.4
LABEL_POINTS, SMALL_POINTS = 8, 7
LONGEST_LABEL = 40  # characters
LOG_RATIO = 20
COLOURS = ("#000000", "#E69F00", "#56B4E9", "#009E73", "#0072B2", "#D55E00", "#CC79A7")
_DASHES = ("-", "--", "-.", ":")
_MARKERS = "os^Dv<>PX"
Style = dict[str, Any]


class Styles:
    """Each of a report's policies keeps its colour, dash and marker in every figure."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self._policies = list(grouped(rows, "router", "scheduler"))

    def each(self, rows: Sequence[Row], markers: bool = False) -> Iterator[tuple[list[Row], Style]]:
        """Each policy's runs, and how to plot them."""
        for policy, runs in grouped(rows, "router", "scheduler").items():
            label = literal(policy_label(runs[0], rows))
            yield runs, line_style(self._policies.index(policy), markers) | {"label": label}


def literal(text: str, longest: int = LONGEST_LABEL) -> str:
    """Users' text, safe from matplotlib's mathematics and its rule that hides `_labels`."""
    if len(text) > longest:
        text = f"{text[: longest // 2]}…{text[1 - longest // 2 :]}"
    return (" " if text.startswith("_") else "") + text.replace("$", r"\$")


def line_style(number: int, markers: bool = False) -> Style:
    style = {"color": COLOURS[number % len(COLOURS)], "linestyle": _DASHES[number % len(_DASHES)]}
    marker = {"marker": _MARKERS[number % len(_MARKERS)], "markersize": 3}
    return style | {"linewidth": 1.1} | (marker if markers else {})


def chart(*panels: tuple[str, str]) -> tuple[Figure, list[Axes]]:
    """A panel is its x and y labels. Panels with the same x label share that axis."""
    shares_x = len({x_label for x_label, _ in panels}) == 1
    figure = Figure(figsize=(COLUMN_INCHES, 0.7 + 1.3 * len(panels)), layout="constrained")
    made = list(figure.subplots(len(panels), sharex=shares_x, squeeze=False)[:, 0])
    for axes, (x_label, y_label) in zip(made, panels, strict=True):
        if axes is made[-1] or not shares_x:
            axes.set_xlabel(x_label, fontsize=LABEL_POINTS)
        axes.set_ylabel(y_label, fontsize=LABEL_POINTS)
        axes.tick_params(which="both", labelsize=SMALL_POINTS)
        for axis in axes.xaxis, axes.yaxis:
            axis.get_offset_text().set_fontsize(SMALL_POINTS)
        axes.grid(alpha=0.25)
        axes.spines[["top", "right"]].set_visible(False)
    return figure, made


def with_legend(figure: Figure) -> Figure:
    """Above the panels, in as many columns as fit. The figure grows to hold it."""
    handles, labels = figure.axes[0].get_legend_handles_labels()
    columns = max(1, min(len(labels), 56 // (7 + max(map(len, labels), default=0))))
    figure.set_figheight(figure.get_figheight() + 0.15 * -(-len(labels) // columns))
    spacing: Style = {"columnspacing": 1, "handletextpad": 0.5, "frameon": False}
    figure.legend(
        handles, labels, loc="outside upper center", ncols=columns, fontsize=SMALL_POINTS, **spacing
    )
    return figure


def fit_loss_axis(
    axes: Axes, means: Sequence[float], values: Sequence[float], axis: str = "y"
) -> None:
    """Logarithmic, but with zero, if the best two policies' `means` would lie together."""
    ranked, positive = sorted(means), [value for value in values if value > 0]
    best_lie_together = len(ranked) > 1 and ranked[-1] > LOG_RATIO * ranked[1]
    if best_lie_together and positive and max(positive) > LOG_RATIO * min(positive):
        least = 10 ** np.floor(np.log10(max(min(positive), max(positive) / 1e4)))
        getattr(axes, f"set_{axis}scale")("symlog", linthresh=least, linscale=0.6)
        own = getattr(axes, f"{axis}axis")
        own.set_major_formatter(plain_numbers())
        own.set_label_text(own.get_label_text().replace("(%)", "(%, log scale)"))
        axes.set(**{f"{axis}lim": (-0.25 * least, 2 * max(positive))})
    else:
        most = 1.1 * max(positive, default=1)
        axes.set(**{f"{axis}lim": (-0.03 * most, most)})


def plain_numbers() -> FuncFormatter:
    return FuncFormatter(lambda value, _: f"{value:g}")


def render(figure: Figure, ending: str) -> bytes:
    content = io.BytesIO()
    # TrueType in PDFs, as publishers ask. A name in a script that the font lacks is no error.
    with matplotlib.rc_context({"pdf.fonttype": 42}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        figure.savefig(content, format=ending, dpi=200)
    figure.set_layout_engine("none")  # it is laid out now, which is half of the work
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
        axes.errorbar(places, means, [spread or 0 for spread in spreads], capsize=2, **style)
