"""A text file as rows of cells, as spreadsheets and scripts save them."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from pyagent.scenario.readers.attributes import bare_name

HEADER_WITHIN = 50  # rows
_END_NAMES = {
    "from": ("from", "source", "src", "origin", "node1", "nodea"),
    "to": ("to", "target", "destination", "dest", "dst", "node2", "nodeb"),
}
_NODE_WORDS = ("", "node", "nodeid", "router", "id", "name")
_AMBIGUOUS = re.compile(r"[1-9]\d{0,2}([.,])\d{3}(?![\d.,])")
_DECIMAL = re.compile(r"0([.,])\d+|\d+([.,])(?:\d\d?|\d{4,})")


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass
class Sheet:
    rows: list[Row]
    """Those that are neither blank nor comments, with stray spaces removed."""
    delimiter: str
    comments: list[str]

    @cached_property
    def header(self) -> int | None:
        """The place in `rows` of one that has the columns `from` and `to`."""
        found = (at for at, row in enumerate(self.rows[:HEADER_WITHIN]) if end_columns(row.cells))
        return next(found, None)

    def with_point(self, cell: str) -> str:
        """A number, perhaps with a unit, with a point as its decimal mark."""
        # 1.234 is a thousand and more only where the comma is the decimal mark.
        match = _AMBIGUOUS.match(cell)
        may_group = match and (match[1] == "," or self.delimiter == ";")
        if match and may_group and match[1] not in self._decimal_marks:
            raise ValueError(
                f"{cell!r} may have a decimal mark or a thousands separator; "
                "write it without grouping, or with a fourth decimal"
            )
        return cell if "." in cell else cell.replace(",", ".")

    @cached_property
    def _decimal_marks(self) -> set[str]:
        """Those that some cell shows to be one. The first two columns may hold names."""
        matches = (_DECIMAL.fullmatch(cell) for _, cells in self.rows for cell in cells[2:])
        return {match[1] or match[2] for match in matches if match}


def parse_sheet(text: str, is_csv: bool) -> Sheet:
    """Cells are split at semicolons, tabs, commas or spaces."""
    samples = [split_sheet(text, delimiter, 2 * HEADER_WITHIN) for delimiter in ";\t ,"]
    with_header = [each for each in samples if each.header is not None]
    # networkx's edge lists end in a dict, which has commas of its own.
    words = [word for _, cells in samples[2].rows if cells[-1][-1:] != "}" for word in cells]
    others_split = any(_split_rows(each) for each in samples if each.delimiter != " ")
    if any(word.endswith((",", ";")) for word in words) or (is_csv and others_split):
        del samples[2]
    # A matrix has no header to go by. With decimal commas, as many rows have semicolons.
    by_spaces_last = sorted(with_header, key=lambda each: each.delimiter == " ")
    chosen = by_spaces_last[0] if with_header else max(samples, key=_split_rows)
    return split_sheet(text, chosen.delimiter)


def end_columns(cells: list[str]) -> tuple[int, int] | None:
    """The places of `from` and `to` in a header: `src`, `source_node`, or else `src_city`."""
    found = []
    for names in _END_NAMES.values():
        exact = {name + word for name in names for word in _NODE_WORDS}
        starts = re.compile(
            rf"({'|'.join(names)})[\s_(\[](?!.*(port|if$|interface))", re.IGNORECASE
        )
        places = [at for at, cell in enumerate(cells) if bare_name(cell) in exact]
        places.sort(key=lambda at: bare_name(cells[at]) not in names)
        places = places or [at for at, cell in enumerate(cells) if starts.match(cell)]
        if not places:
            return None
        found.append(places[0])
    return found[0], found[1]


def folded(name: str) -> str:
    """The same for names that differ only in case, or in a full stop at the end."""
    return unicodedata.normalize("NFKC", name).casefold().rstrip(".")


def _split_rows(sheet: Sheet) -> int:
    return sum(len(cells) > 1 for _, cells in sheet.rows)


def split_sheet(text: str, delimiter: str, most_rows: int | None = None) -> Sheet:
    sheet = Sheet([], delimiter, [])
    for line, cells in islice(_rows(text, delimiter), most_rows):
        is_comment = cells[0].startswith(("#", "%")) and (delimiter == " " or not any(cells[1:]))
        words = " ".join(cells).lstrip("#% ").split() if is_comment else cells
        # A header may be written as a comment: "# src dst bw".
        if not is_comment or (delimiter == " " and not sheet.rows and end_columns(words) == (0, 1)):
            sheet.rows.append(Row(line, words))
        else:
            sheet.comments.append(" ".join(cells))
    return sheet


def _rows(text: str, delimiter: str) -> Iterator[Row]:
    lines = io.StringIO(text, newline="")
    if delimiter == " ":
        yield from (Row(at, line.split()) for at, line in enumerate(lines, 1) if line.strip())
        return
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            if any(stripped := [cell.strip() for cell in cells]):
                yield Row(reader.line_num, stripped)
    except csv.Error as error:
        raise ValueError(f"line {reader.line_num}: {error}") from None
