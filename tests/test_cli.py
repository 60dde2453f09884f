import os
import subprocess
import sys

import pytest
from helpers import ROOT, pyagent_command, pyagent_json

KEYS = """router scheduler seed generated delivered dropped in_flight loss_rate throughput
congestion_probability mean_hops mean_latency p99_latency max_latency train_seconds run_seconds"""
MOCK = ("--backend", "mock")


def test_compare_prints_json(backend):
    rows = pyagent_json(
        "compare",
        "ding9",
        "--routers",
        "ospf,ecmp",
        "--seeds",
        2,
        "--slots",
        50,
        "--backend",
        backend,
    )["results"]
    assert [(row["router"], row["seed"]) for row in rows] == [
        ("ospf", 1),
        ("ospf", 2),
        ("ecmp", 1),
        ("ecmp", 2),
    ]
    for row in rows:
        assert set(KEYS.split()) <= row.keys()
        assert row["generated"] == row["delivered"] + row["dropped"] + row["in_flight"] > 0


def test_show():
    found = pyagent_json("show", "ding9")
    assert [found[key] for key in ("routers", "links", "offered", "bound")] == pytest.approx(
        [9, 16, 45, 135]
    )
    assert isinstance(found["assumed"], list)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("compare", "ding9", "--routers", "dmot"), "unknown router 'dmot'"),
        (("compare", "ding9", "--schedulers", "lifo"), "unknown scheduler 'lifo'"),
        (("compare", "ding9", "--slots", -1), "run.slots"),
        (("compare", "ding9", "--seeds", 0), "seeds"),
        (("compare", "ding9", "--load", "high"), "--load"),
        (("compare", "ding9", "--set", "gamma=1"), "unknown setting 'gamma'"),
        (("compare", "ding9", "--set", "batch=0"), "batch=0"),
        (("compare", "ding9", "--pcap"), "need --out"),
        (("compare", "missing.toml"), "No such file"),
        (("train", "ding9", "--router", "ospf", "--out", "x"), "learns nothing"),
        (("train", "ding9", "--turns", 1, "--learner", "router", "--out", "x"), "both learn"),
        (("train", "ding9", "--router", "domt", "--device", "abacus", "--out", "x"), "abacus"),
    ],
)
def test_bad_input_exits_with_2_and_one_line(tmp_path, words, message):
    done = pyagent_command(*words, cwd=tmp_path)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert message in done.stderr


@pytest.mark.slow
def test_train_then_compare(tmp_path):
    words = ("train", "ding9", "--router", "domt", "--set", "rounds=4", "--out", "a b;$.st")
    assert pyagent_command(*words, "--tensorboard", "logs", cwd=tmp_path).returncode == 0
    assert list((tmp_path / "logs").glob("events.*"))
    assert "--overwrite" in pyagent_command(*words, cwd=tmp_path).stderr
    (row,) = pyagent_json(
        "compare", "ding9", "--routers", "domt=a b;$.st", "--seeds", 1, *MOCK, cwd=tmp_path
    )["results"]
    assert row["congestion_probability"] < 0.02
    assert row["train_seconds"] < 0.01


@pytest.mark.parametrize(
    ("words", "unwanted"),
    [
        (["--help"], {"torch", "numba", "numpy"}),
        (["show", "geant"], {"torch", "numba"}),
        (["compare", "abilene", "--slots", "9", "--seeds", "1", *MOCK], {"torch", "matplotlib"}),
    ],
)
def test_commands_import_only_what_they_need(words, unwanted):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "pyagent", *words],
        capture_output=True,
        text=True,
        check=True,
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & unwanted


@pytest.mark.slow
def test_without_a_compiler_the_message_says_what_to_do():
    bare = os.environ | {"CXX": "no-such-compiler"}
    done = pyagent_command("compare", "kwon1", "--schedulers", "fifo", env=bare)
    assert done.returncode == 1
    assert all(
        advice in done.stderr for advice in ("apt-get install g++", "--backend mock", "Docker")
    )
    assert "compiler: not found" in pyagent_command("doctor", env=bare).stdout
    assert pyagent_json("compare", "kwon1", "--schedulers", "fifo", *MOCK, env=bare)["results"]


@pytest.mark.ns3
def test_example_own_router():
    rows = pyagent_json(
        "compare",
        "ding9",
        "--routers",
        "ospf,examples/own_router.py:LeastLoaded",
        "--seeds",
        1,
        "--slots",
        500,
        "--workers",
        2,
        cwd=ROOT,
    )["results"]
    assert rows[1]["congestion_probability"] < 0.02 < rows[0]["congestion_probability"]


@pytest.mark.slow
def test_example_own_network(tmp_path):
    words = "compare", ROOT / "examples/own_network.toml", "--seeds", 1, *MOCK
    rows = pyagent_json(*words, cwd=tmp_path)["results"]
    loss = {row["router"]: row["loss_rate"] for row in rows}
    assert {"ospf", "ecmp", "ospf-te", "queue-aware"} <= loss.keys()
    assert loss["queue-aware"] < loss["ospf"]


@pytest.mark.ns3
def test_example_stable_baselines(tmp_path):
    done = subprocess.run(
        [sys.executable, ROOT / "examples/stable_baselines.py"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    congestion = {line.split()[0]: float(line.split()[2]) for line in done.stdout.splitlines()}
    assert congestion["Ppo"] < congestion["ospf"] / 5
    assert (tmp_path / "ppo-results/figures/network.pdf").exists()


@pytest.mark.ns3
def test_captures(tmp_path):
    tmp_path /= "a folder; with=$spaces"
    pyagent_json(
        "compare",
        "kwon1",
        "--schedulers",
        "rr",
        "--seeds",
        1,
        "--pcap",
        "--flow-monitor",
        "--out",
        tmp_path,
    )
    folder = tmp_path / "captures/ospf-rr-seed1"
    assert len(list(folder.glob("*.pcap"))) == 12
    assert (folder / "R0-to-R2.pcap").exists()
    assert (folder / "flows.xml").read_text().count('rxPackets="1"') == 4
