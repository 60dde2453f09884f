"""Classes in scenarios, in results, in scripts, and as policies see them."""

import csv

import gymnasium
import numpy as np
import pytest
from helpers import ROOT, play, pyagent_command, pyagent_json, scenario

import pyagent
import pyagent.envs
from pyagent.report import charts, figures

CLASSES = [
    {"name": "control", "deadline": "2ms", "weight": 4, "share": 0.2},
    {"name": "video", "slack": 1, "weight": 2, "share": 0.3},
    {"name": "bulk", "share": 0.5},
]
QUICK = {"backend": "mock", "seeds": 1, "workers": 1}


def with_classes(classes=CLASSES, links=("AB", "BC"), network=None, **traffic):
    return scenario(links, traffic={"classes": classes} | traffic, **network or {})


def at_once(*names, to="B"):
    return [{"slot": 0, "from": "A", "to": to, "class": name} for name in names]


def test_misses_are_counted_by_class_and_then_by_weight(backend):
    # Under FIFO they take 1 to 6 slots, and both deadlines are 2.
    arrivals = at_once("control", "video", "control", "video", "video", "bulk", "bulk")
    written = with_classes(arrivals=arrivals, network={"buffer": 6})
    (row,) = pyagent.compare(written, ["ospf"], **QUICK | {"backend": backend})
    assert row["miss_rate"] == pytest.approx((4 * 1 + 2 * 2) / (4 * 2 + 2 * 3))
    assert row["classes"]["video"] == {
        "generated": 3,
        "delivered": 3,
        "dropped": 0,
        "in_flight": 0,
        "miss_rate": pytest.approx(2 / 3),
        "mean_latency": pytest.approx(11 / 3),
        "p99_latency": 5,
        "max_latency": 5,
    }
    assert (row["classes"]["bulk"]["dropped"], row["classes"]["bulk"]["miss_rate"]) == (1, 0.5)


@pytest.mark.parametrize("timing", ["slotted", pytest.param("continuous", marks=pytest.mark.ns3)])
def test_shares_split_a_matrix_by_bits_and_the_classes_add_up(timing):
    classes = [CLASSES[0] | {"deadline": 9, "packet_bytes": 300}, *CLASSES[1:]]
    written = with_classes(classes, network={"capacity": 8}, matrix="gravity", load=0.5)
    backend = "mock" if timing == "slotted" else "ns3"
    options = QUICK | {"backend": backend, "timing": timing, "warmup": 50, "slots": 1500}
    (row,) = pyagent.compare(written, ["ospf"], **options)
    generated = np.array([each["generated"] for each in row["classes"].values()])
    assert generated.sum() == row["generated"]
    bits = generated * [1 if timing == "slotted" else 0.2, 1, 1]
    assert bits / bits.sum() == pytest.approx([0.2, 0.3, 0.5], abs=0.015)
    assert row["busiest_link_use"] == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize(
    ("written", "message"),
    [
        (with_classes(arrivals=at_once("vidoe")), r"arrivals\[0\]: unknown class 'vidoe'.*video"),
        (
            with_classes([], flows=[{"from": "A", "to": "B", "mean": 1, "class": "x"}]),
            r"flows\[0\]: unknown class 'x'",
        ),
        (
            with_classes(CLASSES[:2], matrix="gravity"),
            r"sum to 0.5, not 1 \(control 0.2, video 0.3",
        ),
        (
            with_classes(links=["AB", "BC", "CD"], arrivals=at_once("control", to="D")),
            "'control': the deadline of 2 slots .* least delay from A to D, 3 slots",
        ),
        (with_classes([{"name": "a"}] * 2, matrix="gravity"), "'a' is listed 2 times"),
        (with_classes([{"name": "a", "deadline": 3, "slack": 1}]), "not both"),
        (with_classes([{"name": "a", "dscp": 64}]), "DSCP is from 0 to 63"),
        (with_classes([{"name": "a", "weight": 0}]), r"classes\[0\].weight"),
        (with_classes([{"name": str(n)} for n in range(17)]), "at most 16"),
        (with_classes([{"name": "a"}], network={"drop_late": True}), "no class has a deadline"),
    ],
)
def test_bad_classes_are_named(written, message):
    with pytest.raises(pyagent.InputError, match=message):
        pyagent.load_scenario(written)


