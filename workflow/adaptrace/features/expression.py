"""Levels by tissue from a wide or long table, and the statistics of Huang (2022) eqs 11 to 13."""

import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import xlogy

from adaptrace.errors import UserError, examples, suggestion
from adaptrace.features.joins import without_version
from adaptrace.features.settings import SET_STATISTICS, FeatureSource
from adaptrace.formats.tables import GENE_COLUMNS, MISSING, Table, folded, read_table

# Numeric columns that programs and people put beside the samples.
_ANNOTATION = re.compile(
    r"(gene_?|effective_?|transcript_?)?(start|end|length|width|strand|chr|chrom|chromosome|id)"
    r"|entrez.*|mean|median|average|sum|total|max|min|tau|"
)
# The rows in which HTSeq and STAR count reads that belong to no gene.
_NO_GENE = r"(?i:total)|__\w+|N_(unmapped|multimapping|noFeature|ambiguous)"
_TISSUE_COLUMNS = ("tissue", "organ", "cell_type", "brain_region", "sample")
_LEVEL_COLUMNS = ("nx", "ntpm", "tpm", "value", "expression", "level", "fpkm", "rpkm", "count")
_MIN_MEASURED_SHARE = 0.25
_STRAY_SHARE = 0.02  # of numbers among names, as when a spreadsheet takes some for dates
_REPLICATE = re.compile(r"[\s._-]+rep(licate)?[\s._-]?\d+$", re.IGNORECASE)
_NUMBERED = re.compile(r"[\s._-]+r?\d{1,2}$", re.IGNORECASE)


class Levels(NamedTuple):
    by_tissue: pd.DataFrame  # a row per line or gene, indexed by gene id
    caution: str


def read_levels(source: FeatureSource) -> Levels:
    """Replicates are averaged. A tissue with no value in any replicate is NaN."""
    assert source.expression is not None
    table = read_table(source.expression, [source.gene_column or "gene", *GENE_COLUMNS])
    gene_column = table.gene_column(source.gene_column)
    ids = without_version(table.text(gene_column))
    labels = [name for name in table.cells if folded(name) in _TISSUE_COLUMNS]
    skipped: list[str] = []
    if labels and ids.duplicated().any() and not table.is_numeric(table.require(labels[0])):
        levels = _long(table, ids, source.column, by_sample=bool(source.samples))
    else:
        levels, skipped = _wide(table, gene_column)
        levels = levels.set_axis(ids)
    levels = levels[~levels.index.str.fullmatch(_NO_GENE)]
    if source.per_million:
        levels = levels / levels.sum().to_numpy() * 1e6
    names = list(levels.columns)
    tissues = [_REPLICATE.sub("", name) for name in names]
    if source.samples:
        tissues = _tissues_of(names, source.samples, table.path)
    spellings = {folded(tissue): tissue for tissue in tissues[::-1]}
    levels = (
        levels.T.groupby(np.array([spellings[folded(t)] for t in tissues]), sort=False).mean().T
    )
    levels = levels.drop(columns="", errors="ignore")
    # A gene needs every tissue, so one misspelt tissue would cost every gene its value.
    if len(rare := levels.columns[levels.notna().mean() < _MIN_MEASURED_SHARE]):
        raise UserError(
            f"In {table.path}, only {levels[rare[0]].count():,} of {len(levels):,} genes have a "
            f"level in {rare[0]!r}.\nCorrect the tissue's name, or remove it."
        )
    if levels.shape[1] < (1 if source.statistic == "mean" else 2):
        raise UserError(
            f"{table.path} has {levels.shape[1]} numeric columns of different tissues, too few for "
            f"'{source.statistic}'.\nGive a matrix with a row per gene and a column per tissue."
        )
    stems = Counter(_NUMBERED.sub("", tissue) for tissue in levels)
    alike = [tissue for tissue in levels if stems[_NUMBERED.sub("", tissue)] > 1]
    cautions = []
    if alike and not source.samples and source.statistic != "mean":
        cautions.append(
            f"These columns of {table.path.name} count as different tissues: {examples(alike, 3)}. "
            "If they are replicates, say so in `samples`."
        )
    if skipped:
        cautions.append(
            f"These columns of {table.path.name} are empty or only partly numbers, and do not "
            f"count as tissues: {examples(skipped, 3)}."
        )
    return Levels(levels, " ".join(cautions))


def _levels_in(table: Table, column: str) -> "pd.Series[float]":
    levels = table.numbers(column)
    if (levels < 0).any():
        line = levels.index[levels < 0][0]
        raise table.error(line, table.require(column), "is negative. Give levels, not logarithms")
    return levels


