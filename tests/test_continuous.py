from dataclasses import replace
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pytest
from helpers import captured, play, scenario, with_classes_if_needed

import pyagent
from benchmarks.stock import run_stock, stock_input
from pyagent.experiment.registry import ROUTERS, SCHEDULERS, Spec
from pyagent.policy.probing import as_table_router
from pyagent.sim.backends import open_simulator
from pyagent.sim.loop import run_episodes

pytestmark = pytest.mark.ns3
CONTINUOUS = {"timing": "continuous"}
RING = ["AB", "BC", "CD", "DA"]


def compare(written, routers=("ospf",), schedulers=(), **changes):
    return pyagent.compare(
        written, routers, schedulers, seeds=1, workers=1, **CONTINUOUS, **changes
    )


@pytest.mark.parametrize(("load", "slots"), [(0.2, 20_000), (0.8, 30_000)])
def test_one_link_is_an_md1_queue(load, slots):
    (row,) = compare(
        scenario(["AB"], flows=[("AB", 10 * load)], capacity=10, buffer=10_000), slots=slots
    )
    assert row["mean_latency"] - 1.1 == pytest.approx(0.1 * load / (2 * (1 - load)), rel=0.05)
    assert row["busiest_link_use"] == pytest.approx(load, rel=0.02)


@pytest.mark.parametrize("timing", ["slotted", "continuous"])
def test_flow_monitor_agrees_on_every_kind_of_drop(tmp_path, timing):
    written = scenario(
        [*RING, "DE", "EF"],
        flows=[("AC", 2.5), ("BE", 0.5), ("EA", 0.5), ("BF", 0.2)],
        capacity=2,
        buffer=12,
        delay=3,
        hop_limit=3,
        failures={"links": [{"between": ["D", "E"], "at": 150}], "reconvergence": 20},
        run={"timing": timing, "warmup": 50, "slots": 200},
    )
    _, metrics = play(written, "ns3", "ospf", options=[f"--flowMonitor={tmp_path}/flows.xml"])
    flows = ElementTree.parse(tmp_path / "flows.xml").findall("FlowStats/Flow")
    sent, received, lost = (
        sum(int(flow.get(key)) for flow in flows)
        for key in ("txPackets", "rxPackets", "lostPackets")
    )
    assert metrics.drops.sum(axis=0)[1:5].all()
    assert (sent, received, lost) == tuple(
        metrics.total(key) for key in ("generated", "delivered", "dropped")
    )
    delay = sum(float(flow.get("delaySum")[:-2]) for flow in flows) / received / 1e6
    assert delay == pytest.approx(metrics.mean_latency, rel=1e-4)


def test_ospf_equals_a_stock_script():
    random = np.random.default_rng(1)
    links = [
        (
            ends,
            {
                "capacity": float(random.uniform(2, 5)),
                "delay": float(random.uniform(1, 3)),
                "cost": cost,
            },
        )
        for ends, cost in zip(
            ["AB", "BC", "CD", "DE", "EA", "BE"], [2, 3, 5, 8, 13, 17], strict=True
        )
    ]
    arrivals = [
        (slot, random.choice(list("ABCDE"), 2, replace=False).tolist(), 1)
        for slot in range(200)
        for _ in range(5)
    ]
    resolved = pyagent.load_scenario(scenario(links, arrivals, run=CONTINUOUS))
    ours = {}

    def note(observation):
        ours.update(observation.finished[["number", "latency"]].tolist())

    with open_simulator(resolved, "ns3") as simulator:
        policies = (
            Spec.parse("ospf", pyagent.Router).make(resolved),
            Spec.parse("fifo", pyagent.Scheduler).make(resolved),
        )
        run_episodes(simulator, *policies, [1], watch=note)
    packets = resolved.traffic.arrivals[:, :3].astype(int) * [10**6, 1, 1]
    _, *lines = run_stock(stock_input(resolved.network, packets)).splitlines()
    theirs = {int(line.split()[0]): int(line.split()[1]) / 1e6 for line in lines}
    assert len(theirs) == 1000
    assert ours == pytest.approx(theirs, abs=1e-5)


def test_a_scripted_hop_and_service_order_are_in_the_pcap(tmp_path):
    class TheLongWay(pyagent.Router):
        def table(self, observation):
            weights = np.zeros((self.network.ports, self.network.routers))
            weights[[0, 2], 2] = 1  # A to B, and B to C
            return pyagent.Table(weights)

    class TransitFirst(pyagent.Scheduler):
        def score(self, choices):
            return np.broadcast_to(np.arange(choices.queues.shape[1]), choices.queues.shape)

    written = scenario(
        [("AB", {"capacity": 10}), ("BC", {"capacity": 0.7}), "AC"],
        [(0, "AC", 3), (0, "BC", 5)],
        run=CONTINUOUS,
    )

    def senders(scheduler):
        play(written, "ns3", TheLongWay, scheduler, options=[f"--pcap={tmp_path}/r"])
        assert captured(tmp_path / "r-0-2.pcap") == []
        return "".join(
            "AB"[source != "10.0.0.1"] for _, source, _ in captured(tmp_path / "r-1-2.pcap")
        )

    assert senders("fifo") == "BBBBBAAA"
    assert senders("rr") == "BABABABB"
    assert senders("nat-ha") == "BAAABBBB"
    assert senders(TransitFirst) == "BBAAABBB"  # it hears of A's packets in slot 2


