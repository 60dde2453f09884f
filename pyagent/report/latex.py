"""A table as a LaTeX `tabular`, which needs no package."""

import re
import unicodedata

from pyagent.report.summary import TextTable

_SIGNS = {
    **{sign: f"\\{sign}" for sign in "#$%&_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",  # babel makes it active in some languages
    "`": r"\`{}",
    "±": r"$\pm$",
    "µ": r"$\mu$",
}
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)


def tabular(table: TextTable) -> str:
    """Its title and notes are comments, for the user's own caption."""
    comments = [f"% {' '.join(text.split())}" for text in (table.title, *table.notes)]
    columns = "l" * table.labels + "r" * (len(table.headings) - table.labels)
    lines = [
        *comments,
        f"\\begin{{tabular}}{{{columns}}}",
        r"\hline",
        _line([_stacked(heading) for heading in table.headings]),
        r"\hline",
        *(
            _line([*map(escaped, row[: table.labels]), *map(_figure, row[table.labels :])])
            for row in table.rows
        ),
        r"\hline",
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"


def escaped(text: str) -> str:
    letters = "".join(map(_letter, unicodedata.normalize("NFC", text)))
    return re.sub("-(?=-)", "-{}", letters)  # two would be a dash


def _letter(letter: str) -> str:
    base, *marks = list(unicodedata.normalize("NFD", letter))
    if letter in _SIGNS:
        return _SIGNS[letter]
    if not letter.isprintable():
        return " "
    if letter.isascii():
        return letter
    if base.isascii() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{base}}}"
    # XeTeX and LuaTeX take any letter, where pdfTeX would stop.
    return f"\\ifdefined\\Umathchar {letter}\\else[U+{ord(letter):04X}]\\fi{{}}"


def _figure(cell: str) -> str:
    return "--" if cell == "-" else "$" + cell.replace(" ±", r" \pm ") + "$"


def _stacked(heading: str) -> str:
    """A heading's last word goes below the others, so that columns are narrow."""
    lines = re.split(r" (?=\S\S+$)", heading)
    return (
        r"\shortstack{" + r"\\".join(map(escaped, lines)) + "}" if lines[1:] else escaped(heading)
    )


def _line(cells: list[str]) -> str:
    # The braces keep a first [ or * from being read as part of the line break before it.
    return "{}" + " & ".join(cells) + r" \\"
