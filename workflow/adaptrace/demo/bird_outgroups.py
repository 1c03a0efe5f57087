"""An outgroup's assembly, with the flaws of a real one, and its true alignment."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from adaptrace.array_types import Mask
from adaptrace.genetics.codes import LETTERS, Bytes
from adaptrace.genetics.intervals import Keys, ranges

_SEGMENT, _SEGMENTS_PER_SCAFFOLD = 20_000, 8
_MISSING, _INVERTED, _DUPLICATED, _WITH_N = 0.03, 0.15, 0.02, 0.2  # shares of the segments
_INDEL_RATE, _N_RUN, _JOIN = 0.003, 500, 100
_COMPLEMENT = bytes.maketrans(b"ACGT", b"TGCA")
_GAP, _UNKNOWN = b"-N"


class Segment(NamedTuple):
    """A stretch of the reference, and its counterpart on a scaffold."""

    start: int
    end: int
    blocks: Keys  # (n, 3): bases paired, then bases only in the reference, and only in the outgroup
    letters: bytes  # in the reference's direction
    is_inverted: bool


class Placed(NamedTuple):
    segment: Segment
    contig: str
    contig_length: int
    scaffold: str
    scaffold_length: int
    offset: int

    @property
    def strand(self) -> str:
        return "-" if self.segment.is_inverted else "+"

    @property
    def stranded_offset(self) -> int:
        """As chain files and MAF count: along the reverse complement, if it is inverted."""
        from_end = self.scaffold_length - self.offset - len(self.segment.letters)
        return from_end if self.segment.is_inverted else self.offset


def mutated(bases: Bytes, distance: NDArray[np.floating], rng: np.random.Generator) -> Bytes:
    """After `distance` substitutions at each site, under Jukes and Cantor's model."""
    hit = np.flatnonzero(rng.random(len(bases), np.float32) < -np.expm1(-4 / 3 * distance))
    changed = bases.copy()
    changed[hit] = rng.integers(0, 4, len(hit), np.uint8)
    return changed


def break_up(bases: Bytes, is_coding: Mask, rng: np.random.Generator) -> tuple[list[Segment], Mask]:
    """Also returns the positions that have exactly one known counterpart. Breaks fall anywhere."""
    cuts = np.unique([0, *rng.integers(0, len(bases), len(bases) // _SEGMENT), len(bases)])
    segments, is_single = [], np.ones(len(bases), bool)
    for start, end in zip(cuts[:-1].tolist(), cuts[1:].tolist(), strict=True):
        copies = rng.choice(3, p=[_MISSING, 1 - _MISSING - _DUPLICATED, _DUPLICATED])
        letters = LETTERS[bases[start:end]]
        if rng.random() < _WITH_N:
            letters[(first := rng.integers(end - start)) : first + _N_RUN] = _UNKNOWN
        is_single[start:end] = (letters != _UNKNOWN) & (copies == 1)
        segments += [_with_indels(start, letters, is_coding[start:end], rng) for _ in range(copies)]
    return segments, is_single


def _with_indels(start: int, letters: Bytes, is_coding: Mask, rng: np.random.Generator) -> Segment:
    """At most one indel in each ten bases that hold no coding one."""
    is_free = ~is_coding[: len(letters) // 10 * 10].reshape(-1, 10).any(axis=1)
    places = 1 + 10 * np.flatnonzero(is_free & (rng.random(is_free.size) < 10 * _INDEL_RATE))
    sizes, is_lost = rng.integers(1, 9, len(places)), rng.random(len(places)) < 0.5
    lost, gained = sizes * is_lost, sizes * ~is_lost
    paired = np.append(places, len(letters)) - np.append(0, places + lost)
    kept = np.delete(letters, ranges(places, lost))
    novel = LETTERS[rng.integers(0, 4, gained.sum())]
    own = np.insert(kept, np.repeat(np.cumsum(paired)[:-1], gained), novel)
    blocks = np.column_stack([paired, np.append(lost, 0), np.append(gained, 0)])
    return Segment(start, start + len(letters), blocks, own.tobytes(), rng.random() < _INVERTED)


def scaffolds(
    segments: list[Segment], contig: str, contig_length: int, prefix: str
) -> Iterator[tuple[str, Bytes, list[Placed]]]:
    for first in range(0, len(segments), _SEGMENTS_PER_SCAFFOLD):
        own, name = segments[first : first + _SEGMENTS_PER_SCAFFOLD], f"{prefix}_{first + 1}"
        parts = [
            s.letters.translate(_COMPLEMENT)[::-1] if s.is_inverted else s.letters for s in own
        ]
        letters = (b"N" * _JOIN).join(parts)
        offsets = np.cumsum([0, *(len(part) + _JOIN for part in parts[:-1])]).tolist()
        placed = [
            Placed(segment, contig, contig_length, name, len(letters), offset)
            for segment, offset in zip(own, offsets, strict=True)
        ]
        yield name, np.frombuffer(letters, np.uint8), placed


def paf_line(placed: Placed) -> bytes:
    segment = placed.segment
    cigar = "".join(
        f"{size}{operation}"
        for block in segment.blocks.tolist()
        for size, operation in zip(block, "MDI", strict=True)
        if size
    )
    fields = (
        *(placed.scaffold, placed.scaffold_length, placed.offset),
        *(placed.offset + len(segment.letters), placed.strand),
        *(placed.contig, placed.contig_length, segment.start, segment.end),
        *(segment.blocks[:, 0].sum(), segment.blocks.sum(), 60, f"cg:Z:{cigar}\n"),
    )
    return "\t".join(map(str, fields)).encode()


def chain_entry(placed: Placed) -> bytes:
    segment, first = placed.segment, placed.stranded_offset
    header = (
        *("chain", segment.blocks[:, 0].sum()),
        *(placed.contig, placed.contig_length, "+", segment.start, segment.end),
        *(placed.scaffold, placed.scaffold_length, placed.strand),
        *(first, first + len(segment.letters)),
    )
    rows = [header, *segment.blocks[:-1].tolist(), segment.blocks[-1, :1], ()]
    return "".join(" ".join(map(str, row)) + "\n" for row in rows).encode()


def maf_block(placed: Placed, reference: Bytes, species: tuple[str, str]) -> bytes:
    segment = placed.segment
    kinds = np.repeat(np.tile(np.arange(3), len(segment.blocks)), segment.blocks.ravel())
    ours, theirs = np.full((2, len(kinds)), _GAP, np.uint8)
    ours[kinds != 2] = reference[segment.start : segment.end]
    theirs[kinds != 1] = np.frombuffer(segment.letters, np.uint8)
    return (
        f"a\ns {species[0]}.{placed.contig} {segment.start} {segment.end - segment.start} + "
        f"{placed.contig_length} {ours.tobytes().decode()}\n"
        f"s {species[1]}.{placed.scaffold} {placed.stranded_offset} {len(segment.letters)} "
        f"{placed.strand} {placed.scaffold_length} {theirs.tobytes().decode()}\n\n"
    ).encode()
