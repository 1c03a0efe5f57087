"""Resampling, matching and the estimators of `mk_groups`, against plain twins."""

from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, special, stats

from adaptrace.formats.sites import COUNT_COLUMNS
from adaptrace.mk.groups.asymptotic import fit_asymptotes
from adaptrace.mk.groups.compare import compare, permutation_test
from adaptrace.mk.groups.estimators import rates, variances, with_products
from adaptrace.mk.groups.genes import Genes
from adaptrace.mk.groups.split import Groups
from adaptrace.stats.fisher import fisher_exact
from adaptrace.stats.matching import UNMATCHED, nearest_controls, propensity
from adaptrace.stats.resampling import bootstrap_totals, permuted_totals, two_tailed_p

X = np.arange(0.125, 0.9, 0.05)


def counts_of(n, seed=1):
    return 1.0 + np.random.default_rng(seed).poisson([900, 12, 4, 250, 15, 6], (n, 6))


def plain_rates(counts):
    n_func, dn, pn, n_neut, ds, ps = counts.sum(axis=0)
    omega_a = (dn / n_func) / (ds / n_neut) - (pn / n_func) / (ps / n_neut)
    return np.array([1 - ds * pn / (dn * ps), omega_a])


def plain_variances(counts):
    """The sum of each gene's squared influence, found by nudging its weight."""
    nudged = (counts * (1 + 1e-6 * one[:, None]) for one in np.eye(len(counts)))
    return sum(((plain_rates(own) - plain_rates(counts)) / 1e-6) ** 2 for own in nudged)


def test_rates_and_variances_equal_the_plain_ones():
    counts = counts_of(30)
    assert np.array(rates(counts.sum(axis=0))) == pytest.approx(plain_rates(counts))
    found = np.array(variances(with_products(counts).sum(axis=0)))
    assert found == pytest.approx(plain_variances(counts), rel=1e-4)


def test_a_zero_denominator_gives_no_estimate():
    assert np.isnan(rates(np.array([100.0, 5, 2, 50, 3, 0]))).all()
    alpha, omega_a = rates(np.array([100.0, 0, 2, 50, 3, 4]))
    assert np.isnan(alpha)
    assert omega_a == -0.25


def test_bootstrap_draws_are_multinomial():
    draws = bootstrap_totals(np.eye(7), 20_000, np.random.default_rng(1))
    assert (draws.sum(axis=1) == 7).all()
    assert draws.mean(axis=0) == pytest.approx(1, abs=0.03)
    assert np.cov(draws.T) == pytest.approx(np.eye(7) - 1 / 7, abs=0.04)


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 5)), min_size=1, max_size=40))
def test_permutations_keep_each_stratums_sizes(rows):
    is_chosen, strata = map(np.array, zip(*rows, strict=True))
    draws = permuted_totals(np.eye(len(rows)), is_chosen, strata, 20, np.random.default_rng(1))
    assert np.isin(draws, [0, 1]).all()
    for draw in draws:
        assert (np.bincount(strata, draw) == np.bincount(strata, is_chosen)).all()


def test_every_permutation_is_equally_likely():
    strata, is_chosen = np.array([0, 2, 0, 2, 0, 0, 2]), np.arange(7) < 3
    rng = np.random.default_rng(2)
    codes = permuted_totals(2.0 ** np.arange(7)[:, None], is_chosen, strata, 18_000, rng)
    times = np.unique(codes, return_counts=True)[1]
    assert len(times) == 6 * 3
    assert stats.chisquare(times).pvalue > 0.01


def test_p_is_never_zero_and_skips_undefined_permutations():
    assert two_tailed_p(9.0, np.array([1.0, -2.0, 3.0])) == 1 / 4
    assert two_tailed_p(2.0, np.array([1.0, -2.0, np.nan, np.inf])) == 2 / 3
    assert np.isnan(two_tailed_p(np.nan, np.ones(3)))


@pytest.mark.parametrize("test", ["studentized", "difference"])
@pytest.mark.parametrize(
    ("design", "strata"),
    [
        ("plain", [0] * 10),
        ("matched", [0, 1, 2, 3, 4] * 2),
        ("within", [0, 0, 0, 0, 1, 0, 1, 1, 1, 1]),
    ],
)
def test_p_values_equal_those_of_full_enumeration(test, design, strata):
    counts, strata, is_high = counts_of(10), np.array(strata), np.arange(10) < 5
    counts[is_high, 1] += 5
    share = np.array([is_high[strata == own].mean() for own in strata])[:, None]

    def statistic(chosen):
        own = np.isin(range(10), chosen)
        high, low = (counts * (1 - share))[own], (counts * share)[~own]
        spread = np.sqrt(plain_variances(high) + plain_variances(low))
        return abs(plain_rates(high) - plain_rates(low)) / (spread if test == "studentized" else 1)

    choices = [
        combinations(np.flatnonzero(strata == own), is_high[strata == own].sum())
        for own in set(strata)
    ]
    every = np.array([statistic(sum(parts, ())) for parts in product(*choices)])
    exact = (every >= statistic(range(5)) * (1 - 1e-6)).mean(axis=0)
    groups = Groups("a", design, np.arange(10), is_high, strata)
    found = permutation_test(groups, counts, 50_000, test, np.random.default_rng(3))
    assert found == pytest.approx(exact, abs=0.007)


