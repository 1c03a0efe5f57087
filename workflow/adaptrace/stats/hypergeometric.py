"""How far two sets overlap by chance, without the slow import of scipy.stats."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln, softmax

from adaptrace.array_types import Floats


def overlap_chances(n: int, first: int, second: int) -> Floats:
    """The chance of each overlap of two sets among n items, from the least that is possible."""
    k = np.arange(max(0, first + second - n), min(first, second) + 1)
    cells = np.array([k, first - k, second - k, n - first - second + k])
    chances: Floats = softmax(-gammaln(cells + 1).sum(axis=0))
    return chances


def at_least(shared: ArrayLike, n: int, first: int, second: int) -> Floats:
    """Fisher's one-sided p-value for each of the overlaps `shared`, which must be possible."""
    tails = np.cumsum(overlap_chances(n, first, second)[::-1])[::-1]
    p_values: Floats = tails[np.subtract(shared, max(0, first + second - n))] / tails[0]
    return p_values
