"""Shortest paths to all destinations at once, fast enough to redo in every slot."""

import numpy as np

from pyagent.arrays import Floats, Ints
from pyagent.jit import vectorised
from pyagent.scenario.model import Network

FAR = np.float32(1e30)
"""The distance of no path, and the cost of a link that is down."""
_LANES = 16


def distance_table(network: Network) -> Floats:
    """[router, destination], with the rows padded to whole SIMD registers."""
    return np.empty((network.routers, -(-network.routers // _LANES) * _LANES), np.float32)


@vectorised
def find_distances(router_ports: Ints, target: Ints, costs: Floats, distance: Floats) -> None:
    """Bellman-Ford under positive `costs` [port]; a row of destinations is one vector."""
    routers, width = distance.shape
    for router in range(routers):
        row = distance[router]
        for destination in range(width):
            row[destination] = FAR
        row[router] = 0
    changes, backwards = np.int32(1), False
    while changes:
        changes = np.int32(0)
        # Sweeping each way in turn carries news across the network in fewer sweeps.
        for step in range(routers):
            router = routers - 1 - step if backwards else step
            row = distance[router]
            for port in router_ports[router]:
                if port < 0:
                    break
                cost, beyond = costs[port], distance[target[port]]
                for destination in range(width):
                    through = cost + beyond[destination]
                    changes |= np.int32(through < row[destination])
                    row[destination] = min(row[destination], through)
        backwards = not backwards
