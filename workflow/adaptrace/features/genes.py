"""Read a feature of genes from any of its sources, and line it up with the counts."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from adaptrace.errors import UserError, examples, suggestion, tally
from adaptrace.features.expression import expression_statistic, read_levels, tissue_sets
from adaptrace.features.joins import Join, Matched, without_version
from adaptrace.features.settings import SET_STATISTICS, FeatureSource
from adaptrace.formats.gene_sets import read_gene_list, read_gene_sets
from adaptrace.formats.names import refuse_dates
from adaptrace.formats.tables import GENE_COLUMNS, MISSING, Table, read_rows, read_table, sniff

_FEW_EDGES = 50


class GeneFeature(NamedTuple):
    values: pd.Series  # for each gene: a number, or a category's name; NaN where it has none
    join: Join


def read_gene_feature(name: str, source: FeatureSource, genes: "pd.Series[str]") -> pd.Series:
    """The feature's value for each of `genes`, NaN where it has none."""
    return gene_feature(name, source, genes).values


def gene_feature(name: str, source: FeatureSource, genes: "pd.Series[str]") -> GeneFeature:
    """The values, and what the join lost."""
    where = f"{source.path}, the source of feature '{name}'"
    if source.gene_sets or source.gene_list:
        return _membership(source, genes, where)
    caution = ""
    if source.expression:
        levels, caution = read_levels(source)
        values = expression_statistic(levels, source)
    elif source.edges:
        values = _degrees(source, genes)
    else:
        assert source.table is not None
        expected = [source.column or name, source.gene_column or "gene", *GENE_COLUMNS]
        table = _chosen_rows(read_table(source.table, expected), source.where)
        gene_column = table.gene_column(source.gene_column)
        ids = without_version(table.text(gene_column))
        values = column_values(table, name, source).set_axis(ids)
        where = f"column '{gene_column}' of {where}"
    known = pd.DataFrame({"id": values.index, "value": values.array}).dropna().drop_duplicates()
    known = known[known["id"] != ""]
    if len(repeated := known["id"][known["id"].duplicated()]):
        raise UserError(
            f"{source.path}: feature '{name}' has different values for the same gene: "
            f"{examples(repeated.unique())}.\nKeep one row per gene, or choose the rows with "
            "`where`, such as {condition: liver} or {lineage: marked}."
        )
    matched = Matched.of(genes, values.index.to_series(), source.id_map, where)
    found = matched.pairs.merge(known).drop_duplicates(["row", "value"])
    is_ambiguous = found["row"].duplicated(keep=False)
    result = found[~is_ambiguous].set_index("row")["value"].reindex(genes.index)
    if source.unlisted == "zero":
        listed = matched.pairs["row"][matched.pairs["id"].isin(values.index)]
        result[genes.index.isin(matched.pairs["row"]) & ~genes.index.isin(listed)] = 0.0
    elif source.edges and result.isna().any():
        caution = (
            f"{source.edges.name} lacks {result.isna().sum():,} genes. If they were tested and "
            "have no partner, set `unlisted: zero`."
        )
    join = matched.join._replace(ambiguous=int(is_ambiguous.sum()), caution=caution)
    return GeneFeature(result.rename(name), join)


def _chosen_rows(table: Table, where: Mapping[str, str]) -> Table:
    for name, wanted in where.items():
        cells = table.text(table.require(name))
        is_chosen = cells == wanted
        if (
            not is_chosen.any()
            and not (is_chosen := cells.str.casefold() == wanted.casefold()).any()
        ):
            raise UserError(
                f"{table.path} has no row whose '{name}' is '{wanted}'.\n"
                + suggestion(wanted, cells.unique())
            )
        table = replace(table, cells=table.cells[is_chosen])
    return table


def column_values(table: Table, name: str, source: FeatureSource) -> pd.Series:
    """A feature's column: numbers, or the names of categories."""
    column = table.require(source.column or name)
    if source.is_categorical:
        text = table.text(column)
        # Categories typed by hand differ in case. Each takes its first spelling.
        text = text.groupby(text.str.casefold()).transform("first")
        return text.mask(text.str.lower().isin(MISSING - {"none"}))
    try:
        return table.numbers(column)
    except UserError as error:
        if table.is_numeric(column):
            raise
        raise UserError(
            f"{error}\nIf the column names categories, set `categorical: true`."
        ) from None


def indicators(name: str, categories: "pd.Series[str]", baseline: str | None) -> pd.DataFrame:
    """A column `name=category` of ones and zeros for each category but the baseline."""
    sizes = categories.value_counts().sort_index().sort_values(ascending=False, kind="stable")
    if len(sizes) < 2:
        raise UserError(
            f"Feature '{name}' has fewer than two categories among the genes in use: "
            f"{tally(categories.dropna())}.\nLeave it out."
        )
    by_folded = {category.casefold(): category for category in sizes.index}
    if baseline is not None and baseline.casefold() not in by_folded:
        raise UserError(
            f"No gene in use has the baseline '{baseline}' of feature '{name}'.\n"
            + suggestion(baseline, sizes.index)
        )
    first = sizes.index[0] if baseline is None else by_folded[baseline.casefold()]
    return pd.DataFrame(
        {
            f"{name}={category}": (categories == category).astype(float).where(categories.notna())
            for category in sorted(sizes.index.drop(first))
        }
    )


