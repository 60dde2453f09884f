"""The Topology Zoo's ways to state a link's speed."""

import re
from collections.abc import Mapping
from typing import Any

from pyagent.scenario import units

KEYS = ("LinkSpeedRaw", "LinkSpeed", "LinkSpeedUnits", "LinkLabel")

_OC_1 = 51.84e6
_LINES = {
    **dict.fromkeys(("t1", "ds1"), 1.544e6),
    **dict.fromkeys(("t2", "ds2"), 6.312e6),
    **dict.fromkeys(("t3", "ds3"), 44.736e6),
    **dict.fromkeys(("ge", "gbe", "gige"), 1e9),
    "ds0": 64e3,
    "e1": 2.048e6,
    "e3": 34.368e6,
    "fe": 100e6,
}
# The Zoo reads B as bits too.
_NUMERIC = re.compile(
    r"(?<![\d.])(\d+(?:\.\d+)?)\s*"
    r"(?:([kmgt])(?:b(?:its?)?(?:/s|ps|s)?|e|be|ige)?|bit/s|bps|b/s)(?=x\d|\b)"
)
_NAMED = re.compile(
    r"(?<![a-wyz])(?:(oc|stm)[- ]?(\d+)c?|(ds-?\d|[te]\d|ge|gbe|gige|fe))(?=x\d|\b)"
)
_COUNT = re.compile(r"^\s*(\d+)\s*[x*]|[x*](\d+)\s*$")


def stated_speed(values: Mapping[str, Any]) -> float | None:
    """Bits a second, from the attributes that hold a number."""
    raw, speed, prefix = (values.get(key) for key in KEYS[:3])
    if not units.is_missing(raw) and float(str(raw)):
        return float(str(raw))
    if not units.is_missing(speed) and str(prefix).lower() in units.PREFIXES:
        return float(str(speed)) * units.PREFIXES[str(prefix).lower()]
    return None


def speed_in_label(label: str) -> float | None:
    """Bits a second in text such as "4x1 Gbps + 2x STM-1". A range counts at its top."""
    return sum(map(_speed_of_part, label[:200].lower().split("+"))) or None


def _speed_of_part(text: str) -> float:
    # A number is the link's own, where "DS-3" beside it only names the technology.
    speeds = [
        float(number) * units.PREFIXES[prefix] for number, prefix in _NUMERIC.findall(text)
    ] or [
        int(level) * _OC_1 * (3 if family == "stm" else 1)
        if family
        else _LINES.get(line.replace("-", ""), 0)
        for family, level, line in _NAMED.findall(text)
    ]
    count = _COUNT.search(text)
    return max(speeds, default=0) * (int(count[1] or count[2]) if count else 1)
