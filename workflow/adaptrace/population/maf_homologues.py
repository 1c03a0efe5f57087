"""The outgroups' bases at each coding position, from a multiple alignment."""

from array import array
from bisect import bisect_left, bisect_right
from collections import Counter
from pathlib import Path

import numpy as np

from adaptrace.array_types import Indices
from adaptrace.errors import MismatchError, UserError, examples, suggestion
from adaptrace.formats.maf import Row, read_maf
from adaptrace.genetics.codes import BASES, NO_BASE, Bytes
from adaptrace.genetics.contigs import Assembly
from adaptrace.genetics.intervals import POSITION_BITS, Intervals, contigs_of, positions_of
from adaptrace.population.genome import Genome
from adaptrace.population.homologues import BASE_ON_STRAND, MULTIPLE, Homologues, check_assembly
from adaptrace.population.settings import Settings

MAX_UNCHOSEN_SPECIES = 2
MAX_WRONG_SHARE = 0.1
_SLICE = 1 << 20  # positions at a time, to bound the memory
_GAP = ord("-")
_PAIR = "the first row", "the second row"  # stand for the species where rows name none


def _letters(row: Row) -> Bytes:
    return np.frombuffer(row.text.encode(), np.uint8)


class _Outgroup:
    def __init__(self, size: int) -> None:
        self._bases = np.full(size, NO_BASE, np.uint8)
        self._origins = np.full(size, -1)  # the key of each base in the outgroup's genome
        self._contigs: dict[str, int] = {}
        self._spans = array("q")

    def note(self, row: Row) -> int:
        """Remember that a stretch is aligned to the reference. Returns the key of its start."""
        start = row.start + (
            self._contigs.setdefault(row.source, len(self._contigs)) << POSITION_BITS
        )
        self._spans.extend((start, start + row.end - row.start))
        return start

    def add(self, row: Row, start: int, first: int, columns: Indices, is_minus: bool) -> None:
        """`columns` hold the coding positions from `first` on, on the strand `is_minus`."""
        letters = _letters(row)
        has_base = letters != _GAP
        places = np.flatnonzero(has_base[columns])
        columns, places = columns[places], first + places
        passed = np.cumsum(has_base)[columns]
        found = BASE_ON_STRAND[int(is_minus)].take(letters[columns])
        self._bases[places] = np.where(self._origins[places] < 0, found, MULTIPLE)
        self._origins[places] = start + (
            row.end - row.start - passed if row.is_minus else passed - 1
        )

    def bases(self) -> Bytes:
        starts, ends = np.frombuffer(self._spans, np.int64).reshape(-1, 2).T
        shared = Intervals.shared(starts, ends)
        for first in range(0, len(self._bases), _SLICE):
            part = slice(first, first + _SLICE)
            self._bases[part][shared.holds(self._origins[part])] = MULTIPLE
        return self._bases


class _Reader:
    def __init__(self, genome: Genome, settings: Settings) -> None:
        self.genome, self.chosen = genome, settings.outgroup_species
        self.reference = settings.maf_reference
        self.species: dict[str, str] = {}  # of each row's name
        self.numbers: dict[tuple[str, int], int] = {}  # in the reference; -1 if it does not fit
        self.aligned: Counter[tuple[str, int]] = Counter()  # bases, by contig and its length
        self.outgroups: dict[str, _Outgroup] = {}
        self.is_wrong = np.zeros(len(genome.bases), bool)
        self.n_compared = 0
        self._starts, self._ends = (edges.tolist() for edges in genome.coding)
        self._offsets = genome.coding.offsets

    def _species_of(self, source: str) -> str:
        """A species that the user names may have dots of its own, as accessions do."""
        if source not in self.species:
            named = (self.reference or "", *(self.chosen or ()))
            self.species[source] = max(
                (name for name in named if source.startswith(f"{name}.")),
                key=len,
                default=source.partition(".")[0],
            )
        return self.species[source]

    def add(self, path: Path, block: list[Row]) -> None:
        if self.reference is None:
            is_pair = self.genome.number(block[0].source) >= 0 or "." not in block[0].source
            self.reference = _PAIR[0] if is_pair else self._species_of(block[0].source)
        if self.reference == _PAIR[0]:
            species = [_PAIR[number > 0] for number in range(len(block))]
        else:
            species = [self._species_of(row.source) for row in block]
        ours, theirs = [], []
        for name, row in zip(species, block, strict=True):
            if name == self.reference:
                ours.append(row)
            elif not self.chosen or name in self.chosen:
                theirs.append((self.outgroups.get(name) or self._new_outgroup(path, name), row))
        for row in ours:
            self._add_row(row, theirs)

    def _new_outgroup(self, path: Path, name: str) -> _Outgroup:
        if not self.chosen and len(self.outgroups) == MAX_UNCHOSEN_SPECIES:
            raise UserError(
                f"{path} has over {MAX_UNCHOSEN_SPECIES} species beside {self.reference}, among "
                f"them {examples(sorted({*self.species.values()} - {self.reference}), 20)}.\nEach "
                "one costs sites, so name the two or three closest under `outgroup_species`."
            )
        return self.outgroups.setdefault(name, _Outgroup(len(self.genome.bases)))

    def _add_row(self, row: Row, theirs: list[tuple[_Outgroup, Row]]) -> None:
        contig = row.source.removeprefix(f"{self.reference}."), row.contig_length
        if contig not in self.numbers:
            number = self.genome.number(contig[0])
            self.numbers[contig] = number if self.genome.lengths[number] == contig[1] else -1
        self.aligned[contig] += row.end - row.start
        if self.numbers[contig] < 0:
            return
        noted = [outgroup.note(other) for outgroup, other in theirs]
        start = (self.numbers[contig] << POSITION_BITS) + row.start
        end = start + row.end - row.start
        low, high = bisect_right(self._ends, start), bisect_left(self._starts, end)
        if low >= high or start == end:
            return
        starts, ends = (edges[low:high].clip(start, end) for edges in self.genome.coding)
        first = self._offsets[low] + starts[0] - self._starts[low]
        letters = _letters(row)
        columns = np.flatnonzero(letters != _GAP)[:: -1 if row.is_minus else 1]
        columns = columns[Intervals(starts - start, ends - start).positions()]
        own, span = BASE_ON_STRAND[int(row.is_minus)][letters[columns]], first + len(columns)
        expected = self.genome.bases[first:span]
        self.is_wrong[first:span] |= (own != expected) & (np.maximum(own, expected) < NO_BASE)
        self.n_compared += len(columns)
        for (outgroup, other), other_start in zip(theirs, noted, strict=True):
            outgroup.add(other, other_start, first, columns, row.is_minus)


