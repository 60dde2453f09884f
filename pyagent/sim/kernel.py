"""The slotted model's three steps: Arrive, Route and Send. docs/model.md is the specification.

This is the mock, and also the mirror that every report from ns-3 is checked against. A port keeps
one list of tasks, in the order in which they joined or by their ranks. An input's queue, or a
class's, is its part of that list.
"""

from typing import Any

from pyagent.arrays import Ints, Records
from pyagent.jit import inline, kernel
from pyagent.policy.ports import leads_on
from pyagent.policy.records import (
    BUFFER_FULL,
    DELIVERED,
    HOP_LIMIT,
    LATE,
    LINK_DOWN,
    NO_ROUTE,
    NONE,
    OSPF,
    UNROUTED,
    Ask,
)
from pyagent.sim import class_queues
from pyagent.sim.class_queues import queue_of
from pyagent.sim.state import ClassState, State

# Values of State.due for a task that is not on a link.
HELD = 2**31 - 1
GONE = -1


@kernel
def advance(state: State, births: Records, until: int) -> None:
    """Finish this slot's Send, and do the next slot's Arrive.

    Before slot `until`, go on with OSPF for as long as there is work.
    """
    clock = state.clock[0]
    while True:
        send(state)
        begin_slot(state, births)
        if clock.slot >= until or has_drained(clock):
            return
        _begin_sending(state)
        for index in range(clock.waiting):
            _enqueue(state, state.tasks[state.waiting[index].handle], OSPF)


@inline
def begin_slot(state: State, births: Records) -> None:
    """The next slot's Arrive, once every port has sent what it can."""
    state.clock[0].slot += 1
    take_samples(state, state.clock[0].slot)
    _change_links(state)
    _drop_late(state, state.classes)
    _arrive(state, births)


@inline
def take_samples(state: State, slot: int) -> None:
    """Those that are due by this slot."""
    clock = state.clock[0]
    while clock.next_sample < len(state.samples) and state.sample_slots[clock.next_sample] <= slot:
        for ports in state.ports:
            for index, totals in enumerate(state.samples[clock.next_sample]):
                totals.sent += ports[index].total_sent
                totals.waited += ports[index].total_waited
        clock.next_sample += 1


@inline
def has_drained(clock: Any) -> bool:
    return bool(clock.live == 0 and clock.slot + 1 >= clock.count_until)


@inline
def send(state: State) -> None:
    """Finish this slot's Send, without asking a scheduler."""
    for net in range(state.ports.shape[0]):
        for index in range(state.ports.shape[1]):
            port = state.ports[net, index]
            while _has_next_task(state, port):
                _start(state, port, class_queues.fair_class(state.classes, state.tasks, port))


@kernel
def route(state: State, next_hops: Ints) -> int:
    """Queue each waiting task. Returns NONE, or the first choice that is no neighbour."""
    clock = state.clock[0]
    for index, hop in enumerate(next_hops):
        named = 0 <= hop < state.routers.shape[1]
        if named and state.port_between[state.waiting[index].router, hop] == NONE:
            return index
        if not named and hop != NO_ROUTE and (hop != OSPF or state.ospf.size == 0):
            return index
    clock.finished = 0
    _begin_sending(state)
    for index, hop in enumerate(next_hops):
        _enqueue(state, state.tasks[state.waiting[index].handle], hop)
    return NONE


@kernel
def find_choices(state: State, asked: int) -> int:
    """Send until each port is done or has a choice of queues. Returns how many have one."""
    count = 0
    for net in range(state.ports.shape[0]):
        for index in range(state.ports.shape[1]):
            if _send_until_choice(state, state.ports[net, index], asked):
                state.contested[count, 0], state.contested[count, 1] = net, index
                count += 1
    state.clock[0].contested = count
    return count


@kernel
def serve(state: State, inputs: Ints, asked: int) -> int:
    """Start the head of the given input at each contested port, then as find_choices."""
    count = 0
    for choice, chosen in enumerate(inputs):
        net, index = state.contested[choice, 0], state.contested[choice, 1]
        port = state.ports[net, index]
        _start(state, port, chosen)
        if _send_until_choice(state, port, asked):
            state.contested[count, 0], state.contested[count, 1] = net, index
            count += 1
    state.clock[0].contested = count
    return count


