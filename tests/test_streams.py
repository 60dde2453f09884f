"""Periodic flows, from a scenario file and from a table."""

import pytest
from helpers import play, said, scenario

import pyagent

TSNKIT_LINKS = "link,q_num,rate,t_proc,t_prop\n" + "".join(
    f'"({a}, {b})",8,0.1,2000,500\n' for a, b in ("01", "10", "12", "21", "13", "31")
)
TSNKIT_STREAMS = """stream,src,dst,size,period,deadline,jitter
0,0,[2],200,1000000,300000,300000
1,0,"[2, 3]",3000,2000000,900000,900000
"""


def streams(*flows, **network):
    listed = [{"from": "A", "to": "B"} | flow for flow in flows]
    return scenario(["AB"], traffic={"flows": listed}, run={"slots": 24, "warmup": 0}, **network)


def test_a_stream_sends_in_each_period_from_its_offset_until_it_stops(backend):
    flows = {"period": 10, "offset": 2, "size": 2}, {"period": 2.5, "start": 5, "stop": 12}
    journeys, _ = play(streams(*flows, capacity=4), backend)
    born = [(each.birth, each.size) for each in journeys.values()]
    assert born == [(2, 2), (5, 1), (7, 1), (10, 1), (12, 2), (22, 2)]


@pytest.mark.ns3
def test_in_continuous_timing_a_stream_keeps_its_time_within_the_slot_and_its_bytes():
    # The second comes a quarter of a slot into the half that the first takes to send.
    flows = (
        {"period": 4, "bytes": 750},
        {"period": 4, "offset": 0.25, "bytes": 150, "deadline": 1.3},
    )
    (row,) = pyagent.compare(streams(*flows), ["ospf"], timing="continuous", seeds=1, workers=1)
    assert row["generated"] == 12
    assert row["mean_latency"] == pytest.approx((1.5 + 1.35) / 2, abs=1e-4)
    assert row["classes"]["streams"]["miss_rate"] == 0.5


def test_a_load_scales_the_other_flows_around_the_streams():
    written = streams({"period": 0.5}, {"mean": 1}, capacity=10)
    assert pyagent.load_scenario(written, load=0.9).traffic.means[0] == pytest.approx([2, 7], 1e-4)
    with pytest.raises(pyagent.InputError, match=r"below that of the streams alone, 0\.2"):
        pyagent.load_scenario(written, load=0.1)


@pytest.mark.parametrize(
    ("flow", "message"),
    [
        ({}, "either 'mean' or 'period'"),
        ({"mean": 1, "period": 2}, "either 'mean' or 'period'"),
        ({"mean": 1, "offset": 2}, "'offset' is for a flow with a period"),
        ({"period": 0}, "period must be above 0"),
        ({"period": 1e-9}, "past the limit"),
    ],
)
def test_a_bad_stream_is_named(flow, message):
    with pytest.raises(pyagent.InputError, match=rf"flows\[0\].*{message}"):
        pyagent.load_scenario(streams(flow))


@pytest.mark.parametrize(
    "table",
    [
        TSNKIT_STREAMS,
        "\ufeff" + TSNKIT_STREAMS.replace("\n", "\r\n") + ",,,\r\n",
        "Source;Destination;Size (bytes);Period (ms);Deadline (us)\n"
        "0;2;200;1;300\n0;2;3000;2,0;900\n0;3;3000;2;900\n",
    ],
)
def test_a_table_of_streams_keeps_each_ones_size_period_and_deadline(table, saved):
    files = saved("links.csv", TSNKIT_LINKS), saved("streams.csv", table)
    resolved = pyagent.load_scenario(files[0], matrix=files[1], timing="continuous")
    found, slot_us = resolved.traffic.streams, 1e6 * resolved.network.slot_seconds
    assert resolved.network.scale == 1
    assert resolved.network.propagation * slot_us == pytest.approx([2.5] * 6)
    assert found.period * slot_us == pytest.approx([1000, 2000, 2000])
    assert found.deadline * slot_us == pytest.approx([300, 900, 900])
    assert (found.size * found.packet_bytes).tolist() == [200, 3000, 3000]
    assert ("several listeners" in said(resolved)) == ("[2, 3]" in table)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("from,to,size,period\n0,2,200,1000\n", "line 2: give 'period' a unit"),
        ("from,to,size,period (ms)\n0,2,,1\n", "line 2: the size is empty"),
        ("from,to,size,period (ms),class\n0,2,90,1,gold\n", "demand 1: unknown class 'gold'"),
        ("from,to,size,period (ms),deadline (us)\n0,2,1000,1,100\n", "below the least delay"),
    ],
)
def test_a_bad_table_of_streams_is_named(table, message, saved):
    links, file = saved("links.csv", TSNKIT_LINKS), saved("streams.csv", table)
    with pytest.raises(pyagent.InputError, match=message):
        pyagent.load_scenario(links, matrix=file, timing="continuous")


@pytest.mark.ns3
def test_in_the_factory_ring_motion_frames_miss_only_under_fifo():
    options = {"seeds": 1, "workers": 1, "warmup": 0, "duration": "0.2s"}
    fifo, edf = pyagent.compare("factory-ring", ["ospf"], ["fifo", "edf"], **options)
    assert fifo["classes"]["motion"]["miss_rate"] > 0.05 > edf["classes"]["motion"]["miss_rate"]
