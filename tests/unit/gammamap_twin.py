"""gammaMap's equations as printed: dense matrices, 1F1, and sums over everything."""

from itertools import product

import numpy as np
from Bio.Data.CodonTable import unambiguous_dna_by_id
from scipy import linalg, special

GAMMAS = [-500, -100, -50, -10, -5, -1, 0, 1, 5, 10, 50, 100]
TRIPLETS = ["".join(bases) for bases in product("ACGT", repeat=3)]


class Twin:
    def __init__(self, theta, kappa, code=1):
        table = unambiguous_dna_by_id[code].forward_table
        self.codons = [codon for codon in TRIPLETS if codon in table]
        self.places = [TRIPLETS.index(codon) for codon in self.codons]
        self.same = np.array([[table[a] == table[b] for b in self.codons] for a in self.codons])
        rates = np.zeros(self.same.shape)
        for (i, a), (j, b) in product(enumerate(self.codons), repeat=2):
            changes = [{x, y} for x, y in zip(a, b, strict=True) if x != y]
            if len(changes) == 1:
                rates[i, j] = kappa if changes[0] in ({"A", "G"}, {"C", "T"}) else 1
        self.mutation = rates * theta / (3 * (2 + kappa))
        resolvent = linalg.inv(np.eye(len(rates)) - generator(self.mutation))
        self.thetas = resolvent / resolvent.diagonal()[:, None]
        np.fill_diagonal(self.thetas, 1e-6)

    def transitions(self, gamma, length):
        omega = gamma / -np.expm1(-gamma) if gamma else 1
        return linalg.expm(generator(self.mutation * np.where(self.same, 1, omega)) * length / 2)

    def sample(self, counts, gamma):
        """Equation 8 for each ancestor. `counts` has all 64 codons."""
        x = np.asarray(counts, float)[self.places]
        n, thetas = x.sum(), self.thetas
        if not n:
            return np.ones(len(x))
        whole, own = thetas.sum(axis=1), (thetas * self.same).sum(axis=1)
        log = special.gammaln(n + 1) - special.gammaln(x + 1).sum()
        log += (special.gammaln(x + thetas) - special.gammaln(thetas)).sum(axis=1)
        log += special.gammaln(whole) - special.gammaln(n + whole)
        copies = self.same @ x + own
        if gamma:
            after, before = (
                special.hyp1f1(copies, n + whole, -gamma),
                special.hyp1f1(own, whole, -gamma),
            )
            ratio = (1 - after) / (1 - before)
        else:
            ratio = copies / (n + whole) * whole / own
        return np.exp(log) * (x + 1e-6) * own / (1e-6 * copies) * ratio

    def emissions(self, counts, length):
        """(sites, codon at the branch's upper end, classes)."""
        moves = [self.transitions(gamma, length) for gamma in GAMMAS]
        return np.array(
            [
                [move @ self.sample(own, gamma) for move, gamma in zip(moves, GAMMAS, strict=True)]
                for own in counts
            ]
        ).transpose(0, 2, 1)


def generator(rates):
    return rates - np.diag(rates.sum(axis=1))


def class_prior(dfe, p, n_sites):
    """The chance of every assignment of classes to a few sites, by listing the windows."""
    dfe = np.asarray(dfe)
    viable, prior = dfe / dfe[1:].sum(), np.zeros((12,) * n_sites)
    for windows in product(range(1, 12), repeat=n_sites):
        chance = viable[windows[0]]
        for old, new in zip(windows, windows[1:], strict=False):  # noqa: RUF007
            chance *= p * viable[new] + (1 - p) * (old == new)
        for flags in product((0, 1), repeat=n_sites):
            weight = np.prod([1 - dfe[0] if flag else dfe[0] for flag in flags])
            prior[tuple(np.multiply(windows, flags))] += chance * weight
    return prior


def counts_of(text):
    """(sites, 64) from text like 'AAA:20,GAA:4;-'."""
    counts = np.zeros((text.count(";") + 1, 64), np.uint16)
    for site, sample in enumerate(text.split(";")):
        for entry in sample.split(",") if sample != "-" else ():
            counts[site, TRIPLETS.index(entry[:3])] = int(entry[4:])
    return counts
