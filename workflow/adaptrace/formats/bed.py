"""BED files: 0-based, half-open intervals."""

import re
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from adaptrace.errors import UserError
from adaptrace.formats.files import open_text
from adaptrace.genetics.intervals import MAX_POSITION

# Unless commas part the columns, 1,300 is one number and not a start and an end.
_WHOLE = r'"?([0-9]{1,15})(?(comma)|(?![,\xa0\u202f]\d))"?'
_ROW = re.compile(
    rf'\s*"?([^\s,;"#]+)"?(\s*+(?P<comma>,)[\s,;]*|[\s;]+){_WHOLE}[\s,;]+{_WHOLE}(?:[\s,;]|$)'
)
_DAMAGED = re.compile(r"\S+[\t,;]([^\t,;]*[\t,;])?-?\d")  # no title or header
_NO_DATA = re.compile(r"[\s,;]*(#|$|track\b|browser\b)")
_PADDING = ' "\xa0'
_MAX_HEADER_LINES = 5
_OPENING_LINES = 1000
_BLOCK_LINES = 500_000


class Opening(NamedTuple):
    skipped: int  # lines before the first row
    separator: str  # as a pattern
    rows: list[list[str]]


def read_bed(path: Path) -> pd.DataFrame:
    """The first three columns, as contig, start and end. A title and a header are skipped."""
    contigs: list[str] = []
    starts, ends, headers = [], [], 0
    with open_text(path, errors="replace") as text:
        for number, line in enumerate(text, 1):
            row = _ROW.match(line)
            if row and (start := int(row[4])) <= (end := int(row[5])) <= MAX_POSITION:
                # Reusing the name keeps a mask of millions of rows small in memory.
                contigs.append(contigs[-1] if contigs and contigs[-1] == row[1] else row[1])
                starts.append(start)
                ends.append(end)
            elif not _NO_DATA.match(line):
                headers += 1
                if contigs or headers > _MAX_HEADER_LINES or _DAMAGED.match(line):
                    raise _bad_row(path, number, line)
    if not contigs:
        raise _no_intervals(path)
    return pd.DataFrame({"contig": pd.Categorical(contigs), "start": starts, "end": ends})


def _no_intervals(path: Path) -> UserError:
    return UserError(f"{path} holds no intervals.\nGive a BED file, or leave this input out.")


def _bad_row(path: Path, number: int, line: str) -> UserError:
    return UserError(
        f"{path}, line {number}: found {line.strip()[:60]!r} where a BED row should be.\nA row is "
        "a contig, a start and an end no smaller than it, as whole numbers. If this is the last "
        "line, the file may be truncated."
    )


def opening_rows(path: Path) -> Opening:
    """The first rows with all their columns, for a caller to see what those hold."""
    with open_text(path, errors="replace") as text:
        lines = list(islice(text, _OPENING_LINES))
    found = [(number, row) for number, line in enumerate(lines) if (row := _ROW.match(line))]
    for number, line in enumerate(lines[: found[0][0]] if found else lines):
        if (_DAMAGED.match(line) or not found) and not _NO_DATA.match(line):
            raise _bad_row(path, number + 1, line)
    if not found:
        raise _no_intervals(path)
    skipped, first = found[0]
    separator = next((mark for mark in "\t;," if mark in first[2]), r"\s+")
    rows = [re.split(separator, row.string.strip("\n ")) for _, row in found]
    return Opening(skipped, separator, [[cell.strip(_PADDING) for cell in row] for row in rows])


def bed_blocks(path: Path, columns: Mapping[str, int]) -> Iterator[pd.DataFrame]:
    """Blocks of rows: contig, start, end and, as text, further columns by their place from 0."""
    skipped, separator, _ = opening_rows(path)
    places = {"contig": 0, "start": 1, "end": 2, **columns}
    with open_text(path, errors="replace") as text:
        number = len(list(islice(text, skipped)))
        while lines := list(islice(text, _BLOCK_LINES)):
            cells = pd.Series(lines, dtype="str").str.replace('"', "").str.strip("\n ")
            # Arrow splits a column of text without a Python object per cell.
            fields = cells.astype("large_string[pyarrow]").str.split(
                None if separator == r"\s+" else separator, n=max(places.values()) + 1
            )
            fields = fields[fields.list.len() > max(places.values())]
            rows = pd.DataFrame(
                {name: fields.list[place].astype("str") for name, place in places.items()}
            ).apply(lambda column: column.str.strip())
            is_row = rows["start"].str.fullmatch("[0-9]{1,12}") & ~rows["contig"].str.startswith(
                "#"
            )
            rows = rows[is_row & rows["end"].str.fullmatch("[0-9]{1,12}")]
            for edge in ("start", "end"):
                rows[edge] = rows[edge].astype("int64[pyarrow]").astype("int64")
            rows = rows[rows["start"] <= rows["end"]]
            for other in cells.index.difference(rows.index):
                if not _NO_DATA.match(lines[other]):
                    raise _bad_row(path, number + other + 1, lines[other])
            number += len(lines)
            yield rows
