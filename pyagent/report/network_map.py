"""Draw a network, coloured by how a policy used it."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from pyagent.arrays import Array, Floats, Records
from pyagent.report.figures import COLUMN_INCHES, LABEL_POINTS, SMALL_POINTS, literal
from pyagent.report.layout import layout, place_labels
from pyagent.report.summary import Row, grouped, policy_label
from pyagent.scenario.model import Scenario
from pyagent.scenario.network import Network

COLOURS = "cividis_r"
DROP_COLOUR = "#D55E00"
MOST_LABELS, LONGEST_NAME = 40, 16
MARGIN = 0.07  # of the longer side
LETTER_WIDTH = 0.62  # of the type's size


def overview(scenario: Scenario) -> Figure:
    network = scenario.network
    figure, axes = _canvas(network, 2 * COLUMN_INCHES, literal(scenario.name))
    scale = Normalize(0, network.capacity.max())
    lines = _draw(axes, network, network.capacity.astype(float), scale, network.degree)
    _add_colour_bar(figure, lines, "capacity (packets a slot)")
    return figure


def usage(network: Network, rows: Sequence[Row]) -> Iterator[Figure]:
    """A figure for each policy, all on one scale. `rows` carry their `detail`."""
    policies = list(grouped(rows, "router", "scheduler").values())
    unlimited = np.isinf(network.rate).any()
    key, factor, label = (
        ("port_packets_per_slot", 1, "packets a slot")
        if unlimited
        else ("port_use", 100, "link use (%)")
    )
    uses = [factor * np.mean([run["detail"][key] for run in runs], axis=0) for runs in policies]
    drops = [np.mean([run["detail"]["router_drops"] for run in runs], axis=0) for runs in policies]
    scale = Normalize(0, max(1e-9, np.max(uses)) if unlimited else 100)
    for runs, use, dropped in zip(policies, uses, drops, strict=True):
        name = literal(policy_label(runs[0], rows), 24)
        figure, axes = _canvas(
            network, COLUMN_INCHES, f"{name}: {dropped.sum():,.0f} packets dropped"
        )
        lines = _draw(axes, network, use, scale, dropped + network.degree / 1e3)
        _draw_rings(axes, network, dropped / max(1, np.max(drops)))
        _add_colour_bar(figure, lines, label)
        yield figure


def frame(scenario: Scenario, slot: int, ports: Records, routers: Records) -> Array:
    """[row, column, RGB] the network in one slot. A ring's area is its router's fill."""
    network, figure = scenario.network, Figure(figsize=(4, 3), dpi=160)
    axes = figure.add_axes((0, 0, 1, 0.92))
    axes.set_title(f"{literal(scenario.name)}, slot {slot}", fontsize=LABEL_POINTS)
    queued = np.where(ports["up"], (ports["sent"] + ports["backlog"]) / ports["capacity"], np.nan)
    _draw(axes, network, queued, Normalize(0, 2), network.degree)
    _draw_rings(axes, network, routers["used"] / routers["buffer"])
    canvas = FigureCanvasAgg(figure)
    canvas.draw()  # type: ignore[no-untyped-call]
    return np.array(canvas.buffer_rgba())[..., :3]  # type: ignore[no-untyped-call]


def _canvas(network: Network, inches: float, title: str) -> tuple[Figure, Axes]:
    """As high as the network needs, with room for a title above and a colour bar below."""
    across, up = layout(network).max(axis=0) + 2 * MARGIN
    height = inches * min(1, up / across)
    figure = Figure(figsize=(inches, height + 0.7))
    axes = figure.add_axes((0, 0.48 / (height + 0.7), 1, height / (height + 0.7)))
    figure.suptitle(title, y=1 - 0.05 / (height + 0.7), fontsize=LABEL_POINTS)
    return figure, axes


def _add_colour_bar(figure: Figure, lines: LineCollection, label: str) -> None:
    height = figure.get_figheight()
    place = figure.add_axes((0.2, 0.38 / height, 0.6, 0.07 / height))
    bar = figure.colorbar(lines, place, orientation="horizontal")
    bar.set_label(label, fontsize=SMALL_POINTS, labelpad=2)
    place.tick_params(labelsize=SMALL_POINTS, length=2, pad=2)


def _draw_rings(axes: Axes, network: Network, shares: Floats) -> None:
    style: dict[str, Any] = {"facecolor": "none", "edgecolor": DROP_COLOUR, "linewidth": 1.2}
    x, y = layout(network)[shares > 0].T
    axes.scatter(x, y, s=250 * shares[shares > 0], zorder=3, **style)


def _draw(
    axes: Axes, network: Network, values: Floats, scale: Normalize, importance: Array
) -> LineCollection:
    """Each port is the half of its link that is nearest to its own router."""
    places = layout(network)
    across, up = places.max(axis=0) + MARGIN
    axes.set(xlim=(-MARGIN, across), ylim=(-MARGIN, up), aspect="equal")
    axes.set_axis_off()
    points = axes.bbox.width * 72 / axes.figure.dpi / (across + MARGIN)  # in a length of 1
    points = min(points, axes.bbox.height * 72 / axes.figure.dpi / (up + MARGIN))
    width = float(np.clip(0.07 * points / network.links**0.5, 0.5, 2.5))

    near = places[network.origin]
    halves = list(np.stack([near, (near + places[network.target]) / 2], axis=1))
    axes.add_collection(LineCollection(halves, colors="0.6", linewidths=1.25 * width))
    lines = LineCollection(halves, array=values, cmap=COLOURS, norm=scale, linewidths=width)
    axes.add_collection(lines)
    dots: dict[str, Any] = {"color": "white", "edgecolor": "black", "linewidth": 0.25 * width}
    axes.scatter(places[:, 0], places[:, 1], s=(1.6 * width) ** 2, zorder=4, **dots)

    names = [literal(name, LONGEST_NAME) for name in network.names]
    sizes = np.array([(LETTER_WIDTH * len(name), 1.15) for name in names]) * SMALL_POINTS / points
    order = np.argsort(-importance, kind="stable")[:MOST_LABELS].tolist()
    backing = {"boxstyle": "square,pad=0", "facecolor": "white", "alpha": 0.75, "linewidth": 0}
    for router, (x, y) in place_labels(places, sizes, order, width / points):
        centred: dict[str, Any] = {"ha": "center", "va": "center_baseline", "zorder": 5}
        axes.text(x, y, names[router], fontsize=SMALL_POINTS, bbox=backing, **centred)
    return lines
