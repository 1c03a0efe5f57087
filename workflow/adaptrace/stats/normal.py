"""P-values, intervals and scores from the normal distribution."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import chdtrc, ndtr, ndtri

from adaptrace.array_types import Floats

Z_95 = 1.959964
SMALLEST_P_VALUE = 1e-300


def two_sided(z: ArrayLike) -> Floats:
    p_value: Floats = np.maximum(2.0 * ndtr(-np.abs(z)), SMALLEST_P_VALUE)
    return p_value


def chi_square_p(degrees: ArrayLike, statistics: ArrayLike) -> Floats:
    p_values: Floats = np.maximum(chdtrc(degrees, statistics), SMALLEST_P_VALUE)
    return p_values


def normal_scores(columns: Floats) -> Floats:
    """Each column's ranks as normal quantiles."""
    scores: Floats = ndtri(pd.DataFrame(columns).rank().to_numpy() / (len(columns) + 1))
    return scores
