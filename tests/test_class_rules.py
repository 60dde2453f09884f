"""The rules for classes, against hand calculations, in both timings."""

import pytest
from helpers import ends, play, scenario
from hypothesis import given, settings
from hypothesis import strategies as st

import pyagent
from pyagent.experiment.registry import Spec
from pyagent.policy.records import DELIVERED
from pyagent.sim.backends import open_simulator
from pyagent.sim.loop import run_episodes

RULES = ["fifo", "priority", "priority-lstf", "drr", "wfq", "edf", "lstf"]
EVERYWHERE = pytest.mark.parametrize(
    ("backend", "timing"),
    [
        ("mock", "slotted"),
        pytest.param("ns3", "slotted", marks=pytest.mark.ns3),
        pytest.param("ns3", "continuous", marks=pytest.mark.ns3),
    ],
)


class LastClassFirst(pyagent.Scheduler):
    def score(self, choices):
        return (choices.queues["packets"] > 0).cumsum(axis=1)


def run(written, scheduler, backend="mock", **changes):
    (row,) = pyagent.compare(
        written, ["ospf"], [scheduler], backend=backend, seeds=1, workers=1, **changes
    )
    return row


def flows_on_one_link(classes, means, **network):
    flows = [
        {"from": "A", "to": "B", "mean": mean, "class": each["name"]}
        for each, mean in zip(classes, means, strict=True)
    ]
    return scenario(["AB"], traffic={"classes": classes, "flows": flows}, **network)


# Six tasks wait at A on the line A-B-C-D, numbered 1 to 6. Task 0 only keeps the link busy.
#   task    1     2       3     4     5     6
#   class   low   middle  high  high  high  low
#   to      B     D       B     D     B     B
#   slack   4     3       19    17    19    4     (in slotted timing)
@EVERYWHERE
@pytest.mark.parametrize(
    ("rule", "order"),
    [
        ("fifo", [1, 2, 3, 4, 5, 6]),
        ("priority", [3, 4, 5, 2, 1, 6]),
        ("priority-lstf", [4, 3, 5, 2, 1, 6]),
        ("edf", [1, 6, 2, 3, 4, 5]),
        ("lstf", [2, 1, 6, 4, 3, 5]),
        ("drr", [3, 2, 1, 6, 4, 5]),  # a round is one high, one middle and two low
        ("wfq", [1, 3, 2, 6, 4, 5]),  # they finish at 1/2; 1, 1 and 1; 2; and 3
        (LastClassFirst, [1, 6, 2, 4, 3, 5]),
    ],
)
def test_each_rule_serves_in_the_order_worked_by_hand(rule, order, backend, timing):
    classes = [
        {"name": "high", "deadline": 20},
        {"name": "middle", "deadline": 6},
        {"name": "low", "deadline": 5, "weight": 2},
        {"name": "filler"},
    ]
    tasks = zip(["filler", "low", "middle", "high", "high", "high", "low"], "BBDBDBB", strict=True)
    arrivals = [{"slot": 0, "from": "A", "to": to, "class": name} for name, to in tasks]
    written = scenario(["AB", "BC", "CD"], traffic={"classes": classes, "arrivals": arrivals})
    resolved, waits = pyagent.load_scenario(written, timing=timing), {}

    def watch(observation):
        for task in observation.finished:
            assert task["fate"] == DELIVERED
            waits[int(task["number"])] = task["latency"] - task["hops"] * resolved.transit[0]

    policies = Spec.parse("ospf", pyagent.Router), Spec.parse(rule, pyagent.Scheduler)
    with open_simulator(resolved, backend) as simulator:
        run_episodes(simulator, *(each.make(resolved) for each in policies), [1], watch=watch)
    assert sorted(range(1, 7), key=waits.get) == order


def test_wfq_gives_a_class_no_credit_for_the_time_that_it_was_idle():
    # Alone, `early` has moved the virtual time to 4 when `late` comes. They then alternate.
    arrivals = [{"slot": 0, "from": "A", "to": "B", "class": "early"}] * 7
    arrivals += [{"slot": 4, "from": "A", "to": "B", "class": "late"}] * 3
    classes = [{"name": "early"}, {"name": "late"}]
    written = scenario(["AB"], traffic={"classes": classes, "arrivals": arrivals})
    journeys, _ = play(written, scheduler="wfq")
    assert [end for _, end in ends(journeys)] == [1, 2, 3, 4, 5, 7, 9, 6, 8, 10]


@pytest.mark.ns3
def test_priority_waits_as_the_formula_for_an_md1_queue_with_priorities_says():
    written = flows_on_one_link([{"name": "a"}, {"name": "b"}], [3, 5], capacity=10, buffer=1000)
    row = run(written, "priority", "ns3", timing="continuous", warmup=200, slots=20_000)
    residual = 0.8 * 0.1 / 2  # of the packet that is being sent
    waits = [row["classes"][name]["mean_latency"] - 1.1 for name in "ab"]
    assert waits == pytest.approx([residual / 0.7, residual / (0.7 * 0.2)], rel=0.05)


