"""The inputs and settings of `mk_groups`."""

import re
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from adaptrace.errors import suggestion
from adaptrace.features.settings import SET_STATISTICS, FeatureSource
from adaptrace.mk.settings import BUILT_IN_FEATURES
from adaptrace.settings import InputFile, Names, OneOrMore, Section

RESERVED_NAMES = ("all", "NA", "")
_CONDITION = re.compile(r"(.+?)\s*(<=|>=|==|!=|<|>)\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)")


class Condition(NamedTuple):
    feature: str
    operator: str
    value: float

    @classmethod
    def parse(cls, text: str) -> Self:
        found = _CONDITION.fullmatch(text.strip())
        if not found:
            raise ValueError(
                f"found '{text}', but a condition is a feature, one of < <= > >= == != and a "
                "number, as in 'tau > 0.85'"
            )
        return cls(found[1], found[2], float(found[3]))


def _conditions(texts: list[str]) -> list[str]:
    for text in texts:
        Condition.parse(text)
    return texts


def _background(text: str) -> str:
    if text not in ("low", "all") and not _CONDITION.fullmatch(text.strip()):
        raise ValueError(f"found '{text}'. Give low, all, or a condition such as 'tau > 0.85'")
    return text


class Contrast(Section):
    """Two groups of genes, `high` and `low`."""

    feature: str | None = None
    """The feature that splits the genes: above its median, and the rest."""
    set: str | None = None
    """Or a set in `inputs.gene_sets`: its members are `high`, and the other genes `low`."""
    high: Annotated[float, Field(allow_inf_nan=False)] | None = None
    """Split by threshold: `high` is the genes at or above this. Alone, it leaves the rest `low`."""
    low: Annotated[float, Field(allow_inf_nan=False)] | None = None
    """`low` is the genes at or below this. Alone, it leaves the rest `high`."""
    fraction: Annotated[float, Field(gt=0, le=0.5)] | None = None
    """Or split by rank: the share of the genes at each end. Default: 0.5."""
    among: Annotated[Names, AfterValidator(_conditions)] = []
    """Use only the genes that meet these conditions, such as `tau > 0.85`."""
    within: str | None = None
    """Split within each quantile of this other feature, and test each as well as all together."""
    quantiles: Annotated[int, Field(ge=2, le=100)] = 10
    """How many quantiles `within` makes."""
    match: Names = []
    """Pair each `high` gene with the `low` gene nearest in a propensity score of these features."""
    caliper: Annotated[float, Field(gt=0)] | None = None
    """The largest distance within a pair, in standard deviations of the score. Default: any."""
    background: Annotated[str, AfterValidator(_background)] = "low"
    """What enrichment compares `high` with: `low`, `all` other genes, or those that meet a
    condition."""

    @model_validator(mode="before")
    @classmethod
    def _name_means_feature(cls, value: object) -> object:
        return {"feature": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _one_rule(self) -> Self:
        has_threshold = self.high is not None or self.low is not None
        if bool(self.feature) == bool(self.set):
            raise ValueError("give either `feature` or `set`")
        if self.set and (has_threshold or self.fraction):
            raise ValueError("a `set` needs no `high`, `low` or `fraction`. Remove them")
        if has_threshold and self.fraction:
            raise ValueError("give either thresholds (`high`, `low`) or a `fraction`, not both")
        if self.high is not None and self.low is not None and self.high <= self.low:
            raise ValueError(f"`high` ({self.high:g}) must be greater than `low` ({self.low:g})")
        if self.within and self.match:
            raise ValueError("give either `within` or `match`. Both features can go in `match`")
        if self.feature and self.feature in (self.within, *self.match):
            raise ValueError(f"'{self.feature}' splits the genes, so it cannot also be held equal")
        if self.caliper and not self.match:
            raise ValueError("`caliper` applies to matching. Name the features in `match`")
        return self

    @property
    def conditions(self) -> list[Condition]:
        return [Condition.parse(text) for text in self.among]

    @property
    def background_condition(self) -> Condition | None:
        return None if self.background in ("low", "all") else Condition.parse(self.background)

    @property
    def named(self) -> list[str]:
        """Every feature that it mentions."""
        condition = self.background_condition
        return [*self.features, *([condition.feature] if condition else [])]

    @property
    def features(self) -> list[str]:
        """Those that a gene must have to take part."""
        named = [self.feature, *(c.feature for c in self.conditions), self.within, *self.match]
        return list(dict.fromkeys(filter(None, named)))


def _path_means_sets(value: object) -> object:
    return {"gene_sets": value} if isinstance(value, str | Path) else value


def _gives_sets(source: FeatureSource) -> FeatureSource:
    if not (source.gene_sets or source.gene_list or source.statistic in SET_STATISTICS):
        raise ValueError(
            "give `gene_sets`, `gene_list`, or `expression` with the statistic `enriched` or "
            "`biased`"
        )
    return source


GeneSets = Annotated[FeatureSource, BeforeValidator(_path_means_sets), AfterValidator(_gives_sets)]


class Inputs(Section):
    sites: InputFile | None = None
    """The `sites.parquet` of a `population_sites` analysis."""
    counts: InputFile | None = None
    """Or a table with a row per gene, in any form that `mk_regression` reads."""
    spectra: InputFile | None = None
    """The `spectra.tsv` of `population_sites`, for the frequency-cutoff and asymptotic estimates.
    Not needed where `counts` holds frequencies."""
    features: dict[str, FeatureSource] = {}
    """Features, as in `mk_regression`: a name, and where its values come from."""
    gene_sets: dict[str, GeneSets] = {}
    """Collections of gene sets, to test for enrichment and to name in a contrast's `set`. Each is
    a GMT file, or an entry like a feature's with `gene_sets`, `gene_list` or `expression`."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if bool(self.sites) == bool(self.counts):
            raise ValueError("give either `sites` or `counts`")
        return self


class Settings(Section):
    contrasts: dict[str, Contrast] = {}
    """The comparisons: a name, and how its groups are made. Default: the halves of each feature."""
    resamples: Annotated[int, Field(ge=100, le=1_000_000)] = 10_000
    """Bootstrap samples of each group, and permutations of each contrast."""
    test: Literal["studentized", "difference"] = "studentized"
    """What is permuted: the difference over its standard error, or the difference alone, as in the
    paper. The latter errs where one group is noisier than the other."""
    distributions: Names = []
    """Features whose distribution is shown for each group, such as a conservation track."""
    regression: Names | None = None
    """The features of the gene-level linear regression. Default: all that the contrasts use."""
    cutoffs: Annotated[list[Annotated[float, Field(ge=0, lt=1)]], OneOrMore] = [0.0, 0.1, 0.5]
    """The frequency-cutoff estimates count SNPs above each of these derived frequencies."""
    asymptotic_range: Annotated[
        list[Annotated[float, Field(ge=0, le=1)]], OneOrMore, Field(min_length=2, max_length=2)
    ] = [0.1, 0.9]
    """The lowest and highest frequency to which the asymptotic curve is fitted."""
    enriched: Names | None = None
    """The contrasts whose high group is tested for enrichment in `gene_sets`. Default: all."""
    min_set_size: Annotated[int, Field(ge=1)] = 5
    """Test a set for enrichment if it has this many genes in the group and background together."""
    impossible_counts: Literal["drop", "keep"] = "drop"
    """What to do with a gene of `counts` that has more changes than sites. iMKT keeps it."""
    contigs: Names | None = None
    """Use only genes on these contigs. Default for `counts` with a contig column: the autosomes."""
    population: str | None = None
    """The population to use, where `counts` holds several."""
    min_derived_frequency: Annotated[float, Field(ge=0, lt=1)] | None = None
    """Where `counts` holds frequencies, the cutoff for the SNPs of the tests. Default: 0.5."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.asymptotic_range[0] >= self.asymptotic_range[1]:
            raise ValueError("`asymptotic_range` must give the lower frequency first")
        for name in self.contrasts:
            if ":" in name or name in RESERVED_NAMES:
                raise ValueError(
                    f"'{name}' cannot name a contrast: the result tables use 'all', 'NA' and ':'"
                )
        return self


def check(inputs: Inputs, settings: Settings) -> None:
    """Faults that show only in inputs and settings together."""
    if inputs.sites and (settings.population or settings.min_derived_frequency is not None):
        raise ValueError(
            "`population` and `min_derived_frequency` apply to `counts` only. For `sites`, set "
            "`samples` and `min_derived_frequency` in population_sites"
        )
    for name, contrast in settings.contrasts.items():
        if contrast.set and not inputs.gene_sets:
            raise ValueError(f"contrast '{name}' names a set. Give `inputs.gene_sets`")
    for name, source in inputs.features.items():
        if source.is_of_sites and not inputs.sites:
            raise ValueError(f"feature '{name}' lies along the genome, so it needs `sites`")
        if any(
            inputs.features.get(p, FeatureSource()).interaction for p in source.interaction or []
        ):
            raise ValueError(f"the parts of interaction '{name}' cannot be interactions")
    if inputs.sites:
        _check_sources(inputs, settings)


def _check_sources(inputs: Inputs, settings: Settings) -> None:
    """Unlike `counts`, `sites` has few features of its own."""
    named = [*inputs.features, *settings.distributions, *(settings.regression or [])]
    named += [name for contrast in settings.contrasts.values() for name in contrast.named]
    named += [part for source in inputs.features.values() for part in source.interaction or []]
    for name in named:
        source = inputs.features.get(name) or inputs.features.get(name.partition("=")[0])
        source = source or FeatureSource()
        if source.kind == "counts" and (source.column or name) not in BUILT_IN_FEATURES:
            raise ValueError(
                f"feature '{name}' has no source. Give it one under `inputs.features`. "
                + suggestion(name, {*inputs.features, *BUILT_IN_FEATURES} - {name}).rstrip(".")
            )
