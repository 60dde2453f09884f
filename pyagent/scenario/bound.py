"""The most traffic of a pattern that any routing could carry: a multi-commodity flow LP."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from pyagent.arrays import Bools, Floats, Ints
from pyagent.errors import RunError
from pyagent.scenario.network import Network, Timing
from pyagent.scenario.paths import NO_PORT, distances, ospf_ports, tree_flows

MAX_EXACT_VARIABLES = 40_000
APPROXIMATION_WORK = 25_000_000  # router pairs, over all rounds
APPROXIMATION_GAP = 0.01


@dataclass(frozen=True)
class Bound:
    packets: float
    """A slot, in all. Where it is approximate, a routing that carries this much exists."""
    at_most: float
    """Equal to `packets` where the LP was solved exactly."""
    limited_by: tuple[str, ...]

    @property
    def exact(self) -> bool:
        return self.at_most <= self.packets * (1 + 1e-6)


def utilisation_matrix(network: Network, timing: Timing) -> sparse.csr_array:
    """[resource, port] the share of each port, then of each buffer, that a packet a slot takes."""
    ports = np.arange(network.ports)
    if timing == "continuous":
        return sparse.csr_array((1 / network.rate, (ports, ports)))
    shares = np.concatenate([1 / network.capacity, 1 / network.buffer[network.origin]])
    shares[ports[np.isinf(network.rate)]] = 0
    rows = np.concatenate([ports, network.ports + network.origin])
    shape = network.ports + network.routers, network.ports
    return sparse.csr_array((shares, (rows, np.tile(ports, 2))), shape=shape)


class FlowProgram:
    """The LP's constraints on flow variables [destination with traffic, port], flattened."""

    def __init__(self, network: Network, demand: Floats) -> None:
        self.network = network
        self.destinations = np.flatnonzero(demand.sum(axis=0))
        self.variables = len(self.destinations) * network.ports
        self._demand = demand

    def conservation(self) -> tuple[sparse.csr_array, Floats]:
        """Rows and right-hand side: at each router, flow out less flow in is its demand."""
        network, count = self.network, len(self.destinations)
        ports = np.tile(np.arange(network.ports), 2)
        ends = np.concatenate([network.origin, network.target])
        signs = np.repeat([1.0, -1.0], network.ports)
        incidence = sparse.csr_array((signs, (ends, ports)), (network.routers, network.ports))
        rows = sparse.csr_array(sparse.kron(sparse.eye_array(count), incidence))
        binding = (np.arange(network.routers) != self.destinations[:, None]).ravel()
        return rows[binding], self._demand[:, self.destinations].T.ravel()[binding]

    def summed(self, per_port: sparse.csr_array) -> sparse.csr_array:
        """Rows over ports, applied to the sum of all destinations' flows."""
        return sparse.csr_array(sparse.hstack([per_port] * len(self.destinations)))

    def upper_limits(self, up: Bools | None) -> Floats:
        """[variable] none, but 0 on a port that is down."""
        usable = np.ones(self.network.ports, bool) if up is None else up
        return np.tile(np.where(usable, np.inf, 0), len(self.destinations))

    def flows(self, solution: Floats) -> Floats:
        """[port, destination]"""
        flows = np.zeros((self.network.ports, self.network.routers))
        flows[:, self.destinations] = solution[: self.variables].reshape(-1, self.network.ports).T
        return np.maximum(flows, 0)


def bound(network: Network, demand: Floats, timing: Timing) -> Bound:
    """`demand` is [source, destination], with some traffic and all of it routable."""
    return bound_with_flows(network, demand, timing)[0]


def bound_with_flows(
    network: Network, demand: Floats, timing: Timing, up: Bools | None = None
) -> tuple[Bound, Floats]:
    """Also [port, destination] a routing of `demand` that would reach the bound.

    The exact LP keeps to the ports that are `up`; the approximation uses them all.
    """
    use = utilisation_matrix(network, timing)
    total = float(demand.sum())
    # Near the network's own magnitudes, the solver's absolute tolerances are harmless.
    unit = total / float(np.median(network.capacity)) / network.routers
    program = FlowProgram(network, demand / unit)
    if program.variables <= MAX_EXACT_VARIABLES:
        flows, prices, least_peak = _solve(program, use, up)
    else:
        flows, prices, least_peak = _approximate(network, demand / unit, use)
    peak = float((use @ flows.sum(axis=1)).max())
    limited_by = tuple(
        f"link {network.port_name(resource)}"
        if resource < network.ports
        else f"buffer of {network.names[resource - network.ports]}"
        for resource in np.flatnonzero(prices > 0.01 * prices.max()).tolist()
    )
    return Bound(total / unit / peak, total / unit / least_peak, limited_by), flows * unit