def read_memberships(name: str, source: FeatureSource, genes: "pd.Series[str]") -> pd.DataFrame:
    """Rows of set, description and gene, with the ids of `genes` and only those.

    The sets are those of `gene_sets`, the one of `gene_list`, or one for each tissue of
    `expression` with the statistic `enriched` or `biased`.
    """
    members, ids = _members(source)
    matched = Matched.of(genes, ids, source.id_map, f"{source.path}, the source of '{name}'")
    found = members.merge(matched.pairs)
    found["gene"] = genes.loc[found["row"]].array
    return found[["set", "description", "gene"]].drop_duplicates(ignore_index=True)


def _membership(source: FeatureSource, genes: "pd.Series[str]", where: str) -> GeneFeature:
    """A gene that the id map lacks may or may not be a member."""
    members, ids = _members(source)
    matched = Matched.of(genes, ids, source.id_map, where)
    pairs = matched.pairs
    values = pairs["id"].isin(members["id"]).groupby(pairs["row"]).max().astype(float)
    chosen = members["id"].drop_duplicates()
    lost, caution = chosen[~chosen.isin(pairs["id"])], ""
    if len(lost) > len(chosen) / 2 and source.path and not source.expression:
        caution = (
            f"{len(lost):,} of the {len(chosen):,} members in {source.path.name} name no gene of "
            f"the analysis: {examples(lost, 3)}. Any that has another id there counts as no member."
        )
    join = Join("genes", len(chosen), len(lost), caution=caution)
    return GeneFeature(values.reindex(genes.index), join)


def _members(source: FeatureSource) -> "tuple[pd.DataFrame, pd.Series[str]]":
    """The chosen sets as rows of set, description and id; and every id of the file."""
    if source.statistic in SET_STATISTICS:
        levels = read_levels(source).by_tissue
        is_member = tissue_sets(levels.dropna(), source)
        rows, columns = np.nonzero(is_member.to_numpy())
        tissues = is_member.columns[columns]
        sets = pd.DataFrame({"set": tissues, "description": tissues, "id": is_member.index[rows]})
        return sets, levels.index.to_series()
    if source.gene_list:
        listed, label = read_gene_list(source.gene_list, source.gene_column), source.gene_list.stem
        sets = pd.DataFrame({"set": label, "description": label, "gene": listed})
    elif source.gene_sets:
        sets = read_gene_sets(source.gene_sets)
    else:
        raise UserError(
            f"{source.path} gives numbers, where sets of genes are needed.\nGive `gene_sets`, "
            "`gene_list`, or `expression` with the statistic `enriched` or `biased`."
        )
    sets["id"] = ids = without_version(sets.pop("gene"))
    if not source.sets:
        return sets, ids
    labels = [sets[column].str.casefold() for column in ("set", "description")]
    is_chosen = np.zeros(len(sets), bool)
    for wanted in source.sets:
        is_named = (labels[0] == wanted.casefold()) | (labels[1] == wanted.casefold())
        if not is_named.any():
            raise UserError(
                f"{source.gene_sets} has no set '{wanted}'.\n"
                + suggestion(wanted, sets["set"].unique())
            )
        is_chosen |= is_named.to_numpy()
    return sets[is_chosen], ids


def _degrees(source: FeatureSource, genes: "pd.Series[str]") -> "pd.Series[float]":
    """Distinct partners, whichever way round a pair is listed. A gene may be its own partner."""
    assert source.edges is not None
    header = sniff(source.edges).names
    # R and pandas put an unnamed column of row numbers first.
    named = source.edge_columns or (header[1:3] if len(header) > 2 and not header[0] else None)
    if named:
        table = read_table(source.edges, named)
        columns = [table.require(column) for column in named]
    else:
        table = read_rows(source.edges)
        columns = list(table.cells.columns[:2])
    if len(columns) < 2:
        raise UserError(f"{source.edges} has a single column.\nGive two partners on each line.")
    one, other = (without_version(table.text(column)) for column in columns)
    pairs = pd.DataFrame({"id": pd.concat([one, other]), "partner": pd.concat([other, one])})
    refuse_dates(source.edges, pairs["id"].unique().tolist())
    if not named:
        if len(one) > _FEW_EDGES and not one.isin(other).any():
            raise UserError(
                f"The first two columns of {source.edges} share no id.\n"
                f"  first: {examples(one.unique(), 3)}\n  second: {examples(other.unique(), 3)}\n"
                "Name the two columns of partners in `edge_columns`."
            )
        # The first row is a header if neither of its words is met anywhere else.
        elsewhere = pd.concat([one[1:], other[1:], without_version(genes)])
        if not (source.id_map or elsewhere.isin([one.iloc[0], other.iloc[0]]).any()):
            pairs = pairs.drop(one.index[0])
    pairs = pairs[~pairs["id"].str.lower().isin(MISSING - {"nan"})]
    pairs = pairs[pairs["partner"].isin(pairs["id"])]
    return pairs.groupby("id")["partner"].nunique().astype(float)
