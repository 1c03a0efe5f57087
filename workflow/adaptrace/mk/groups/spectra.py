"""Each gene's functional and neutral SNPs, in equal bins of derived frequency."""

from pathlib import Path

import numpy as np
import pandas as pd

from adaptrace.array_types import Floats
from adaptrace.errors import UserError, examples
from adaptrace.formats.counts import read_spectra
from adaptrace.formats.tables import read_table
from adaptrace.mk.groups.settings import Inputs

USUAL_BINS = 20
_COLUMNS = ["gene", "degeneracy", "frequency", "snps"]


def read_binned_spectra(
    inputs: Inputs, population: str | None, genes: pd.DataFrame
) -> tuple[Floats | None, str]:
    """(genes, 2, bins), closed on the right, or None without frequencies; and any caution."""
    if inputs.spectra:
        snps = _read(inputs.spectra, genes["gene"])
    else:
        snps = read_spectra(inputs.counts, population) if inputs.counts else None
    if snps is None:
        return None, ""
    rows, frequency = (
        pd.Index(genes["gene"]).get_indexer(snps["gene"]),
        snps["frequency"].to_numpy(),
    )
    n_bins = _number_of_bins(np.unique(frequency))
    bins = np.maximum(np.ceil(frequency * n_bins - 1e-6).astype(int) - 1, 0)
    cells = (2 * rows + (snps["degeneracy"].to_numpy() == 4)) * n_bins + bins
    known = rows >= 0
    counted = np.bincount(cells[known], snps["snps"][known], 2 * n_bins * len(genes))
    spectra = counted.reshape(len(genes), 2, n_bins).astype(float)
    is_short = (spectra.sum(axis=2) < genes[["pn", "ps"]].to_numpy(float)).any(axis=1)
    if inputs.spectra and (is_short := is_short & (genes["status"] == "ok")).any():
        raise UserError(
            f"{inputs.spectra} has fewer SNPs than the counts for {is_short.sum():,} genes: "
            f"{examples(genes['gene'][is_short], 3)}.\nGive the spectra of the same analysis."
        )
    strangers = snps["gene"][~known].unique()
    caution = f"The spectra of {len(strangers):,} genes have no counts: {examples(strangers, 3)}."
    return spectra, caution if len(strangers) else ""


def _number_of_bins(frequencies: Floats) -> int:
    """The upper edges of ten bins stay in ten, because twenty would misplace them."""
    in_tenths = np.allclose(frequencies * 10, np.round(frequencies * 10))
    return 10 if in_tenths and len(frequencies) else USUAL_BINS


def _read(path: Path, genes: "pd.Series[str]") -> pd.DataFrame:
    table = read_table(path, _COLUMNS)
    snps = pd.DataFrame({name: table.numbers(name) for name in _COLUMNS[1:]})
    for column, is_valid, expected in (
        ("degeneracy", snps["degeneracy"].isin([0, 4]), "0 or 4"),
        ("frequency", snps["frequency"].between(0, 1), "between 0 and 1"),
        ("snps", (snps["snps"] >= 0) & (snps["snps"] % 1 == 0), "a count"),
    ):
        if not is_valid.all():
            line = snps.index[~is_valid][0]
            raise table.error(line, table.require(column), f"is not {expected}. Correct it")
    snps["gene"] = table.text(table.require("gene"))
    if not snps["gene"].isin(genes).any():
        raise UserError(
            f"{path} names none of the genes.\n  genes with counts: {examples(genes, 3)}\n"
            f"  genes in the file: {examples(snps['gene'].unique(), 3)}\n"
            "Give the spectra of the same analysis."
        )
    return snps