def least_link_use(network: Network, demand: Floats) -> float:
    """The busiest link's share of its capacity under the best routing, whatever the buffers."""
    if not demand.any():
        return 0.0
    return float(
        demand.sum() / bound(replace(network, rate=network.capacity), demand, "continuous").packets
    )


def ospf_limit(network: Network, demand: Floats, timing: Timing) -> float:
    """The packets a slot at which OSPF's paths fill their first link or buffer."""
    flows = tree_flows(network, ospf_ports(network), distances(network, network.cost), demand)
    return float(demand.sum() / (utilisation_matrix(network, timing) @ flows.sum(axis=1)).max())


def _solve(
    program: FlowProgram, use: sparse.csr_array, up: Bools | None
) -> tuple[Floats, Floats, float]:
    """Minimise the peak utilisation, which is the last variable."""
    from scipy.optimize import linprog  # slow to import

    balance, supply = program.conservation()
    most = np.append(program.upper_limits(up), np.inf)
    result = linprog(
        np.append(np.zeros(program.variables), 1.0),
        A_ub=sparse.hstack([program.summed(use), sparse.csr_array(-np.ones((use.shape[0], 1)))]),
        b_ub=np.zeros(use.shape[0]),
        A_eq=sparse.hstack([balance, sparse.csr_array((len(supply), 1))]),
        b_eq=supply,
        bounds=np.column_stack([np.zeros(len(most)), most]),
        method="highs-ipm",
    )
    if result.x is None:
        raise RunError(f"the LP for the bound failed: {result.message}")
    return program.flows(result.x), -result.ineqlin.marginals, float(result.x[-1])


def _approximate(
    network: Network, demand: Floats, use: sparse.csr_array
) -> tuple[Floats, Floats, float]:
    """Minimise a soft maximum, moving each destination's flow in turn towards its cheapest tree.

    Each round's prices also prove a limit, by duality.
    """
    prices = best_prices = np.full(use.shape[0], 1 / use.shape[0])
    flows = _shortest_path_flows(network, use.T @ prices, demand)
    least_peak, recent = 0.0, prices
    rounds = min(150, max(10, APPROXIMATION_WORK // network.routers**2))
    for sharpness in np.geomspace(6, 120, rounds):
        loads = use @ flows.sum(axis=1)
        if (peak := loads.max()) <= least_peak * (1 + APPROXIMATION_GAP):
            break
        weights = np.exp(sharpness * (loads / peak - 1))
        prices = weights / weights.sum()
        moves = _shortest_path_flows(network, use.T @ (prices + 1e-9), demand) - flows
        changes = np.ascontiguousarray((use @ moves).T)
        if (proved := float(prices @ (loads + changes.sum(axis=0)))) > least_peak:
            least_peak, best_prices = proved, prices
        steps = np.zeros(network.routers)
        for destination, change in enumerate(changes * (sharpness / peak)):
            if (gain := -(weights @ change)) > 0:
                # Newton's step, kept short enough for the exponentials to stay near their tangents.
                step = min(1, gain / (weights @ change**2), 1 / max(1, change.max()))
                steps[destination] = step
                weights *= np.exp(step * change)
        flows += moves * steps
        recent = 0.85 * recent + prices
    # One round's prices swing; their recent mean, without its small entries, is nearer to a cut.
    for floor in 0, 0.05, 0.15, 0.3:
        cut = np.where(recent >= floor * recent.max(), recent, 0)
        lengths = distances(network, use.T @ (cut / cut.sum() + 1e-12))
        if (proved := float(lengths[demand > 0] @ demand[demand > 0])) > least_peak:
            least_peak, best_prices = proved, cut
    return flows, best_prices, least_peak


def _shortest_path_flows(network: Network, lengths: Floats, demand: Floats) -> Floats:
    backwards = sparse.csr_array((lengths, (network.target, network.origin)), shape=demand.shape)
    distance, next_hop = csgraph.dijkstra(backwards, return_predecessors=True)
    table: Ints = network.port_between[np.arange(network.routers), np.maximum(next_hop, 0)]
    return tree_flows(network, np.where(next_hop < 0, NO_PORT, table).T, distance.T, demand)
