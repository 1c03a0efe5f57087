"""Tables with a row of MK counts per gene: ours, or those of iMKT and MKtest.jl, with spectra."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from adaptrace.errors import UserError, examples, suggestion
from adaptrace.formats.files import open_text
from adaptrace.formats.sites import COUNT_COLUMNS
from adaptrace.formats.tables import Layout, Table, folded, read_laid_out, read_table

_IMKT_TOTALS = {"n_func": "mi", "dn": "di", "n_neut": "m0", "ds": "d0"}
_IMKT_SPECTRA = {"pn": "daf0f", "ps": "daf4f"}
# MKtest.jl's table has no header, and lists the frequency of each SNP.
_MKTEST_LISTS = {"pn": "pn_frequencies", "ps": "ps_frequencies"}
_MKTEST_COLUMNS = ["gene", "pn_all", "pn_frequencies", "ps_all", "ps_frequencies"]
_MKTEST_COLUMNS += ["dn", "ds", "n_func", "n_neut"]
_MKTEST_ROW = re.compile(r'[^\t]+(\t[^\t]*\t"?(,[^\t]*|[^\t]*,"?)){2}(\t[^\t]*){4}\s*')
_FOLDS = {"pn": 0, "ps": 4}
_CONTIG_COLUMNS = ("contig", "chr", "chrom", "chromosome")
_POPULATION_COLUMNS = ("population", "pop")
# Columns that describe a gene's counts or place. They are features only when asked for by name.
_NOT_FEATURES = {
    *("position", "start", "end", "strand", "name", "transcript", "status", "pi", "p0", ""),
    *("pn_all", "ps_all", "dn_all", "ds_all", "internal_stops"),
    *COUNT_COLUMNS,
    *_IMKT_TOTALS.values(),
    *_MKTEST_LISTS.values(),
    *_CONTIG_COLUMNS,
    *_POPULATION_COLUMNS,
}


def read_counts(
    path: Path, population: str | None, min_derived_frequency: float | None
) -> tuple[pd.DataFrame, Table]:
    """The genes (gene, the six counts, and contig and start where given), and the table's text."""
    table = _read(path, population)
    genes = pd.DataFrame({"gene": table.text(table.gene_column())})
    if folded(table.gene_column()) in COUNT_COLUMNS:
        raise UserError(f"{path} has no column of gene names.\nAdd one, headed 'gene'.")
    repeated = genes["gene"][genes["gene"].duplicated()]
    if len(repeated):
        raise UserError(
            f"{path}, line {repeated.index[0]}: genes appear twice in column "
            f"'{table.gene_column()}': {examples(map(repr, repeated.unique()))}.\n"
            "Keep one row per gene, with its name in a column headed 'gene'."
        )
    is_imkt = table.find("pn") is None and table.find(*_IMKT_SPECTRA.values()) is not None
    is_mktest = list(table.cells) == _MKTEST_COLUMNS
    if min_derived_frequency is not None and not (is_imkt or is_mktest):
        raise UserError(
            f"{path} holds counts, not spectra, so no frequency cutoff can be applied to it.\n"
            "Remove the setting `min_derived_frequency`."
        )
    cutoff = 0.5 if min_derived_frequency is None else min_derived_frequency
    for column in COUNT_COLUMNS:
        if is_imkt and column in _IMKT_SPECTRA:
            genes[column] = _spectrum_tail(table, _IMKT_SPECTRA[column], cutoff)
        elif is_mktest and column in _MKTEST_LISTS:
            is_counted = _frequencies(table, _MKTEST_LISTS[column]) >= cutoff
            tail = is_counted.groupby(level=0).sum().astype(float)
            genes[column] = tail.reindex(genes.index, fill_value=0.0)
        elif is_mktest:  # its totals of sites are fractions
            genes[column] = np.floor(table.numbers(column) + 0.5)
        else:
            genes[column] = table.numbers(_IMKT_TOTALS[column] if is_imkt else column, counts=True)
    if contig := table.find(*_CONTIG_COLUMNS):
        genes["contig"] = table.text(contig)
        if kind := table.find("contig_kind"):
            genes["contig_kind"] = table.text(kind)
        if start := table.find("start", "position"):
            genes["start"] = table.numbers(start, counts=True)
    return genes, table


