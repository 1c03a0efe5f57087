"""Read counts: summed by gene within a species, then joined by orthogroup."""

from collections.abc import Callable, Mapping
from pathlib import Path

import pandas as pd

from adaptrace.errors import UserError, examples
from adaptrace.formats.read_counts import ReadCounts, read_counts
from adaptrace.genetics.taxa import TipMatcher


def species_counts(paths: list[Path], species: str, gene_of: Callable[[str], str]) -> ReadCounts:
    """A row for each gene. Transcripts are summed, and their lengths weighted by their reads."""
    tables, matcher = [read_counts(path) for path in paths], TipMatcher([species])
    counts = pd.concat([table.counts for table in tables], axis=1)
    if counts.columns.has_duplicates:  # such as R1 in the tables of two tissues
        counts.columns = [
            f"{path.name.split('.')[0]}_{name}"
            for path, table in zip(paths, tables, strict=True)
            for name in table.counts
        ]
    counts.columns = [name if matcher.tip_of(name) else f"{species}_{name}" for name in counts]
    if (repeats := counts.columns.duplicated()).any():
        raise UserError(
            f"{examples(paths, 3)}: the sample {counts.columns[repeats][0]} occurs twice.\n"
            "Give each sample of a species a name of its own."
        )
    genes = pd.Index([gene_of(name) or name for name in counts.index.tolist()], dtype="str")
    summed = counts.groupby(genes).sum(min_count=1)
    if any(table.lengths is None for table in tables):
        return ReadCounts(summed, None)
    lengths = pd.concat([table.lengths for table in tables], axis=1).mean(axis=1)
    weights = counts.sum(axis=1) + 1e-6
    means = (weights * lengths).groupby(genes).sum() / weights.groupby(genes).sum()
    return ReadCounts(summed, means.where(means > 0))


def joined(used: pd.DataFrame, counts: Mapping[str, ReadCounts]) -> tuple[pd.DataFrame, str]:
    """The matrix of the genes in `used`, and a sentence on where its lengths come from.

    Lengths are of one kind in all species: a transcript's in one and a CDS's in another would
    look like a difference in expression.
    """
    own = {
        name: rows.set_index("orthogroup")
        for name, rows in used.groupby("species")
        if name in counts
    }
    if not own:
        return pd.DataFrame({"gene": []}, dtype="str"), ""
    columns = [counts[name].counts.reindex(r["gene"]).set_axis(r.index) for name, r in own.items()]
    stated = {name: found for name in own if (found := counts[name].lengths) is not None}
    lacking = [name for name, rows in own.items() if not rows["codons"].any()]
    if len(stated) == len(own):
        note = "Gene lengths are those in the tables of counts."
        lengths = {name: rows["gene"].map(stated[name]).round(1) for name, rows in own.items()}
    elif lacking:
        lengths = {}
        note = (
            f"Caution: the matrix has no gene lengths, as {examples(lacking)} gave no sequences, "
            "and not every table of counts has a column `length`."
        )
    else:
        note = "Gene lengths are those of the chosen CDS, as not every table has a column `length`."
        lengths = {name: 3 * rows["codons"] for name, rows in own.items()}
    matrix = pd.concat(columns, axis=1).dropna(how="all").sort_index()
    matrix = matrix.join(pd.DataFrame(lengths).add_prefix("length_")) if lengths else matrix
    return matrix.rename_axis("gene").reset_index(), note
