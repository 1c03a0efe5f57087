"""An alignment as codons, and the codon frequencies and rates that follow from it.

A symbol is three sets of bases, four bits each, so it can stand for any partly known codon. All 64
codons are states: a stop, or a codon of frequency zero, is one that nothing enters or leaves.
"""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from Bio.Data.IUPACData import ambiguous_dna_values
from numpy.typing import NDArray

from adaptrace.array_types import Floats, Integers, Mask
from adaptrace.codon.transitions import STATES
from adaptrace.genetics.codes import (
    BASES,
    BASES_OF_CODON,
    STOP,
    Bytes,
    amino_acids,
)
from adaptrace.genetics.neighbours import IS_TRANSITION, NEIGHBOURS

Symbols = NDArray[np.int16]

UNKNOWN = 0xFFF
_BASE_SETS = np.full(256, 0xF, np.int16)
for _letter, _bases in ambiguous_dna_values.items():
    _BASE_SETS[ord(_letter)] = sum(1 << BASES.index(base) for base in _bases)


def symbols_of(letters: Bytes) -> Symbols:
    """(sequences, codons) from upper-case letters. A gap is any base."""
    sets = _BASE_SETS[letters]
    return sets[:, 0::3] << 8 | sets[:, 1::3] << 4 | sets[:, 2::3]


def bases_allowed(symbols: NDArray[np.integer]) -> Mask:
    """(n, 3, 4) for n symbols."""
    bits = np.array([8, 4, 0])[:, None] + np.arange(4)
    allowed: Mask = (symbols[:, None, None] >> bits & 1).astype(bool)
    return allowed


@cache
def codons_allowed(code: int) -> Mask:
    """(4096, 64): the sense codons that each symbol allows. A stop allows none."""
    by_place = bases_allowed(np.arange(UNKNOWN + 1))[:, np.arange(3), BASES_OF_CODON]
    allowed: Mask = by_place.all(axis=2) & (amino_acids(code) != STOP)
    return allowed


@cache
def n_allowed(code: int) -> Integers:
    """(4096,)."""
    counts: Integers = codons_allowed(code).sum(axis=1)
    return counts


@cache
def _codon_sets(code: int) -> NDArray[np.uint64]:
    packed = np.packbits(codons_allowed(code), axis=1, bitorder="little")
    return np.ascontiguousarray(packed).view("<u8").ravel()


def _shares(counts: Floats, allowed: Mask) -> Floats:
    """Frequencies from counts of sets (n, states). As in codeml, a set is shared among its
    members by their current frequencies, for 20 rounds at most."""
    is_known = allowed.sum(axis=1) == 1
    known = counts[is_known] @ allowed[is_known]
    shares: Floats = known / max(known.sum(), 1.0)
    # A set none of whose members was seen would have no likelihood.
    unseen = ~is_known & (allowed @ shares == 0)
    shares += 1e-9 * allowed[unseen].any(axis=0)
    vague, vague_counts = allowed[~is_known].astype(float), counts[~is_known]
    for _ in range(20 if len(vague) else 0):
        previous = shares
        shares = (known + shares * (vague_counts / (vague @ shares) @ vague)) / counts.sum()
        if np.linalg.norm(shares - previous) < 1e-8:
            break
    return shares


def codon_frequencies(symbols: Symbols, kind: str, code: int) -> Floats:
    """(64,), counted from all sequences together."""
    tally = np.bincount(symbols.ravel())
    seen = np.flatnonzero(tally)
    counts, bases = tally[seen].astype(float), bases_allowed(seen)
    if kind == "F61":
        frequencies = _shares(counts, codons_allowed(code)[seen])
    elif kind == "F3x4":
        by_place = np.array([_shares(counts, bases[:, place]) for place in range(3)])
        frequencies = by_place[np.arange(3), BASES_OF_CODON].prod(axis=1)
    elif kind == "F1x4":
        frequencies = _shares(counts.repeat(3), bases.reshape(-1, 4))[BASES_OF_CODON].prod(axis=1)
    else:
        frequencies = np.ones(STATES)
    of_sense: Floats = frequencies * (amino_acids(code) != STOP)
    return of_sense / float(of_sense.sum())


@dataclass(frozen=True)
class Process:
    """The rate matrices of one gene: q_ij = pi_j, times kappa and omega where they apply."""

    frequencies: Floats
    code: int

    @cached_property
    def parts(self) -> Floats:
        """(2, 64, 10): the synonymous and nonsynonymous rates to `NEIGHBOURS`, for kappa 1."""
        protein = amino_acids(self.code)
        rates = self.frequencies[NEIGHBOURS] * (self.frequencies > 0)[:, None]
        rates[:, 0] = 0.0
        is_silent = protein[NEIGHBOURS] == protein[:, None]
        return np.array([rates * is_silent, rates * ~is_silent])

    @cached_property
    def flows(self) -> list[list[float]]:
        """The mean synonymous and nonsynonymous rates, each of transversions and transitions."""
        by_kind = np.array([~IS_TRANSITION, IS_TRANSITION]).T
        flows: list[list[float]] = (self.frequencies @ self.parts @ by_kind).tolist()
        return flows

    @cached_property
    def sets(self) -> NDArray[np.uint64]:
        """(4096,): the states that each symbol allows, as bits."""
        live = np.packbits(self.frequencies > 0, bitorder="little").view("<u8")
        sets: NDArray[np.uint64] = _codon_sets(self.code) & live
        return sets

    def joins(self, symbols: Symbols) -> Mask:
        """For each site, whether single changes through codons in use can link all that it has."""
        reach = np.eye(STATES)
        np.put_along_axis(reach, NEIGHBOURS[:, 1:], self.parts.sum(axis=0)[:, 1:] > 0, axis=1)
        groups = np.unique(np.linalg.matrix_power(reach, STATES)[self.frequencies > 0] > 0, axis=0)
        is_possible = (codons_allowed(self.code) @ groups.T)[symbols]
        return np.array(np.all(is_possible, axis=0).sum(axis=1) > 0)

    def rate(self, kappa: float, omega: float) -> float:
        """Substitutions per codon in a unit of unscaled length."""
        silent, replacing = self.flows
        return silent[0] + kappa * silent[1] + omega * (replacing[0] + kappa * replacing[1])