def test_policies_see_each_tasks_class_and_slack(backend):
    routed, scored = [], []

    class Router(pyagent.Router):
        uses_ospf = True

        def route(self, observation):
            routed.extend(observation.tasks[["hops", "class", "slack"]].tolist())
            return np.full(len(observation.tasks), pyagent.OSPF)

    class Scheduler(pyagent.Scheduler):
        def score(self, choices):
            scored.append(choices.queues[["packets", "slack", "spare"]][0].tolist())
            return -choices.queues["slack"]

    written = with_classes(arrivals=at_once("video", "video", "control", to="C"))
    pyagent.compare(written, [Router], [Scheduler], **QUICK | {"backend": backend})
    assert routed == [(0, 1, 1), (0, 1, 1), (0, 0, 0), (1, 0, 0), (1, 1, 0), (1, 1, -1)]
    # Both video tasks must start within two slots, so none is to spare.
    assert scored[0] == [(1, 0, 0), (2, 1, 0), (0, 0, 0)]


def test_an_environment_picks_among_classes_and_is_charged_for_misses():
    written = with_classes(arrivals=at_once("control", "video", "bulk", "bulk"))
    env, totals = gymnasium.make("pyagent/Scheduling-v0", scenario=written), []
    assert env.action_space.n == 3
    for pick in np.argmax, lambda mask: np.flatnonzero(mask)[-1]:
        (observation, info), over, total = env.reset(seed=1), False, 0
        assert observation[-9:].reshape(3, 3)[:, 0].tolist() == [1, 1, 10]  # the slacks
        while not over:
            observation, reward, over, _, info = env.step(pick(info["action_mask"]))
            total += reward
        totals.append(total)
    assert totals == [0, -10 * (4 + 2)]


