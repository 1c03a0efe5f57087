"""The kernels against the paper's equations, written out one site at a time."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize

from adaptrace.mk import model, variance
from adaptrace.mk.model import Data, Model, Rows
from adaptrace.mk.observations import from_sites
from adaptrace.mk.score_tests import score_test
from adaptrace.mk.search import flat_start, search
from adaptrace.mk.simulate import simulate_sites


def twin_by_gene(coefficients, features, functional, neutral):
    """Eqs 1-8, with the neutral rates linear in the features too."""

    def bernoulli(chance, events, sites):
        return events * math.log(chance) + (sites - events) * math.log(1 - chance)

    def jukes_cantor(distance):
        return 0.75 - 0.75 * math.exp(-4 / 3 * distance)

    values = []
    for x, (n, dn, pn), (m, ds, ps) in zip(features.T, functional.T, neutral.T, strict=True):
        log_omega, logit_func, log_d, logit_neut = coefficients @ [1, *x]
        p_func, p_neut = 1 / (1 + math.exp(-logit_func)), 1 / (1 + math.exp(-logit_neut))
        d_func = math.exp(log_omega) * math.exp(log_d) + p_func / p_neut * math.exp(log_d)
        values.append(
            bernoulli(p_func, pn, n)
            + bernoulli(jukes_cantor(d_func), dn, n)
            + bernoulli(p_neut, ps, m)
            + bernoulli(jukes_cantor(math.exp(log_d)), ds, m)
        )
    return np.array(values)


def random_problem(seed, n_genes=40, n_features=2):
    rng = np.random.default_rng(seed)
    features = rng.standard_normal((n_features, n_genes))
    functional, neutral = (
        np.array([sites, *(rng.binomial(sites, rate) for rate in rates)], float)
        for sites, rates in zip(
            rng.integers(50, 900, (2, n_genes)), [(0.05, 0.01), (0.1, 0.05)], strict=True
        )
    )
    units = np.arange(n_genes, dtype=np.int32)
    data = Data(
        Rows(features, functional, units),
        Rows(features, neutral, units),
        np.ones(n_features, bool),
        np.arange(n_genes),
    )
    fitted = Model.of(data, local=True)
    coefficients = flat_start(fitted) + rng.normal(0, 0.3, fitted.free.shape)
    return fitted, coefficients, lambda at: twin_by_gene(at, features, functional, neutral)


def derivative(function, at, step=1e-5):
    nudges = step * np.eye(at.size).reshape(-1, *at.shape)
    return np.array(
        [(function(at + nudge) - function(at - nudge)) / (2 * step) for nudge in nudges]
    )


@pytest.mark.parametrize(("n_genes", "n_features"), [(1, 0), (40, 1), (256, 2), (300, 3)])
def test_value_gradient_and_information(n_genes, n_features):
    fitted, coefficients, twin = random_problem(n_genes, n_genes, n_features)
    point = fitted.evaluate(coefficients)
    assert point.log_likelihood == pytest.approx(twin(coefficients).sum(), rel=1e-13)
    gradient = derivative(lambda at: twin(at).sum(), coefficients)
    np.testing.assert_allclose(point.gradient, gradient, rtol=1e-6, atol=1e-4)
    hessian = derivative(lambda at: fitted.evaluate(at).gradient, coefficients)
    np.testing.assert_allclose(point.information, -hessian, rtol=1e-6, atol=1e-5)


def test_clustered_variance_is_the_sum_of_squared_gene_scores():
    fitted, coefficients, twin = random_problem(1)
    scores = derivative(twin, coefficients)
    spread = variance.spread(fitted.data, coefficients, fitted.embed(np.eye(coefficients.size)))
    np.testing.assert_allclose(spread.sandwich, (scores**2).sum(axis=1), rtol=1e-6)


def test_expected_information_is_the_variance_of_the_score():
    fitted, coefficients, _ = random_problem(2)
    rows = (
        Rows(part.features, part.counts) for part in (fitted.data.functional, fitted.data.neutral)
    )
    independent = Model.of(
        Data(*rows, fitted.data.at_neutral_sites, fitted.data.clusters), local=True
    )
    directions = np.random.default_rng(0).standard_normal((5, coefficients.size))
    information = independent.evaluate(coefficients, expected=True).information
    variances = variance.spread(independent.data, coefficients, fitted.embed(directions)).sandwich
    np.testing.assert_allclose(
        variances, np.diag(directions @ information @ directions.T), rtol=1e-10
    )


@pytest.mark.parametrize("seed", range(3))
def test_search_is_no_worse_than_a_general_optimiser(seed):
    fitted, start, twin = random_problem(seed, n_features=1)
    plain = minimize(
        lambda values: -twin(values.reshape(start.shape)).sum() / 100, flat_start(fitted).ravel()
    )
    assert search(fitted, 2, 1)[0].point.log_likelihood >= -100 * plain.fun - 1e-6


@given(st.lists(st.floats(-1e4, 1e4), min_size=8, max_size=8))
def test_nothing_overflows(values):
    fitted, _, _ = random_problem(0, n_features=1)
    point = fitted.evaluate(np.reshape(values, (4, 2)))
    assert point.log_likelihood < 0
    assert all(np.isfinite(part).all() for part in point)


def test_thinned_search_ends_at_the_full_data_maximum(monkeypatch):
    rng = np.random.default_rng(3)
    sites, neutral = simulate_sites(
        400_000, np.array([0, 1, -0.2]), np.array([-7, 0.3, 0.2]), 0.4, rng
    )
    observations = from_sites(sites, neutral, "auto")

    def fit():
        data = observations.data(dict.fromkeys(range(len(observations.names)), "none"), 1)[0]
        fitted = Model.of(data, local=False)
        best = search(fitted, 2, 1)[0].point
        return data.thinned, best, score_test(fitted, [best.coefficients], 0, 2)

    thinned, quick, quick_test = fit()
    monkeypatch.setattr(model, "THINNED_ROWS", 10**9)
    whole, slow, slow_test = fit()
    assert (thinned is None, whole is None) == (False, True)
    assert quick.log_likelihood == pytest.approx(slow.log_likelihood, abs=1e-6)
    np.testing.assert_allclose(quick.coefficients, slow.coefficients, atol=1e-4)
    assert quick_test.z == pytest.approx(slow_test.z, rel=0.02)
    assert quick_test.null_log_likelihood == pytest.approx(slow_test.null_log_likelihood, abs=0.03)