def _wide(table: Table, gene_column: str) -> tuple[pd.DataFrame, list[str]]:
    """The levels, and the columns left out that may be samples all the same.

    Replicates may share a name, so each column is read as a table of its own.
    """
    columns = [
        (name, Table(table.path, table.cells.iloc[:, [number]]))
        for number, name in enumerate(table.cells)
        if name != gene_column and not _ANNOTATION.fullmatch(folded(name))
    ]
    levels = [_levels_in(own, name).rename(name) for name, own in columns if own.is_numeric(name)]
    skipped = [n for n, own in columns if not own.is_numeric(n) and not _is_text(own.text(n))]
    return pd.concat([table.cells[[]], *levels], axis=1), skipped


def _is_text(cells: "pd.Series[str]") -> bool:
    known = cells[~cells.str.lower().isin(MISSING)]
    return bool(known.str.fullmatch(r"[<>]?\s?[\d.,]+").mean() < _STRAY_SHARE)


def _long(
    table: Table, ids: "pd.Series[str]", column: str | None, *, by_sample: bool
) -> pd.DataFrame:
    """A column per sample where the table names samples, else per tissue."""
    tissue = table.find(*["sample"] * by_sample, *_TISSUE_COLUMNS)
    column = column or table.find(*_LEVEL_COLUMNS)
    if column is None:
        numeric = [name for name in table.cells if table.is_numeric(name)]
        if len(numeric) != 1:
            raise UserError(
                f"{table.path} has a row per gene and tissue, but its numeric columns are: "
                f"{examples(numeric)}.\nName the one with the levels in the feature's `column`."
            )
        column = numeric[0]
    assert tissue is not None
    samples = table.text(table.find("sample", "replicate") or tissue)
    levels = _levels_in(table, column).groupby(
        [ids.rename("id"), table.text(tissue).rename("tissue"), samples.rename("sample")]
    )
    return levels.mean().unstack(["tissue", "sample"]).droplevel("sample", axis=1)


def _tissues_of(samples: list[str], path: Path, matrix: Path) -> list[str]:
    """Each sample's tissue. One that is left empty is not used."""
    table = read_table(path, ["sample", "tissue"])
    names, tissues = (table.text(table.require(column)) for column in ("sample", "tissue"))
    known = dict(zip(names, tissues, strict=True))
    if unknown := [sample for sample in samples if sample not in known]:
        raise UserError(
            f"{path} does not list {len(unknown)} samples of {matrix}.\n"
            f"  not listed: {examples(unknown)}\n  listed: {examples(names)}\n"
            "Give each a row. A sample with an empty tissue is left out."
        )
    return [known[sample] for sample in samples]


def tissue_sets(levels: pd.DataFrame, source: FeatureSource) -> pd.DataFrame:
    """For each gene and chosen tissue, whether the gene is enriched in it or biased to it."""
    values: np.ndarray = levels.to_numpy()
    if source.statistic == "enriched":
        ranked = np.sort(values, axis=1)
        second, first = ranked[:, -2:-1], ranked[:, -1:]
        others = np.where(values == first, second, first)
    else:
        others = (values.sum(axis=1, keepdims=True) - values) / (values.shape[1] - 1)
    # Levels are rounded decimals, so exact ties at the threshold are common.
    is_member = (values >= source.fold * others * (1 - 1e-12)) & (values >= source.min_level)
    members = pd.DataFrame(is_member & (values > 0), levels.index, levels.columns)
    by_folded = {folded(tissue): tissue for tissue in levels}
    for tissue in source.tissues or []:
        if folded(tissue) not in by_folded:
            raise UserError(
                f"{source.expression} has no tissue '{tissue}'.\n{suggestion(tissue, levels)}"
            )
    return members[[by_folded[folded(tissue)] for tissue in source.tissues or levels]]


def expression_statistic(levels: pd.DataFrame, source: FeatureSource) -> "pd.Series[float]":
    """A gene with a missing tissue gets NaN. So does a silent one, except in a set."""
    highest = levels.max(axis=1, skipna=False)
    if source.statistic in SET_STATISTICS:
        return tissue_sets(levels, source).any(axis=1).astype(float).where(highest.notna().array)
    n = levels.shape[1]
    mean = levels.mean(axis=1).where((highest > 0).array)
    if source.statistic == "mean":
        return mean
    if source.statistic == "tau":
        return (1 - mean / highest.array) * n / (n - 1)
    shares = levels.to_numpy() / (n * mean.to_numpy()[:, None])
    return pd.Series(xlogy(shares, shares).sum(axis=1) / np.log(2), levels.index)
