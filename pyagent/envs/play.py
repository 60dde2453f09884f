"""The kernel of the decision environments. Each network plays on to its agent's next decision.

A slot goes through the phases below. The kernel leaves a network to Python in ROUTING or in SENT
where it cannot go on alone: to ask a partner policy, to draw more traffic, or to speak with ns-3.
"""

from typing import Any, NamedTuple

import numpy as np

from pyagent.arrays import Array, Floats, Ints, Records
from pyagent.envs import features
from pyagent.envs.features import DROP_PENALTY, INVALID_PENALTY, Surroundings
from pyagent.jit import inline, kernel
from pyagent.policy.records import DELIVERED, NONE, OSPF, Ask, record
from pyagent.shelf import Shelf
from pyagent.sim import kernel as model
from pyagent.sim.queues import describe_port
from pyagent.sim.state import State

ARRIVED, ROUTING, ROUTED, SCHEDULING, SENT, OVER = range(6)
BY_AGENT, BY_SIMULATOR, BY_PARTNER = range(3)  # who routes
_ASKED = Ask.WHEN_IT_MATTERS.value

PROGRESS = record(
    "phase slot"
    " left"  # decisions, in this phase
    " is_last"  # whether the episode ends with this slot's Arrive
    " has_acted is_shown"  # in this step
    " was_scheduled"  # in this slot
    " first_attended_slot",
    # Of the tasks that finished in this step. Misses count by their class's weight.
    floats="delivered dropped latency misses",
)
AGENT = record(
    "decision last"  # the first and the last of its decisions: places in the phase's list
    " number"  # of the task that it is to route, or NONE
    " router port"  # where it is to decide; NONE where it is idle, and the port's as it routes
    " action valid",  # what it last took, and whether it had asked for that
    floats="cost",
)


class Roles(NamedTuple):
    routing: int
    schedules: bool
    scheduling_offset: int
    """Where a scheduling decision's features begin."""


class Episode(NamedTuple):
    roles: Roles
    state: State
    """Of a batch of one."""
    births: Records
    around: Surroundings
    least_delay: Ints
    class_weights: Floats
    progress: Records
    """[1] PROGRESS"""
    agents: Records
    """[1 or router] AGENT"""
    queues: Records
    """[agent, queue] QUEUE: those that it is to choose among."""
    following: Ints
    """[decision] its agent's next one, or NONE."""
    next_hops: Ints
    picks: Ints


@kernel
def step(
    episodes: Shelf[Episode],
    actions: Ints,
    observations: Floats,
    masks: Array,
    rewards: Floats,
    waiting: Ints,
) -> int:
    """Take `actions`, if there are any, and fill the zeroed rows of each network that gets on.

    The arrays have a row for each agent of each network. Returns how many networks are left to
    Python, which are listed in `waiting`. Then call it again, with no actions.
    """
    count = 0
    for net in range(len(waiting)):
        progress, first = episodes[net].progress[0], net * len(episodes[net].agents)
        if len(actions):
            _act(episodes[net], actions[first:], rewards[first:])
        if progress.is_shown:
            continue
        if progress.left == 0:
            _play_on(episodes, net)
        if progress.left or progress.phase == OVER:
            _show(episodes[net], observations[first:], masks[first:], rewards[first:])
        else:
            waiting[count] = net
            count += 1
    return count


@kernel
def gather(episodes: Shelf[Episode], tasks: Records, ports: Records, queues: Records) -> None:
    """Fill zeroed [net, agent, ...] with the records behind each agent's decision."""
    for net in range(len(tasks)):
        episode = episodes[net]
        layout = episode.around.layout
        for index, agent in enumerate(episode.agents):
            if agent.decision == NONE:
                continue
            for action in range(layout.degree[agent.router]):
                port = layout.router_ports[agent.router, action]
                ports[net, index, action] = episode.around.ports[port]
            if agent.port == NONE:
                tasks[net, index] = episode.state.waiting[agent.decision]
            for queue in range(queues.shape[2] * (agent.port != NONE)):
                queues[net, index, queue] = episode.queues[index, queue]


