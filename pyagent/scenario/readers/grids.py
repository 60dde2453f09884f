"""Matrices in text: with the routers' names along the edges, or as bare numbers."""

import contextlib
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from pyagent.arrays import Floats
from pyagent.scenario import demands, units
from pyagent.scenario.demands import Demands
from pyagent.scenario.readers.columns import at_line
from pyagent.scenario.readers.sheet import Row, Sheet, folded
from pyagent.scenario.schema import router_name
from pyagent.scenario.units import Amount, Unit


class Grid(NamedTuple):
    values: Floats
    """[row, column] NaN where a cell is empty. Named columns are put in the order of the rows."""
    unit: Unit
    names: list[str] | None
    """Of the rows, if they are routers."""
    stated_unit: Amount | None
    """In the corner, a title or a comment."""
    notes: list[str]


class _Layout(NamedTuple):
    rows: list[Row]
    """With only their numbers."""
    names: list[str] | None = None
    order: list[int] | None = None
    """Each row's column, where that has a heading."""
    corner: str = ""
    has_other_labels: bool = False
    """Whether the rows began with something else than routers' names, such as times."""


def read_demands(sheet: Sheet) -> Demands:
    """Rows are sources, and columns destinations."""
    grid = read_grid(sheet)
    found = Demands(grid.values, grid.unit, usual_unit=grid.stated_unit, notes=grid.notes)
    if grid.names:
        found.rates, found.pairs = grid.values.reshape(1, -1), list(product(grid.names, grid.names))
    return found


def read_grid(sheet: Sheet) -> Grid:
    titles, rows = _trimmed(sheet)
    if not rows:
        raise ValueError("it has no rows of numbers")
    layout = _named_both_ways(rows) or _other_layout(rows)
    values, unit = _numbers(sheet, layout.rows, len(layout.names) if layout.names else None)
    return Grid(
        values[:, layout.order] if layout.order else values,
        unit,
        [router_name(name) for name in layout.names] if layout.names else None,
        units.rate_unit_in(" ".join([*titles, layout.corner, *sheet.comments])),
        ["the first column is not used"] * layout.has_other_labels,
    )


def _named_both_ways(rows: list[Row]) -> _Layout | None:
    """If the first row and the first column name the same routers."""
    first, below = rows[0].cells, rows[1:]
    if not below or max(len(cells) for _, cells in below) <= len(below):
        return None
    # Split at spaces, a header has no cell for an empty corner.
    corner, *headings = first if len(first) > len(below) else ["", *first]
    labels = [cells[0] for _, cells in below]
    order = None if _is_number(corner) else _order_of(labels, headings)
    return _Layout(_without_labels(below), labels, order, corner) if order else None


def _other_layout(rows: list[Row]) -> _Layout:
    first, below = rows[0].cells, rows[1:]
    labels = [cells[0] for _, cells in below]
    if len(first) == len(below) and _are_names(first) and not _are_names(labels):
        return _Layout(below, first)
    # pandas numbers the columns, and by default the rows too.
    if below and _counts_columns(first) and len(rows) != len(first):
        return _Layout(below)
    if below and not first[0] and _counts_columns(first[1:]):
        return _Layout(_without_labels(below))
    if _are_names(first[1:]):
        odd = sorted(set(labels) ^ set(filter(None, first[1:])))
        raise ValueError(
            "expected the columns 'from' and 'to', a matrix of bare numbers, or a square matrix "
            "whose first row and first column each name the routers once"
            + (f"; {odd[0]!r} is in only one" if odd else "")
        )
    if not _are_names([first[0], *labels]):
        return _Layout(rows)
    if len(first) == len(rows) + 1:
        return _Layout(_without_labels(rows), [first[0], *labels])
    return _Layout(_without_labels(rows), has_other_labels=True)


def _trimmed(sheet: Sheet) -> tuple[list[str], list[Row]]:
    """The title rows' text; and the other rows, without empty columns at either side."""
    rows, titles = list(sheet.rows), []
    while rows and _is_title(rows[0].cells, rows[-1].cells, sheet.delimiter):
        titles.append(" ".join(rows.pop(0).cells))
    left = min((next(at for at, c in enumerate(cells) if c) for _, cells in rows), default=0)
    right = max((_width(cells) for _, cells in rows), default=0)
    return titles, [Row(line, cells[left:right]) for line, cells in rows]


def _is_title(cells: list[str], last: list[str], delimiter: str) -> bool:
    if all(map(_is_number, filter(None, cells))):
        return False
    if delimiter != " ":
        return sum(map(bool, cells)) == 1
    names_a_unit = _are_names(cells) and units.rate_unit_in(" ".join(cells[1:]))
    return len(last) - len(cells) not in (0, 1) or bool(names_a_unit)


def _width(cells: list[str]) -> int:
    return next(at for at in range(len(cells), 0, -1) if cells[at - 1])


def _order_of(labels: Sequence[str], headings: Sequence[str]) -> list[int] | None:
    """Each row's column, if they name the same routers. A heading may differ in case alone."""
    for key in router_name, folded:
        places = {key(heading): at for at, heading in enumerate(headings) if heading}
        order = [places.get(key(label), -1) if label else -1 for label in labels]
        if sorted(order) == list(range(len(headings))):
            return order
    return None


def _without_labels(rows: Sequence[Row]) -> list[Row]:
    return [Row(line, cells[1:]) for line, cells in rows]


def _is_number(cell: str) -> bool:
    return units.is_amount(cell.replace(",", "."))


def _are_names(cells: Sequence[str]) -> bool:
    given = [cell for cell in cells if not units.is_missing(cell)]
    return bool(given) and not any(map(_is_number, given))


def _counts_columns(cells: Sequence[str]) -> bool:
    return len(cells) > 2 and list(cells) == list(map(str, range(len(cells))))


def _numbers(sheet: Sheet, rows: Sequence[Row], named: int | None) -> tuple[Floats, Unit]:
    """Where there are `named` columns, a row may end early."""
    width = named or len(rows[0].cells)
    for line, cells in rows:
        if len(cells) > width or (len(cells) < width and (not named or sheet.delimiter == " ")):
            raise ValueError(f"line {line}: {len(cells)} numbers, where {width} are expected")
    padded = [cells + [""] * (width - len(cells)) for _, cells in rows]
    if sheet.delimiter != ";":
        # A long series is plain numbers, which NumPy reads ten times as fast.
        with contextlib.suppress(ValueError):
            values = np.array(padded, float)
            if not (np.isinf(values) | (values < 0)).any():
                return values, Unit.PLAIN
    amounts = []
    for (line, _), cells in zip(rows, padded, strict=True):
        with at_line(line):
            amounts += [
                None if units.is_missing(cell) else units.rate(sheet.with_point(cell))
                for cell in cells
            ]
    values = np.array([each.value if each else np.nan for each in amounts]).reshape(-1, width)
    return values, demands.common_unit(filter(None, amounts))
