"""One species' read counts: a plain table, or that of featureCounts, HTSeq, salmon or the like."""

import re
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from adaptrace.errors import UserError, examples
from adaptrace.formats.names import refuse_dates
from adaptrace.formats.tables import GENE_COLUMNS, Table, folded, read_rows, read_table

_ID_COLUMNS = ("transcript_id", "target_id", *GENE_COLUMNS, "name")
# In the file of one sample, where the other numbers are no counts.
_READS = ("numreads", "est_counts", "expected_count", "count", "counts", "reads")
_NOT_SAMPLES = {"", "chr", "start", "end", "strand", "length", "entrez", "entrezid"}
_NOT_SAMPLES |= {"effectivelength", "effective_length", "eff_length"}
_NORMALISED = re.compile(r"(?i)(?<![a-z])(tpm|cpm|fpkm|rpkm|coverage)(?![a-z])")
_COUNT = r"(?i)[\d.]+(e[-+]\d+)?|na|nan"  # R writes 100000 as 1e+05
_TOTALS = r"(?i)|total|sum|__.*|N_(unmapped|multimapping|noFeature|ambiguous)"  # or unnamed
_FILE_WORDS = re.compile(
    r"(?i)((^|[._-])(gz|tsv|csv|txt|tab|sf|results|genes|isoforms|quant|abundance|counts?|htseq))+$"
)


class ReadCounts(NamedTuple):
    counts: pd.DataFrame  # a row for each id, and a column for each sample
    lengths: "pd.Series[float] | None"


def read_counts(path: Path) -> ReadCounts:
    table = read_table(path, _ID_COLUMNS)
    names = table.cells.columns
    if names[0] and re.fullmatch(_COUNT, names[-1]) and not table.find(*_ID_COLUMNS):
        table = _headerless(path) or table
    id_column = table.find(*_ID_COLUMNS) or str(table.cells.columns[0])
    table = Table(path, table.cells[~table.text(id_column).str.fullmatch(_TOTALS)])
    if (ids := table.text(id_column)).empty:
        raise UserError(f"{path} names no gene in column '{id_column}'.\nGive each row its gene.")
    refuse_dates(path, ids.tolist())
    if (repeats := ids.duplicated()).any():
        raise table.error(ids.index[repeats][0], id_column, "has a second row. Keep one for each")
    if reads := table.find(*_READS):
        samples = {reads: _FILE_WORDS.sub("", path.name) or path.parent.name}
    else:
        samples = {
            name: re.sub(r"(?i)^.*/|(aligned.*|\.sorted)?\.(bam|sam|cram)$", "", name) or name
            for name in table.cells
            if name != id_column and folded(name) not in _NOT_SAMPLES
            if not _NORMALISED.search(name) and table.is_numeric(table.require(name))
        }
        if len(set(samples.values())) < len(samples):  # only their folders differ
            samples = {name: name for name in samples}
    if not samples:
        raise UserError(
            f"{path} has no column of counts.\nIts columns are {examples(table.cells)}. Give the "
            "gene, then a column of raw read counts for each sample."
        )
    counts = pd.DataFrame({new: _counts(table, name) for name, new in samples.items()})
    lengths = table.numbers("length").set_axis(ids) if table.find("length") else None
    return ReadCounts(counts.set_axis(ids), lengths)


def _headerless(path: Path) -> Table | None:
    """None if the first line names some sample. HTSeq may put symbols before its counts."""
    rows = read_rows(path)
    gene, *others = rows.cells.columns
    numeric = [name for name in others if rows.is_numeric(name)]
    if not (numeric and rows.cells[numeric].iloc[0].str.fullmatch(_COUNT).all()):
        return None
    if len(numeric) > 1:
        raise UserError(
            f"{path} has no header, so its columns could be samples or strands.\nKeep the columns "
            "of the gene and the samples, and name them in a first line."
        )
    return Table(path, rows.cells[[gene, *numeric]].set_axis(["gene", "count"], axis=1))


def _counts(table: Table, column: str) -> "pd.Series[float]":
    # Estimated counts have decimals, so only whole ones can show a mark between thousands.
    counts = table.numbers(column, counts=folded(column) not in _READS[:3])
    if counts.isna().all():
        raise UserError(f"{table.path}: column '{column}' is empty.\nGive raw read counts in it.")
    if (counts < 0).any():
        raise table.error(counts.index[counts < 0][0], column, "is negative. Give read counts")
    if (counts % 1).any() and abs(counts.sum() - 1e6) < 100:
        raise UserError(
            f"{table.path}: column '{column}' sums to a million, as TPM do.\nGive raw read counts: "
            "values that are already divided by length would be corrected twice."
        )
    return counts
