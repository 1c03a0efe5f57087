"""Pruning against dense matrices, and the search against a slow one."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize

from adaptrace.expression.fit import brownian_and_ou, several_optima, with_species_error
from adaptrace.expression.likelihood import Likelihood, Model, padded, summarised
from adaptrace.expression.phylogeny import Phylogeny
from adaptrace.expression.simulate import evolve, observe
from adaptrace.expression.statistics import statistics_of, variance_fits
from adaptrace.stats.curves import fit_curves
from tests.unit.codon_data import random_tree, tree_of
from tests.unit.expression_data import TREE, covariance, dense_fit, weights


def unit_height(tree):
    """In the engine's order and its unit of time."""
    phylogeny = Phylogeny.of(tree, tree.tips)
    tree = replace(phylogeny.tree, lengths=tuple(phylogeny.lengths))
    return Phylogeny.of(tree, tree.tips)


FLIES = unit_height(tree_of(TREE))
MARKED = np.isin(np.arange(17), FLIES.tree.clade(FLIES.tree.marks.index("1"))).astype(np.int64)


def block_of(species, values, n_species):
    counts = np.bincount(species, minlength=n_species).astype(float)
    means = np.bincount(species, values, n_species) / np.maximum(counts, 1)
    squares = np.bincount(species, (values - means[species]) ** 2, n_species)
    return summarised(means[:, None], counts[:, None], squares[:, None]).take(
        padded(np.zeros(1, int))
    )


@settings(max_examples=60)
@given(st.integers(0, 10**6), st.sampled_from([5, 12, 150]), st.booleans())
def test_any_tree_painting_and_missing_data_equal_the_dense_likelihood(
    seed, n_species, random_root
):
    rng = np.random.default_rng(seed)
    tree = random_tree(rng, n_species, widest=4)
    lengths = rng.exponential(1, len(tree.parents)) * (rng.random(len(tree.parents)) > 0.1)
    phylogeny = unit_height(replace(tree, lengths=(lengths[0] + 1e-3, *lengths[1:])))
    regimes = np.unique([*rng.integers(3, size=phylogeny.tree.root), 0], return_inverse=True)[1]
    species = np.repeat(
        np.arange(n_species), [2] * 4 + rng.integers(4, size=n_species - 4).tolist()
    )
    values = rng.normal(100, 3, len(species))
    alpha, nugget, share = 10 ** rng.uniform([-2, -3, -1], [1, 1, 0])[:, None]
    likelihood = Likelihood(
        Model(phylogeny, regimes, random_root), block_of(species, values, n_species)
    )
    gamma, tau = (own[0] for own in likelihood.noise(alpha, nugget, share))
    lnl, sigma2, optima = dense_fit(
        phylogeny.tree, species, values, alpha[0], gamma, regimes, tau, random_root
    )
    assert likelihood(alpha, nugget, share)[0, 0] == pytest.approx(lnl, abs=1e-5)
    ours = likelihood.profiled(alpha, nugget, share)
    assert ours[0][0] == pytest.approx(sigma2, rel=1e-5)
    plain = weights(phylogeny.tree, alpha[0], regimes)
    np.testing.assert_allclose(likelihood.model.weights(alpha)[..., 0].T, plain, atol=1e-12)
    np.testing.assert_allclose(
        (plain @ ours[1][:, 0])[species], (plain @ optima)[species], atol=1e-3
    )


def slow_maximum(lnl, *ranges):
    points = np.stack(np.meshgrid(*ranges), axis=-1).reshape(-1, len(ranges))
    bounds = [(own.min() - 2, own.max()) for own in ranges]
    starts = sorted(points, key=lambda x: -lnl(*x))[:2]
    return max(
        -minimize(lambda x: -lnl(*x), x, method="Nelder-Mead", bounds=bounds).fun for x in starts
    )


