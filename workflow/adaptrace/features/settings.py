"""Where a feature comes from."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from adaptrace.settings import InputFile, InputFiles, Names, Section, Transform, in_any_case

GENE_SOURCES = ("table", "expression", "edges", "gene_sets", "gene_list")
SITE_SOURCES = ("genetic_map", "neutral_regions", "track", "residues")
SET_STATISTICS = ("enriched", "biased")
_STATISTICS = ("mean", "tau", "negative_hg", *SET_STATISTICS)
_WINDOW_KB = {"genetic_map": 1000.0, "neutral_regions": 100.0}
# The sources that each key applies to. "counts" is a column of the counts themselves.
_APPLIES_TO = {
    "column": ("counts", "table", "expression", "track", "residues"),
    "gene_column": ("counts", "table", "expression", "gene_list", "residues"),
    "where": ("table",),
    "id_map": (*GENE_SOURCES, "residues"),
    "categorical": ("counts", "table"),
    "baseline": ("counts", "table"),
    "statistic": ("expression",),
    "samples": ("expression",),
    "per_million": ("expression",),
    "tissues": ("expression",),
    "fold": ("expression",),
    "min_level": ("expression",),
    "edge_columns": ("edges",),
    "unlisted": ("table", "edges", "track"),
    "sets": ("gene_sets",),
    "reference": ("neutral_regions",),
    "ancestor": ("neutral_regions",),
    "ancestor_lower_case": ("neutral_regions",),
    "annotation": ("residues",),
    "window_kb": ("genetic_map", "neutral_regions", "track"),
    "chain": SITE_SOURCES,
    "contig_aliases": SITE_SOURCES,
}
_NEEDS = {
    "expression": ("statistic",),
    "neutral_regions": ("reference", "ancestor"),
    "residues": ("annotation",),
}


def _as_written(value: object) -> object:
    """YAML reads yes and no as truth values."""
    return ("no", "yes")[value] if isinstance(value, bool) else value


class FeatureSource(Section):
    """A feature of genes or of sites. With no file, it is a column of the counts."""

    table: InputFile | None = None
    """A table with a row per gene."""
    column: str | None = None
    """The column that holds the values. Default: the feature's name. For a BED `track`, its number,
    counted from 1."""
    gene_column: str | None = None
    """The column of gene ids. Default: `gene`, `gene_id`, `id`, or else the first."""
    where: dict[str, Annotated[str, BeforeValidator(_as_written)]] = {}
    """Use only the rows of `table` with these values, such as `{condition: liver}`."""
    id_map: InputFile | None = None
    """A table that pairs the ids of this feature's file with those of the counts."""
    categorical: bool = False
    """The column holds names of categories. Each but the `baseline` gets a term."""
    baseline: str | None = None
    """The category that the others are compared with. Default: the commonest."""
    expression: InputFile | None = None
    """Expression levels: a row per gene and a column per tissue, or a row per gene and tissue."""
    statistic: (
        Annotated[
            Literal["mean", "tau", "negative_hg", "enriched", "biased"], in_any_case(_STATISTICS)
        ]
        | None
    ) = None
    """What to compute from `expression`. `enriched` is 1 where a tissue exceeds every other by
    `fold`, and `biased` where it exceeds their mean by `fold`."""
    samples: InputFile | None = None
    """A table of `sample` and `tissue`, which says what the replicates in `expression` are."""
    per_million: bool = False
    """Scale each sample of `expression` to a sum of one million first, for raw read counts."""
    tissues: Names | None = None
    """For `enriched` and `biased`: the tissues of interest. Default: any."""
    fold: Annotated[float, Field(gt=1)] = 4.0
    """For `enriched` and `biased`: how many times higher a tissue must be."""
    min_level: Annotated[float, Field(ge=0)] = 1.0
    """For `enriched` and `biased`: the level that the tissue must reach."""
    edges: InputFile | None = None
    """A list of interacting pairs of genes. The feature is the number of distinct partners."""
    edge_columns: Annotated[Names, Field(min_length=2, max_length=2)] | None = None
    """The two columns of `edges` that hold the ids. Default: the first two."""
    unlisted: Literal["missing", "zero"] = "missing"
    """The value of what `table`, `edges` or `track` does not list."""
    gene_sets: InputFile | None = None
    """A GMT file, or a table of `set` and `gene`. The feature is 1 for members, else 0."""
    sets: Names | None = None
    """The sets of `gene_sets` whose members count, by name or description. Default: all."""
    gene_list: InputFile | None = None
    """A file with a gene on each line. The feature is 1 for those genes, else 0."""
    genetic_map: InputFiles | None = None
    """A map in the form of HapMap, PLINK, SHAPEIT or panMap. The feature is each window's rate."""
    neutral_regions: InputFile | None = None
    """BED of neutral regions. The feature is each window's substitutions per neutral base."""
    reference: InputFile | None = None
    """For `neutral_regions`: the genome that the sites are on, as FASTA."""
    ancestor: InputFiles | None = None
    """For `neutral_regions`: its ancestral sequence."""
    ancestor_lower_case: Literal["low_confidence", "soft_masking"] = "low_confidence"
    """What lower case means in `ancestor`. Low-confidence bases are not counted."""
    track: InputFiles | None = None
    """Values along the genome, as bigWig, bedGraph or BED."""
    residues: InputFile | None = None
    """A table with a row per amino acid: a transcript or gene, `residue` (from 1), and a value."""
    annotation: InputFile | None = None
    """For `residues`: the GFF3 or GTF that has those transcripts."""
    window_kb: Annotated[float, Field(ge=0.001)] | None = None
    """The size of windows. Default: 1,000 for `genetic_map`, 100 for `neutral_regions`, and single
    bases for `track`."""
    chain: InputFile | None = None
    """A chain file from the genome of this feature's positions to that of the sites."""
    contig_aliases: dict[str, str] = {}
    """Pairs of names for the same contig, where they differ by more than 'chr'."""
    interaction: Annotated[Names, Field(min_length=2, max_length=2)] | None = None
    """Two other features. This one is their product, after each is transformed and centred."""
    transform: Transform | None = None
    """This feature's own `transform`."""
    at_neutral_sites: bool | None = None
    """Whether neutral rates may follow this feature in the `local` fit. Default: yes, except for
    `residues` and for a `track` without windows."""

    @property
    def kind(self) -> str:
        """The key that names the source, or "counts"."""
        return next(iter(self._given_sources()), "counts")

    @property
    def path(self) -> Path | None:
        """The file that the values come from, or the first of them."""
        if self.kind not in GENE_SOURCES + SITE_SOURCES:
            return None
        files: Path | list[Path] = getattr(self, self.kind)
        return files[0] if isinstance(files, list) else files

    @property
    def is_of_genes(self) -> bool:
        """Whether a file of its own gives a value to each gene."""
        return self.kind in GENE_SOURCES

    @property
    def is_of_sites(self) -> bool:
        return self.kind in SITE_SOURCES

    @property
    def is_categorical(self) -> bool:
        return self.categorical or self.baseline is not None

    @property
    def window(self) -> int | None:
        """In bases."""
        size = self.window_kb or _WINDOW_KB.get(self.kind)
        return None if size is None else round(1000 * size)

    @property
    def is_at_neutral_sites(self) -> bool:
        if self.at_neutral_sites is None:
            return not self.is_of_sites or self.window is not None
        return self.at_neutral_sites

    def _given_sources(self) -> list[str]:
        return [key for key in (*GENE_SOURCES, *SITE_SOURCES, "interaction") if getattr(self, key)]

    @model_validator(mode="before")
    @classmethod
    def _path_means_table(cls, value: object) -> object:
        return {"table": value} if isinstance(value, str | Path) else value or {}

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (given := self._given_sources())[1:]:
            raise ValueError(f"give either `{given[0]}` or `{given[1]}`, not both")
        for key in _NEEDS.get(self.kind, ()):
            if not getattr(self, key):
                raise ValueError(f"`{self.kind}` and `{key}` go together. Give both")
        changed = {
            key for key in _APPLIES_TO if getattr(self, key) != type(self).model_fields[key].default
        }
        for key in sorted(changed):
            if self.kind not in _APPLIES_TO[key]:
                hint = " Genes are joined by id, through `id_map`." * (key == "chain")
                sources = " or ".join(f"`{s}`" for s in _APPLIES_TO[key] if s != "counts")
                raise ValueError(f"`{key}` goes with {sources}.{hint} Give that, or remove it")
        if changed & {"tissues", "fold", "min_level"} and self.statistic not in SET_STATISTICS:
            raise ValueError(
                "`tissues`, `fold` and `min_level` go with the statistics `enriched` and `biased`"
            )
        if self.transform == "log" and (self.interaction or self.is_categorical):
            raise ValueError("categories and interactions have no logarithm. Remove `transform`")
        if self.window and self.unlisted == "zero":
            raise ValueError("a window's mean is over its listed bases. Remove `unlisted`")
        if self.is_categorical and self.unlisted == "zero":
            raise ValueError("zero is no category. Remove `unlisted`")
        return self
