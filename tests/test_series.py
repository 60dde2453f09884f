"""A run over time, each task and each transfer: they add up to the totals, and are right."""

from collections import Counter

import numpy as np
import pytest
from helpers import ROOT, read_csv, scenario
from hypothesis import given, settings
from hypothesis import strategies as st

import pyagent
from pyagent.policy.records import FATES

TRIANGLE = ["AB", "BC", "AC"]
IN_NS3 = pytest.mark.ns3
EVERY_WAY = pytest.mark.parametrize(
    "way",
    [
        {"backend": "mock"},
        pytest.param({}, marks=IN_NS3),
        pytest.param({"timing": "continuous"}, marks=IN_NS3),
    ],
    ids=["mock", "slotted", "continuous"],
)


@pytest.fixture
def run(tmp_path_factory, monkeypatch):
    """One run's row, and a reader of its files."""
    monkeypatch.setattr("pyagent.report.folder.write_report", lambda *_: None)

    def run(written, router="ospf", **options):
        out = tmp_path_factory.mktemp("out")
        options |= {"seeds": 1, "workers": 1, "out": out}
        (row,) = pyagent.compare(written, [router], **options)
        return row, lambda name: read_csv(out / f"{name}.csv")

    return run


def column(rows, key):
    return [float(row[key] or 0) for row in rows]


def assert_adds_up(row, read):
    series, tasks = read("series"), read("tasks")
    for key in "generated", "delivered", "dropped":
        assert sum(column(series, key)) == row[key]
    fates, born = Counter(), Counter()
    starts = column(series, "slot")
    for task in tasks:
        fates[task["fate"]] += int(task["size"])
        born[max(start for start in starts if start <= float(task["birth"]))] += int(task["size"])
    expected = {fate: row[f"dropped_{fate}"] for fate in FATES[1:]}
    assert fates == Counter(expected, delivered=row["delivered"], in_flight=row["in_flight"])
    assert [born[start] for start in starts] == column(series, "generated")

    assert all(task["path"].split(" > ")[0] == task["from"] for task in tasks)
    if delivered := [task for task in tasks if task["fate"] == "delivered"]:
        assert all(task["path"].split(" > ")[-1] == task["to"] for task in delivered)
        hops = sum(task["path"].count(" > ") for task in delivered)
        assert hops == round(row["mean_hops"] * len(delivered))
        assert sum(column(delivered, "latency")) == pytest.approx(
            row["mean_latency"] * len(delivered)
        )


@st.composite
def troubled(draw):
    """Small networks with overload, failures, a hop limit and tasks of several packets."""
    pairs = st.sampled_from(["AC", "CA", "BD", "AB", "DB"])
    return scenario(
        ["AB", "BC", "CD", "DA", "AC"][: draw(st.integers(3, 5))],
        draw(st.lists(st.tuples(st.integers(10, 25), pairs, st.integers(1, 3)), max_size=4)),
        draw(st.dictionaries(pairs, st.floats(0.2, 3), min_size=1)).items(),
        {"every": draw(st.integers(15, 200)), "lasting": 10, "spare_bridges": False},
        {
            "slots": draw(st.integers(30, 260)),
            "warmup": draw(st.integers(0, 10)),
            "episodes": draw(st.integers(1, 2)),
        },
        buffer=draw(st.integers(3, 30)),
        capacity=draw(st.integers(1, 3)),
        delay=draw(st.integers(1, 3)),
        hop_limit=draw(st.integers(2, 5)),
    )


@EVERY_WAY
@settings(max_examples=12)
@given(troubled(), st.sampled_from(["ospf", "spray", "queue-aware"]))
def test_the_series_and_the_trace_add_up_to_the_totals(run, way, written, router):
    assert_adds_up(*run(written, router, trace=True, **way))


@IN_NS3
@pytest.mark.parametrize("router", ["native", "queue-aware"])
def test_they_add_up_in_a_script_with_tcp_and_a_failure(run, router):
    script = pyagent.load_scenario(ROOT / "examples/grid.cc", arguments=["--seconds=1"])
    row, read = run(script, router, trace=True)
    assert_adds_up(row, read)
    assert row["failures"] == 1
    assert sorted(each["from"] for each in read("transfers")) == [f"east{at}" for at in range(4)]


