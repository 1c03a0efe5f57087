"""Read all but the genotypes, check that the files agree, and cut the work into chunks."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from adaptrace.errors import UserError, tally
from adaptrace.formats.chains import read_chain
from adaptrace.formats.vcf import Vcf
from adaptrace.genetics.codes import Bytes
from adaptrace.genetics.contigs import Aliases
from adaptrace.genetics.intervals import Intervals, keys, ranges
from adaptrace.population.exclusions import Exclusions
from adaptrace.population.filters import Filter
from adaptrace.population.gene_models import GeneModels, read_gene_models
from adaptrace.population.genome import Genome, mismatch_error, read_genome
from adaptrace.population.lifting import lift_models
from adaptrace.population.outgroups import read_consensus
from adaptrace.population.ploidy import with_ploidy
from adaptrace.population.settings import Inputs, Settings
from adaptrace.population.sources import (
    Group,
    make_group,
    open_sources,
    unmatched_contigs,
)
from adaptrace.population.transcripts import place_transcripts

CHUNK_BASES = 1_000_000
_GENE_COLUMNS = "gene status name transcript contig contig_kind start end strand"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Chunk:
    """Whole genes, and what is known of each coding position before any genotype is read."""

    coding: Intervals
    reference: Bytes
    ancestor: Bytes | None
    filters: Bytes
    transcripts: pd.DataFrame  # gene (a row of `Plan.genes`), is_longest, is_minus, phase, code
    pieces: pd.DataFrame  # transcript, start (a key) and length; 5' to 3' within a transcript
    classes: Bytes | None  # what the source of the genes says of each base of the pieces
    width: int  # 1 where it lists sites, and no codons


@dataclass(frozen=True)
class Plan:
    reference: Path
    contigs: list[str]
    genes: pd.DataFrame
    lengths: dict[str, int]
    lost: Counter[Filter]  # bases that are in no chunk
    population: Group
    outgroup: Group | None
    notes: list[str]
    findings: list[str]  # for the summary, as `notes` are for its cautions


def make_plan(inputs: Inputs, settings: Settings, folder: Path) -> tuple[Plan, list[Chunk]]:
    """`folder` receives the VCFs' indexes, and must last until the chunks are counted."""
    log.info("Indexing the variants")
    own, outgroups = open_sources(inputs, settings, folder)
    vcfs = [vcf for vcf, _ in own + outgroups]

    log.info("Reading the annotation and the reference")
    models, genome = _read_genes(inputs, settings, vcfs)
    transcripts, cautions = place_transcripts(
        models.transcripts, genome, models.contig_notes, settings
    )
    usable = transcripts[transcripts["status"] == "ok"]
    if usable.empty:
        raise UserError(
            f"No CDS of {inputs.gene_file} can be read from {inputs.reference}: "
            f"{tally(transcripts['status'])}.\n"
            "Check that both are complete and describe the same assembly."
        )
    with_genes = set(usable["number"])
    population = make_group(own, genome, with_genes, settings.no_record)
    outgroup = make_group(outgroups, genome, with_genes, settings.no_record) if outgroups else None

    log.info("Applying the masks")
    exclusions = Exclusions(genome, settings)
    exclusions.choose_contigs(usable)
    own_mask = exclusions.mask(inputs.callable, Filter.NOT_CALLABLE, keeps=True)
    outgroup_mask = exclusions.mask(inputs.outgroup_callable, Filter.NO_ANCESTOR, keeps=True)
    exclusions.mask(inputs.exclude, Filter.EXCLUDED, keeps=False)
    exclusions.drop_uncalled(population, with_genes, Filter.OUTSIDE_VCF, own_mask)
    if outgroup:
        exclusions.drop_uncalled(
            outgroup, with_genes, Filter.NO_ANCESTOR, outgroup_mask or own_mask
        )
    ancestor = exclusions.read_ancestor(inputs.ancestor) if inputs.ancestor else None
    findings: list[str] = []
    if exclusions.sex_chromosomes and inputs.sexes:
        population, findings, doubts = with_ploidy(
            population, inputs.sexes, exclusions.sex_chromosomes
        )
        cautions += doubts
    elif exclusions.sex_chromosomes:
        cautions.append(
            "Alleles on sex chromosomes were counted as the VCF writes them. If it writes samples "
            "with one copy as diploid, give `sexes`."
        )
    if inputs.maf or inputs.outgroup_genomes:
        ancestor, found, doubts = read_consensus(inputs, settings, genome, exclusions.filters)
        findings, cautions = findings + found, cautions + doubts

    genes = _gene_table(transcripts, exclusions.contigs)
    usable = usable.assign(gene=pd.Index(genes["gene"]).get_indexer(usable["gene"]))
    skipped = int(transcripts["length"].sum() - usable["length"].sum())
    lost = models.lost + Counter({Filter.GENE_SKIPPED: skipped})
    cautions = models.cautions + cautions + exclusions.cautions + unmatched_contigs(vcfs, genome)
    notes = list(dict.fromkeys(cautions))
    plan = Plan(
        inputs.reference,
        genome.names,
        genes,
        genome.assembly.lengths,
        lost,
        population,
        outgroup,
        notes,
        findings,
    )
    return plan, list(_chunks(genome, ancestor, exclusions.filters, usable, models))


