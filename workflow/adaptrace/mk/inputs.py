"""Read an MK regression's inputs, join features to genes, and give every gene a status."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from adaptrace.errors import UserError, examples, suggestion, tally
from adaptrace.features.coverage import TOGETHER, Covered, coverage_table
from adaptrace.features.settings import FeatureSource
from adaptrace.formats.counts import feature_columns, read_counts
from adaptrace.formats.labelled_sites import LabelledSites, read_labelled_sites
from adaptrace.formats.sites import COUNT_COLUMNS, read_conservative, read_gene_counts
from adaptrace.formats.tables import Table, folded
from adaptrace.genetics.contigs import Aliases, contig_kinds, default_kind
from adaptrace.mk.joining import join_features, leave_out
from adaptrace.mk.observations import Observations, from_sites
from adaptrace.mk.settings import MAX_FEATURES, Inputs, Settings

_RESERVED_NAMES = {"intercept", "gene", "status", "omega_a", "omega_a_shared", *COUNT_COLUMNS}


def read_observations(
    inputs: Inputs, settings: Settings, *, with_conservative: bool = False
) -> Observations:
    if inputs.functional and inputs.neutral:
        observations = from_sites(
            read_functional(inputs, settings.features),
            neutral_totals(inputs.neutral),
            settings.clusters,
        )
        totals = np.array([[observations.functional[0].sum(), observations.neutral[0, 0]]])
        covered = [Covered(name, None, totals * [1, 0]) for name in observations.names]
        coverage = coverage_table(totals, [*covered, Covered(TOGETHER, None, totals)])
        observations = replace(
            observations, coverage=coverage.assign(genes=pd.NA, genes_covered=pd.NA)
        )
    else:
        observations = _read_genes(inputs, settings, with_conservative)
    if len(observations.names) > MAX_FEATURES:
        raise UserError(
            f"With their categories, the features have {len(observations.names)} terms "
            f"({tally(observations.features)}), and the limit is {MAX_FEATURES}.\nMerge the rare "
            "categories."
        )
    for name, values in zip(observations.features, observations.values, strict=True):
        if values.min() == values.max():
            raise UserError(
                f"Feature '{name}' from {source_path(inputs, name)} is constant: it is "
                f"{values[0]:g} everywhere, so it has no slope.\nLeave it out of "
                "`settings.features`."
            )
    chosen = inputs.features if settings.features is None else settings.features
    pairs = {name: pair for name in chosen if (pair := source_of(inputs, name).interaction)}
    return replace(observations, interactions=pairs)


def source_of(inputs: Inputs, name: str) -> FeatureSource:
    return inputs.features.get(name, FeatureSource())


def source_path(inputs: Inputs, name: str) -> Path | None:
    source = source_of(inputs, name)
    return source.path or inputs.sites or inputs.counts or inputs.functional


def _feature_names(inputs: Inputs, chosen: list[str] | None, columns: list[str]) -> list[str]:
    if chosen is None:
        own = {name: f for name, f in inputs.features.items() if f.kind == "counts"}
        taken = {
            folded(name) for name in [*inputs.features, *(f.column or n for n, f in own.items())]
        }
        chosen = [*inputs.features, *(column for column in columns if folded(column) not in taken)]
    if len(chosen) > MAX_FEATURES:
        raise UserError(
            f"{len(chosen)} features were given ({examples(chosen)}), and the limit is "
            f"{MAX_FEATURES}.\nList the ones to fit in `settings.features`."
        )
    for name in _RESERVED_NAMES.intersection(chosen):
        raise UserError(
            f"'{name}' cannot name a feature, because the result tables use it.\nDefine the "
            f"feature under another name in `inputs.features`, with `column: {name}`."
        )
    return chosen


def _without_products(inputs: Inputs, names: list[str]) -> list[str]:
    plain = [name for name in names if not source_of(inputs, name).interaction]
    for name in names:
        for factor in source_of(inputs, name).interaction or []:
            if factor not in plain:
                raise UserError(
                    f"The interaction '{name}' needs '{factor}' among the features that are "
                    f"fitted, and not as an interaction itself.\n{suggestion(factor, plain)}"
                )
    return plain


def read_functional(inputs: Inputs, chosen: list[str] | None) -> LabelledSites:
    """The functional sites with the chosen features only, under the names they are fitted by."""
    assert inputs.functional is not None
    sites = read_labelled_sites(inputs.functional)
    columns = [folded(name) for name in sites.names]
    if len(set(columns)) < len(columns):
        raise UserError(
            f"{inputs.functional} has columns with the same name: {examples(sites.names, 20)}.\n"
            "Give each feature its own."
        )
    names, lines = _without_products(inputs, _feature_names(inputs, chosen, sites.names)), []
    for name in names:
        column = source_of(inputs, name).column or name
        if folded(column) not in columns:
            raise UserError(
                f"{inputs.functional} has no feature '{column}'.\n{suggestion(column, sites.names)}"
            )
        lines.append(columns.index(folded(column)))
    is_whole = lines == list(range(len(columns)))
    return LabelledSites(sites.labels, names, sites.features if is_whole else sites.features[lines])


def neutral_totals(path: Path) -> np.ndarray:
    sites = read_labelled_sites(path)
    if sites.names:
        raise UserError(
            f"{path} has features ({examples(sites.names)}), but a `neutral` file has just the two "
            "labels.\nCheck that `functional` and `neutral` are not swapped."
        )
    return np.array([sites.labels.shape[1], *map(np.count_nonzero, sites.labels)], float)


def _read_genes(inputs: Inputs, settings: Settings, with_conservative: bool) -> Observations:
    path = inputs.sites or inputs.counts
    assert path is not None
    table: Table | None = None
    if inputs.sites:
        genes = read_gene_counts(path)
    else:
        genes, table = read_counts(path, settings.population, settings.min_derived_frequency)
        genes["status"] = "ok"
    names = _feature_names(inputs, settings.features, feature_columns(table) if table else [])
    n_func, dn, pn, n_neut, ds, ps = (genes[column] for column in COUNT_COLUMNS)
    leave_out(genes, genes[COUNT_COLUMNS].isna().any(axis=1), "missing_counts")
    too_many = (np.maximum(dn, pn) > n_func) | (np.maximum(ds, ps) > n_neut)
    leave_out(genes, too_many | (genes[COUNT_COLUMNS] < 0).any(axis=1), "impossible_counts")
    if (genes["status"] == "impossible_counts").mean() > 0.2:
        raise UserError(
            f"{path}: many genes have negative counts, or more changes than sites: "
            f"{examples(genes['gene'][genes['status'] == 'impossible_counts'])}.\n"
            "Check that n_func and n_neut are numbers of sites, and that no columns are swapped."
        )
    leave_out(genes, n_func + n_neut == 0, "no_sites")
    is_sum = (2 * genes[COUNT_COLUMNS] == genes[COUNT_COLUMNS].sum()).all(axis=1)
    leave_out(genes, is_sum & (is_sum.sum() == 1), "sum_of_other_rows")
    for reason, where in _unwanted_contigs(
        path, genes, settings, by_kind=table is not None
    ).items():
        leave_out(genes, where, reason)
    sources = {name: source_of(inputs, name) for name in _without_products(inputs, names)}
    is_conservative = read_conservative(path) if inputs.sites and with_conservative else None
    observations = join_features(genes, table, sources, inputs, settings, is_conservative)
    notes = _pooling_note(genes[genes["status"] == "ok"]) + observations.notes
    return replace(observations, notes=notes)


def _kinds(genes: pd.DataFrame) -> "pd.Series[str]":
    if "contig_kind" in genes:
        return genes["contig_kind"]
    return genes["contig"].map(
        contig_kinds(dict.fromkeys(genes["contig"].unique(), ""), Aliases({}))
    )


def _unwanted_contigs(
    path: Path, genes: pd.DataFrame, settings: Settings, *, by_kind: bool
) -> "dict[str, pd.Series[bool]]":
    """population_sites has already chosen among kinds of contig; a table of counts has not."""
    present = list(genes["contig"].unique()) if "contig" in genes else []
    for contig in settings.contigs or []:
        if contig not in present:
            raise UserError(
                f"`contigs` names '{contig}', but no gene of {path} lies on it.\n"
                + suggestion(contig, present)
            )
    if settings.contigs:
        return {"contig_not_selected": ~genes["contig"].isin(settings.contigs)}
    if not (present and by_kind):
        return {}
    kinds = _kinds(genes)
    analysed = default_kind(set(kinds[genes["status"] == "ok"]))
    return {kind: kinds == kind for kind in set(kinds) - {analysed}}


def _pooling_note(used: pd.DataFrame) -> list[str]:
    kinds = sorted(set(_kinds(used))) if "contig" in used else []
    return [f"The fit pools contigs of different kinds: {', '.join(kinds)}."] if kinds[1:] else []
