"""The least weighted miss rate that any scheduler could reach on fixed routes, by a linear program.

It knows all tasks beforehand, has unlimited buffers, and may send or drop a part of a task. So no
real schedule does better.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from pyagent import limits
from pyagent.arrays import Floats, Ints, Records, copied, joined
from pyagent.baselines.rules import MedHa
from pyagent.baselines.static import StaticRouter
from pyagent.errors import InputError, RunError
from pyagent.policy import Observation, Router
from pyagent.policy.records import DELIVERED
from pyagent.policy.routers import SimulatorRouter
from pyagent.scenario.deadlines import classes_with_deadlines, miss_weights
from pyagent.scenario.model import Scenario
from pyagent.scenario.network import NEVER, Network
from pyagent.sim.backends import open_simulator
from pyagent.sim.loop import run_episodes

MAX_TASKS = 300_000  # in one episode
MAX_VARIABLES = 2_000_000
QUICK_VARIABLES = 200_000  # past this, short queues are left out


class Hops(NamedTuple):
    """Each array is [hop], by task and then in order."""

    task: Ints
    port: Ints
    earliest: Ints
    """The slot in which it leaves if it never waits."""


def check(scenario: Scenario, router: type[Router], name: str) -> None:
    traffic, failures = scenario.traffic, scenario.failures
    if not classes_with_deadlines(scenario).any():
        raise InputError("--miss-limit needs a class with a deadline")
    if scenario.timing != "slotted" or failures.outages or failures.every:
        raise InputError("--miss-limit needs slotted timing, without link failures")
    if not issubclass(router, SimulatorRouter | StaticRouter):
        raise InputError(f"--miss-limit needs fixed routes, and {name}'s follow the queues")
    tasks = traffic.tasks_per_slot * scenario.traffic_slots + len(traffic.arrivals)
    limits.check("--miss-limit: tasks in an episode (use fewer --slots)", tasks, MAX_TASKS)


def least_miss_rate(
    scenario: Scenario, router: Router, backend: str, seeds: Sequence[int]
) -> float | None:
    """Of these episodes, whose traffic is drawn again by the same simulator."""
    weights = miss_weights(scenario)
    missed = judged = 0.0
    for seed in seeds:
        tasks, visits = _unhindered_run(scenario, router, backend, seed)
        weight = weights[tasks["class"]] * (tasks["birth"] >= scenario.warmup)
        missed += _least_missed(scenario.network, tasks, visits, weight)
        judged += weight.sum()
    return missed / judged if judged else None


def _unhindered_run(
    scenario: Scenario, router: Router, backend: str, seed: int
) -> tuple[Records, Records]:
    """FINISHED by task number; and TASK for each hop but the last, at the router that it led to."""
    network = scenario.network
    roomy = replace(
        network,
        rate=np.full(network.ports, float(MAX_TASKS)),
        buffer=np.full_like(network.buffer, limits.MAX_PACKETS),
        port_buffer=np.full_like(network.port_buffer, NEVER),
        drop_late=False,
    )
    unhindered = replace(scenario, network=roomy, drain=limits.MAX_SLOTS)
    finished, visits = [], []

    def watch(observation: Observation) -> None:
        finished.append(copied(observation.finished))
        visits.append(observation.tasks.compress(observation.tasks["hops"] > 0))

    with open_simulator(unhindered, backend) as simulator:
        # No task waits, but under FIFO the simulator would skip slots.
        run_episodes(simulator, router, MedHa(unhindered), [seed], watch=watch)
    tasks = joined(finished)
    return tasks[np.argsort(tasks["number"])], joined(visits)


def _least_missed(network: Network, tasks: Records, visits: Records, weight: Floats) -> float:
    number, hop, port = (
        np.concatenate([tasks[key], visits[key]]) for key in ("number", "hops", "port")
    )
    order = np.lexsort((hop, number))
    order = order[((tasks["fate"] == DELIVERED) & (weight > 0))[number[order]]]
    task, port = number[order], port[order]
    delay = network.delay[port].astype(np.int64)
    before = delay.cumsum() - delay
    before -= before[np.searchsorted(task, task)]
    slack = tasks["deadline"] - np.bincount(task, delay, len(tasks))
    can_arrive = (tasks["fate"] == DELIVERED) & (slack >= 0)
    hops = Hops(task, port, tasks["birth"][task] + before)
    hops = Hops(*(column[(can_arrive & np.isfinite(slack))[task]] for column in hops))
    contested = _contested(hops, network, tasks["size"], slack, 0)
    if _variables(contested, slack) > QUICK_VARIABLES:
        contested = _contested(hops, network, tasks["size"], slack, 1)
    limits.check(
        "--miss-limit: variables (use fewer --slots)", _variables(contested, slack), MAX_VARIABLES
    )
    missed = _solve(contested, network, tasks["size"], slack, weight)
    return missed + float(weight[~can_arrive].sum())


def _variables(hops: Hops, slack: Floats) -> float:
    return float(2 * (slack[hops.task] + 1).sum())


def _contested(hops: Hops, network: Network, size: Ints, slack: Floats, slots: int) -> Hops:
    """Those that could meet a queue of more than so many slots, if no task waited further back.

    Leaving out the others can only lower the limit.
    """
    kept = np.zeros(len(hops.task), bool)
    for port in np.unique(hops.port):
        own = np.flatnonzero(hops.port == port)
        slot, capacity = hops.earliest[own], network.capacity[port]
        surplus = np.cumsum(np.bincount(slot, size[hops.task[own]]) - capacity)
        backlog = surplus - np.minimum.accumulate(np.minimum(0, surplus))
        long_so_far = np.concatenate([[0], np.cumsum(backlog > slots * capacity)])
        end = np.minimum(slot + slack[hops.task[own]] + 1, len(backlog)).astype(int)
        kept[own] = long_so_far[end] > long_so_far[np.maximum(0, slot - 1)]
    return Hops(*(column[kept] for column in hops))


def _solve(hops: Hops, network: Network, size: Ints, slack: Floats, weight: Floats) -> float:
    """The weight that misses. A node is a hop of a task, and the slots that it has waited so far.

    There are two variables for each node: the share of the task that is sent, and that waits on.
    """
    if not len(hops.task):
        return 0.0
    widths = slack[hops.task].astype(np.int64) + 1
    hop = np.repeat(np.arange(len(widths)), widths)
    nodes = np.arange(len(hop))
    waited, task, port = nodes - (widths.cumsum() - widths)[hop], hops.task[hop], hops.port[hop]
    is_first = np.diff(hops.task, prepend=-1)[hop] != 0
    is_last = np.diff(hops.task, append=-1)[hop] != 0

    def ones(rows: Ints, columns: Ints) -> sparse.csr_array:
        return sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape=(len(nodes),) * 2)

    # What leaves a node has come from the hop before, or has waited there.
    sent = ones(nodes, nodes) - ones(nodes[~is_first], (nodes - widths[hop])[~is_first])
    kept = ones(nodes, nodes) - ones(nodes[waited > 0], nodes[waited > 0] - 1)
    cells, cell = np.unique(
        (hops.earliest[hop] + waited) * network.ports + port, return_inverse=True
    )
    slot, rate = cells // network.ports, network.capacity[cells % network.ports]
    carried = sparse.csr_array((size[task].astype(float), (cell, nodes)))
    solution = linprog(
        np.concatenate([-weight[task] * is_last, np.zeros(len(nodes))]),
        sparse.block_array([[sent, kept], [carried, None]]),
        np.concatenate(
            [is_first & (waited == 0), np.floor((slot + 1) * rate) - np.floor(slot * rate)]
        ),
    )
    if not solution.success:
        raise RunError(f"--miss-limit: the linear program failed: {solution.message}")
    return max(0.0, float(weight[np.unique(task)].sum() + solution.fun))