@kernel
def count_by_destination(state: State, held: Ints) -> None:
    """Add the packets in the port queues to `held` [net, router, destination]."""
    for net in range(state.ports.shape[0]):
        for port in state.ports[net]:
            if port.sending != NONE:
                task = state.tasks[port.sending]
                held[net, port.origin, task.destination] += task.unsent
            handle = port.first
            while handle != NONE:
                task = state.tasks[handle]
                held[net, port.origin, task.destination] += task.unsent
                handle = task.behind


@inline
def _arrive(state: State, births: Records) -> None:
    clock = state.clock[0]
    clock.waiting = 0
    slot, kept = clock.slot, 0
    for handle in state.live[: clock.live]:
        if state.due[handle] == slot:
            task = state.tasks[handle]
            port = state.ports[task.net, task.port]
            task.router, task.input = port.target, port.far_input
            task.hops += 1
            _admit(state, task)
        kept = _keep(state, handle, kept)
    while clock.next_birth < len(births) and births[clock.next_birth].slot == slot:
        task = _new_task(state, births[clock.next_birth])
        clock.next_birth += 1
        _admit(state, task)
        kept = _keep(state, task.handle, kept)
    clock.live = kept


@inline
def _keep(state: State, handle: int, kept: int) -> int:
    """Compact the list of live tasks."""
    if state.due[handle] != GONE:
        state.live[kept] = handle
        return kept + 1
    clock = state.clock[0]
    state.free[clock.free] = handle
    clock.free += 1
    return kept


@inline
def _new_task(state: State, birth: Any) -> Any:
    clock = state.clock[0]
    if clock.free:
        clock.free -= 1
        handle = state.free[clock.free]
    else:
        handle = clock.handles
        clock.handles += 1
    task = state.tasks[handle]
    task.birth, task.net, task.source = birth.slot, birth.net, birth.source
    task.destination, task.size, task.flowlet = birth.destination, birth.size, birth.flowlet
    task.handle, task.router, task.hops, task.input = handle, task.source, 0, 0
    task.number, task.port = state.numbers[task.net], NONE
    class_queues.note_birth(state.classes, task, birth)
    state.numbers[task.net] += 1
    router = state.routers[task.net, task.source]
    router.born += task.size
    router.total_born += task.size
    if clock.slot >= clock.count_from:
        router.generated += task.size
    return task


@inline
def _admit(state: State, task: Any) -> None:
    clock = state.clock[0]
    router = state.routers[task.net, task.router]
    if task.router == task.destination:
        _finish(state, task, DELIVERED)
    elif task.hops >= clock.hop_limit:
        _finish(state, task, HOP_LIMIT)
    elif router.used + task.size > router.buffer:
        router.refused += task.size
        router.total_refused += task.size
        _finish(state, task, BUFFER_FULL)
    else:
        router.used += task.size
        state.due[task.handle] = HELD
        class_queues.note_arrival(state.classes, task, clock.slot)
        state.waiting[clock.waiting] = task
        clock.waiting += 1


@inline
def _finish(state: State, task: Any, fate: int) -> None:
    clock = state.clock[0]
    event = state.finished[clock.finished]
    clock.finished += 1
    event.net, event.number, event.handle = task.net, task.number, task.handle
    event.source, event.destination, event.size = task.source, task.destination, task.size
    event.birth, event.hops, event.router = task.birth, task.hops, task.router
    event.flowlet, event.port = task.flowlet, task.port
    event["class"], event.deadline = task["class"], task.deadline
    event.slot, event.fate, event.latency = clock.slot, fate, clock.slot - task.birth
    state.due[task.handle] = GONE
    if fate != DELIVERED:
        state.routers[task.net, task.router].dropped += task.size


@inline
def _enqueue(state: State, task: Any, hop: int) -> None:
    if hop == OSPF:
        index = state.ospf[task.net if len(state.ospf) > 1 else 0, task.router, task.destination]
    else:
        index = NONE if hop == NO_ROUTE else state.port_between[task.router, hop]
    port, router = state.ports[task.net, max(index, 0)], state.routers[task.net, task.router]
    fate, slot, task.port = NONE, state.clock[0].slot, index
    if index == NONE or not leads_on(port, task.destination):
        fate = UNROUTED
    elif not port.up:
        fate = LINK_DOWN
    elif class_queues.is_dropped_late(state.classes, task, port, slot):
        fate = LATE
        class_queues.note_late(state.classes, task, False)
    elif task.size > port.buffer - port.backlog:
        fate = BUFFER_FULL
        router.refused += task.size
        router.total_refused += task.size
    if fate != NONE:
        router.used -= task.size
        _finish(state, task, fate)
        return
    ahead = class_queues.task_ahead(state.classes, state.tasks, port, task, slot)
    if ahead == NONE:
        task.behind, port.first = port.first, task.handle
    else:
        task.behind, state.tasks[ahead].behind = state.tasks[ahead].behind, task.handle
    if task.behind == NONE:
        port.last = task.handle
    task.unsent = task.size
    port.backlog += task.size


