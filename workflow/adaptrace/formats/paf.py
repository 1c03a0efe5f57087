"""Pairwise alignments in PAF, read as a chain from the target to the query."""

import re
from pathlib import Path

import numpy as np

from adaptrace.errors import UserError
from adaptrace.formats.chains import read_chain
from adaptrace.formats.files import open_text
from adaptrace.genetics.contigs import Aliases, Assembly
from adaptrace.genetics.intervals import POSITION_BITS, Keys
from adaptrace.genetics.lifts import Chain

_PLACE = r"(\S+)\s+(\d{1,12})\s+(\d{1,12})\s+(\d{1,12})"
_RECORD = re.compile(rf"\s*{_PLACE}\s+([-+*])\s+{_PLACE}(?:\s+\d+){{3}}(?!\S)")
_CIGAR = re.compile(r"\scg:Z:(\S*)")
_OPERATIONS = b"M=XDNI"
_TO_SPACES = bytes.maketrans(_OPERATIONS, b" " * len(_OPERATIONS))
_IN_TARGET, _IN_QUERY = (np.isin(np.arange(256), list(ops)) for ops in (b"M=XDN", b"M=XI"))


def read_alignment(path: Path, aliases: Aliases) -> Chain:
    """A PAF or a chain file, whichever it is."""
    with open_text(path) as text:
        words = next((line.split() for line in text if line.strip() and line[0] != "#"), [""])
    if words[0] == "a":
        raise UserError(f"{path} is a MAF, which holds its own sequences.\nGive it as `maf`.")
    return (read_chain if words[0] == "chain" else read_paf)(path, aliases)


def read_paf(path: Path, aliases: Aliases) -> Chain:
    sizes: tuple[dict[str, int], dict[str, int]] = {}, {}
    numbers: tuple[dict[str, int], dict[str, int]] = {}, {}
    parts = []
    with open_text(path) as text:
        for line, record in enumerate(text, 1):
            if not record.strip() or record[0] == "#":
                continue
            if not (match := _RECORD.match(record)):
                raise _bad_record(path, line, f"is no PAF record: {record.strip()[:30]!r}")
            if match[5] == "*":
                continue
            edges = []
            for side, (name, *place) in enumerate((match.groups()[5:], match.groups()[:4])):
                size, start, end = map(int, place)
                if sizes[side].setdefault(name, size) != size or end > size:
                    raise _bad_record(path, line, f"contradicts the length of {name}")
                origin = numbers[side].setdefault(name, len(numbers[side])) << POSITION_BITS
                edges.append((origin + start, origin + end))
            (start, end), (first, last) = edges
            cigar = _CIGAR.search(record, match.end())
            if not cigar:
                raise UserError(
                    f"{path}, line {line} has no cg:Z: field, so it does not say which bases pair."
                    "\nRun minimap2 with -c. If this is the last line, the file may be truncated."
                )
            blocks = _ungapped(cigar[1].encode(), end - start, last - first)
            if blocks is None:
                raise _bad_record(path, line, "has a CIGAR that does not span its coordinates")
            in_target, in_query, lengths = blocks
            is_reversed = match[5] == "-"
            targets = last - in_query - lengths if is_reversed else first + in_query
            parts.append((start + in_target, lengths, targets, np.full(len(lengths), is_reversed)))
    if not parts:
        raise UserError(
            f"{path} holds no alignment.\nCheck that the aligner finished, and that its settings "
            "suit genomes this far apart."
        )
    columns = [np.concatenate(column) for column in zip(*parts, strict=True)]
    target, query = (Assembly(path, side, aliases) for side in sizes)
    return Chain(path, target, query, *columns).with_blocks(*columns)


def _ungapped(cigar: bytes, target_span: int, query_span: int) -> tuple[Keys, Keys, Keys] | None:
    """Each block's offset in the target and in the query, and its length. None if unsound."""
    letters = cigar.translate(None, b"0123456789")
    if not letters or letters.translate(None, _OPERATIONS):
        return None
    counts = np.fromstring(cigar.translate(_TO_SPACES), np.int64, sep=" ")
    if len(counts) != len(letters):
        return None
    operations = np.frombuffer(letters, np.uint8)
    in_target, in_query = _IN_TARGET[operations], _IN_QUERY[operations]
    target, query = (np.append(0, np.cumsum(counts * moves)) for moves in (in_target, in_query))
    if (target[-1], query[-1]) != (target_span, query_span):
        return None
    edges = np.flatnonzero(np.diff(in_target & in_query, prepend=False, append=False))
    return target[edges[::2]], query[edges[::2]], target[edges[1::2]] - target[edges[::2]]


def _bad_record(path: Path, line: int, problem: str) -> UserError:
    return UserError(
        f"{path}, line {line} {problem}.\nGive a PAF or a chain file as the aligner wrote it. If "
        "this is the last line, the file may be truncated."
    )
