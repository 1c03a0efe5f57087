"""Find the stretches of an alignment in which a sequence is not homologous to the others.

Each codon is scored by how much likelier the others of its column are under homology than by
chance. Along each sequence, a hidden Markov model then tells sound stretches from foreign ones. A
gap or an insertion counts as foreign, so the mismatches that lean on one go with it. A selected
site among conserved ones is too little to open a stretch of its own, and stays.
"""

from functools import cache

import numpy as np
from Bio.Align import substitution_matrices
from numba import njit

from adaptrace.array_types import Floats, Mask
from adaptrace.genetics.codes import (
    BASES_OF_CODON,
    STOP,
    Bytes,
    amino_acids,
)
from adaptrace.orthologs.cds import NO_CODON

GAP = NO_CODON + 1

# How a homologous codon differs: not at all, silently, at one base, or as BLOSUM62 has it.
_SHARES = (0.45, 0.2, 0.2, 0.15)
SWITCH = 0.01  # the chance per codon that a stretch opens, or closes
FOREIGN_END = 0.3  # the chance that a sequence starts, or ends, in a foreign stretch
DOUBT = 0.1  # a codon is masked if it is foreign with more than this probability
_AT_INDEL = -20.0


@cache
def log_odds(code: int) -> Floats:
    """(66, 66), of homology against chance; 0 beside NO_CODON and GAP."""
    protein, blosum = amino_acids(code), substitution_matrices.load("BLOSUM62")  # in half bits
    sense = np.flatnonzero(protein != STOP)
    letters, bases = protein[sense].tobytes().decode(), BASES_OF_CODON[sense]
    kinds = (
        np.eye(len(sense)),
        np.equal.outer(protein[sense], protein[sense]),
        (bases[:, None] != bases).sum(axis=2) == 1,
        np.array([[2 ** (blosum[a][b] / 2) for a in letters] for b in letters]),
    )
    odds = sum(
        share * kind / kind.mean(axis=1, keepdims=True)
        for share, kind in zip(_SHARES, kinds, strict=True)
    )
    table = np.zeros((GAP + 1, GAP + 1))
    table[np.ix_(sense, sense)] = np.log((odds + np.transpose(odds)) / 2)
    return table


@njit(cache=True)
def foreign_probabilities(odds: Floats) -> Floats:
    """Forward and backward over each row of `odds` (sequences, columns), of sound to foreign."""
    n_rows, n_columns = odds.shape
    foreign = np.empty((n_rows, n_columns))
    for row in range(n_rows):
        before = FOREIGN_END
        for column in range(n_columns):
            foreign[row, column] = before / (before + (1 - before) * odds[row, column])
            before = SWITCH + (1 - 2 * SWITCH) * foreign[row, column]
        after = FOREIGN_END
        for column in range(n_columns - 1, -1, -1):
            own = foreign[row, column]
            foreign[row, column] = own * after / (own * after + (1 - own) * (1 - after))
            after = SWITCH + (1 - 2 * SWITCH) * after / (after + (1 - after) * odds[row, column])
    return foreign


def insertions(codons: Bytes) -> Mask:
    """The columns that most of the sequences which reach across them lack."""
    present = codons != GAP
    begun = np.logical_or.accumulate(present, axis=1)
    unfinished = np.logical_or.accumulate(present[:, ::-1], axis=1)[:, ::-1]
    filled = present.sum(axis=0)
    rare: Mask = (2 * filled < (begun & unfinished).sum(axis=0)) | (
        4 * filled < max(len(codons), 5)
    )
    return rare


def unreliable(codons: Bytes, code: int) -> Mask:
    """(sequences, columns), like `codons`. Gaps are never flagged."""
    table, n_columns = log_odds(code), codons.shape[1]
    places = np.arange(n_columns)
    counts = np.bincount((places * len(table) + codons).ravel(), minlength=n_columns * len(table))
    others = np.maximum((codons < NO_CODON).sum(axis=0) - 1, 1)
    scores = (
        (counts.reshape(n_columns, -1) @ table)[places, codons] - table[codons, codons]
    ) / others
    present = codons != GAP
    scores[present == insertions(codons)] = _AT_INDEL
    flags: Mask = present & (foreign_probabilities(np.exp(scores)) > DOUBT)
    return flags
