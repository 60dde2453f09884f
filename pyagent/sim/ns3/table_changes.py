"""Tell ns-3 of a router's tables, and of each only what differs from the last."""

import numpy as np

from pyagent import wire
from pyagent.arrays import Floats, Ints
from pyagent.jit import kernel
from pyagent.policy import Split, Table
from pyagent.policy.cost_tables import LIVE_TERMS, CostTables
from pyagent.policy.routers import checked_weights
from pyagent.scenario.model import Network
from pyagent.sim.ns3.program import Report


class TableChanges:
    def __init__(self, network: Network, seed: int) -> None:
        self._network, self._seed = network, seed
        self._settings: dict[str, int] = {}
        self._last_table: Table | None = None
        self._sent: Floats = np.empty(0, np.float32)
        self._sent_terms = b""

    def to(self, table: Table | CostTables) -> Report:
        """The part of an action that puts this table in force."""
        if table is self._last_table:
            return {}
        if isinstance(table, CostTables):
            self._last_table = None
            return self._to_costs(table)
        self._last_table = table
        return self._to_weights(table)

    def _to_weights(self, table: Table) -> Report:
        weights = checked_weights(table, self._network)
        action = self._set_up(by_source=weights.ndim == 3, split=table.split, has_costs=False)
        if action:
            self._sent = np.zeros(weights.size, np.float32)
        weights = weights.ravel()
        if len(cells := np.flatnonzero(weights != self._sent)):
            self._sent[cells] = changed = weights[cells]
            action |= {"cells": cells.astype(np.int32), "weights": changed}
        return action

    def _to_costs(self, tables: CostTables) -> Report:
        network, terms = self._network, tables.terms[0]
        action = self._set_up(by_source=False, split=Split.FLOWLET, has_costs=True)
        if action:
            self._sent = np.full((network.ports, network.routers), np.nan, np.float32)
        ports = np.empty(network.ports, np.int32)
        if count := _copy_changed_rows(tables.onward[0], self._sent, ports):
            action |= {"onward_ports": ports[:count], "onward": self._sent[ports[:count]]}
        live = terms.view(np.float32).reshape(network.ports, -1)[:, :LIVE_TERMS]
        if (content := live.tobytes()) != self._sent_terms:
            self._sent_terms, action["terms"] = content, live
        return action

    def _set_up(self, **settings: int) -> Report:
        if settings == self._settings:
            return {}
        self._settings = settings
        return {"table": wire.box(wire.TABLE, salt=self._seed, **settings)}


@kernel
def _copy_changed_rows(table: Floats, sent: Floats, ports: Ints) -> int:
    """Lists them in `ports`, and returns their number."""
    count = 0
    for port, row in enumerate(sent):
        differs = False
        for destination in range(len(row)):
            differs |= row[destination] != table[port, destination]
            row[destination] = table[port, destination]
        ports[count] = port
        count += differs
    return count
