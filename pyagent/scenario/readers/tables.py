"""CSV files of links and of demands, as spreadsheets save them."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from pyagent.errors import unknown
from pyagent.files import read_text
from pyagent.scenario import units
from pyagent.scenario.schema import ospf_cost, router_name
from pyagent.scenario.topology import Arc, Demand, Topology

T = TypeVar("T")
Row = tuple[int, list[str]]
"""A line number and its cells."""

_ENDS = {"from": "from", "source": "from", "src": "from"} | dict.fromkeys(
    ("to", "target", "destination", "dest", "dst"), "to"
)
_LINK_COLUMNS = _ENDS | {
    "capacity": "capacity",
    "bandwidth": "capacity",
    "delay": "delay",
    "latency": "delay",
    "cost": "cost",
}
_DEMAND_COLUMNS = _ENDS | dict.fromkeys(("rate", "demand", "mean"), "rate")
_HEADING = re.compile(r"([^\W_]*)[\s_(\[]*(.*?)[)\]]?", re.DOTALL)
_AMBIGUOUS = r"[1-9]\d{0,2}%s\d{3}(?![\d.,])"


@dataclass
class Sheet:
    rows: list[Row]
    """Those that are not blank, with stray spaces removed."""
    delimiter: str

    def number(self, line: int, cell: str, parse: Callable[[str], T], unit: str = "") -> T:
        """Parse a cell, whose decimal mark may be a comma. `unit` is its column's."""
        # 1.234 is a thousand and more only where the comma is the decimal mark.
        grouping = "[.,]" if self.delimiter == ";" else ","
        try:
            if re.match(_AMBIGUOUS % grouping, cell) and not self._has_decimals(cell):
                raise ValueError(
                    f"{cell!r} may have a decimal mark or a thousands separator; "
                    "write it without grouping, or with a fourth decimal"
                )
            plain = cell.replace(",", ".")
            return parse(plain + unit if plain[-1].isdigit() else plain)
        except ValueError as error:
            raise ValueError(f"line {line}: {error}") from None

    def _has_decimals(self, cell: str) -> bool:
        """Whether another cell shows that this one's mark is a decimal mark."""
        mark = "," if "," in cell else r"\."
        decimal = re.compile(rf"0{mark}\d+|\d+{mark}(\d\d?|\d{{4,}})")
        return any(decimal.fullmatch(other) for _, cells in self.rows for other in cells[2:])


class Columns:
    """The rows under a header that has `from` and `to`. Title rows above it are passed over."""

    def __init__(self, sheet: Sheet, known: dict[str, str]) -> None:
        self._sheet = sheet
        self._start = _header_row(sheet) or 0
        self.places: dict[str, tuple[int, str]] = {}
        self.ignored: list[str] = []
        line, self._header = sheet.rows[self._start]
        for column, heading in enumerate(self._header):
            name, unit = _heading(heading)
            if name not in known:
                self.ignored += [heading] if heading else []
            elif known[name] in self.places:
                raise ValueError(f"line {line}: two columns give {known[name]!r}")
            else:
                plain = unit.lower().startswith(("slot", "packet"))
                self.places[known[name]] = column, "" if plain else unit

    def rows(self) -> Iterator[Row]:
        for line, cells in self._sheet.rows[self._start + 1 :]:
            if any(cells[len(self._header) :]):
                raise ValueError(f"line {line}: more cells than the header has")
            if cells != self._header:
                yield line, cells + [""] * (len(self._header) - len(cells))

    def ends(self, row: Row) -> tuple[str, str]:
        source, target = (row[1][self.places[end][0]] for end in ("from", "to"))
        if not (source and target):
            raise ValueError(f"line {row[0]}: 'from' or 'to' is empty")
        return router_name(source), router_name(target)

    def value(self, row: Row, name: str, parse: Callable[[str], T]) -> T | None:
        if name not in self.places or not row[1][self.places[name][0]]:
            return None
        column, unit = self.places[name]
        return self._sheet.number(row[0], row[1][column], parse, unit)


