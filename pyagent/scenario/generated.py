"""Random scenarios, on which graph-rl is trained and the heuristics are tuned. None is real."""

from itertools import permutations
from typing import Any

import networkx as nx
import numpy as np

from pyagent.arrays import Floats
from pyagent.scenario.load import load_scenario
from pyagent.scenario.model import Scenario

SLOTS = 400


def generated_scenario(seed: int) -> Scenario:
    """One in eight has bursts on unlimited links; the others have packets on finite ones."""
    random = np.random.default_rng(seed)
    written = _bursts(random) if random.random() < 1 / 8 else _backbone(random)
    return load_scenario(written | {"run": {"slots": SLOTS}})


def burst_scenario(seed: int) -> Scenario:
    """A network of the kind in Ding's paper."""
    return load_scenario(_bursts(np.random.default_rng(seed)))


def random_graph(
    routers: int, degree: float, random: np.random.Generator
) -> dict[tuple[int, int], float]:
    """Links and their lengths in the unit square: a ring-rich graph that favours short links."""
    places: Floats = random.random((routers, 2))
    lengths = np.linalg.norm(places[:, None] - places, axis=2)
    graph = nx.minimum_spanning_tree(nx.from_numpy_array(lengths))
    while graph.number_of_edges() < min(degree * routers / 2, routers * (routers - 1) / 3):
        router = min(graph, key=lambda each: graph.degree[each] + 1.5 * random.random())
        hops = nx.single_source_shortest_path_length(graph, router)
        strangers = [other for other in graph if hops[other] > 1]
        if strangers:
            other = min(
                strangers, key=lambda o: lengths[router, o] * random.uniform(1, 2) / hops[o] ** 0.5
            )
            graph.add_edge(router, other)
    return {(a, b): float(lengths[a, b]) for a, b in graph.edges}


def _backbone(random: np.random.Generator) -> dict[str, Any]:
    routers = int(random.integers(8, 29))
    graph = random_graph(routers, random.uniform(2.3, 3.8), random)
    base = int(random.choice([2, 3, 4, 4, 4, 5, 6, 8]))
    factors = [1] if random.random() < 0.6 else [0.25, 0.5, 1, 1, 1, 2.5]
    reach = 0 if random.random() < 0.6 else random.uniform(5, 30)
    links = [
        {
            "between": list(ends),
            "capacity": max(1, round(base * float(random.choice(factors)))),
            "delay": max(1, round(reach * length)),
        }
        for ends, length in graph.items()
    ]
    buffer = (
        int(base * random.uniform(8, 24))
        if random.random() < 0.6
        else f"{random.integers(4, 21)}ms"
    )
    control_delay = 0 if random.random() < 0.55 else int(random.integers(1, 11))

    sends, receives = random.lognormal(0, random.uniform(0.2, 1.2), (2, routers))
    spread, kept = random.uniform(0, 1.2), random.uniform(0.3, 1.4)
    flows = [
        {"from": a, "to": b, "mean": float(sends[a] * receives[b] * random.lognormal(0, spread))}
        for a, b in permutations(range(routers), 2)
        if random.random() < kept
    ]
    traffic: dict[str, Any] = {"flows": flows, "load": random.uniform(0.7, 1.0)}
    failures = {}
    if random.random() < 0.25:
        on = random.uniform(5, 50)
        traffic |= {
            "on_off": {"on": on, "off": on * random.uniform(1, 4)},
            "load": random.uniform(0.45, 0.85),
        }
    if random.random() < 0.25:
        failures = {"every": 250, "lasting": 120}
        traffic["load"] *= 0.75
    network = {"links": links, "buffer": buffer, "control_delay": control_delay}
    return {"network": network, "traffic": traffic, "failures": failures}


def _bursts(random: np.random.Generator) -> dict[str, Any]:
    routers = int(random.integers(8, 17))
    graph = random_graph(routers, random.uniform(3, 4.2), random)
    buffer = int(random.integers(20, 80))
    ends = random.permutation(routers).tolist()
    sources = int(random.integers(2, 5))
    sinks = ends[sources : sources + int(random.integers(1, 3))]
    mean = buffer * random.uniform(0.3, 0.62)
    flows = [
        {"from": source, "to": int(random.choice(sinks)), "mean": mean, "burst": True}
        for source in ends[:sources]
    ]
    links = [{"between": list(pair)} for pair in graph]
    return {
        "network": {"links": links, "buffer": buffer, "capacity": "unlimited"},
        "traffic": {"flows": flows},
    }