def test_the_bootstrap_has_the_delta_methods_spread_and_keeps_pairs_together():
    counts = np.tile(counts_of(300), (2, 1))
    members = np.arange(600), np.arange(600) < 300
    genes = Genes(pd.DataFrame(counts, columns=COUNT_COLUMNS), pd.DataFrame())
    apart = compare(
        Groups("a", "plain", *members, np.zeros(600, int)), genes, 4000, "difference", 1
    )
    se = np.sqrt(plain_variances(counts[:300])[1])
    assert apart.draws["high"].omega_a.std() == pytest.approx(se, rel=0.05)
    assert apart.row["difference_upper"] == pytest.approx(1.96 * np.sqrt(2) * se, rel=0.08)
    paired = compare(
        Groups("a", "matched", *members, np.arange(600) % 300), genes, 400, "difference", 1
    )
    assert paired.row["difference_lower"] == paired.row["difference_upper"] == 0
    assert paired.row["p_value"] == 1


@given(st.lists(st.integers(0, 12) | st.integers(0, 3000), min_size=4, max_size=4))
def test_fisher_equals_scipy(table):
    expected = stats.fisher_exact(np.reshape(table, (2, 2))).pvalue
    assert fisher_exact([table])[0] == pytest.approx(expected, rel=1e-8, abs=1e-280)


SCORES = st.lists(st.integers(0, 64), min_size=1, max_size=25).map(lambda v: np.array(v) / 64)


@given(SCORES, SCORES, st.sampled_from([np.inf, 0.1, 0.0]))
def test_matching_equals_a_plain_search(treated, controls, caliper):
    free, expected = list(controls), {}
    for unit in sorted(range(len(treated)), key=lambda unit: -treated[unit]):
        nearest = min(((abs(score - treated[unit]), score) for score in free), default=None)
        if nearest and nearest[0] <= caliper:
            free.remove(nearest[1])
            expected[unit] = nearest[1]
    partners = nearest_controls(treated, controls, caliper)
    found = {unit: control for unit, control in enumerate(partners) if control != UNMATCHED}
    assert {unit: controls[control] for unit, control in found.items()} == expected
    assert len(set(found.values())) == len(found)


def test_propensity_is_the_logistic_maximum_at_any_scale():
    rng = np.random.default_rng(4)
    x = rng.standard_normal((300, 2))
    is_treated = rng.random(300) < special.expit(x @ [1.0, -0.5] - 1)

    def loss(b):
        return -stats.bernoulli.logpmf(is_treated, special.expit(b[0] + x @ b[1:])).sum()

    best = optimize.minimize(loss, np.zeros(3)).x
    awkward = np.column_stack([x * [1e6, 1e-6] + [1e9, 0], x[:, 0], np.ones(300)])
    expected = special.expit(best[0] + x @ best[1:])
    assert propensity(awkward, is_treated) == pytest.approx(expected, abs=1e-5)
    assert propensity(x, x[:, 0] > 0.3) is None


@given(st.floats(-0.5, 0.9), st.floats(-1, -0.1), st.floats(0.5, 25))
def test_an_exact_curve_is_recovered_even_with_an_empty_bin(a, b, c):
    alphas = a + b * np.exp(-c * X)
    alphas[7] = np.nan
    assert fit_asymptotes(X, alphas[None]).alpha[0] == pytest.approx(a + b * np.exp(-c), abs=1e-5)


def test_noisy_curves_equal_scipys_and_a_line_is_taken_where_it_is_as_good():
    def curve(x, a, b, c):
        return a + b * np.exp(-c * x)

    noisy = curve(X, 0.5, -0.8, 5) + np.random.default_rng(5).normal(0, 0.01, (20, len(X)))
    expected = [curve(1, *optimize.curve_fit(curve, X, y, [0.5, -1, 5])[0]) for y in noisy]
    assert fit_asymptotes(X, noisy).alpha == pytest.approx(expected, abs=1e-5)
    line, sparse = 0.1 + 0.2 * X + 0.01 * (-1) ** np.arange(len(X)), np.where(X < 0.3, X, np.nan)
    found = fit_asymptotes(X, np.array([line, sparse]))
    assert found.alpha[0] == pytest.approx(np.polyfit(X, line, 1).sum())
    assert np.isnan([found.c[0], found.alpha[1]]).all()
