"""Amounts as users write them: plain numbers of packets or slots, or text with a unit."""

import math
import re
from collections.abc import Mapping
from typing import NamedTuple


class Amount(NamedTuple):
    value: float
    physical: bool
    """True for bit/s or seconds; false for packets, slots or packets a slot."""


UNLIMITED = Amount(math.inf, physical=False)

_PREFIXES = {"": 1.0, "k": 1e3, "m": 1e6, "g": 1e9, "t": 1e12}
BITS_PER_SECOND = {
    prefix + unit: factor
    for prefix, factor in _PREFIXES.items()
    for unit in ("bps", "bit/s", "b/s")
}
SECONDS = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "µs": 1e-6, "ns": 1e-9, "min": 60.0}
_QUANTITY = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*(\S*)")


def amount(written: object, units: Mapping[str, float], example: str) -> Amount:
    """Raises ValueError with a message that the caller prefixes with the place."""
    match = _QUANTITY.fullmatch(str(written).strip())
    if not match or (match[2] and match[2].lower() not in units):
        raise ValueError(f"{written!r} is neither a number nor an amount such as {example!r}")
    if match[2].endswith(("Bps", "B/s")):
        raise ValueError(f"{written!r} may mean bytes; give bits, as in {example!r}")
    value = float(match[1]) * units.get(match[2].lower(), 1.0)
    if value < 0 or math.isinf(value):
        raise ValueError(f"must be finite and not negative, but is {written!r}")
    return Amount(value, physical=bool(match[2]))


def rate(written: object) -> Amount:
    return amount(written, BITS_PER_SECOND, "100Mbps")


def time(written: object) -> Amount:
    return amount(written, SECONDS, "5ms")


def capacity(written: object) -> Amount:
    if str(written).strip().lower() == "unlimited":
        return UNLIMITED
    parsed = rate(written)
    if parsed.value == 0:
        raise ValueError("must be above 0")
    return parsed


def delay(written: object) -> Amount:
    parsed = time(written)
    if not parsed.physical and parsed.value < 1:
        raise ValueError(f"must be at least 1 slot, or a time such as '0.5ms', but is {written!r}")
    return parsed


def in_slots(span: Amount, slot_seconds: float) -> float:
    return span.value / slot_seconds if span.physical else span.value
