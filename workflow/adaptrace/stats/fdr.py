"""False discovery rates."""

import numpy as np

from adaptrace.array_types import Floats


def q_values(p_values: Floats) -> Floats:
    """Benjamini and Hochberg's. A missing p-value is not counted as a test, and stays missing."""
    tested = np.flatnonzero(~np.isnan(p_values))
    order = tested[np.argsort(-p_values[tested], kind="stable")]
    adjusted = np.full(len(p_values), np.nan)
    ranks = np.arange(len(order), 0, -1)
    adjusted[order] = np.minimum.accumulate(p_values[order] * (len(order) / ranks))
    return adjusted
