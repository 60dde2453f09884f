"""Shortest paths to all destinations at once, fast enough to redo in every slot."""

import numpy as np

from pyagent import simd
from pyagent.arrays import Floats, Ints
from pyagent.jit import inline
from pyagent.policy.cost_tables import FAR
from pyagent.scenario.network import Network


def distance_table(network: Network) -> Floats:
    """[router, destination], with the rows padded to whole SIMD registers."""
    return np.empty((network.routers, -(-network.routers // simd.LANES) * simd.LANES), np.float32)


@inline
def find_distances(router_ports: Ints, target: Ints, costs: Floats, distance: Floats) -> None:
    """Bellman-Ford under positive `costs` [port], for one vector of destinations at a time."""
    routers = len(distance)
    for first in range(0, routers, simd.LANES):
        for router in range(routers):
            simd.store(distance, router, first, simd.each(FAR))
        for destination in range(first, min(routers, first + simd.LANES)):
            distance[destination, destination] = 0
        changed, backwards = True, False
        while changed:
            changed = False
            # Sweeping each way in turn carries news across the network in fewer sweeps.
            for step in range(routers):
                router = routers - 1 - step if backwards else step
                before = best = simd.load(distance, router, first)
                for rank in range(router_ports.shape[1]):
                    port = router_ports[router, rank]
                    if port < 0:
                        break
                    beyond = simd.load(distance, np.uintp(target[np.uintp(port)]), first)
                    best = simd.least(best, simd.each(costs[np.uintp(port)]) + beyond)
                changed |= simd.any_less(best, before)
                simd.store(distance, router, first, best)
            backwards = not backwards
