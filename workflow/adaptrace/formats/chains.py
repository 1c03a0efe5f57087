"""UCSC chain files."""

import re
from pathlib import Path

import numpy as np

from adaptrace.errors import UserError
from adaptrace.formats.files import open_text
from adaptrace.genetics.contigs import Aliases, Assembly
from adaptrace.genetics.intervals import Keys, keys
from adaptrace.genetics.lifts import Chain

_SIDE = r"[ \t]+(\S+)[ \t]+(\d{1,12})[ \t]+([+-])[ \t]+(\d{1,12})[ \t]+(\d{1,12})"
_HEADER = re.compile(rf"[ \t]+\S+{_SIDE}{_SIDE}[^\n]*")
_NO_DIGITS = str.maketrans("", "", "0123456789 \t\n")


def read_chain(path: Path, aliases: Aliases) -> Chain:
    with open_text(path) as stream:
        text = "\n" + stream.read()
    if "#" in text:
        text = re.sub(r"\n#.*", "\n", text)
    opening, *entries = text.split("\nchain")
    if not entries:
        raise UserError(
            f"{path} is not a chain file: it starts with {opening.strip()[:30]!r}.\n"
            "Give a file whose alignments each start with the word 'chain'."
        )
    sizes: tuple[dict[str, int], dict[str, int]] = {}, {}
    numbers: tuple[dict[str, int], dict[str, int]] = {}, {}
    headers, bodies, line = [], [], opening.count("\n") + 1
    for entry in entries:
        header = _HEADER.match(entry)
        if not header or entry[header.end() :].translate(_NO_DIGITS):
            raise _bad_chain(path, line, "is not a header of 12 fields over rows of numbers")
        # The last block has no gaps after it.
        bodies.append(np.fromstring(entry[header.end() :] + " 0 0", np.int64, sep=" "))
        if len(bodies[-1]) % 3:
            raise _bad_chain(path, line, "does not end with the length of its last block")
        for side, fields in enumerate((header.groups()[:5], header.groups()[5:])):
            name, size, strand, start, end = fields
            if sizes[side].setdefault(name, int(size)) != int(size):
                raise _bad_chain(path, line, f"gives {name} another length than an earlier one")
            number = numbers[side].setdefault(name, len(numbers[side]))
            headers.append((number, int(size), strand == "-", int(start), int(end), line))
        line += entry.count("\n") + 1
    counts = np.array([len(body) // 3 for body in bodies])
    lengths, *gaps = np.concatenate(bodies).reshape(-1, 3).T
    (starts, source_minus), (targets, target_minus) = (
        _forward_starts(path, np.array(headers[side::2]), counts, lengths, gaps[side])
        for side in (0, 1)
    )
    source, destination = (Assembly(path, side, aliases) for side in sizes)
    blocks = starts, lengths, targets, source_minus != target_minus
    return Chain(path, source, destination, *blocks).with_blocks(*blocks)


def _forward_starts(
    path: Path, headers: Keys, counts: Keys, lengths: Keys, gaps: Keys
) -> tuple[Keys, Keys]:
    """On the minus strand, a chain counts along the reverse complement."""
    number, size, is_minus, start, end, line = headers.T
    walked = np.concatenate([[0], np.cumsum(lengths + gaps)])
    before, after = walked[np.cumsum(counts) - counts], walked[np.cumsum(counts)]
    if len(wrong := line[(after - before != end - start) | (end > size)]):
        raise _bad_chain(path, wrong[0], "has blocks that do not span what its header says")
    starts = walked[:-1] + np.repeat(start - before, counts)
    is_minus = np.repeat(is_minus, counts)
    starts = np.where(is_minus, np.repeat(size, counts) - starts - lengths, starts)
    return keys(np.repeat(number, counts), starts), is_minus


def _bad_chain(path: Path, line: int, problem: str) -> UserError:
    return UserError(
        f"{path}, line {line}: this chain {problem}.\nIf it is the last one, the file may be "
        "truncated: download it again."
    )
