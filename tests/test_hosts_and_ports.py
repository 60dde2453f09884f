"""Hosts, ports' own buffers, stock queue discs, and flows that start and stop."""

import numpy as np
import pytest
from helpers import ends, play, scenario, with_classes_if_needed

import pyagent
from pyagent.experiment.registry import ROUTERS
from pyagent.sim.mock.traffic import Sources

EVERYWHERE = [
    {"backend": "mock"},
    pytest.param({"backend": "ns3"}, marks=pytest.mark.ns3, id="ns3"),
    pytest.param({"timing": "continuous"}, marks=pytest.mark.ns3, id="continuous"),
]


def compare(written, router="ospf", scheduler="fifo", **options):
    return pyagent.compare(written, [router], [scheduler], seeds=1, workers=1, **options)[0]


@pytest.mark.parametrize("where", EVERYWHERE)
def test_a_host_does_not_forward(where):
    class ByWayOfTheHost(pyagent.TableRouter):
        def table(self, observation):
            weights = np.zeros((4, 3))
            weights[[2, 3], 1] = 1  # for B: from A to H, and back
            return pyagent.Table(weights)

    row = compare(scenario(["AB", "AH"], [(0, "AB", 1)], hosts=["H"]), ByWayOfTheHost, **where)
    assert row["dropped_no_route"] == 1


@pytest.mark.slow
@pytest.mark.parametrize("name", ROUTERS)
def test_no_router_parks_a_task_at_a_host(name):
    links = [("SA", {"capacity": 9}), "AB", ("AH", {"capacity": 9})]
    written = scenario(links, flows=[("SB", 1.5)], hosts=["S", "H"], buffer=20)
    written = with_classes_if_needed(written, name)
    settings = {"rounds": 1} if name in ("sdmt", "domt", "path-dl") else {}
    row = compare(written, name, backend="mock", slots=100, warmup=0, settings=settings)
    assert row["dropped_no_route"] == 0 < row["dropped_buffer_full"]


def test_gravity_traffic_runs_between_hosts():
    written = scenario(["XA", "AB", "BY"], hosts=["X", "Y"], traffic={"matrix": "gravity"})
    assert pyagent.load_scenario(written).traffic.pairs().tolist() == [[0, 3], [3, 0]]


def test_a_full_port_leaves_the_other_ports_their_room(backend):
    arrivals = [(0, "AB", 2), (0, "AB", 1), (0, "AC", 3)]
    journeys, _ = play(scenario([("AB", {"buffer": 2}), "AC"], arrivals), backend)
    assert ends(journeys) == [("delivered", 2), ("buffer_full", 0), ("delivered", 3)]


@pytest.mark.ns3
def test_a_ports_buffer_bounds_its_delay_in_continuous_timing():
    written = scenario([("AB", {"buffer": 10})], flows=[("AB", 4)], capacity=2)
    assert compare(written, timing="continuous", slots=300)["max_latency"] == pytest.approx(
        6.5, abs=0.01
    )


@pytest.mark.ns3
@pytest.mark.parametrize("queue", ["red", "codel", "fq-codel"])
def test_a_stock_disc_keeps_the_queue_short(queue):
    def row(**network):
        written = scenario(["AB"], flows=[("AB", 1.05)], buffer=400, **network)
        return compare(written, timing="continuous", slots=10_000, warmup=10_000)

    managed = row(queue=queue)
    assert managed["mean_latency"] < 60 < 350 < row()["mean_latency"]
    assert managed["dropped"] == managed["dropped_buffer_full"] > 0.04 * managed["generated"]
    assert managed["generated"] == managed["delivered"] + managed["dropped"]


