"""Codons from a SIFT 4G database, which lists every allele of every coding base."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from adaptrace.errors import UserError
from adaptrace.formats.coding_bases import CodingBases
from adaptrace.formats.columns import NAMES, stream_columns
from adaptrace.formats.files import open_text

SIFT_COMPANION = re.compile(r"\.regions$|_stats\.txt$|^CHECK_GENES")
_NAMES = "position ref new transcript gene name region ref_amino new_amino residue"
_COLUMNS = {
    name: (place, pa.int64() if name in ("position", "residue") else pa.string())
    for place, name in enumerate(_NAMES.split())
} | {"transcript": (3, NAMES)}
_UNKNOWN = ("NA", "")
_STOPS = ("*", "U")  # SIFT 4G writes U for a TAG inside a gene
_BASE = ["owner", "residue", "position"]


def read_sift(path: Path) -> Iterator[CodingBases]:
    """A file holds the chromosome that it is named for. Its indexes and statistics are skipped."""
    if SIFT_COMPANION.search(path.name):
        return
    with open_text(path) as text:
        opening = text.readline().lower()
    if opening.startswith("chrom"):
        raise UserError(
            f"{path} is the output of the SIFT 4G annotator, which covers only observed variants."
            "\nGive the database itself: a file per chromosome, such as 2L.gz."
        )
    transcripts: dict[str, tuple[int, str, str | None]] = {}
    parts = [
        _alleles(table.to_pandas(use_threads=False), transcripts)
        for table in stream_columns(path, _COLUMNS, opening.startswith("pos"))
    ]
    if not transcripts:
        return
    bases = pd.concat(parts).groupby(_BASE, as_index=False).sum()
    yield _codons(bases, transcripts, re.sub(r"(\.(gz|txt|tsv))+$", "", path.name))


def _alleles(
    rows: pd.DataFrame, transcripts: dict[str, tuple[int, str, str | None]]
) -> pd.DataFrame:
    """For each base of a transcript: how many other alleles are listed, and how many are silent."""
    rows = rows[(rows["region"] == "CDS") & (rows["ref"] != rows["new"])].dropna()
    rows = rows.astype({"position": np.int64, "residue": np.int64})
    for row in rows.drop_duplicates("transcript").itertuples():
        gene, name = (None if cell in _UNKNOWN else cell for cell in (row.gene, row.name))
        transcripts.setdefault(row.transcript, (len(transcripts), gene or row.transcript, name))
    numbers = np.array([transcripts.get(t, (-1,))[0] for t in rows["transcript"].cat.categories])
    counts = rows.assign(
        owner=numbers[rows["transcript"].cat.codes],
        listed=1,
        silent=rows["ref_amino"] == rows["new_amino"],
        stop=rows["ref_amino"].isin(_STOPS),
    )
    return counts.groupby(_BASE, as_index=False)[["listed", "silent", "stop"]].sum()


def _codons(
    bases: pd.DataFrame, transcripts: dict[str, tuple[int, str, str | None]], contig: str
) -> CodingBases:
    """`bases` are sorted by transcript, residue and position."""
    ends = bases.groupby("owner")["position"].agg(["first", "last"])
    backwards = (ends["last"] < ends["first"]).to_numpy()
    is_stop = bases["stop"] > 0
    sense = bases[~is_stop & (bases["listed"] == 3)]
    whole = sense[sense.groupby(_BASE[:2])["position"].transform("size") == 3]
    owner, silent = whole["owner"].to_numpy()[::3], whole["silent"].to_numpy()
    positions, classes = (
        np.where(backwards[owner, None], values.reshape(-1, 3)[:, ::-1], values.reshape(-1, 3))
        for values in (whole["position"].to_numpy() - 1, silent + (silent > 0))
    )
    table = pd.DataFrame(
        [(gene, name, transcript) for transcript, (_, gene, name) in transcripts.items()],
        columns=["gene", "name", "transcript"],
    ).assign(contig=contig, strand=np.where(backwards, "-", "+"))
    stops = int(is_stop.sum())
    incomplete = len(bases) - len(whole) - stops
    return CodingBases(table, owner, positions, classes.astype(np.uint8), incomplete, stops)
