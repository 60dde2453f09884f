"""Resolve the flows that are periodic."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from pyagent import limits
from pyagent.errors import InputError
from pyagent.scenario import units
from pyagent.scenario.model import Streams
from pyagent.scenario.network import Network
from pyagent.scenario.schema import FlowTable
from pyagent.scenario.units import Amount

LEAST_PACKET_BYTES = 64


def resolve_streams(
    flows: Mapping[str, FlowTable], packet_bytes: Sequence[int], network: Network, slotted: bool
) -> Streams | None:
    """`flows` are all that are listed, by their places; `packet_bytes` is each one's class's."""

    def slots(span: Amount) -> float:
        return units.in_slots(span, network.slot_seconds)

    rows = []
    for at, (place, flow) in enumerate(flows.items()):
        if not flow.period:
            continue
        # A shrunk network carries fewer packets in the same time.
        period = slots(flow.period) / (network.scale if flow.period.physical else 1)
        offset = slots(flow.offset) if flow.offset else 0
        size, each = flow.size or 1, packet_bytes[at]
        if flow.bytes:
            size = math.ceil(flow.bytes / each)
            each = each if slotted else max(LEAST_PACKET_BYTES, math.ceil(flow.bytes / size))
        if not period:
            raise InputError(f"{place}: the period must be above 0")
        limits.check(f"{place}: packets a slot", size / period, limits.MAX_OFFERED)
        limits.check(
            f"{place}: slots in its period or offset", max(period, offset), limits.MAX_SLOTS
        )
        rows.append(
            (at, period, offset, size, each, slots(flow.deadline) if flow.deadline else np.nan)
        )
    return Streams(*map(np.array, zip(*rows, strict=True))) if rows else None
