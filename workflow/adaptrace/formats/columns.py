"""Stream a few columns of a tab-separated file that has hundreds, and millions of rows."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numba import njit, types
from numpy.typing import NDArray
from pyarrow import csv

from adaptrace.errors import UserError
from adaptrace.formats.files import open_bytes
from adaptrace.genetics.codes import Bytes

NAMES = pa.dictionary(pa.int32(), pa.string())
_READ_BYTES = 1 << 18  # small enough to stay in the processor's cache
_TABLE_BYTES = 1 << 22
_TAB, _NEWLINE, _RETURN, _HASH = b"\t\n\r#"
# The C library finds the end of a long line many times faster than a loop does.
_memchr: Any = types.ExternalFunction("memchr", types.intp(types.intp, types.intc, types.intp))


def stream_columns(
    path: Path, columns: Mapping[str, tuple[int, pa.DataType]], skipped: int = 0
) -> Iterator[pa.Table]:
    """Columns by name, each with its place in a row and its type. '.' and NA are missing numbers.

    The first `skipped` lines, comments, and rows that equal the row before them are left out.
    """
    names = sorted(columns, key=lambda name: columns[name][0])
    wanted = np.isin(np.arange(columns[names[-1]][0] + 1), [place for place, _ in columns.values()])
    options = (
        csv.ReadOptions(use_threads=False, column_names=names, block_size=1 << 30),
        csv.ParseOptions(delimiter="\t"),
        csv.ConvertOptions(
            column_types={name: kind for name, (_, kind) in columns.items()},
            null_values=[".", "NA", ""],
        ),
    )
    for text in _cut_blocks(path, wanted, skipped):
        try:
            yield csv.read_csv(pa.BufferReader(text), *options)
        except pa.ArrowInvalid as error:
            raise UserError(
                f"{path} has a value that does not fit its column ({error}).\n"
                "Give the file as it was published."
            ) from None


def _cut_blocks(path: Path, wanted: NDArray[np.bool_], skipped: int) -> Iterator[bytes]:
    line, parts, size = skipped, [], 0
    with open_bytes(path) as stream:
        for _ in range(skipped):
            stream.readline()
        while block := stream.read(_READ_BYTES):
            text = np.frombuffer(block + (stream.readline().rstrip(b"\n") + b"\n"), np.uint8)
            cut, n_lines, is_whole = _cut(text, wanted)
            line += n_lines
            if not is_whole:
                raise UserError(
                    f"{path}, line {line + 1} has fewer than {len(wanted)} tab-separated fields."
                    "\nIf this is the last line, the file may be truncated."
                )
            parts.append(cut.tobytes())
            size += len(cut)
            if size > _TABLE_BYTES:
                yield b"".join(parts)
                parts, size = [], 0
    if size:
        yield b"".join(parts)


@njit(cache=True)
def _cut(text: Bytes, wanted: NDArray[np.bool_]) -> tuple[Bytes, int, bool]:
    """Whole lines, less the other columns; how many were read; and whether that was all."""
    out, address = np.empty(len(text), np.uint8), np.int64(text.ctypes.data)
    start = filled = previous = n_lines = 0
    while start < len(text):
        end = _memchr(address + start, _NEWLINE, len(text) - start) - address
        stop = end - 1 if end > start and text[end - 1] == _RETURN else end
        if stop > start and text[start] != _HASH:
            at, first = start, filled
            for is_wanted in wanted:
                if at > stop:
                    return out[:0], n_lines, False
                # Unsigned indices spare numba's test for negative ones.
                if is_wanted:
                    while at < stop and text[np.uint64(at)] != _TAB:
                        out[np.uint64(filled)] = text[np.uint64(at)]
                        filled, at = filled + 1, at + 1
                    out[np.uint64(filled)] = _TAB
                    filled += 1
                else:
                    while at < stop and text[np.uint64(at)] != _TAB:
                        at += 1
                at += 1
            out[filled - 1] = _NEWLINE
            differs = filled - first != first - previous
            for i in range(0 if differs else filled - first):
                differs |= out[np.uint64(previous + i)] != out[np.uint64(first + i)]
            if differs:
                previous = first
            else:
                filled = first
        start, n_lines = end + 1, n_lines + 1
    return out[:filled], n_lines, True