@pytest.mark.parametrize(
    "name", [*ROUTERS, *sorted(SCHEDULERS.keys() - {"optimal", "random-search"})]
)
def test_every_policy_runs(name):
    written = scenario(RING, flows=[("AC", 1.2), ("BD", 0.8)], capacity=2, buffer=30)
    written = with_classes_if_needed(written, name)
    policies = ([name], []) if name in ROUTERS else (["ospf"], [name])
    settings = (
        {"rounds": 2}
        if Spec.parse(
            name, pyagent.Router if name in ROUTERS else pyagent.Scheduler
        ).needs_training()
        else {}
    )
    (row,) = compare(written, *policies, slots=200, settings=settings)
    assert row["delivered"] > 0.8 * row["generated"] > 0
    assert row["dropped_hop_limit"] == row["in_flight"] == 0


def test_no_probed_table_has_a_loop():
    name = "backpressure"
    resolved = pyagent.load_scenario("abilene", slots=60, load=1.2, control_delay=3, **CONTINUOUS)
    network, tables = resolved.network, []
    inner = Spec.parse(name, pyagent.Router).make(resolved)

    filler = as_table_router(inner)

    class Recorder(pyagent.Router):
        reset = staticmethod(inner.reset)

        def table(self, observation):
            tables.append(filler.table(observation))
            return tables[-1]

    play(resolved, "ns3", Recorder)
    assert len({table.weights.tobytes() for table in tables}) > 10
    for weights in (weights for table in tables[::3] for weights in table.weights.T):
        graph = nx.DiGraph(
            zip(network.origin[weights > 0], network.target[weights > 0], strict=True)
        )
        assert nx.is_directed_acyclic_graph(graph)
        assert sum(degree == 0 for _, degree in graph.out_degree) == 1


@pytest.mark.parametrize("name", ["queue-aware", "graph-rl"])
def test_no_packet_circles_under_costs_even_in_overload(name):
    (row,) = compare("abilene", [name], slots=200, warmup=0, load=1.2, control_delay=3)
    assert row["dropped_buffer_full"] > row["dropped_hop_limit"] == 0
    assert row["mean_hops"] < 4


def test_ospf_reconverges_around_a_failure():
    failures = {"links": [{"between": ["A", "B"], "at": 100}], "reconvergence": 50}
    for row in compare(
        scenario(RING, flows=[("AB", 2)], capacity=4, failures=failures),
        ["ospf", "ecmp"],
        slots=400,
        warmup=0,
    ):
        assert row["dropped"] == row["dropped_link_down"] == pytest.approx(103, abs=30)
        assert row["mean_hops"] == pytest.approx((100 + 3 * 250) / 350, abs=0.15)


def test_ospf_drops_at_once_what_a_split_has_cut_off():
    failures = {"links": [{"between": ["B", "C"], "at": 100}], "reconvergence": 0}
    written = scenario(["AB", "BC"], flows=[("AB", 2), ("AC", 1)], capacity=4, failures=failures)
    (row,) = compare(written, slots=600, warmup=0)
    assert row["flows"][0]["dropped"] == row["dropped_hop_limit"] == 0
    assert row["dropped_no_route"] == pytest.approx(500, rel=0.15)


def test_a_full_slow_link_looks_full():
    use = []

    class Watcher(pyagent.Router):
        def route(self, observation):
            port = observation.ports[0, 0]
            use.append((port["sent"] / port["capacity"], self.network.capacity[0]))
            return np.ones(len(observation.tasks))

    compare(scenario(["AB"], [(0, "AB", 20)], capacity=0.2), [Watcher])
    assert np.array(use[1:99]) == pytest.approx(np.tile([1, 0.2], (98, 1)))


def test_ecmp_takes_the_same_paths_in_both_timings():
    resolved = [
        pyagent.load_scenario("geant", timing=timing, load=0.1, slots=20)
        for timing in ("slotted", "continuous")
    ]
    arrivals = np.insert(resolved[0].traffic.pairs()[::3], [0, 2], [0, 1], axis=1)
    arrivals[:, 0] = np.arange(len(arrivals))
    carried = []
    for each in resolved:
        traffic = replace(each.traffic.scaled(0), arrivals=arrivals.astype(np.int32))
        listed = replace(each, traffic=traffic, slots=len(arrivals) + 20)
        carried.append(play(listed, "ns3", "ecmp")[1].carried)
    assert carried[1] == pytest.approx(carried[0])
