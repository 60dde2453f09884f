"""What traffic engineering minimises: the busiest link, and the packets in the network."""

import numpy as np
from scipy import sparse

from pyagent.arrays import Floats
from pyagent.scenario.bound import utilisation_matrix
from pyagent.scenario.model import Scenario

# M/D/1's mean queue at these utilisations, joined by straight lines; the last goes on for ever.
KNEES = np.array([0, 0.3, 0.5, 0.65, 0.75, 0.83, 0.89, 0.93, 0.96, 0.98, 0.99])
QUEUED = KNEES**2 / (2 * (1 - KNEES))
SLOPES = np.diff(QUEUED) / np.diff(KNEES)


class Congestion:
    """For the matrix that a policy may know: the mean, and of a series only the earlier part."""

    def __init__(self, scenario: Scenario) -> None:
        network = scenario.network
        self.demand = scenario.for_training().traffic.pattern(network.routers)
        self.use: sparse.csr_array = utilisation_matrix(network, scenario.timing)
        self.transit: Floats = scenario.transit

    def cost(self, loads: Floats) -> float:
        """A convex estimate of those packets. `loads` is [port] packets a slot."""
        use = self.use @ loads
        queued = np.interp(use, KNEES, QUEUED) + SLOPES[-1] * np.maximum(use - KNEES[-1], 0)
        return float(self.transit @ loads + queued.sum())

    def peak(self, loads: Floats) -> float:
        """The utilisation of the busiest link or, in slotted timing, buffer."""
        return float((self.use @ loads).max())
