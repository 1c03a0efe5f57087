"""Choose each gene's transcripts, and place them on the reference."""

import numpy as np
import pandas as pd

from adaptrace.errors import UserError, examples, suggestion
from adaptrace.formats.annotation import Transcript
from adaptrace.genetics.contigs import SEX_LINKED, Aliases, contig_kinds, sex_chromosome_of
from adaptrace.population.genome import Genome
from adaptrace.population.settings import Settings


def choose_transcripts(
    found: list[Transcript], aliases: Aliases, settings: Settings
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The transcripts to use, and their pieces. A gene's best is its longest sound one."""
    best: dict[tuple[str, str], Transcript] = {}
    for transcript in sorted(found, key=lambda t: (bool(t.problem), -t.length, t.id)):
        best.setdefault((transcript.contig, transcript.gene), transcript)
    uses_all = settings.isoforms == "all"
    chosen = [t for t in found if t is best[t.contig, t.gene] or (uses_all and not t.problem)]
    transcripts = pd.DataFrame(
        {
            "gene": t.gene,
            "status": t.problem or "ok",
            "name": t.name or None,
            "transcript": t.id,
            "contig": t.contig,
            "start": min(t.pieces).start,
            "end": max(piece.end for piece in t.pieces),
            "strand": t.pieces[0].strand,
            "phase": t.pieces[0].phase,
            "code": t.genetic_code or settings.genetic_code,
            "length": t.length,
            "is_longest": t is best[t.contig, t.gene],
        }
        for t in chosen
    )
    pieces = pd.DataFrame(
        [
            (row, aliases.canonical(t.contig), piece.start, piece.end)
            for row, t in enumerate(chosen)
            for piece in t.pieces
        ],
        columns=["transcript", "contig", "start", "end"],
    )
    return transcripts, pieces


def place_transcripts(
    transcripts: pd.DataFrame, genome: Genome, contig_notes: dict[str, str], settings: Settings
) -> tuple[pd.DataFrame, list[str]]:
    """Add each transcript's contig number and kind, and skip those that the reference lacks."""
    notes = dict(zip(genome.names, genome.descriptions, strict=True))
    for name, note in contig_notes.items():
        if genome.number(name) >= 0:
            notes[genome.names[genome.number(name)]] += f" {note}"
    names = transcripts["contig"]
    numbers = names.map({name: genome.number(name) for name in names.unique()})
    contigs = numbers.map(dict(enumerate(genome.names))).fillna(names)
    # An isoform that did not lift has no contig, and is no copy of its gene.
    homes = names.mask(names == "").groupby(transcripts["gene"]).transform("first").fillna("")
    genes, cautions = distinct_ids(transcripts["gene"], names.mask(names == "", homes), numbers)
    is_beyond = transcripts["end"] > np.array(genome.lengths)[numbers]
    status = transcripts["status"].mask(is_beyond, "beyond_reference")
    status = status.mask((numbers < 0) & (names != ""), "contig_not_in_reference")
    # An isoform is of no use once its gene is skipped.
    skipped = genes[transcripts["is_longest"] & (status != "ok")]
    status = status.mask((status == "ok") & genes.isin(skipped), "gene_skipped")
    kinds = contig_kinds(notes, genome.aliases)
    letters = {
        name: sex_chromosome_of(name, notes[name], genome.aliases)
        for name, kind in kinds.items()
        if kind == SEX_LINKED
    } | _named_sex_linked(genome, settings)
    placed = transcripts.assign(
        gene=genes,
        number=numbers,
        contig=contigs,
        contig_kind=contigs.map(kinds | dict.fromkeys(letters, SEX_LINKED)),
        sex_chromosome=contigs.map(letters),
        status=status,
    )
    return placed, cautions


def _named_sex_linked(genome: Genome, settings: Settings) -> dict[str, str]:
    if unknown := [name for name in settings.sex_linked if genome.number(name) < 0]:
        raise UserError(
            f"`sex_linked` names contigs that {genome.path} does not have: {examples(unknown)}.\n"
            + suggestion(unknown[0], genome.names)
        )
    return {genome.names[genome.number(name)]: own for name, own in settings.sex_linked.items()}


def distinct_ids(
    genes: "pd.Series[str]", contigs: "pd.Series[str]", numbers: "pd.Series[int]"
) -> "tuple[pd.Series[str], list[str]]":
    """An id that occurs on several contigs stays with the first of them in the reference."""
    in_order = numbers.mask(numbers < 0).sort_values(kind="stable").index
    is_copy = contigs != contigs[in_order].groupby(genes[in_order]).transform("first").sort_index()
    renamed = genes.mask(is_copy, genes + "@" + contigs)
    copies = examples(renamed[is_copy].unique())
    caution = f"Gene ids occur on several contigs, and the copies were renamed: {copies}."
    return renamed, [caution] if is_copy.any() else []
