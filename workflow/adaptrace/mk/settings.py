"""The inputs and settings of `mk_regression`."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from adaptrace.errors import suggestion
from adaptrace.features.settings import FeatureSource
from adaptrace.settings import InputFile, Names, OneOrMore, Section, Transform

BUILT_IN_FEATURES = ("gene_length", "gc_content")
MAX_FEATURES = 50
# The paper's simulations: a second slope of omega_a, and a correlation between the two features.
EXPERIMENTS = [
    (slope, correlation) for slope in (0.0, -0.2) for correlation in (0.0, 0.2, 0.4, 0.6)
]
ModelKind = Literal["multiple", "simple", "intercept_only"]


class Inputs(Section):
    sites: InputFile | None = None
    """The `sites.parquet` of a `population_sites` analysis."""
    counts: InputFile | None = None
    """Or a table with a row per gene: gene, n_func, dn, pn, n_neut, ds, ps, then any features."""
    functional: InputFile | None = None
    """Or the original program's file of functional sites: two labels, then features."""
    neutral: InputFile | None = None
    """The original program's file of neutral sites, with `functional`."""
    features: dict[str, FeatureSource] = {}
    """Features of genes and of sites: a name, and where its values come from."""
    truth: InputFile | None = None
    """True slopes (block, term, transform, value) to set beside the estimates."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        given = [key for key in ("sites", "counts", "functional", "neutral") if getattr(self, key)]
        if given not in (["sites"], ["counts"], ["functional", "neutral"]):
            raise ValueError(
                f"found {' and '.join(given) or 'no data'}. Give `sites`, or `counts`, or both "
                "`functional` and `neutral`"
            )
        if self.functional and any(f.path or f.is_categorical for f in self.features.values()):
            raise ValueError(
                "the `functional` file names no genes, so gene tables cannot be joined to it. "
                "Add the features to it as numeric columns"
            )
        for name, source in self.features.items():
            if source.is_of_sites and self.counts:
                raise ValueError(
                    f"feature '{name}' lies along the genome, and `counts` has no sites. Give "
                    "`sites`, or give the feature as a `table` with a value per gene"
                )
            if self.sites and source.kind == "counts" and source.is_categorical:
                raise ValueError(f"`sites` has no categories. Give feature '{name}' a `table`")
        return self


class Settings(Section):
    features: Names | None = None
    """The features to fit; `gene_length` and `gc_content` are built into `sites`. Default: all
    under `inputs.features`, and all further numeric columns of `counts` or `functional`."""
    transform: Transform = "auto"
    """`log` takes ln x, or ln(1 + x) if a feature has zeros. `auto` takes it where it raises the
    likelihood of the feature's simple regression."""
    standardize: bool = True
    """Report slopes per standard deviation over functional sites, not per unit."""
    neutral_rates: Literal["both", "local", "shared"] = "both"
    """`local` lets neutral rates follow the features; `shared` is the paper's model."""
    models: Annotated[list[ModelKind], OneOrMore, Field(min_length=1)] = [
        "multiple",
        "simple",
        "intercept_only",
    ]
    """The regressions to fit: all features together, one at a time, and none."""
    gc_conservative: bool = True
    """With `sites`: repeat the pooled estimates and the headline model on A-T and C-G changes,
    which biased gene conversion does not favour."""
    clusters: Literal["auto", "gene", "none"] = "auto"
    """What counts as independent. `auto`: genomic blocks where positions are known, else genes.
    `none`: every site, as in the paper."""
    block_kb: Annotated[float, Field(gt=0)] | None = None
    """The size of genomic blocks. Default: 1,000 kb, halved until there are 200 blocks."""
    search_effort: Annotated[int, Field(ge=0, le=1000)] = 2
    """Random starts of the search per feature and sign, beyond the fixed ones."""
    contigs: Names | None = None
    """Fit only genes on these contigs. Default for `counts` with a contig column: the autosomes."""
    population: str | None = None
    """The population to fit, where `counts` holds several."""
    min_derived_frequency: Annotated[float, Field(ge=0, lt=1)] | None = None
    """Where `counts` holds spectra, count SNPs above this frequency (iMKT), or at or above it
    (MKtest.jl). Default: 0.5."""


def check(inputs: Inputs, settings: Settings) -> None:
    """Faults that show only in inputs and settings together."""
    features = settings.features or []
    if len(set(features)) < len(features):
        raise ValueError("`settings.features` names a feature twice. Keep one")
    if inputs.functional and settings.neutral_rates == "local":
        raise ValueError(
            "`neutral_rates: local` needs features at neutral sites, and the `neutral` file has "
            "none. Use `shared`, or give `counts`"
        )
    if not inputs.counts and (settings.population or settings.min_derived_frequency is not None):
        raise ValueError(
            "`population` and `min_derived_frequency` apply to `counts` only. For `sites`, set "
            "`samples` and `min_derived_frequency` in population_sites"
        )
    if inputs.functional and (settings.contigs or settings.block_kb or settings.clusters == "gene"):
        raise ValueError(
            "the `functional` file names no genes or positions. Remove `contigs`, `block_kb` and "
            "`clusters: gene`"
        )
    if inputs.sites:
        for name in features or inputs.features:
            source = inputs.features.get(name, FeatureSource())
            if source.kind == "counts" and (source.column or name) not in BUILT_IN_FEATURES:
                raise ValueError(
                    f"feature '{name}' has no source. Give it one under `inputs.features`. "
                    + suggestion(name, {*inputs.features, *BUILT_IN_FEATURES} - {name}).rstrip(".")
                )
