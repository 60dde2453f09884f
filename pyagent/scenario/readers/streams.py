"""A table of periodic streams, and tsnkit's table of links."""

import re
from typing import Any

from pyagent.scenario import units
from pyagent.scenario.demands import Demand, Demands
from pyagent.scenario.readers.attributes import Field, Meaning, bare_name, find_fields
from pyagent.scenario.readers.columns import Table, as_flows, at_line
from pyagent.scenario.readers.sheet import Sheet
from pyagent.scenario.schema import class_name, router_name
from pyagent.scenario.topology import Arc, Topology
from pyagent.scenario.units import Amount, Unit

NANOSECOND = Amount(1e-9, Unit.SECONDS)
_BYTES = dict.fromkeys(("b", "byte", "bytes"), units.OWN_UNIT)
_MEANINGS = {
    "size": Meaning("size framesize packetsize bytes", _BYTES),
    "period": Meaning("period cycle cycletime", units.TIMES),
    "offset": Meaning("offset phase", units.TIMES),
    "deadline": Meaning("deadline maxlatency", units.TIMES),
    "class": Meaning("class trafficclass", {}),
}
_TSNKIT_STREAMS = {"stream", "size", "period", "deadline", "jitter"}
_TSNKIT_LINKS = ["link", "qnum", "rate", "tproc", "tprop"]


def has_streams(sheet: Sheet) -> bool:
    """In a series of demands, a `period` is a time, and there is no size."""
    names = [bare_name(heading) for heading in Table(sheet).headings.values()]
    return all(
        any(name.startswith(tuple(_MEANINGS[key].names.split())) for name in names)
        for key in ("size", "period")
    )


def read_streams(sheet: Sheet) -> Demands:
    """Sizes are bytes. Under tsnkit's header, plain times are nanoseconds."""
    table = Table(sheet)
    headings = list(table.headings.values())
    fields = find_fields(headings, _MEANINGS)
    for key in {"size", "period"} - fields.keys():
        raise ValueError(f"no column is named {key!r}; it has: {', '.join(headings)}")
    is_tsnkit = set(map(bare_name, headings)) >= _TSNKIT_STREAMS
    rows, keys, has_multicast = [], [], False
    for line, source, target, cells in table.rows():
        with at_line(line):
            stream = _stream(cells, fields, sheet, NANOSECOND if is_tsnkit else None)
            bits = Amount(8 * stream["bytes"] / stream["period"].value, Unit.BITS_A_SECOND)
            listed = re.fullmatch(r"\[(.*)\]", target)
            listeners = re.split("[,;]", listed[1]) if listed else [target]
            has_multicast |= len(listeners) > 1
            for listener in listeners:
                rows.append(Demand(source, router_name(listener), bits))
                keys.append(stream)
    found = as_flows(rows, keys)
    if is_tsnkit:
        found.notes.append("tsnkit's streams, in bytes and nanoseconds")
    if has_multicast:
        found.notes.append("a stream with several listeners is sent to each on its own")
    if unused := [each for each in headings if each not in {f.heading for f in fields.values()}]:
        found.notes.append(f"columns not used: {', '.join(unused)}")
    return found


def _stream(
    cells: dict[str, str], fields: dict[str, Field], sheet: Sheet, time_unit: Amount | None
) -> dict[str, Any]:
    """A periodic flow's keys."""
    given = {
        key: cells[f.heading] for key, f in fields.items() if not units.is_missing(cells[f.heading])
    }
    for key in {"size", "period"} - given.keys():
        raise ValueError(f"the {key} is empty")
    size = units.amount(sheet.with_point(given["size"]), _BYTES, "200 bytes").value
    if not (size >= 1 and size.is_integer()):
        raise ValueError(f"the size must be whole bytes, but is {given['size']!r}")
    stream: dict[str, Any] = {"bytes": int(size)}
    for key in given.keys() & {"period", "offset", "deadline"}:
        span = units.time(sheet.with_point(given[key])).or_in(fields[key].unit).or_in(time_unit)
        if span.value and span.unit == Unit.PLAIN:
            raise ValueError(f"give {fields[key].heading!r} a unit, as in '{key} (us)'")
        stream[key] = span
    if not stream["period"].value:
        raise ValueError("the period must be above 0")
    return stream | ({"class_": class_name(given["class"])} if "class" in given else {})


def is_tsnkit_network(sheet: Sheet) -> bool:
    return bool(sheet.rows) and list(map(bare_name, sheet.rows[0].cells))[:5] == _TSNKIT_LINKS


def read_tsnkit_network(sheet: Sheet) -> Topology:
    """A row is one direction: "(0, 1)", its queues, Gbit/s, and two delays in nanoseconds."""
    topology = Topology()
    for line, cells in sheet.rows[1:]:
        with at_line(line):
            ends = re.fullmatch(r"\((.+),(.+)\)", cells[0])
            if not ends or len(cells) < len(_TSNKIT_LINKS):
                raise ValueError('expected a link such as "(0, 1)", and four numbers')
            origin, target = (topology.router(router_name(end)) for end in ends.groups())
            rate, *delays = (sheet.with_point(cell) for cell in cells[2:5])
            delay = Amount(sum(units.time(each).value for each in delays)).or_in(NANOSECOND)
            speed = units.capacity(rate).or_in(units.RATES["gbps"])
            topology.arcs.append(Arc(origin, target, speed, delay))
    topology.notes.append("tsnkit's links: each one's delay is t_proc + t_prop")
    return topology
