"""The slotted model on hand-worked cases, in both simulators."""

import resource

import numpy as np
import pytest
from helpers import captured, ends, play, pyagent_json, scenario, without_times
from scipy.stats import poisson

import pyagent
from pyagent.baselines.rules import Fifo
from pyagent.experiment.registry import Spec
from pyagent.sim.backends import open_simulator
from pyagent.sim.loop import run_episodes
from pyagent.sim.mock.simulator import Mock

DONE = "delivered"


def test_latency_is_sending_time_plus_delays(backend):
    # Five packets at two a slot leave A in slots 0 to 2, reach B in 5, and leave it at once.
    links = [("AB", {"capacity": 2, "delay": 3}), ("BC", {"capacity": 5, "delay": 2})]
    journeys, _ = play(scenario(links, [(0, "AC", 5)]), backend)
    assert (journeys[0].path, journeys[0].slots) == ([0, 1, 2], [0, 5, 7])


def test_each_direction_has_its_own_capacity_and_delay(backend):
    links = [("AB", {"capacity": [1, 4], "delay": [2, 5]})]
    journeys, _ = play(scenario(links, [(0, "AB", 4), (0, "BA", 4)]), backend)
    assert ends(journeys) == [(DONE, 5), (DONE, 5)]


def test_tasks_are_admitted_whole_and_in_task_order(backend):
    arrivals = [(0, "AB", 3), (0, "AB", 3), (0, "AB", 2), (1, "AB", 2), (1, "AB", 1)]
    journeys, metrics = play(scenario(["AB"], arrivals, buffer=5), backend)
    assert ends(journeys) == [
        (DONE, 3),
        ("buffer_full", 0),
        (DONE, 5),
        ("buffer_full", 1),
        (DONE, 6),
    ]
    assert metrics.congestion_probability == 1


def test_delivery_needs_no_buffer_and_old_tasks_come_before_new(backend):
    arrivals = [(0, "AC", 2), (0, "CB", 2), (1, "BC", 1)]
    journeys, _ = play(scenario(["AB", "BC"], arrivals, buffer=2, capacity="unlimited"), backend)
    assert ends(journeys) == [(DONE, 2), (DONE, 1), ("buffer_full", 1)]


def test_hop_limit_drops_but_still_delivers(backend):
    journeys, _ = play(
        scenario(["AB", "BC", "CD"], [(0, "AC", 1), (5, "AD", 1)], hop_limit=2), backend
    )
    assert ends(journeys) == [(DONE, 2), ("hop_limit", 7)]


def test_a_task_can_make_255_hops(backend):
    class Bounce(pyagent.Router):
        def route(self, observation):
            return 1 - observation.tasks["router"]

    journeys, _ = play(scenario(["AB", "BC"], [(0, "AC", 1)]), backend, Bounce)
    assert ends(journeys) == [("hop_limit", 255)]


# The port from C to D is busy with task 0 until slot 2. By slot 3 it holds, in order of joining:
# 2 (local, for D), 3 (from B, for D), 4 (local, for F), and 1 (from A, for D).
CONTEST = scenario(
    [("AC", {"delay": 3}), "BC", "CD", "DE", ("EF", {"delay": 3})],
    [(0, "CD", 3), (0, "AD", 1), (1, "CD", 1), (1, "BD", 1), (2, "CF", 1)],
)


@pytest.mark.parametrize(
    ("scheduler", "order"),
    [
        ("fifo", [2, 3, 4, 1]),
        ("rr", [1, 3, 2, 4]),
        ("nat-ha", [1, 2, 3, 4]),
        ("med-ha", [2, 4, 1, 3]),
    ],
)
def test_service_order(backend, scheduler, order):
    journeys, _ = play(CONTEST, backend, scheduler=scheduler)
    at_d = {number: journey.slots[journey.path.index(3)] for number, journey in journeys.items()}
    assert at_d == {0: 3} | dict(zip(order, range(4, 8), strict=True))


def test_ospf_follows_costs_and_ties_go_to_the_first_listed_link(backend):
    square = ["AB", "AC", "BD", "CD"]
    for links, via in (square, "B"), (square[::-1], "C"), ([("AB", {"cost": 3}), *square[1:]], "C"):
        resolved = pyagent.load_scenario(scenario(links, [(0, "AD", 1)]))
        assert resolved.network.names[play(resolved, backend)[0][0].path[1]] == via


def test_a_failure_drops_what_is_on_the_link_until_ospf_reconverges(backend):
    links = [("AB", {"delay": 3}), ("AC", {"cost": 5}), "CB"]
    failures = {"links": [{"between": ["A", "B"], "at": 2, "repair": 20}], "reconvergence": 4}
    arrivals = [
        (0, "AB", 1),
        (1, "AB", 3),
        (5, "AB", 1),
        (6, "AB", 1),
        (23, "AB", 1),
        (24, "AB", 1),
    ]
    journeys, _ = play(scenario(links, arrivals, failures=failures), backend)
    lost = "link_down"
    assert ends(journeys) == [(lost, 2), (lost, 2), (lost, 5), (DONE, 8), (DONE, 25), (DONE, 27)]


