"""Routers and schedulers inside a user's own ns-3 script."""

import re
import subprocess
from xml.etree import ElementTree

import gymnasium
import numpy as np
import pytest
from helpers import ROOT, captured, pyagent_command, pyagent_json

import pyagent
import pyagent.envs
from pyagent.sim.ns3.script_build import prepared

pytestmark = pytest.mark.ns3

DIAMOND = ROOT / "tests/scripts/diamond.cc"
GRID = ROOT / "examples/grid.cc"
SENT = 2500
# 833 1/3 packets a second for two seconds, and then the 21 that wait.
ON_ONE_PATH = pytest.approx(1667 + 21, abs=2)


def run(router="native", *arguments, script=DIAMOND, **options):
    scenario = pyagent.load_scenario(script, arguments=arguments)
    (row,) = pyagent.compare(scenario, [router], seeds=1, workers=1, **options)
    return row


def run_folder(out):
    (folder,) = (out / "scripts").iterdir()
    return folder


def printed(out):
    return (run_folder(out) / "stdout.txt").read_text()


def test_its_own_routing_gives_the_figures_of_a_hand_calculation():
    row = run()
    assert row["delivered"] == ON_ONE_PATH
    assert row["dropped"] == row["dropped_buffer_full"] == SENT - row["delivered"]
    assert row["mean_hops"] == 2
    # 20 packets of 1.2 ms wait ahead, and two thirds of one is left to send; then two hops.
    assert row["max_latency"] * row["slot_ms"] == pytest.approx(20 * 1.2 + 0.8 + 2 * 2.2)


@pytest.mark.parametrize(
    ("script", "arguments"),
    [(DIAMOND, ()), (DIAMOND, ("--case=segment",)), (GRID, ("--seconds=1",))],
)
def test_watching_changes_no_byte_of_what_the_script_writes(script, arguments, tmp_path):
    alone = tmp_path / "alone"
    alone.mkdir()
    with (alone / "stdout.txt").open("w") as out, (alone / "stderr.txt").open("w") as err:
        program = prepared(script, (), None).program
        subprocess.run([program, *arguments], cwd=alone, stdout=out, stderr=err, check=True)
    run("native", *arguments, script=script, out=tmp_path / "out")

    def contents(folder):
        return {file.name: file.read_bytes() for file in folder.iterdir()}

    assert len(contents(alone)) > 2
    assert contents(run_folder(tmp_path / "out")) == contents(alone)


@pytest.mark.parametrize("router", ["native", "ecmp", "queue-aware"])
def test_counts_equal_the_sinks_and_flow_monitor(router, tmp_path):
    row = run(router, "--seconds=2", script=GRID, out=tmp_path)
    monitor = ElementTree.parse(run_folder(tmp_path) / "flows.xml")
    classes = {flow.get("flowId"): flow for flow in monitor.findall("Ipv4FlowClassifier/Flow")}
    flows = [(classes[flow.get("flowId")], flow) for flow in monitor.findall("FlowStats/Flow")]

    def total(name, protocol):
        ours = (flow for kind, flow in flows if kind.get("protocol") == protocol)
        return sum(int(flow.get(name)) for flow in ours)

    at_udp_sinks = sum(map(int, re.findall(r"UDP sink \d: (\d+)", printed(tmp_path))))
    assert total("rxPackets", "17") * 1400 == at_udp_sinks
    # Only TCP's packets that carry data count. Without data, none is longer than 80 bytes.
    with_data = (total("rxBytes", "6") - 52 * total("rxPackets", "6")) / 1400
    assert row["delivered"] == pytest.approx(total("rxPackets", "17") + with_data, rel=0.002)
    assert row["delivered"] > 5000


@pytest.mark.parametrize("router", ["lp-split", "queue-aware", "graph-rl"])
def test_routers_use_both_paths_and_the_script_sees_it(router, tmp_path):
    row = run(router, out=tmp_path)
    assert row["delivered"] == int(printed(tmp_path)) > 0.97 * SENT


def test_a_users_table_router_runs_in_it():
    class Halves(pyagent.TableRouter):
        def table(self, observation):
            network = self.network
            onward = network.target > network.origin
            return pyagent.Table(np.outer(onward, np.ones(network.routers)))

    assert run(Halves)["delivered"] > 0.97 * SENT


def test_a_users_hop_router_runs_in_it(tmp_path):
    class ByNodeTwo(pyagent.Router):
        def route(self, observation):
            at = observation.tasks["router"]
            return np.where((at == 0) | (at == 3), 2, 3)

    assert run(ByNodeTwo, out=tmp_path)["delivered"] == ON_ONE_PATH
    by_node_one, by_node_two = (run_folder(tmp_path) / f"link-0-{device}.pcap" for device in (1, 2))
    assert (len(captured(by_node_one)), len(captured(by_node_two))) == (0, ON_ONE_PATH)