@pytest.mark.parametrize("where", EVERYWHERE)
def test_a_flow_sends_only_between_its_start_and_its_stop(where):
    written = scenario(["AB"], capacity=9)
    written["traffic"]["flows"] = [
        {"from": "A", "to": "B", "mean": 2, "start": "2.5s", "stop": 3000},
        {"from": "B", "to": "A", "mean": 2, "stop": 250},
    ]
    row = compare(written, **where)
    assert row["warmup"] <= 250
    expected = [1000, 2 * (250 - row["warmup"])]
    assert [flow["delivered"] for flow in row["flows"]][:1] == pytest.approx(expected[:1], rel=0.12)
    assert row["generated"] == pytest.approx(sum(expected), rel=0.12)


def timed_flows(*flows):
    listed = [
        {"from": pair[0], "to": pair[1], "mean": mean, "start": start, "stop": stop}
        for pair, mean, start, stop in flows
    ]
    return scenario(["AB", "BC"], capacity=4, traffic={"flows": listed})


@pytest.mark.parametrize(
    ("flows", "from_a", "from_c"),
    [
        ([("AB", 2, 0, 101), ("CB", 1, 100, 200)], 2, 1),
        ([("AB", 2, 0, 100), ("AB", 3, 100, 200), ("CB", 1, 0, 200)], 3, 1),
        ([("AB", 3, 0, 100), ("CB", 1, 100, 200)], 2.25, 0.75),
    ],
)
def test_flows_that_take_turns_offer_no_more_than_at_their_busiest(flows, from_a, from_c):
    resolved = pyagent.load_scenario(timed_flows(*flows))
    for traffic in resolved.traffic, resolved.for_training().traffic:
        assert traffic.demand(3)[[0, 2], 1] == pytest.approx([from_a, from_c])
        assert traffic.offered == pytest.approx(from_a + from_c)


def test_many_listed_flows_keep_their_means_and_their_order():
    flows = [("AB", 0.02, 0, 1000)] * 100 + [("CB", 0.01, 500, 2000)] * 100
    written = timed_flows(*flows)
    written["traffic"]["flows"].insert(0, {"from": "B", "to": "A", "mean": 3, "burst": True})
    sources = Sources(pyagent.load_scenario(written, slots=2000, warmup=0))
    sources.reset([1])
    chunks, end = [], 0
    while end < 2000:
        births, end = sources.draw(end)
        chunks.append(births)
    births = np.concatenate(chunks)
    packets = np.bincount(births["source"], births["size"])
    assert packets == pytest.approx([2000, 6000, 1500], rel=0.08)
    assert set(births["source"][births["size"] > 1]) == {1}
    place_in_list = np.array([1, 0, 2])[births["source"]]
    assert (np.diff(3 * births["slot"] + place_in_list) >= 0).all()


def test_a_load_is_that_of_the_busiest_time():
    in_turn = timed_flows(*(("AB", 1, at, at + 100) for at in range(0, 1000, 100)))
    row = compare(in_turn, backend="mock", load=0.5, slots=1000, warmup=0)
    assert row["generated"] == pytest.approx(0.5 * 4 * 1000, rel=0.08)


@pytest.mark.parametrize(
    ("written", "message"),
    [
        (scenario(["AB", "BC"], [(0, "AC", 1)], hosts=["B"]), "one link, but 'B' has 2"),
        (scenario(["AB"], [(0, "AB", 1)], hosts=["Z"]), "hosts: unknown router 'Z'"),
        (scenario(["AB"], [(0, "AB", 1)], queue="blue"), "unknown queue 'blue'"),
        (scenario([("AB", {"buffer": 0})], [(0, "AB", 1)]), r"links\[0\].buffer: must be whole"),
        (
            scenario(
                ["AB"],
                traffic={"flows": [{"from": "A", "to": "B", "mean": 1, "start": 5, "stop": 5}]},
            ),
            "must stop at least a slot after",
        ),
    ],
)
def test_bad_input_names_its_place(written, message):
    with pytest.raises(pyagent.InputError, match=message):
        pyagent.load_scenario(written)


def test_a_scheduler_is_refused_on_a_stock_disc():
    with pytest.raises(pyagent.InputError, match="rr cannot schedule a port"):
        compare(scenario(["AB"], [(0, "AB", 1)], queue="red"), scheduler="rr", timing="continuous")
