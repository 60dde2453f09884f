"""Networks with speeds in bit/s: true speed where it fits, and true figures where it does not."""

import numpy as np
import pytest
from helpers import scenario

import pyagent
from pyagent import load_scenario
from pyagent.report.summary import tables


def overloaded(gigabits, **network):
    flows = [("AB", f"{1.5 * gigabits}Gbps")]
    keys = {"capacity": f"{gigabits}Gbps", "delay": "1ms", "buffer": 1000 * gigabits} | network
    return scenario(["AB"], flows=flows, **keys)


@pytest.mark.parametrize("gigabits", [1, 100])
def test_latency_and_throughput_are_true_at_any_scale(gigabits):
    rows = pyagent.compare(overloaded(gigabits), ["ospf"], backend="mock", seeds=1)
    (row,) = rows
    # A full buffer takes 12 ms to send, and in slotted timing that includes the link's 1 ms.
    assert row["mean_latency"] * row["slot_ms"] == pytest.approx(12, abs=0.3)
    assert row["throughput"] * 12e-3 / row["slot_ms"] == pytest.approx(gigabits, rel=0.01)
    assert (row["scale"] == 1) == (gigabits == 1) == ("scale" not in tables(rows)[0].title)


def test_it_shrinks_as_little_as_fits_whatever_the_runs_length():
    resolved = load_scenario(overloaded(100))
    assert resolved.traffic.offered * 2000 == pytest.approx(600_000, rel=0.01)
    assert load_scenario(overloaded(100), slots=10**5).network.scale == resolved.network.scale


def test_every_load_runs_on_the_same_network():
    scales = {load_scenario("real-abilene", load=load).network.scale for load in (0.4, 0.8, 1.1)}
    assert len(scales) == 1


def test_a_small_buffer_is_not_shrunk_to_nothing():
    network = load_scenario(overloaded(100, buffer=200, delay="20ms")).network
    assert network.buffer.min() >= 49
    assert network.buffer[0] / network.scale == pytest.approx(200, rel=0.02)
    assert network.buffer[0] > 1.9 * network.capacity[0]


def test_a_lan_gets_slots_as_short_as_its_delays():
    lan = scenario(["AB", "BC"], flows=[("AC", "500Mbps")], capacity="1Gbps", delay="50us")
    network = load_scenario(lan).network
    assert (network.scale, network.slot_seconds) == (1, pytest.approx(48e-6))


def test_numbers_of_slots_and_packets_keep_their_meaning():
    failures = {"links": [{"between": ["A", "B"], "at": 800}]}
    lan = scenario(["AB"], flows=[("AB", 2)], capacity="1Gbps", delay="50us", buffer=1000)
    network = load_scenario(lan | {"failures": failures}).network
    assert (network.slot_seconds, network.capacity[0]) == (1e-3, 4)


def test_scaled_speeds_keep_their_ratios():
    speeds = np.array([1.55, 6.22, 24.88, 100])
    links = [
        (ends, {"capacity": f"{speed}Gbps"})
        for ends, speed in zip(["AB", "BC", "CD", "DA"], speeds, strict=True)
    ]
    resolved = load_scenario(scenario(links, flows=[("AD", "77.5Gbps")], buffer="20ms"))
    capacity = resolved.network.capacity[::2]
    assert capacity / capacity[0] == pytest.approx(speeds / 1.55, rel=0.05)
    assert resolved.traffic.offered == pytest.approx(capacity[0] * 50)
    assert any("scale" in line for line in resolved.assumed)


@pytest.mark.ns3
def test_goodput_is_at_its_true_size():
    written = scenario(
        ["AB"],
        flows=[("AB", "300Mbps")],
        capacity="1Gbps",
        buffer="50ms",
        slot="1ms",
        scale=0.05,
        traffic={"tcp": {"shape": 4, "mean_bytes": 20_000}},
    )
    (row,) = pyagent.compare(written, ["ospf"], timing="continuous", seeds=1, slots=10_000)
    assert row["goodput_mbps"] == pytest.approx(300 * 1446 / 1500, rel=0.1)


@pytest.mark.parametrize(
    ("network", "slots"),
    [({"delay": "3ms"}, 6), ({"delay": 3}, 0), ({"delay": "3ms", "control_delay": 0}, 0)],
)
def test_news_takes_real_time_where_delays_are_times(network, slots):
    written = scenario(["AB", "BC", "CD", "DE", "XY"], [(0, "AB", 1)], **network)
    assert load_scenario(written).network.control_delay == slots


def test_the_table_names_what_was_made_up():
    rows = pyagent.compare("topozoo/Abilene", ["ospf"], backend="mock", seeds=1, slots=9, warmup=0)
    (note,) = tables(rows)[0].notes[:1]
    assert all(word in note for word in ("made-up capacity", "gravity", "control delay 15 ms"))


def test_one_slow_link_does_not_stretch_every_delay():
    links = ["AB", "BC", ("CD", {"capacity": "100kbps"})]
    written = scenario(
        links, flows=[("AC", "100Mbps")], capacity="1Gbps", delay="1ms", buffer="20ms"
    )
    (row,) = pyagent.compare(written, ["ospf"], backend="mock", seeds=1)
    assert row["mean_latency"] * row["slot_ms"] == pytest.approx(2, rel=0.05)