def read_links(path: Path) -> Topology:
    """A row is both directions, unless another row gives the way back."""
    sheet = _read_sheet(path)
    if _header_row(sheet) is None:
        raise ValueError("no header row with the columns 'from' and 'to'")
    table = Columns(sheet, _LINK_COLUMNS)
    topology = Topology()
    for row in table.rows():
        source, target = table.ends(row)
        topology.arcs.append(
            Arc(
                topology.router(source),
                topology.router(target),
                table.value(row, "capacity", units.capacity),
                table.value(row, "delay", units.delay),
                table.value(row, "cost", lambda cell: ospf_cost(units.rate(cell).value)),
            )
        )
    spellings: dict[str, str] = {}
    for name in topology.names:
        if (other := spellings.setdefault(_folded(name), name)) != name:
            raise ValueError(f"{other!r} and {name!r} may be one router or two; respell one")
    if table.ignored:
        topology.notes.append(f"columns not used: {', '.join(table.ignored)}")
    return topology


def read_demands(path: Path) -> list[Demand]:
    sheet = _read_sheet(path)
    if _header_row(sheet) is None:
        return _square_matrix(sheet)
    table = Columns(sheet, _DEMAND_COLUMNS)
    if "rate" not in table.places:
        raise ValueError(
            unknown("column", table.ignored[0], ["rate"]) if table.ignored else "no 'rate' column"
        )
    demands = []
    for row in table.rows():
        if (rate := table.value(row, "rate", units.rate)) is None:
            raise ValueError(f"line {row[0]}: the rate is empty")
        demands.append(Demand(*table.ends(row), rate))
    return demands


def _square_matrix(sheet: Sheet) -> list[Demand]:
    """Rows are sources and columns destinations; both must be named."""
    filled = [at for at, (_, cells) in enumerate(sheet.rows) if sum(map(bool, cells)) > 1]
    (_, header), *rows = sheet.rows[filled[0] :] if filled else [(0, [])]
    first = next((at for at, cell in enumerate(rows[0][1]) if cell), 0) if rows else 0
    sources = [router_name(cells[first:][0] or "?") if cells[first:] else "?" for _, cells in rows]
    # A heading may differ from its row's name in case alone.
    spellings = {_folded(name): name for name in sources} | {name: name for name in sources}
    headings = {at: router_name(cell) for at, cell in enumerate(header) if cell and at > first}
    columns = {
        at: spellings.get(name, spellings.get(_folded(name), name)) for at, name in headings.items()
    }
    if not rows or sorted(sources) != sorted(set(columns.values())) or len(columns) != len(rows):
        odd = sorted(set(sources) ^ set(columns.values()))
        raise ValueError(
            "expected the columns 'from', 'to' and 'rate', or a square matrix whose first row and "
            "first column each name the routers once"
            + (f"; {odd[0]!r} is in only one" if odd else "")
        )
    demands = []
    for source, (line, cells) in zip(sources, rows, strict=True):
        for at, cell in enumerate(cells[first + 1 :], first + 1):
            if cell and at not in columns:
                raise ValueError(f"line {line}: more cells than the header has")
            if cell not in ("", "-"):
                demands.append(Demand(source, columns[at], sheet.number(line, cell, units.rate)))
    return demands


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()


def _read_sheet(path: Path) -> Sheet:
    text = read_text(path)
    sheets = [_split(text, delimiter) for delimiter in ";\t,"]
    for sheet in sheets:
        if _header_row(sheet) is not None:
            return sheet
    # A matrix has no header to go by. With decimal commas, a row still has more semicolons.
    return max(sheets, key=lambda sheet: sum(len(cells) > 1 for _, cells in sheet.rows))


def _split(text: str, delimiter: str) -> Sheet:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    try:
        rows = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except csv.Error as error:
        raise ValueError(f"line {reader.line_num}: {error}") from None
    return Sheet([row for row in rows if any(row[1])], delimiter)


def _header_row(sheet: Sheet) -> int | None:
    for at, (_, cells) in enumerate(sheet.rows[:50]):
        if {"from", "to"} <= {_ENDS.get(_heading(cell)[0]) for cell in cells}:
            return at
    return None


def _heading(cell: str) -> tuple[str, str]:
    """The name and the unit in a heading such as `Capacity (Mbps)`."""
    match = _HEADING.fullmatch(cell)
    return (match[1].lower(), match[2]) if match else ("", "")
