"""A cumulative distribution of transfers' sizes, as datacenter papers publish it."""

import math
import re
from itertools import pairwise

from pyagent.scenario.readers.sheet import Sheet

LARGEST_BYTES = 4e9
Points = tuple[tuple[float, float], ...]
_UNITS = {"b": 1, "byte": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "kib": 2**10, "mib": 2**20}
_UNIT = re.compile(r"(?<![a-z])(byte|[kmg]?b|[km]ib|packet|pkt|segment|bit)s?(?![a-z])")


def read_sizes(sheet: Sheet, unit: float | None) -> Points:
    """Bytes and shares, from a share of 0 to one of 1. `unit` is the bytes in a size of 1."""
    rows = [(line, [cell for cell in cells if cell]) for line, cells in sheet.rows]
    header = rows.pop(0)[1] if rows and not re.match(r"[-+.\d]", rows[0][1][0]) else []
    if rows and len(rows[0][1]) == 1:  # Homa's files begin with the mean
        del rows[0]
    if not rows:
        raise ValueError("it has no sizes")
    unit = unit or _stated_unit(header, len(rows[0][1]))
    points = [_point(sheet, line, cells, len(rows[0][1])) for line, cells in rows]
    for (line, _), earlier, later in zip(rows[1:], points, points[1:], strict=False):
        if later[0] < earlier[0] or later[1] < earlier[1]:
            raise ValueError(f"line {line}: the sizes and their cumulative shares must not fall")
    whole = points[-1][1]
    if not any(math.isclose(whole, each, rel_tol=1e-4) for each in (1, 100)):
        raise ValueError(f"the last share must be 1 or 100, but is {whole:g}")
    if points[-1][0] * unit > LARGEST_BYTES:
        raise ValueError(f"a size is past the limit of {LARGEST_BYTES:,.0f} bytes")
    return tuple((size * unit, share / whole) for size, share in [(points[0][0], 0), *points])


def mean_size(points: Points) -> float:
    """Sizes are uniform between one point and the next."""
    return sum((a + b) / 2 * (q - p) for (a, p), (b, q) in pairwise(points))


def _stated_unit(header: list[str], columns: int) -> float:
    named = _UNIT.search(" ".join(header).lower())
    if named and named[1] in _UNITS:
        return _UNITS[named[1]]
    if named or columns == 3:
        raise ValueError(
            "its sizes may not be bytes: files for ns-2 often count packets. In a scenario "
            "file, set traffic.tcp.size_unit to the bytes in one, such as 1460 or 1"
        )
    return 1


def _point(sheet: Sheet, line: int, cells: list[str], columns: int) -> tuple[float, float]:
    try:
        if len(cells) != columns or columns not in (2, 3):
            raise ValueError("expected a size and a cumulative share")
        size, share = (float(sheet.with_point(cell.rstrip("% "))) for cell in (cells[0], cells[-1]))
        if not (0 <= size < math.inf and 0 <= share <= 100.01):
            raise ValueError("a size or a share is out of range")
    except ValueError as error:
        raise ValueError(f"line {line}: {error}") from None
    return size, share
