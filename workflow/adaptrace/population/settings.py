"""The inputs and settings of `population_sites`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from adaptrace.errors import examples
from adaptrace.settings import GeneticCode, InputFile, InputFiles, Names, Section, in_any_case

RULES: dict[str, dict[str, Any]] = {
    "default": {},
    "paper": {"min_call_rate": 1.0, "divergence": "reference"},
    "plain": {
        "min_derived_frequency": 0.0,
        "min_depth": 0,
        "no_record": "reference",
        "failed_filter": "keep",
        "complex_sites": "invariant",
        "overlapping_genes": "each",
        "max_internal_stops": None,
    },
}
_GENE_SOURCES = ("annotation", "dbnsfp", "sift4g", "degeneracy")
_ANCESTOR_SOURCES = ("ancestor", "outgroup_vcf", "outgroup_genomes", "maf")
SexChromosome = Annotated[Literal["X", "Y", "Z", "W"], in_any_case("XYZW")]


class Inputs(Section):
    reference: InputFile
    """The genome that the variants were called against, as FASTA."""
    annotation: InputFile | None = None
    """Its genes, as GFF3 or GTF with CDS rows, or as BED12. With a `chain`, another genome's."""
    vcf: InputFiles
    """Genotypes of the population: one VCF or BCF, or one per contig."""
    ancestor: InputFiles | None = None
    """The ancestral sequence in the reference's coordinates: one FASTA, or one per contig."""
    outgroup_vcf: InputFiles | None = None
    """Or an outgroup's genotypes, called against the same reference."""
    outgroup_genomes: InputFiles | None = None
    """Or outgroups' assemblies, a FASTA each. The ancestor is the base on which all agree."""
    outgroup_alignments: InputFiles | None = None
    """For each of those, in the same order: its alignment with `reference`, as PAF or chain."""
    maf: InputFiles | None = None
    """Or a multiple alignment of the reference with its outgroups: one MAF, or several."""
    sexes: InputFile | None = None
    """A table with the columns `sample` and `sex`, which sets the ploidy of sex chromosomes."""
    callable: InputFile | None = None
    """BED of the regions where variants could be called. Sites outside it leave every total."""
    outgroup_callable: InputFile | None = None
    """BED of the regions where the outgroup could be called or aligned."""
    exclude: InputFile | None = None
    """BED of regions to leave out, such as repeats."""
    dbnsfp: InputFiles | None = None
    """In place of `annotation`: the variant files of dbNSFP 2 to 4."""
    sift4g: InputFiles | None = None
    """In place of `annotation`: a SIFT 4G database, with a file named for each chromosome."""
    degeneracy: InputFile | None = None
    """In place of `annotation`: BED of sites, with a gene and 0 or 4 in columns 4 and 5."""
    chain: InputFile | None = None
    """A chain file from the genome that the genes or sites are on to `reference`."""
    source_genome: InputFile | None = None
    """With `chain`: that other genome, as FASTA, to drop the sites whose degeneracy has changed."""

    @property
    def gene_file(self) -> Path:
        """The file that the genes come from, or the first of them."""
        first = self.annotation or self.degeneracy
        return first or (self.dbnsfp or self.sift4g or [])[0]

    @property
    def ancestor_sources(self) -> list[str]:
        return [key for key in _ANCESTOR_SOURCES if getattr(self, key)]

    @model_validator(mode="after")
    def _one_source_of_genes(self) -> Self:
        given = [key for key in _GENE_SOURCES if getattr(self, key)]
        if len(given) != 1:
            raise ValueError(
                f"found {' and '.join(given) or 'no genes'}. Give one of `annotation`, `dbnsfp`, "
                "`sift4g` and `degeneracy`"
            )
        if self.source_genome and not (self.chain and (self.annotation or self.degeneracy)):
            raise ValueError("`source_genome` goes with `chain`, and `annotation` or `degeneracy`")
        if self.degeneracy and self.chain and not self.source_genome:
            raise ValueError(
                "a list of sites has no codons, so lifted sites can only be checked against the "
                "genome that they come from. Give it as `source_genome`"
            )
        return self

    @model_validator(mode="after")
    def _one_ancestor(self) -> Self:
        if len(given := self.ancestor_sources) > 1:
            raise ValueError(f"give either `{given[0]}` or `{given[1]}`, not both")
        genomes, alignments = self.outgroup_genomes or [], self.outgroup_alignments or []
        if len(genomes) != len(alignments):
            raise ValueError(
                f"found {len(genomes)} `outgroup_genomes` and {len(alignments)} "
                "`outgroup_alignments`. Give one of each for every outgroup, in the same order"
            )
        if len(set(genomes)) < len(genomes):
            raise ValueError("`outgroup_genomes` names a file twice. Give each outgroup once")
        return self


