"""Fisher's exact test of many two-by-two tables at once."""

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from adaptrace.array_types import Floats, Integers
from adaptrace.stats.normal import SMALLEST_P_VALUE


def fisher_exact(tables: ArrayLike) -> Floats:
    """Two-sided p-values. tables: (n, 4), whole counts a, b, c, d of [[a, b], [c, d]]."""
    return np.clip(_p_values(np.ascontiguousarray(tables, np.int64)), SMALLEST_P_VALUE, 1.0)


@njit(cache=True)
def _p_values(tables: Integers) -> Floats:
    """The chance of all tables with the same margins that are no likelier than the observed."""
    p_values = np.empty(len(tables))
    for number in range(len(tables)):
        a, b, c, d = tables[number]
        # Weights are relative to the likeliest table, so that none overflows.
        mode = int((a + b + 1.0) * (a + c + 1.0) / (a + b + c + d + 2.0))
        lowest = max(0, a - d)
        weights = np.zeros(a + min(b, c) - lowest + 1)
        weights[mode - lowest] = 1.0
        for k in range(mode, a + min(b, c)):
            ratio = float(a + b - k) * (a + c - k) / ((k + 1.0) * (d - a + k + 1.0))
            weights[k + 1 - lowest] = weights[k - lowest] * ratio
        for k in range(mode, lowest, -1):
            ratio = float(k) * (d - a + k) / ((a + b - k + 1.0) * (a + c - k + 1.0))
            weights[k - 1 - lowest] = weights[k - lowest] * ratio
        no_likelier = weights <= weights[a - lowest] * (1 + 1e-7)
        p_values[number] = weights[no_likelier].sum() / weights.sum()
    return p_values
