"""A floor under any router's loss: the packets that overflow the routers at which they are born."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pyagent.arrays import Ints
from pyagent.baselines.queue_aware import QueueAware
from pyagent.policy import Observation


class WithFloor(QueueAware):
    """Routes as queue-aware, and adds `floor` to its results. For tasks of one packet.

    In the floor's network no router forwards for another, and any port that is up will do.
    """

    def reset(self, seeds: Sequence[int]) -> None:
        super().reset(seeds)
        self._held, self._lost, self._born = np.zeros(self.network.routers), 0.0, 0

    def route(self, observation: Observation) -> Ints:
        network, (ports,), (routers,) = self.network, observation.ports, observation.routers
        wanted = self._held + routers["born"]
        self._lost += np.maximum(0, wanted - network.buffer).sum()
        self._born += routers["born"].sum()
        sendable = np.bincount(network.origin, ports["capacity"] * ports["up"], network.routers)
        self._held = np.maximum(0, np.minimum(wanted, network.buffer) - sendable)
        return super().route(observation)

    def remarks(self) -> dict[str, Any]:
        return {"floor": self._lost / self._born}
