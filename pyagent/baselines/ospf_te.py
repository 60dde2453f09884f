"""ECMP on link costs that are optimised for the traffic matrix by local search."""

from functools import lru_cache

import numpy as np

from pyagent.arrays import Array, Bools, Floats, Ints
from pyagent.baselines.congestion import Congestion
from pyagent.baselines.shortest import distance_table, find_distances
from pyagent.baselines.static import FirstShortestPath
from pyagent.jit import kernel, vectorised
from pyagent.limits import MAX_COST
from pyagent.policy.cost_tables import FAR
from pyagent.scenario import paths
from pyagent.scenario.bound import ospf_limit
from pyagent.scenario.model import Scenario

MOST_TRIALS = 30_000
SEARCH_WORK = 600_000_000  # ports x routers, over all trials
LARGEST_COST = 64
PEAK_EXPONENT = 2  # 1% less on the busiest link is worth 2% more delay


class OspfTe(FirstShortestPath):
    """Tasks are split evenly, as many small flows would be; only TCP connections are hashed.

    After a failure the costs stay, as they would in a network.
    """

    def weights(self, up: Bools) -> Array:
        if (costs := optimised_costs(self.scenario)) is None:
            return super().weights(up)
        return paths.on_shortest_path(self.network, np.where(up, costs, np.inf))


@lru_cache(maxsize=1)
def optimised_costs(scenario: Scenario) -> Floats | None:
    """[port] by simulated annealing, from the best of hop counts, OSPF's costs and delays.

    None if OSPF's own single paths leave the busiest link less busy.
    """
    network, congestion = scenario.network, Congestion(scenario)
    distance = distance_table(network)
    demand = np.zeros_like(distance)
    demand[:, : network.routers] = congestion.demand
    work = np.empty((3, *distance.shape), np.float32)

    def evaluate(costs: Floats) -> tuple[float, Floats]:
        loads = np.zeros(network.ports)
        _ecmp_loads(
            network.router_ports,
            network.origin,
            network.target,
            costs,
            demand,
            distance,
            work,
            loads,
        )
        return congestion.cost(loads) * congestion.peak(loads) ** PEAK_EXPONENT, loads

    starts = [
        np.clip(np.round(unit * basis / np.median(basis)), 1, MAX_COST).astype(np.float32)
        for basis in (np.ones(network.ports), network.cost, congestion.transit)
        for unit in (2, 6)
    ]
    costs = best = min(starts, key=lambda start: evaluate(start)[0])
    current, loads = evaluate(costs)
    least = current
    trials = min(MOST_TRIALS, 200 * network.ports, SEARCH_WORK // (network.ports * network.routers))
    for trial, (kind, pick, step, acceptance) in enumerate(
        np.random.default_rng(0).random((trials, 4))
    ):
        changed = costs.copy()
        if kind < 0.5:
            # Push traffic off a busy port.
            pressure = np.cumsum((loads / network.capacity) ** 4 + 1e-9)
            changed[np.searchsorted(pressure, pick * pressure[-1])] += 1 + int(4 * step**2)
        elif kind < 0.9:
            changed[int(pick * network.ports)] += (-3, -2, -1, -1, -1, 1)[int(6 * step)]
        else:
            changed[int(pick * network.ports)] = 1 + int(LARGEST_COST * step**3)
        cost, changed_loads = evaluate(np.maximum(changed, 1, out=changed))
        temperature = 0.01 * least * (1 - trial / trials) ** 2
        if cost <= current - temperature * np.log1p(-acceptance):
            costs, current, loads = changed, cost, changed_loads
            if cost < least:
                best, least = changed, cost
    ospf_peak = congestion.demand.sum() / ospf_limit(network, congestion.demand, scenario.timing)
    return best if congestion.peak(evaluate(best)[1]) <= ospf_peak * (1 + 1e-4) else None


@kernel
def _ecmp_loads(
    router_ports: Ints,
    origin: Ints,
    target: Ints,
    costs: Floats,
    demand: Floats,
    distance: Floats,
    work: Floats,
    loads: Floats,
) -> None:
    """Add to `loads` [port], moving all traffic one hop at a time."""
    find_distances(router_ports, target, costs, distance)
    shares, here, there = work[0], work[1], work[2]
    shares[:] = 0
    for port, cost in enumerate(costs):
        near, far, ways = distance[origin[port]], distance[target[port]], shares[origin[port]]
        for at in range(len(near)):
            ways[at] += np.float32(cost + far[at] == near[at])
    for router in range(len(demand)):
        for at in range(demand.shape[1]):
            reachable = distance[router, at] < FAR
            shares[router, at] = reachable / max(shares[router, at], np.float32(1))
            here[router, at] = demand[router, at]
    moved = 1.0
    while moved:
        there[:] = moved = 0.0
        for port, cost in enumerate(costs):
            near, far = distance[origin[port]], distance[target[port]]
            packets = _cross(
                cost, near, far, here[origin[port]], shares[origin[port]], there[target[port]]
            )
            loads[port] += packets
            moved += packets
        here, there = there, here


@vectorised
def _cross(
    cost: float, near: Floats, far: Floats, here: Floats, shares: Floats, there: Floats
) -> float:
    total = np.float32(0)
    for at in range(len(near)):
        packets = here[at] * shares[at] * np.float32(cost + far[at] == near[at])
        there[at] += packets
        total += packets
    return float(total)
