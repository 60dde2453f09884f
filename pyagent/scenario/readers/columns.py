"""Tables of links and of demands, under a header that has `from` and `to`."""

import contextlib
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import cache
from typing import Any

import numpy as np

from pyagent import limits
from pyagent.scenario import demands, units
from pyagent.scenario.demands import Demand, Demands
from pyagent.scenario.readers.attributes import Field, LinkReader, Meaning, find_fields
from pyagent.scenario.readers.sheet import Sheet, end_columns, folded
from pyagent.scenario.schema import router_name
from pyagent.scenario.topology import Topology
from pyagent.scenario.units import Amount

_DEMAND_MEANINGS = {
    "rate": Meaning(
        "rate demand mean demandvalue datarate bitrate traffic bandwidth bw throughput load value",
        units.RATES,
    ),
    "time": Meaning("time timestamp datetime date period interval epoch t", units.TIMES),
    "start": Meaning("start starttime begin", units.TIMES),
    "stop": Meaning("stop stoptime end endtime", units.TIMES),
    "duration": Meaning("duration", units.TIMES),
    "unit": Meaning("unit units", {}),
}


class Table:
    """Title rows above the header are passed over. A row of units may stand below it."""

    def __init__(self, sheet: Sheet) -> None:
        assert sheet.header is not None
        (line, self._header), *self._rows = sheet.rows[sheet.header :]
        self._ends = end_columns(self._header) or (0, 1)
        self.title = " ".join(cell for row in sheet.rows[: sheet.header] for cell in row.cells)
        self._names = cache(router_name)
        headings = [cell or f"column {at + 1}" for at, cell in enumerate(self._header)]
        if self._rows and self._holds_units(self._rows[0].cells):
            for at, unit in enumerate(self._rows.pop(0).cells[: len(headings)]):
                unit = unit.strip("()[]")
                is_new = any(map(str.isalpha, unit)) and not headings[at].endswith(f"({unit})")
                headings[at] += f" ({unit})" if is_new else ""
        self.headings = {at: each for at, each in enumerate(headings) if at not in self._ends}
        if len({folded(each) for each in headings}) < len(headings):
            raise ValueError(f"line {line}: two columns have the same heading")

    def rows(self) -> Iterator[tuple[int, str, str, dict[str, str]]]:
        """Each one's line, `from`, `to`, and other cells by heading."""
        width = len(self._header)
        for line, cells in self._rows:
            if cells == self._header:
                continue
            with at_line(line):
                if any(cells[width:]):
                    raise ValueError("more cells than the header has")
                padded = cells + [""] * (width - len(cells))
                if not all(padded[at] for at in self._ends):
                    raise ValueError("'from' or 'to' is empty")
                source, target = (self._names(padded[at]) for at in self._ends)
            yield line, source, target, {each: padded[at] for at, each in self.headings.items()}

    def _holds_units(self, cells: Sequence[str]) -> bool:
        has_ends = any(cells[at] for at in self._ends if at < len(cells))
        return not has_ends and not any(units.is_amount(cell) for cell in cells)


@contextlib.contextmanager
def at_line(line: int) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"line {line}: {error}") from None


def read_links(sheet: Sheet) -> Topology:
    """A row is both directions, unless another row gives the way back."""
    table, topology = Table(sheet), Topology()
    reader = LinkReader(topology, sheet.with_point)
    for line, source, target, cells in table.rows():
        ends = topology.router(source), topology.router(target)
        with at_line(line):
            topology.arcs.append(reader.arc(*ends, cells))
    reader.finish("columns")
    if unit := units.rate_unit_in(" ".join([table.title, *sheet.comments])):
        topology.usual_units["capacity"] = unit
    check_spellings(topology.names)
    return topology


def check_spellings(names: Sequence[str]) -> None:
    spellings: dict[str, str] = {}
    for name in names:
        if (other := spellings.setdefault(folded(name), name)) != name:
            raise ValueError(f"{other!r} and {name!r} may be one router or two; respell one")


