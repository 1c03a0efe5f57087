"""Rough rates from Fitch parsimony, for the search to start from."""

from typing import NamedTuple

import numpy as np

from adaptrace.array_types import Floats, Integers
from adaptrace.codon.codons import UNKNOWN, Process, Symbols
from adaptrace.genetics.codes import Bytes, amino_acids
from adaptrace.genetics.trees import Tree
from adaptrace.stats.simd import kernel


class Guess(NamedTuple):
    kappa: float
    omega: float
    lengths: Floats  # substitutions per codon
    sites: Floats  # of each branch, those with data on both its sides; 0.5 for none
    changes: float


@kernel
def _count_changes(
    parents: Integers, tips: Integers, symbols: Symbols, protein: Bytes
) -> tuple[Floats, Floats, Floats]:
    """Each branch's changes and sites, and all changes by (is nonsynonymous, is a transition)."""
    n = len(parents)
    changes, sites, kinds = np.zeros(n), np.zeros(n), np.zeros((2, 2))
    sets, known, codons = np.empty(n, np.int64), np.empty(n, np.int64), np.empty(n, np.int64)
    for site in range(symbols.shape[1]):
        sets[:], known[:] = UNKNOWN, 0
        for tip, node in enumerate(tips):
            sets[node], known[node] = symbols[tip, site], symbols[tip, site] != UNKNOWN
        for node in range(n - 1):
            parent = parents[node]
            known[parent] += known[node]
            merged = sets[parent] & sets[node]
            for place in (0xF00, 0xF0, 0xF):
                merged |= 0 if merged & place else (sets[parent] | sets[node]) & place
            sets[parent] = merged
        for node in range(n - 1, -1, -1):
            codon = codons[parents[node]] if node < n - 1 else 0
            for place in range(3):
                allowed, old = sets[node] >> 4 * place & 15, codon >> 2 * place & 3
                new = old
                if not allowed >> old & 1 or node == n - 1:
                    new = (site + node) & 3  # ties fall every way in turn
                    while not allowed >> new & 1:
                        new = (new + 1) & 3
                before, codon = codon, codon ^ (old ^ new) << 2 * place
                if new != old and node < n - 1:
                    changes[node] += 1
                    kinds[int(protein[before] != protein[codon]), int(old ^ new == 2)] += 1
            codons[node] = codon
            sites[node] += 0 < known[node] < known[n - 1]
    return changes[:-1], sites[:-1], kinds


def first_guess(tree: Tree, symbols: Symbols, process: Process) -> Guess:
    changes, sites, kinds = _count_changes(
        np.array(tree.parents),
        np.array(list(tree.tips.values())),
        symbols,
        amino_acids(process.code),
    )
    sites, flows, kinds = np.maximum(sites, 0.5), np.array(process.flows) + 1e-9, kinds + 0.5
    kappa = omega = 1.0
    for _ in range(4):
        transversion, transition = kinds.sum(axis=0) / ([1, omega] @ flows)
        kappa = transition / transversion
        silent, replacing = kinds.sum(axis=1) / (flows @ [1, kappa])
        omega = replacing / silent
    differing = np.minimum(np.maximum(changes, 0.05) / sites, 1.2)
    # Changes pile up on few sites, so hidden ones are commoner than Jukes and Cantor's rule says.
    lengths = differing / (1 - differing / 1.8)
    return Guess(float(kappa), float(omega), lengths, sites, float(changes.sum()))