def read_maf_homologues(
    paths: list[Path], genome: Genome, settings: Settings, cautions: list[str]
) -> list[Homologues]:
    reader = _Reader(genome, settings)
    for path in paths:
        for block in read_maf(path):
            reader.add(path, block)
    origin, present = examples(paths, 2), sorted(set(reader.species.values())) or list(_PAIR)
    if not reader.aligned and not reader.species:
        raise UserError(f"{origin} holds no alignment.\nCheck that the aligner finished.")
    for name in (reader.reference, *(reader.chosen or ())):
        if name not in present:
            raise MismatchError(f"{origin} has no species '{name}'.\n{suggestion(name, present)}")
    if not reader.outgroups:
        raise MismatchError(
            f"{origin} has no species beside {reader.reference}.\nGive an alignment with the "
            "outgroups, whose rows are named species.contig."
        )
    cautions += _check_contigs(paths[0], reader, present) + _check_letters(origin, reader)
    return [
        Homologues(name, f"{name} in {origin}", np.where(reader.is_wrong, NO_BASE, own.bases()))
        for name, own in sorted(reader.outgroups.items())
    ]


def _check_contigs(path: Path, reader: _Reader, species: list[str]) -> list[str]:
    """A contig that has two lengths goes by the one that does not fit."""
    contigs = sorted(reader.aligned, key=lambda contig: reader.numbers[contig] < 0)
    aligned = Assembly(path, dict(contigs), reader.genome.aliases)
    bases = np.array([reader.aligned[contig] for contig in aligned.lengths.items()], np.int64)
    try:
        return check_assembly(aligned, bases, reader.genome.assembly, is_whole=False)
    except UserError as error:
        raise MismatchError(
            f"{error}\nOf {examples(species, 10)}, the reference was taken to be "
            f"{reader.reference}. If it is another, set `maf_reference`."
        ) from None


def _check_letters(origin: str, reader: _Reader) -> list[str]:
    genome, wrong = reader.genome, np.flatnonzero(reader.is_wrong)
    if not len(wrong):
        return []
    intervals = np.searchsorted(genome.coding.offsets, wrong[:3], side="right") - 1
    places = genome.coding.starts[intervals] + wrong[:3] - genome.coding.offsets[intervals]
    shown = ", ".join(
        f"{genome.names[number]}:{position + 1} is not {BASES[base]}"
        for number, position, base in zip(
            contigs_of(places), positions_of(places), genome.bases[wrong[:3]], strict=True
        )
    )
    problem = (
        f"In {origin}, {len(wrong):,} of {reader.n_compared:,} coding bases of {reader.reference} "
        f"differ from {genome.path}: {shown}."
    )
    if len(wrong) > MAX_WRONG_SHARE * reader.n_compared:
        raise UserError(f"{problem}\nIt was made against another assembly. Align this very file.")
    return [f"{problem} They count as unaligned."]
