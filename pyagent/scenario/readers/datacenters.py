"""The catalogue's datacenter networks, which are built from their names."""

import re
from itertools import product

from pyagent import limits
from pyagent.scenario.topology import Arc, Topology

FAMILIES = ("fat-tree", "leaf-spine")
USUAL_KEYS = {"capacity": "10Gbps", "delay": "1us", "port_buffer": 250, "scale": 1.0}
"""Of the network, where a scenario gives none."""
USUAL_TIMEOUT = "5ms"


def build(name: str) -> Topology:
    if match := re.fullmatch(r"fat-tree/([1-9]\d{0,3}[02468]|[2468])", name):
        return _fat_tree(int(match[1]))
    if match := re.fullmatch(r"leaf-spine/" + "x".join([r"([1-9]\d{0,4})"] * 3), name):
        return _leaf_spine(*map(int, match.groups()))
    raise ValueError(
        "write fat-tree/K with an even K, or leaf-spine/LxSxH with the leaves, the spines and "
        "the hosts on each leaf"
    )


def _fat_tree(k: int) -> Topology:
    """Al-Fares et al., 2008: k pods, each of k switches with k ports."""
    limits.check("routers", k**3 // 4 + 5 * k**2 // 4, limits.MAX_ROUTERS)
    half = range(k // 2)
    cores = [f"core{at}" for at in range(len(half) ** 2)]
    uppers, edges = (
        [f"{layer}{pod}.{at}" for pod, at in product(range(k), half)] for layer in ("agg", "edge")
    )
    links = []
    for pod, upper, other in product(range(k), half, half):
        links.append((f"edge{pod}.{other}", f"agg{pod}.{upper}"))
        links.append((f"agg{pod}.{upper}", cores[upper * len(half) + other]))
    return _layered([edges, uppers, cores], links, len(half))


def _leaf_spine(leaves: int, spines: int, hosts: int) -> Topology:
    limits.check("routers", leaves * (1 + hosts) + spines, limits.MAX_ROUTERS)
    limits.check("links", leaves * (spines + hosts), limits.MAX_LINKS)
    lower, upper = [f"leaf{at}" for at in range(leaves)], [f"spine{at}" for at in range(spines)]
    return _layered([lower, upper], list(product(lower, upper)), hosts)


def _layered(layers: list[list[str]], links: list[tuple[str, str]], hosts_each: int) -> Topology:
    """`layers` are of switches, from the one that has the hosts upwards."""
    topology = Topology(hosts=[f"host{at}" for at in range(hosts_each * len(layers[0]))])
    for height, layer in enumerate([topology.hosts, *layers]):
        for at, name in enumerate(layer):
            place = (at + 0.5) / len(layer), 0.6 * height / len(layers)
            topology.positions[topology.router(name)] = place
    access = [(host, layers[0][at // hosts_each]) for at, host in enumerate(topology.hosts)]
    for ends in access + links:
        topology.add_link(Arc(topology.router(ends[0]), topology.router(ends[1])))
    return topology