def _read_genes(inputs: Inputs, settings: Settings, vcfs: list[Vcf]) -> tuple[GeneModels, Genome]:
    """The genes in the reference's coordinates, and the sequence under them."""
    is_borrowed = bool(inputs.chain or inputs.dbnsfp or inputs.sift4g)
    aliases = Aliases(settings.contig_aliases, loosely=is_borrowed)
    chain = read_chain(inputs.chain, aliases) if inputs.chain else None
    models = read_gene_models(inputs, settings, aliases)
    reach = models.transcripts.groupby("contig", sort=False)["end"].max().to_dict()
    if chain:
        log.info("Lifting the genes")
        models = lift_models(models, chain, aliases, inputs.source_genome, inputs.reference)
    genome = _read_reference(inputs.reference, aliases, models.pieces, vcfs, settings)
    if chain:
        chain.require_destination(genome.assembly)
        chain.source.require_within(inputs.gene_file, reach, "the source of the chain")
    else:
        genome.require_shared(inputs.gene_file, list(reach))
    return models, genome


def _gene_table(transcripts: pd.DataFrame, left_out: dict[int, Filter]) -> pd.DataFrame:
    """A row per gene, in genome order."""
    genes = transcripts[transcripts["is_longest"]].sort_values(["number", "start", "gene"])
    labels = {number: reason.label for number, reason in left_out.items()}
    is_left_out = (genes["status"] == "ok") & genes["number"].isin(labels)
    status = genes["status"].mask(is_left_out, genes["number"].map(labels))
    genes = genes.assign(status=status, start=genes["start"] + 1)
    if not (is_placed := genes["length"] > 0).all():
        place = genes[["contig", "start", "end", "strand"]].astype(
            {"start": "Int64", "end": "Int64"}
        )
        genes = genes.assign(**place.where(is_placed, axis=0))
    return genes[_GENE_COLUMNS.split()].reset_index(drop=True)


def _read_reference(
    path: Path, aliases: Aliases, pieces: pd.DataFrame, vcfs: list[Vcf], settings: Settings
) -> Genome:
    """The VCFs' first records are checked on the way, so that a wrong assembly fails at once."""
    alleles = defaultdict(list)
    for vcf in vcfs if settings.reference_mismatch == "stop" else []:
        for contig, position, allele in vcf.first_alleles:
            alleles[aliases.canonical(contig)].append((position, allele))
    genome, mismatches = read_genome(path, aliases, pieces, alleles)
    for vcf in vcfs:
        own = {
            (genome.number(contig), position + 1, allele)
            for contig, position, allele in vcf.first_alleles
        }
        if wrong := [m for m in dict.fromkeys(mismatches) if (genome.number(m[0]), *m[1:3]) in own]:
            raise mismatch_error(vcf.path, path, wrong)
    return genome


def _chunks(
    genome: Genome,
    ancestor: Bytes | None,
    filters: Bytes,
    transcripts: pd.DataFrame,
    models: GeneModels,
) -> Iterator[Chunk]:
    """Cuts fall between genes and depend on the annotation alone, never on the number of jobs."""
    numbers = transcripts["number"].to_numpy()
    starts, ends = (keys(numbers, transcripts[edge].to_numpy()) for edge in ("start", "end"))
    loci = Intervals.merged(starts, ends)
    cuts = loci.starts[
        np.unique(genome.coding.rank(loci.starts) // CHUNK_BASES, return_index=True)[1]
    ]
    pieces = models.pieces[models.pieces["transcript"].isin(transcripts.index)]
    pieces = pd.DataFrame(
        {
            "transcript": pieces["transcript"],
            "start": keys(
                transcripts["number"][pieces["transcript"]].to_numpy(), pieces["start"].to_numpy()
            ),
            "length": pieces["end"] - pieces["start"],
        }
    )
    transcripts = transcripts.assign(is_minus=transcripts["strand"] == "-")
    for _, own in pieces.groupby(np.searchsorted(cuts, pieces["start"], side="right")):
        rows, local = np.unique(own["transcript"], return_inverse=True)
        coding = Intervals.merged(
            own["start"].to_numpy(), (own["start"] + own["length"]).to_numpy()
        )
        places = ranges(genome.coding.rank(coding.starts), coding.ends - coding.starts)
        yield Chunk(
            coding,
            genome.bases.take(places),
            None if ancestor is None else ancestor.take(places),
            filters.take(places),
            transcripts.loc[rows, ["gene", "is_longest", "is_minus", "phase", "code"]].reset_index(
                drop=True
            ),
            own.assign(transcript=local),
            None if models.classes is None else models.classes[models.bases_of(own)],
            models.width,
        )
