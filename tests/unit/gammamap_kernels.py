"""Likelihoods at given parameters, summed over every ancestor: the sampler's kernels, opened up."""

import numpy as np
from numba import njit

from adaptrace.gammamap.arrays import Data, Work
from adaptrace.gammamap.emissions import prepare, sample, transition
from adaptrace.gammamap.model import N_CLASSES
from adaptrace.gammamap.mutation import slot_for
from adaptrace.gammamap.windows import forward, set_viable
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
            if (pattern := data.samples[tip, site, 0]) >= 0:
                values = (1 / data.patterns.scales[pattern]) * sample(
                    data, work.tables, tip, site, codon
                )
                put_row(samples, (site - first) * WIDTH + codon, values)
    return moves, samples


@njit(error_model="numpy")
def over_windows(emissions: Floats, dfe: Floats, p: float) -> float:
    """The log likelihood of (sites, classes) emissions."""
    viable = np.empty(N_CLASSES)
    set_viable(dfe, viable)
    return float(forward(emissions, viable, dfe[0], p, np.empty((len(emissions) + 1, N_CLASSES))))