def test_a_cut_off_destination_has_no_route(backend):
    failures = {"links": [{"between": ["B", "C"], "at": 0}], "reconvergence": 0}
    (row,) = pyagent.compare(
        scenario(["AB", "BC"], [(1, "AC", 2)], failures=failures),
        ["ospf"],
        backend=backend,
        seeds=1,
    )
    assert (row["dropped_no_route"], row["packet_hops"], row["mean_latency"]) == (2, 0, None)


def test_control_delay_ages_what_is_known(backend):
    seen = []

    class Watcher(pyagent.Router):
        def route(self, observation):
            seen.append(
                (observation.routers["used"][0, 0], observation.known_routers["used"][0, 0])
            )
            return np.ones(len(observation.tasks))

    play(scenario(["AB"], [(0, "AB", 5)], control_delay=2), backend, Watcher)
    assert seen == [(5, 0), (4, 0), (3, 5), (2, 4), (1, 3)]


def test_what_cannot_drain_is_in_flight(backend):
    class Bounce(pyagent.Router):
        def route(self, observation):
            return 1 - observation.tasks["router"]

    slow = scenario(["AB", "BC"], [(0, "AC", 3)], delay=100)
    (row,) = pyagent.compare(slow, [Bounce], backend=backend, seeds=1)
    assert (row["generated"], row["in_flight"], row["delivered"]) == (3, 3, 0)


def test_measures_leave_out_the_warm_up(backend):
    arrivals = [(0, "AB", 9), (2, "AB", 1), (2, "BA", 2), (3, "BA", 200)]
    (row,) = pyagent.compare(
        scenario(["AB"], arrivals), ["ospf"], backend=backend, seeds=1, warmup=2, slots=4
    )
    expected = {
        "generated": 203,
        "delivered": 3,
        "dropped": 200,
        "throughput": 3 / 8,  # the last delivery is eight slots after the warm-up
        "congestion_probability": 0.25,
    }
    expected |= {
        "mean_latency": 5,
        "p99_latency": 8,
        "jain_fairness": 100 / 136,
        "busiest_link_use": 1,
    }
    assert {key: row[key] for key in expected} == pytest.approx(expected)
    assert [flow["mean_latency"] for flow in row["flows"]] == [8, 2]


def test_ospf_on_ding9_has_the_closed_form_congestion(backend):
    (row,) = pyagent.compare("ding9", ["ospf"], backend=backend, seeds=1, slots=8000)
    assert row["congestion_probability"] == pytest.approx(poisson.sf(45, 45), abs=0.02)


def test_all_policies_meet_the_same_traffic_and_a_rerun_repeats(backend):
    def run():
        return pyagent.compare(
            "abilene", ["ospf", "spray"], ["fifo", "rr"], backend=backend, seeds=2, slots=100
        )

    rows = run()
    assert (
        len({(row["seed"], row["generated"]) for row in rows})
        == len({row["generated"] for row in rows})
        == 2
    )
    assert without_times(rows) == without_times(run())


def births_by_slot(written, backend):
    journeys, metrics = play(written, backend)
    return np.bincount([j.birth for j in journeys.values()], minlength=metrics.scenario.slots)


def test_sources_are_poisson(backend):
    counts = births_by_slot(
        scenario(["AB"], flows=[("AB", 2)], capacity=20, run={"slots": 3000}), backend
    )
    assert (counts.mean(), counts.var()) == pytest.approx((2, 2), rel=0.1)


def test_on_off_keeps_the_mean_and_comes_in_bursts(backend):
    bursty = {"on_off": {"on": 5, "off": 15}}
    counts = births_by_slot(
        scenario(["AB"], flows=[("AB", 1)], capacity=20, traffic=bursty, run={"slots": 8000}),
        backend,
    )
    assert counts.mean() == pytest.approx(1, rel=0.15)
    # Variance 1 + 3, of which 3 decays by exp(-1/5 - 1/15) a slot.
    assert np.corrcoef(counts[1:], counts[:-1])[0, 1] == pytest.approx(
        0.75 * np.exp(-4 / 15), abs=0.06
    )