@pytest.mark.parametrize(
    ("alpha", "within", "error"), [(0, 0.01, 0), (5, 0.3, 0), (100, 0.05, 0), (0, 0.02, 0.3)]
)
def test_every_fit_reaches_the_maximum_of_the_dense_likelihood(alpha, within, error):
    rng, species = (
        np.random.default_rng(alpha),
        np.repeat(np.arange(9), [3, 3, 1, 2, 4, 4, 0, 2, 3]),
    )
    means = evolve(FLIES, np.array([alpha * 1.0]), rng)[:, 0] + rng.normal(0, np.sqrt(error), 9)
    values = rng.normal(means[species], np.sqrt(within))
    genes, model = block_of(species, values, 9), Model.one_optimum(FLIES)
    plain = brownian_and_ou(model, genes)

    def dense(log_alpha, log_noise, error=0.0, regimes=None):
        alpha = np.exp(log_alpha)
        scale = -np.expm1(-2 * alpha) / (2 * alpha)
        return dense_fit(
            FLIES.tree, species, values, alpha, scale * np.exp(log_noise), regimes, scale * error
        )[0]

    alphas, noises = np.linspace(-8, 7, 9), np.linspace(-7, 8, 6)
    errors = np.linspace(-6, np.log(0.2), 3)
    found = {
        "bm": (plain[0].lnl, slow_maximum(lambda h: dense(-20, h), noises)),
        "ou": (plain[1].lnl, slow_maximum(dense, alphas, noises)),
        "two": (
            several_optima(Model(FLIES, MARKED), genes, plain[1]).lnl,
            slow_maximum(lambda a, h: dense(a, h, regimes=MARKED), alphas, noises),
        ),
        "bm with error": (
            with_species_error(model, genes, plain, 0.2)[0],
            slow_maximum(lambda h, e: dense(-20, h, np.exp(e)), noises, errors),
        ),
        "ou with error": (
            with_species_error(model, genes, plain, 0.2)[1],
            slow_maximum(lambda a, h, e: dense(a, h, np.exp(e)), alphas, noises, errors),
        ),
        "bm with any error": (
            with_species_error(model, genes, plain, np.inf)[0],
            slow_maximum(lambda h, e: dense(-20, h, np.exp(e)), noises, np.linspace(-6, 9, 6)),
        ),
    }
    for name, (ours, slow) in found.items():
        assert -0.005 < ours[0] - slow < 0.05, name


def test_bedford_and_hartls_fits_equal_the_stationary_gaussian():
    values = np.array([0.3, 0.1, 0.5, -0.2, 0.9, 0.85, 0.2, -0.4, -0.3])
    genes = block_of(np.arange(9), values, 9)
    neutral, free, variance = variance_fits(Model.one_optimum(FLIES, True), genes)

    def dense(log_alpha, log_variance=0.0):
        whole = (
            covariance(FLIES.tree, np.exp(log_alpha), True) * 2 * np.exp(log_alpha + log_variance)
        )
        inverse = np.linalg.inv(whole)
        centred = values - (inverse @ values).sum() / inverse.sum()
        return -(centred @ inverse @ centred + np.linalg.slogdet(2 * np.pi * whole)[1]) / 2

    alphas = np.linspace(-5, 7, 13)
    assert neutral.lnl[0] == pytest.approx(slow_maximum(dense, alphas), abs=1e-3)
    assert free.lnl[0] == pytest.approx(
        slow_maximum(dense, alphas, np.linspace(-4, 2, 7)), abs=1e-3
    )
    assert dense(np.log(free.alpha[0]), np.log(variance[0])) == pytest.approx(free.lnl[0], abs=1e-4)


@pytest.mark.parametrize(("alpha", "random_root"), [(0, False), (3, False), (3, True)])
def test_the_simulator_has_the_models_covariance(alpha, random_root):
    rng, n = np.random.default_rng(1), 100_000
    genes = observe(
        evolve(FLIES, np.full(n, alpha * 1.0), rng, random_root),
        np.full((9, n), 4.0),
        0.4,
        0.2,
        rng,
    )
    scale = (
        1 if not alpha else 1 / (2 * alpha) if random_root else -np.expm1(-2 * alpha) / (2 * alpha)
    )
    expected = covariance(FLIES.tree, alpha, random_root) / scale + 0.3 * np.eye(9)
    np.testing.assert_allclose(np.cov(genes.means), expected, atol=0.03)
    assert genes.within.mean() == pytest.approx(27 * 0.4, rel=0.01)


@pytest.mark.parametrize("test", ["constrained", "adaptive"])
def test_statistics_ignore_location_scale_and_the_other_genes(test):
    rng, n = np.random.default_rng(2), 200
    genes = observe(evolve(FLIES, np.full(n, 2.0), rng), np.full((9, n), 3.0), 0.1, 0.0, rng)
    moved = replace(genes, means=1e6 + 1e4 * genes.means, within=1e8 * genes.within)
    model = Model(FLIES, MARKED) if test == "adaptive" else Model.one_optimum(FLIES)
    whole = statistics_of(test, model, genes)
    np.testing.assert_allclose(statistics_of(test, model, moved), whole, atol=5e-3)
    np.testing.assert_array_equal(
        statistics_of(test, model, genes.take(np.arange(7, 20))), whole[7:20]
    )


def test_curves_recover_their_parameters_and_name_the_two_limits():
    x = np.linspace(0.05, 1, 12)
    found = fit_curves(
        x, np.array([-0.3 * np.expm1(-4 * x), 2 * x, 0.5 + 0 * x]), lambda z: -np.expm1(-z)
    )
    np.testing.assert_allclose(found.rate, [4, 0, np.inf], rtol=1e-3)
    np.testing.assert_allclose(found.plateau, [0.3, np.inf, 0.5], rtol=1e-3)
    np.testing.assert_allclose(found.slope, [1.2, 2, np.inf], rtol=1e-3)
