"""Bases, codons and NCBI genetic codes as small integer tables.

A base is 0-3 for A, C, G, T. A codon is 16 first + 4 second + third.
"""

from functools import cache
from itertools import product

import numpy as np
from Bio.Data.CodonTable import unambiguous_dna_by_id
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]

BASES = "ACGT"
NO_BASE = 4
STOP = ord("*")
CODE_IDS = frozenset(unambiguous_dna_by_id)
PLACE_VALUES = np.array([16, 4, 1], np.uint8)

# From a letter of either case to its base.
BASE_OF = np.full(256, NO_BASE, np.uint8)
BASE_OF[list((BASES + BASES.lower()).encode())] = [0, 1, 2, 3] * 2
LETTERS = np.frombuffer(BASES.encode(), np.uint8)  # from a base to its letter

BASES_OF_CODON = np.arange(64)[:, None] // PLACE_VALUES % 4  # (64, 3)
LETTERS_OF_CODON = LETTERS[BASES_OF_CODON]


@cache
def amino_acids(code: int) -> Bytes:
    """(64,): each codon's amino acid as a letter, or STOP."""
    table = unambiguous_dna_by_id[code].forward_table
    return np.array([ord(table.get("".join(c), "*")) for c in product(BASES, repeat=3)], np.uint8)


def with_base(codons: Bytes, places: NDArray[np.integer] | int, bases: Bytes | int) -> Bytes:
    """The codons with one base replaced."""
    value = PLACE_VALUES[places]
    changed: Bytes = codons - codons // value % 4 * value + np.asarray(bases, np.uint8) * value
    return changed


@cache
def degeneracy(code: int) -> Bytes:
    """(64, 3): how many bases give the same amino acid at each place; 0 if only this one does."""
    protein, codons = amino_acids(code), np.arange(64, dtype=np.uint8)
    same = np.array(
        [
            sum(protein[with_base(codons, place, base)] == protein for base in range(4))
            for place in range(3)
        ]
    ).T
    return np.ascontiguousarray(np.where(same == 1, 0, same), np.uint8)
