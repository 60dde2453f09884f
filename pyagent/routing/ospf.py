"""OSPF. In ns-3 the next hop is Ipv4GlobalRouting's own."""

import numpy as np

from pyagent.arrays import Ints
from pyagent.sim.policy import Observation, Router
from pyagent.sim.state import OSPF


class Ospf(Router):
    uses_ospf = always_ospf = fixed_routes = True

    def route(self, observation: Observation) -> Ints:
        return np.full(len(observation.tasks), OSPF, np.int32)
