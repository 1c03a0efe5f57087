"""The rows of the result tables. A field is a column."""

from collections import defaultdict
from dataclasses import dataclass, field
from math import nan
from typing import Any, NamedTuple

from adaptrace.codon.foregrounds import Design


class GeneRow(NamedTuple):
    gene: str
    status: str
    n_taxa: float = nan
    n_codons: float = nan
    n_stops: float = nan
    reference: str | None = None
    message: str | None = None
    source: str | None = None
    tree: str | None = None


class MainTestRow(NamedTuple):
    gene: str
    foreground: str | None
    status: str
    lnL_null: float = nan  # noqa: N815
    lnL_alt: float = nan  # noqa: N815
    statistic: float = nan
    p_value: float = nan
    p_mixture: float = nan
    p2: float = nan
    omega2: float = nan
    omega2_low: float = nan
    omega2_high: float = nan
    on_bound: str | None = None
    cautions: str | None = None
    n_beb_95: float = nan
    lineages: str | None = None
    message: str | None = None


class OtherTestRow(NamedTuple):
    gene: str
    foreground: str | None
    test: str
    status: str
    lnL_null: float = nan  # noqa: N815
    lnL_alt: float = nan  # noqa: N815
    statistic: float = nan
    p_value: float = nan


class FitRow(NamedTuple):
    gene: str
    foreground: str | None
    model: str
    status: str
    lnL: float = nan  # noqa: N815
    n_parameters: float = nan
    kappa: float = nan
    p0: float = nan
    p1: float = nan
    p2: float = nan
    p2a: float = nan
    omega0: float = nan
    omega2: float = nan
    beta_p: float = nan
    beta_q: float = nan
    on_bound: str | None = None
    unidentified: str | None = None
    tree_length: float = nan
    protein_rate: float = nan
    tree: str | None = None


class HitRow(NamedTuple):
    gene: str
    foreground: str
    cautions: str
    statistic: float
    omega2_low: float
    omega2_high: float
    n_multiple_changes: int
    multiple_changes_share: float
    statistic_without: float
    p_without: float
    changes: float
    synonymous_changes: float
    at_to_gc_share: float
    background_at_to_gc_share: float
    n_selected: int
    longest_run: int
    p_clustered: float
    n_beside_gaps: int
    beside_gaps_share: float
    max_ds: float
    n_lineages: int
    n_empty_lineages: int


class LineageRow(NamedTuple):
    gene: str
    foreground: str
    lineage: str
    changes: float
    statistic_alone: float
    p_alone: float
    statistic_without: float
    p_without: float


class SelectedSiteRow(NamedTuple):
    gene: str
    foreground: str
    site: int
    beb: float
    taxon: str
    position: int
    codon: str
    residue: str


class SequenceRow(NamedTuple):
    gene: str
    taxon: str
    sequence: str
    n_codons: int
    sites: str


class StopRow(NamedTuple):
    gene: str
    sequence: str
    site: int
    position: int
    codon: str


TABLES: dict[str, type] = {
    "genes": GeneRow,
    "tests": MainTestRow,
    "other_tests": OtherTestRow,
    "fits": FitRow,
    "hits": HitRow,
    "lineages": LineageRow,
    "selected_sites": SelectedSiteRow,
    "sequences": SequenceRow,
    "stops": StopRow,
}
SITE_COLUMNS = ("site", "neb", "beb", "position", "residue", "missing", "significant")


class SiteLines(NamedTuple):
    """Where one test's lines of a site table lie. A zero byte holds the place of their verdict."""

    key: str  # a foreground, or a site model
    is_site_model: bool
    start: int
    size: int


@dataclass
class Outcome:
    """All that one gene adds to the tables."""

    number: int
    gene: str
    design: Design | None
    tables: dict[str, list[Any]] = field(default_factory=lambda: defaultdict(list))
    sites: list[SiteLines] = field(default_factory=list)
