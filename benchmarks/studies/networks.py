"""Networks that a seed draws from the catalogue, so that nobody picks them."""

from itertools import islice
from pathlib import Path

import networkx as nx
import numpy as np
import topohub

from pyagent import load_scenario

UNSEEN_SEED, UNSEEN_COUNT, MOST_ROUTERS = 2032, 6, 35
GUIDES = ("abilene", "nobel-us", "geant", "janos-us", "cost266", "abvt", "renater", "karen")
"""Networks with such names guided the design of graph-rl, and so are not drawn."""


def drawn(seed: int, count: int, most_routers: int) -> list[str]:
    """From SNDlib and the Zoo."""
    data = Path(topohub.__file__).parent / "data"
    files = [*data.glob("sndlib/*"), *data.glob("topozoo/*")]
    names = sorted({f"{file.parent.name}/{file.stem}" for file in files})
    small = [name for name in names if len(topohub.get(name)["nodes"]) <= most_routers]
    return list(np.random.default_rng(seed).choice(small, count, replace=False).tolist())


def unseen() -> list[str]:
    """The first that have no bridge: across one, routers have no choice."""
    taken = set(GUIDES)

    def suits(name: str) -> bool:
        if any(earlier in name.lower() for earlier in taken):
            return False
        network = load_scenario(name).network
        graph = nx.Graph(zip(network.origin.tolist(), network.target.tolist(), strict=True))
        if network.routers < 10 or nx.has_bridges(graph):
            return False
        taken.add(name.lower().rstrip("0123456789"))  # so no network comes again from another year
        return True

    return list(islice(filter(suits, drawn(UNSEEN_SEED, 100, MOST_ROUTERS)), UNSEEN_COUNT))
