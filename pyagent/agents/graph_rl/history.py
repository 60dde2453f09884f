"""What graph-rl remembers of the routers' reports: moving averages over three spans."""

from typing import NamedTuple

import numpy as np

from pyagent.arrays import Floats, Records
from pyagent.jit import inline
from pyagent.policy.records import record

SPANS = np.array([3, 24, 256])
"""Of the fast, the medium and the slow averages, in paces. See `pace`."""


PORT_HISTORY = record(
    singles="fast_use use slow_use"  # shares of its capacity
    " fast_queue queue slow_queue",  # slots' worth of packets
    floats="total_sent",
)
ROUTER_HISTORY = record(
    singles="fast_fill fill"  # shares of its buffer
    " born"  # packets a slot
    " drops slow_drops",  # buffers' worth a slot
    floats="total_born total_refused",
)


class Rates(NamedTuple):
    """How far each average moves towards this report."""

    fast: np.float32
    medium: np.float32
    slow: np.float32


def pace(mean_transit: float, news_age: int) -> float:
    """The slots in which a change of route makes itself felt, roughly."""
    return mean_transit + news_age / 8


@inline
def rates(spans: Floats, elapsed: int, slots_heard: int) -> Rates:
    """Until a span has passed, an average is over the later half or so of the slots so far."""
    so_far = max(elapsed, slots_heard / 2)
    return Rates(
        np.float32(min(1, elapsed / min(spans[0], so_far))),
        np.float32(min(1, elapsed / min(spans[1], so_far))),
        np.float32(min(1, elapsed / min(spans[2], so_far))),
    )


@inline
def remember_ports(history: Records, ports: Records, rate: Rates, elapsed: int) -> None:
    per_slot = np.float32(1 / elapsed)
    for index, port in enumerate(ports):
        mean, per_packet = history[index], np.float32(1) / np.float32(port.capacity)
        use = np.float32(port.total_sent - mean.total_sent) * per_packet * per_slot
        queue = np.float32(port.backlog) * per_packet
        mean.total_sent = port.total_sent
        mean.fast_use += rate.fast * (use - mean.fast_use)
        mean.use += rate.medium * (use - mean.use)
        mean.slow_use += rate.slow * (use - mean.slow_use)
        mean.fast_queue += rate.fast * (queue - mean.fast_queue)
        mean.queue += rate.medium * (queue - mean.queue)
        mean.slow_queue += rate.slow * (queue - mean.slow_queue)


@inline
def remember_routers(history: Records, routers: Records, rate: Rates, elapsed: int) -> None:
    per_slot = np.float32(1 / elapsed)
    for index, router in enumerate(routers):
        mean, per_packet = history[index], np.float32(1) / np.float32(router.buffer)
        fill = np.float32(router.used) * per_packet
        born = np.float32(router.total_born - mean.total_born) * per_slot
        drops = np.float32(router.total_refused - mean.total_refused) * per_packet * per_slot
        mean.total_born, mean.total_refused = router.total_born, router.total_refused
        mean.fast_fill += rate.fast * (fill - mean.fast_fill)
        mean.fill += rate.medium * (fill - mean.fill)
        mean.born += rate.medium * (born - mean.born)
        mean.drops += rate.medium * (drops - mean.drops)
        mean.slow_drops += rate.slow * (drops - mean.slow_drops)
