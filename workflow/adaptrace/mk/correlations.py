"""How the features go together. Apart from `design`, because scipy.stats is slow to import."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy.stats import kendalltau

from adaptrace.array_types import Floats

MAX_RANKED_ROWS = 50_000


def correlations(names: list[str], values: Floats, seed: int) -> pd.DataFrame:
    """Kendall's tau-b for each pair of features, over genes or over a sample of sites."""
    if values.shape[1] > MAX_RANKED_ROWS:
        values = values[
            :, np.random.default_rng(seed).choice(values.shape[1], MAX_RANKED_ROWS, replace=False)
        ]
    return pd.DataFrame(
        [
            (names[a], names[b], *kendalltau(values[a], values[b]), values.shape[1])
            for a, b in combinations(range(len(names)), 2)
        ],
        columns=["feature", "other_feature", "kendall_tau", "p_value", "n"],
    )
