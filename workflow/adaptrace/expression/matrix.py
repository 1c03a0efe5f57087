"""Expression tables, wide or long, as a block of values for each tissue and sex."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from adaptrace.errors import UserError, examples
from adaptrace.expression.samples import (
    TISSUE_COLUMNS,
    Sample,
    Species,
    labels_of,
    samples_from_names,
)
from adaptrace.formats.gene_files import gene_name
from adaptrace.formats.r_data import R_SUFFIXES, read_r_tables
from adaptrace.formats.tables import GENE_COLUMNS, Table, folded, read_table
from adaptrace.stats.simd import Floats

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
_REPLICATE_COLUMNS = ("replicate", "rep", "sample", "sample_id", "individual")


class Block(NamedTuple):
    """One tissue and sex of one table."""

    path: Path
    table: str
    label: str
    genes: list[str]
    species: list[str]  # of each sample
    samples: list[str]
    values: Floats  # (samples, genes), NaN where missing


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

    def numbers(self, place: int) -> Floats | None:
        """None for a column of words, such as symbols, or of nothing."""
        name = self.names[place]
        if self._is_number[place]:
            values: Floats = self.cells.iloc[:, place].to_numpy(float, na_value=np.nan)
            if not np.isinf(values).any():
                return values
        table = self.table([place])
        try:
            values = table.numbers(name).to_numpy()
        except UserError:
            if table.is_numeric(name):
                raise
            return None
        return None if np.isnan(values).all() else values


def read_blocks(
    path: Path, species: Species, sheet: dict[str, Sample] | None, notes: list[str]
) -> Iterator[Block]:
    if path.suffix.lower() in R_SUFFIXES:
        tables = read_r_tables(path)
    else:
        stem = gene_name(path.name)
        name = Path(stem).stem if Path(stem).suffix.lower() in (".tsv", ".csv") else stem
        tables = {name: read_table(path, [*GENE_COLUMNS, "species"]).cells}
    for name, cells in tables.items():
        columns = _Columns(path, cells)
        is_long = (
            columns.find("species") is not None or columns.find("sample", "sample_id") is not None
        )
        genes, samples, values = (_long if is_long else _wide)(columns, name, species, sheet, notes)
        if not samples:
            raise UserError(
                f"{path} has no column of numbers for any species.\nIts columns are "
                f"{examples(columns.names)}."
            )
        for label in sorted({sample.label for _, sample in samples}):
            own = [place for place, (_, sample) in enumerate(samples) if sample.label == label]
            tips, names = (
                [samples[place][1].species for place in own],
                [samples[place][0] for place in own],
            )
            yield Block(path, name, label, genes, tips, names, values[own])


Read = tuple[list[str], list[tuple[str, Sample]], Floats]


def _gene_names(columns: _Columns, place: int) -> "pd.Series[str]":
    genes = columns.text(place)
    if (genes == "").any():
        raise UserError(
            f"{columns.path}, line {genes.index[genes == ''][0]}: the gene has no name.\nName it, "
            "or remove the row."
        )
    return genes


def _wide(
    columns: _Columns, _: str, species: Species, sheet: dict[str, Sample] | None, notes: list[str]
) -> Read:
    path, gene_place = columns.path, columns.find(*GENE_COLUMNS) or 0
    genes = _gene_names(columns, gene_place)
    if (repeats := genes.duplicated()).any():
        raise UserError(
            f"{path}, line {genes.index[repeats][0]}: column '{columns.names[gene_place]}' repeats "
            f"{examples(genes[repeats].unique())}.\nKeep one row for each gene."
        )
    others = [
        place
        for place, name in enumerate(columns.names)
        if place != gene_place and not species.is_excluded(name)
    ]
    if sheet is not None:
        if unlisted := [
            columns.names[place] for place in others if folded(columns.names[place]) not in sheet
        ]:
            notes.append(
                f"Columns that are not in the sample sheet were left out: {examples(unlisted)}."
            )
        others = [place for place in others if folded(columns.names[place]) in sheet]
    numbers = {place: own for place in others if (own := columns.numbers(place)) is not None}
    if words := [columns.names[place] for place in others if place not in numbers]:
        notes.append(f"Columns without numbers were left out: {examples(words)}.")
    names = [columns.names[place] for place in numbers]
    if sheet is None:
        sheet = {
            folded(name): own
            for name, own in samples_from_names(
                species.of_all(names, path, "columns"), path
            ).items()
        }
    return (
        genes.tolist(),
        [(name, sheet[folded(name)]) for name in names],
        np.array(list(numbers.values())),
    )


def _long(
    columns: _Columns, name: str, species: Species, sheet: dict[str, Sample] | None, _: list[str]
) -> Read:
    """A row per gene and sample; or per gene and species, with a column for each replicate."""
    path, gene_place = columns.path, columns.find(*GENE_COLUMNS)
    species_place, replicate_place = columns.find("species"), columns.find(*_REPLICATE_COLUMNS)
    described = [
        place for key in (*TISSUE_COLUMNS, "sex") if (place := columns.find(key)) is not None
    ]
    value_place = columns.find(*_VALUE_COLUMNS)
    taken = {gene_place, species_place, replicate_place, *described}
    places = (
        [value_place] if value_place is not None else sorted(set(range(len(columns.names))) - taken)
    )
    found = {place: columns.numbers(place) for place in places}
    numbers = {columns.names[place]: own for place, own in found.items() if own is not None}
    if gene_place is None and 0 not in taken and found.get(0) is None:
        gene_place = 0
    rows = pd.DataFrame(index=columns.cells.index)
    rows["gene"] = name if gene_place is None else _gene_names(columns, gene_place)
    rows["replicate"] = "" if replicate_place is None else columns.text(replicate_place)
    if species_place is not None:
        given = columns.text(species_place)
        rows["species"] = given.map(species.of_all(given.unique(), path, "species"))
        rows["label"] = labels_of(columns.table(described))
    else:
        names = rows["replicate"].unique()
        if sheet is None:
            sheet = {
                folded(n): own
                for n, own in samples_from_names(
                    species.of_all(names, path, "samples"), path
                ).items()
            }
        for place, key in enumerate(("species", "label")):
            rows[key] = rows["replicate"].map(
                {n: sheet[folded(n)][place] for n in names if folded(n) in sheet}
            )
    if replicate_place is not None and len(numbers) > 1:
        raise UserError(
            f"{path} has several columns of numbers: {examples(numbers)}.\nCall the one to fit "
            "`value`."
        )
    kept, keys = rows["species"].notna().to_numpy(), ["gene", "label", "species"]
    if replicate_place is None and len(numbers) == 1:
        rows["replicate"] = rows.groupby(keys, dropna=False).cumcount().astype("str")
    if (repeats := rows.duplicated() & kept).any():
        line = rows.index[repeats][0]
        raise UserError(
            f"{path}, line {line}: gene {rows.at[line, 'gene']} has a second row for this sample "
            f"of {rows.at[line, 'species']}.\nKeep one, or tell them apart in a column "
            "`replicate` or `tissue`."
        )
    wide = rows.assign(**{f"={key}": own for key, own in numbers.items()})[kept]
    wide = wide.pivot(
        index=["label", "species", "replicate"],
        columns="gene",
        values=[f"={key}" for key in numbers],
    )
    wide = wide.stack(0) if numbers else wide.iloc[:0]
    samples = [
        (f"{tip} {replicate or column[1:]}", Sample(tip, label))
        for label, tip, replicate, column in wide.index
    ]
    return wide.columns.tolist(), samples, wide.to_numpy(float)
