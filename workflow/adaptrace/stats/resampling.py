"""Column totals over bootstrap samples and over permutations of rows.

A block of resamples is a matrix of weights, so one matrix product gives all their totals.
"""

from collections.abc import Iterator

import numpy as np
from numba import njit
from numpy.typing import NDArray

from adaptrace.array_types import Floats, Indices, Mask

Bits = NDArray[np.uint32]
_CELLS_PER_BLOCK = 1 << 19


def bootstrap_totals(rows: Floats, resamples: int, rng: np.random.Generator) -> Floats:
    """rows: (n, columns). Returns (resamples, columns): totals of n rows drawn with replacement."""
    totals = []
    for bits, weights in _blocks(resamples, len(rows), rng):
        _draw_with_replacement(bits, weights)
        totals.append(weights @ rows)
    return np.concatenate(totals)


def permuted_totals(
    rows: Floats,
    is_chosen: Mask,
    strata: Indices,
    resamples: int,
    rng: np.random.Generator,
) -> Floats:
    """(resamples, columns): totals of the chosen rows, with the choice shuffled in each stratum."""
    order = np.argsort(strata, kind="stable")
    rows, ends = rows[order], np.cumsum(np.bincount(strata))
    n_chosen = np.bincount(strata, is_chosen).astype(np.intp)
    totals = []
    for bits, weights in _blocks(resamples, len(rows), rng):
        _choose_in_strata(bits, ends, n_chosen, weights)
        totals.append(weights @ rows)
    return np.concatenate(totals)


def two_tailed_p(observed: float, permuted: Floats) -> float:
    """The observed labels count as one permutation, so p is never 0 (Phipson and Smyth 2010).

    Permutations without a statistic are left out: the test is conditional on there being one.
    """
    if not np.isfinite(observed):
        return np.nan
    sizes = np.abs(permuted[np.isfinite(permuted)])
    # Rounding must not break the tie with a permutation that repeats the observed labels.
    return float((1 + np.count_nonzero(sizes >= abs(observed) * (1 - 1e-9))) / (1 + len(sizes)))


def _blocks(resamples: int, n: int, rng: np.random.Generator) -> Iterator[tuple[Bits, Floats]]:
    """32 random bits for each row of each resample, and room for the weights."""
    size = max(16, _CELLS_PER_BLOCK // n)
    weights = np.empty((min(size, resamples), n))
    for start in range(0, resamples, size):
        count = min(size, resamples - start)
        bits = rng.bit_generator.random_raw(count * ((n + 1) // 2)).view(np.uint32)
        yield bits.reshape(count, -1), weights[:count]


@njit(cache=True, inline="always")
def _below(bits: np.uint32, limit: int) -> np.uint64:
    """Uniform on 0 .. limit - 1, to within limit / 2^32."""
    return (np.uint64(bits) * np.uint64(limit)) >> np.uint64(32)


@njit(cache=True)
def _draw_with_replacement(bits: Bits, weights: Floats) -> None:
    """bits: (resamples, at least n). Fills weights (resamples, n) with each row's draws."""
    n = weights.shape[1]
    for resample in range(len(weights)):
        own, draws = weights[resample], bits[resample]
        own[:] = 0.0
        for draw in range(n):
            own[_below(draws[draw], n)] += 1.0


@njit(cache=True)
def _choose_in_strata(bits: Bits, ends: Indices, n_chosen: Indices, weights: Floats) -> None:
    """Selection sampling: take each row with chance (still wanted) / (rows left in its stratum).

    Strata are runs of rows that stop at `ends`. Fills weights (resamples, n) with 0 and 1.
    """
    for resample in range(len(weights)):
        own, draws, start = weights[resample], bits[resample], 0
        for stratum in range(len(ends)):
            wanted, end = n_chosen[stratum], ends[stratum]
            for row in range(start, end):
                taken = np.int64(np.int64(_below(draws[row], end - row)) < wanted)
                own[row] = taken
                wanted -= taken
            start = end
