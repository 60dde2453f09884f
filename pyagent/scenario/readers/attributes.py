"""What a column's heading or an attribute's name means, and a link from such values."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import NamedTuple

from pyagent.scenario import units
from pyagent.scenario.topology import Arc, Topology
from pyagent.scenario.units import Amount, Units


class Meaning(NamedTuple):
    names: str
    """In lower case and without punctuation. If a file has several, the earliest is used."""
    units: Units


class Field(NamedTuple):
    heading: str
    name: str
    unit: Amount | None


LINK_MEANINGS = {
    "capacity": Meaning(
        "capacity bandwidth bw cap linkcapacity linkbandwidth linkspeed speed datarate linkrate "
        "bitrate rate",
        units.RATES,
    ),
    "delay": Meaning("delay latency linkdelay linklatency propagationdelay propdelay", units.TIMES),
    "cost": Meaning(
        "cost ospfcost ospf ospfweight ospfmetric igpcost igpweight igpmetric metric weights", {}
    ),
    "kilometres": Meaning("dist distance length", units.DISTANCES),
    "buffer": Meaning("buffer buffersize", units.PACKETS),
}
LONGEST_HEADING = 80
# Before a separator, or between a small letter and a capital: bw_mbps, delay (ms), BandwidthGbps.
_BOUNDARY = re.compile(r"(?<=[^\W_])(?=[\W_])|(?<=[a-z])(?=[A-Z])")


def find_fields(headings: Iterable[str], meanings: Mapping[str, Meaning]) -> dict[str, Field]:
    """The heading that gives each meaning, with any unit that it names."""
    found, candidates = {}, [each for each in headings if len(each) <= LONGEST_HEADING]
    for key, meaning in meanings.items():
        names = meaning.names.split()
        fields = [field for each in candidates if (field := _field(each, names, meaning.units))]
        fields.sort(key=lambda field: names.index(field.name))
        if fields[1:] and fields[0].name == fields[1].name:
            raise ValueError(f"both {fields[0].heading!r} and {fields[1].heading!r} give the {key}")
        if fields:
            found[key] = fields[0]
    return found


def bare_name(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading).lower()


def _field(heading: str, names: list[str], known: Units) -> Field | None:
    written = unicodedata.normalize("NFKC", heading)
    if bare_name(written) in names:
        return Field(heading, bare_name(written), None)
    for boundary in reversed(list(_BOUNDARY.finditer(written))):
        name, rest = bare_name(written[: boundary.start()]), written[boundary.start() :]
        if name not in names or not known:
            continue
        text = re.sub(r"^in[\s_]+", "", rest.strip(" _-/:,()[]"))
        if unit := units.unit_named(text, known):
            return Field(heading, name, unit)
        if rest.lstrip().startswith(("(", "[")):
            raise ValueError(f"{heading!r}: {text!r} is not a unit that pyagent knows")
    return None


class LinkReader:
    """Reads links from their named values, and keeps the names that it had no use for."""

    def __init__(self, topology: Topology, tidy: Callable[[str], str] = str) -> None:
        """`tidy` gives a value's text with a decimal point."""
        self._topology, self._tidy = topology, tidy
        self._fields = cache(self._find_fields)
        self._unused: dict[str, None] = {}

    def arc(self, origin: int, target: int, values: Mapping[str, object]) -> Arc:
        given = {key: value for key, value in values.items() if not units.is_missing(value)}
        found = {}
        for key, field in self._fields(tuple(given)).items():
            try:
                found[key] = _parse(key, self._tidy(str(given[field.heading]))).or_in(field.unit)
            except ValueError as error:
                raise ValueError(f"{error}, in {field.heading!r}") from None
        cost, kilometres, buffer = (
            found[key].value if key in found else None for key in ("cost", "kilometres", "buffer")
        )
        speed, delay = found.get("capacity"), found.get("delay")
        return Arc(origin, target, speed, delay, cost, kilometres, int(buffer or 0) or None)

    def finish(self, what: str) -> None:
        """`what` is the format's word for these names, such as "columns"."""
        self._topology.has_unused = bool(self._unused)
        hints = {"weight": " (an OSPF cost is named 'cost')"}
        self._topology.note_unused(what, (n + hints.get(n.lower(), "") for n in self._unused))

    def _find_fields(self, headings: tuple[str, ...]) -> dict[str, Field]:
        fields = find_fields(headings, LINK_MEANINGS)
        # Only `dist` is in kilometres by custom, and a buffer may be in bytes.
        for key in "kilometres", "buffer":
            if key in fields and not fields[key].unit and fields[key].name != "dist":
                del fields[key]
        if "capacity" in fields:
            self._topology.capacity_name = fields["capacity"].name
        used = {field.heading for field in fields.values()}
        self._unused |= dict.fromkeys(each for each in headings if each not in used)
        return fields


def _parse(key: str, text: str) -> Amount:
    if key == "capacity":
        return units.capacity(text)
    if key == "delay":
        return units.time(text)
    parsed = units.amount(text, LINK_MEANINGS[key].units, "10")
    if key == "cost" and parsed.value == 0:
        raise ValueError("a cost must be above 0")
    if key == "buffer" and not (parsed.value >= 1 and parsed.value.is_integer()):
        raise ValueError(f"a buffer must be whole packets, but is {text!r}")
    return parsed
