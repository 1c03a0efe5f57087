"""The settings of `simulate`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from adaptrace.codon import settings as codon
from adaptrace.gamma.settings import Scenario
from adaptrace.mk import settings as mk
from adaptrace.settings import InputFile, Section

_KEYS = {
    "clade": {
        "genes",
        "samples",
        "spacer",
        "divergence",
        "noncoding_snps",
        "missing_rate",
        "alignments",
        "resequenced",
        "expressed",
        "link",
        "annotated",
    },
    "bird": {"genes", "samples", "spacer", "divergence", "noncoding_snps", "missing_rate"},
    "fish": {"orthogroups"},
    "mk_regression": {"replicates", "sites"},
    "branch_site": {"replicates"},
    "gammamap": {"loci", "scenario"},
    "expression_modes": {"replicates"},
    "expression_landscape": {"replicates"},
}


class Inputs(Section):
    tree: InputFile | None = None
    """The expression designs: a tree with lengths, in place of the stand-in."""


class Settings(Section):
    design: Literal[
        "clade",
        "bird",
        "fish",
        "mk_regression",
        "branch_site",
        "gammamap",
        "expression_modes",
        "expression_landscape",
    ] = "clade"
    """`clade` writes the raw files of a study, `bird` those of one with outgroup assemblies,
    `fish` those of 25 species, and `gammamap` loci at that paper's estimates; the others run that
    method's paper's experiments."""
    genes: Annotated[int, Field(ge=20, le=100_000)] = 1200
    """`clade`, `bird`: coding genes, of about 500 codons each."""
    samples: Annotated[int, Field(ge=2, le=1000)] = 18
    """`clade`, `bird`: diploid individuals."""
    spacer: Annotated[int, Field(ge=10, le=50_000)] = 500
    """`clade`, `bird`: bases between genes."""
    divergence: Annotated[float, Field(gt=0, le=0.3)] = 0.08
    """`clade`, `bird`: substitutions per neutral site since the ancestor."""
    noncoding_snps: Annotated[float, Field(ge=0, le=0.3)] = 0.03
    """`clade`, `bird`: SNPs per base outside 0-fold and 4-fold sites."""
    missing_rate: Annotated[float, Field(ge=0, lt=1)] = 0.02
    """`clade`, `bird`: the share of genotypes that is missing."""
    alignments: Annotated[int, Field(ge=1, le=100_000)] = 100
    """`clade`: how many of the genes also get a codon alignment of ten species."""
    resequenced: Annotated[int, Field(ge=1, le=10_000)] = 8
    """`clade`: how many of those also get population samples of three of the species."""
    expressed: Annotated[int, Field(ge=1, le=100_000)] = 600
    """`clade`: how many of the genes get expression values in the ten species."""
    link: Annotated[float, Field(ge=0, le=1)] = 0.7
    """`clade`: the share of adaptive proteins whose expression is made to shift in the liver."""
    annotated: Annotated[int, Field(ge=20, le=100_000)] = 1200
    """`clade`: how many also are in a second genome, with its dbNSFP-style table and tracks."""
    orthogroups: Annotated[int, Field(ge=10, le=100_000)] = 200
    """`fish`: groups of genes, of about 400 codons each."""
    replicates: Annotated[int, Field(ge=1, le=10_000)] = 10
    """Data sets per experiment of a paper. `branch_site` takes five times as many for its nulls."""
    sites: Annotated[int, Field(ge=1000, le=100_000_000)] = 10_000_000
    """`mk_regression`: sites of each class per data set."""
    loci: Annotated[int, Field(ge=1, le=10_000)] = 100
    """`gammamap`: loci, of 210 codons on average."""
    scenario: Scenario = "model"
    """`gammamap`: draw from the model, with or without beneficial classes; or evolve a
    Wright-Fisher population that has loose linkage (`constant`), tight linkage,
    growth or a bottleneck."""

    @model_validator(mode="after")
    def _keys_of_this_design(self) -> Self:
        for design, keys in _KEYS.items():
            changed = sorted(
                key
                for key in keys - _KEYS[self.design]
                if getattr(self, key) != Settings.model_fields[key].default
            )
            if changed:
                raise ValueError(
                    f"`{changed[0]}` applies to `design: {design}`. Set that, or remove it"
                )
        return self


def check(inputs: Inputs, settings: Settings) -> None:
    if inputs.tree and not settings.design.startswith("expression"):
        raise ValueError("`tree` applies to the expression designs. Choose one, or remove it")


def n_batches(settings: Settings, _sizes: Mapping[Path, int]) -> int:
    """One for each experiment."""
    return len(codon.EXPERIMENTS if settings.design == "branch_site" else mk.EXPERIMENTS)
