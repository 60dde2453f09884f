"""With classes, a choice is rewarded by real misses: those of the tasks that then left its port."""

import numpy as np

from pyagent.agents.kwon.rewards import Log
from pyagent.arrays import Array, Floats, Ints, Records
from pyagent.policy.records import DELIVERED, NONE
from pyagent.scenario.network import Network


def miss_rewards(
    log: Log, arrived: Records, finished: Records, weights: Floats, network: Network, gap: int
) -> Floats:
    """[choice] minus the weights of the tasks that missed, at this port or any later.

    `arrived` is FINISHED, with a row each time that a task reached a router and went on. A task
    counts for the choice that served it. One that left unasked, or was dropped, counts for the
    port's latest choice, if that was at most `gap` slots before.
    """
    missed = finished[
        (finished["fate"] != DELIVERED) | (finished["latency"] > finished["deadline"])
    ]
    earlier = arrived[np.isin(_task_keys(arrived), _task_keys(missed))]
    visits = np.concatenate([earlier, missed[missed["port"] != NONE]])
    port = visits["port"]
    # One that was dropped at the start of a slot had its last chance in the slot before.
    has_crossed = visits["router"] == network.target[port]
    slot = visits["slot"] - np.where(has_crossed, network.delay[port], 1)

    places = log.net.astype(np.int64) * network.ports + log.port
    place = visits["net"].astype(np.int64) * network.ports + port
    heads = log.served_queues()["head"]
    served = _latest(places << 32 | heads, place << 32 | visits["number"], 0)
    latest = _latest(places << 32 | log.slot, place << 32 | np.maximum(0, slot), gap)
    choice = np.where(served == NONE, latest, served)
    counted = choice != NONE
    return np.asarray(-np.bincount(choice[counted], weights[visits["class"][counted]], len(places)))


def _task_keys(tasks: Records) -> Ints:
    return np.asarray(tasks["net"].astype(np.int64) << 32 | tasks["number"])


def _latest(keys: Array, wanted: Array, within: int) -> Ints:
    """[wanted] the last choice whose key is this one, or at most `within` below it; or NONE."""
    order = np.argsort(keys, kind="stable")
    found = order[np.searchsorted(keys[order], wanted, side="right") - 1]
    below = wanted - keys[found]
    return np.where((below >= 0) & (below <= within), found, NONE)
