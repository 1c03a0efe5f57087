"""One-sided tests of a positive association, within strata of rows that are alike."""

from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr, ndtri

from adaptrace.array_types import Floats, Indices, Mask
from adaptrace.stats.hypergeometric import overlap_chances
from adaptrace.stats.normal import SMALLEST_P_VALUE, Z_95, normal_scores

SMALLEST_STRATUM = 5
_NEWTON_STEPS = 10
_overlap_chances = cache(overlap_chances)  # small strata repeat their margins


def predicted(controls: Floats, marks: Mask, scores: Floats) -> Floats:
    """What smooth curves in the controls predict for each column of `marks` and of `scores`.

    Strata of these are far finer in the direction that confounds than strata of the controls.
    """
    z, pieces = normal_scores(controls), int(len(controls) ** (1 / 3) / 2)
    bends = [np.maximum(z - knot, 0) for knot in ndtri(np.arange(1, pieces) / pieces)]
    products = [one * other for one, other in combinations(z.T, 2)]
    basis = np.column_stack([np.ones(len(z)), z, z * z, *bends, *products])
    slopes = [_logistic_slopes(basis, own) for own in marks.T]
    slopes += list(np.linalg.lstsq(basis, normal_scores(scores))[0].T)
    # Rounding keeps rows with equal controls tied.
    return (basis @ np.column_stack(slopes)).round(9)


def _logistic_slopes(basis: Floats, marks: Mask) -> Floats:
    """A ridge keeps them finite where marks are few, and 0 where all rows are alike."""
    slopes, ridge = np.zeros(basis.shape[1]), np.diag([1e-3] + [1.0] * (basis.shape[1] - 1))
    for _ in range(_NEWTON_STEPS if 0 < marks.sum() < len(marks) else 0):
        p = expit(basis @ slopes)
        information = (basis.T * (p * (1 - p))) @ basis + ridge
        slopes += np.linalg.solve(information, basis.T @ (marks - p) - ridge @ slopes)
    return slopes


def stratify(controls: Floats) -> Indices:
    """Halve the rows at the median of each column in turn, until none can be halved again.

    Equal values stay together, so neither the rows' order nor a column's scale matters.
    """
    strata, before = np.zeros(len(controls), np.intp), -1
    while (count := strata.max()) > before:
        before = count
        for values in controls.T:
            sizes = np.bincount(strata)
            middle = values[np.lexsort((values, strata))][np.cumsum(sizes) - (sizes + 1) // 2]
            sides = np.array([values > middle[strata], values >= middle[strata]])
            upper = np.array([np.bincount(strata, side) for side in sides])
            smaller = np.minimum(upper, sizes - upper)
            is_upper = sides[smaller.argmax(axis=0)[strata], np.arange(len(values))]
            is_upper &= (smaller.max(axis=0) >= SMALLEST_STRATUM)[strata]
            strata = np.unique(2 * strata + is_upper, return_inverse=True)[1]
    return strata


class Overlap(NamedTuple):
    expected: float
    expected_low: int  # chance alone stays within these 95 times in 100, or more
    expected_high: int
    odds_ratio: float
    low: float
    high: float
    p_value: float  # NaN where the strata leave only one overlap possible


def overlap(first: Mask, second: Mask, strata: Indices) -> Overlap:
    """The exact test of the count of rows with both marks, given each stratum's margins."""
    cells = np.bincount(4 * strata + 2 * ~first + ~second, minlength=4 * (strata.max() + 1))
    a, b, c, d = cells.reshape(-1, 4).T
    n, chances = a + b + c + d, np.ones(1)
    for margins in np.column_stack([n, a + b, a + c]).tolist():
        if len(own := _overlap_chances(*margins)) > 1:
            chances = np.convolve(chances, own)
    least = np.maximum(a - d, 0).sum()
    low, high = (least + np.searchsorted(np.cumsum(chances), [0.025, 0.975])).tolist()
    p_value = np.clip(chances[a.sum() - least :].sum(), SMALLEST_P_VALUE, 1)
    return Overlap(
        float(((a + b) * (a + c) / n).sum()),
        low,
        high,
        *_common_odds_ratio(a * d / n, b * c / n, (a + d) / n),
        float(p_value) if len(chances) > 1 else np.nan,
    )


def _common_odds_ratio(r: Floats, s: Floats, p: Floats) -> tuple[float, float, float]:
    """Mantel and Haenszel's, with the 95% interval of Robins, Breslow and Greenland."""
    above, below, q = r.sum(), s.sum(), 1 - p
    if not (above and below):
        return np.nan, np.nan, np.nan
    variance = (p @ r / above**2 + (p @ s + q @ r) / (above * below) + q @ s / below**2) / 2
    factor = np.exp(Z_95 * np.sqrt(variance))
    return above / below, above / below / factor, above / below * factor


class RankCorrelation(NamedTuple):
    rho: float
    se: float  # under shuffling within strata
    p_value: float


def rank_correlation(first: Floats, second: Floats, strata: Indices) -> RankCorrelation:
    """Spearman's, of ranks less their stratum's mean. Its null variance is exact."""
    sizes = np.bincount(strata)
    x, y = (
        ranks - (np.bincount(strata, ranks) / sizes)[strata]
        for ranks in (pd.Series(values).rank().to_numpy() for values in (first, second))
    )
    spread = np.sqrt(
        (np.bincount(strata, x * x) * np.bincount(strata, y * y) / np.maximum(sizes - 1, 1)).sum()
    )
    if not spread:
        return RankCorrelation(np.nan, np.nan, np.nan)
    scale = np.sqrt((x @ x) * (y @ y))
    p_value = max(float(ndtr(-(x @ y) / spread)), SMALLEST_P_VALUE)
    return RankCorrelation(x @ y / scale, spread / scale, p_value)
