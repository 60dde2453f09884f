"""When links fail and come back in one episode. Both simulators are given this same list."""

import numpy as np

from pyagent.arrays import Ints
from pyagent.scenario.model import NEVER, Scenario
from pyagent.sim.seeds import Stream, generator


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
