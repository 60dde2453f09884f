"""The adapter from a router that routes tasks to one that fills tables. It is an approximation."""

import numpy as np

from pyagent.arrays import Floats, Ints, read_only
from pyagent.errors import RunError
from pyagent.policy.answers import describe_bad_hop, whole_numbers
from pyagent.policy.cost_tables import CostTable
from pyagent.policy.observation import Observation
from pyagent.policy.records import NO_ROUTE, OSPF, TASK
from pyagent.policy.routers import Router, TableRouter
from pyagent.policy.tables import Table
from pyagent.scenario import paths


def as_table_router(router: Router) -> TableRouter:
    if isinstance(router, TableRouter) and type(router).table is not Router.table:
        return router
    return Probing(router)


class Probing(TableRouter):
    """One task at each router for each key: a destination, or a source and a destination.

    Where the answers lead nowhere or into a loop, and for keys that have no traffic of their own,
    such as TCP's way back, the table holds OSPF's next hop. A flow whose path is so replaced counts
    as a replaced action.
    """

    def __init__(self, router: Router) -> None:
        super().__init__(router.scenario)
        self._router, self._convergences = router, -1

    def _lay_out_probes(self) -> None:
        scenario, network, by_source = self.scenario, self.network, self._router.by_source
        pairs = scenario.traffic.pairs()
        self._entries = np.arange(len(pairs)), pairs[:, 0]
        """The key and the router at which each pair's traffic enters."""
        if not by_source:
            _, firsts, keys = np.unique(pairs[:, 1], return_index=True, return_inverse=True)
            self._entries, pairs = (keys, pairs[:, 0]), pairs[firsts]
        self._source, self._destination = pairs.T
        routers = np.arange(network.routers)
        self._asked = (routers != self._destination[:, None]) & (network.degree > 0)
        key, router = np.nonzero(self._asked)
        self._tasks = np.zeros(len(key), TASK)
        self._tasks["number"] = self._tasks["handle"] = np.arange(len(key))
        self._tasks["source"], self._tasks["destination"] = pairs[key].T
        self._tasks["router"], self._tasks["size"] = router, 1
        self._tasks["deadline"] = self._tasks["slack"] = np.inf

    def table(self, observation: Observation) -> Table | CostTable:
        router = self._router
        if (own := router.table(observation)) is not None:
            return own
        if self._convergences < 0:
            self._lay_out_probes()
        if observation.convergences != self._convergences:
            self._converge(observation)
        self._tasks["birth"] = observation.slot
        probing = observation._replace(tasks=read_only(self._tasks))
        ports = self._ospf.copy()
        ports[self._asked] = self._ports(router.probe(probing), probing)
        arrives, reachable = self._arrives(ports), self._ospf[self._entries] >= 0
        router.actions_taken += int(reachable.sum())
        router.actions_replaced += int((reachable & ~arrives[self._entries]).sum())
        ports = np.where(arrives, ports, self._ospf)

        weights = self._ospf_weights.copy()
        key, at = np.nonzero(ports >= 0)
        if self._router.by_source:
            weights[self._source, :, self._destination] = 0
            weights[self._source[key], ports[key, at], self._destination[key]] = 1
        else:
            weights[:, self._destination] = 0
            weights[ports[key, at], self._destination[key]] = 1
        return Table(weights)

    def _converge(self, observation: Observation) -> None:
        network = self.network
        self._convergences = observation.convergences
        table = paths.ospf_ports(network, observation.converged_up[0])
        self._ospf: Ints = table[:, self._destination].T
        weights = (table[network.origin] == np.arange(network.ports)[:, None]).astype(np.float32)
        self._ospf_weights: Floats = (
            np.tile(weights, (network.routers, 1, 1)) if self._router.by_source else weights
        )

    def _ports(self, answer: object, observation: Observation) -> Ints:
        network = self.network
        hops = whole_numbers(answer, len(self._tasks))
        named = (hops >= 0) & (hops < network.routers)
        ports = np.where(named, network.port_between[self._tasks["router"], hops * named], -1)
        if (bad := (ports < 0) & (hops != NO_ROUTE) & (hops != OSPF)).any():
            raise RunError(describe_bad_hop(network, observation, hops, int(bad.argmax())))
        return np.where(hops == OSPF, self._ospf[self._asked], ports)

    def _arrives(self, ports: Ints) -> Ints:
        """[key, router] whether following `ports` ends at the destination."""
        reached = np.where(ports >= 0, self.network.target[ports], np.arange(ports.shape[1]))
        for _ in range(ports.shape[1].bit_length()):
            reached = np.take_along_axis(reached, reached, axis=1)
        return np.asarray(reached == self._destination[:, None])
