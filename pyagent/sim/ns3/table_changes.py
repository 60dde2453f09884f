"""Tell ns-3 of a router's tables, and of each only what differs from the last."""

import numpy as np

from pyagent import wire
from pyagent.arrays import Floats, Ints
from pyagent.jit import kernel
from pyagent.policy import Split, Table
from pyagent.policy.cost_tables import LIVE_TERMS, CostTables
from pyagent.policy.routers import checked_weights
from pyagent.scenario.network import Network
from pyagent.sim.ns3.program import Report


class TableChanges:
    def __init__(self, network: Network, seed: int) -> None:
        self._network, self._seed = network, seed
        self._settings: dict[str, int] = {}
        self._last_table: Table | None = None
        self._sent: Floats = np.empty(0, np.float32)
        self._sent_terms: dict[str, bytes] = {}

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
        action = self._set_up(
            by_source=weights.ndim == 3, split=table.split, has_costs=False, by_class=False
        )
        if action:
            self._sent = np.zeros(weights.size, np.float32)
        weights = weights.ravel()
        if len(cells := np.flatnonzero(weights != self._sent)):
            self._sent[cells] = changed = weights[cells]
            action |= {"cells": cells.astype(np.int32), "weights": changed}
        return action

    def _to_costs(self, tables: CostTables) -> Report:
        network, onward, by_class = self._network, tables.onward[0], tables.class_terms is not None
        action = self._set_up(
            by_source=False, split=Split.FLOWLET, has_costs=True, by_class=by_class
        )
        if action:
            self._sent = np.full((len(onward), network.routers), np.nan, np.float32)
            self._sent_terms = {}
        rows = np.empty(len(onward), np.int32)
        if count := _copy_changed_rows(onward, self._sent, rows):
            action |= {"onward_ports": rows[:count], "onward": self._sent[rows[:count]]}
        terms = {
            "terms": tables.terms[0].view(np.float32).reshape(network.ports, -1)[:, :LIVE_TERMS]
        }
        if tables.class_terms is not None:
            terms["class_terms"] = tables.class_terms[0].view(np.float32)
        for key, values in terms.items():
            if (content := values.tobytes()) != self._sent_terms.get(key):
                self._sent_terms[key], action[key] = content, values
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
