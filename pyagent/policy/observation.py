"""What a policy sees."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pyagent.arrays import Bools, Ints, Records


class Observation(NamedTuple):
    """A batch of networks after a slot's Arrive.

    The arrays are read-only views, good until the next step. records.py lists their fields.
    """

    slot: int
    tasks: Records
    """[task] TASK: those that need a next hop, each network's in task order."""
    finished: Records
    """[task] FINISHED: those delivered or dropped since the last observation."""
    ports: Records
    """[net, port] PORT, as it is now: for a router's own ports."""
    routers: Records
    """[net, router] ROUTER, as it is now: for the router itself."""
    known_ports: Records
    """`ports` as other routers know them, `control_delay` slots late."""
    known_routers: Records
    converged_up: Bools
    """[net, port] the links that were up when OSPF last converged."""
    convergences: int
    """How often `converged_up` has changed."""
    held: Callable[[], Ints]
    """Returns [net, router, destination] packets now in the port queues."""
    port_classes: Records | None = None
    """[net, port, class] PORT_CLASS; None without classes."""
    known_port_classes: Records | None = None

    def of_network(self, net: int) -> Observation:
        """A batch of this network alone. Its tasks keep their `net`."""
        if len(self.ports) == 1:
            return self
        one = slice(net, net + 1)
        return Observation(
            self.slot,
            self.tasks[self.tasks["net"] == net],
            self.finished[self.finished["net"] == net],
            self.ports[one],
            self.routers[one],
            self.known_ports[one],
            self.known_routers[one],
            self.converged_up[one],
            self.convergences,
            lambda: self.held()[one],
            None if self.port_classes is None else self.port_classes[one],
            None if self.known_port_classes is None else self.known_port_classes[one],
        )


def by_network(observation: Observation) -> Ints:
    """An order of the tasks in which each network's come together, still in task order."""
    if len(observation.ports) == 1:
        return np.arange(len(observation.tasks))
    return np.argsort(observation.tasks["net"].astype(np.int16), kind="stable")


class Choices(NamedTuple):
    """The ports that must now pick one of several queues."""

    observation: Observation
    net: Ints
    """[choice]"""
    port: Ints
    """[choice]"""
    queues: Records
    """[choice, queue] QUEUE; `packets` is 0 where one is empty. There is a queue for each class or,
    without classes, for each input. Input 0 is local traffic."""
