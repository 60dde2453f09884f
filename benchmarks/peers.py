"""The baselines that pyagent's speed is measured against. Each returns a rate a second."""

import multiprocessing
import random
import time
from collections.abc import Sequence
from functools import partial
from typing import Any

import gymnasium
import numpy as np
import simpy
import zmq
from ns.packet.dist_generator import DistPacketGenerator
from ns.port.port import Port
from ns.port.wire import Wire
from stable_baselines3 import DQN

from benchmarks.stock import run_stock, stock_input, stock_program
from pyagent.arrays import Array
from pyagent.bridge import codec
from pyagent.bridge.messages import MESSAGES
from pyagent.scenario import paths
from pyagent.scenario.model import Scenario
from pyagent.sim.mock.traffic import Sources


class _Switch:
    """The least that a router needs in ns.py: look up a port, and put the packet there."""

    def __init__(self, ports: Sequence[Any]) -> None:
        self.ports = ports

    def put(self, packet: Any) -> None:
        if port := self.ports[packet.flow_id]:
            port.put(packet)


def ns_py_hops(scenario: Scenario) -> float:
    """ns.py's ports and wires on the same network, flows and OSPF paths. Time is in slots."""
    network, traffic, env = scenario.network, scenario.traffic, simpy.Environment()
    table = paths.ospf_ports(network)
    ports = [
        Port(
            env,
            8 * network.packet_bytes * int(rate),
            qlimit=int(network.buffer[at] // network.degree[at]),
        )
        for rate, at in zip(network.capacity, network.origin, strict=True)
    ]
    switches = [_Switch([ports[port] if port >= 0 else None for port in row]) for row in table]
    for port, delay, target in zip(ports, network.delay.tolist(), network.target, strict=True):
        port.out = Wire(env, partial(float, delay))
        port.out.out = switches[target]
    gaps, size = random.Random(0), partial(int, network.packet_bytes)
    for source, destination, mean in zip(
        traffic.source, traffic.destination.tolist(), traffic.means[0].tolist(), strict=True
    ):
        generator = DistPacketGenerator(
            env, "flow", partial(gaps.expovariate, mean), size, flow_id=destination
        )
        generator.out = switches[source]
    started = time.perf_counter()
    env.run(scenario.slots)
    return float(sum(port.out.packets_rec for port in ports) / (time.perf_counter() - started))


def stock_ns3_hops(scenario: Scenario) -> float:
    """The stock script on the same network, with the same flows as Poisson processes."""
    sources, chunks, slot = Sources(scenario), [], 0
    sources.reset([1])
    while slot < scenario.slots:
        births, slot = sources.draw(slot)
        chunks.append(births)
    births = np.concatenate(chunks)
    times = np.sort(births["slot"] + np.random.default_rng(0).random(len(births)))
    nanoseconds = (1e9 * scenario.network.slot_seconds * times).astype(np.int64)
    text = stock_input(
        scenario.network, np.column_stack([nanoseconds, births["source"], births["destination"]])
    )
    stock_program()
    started = time.perf_counter()
    return int(run_stock(text).partition("\n")[0]) / (time.perf_counter() - started)


class _EmptyEnv(gymnasium.Env[Array, int]):
    def __init__(self, inputs: int, actions: int) -> None:
        self.observation_space = gymnasium.spaces.Box(0, 1, (inputs,))
        self.action_space = gymnasium.spaces.Discrete(actions)  # type: ignore[assignment]
        self._seen = self.observation_space.sample()

    def reset(self, **_: Any) -> tuple[Array, dict[str, Any]]:
        return self._seen, {}

    def step(self, action: int) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        return self._seen, 0.0, False, False, {}


def sb3_steps(inputs: int, hidden: Sequence[int], actions: int, steps: int = 6000) -> float:
    """Stable-Baselines3's DQN with its default settings, on an environment that costs nothing."""
    model = DQN(
        "MlpPolicy",
        _EmptyEnv(inputs, actions),
        policy_kwargs={"net_arch": list(hidden)},
        device="cpu",
    )
    started = time.perf_counter()
    model.learn(steps)
    return steps / (time.perf_counter() - started)


def _empty_simulator(address: str, message: bytes, steps: int) -> None:
    socket = zmq.Context().socket(zmq.REQ)
    socket.connect(address)
    for _ in range(steps):
        socket.send(message)
        socket.recv()


def exchanges(steps: int = 20_000) -> float:
    """One exchange for each decision over loopback, with a simulator that does nothing at all."""
    state = MESSAGES["EnvStateMsg"]()
    codec.encode(np.zeros(5, np.uint32), state.observation)
    with zmq.Context() as context, context.socket(zmq.REP) as socket:
        address = f"tcp://127.0.0.1:{socket.bind_to_random_port('tcp://127.0.0.1')}"
        arguments = address, state.SerializeToString(), steps + 1
        process = multiprocessing.get_context("fork").Process(
            target=_empty_simulator, args=arguments
        )
        process.start()
        for step in range(steps + 1):
            codec.decode(MESSAGES["EnvStateMsg"].FromString(socket.recv()).observation)
            if step == 0:
                started = time.perf_counter()
            action = MESSAGES["EnvActMsg"]()
            codec.encode(1, action.action)
            socket.send(action.SerializeToString())
        seconds = time.perf_counter() - started
        process.join()
    return steps / seconds
