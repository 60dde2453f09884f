import contextlib
import os
import shlex
import socket
import subprocess
import sys

import numpy as np
import psutil
import pytest
from google.protobuf.message import DecodeError
from gymnasium.utils.env_checker import check_env, data_equivalence
from helpers import ROOT, pyagent_command, scenario
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from pyagent import InputError, RunError, load_scenario
from pyagent.bridge import Ns3Env, codec
from pyagent.bridge.connection import Connection
from pyagent.bridge.messages import MESSAGES
from pyagent.bridge.process import Launch
from pyagent.sim.ns3.build import executable
from pyagent.sim.ns3.program import Program
from pyagent.sim.state import CHANGE

FAKE = [sys.executable, str(ROOT / "tests/fake_simulator.py")]


def fake(address):
    return Launch([*FAKE, f"--openGymEndpoint={address}"])


BOXES = arrays(
    st.sampled_from([np.int32, np.uint32, np.float32, np.float64]),
    array_shapes(max_dims=1, min_side=0),
    elements=st.integers(0, 999),
)
VALUES = st.recursive(
    st.integers(-(2**31), 2**31 - 1) | BOXES,
    lambda inner: (
        st.lists(inner, max_size=3).map(tuple)
        | st.dictionaries(st.text(max_size=4), inner, max_size=3)
    ),
    max_leaves=5,
)


def encoded(value):
    container = MESSAGES["DataContainer"]()
    codec.encode(value, container)
    return container.SerializeToString()


def test_the_wire_format():
    url = b"type.googleapis.com/ns3opengym.BoxDataContainer"
    box = bytes([0x08, 2, 0x12, 1, 2, 0x22, 3, 7, 0xAC, 0x02])  # uint, shape (2,), then 7 and 300
    packed = bytes([0x0A, len(url)]) + url + bytes([0x12, len(box)]) + box
    assert encoded(np.array([7, 300], np.uint32)) == bytes([0x08, 2, 0x12, len(packed)]) + packed


@given(VALUES)
def test_values_survive_the_wire(value):
    assert data_equivalence(
        codec.decode(MESSAGES["DataContainer"].FromString(encoded(value))), value, exact=True
    )


@given(VALUES, st.integers(0, 500), st.binary(max_size=4))
def test_damaged_bytes_decode_or_raise_decode_error(value, at, noise):
    content = encoded(value)
    at %= len(content)
    with contextlib.suppress(DecodeError):
        decoded = codec.decode(
            MESSAGES["DataContainer"].FromString(content[:at] + noise + content[at + 1 :])
        )
        assert decoded is None or isinstance(decoded, int | np.ndarray | tuple | dict)


def test_any_simulation_with_all_four_kinds_of_space():
    with Ns3Env(FAKE) as env:
        assert env.reset(seed=7)[1] == {"info": "7"}
        for step in (1, 2, 3):
            action = env.action_space.sample()
            observation, reward, terminated, truncated, _ = env.step(action)
            assert env.observation_space.contains(observation)
            assert observation["pair"][0] == action["pair"][0]
            assert np.array_equal(observation["pair"][1], action["pair"][1])
            assert np.array_equal(observation["counts"], action["counts"])
            assert (reward, terminated, truncated) == (step, False, step == 3)


def test_observations_are_as_sent_and_the_space_says_so(monkeypatch):
    def first(fault):
        monkeypatch.setenv("FAULT", fault)
        with Ns3Env(FAKE) as env:
            return env.reset(seed=1)[0], env.observation_space

    observation, space = first("types")
    assert observation["counts"].tolist() == [-1, 0.5, 3] and space["counts"].dtype == np.float32
    observation, space = first("structure")
    assert isinstance(observation, tuple) and observation in space
    assert (observation[0] - 1).tolist() == [-1] * 3


def test_a_wrong_action_is_refused_and_the_episode_goes_on():
    right = {"pair": (1, np.zeros((2, 2))), "counts": [1, 2, 99]}
    wrong = {
        "must have 3 numbers, but has 2": right | {"counts": [1, 2]},
        "-1, which is no uint32": right | {"counts": [1, 2, -1]},
        "0.5, which is no uint32": right | {"counts": [1, 2, 0.5]},
        "nan, which is no float64": right | {"pair": (1, [np.nan] * 4)},
        "from 0 to 4, but is 5": right | {"pair": (5, np.zeros(4))},
        "tuple of 2": right | {"pair": 1},
        "unknown key 'count'": right | {"count": 1},
        "lacks the key 'pair'": {"counts": [1, 2, 3]},
    }
    with Ns3Env(FAKE) as env:
        env.reset(seed=1)
        for message, action in wrong.items():
            with pytest.raises(InputError, match=message):
                env.step(action)
        observation, reward, *_ = env.step(right)
    assert (observation["counts"].tolist(), reward) == ([1, 2, 99], 1)


