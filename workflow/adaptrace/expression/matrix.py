"""Expression tables, wide or long, as a block of values for each tissue and sex."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from adaptrace.array_types import Floats
from adaptrace.errors import UserError, examples
from adaptrace.expression.sample_names import REPLICATE
from adaptrace.expression.samples import (
    LABEL_COLUMNS,
    REPLICATE_COLUMNS,
    SAMPLE_COLUMNS,
    Resolver,
    Sample,
)
from adaptrace.formats.gene_files import gene_name
from adaptrace.formats.names import refuse_dates
from adaptrace.formats.r_data import R_SUFFIXES, read_r_tables
from adaptrace.formats.tables import GENE_COLUMNS, Table, folded, read_table

_VALUE_COLUMNS = (
    "value",
    "expression",
    "exprval",
    "expr",
    "tpm",
    "fpkm",
    "rpkm",
    "count",
    "counts",
)
# What featureCounts and DESeq2 write beside the samples.
_ANNOTATIONS = ("", "chr", "start", "end", "length", "width", "basemean", "log2foldchange", "lfcse")
_ANNOTATIONS += ("stat", "pvalue", "padj", "entrez", "entrezid")  # type: ignore[assignment]
_TABLE_SUFFIXES = (".tsv", ".csv", ".xlsx", ".xls", ".ods")
_TOTALS = r"(?i)total|sum|__.*|N_(unmapped|multimapping|noFeature|ambiguous)"


class Block(NamedTuple):
    """One tissue and sex of one table."""

    path: Path
    table: str
    label: str
    genes: list[str]
    species: list[str]  # of each sample
    samples: list[str]
    values: Floats  # (samples, genes), NaN where missing
    lengths: Floats | None  # alike: of the gene in the sample's species


class _Columns:
    """A table's columns by position, since their names may repeat. R's numbers are not text."""

    def __init__(self, path: Path, cells: pd.DataFrame) -> None:
        self.path, self.cells, self.names = path, cells, list(cells.columns)
        self._is_number = [pd.api.types.is_numeric_dtype(kind) for kind in cells.dtypes]

    def table(self, places: list[int]) -> Table:
        return Table(self.path, self.cells.iloc[:, places].astype("str").fillna(""))

    def find(self, *names: str) -> int | None:
        own = [folded(name) for name in self.names]
        return next((own.index(name) for name in names if name in own), None)

    def text(self, place: int) -> "pd.Series[str]":
        return self.table([place]).text(self.names[place])

    def numbers(self, place: int, is_sample: bool = False) -> Floats | None:
        """None for a column of words, such as symbols, or of nothing."""
        name = self.names[place]
        if self._is_number[place]:
            values: Floats = self.cells.iloc[:, place].to_numpy(float, na_value=np.nan)
        if not self._is_number[place] or np.isinf(values).any():
            table = self.table([place])
            try:
                values = table.numbers(name).to_numpy()
            except UserError:
                has_decimals = is_sample and table.text(name).str.fullmatch(r"-?\d+\.\d+").any()
                if has_decimals or table.is_numeric(name):
                    raise
                return None
        return None if np.isnan(values).all() else values

    def genes(self, place: int) -> "pd.Series[str]":
        genes = self.text(place)
        refuse_dates(self.path, genes.unique().tolist())
        if (genes == "").any():
            line = genes.index[genes == ""][0]
            raise UserError(
                f"{self.path}, line {line}: the gene has no name.\nName it, or remove the row."
            )
        return genes


def _without_row_numbers(cells: pd.DataFrame) -> pd.DataFrame:
    """R writes them under no name."""
    numbers = cells.iloc[:, 0].astype("str").tolist() if cells.columns[0] == "" else []
    counted = [str(number) for number in range(len(cells) + 1)]
    return cells.iloc[:, 1:] if numbers in (counted[1:], counted[:-1]) else cells


def read_blocks(path: Path, resolver: Resolver) -> Iterator[Block]:
    if path.suffix.lower() in R_SUFFIXES:
        tables = read_r_tables(path)
        # Beside a matrix, a saved session may hold its samples' descriptions.
        wide = {key: own for key, own in tables.items() if any(map(resolver.names_a_sample, own))}
        tables = wide or tables
    else:
        stem = gene_name(path.name)
        name = Path(stem).stem if Path(stem).suffix.lower() in _TABLE_SUFFIXES else stem
        tables = {name: read_table(path, [*GENE_COLUMNS, "species"]).cells}
    for name, cells in tables.items():
        columns = _Columns(path, _without_row_numbers(cells))
        is_long = columns.find("species", *SAMPLE_COLUMNS) is not None
        genes, samples, values, lengths = (
            _long(columns, name, resolver) if is_long else _wide(columns, resolver)
        )
        if not samples:
            raise UserError(
                f"{path} has no column of numbers for any species.\nIts columns are "
                f"{examples(columns.names)}."
            )
        if (is_total := genes.str.fullmatch(_TOTALS)).any():
            resolver.notes.append(
                f"Rows that are no genes were left out: {examples(genes[is_total])}."
            )
        for label in sorted({sample.label for _, sample in samples}):
            own = [place for place, (_, sample) in enumerate(samples) if sample.label == label]
            tips, names = [samples[n][1].species for n in own], [samples[n][0] for n in own]
            kept = genes[~is_total].tolist()
            sizes = None if lengths.empty else lengths.reindex(kept, columns=tips).to_numpy(float).T
            yield Block(path, name, label, kept, tips, names, values[own][:, ~is_total], sizes)


# The genes, the samples, their values, and any lengths by gene and species.
Read = tuple["pd.Series[str]", list[tuple[str, Sample]], Floats, pd.DataFrame]


def _wide(columns: _Columns, resolver: Resolver) -> Read:
    path, names, gene_place = columns.path, columns.names, columns.find(*GENE_COLUMNS) or 0
    if resolver.names_a_sample(names[gene_place]) and columns.numbers(gene_place) is not None:
        raise UserError(
            f"{path} starts with the sample {names[0]}, and names no genes.\nPut them in a first "
            "column."
        )
    genes = columns.genes(gene_place)
    if (repeats := genes.duplicated()).any():
        raise UserError(
            f"{path}, line {genes.index[repeats][0]}: column '{names[gene_place]}' repeats "
            f"{examples(genes[repeats].unique())}.\nKeep one row for each gene."
        )
    others = [
        n for n, name in enumerate(names) if n != gene_place and not resolver.is_excluded(name)
    ]
    of_lengths = {place: tip for place in others if (tip := resolver.tip_of_lengths(names[place]))}
    lengths = {tip: columns.numbers(place, True) for place, tip in of_lengths.items()}
    others = [place for place in others if place not in of_lengths]
    found = {
        place: columns.numbers(place, resolver.names_a_sample(names[place]))
        for place in others
        if folded(names[place]) not in _ANNOTATIONS
    }
    numbers = {place: own for place, own in found.items() if own is not None}
    if rest := [names[place] for place in others if place not in numbers]:
        resolver.notes.append(f"Columns that hold no expression were left out: {examples(rest)}.")
    samples = resolver.samples([names[place] for place in numbers], path, "columns")
    kept = [place for place in numbers if names[place] in samples]
    return (
        genes,
        [(names[n], samples[names[n]]) for n in kept],
        np.array([numbers[n] for n in kept]),
        pd.DataFrame(lengths, genes.tolist(), dtype=float),
    )


def _long(columns: _Columns, name: str, resolver: Resolver) -> Read:
    """A row per gene and sample; or per gene and species, with a column for each replicate."""
    known = (
        "species",
        *SAMPLE_COLUMNS,
        *REPLICATE_COLUMNS,
        *LABEL_COLUMNS,
        *GENE_COLUMNS,
        "length",
    )
    rest = [
        n
        for n, own in enumerate(columns.names)
        if folded(own) not in known and not resolver.is_excluded(own)
    ]
    named = columns.find(*_VALUE_COLUMNS)
    found = {place: columns.numbers(place, place == named) for place in rest}
    numbers = {
        columns.names[n]: own for n, own in found.items() if own is not None and named in (None, n)
    }
    words, gene_place = (
        [place for place, own in found.items() if own is None],
        columns.find(*GENE_COLUMNS),
    )
    gene_place = words.pop(0) if gene_place is None and words else gene_place
    if len(numbers) > 1 and (
        odd := [key for key in numbers if not REPLICATE.fullmatch(re.sub(r"[\W_]", "", key))]
    ):
        raise UserError(
            f"{columns.path} has a row for each species or sample, and numbers under "
            f"{examples(odd)}.\nCall the one column to fit `value`, or the replicates R1, R2 and "
            "so on. If the columns are genes, transpose the table."
        )
    rows = _samples_of_rows(columns, gene_place, words, resolver)
    rows["gene"] = name if gene_place is None else columns.genes(gene_place)
    rows = rows.dropna(subset="species")
    repeats = rows.duplicated()
    if (rows["sample"] == "").all() and len(numbers) == 1:
        # Rows are then replicates, unless a gene has more of them than is usual for the species.
        place = rows.groupby(["gene", "label", "species"]).cumcount()
        counts = rows.groupby(["label", "species", "gene"])["gene"].transform("size")
        repeats = place >= counts.groupby([rows["label"], rows["species"]]).transform("median")
        rows["sample"] = place.astype("str")
    if repeats.any():
        line = rows.index[repeats][0]
        raise UserError(
            f"{columns.path}, line {line}: gene {rows.at[line, 'gene']} has a second row for this "
            f"sample of {rows.at[line, 'species']}.\nKeep one, or tell them apart in a column "
            "`replicate` or `tissue`."
        )
    cells = pd.DataFrame(numbers, columns.cells.index).loc[rows.index]
    wide = (
        cells.set_axis(pd.MultiIndex.from_frame(rows)).unstack("gene").stack(0)
        if numbers
        else cells[:0]
    )
    samples = [
        (f"{tip} {sample or column}", Sample(tip, label))
        for tip, label, sample, column in wide.index
    ]
    lengths = pd.DataFrame()
    if (column := columns.find("length")) is not None:
        stated = pd.Series(columns.numbers(column, True), columns.cells.index, float)
        lengths = stated[rows.index].groupby([rows["gene"], rows["species"]]).mean().unstack()
    return pd.Series(wide.columns, dtype="str"), samples, wide.to_numpy(float), lengths


def _samples_of_rows(
    columns: _Columns, gene_place: int | None, words: list[int], resolver: Resolver
) -> pd.DataFrame:
    """Each row's species, label and sample. The species is missing where the row is left out."""
    path, blank = columns.path, pd.Series("", columns.cells.index, "str")
    given, sample, replicate = (
        blank if (place := columns.find(*names)) is None else columns.text(place)
        for names in (["species"], SAMPLE_COLUMNS, REPLICATE_COLUMNS)
    )
    if given is blank or (resolver.has_sheet and sample is not blank):
        names, samples = sample, resolver.samples(sample.unique().tolist(), path, "samples")
    else:
        names, tips = given + " " + sample, resolver.tips_of(given.unique(), path, "species")
        pairs = pd.DataFrame({"name": names, "given": given, "sample": sample}).drop_duplicates()
        kept = {
            name: tips[own]
            for name, own, text in pairs.to_numpy()
            if own in tips and not resolver.is_excluded(text)
        }
        is_described = columns.find(*LABEL_COLUMNS) is not None
        samples = (
            {name: Sample(tip, "") for name, tip in kept.items()}
            if is_described
            else resolver.labelled(kept, path)
        )
    species, labels = (
        names.map({name: own[part] for name, own in samples.items()}) for part in (0, 1)
    )
    keys = [] if gene_place is None else [gene_place]
    described = [n for n, own in enumerate(columns.names) if folded(own) in LABEL_COLUMNS]
    stated = resolver.labels_in(
        columns.table([*keys, *described, *words]),
        species.fillna(""),
        [columns.names[n] for n in keys],
    )
    labels = stated if (stated != "").any() else labels
    return pd.DataFrame(
        {"species": species, "label": labels, "sample": (sample + " " + replicate).str.strip()}
    )
