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
from pyagent.policy.records import record
from pyagent.scenario.model import Network

FAR = np.float32(1e30)
"""The cost of no path, and of a link that is down."""


class CostTable(NamedTuple):
    """A packet takes the port for which `onward` and the port's live terms add up to the least.

    Every field but `onward` is one number, or one for each port. A port that is down is not taken.
    """

    onward: Floats
    """[port, destination] the cost of the whole way from this port; infinite to forbid it."""
    backlog: Floats | float = 1.0
    """For each slot's worth of packets that the port holds."""
    wait: Floats | float = 0.0
    """For each slot that the packet would wait. In slotted timing these are whole slots."""
    recent: Floats | float = 0.0
    """For the share of its capacity that the port was given of late."""
    memory: Floats | float = 8.0
    """The slots over which `recent` is averaged."""
    u_turn: Floats | float = 1.0
    """For going back by the link that the packet came on."""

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


TERMS = record(singles=" ".join(CostTable._fields[1:]))
LIVE_TERMS = len(wire.TERMS.names or ())
"""So many of the first apply in continuous timing."""
assert CostTable._fields[1:][:LIVE_TERMS] == wire.TERMS.names


class CostTables(NamedTuple):
    """Those of a batch of networks."""

    onward: Floats
    """[net, port, destination] float32. The rows may be longer than there are routers."""
    terms: Records
    """[net, port] TERMS"""

    @classmethod
    def of(cls, tables: Sequence[CostTable], network: Network) -> "CostTables":
        """Raises RunError for an ill-formed table."""
        shape = network.ports, network.routers
        onward = np.stack([checked(table.onward, shape, "router") for table in tables])
        if not onward.min() > -FAR:
            raise RunError("the router's table has a cost onward that is NaN or minus infinity")
        terms = np.empty((len(tables), network.ports), TERMS)
        for row, table in zip(terms, tables, strict=True):
            for name in CostTable._fields[1:]:
                term = getattr(table, name)
                row[name] = checked(term, shape[: min(1, np.ndim(term))], f"router's '{name}'")
        numbers = terms.view(np.float32)
        if not (numbers.min() >= 0 and numbers.max() < FAR and terms["memory"].min() > 0):
            raise RunError(
                "the router's table has a term that is negative, infinite or NaN, or a memory of 0"
            )
        return cls(np.minimum(onward, FAR).astype(np.float32, copy=False), terms)

    def first(self, routers: int) -> CostTable:
        terms = self.terms[0]
        return CostTable(self.onward[0, :, :routers], *(terms[n] for n in CostTable._fields[1:]))
