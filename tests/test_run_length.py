"""Default runs measure a steady state, and hold every listed event."""

import gymnasium
import pytest
from helpers import scenario

import pyagent
import pyagent.envs
from pyagent.report.summary import tables

# Its buffer fills by 0.2 packets a slot, so the first drop comes after 3,000 slots.
SLOW_TO_FILL = scenario(["AB"], flows=[("AB", 4.2)], capacity=4, buffer=600)


def compare(written, routers=("ospf",), schedulers=(), **options):
    options = {"backend": "mock", "workers": 1} | options
    return pyagent.compare(written, routers, schedulers, **options)


def mean(rows, key):
    return sum(row[key] for row in rows) / len(rows)


def notes(rows):
    return " ".join(tables(rows)[0].notes)


def test_a_slowly_filling_buffer_is_measured_full():
    rows = compare(SLOW_TO_FILL, ["ospf", "spray"])
    assert mean(rows, "loss_rate") == pytest.approx(0.2 / 4.2, rel=0.1)
    assert mean(rows, "mean_latency") == pytest.approx(148, rel=0.03)
    assert len({(row["warmup"], row["slots"]) for row in rows}) == 1
    assert "steady" not in notes(rows)


def test_what_the_user_gives_is_kept_and_a_drift_is_named():
    rows = compare(SLOW_TO_FILL, slots=700)
    assert (rows[0]["slots"], rows[0]["warmup"] > 2500) == (700, True)
    rows = compare(SLOW_TO_FILL, slots=1000, warmup=0)
    assert (rows[0]["slots"], rows[0]["warmup"], rows[0]["dropped"]) == (1000, 0, 0)
    assert "No steady state for ospf" in notes(rows)


def test_a_buffer_that_never_fills_is_no_steady_state():
    rows = compare(scenario(["AB"], flows=[("AB", 4.2)], capacity=4, buffer=10**6), seeds=1)
    assert "No steady state" in notes(rows)


def test_the_warm_up_covers_a_router_that_fills_more_slowly_than_ospf():
    written = scenario(["AB", "AC", "CB"], flows=[("AB", 1)], capacity=4, buffer=600)
    rows = compare(written, ["queue-aware"], load=1.03)
    assert mean(rows, "loss_rate") == pytest.approx(0.03 / 1.03, rel=0.25)


LATE_FAILURE = scenario(
    ["AB", "BC", "AC"],
    flows=[("AC", 1)],
    capacity=4,
    failures={"links": [{"between": ["A", "C"], "at": 5000, "repair": 6000}]},
)


@pytest.mark.parametrize("at", [20, 5000])
def test_a_listed_failure_is_measured(at):
    failures = {"links": [{"between": ["A", "C"], "at": at, "repair": at + 1000}]}
    rows = compare(LATE_FAILURE | {"failures": failures})
    assert mean(rows, "dropped_link_down") == pytest.approx(51, rel=0.2)
    assert rows[0]["warmup"] + rows[0]["slots"] > at + 1050


def test_rare_random_failures_happen_in_a_default_run():
    rows = compare(LATE_FAILURE | {"failures": {"every": 100_000}})
    assert mean(rows, "dropped_link_down") > 10


def test_an_environments_episode_holds_a_listed_failure():
    with gymnasium.make("pyagent/LinkWeights-v0", scenario=LATE_FAILURE) as env:
        assert env.unwrapped.core.scenario(0).slots > 6050


@pytest.mark.parametrize(
    ("written", "length", "message"),
    [
        (LATE_FAILURE, {"slots": 5500}, "repair is listed for slot 6,000"),
        (LATE_FAILURE, {"duration": "1s"}, "ends after 1,000 slots"),
        (scenario(["AB"], [(9, "AB", 1)]), {"slots": 9}, "an arrival is listed for slot 9"),
    ],
)
def test_a_length_that_cuts_off_an_event_is_refused(written, length, message):
    with pytest.raises(pyagent.InputError, match=message):
        compare(written, **length)


def test_the_optimum_is_still_of_episodes_from_an_empty_network():
    written = scenario(["AB", "BC"], flows=[("AC", 0.3), ("BC", 0.3)])
    rows = compare(written, ["ospf"], ["fifo", "optimal"], seeds=1, slots=20)
    assert [row["warmup"] for row in rows] == [0, 0]


def test_a_long_path_drains():
    (row,) = compare(scenario([("AB", {"delay": 20_000})], [(0, "AB", 3)]), seeds=1)
    assert (row["delivered"], row["mean_latency"]) == (3, 20_002)


@pytest.mark.ns3
def test_tcp_is_measured_after_many_round_trips():
    # In two seconds, or three round trips, it reaches an eighth of this.
    written = scenario(["AB"], flows=[("AB", "10Mbps")], capacity="50Mbps", delay="300ms")
    del written["network"]["buffer"]
    tcp = {"traffic": written["traffic"] | {"tcp": {"shape": 4, "mean_bytes": 20_000}}}
    (row,) = compare(written | tcp, backend="ns3", timing="continuous", seeds=1)
    assert row["goodput_mbps"] == pytest.approx(10 * 1446 / 1500, rel=0.05)


@pytest.mark.ns3
def test_tcp_above_the_bound_has_no_steady_state():
    written = scenario(["AB"], flows=[("AB", 1)], capacity=4)
    where = {"backend": "ns3", "timing": "continuous", "tcp": "cubic", "seeds": 1}
    rows = compare(written, load=1.3, slots=500, warmup=500, **where)
    assert "No steady state: transfers pile up" in notes(rows)
    assert f"ns-{rows[0]['ns3_version']}" in tables(rows)[0].title