def read_demands(sheet: Sheet) -> Demands:
    """With a `time` column they are a series; with `start` or `stop`, flows that start and stop."""
    table = Table(sheet)
    headings = list(table.headings.values())
    fields = find_fields(headings, _DEMAND_MEANINGS)
    if "rate" not in fields:
        fields |= _named_by_unit(headings)
    if "stop" in fields:
        fields.pop("duration", None)
    is_timed = bool(fields.keys() & {"start", "stop", "duration"})
    if is_timed:
        fields.pop("time", None)

    rows = list(table.rows())
    times = [cells[fields["time"].heading] for *_, cells in rows] if "time" in fields else []
    periods = _in_order(times, sheet)
    listed, windows = [], []
    for at, (line, source, target, cells) in enumerate(rows):
        with at_line(line):
            if times and not times[at]:
                raise ValueError("the time is empty")
            period = periods[times[at]] if times else 0
            listed.append(Demand(source, target, _rate(cells, fields, sheet), period))
            if is_timed:
                windows.append(_window(cells, fields, sheet))
    found = as_flows(listed, windows) if is_timed else demands.listed(listed)
    found.usual_unit = units.rate_unit_in(" ".join([table.title, *sheet.comments]))
    used = {field.heading for field in fields.values()}
    filled = [each for each in headings if any(cells[each] for *_, cells in rows)]
    if unused := [each for each in filled if each not in used]:
        found.notes.append(f"columns not used: {', '.join(unused)}")
    return found


def _named_by_unit(headings: Sequence[str]) -> dict[str, Field]:
    """A column that is headed only by its unit, such as Mbps."""
    for heading in headings:
        unit = units.unit_named(heading.strip("()[]"), units.RATES)
        if unit and unit.physical:
            return {"rate": Field(heading, "rate", unit)}
    raise ValueError(f"no column is named 'rate' or 'demand'; it has: {', '.join(headings)}")


def _rate(cells: dict[str, str], fields: dict[str, Field], sheet: Sheet) -> Amount:
    field = fields["rate"]
    if units.is_missing(cells[field.heading]):
        raise ValueError("the rate is empty")
    rate = units.rate(sheet.with_point(cells[field.heading]))
    if "unit" in fields and (unit := cells[fields["unit"].heading]):
        rate = rate.or_in(units.rate_unit(unit))
    return rate.or_in(field.unit)


def _window(
    cells: dict[str, str], fields: dict[str, Field], sheet: Sheet
) -> dict[str, Amount | None]:
    spans = {}
    for key in fields.keys() & {"start", "stop", "duration"}:
        heading, _, unit = fields[key]
        if units.is_missing(cells[heading]):
            continue
        span = units.time(sheet.with_point(cells[heading])).or_in(unit)
        if span.value and span.unit == units.Unit.PLAIN:
            raise ValueError(f"give {heading!r} a unit, as in '{key} (s)' or '{key} (slots)'")
        spans[key] = span
    start, stop = spans.get("start"), spans.get("stop")
    if duration := spans.get("duration"):
        if start and start.value and start.unit != duration.unit:
            raise ValueError("give the start and the duration both as times, or both in slots")
        stop = Amount(duration.value + (start.value if start else 0), duration.unit)
    return {"start": start, "stop": stop}


def as_flows(rows: Sequence[Demand], keys: list[dict[str, Any]]) -> Demands:
    limits.check("listed flows", len(rows), limits.MAX_LISTED)
    rates = np.array([[row.rate.value for row in rows]])
    unit = demands.common_unit(row.rate for row in rows)
    return Demands(rates, unit, [row[:2] for row in rows], flow_keys=keys)


def _in_order(times: Sequence[str], sheet: Sheet) -> dict[str, int]:
    """Each time's period. Numbers and ISO dates are sorted; any others stay as they are listed."""
    distinct = [time for time in dict.fromkeys(times) if time]
    keys: list[float]
    if all(units.is_amount(time.replace(",", ".")) for time in distinct):
        keys = [units.time(sheet.with_point(time)).value for time in distinct]
    else:
        try:
            keys = [datetime.fromisoformat(time).timestamp() for time in distinct]
        except ValueError:
            keys = list(range(len(distinct)))
    return dict(zip(distinct, np.unique(keys, return_inverse=True)[1].tolist(), strict=True))
