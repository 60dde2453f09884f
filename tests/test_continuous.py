from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pytest
from helpers import captured, play, scenario, without_times

import pyagent
from benchmarks.stock import run_stock, stock_input
from pyagent.experiment.registry import ROUTERS, SCHEDULERS, Spec
from pyagent.sim.backends import open_simulator
from pyagent.sim.loop import run_episodes
from pyagent.sim.probes import Probes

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


def test_counts_and_delays_agree_with_flow_monitor(tmp_path):
    resolved = pyagent.load_scenario("abilene", slots=300, **CONTINUOUS)
    _, metrics = play(resolved, "ns3", "ospf", options=[f"--flowMonitor={tmp_path}/flows.xml"])
    flows = ElementTree.parse(tmp_path / "flows.xml").findall("FlowStats/Flow")
    sent, received = (
        sum(int(flow.get(key)) for flow in flows) for key in ("txPackets", "rxPackets")
    )
    dropped = sum(
        int(drop.get("number")) for flow in flows for drop in flow.findall("packetsDropped")
    )
    assert (sent, received, dropped) == tuple(
        metrics.total(key) for key in ("generated", "delivered", "dropped")
    )
    assert dropped > 0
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


@pytest.mark.parametrize("name", [*ROUTERS, *sorted(SCHEDULERS.keys() - {"optimal"})])
def test_every_policy_runs(name):
    written = scenario(RING, flows=[("AC", 1.2), ("BD", 0.8)], capacity=2, buffer=30)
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


@pytest.mark.parametrize("name", ["queue-aware", "graph-rl", "backpressure"])
def test_no_table_has_a_loop(name):
    resolved = pyagent.load_scenario("abilene", slots=60, load=1.2, control_delay=3, **CONTINUOUS)
    network, tables = resolved.network, []
    inner = Spec.parse(name, pyagent.Router).make(resolved)

    class Recorder(pyagent.Router):
        needs_queues, reset = True, staticmethod(inner.reset)

        def table(self, observation):
            tables.append(
                inner.table(observation) or Probes(resolved, False).table(inner, observation)
            )
            return tables[-1]

    play(resolved, "ns3", Recorder)
    assert len({table.weights.tobytes() for table in tables}) > 10
    for weights in (weights for table in tables[::3] for weights in table.weights.T):
        graph = nx.DiGraph(
            zip(network.origin[weights > 0], network.target[weights > 0], strict=True)
        )
        assert nx.is_directed_acyclic_graph(graph)
        assert sum(degree == 0 for _, degree in graph.out_degree) == 1


def test_ospf_reconverges_around_a_failure():
    failures = {"links": [{"between": ["A", "B"], "at": 100}], "reconvergence": 50}
    for row in compare(
        scenario(RING, flows=[("AB", 2)], capacity=4, failures=failures),
        ["ospf", "ecmp"],
        slots=400,
    ):
        assert row["dropped"] == row["dropped_link_down"] == pytest.approx(103, abs=30)
        assert row["mean_hops"] == pytest.approx((100 + 3 * 250) / 350, abs=0.15)


def tcp_ring(mean, control="cubic", **more):
    return scenario(
        RING,
        flows=[("AC", mean)],
        capacity=4,
        buffer=30,
        traffic={"tcp": {"mean_bytes": 30_000, "shape": 2.5, "congestion_control": control}},
        **more,
    )


@pytest.mark.parametrize("control", ["cubic", "newreno", "bbr", "vegas"])
def test_tcp_carries_the_offered_load(control):
    (row,) = compare(tcp_ring(2, control), slots=3000)
    assert row["goodput_mbps"] == pytest.approx(2 * 1446 * 8 / 1000, rel=0.2)
    assert row["transfers"] > 200
    assert row["unfinished_transfers"] == 0
    assert 8 < row["mean_completion"] < row["p99_completion"]


def test_tcp_keeps_its_order_on_hashed_paths_and_repeats():
    rows = compare(tcp_ring(5), ["ospf", "ecmp"], slots=1000)
    ospf, ecmp = rows
    assert ospf["transfers"] == ecmp["transfers"]
    assert ospf["retransmissions"] >= ospf["dropped"] > ecmp["dropped"]
    assert ecmp["reordered_share"] == 0
    assert without_times(rows) == without_times(compare(tcp_ring(5), ["ospf", "ecmp"], slots=1000))


def test_unfinished_transfers_count():
    failures = {"links": [{"between": list(link), "at": 200} for link in ("AB", "DA")]}
    (row,) = compare(tcp_ring(2, failures=failures), slots=400)
    assert 10 < row["unfinished_transfers"] < row["transfers"]
    assert row["p99_completion"] > 10_000
