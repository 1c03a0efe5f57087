"""Multiple alignments in MAF, streamed a block at a time."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from adaptrace.errors import UserError
from adaptrace.formats.files import open_text

_OTHER_LINES = ("i", "e", "q", "p", "track")


class Row(NamedTuple):
    source: str  # usually species.contig
    start: int  # on the forward strand
    end: int
    is_minus: bool
    contig_length: int
    text: str


def read_maf(path: Path) -> Iterator[list[Row]]:
    block: list[Row] = []
    line = 0
    with open_text(path) as text:
        for line, record in enumerate(text, 1):
            fields = record.split()
            if not fields:
                continue
            if fields[0] == "s":
                block.append(_row(path, line, fields))
                if len(fields[6]) != len(block[0].text):
                    raise _bad_line(path, line, "is not as long as the first row of its block")
            elif fields[0] == "a":
                if block:
                    yield block
                block = []
            elif fields[0] not in _OTHER_LINES and fields[0][0] != "#":
                raise _bad_line(path, line, f"is no line of a MAF: {record.strip()[:30]!r}")
    if not line:
        raise UserError(f"{path} is empty.\nCheck that the aligner finished, or leave it out.")
    if block:
        yield block


def _row(path: Path, line: int, fields: list[str]) -> Row:
    try:
        _, source, first, n_bases, strand, total, text = fields
        start, size, length = int(first), int(n_bases), int(total)
    except ValueError:
        raise _bad_line(path, line, "is not 's name start size strand length letters'") from None
    if size != len(text) - text.count("-") or not text.isascii():
        raise _bad_line(path, line, f"does not have the {size:,} bases that it announces")
    if strand not in ("+", "-") or not 0 <= start <= length - size or length > 10**12:
        raise _bad_line(path, line, f"does not lie on a strand of {source}")
    if strand == "-":  # counted along the reverse complement
        start = length - start - size
    return Row(source, start, start + size, strand == "-", length, text)


def _bad_line(path: Path, line: int, problem: str) -> UserError:
    return UserError(
        f"{path}, line {line} {problem}.\nGive a MAF as the aligner wrote it. If this is the last "
        "line, the file may be truncated."
    )
