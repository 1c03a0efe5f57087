"""Which VCF and which samples give a group's calls on each contig, and where they give none."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from adaptrace.errors import UserError, examples, suggestion
from adaptrace.formats.vcf import Vcf, open_vcf
from adaptrace.genetics.intervals import Intervals, keys
from adaptrace.population.genome import Genome
from adaptrace.population.settings import Inputs, Settings

# A contig, or an end of one, that should hold this many records and holds none was never called.
IMPLAUSIBLE_GAP_RECORDS = 50


Files = list[tuple[Vcf, list[str]]]  # each with the samples to read from it


class Source(NamedTuple):
    vcf: Vcf
    samples: list[str]
    contigs: dict[int, str]  # the reference's contig number, and the name it has in this file
    is_haploid: tuple[bool, ...] = ()  # for each sample, if the contigs are of a sex chromosome


@dataclass(frozen=True)
class Group:
    """The population, or the outgroup."""

    sources: list[Source]
    unlisted_is_missing: bool


def _choose_samples(
    vcf: Vcf, chosen: list[str] | None, setting: str, others: Collection[str] = ()
) -> list[str]:
    """The `chosen` samples in the file's order or, by default, all but `others`."""
    if unknown := [name for name in chosen or [] if name not in vcf.samples]:
        raise UserError(
            f"`{setting}` names samples that {vcf.path} does not have: {examples(unknown)}.\n"
            + suggestion(unknown[0], vcf.samples)
        )
    samples = [name for name in vcf.samples if (name in chosen if chosen else name not in others)]
    if not samples:
        raise UserError(
            f"Every sample of {vcf.path} is in the outgroup.\nLeave the population's "
            "samples out of it."
        )
    return samples


def open_sources(inputs: Inputs, settings: Settings, folder: Path) -> tuple[Files, Files]:
    """The population's files and the outgroup's, which may be the same or none."""
    vcfs = [open_vcf(path, folder / f"vcf{n}") for n, path in enumerate(inputs.vcf)]
    outgroup_vcfs = [
        open_vcf(path, folder / f"outgroup{n}") for n, path in enumerate(inputs.outgroup_vcf or [])
    ]
    return choose_sources(vcfs, outgroup_vcfs, settings)


def choose_sources(
    vcfs: list[Vcf], outgroup_vcfs: list[Vcf], settings: Settings
) -> tuple[Files, Files]:
    outgroup = [
        (vcf, _choose_samples(vcf, settings.outgroup_samples, "outgroup_samples"))
        for vcf in outgroup_vcfs or (vcfs if settings.outgroup_samples else [])
    ]
    others = [name for vcf, names in outgroup if vcf.path.samefile(vcfs[0].path) for name in names]
    return [
        (vcf, _choose_samples(vcf, settings.samples, "samples", others)) for vcf in vcfs
    ], outgroup


def make_group(files: Files, genome: Genome, with_genes: Collection[int], no_record: str) -> Group:
    """Check the files against each other and against the reference."""
    vcfs, samples = zip(*files, strict=True)
    sources: list[Source] = []
    owners: dict[int, Vcf] = {}
    for vcf, names in files:
        if set(names) != set(samples[0]):
            raise UserError(
                f"{vcf.path} and {vcfs[0].path} differ in their samples: "
                f"{examples(sorted(set(names) ^ set(samples[0])))}.\n"
                "Merge the files with `bcftools merge`, or name the shared samples in the settings."
            )
        contigs = {genome.number(name): name for name in vcf.records if genome.number(name) >= 0}
        for number in contigs:
            if owners.setdefault(number, vcf) is not vcf:
                raise UserError(
                    f"Both {owners[number].path} and {vcf.path} have records on "
                    f"{genome.names[number]}.\nGive one file per contig: join them with `bcftools "
                    "concat` or `bcftools merge`."
                )
        check_lengths(vcf, genome)
        sources.append(Source(vcf, names, contigs))
    named = [name for vcf in vcfs for name in vcf.records]
    if not named and no_record != "reference":
        raise UserError(
            f"{vcfs[0].path} has no records.\nIf it is truncated, copy it again. If the samples "
            "really equal the reference everywhere, set `no_record: reference`."
        )
    if named:
        genome.require_shared(vcfs[0].path, named)
    if listed := named + [name for vcf in vcfs for name in vcf.declared]:
        genome.require_shared(vcfs[0].path, listed, with_genes)
    lists_invariant = any(vcf.lists_invariant_sites for vcf in vcfs)
    return Group(sources, no_record == "missing" or (no_record == "auto" and lists_invariant))


def check_lengths(vcf: Vcf, genome: Genome) -> None:
    """A FASTA may hold just the start of a contig, as long as no record lies beyond it."""
    uncertain = {}
    for name, declared in vcf.declared.items():
        if (number := genome.number(name)) >= 0 and declared != genome.lengths[number]:
            if declared and declared < genome.lengths[number]:
                raise genome.length_error(vcf.path, name, f"{declared:,}")
            if name in vcf.records:
                uncertain[name] = genome.lengths[number]
    for name in vcf.passing(uncertain):
        raise genome.length_error(vcf.path, name, "has records beyond that")


def unmatched_contigs(vcfs: list[Vcf], genome: Genome) -> list[str]:
    """A caution for each file with records that no contig of the reference takes."""
    cautions = []
    for vcf in vcfs:
        lost = {name: count for name, count in vcf.records.items() if genome.number(name) < 0}
        if lost:
            cautions.append(
                f"{vcf.path.name} has {sum(lost.values()):,} records on contigs that the reference "
                f"lacks: {examples(lost)}. If it has them under other names, set `contig_aliases`."
            )
    return cautions


def uncalled_stretches(
    group: Group, genome: Genome, with_genes: Collection[int], mask: Intervals | None
) -> Intervals:
    """Where a variants-only VCF is silent for too long for silence to mean "reference".

    Those are whole contigs, and contigs' ends. With a mask, only callable bases count as silent.
    """
    vcfs = [source.vcf for source in group.sources]
    called = {number: source for source in group.sources for number in source.contigs}
    records = sum(source.vcf.records[source.contigs[number]] for number, source in called.items())
    longest_gap = IMPLAUSIBLE_GAP_RECORDS * sum(genome.lengths[n] for n in called) / records
    gaps = [(number, 0, genome.lengths[number]) for number in with_genes if number not in called]
    for source in group.sources:
        long = {
            name: genome.lengths[number]
            for number, name in source.contigs.items()
            if number in with_genes and genome.lengths[number] > longest_gap
        }
        for name, (first, last) in source.vcf.spans(long).items():
            gaps += [(genome.number(name), 0, first), (genome.number(name), last, long[name])]
    numbers, *edges = np.array(gaps, np.int64).reshape(-1, 3).T
    starts, ends = (keys(numbers, positions) for positions in edges)
    is_uncalled = (mask.rank(ends) - mask.rank(starts) if mask else ends - starts) > longest_gap
    # A short contig may lack variants, or the VCF may have it under a name that was not matched.
    if not mask or unmatched_contigs(vcfs, genome):
        known = [*called, *(genome.number(name) for vcf in vcfs for name in vcf.declared)]
        is_uncalled |= ~np.isin(numbers, known)
    return Intervals.merged(starts[is_uncalled], ends[is_uncalled])
