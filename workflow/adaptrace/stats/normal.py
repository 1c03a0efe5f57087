"""P-values and intervals from the normal distribution."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr

from adaptrace.array_types import Floats

Z_95 = 1.959964
SMALLEST_P_VALUE = 1e-300


def two_sided(z: ArrayLike) -> Floats:
    p_value: Floats = np.maximum(2.0 * ndtr(-np.abs(z)), SMALLEST_P_VALUE)
    return p_value