@EVERYWHERE
@pytest.mark.parametrize("rule", ["drr", "wfq"])
def test_classes_that_all_want_more_get_their_shares_even_as_late_tasks_are_dropped(
    rule, backend, timing
):
    classes = [
        {"name": name, "slack": 20, "weight": weight}
        for name, weight in zip("abc", (4, 2, 1), strict=True)
    ]
    classes[2]["packet_bytes"] = 500
    means = [5, 7, 9]
    written = flows_on_one_link(classes, means, capacity=7, buffer=2000, drop_late=True)
    row = run(written, rule, backend, timing=timing, warmup=100, slots=1000)
    rates = [each["delivered"] / 1000 for each in row["classes"].values()]
    # The shares are of bytes.
    assert rates == pytest.approx([4, 2, 3 if timing == "continuous" else 1], rel=0.03)


@EVERYWHERE
@pytest.mark.parametrize(("rule", "to"), [("fifo", "B"), ("lstf", "C")])
def test_a_task_that_can_no_longer_arrive_in_time_is_dropped(rule, to, backend, timing):
    arrivals = [{"slot": 0, "from": "A", "to": to}] * 5
    written = scenario(
        ["AB", "BC"], traffic={"classes": [{"name": "all", "slack": 2}], "arrivals": arrivals}
    )
    kept, dropped = (run(written, rule, backend, timing=timing, drop_late=d) for d in (False, True))
    # They wait 0 to 4 slots, and the first three are in time.
    assert (kept["miss_rate"], kept["dropped"]) == (0.4, 0)
    assert (dropped["miss_rate"], dropped["dropped_late"], dropped["delivered"]) == (0.4, 2, 3)


@pytest.mark.ns3
def test_a_scheduler_is_asked_for_each_packet_in_continuous_timing():
    class Alternating(pyagent.Scheduler):
        turn = 0

        def score(self, choices):
            self.turn = 1 - self.turn
            return [[self.turn, 1 - self.turn]]

    arrivals = [{"slot": 0, "from": "A", "to": "B", "class": name} for name in "aaaabbb"]
    classes = [{"name": "a"}, {"name": "b"}]
    written = scenario(["AB"], traffic={"classes": classes, "arrivals": arrivals}, capacity=10)
    row = run(written, Alternating, "ns3", timing="continuous")
    # All leave in one slot, as a, a, b, a, b, a, b.
    assert row["classes"]["b"]["mean_latency"] == pytest.approx(1 + (0.3 + 0.5 + 0.7) / 3, abs=1e-4)


PAIRS = st.sampled_from(["AC", "AD", "BD", "DA", "CB"])
NAMES = st.sampled_from(["a", "b", "c"])


@pytest.mark.ns3
@settings(max_examples=40)
@given(
    st.lists(st.tuples(st.integers(0, 6), PAIRS, st.integers(1, 3), NAMES), max_size=25),
    st.lists(st.tuples(PAIRS, st.sampled_from([0.7, 1, 2.5, 4]), NAMES), min_size=1, max_size=3),
    st.sampled_from([*RULES, "rr", "med-ha"]),
    st.sampled_from(["ecmp", "deadline-aware"]),
    st.booleans(),
)
def test_slotted_ns3_equals_the_mock_task_by_task(tasks, streams, rule, router, drop_late):
    traffic = {
        "classes": [
            {"name": "a", "slack": 1, "weight": 3},
            {"name": "b", "deadline": 7},
            {"name": "c", "weight": 1.5},
        ],
        "arrivals": [
            {"slot": slot, "from": a, "to": b, "size": size, "class": name}
            for slot, (a, b), size, name in tasks
        ],
        "flows": [
            {"from": a, "to": b, "period": period, "offset": 0.5, "class": name}
            for (a, b), period, name in streams
        ],
    }
    written = scenario(
        ["AB", "BC", ("CD", {"capacity": 2}), ("AD", {"delay": 4})],
        traffic=traffic,
        failures={"links": [{"between": ["B", "C"], "at": 5, "repair": 8}], "reconvergence": 1},
        run={"slots": 12, "warmup": 0},
        buffer=12,
        drop_late=drop_late,
    )
    (ours, mock), (theirs, ns3) = (play(written, each, router, rule) for each in ("mock", "ns3"))
    assert ours == theirs
    assert (mock.classes.counts == ns3.classes.counts).all()
    assert mock.classes.counts["judged"].sum() == len(ours)


@pytest.mark.parametrize("rule", [*RULES[1:]])
def test_a_rule_for_classes_says_so_where_there_are_none(rule):
    with pytest.raises(pyagent.InputError, match=f"{rule}: it needs classes"):
        run("kwon1", rule)
