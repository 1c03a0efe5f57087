"""Read a chunk's transcripts as codons, and give each of their bases a degeneracy."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from adaptrace.array_types import Indices, Mask
from adaptrace.formats.coding_bases import CHANGED, DISPUTED
from adaptrace.genetics import codes
from adaptrace.genetics.codes import NO_BASE, STOP, Bytes
from adaptrace.genetics.intervals import Keys, ranges
from adaptrace.population.filters import KEPT, Filter, fail
from adaptrace.population.plan import Chunk
from adaptrace.population.settings import Settings

_AMBIGUOUS = 64  # the codon with any unknown base
_NO_CLASS = 5
_GC_IN_CODON = np.array(
    [sum(c >> shift & 3 in (1, 2) for shift in (0, 2, 4)) for c in range(64)] + [0]
)


class Codons(NamedTuple):
    """Base i of the arrays with 3n entries is place i % 3 of codon i // 3.

    Where the genes come as a list of sites, `width` is 1 and each site stands in for a codon.
    """

    transcripts: pd.DataFrame  # the chunk's, with gene_length, gc_content, internal_stops, skipped
    owner: NDArray[np.int32]  # (n,): the transcript
    codon: Bytes  # (n,), on the coding strand
    position: Keys  # (3n,): the number within the chunk
    degeneracy: Bytes  # (3n,)
    filters: Bytes  # (3n,)
    leftover: int  # bases before the first whole codon and after the last
    width: int = 3

    def changes_protein(self, bases: Indices, first: Bytes, second: Bytes) -> Mask:
        """Whether two forward-strand alleles at these bases differ in amino acid."""
        if self.width == 1:
            return np.asarray(self.degeneracy[bases] == 0)
        owners = self.transcripts.iloc[self.owner[bases // 3]]
        differs = np.zeros(len(bases), bool)
        for code in owners["code"].unique():
            one, other = (
                codes.amino_acids(code)[
                    codes.with_base(
                        self.codon[bases // 3],
                        bases % 3,
                        np.where(owners["is_minus"], 3 - allele, allele),
                    )
                ]
                for allele in (first, second)
            )
            differs |= (owners["code"] == code).to_numpy() & (one != other)
        return differs


def read_codons(chunk: Chunk, settings: Settings) -> Codons:
    if chunk.width == 1:
        return _listed_sites(chunk, settings)
    transcripts = chunk.transcripts
    position, n_codons, leftover = _whole_codons(chunk)
    owner = np.repeat(np.arange(len(transcripts), dtype=np.int32), n_codons)
    first, second, third = chunk.reference.take(position).reshape(-1, 3).T
    codon = (first << 4 | second << 2 | third).astype(np.uint8, copy=False)
    codon ^= np.repeat(transcripts["is_minus"].to_numpy(np.uint8) * 63, n_codons)
    codon[(first | second | third) >= NO_BASE] = _AMBIGUOUS

    used_codes, code_number = np.unique(transcripts["code"], return_inverse=True)
    key = np.repeat(code_number * (_AMBIGUOUS + 1), n_codons) + codon
    classes, reasons = (
        np.concatenate(tables) for tables in zip(*map(_tables, used_codes), strict=True)
    )
    degeneracy, reason = classes.take(key, axis=0).ravel(), reasons.take(key)

    def total(codons: Indices) -> Keys:
        return np.bincount(owner[codons], minlength=len(transcripts))

    stops, unknown = (
        np.flatnonzero(reason == Filter.STOP_CODON.value),
        np.flatnonzero(codon == _AMBIGUOUS),
    )
    internal_stops = total(stops[stops + 1 < np.cumsum(n_codons)[owner[stops]]])
    sense = n_codons - total(stops)
    gc = np.bincount(owner, _GC_IN_CODON.take(codon) * (reason == KEPT), len(transcripts))
    limit = np.inf if settings.max_internal_stops is None else settings.max_internal_stops
    broken = internal_stops > limit
    skipped = (
        broken
        | transcripts["gene"]
        .isin(transcripts["gene"][broken & transcripts["is_longest"]])
        .to_numpy()
    )
    reason[np.repeat(skipped, n_codons)] = Filter.GENE_SKIPPED.value
    filters = np.repeat(reason, 3)
    if settings.overlapping_genes == "once":
        _resolve_overlaps(position, degeneracy, filters, len(chunk.reference))
    if chunk.classes is not None:
        is_changed = (degeneracy != chunk.classes) & (
            (degeneracy % 4 == 0) | (chunk.classes % 4 == 0)
        )
        fail(filters, is_changed, Filter.DEGENERACY_CHANGED)
        fail(filters, chunk.classes == DISPUTED, Filter.OVERLAP_CONFLICT)
    transcripts = transcripts.assign(
        gene_length=3 * sense,
        gc_content=gc / pd.Series(3 * (sense - total(unknown))).replace(0, np.nan),
        internal_stops=internal_stops,
        skipped=skipped,
    )
    return Codons(transcripts, owner, codon, position, degeneracy, filters, leftover)


def _listed_sites(chunk: Chunk, settings: Settings) -> Codons:
    """Classes are taken on trust. A gene's length and GC content are those of its listed bases."""
    assert chunk.classes is not None
    position, n_sites, _ = _whole_codons(chunk)
    owner = np.repeat(np.arange(len(n_sites), dtype=np.int32), n_sites)
    bases, filters = chunk.reference.take(position), np.full(len(position), KEPT, np.uint8)
    if settings.overlapping_genes == "once":
        _resolve_overlaps(position, chunk.classes, filters, len(chunk.reference))
    fail(filters, bases == NO_BASE, Filter.AMBIGUOUS_REFERENCE)
    fail(filters, chunk.classes == CHANGED, Filter.DEGENERACY_CHANGED)
    fail(filters, ~np.isin(chunk.classes, [0, 4]), Filter.OTHER_DEGENERACY)
    transcripts = chunk.transcripts.assign(
        gene_length=n_sites,
        gc_content=np.bincount(owner, np.isin(bases, [1, 2])) / n_sites,
        internal_stops=0,
        skipped=False,
    )
    return Codons(transcripts, owner, bases, position, chunk.classes, filters, 0, 1)


