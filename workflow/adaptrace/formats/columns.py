"""Stream a few columns of a tab-separated file that has hundreds, and millions of rows."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from llvmlite import ir
from numba import njit, types
from numba.cpython.unsafe import numbers
from numba.extending import intrinsic
from numpy.typing import NDArray
from pyarrow import csv

from adaptrace.errors import UserError
from adaptrace.formats.files import open_bytes
from adaptrace.genetics.codes import Bytes

NAMES = pa.dictionary(pa.int32(), pa.string())
_READ_BYTES = 1 << 18  # small enough to stay in the processor's cache
_TABLE_BYTES = 1 << 21
_SPAN = 64  # bytes that are searched for tabs at once
_PIECE = 16
_TAB, _NEWLINE, _RETURN, _HASH = b"\t\n\r#"
# The C library finds the end of a long line many times faster than a loop does.
_memchr: Any = types.ExternalFunction("memchr", types.intp(types.intp, types.intc, types.intp))
_memcmp: Any = types.ExternalFunction("memcmp", types.intc(types.intp, types.intp, types.intp))
_trailing_zeros: Any = numbers.trailing_zeros
_intrinsic: Callable[[Any], Any] = intrinsic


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
        if b"\r" in stream.readline(_READ_BYTES).rstrip():
            raise UserError(
                f"The lines of {path} end in a bare carriage return.\nGive the file as it was "
                "published, or save it with Unix or Windows line ends."
            )
    with open_bytes(path) as stream:
        for _ in range(skipped):
            stream.readline()
        while block := stream.read(_READ_BYTES):
            ending = stream.readline().rstrip(b"\n") + b"\n" + bytes(_SPAN)
            text = np.frombuffer(block + ending, np.uint8)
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


@_intrinsic
def _tabs(_: object, address: types.Type) -> tuple[object, object]:
    """A bit for each of the 64 bytes from an address on, set where it is a tab."""

    def emit(_context: object, builder: ir.IRBuilder, _types: object, given: list[object]) -> Any:
        vector = ir.VectorType(ir.IntType(8), _SPAN)
        text = builder.load(builder.inttoptr(given[0], vector.as_pointer()), align=1)
        is_tab = builder.icmp_unsigned("==", text, ir.Constant(vector, [_TAB] * _SPAN))
        return builder.bitcast(is_tab, ir.IntType(_SPAN))

    return types.uint64(address), emit


@_intrinsic
def _copy(_: object, origin: types.Type, target: types.Type) -> tuple[object, object]:
    """Copies _PIECE bytes, which is quicker than finding how few would do."""

    def emit(_context: object, builder: ir.IRBuilder, _types: object, given: list[object]) -> None:
        pointer = ir.VectorType(ir.IntType(8), _PIECE).as_pointer()
        source, destination = (builder.inttoptr(address, pointer) for address in given)
        builder.store(builder.load(source, align=1), destination, align=1)

    return types.void(origin, target), emit


@njit(cache=True)
def _cut(text: Bytes, wanted: NDArray[np.bool_]) -> tuple[Bytes, int, bool]:
    """Whole lines, less the other columns; how many were read; and whether that was all.

    `text` ends in _SPAN bytes of padding.
    """
    out = np.empty(len(text), np.uint8)
    address, target = np.int64(text.ctypes.data), np.int64(out.ctypes.data)
    edges, places = np.empty(len(wanted) + 1, np.int64), np.flatnonzero(wanted)
    start = filled = previous = n_lines = 0
    while start < len(text) - _SPAN:
        end = _memchr(address + start, _NEWLINE, len(text) - start) - address
        stop = end - 1 if end > start and text[end - 1] == _RETURN else end
        if stop > start and text[start] != _HASH:
            span, first, edges[0] = start, filled, start
            tabs = _tabs(address + span)
            for field in range(1, len(edges)):
                while not tabs and span + _SPAN < stop:
                    span += _SPAN
                    tabs = _tabs(address + span)
                edges[field] = min(span + np.int64(_trailing_zeros(tabs)), stop) + 1
                tabs &= tabs - np.uint64(1)
            if edges[-2] > stop:
                return out[:0], n_lines, False
            for place in places:
                # Unsigned indices spare numba's test for negative ones.
                at = edges[np.uint64(place)]
                length = edges[np.uint64(place + 1)] - at
                _copy(address + at, target + filled)
                copied = _PIECE
                while copied < length:
                    _copy(address + at + copied, target + filled + copied)
                    copied += _PIECE
                filled += length
                out[np.uint64(filled - 1)] = _TAB
            out[filled - 1] = _NEWLINE
            size, row = filled - first, target + first
            if size == first - previous and not _memcmp(row - size, row, size):
                filled = first
            else:
                previous = first
        start, n_lines = end + 1, n_lines + 1
    return out[:filled], n_lines, True
