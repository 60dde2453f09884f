"""Amounts and units as people write them. plain_numbers.py decides where a file gives no unit."""

import enum
import math
import re
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple


class Unit(enum.IntEnum):
    PLAIN = enum.auto()
    """None was written. In a scenario file, that means SLOTS."""
    SLOTS = enum.auto()
    """The model's own: slots, packets, or packets a slot."""
    SECONDS = enum.auto()
    BITS_A_SECOND = enum.auto()
    PACKETS_A_SECOND = enum.auto()
    KILOMETRES = enum.auto()


class Amount(NamedTuple):
    value: float
    unit: Unit = Unit.PLAIN

    @property
    def physical(self) -> bool:
        return self.unit > Unit.SLOTS

    def or_in(self, unit: Amount | None) -> Amount:
        """A plain number as so many of `unit`. An amount that has a unit keeps its own."""
        if unit is None or self.unit != Unit.PLAIN:
            return self
        return Amount(self.value * unit.value, unit.unit)


Units = Mapping[str, Amount]

UNLIMITED = Amount(math.inf, Unit.SLOTS)
OWN_UNIT = Amount(1, Unit.SLOTS)

PREFIXES = {"": 1.0, "k": 1e3, "m": 1e6, "g": 1e9, "t": 1e12}
_PER_SECOND = {
    **dict.fromkeys(("bps", "bit/s", "bits/s", "b/s"), Amount(1, Unit.BITS_A_SECOND)),
    **dict.fromkeys(("byte/s", "bytes/s"), Amount(8, Unit.BITS_A_SECOND)),
    **dict.fromkeys(
        ("pps", "p/s", "pkt/s", "pkts/s", "packet/s", "packets/s"), Amount(1, Unit.PACKETS_A_SECOND)
    ),
}
_PACKETS = ("packet", "packets", "pkt", "pkts")
PACKETS: Units = dict.fromkeys(_PACKETS, OWN_UNIT)
RATES: Units = {
    **{
        prefix + name: Amount(factor).or_in(unit)
        for prefix, factor in PREFIXES.items()
        for name, unit in _PER_SECOND.items()
    },
    **PACKETS,
    **dict.fromkeys((f"{name}/slot" for name in _PACKETS), OWN_UNIT),
}
_SECONDS = {
    "ns nsec nanoseconds": 1e-9,
    "us μs usec microseconds": 1e-6,
    "ms msec milliseconds": 1e-3,
    "s sec secs second seconds": 1.0,
    "min minutes": 60.0,
}
TIMES: Units = {
    **{name: Amount(n, Unit.SECONDS) for names, n in _SECONDS.items() for name in names.split()},
    **dict.fromkeys(("slot", "slots"), OWN_UNIT),
}
DISTANCES: Units = {
    name: Amount(kilometres, Unit.KILOMETRES)
    for name, kilometres in {"km": 1, "m": 1e-3, "mi": 1.609344, "miles": 1.609344}.items()
}
NUMBER = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_QUANTITY = re.compile(rf"({NUMBER})\s*(.*)")
_MISSING = {"", "-", "nan", "null", "none", "na", "n/a", "#n/a"}


def is_missing(written: object) -> bool:
    return str(written).strip().lower() in _MISSING


def is_amount(written: str) -> bool:
    """Whether it is a number, or a number with a unit of rate or time."""
    match = _QUANTITY.fullmatch(written)
    if not match:
        return False
    unit = _spelling(match[2])
    return not unit or unit in RATES or unit in TIMES


def unit_named(written: str, units: Units) -> Amount | None:
    """None if it is not one of `units`. Raises ValueError for one that has two readings."""
    found = units.get(_spelling(written))
    if found and re.fullmatch(r"[kKmMgGtT]?B(ps|/s|/sec)", written.strip()):
        raise ValueError(f"{written!r} may mean bytes; give bits, as in 'Mbps', or 'Mbytes/s'")
    return found


def rate_unit_in(text: str) -> Amount | None:
    """The unit that a title such as "Demands in Mbit/s" names, if it names just one."""
    words = re.findall(r"[^\W\d_]+(?:(?:\s*/\s*|\s+(?:per|a)\s+)(?:s|sec|second|slot)\b)?", text)
    found = {unit_named(word, RATES) for word in words if word.lower() not in PACKETS} - {None}
    return found.pop() if len(found) == 1 else None


def amount(written: object, units: Units, example: str) -> Amount:
    """Raises ValueError with a message that the caller prefixes with the place."""
    match = _QUANTITY.fullmatch(str(written).strip())
    unit = unit_named(match[2], units) if match and match[2] else None
    if not match or (match[2] and not unit):
        raise ValueError(f"{written!r} is neither a number nor an amount such as {example!r}")
    parsed = Amount(float(match[1])).or_in(unit)
    if parsed.value < 0 or math.isinf(parsed.value):
        raise ValueError(f"must be finite and not negative, but is {written!r}")
    return parsed


def rate(written: object) -> Amount:
    return amount(written, RATES, "100Mbps")


def time(written: object) -> Amount:
    return amount(written, TIMES, "5ms")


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


def rate_unit(written: object) -> Amount:
    return _stated_unit(written, RATES, "bps, kbps, Mbps, Gbps, pps or packets (a slot)")


def time_unit(written: object) -> Amount:
    return _stated_unit(written, TIMES, "s, ms, us or slots")


def in_slots(span: Amount, slot_seconds: float) -> float:
    return span.value / slot_seconds if span.physical else span.value


def in_bits(rate: Amount, packet_bytes: int) -> float:
    """Bits a second; 0 for a rate that is not physical."""
    if rate.unit == Unit.PACKETS_A_SECOND:
        return rate.value * 8 * packet_bytes
    return rate.value if rate.physical else 0.0


def in_packets(rate: Amount, packet_bytes: int, slot_seconds: float) -> float:
    """Packets a slot. In a scaled network, `slot_seconds` is the slot times the scale."""
    if not rate.physical:
        return rate.value
    return in_bits(rate, packet_bytes) * (slot_seconds / (8 * packet_bytes))


def _stated_unit(written: object, units: Units, known: str) -> Amount:
    """A unit's name, or a multiple of one, such as "2.5kbps"."""
    match = re.fullmatch(rf"({NUMBER})?\s*(.*)", str(written).strip(), re.DOTALL)
    unit = unit_named(match[2], units) if match else None
    if not (match and unit and 0 < float(match[1] or 1) < math.inf):
        raise ValueError(f"{written!r} is not a unit; give {known}")
    return Amount(float(match[1] or 1)).or_in(unit)


@cache
def _spelling(unit: str) -> str:
    """As in the tables: packets/s for "Packets per second"."""
    joined = "".join(re.sub(r"[\s_](per|a)[\s_]", "/", unit.casefold()).split())
    return re.sub(r"/(sec|second)$", "/s", joined)