@inline
def _act(episode: Episode, actions: Ints, rewards: Floats) -> None:
    progress, around = episode.progress[0], episode.around
    if progress.has_acted:
        progress.delivered = progress.dropped = progress.latency = progress.misses = 0
    # One that has just been reset has shown no decision yet.
    progress.has_acted, progress.is_shown = progress.is_shown, False
    for index, agent in enumerate(episode.agents):
        at = agent.decision
        if at == NONE:
            agent.action, agent.valid, agent.cost = 0, True, 0
            continue
        if progress.phase == ROUTING:
            task = episode.state.waiting[at]
            agent.action, agent.valid = features.resolve_route(around, task, actions[index])
            detour, wait = features.delays(around, task, agent.action)
            agent.cost = detour + wait
            episode.next_hops[at] = features.commit_route(around, task, agent.action, True)
        else:
            queues = episode.queues[index]
            agent.action, agent.valid = features.resolve_choice(queues, actions[index])
            agent.cost = features.choice_cost(around.layout.sizes, queues, agent.action)
            episode.picks[at] = agent.action
        rewards[index] -= agent.cost + INVALID_PENALTY * (not agent.valid)
        agent.decision = episode.following[at]
        progress.left -= 1


@kernel
def _play_on(episodes: Shelf[Episode], net: int) -> None:
    """Until an agent has a decision, the episode is over, or Python is needed."""
    episode = episodes[net]
    progress, state, roles = episode.progress[0], episode.state, episode.roles
    clock = state.clock[0]
    while progress.left == 0 and progress.phase != OVER:
        if progress.phase == ARRIVED:
            _begin_slot(episode)
        elif progress.phase == ROUTING:
            if roles.routing == BY_PARTNER:
                return
            model.route(state, episode.next_hops[: clock.waiting])
            progress.phase = ROUTED
        elif progress.phase == ROUTED:
            _list_choices(episode, model.find_choices(state, _ASKED) if roles.schedules else 0)
        elif progress.phase == SCHEDULING:
            progress.was_scheduled = True
            _list_choices(episode, model.serve(state, episode.picks[: clock.contested], _ASKED))
        elif clock.slot + 1 < progress.first_attended_slot:
            if not roles.schedules:
                model.send(state)
            model.begin_slot(state, episode.births)
            progress.phase, progress.is_last = ARRIVED, model.has_drained(clock)
        else:
            return


@inline
def _begin_slot(episode: Episode) -> None:
    progress, state = episode.progress[0], episode.state
    clock = state.clock[0]
    for task in state.finished[: clock.finished]:
        if task.fate == DELIVERED:
            progress.delivered += 1
            progress.latency += task.latency
        else:
            progress.dropped += 1
        if task.fate != DELIVERED or task.latency > task.deadline:
            progress.misses += episode.class_weights[task["class"]]
    progress.slot, progress.was_scheduled = clock.slot, False
    progress.phase = OVER if progress.is_last else ROUTING
    if episode.roles.routing == BY_SIMULATOR:
        episode.next_hops[: clock.waiting] = OSPF
    elif episode.roles.routing == BY_AGENT and not progress.is_last:
        episode.around.routed[:] = 0
        episode.around.coming[:] = 0
        for at in range(clock.waiting):
            _ask(episode, at, state.waiting[at].router)


@inline
def _list_choices(episode: Episode, count: int) -> None:
    episode.progress[0].phase = SCHEDULING if count else SENT
    for at in range(count):
        _ask(episode, at, episode.around.ports[episode.state.contested[at, 1]].origin)


@inline
def _ask(episode: Episode, at: int, router: int) -> None:
    agent = episode.agents[router if len(episode.agents) > 1 else 0]
    if agent.decision == NONE:
        agent.decision = at
    else:
        episode.following[agent.last] = at
    agent.last, episode.following[at] = at, NONE
    episode.progress[0].left += 1


@inline
def _show(episode: Episode, observations: Floats, masks: Array, rewards: Floats) -> None:
    progress = episode.progress[0]
    progress.is_shown = True
    for index, agent in enumerate(episode.agents):
        if progress.has_acted:
            rewards[index] -= DROP_PENALTY * progress.misses
        agent.number = agent.router = agent.port = NONE
        mask = masks[index]
        if agent.decision != NONE and progress.phase == ROUTING:
            task = episode.state.waiting[agent.decision]
            agent.number, agent.router = task.number, task.router
            features.describe_route(episode.around, task, observations[index], mask)
        elif agent.decision != NONE:
            _show_choice(episode, agent, episode.queues[index], observations[index], mask)
        valid = 0
        for each in mask:
            valid |= each
        mask[0] |= not valid  # a learner needs one action to draw


@inline
def _show_choice(
    episode: Episode, agent: Any, queues: Records, observation: Floats, mask: Array
) -> None:
    agent.port = episode.state.contested[agent.decision, 1]
    port = episode.around.ports[agent.port]
    agent.router = port.origin
    queues.view(np.uint8)[:] = 0
    describe_port(episode.state, port, episode.least_delay, queues)
    own = observation[episode.roles.scheduling_offset :]
    features.describe_choice(
        episode.around.layout.sizes, agent.port, port.capacity, queues, own, mask
    )
