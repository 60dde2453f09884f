import pytest
from helpers import scenario, without_times

import pyagent
from pyagent.experiment.versions import ns3_version

pytestmark = pytest.mark.ns3
RING = ["AB", "BC", "CD", "DA"]


def compare(written, routers=("ospf",), seeds=1, **changes):
    changes = {"timing": "continuous", "warmup": 0} | changes
    return pyagent.compare(written, routers, seeds=seeds, workers=1, **changes)


def tcp_ring(mean, control="cubic", **more):
    return scenario(
        RING,
        flows=[("AC", mean)],
        capacity=4,
        buffer=30,
        traffic={"tcp": {"mean_bytes": 30_000, "shape": 2.5, "congestion_control": control}},
        **more,
    )


@pytest.mark.parametrize("control", ["cubic", "newreno", "vegas"])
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


def test_the_drain_outlasts_tcps_timers_however_short_the_slot():
    # The only link is down while the first connections are tried, so those wait a second.
    failures = {"links": [{"between": ["A", "B"], "at": 0, "repair": 300}], "reconvergence": 0}
    written = scenario(
        ["AB"], flows=[("AB", 1)], capacity=4, slot="10us", failures=failures, traffic={"tcp": {}}
    )
    for row in compare(written, ["ospf", "queue-aware"], slots=1000):
        assert row["unfinished_transfers"] == 0
        assert row["p99_completion"] == pytest.approx(100_000, rel=0.02)


def test_unfinished_transfers_count():
    failures = {"links": [{"between": list(link), "at": 200} for link in ("AB", "DA")]}
    (row,) = compare(tcp_ring(2, failures=failures), slots=400)
    assert 10 < row["unfinished_transfers"] < row["transfers"]
    assert row["p99_completion"] > 10_000


def test_bbr_stalls_no_transfer_or_is_refused():
    def run(control):
        return compare("abilene", seeds=3, tcp=control, load=0.6, slots=1500)

    if ns3_version() < "3.42":
        with pytest.raises(pyagent.InputError, match=r"BBR of ns-3\.\d+ stalls.*ns3==3.44"):
            run("bbr")
        return
    for bbr, cubic in zip(run("bbr"), run("cubic"), strict=True):
        assert (bbr["unfinished_transfers"], bbr["ns3_version"]) == (0, ns3_version())
        # Two lost SYNs cost 3,000 slots, without any stall.
        assert bbr["p99_completion"] < cubic["p99_completion"] + 3000


def test_no_socket_buffer_caps_a_long_fast_path():
    # Transfers of 23 to 26 MB over a round trip of 2 s. Slow start needs 13.5 round trips for
    # them, and windows of 4 MiB would add one more.
    tcp = {"mean_bytes": 24e6, "shape": 50, "congestion_control": "newreno"}
    written = scenario(
        [("AB", {"delay": 100})],
        flows=[("AB", 40)],
        capacity=2000,
        buffer=10**6,
        slot="10ms",
        packet_bytes=9000,
        traffic={"tcp": tcp},
    )
    (row,) = compare(written, slots=200)
    assert row["transfers"] > 0 == row["dropped"]
    assert row["mean_completion"] < 2800
