"""The router behind LinkWeights-v0: shortest paths on the costs that an agent sets."""

from collections.abc import Sequence

import numpy as np

from pyagent.arrays import Array, Floats, Ints, Records
from pyagent.baselines.shortest import distance_table, find_distances
from pyagent.errors import RunError
from pyagent.jit import inline, kernel
from pyagent.policy import Observation, Table, TableRouter
from pyagent.policy.answers import checked
from pyagent.policy.cost_tables import FAR

DOUBLINGS = 3  # of a link's OSPF cost, at an action of 1
SMOOTHING = 16
STEPS = 8  # of a share, so that small changes need not be sent to ns-3


class Weighted(TableRouter):
    """Shortest paths on OSPF's costs times 2 ** (3 x the moving average of the action).

    A learner explores by noise in each slot, which without the average would make every path a
    random walk. And if only exact ties split the traffic, the least change from zero would put
    each pair on one path. So a port that nearly ties gets a share, which falls with its excess.
    """

    smoothing: float = SMOOTHING
    """The slots that the average spans."""

    def reset(self, seeds: Sequence[int]) -> None:
        super().reset(seeds)
        network = self.network
        self._averages = np.zeros((len(seeds), network.ports), np.float32)
        self._slot = -1
        # OSPF's own paths differ by at least this, so an action of zero splits only on ties.
        self._margin = np.float32(np.gcd.reduce(network.cost))
        self._work = np.empty(network.ports, np.float32), distance_table(network)

    def take(self, actions: Array, slot: int) -> None:
        """[net, port] The first of an episode has its whole effect at once."""
        actions = np.ascontiguousarray(checked(actions, self._averages.shape, "agent"), np.float32)
        rate = min(1.0, (slot - self._slot) / min(self.smoothing, slot + 1))
        if not _average(actions, rate, self._averages):
            raise RunError("the agent returned NaN for a link's weight")
        self._slot = slot

    def tables(self, observation: Observation) -> Table:
        return Table(self._weights(observation))

    def table(self, observation: Observation) -> Table:
        return Table(self._weights(observation)[0])

    def _weights(self, observation: Observation) -> Floats:
        network, ports = self.network, observation.known_ports
        weights = np.empty((*ports.shape, network.routers), np.float32)
        layout = network.router_ports, network.target, network.cost, self._margin
        _fill(*layout, ports, self._averages, *self._work, weights)
        return weights


@kernel
def _average(actions: Floats, rate: float, averages: Floats) -> bool:
    """False, with nothing changed, if an action is NaN."""
    for action in actions.flat:
        if action != action:
            return False
    for net in range(len(actions)):
        for port, action in enumerate(actions[net]):
            averages[net, port] += rate * (max(-1, min(1, action)) - averages[net, port])
    return True


@kernel
def _fill(
    router_ports: Ints,
    target: Ints,
    ospf_costs: Ints,
    margin: np.float32,
    ports: Records,
    averages: Floats,
    costs: Floats,
    distance: Floats,
    weights: Floats,
) -> None:
    for net in range(len(ports)):
        for index, average in enumerate(averages[net]):
            cost = ospf_costs[index] * np.exp2(np.float32(DOUBLINGS) * average)
            costs[index] = cost if ports[net, index].up else FAR
        find_distances(router_ports, target, costs, distance)
        for router, own in enumerate(router_ports):
            for port in own:
                if port < 0:
                    break
                beyond = distance[target[port]]
                _share(costs[port], distance[router], beyond, margin, weights[net, port])


@inline
def _share(
    cost: np.float32, here: Floats, beyond: Floats, margin: np.float32, weights: Floats
) -> None:
    """Only a neighbour that is nearer to the destination gets any, so no table has a loop."""
    for at in range(len(weights)):
        excess = (cost + beyond[at] - here[at]) / margin
        share = np.rint(np.float32(STEPS) * (np.float32(1) - excess))
        is_used = (beyond[at] < here[at]) & (share > 0) & (cost < FAR) & (here[at] < FAR)
        weights[at] = share if is_used else np.float32(0)
