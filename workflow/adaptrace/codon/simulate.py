"""Evolve codons along a tree, with an omega for each site on each branch."""

import numpy as np
from scipy.linalg import expm

from adaptrace.array_types import Floats
from adaptrace.codon.codons import Process
from adaptrace.codon.transitions import STATES
from adaptrace.genetics.codes import (
    LETTERS_OF_CODON,
    STOP,
    Bytes,
    amino_acids,
)
from adaptrace.genetics.neighbours import IS_TRANSITION, NEIGHBOURS
from adaptrace.genetics.trees import Tree


def even_process() -> Process:
    """The standard code, with all sense codons equally common."""
    is_sense = amino_acids(1) != STOP
    return Process(is_sense / is_sense.sum(), 1)


def balanced_tree(n_tips: int) -> Tree:
    """Unrooted, with tips t1, t2 and so on. Nodes are joined in pairs, the oldest first."""
    parents = (*(n_tips + node // 2 for node in range(2 * n_tips - 2)), -1)
    names = tuple(f"t{node + 1}" if node < n_tips else "" for node in range(len(parents)))
    rooted = Tree(parents, names, (np.nan,) * len(parents), ("",) * len(parents))
    return rooted.unrooted(names[:n_tips])[0]


def rate_matrix(process: Process, kappa: float, omega: float) -> Floats:
    """(64, 64), unscaled."""
    rates = (process.parts[0] + omega * process.parts[1]) * np.where(IS_TRANSITION, kappa, 1.0)
    rates[:, 0] = -rates.sum(axis=1)
    matrix = np.zeros((STATES, STATES))
    np.put_along_axis(matrix, NEIGHBOURS, rates, axis=1)
    return matrix


class Evolver:
    """`lengths` are unscaled, so the synonymous rate is the same whatever a site's omega."""

    def __init__(self, tree: Tree, lengths: Floats, process: Process, kappa: float) -> None:
        self.tree, self.lengths, self.process, self.kappa = tree, lengths, process, kappa
        self._tables: dict[tuple[float, float], Floats] = {}

    def _cumulative(self, omega: float, length: float) -> Floats:
        if (omega, length) not in self._tables:
            matrix = expm(rate_matrix(self.process, self.kappa, omega) * length)
            sums = np.cumsum(np.maximum(matrix, 0.0) * (self.process.frequencies > 0), axis=1)
            self._tables[omega, length] = sums / np.maximum(sums[:, -1:], 1e-300)
        return self._tables[omega, length]

    def evolve(self, omegas: Floats, rng: np.random.Generator) -> Bytes:
        """Letters (tips, 3 sites) from `omegas` (branches, sites)."""
        tree, n_sites = self.tree, omegas.shape[1]
        codons = np.empty((len(tree.parents), n_sites), np.int64)
        codons[-1] = rng.choice(STATES, n_sites, p=self.process.frequencies)
        for branch in reversed(range(tree.n_branches)):
            draws = rng.random((n_sites, 1))
            for omega in np.unique(omegas[branch]).tolist():
                sites = omegas[branch] == omega
                table = self._cumulative(omega, self.lengths[branch])
                above = codons[tree.parents[branch], sites]
                codons[branch, sites] = (table[above] <= draws[sites]).sum(axis=1)
        letters: Bytes = LETTERS_OF_CODON[codons[list(tree.tips.values())]].reshape(
            len(tree.tips), -1
        )
        return letters
