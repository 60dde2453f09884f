"""The environments' steps a second, resets included, beside Gymnasium's CartPole."""

import time
from functools import partial
from itertools import cycle, islice
from typing import Any

import gymnasium
import numpy as np

import pyagent
import pyagent.envs
from benchmarks.timing import Rate, compare
from pyagent.baselines.queue_aware import QueueAware
from pyagent.baselines.rules import Fifo
from pyagent.sim.loop import run_episodes
from pyagent.sim.mock.simulator import Mock

NETWORKS = 256


def vector_rate(name: str, steps: int, networks: int = NETWORKS, **arguments: Any) -> Rate:
    """The agent answers at once, with an action that is mostly invalid and so replaced."""
    env = gymnasium.make_vec(name, networks, **arguments)
    env.reset(seed=1)
    actions = np.full(networks, 1 if name == "CartPole-v1" else -1)

    def once() -> float:
        started = time.perf_counter()
        for _ in range(steps):
            env.step(actions)
        return steps * networks / (time.perf_counter() - started)

    return once


def single_rate(name: str, steps: int, **arguments: Any) -> Rate:
    env = gymnasium.make(name, **arguments)
    env.reset(seed=1)
    env.action_space.seed(1)
    actions: list[Any] = [env.action_space.sample() for _ in range(1000)]
    if isinstance(env.action_space, gymnasium.spaces.Box):
        actions = [action / 10 for action in actions]
    elif name != "CartPole-v1":
        actions = [-1]

    def once() -> float:
        started = time.perf_counter()
        for action in islice(cycle(actions), steps):
            if any(env.step(action)[2:4]):
                env.reset()
        return steps / (time.perf_counter() - started)

    return once


def parallel_rate(env: Any) -> Rate:
    """Of real decisions: an idle agent makes none."""

    def once() -> float:
        started, decisions = time.perf_counter(), 0
        for seed in range(5):
            _, infos = env.reset(seed=seed)
            while env.agents:
                actions = {agent: -1 for agent, info in infos.items() if not info["idle"]}
                infos, decisions = env.step(actions)[4], decisions + len(actions)
        return decisions / (time.perf_counter() - started)

    return once


def queue_aware_slots(name: str) -> float:
    scenario = pyagent.load_scenario(name, slots=4000, warmup=0)
    policies = Mock(scenario), QueueAware(scenario), Fifo(scenario)
    started = time.perf_counter()
    run_episodes(*policies, [1])
    return scenario.slots / (time.perf_counter() - started)


def environments() -> None:
    many, one = vector_rate("CartPole-v1", 3000), single_rate("CartPole-v1", 20_000)
    for scenario in "geant", "germany50":
        for name, steps in ("Routing-v0", 6000), ("Scheduling-v0", 4000):
            what, id_ = f"{name} on {scenario}", f"pyagent/{name}"
            batched = vector_rate(id_, steps, scenario=scenario)
            compare(f"steps a second, {NETWORKS} x {what} / CartPole", batched, many)
            alone = single_rate(id_, 20_000, scenario=scenario)
            compare(f"steps a second, one {what} / CartPole", alone, one)
        for graph in False, True:
            compare(
                f"slots a second, LinkWeights-v0{' graph' * graph} on {scenario} / queue-aware",
                single_rate("pyagent/LinkWeights-v0", 4000, scenario=scenario, graph=graph),
                partial(queue_aware_slots, scenario),
            )
        for make in pyagent.envs.routing_env, pyagent.envs.scheduling_env, pyagent.envs.joint_env:
            what = f"decisions a second, {make.__name__} on {scenario} / CartPole"
            compare(what, parallel_rate(make(scenario)), one)
