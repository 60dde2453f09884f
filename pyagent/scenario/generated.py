"""Random scenarios, on which graph-rl is trained and the heuristics are tuned. None is real."""

from dataclasses import dataclass, replace
from itertools import permutations
from typing import Any

import networkx as nx
import numpy as np

from pyagent.arrays import Floats
from pyagent.errors import InputError
from pyagent.scenario.load import load_scenario
from pyagent.scenario.model import Scenario

WARMUP, SLOTS = 150, 400
PERIODS = 8  # of a matrix that drifts


@dataclass(frozen=True)
class RandomNetworks:
    """For an environment's `scenario=`. Each range is from its first to its last, inclusive.

    The networks vary in shape, capacities, delays, buffers, hosts, traffic and the age of news.
    """

    routers: tuple[int, int] = 8, 24
    load: tuple[float, float] = 0.7, 0.95

    def __post_init__(self) -> None:
        if not (3 <= self.routers[0] <= self.routers[1] and 0 < self.load[0] <= self.load[1]):
            raise InputError(f"{self}: each range must rise, from 3 routers or a load above 0")

    def __call__(self, seed: int) -> dict[str, Any]:
        """A scenario file's keys."""
        random = np.random.default_rng(seed)
        routers = int(random.integers(*self.routers, endpoint=True))
        network, ends = _network(routers, "slotted", random)
        traffic = {"flows": _gravity_flows(ends, random), "load": random.uniform(*self.load)}
        return {"network": network, "traffic": traffic}


def generated_scenario(seed: int) -> Scenario:
    """One in ten has bursts on unlimited links. Half of the rest are in continuous timing."""
    random = np.random.default_rng(seed)
    run = {"warmup": WARMUP, "slots": SLOTS}
    if random.random() < 0.1:
        return load_scenario(_bursts(random) | {"run": run})
    timing = "continuous" if random.random() < 0.5 else "slotted"
    scenario = load_scenario(_backbone(timing, random) | {"run": run | {"timing": timing}})
    return _drifting(scenario, random) if random.random() < 0.15 else scenario


def class_scenario(seed: int) -> Scenario:
    """A backbone near its bound, with two to four classes and mostly with bursts."""
    random = np.random.default_rng(seed)
    timing = "continuous" if random.random() < 0.25 else "slotted"
    written = _backbone(timing, random, most_routers=24)
    network, traffic = written["network"], written["traffic"]
    if random.random() < 0.7:  # so that deadlines decide, and not buffers
        network.pop("port_buffer", None)
        network["buffer"] = "40ms"
    network["drop_late"] = random.random() < 0.85
    traffic.pop("tcp", None)
    traffic["load"] = random.uniform(0.75, 1) * (0.75 if written["failures"] else 1)
    if random.random() < 0.8:
        on = random.uniform(5, 50)
        traffic["on_off"] = {"on": on, "off": on * random.uniform(0.5, 3)}

    count = int(random.choice([2, 3, 3, 3, 4]))
    unit = np.mean([link["delay"] for link in network["links"]]) ** 0.7
    slacks = (
        unit * random.uniform(0.5, 2.5) * random.uniform(1.5, 3.5) ** np.arange(count)
    ).round()
    weights = random.uniform(1, 3) ** np.arange(count)[::-1]
    classes: list[dict[str, Any]] = [
        {"name": f"class {at}", "slack": float(slack), "weight": float(weight)}
        for at, (slack, weight) in enumerate(zip(slacks, weights, strict=True))
    ]
    if random.random() < 0.2:
        del classes[-1]["slack"]
    shares = random.dirichlet(3 + np.arange(count))
    traffic["classes"] = classes
    traffic["flows"] = [
        flow | {"mean": flow["mean"] * share, "class": each["name"]}
        for flow in traffic["flows"]
        for each, share in zip(classes, shares, strict=True)
    ]
    return load_scenario(written | {"run": {"warmup": WARMUP, "slots": SLOTS, "timing": timing}})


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


