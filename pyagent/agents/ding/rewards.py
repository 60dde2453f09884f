"""The default recipe's reward, found when the episodes are over.

A decision costs the slots until the task's next one, and a share of the harm to other tasks. A task
that waits makes the backlog longer until the port has caught up. Its place in a full buffer is one
that another task is refused, or has to go round.
"""

from typing import NamedTuple

import numpy as np

from pyagent.agents.ding.port_state import OVERFLOWS
from pyagent.agents.ding.recipe import DingRecipe
from pyagent.agents.ding.shared_network import FIXED
from pyagent.arrays import Array, Bools, Floats, Ints, Records
from pyagent.jit import kernel
from pyagent.policy.records import DELIVERED, NONE
from pyagent.scenario.network import Network

FADING = 0.9  # a slot: the longer a backlog lasts, the less of it is one task's doing


class Log(NamedTuple):
    """[decision, ...] in the order in which they were made."""

    tasks: Records
    slots: Ints
    rows: Floats
    """[decision, candidate, column]"""
    candidates: Ints
    """[decision, candidate] ports."""
    taken: Ints

    def of_taken(self, by_candidate: Array) -> Array:
        return np.asarray(by_candidate[np.arange(len(self.taken)), self.taken])


class History(NamedTuple):
    """What each observation of a batch of episodes held."""

    backlog: Ints
    """[slot, net, port] left by the slot before."""
    refused: Ints
    """[slot, net, router]"""
    used: Ints


class Outcomes(NamedTuple):
    """[decision]"""

    following: Ints
    """The same task's next decision, or NONE."""
    end: Ints
    """The slot of that, or of the task's delivery or drop; NONE if the episode was cut."""
    fate: Ints
    """NONE where the task went on."""


def outcomes(log: Log, finished: Records) -> Outcomes:
    found = Outcomes(*np.full((3, len(log.tasks)), NONE, np.int32))
    shape = [
        max(log.tasks[key].max(), finished[key].max(initial=0)) + 1 for key in ("net", "number")
    ]
    _link(log.tasks, log.slots, finished, np.full(shape, NONE, np.int32), found)
    return found


def costs(
    recipe: DingRecipe, network: Network, log: Log, history: History, outcome: Outcomes
) -> Floats:
    """[decision] minus its reward. Waiting and harm together cost at most as much as a drop."""
    drop, net, port = -recipe.penalty, log.tasks["net"], log.of_taken(log.candidates)
    is_full = (history.refused > 0) & (history.used + history.refused > network.buffer)
    waited = recipe.timed * np.maximum(0, outcome.end - log.slots - network.delay[port])
    # Of the slots that the backlog lasts, the first are the task's own wait.
    lasting = _harm_of_backlog(recipe, network, history, is_full)[log.slots + 1, net, port]
    harm = np.maximum(0, lasting - recipe.harm * waited)
    goes_on = outcome.fate == NONE
    harm += recipe.blame * drop * (goes_on & is_full[outcome.end, net, network.target[port]])
    own = np.where(goes_on | (outcome.fate == DELIVERED), np.minimum(drop, waited + harm), drop)

    # With the least delays, an output leaves out what remains of those: a hop costs its detour.
    travel = network.delay[port] if recipe.timed else 1
    travel = -log.of_taken(log.rows[:, :, FIXED]) if recipe.least_delays else travel
    kept_out = _costs_of_going_round(network, log, own + travel, history.used.shape)
    blamed = recipe.blame * goes_on * kept_out[log.slots, net, network.target[port]]
    return np.asarray(np.minimum(drop, own + blamed) + travel)


def _harm_of_backlog(
    recipe: DingRecipe, network: Network, history: History, is_full: Bools
) -> Floats:
    """[slot, net, port] what one more packet in the backlog costs, until that has gone."""
    at_origin = np.s_[:, :, network.origin]
    # A port's own buffer may be full while its router's is not.
    at_limit = history.backlog + network.capacity >= network.longest_queue
    causes_drop = is_full[at_origin] | (at_limit & (history.refused[at_origin] > 0))
    delay, blame = (
        np.float32(recipe.harm * recipe.timed),
        np.float32(recipe.blame * -recipe.penalty),
    )
    harm: Floats = (delay + blame * causes_drop) * (history.backlog > 0)
    _add_later_slots(harm.reshape(len(harm), -1))
    return harm


def _costs_of_going_round(
    network: Network, log: Log, paid: Floats, shape: tuple[int, ...]
) -> Floats:
    """[slot, net, router] the most that a task paid to go round the router when it was full."""
    fixed = log.rows[:, :, FIXED]
    is_shunned = (log.rows[:, :, OVERFLOWS] > 0) & (fixed >= log.of_taken(fixed)[:, None])
    is_shunned[np.arange(len(paid)), log.taken] = False
    decision, candidate = np.nonzero(is_shunned)
    router = network.target[log.candidates[decision, candidate]]
    found = np.zeros(shape, np.float32)
    np.maximum.at(found, (log.slots[decision], log.tasks["net"][decision], router), paid[decision])
    return found


@kernel
def _add_later_slots(harm: Floats) -> None:
    """[slot, port] to each value, add those that follow it without a break."""
    for slot in range(len(harm) - 2, -1, -1):
        for port in range(harm.shape[1]):
            if harm[slot, port]:
                harm[slot, port] += FADING * harm[slot + 1, port]


@kernel
def _link(tasks: Records, slots: Ints, finished: Records, last: Ints, found: Outcomes) -> None:
    for at, task in enumerate(tasks):
        before = last[task.net, task.number]
        if before != NONE:
            found.following[before], found.end[before] = at, slots[at]
        last[task.net, task.number] = at
    for ended in finished:
        before = last[ended.net, ended.number]
        if before != NONE:
            found.end[before], found.fate[before] = ended.slot, ended.fate