def _whole_codons(chunk: Chunk) -> tuple[Keys, Keys, int]:
    """The positions of whole codons, 5' to 3'; their number per transcript; the bases left over."""
    owner, starts, lengths = (
        chunk.pieces[name].to_numpy() for name in ("transcript", "start", "length")
    )
    totals = np.bincount(owner, lengths).astype(np.int64)
    phases = chunk.transcripts["phase"].to_numpy()
    n_codons = np.maximum(totals - phases, 0) // chunk.width
    before = np.cumsum(lengths) - lengths - (np.cumsum(totals) - totals)[owner]
    skip = np.clip(phases[owner] - before, 0, lengths)
    keep = np.clip((phases + chunk.width * n_codons)[owner] - before, skip, lengths) - skip
    is_minus, low = chunk.transcripts["is_minus"].to_numpy()[owner], chunk.coding.rank(starts)
    position = ranges(
        np.where(is_minus, low + lengths - 1 - skip, low + skip), keep, np.where(is_minus, -1, 1)
    )
    return position, n_codons, int(totals.sum()) - len(position)


def _tables(code: int) -> tuple[Bytes, Bytes]:
    """For each codon and the ambiguous one: its bases' degeneracy (65, 3), and its filter (65,)."""
    is_stop = codes.amino_acids(code) == STOP
    classes = np.vstack(
        [np.where(is_stop[:, None], _NO_CLASS, codes.degeneracy(code)), [_NO_CLASS] * 3]
    )
    reasons = np.append(np.where(is_stop, Filter.STOP_CODON, KEPT), Filter.AMBIGUOUS_REFERENCE)
    return classes.astype(np.uint8), reasons.astype(np.uint8)


def _resolve_overlaps(position: Keys, degeneracy: Bytes, filters: Bytes, size: int) -> None:
    """Keep a shared position for the first transcript that has it, if all agree on its class."""
    if len(position) == 0:
        return
    shared = np.flatnonzero((np.bincount(position, minlength=size) > 1).take(position))
    shared = shared[filters[shared] != Filter.GENE_SKIPPED]
    _, first, group = np.unique(position[shared], return_index=True, return_inverse=True)
    conflicts = np.bincount(group, degeneracy[shared] != degeneracy[shared[first]][group]) > 0
    fail(filters, shared[conflicts[group]], Filter.OVERLAP_CONFLICT)
    fail(filters, np.delete(shared, first), Filter.OVERLAP_DUPLICATE)
