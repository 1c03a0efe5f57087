"""BED files that give each site a degeneracy and a gene, such as degenotate's."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from adaptrace.errors import UserError, examples
from adaptrace.formats.bed import bed_blocks, opening_rows
from adaptrace.formats.coding_bases import DISPUTED, CodingBases
from adaptrace.formats.names import composed
from adaptrace.genetics.intervals import ranges

_FOLD = r"(?i)[0234](?:[-_ ]?(?:fold|d))?"


def read_site_list(path: Path) -> Iterator[CodingBases]:
    """Columns 4 and 5 are a gene and a degeneracy, in either order."""
    first = opening_rows(path).rows
    opening = pd.DataFrame([[*row, "", ""][3:5] for row in first], columns=[3, 4])
    shares = {place: opening[place].str.fullmatch(_FOLD).mean() for place in (4, 3)}
    place = max(shares, key=shares.__getitem__)
    if shares[place] < 0.5 or (opening == "").all().any():
        raise UserError(
            f"{path} does not give a gene and a degeneracy in its columns 4 and 5, which start: "
            f"{examples(opening.iloc[0].replace('', 'nothing'))}.\n"
            "Give rows of contig, start, end, gene and 0 or 4. Give a BED12 file as `annotation`."
        )
    genes: dict[tuple[str, str], int] = {}
    columns, parts, stops = {"fold": place, "gene": 7 - place}, [], 0
    if min(map(len, first)) > 6:
        columns["amino_acid"] = 6
    for rows in bed_blocks(path, columns):
        if "amino_acid" in rows:  # degenotate gives stop codons a degeneracy too
            stops += int((rows["amino_acid"] == "*").sum())
            rows = rows[rows["amino_acid"] != "*"]
        # degenotate numbers the bases of a transcript after its name.
        names = rows["gene"].str.strip().str.replace(r":\d+$", "", regex=True)
        labels, distinct = pd.MultiIndex.from_arrays([rows["contig"], names]).factorize()
        owner = np.array([genes.setdefault(key, len(genes)) for key in distinct], np.int32)[labels]
        folds = rows["fold"].str.strip()
        known = folds.str.fullmatch(_FOLD).to_numpy()
        if len(wrong := folds[~known & (folds != ".")]):
            raise UserError(f"{path} has the degeneracy {wrong.iloc[0]!r}.\nWrite 0, 2, 3 or 4.")
        starts, lengths = rows["start"].to_numpy(), (rows["end"] - rows["start"]).to_numpy()
        classes = folds.where(known, str(DISPUTED)).str[0].astype(np.uint8).to_numpy()
        parts.append((owner.repeat(lengths), ranges(starts, lengths), classes.repeat(lengths)))
    owner, positions, classes = map(np.concatenate, zip(*parts, strict=True))
    order = np.lexsort([positions, owner])
    transcripts = pd.DataFrame(
        [(c, composed(gene)) for c, gene in genes], columns=["contig", "gene"]
    )
    yield CodingBases(
        transcripts.assign(name=None, transcript=None, strand="+"),
        owner[order],
        positions[order, None],
        classes[order, None],
        stops=stops,
    )
