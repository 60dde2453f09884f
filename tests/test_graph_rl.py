import numpy as np
import pytest
from helpers import ROOT, pyagent_command, running, scenario, wait_for

import pyagent
from pyagent.agents.graph_rl.pretraining import costs_on_network
from pyagent.agents.graph_rl.router import GraphRl
from pyagent.baselines.queue_aware import QueueAware
from pyagent.baselines.rules import Fifo
from pyagent.learning import checkpoint
from pyagent.scenario.subdivided import subdivided
from pyagent.sim.loop import run_episodes
from pyagent.sim.mock.simulator import mock_for

FORMAT_1 = ROOT / "tests/data/graph-rl-format1.safetensors"
STALE = {"timing": "continuous", "load": 0.9, "control_delay": 10, "warmup": 400, "slots": 600}


def latencies(name, routers, **options):
    rows = pyagent.compare(name, routers, **{"backend": "mock", "seeds": 1, "workers": 1} | options)
    return [row["mean_latency"] for row in rows]


@pytest.mark.slow
def test_the_shipped_weights_beat_zero_weights_on_new_generated_networks():
    shipped = checkpoint.read(GraphRl.shipped).arrays["weights"]
    costs = [costs_on_network(10**6 + n, np.stack([shipped, 0 * shipped])) for n in range(12)]
    assert np.exp(np.mean([ours - zero for ours, zero in costs])) < 0.9


def test_no_rounds_mean_zero_weights():
    options = {"load": 0.9, "warmup": 300, "slots": 1000}
    (trained,) = latencies("nobel-us", ["graph-rl"], **options)
    (untrained,) = latencies("nobel-us", ["graph-rl"], settings={"rounds": 0}, **options)
    assert trained < untrained - 0.02


def test_the_manuals_worked_decision():
    written = scenario(["AB", "AC", "CB"], flows=[("AB", 1)], capacity=4, control_delay=5)
    router = GraphRl(pyagent.load_scenario(written))
    mock = mock_for(router.scenario)
    mock.reset([1], router, Fifo(router.scenario))
    table = router.table(mock.observation)
    assert table.onward[[0, 2], 1] == pytest.approx([1.05, 2.2])
    assert (table.backlog[0], table.wait[0]) == pytest.approx((0.8, 1))


@pytest.mark.ns3
def test_with_stale_news_it_beats_the_router_that_knows_the_matrix_and_the_mock_foretells_that():
    ours, static = latencies("cost266", ["graph-rl", "lp-split"], backend="ns3", **STALE)
    assert ours < static - 0.15
    (foretold,) = latencies(subdivided(pyagent.load_scenario("cost266", **STALE)), ["graph-rl"])
    assert foretold / 4 == pytest.approx(ours, abs=0.15)


def test_a_fine_tuned_checkpoint_of_the_first_release_does_no_worse():
    # It was tuned on this scenario. The release had a mean latency of 2.1308 with it.
    options = {"load": 0.9, "control_delay": 5, "warmup": 500, "slots": 3000}
    (latency,) = latencies("geant", [f"graph-rl={FORMAT_1}"], **options)
    assert latency <= 2.1308


@pytest.mark.slow
def test_one_of_the_first_release_can_be_trained_further(tmp_path):
    settings = {"rounds": 1, "generations": 1, "pairs": 2, "slots": 50, "validation_slots": 200}
    router = f"graph-rl={FORMAT_1}"
    pyagent.train("abilene", tmp_path / "new", router=router, settings=settings)
    assert checkpoint.read(tmp_path / "new").header["curve"][0]["loss_rate"] < 0.01


@pytest.mark.slow
def test_fine_tuning_for_continuous_timing_reports_in_the_scenarios_own_slots(tmp_path):
    written = scenario(["AB", "BC"], flows=[("AC", 0.1)], capacity=4, run={"timing": "continuous"})
    settings = {"rounds": 1, "generations": 1, "pairs": 2, "slots": 50, "validation_slots": 400}
    (curve,) = pyagent.train(written, tmp_path / "new", router="graph-rl", settings=settings)
    assert curve["mean_latency"] == pytest.approx(2 * 1.25, abs=0.03)


@pytest.mark.slow
def test_a_killed_pretraining_resumes_to_the_same_weights(tmp_path):
    def words(name):
        return "pretrain", "--generations", 3, "--workers", 1, "--out", tmp_path / name

    with running(*words("broken")):
        wait_for((tmp_path / "broken.resume").exists)
    assert "add --resume" in pyagent_command(*words("broken")).stderr
    assert "resuming after generation" in pyagent_command(*words("broken"), "--resume").stderr
    assert pyagent_command(*words("whole")).returncode == 0
    broken, whole = (checkpoint.read(tmp_path / n).arrays["weights"] for n in ("broken", "whole"))
    assert (broken == whole).all()


def tcp_stand_in(links, mean, **network):
    tcp = {"tcp": {"mean_bytes": 30 * 1500, "shape": 100.0}}
    written = scenario(links, flows=[("AD", mean)], traffic=tcp, buffer=1000, **network)
    resolved = pyagent.load_scenario(written, timing="continuous", warmup=0, slots=4000)
    return subdivided(resolved)


def test_the_mocks_tcp_doubles_its_window_in_each_round_trip():
    stand_in = tcp_stand_in(["AD"], 0.02, capacity=100, delay=10)
    metrics = run_episodes(mock_for(stand_in), QueueAware(stand_in), Fifo(stand_in), [1])
    # 30 packets are windows of 10 and 20: a round trip and a crossing.
    assert np.median(metrics.transfers[0]["duration"]) == 30


def test_a_flowlet_in_the_mock_keeps_its_path():
    stand_in = tcp_stand_in(["AB", "AC", "BD", "CD"], 0.5, capacity=1, delay=10)
    passed = {}

    def watch(observation):
        for task in observation.tasks[observation.tasks["hops"] == 1]:
            passed.setdefault(int(task["flowlet"]), set()).add(int(task["router"]))

    run_episodes(mock_for(stand_in), QueueAware(stand_in), Fifo(stand_in), [1], watch=watch)
    assert {frozenset(routers) for routers in passed.values()} == {frozenset([1]), frozenset([2])}
