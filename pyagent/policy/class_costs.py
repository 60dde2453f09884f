"""What a cost table may add for each class of traffic.

forwarding.py follows it in slotted timing, and the ns-3 module's CostTable in continuous timing.
"""

from typing import Any, NamedTuple

import numpy as np

from pyagent import wire
from pyagent.arrays import Floats, Ints, Records
from pyagent.jit import inline
from pyagent.policy.records import record


class ClassCosts(NamedTuple):
    """Each field is one number, one for each class, or an array [class, port]."""

    ahead: Floats | float = 0.0
    """For each slot's worth that the port holds of this class and of higher ones."""
    behind: Floats | float = 0.0
    """For each slot's worth of lower classes, which the packet would hold up."""
    urgency: Floats | float = 0.0
    """For the share of the packet's slack that the port's detour and the wait would use up."""
    late: Floats | float = 0.0
    """If they would use more than all of it; twice if the detour alone would."""
    shared: Floats | float = 1.0
    """A factor on the table's other terms, but for `u_turn`."""


CLASS_TERMS = record(singles=" ".join(ClassCosts._fields))
assert ClassCosts._fields == wire.CLASS_TERMS.names
_ONE = np.float32(1)


class ByClass(NamedTuple):
    terms: Records
    """[net, class, port] CLASS_TERMS"""
    loads: Ints
    """[net, port, class] the backlog, with the tasks that were given to the port in this slot."""
    least_delay: Ints
    """[router, destination]"""


@inline
def row_of(classes: ByClass | None, task: Any, port: int) -> Any:
    """In the table's `onward`."""
    if classes is None:
        return port
    return task["class"] * classes.terms.shape[2] + port


@inline
def shared_factor(classes: ByClass | None, task: Any, port: int) -> Any:
    if classes is None:
        return _ONE
    return classes.terms[task.net, task["class"], port].shared


@inline
def note_given(classes: ByClass | None, task: Any, port: int, packets: int) -> None:
    if classes is not None:
        classes.loads[task.net, port, task["class"]] += packets


@inline
def with_class_cost(
    cost: Any, classes: ByClass | None, task: Any, index: int, port: Any, state: Any
) -> Any:
    if classes is None:
        return cost
    terms, packets = classes.terms[task.net, task["class"], index], 0
    for higher in range(task["class"] + 1):
        packets += classes.loads[task.net, index, higher]
    ahead = np.float32(packets) * state.per_packet
    behind = np.float32(state.load - packets) * state.per_packet
    least = classes.least_delay[:, task.destination]
    detour = np.float32(port.delay + least[port.target] - least[port.origin])
    used = detour + np.floor(ahead + np.float32(1e-4))
    share = min(_ONE, used / max(task.slack, np.float32(1e-6)))
    lateness = np.float32(used > task.slack) + np.float32(detour > task.slack)
    own = terms.ahead * ahead + terms.behind * behind
    return cost + own + terms.urgency * share + terms.late * lateness
