"""The kernels against the printed equations, and against what those must satisfy."""

from decimal import Decimal, localcontext
from itertools import combinations_with_replacement

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numba import njit
from scipy import integrate, special, stats

from adaptrace.gamma import model, polymorphism
from adaptrace.gamma.changes import polymorphisms, steps_between
from adaptrace.gamma.simulate import draw_samples
from adaptrace.gamma.windows import backward, forward, set_viable
from tests.unit.gammamap_kernels import over_windows, study_of, tables
from tests.unit.gammamap_twin import GAMMAS, TRIPLETS, Twin, class_prior, counts_of

SAMPLES = counts_of("AAA:20,GAA:4;CTG:23;-;TGG:1;GTT:3,GTC:2,ATT:1,TTC:1;AGT:60,TCC:60")
AAA, AAG, GAA = (TRIPLETS.index(codon) for codon in ("AAA", "AAG", "GAA"))


@pytest.mark.parametrize("code", [1, 2, 6, 12])
@pytest.mark.parametrize(
    ("theta", "kappa", "length"), [(0.095, 2.66, 3.6), (0.4, 0.7, 130), (3, 9, 0.1)]
)
def test_tables_equal_the_twin(theta, kappa, length, code):
    twin = Twin(theta, kappa, code)
    moves, samples = tables(SAMPLES, theta, kappa, length, code=code)
    for kind, gamma in enumerate(GAMMAS):
        ours = moves[np.ix_(twin.places, twin.places)][..., kind]
        np.testing.assert_allclose(ours, twin.transitions(gamma, length), atol=1e-11)
        for own, counts in zip(samples, SAMPLES, strict=True):
            expected = twin.sample(counts, gamma)
            np.testing.assert_allclose(own[twin.places, kind], expected, rtol=1e-5, atol=1e-60)


@settings(max_examples=15)
@given(st.floats(1e-4, 2), st.floats(0.2, 30), st.integers(1, 3000), st.floats(0, 1))
def test_the_table_is_as_good_as_the_series(theta, kappa, n, share):
    counts = np.zeros((2, 64), np.uint16)
    counts[0, [AAA, GAA]] = n - int(share * n), int(share * n)
    counts[1, TRIPLETS.index("CTG")] = n
    exact, tabulated = (tables(counts, theta, kappa, tabulated=flag)[1] for flag in (False, True))
    np.testing.assert_allclose(tabulated, exact, rtol=2e-4)


@pytest.mark.parametrize("n", [1, 2, 3])
def test_all_samples_sum_to_one(n):
    twin = Twin(0.2, 2.0)
    every = np.array(list(combinations_with_replacement(twin.places, n)))
    whole = 0
    for part in np.array_split(every, n**3):
        counts = (part[..., None] == np.arange(64)).sum(axis=1).astype(np.uint16)
        whole += tables(counts, 0.2, 2.0, tabulated=n == 3)[1][:, twin.places].sum(axis=0)
    np.testing.assert_allclose(whole, 1, atol=2e-4 if n == 3 else 1e-9)


def test_no_selection_gives_a_dirichlet_multinomial_with_one_more_for_the_ancestor():
    twin, ours = Twin(0.1, 3.0), tables(SAMPLES[[0, 4]], 0.1, 3.0)[1]
    for own, counts in zip(ours, SAMPLES[[0, 4]], strict=True):
        weights = twin.thetas + np.eye(61)
        expected = stats.dirichlet_multinomial.pmf(
            counts[twin.places].astype(int), weights, counts.sum()
        )
        np.testing.assert_allclose(own[twin.places, model.NEUTRAL], expected, rtol=1e-7)


@pytest.mark.parametrize("kind", range(12))
def test_selection_equals_the_integral_over_frequencies(kind):
    """Equations 5 and 6 for three alleles: the ancestor, a synonym and a replacement."""
    gamma, thetas, counts = GAMMAS[kind], np.array([0.3, 0.2, 0.4]), np.array([5, 1, 2])

    def mass(x):
        a, b, c = thetas + x

        def fixes(own):
            return -np.expm1(-gamma * own) / (gamma * own) if gamma and own else 1.0

        outer = integrate.quad(
            fixes, 0, 1, weight="alg", wvar=(a + b, c - 1), epsabs=0, epsrel=1e-11, limit=500
        )
        return outer[0] * special.beta(a + 1, b)

    neutral = stats.dirichlet_multinomial.pmf(counts, thetas + np.array([1, 0, 0]), 8)
    logs = polymorphism.log_selections(np.array([[8, 6]]), np.array([0.5]), np.array([0.4]))[
        0, 0, 0
    ]
    ways = special.factorial(8) / special.factorial(counts).prod()
    assert neutral * np.exp(logs[kind] - logs[model.NEUTRAL]) == pytest.approx(
        ways * mass(counts) / mass(0), rel=1e-8
    )


@pytest.mark.parametrize(("theta", "tolerance"), [(1e-3, 2e-2), (1e-5, 2e-4)])
def test_rare_mutation_gives_the_poisson_random_field(theta, tolerance):
    counts = counts_of(";".join(f"AAA:{12 - i},GAA:{i}" for i in range(1, 12)))
    ours, rate = tables(counts, theta, 2.0)[1][:, AAA], theta * 2 / 12
    for kind, gamma in list(enumerate(GAMMAS))[3:]:

        def density(f, i, gamma=gamma):
            selected = np.expm1(-gamma * (1 - f)) / np.expm1(-gamma) if gamma else 1 - f
            return stats.binom.pmf(i, 12, f) * selected / (f * (1 - f))

        expected = [rate * integrate.quad(density, 0, 1, (i,))[0] for i in (1, 2, 6, 11)]
        np.testing.assert_allclose(ours[[0, 1, 5, 10], kind], expected, rtol=tolerance)


