"""`make bench`: each figure is a ratio to a baseline measured in the same run, on one core.

python -m benchmarks.speed [training] [mock] [ns3] [scripts] [decisions] [environments] [cores]
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any

os.environ["OMP_NUM_THREADS"] = "1"

import pyagent
from benchmarks import peers
from benchmarks.convergence import seconds_to_target
from benchmarks.environments import environments
from benchmarks.timing import HEADER, Rate, best, compare, report, seconds_of
from pyagent.agents.ding.port_state import FEATURES
from pyagent.agents.ding.shared_network import CANDIDATES
from pyagent.baselines.ospf import Ospf
from pyagent.baselines.rules import Fifo
from pyagent.experiment.registry import Spec
from pyagent.experiment.train_to_file import plan_training
from pyagent.learning.training import Training
from pyagent.policy import Observation, Router
from pyagent.sim.backends import open_simulator
from pyagent.sim.loop import run_episodes
from pyagent.sim.ns3.build import executable
from pyagent.sim.ns3.script_build import prepared

GRID = Path(__file__).parent.parent / "examples/grid.cc"
ALL_CORES = os.sched_getaffinity(0)


def trained(name: str, router: str | None, scheduler: str | None, **settings: Any) -> Training:
    training = plan_training(pyagent.load_scenario(name), router, scheduler, settings=settings)
    training.run()
    return training


def hop_rate(
    name: str, router: Any, scheduler: Any, backend: str, episodes: int = 1, **changes: Any
) -> Rate:
    """Of policies that are ready, or named; the simulator's start is included."""
    scenario = pyagent.load_scenario(name, **changes)
    routing = Spec.parse(router, Router).make(scenario) if isinstance(router, str) else router

    def once() -> float:
        started = time.perf_counter()
        with open_simulator(scenario, backend) as simulator:
            metrics = run_episodes(simulator, routing, scheduler or Fifo(scenario), range(episodes))
        return float(metrics.carried.sum() / (time.perf_counter() - started))

    return once


def command_row(scenario: str, router: str, *words: str) -> dict[str, Any]:
    """Its `run_seconds` has the simulator's start, and the loading of kernels."""
    command = [sys.executable, "-m", "pyagent", "compare", scenario, "--json", "--seeds=1"]
    done = subprocess.run([*command, "--routers", router, *words], check=True, capture_output=True)
    return dict(json.loads(done.stdout)["results"][0])


def command_hop_rate(scenario: str, router: str, *words: str) -> float:
    row = command_row(scenario, router, *words)
    return float(row["packet_hops"] / row["run_seconds"])


def training() -> None:
    seconds_to_target("fast", 0)
    paper, fast = (
        statistics.median(seconds_to_target(recipe, seed) for seed in range(1, 32))
        for recipe in ("paper", "fast")
    )
    report("seconds to under 1% congestion, paper / default recipe", paper, fast)

    def decision_rate(name: str, router: str | None, scheduler: str | None) -> float:
        last = trained(name, router, scheduler).curve[-1]
        return last["decisions"] / last["seconds"]

    for name, router, scheduler in ("ding9", "domt", None), ("kwon4-random", None, "ddqn-multi"):
        learner: Any = trained(name, router, scheduler, rounds=1).learner
        inputs, actions = (
            (CANDIDATES * FEATURES, CANDIDATES)
            if router
            else (learner.view.width, learner.view.actions)
        )
        compare(
            f"decisions trained on a second, {router or scheduler} / SB3",
            partial(decision_rate, name, router, scheduler),
            partial(peers.sb3_steps, inputs, learner.recipe.hidden, actions),
        )


def mock() -> None:
    def through_compare() -> float:
        started = time.perf_counter()
        (row,) = pyagent.compare("geant", ["ospf"], backend="mock", seeds=1, slots=500_000)
        return float(row["packet_hops"] / (time.perf_counter() - started))

    batched = partial(hop_rate, "geant", backend="mock", episodes=64, slots=300)
    agents = {
        "domt": batched(trained("geant", "domt", None, rounds=3).learner, None),
        "queue-aware": batched("queue-aware", None),
        "ddqn-multi": batched("ospf", trained("geant", None, "ddqn-multi", rounds=2).learner),
    }
    peer = partial(peers.ns_py_hops, pyagent.load_scenario("geant", slots=2000))
    ns_py, ospf, *rates = best(peer, through_compare, *agents.values())
    report("packet-hops a second, ospf through compare / ns.py", ospf, ns_py)
    for name, rate in zip(agents, rates, strict=True):
        report(f"packet-hops a second, {name} on 64 networks / ns.py", rate, ns_py)


