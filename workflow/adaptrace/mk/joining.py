"""Join features of genes and of sites to the counts, leaving out whatever lacks a value."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from adaptrace.array_types import Floats, Indices, Mask
from adaptrace.errors import UserError, tally
from adaptrace.features.coverage import TOGETHER, Covered, coverage_cautions, coverage_table
from adaptrace.features.genes import column_values, gene_feature, indicators
from adaptrace.features.settings import FeatureSource
from adaptrace.features.sites import site_feature
from adaptrace.formats.sites import COUNT_COLUMNS, SiteColumns, count_changes, read_site_columns
from adaptrace.formats.tables import Table
from adaptrace.mk.observations import Observations, SiteRows, from_genes
from adaptrace.mk.settings import Inputs, Settings

SiteValues = dict[str, NDArray[np.float32]]


def leave_out(genes: pd.DataFrame, where: "pd.Series[bool] | Mask", reason: str) -> None:
    genes.loc[where & (genes["status"] == "ok"), "status"] = reason


def join_features(
    genes: pd.DataFrame,
    table: Table | None,
    sources: dict[str, FeatureSource],
    inputs: Inputs,
    settings: Settings,
    is_conservative: Mask | None,
) -> Observations:
    """`genes` have their counts and a status. `table` is the text of `counts`.

    With `is_conservative`, which marks sites, the changes at those are also counted apart.
    """
    totals = genes[["n_func", "n_neut"]].where(genes["status"] == "ok", 0, axis=0).to_numpy(float)
    is_usable, covered = totals.any(axis=1)[:, None], []
    sites, by_site, by_gene = None, SiteValues(), pd.DataFrame(index=genes.index)
    for name, source in sources.items():
        join = None
        if source.is_of_sites:
            assert inputs.sites is not None
            sites = sites or read_site_columns(inputs.sites, genes["gene"])
            by_site[name], join = site_feature(name, source, sites, genes["gene"])
            known = _site_counts(sites, ~np.isnan(by_site[name]), len(genes))[:, ::3] * is_usable
            is_missing = ~known.any(axis=1)
        else:
            if source.is_of_genes:
                by_gene[name], join = gene_feature(name, source, genes["gene"])
            elif table:
                by_gene[name] = column_values(table, name, source)
            else:
                by_gene[name] = genes[source.column or name]
            is_missing = by_gene[name].isna().to_numpy()
            known = totals * ~is_missing[:, None]
        leave_out(genes, is_missing, f"missing_feature:{name}")
        covered.append(Covered(name, source, known, join))
    if sites:
        kept = _keep_covered_sites(genes, sites, by_site, sources)
        by_gene = by_gene.assign(
            **{n: _gene_means(sites, kept, v, genes) for n, v in by_site.items()}
        )
    is_used = genes["status"] == "ok"
    fitted = genes[["n_func", "n_neut"]].where(is_used, 0, axis=0).to_numpy(float)
    if not fitted.any(axis=0).all():
        raise UserError(
            f"No functional or no neutral sites of {inputs.sites or inputs.counts} are left to "
            f"fit. Genes by status: {tally(genes['status'])}.\n"
            "Check the counts, and drop features that lack values."
        )
    terms = {
        name: indicators(name, by_gene[name].where(is_used), source.baseline)
        if source.is_categorical
        else by_gene[[name]]
        for name, source in sources.items()
    }
    origins = [name for name, own in terms.items() for _ in own]
    observations = from_genes(
        genes,
        pd.concat([by_gene[[]], *terms.values()], axis=1),
        np.array([sources[name].is_at_neutral_sites for name in origins], bool),
        settings.clusters,
        settings.block_kb,
    )
    if sites:
        observations = _by_site(
            observations, sites, kept, by_site, is_used.to_numpy(), is_conservative
        )
    elif inputs.sites and is_conservative is not None:
        changes = count_changes(inputs.sites, genes["gene"], is_conservative)[is_used].T
        functional = np.vstack([observations.functional[0], changes[:2]])
        neutral = np.vstack([observations.neutral[0], changes[2:]])
        observations = replace(observations, conservative=(functional, neutral))
    coverage = coverage_table(totals, [*covered, Covered(TOGETHER, None, fitted)])
    notes = coverage_cautions(coverage, covered)
    return replace(observations, origins=origins, coverage=coverage, notes=notes)


def _site_counts(sites: SiteColumns, chosen: Mask, n_genes: int) -> Floats:
    """(genes, 6): the counts at some of the sites."""
    cells = 2 * sites.rows + sites.is_neutral
    counts = [
        np.bincount(cells[where], minlength=2 * n_genes)
        for where in (chosen, chosen & sites.divergent, chosen & sites.polymorphic)
    ]
    return np.array(counts, float).T.reshape(n_genes, 6)


def _keep_covered_sites(
    genes: pd.DataFrame, sites: SiteColumns, values: SiteValues, sources: dict[str, FeatureSource]
) -> Mask:
    """A neutral site needs only the features that neutral rates may follow."""
    kept: Mask = (genes["status"] == "ok").to_numpy().take(sites.rows)
    for name, own in values.items():
        kept &= ~np.isnan(own) | (sites.is_neutral & (not sources[name].is_at_neutral_sites))
        is_left = np.bincount(sites.rows[kept], minlength=len(genes)) > 0
        leave_out(genes, ~is_left, f"missing_feature:{name}")
    is_used = (genes["status"] == "ok").to_numpy()
    genes.loc[is_used, COUNT_COLUMNS] = _site_counts(sites, kept, len(genes))[is_used]
    return kept


def _gene_means(
    sites: SiteColumns, kept: Mask, values: NDArray[np.float32], genes: pd.DataFrame
) -> "pd.Series[float]":
    chosen = kept & ~sites.is_neutral
    return (
        pd.Series(values[chosen], dtype=float)
        .groupby(sites.rows[chosen])
        .mean()
        .reindex(genes.index)
    )


def _by_site(
    observations: Observations,
    sites: SiteColumns,
    kept: Mask,
    values: SiteValues,
    is_used: Mask,
    is_conservative: Mask | None,
) -> Observations:
    """Rows become runs of sites that share a gene and all their features."""
    unit_of_gene = (np.cumsum(is_used) - 1).astype(np.int32)
    classes, conservative = [], []
    for is_neutral in (False, True):
        chosen = kept & (sites.is_neutral == is_neutral)
        varying = {
            number: values[name][chosen]
            for number, name in enumerate(observations.names)
            if name in values and (observations.at_neutral_sites[number] or not is_neutral)
        }
        genes = sites.rows[chosen]
        opens = np.zeros(len(genes), bool)
        opens[0] = True
        for line in (genes, *varying.values()):
            opens[1:] |= line[1:] != line[:-1]
        firsts = np.flatnonzero(opens)
        units = unit_of_gene[genes[firsts]]
        features = observations.values.take(units, axis=1)
        for number, line in varying.items():
            features[number] = line[firsts]
        labels = sites.divergent[chosen], sites.polymorphic[chosen]
        classes.append((features, _run_counts(firsts, *labels), units))
        if is_conservative is not None:
            is_counted = is_conservative[chosen]
            conservative.append(_run_counts(firsts, *(label & is_counted for label in labels)))
    (features, functional, units), (neutral_features, neutral, neutral_units) = classes
    # These have no slope at neutral sites, so any value that a transform accepts will do.
    unused = ~observations.at_neutral_sites
    neutral_features[unused] = features[unused, :1]
    return replace(
        observations,
        values=features,
        functional=functional,
        neutral=neutral,
        units=None if observations.units is None else units,
        site_rows=SiteRows(units, neutral_units, neutral_features),
        conservative=(conservative[0], conservative[1]) if conservative else None,
    )


def _run_counts(firsts: Indices, divergent: Mask, polymorphic: Mask) -> Floats:
    """(3, runs): sites, substitutions and SNPs."""
    events = (np.add.reduceat(label, firsts, dtype=float) for label in (divergent, polymorphic))
    return np.stack([np.diff(firsts, append=len(divergent)), *events])