@pytest.mark.parametrize("router", ["ospf", "spray", "queue-aware", "backpressure", "graph-rl"])
def test_a_network_runs_the_same_alone_and_in_a_batch(router):
    links = ["AB", "BC", "CD", "DA", "AC"]
    written = scenario(
        links,
        traffic={"matrix": "gravity", "load": 0.9},
        failures={"every": 30, "lasting": 20, "reconvergence": 3},
        buffer=8,
    )
    resolved = pyagent.load_scenario(written, slots=100)
    policies = (
        Spec.parse(router, pyagent.Router).make(resolved),
        Spec.parse("rr", pyagent.Scheduler).make(resolved),
    )
    together = run_episodes(Mock(resolved), *policies, [1, 2, 3]).episodes
    alone = [run_episodes(Mock(resolved), *policies, [seed]).episodes[0] for seed in (1, 2, 3)]
    assert together.tolist() == [each.tolist() for each in alone]
    assert together["dropped"].all()


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ([2], "from A to C, which is not a neighbour"),
        ([77], "number 77"),
        ([np.nan], "returned nan"),
        ([1, 1], r"shape \(1,\)"),
        (None, "shape"),
        ([-2], "uses_ospf"),
    ],
)
def test_a_bad_next_hop_is_named(backend, answer, message):
    class Bad(pyagent.Router):
        def route(self, observation):
            return answer

    with pytest.raises(pyagent.RunError, match=message):
        play(scenario(["AB", "BC"], [(0, "AC", 1)]), backend, Bad)


@pytest.mark.parametrize(
    ("change", "message"), [(lambda s: s * np.nan, "NaN"), (np.ravel, "shape")]
)
def test_bad_scores_are_named(backend, change, message):
    class Bad(pyagent.Scheduler):
        def score(self, choices):
            return change(np.ones(choices.queues.shape))

    with pytest.raises(pyagent.RunError, match=message):
        play(CONTEST, backend, scheduler=Bad)


@pytest.mark.ns3
def test_a_pcap_shows_each_datagram_in_its_slot(tmp_path):
    play(CONTEST, "ns3", scheduler="med-ha", options=[f"--pcap={tmp_path}/r"])
    sent = [
        (int(time * 1000 + 1e-6), int.from_bytes(payload[:4]))
        for time, _, payload in captured(tmp_path / "r-1-3.pcap")
    ]
    assert sent == [(0, 0), (1, 0), (2, 0), (3, 2), (4, 4), (5, 1), (6, 3)]


@pytest.mark.parametrize("timing", ["slotted", pytest.param("continuous", marks=pytest.mark.ns3)])
def test_throughput_leaves_out_the_drain(timing):
    written = scenario(["AB"], flows=[("AB", 9)], capacity=4, buffer=500)
    backend = "mock" if timing == "slotted" else "ns3"
    (row,) = pyagent.compare(
        written, ["ospf"], backend=backend, timing=timing, seeds=1, slots=100, warmup=10
    )
    assert row["throughput"] == 4 < row["delivered"] / 100


@pytest.mark.parametrize(
    ("where", "timing"),
    [
        ("mock", "slotted"),
        pytest.param("ns3", "slotted", marks=pytest.mark.ns3),
        pytest.param("ns3", "continuous", marks=pytest.mark.ns3),
    ],
)
def test_a_router_knows_of_its_drops_on_a_failed_link(where, timing):
    seen = []

    class Stubborn(pyagent.Router):
        def route(self, observation):
            return np.ones(len(observation.tasks))

        def table(self, observation):
            return pyagent.Table(np.ones((2, 2)))

    failures = {"links": [{"between": ["A", "B"], "at": 2}]}
    written = scenario(["AB"], [(0, "AB", 5), (4, "AB", 2)], delay=9, failures=failures)
    resolved = pyagent.load_scenario(written, timing=timing, slots=9)
    with open_simulator(resolved, where) as simulator:
        run_episodes(
            simulator,
            Stubborn(resolved),
            Fifo(resolved),
            [1],
            watch=lambda observation: seen.append(int(observation.routers["dropped"][0, 0])),
        )
    assert seen[:6] == [0, 0, 5, 0, 0, 2]


def test_a_rate_that_is_not_whole_is_kept_for_training(backend):
    written = scenario(["AB"], [(0, "AB", 10)], capacity=0.4, run={"timing": "continuous"})
    journeys, _ = play(pyagent.load_scenario(written).slotted(), backend)
    assert ends(journeys) == [(DONE, 25)]


def test_every_matrix_of_a_series_is_measured(tmp_path, backend):
    for number, pair in enumerate(["A,B", "A,B", "B,A", "B,C"]):
        (tmp_path / f"{number}.csv").write_text(f"from,to,rate\n{pair},2\n")
    files = sorted(map(str, tmp_path.iterdir()))
    (row,) = pyagent.compare(
        scenario(["AB", "BC"], capacity=9),
        ["ospf"],
        backend=backend,
        seeds=1,
        matrix=files,
        slots=1000,
        warmup=3000,
    )
    assert [flow["delivered"] for flow in row["flows"]] == pytest.approx([1000, 1000], rel=0.12)


@pytest.mark.ns3
def test_captures_need_few_open_files(tmp_path):
    (tmp_path / "line.csv").write_text("from,to\n" + "".join(f"{n},{n + 1}\n" for n in range(60)))
    words = "compare line.csv --routers ospf --seeds 1 --slots 5 --warmup 0 --pcap --out out"
    pyagent_json(
        *words.split(),
        cwd=tmp_path,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64)),
    )
    assert len(list(tmp_path.glob("out/captures/*/*.pcap"))) == 120
