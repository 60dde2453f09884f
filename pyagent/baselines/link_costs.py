"""What the routers share that follow shortest paths on link costs that change with the queues."""

import numpy as np

from pyagent.arrays import Floats, Ints
from pyagent.jit import kernel
from pyagent.policy.cost_tables import FAR


@kernel
def downhill_weights(
    router_ports: Ints,
    target: Ints,
    costs: Floats,
    distance: Floats,
    softness: float,
    weights: Floats,
) -> None:
    """Fill a continuous-timing table [port, destination] from each router's own fresh `costs`.

    Only a neighbour that is nearer to the destination gets weight, so no table has a loop. A port
    that costs up to `softness` more than the best one gets a share that falls with the excess.
    """
    for router, own in enumerate(router_ports):
        for destination in range(weights.shape[1]):
            least = FAR
            for port in own:
                if port < 0:
                    break
                beyond = distance[target[port], destination]
                downhill = beyond < distance[router, destination]
                weights[port, destination] = costs[port] + beyond if downhill else FAR
                least = min(least, weights[port, destination])
            for port in own:
                if port < 0:
                    break
                share = max(0.0, 1 - (weights[port, destination] - least) / softness)
                # In steps, so that small changes need not be sent to ns-3.
                weights[port, destination] = np.ceil(8 * share) if least < FAR else 0
