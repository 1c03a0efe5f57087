"""How far two sets overlap by chance, without the slow import of scipy.stats."""

import numpy as np
from scipy.special import gammaln, softmax

from adaptrace.array_types import Floats, Integers
from adaptrace.stats.normal import SMALLEST_P_VALUE


def _chances(k: Integers, n: int, first: Integers | int, second: int) -> Floats:
    """The last axis of `k` has every possible overlap, and none above `second`."""
    # An impossible table has a negative cell, which finds the infinity at the end.
    log_factorials = np.append(gammaln(np.arange(n + 1) + 1), np.inf)
    cells = k, first - k, second - k, n - first - second + k
    chances: Floats = softmax(-sum(log_factorials[np.maximum(own, -1)] for own in cells), axis=-1)
    return chances


def overlap_chances(n: int, first: int, second: int) -> Floats:
    """The chance of each overlap of two sets among n items, from the least that is possible."""
    k = np.arange(max(0, first + second - n), min(first, second) + 1)
    return _chances(k, n, first, second)


def at_least(shared: Integers, n: int, sizes: Integers, other: int) -> Floats:
    """Fisher's one-sided p-values, for sets of `sizes` that share so many with one of `other`."""
    distinct, rows = np.unique(sizes, return_inverse=True)
    chances = _chances(np.arange(min(distinct[-1], other) + 1), n, distinct[:, None], other)
    tails = np.cumsum(chances[:, ::-1], axis=1)[:, ::-1]
    p_values: Floats = np.maximum(tails[rows, shared] / tails[rows, 0], SMALLEST_P_VALUE)
    return p_values
