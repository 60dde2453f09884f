"""When links fail and come back in one episode. Both simulators are given this same list."""

from collections.abc import Sequence

import numpy as np

from pyagent.arrays import Ints, Records
from pyagent.scenario.model import Scenario
from pyagent.scenario.network import NEVER
from pyagent.seeds import Stream, generator
from pyagent.sim.state import CHANGE


def link_changes(scenario: Scenario, seed: int) -> Ints:
    """[change, 3] slot, link, and whether it comes up. Overlapping outages of a link are one."""
    outages = list(scenario.failures.outages)
    if scenario.failures.every:
        _add_random_outages(scenario, scenario.failures.every, seed, outages)
    merged: list[list[int]] = []
    for link, start, end in sorted(outages):
        if merged and merged[-1][0] == link and start <= merged[-1][2]:
            merged[-1][2] = max(merged[-1][2], end)
        else:
            merged.append([link, start, end])
    changes = [(start, link, 0) for link, start, _ in merged]
    changes += [(end, link, 1) for link, _, end in merged if end != NEVER]
    return np.array(sorted(changes), np.int32).reshape(-1, 3)


def batch_link_changes(scenario: Scenario, seeds: Sequence[int]) -> Records:
    """CHANGE, by slot, for one network with each seed."""
    if not (scenario.failures.outages or scenario.failures.every):
        return np.empty(0, CHANGE)
    changes = [
        (slot, net, link, up)
        for net, seed in enumerate(seeds)
        for slot, link, up in link_changes(scenario, seed).tolist()
    ]
    return np.array(sorted(changes), CHANGE)


def _add_random_outages(
    scenario: Scenario, every: float, seed: int, outages: list[tuple[int, int, int]]
) -> None:
    import networkx as nx  # a tenth of a worker's start

    network, failures = scenario.network, scenario.failures
    random = generator(seed, Stream.FAILURES)
    ends = np.column_stack([network.origin[::2], network.target[::2]]).tolist()
    unrepaired = list(outages)
    time = random.exponential(every)
    while (start := int(time)) < scenario.traffic_slots:
        end = min(NEVER, start + 1 + int(random.exponential(failures.lasting)))
        unrepaired = [outage for outage in unrepaired if outage[2] > start]
        down = {link for link, since, _ in unrepaired if since < end}
        candidates = set(range(network.links)) - down
        if failures.spare_bridges:
            bridges = nx.bridges(nx.Graph(ends[link] for link in candidates))
            candidates -= {int(network.port_between[bridge]) // 2 for bridge in bridges}
        if candidates:
            outages.append((int(random.choice(sorted(candidates))), start, end))
            unrepaired.append(outages[-1])
        time += random.exponential(every)
