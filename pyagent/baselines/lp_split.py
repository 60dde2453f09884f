"""Split each router's tasks as a multi-commodity flow LP does, for the mean traffic matrix."""

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from pyagent.arrays import Array, Bools, Floats
from pyagent.baselines.congestion import KNEES, SLOPES, Congestion
from pyagent.baselines.static import StaticRouter
from pyagent.errors import RunError
from pyagent.policy import Split
from pyagent.scenario import paths
from pyagent.scenario.bound import MAX_EXACT_VARIABLES, FlowProgram, bound_with_flows

PEAK_ALLOWANCE = 1.01


class LpSplit(StaticRouter):
    """The least delay among the routings whose busiest link is within 1% of the least possible.

    It is solved again when OSPF reconverges. Past the exact LP's size, it takes the flows of the
    approximate bound, and falls back to shortest paths where a failure cuts those.
    """

    split = Split.CONNECTION

    def weights(self, up: Bools) -> Array:
        network, congestion = self.network, Congestion(self.scenario)
        lengths = np.where(up, congestion.transit, np.inf)
        demand = congestion.demand * np.isfinite(paths.distances(network, lengths))
        shortest = paths.on_shortest_path(network, lengths)
        program = FlowProgram(network, demand)
        if not program.variables:
            return shortest
        most, flows = bound_with_flows(network, demand, self.scenario.timing, up)
        if program.variables <= MAX_EXACT_VARIABLES:
            peak = PEAK_ALLOWANCE * demand.sum() / most.packets
            flows = _least_delay_flows(program, congestion, up, float(peak))
        else:
            flows[:, flows[~up].any(axis=0)] = 0
        flows[flows < 1e-9 * demand.sum()] = 0
        leaving = np.zeros(demand.shape)
        np.add.at(leaving, network.origin, flows)
        return np.where(leaving[network.origin] > 0, flows, shortest)


def _least_delay_flows(
    program: FlowProgram, congestion: Congestion, up: Bools, peak: float
) -> Floats:
    """After the flows come each resource's utilisation, in one piece for each slope."""
    balance, supply = program.conservation()
    resources = congestion.use.shape[0]
    pieces = sparse.hstack([-sparse.eye_array(resources)] * len(SLOPES))
    widths = np.diff(np.append(np.minimum(KNEES[:-1], peak), peak))
    count = len(program.destinations)
    most = np.concatenate([program.upper_limits(up), widths.repeat(resources)])
    result = linprog(
        np.concatenate([np.tile(congestion.transit, count), SLOPES.repeat(resources)]),
        A_eq=sparse.block_array([[balance, None], [program.summed(congestion.use), pieces]]),
        b_eq=np.append(supply, np.zeros(resources)),
        bounds=np.column_stack([np.zeros(len(most)), most]),
    )
    if result.x is None:
        raise RunError(f"the LP for lp-split failed: {result.message}")
    return program.flows(result.x)