class Settings(Section):
    samples: Names | None = None
    """The population's samples. Default: all but the outgroup's."""
    outgroup_samples: Names | None = None
    """Samples that stand for the ancestor: in `outgroup_vcf` if given, else in `vcf`."""
    outgroup_species: Names | None = None
    """The species of `maf` that stand for the ancestor. Default: the others, if at most two."""
    maf_reference: str | None = None
    """The reference's species in `maf`. Default: that of the first row."""
    contigs: Names | None = None
    """The contigs to count. Default: all but sex chromosomes and organelles."""
    sex_chromosome: SexChromosome | None = None
    """Count the contigs of this sex chromosome, in place of the autosomes."""
    sex_linked: dict[str, SexChromosome] = {}
    """Sex-linked contigs whose names do not show it, such as {scaffold_12: Z}."""
    contig_aliases: dict[str, str] = {}
    """Pairs of names for the same contig, such as {chr2L: 2L}. Either may come first."""
    rules: Literal["default", "paper", "plain"] = "default"
    """A named set of values for the settings below; any that you set yourself wins. `paper` is
    Huang's (2022); `plain` filters nothing."""
    min_derived_frequency: Annotated[float, Field(ge=0, lt=1)] = 0.5
    """Count SNPs at or above this derived frequency. A rarer SNP's site counts as unchanged."""
    changes: Literal["all", "gc_conservative"] = "all"
    """`gc_conservative` counts only A-T and C-G changes, which biased gene conversion does not
    favour. Sites with other changes count as unchanged."""
    min_call_rate: Annotated[float, Field(ge=0, le=1)] = 0.0
    """Drop sites where a smaller share of the samples is called. Without invariant sites in the
    VCF, only variant sites can fail, which biases polymorphism down."""
    min_depth: Annotated[int, Field(ge=0)] = 1
    """A genotype with a lower FORMAT/DP is missing: some callers write 0/0 for no reads."""
    no_record: Literal["auto", "reference", "missing"] = "auto"
    """What a site without a record is. `auto`: missing in all-sites VCFs and gVCFs, and where a VCF
    evidently stops short of a contig; otherwise the reference base."""
    failed_filter: Literal["drop", "keep"] = "drop"
    """What to do with a site whose FILTER is neither PASS nor '.'."""
    complex_sites: Literal["drop", "invariant"] = "drop"
    """`drop` removes sites with three alleles or a deletion in the samples. `invariant` counts the
    position of any record that is not a lone biallelic SNP as unchanged."""
    divergence: Literal["samples", "reference"] = "samples"
    """Compare the ancestor with the allele fixed in the samples, or with the reference base."""
    ancestor_lower_case: Literal["low_confidence", "soft_masking"] = "low_confidence"
    """What lower case means in `ancestor`. Low-confidence sites, as Ensembl marks them, go."""
    reference_mismatch: Literal["stop", "drop"] = "stop"
    """What to do where a record's REF is not the FASTA's base."""
    isoforms: Literal["longest", "all"] = "longest"
    """Use each gene's longest CDS, or all of them, dropping sites on which they disagree."""
    overlapping_genes: Literal["once", "each"] = "once"
    """Count a site in two genes once, and only if they agree on its class; or once for each."""
    genetic_code: GeneticCode = 1
    """The NCBI genetic code of each CDS that has no `transl_table` of its own."""
    dbnsfp_assembly: Literal["hg18", "hg19", "hg38"] | None = None
    """Which of dbNSFP's positions to use. Default: those of its first two columns."""
    max_internal_stops: Annotated[int, Field(ge=0)] | None = 2
    """Skip a CDS with more stop codons inside it. Selenoproteins have one or two."""
    batches: Annotated[int, Field(ge=1, le=1000)] | None = None
    """How many jobs share the counting. Default: one per 200 MB of input, from 2 to 64."""

    @model_validator(mode="before")
    @classmethod
    def _apply_rules(cls, given: object) -> object:
        if not isinstance(given, dict):
            return given
        return RULES.get(str(given.get("rules")), {}) | given

    @model_validator(mode="after")
    def _separate_groups(self) -> Self:
        if shared := sorted(set(self.samples or []) & set(self.outgroup_samples or [])):
            raise ValueError(
                f"both `samples` and `outgroup_samples` name {examples(shared)}. Keep each in one"
            )
        if self.contigs and self.sex_chromosome:
            raise ValueError("`contigs` and `sex_chromosome` both choose the contigs. Keep one")
        if self.maf_reference in (self.outgroup_species or []):
            raise ValueError("`outgroup_species` names the `maf_reference`. Leave it out")
        if self.isoforms == "all" and self.overlapping_genes == "each":
            raise ValueError("`isoforms: all` counts each site once. Set `overlapping_genes: once`")
        return self


def is_polarised(inputs: Inputs, settings: Settings) -> bool:
    return bool(inputs.ancestor_sources or settings.outgroup_samples)


def check(inputs: Inputs, settings: Settings) -> None:
    """Faults that show only in inputs and settings together."""
    if settings.dbnsfp_assembly and not inputs.dbnsfp:
        raise ValueError("`dbnsfp_assembly` goes with the input `dbnsfp`. Give that, or remove it")
    if settings.outgroup_samples and inputs.ancestor_sources not in ([], ["outgroup_vcf"]):
        raise ValueError(
            f"give either `{inputs.ancestor_sources[0]}` or `outgroup_samples`, not both"
        )
    if (settings.outgroup_species or settings.maf_reference) and not inputs.maf:
        raise ValueError(
            "`outgroup_species` and `maf_reference` go with the input `maf`. Give that, or remove "
            "them"
        )
    if settings.min_derived_frequency > 0 and not is_polarised(inputs, settings):
        raise ValueError(
            "nothing says which allele is derived. Give `ancestor`, `outgroup_genomes`, `maf`, "
            "`outgroup_vcf` or `outgroup_samples`; or set `min_derived_frequency: 0` to count "
            "polymorphism alone"
        )


def n_batches(settings: Settings, sizes: Mapping[Path, int]) -> int:
    return settings.batches or min(max(2, sum(sizes.values()) // 200_000_000), 64)
