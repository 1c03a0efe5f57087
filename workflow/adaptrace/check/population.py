"""`population_sites`: each file against the reference's contigs, and the samples' names."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import pandas as pd

from adaptrace.check.findings import Findings, is_short
from adaptrace.errors import tally
from adaptrace.formats.bed import read_bed
from adaptrace.formats.chains import read_chain
from adaptrace.formats.fasta import skim_fasta
from adaptrace.formats.maf import read_maf
from adaptrace.formats.sexes import read_sexes
from adaptrace.formats.vcf import Vcf, first_records, has_own_index, open_vcf
from adaptrace.genetics.contigs import Aliases
from adaptrace.genetics.lifts import Chain
from adaptrace.population.exclusions import Exclusions
from adaptrace.population.gene_models import GeneModels, read_gene_models
from adaptrace.population.genome import Genome, mismatch_error, read_genome
from adaptrace.population.homologues import read_homologues
from adaptrace.population.maf_homologues import read_maf_homologues
from adaptrace.population.ploidy import with_ploidy
from adaptrace.population.settings import Inputs, Settings
from adaptrace.population.sources import (
    Files,
    Group,
    Source,
    check_lengths,
    choose_sources,
    make_group,
    unmatched_contigs,
)
from adaptrace.population.transcripts import place_transcripts

_NO_PIECES = pd.DataFrame({"contig": [], "start": [], "end": []})


def skim_genome(path: Path, aliases: Aliases) -> Genome:
    return read_genome(path, aliases, _NO_PIECES, {}, read=skim_fasta)[0]


def check_population(inputs: Inputs, settings: Settings, findings: Findings) -> None:
    is_borrowed = bool(inputs.chain or inputs.dbnsfp or inputs.sift4g)
    aliases = Aliases(settings.contig_aliases, loosely=is_borrowed)
    paths = [*inputs.vcf, *(inputs.outgroup_vcf or [])]
    vcfs = {path: vcf for path in paths if findings.has(path) and (vcf := _vcf(path, findings))}
    genome = _reference(inputs.reference, aliases, list(vcfs.values()), settings, findings)
    with_genes = _genes(inputs, settings, aliases, genome, findings)
    groups: tuple[Files, Files] = [], []
    if vcfs.keys() == set(paths):
        with findings.step():
            others = [vcfs[path] for path in inputs.outgroup_vcf or []]
            groups = choose_sources([vcfs[path] for path in inputs.vcf], others, settings)
            findings.facts.append(f"{len(groups[0][0][1]):,} samples")
    if genome:
        _variants(list(vcfs.values()), groups, genome, with_genes, settings, findings)
    if inputs.sexes and findings.has(inputs.sexes):
        with findings.step():
            read_sexes(inputs.sexes)
            if sources := [Source(vcf, samples, {}) for vcf, samples in groups[0]]:
                findings.cautions += with_ploidy(Group(sources, False), inputs.sexes, {})[2]
    for path in (inputs.callable, inputs.outgroup_callable, inputs.exclude):
        if path and findings.has(path):
            with findings.step(is_whole=is_short(path)):
                (genome.read_mask if genome else read_bed)(findings.opening(path))
    _ancestor(inputs, settings, genome, findings)


def _vcf(path: Path, findings: Findings) -> Vcf | None:
    with findings.step():
        if is_short(path) or has_own_index(path):
            return open_vcf(path, findings.folder())
        findings.openings[path] = first_records(path, findings.folder()) or findings.opening(path)
        return replace(open_vcf(findings.openings[path], findings.folder()), path=path)
    return None


def _reference(
    path: Path, aliases: Aliases, vcfs: list[Vcf], settings: Settings, findings: Findings
) -> Genome | None:
    alleles = defaultdict(list)
    for vcf in vcfs if settings.reference_mismatch == "stop" else []:
        for contig, position, allele in vcf.first_alleles:
            alleles[aliases.canonical(contig)].append((position, allele))
    if findings.has(path):
        with findings.step():
            genome, wrong = read_genome(path, aliases, _NO_PIECES, alleles, read=skim_fasta)
            findings.names.source, findings.names.contigs = path, genome.assembly.lengths
            findings.facts.append(f"{len(genome.names):,} contigs")
            for vcf in vcfs:
                own = {(genome.number(c), place + 1, ref) for c, place, ref in vcf.first_alleles}
                if found := [m for m in wrong if (genome.number(m[0]), *m[1:3]) in own]:
                    findings.problems.append(str(mismatch_error(vcf.path, path, found)))
            return genome
    return None


def _genes(
    inputs: Inputs, settings: Settings, aliases: Aliases, genome: Genome | None, findings: Findings
) -> set[int] | None:
    """The contigs that have genes, if that can be told."""
    chain = _chain(inputs, aliases, genome, findings)
    models = _models(inputs, settings, aliases, findings)
    if not models:
        return None
    is_whole = findings.names.has_all_genes
    reach = models.transcripts.groupby("contig", sort=False)["end"].max().to_dict()
    with findings.step(is_whole=is_whole):
        if chain:
            chain.source.require_within(inputs.gene_file, reach, "the source of the chain")
        elif genome and not inputs.chain:
            genome.require_shared(inputs.gene_file, list(reach))
            placed, cautions = place_transcripts(
                models.transcripts, genome, models.contig_notes, settings
            )
            findings.cautions += cautions
            return _usable(placed, genome, inputs, settings, findings) if is_whole else None
    return None


def _usable(
    placed: pd.DataFrame, genome: Genome, inputs: Inputs, settings: Settings, findings: Findings
) -> set[int] | None:
    usable = placed[placed["status"] == "ok"]
    if len(skipped := placed["status"][placed["is_longest"] & (placed["status"] != "ok")]):
        (findings.cautions if len(usable) else findings.problems).append(
            f"{len(skipped):,} genes of {inputs.gene_file} cannot be read from {genome.path}: "
            f"{tally(skipped)}.\nCheck that both are complete and describe the same assembly."
        )
    # An index lacks the descriptions, which may be all that names a sex chromosome.
    if len(usable) and not (settings.sex_chromosome and Path(f"{genome.path}.fai").exists()):
        with findings.step():
            Exclusions(genome, settings).choose_contigs(usable)
    return set(usable["number"]) or None


def _chain(
    inputs: Inputs, aliases: Aliases, genome: Genome | None, findings: Findings
) -> Chain | None:
    chain = None
    if inputs.chain and findings.has(inputs.chain):
        with findings.step():
            found = read_chain(inputs.chain, aliases)
            if genome:
                found.require_destination(genome.assembly)
            chain = found
    if inputs.source_genome and findings.has(inputs.source_genome):
        with findings.step():
            source = skim_genome(inputs.source_genome, aliases)
            if chain:
                chain.source.require_same(source.assembly, "the source of the chain")
    return chain


def _models(
    inputs: Inputs, settings: Settings, aliases: Aliases, findings: Findings
) -> GeneModels | None:
    """An annotation is read whole, for its ids. The other sources have a line for each base."""
    by_base = inputs.dbnsfp or inputs.sift4g or list(filter(None, [inputs.degeneracy]))
    if findings.has(inputs.annotation, *by_base):
        with findings.step():
            openings = list(map(findings.opening, by_base))
            shortened = {key: openings for key in ("dbnsfp", "sift4g") if getattr(inputs, key)}
            sites = {"degeneracy": openings[0]} if inputs.degeneracy else {}
            models = read_gene_models(
                inputs.model_copy(update=shortened | sites), settings, aliases
            )
            names = findings.names
            names.genes = models.transcripts["gene"].unique().tolist()
            names.has_all_genes = is_short(*by_base)
            findings.facts += [f"{len(names.genes):,} genes"] * names.has_all_genes
            return models
    return None


def _variants(
    vcfs: list[Vcf],
    groups: tuple[Files, Files],
    genome: Genome,
    with_genes: set[int] | None,
    settings: Settings,
    findings: Findings,
) -> None:
    for vcf in vcfs:
        with findings.step():
            check_lengths(vcf, genome)
    # Where the samples are at fault, the contigs can still be judged.
    for files in list(filter(None, groups)) or [[(vcf, vcf.samples)] for vcf in vcfs[:1]]:
        own = [vcf for vcf, _ in files]
        is_whole = not any(vcf.path in findings.openings for vcf in own)
        named = [name for vcf in own for name in (*vcf.records, *vcf.declared)]
        with findings.step(is_whole=is_whole or bool(own[0].declared)):
            if named and not is_whole:
                genome.require_shared(own[0].path, list(dict.fromkeys(named)))
            with findings.step(is_whole=is_whole):
                make_group(
                    files, genome, with_genes or range(len(genome.names)), settings.no_record
                )
                findings.cautions += unmatched_contigs(own, genome)


def _ancestor(
    inputs: Inputs, settings: Settings, genome: Genome | None, findings: Findings
) -> None:
    if inputs.ancestor and findings.has(*inputs.ancestor):
        with findings.step():
            if not genome:
                for path in inputs.ancestor:
                    next(skim_fasta(path), None)
            elif not inputs.ancestor[0].samefile(genome.path):
                genome.read_aligned(inputs.ancestor, read=skim_fasta)
    pairs = zip(inputs.outgroup_genomes or [], inputs.outgroup_alignments or [], strict=True)
    for fasta, alignment in pairs:
        if findings.has(fasta, alignment) and genome:
            with findings.step():
                read_homologues(fasta, alignment, genome, findings.cautions, read=skim_fasta)
    if inputs.maf and findings.has(*inputs.maf):
        with findings.step(is_whole=is_short(*inputs.maf)):
            openings = list(map(findings.opening, inputs.maf))
            if genome:
                read_maf_homologues(openings, genome, settings, findings.cautions)
            else:
                list(read_maf(openings[0]))
