"""What a router remembers of each class at each port: moving averages of the reports."""

from typing import Any, NamedTuple

import numpy as np

from pyagent.arrays import Floats, Records
from pyagent.jit import inline
from pyagent.policy.records import record
from pyagent.scenario.deadlines import classes_with_deadlines, senders
from pyagent.scenario.model import Scenario

CLASS_HISTORY = record(
    singles="fast_ahead ahead"  # slots' worth of packets of this class and the higher ones
    " behind"  # and of the lower ones
    " ahead_use"  # the share of the capacity that this class and the higher ones used
    " late",  # its packets that were dropped there as late, as a share of the capacity
    floats="total_sent total_late",
)
NO_DEADLINE_WEIGHT = 0.1  # of the lightest class that has one


class Needs(NamedTuple):
    """Each array is [class]."""

    weight: Floats
    """Relative to the mean."""
    weight_below: Floats
    """The mean weight of the lower classes, relative to its own."""
    slack: Floats
    """The median of its flows, in slots; infinite without a deadline."""


def class_needs(scenario: Scenario) -> Needs:
    """What a router may know of the classes. It says nothing of their traffic."""
    found, timed = senders(scenario), classes_with_deadlines(scenario)
    weight = np.array([each.weight for each in scenario.traffic.classes])
    if timed.any():
        weight[~timed] = NO_DEADLINE_WEIGHT * weight[timed].min()
    below = [weight[at + 1 :].mean() / own for at, own in enumerate(weight[:-1])]
    slacks = [(found.deadline - found.least_delay)[found.class_ == at] for at in range(len(weight))]
    slack = [np.median(each) if len(each) else np.inf for each in slacks]
    return Needs(weight / weight.mean(), np.array([*below, 0]), np.array(slack))


@inline
def remember_classes(
    history: Records, ports: Records, classes: Records, fast: Any, slow: Any, elapsed: int
) -> None:
    """`history` and `classes` are [port, class]. `fast` and `slow` are the averages' rates."""
    for index, port in enumerate(ports):
        waiting = ahead = use = 0.0
        for own in classes[index]:
            waiting += own.backlog / port.capacity
        for at, own in enumerate(classes[index]):
            mean = history[index, at]
            ahead += own.backlog / port.capacity
            use += (own.total_sent - mean.total_sent) / (elapsed * port.capacity)
            late = (own.total_late - mean.total_late) / (elapsed * port.capacity)
            mean.total_sent, mean.total_late = own.total_sent, own.total_late
            mean.fast_ahead += fast * (ahead - mean.fast_ahead)
            mean.ahead += slow * (ahead - mean.ahead)
            mean.behind += slow * (max(0.0, waiting - ahead) - mean.behind)
            mean.ahead_use += slow * (use - mean.ahead_use)
            mean.late += slow * (late - mean.late)
