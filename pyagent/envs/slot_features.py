"""What an agent sees of a whole network in a slot: a flat array, or a graph."""

from collections.abc import Sequence

import numpy as np
from gymnasium import spaces
from gymnasium.spaces import GraphInstance

from pyagent.arrays import Floats, Records
from pyagent.envs.features import LARGEST_FEATURE, Sizes
from pyagent.jit import kernel
from pyagent.policy import Observation
from pyagent.scenario.model import Scenario

EDGE_FEATURES = USE, BACKLOG, UP, MEAN_USE, MEAN_BACKLOG, CAPACITY, COST, DELAY = range(8)
NODE_FEATURES = FILL, DROPS, BIRTHS, IS_HOST = range(4)
MEMORY_SLOTS = 16  # of the means


def flat_space(sizes: Sizes) -> spaces.Box:
    return spaces.Box(0, LARGEST_FEATURE, (3 * sizes.ports + 2 * sizes.routers,), np.float32)


def flat_features(ports: Records, routers: Records, sizes: Sizes) -> Floats:
    """Each port's use, slots of backlog and state; then each router's fill and drops / buffer."""
    features = np.zeros(3 * sizes.ports + 2 * sizes.routers, np.float32)
    _fill_flat(ports, routers, sizes.ports, sizes.routers, features)
    return features


def graph_space() -> spaces.Graph:
    nodes = spaces.Box(0, LARGEST_FEATURE, (len(NODE_FEATURES),), np.float32)
    edges = spaces.Box(-LARGEST_FEATURE, LARGEST_FEATURE, (len(EDGE_FEATURES),), np.float32)
    return spaces.Graph(nodes, edges)


class GraphFeatures:
    """Of one network through one episode: routers are the nodes, and ports the edges."""

    def __init__(self, scenario: Scenario) -> None:
        network = scenario.network
        self._links = np.column_stack([network.origin, network.target]).astype(np.int64)
        self._edges = np.zeros((network.ports, len(EDGE_FEATURES)), np.float32)
        fixed = {CAPACITY: network.capacity, COST: network.cost, DELAY: scenario.transit}
        for column, values in fixed.items():
            ratios = np.log2(values / np.median(values))
            self._edges[:, column] = ratios.clip(-LARGEST_FEATURE, LARGEST_FEATURE)
        self._nodes = np.zeros((network.routers, len(NODE_FEATURES)), np.float32)
        self._nodes[:, IS_HOST] = network.is_host
        self._outward = np.bincount(network.origin, network.capacity, network.routers).astype(float)
        self._total_sent, self._slot = np.zeros(network.ports), -1

    def observe(self, observation: Observation, net: int) -> GraphInstance:
        elapsed, self._slot = observation.slot - self._slot, observation.slot
        ports, routers = observation.known_ports[net], observation.known_routers[net]
        if elapsed:
            _update_edges(ports, elapsed, self._total_sent, self._edges)
            _update_nodes(routers, self._outward, self._nodes)
        return GraphInstance(self._nodes.copy(), self._edges.copy(), self._links.copy())


def batch_graphs(graphs: Sequence[GraphInstance]) -> GraphInstance:
    """One graph of all of them, side by side, as graph networks take a batch."""
    nodes, edges, links = zip(*graphs, strict=True)
    firsts = np.cumsum([0, *map(len, nodes[:-1])])
    shifted = np.concatenate(links) + firsts.repeat([*map(len, links)])[:, None]
    return GraphInstance(np.concatenate(nodes), np.concatenate(edges), shifted)


@kernel
def _fill_flat(
    ports: Records, routers: Records, most_ports: int, most_routers: int, features: Floats
) -> None:
    for at, port in enumerate(ports):
        features[at] = min(LARGEST_FEATURE, port.sent / port.capacity)
        features[most_ports + at] = min(LARGEST_FEATURE, port.backlog / port.capacity)
        features[2 * most_ports + at] = port.up
    fills = features[3 * most_ports :]
    for at, router in enumerate(routers):
        fills[at] = min(LARGEST_FEATURE, router.used / router.buffer)
        fills[most_routers + at] = min(LARGEST_FEATURE, router.dropped / router.buffer)


@kernel
def _update_edges(ports: Records, elapsed: int, total_sent: Floats, edges: Floats) -> None:
    rate = min(1.0, elapsed / MEMORY_SLOTS)
    for at, port in enumerate(ports):
        edge, use = edges[at], (port.total_sent - total_sent[at]) / port.capacity / elapsed
        total_sent[at] = port.total_sent
        edge[USE], edge[UP] = min(LARGEST_FEATURE, port.sent / port.capacity), port.up
        edge[BACKLOG] = min(LARGEST_FEATURE, port.backlog / port.capacity)
        edge[MEAN_USE] = min(LARGEST_FEATURE, edge[MEAN_USE] + rate * (use - edge[MEAN_USE]))
        edge[MEAN_BACKLOG] += rate * (edge[BACKLOG] - edge[MEAN_BACKLOG])


@kernel
def _update_nodes(routers: Records, outward: Floats, nodes: Floats) -> None:
    for at, router in enumerate(routers):
        nodes[at, FILL] = min(LARGEST_FEATURE, router.used / router.buffer)
        nodes[at, DROPS] = min(LARGEST_FEATURE, router.dropped / router.buffer)
        nodes[at, BIRTHS] = min(LARGEST_FEATURE, router.born / outward[at])