@inline
def _unlink(state: State, port: Any, ahead: int, task: Any) -> None:
    if ahead == NONE:
        port.first = task.behind
    else:
        state.tasks[ahead].behind = task.behind
    if task.behind == NONE:
        port.last = ahead


@inline
def _drop_late(state: State, classes: ClassState | None) -> None:
    """In task order. One that has begun to leave is not dropped."""
    if classes is None:
        return
    clock = state.clock[0]
    for handle in state.live[: clock.live if classes.drop_late else 0]:
        if state.due[handle] != HELD:
            continue
        task = state.tasks[handle]
        port = state.ports[task.net, task.port]
        if port.sending != handle and clock.slot > class_queues.last_start(classes, task, port):
            ahead, other = NONE, port.first
            while other != handle:
                ahead, other = other, state.tasks[other].behind
            _unlink(state, port, ahead, task)
            port.backlog -= task.size
            state.routers[task.net, task.router].used -= task.size
            class_queues.note_late(classes, task, True)
            _finish(state, task, LATE)


@inline
def _begin_sending(state: State) -> None:
    clock = state.clock[0]
    clock.started = 0
    for net in range(state.ports.shape[0]):
        for port in state.ports[net]:
            port.sent = 0
            port.total_waited += port.backlog
            # The capacity; or where that is not whole, one of the whole numbers beside it.
            port.room = int((clock.slot + 1) * port.capacity) - int(clock.slot * port.capacity)
        for router in state.routers[net]:
            router.born = router.dropped = router.refused = 0


@inline
def _has_next_task(state: State, port: Any) -> bool:
    """Send what the slot allows of the task in progress; say whether another may start."""
    if port.sending != NONE:
        clock = state.clock[0]
        task = state.tasks[port.sending]
        packets = min(task.unsent, port.room)
        task.unsent -= packets
        port.backlog -= packets
        port.sent += packets
        port.total_sent += packets
        port.room -= packets
        class_queues.note_sent(state.classes, task, packets)
        state.routers[task.net, task.router].used -= packets
        if clock.count_from <= clock.slot < clock.count_until:
            port.carried += packets
        if task.unsent == 0:
            state.due[port.sending] = clock.slot + port.delay
            port.sending = NONE
    return bool(port.first != NONE and port.room > 0)


@inline
def _start(state: State, port: Any, chosen: int) -> None:
    """Begin to send the head of the `chosen` queue, or with NONE the first task in the list."""
    ahead, handle = NONE, port.first
    while chosen != NONE and queue_of(state.classes, state.tasks[handle]) != chosen:
        ahead, handle = handle, state.tasks[handle].behind
    task = state.tasks[handle]
    _unlink(state, port, ahead, task)
    port.sending, port.served = handle, queue_of(state.classes, task)
    clock = state.clock[0]
    state.started[clock.started] = task.number
    clock.started += 1


@inline
def _send_until_choice(state: State, port: Any, asked: int) -> bool:
    while _has_next_task(state, port):
        if asked == Ask.ALWAYS.value:
            return True
        if asked == Ask.WHEN_SEVERAL.value or port.backlog > port.room:
            head = state.tasks[port.first]
            handle = head.behind
            while handle != NONE:
                if queue_of(state.classes, state.tasks[handle]) != queue_of(state.classes, head):
                    return True
                handle = state.tasks[handle].behind
        _start(state, port, NONE)
    return False


@inline
def _change_links(state: State) -> None:
    clock = state.clock[0]
    while clock.next_change < len(state.changes):
        change = state.changes[clock.next_change]
        if change.slot > clock.slot:
            return
        clock.next_change += 1
        net, link, up = change.net, change.link, change.up
        for index in range(2 * link, 2 * link + 2):
            port = state.ports[net, index]
            port.up = up
            if not up:
                class_queues.note_emptied(state.classes, net, index)
                state.routers[net, port.origin].used -= port.backlog
                port.backlog, port.first, port.sending = 0, NONE, NONE
        for handle in state.live[: 0 if up else clock.live]:
            task = state.tasks[handle]
            if state.due[handle] != GONE and task.net == net and task.port // 2 == link:
                _finish(state, task, LINK_DOWN)