@njit
def log_h(a, c, gamma):
    return polymorphism.log_h(a, c, gamma)


@settings(max_examples=150)
@given(st.integers(0, 1000), st.floats(0, 1), st.floats(1e-4, 0.5), st.sampled_from(GAMMAS))
def test_the_series_keeps_its_digits(n, share, theta, gamma):
    a, c = int(share * n) + theta / 4, n - int(share * n) + 3 * theta / 4
    with localcontext(prec=150):
        top, bottom, term, whole = Decimal(a), Decimal(a) + Decimal(c), Decimal(1), Decimal(1)
        for k in range(1, 1500):
            term *= (top + k) / (bottom + k) * -gamma / (k + 1)
            whole += term
        assert log_h(a, c, float(gamma)) == pytest.approx(float(whole.ln()), abs=1e-10)


@pytest.mark.parametrize("p", [0, 0.01, 0.4, 1])
def test_the_windows_equal_a_list_of_all_their_paths(p):
    rng = np.random.default_rng(3)
    emissions, dfe = rng.random((3, 12)) ** 6, rng.dirichlet(np.ones(12))
    joint = class_prior(dfe, p, 3) * np.einsum("i,j,k->ijk", *emissions)
    assert over_windows(emissions, dfe, float(p)) == pytest.approx(np.log(joint.sum()), abs=1e-12)
    expected = [joint.sum(axis=others) / joint.sum() for others in ((1, 2), (0, 2), (0, 1))]
    np.testing.assert_allclose(both_passes(emissions, dfe, float(p))[1], expected, atol=1e-12)


@njit
def both_passes(emissions, dfe, p):
    viable, before = np.empty(12), np.empty((len(emissions) + 1, 12))
    slopes, classes = np.zeros((3, 12)), np.zeros_like(emissions)
    set_viable(dfe, viable)
    forward(emissions, viable, dfe[0], p, before)
    backward(emissions, viable, dfe[0], p, before, slopes, classes)
    return slopes, classes


def test_the_gradient_holds_along_a_locus_that_would_underflow():
    rng = np.random.default_rng(4)
    emissions, dfe, p = rng.random((3000, 12)) ** 3 * 1e-3, rng.dirichlet(np.ones(12)), 0.03
    slopes, classes = both_passes(emissions, dfe, p)
    np.testing.assert_allclose(classes.sum(axis=1), 1)
    viable = np.r_[0, dfe[1:] / dfe[1:].sum()]
    by_class = slopes[1].sum() + (slopes[0] - slopes[0] @ viable) / (1 - dfe[0])
    for kind in range(1, 12):
        step = 1e-6 * (np.eye(12)[kind] - np.eye(12)[0])
        change = over_windows(emissions, dfe + step, p) - over_windows(emissions, dfe - step, p)
        assert by_class[kind] == pytest.approx(change / 2e-6, rel=1e-4, abs=1e-3)
    higher, lower = (special.expit(special.logit(p) + step) for step in (1e-5, -1e-5))
    change = over_windows(emissions, dfe, higher) - over_windows(emissions, dfe, lower)
    assert slopes[2].sum() == pytest.approx(change / 2e-5, rel=1e-4)


@pytest.mark.parametrize("kind", [0, 4, 6, 11])
def test_simulated_samples_follow_the_likelihood(kind):
    size, rng = 40_000, np.random.default_rng(kind)
    drawn = draw_samples(np.full(size, AAA), np.full(size, kind), 4, 0.4, 2.0, 1, rng)
    distinct, seen = np.unique(drawn, axis=0, return_counts=True)
    expected = size * tables(distinct, 0.4, 2.0)[1][:, AAA, kind]
    common = expected > 10
    cells = [np.append(own[common], size - own[common].sum()) for own in (seen, expected)]
    assert stats.chisquare(*cells).pvalue > 0.001


def test_the_causes_of_substitutions():
    dfe = np.zeros(12)
    dfe[[GAMMAS.index(gamma) for gamma in (-500, -1, 0, 10)]] = 0.7, 0.1, 0.1, 0.1
    bad, good = 1 / (np.e - 1), 10 / (1 - np.exp(-10))
    np.testing.assert_allclose(
        model.by_cause(dfe), np.array([good - 1, 1, 1, bad]) / (good + 1 + bad)
    )


def test_changes_are_counted_along_paths_without_stops():
    def steps(first, last):
        return steps_between(1)[TRIPLETS.index(first), TRIPLETS.index(last)].tolist()

    assert steps("AAA", "AAG") == [0, 1]
    assert steps("TTT", "GTA") == [1.5, 0.5]
    assert steps("TGG", "TAC") == [2, 0]  # through TGC, not TAG
    study = study_of(counts_of("AAA:9,AAG:5,GAG:1;CCC:3"), counts_of("AAA:1;CCC:1,CCT:1"))
    assert polymorphisms(study).tolist() == [[[1, 1], [0, 0]], [[0, 0], [0, 1]]]
