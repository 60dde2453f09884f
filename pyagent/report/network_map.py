"""Draw a network, coloured by how a policy used it."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import networkx as nx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from pyagent.arrays import Array, Floats, Records
from pyagent.report.figures import literal
from pyagent.report.summary import Row, grouped, policy_label
from pyagent.scenario.model import Network, Scenario

DROP_COLOUR = "#D55E00"
MOST_LABELS = 40


def overview(scenario: Scenario) -> Figure:
    network = scenario.network
    figure = Figure(figsize=(9, 6.5), layout="constrained")
    axes = figure.subplots()
    axes.set_title(literal(scenario.name))
    scale = Normalize(0, network.capacity.max())
    lines = _draw(
        axes, network, layout(network), network.capacity.astype(float), scale, network.degree
    )
    figure.colorbar(lines, label="capacity (packets a slot)", shrink=0.6)
    return figure


def usage(network: Network, rows: Sequence[Row]) -> Figure:
    """A panel for each policy. `rows` carry their `detail`."""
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

    across = min(2, len(policies))
    down = -(-len(policies) // across)
    figure = Figure(figsize=(5.6 * across + 1, 4.6 * down), layout="constrained")
    panels = figure.subplots(down, across, squeeze=False).ravel()
    places = layout(network)
    for axes in panels:
        axes.set_axis_off()
    for axes, runs, use, dropped in zip(panels, policies, uses, drops, strict=False):
        lines = _draw(axes, network, places, use, scale, dropped + network.degree / 1e3)
        _draw_rings(axes, places, dropped / max(1, np.max(drops)))
        name = literal(policy_label(runs[0], rows))
        axes.set_title(f"{name}: {dropped.sum():,.0f} packets dropped a run", fontsize=11)
    figure.colorbar(lines, ax=panels, label=label, shrink=min(0.8, 1.2 / down))
    return figure


def frame(scenario: Scenario, slot: int, ports: Records, routers: Records) -> Array:
    """[row, column, RGB] the network in one slot. A ring's area is its router's fill."""
    network, figure = scenario.network, Figure(figsize=(6.4, 4.8), dpi=100)
    axes = figure.add_axes((0, 0, 1, 0.94))
    axes.set_title(f"{literal(scenario.name)}, slot {slot}")
    places = layout(network)
    queued = np.where(ports["up"], (ports["sent"] + ports["backlog"]) / ports["capacity"], np.nan)
    _draw(axes, network, places, queued, Normalize(0, 2), network.degree)
    _draw_rings(axes, places, routers["used"] / routers["buffer"])
    canvas = FigureCanvasAgg(figure)
    canvas.draw()  # type: ignore[no-untyped-call]
    return np.array(canvas.buffer_rgba())[..., :3]  # type: ignore[no-untyped-call]


@lru_cache(16)
def layout(network: Network) -> Floats:
    """[router, 2] within the unit square, by path lengths: real places crowd the labels."""
    graph: nx.Graph[int] = nx.Graph()
    graph.add_nodes_from(range(network.routers))
    graph.add_edges_from(zip(network.origin.tolist(), network.target.tolist(), strict=True))
    known = network.positions is not None and np.isfinite(network.positions).all()
    start = network.positions if known else None
    if start is not None:
        start = (start - start.mean(axis=0)) / (np.ptp(start, axis=0).max() or 1)
        start = start + np.random.default_rng(0).normal(0, 1e-3, start.shape)
    guess = nx.spring_layout(graph, seed=0) if start is None else dict(enumerate(start))
    if network.routers <= 200 and nx.is_connected(graph):
        found = nx.kamada_kawai_layout(graph, pos=guess)
    else:
        found = guess
    places = np.array([found[router] for router in graph])
    return np.asarray((places - places.min(axis=0)) / np.maximum(np.ptp(places, axis=0), 0.2))


def _draw_rings(axes: Axes, places: Floats, shares: Floats) -> None:
    style: dict[str, Any] = {"facecolor": "none", "edgecolor": DROP_COLOUR, "linewidth": 2}
    axes.scatter(places[:, 0], places[:, 1], s=700 * shares, zorder=3, **style)


def _draw(
    axes: Axes,
    network: Network,
    places: Floats,
    values: Floats,
    scale: Normalize,
    importance: Array,
) -> LineCollection:
    """Each port is the half of its link that is nearest to its own router."""
    near = places[network.origin]
    halves = np.stack([near, (near + places[network.target]) / 2], axis=1)
    width = 4 if network.routers <= MOST_LABELS else 2
    axes.add_collection(LineCollection(list(halves), colors="0.6", linewidths=width + 0.8))
    lines = LineCollection(
        list(halves), array=values, cmap="cividis_r", norm=scale, linewidths=width
    )
    axes.add_collection(lines)
    axes.scatter(
        places[:, 0],
        places[:, 1],
        s=6 * width,
        color="white",
        edgecolor="black",
        linewidth=0.8,
        zorder=4,
    )
    labelled: list[Floats] = []
    for router in np.argsort(-importance, kind="stable"):
        name = network.names[router][:18]
        box = np.array([*places[router], 0.0085 * len(name) + 0.01])
        if len(labelled) < MOST_LABELS and not any(
            abs(box[0] - other[0]) < box[2] + other[2] and abs(box[1] - other[1]) < 0.05
            for other in labelled
        ):
            labelled.append(box)
            backing = {
                "boxstyle": "square,pad=0.1",
                "facecolor": "white",
                "alpha": 0.8,
                "linewidth": 0,
            }
            axes.annotate(
                literal(name),
                tuple(places[router]),
                (0, 5),
                textcoords="offset points",
                ha="center",
                fontsize=8,
                bbox=backing,
                zorder=5,
            )
    axes.set(xlim=(-0.1, 1.1), ylim=(-0.08, 1.1))
    axes.set_axis_off()
    return lines
