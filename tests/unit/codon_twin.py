"""The codon likelihood written plainly, from text, sharing nothing with the engine."""

from functools import cache
from itertools import product

import numpy as np
from Bio.Data.CodonTable import unambiguous_dna_by_id
from Bio.Data.IUPACData import ambiguous_dna_values
from scipy.linalg import expm
from scipy.special import logsumexp

CODONS = ["".join(bases) for bases in product("ACGT", repeat=3)]


@cache
def _neighbours(code):
    protein = unambiguous_dna_by_id[code].forward_table
    found = []
    for i, j in product(range(64), repeat=2):
        changes = [a + b for a, b in zip(CODONS[i], CODONS[j], strict=True) if a != b]
        if len(changes) == 1 and CODONS[i] in protein and CODONS[j] in protein:
            is_transition = changes[0] in ("AG", "GA", "CT", "TC")
            found.append((i, j, is_transition, protein[CODONS[i]] != protein[CODONS[j]]))
    return found


def rate_matrix(frequencies, kappa, omega, code=1):
    rates = np.zeros((64, 64))
    for i, j, is_transition, replaces in _neighbours(code):
        rates[i, j] = frequencies[j] * (kappa if is_transition else 1) * (omega if replaces else 1)
    return rates - np.diag(rates.sum(axis=1))


@cache
def tip_vector(codon):
    sets = [ambiguous_dna_values.get(letter, "ACGT") for letter in codon]
    return [float(all(base in own for base, own in zip(c, sets, strict=True))) for c in CODONS]


def class_lnl(tree, sequences, frequencies, matrices):
    """Each site's lnL, given a transition matrix for each branch and a sequence for each tip."""
    below, scale = {}, 0.0
    for node, children in enumerate(tree.children):
        if not children:
            text = sequences[tree.names[node]]
            below[node] = np.array([tip_vector(text[i : i + 3]) for i in range(0, len(text), 3)])
            continue
        below[node] = 1.0
        for child in children:
            below[node] = below[node] * (below.pop(child) @ matrices[child].T) * (frequencies > 0)
            top = below[node].max(axis=1, keepdims=True)
            below[node], scale = below[node] / top, scale + np.log(top[:, 0])
    return np.log(below[tree.root] @ frequencies) + scale


def site_lnl(tree, sequences, frequencies, kappa, lengths, foreground, pairs, code=1):
    """(classes, sites) for unscaled lengths, and a background and a foreground omega per class."""

    @cache
    def matrix(omega, length):
        return expm(rate_matrix(frequencies, kappa, omega, code) * length)

    return np.array(
        [
            class_lnl(
                tree,
                sequences,
                frequencies,
                [matrix(pair[int(branch in foreground)], t) for branch, t in enumerate(lengths)],
            )
            for pair in pairs
        ]
    )


def mixture_lnl(by_class, proportions):
    return logsumexp(by_class, axis=0, b=np.array(proportions)[:, None])
