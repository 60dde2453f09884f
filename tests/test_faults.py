"""Against real processes, each started here."""

import contextlib
import os
import resource
import shutil
import signal
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest
from helpers import pyagent_command, pyagent_json, running, wait_for

import pyagent
from pyagent.baselines.rules import Fifo
from pyagent.baselines.static import Spray
from pyagent.files import cache_folder
from pyagent.learning import checkpoint
from pyagent.sim.backends import open_simulator
from pyagent.sim.ns3.build import executable

ENDLESS = ("compare", "ding9", "--routers", "spray", "--slots", "10000000", "--seeds", "2")


def busy_simulators(process, count):
    def found():
        with contextlib.suppress(psutil.Error):
            ours = [
                p
                for p in process.children(recursive=True)
                if p.name().startswith("program-") and p.cpu_times().user > 0.2
            ]
            return len(ours) == count and ours

    executable()
    return wait_for(found)


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.ns3
@pytest.mark.parametrize(
    ("sent", "message"), [(signal.SIGKILL, "killed by signal 9"), (signal.SIGSTOP, "was silent")]
)
def test_a_killed_or_stopped_simulator_is_an_error(sent, message):
    with running(*ENDLESS, "--workers", 1) as process:
        (simulator,) = busy_simulators(process, 1)
        simulator.send_signal(sent)
        _, stderr = process.communicate(timeout=60)
    assert process.returncode == 1
    assert message in stderr
    assert is_gone(simulator)


@pytest.mark.ns3
@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize("sent", [signal.SIGKILL, signal.SIGINT])
def test_nothing_outlives_the_agent(workers, sent):
    with running(*ENDLESS, "--workers", workers) as process:
        busy_simulators(process, workers)
        family = process.children(recursive=True)
        (os.killpg if sent == signal.SIGINT else os.kill)(process.pid, sent)
        wait_for(lambda: all(map(is_gone, family)), seconds=10)
        _, stderr = process.communicate()
    assert "Traceback" not in stderr
    assert process.returncode == (130 if sent == signal.SIGINT else -9)


@pytest.mark.ns3
@pytest.mark.parametrize("changes", [{}, {"timing": "continuous", "tcp": "cubic"}])
def test_500_resets_leak_nothing(changes, request):
    # Our own resident size also moves with what earlier tests left in this process.
    tracemalloc.start()
    request.addfinalizer(tracemalloc.stop)
    resolved = pyagent.load_scenario("abilene", slots=8, **changes)
    router, scheduler, us = Spray(resolved), Fifo(resolved), psutil.Process()
    with open_simulator(resolved, "ns3") as simulator:
        ns3, usage = psutil.Process(simulator.program.connection.process.pid), []
        for episode in range(550):
            simulator.reset([episode], router, scheduler)
            while not simulator.over and simulator.observation.slot < episode % 25:
                simulator.step(router, scheduler)
            if episode in (49, 549):
                usage.append(
                    [
                        ns3.num_fds(),
                        us.num_fds(),
                        len(us.children()),
                        ns3.memory_info().rss / 2**20,
                        tracemalloc.get_traced_memory()[0] / 2**20,
                    ]
                )
    growth = np.diff(usage, axis=0)[0]
    assert (growth <= [0, 0, 0, 3, 1]).all(), growth
    assert is_gone(ns3)


@pytest.mark.ns3
def test_eight_runs_at_once_on_a_cold_cache(tmp_path):
    cold = os.environ | {"PYAGENT_CACHE": str(tmp_path)}
    with ThreadPoolExecutor(8) as pool:
        runs = list(
            pool.map(
                lambda _: pyagent_json(
                    "compare", "kwon1", "--routers", "ospf", "--seeds", 1, env=cold
                ),
                range(8),
            )
        )
    assert [run["results"][0]["max_latency"] for run in runs] == [6] * 8
    assert len([path for path in tmp_path.glob("program-*") if not path.suffix]) == 1


@pytest.mark.slow
def test_killed_training_resumes_to_the_same_weights(tmp_path):
    words = ("train", "ding9", "--router", "domt", "--set", "rounds=40", "--out")
    with running(*words, tmp_path / "broken") as process:
        wait_for((tmp_path / "broken.resume").exists)
        process.kill()
    assert "add --resume" in pyagent_command(*words, tmp_path / "broken").stderr
    assert (
        "another seed"
        in pyagent_command(*words, tmp_path / "broken", "--resume", "--seed", 2).stderr
    )
    assert "resuming after round" in pyagent_command(*words, tmp_path / "broken", "--resume").stderr
    pyagent_command(*words, tmp_path / "whole")
    broken, whole = (
        checkpoint.read(tmp_path / name).arrays["weights"] for name in ("broken", "whole")
    )
    assert np.array_equal(broken, whole)
    assert not (tmp_path / "broken.resume").exists()


@pytest.mark.slow
def test_a_full_disk_leaves_the_old_file_whole(tmp_path):
    (tmp_path / "old").write_text("as it was")
    done = pyagent_command(
        "export",
        "geant",
        "--out",
        tmp_path / "old",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000)),
    )
    assert (done.returncode, "cannot write" in done.stderr) == (1, True)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["as it was"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("routers.csv", "from,to\n" + "".join(f"{n},{n + 1}\n" for n in range(100_000))),
        ("links.csv", "from,to\n" + "".join(f"{a},{b}\n" for a in range(300) for b in range(a))),
        ("rate.toml", "[network]\nsource = 'sndlib/geant'\ncapacity = 1e15\n"),
        ("slots.toml", "[network]\nsource = 'sndlib/geant'\n[run]\nduration = '1e12s'\n"),
    ],
    ids=lambda value: value[:12],
)
def test_input_past_a_limit_is_refused_within_caps_on_memory_and_cpu(tmp_path, name, text):
    def caps():
        resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))

    (tmp_path / name).write_text(text)
    done = pyagent_command("show", tmp_path / name, preexec_fn=caps)
    assert (done.returncode, "past the limit" in done.stderr) == (2, True)


@pytest.mark.ns3
def test_a_damaged_program_or_kernel_is_made_again(tmp_path):
    words = "compare", "kwon1", "--routers", "ospf", "--seeds", 1
    pyagent_json(*words)
    shutil.copytree(cache_folder(), tmp_path, dirs_exist_ok=True)
    program = tmp_path / executable().name
    program.write_bytes(program.read_bytes()[:5000])
    for index in tmp_path.rglob("ns3.*.nbi"):
        index.write_bytes(index.read_bytes()[:50])
    for code in tmp_path.rglob("metrics.*.nbc"):
        content = bytearray(code.read_bytes())
        content[2000:2100] = bytes(100)
        code.write_bytes(content)
    found = pyagent_json(*words, env=os.environ | {"PYAGENT_CACHE": str(tmp_path)})
    assert found["results"][0]["max_latency"] == 6