@pytest.mark.parametrize("scheduler", ["fifo", "rr", "nat-ha"])
def test_a_scheduler_replaces_the_scripts_queue_discs(scheduler):
    codel = "--queue=ns3::CoDelQueueDisc"
    row = run("native", codel, schedulers=[scheduler])
    assert row["delivered"] == ON_ONE_PATH
    assert row["mean_latency"] == pytest.approx(run()["mean_latency"], rel=0.01)


def test_a_shared_segment_is_crossed_in_one_hop(tmp_path):
    row = run("lp-split", "--case=segment", out=tmp_path)
    assert row["delivered"] == int(printed(tmp_path)) > 0.97 * SENT
    assert row["mean_hops"] == 3


@pytest.mark.parametrize(("case", "times"), [("pause", 1), ("no-destroy", 1), ("rebuild", 2)])
@pytest.mark.parametrize("router", ["native", "lp-split"])
def test_a_script_may_run_twice_or_never_clean_up(case, times, router, tmp_path):
    row = run(router, f"--case={case}", out=tmp_path)
    received = list(map(int, printed(tmp_path).split()))
    assert len(received) == times
    assert row["delivered"] == sum(received)
    assert row["delivered"] + row["dropped"] == times * SENT


def test_an_idle_hour_does_not_change_the_figures():
    late, prompt = run("native", "--start=3600"), run()
    for figure in ("delivered", "mean_latency", "busiest_link_use", "slots"):
        assert late[figure] == pytest.approx(prompt[figure], rel=0.002)


def test_seeds_change_the_traffic_and_repeat_it():
    scenario = pyagent.load_scenario(GRID, arguments=["--seconds=0.3", "--rate=100Mbps"])
    rows = pyagent.compare(scenario, ["native"], seeds=2, workers=1)
    assert rows[0]["delivered"] != rows[1]["delivered"]
    assert pyagent.compare(scenario, ["native"], seeds=1)[0]["delivered"] == rows[0]["delivered"]


def test_a_script_that_sets_its_own_seed_is_told_so():
    done = pyagent_command(
        "compare", DIAMOND, "--routers=native", "--seeds=2", "--", "--case=own-seed"
    )
    assert "sets its own RngRun" in done.stdout


def test_show_gives_the_measured_load():
    found = pyagent_json("show", DIAMOND)
    assert (found["routers"], found["links"], found["flows"]) == (4, 4, 1)
    assert found["offered_mbps"] == pytest.approx(15, rel=0.01)
    assert found["bound_mbps"] == pytest.approx(20)
    assert found["ospf_share"] == pytest.approx(0.5)


@pytest.mark.parametrize("timing", ["slotted", "continuous"])
def test_the_twin_predicts_ospfs_loss(timing, tmp_path):
    twin = tmp_path / "twin.toml"
    assert pyagent_command("import", GRID, "--out", twin, "--", "--seconds=3").returncode == 0
    (predicted,) = pyagent.compare(pyagent.load_scenario(twin, timing=timing), ["ospf"], seeds=1)
    assert predicted["loss_rate"] == pytest.approx(
        run("native", "--seconds=3", script=GRID)["loss_rate"], rel=0.2
    )
    assert "it exists" in pyagent_command("import", GRID, "--out", twin).stderr


@pytest.mark.slow
def test_a_learner_trains_on_the_twin_and_is_judged_in_the_script(tmp_path):
    saved = tmp_path / "domt.npz"
    done = pyagent_command(
        "train", DIAMOND, "--router", "domt", "--out", saved, "--set", "rounds=4"
    )
    assert done.returncode == 0, done.stderr
    loaded, trained = run(f"domt={saved}"), run("domt", settings={"rounds": 4})
    assert loaded["delivered"] + loaded["dropped"] == SENT
    assert (loaded["delivered"], loaded["flows"]) == (trained["delivered"], trained["flows"])


def test_a_sweep_takes_a_script(tmp_path):
    sweep = tmp_path / "sweep.toml"
    sweep.write_text(
        f'scenarios = ["{DIAMOND}"]\nrouters = ["native", "lp-split"]\nseeds = 1\n'
        'arguments = ["--case=segment"]\n'
    )
    done = pyagent_command("sweep", sweep)
    assert done.returncode == 0, done.stderr
    outputs = (tmp_path / "sweep-results/scripts").glob("*/stdout.txt")
    few, many = sorted(int(file.read_text()) for file in outputs)
    assert few < 0.7 * SENT < 0.97 * SENT < many


def test_link_weights_steer_a_script():
    def total_reward(dear_port):
        with gymnasium.make("pyagent/LinkWeights-v0", scenario=DIAMOND) as env:
            env.reset(seed=1)
            action, total, over = env.action_space.low.copy(), 0, False
            action[dear_port] = env.action_space.high[dear_port]
            while not over:
                _, reward, *ends, _ = env.step(action)
                total, over = total + reward, any(ends)
            return total

    # Port 1 leads back to the source, so both paths stay in use.
    assert total_reward(dear_port=1) > total_reward(dear_port=0)
