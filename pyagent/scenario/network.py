"""A resolved network: routers and ports, in packets and slots."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from pyagent.arrays import Array, Bools, Floats, Ints

Timing = Literal["slotted", "continuous"]
NEVER = 2**31 - 1
QUEUES = {
    "fifo": "",
    "red": "ns3::RedQueueDisc",
    "codel": "ns3::CoDelQueueDisc",
    "fq-codel": "ns3::FqCoDelQueueDisc",
}
"""What a port's `queue` may be, and ns-3's class for it."""
MANAGED_QUEUE_SECONDS = 0.1  # CoDel's interval


@dataclass(frozen=True, eq=False)
class Network:
    """Routers and ports. Link `l` is ports `2l` (as listed) and `2l + 1` (the way back)."""

    names: tuple[str, ...]
    buffer: Ints
    """[router] packets."""
    origin: Ints
    """[port] the router that the port belongs to."""
    target: Ints
    """[port] the router at the far end."""
    rate: Floats
    """[port] packets a slot, not rounded; infinite where unlimited."""
    propagation: Floats
    """[port] slots, not rounded."""
    cost: Ints
    """[port] OSPF cost."""
    is_host: Bools
    """[router] A host has one link. It sends and receives, but does not forward."""
    port_buffer: Ints
    """[port] the packets that it may hold of its router's buffer; NEVER if it may hold all."""
    queues: tuple[str, ...]
    """[port] one of QUEUES."""
    slot_seconds: float = 1e-3
    packet_bytes: int = 1500
    scale: float = 1.0
    """The factor by which speeds, traffic and buffers were shrunk."""
    hop_limit: int = 255
    control_delay: int = 0
    control_interval: int = 1
    """Slots from one forwarding table to the next."""
    positions: Floats | None = None
    """[router, 2] for drawing; NaN where unknown."""
    geographic: bool = False
    """Whether the positions are longitude and latitude."""
    drop_late: bool = False
    """Whether a port drops a task that can no longer arrive by its deadline."""
    rounded: bool = True
    """Whether ports carry whole packets a slot, as they do in slotted timing."""

    @property
    def routers(self) -> int:
        return len(self.names)

    @property
    def ports(self) -> int:
        return len(self.origin)

    @property
    def links(self) -> int:
        return self.ports // 2

    @property
    def news_age(self) -> int:
        """The slots by which a router's news of the others may be out of date."""
        return self.control_delay + self.control_interval - 1

    @property
    def has_fresh_news(self) -> bool:
        """Whether every router knows of all others in every slot, and at once."""
        return self.news_age == 0

    @cached_property
    def capacity(self) -> Array:
        """[port] packets a slot. An unlimited port can send all that its router can hold."""
        if not self.rounded:
            return self.rate
        whole = np.where(np.isinf(self.rate), self.buffer[self.origin], nearest(self.rate))
        return whole.astype(np.int32)

    @cached_property
    def delay(self) -> Ints:
        """[port] whole slots."""
        return nearest(self.propagation).astype(np.int32)

    @cached_property
    def degree(self) -> Ints:
        return np.bincount(self.origin, minlength=self.routers).astype(np.int32)

    @cached_property
    def port_rank(self) -> Ints:
        """[port] its place among its router's ports, as the links are listed."""
        order = np.argsort(self.origin, kind="stable")
        first = np.cumsum(self.degree) - self.degree
        rank = np.empty(self.ports, np.int32)
        rank[order] = np.arange(self.ports) - first[self.origin[order]]
        return rank

    @cached_property
    def router_ports(self) -> Ints:
        """[router, rank] each router's ports, padded with -1."""
        table = np.full((self.routers, int(self.degree.max())), -1, np.int32)
        table[self.origin, self.port_rank] = np.arange(self.ports)
        return table

    @cached_property
    def port_between(self) -> Ints:
        """[router, neighbour] the port, or -1 where there is no link."""
        table = np.full((self.routers, self.routers), -1, np.int32)
        table[self.origin, self.target] = np.arange(self.ports)
        return table

    @cached_property
    def longest_queue(self) -> Ints:
        """[port] packets."""
        return np.minimum(self.port_buffer, self.buffer[self.origin])

    def with_fifo_queues(self) -> Network:
        """For slotted timing. A stock disc keeps its queue short, so it becomes a short FIFO."""
        managed = np.array(self.queues) != "fifo"
        if not managed.any():
            return self
        short = nearest(self.capacity * max(2, MANAGED_QUEUE_SECONDS / self.slot_seconds))
        limits = np.where(managed, np.minimum(self.port_buffer, short), self.port_buffer)
        together = np.maximum(1, np.bincount(self.origin, limits, self.routers))
        return replace(
            self,
            buffer=np.minimum(self.buffer, together).astype(np.int32),
            port_buffer=limits.astype(np.int32),
            queues=("fifo",) * self.ports,
        )

    def port_name(self, port: int) -> str:
        return f"{self.names[self.origin[port]]} -> {self.names[self.target[port]]}"


def nearest(values: Floats) -> Floats:
    """Round half up, to at least one."""
    return np.asarray(np.maximum(1.0, np.floor(values + 0.5)))