def _backbone(timing: str, random: np.random.Generator, most_routers: int = 31) -> dict[str, Any]:
    routers = int(random.triangular(7, 10, most_routers + 1))
    has_tcp = timing == "continuous" and random.random() < 0.35
    network, ends = _network(routers, timing, random)
    if has_tcp:
        network.pop("port_buffer", None)
        network["buffer"] = f"{random.integers(30, 120)}ms"
    flows = _gravity_flows(ends, random)
    traffic: dict[str, Any] = {"flows": flows, "load": random.uniform(0.78, 0.98)}
    if random.random() < 0.1:  # so that an overload does not end in collapse
        traffic["load"] = random.uniform(1, 1.2)
    if has_tcp:
        traffic["tcp"] = {"mean_bytes": random.uniform(30_000, 120_000)}
        traffic["load"] = random.uniform(0.55, 0.9)
    elif random.random() < 0.2:
        on = random.uniform(5, 50)
        traffic["on_off"] = {"on": on, "off": on * random.uniform(1, 4)}
        traffic["load"] = random.uniform(0.45, 0.85)
    failures = {}
    if random.random() < 0.2:
        failures = {"every": 250, "lasting": 120}
        traffic["load"] *= 0.75
    return {"network": network, "traffic": traffic, "failures": failures}


def _gravity_flows(ends: list[int], random: np.random.Generator) -> list[dict[str, Any]]:
    sends, receives = random.lognormal(0, random.uniform(0.2, 1.2), (2, len(ends)))
    spread, kept = random.uniform(0, 1.2), random.uniform(0.3, 1.4)
    return [
        {
            "from": ends[a],
            "to": ends[b],
            "mean": sends[a] * receives[b] * random.lognormal(0, spread),
        }
        for a, b in permutations(range(len(ends)), 2)
        if random.random() < kept or b == a + 1
    ]


def _network(
    routers: int, timing: str, random: np.random.Generator
) -> tuple[dict[str, Any], list[int]]:
    """Its keys, and the nodes that send and receive."""
    graph = random_graph(routers, random.uniform(2.3, 3.8), random)
    reach = 0 if random.random() < 0.65 else random.uniform(5, 30)
    base = int(random.choice([2, 4, 6, 8, 12] if reach else [2, 3, 4, 4, 4, 5, 6]))
    if reach and routers < 11 and random.random() < 0.5:  # fast links, whose queues are like fluid
        base *= 5
    factors = [1] if random.random() < 0.6 else [0.25, 0.5, 1, 1, 1, 2.5]
    links = [
        {
            "between": list(pair),
            "capacity": max(1, round(base * float(random.choice(factors)))),
            "delay": max(1, round(reach * length)),
        }
        for pair, length in graph.items()
    ]
    network: dict[str, Any] = {"links": links}
    buffer = random.random()
    if buffer < 0.5:
        network["buffer"] = int(base * random.uniform(8, 24))
    elif buffer < 0.8:
        network["buffer"] = f"{random.integers(4, 21) * (1 + int(reach // 10))}ms"
    else:
        network["port_buffer"] = int(base * random.uniform(3, 25))
    if random.random() < (0.85 if reach or timing == "continuous" else 0.2):
        network["control_delay"] = int(random.integers(1, 16) + reach / 4)
        network["control_interval"] = int(random.choice([1, 1, 1, 1, 2, 4, 8]))
    if random.random() > 0.15:
        return network, list(range(routers))
    hosts = list(range(routers, routers + int(random.integers(3, 9))))
    for host in hosts:
        access = {
            "between": [host, int(random.integers(routers))],
            "capacity": 6 * base,
            "delay": 1,
        }
        links.append(access)
    return network | {"hosts": hosts}, hosts


def _drifting(scenario: Scenario, random: np.random.Generator) -> Scenario:
    """Each source's and each destination's share of the traffic takes a random walk."""
    traffic = scenario.traffic
    walks = np.exp(random.normal(0, 0.1, (2, PERIODS, scenario.network.routers)).cumsum(axis=1))
    means = traffic.means * walks[0][:, traffic.source] * walks[1][:, traffic.destination]
    means *= 0.85 * traffic.offered / means.sum(axis=1, keepdims=True)
    return replace(scenario, traffic=replace(traffic, means=means))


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
