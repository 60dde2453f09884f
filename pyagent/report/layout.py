"""Where to draw each router, and which labels have room."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import networkx as nx
import numpy as np

from pyagent.arrays import Floats
from pyagent.scenario.network import Network

LEAST_PLACED = 0.7  # of the routers, for their coordinates to be used
NEAREST = 0.012  # of the picture's width, between routers at one place
OUTLYING = 1.6  # times as far from the middle as four routers in five
MOST_FOR_PATH_LENGTHS = 200  # routers


class Label(NamedTuple):
    router: int
    centre: Floats


@lru_cache(16)
def layout(network: Network) -> Floats:
    """[router, 2] from 0, with the longer side 1. True coordinates are used where there are any."""
    graph: nx.Graph[int] = nx.Graph()
    graph.add_nodes_from(range(network.routers))
    graph.add_edges_from(zip(network.origin.tolist(), network.target.tolist(), strict=True))
    places = _true_places(network, graph)
    if places is None:
        found = nx.spring_layout(graph, seed=0)
        if network.routers <= MOST_FOR_PATH_LENGTHS and nx.is_connected(graph):
            found = nx.kamada_kawai_layout(graph, pos=found)
        places = np.array([found[router] for router in graph])
    return _fitted(_spread(_fitted(places)))


def place_labels(
    places: Floats, sizes: Floats, order: Sequence[int], gap: float
) -> Iterator[Label]:
    """`sizes` is [router, 2]. A label goes beside its router if it hides no router and no label."""
    boxes = np.hstack([places, np.full(places.shape, gap)])  # centres, and half their sizes
    for router in order:
        half = sizes[router] / 2
        for side in (0, 1), (0, -1), (1, 0), (-1, 0):
            centre = places[router] + side * (half + 1.05 * gap)
            centre[0] = np.clip(centre[0], half[0] - 4 * gap, 1 + 4 * gap - half[0])
            if not (np.abs(boxes[:, :2] - centre) < boxes[:, 2:] + half).all(axis=1).any():
                boxes = np.vstack([boxes, [*centre, *half]])
                yield Label(router, centre)
                break


def _true_places(network: Network, graph: nx.Graph[int]) -> Floats | None:
    if network.positions is None:
        return None
    places = network.positions.copy()
    is_known = np.isfinite(places).all(axis=1)
    if is_known.mean() < LEAST_PLACED or len(np.unique(places[is_known], axis=0)) < 3:
        return None
    if network.geographic:
        # The map is cut at the widest gap, so that a network across the Pacific stays whole.
        east = np.sort(places[is_known, 0] % 360)
        west = east[(np.diff(east, append=east[0] + 360).argmax() + 1) % len(east)]
        places[:, 0] = (
            (places[:, 0] % 360 - west) % 360 * np.cos(np.radians(places[is_known, 1].mean()))
        )
    places[~is_known] = places[is_known].mean(axis=0)
    for router in np.tile(np.flatnonzero(~is_known), 10):
        places[router] = places[list(graph[router]) or [router]].mean(axis=0)
    return _drawn_in(places) if network.geographic else places


def _drawn_in(places: Floats) -> Floats:
    """One router overseas must not squeeze a continent into a corner."""
    offsets = places - np.median(places, axis=0)
    distances = np.hypot(*offsets.T)
    reach = OUTLYING * np.quantile(distances, 0.8) or 1
    return np.asarray(offsets / np.maximum(1, distances / reach)[:, None] ** 0.8)


def _spread(places: Floats) -> Floats:
    """Routers at one place go on a small spiral around it."""
    spread, seen = places.copy(), dict[tuple[float, ...], int]()
    for router, cell in enumerate(map(tuple, places.round(3).tolist())):
        turn = seen[cell] = seen.get(cell, -1) + 1
        spread[router] += NEAREST * turn**0.5 * np.array([np.cos(2.4 * turn), np.sin(2.4 * turn)])
    return spread


def _fitted(places: Floats) -> Floats:
    return np.asarray((places - places.min(axis=0)) / (np.ptp(places, axis=0).max() or 1))
