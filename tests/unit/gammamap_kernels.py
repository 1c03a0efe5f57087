"""Likelihoods at given parameters, summed over every ancestor: the sampler's kernels, opened up."""

import numpy as np
from numba import njit

from adaptrace.formats.newick import one_tree
from adaptrace.gamma.arrays import Data, Work
from adaptrace.gamma.emissions import prepare, sample, transition
from adaptrace.gamma.model import N_CLASSES
from adaptrace.gamma.mutation import slot_for
from adaptrace.gamma.packing import pack, workspace
from adaptrace.gamma.study import Lineages, Locus, Study
from adaptrace.gamma.windows import forward, set_viable
from adaptrace.stats.simd import WIDTH, Floats, put_row


@njit(error_model="numpy")
def tables_of(
    data: Data, work: Work, tip: int, locus: int, theta: float, kappa: float, length: float
) -> tuple[Floats, Floats]:
    """The transitions (64, 64, classes), and the samples' likelihoods (sites, 64, classes)."""
    slot = slot_for(work.spectra, data.patterns.protein, data.sense, np.log(kappa))
    prepare(work.tables, work.spectra.values, tip, slot, np.log(theta), np.log(length))
    first, last = data.starts[locus], data.starts[locus + 1]
    moves, samples = np.zeros((WIDTH, WIDTH, N_CLASSES)), np.ones((last - first, WIDTH, N_CLASSES))
    for codon in data.sense:
        for other in data.sense:
            values = transition(work.tables, tip, len(data.sense), codon, other)
            put_row(moves, codon * WIDTH + other, values)
        for site in range(first, last):
            pattern = data.samples[tip, site, 0]
            if pattern >= 0:
                scaled = sample(data, work.tables, tip, site, codon)
                unscaled = (1 / data.patterns.scales[pattern]) * scaled
                put_row(samples, (site - first) * WIDTH + codon, unscaled)
    return moves, samples


@njit(error_model="numpy")
def over_windows(emissions: Floats, dfe: Floats, p: float) -> float:
    """The log likelihood of (sites, classes) emissions."""
    viable = np.empty(N_CLASSES)
    set_viable(dfe, viable)
    return float(forward(emissions, viable, dfe[0], p, np.empty((len(emissions) + 1, N_CLASSES))))


def study_of(*counts, code=1, tree=None):
    """One locus. Each argument is a lineage's (sites, 64) counts."""
    lineages = Lineages.of(list("abcdef")[: len(counts)], tree and one_tree(tree, "the tree"))
    return Study.of(lineages, [Locus("locus", np.array(counts))], code)


def tables(counts, theta, kappa, length=1.0, tabulated=False, code=1):
    """`tables_of` for one lineage's (sites, 64) counts, without checking them as a study's."""
    lineages, starts = Lineages.of(["a", "b"]), np.array([0, len(counts)])
    padding = np.zeros_like(counts)
    padding[:, 0] = 1
    data = pack(
        Study(lineages, ["locus"], starts, np.array([counts, padding]), code, None), tabulated
    )
    return tables_of(data, workspace(data), 0, 0, float(theta), float(kappa), float(length))


def locus_log_likelihood(counts, roots, theta, kappa, length, dfe, p, tabulated=False):
    moves, samples = tables(counts, theta, kappa, length, tabulated)
    emissions = np.ascontiguousarray((moves[roots] * samples).sum(axis=1))
    return over_windows(emissions, np.array(dfe, float), float(p))
