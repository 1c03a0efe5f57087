"""Carry gene models from another genome to the reference, a codon at a time."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from adaptrace.array_types import Mask
from adaptrace.errors import UserError
from adaptrace.formats.coding_bases import CHANGED
from adaptrace.genetics import codes
from adaptrace.genetics.codes import NO_BASE, Bytes
from adaptrace.genetics.contigs import Aliases
from adaptrace.genetics.intervals import Keys, contigs_of, keys, positions_of, ranges
from adaptrace.genetics.lifts import UNMAPPED, Chain
from adaptrace.population.filters import Filter
from adaptrace.population.gene_models import GeneModels, as_pieces, with_spans
from adaptrace.population.genome import Genome, read_genome
from adaptrace.population.transcripts import distinct_ids

NOT_LIFTED = "not_lifted"
_BATCH_BASES = 2_000_000
_FLANKS = np.array([-2, -1, 1, 2])  # the codon of a site lies within these, in any frame
_MAX_CHANGED_SHARE = 0.9


def lift_models(
    models: GeneModels, chain: Chain, aliases: Aliases, source_genome: Path | None, reference: Path
) -> GeneModels:
    """Only codons that lift whole and one to one are kept, on one contig and strand per gene."""
    table = models.transcripts
    numbers = chain.source.numbers(table["contig"])
    genes, _ = distinct_ids(table["gene"], table["contig"], pd.Series(numbers))
    table = table.assign(gene=genes)
    unique = chain.one_to_one(table["contig"].unique())
    source = None
    if source_genome:
        source = _read_around(source_genome, aliases, models.pieces)
        chain.source.require_same(source.assembly, "the source of the chain")
    is_minus, gene_of = (table["strand"] == "-").to_numpy(), pd.factorize(genes)[0]
    lost = models.lost + Counter(
        {Filter.GENE_SKIPPED: table["length"][table["status"] != "ok"].sum()}
    )
    contig, is_turned = np.full(len(table), -1), np.zeros(len(table), bool)
    parts, flanks = [], []
    for pieces in _batches(models, table):
        owner, positions, classes = _units(models, pieces, is_minus, lost)
        places = keys(numbers[owner, None], positions)
        lifted, is_reversed = unique.lift(places)
        is_whole = _is_whole(places, lifted, is_reversed)
        kept = _on_main_strand(gene_of[owner], lifted[:, 0], is_reversed[:, 0], is_whole)
        is_ambiguous = (chain.aligned.holds(places[~kept]) & (lifted[~kept] == UNMAPPED)).any(
            axis=1
        )
        lost[Filter.AMBIGUOUS_LIFT] += models.width * int(is_ambiguous.sum())
        lost[Filter.NOT_LIFTED] += models.width * int((~is_ambiguous).sum())
        owner, positions, lifted, classes = (
            owner[kept],
            positions[kept],
            lifted[kept],
            classes[kept],
        )
        contig[owner], is_turned[owner] = contigs_of(lifted[:, 0]), is_reversed[kept, 0]
        if source:
            own = keys(source.assembly.numbers(table["contig"])[owner, None], positions)
            if models.width == 1:
                flanks.append(_bases(source, own + _FLANKS))
            else:
                classes = _degeneracy(source, own, is_minus[owner], table["code"].to_numpy()[owner])
        parts.append((as_pieces(owner, positions_of(lifted), is_minus != is_turned), classes))
    moved = table.assign(
        contig=np.array([*chain.destination.lengths, ""])[contig],
        strand=np.where(is_minus != is_turned, "-", "+"),
        phase=0,
    )
    pieces = pd.concat([part[0] for part in parts], ignore_index=True)
    classes = np.concatenate([part[1].ravel() for part in parts])
    result = GeneModels(moved, pieces, classes, models.width, lost, cautions=models.cautions)
    result = with_spans(_in_order(result), aliases, NOT_LIFTED)
    if flanks and len(classes):
        result = _check_flanks(result, np.concatenate(flanks), pieces, chain, aliases, reference)
    has_classes = source is not None or models.classes is not None
    return result if has_classes else replace(result, classes=None)


def _batches(models: GeneModels, table: pd.DataFrame) -> list[pd.DataFrame]:
    """The pieces of sound transcripts, some whole contigs at a time."""
    batch = table.groupby("contig", sort=False)["length"].sum().cumsum() // _BATCH_BASES
    of_transcript = table["contig"].map(batch).where(table["status"] == "ok").to_numpy()
    batches = models.pieces.groupby(of_transcript[models.pieces["transcript"]])
    return [pieces for _, pieces in batches] or [models.pieces[:0]]


def _in_order(models: GeneModels) -> GeneModels:
    pieces = models.pieces.sort_values("transcript", kind="stable")
    assert models.classes is not None
    classes = models.classes[models.bases_of(pieces)]
    return replace(models, pieces=pieces.reset_index(drop=True), classes=classes)


def _units(
    models: GeneModels, pieces: pd.DataFrame, is_minus: Mask, lost: Counter[Filter]
) -> tuple[Keys, Keys, Bytes]:
    """Whole codons or single sites: their transcripts (n,), positions and classes (n, width)."""
    owner, starts, ends = (pieces[key].to_numpy() for key in ("transcript", "start", "end"))
    backwards, width = is_minus[owner], models.width
    positions = ranges(
        np.where(backwards, ends - 1, starts), ends - starts, np.where(backwards, -1, 1)
    )
    owner = owner.repeat(ends - starts)
    rows, firsts, lengths = np.unique(owner, return_index=True, return_counts=True)
    phases = models.transcripts["phase"].to_numpy()[rows]
    kept = ranges(firsts + phases, np.maximum(lengths - phases, 0) // width * width)
    lost[Filter.INCOMPLETE_CODON] += len(owner) - len(kept)
    classes = np.zeros(len(owner), np.uint8)
    if models.classes is not None:
        classes = models.classes[models.bases_of(pieces)]
    units = kept.reshape(-1, width)
    return owner[units[:, 0]], positions[units], classes[units]


def _is_whole(places: Keys, lifted: Keys, is_reversed: Mask) -> Mask:
    """Whether a codon's bases all lift, keep their order, and are neighbours where they were."""
    before = np.diff(places)
    after = np.where(is_reversed[:, :1], -1, 1) * np.diff(lifted)
    is_alike = (np.sign(before) == np.sign(after)) & ((abs(before) > 1) | (before == after))
    is_alike &= (np.diff(contigs_of(lifted)) == 0) & (is_reversed[:, 1:] == is_reversed[:, :1])
    is_whole: Mask = is_alike.all(axis=1) & (lifted != UNMAPPED).all(axis=1)
    return is_whole


