"""Rewards for a batch of finished episodes. A transition leads to its port's next choice."""

from typing import NamedTuple

import numpy as np

from pyagent.arrays import Floats, Ints, Records
from pyagent.policy.records import DELIVERED, NONE

MOST_SURPRISE = 6  # slots by which a true latency may count as above the estimate


class Log(NamedTuple):
    """[choice, ...] in the order in which they were made."""

    net: Ints
    port: Ints
    slot: Ints
    queues: Records
    classes: Ints
    states: Floats
    columns: Ints
    tried: Ints
    """The input picked first, whose queue may have been empty."""
    served: Ints

    def served_queues(self) -> Records:
        places: Ints = np.arange(len(self.served)) * self.queues.shape[1] + self.served
        return self.queues.take(places)


def next_choices(log: Log) -> Ints:
    """[choice] the same port's next one in its episode, or NONE."""
    order = np.lexsort((log.port, log.net))
    following = np.full(len(order), NONE)
    same = (np.diff(log.net[order]) == 0) & (np.diff(log.port[order]) == 0)
    following[order[:-1][same]] = order[1:][same]
    return following


def estimate_gaps(log: Log, routers: Ints) -> Floats:
    """The paper's multi-agent reward, summed over the ports of a router in a slot.

    For a port: the sent packet's estimated latency, less the largest estimate left in its queues.
    """
    served = log.served_queues()
    left = log.queues["estimate"].copy()
    left[np.arange(len(left)), log.served] *= served["worst"] != served["head"]
    gaps = served["head_estimate"] - left.max(axis=1)
    keys = np.column_stack([log.net, log.slot, routers])
    agent = np.unique(keys, axis=0, return_inverse=True)[1].ravel()
    return np.asarray(np.bincount(agent, gaps)[agent], float)


def latency_rises(log: Log, finished: Records, following: Ints) -> Floats:
    """The single agent's reward: minus the true maximum latency's rise until the next choice."""
    delivered = finished.compress(finished["fate"] == DELIVERED)
    largest = np.zeros(
        (log.net.max() + 1, max(log.slot.max(), finished["slot"].max(initial=0)) + 1)
    )
    delivered = delivered[delivered["net"] < len(largest)]
    np.maximum.at(largest, (delivered["net"], delivered["slot"]), delivered["latency"])
    largest = np.maximum.accumulate(largest, axis=1)
    until = np.where(following == NONE, -1, log.slot[following])
    return np.asarray(largest[log.net, log.slot] - largest[log.net, until])


def hindsight_gaps(log: Log, finished: Records, weight: float) -> Floats:
    """The default recipe's: the served queue's largest estimate less the port's, and hindsight.

    That is `weight` times what the queue's worst task really took beyond its estimate. So among
    equally urgent queues, the one whose packets will be held up further on is worth more.
    """
    served = log.served_queues()
    delivered = finished.compress(finished["fate"] == DELIVERED)
    nets = max(log.net.max(), delivered["net"].max(initial=0)) + 1
    latency = np.zeros((nets, max(served["worst"].max(), delivered["number"].max(initial=0)) + 1))
    latency[delivered["net"], delivered["number"]] = delivered["latency"]
    surprise = np.clip(latency[log.net, served["worst"]] - served["estimate"], 0, MOST_SURPRISE)
    return np.asarray(
        np.maximum(served["estimate"] - log.queues["estimate"].max(axis=1), -4) + weight * surprise
    )


def older_queues(log: Log) -> Floats:
    """How many queues with an older worst task were passed over. Ports that agree on ties help."""
    older = log.queues["worst"] < log.served_queues()["worst"][:, None]
    return np.asarray((older & (log.queues["packets"] > 0)).sum(axis=1).clip(max=3), float)