def ns3() -> None:
    in_ns3 = partial(hop_rate, scheduler=None, backend="ns3")
    compare(
        "packet-hops a second, ospf on geant / stock script",
        in_ns3("geant", "ospf", slots=5000, load=0.5),
        partial(peers.stock_ns3_hops, pyagent.load_scenario("geant", slots=5000, load=0.5)),
    )
    with tempfile.TemporaryDirectory() as folder:
        pyagent.train("ding9", saved := f"{folder}/domt.npz", router="domt")
        compare(
            "packet-hops a second, domt on ding9 / no agent, by command",
            partial(command_hop_rate, "ding9", f"domt={saved}", "--slots=10000"),
            partial(command_hop_rate, "ding9", "ospf", "--slots=10000"),
        )
    alone, adaptive, domt, exchanges = best(
        in_ns3("germany50", "ospf", slots=3000),
        in_ns3("germany50", "queue-aware", slots=3000),
        in_ns3("germany50", trained("germany50", "domt", None, rounds=2).learner, slots=1000),
        peers.exchanges,
    )
    report("packet-hops a second, queue-aware on germany50 / no agent", adaptive, alone)
    report("packet-hops a second, domt on germany50 / no agent", domt, alone)
    # A task there is one packet, so each packet-hop is a decision.
    report("decisions a second on germany50 / one exchange for each", adaptive, exchanges)

    scenario = pyagent.load_scenario("ding9")
    policies = Ospf(scenario), Fifo(scenario)

    def in_a_new_process() -> None:
        with open_simulator(scenario, "ns3") as simulator:
            simulator.reset([1], *policies)

    with open_simulator(scenario, "ns3") as reused:
        reset = statistics.median(
            seconds_of(lambda: reused.reset([1], *policies)) for _ in range(50)
        )
    new = statistics.median(seconds_of(in_a_new_process) for _ in range(20))
    report("milliseconds, a new process / a new episode", 1e3 * new, 1e3 * reset)


def scripts() -> None:
    program = prepared(GRID, (), None).program

    def alone(hops: int, arguments: list[str]) -> float:
        run = partial(subprocess.run, [program, *arguments], check=True, capture_output=True)
        return hops / seconds_of(run)

    for size, rate, seconds in (4, "20Mbps", 40), (4, "200Mbps", 4), (10, "100Mbps", 1.5):
        arguments = [f"--size={size}", f"--rate={rate}", f"--seconds={seconds}", "--flowMonitor=0"]
        hops = command_row(str(GRID), "native", "--", *arguments)["packet_hops"]
        unwatched, watched, routed = best(
            partial(alone, hops, arguments),
            partial(command_hop_rate, str(GRID), "native", "--", *arguments),
            partial(command_hop_rate, str(GRID), "graph-rl", "--", *arguments),
        )
        what = f"packet-hops a second, grid {size} at {rate}"
        report(f"{what}, native / alone", watched, unwatched)
        report(f"{what}, graph-rl / alone", routed, unwatched)

    compare(
        "packet-hops a second, after an idle hour / at once",
        partial(command_hop_rate, str(GRID), "graph-rl", "--", "--start=3600"),
        partial(command_hop_rate, str(GRID), "graph-rl"),
    )


def decisions() -> None:
    def microseconds(name: str, router: str) -> float:
        scenario = pyagent.load_scenario(name, load=0.9)
        policy, spent = Spec.parse(router, Router).make(scenario), []
        route = policy.route

        def timed(observation: Observation) -> Any:
            started = time.perf_counter()
            hops = route(observation)
            spent.append(time.perf_counter() - started)
            return hops

        policy.route = timed
        run_episodes(open_simulator(scenario, "mock"), policy, Fifo(scenario), [1])
        return 1e6 * statistics.fmean(spent)

    def large(router: str) -> Rate:
        return hop_rate("gabriel/500/0", router, None, "mock", slots=2000, warmup=0)

    graph_rl = large("graph-rl")
    compare(
        "packet-hops a second on 500 routers in the mock, graph-rl / ospf", graph_rl, large("ospf")
    )
    for name in "geant", "germany50":
        heuristic, learned = (
            min(microseconds(name, router) for _ in range(4))
            for router in ("queue-aware", "graph-rl")
        )
        report(f"microseconds a slot on {name}, queue-aware / graph-rl", heuristic, learned)


def cores() -> None:
    def command(workers: int) -> float:
        os.sched_setaffinity(0, sorted(ALL_CORES)[:workers])
        words = "-m pyagent compare germany50 --routers queue-aware --seeds 4 --slots 15000"
        return seconds_of(
            lambda: subprocess.run(
                [sys.executable, *words.split()], check=True, capture_output=True
            )
        )

    one, two = map(min, zip(*((command(1), command(2)) for _ in range(2)), strict=True))
    report("seconds for four seeds, one core / two", one, two)


if __name__ == "__main__":
    executable()
    print(HEADER)
    os.sched_setaffinity(0, [min(ALL_CORES)])
    for part in training, mock, ns3, scripts, decisions, environments, cores:
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