def test_ns3_gyms_keywords_start_the_program_of_the_agents_folder(tmp_path, monkeypatch, capfd):
    (folder := tmp_path / "scratch/my sim").mkdir(parents=True)
    monkeypatch.chdir(folder)
    with pytest.raises(InputError, match="no ns-3 source tree"):
        Ns3Env()
    launcher = f'[ "$1 $2 $3" = "run my sim --" ] && shift 3 && exec {shlex.join(FAKE)} "$@"'
    (tmp_path / "ns3").write_text(f"#!/bin/sh\n{launcher}")
    (tmp_path / "ns3").chmod(0o755)
    for debug in False, True:
        words = {"simSeed": 12, "simArgs": {"--note": "; a b"}, "debug": debug}
        with Ns3Env(port=0, stepTime=0.5, startSim=True, **words) as env:
            assert env.reset()[1] == {"info": "12; a b"}
            env.step(env.action_space.sample())
            assert env.reset()[1] == {"info": "12; a b"}
        assert ("started" in capfd.readouterr().out) == debug


@pytest.mark.slow
def test_the_wrapper_passes_gymnasiums_check():
    with Ns3Env(FAKE) as env:
        check_env(env, skip_render_check=True)
        assert env.observation_space["pair"][1].shape == (2, 2)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("exit", "exited with status 3"),
        ("silent", "silent"),
        ("cut", "cut-off"),
        ("noise", "ill-formed"),
    ],
)
def test_a_failing_simulator_gives_an_error_with_its_stderr(monkeypatch, fault, message):
    monkeypatch.setenv("FAULT", fault)
    with (
        Connection(fake, private=True, patience=2) as connection,
        pytest.raises(RunError, match=f"(?s){message}.*my last words"),
    ):
        connection.exchange(connection.receive().observation)
    assert not psutil.pid_exists(connection.process.pid)


@pytest.mark.slow
def test_a_slow_step_is_no_silence(monkeypatch):
    monkeypatch.setenv("FAULT", "slow")
    with Connection(fake, private=True, patience=1.5) as connection:
        assert connection.exchange(connection.receive().observation).reward == 1


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def test_a_port_is_free_as_soon_as_it_is_closed():
    port = free_port()
    for _ in range(3):
        with Connection(fake, port=port) as connection:
            connection.receive()
            connection.process, process = None, connection.process
        socket.create_server(("127.0.0.1", port)).close()
        process.end(0)


def test_it_listens_only_on_loopback():
    with Connection(fake) as connection:
        connection.receive()
        listening = [c.laddr.ip for c in psutil.Process().net_connections() if c.status == "LISTEN"]
    assert set(listening) == {"127.0.0.1"}


@pytest.mark.ns3
def test_the_program_runs_by_hand_alone_and_with_an_agent(tmp_path):
    assert pyagent_command("export", "kwon3", "--out", tmp_path / "s").returncode == 0
    command = [executable(), f"--scenario={tmp_path}/s"]
    assert (
        subprocess.run(command, capture_output=True, text=True).stdout == "delivered 14 dropped 0\n"
    )
    port = free_port()
    with subprocess.Popen([*command, f"--openGymPort={port}"]) as process, Ns3Env(port=port) as env:
        observation, _ = env.reset()
        assert env._connection.hello.parent == os.getpid()
        assert observation["waiting"].tolist()[:3] == [0, 4, 1]
        finished, over = 0, False
        while not over:
            observation, _, _, over, _ = env.step({"next_hops": []})
            finished += len(observation["finished"]) // 5
    assert (finished, process.returncode) == (14, 0)


@pytest.mark.ns3
@pytest.mark.parametrize("timing", ["slotted", "continuous"])
def test_the_program_takes_a_sampled_action(tmp_path, timing):
    file = tmp_path / "s"
    assert pyagent_command("export", "kwon3", "--timing", timing, "--out", file).returncode == 0
    with Ns3Env([executable(), f"--scenario={file}"]) as env:
        env.reset(seed=1)
        ends = [env.step(env.action_space.sample())[3] for _ in range(3)]
    assert ends == [False] * 3


SLOTTED = [
    ({"next_hops": [2, 1]}, "not a neighbour"),
    ({"next_hops": [10**9, -5]}, "not a neighbour"),
    ({"next_hops": [1]}, "one entry for each"),
    ({"start": [99]}, "names no task"),
    ({"start": [1]}, "heads no queue"),
    ({"start": [0, 1]}, "more tasks than a port"),
    ({"slots": [0]}, "above 0"),
    ({"nonsense": [1]}, "unknown key"),
    ({"reset": [1]}, "ends within a row"),
    ({"reset": [1, 1, 0], "link_changes": [0, 2, 0]}, "names no link"),
]
CONTINUOUS = [
    ({"priorities": [4, 0]}, "names no queue"),
    ({"priorities": [0, 2]}, "names no queue"),
    ({"cells": [0], "weights": [1.0]}, "outside the table"),
    ({"cells": [0]}, "differ in length"),
    ({"table": [0, 7, 1, 0, 0]}, "no way to split"),
    ({"onward_ports": [0]}, "lacks a row"),
]


@pytest.mark.ns3
@pytest.mark.parametrize(("action", "message"), SLOTTED + CONTINUOUS)
def test_the_program_checks_every_index(action, message):
    timing = "slotted" if (action, message) in SLOTTED else "continuous"
    program = Program(
        load_scenario(scenario(["AB", "BC"], [(0, "AC", 1)] * 2), timing=timing), set()
    )
    with program.connection:
        program.reset(1, True, np.empty(0, CHANGE))
        with pytest.raises(RunError, match=f"(?s)status 1.*{message}"):
            program.exchange(
                {
                    key: np.array(value, float if key == "weights" else np.int32)
                    for key, value in action.items()
                }
            )
