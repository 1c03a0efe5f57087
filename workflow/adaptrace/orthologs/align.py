"""From one group's genes to its codon alignment: choose copies, align as protein, and mask."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from operator import attrgetter
from typing import BinaryIO, NamedTuple

import numpy as np
import pandas as pd
import pyfamsa

from adaptrace.array_types import Mask
from adaptrace.genetics.codes import STOP, Bytes, amino_acids
from adaptrace.orthologs.cds import codons_of, translated
from adaptrace.orthologs.masking import GAP, insertions, unreliable
from adaptrace.orthologs.settings import Settings

_WORD = 4  # amino acids, for comparing paralogs
_GROUPS_PER_MESSAGE = 200

log = logging.getLogger(__name__)


class Member(NamedTuple):
    row: int  # of the plan's genes
    species: str
    transcript: str
    status: str
    bases: bytes  # none if its species has only counts


@dataclass
class Group:
    name: str
    status: str = "ok"
    fasta: str = ""
    columns: int = 0
    dropped: dict[int, str] = field(default_factory=dict)  # the new status of some rows
    masked: list[tuple[int, ...]] = field(default_factory=list)  # row, first and last codon

    def keep(self, members: list[Member], kept: list[Member], reason: str) -> list[Member]:
        rows = {member.row for member in kept}
        self.dropped |= {member.row: reason for member in members if member.row not in rows}
        return kept

    def skip(self, members: list[Member], status: str) -> "Group":
        self.keep(members, [], "group_skipped")
        self.status = status
        return self


def align_groups(genes: pd.DataFrame, spool: BinaryIO, settings: Settings) -> Iterator[Group]:
    n_groups, by_group = genes["orthogroup"].nunique(), attrgetter("orthogroup")
    for number, (name, rows) in enumerate(groupby(genes.itertuples(), by_group)):
        if number % _GROUPS_PER_MESSAGE == 0:
            log.info("Aligning group %d of %d", number + 1, n_groups)
        members = []
        for row in rows:
            spool.seek(row.offset)
            bases = spool.read(3 * row.codons * (row.status == "ok"))
            members.append(Member(row.Index, row.species, row.transcript, row.status, bases))
        yield align_group(name, members, settings)


def align_group(name: str, listed: list[Member], settings: Settings) -> Group:
    group, copies = Group(name), defaultdict(list)
    for member in listed:
        if member.species and member.status not in ("same_gene", "no_files"):
            copies[member.species].append(member)
    members = [member for member in listed if member.status == "ok"]
    if settings.paralogs == "drop_group" and any(len(own) > 1 for own in copies.values()):
        return group.skip(members, "paralogs")
    members = group.keep(members, _one_per_species(list(copies.values()), settings), "paralog")
    if len(members) < settings.min_species:
        return group.skip(members, "too_few_species")
    unsequenced = [member for member in members if not member.bases]
    members = [member for member in members if member.bases]
    while len(members) >= settings.min_species:
        try:
            codons = aligned_codons([member.bases for member in members], settings.genetic_code)
        except (RuntimeError, MemoryError) as error:
            log.warning("%s could not be aligned: %s", name, error)
            return group.skip(members + unsequenced, "alignment_failed")
        flags = unreliable(codons, settings.genetic_code) & settings.mask
        shared = (codons != GAP) & ~insertions(codons)
        is_alien = (flags & shared).sum(axis=1) > settings.max_masked * shared.sum(axis=1)
        if not is_alien.any():
            return _finished(group, members, codons, flags, settings.genetic_code)
        kept = [member for member, alien in zip(members, is_alien, strict=True) if not alien]
        members = group.keep(members, kept, "unalignable")
    if len(members + unsequenced) < settings.min_species:
        return group.skip(members + unsequenced, "too_few_species")
    group.status = "counts_only"
    return group


def _one_per_species(copies: list[list[Member]], settings: Settings) -> list[Member]:
    """A copy that is broken or not found still makes its species one with paralogs."""
    single = [own[0] for own in copies if len(own) == 1 and own[0].status == "ok"]
    choices = [[copy for copy in own if copy.bases] for own in copies if len(own) > 1]
    choices = [own for own in choices if own and settings.paralogs != "drop_species"]
    chosen = [max(own, key=lambda copy: len(copy.bases)) for own in choices]
    if chosen and settings.paralogs == "closest":
        # Where every species has several, one reference keeps the choices on one side of the split.
        references = [member for member in single if member.bases] or chosen[:1]
        words = [_words(member, settings) for member in references]

        def likeness(copy: Member) -> float:
            own = _words(copy, settings)
            return sum(len(own & other) / len(own | other) for other in words)

        chosen = [max(own, key=likeness) for own in choices]
    return sorted(single + chosen)


def _words(member: Member, settings: Settings) -> set[bytes]:
    protein = translated(codons_of(member.bases), settings.genetic_code)
    return {protein[start : start + _WORD] for start in range(len(protein) - _WORD + 1)}


def aligned_codons(sequences: list[bytes], code: int) -> Bytes:
    """(sequences, columns): codons, NO_CODON and GAP."""
    codons = [codons_of(bases) for bases in sequences]
    proteins = [
        pyfamsa.Sequence(b"%d" % row, translated(own, code).replace(b"*", b"X"))
        for row, own in enumerate(codons)
    ]
    # FAMSA's refinement gives the same proteins another alignment from one call to the next.
    aligner = pyfamsa.Aligner(threads=1, refine=False)
    found = {int(own.id): own.sequence for own in aligner.align(proteins)}
    letters = np.array([np.frombuffer(found[row], np.uint8) for row in range(len(codons))])
    aligned = np.full(letters.shape, GAP, np.uint8)
    aligned[letters != ord("-")] = np.concatenate(codons)
    return aligned


def _finished(group: Group, members: list[Member], codons: Bytes, flags: Mask, code: int) -> Group:
    """Masked codons keep their places, so that a site's position is that in its own CDS."""
    present = codons != GAP
    flags = flags | np.isin(codons, np.flatnonzero(amino_acids(code) == STOP))
    letters = np.full((*codons.shape, 3), ord("-"), np.uint8)
    bases = b"".join(member.bases for member in members)
    letters[present] = np.frombuffer(bases, np.uint8).reshape(-1, 3)
    letters[flags] = ord("N")
    for member, row, own, is_there in zip(members, letters, flags, present, strict=True):
        group.fasta += f">{member.species} {member.transcript}\n{row.tobytes().decode()}\n"
        edges = np.flatnonzero(np.diff(own[is_there], prepend=False, append=False)).reshape(-1, 2)
        group.masked += [(member.row, start + 1, end) for start, end in edges.tolist()]
    group.columns = codons.shape[1]
    return group
