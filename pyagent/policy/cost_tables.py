"""Tables of costs, to which a router adds its own queues as it forwards, as in CONGA and HULA.

forwarding.py follows them in slotted timing, and the ns-3 module's CostTable in continuous timing.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pyagent import wire
from pyagent.arrays import Floats, Records
from pyagent.errors import RunError
from pyagent.policy.answers import checked
from pyagent.policy.class_costs import CLASS_TERMS, ClassCosts
from pyagent.policy.records import record
from pyagent.scenario.model import Scenario

FAR = np.float32(1e30)
"""The cost of no path, and of a link that is down."""


class CostTable(NamedTuple):
    """A packet takes the port for which `onward` and the port's live terms add up to the least.

    Each term is one number, or one for each port. A port that is down is not taken.
    """

    onward: Floats
    """[port, destination] the cost of the whole way from this port; infinite to forbid it. With
    classes it may be [class, port, destination]."""
    backlog: Floats | float = 1.0
    """For each slot's worth of packets that the port holds."""
    wait: Floats | float = 0.0
    """For each slot that the packet would wait. In slotted timing these are whole slots."""
    recent: Floats | float = 0.0
    """For the share of its capacity that the port was given of late."""
    memory: Floats | float = 8.0
    """The slots over which `recent` is averaged."""
    u_turn: Floats | float = 1.0
    """For going back by the link that the packet came on. From three hops on it counts
    (hops - 2) squared times, so that no packet goes back and forth for long."""

    # Routers know of each other's tasks only in slotted timing, with news that is always fresh.
    # Elsewhere the terms below do nothing.
    crowding: Floats | float = 0.0
    """For the fourth power of the share of the next router's buffer that would be wanted when the
    task arrives, and as much again if that is more than all."""
    occupied: Floats | float = 0.0
    """The packets that `crowding` expects in that buffer, besides those sent there."""
    booking: Floats | float = 0.0
    """To a task that is one hop from this port: for each slot's worth of packets beyond `spare`
    that are expected to want the port when it arrives."""
    spare: Floats | float = 1.0
    clash: Floats | float = 0.0
    """To a task that would wait here: for each slot's worth that is booked for the next slot."""

    by_class: ClassCosts | None = None


_TERM_NAMES = CostTable._fields[1:-1]
TERMS = record(singles=" ".join(_TERM_NAMES))
LIVE_TERMS = len(wire.TERMS.names or ())
"""So many of the first apply in continuous timing."""
assert _TERM_NAMES[:LIVE_TERMS] == wire.TERMS.names


class CostTables(NamedTuple):
    """Those of a batch of networks."""

    onward: Floats
    """[net, row, destination] float32. There is a row for each port or, with `class_terms`, for
    each class and port. The rows may be longer than there are routers."""
    terms: Records
    """[net, port] TERMS"""
    class_terms: Records | None = None
    """[net, class, port] CLASS_TERMS"""

    @classmethod
    def of(cls, tables: Sequence[CostTable], scenario: Scenario) -> CostTables:
        """Raises RunError for an ill-formed table."""
        network = scenario.network
        shape = network.ports, network.routers
        by_class = any(table.by_class or np.ndim(table.onward) == 3 for table in tables)
        classes = len(scenario.traffic.classes) if by_class else 1
        if not classes:
            raise RunError("the router's table has costs by class, but there are no classes")
        onward = np.empty((len(tables), classes, *shape), np.float32)
        terms = np.empty((len(tables), network.ports), TERMS)
        for net, table in enumerate(tables):
            wanted = (classes,) * (np.ndim(table.onward) == 3) + shape
            onward[net] = np.minimum(checked(table.onward, wanted, "router"), FAR)
            _fill(terms[net], table, shape[:1])
        if not onward.min() > -FAR:
            raise RunError("the router's table has a cost onward that is NaN or minus infinity")
        if not terms["memory"].min() > 0:
            raise RunError("the router's table has a memory of 0")
        class_terms = np.empty((len(tables), classes, network.ports), CLASS_TERMS)
        for net, table in enumerate(tables if by_class else ()):
            _fill(class_terms[net].T, table.by_class or ClassCosts(), class_terms.shape[1:])
        rows = onward.reshape(len(tables), -1, network.routers)
        return cls(rows, terms, class_terms if by_class else None)

    def first(self, routers: int) -> CostTable:
        onward, terms = self.onward[0, :, :routers], self.terms[0]
        table = CostTable(onward, *(terms[name] for name in _TERM_NAMES))
        if self.class_terms is None:
            return table
        by_class = ClassCosts(*(self.class_terms[0][name] for name in ClassCosts._fields))
        return table._replace(onward=onward.reshape(-1, len(terms), routers), by_class=by_class)


def _fill(terms: Records, given: CostTable | ClassCosts, shape: tuple[int, ...]) -> None:
    """`terms` is transposed. A term may lack the last axes of `shape`."""
    for name in terms.dtype.names or ():
        term = getattr(given, name)
        terms[name] = checked(term, shape[: np.ndim(term)], f"router's '{name}'").T
        if not (terms[name].min() >= 0 and terms[name].max() < FAR):
            raise RunError(
                f"the router's table has a term that is negative, infinite or NaN: {name}"
            )