def read_spectra(path: Path, population: str | None) -> pd.DataFrame | None:
    """Rows of gene, degeneracy, frequency and snps, or None for a table of plain counts.

    For iMKT a frequency is the upper edge of a bin, as in `spectra.tsv`; for MKtest.jl it is exact.
    """
    table, parts = _read(path, population), []
    for column, fold in _FOLDS.items():
        if list(table.cells) == _MKTEST_COLUMNS:
            part = _frequencies(table, _MKTEST_LISTS[column]).to_frame("frequency").assign(snps=1)
        elif table.find(_IMKT_SPECTRA[column]):
            bins = _bins(table, _IMKT_SPECTRA[column])
            bins.columns = np.arange(1, bins.shape[1] + 1) / bins.shape[1]
            part = bins.melt(var_name="frequency", value_name="snps", ignore_index=False)
        else:
            return None
        parts.append(part.assign(gene=table.text(table.gene_column()), degeneracy=fold))
    spectra = pd.concat(parts).query("snps > 0").astype({"frequency": float, "snps": int})
    return spectra.groupby(["gene", "degeneracy", "frequency"], as_index=False).sum()


def _read(path: Path, population: str | None) -> Table:
    with open_text(path) as text:
        opening = [text.readline() for _ in range(5)]
    first = next((n for n, line in enumerate(opening) if _MKTEST_ROW.fullmatch(line)), None)
    if first is None:
        table = read_table(path, [*COUNT_COLUMNS, *_IMKT_SPECTRA.values()])
    else:
        table = read_laid_out(path, Layout("\t", first, _MKTEST_COLUMNS))
    return _one_population(table, population)


def _frequencies(table: Table, column: str) -> "pd.Series[float]":
    """Each SNP's frequency, under the line of its gene."""
    cells = table.cells[column].str.split(",").explode()
    values = pd.to_numeric(cells[cells != ""], errors="coerce")
    if len(wrong := values.index[~values.between(0, 1)]):
        raise table.error(wrong[0], column, "is not a list of frequencies like ,0.1,0.25,")
    return values


def feature_columns(table: Table) -> list[str]:
    """The numeric columns that are neither counts nor coordinates."""
    # population_sites always writes these two, so there they are no sign of what is wanted.
    built_in = ("gene_length", "gc_content") if table.find("contig_kind") else ()
    return [
        table.require(column)
        for column in table.cells.columns
        if folded(column) not in {*_NOT_FEATURES, *built_in}
        and column != table.gene_column()
        and table.is_numeric(table.require(column))
    ]


def _one_population(table: Table, population: str | None) -> Table:
    column = table.find(*_POPULATION_COLUMNS)
    present = [] if column is None else list(table.cells[column].unique())
    if population is None and len(present) <= 1:
        return table
    if column is None:
        raise UserError(
            f"{table.path} has no 'population' column.\nRemove the setting `population`."
        )
    if population not in present:
        raise UserError(
            f"{table.path} holds the populations {examples(present)}.\nName one of them in the "
            f"setting `population`. {suggestion(population, present)}"
        )
    return replace(table, cells=table.cells[table.cells[column] == population])


def _bins(table: Table, name: str) -> pd.DataFrame:
    """SNPs by frequency. Bins are equally wide and closed on the right."""
    column = table.require(name)
    cells = table.cells[column]
    n_bins = cells.iloc[0].count(";") + 1
    valid = cells.str.fullmatch(rf"\d+(;\d+){{{n_bins - 1}}}")
    if not valid.all():
        raise table.error(
            cells.index[~valid][0], column, f"is not a list of {n_bins} counts like 3;0;1"
        )
    return cells.str.split(";", expand=True).astype(float)


def _spectrum_tail(table: Table, name: str, cutoff: float) -> "pd.Series[float]":
    """SNPs in the bins that lie above `cutoff`."""
    bins = _bins(table, name)
    n_bins = bins.shape[1]
    if not np.isclose(cutoff * n_bins, round(cutoff * n_bins)):
        raise UserError(
            f"The spectra in {table.path} have {n_bins} bins, so they cannot be cut at {cutoff}.\n"
            f"Set `min_derived_frequency` to a multiple of {1 / n_bins:g}."
        )
    return bins.iloc[:, round(cutoff * n_bins) :].sum(axis=1)