@IN_NS3
@settings(max_examples=6)
@given(st.floats(0.5, 5), st.integers(0, 50), st.sampled_from(["cubic", "dctcp"]))
def test_the_transfers_add_up_to_the_totals(run, mean, warmup, control):
    tcp = {"mean_bytes": 9000, "shape": 2, "congestion_control": control}
    written = scenario(TRIANGLE, flows=[("AC", mean)], capacity=4, buffer=12, traffic={"tcp": tcp})
    row, read = run(written, timing="continuous", slots=150, warmup=warmup, trace=True)
    assert_adds_up(row, read)
    transfers = read("transfers")
    assert len(transfers) == row["transfers"] > 0 == row["unfinished_transfers"]
    assert sum(column(transfers, "resent")) == row["retransmissions"]
    assert sum(column(transfers, "completion")) == pytest.approx(
        row["mean_completion"] * len(transfers)
    )
    assert min(column(transfers, "slowdown")) >= 1


@EVERY_WAY
def test_a_tasks_path_and_times_are_those_of_a_hand_calculation(run, way):
    failures = {"links": [{"between": ["B", "C"], "at": 15}]}
    written = scenario(["AB", "BC"], [(2, "AC", 1), (20, "AC", 1)], failures=failures, delay=3)
    first, second = run(written, trace=True, **way)[1]("tasks")
    latency = 8 if "timing" in way else 6  # there, each hop also takes a slot to send
    assert column([first], "birth") + column([first], "latency") == [2, latency]
    assert (first["path"], first["fate"], float(first["end"])) == (
        "A > B > C",
        "delivered",
        2 + latency,
    )
    assert (second["path"], second["latency"]) == ("A > B", "")
    assert second["fate"] in ("link_down", "no_route")


@EVERY_WAY
def test_a_ports_use_and_backlog_are_those_of_a_hand_calculation(run, way):
    # Five packets come at once to a port that sends one in each slot.
    _, read = run(scenario(["AB"], [(0, "AB", 1)] * 5, run={"slots": 8}), ports=True, **way)
    there, back = ([row for row in read("ports") if row["from"] == end] for end in "AB")
    assert column(there, "use") == pytest.approx([1] * 5 + [0] * 3)
    waiting = [4, 3, 2, 1, 0, 0, 0]  # in slotted timing, as the next slot finds them
    assert column(there, "backlog") == pytest.approx(
        [*waiting, 0] if "timing" in way else [0, *waiting]
    )
    assert not any(column(back, "use"))
    assert column(read("series"), "busiest_link_use") == column(there, "use")


@EVERY_WAY
def test_the_time_to_recover_is_ospfs_reconvergence(run, way):
    failures = {"links": [{"between": ["A", "C"], "at": 400}], "reconvergence": 70}
    written = scenario(
        TRIANGLE, flows=[("AC", 2)], failures=failures, capacity=4, run={"slots": 1000, "warmup": 0}
    )
    row, read = run(written, **way)
    assert (row["failures"], row["unrecovered"], row["mean_recovery"]) == (1, 0, 70)
    lossy = [int(each["slot"]) for each in read("series") if int(each["dropped"])]
    assert lossy == list(range(390 if "timing" in way else 400, 470, 10))
    assert run(written, "queue-aware", **way)[0]["mean_recovery"] <= 10


def test_a_network_that_stays_cut_does_not_recover(run):
    failures = {"links": [{"between": ["A", "B"], "at": 100}]}
    row, _ = run(
        scenario(["AB"], flows=[("AB", 0.5)], failures=failures), backend="mock", slots=300
    )
    assert (row["unrecovered"], row["mean_recovery"]) == (1, None)


@EVERY_WAY
def test_each_matrix_has_its_busiest_link_beside_the_least(run, way):
    written = scenario(TRIANGLE, capacity=10, run={"slots": 1200, "warmup": 0})
    written["traffic"] = {"train_share": 0.3}
    matrices = [[[0, 0, rate], [0, 0, 0], [0, 0, 0]] for rate in (1, 4, 8)]
    options = {"matrix": np.array(matrices), "matrix_unit": "packets"}
    rows = run(written, **options | way)[1]("matrices")
    # OSPF takes one link, where two paths could share the traffic.
    assert column(rows, "least_link_use") == pytest.approx([0.2, 0.4])
    assert column(rows, "busiest_link_use") == pytest.approx([0.4, 0.8], abs=0.03)


def test_the_bound_and_the_load_are_known_without_a_load_being_given():
    resolved = pyagent.load_scenario(scenario(TRIANGLE, flows=[("AC", 3)], capacity=2))
    assert (resolved.bound.packets, resolved.load) == pytest.approx((4, 0.75))
