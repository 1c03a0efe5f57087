"""Turn values of amino acids, such as solvent exposure, into values of their codons' bases."""

import numpy as np
import pandas as pd

from adaptrace.errors import UserError, examples
from adaptrace.features.joins import Join, Matched, without_version
from adaptrace.features.settings import FeatureSource
from adaptrace.formats.annotation import Transcript, read_annotation
from adaptrace.formats.tables import GENE_COLUMNS, sniff, table_pieces
from adaptrace.formats.tracks import Stretches
from adaptrace.genetics.intervals import overlaps

_ID_COLUMNS = ("transcript", "transcript_id", "protein", "protein_id", *GENE_COLUMNS)
_RESIDUE_COLUMNS = ("residue", "position", "pos", "aa_pos", "aapos", "codon")
_BLOCK_ROWS = 500_000
_MAX_OVERLONG_SHARE = 0.2


def read_residues(name: str, source: FeatureSource) -> tuple[list[Stretches], Join]:
    """A gene's id stands for its longest transcript."""
    assert source.annotation is not None
    rows = _read_rows(name, source)
    ids = rows["id"].drop_duplicates()
    transcripts = [t for t in read_annotation(source.annotation).transcripts if not t.problem]
    transcripts.sort(key=lambda t: (-t.length, t.id))
    labels = pd.concat(
        [
            pd.Series([t.id for t in transcripts], dtype="str"),
            pd.Series([t.gene for t in transcripts], dtype="str").drop_duplicates(),
        ]
    )
    where = f"{source.residues}, the source of feature '{name}'"
    ours = f"transcripts of {source.annotation.name}"
    matched = Matched.of(labels.reset_index(drop=True), ids, source.id_map, where, ours)
    pairs = matched.pairs.assign(row=labels.index[matched.pairs["row"]]).drop_duplicates("id")
    found = rows.merge(pairs)
    n_residues = np.array([(t.length + _padding(t)) // 3 for t in transcripts])
    # A protein that is longer than its CDS is of another transcript, so none of it can be placed.
    overlong = found["id"][found["residue"] > n_residues[found["row"]]].unique()
    if len(overlong) > _MAX_OVERLONG_SHARE * found["id"].nunique():
        raise UserError(
            f"{len(overlong):,} proteins of {source.residues} are longer than their CDS in "
            f"{source.annotation}: {examples(overlong, 3)}.\nGive the annotation that the "
            "residues were numbered by."
        )
    found = found[~found["id"].isin(overlong)]
    contigs = np.array([t.contig for t in transcripts])[found["row"]]
    blocks = [_stretches(contig, own, transcripts) for contig, own in found.groupby(contigs)]
    return blocks, Join("residues", len(rows), len(rows) - len(found))


def _read_rows(name: str, source: FeatureSource) -> pd.DataFrame:
    assert source.residues is not None
    layout, parts = sniff(source.residues, _RESIDUE_COLUMNS), []
    for table in table_pieces(source.residues, layout, _BLOCK_ROWS):
        ids = table.gene_column(source.gene_column or table.find(*_ID_COLUMNS))
        column = table.find(*_RESIDUE_COLUMNS) or table.require("residue")
        residues = table.numbers(column, counts=True)
        if len(wrong := residues.index[~((residues >= 1) & (residues % 1 == 0))]):
            raise table.error(wrong[0], column, "is not a residue's number, counted from 1")
        others = [other for other in table.cells if other not in (ids, column)]
        others = [other for other in others if table.is_numeric(other)] or others
        values = table.numbers(source.column or (others[0] if len(others) == 1 else name))
        part = {"id": without_version(table.text(ids)), "residue": residues.astype(np.int64)}
        parts.append(pd.DataFrame(part).assign(value=values).dropna())
    return pd.concat(parts)


def _padding(transcript: Transcript) -> int:
    """A CDS that starts inside a codon has that codon as its first residue."""
    return -transcript.pieces[0].phase % 3


def _stretches(contig: str, rows: pd.DataFrame, transcripts: list[Transcript]) -> Stretches:
    """Residues and pieces meet on an axis of transcript and place in the CDS."""
    pieces = []
    for row in np.unique(rows["row"]):
        offset = (row << 32) + _padding(transcripts[row])
        for start, end, strand, _ in transcripts[row].pieces:
            pieces.append((offset, offset + end - start, start, strand == "-"))
            offset += end - start
    lows, highs, origins, is_minus = np.array(pieces, np.int64).T
    firsts = (rows["row"].to_numpy() << 32) + 3 * (rows["residue"].to_numpy() - 1)
    codon, piece = overlaps(firsts, firsts + 3, lows, highs)
    low, high = np.maximum(firsts[codon], lows[piece]), np.minimum(firsts[codon] + 3, highs[piece])
    starts = origins[piece] + np.where(is_minus[piece], highs[piece] - high, low - lows[piece])
    return Stretches(contig, starts, starts + high - low, rows["value"].to_numpy()[codon])
