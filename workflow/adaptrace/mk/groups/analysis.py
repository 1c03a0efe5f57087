"""A whole `mk_groups` analysis, from genes to the result tables."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from adaptrace.mk.groups import describe, enrichment, estimates
from adaptrace.mk.groups.compare import compare, contrast_table, stream
from adaptrace.mk.groups.estimates import Row
from adaptrace.mk.groups.estimators import Rates, rates
from adaptrace.mk.groups.genes import Genes, Indices
from adaptrace.mk.groups.inputs import read_genes
from adaptrace.mk.groups.per_gene import gene_tests, linear_regression
from adaptrace.mk.groups.settings import Inputs, Settings
from adaptrace.mk.groups.split import split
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
        compare(groups, genes.counts, settings.resamples, settings.test, seed) for groups in tested
    ]
    usable = np.flatnonzero(genes.is_usable)
    overall = bootstrap_totals(genes.counts[usable], settings.resamples, stream(seed, "all"))
    pools: list[tuple[str, str, Indices, Rates | None]] = [("all", "all", usable, rates(overall))]
    pools += [
        (groups.name, label, rows, comparison.draws.get(label))
        for groups, comparison in zip(tested, comparisons, strict=True)
        for label, rows in groups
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
        **_estimate(pools, genes, settings, seed),
        "members": _stacked([own.members for own, _ in splits], members),
        "balance": pd.DataFrame(balance, columns=describe.BALANCE_COLUMNS),
        "distributions": pd.DataFrame(boxes, columns=describe.DISTRIBUTION_COLUMNS),
        "enrichment": _stacked(enriched, enrichment.COLUMNS),
        "genes": per_gene,
        "linear": linear,
    }
    summary = summarise(tables, genes.table["status"], settings.resamples, genes.notes)
    return MkGroups(**tables, summary=summary)


def _estimate(
    pools: list[tuple[str, str, Indices, Rates | None]], genes: Genes, settings: Settings, seed: int
) -> dict[str, pd.DataFrame]:
    """Each pool is a contrast, a group, its genes, and its bootstrap if it was tested."""
    found: list[Row] = []
    bins: list[Row] = []
    drawn = []
    for contrast, group, rows, draws in pools:
        key = {"contrast": contrast, "group": group}
        own = [estimates.pooled_row(genes.counts[rows].sum(axis=0), draws)]
        if draws is not None:
            kept = {name: line[:KEPT_DRAWS] for name, line in draws._asdict().items()}
            drawn.append(pd.DataFrame(key | kept))
            if genes.spectra is not None:
                rng = stream(seed, contrast, group, "spectra")
                more, own_bins = estimates.from_spectra(
                    genes.counts[rows], genes.spectra[rows], settings, rng
                )
                own += more
                bins += [key | row for row in own_bins]
        found += [key | {"n_genes": len(rows)} | row for row in own]
    return {
        "estimates": pd.DataFrame(found, columns=estimates.ESTIMATE_COLUMNS),
        "bootstrap": pd.concat(drawn, ignore_index=True),
        "spectra": pd.DataFrame(bins, columns=estimates.SPECTRUM_COLUMNS),
    }


def _stacked(tables: list[pd.DataFrame], columns: list[str]) -> pd.DataFrame:
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=columns)
