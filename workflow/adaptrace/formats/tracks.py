"""Values along a genome: bigWig, bedGraph and BED, read a block at a time."""

import re
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pybigtools
from numpy.typing import NDArray

from adaptrace.errors import UserError
from adaptrace.formats.bed import bed_blocks, opening_rows
from adaptrace.formats.files import damaged, open_text
from adaptrace.formats.tables import MISSING
from adaptrace.genetics.intervals import Intervals, Keys, split_at_windows

_BIGWIG_MARKS = (b"\x26\xfc\x8f\x88", b"\x88\x8f\xfc\x26")
_TILE = 1_000_000
_NUMBER = re.compile(r"[-+]?([0-9]+[.,]?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,3})?")


class Stretches(NamedTuple):
    """Half-open intervals of one contig, each with a value, or NaN where the file says NA."""

    contig: str
    starts: Keys
    ends: Keys
    values: NDArray[np.float64]


def bigwig_lengths(path: Path) -> dict[str, int] | None:
    """None for any other kind of file."""
    with path.open("rb") as stream:
        if stream.read(4) not in _BIGWIG_MARKS:
            return None
    try:
        return dict(pybigtools.open(path.open("rb")).chroms())
    except (pybigtools.BBIReadError, OSError, ValueError) as error:
        raise damaged(path, error) from None


def track_contigs(path: Path) -> set[str]:
    if (lengths := bigwig_lengths(path)) is not None:
        return set(lengths)
    return {name for rows in bed_blocks(path, {}) for name in rows["contig"].unique()}


def read_track(
    path: Path, column: str | None, wanted: Callable[[str], Intervals]
) -> Iterator[Stretches]:
    """`wanted` gives the stretches of a contig that matter; a bigWig is read only there."""
    lengths = bigwig_lengths(path)
    return _read_text(path, column) if lengths is None else _read_bigwig(path, lengths, wanted)


def _read_bigwig(
    path: Path, lengths: dict[str, int], wanted: Callable[[str], Intervals]
) -> Iterator[Stretches]:
    file = pybigtools.open(path.open("rb"))
    for contig, length in lengths.items():
        starts, ends = wanted(contig)
        _, starts, ends = split_at_windows(starts, np.minimum(ends, length), _TILE)
        cuts = np.flatnonzero(np.diff(np.cumsum(ends - starts) // _TILE)) + 1
        for batch in np.split(np.column_stack([starts, ends]), cuts) if len(starts) else []:
            try:
                parts = [file.values(contig, *span, fillna=None) for span in batch.tolist()]
            except (pybigtools.BBIReadError, OSError) as error:
                raise damaged(path, error) from None
            known = np.isfinite(values := np.concatenate(parts))
            positions = Intervals(*batch.T).positions()[known]
            yield Stretches(contig, positions, positions + 1, values[known])


def _read_text(path: Path, column: str | None) -> Iterator[Stretches]:
    place = _value_column(path, column)
    for rows in bed_blocks(path, {} if place is None else {"value": place}):
        if (is_empty := rows["start"] == rows["end"]).mean() > 0.5:
            contig, start = rows[is_empty].iloc[0][["contig", "start"]]
            raise UserError(
                f"Most rows of {path} cover no base, such as {contig} {start} {start}.\nBED "
                "counts starts from 0. If these are positions, subtract 1 from each start."
            )
        rows["value"] = 1.0 if place is None else _numbers(path, rows["value"])
        for contig, own in rows.groupby("contig", sort=False, observed=True):
            yield Stretches(contig, *(own[key].to_numpy() for key in ("start", "end", "value")))


def _value_column(path: Path, column: str | None) -> int | None:
    """Counted from 0. Three columns alone mark regions, which have the value 1."""
    rows = opening_rows(path).rows
    width = max(map(len, rows))
    if column is not None:
        if not (column.isdecimal() and 4 <= int(column) <= width):
            raise UserError(
                f"{path} has {width} columns, and `column` is '{column}'.\n"
                "Give the number of the column with the values, 4 or more."
            )
        return int(column) - 1
    cells = {p: {"".join(row[p : p + 1]).lower() for row in rows} for p in range(3, min(width, 5))}
    numeric = [
        place
        for place, own in cells.items()
        if any(re.fullmatch(rf"{_NUMBER.pattern}|nan?", cell) for cell in own)
    ]
    # A track may start with a long gap, such as the dots of `bedtools map` at a telomere.
    numeric = numeric or [p for p, own in cells.items() if own <= MISSING and _has_numbers(path, p)]
    if len(numeric) > 1:
        raise UserError(
            f"{path} has numbers in both its fourth and its fifth column.\n"
            "Say which holds the values, with `column: 4` or `column: 5`."
        )
    return next(iter(numeric), None)


def _has_numbers(path: Path, place: int) -> bool:
    with open_text(path, errors="replace") as text:
        skipped, separator, _ = opening_rows(path)
        rows = (re.split(separator, line.strip("\n ")) for line in islice(text, skipped, None))
        return any(_NUMBER.fullmatch(row[place].strip(' "')) for row in rows if len(row) > place)


def _numbers(path: Path, cells: "pd.Series[str]") -> "pd.Series[float]":
    cells = cells.str.strip().str.replace("−", "-")
    known = cells[~cells.str.lower().isin(MISSING)]
    is_number = known.str.fullmatch(_NUMBER.pattern)
    # 1,234 could be either kind of number.
    is_number &= ~known.str.fullmatch(r"-?[1-9]\d{0,2},\d{3}")
    if not is_number.all():
        raise UserError(
            f"{path} has the value {known[~is_number].iloc[0]!r} where a number should be.\n"
            "Write numbers with a decimal point, and NA where there is none."
        )
    return known.str.replace(",", ".").astype("float64[pyarrow]").astype(float)
