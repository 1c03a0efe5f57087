"""The tests within strata, against enumeration and scipy."""

from itertools import permutations, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from adaptrace.stats.hypergeometric import at_least
from adaptrace.stats.strata import SMALLEST_STRATUM, overlap, rank_correlation, stratify

STRATA = np.array([0, 0, 0, 0, 1, 1, 1, 1, 2])


def shuffles(values):
    parts = (permutations(values[own == STRATA]) for own in np.unique(STRATA))
    return np.array([np.concatenate(order) for order in product(*parts)])


@given(st.integers(1, 400), st.integers(1, 3), st.integers(1, 50), st.integers(0, 99))
def test_strata_keep_ties_together_in_any_order_and_scale(n, width, levels, seed):
    rng = np.random.default_rng(seed)
    controls, order = rng.integers(0, levels, (n, width)).astype(float), rng.permutation(n)
    strata = stratify(controls)
    assert np.bincount(strata).min() >= min(n, SMALLEST_STRATUM)
    assert pd.Series(strata).groupby(list(controls.T)).nunique().max() == 1
    assert (stratify(np.exp(controls[order])) == strata[order]).all()


def test_strata_without_ties_are_as_small_as_allowed():
    sizes = np.bincount(stratify(np.random.default_rng(1).random((1234, 2))))
    assert sizes.max() < 2 * SMALLEST_STRATUM


@pytest.mark.parametrize("seed", range(8))
def test_overlap_equals_that_of_all_shuffles(seed):
    first, second = np.random.default_rng(seed).random((2, len(STRATA))) < 0.5
    counts, found = (shuffles(first) & second).sum(axis=1), overlap(first, second, STRATA)
    assert found.expected == pytest.approx(counts.mean())
    assert np.mean((counts >= found.expected_low) & (counts <= found.expected_high)) >= 0.95
    exact = np.mean(counts >= (first & second).sum()) if np.ptp(counts) else np.nan
    assert found.p_value == pytest.approx(exact, nan_ok=True)


def test_one_stratum_gives_fishers_test_and_woolfs_interval():
    first, second = (
        np.repeat(marks, [30, 70, 400, 19500]) for marks in ([1, 1, 0, 0], [1, 0, 1, 0])
    )
    found = overlap(first == 1, second == 1, 0 * first)
    ratio, p_value = stats.fisher_exact([[30, 70], [400, 19500]], "greater")
    factor = np.exp(1.959964 * np.sqrt(1 / 30 + 1 / 70 + 1 / 400 + 1 / 19500))
    assert found[3:] == pytest.approx(
        (ratio, ratio / factor, ratio * factor, p_value), abs=0, rel=1e-6
    )


def test_rank_correlation_has_the_variance_of_all_shuffles():
    x, y = np.random.default_rng(2).integers(0, 5, (2, len(STRATA))).astype(float)
    shuffled = [rank_correlation(own, y, STRATA).rho for own in shuffles(x)]
    assert np.mean(shuffled) == pytest.approx(0, abs=1e-12)
    assert np.std(shuffled) == pytest.approx(rank_correlation(x, y, STRATA).se)
    assert rank_correlation(x, y, 0 * STRATA).rho == pytest.approx(stats.spearmanr(x, y).statistic)
    assert np.isnan(rank_correlation(0 * x, y, STRATA).p_value)


@pytest.mark.parametrize(
    ("n", "sizes", "other"),
    [(1, [0, 1], 1), (9, [9, 2], 4), (9, [3], 0), (30, [20, 3, 30], 25), (20_000, [5, 300], 4_000)],
)
def test_the_tail_of_an_overlap_is_hypergeometric(n, sizes, other):
    sizes, shared = np.transpose(
        [(size, k) for size in sizes for k in range(max(0, size + other - n), min(size, other) + 1)]
    )
    expected = stats.hypergeom.sf(shared - 1, n, sizes, other)
    np.testing.assert_allclose(at_least(shared, n, sizes, other), expected, rtol=1e-9)
