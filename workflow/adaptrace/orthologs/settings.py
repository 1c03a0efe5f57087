"""The inputs and settings of `orthologs`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal, get_args

from pydantic import Field

from adaptrace.settings import GeneticCode, InputFile, InputFiles, Names, Section, in_any_case

ParalogRule = Literal["drop_species", "drop_group", "closest", "longest"]
# Bytes of each output for a byte of the table of orthogroups, where a gene takes about 16.
_GROWTH = {"alignments": 20, "matrix": 2}


class Inputs(Section):
    orthogroups: InputFile
    """OrthoFinder's Orthogroups.tsv, N0.tsv or Orthogroups.txt; or a table of gene, orthogroup and
    perhaps species."""
    cds: InputFiles | None = None
    """Coding sequences, a FASTA file named after each species: files, a folder or a zip."""
    genomes: InputFiles | None = None
    """The genomes of the species that have no `cds`, named in the same way."""
    annotations: InputFiles | None = None
    """Their GFF3 or GTF files. Beside a species' `cds` or `counts`, one links the ids of genes,
    transcripts and proteins."""
    counts: InputFiles | None = None
    """Read counts, named in the same way: a table for each species, or for each sample."""


class Settings(Section):
    paralogs: Annotated[ParalogRule, in_any_case(get_args(ParalogRule))] = "drop_species"
    """Where a species has several genes in a group: leave out that species, or the whole group; or
    keep the copy that is closest to the other species' genes, or the longest."""
    min_species: Annotated[int, Field(ge=2)] = 4
    """Skip groups with usable genes from fewer species."""
    mask: bool = True
    """Replace the codons of unreliably aligned stretches by NNN."""
    max_masked: Annotated[float, Field(gt=0, le=1)] = 0.5
    """Leave out a gene if more than this share of its aligned codons is masked."""
    max_stops: Annotated[int, Field(ge=0)] = 0
    """Leave out a CDS with more stop codons inside it. Fewer are masked."""
    genetic_code: GeneticCode = 1
    """The NCBI number of the genetic code."""
    min_usable: Annotated[float, Field(ge=0, le=1)] = 0.5
    """Stop if less than this share of a species' genes has a sound CDS, or is in its counts."""
    species_names: dict[str, str] = {}
    """The species that words in the names of files and columns stand for, as in
    `{GCF_000002035: Danio_rerio}`."""
    exclude: Names = []
    """Species to leave out."""
    batches: Annotated[int, Field(ge=1, le=900)] | None = None
    """The number of jobs. Default: from the size of the inputs. Results do not depend on it."""


def check(inputs: Inputs, settings: Settings) -> None:
    if inputs.genomes and not inputs.annotations:
        raise ValueError("`genomes` needs `annotations`, which say where the genes are. Give both")
    if not (inputs.cds or inputs.genomes or inputs.counts):
        raise ValueError("give `cds`, or `genomes` and `annotations`, or `counts`")
    if settings.paralogs in ("closest", "longest") and not (inputs.cds or inputs.genomes):
        raise ValueError(
            f"`paralogs: {settings.paralogs}` compares sequences. Give them, or choose another rule"
        )


def n_batches(settings: Settings, sizes: Mapping[Path, int]) -> int:
    """It grows as the root of the inputs' size, and is even, for two cores."""
    return settings.batches or 2 * min(1 + int((sum(sizes.values()) / 2e6) ** 0.5), 32)


def expected_sizes(inputs: Inputs, sizes: Mapping[Path, int]) -> dict[str, int]:
    return {key: factor * sizes[inputs.orthogroups] for key, factor in _GROWTH.items()}