def test_the_table_the_files_and_the_report_give_each_class(saved, tmp_path):
    hostile = "=<b>$x_$"
    classes = saved(
        "classes.toml",
        f'drop_late = true\nclasses = [{{name = "{hostile}", slack = 1, share = 0.5}}, '
        '{name = "rest", share = 0.5}]',
    )
    words = "abilene", "--classes", classes, "--backend", "mock", "--slots", 100, "--warmup", 0
    done = pyagent_command(
        "compare", *words, "--schedulers", "fifo,edf", "--seeds", 2, "--out", tmp_path / "out"
    )
    assert "weighted" in done.stdout and done.stdout.count(hostile) == 2
    with (tmp_path / "out/classes.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [row["class"] for row in rows] == [f"'{hostile}", "rest"] * 4
    assert float(rows[4]["miss_rate"]) < float(rows[0]["miss_rate"])
    assert "<b>" not in (tmp_path / "out/report.html").read_text()
    assert (tmp_path / "out/figures/class-2.pdf").exists()
    shown = pyagent_json("show", *words[:3])
    assert shown["drop_late"] and shown["classes"][hostile]["deadlines_ms"][::2] == [2, 6]


def test_the_deadline_is_marked_on_a_classs_plot():
    detail = {"latency_quantiles": [[0.5, 1], [0.9, 2]], "deadlines": [4, 4]}
    row = {"router": "ospf", "scheduler": "edf", "timing": "continuous", "slot_ms": 0.5}
    rows = [row | {"detail": {"classes": {"a": detail}}}]
    (axes,) = charts.class_latencies(rows, figures.Styles(rows), "a").axes
    (mark,) = axes.patches
    assert (mark.get_label(), mark.get_x()) == ("deadline", 2) and axes.get_xlim()[1] > 2


@pytest.mark.ns3
def test_in_continuous_timing_a_class_is_a_dscp_with_its_own_size(tmp_path):
    classes = [{"name": "a", "dscp": 46, "packet_bytes": 100}, {"name": "b"}, {"name": "c"}]
    written = with_classes(classes, ["AB"], arrivals=at_once(*"abc"))
    words = {"timing": "continuous", "seeds": 1, "workers": 1}
    (row,) = pyagent.compare(written, ["ospf"], **words)
    assert row["classes"]["a"]["mean_latency"] == pytest.approx(1 + 100 / 1500, abs=1e-4)
    options = [f"--pcap={tmp_path}/router"]
    play(pyagent.load_scenario(written, timing="continuous"), "ns3", "ospf", options=options)
    content = min(tmp_path.glob("*.pcap")).read_bytes()
    # After PPP's protocol number come IPv4's version, DS field and length.
    headers = [part[:3] for part in content.split(b"\x00\x21\x45")[1:]]
    marks = [(header[0] >> 2, int.from_bytes(header[1:])) for header in headers]
    assert marks == [(46, 98), (56, 1498), (0, 1498)]


@pytest.mark.ns3
def test_tcp_transfers_keep_their_class():
    classes = [{"name": "a", "slack": 5, "share": 0.25}, {"name": "b", "share": 0.75}]
    written = with_classes(
        classes,
        network={"capacity": 8},
        matrix="gravity",
        load=0.5,
        tcp={"shape": 50.0, "mean_bytes": 15e3},
    )
    options = {"timing": "continuous", "warmup": 0, "slots": 1000, "seeds": 1, "workers": 1}
    (row,) = pyagent.compare(written, ["deadline-aware"], ["priority"], **options)
    assert row["classes"]["a"]["generated"] / row["generated"] == pytest.approx(0.25, abs=0.05)


TWO_KINDS = ROOT / "tests/scripts/two_kinds.cc"


@pytest.mark.ns3
@pytest.mark.parametrize("match", [{"dscp": 46}, {"port": [5000, 5001]}])
def test_a_scripts_packets_are_matched_and_then_scheduled_by_class(match):
    classes = [{"name": "control", "deadline": "5ms"} | match, {"name": "rest"}]
    resolved = pyagent.load_scenario(TWO_KINDS, classes=classes)
    rows = pyagent.compare(resolved, ["native"], ["native", "edf"], seeds=1, workers=1)
    native, edf = (row["classes"]["control"] for row in rows)
    assert native["generated"] == edf["generated"] == 99
    assert native["miss_rate"] > 0.9 and edf["miss_rate"] == 0
    # At worst: 1.2 ms behind one large packet, 0.1 ms to be sent, and 1 ms on the link.
    assert 2.1 < edf["max_latency"] * rows[1]["slot_ms"] < 2.31


@pytest.mark.ns3
def test_a_scripts_classes_must_say_what_they_match_and_go_into_its_twin(saved):
    with pytest.raises(pyagent.InputError, match="'a' needs a 'dscp' or a 'port'"):
        pyagent.load_scenario(TWO_KINDS, classes=[{"name": "a"}, {"name": "b"}])
    file = saved(
        "classes.toml",
        'drop_late = true\nclasses = [{name = "a", dscp = 46, slack = "2ms"}, {name = "b"}]',
    )
    twin = saved("twin.toml", pyagent_command("import", TWO_KINDS, "--classes", file).stdout)
    resolved = pyagent.load_scenario(twin)
    assert [each.packet_bytes for each in resolved.traffic.classes] == [130, 1500]
    assert resolved.traffic.flow_class.tolist() == [0, 1] and resolved.network.drop_late
    rows = pyagent_json(
        "compare", TWO_KINDS, "--classes", file, "--routers", "native", "--seeds", 2
    )
    assert all(row["dropped_late"] > 80 for row in rows["results"])
    refused = pyagent_command("compare", TWO_KINDS, "--classes", file, "--schedulers", "native")
    assert "drop_late needs pyagent's own queues" in refused.stderr
