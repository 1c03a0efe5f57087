"""The reference's contigs, the sequence under its genes, and other files' names for its contigs."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from adaptrace.errors import MismatchError, UserError, examples
from adaptrace.formats.bed import read_bed
from adaptrace.formats.fasta import FastaReader, read_fasta
from adaptrace.genetics.codes import BASE_OF, Bytes
from adaptrace.genetics.contigs import Aliases, Assembly, bare_name
from adaptrace.genetics.intervals import Intervals, keys, positions_of

Alleles = Mapping[str, list[tuple[int, str]]]  # by contig: a 0-based position and a REF


@dataclass(frozen=True)
class Genome:
    path: Path
    aliases: Aliases
    names: list[str]
    lengths: list[int]
    descriptions: list[str]
    coding: Intervals
    bases: Bytes  # at each position of `coding`

    @cached_property
    def assembly(self) -> Assembly:
        return Assembly(self.path, dict(zip(self.names, self.lengths, strict=True)), self.aliases)

    def number(self, name: str) -> int:
        """A contig's place in the reference, or -1."""
        return self.assembly.number(name)

    def require_shared(
        self, path: Path, names: Collection[str], among: Collection[int] | None = None
    ) -> None:
        """Stop unless a file names a contig of the reference, or one of those `among`."""
        numbers = range(len(self.names)) if among is None else among
        if any(self.number(name) in numbers for name in names):
            return
        ours = [self.names[number] for number in sorted(numbers)]
        by_bare_name = {bare_name(name).casefold(): name for name in ours}
        pairs = [(name, by_bare_name.get(bare_name(name).casefold())) for name in names]
        pairs = [pair for pair in pairs if pair[1]] or [(next(iter(names), "name"), ours[0])]
        offer = ", ".join(f"{theirs}: {own}" for theirs, own in pairs[:3])
        which = "" if among is None else " that has genes"
        raise MismatchError(
            f"{path} and {self.path} share no contig{which}.\n"
            f"  {path.name}: {examples(names)}\n  {self.path.name}: {examples(ours)}\n"
            "If these are names for the same sequences, pair them in the setting "
            f"`contig_aliases`, as in {{{offer}}}."
        )

    def length_error(self, path: Path, name: str, found: str) -> UserError:
        return UserError(
            f"Contig {name} is {self.lengths[self.number(name)]:,} bases long in {self.path}, but "
            f"{found} in {path}.\nThe files are for different assemblies, or one is truncated."
        )

    def read_mask(self, path: Path) -> tuple[Intervals, list[str]]:
        """A BED file's intervals, and those of its contigs that the reference lacks."""
        rows = read_bed(path)
        names = list(rows["contig"].cat.categories)
        self.require_shared(path, names)
        numbers = np.array([self.number(name) for name in names])[rows["contig"].cat.codes]
        starts, ends = (
            keys(numbers, rows[edge].to_numpy())[numbers >= 0] for edge in ("start", "end")
        )
        return Intervals.merged(starts, ends), [name for name in names if self.number(name) < 0]

    def read_aligned(self, paths: Iterable[Path], read: FastaReader = read_fasta) -> Bytes:
        """The letters that FASTA files in these coordinates have at each coding position."""
        letters, offsets = np.full(len(self.bases), ord("N"), np.uint8), self.coding.offsets
        seen: dict[str, Path] = {}
        for path in paths:
            for name, _, sequence in read(path):
                _require_new(path, self.aliases.canonical(name), seen)
                if (number := self.number(name)) < 0:
                    continue
                if len(sequence) != self.lengths[number]:
                    raise self.length_error(path, name, f"{len(sequence):,}")
                first, last = np.searchsorted(
                    self.coding.starts, keys(np.array([number, number + 1]), 0)
                )
                on_contig = Intervals(*(positions_of(edges[first:last]) for edges in self.coding))
                letters[offsets[first] : offsets[last]] = sequence[on_contig.positions()]
        self.require_shared(path, seen)
        return letters


def _require_new(path: Path, name: str, seen: dict[str, Path]) -> None:
    if name in seen:
        raise UserError(
            f"{path} has a sequence named {name}, and so has {seen[name]} before it.\n"
            "Keep one, and check that `contig_aliases` does not join two different contigs."
        )
    seen[name] = path


def read_genome(
    path: Path,
    aliases: Aliases,
    pieces: pd.DataFrame,
    alleles: Alleles,
    margin: int = 0,
    read: FastaReader = read_fasta,
) -> tuple[Genome, list[tuple[str, int, str, str]]]:
    """One pass over the reference, keeping only the bases under `pieces` (contig, start, end).

    Contigs go by their canonical names in `pieces` and `alleles`. Also returns the `alleles` that
    disagree with the sequence. `margin` adds bases on both sides of each piece.
    """
    by_contig = pieces.groupby("contig").indices
    all_starts, all_ends = pieces["start"].to_numpy(), pieces["end"].to_numpy()
    names, lengths, descriptions, mismatches = [], [], [], []
    starts, ends, bases = [np.empty(0, np.int64)], [np.empty(0, np.int64)], [np.empty(0, np.uint8)]
    seen: dict[str, Path] = {}
    for number, (name, description, letters) in enumerate(read(path)):
        canonical = aliases.canonical(name)
        _require_new(path, canonical, seen)
        names.append(name)
        lengths.append(len(letters))
        descriptions.append(description)
        for position, allele in alleles.get(canonical, []):
            found = letters[position : position + len(allele)].tobytes().decode().upper()
            if any(
                a != b and {a, b} <= set("ACGT")
                for a, b in zip(allele.upper(), found, strict=False)
            ):
                mismatches.append((name, position + 1, allele, found))
        if (rows := by_contig.get(canonical)) is not None:
            rows = rows[all_ends[rows] <= len(letters)]
            edges = all_starts[rows] - margin, all_ends[rows] + margin
            coding = Intervals.merged(*(edge.clip(0, len(letters)) for edge in edges))
            starts.append(keys(number, coding.starts))
            ends.append(keys(number, coding.ends))
            bases.append(BASE_OF.take(letters.take(coding.positions())))
    coding = Intervals(np.concatenate(starts), np.concatenate(ends))
    return Genome(
        path, aliases, names, lengths, descriptions, coding, np.concatenate(bases)
    ), mismatches


def mismatch_error(
    vcf: Path, reference: Path, mismatches: list[tuple[str, int, str, str]]
) -> UserError:
    shown = (
        f"{c}:{position} has REF {ref[:20]}, FASTA {found[:20]}"
        for c, position, ref, found in mismatches
    )
    return UserError(
        f"REF in {vcf} disagrees with {reference}: {examples(shown, 3)}.\nUse the assembly that "
        "the variants were called against. If REF and ALT are merely swapped, repair the file "
        "with `bcftools norm -c s -f FASTA`. To leave such sites out instead, set "
        "`reference_mismatch: drop`."
    )
