"""The codon rate matrices (equations 10 and 11). All codons are equally common, so they are
symmetric, and one eigensystem for each kappa and class serves every theta and branch length."""

import numpy as np

from adaptrace.gamma.arrays import Spectra
from adaptrace.gamma.model import N_CLASSES, NEUTRAL, OMEGAS
from adaptrace.genetics.codes import Bytes
from adaptrace.genetics.neighbours import IS_TRANSITION, NEIGHBOURS
from adaptrace.stats.simd import WIDTH, Floats, Integers, aligned, callee, kernel

SYNONYMS, VALUES = WIDTH, 2 * WIDTH  # rows of `Spectra.neutral`
NEUTRAL_ROWS = VALUES + 1


def empty_spectra(slots: int) -> Spectra:
    return Spectra(
        np.full(slots, np.nan),
        np.zeros(slots, np.int64),
        aligned((slots, WIDTH, WIDTH, N_CLASSES)),
        aligned((slots, WIDTH, N_CLASSES)),
        aligned((slots, NEUTRAL_ROWS, WIDTH)),
    )


@kernel
def rate_matrix(protein: Bytes, sense: Integers, kappa: float, omega: float) -> Floats:
    """Q at theta 1, among the sense codons. A mutation to a stop is dropped, not redrawn."""
    rates = np.zeros((len(sense), len(sense)))
    for i, codon in enumerate(sense):
        for j, other in enumerate(sense):
            for step in range(1, NEIGHBOURS.shape[1]):
                if NEIGHBOURS[codon, step] == other:
                    rate = (kappa if IS_TRANSITION[step] else 1.0) / (6 * (2 + kappa))
                    rates[i, j] = rate * (1.0 if protein[other] == protein[codon] else omega)
                    rates[i, i] -= rates[i, j]
    return rates


@callee
def slot_for(spectra: Spectra, protein: Bytes, sense: Integers, log_kappa: float) -> int:
    """Where this kappa's eigensystems are. They replace those unused for longest."""
    slot, oldest, newest = -1, 0, 0
    for place, used in enumerate(spectra.last_used):
        slot = place if spectra.log_kappas[place] == log_kappa else slot
        oldest = place if used < spectra.last_used[oldest] else oldest
        newest = max(newest, used)
    if slot < 0:
        slot = oldest
        spectra.log_kappas[slot] = log_kappa
        _decompose(spectra, slot, protein, sense, np.exp(log_kappa))
    spectra.last_used[slot] = newest + 1
    return slot


@callee
def _decompose(spectra: Spectra, slot: int, protein: Bytes, sense: Integers, kappa: float) -> None:
    neutral = spectra.neutral[slot]
    neutral[:] = 0.0
    spectra.values[slot] = 0.0
    for kind in range(N_CLASSES):
        # In the three worst classes, replacements are rarer than rounding errors.
        if kind == 0 or OMEGAS[kind] > 1e-18:
            values, vectors = np.linalg.eigh(rate_matrix(protein, sense, kappa, OMEGAS[kind]))
        for k in range(len(sense)):
            spectra.values[slot, k, kind] = min(values[k], 0.0)
            for i, codon in enumerate(sense):
                spectra.vectors[slot, codon, k, kind] = vectors[i, k]
    for k in range(len(sense)):
        neutral[VALUES, k] = spectra.values[slot, k, NEUTRAL]
        for codon in sense:
            neutral[codon, k] = spectra.vectors[slot, codon, k, NEUTRAL]
    for codon in sense:
        for other in sense:
            if other != codon and protein[other] == protein[codon]:
                for k in range(WIDTH):
                    neutral[SYNONYMS + codon, k] += neutral[other, k]
