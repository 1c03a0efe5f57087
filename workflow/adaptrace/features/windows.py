"""Means over windows of the genome, from intervals that arrive a block at a time."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from adaptrace.array_types import Floats
from adaptrace.genetics.intervals import Keys, split_at_windows, window_starts


class Windows:
    def __init__(self, size: int) -> None:
        self.size = size
        self._parts: list[pd.DataFrame] = []

    def add(self, starts: Keys, ends: Keys, values: Floats) -> None:
        """Intervals with a value for each of their bases."""
        rows, starts, ends = split_at_windows(starts, ends, self.size)
        self.add_sums(starts, values[rows] * (ends - starts), ends - starts)

    def add_sums(self, places: Keys, totals: Floats | Keys, bases: Keys) -> None:
        """Totals over some bases of the windows that hold `places`."""
        sums = pd.DataFrame({"total": totals, "bases": bases})
        self._parts.append(sums.groupby(window_starts(places, self.size)).sum())

    def means_at(self, places: Keys, min_share: float = 0.0) -> NDArray[np.float32]:
        """NaN in a window where less than `min_share` of the bases have a value."""
        if not self._parts:
            return np.full(len(places), np.nan, np.float32)
        sums = pd.concat(self._parts).groupby(level=0).sum()
        sums = sums[sums["bases"] >= max(min_share * self.size, 1)]
        means = np.append(sums["total"] / sums["bases"], np.nan).astype(np.float32)
        return np.asarray(means[sums.index.get_indexer(window_starts(places, self.size))])