def _on_main_strand(genes: Keys, lifted: Keys, is_reversed: Mask, is_whole: Mask) -> Mask:
    """The whole codons that land on the contig and strand where most of their gene does."""
    landing = (genes << 32 | contigs_of(lifted) << 1 | is_reversed)[is_whole]
    landings = pd.Series(landing).value_counts(sort=False)
    landings = landings.sort_values(ascending=False, kind="stable").index.to_numpy()
    main = landings[np.unique(landings >> 32, return_index=True)[1]]
    kept = is_whole.copy()
    kept[is_whole] = main[np.searchsorted(main >> 32, landing >> 32)] == landing
    return kept


def _read_around(path: Path, aliases: Aliases, pieces: pd.DataFrame) -> Genome:
    return read_genome(path, aliases, pieces, {}, margin=_FLANKS.max())[0]


def _bases(genome: Genome, places: Keys) -> Bytes:
    bases = np.append(genome.bases, np.uint8(NO_BASE))
    return bases[np.where(genome.coding.holds(places), genome.coding.rank(places), -1)]


def _degeneracy(genome: Genome, places: Keys, is_minus: Mask, code: Keys) -> Bytes:
    """The classes that codons have in the genome that they come from."""
    bases = _bases(genome, places)
    codons = (np.where(is_minus[:, None], 3 - bases, bases) & 3) @ codes.PLACE_VALUES
    classes = np.full(places.shape, CHANGED, np.uint8)
    for number in np.unique(code):
        is_sense = codes.amino_acids(number)[codons] != codes.STOP
        own = (code == number) & (bases != NO_BASE).all(axis=1) & is_sense
        classes[own] = codes.degeneracy(number)[codons[own]]
    return classes


def _check_flanks(
    models: GeneModels,
    flanks: Bytes,
    pieces: pd.DataFrame,
    chain: Chain,
    aliases: Aliases,
    reference: Path,
) -> GeneModels:
    """With no reading frame to go by, a site keeps its class if its neighbours are unchanged.

    `flanks` are the source's, in the order of `pieces`.
    """
    genome = _read_around(reference, aliases, models.pieces)
    chain.require_destination(genome.assembly)
    unsorted = replace(models, pieces=pieces)
    flanks = flanks[unsorted.bases_of(pieces.sort_values("transcript", kind="stable"))]
    is_minus = (models.transcripts["strand"] == "-").to_numpy()
    owner, positions, classes = _units(models, models.pieces, is_minus, Counter())
    places = keys(genome.assembly.numbers(models.transcripts["contig"])[owner, None], positions)
    found = _bases(genome, places + _FLANKS)
    found = np.where(is_minus[owner, None], 3 - found[:, ::-1], found)
    is_changed = (found != flanks).any(axis=1)
    if is_changed.mean() > _MAX_CHANGED_SHARE:
        raise UserError(
            f"Once lifted through {chain.path}, {is_changed.mean():.0%} of the sites have other "
            f"neighbours in {reference}.\nCheck that the chain joins exactly these two assemblies."
        )
    classes[is_changed] = CHANGED
    return replace(models, classes=classes.ravel())
