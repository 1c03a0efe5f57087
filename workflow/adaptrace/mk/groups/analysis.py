"""A whole `mk_groups` analysis, from genes to the result tables."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from adaptrace.array_types import Floats
from adaptrace.mk.groups import describe, enrichment, estimates
from adaptrace.mk.groups.compare import Comparison, compare, contrast_table, stream
from adaptrace.mk.groups.estimates import Row
from adaptrace.mk.groups.estimators import Rates, rates
from adaptrace.mk.groups.genes import Genes
from adaptrace.mk.groups.inputs import read_genes
from adaptrace.mk.groups.per_gene import gene_tests, linear_regression
from adaptrace.mk.groups.settings import Inputs, Settings
from adaptrace.mk.groups.split import GROUPS, Groups, split
from adaptrace.mk.groups.summary import summarise
from adaptrace.stats.resampling import bootstrap_totals

KEPT_DRAWS = 1000  # enough for a violin


@dataclass(frozen=True)
class MkGroups:
    """The result tables of `mk_groups`."""

    contrasts: pd.DataFrame
    estimates: pd.DataFrame
    bootstrap: pd.DataFrame
    spectra: pd.DataFrame
    members: pd.DataFrame
    balance: pd.DataFrame
    distributions: pd.DataFrame
    enrichment: pd.DataFrame
    genes: pd.DataFrame
    linear: pd.DataFrame
    coverage: pd.DataFrame
    summary: str


def run(inputs: Inputs, settings: Settings, seed: int) -> MkGroups:
    return analyse(*read_genes(inputs, settings), seed)


def analyse(genes: Genes, settings: Settings, seed: int) -> MkGroups:
    """`settings` has its defaults spelt out, as `read_genes` returns them."""
    splits = [(split(name, rule, genes), rule) for name, rule in settings.contrasts.items()]
    enriched = [
        table
        for own, rule in splits
        if own.groups.name in (settings.enriched or [])
        for table in enrichment.enrichment(own.groups, rule, genes, settings.min_set_size)
    ]
    tested = [groups for own, _ in splits for groups in (own.groups, *own.quantiles)]
    comparisons = [
        compare(groups, genes, settings.resamples, settings.test, seed) for groups in tested
    ]
    per_gene = gene_tests(genes)
    linear, per_gene["residual"] = linear_regression(
        genes, settings.regression or [], per_gene["omega_a"].to_numpy()
    )
    balance = [row for own, rule in splits for row in describe.balance(own, rule, genes)]
    boxes = [
        row
        for own, _ in splits
        for row in describe.distributions(own.groups, settings.distributions, genes)
    ]
    members = ["contrast", "gene", "status", "group", "quantile", "pair", "propensity"]
    tables = {
        "contrasts": contrast_table(comparisons),
        **_estimate(_pools(genes, tested, comparisons, settings.resamples, seed), settings, seed),
        "members": _stacked([own.members for own, _ in splits], members),
        "balance": pd.DataFrame(balance, columns=describe.BALANCE_COLUMNS),
        "distributions": pd.DataFrame(boxes, columns=describe.DISTRIBUTION_COLUMNS),
        "enrichment": _stacked(enriched, enrichment.COLUMNS),
        "genes": per_gene,
        "linear": linear,
        "coverage": genes.coverage,
    }
    summary = summarise(tables, genes.table["status"], settings.resamples, genes.notes)
    return MkGroups(**tables, summary=summary)


class _Pool(NamedTuple):
    contrast: str
    group: str
    counts: Floats
    spectra: Floats | None
    draws: Rates | None  # its bootstrap, if it was tested


def _pools(
    genes: Genes, tested: list[Groups], comparisons: list[Comparison], resamples: int, seed: int
) -> Iterator[_Pool]:
    """All genes together, then each group."""
    counts = genes.counts[genes.is_usable]
    spectra = None if genes.spectra is None else genes.spectra[genes.is_usable]
    draws = rates(bootstrap_totals(counts, resamples, stream(seed, "all")))
    yield _Pool("all", "all", counts, spectra, draws)
    for groups, comparison in zip(tested, comparisons, strict=True):
        both = groups.weighted(genes.counts)
        binned = [None, None] if genes.spectra is None else groups.weighted(genes.spectra)
        for label, counts, spectra in zip(GROUPS, both, binned, strict=True):
            yield _Pool(groups.name, label, counts, spectra, comparison.draws.get(label))


def _estimate(pools: Iterator[_Pool], settings: Settings, seed: int) -> dict[str, pd.DataFrame]:
    found: list[Row] = []
    bins: list[Row] = []
    drawn = []
    for contrast, group, counts, spectra, draws in pools:
        key = {"contrast": contrast, "group": group}
        own = [estimates.pooled_row(counts.sum(axis=0), draws)]
        if draws is not None:
            kept = {name: line[:KEPT_DRAWS] for name, line in draws._asdict().items()}
            drawn.append(pd.DataFrame(key | kept))
        if draws is not None and spectra is not None:
            rng = stream(seed, contrast, group, "spectra")
            more, own_bins = estimates.from_spectra(counts, spectra, settings, rng)
            own += more
            bins += [key | row for row in own_bins]
        found += [key | {"n_genes": len(counts)} | row for row in own]
    return {
        "estimates": pd.DataFrame(found, columns=estimates.ESTIMATE_COLUMNS),
        "bootstrap": pd.concat(drawn, ignore_index=True),
        "spectra": pd.DataFrame(bins, columns=estimates.SPECTRUM_COLUMNS),
    }


def _stacked(tables: list[pd.DataFrame], columns: list[str]) -> pd.DataFrame:
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=columns)
