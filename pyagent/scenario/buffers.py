"""The buffer of each router, from what a scenario gives for routers and for ports."""

import numpy as np

from pyagent import limits
from pyagent.arrays import Floats, Ints
from pyagent.errors import InputError
from pyagent.scenario.assumptions import Assumptions
from pyagent.scenario.network import nearest
from pyagent.scenario.schema import NetworkTable
from pyagent.scenario.units import Amount

DEFAULT_BUFFER_SLOTS = 20


def usual_buffer(table: NetworkTable, port_buffers: Floats) -> Amount | None:
    """The one that scaling must respect. `port_buffers` is infinite where a port has none."""
    given = port_buffers[np.isfinite(port_buffers)]
    return Amount(float(np.median(given))) if len(given) else table.buffer


def router_buffers(
    stated: Amount | None,
    port_buffers: Floats,
    origin: Ints,
    rate: Floats,
    routers: int,
    slot: float,
    assumed: Assumptions,
) -> Ints:
    """Unless one is stated, a router has room for each of its ports' own buffers."""
    has_own = np.isfinite(port_buffers) & (stated is None)
    if stated and not stated.physical:
        packets = np.full(routers, stated.value)
    elif np.isinf(rate[~has_own]).any():
        raise InputError("network.buffer: with unlimited links, give it in packets")
    elif has_own.all():
        packets = np.bincount(origin, port_buffers, routers).clip(1, limits.MAX_PACKETS)
    else:
        slots = stated.value / slot if stated else DEFAULT_BUFFER_SLOTS
        own = np.bincount(origin[has_own], port_buffers[has_own], routers)
        packets = nearest(own + np.bincount(origin[~has_own], rate[~has_own], routers) * slots)
        assumed.add(
            f"buffer {'is' if stated else 'not given, so'} {slots:.4g} slots at each router's "
            f"port rates: {packets.min():.0f} to {packets.max():.0f} packets",
            "" if stated else f"buffers of {slots * slot * 1e3:.3g} ms",
        )
    limits.check("buffer", packets.max(), limits.MAX_PACKETS)
    return packets.astype(np.int32)
