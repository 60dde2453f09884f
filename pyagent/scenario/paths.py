"""Shortest paths on a Network. Tables are indexed [router, destination]."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from pyagent.arrays import Array, Bools, Floats, Ints
from pyagent.scenario.network import Network

NO_PORT = -1


def distances(network: Network, lengths: Array) -> Floats:
    """[router, destination] under positive `lengths` [port]; an infinite length is no link."""
    usable = np.isfinite(lengths)
    ends = network.origin[usable], network.target[usable]
    graph = sparse.csr_array((lengths[usable].astype(float), ends), shape=(network.routers,) * 2)
    return np.asarray(csgraph.dijkstra(graph))


def least_slots(network: Network) -> Ints:
    """[router, destination] through an empty network in slotted timing; 0 without a path."""
    delay = distances(network, network.delay)
    return np.where(np.isfinite(delay), delay, 0).astype(np.int32)


def radius(network: Network, lengths: Floats) -> float:
    """From the most central router to the farthest, in the part where that is longest."""
    distance = distances(network, np.maximum(lengths, 1e-12))
    farthest = np.where(np.isfinite(distance), distance, 0).max(axis=1)
    part = components(network)
    return float(max(farthest[part == each].min() for each in range(part.max() + 1)))


def mean_distance(network: Network, lengths: Array, demand: Floats) -> float:
    """The shortest path's length, averaged over `demand` [source, destination]."""
    wanted = demand > 0
    total = float(distances(network, lengths)[wanted] @ demand[wanted])
    return total / max(float(demand.sum()), 1e-300)


def mean_hops(network: Network, demand: Floats) -> float:
    return mean_distance(network, np.ones(network.ports), demand)


def on_shortest_path(network: Network, lengths: Array) -> Bools:
    """[port, destination] whether a shortest path starts with this port."""
    distance = distances(network, lengths)
    through = lengths[:, None] + distance[network.target]
    shortest: Bools = np.isfinite(through) & (through <= distance[network.origin] * (1 + 1e-12))
    return shortest


def first_ports(network: Network, lengths: Array) -> Ints:
    """[router, destination] the first-listed port on a shortest path, or NO_PORT."""
    shortest = on_shortest_path(network, lengths)
    table = np.full((network.routers, network.routers), NO_PORT, np.int32)
    for port in reversed(range(network.ports)):
        table[network.origin[port], shortest[port]] = port
    return table


def ospf_ports(network: Network, up: Bools | None = None) -> Ints:
    """[router, destination] OSPF's table over the ports that are `up`."""
    return first_ports(network, network.cost if up is None else np.where(up, network.cost, np.inf))


def tree_flows(network: Network, table: Ints, distance: Floats, demand: Floats) -> Floats:
    """[port, destination] packets a slot when `demand` follows the ports in `table`.

    Each hop must lead to a router whose `distance` to the destination is smaller.
    """
    flows = np.zeros((network.ports, network.routers))
    passing = demand.astype(float)
    everywhere = np.arange(network.routers)
    for farthest in np.argsort(-distance, axis=0):
        routed = table[farthest, everywhere] != NO_PORT
        router, destination = farthest[routed], everywhere[routed]
        port = table[router, destination]
        flows[port, destination] = passing[router, destination]
        passing[network.target[port], destination] += passing[router, destination]
    return flows


def components(network: Network) -> Ints:
    """[router] the number of the connected part that it lies in."""
    graph = sparse.csr_array(
        (np.ones(network.ports), (network.origin, network.target)), shape=(network.routers,) * 2
    )
    return np.asarray(csgraph.connected_components(graph)[1])
