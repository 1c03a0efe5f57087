"""Whole codons from genotypes, where allele counts cannot say which bases go together."""

import re
from collections import Counter
from itertools import product

import numpy as np

from adaptrace.array_types import Indices
from adaptrace.genetics.codes import BASE_OF, BASES, NO_BASE
from adaptrace.genetics.intervals import keys, ranges
from adaptrace.population.calls import record_batches
from adaptrace.population.plan import Chunk
from adaptrace.population.sources import Group

Genotype = tuple[tuple[int, ...], bool]  # bases, and whether they are phased
Triplet = tuple[int, ...]


def read_genotypes(
    chunk: Chunk, group: Group, positions: Indices, min_depth: int
) -> dict[int, list[Genotype]]:
    """Each sample's bases at these coding positions. NO_BASE stands for a missing one."""
    found: dict[int, list[Genotype]] = {}
    starts, ends = chunk.coding
    wanted = np.sort(ranges(starts, ends - starts)[positions])
    position_of = dict(zip(wanted.tolist(), np.sort(positions).tolist(), strict=True))
    for source in group.sources if len(positions) else ():
        number_of = {name: number for number, name in source.contigs.items()}
        for batch, _ in record_batches(chunk, source):
            numbers = np.array([number_of[name] for name in batch["contig"].dictionary.to_pylist()])
            contigs = numbers[batch["contig"].indices.to_numpy()]
            first, last = (keys(contigs, batch[edge].to_numpy()) for edge in ("start", "end"))
            low, high = np.searchsorted(wanted, first), np.searchsorted(wanted, last)
            rows = np.flatnonzero(high > low)
            for row, record in zip(rows, batch.take(rows).to_pylist(), strict=True):
                for key in wanted[low[row] : high[row]].tolist():
                    position = position_of[key]
                    reference = int(chunk.reference[position])
                    if own := _genotypes(record, int(key - first[row]), reference, min_depth):
                        found[position] = _merged(found.get(position, own), own, reference)
    return found


def _genotypes(
    record: dict[str, str], offset: int, reference: int, min_depth: int
) -> list[Genotype] | None:
    """None if the record has no other base to offer here."""
    bases = {"0": reference}
    for number, allele in enumerate(record["alt"].upper().split(","), 1):
        is_aligned = offset < len(allele) and not allele.strip(BASES)
        bases[str(number)] = int(BASE_OF[ord(allele[offset])]) if is_aligned else reference
    if set(bases.values()) == {reference}:
        return None

    def parsed(call: str) -> Genotype:
        alleles, _, depth = call.partition(":")
        is_shallow = depth.isdigit() and int(depth) < min_depth
        own = (NO_BASE if is_shallow else bases.get(a, NO_BASE) for a in re.split("[/|]", alleles))
        return tuple(own), "/" not in alleles

    calls = record["calls"].split(",")[:-1]
    by_call = {call: parsed(call) for call in set(calls)}
    return [by_call[call] for call in calls]


def _merged(earlier: list[Genotype], later: list[Genotype], reference: int) -> list[Genotype]:
    """A site with several alleles may be split over records, each of which shows only its own."""
    merged = []
    for (old, was_phased), (new, is_phased) in zip(earlier, later, strict=True):
        bases = list(old)
        for place, base in enumerate(new[: len(old)]):
            if base not in (reference, NO_BASE) and base != old[place]:
                free = [i for i, own in enumerate(bases) if own in (reference, NO_BASE)]
                bases[place if place in free or not free else free[0]] = base
        merged.append((tuple(bases), was_phased and is_phased))
    return merged


def heterozygotes(genotypes: list[Genotype]) -> tuple[float, float]:
    """How many a SNP has, and how many random mating would give. Zeros unless all are diploid."""
    calls = [bases for bases, _ in genotypes if NO_BASE not in bases]
    if {len(bases) for bases in calls} != {2}:
        return 0, 0
    size, copies = 2 * len(calls), Counter(base for bases in calls for base in bases)
    differing = sum(own * (size - own) for own in copies.values()) / (size * (size - 1))
    return sum(first != second for first, second in calls), differing * len(calls)


def count_triplets(by_place: list[list[Genotype] | int]) -> Counter[Triplet]:
    """A place is each sample's genotype, or the base that all have.

    An unphased diploid with two or three heterozygous places gets the two codons that are commonest
    in the other samples; if none of its choices was seen, its commoner bases go together.
    """
    variable = [i for i, place in enumerate(by_place) if isinstance(place, list)]
    columns = [place for place in by_place if isinstance(place, list)]
    counts: Counter[Triplet] = Counter()
    doubtful: Counter[tuple[Triplet, ...]] = Counter()
    for genotypes, times in Counter(zip(*columns, strict=True)).items():
        calls = tuple(bases for bases, _ in genotypes)
        mixed = [is_phased for bases, is_phased in genotypes if len(set(bases)) > 1]
        if any(NO_BASE in bases or len(bases) != len(calls[0]) for bases in calls):
            continue
        if len(calls[0]) == 2 and len(mixed) > 1 and not all(mixed):
            doubtful[calls] += times
        else:
            for haplotype in zip(*calls, strict=True):
                counts[haplotype] += times
    known = counts.copy()
    copies = [Counter(base for bases, _ in column for base in bases) for column in columns]
    for calls, times in doubtful.items():
        ordered = [
            sorted(bases, key=lambda base: (-own[base], base))
            for bases, own in zip(calls, copies, strict=True)
        ]
        choices = [
            list(zip(*way, strict=True)) for way in product(*((b, b[::-1]) for b in ordered))
        ]
        for haplotype in max(
            choices, key=lambda two: (known[two[0]] + 0.5) * (known[two[1]] + 0.5)
        ):
            counts[haplotype] += times

    def whole(haplotype: Triplet) -> Triplet:
        own = dict(zip(variable, haplotype, strict=True))
        return tuple(
            own[i] if isinstance(place, list) else place for i, place in enumerate(by_place)
        )

    return Counter({whole(haplotype): times for haplotype, times in counts.items()})
