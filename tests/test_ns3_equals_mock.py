"""On random networks, arrivals and decisions, the simulators agree on every task."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import AskedOspf, play, scenario, without_times

import pyagent
from pyagent.agents.kwon.schedulers import DdqnMulti, DdqnSingle
from pyagent.baselines.rules import Fifo
from pyagent.policy.records import FATES
from pyagent.sim.backends import open_simulator
from pyagent.sim.loop import run_episodes

pytestmark = pytest.mark.ns3


def random_scenario(seed, calm=False):
    """`calm` has no failures and no drops."""
    random = np.random.default_rng(seed)
    count = int(random.integers(3, 11))

    def pair():
        return random.choice(count, 2, replace=False).tolist()

    def both_ways(most):
        return random.integers(1, most + 1, 2).tolist()

    ends = [[int(random.integers(router)), router] for router in range(1, count)]
    ends += [pair() for _ in range(random.integers(count + 1))]
    links = [
        {
            "between": each,
            "capacity": "unlimited" if random.random() < 0.1 else both_ways(3),
            "delay": both_ways(3),
            "cost": both_ways(3),
        }
        for each in random.permutation(ends).tolist()
    ]
    arrivals = [
        dict(
            zip(
                ("slot", "size", "from", "to"),
                (int(random.integers(6 if calm else 30)), int(random.integers(1, 5)), *pair()),
                strict=True,
            )
        )
        for _ in range(16 if calm else 120)
    ]
    if calm:
        return {"network": {"links": links, "buffer": 100}, "traffic": {"arrivals": arrivals}}
    network = {
        "links": links,
        "buffer": int(random.integers(4, 30)),
        "hop_limit": int(random.integers(3, 12)),
        "control_delay": int(random.integers(3)),
    }
    failures = {
        "every": 12,
        "lasting": 8,
        "spare_bridges": bool(seed % 2),
        "reconvergence": int(random.integers(5)),
    }
    return {"network": network, "traffic": {"arrivals": arrivals}, "failures": failures}


class RandomRouter(pyagent.Router):
    uses_ospf = True

    def reset(self, seeds):
        self.random = np.random.default_rng(seeds)

    def route(self, observation):
        at, draws = observation.tasks["router"], self.random.random((2, len(observation.tasks)))
        ports = self.network.router_ports[at, (draws[0] * self.network.degree[at]).astype(int)]
        return np.select(
            [draws[1] < 0.02, draws[1] < 0.5],
            [pyagent.NO_ROUTE, pyagent.OSPF],
            self.network.target[ports],
        )


class RandomScheduler(pyagent.Scheduler):
    def reset(self, seeds):
        self.random = np.random.default_rng(seeds)

    def score(self, choices):
        return self.random.random(choices.queues.shape)


def with_random_weights(kind):
    class Untrained(kind):
        def reset(self, seeds):
            self.initialise(np.random.default_rng(seeds))

    return Untrained


SCHEDULERS = [
    "fifo",
    "rr",
    "nat-ha",
    "med-ha",
    RandomScheduler,
    *map(with_random_weights, (DdqnSingle, DdqnMulti)),
]


@pytest.mark.parametrize("first", range(len(SCHEDULERS)))
def test_every_task_has_the_same_path_fate_and_latency(first):
    fates = set()
    for seed in range(first, 70, len(SCHEDULERS)):
        runs = [
            play(random_scenario(seed), backend, RandomRouter, SCHEDULERS[first], seed)
            for backend in ("mock", "ns3")
        ]
        (mock, mock_metrics), (ns3, ns3_metrics) = runs
        assert len(ns3) == 120
        assert ns3 == mock
        assert ns3_metrics.episodes == mock_metrics.episodes
        assert ns3_metrics.total("generated") == sum(journey.size for journey in ns3.values())
        fates |= {journey.fate for journey in ns3.values()}
    assert fates == set(FATES) - {"link_loss", "late"}


@pytest.mark.parametrize("seed", range(6))
def test_hosts_port_buffers_and_fractional_rates_are_the_same(seed):
    written = random_scenario(seed)
    network = written["network"]
    for link in network["links"]:
        link |= {"capacity": [0.7, 2.4], "buffer": [3, 6]}
    network["links"] += [{"between": [host, at], "capacity": 1} for at, host in enumerate("XY")]
    network |= {"hosts": ["X", "Y"], "rounded": False}
    written["traffic"]["arrivals"] += [{"slot": 3, "from": "X", "to": "Y"}]
    mock, ns3 = (
        play(written, backend, RandomRouter, "med-ha", seed)[0] for backend in ("mock", "ns3")
    )
    assert ns3 == mock


@pytest.mark.parametrize("seed", range(5))
def test_the_optimal_schedule_replays_the_same(seed):
    mock, ns3 = (
        play(random_scenario(seed, calm=True), backend, AskedOspf, "optimal")[0]
        for backend in ("mock", "ns3")
    )
    assert ns3 == mock


@pytest.mark.parametrize("seed", range(4))
def test_results_are_equal_also_where_ns3_runs_by_itself(seed):
    routers = ["ospf", AskedOspf, "ecmp", "queue-aware", "backpressure", "lp-split", "graph-rl"]
    mock, ns3 = (
        without_times(
            pyagent.compare(random_scenario(seed), routers, backend=backend, seeds=1, workers=1)
        )
        for backend in ("mock", "ns3")
    )
    assert [row | {"backend": "mock"} for row in ns3] == mock
    assert mock[0] == mock[1] | {"router": "ospf"}


@pytest.mark.parametrize("name", ["ding9", "geant"])
def test_ns3s_own_poisson_traffic_replays_in_the_mock(name):
    resolved = pyagent.load_scenario(name, slots=60)
    ns3, _ = play(resolved, "ns3", RandomRouter, "med-ha")
    births = [(j.birth, j.source, j.destination, j.size) for _, j in sorted(ns3.items())]
    traffic = replace(resolved.traffic.scaled(0), arrivals=np.array(births, np.int32))
    assert play(replace(resolved, traffic=traffic), "mock", RandomRouter, "med-ha")[0] == ns3


@pytest.mark.parametrize(
    ("field", "values", "what"),
    [("buffer", [1, 9], "waiting"), ("rate", [2.0, 1.0], "finished|buffers")],
)
def test_a_mirror_that_disagrees_ends_the_run(field, values, what):
    resolved = pyagent.load_scenario(scenario(["AB"], [(0, "AB", 1)] * 3, buffer=9))
    other = replace(resolved.network, **{field: np.array(values)})
    with open_simulator(replace(resolved, network=other), "ns3") as simulator:
        simulator.scenario, simulator.network = resolved, resolved.network
        with pytest.raises(pyagent.RunError, match=f"mirror disagree on '({what})'"):
            run_episodes(simulator, AskedOspf(resolved), Fifo(resolved), [1])
