"""A router of one's own: among the shortest paths, the neighbour that has been sent least.

pyagent compare ding9 --routers ospf,examples/own_router.py:LeastLoaded
"""

import numpy as np

import pyagent
from pyagent.arrays import Ints
from pyagent.scenario.paths import on_shortest_path


class LeastLoaded(pyagent.Router):
    def __init__(self, scenario: pyagent.Scenario) -> None:
        super().__init__(scenario)
        self.shortest = on_shortest_path(self.network, self.network.cost)  # [port, destination]

    def route(self, observation: pyagent.Observation) -> Ints:
        network, hops = self.network, []
        sent = np.zeros(observation.routers.shape)  # [net, router]
        for task in observation.tasks:
            ports = (network.origin == task["router"]) & self.shortest[:, task["destination"]]
            neighbours = network.target[ports]
            hop = neighbours[sent[task["net"], neighbours].argmin()]
            sent[task["net"], hop] += task["size"]
            hops.append(hop)
        return np.array(hops, int)
