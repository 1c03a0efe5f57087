"""Which samples carry one copy of a sex chromosome, or none; and whether their calls agree."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from adaptrace.errors import UserError, examples
from adaptrace.formats.sexes import FEMALE, MALE, read_sexes
from adaptrace.population.sources import Group, Source

COPIES = {
    "X": {MALE: 1, FEMALE: 2},
    "Y": {MALE: 1, FEMALE: 0},
    "Z": {MALE: 2, FEMALE: 1},
    "W": {MALE: 0, FEMALE: 1},
}
# Fewer heterozygous calls than this, in a usual sample, say nothing of its sex.
_TELLING_CALLS = 20


def with_ploidy(
    group: Group, path: Path, chromosomes: Mapping[int, str]
) -> tuple[Group, list[str], list[str]]:
    """A source of its own for each sex chromosome. Also returns findings and cautions."""
    sexes, samples = read_sexes(path), group.sources[0].samples
    unknown = [name for name in samples if name not in sexes]
    problem = f"{path} gives no sex for {len(unknown):,} of {len(samples):,} samples"
    if 2 * len(unknown) > len(samples):
        raise UserError(
            f"{problem}: {examples(unknown)}.\nIt has {examples(sexes)}. Use the names that "
            f"{group.sources[0].vcf.path} has."
        )
    cautions = [f"{problem}, which the sex chromosomes go without: {examples(unknown)}."]
    sources = [
        source._replace(contigs={n: c for n, c in source.contigs.items() if n not in chromosomes})
        for source in group.sources
    ]
    findings = []
    for letter in sorted(set(chromosomes.values())):
        copies = {name: COPIES[letter][sexes[name]] for name in samples if name in sexes}
        n_with = Counter(copies.values())
        if not any(copies.values()):
            raise UserError(
                f"By {path}, no sample has a {letter} chromosome.\nCheck the sexes, or leave out "
                "its contigs."
            )
        findings.append(
            f"{letter}: {sum(copies.values()):,} copies, from {n_with[2]:,} diploid and "
            f"{n_with[1]:,} haploid samples."
        )
        for source in group.sources:
            carriers = [name for name in source.samples if copies.get(name)]
            contigs = {n: c for n, c in source.contigs.items() if chromosomes.get(n) == letter}
            is_haploid = tuple(copies[name] == 1 for name in carriers)
            sources.append(Source(source.vcf, carriers, contigs, is_haploid))
    return replace(group, sources=sources), findings, cautions if unknown else []


def check_sexes(heterozygous: Counter[tuple[str, bool]]) -> list[str]:
    """`heterozygous` counts each sample's calls on sex chromosomes, by whether it is haploid."""
    haploid, diploid = (
        {name: calls for (name, is_haploid), calls in heterozygous.items() if is_haploid == side}
        for side in (True, False)
    )
    usual_haploid, usual = (np.median([*own.values()] or [0]) for own in (haploid, diploid))
    if diploid and usual_haploid >= max(_TELLING_CALLS, 3 * usual):
        raise UserError(
            f"On the sex chromosome, the samples that should have one copy have about "
            f"{usual_haploid:,.0f} heterozygous calls each ({examples(haploid, 3)}), and those "
            f"with two have {usual:,.0f}.\nCheck that the sexes in `sexes` are not swapped, and "
            "that the chromosome is not X for Z, or Z for X."
        )
    cautions = []
    if (total := sum(haploid.values())) > 0:
        cautions.append(
            f"{total:,} heterozygous calls in samples with one copy were taken as missing. If they "
            "cluster, as in a pseudoautosomal region, add that region to `exclude`."
        )
    for names, look in (
        ([name for name, calls in haploid.items() if calls > usual / 2], "two copies, not one"),
        ([name for name, calls in diploid.items() if calls < usual / 5], "one copy, not two"),
    ):
        if names and usual >= _TELLING_CALLS:
            cautions.append(
                f"By their heterozygous calls, {len(names):,} samples seem to have {look}: "
                f"{examples(names)}. Check their sex."
            )
    return cautions
