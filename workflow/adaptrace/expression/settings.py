"""The inputs and settings of `expression_modes` and `expression_landscape`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, Field, ValidationInfo, WithJsonSchema, model_validator

from adaptrace.genetics.choices import BranchChoices, choice_entries
from adaptrace.settings import (
    SOURCE_KEYS,
    InputFile,
    InputFiles,
    Names,
    Section,
    in_any_case,
    locate_all,
)

Scale = Literal["none", "log2", "counts"]


def _files_or_choices(value: object, info: ValidationInfo) -> list[Any] | None:
    first = value[0] if isinstance(value, list | tuple) and value else value
    is_source = isinstance(first, dict) and bool(SOURCE_KEYS & first.keys())
    is_text = isinstance(first, str) and (first.casefold() == "each" or first[:1] in "{[")
    if first is None or is_text or (isinstance(first, dict | list) and not is_source):
        return choice_entries(value)
    try:
        return locate_all(value, info)
    except ValueError:
        if isinstance(first, str) and not set(first) & set("./*"):
            return choice_entries(value)  # names of taxa
        raise


class CommonInputs(Section):
    matrix: InputFiles
    """Expression values: tables with a row per gene, long tables, or .rda files."""
    tree: InputFile
    """The rooted species tree in Newick, with branch lengths."""
    samples: InputFile | None = None
    """A table of sample, species, and perhaps tissue and sex. Default: from the columns' names."""


class CommonSettings(Section):
    transform: Annotated[Scale, in_any_case(get_args(Scale))]
    """`none` fits the values as they are, `log2` takes log2(x + `pseudocount`), and `counts` first
    corrects for any columns `length_SPECIES`, and evens out depths by the median of ratios."""
    pseudocount: Annotated[float, Field(gt=0)] = 1.0
    """What is added before taking log2."""
    min_expression: float | None = None
    """Fit only genes with all values above this, before the log. The EvoGeneX preprint has 1."""
    exclude: Names = []
    """Species or columns to leave out."""
    min_species: Annotated[int, Field(ge=4)] = 4
    """Skip genes with values for fewer species."""
    rule: Literal["simulated", "published"] = "simulated"
    """Where the p-values and calls come from. `published` simulates nothing, and repeats the
    columns that end in `_chi2`."""
    fdr: Annotated[float, Field(gt=0, lt=1)] = 0.05
    """The false discovery rate of the calls, within each tissue and sex."""
    null_draws: Annotated[int, Field(ge=5000, le=20_000_000)] = 50_000
    """Simulated genes for each of the least favourable null parameters."""
    plot_genes: Names = []
    """Genes to draw beside the tree. Default: the six strongest."""


class ModesInputs(CommonInputs):
    regimes: Annotated[
        list[Any] | None,
        BeforeValidator(_files_or_choices),
        WithJsonSchema({"type": ["string", "array", "object", "null"]}, "validation"),
    ] = None
    """Tables of EvoGeneX's form (node, node2, regime) or of species and regime; each is tested. Or
    `each`, or named lists of taxa, as in the setting."""
    gene_sets: InputFile | None = None
    """Sets to test the calls for enrichment in: a GMT file, or a table of gene and set."""
    truth: InputFile | None = None
    """What each gene truly underwent (gene, selection), to count the calls by."""


class ModesSettings(CommonSettings):
    regimes: BranchChoices = None
    """The taxa with an optimum of their own: a list, `{clade: [A, B]}`, or a name for each of
    several regimes; or `each` to try a shift on every branch. Default: the input, or else the
    tree's marks."""
    max_species_error: Annotated[float, Field(ge=0)] | None = None
    """The most error that a species' replicates may share, over the variance that evolution gives
    a species. 0 allows none, and 10 or more any. Default: what the closest species allow."""
    check_depth: bool = True
    """Refuse raw counts of unequal depth, and a table in which some sample is higher, or lower,
    than the others in most genes."""
    checks: bool = True
    """Refit without each species and each lineage, and find what the design could detect."""
    comparisons: bool = True
    """Compare the tissues and sexes: overlaps, enrichment, clustering and divergence curves."""
    permutations: Annotated[int, Field(ge=0, le=1000)] = 0
    """Shuffles of the species, for the paper's false discovery rate of adaptive calls."""
    reference_species: str | None = None
    """The species from which divergence is measured. Default: of those that the most conditions
    have, the one with the closest two relatives."""
    batches: Annotated[int, Field(ge=1, le=900)] | None = None
    """The number of jobs. Default: from the size of the tables. Results do not depend on it."""


def check_modes(inputs: ModesInputs, settings: ModesSettings) -> None:
    if inputs.gene_sets and not settings.comparisons:
        raise ValueError("`gene_sets` needs `comparisons`. Switch that on, or remove them")
    if inputs.regimes and settings.regimes:
        raise ValueError("`regimes` is both an input and a setting. Keep one")


def n_batches(settings: ModesSettings, sizes: Mapping[Path, int]) -> int:
    return settings.batches or 2 * min(1 + sum(sizes.values()) // 20_000_000, 32)


class LandscapeInputs(CommonInputs):
    protein_rates: InputFile | None = None
    """A table of gene and protein_rate, or a `branch_site` analysis, for the sliding windows."""


class LandscapeSettings(CommonSettings):
    resamples: Annotated[int, Field(ge=20, le=100_000)] = 500
    """Resamples of the genes, for the intervals."""
    window: Annotated[float, Field(gt=0, lt=1)] = 0.25
    """The share of genes in a sliding window."""
    years_per_unit: Annotated[float, Field(gt=0)] | None = None
    """Years in one unit of branch length. The paper has 707.7 million."""
    generations_per_year: Annotated[float, Field(gt=0)] | None = None
    """With `years_per_unit`, this gives the drift per generation. The paper states 20."""

    @model_validator(mode="after")
    def _years_first(self) -> Self:
        if self.generations_per_year and not self.years_per_unit:
            raise ValueError("`generations_per_year` needs `years_per_unit`. Give both")
        return self
