"""The engine against its plain twin, and its gradient against finite differences."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.linalg import expm
from scipy.optimize import minimize
from scipy.special import logsumexp

from adaptrace.codon import programs
from adaptrace.codon.codons import codon_frequencies, symbols_of
from adaptrace.codon.fit import Fit
from adaptrace.codon.likelihood import Rates
from adaptrace.codon.models import A_ALT, M0, M2A, MODELS
from adaptrace.codon.posteriors import bayes_empirical_bayes, site_likelihoods
from adaptrace.codon.shares import best_on_grid
from adaptrace.genetics.codes import CODE_IDS, STOP, amino_acids
from tests.unit import codon_twin as twin
from tests.unit.codon_data import SPECIES, evolve, marked, random_tree, search_of, tree_of

VALUES = {"kappa": 2.7, "omega0": 0.15, "omega2": 5.0, "beta_p": 0.4, "beta_q": 1.3}


def smudged(sequences, rng, code=1):
    """With gaps and ambiguous bases, and no stops."""
    result = {}
    for name, text in sequences.items():
        letters = np.array(list(text))
        places = rng.random(len(letters)) < 0.05
        letters[places] = rng.choice(list("-?NRYKB"), places.sum())
        codons = ["".join(codon) for codon in letters.reshape(-1, 3)]
        is_stop = amino_acids(code) == STOP
        result[name] = "".join(
            codon if np.dot(twin.tip_vector(codon), ~is_stop) and rng.random() > 0.05 else "---"
            for codon in codons
        )
    return result


def both_ways(search, sequences, model, fit, foreground):
    """Each site's lnL from the engine and from the twin."""
    pairs = model.omegas_at(fit.values)[np.array(model.classes)]
    process = search.process
    plain = twin.site_lnl(
        search.tree,
        sequences,
        process.frequencies,
        fit.values["kappa"],
        fit.lengths,
        foreground,
        pairs,
        process.code,
    )
    ours = site_likelihoods(search.likelihood(foreground), model, fit)[0]
    return ours, twin.mixture_lnl(plain, model.proportions(*fit.shares))


def assert_gradient(surface, fit, rng, n_directions=3):
    x = surface.coordinates(fit)
    gradient = surface.evaluate(x).gradient
    for direction in rng.normal(size=(n_directions, len(x))):
        above, below = (surface.evaluate(x + step * direction).value for step in (1e-6, -1e-6))
        assert gradient @ direction == pytest.approx((above - below) / 2e-6, rel=1e-5, abs=1e-3)


@settings(max_examples=25)
@given(
    st.integers(0, 10**6),
    st.sampled_from(list(MODELS.values())),
    st.sampled_from(sorted(CODE_IDS)),
    st.sampled_from(["equal", "F1x4", "F3x4", "F61"]),
)
def test_any_model_tree_and_foreground_equals_the_twin(seed, model, code, frequencies):
    rng = np.random.default_rng(seed)
    tree = random_tree(rng, rng.integers(3, 9), widest=4)
    sequences = smudged(evolve(tree, seed, 150), rng, code)
    search = search_of(tree, sequences, frequencies, code)
    chosen = rng.choice(tree.n_branches, rng.integers(1, tree.n_branches), replace=False)
    foreground = frozenset(chosen.tolist() if model.has_foreground else ())
    fit = Fit(VALUES, 10 ** rng.uniform(-2, 1.3, tree.n_branches), tuple(rng.random(2)))
    np.testing.assert_allclose(*both_ways(search, sequences, model, fit, foreground), atol=1e-7)
    assert_gradient(search.surface(model, foreground), fit, rng)


@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
def test_each_derivative_matches_a_finite_difference(model):
    tree = tree_of(SPECIES)
    search = search_of(tree, evolve(tree, 1, omega2=8))
    surface = search.surface(model, marked(tree) if model.has_foreground else frozenset())
    x = surface.coordinates(Fit(VALUES, np.linspace(0.05, 2, tree.n_branches)))
    numeric = [
        (surface.evaluate(x + step).value - surface.evaluate(x - step).value) / 2e-6
        for step in 1e-6 * np.eye(len(x))
    ]
    np.testing.assert_allclose(surface.evaluate(x).gradient, numeric, rtol=1e-5, atol=1e-4)


@pytest.mark.parametrize("newick", ["random", "star", "ladder"])
def test_a_thousand_taxa_do_not_underflow(newick):
    rng, tips = np.random.default_rng(2), [f"t{number}" for number in range(1000)]
    shapes = {
        "star": f"({','.join(tips)});",
        "ladder": "(" * 998 + f"{tips[0]},{'),'.join(tips[1:-1])},{tips[-1]});",
    }
    tree = tree_of(shapes[newick]) if newick in shapes else random_tree(rng, 1000)
    sequences = evolve(tree, 2, 12, length=1.5)
    search, foreground = search_of(tree, sequences), frozenset([5, 700])
    fit = Fit(VALUES, np.full(tree.n_branches, 8.0), (0.6, 0.2))
    ours, plain = both_ways(search, sequences, A_ALT, fit, foreground)
    assert plain.min() < -1500  # far below the least double, e^-745
    np.testing.assert_allclose(ours, plain, rtol=1e-9)
    assert_gradient(search.surface(A_ALT, foreground), fit, rng, 1)


def test_three_changes_on_a_tiny_branch_keep_their_precision():
    tree = tree_of("(a,b,c);")
    search = search_of(tree, {"a": "AAA", "b": "AAA", "c": "CCC"}, "equal")
    fit = Fit({"kappa": 1.0, "omega0": 1.0}, np.array([1e-20, 1e-20, 1e-7]))
    # Six orders of three changes, each at rate 1/61, over 3!; times the root's 1/61.
    expected = 3 * np.log(1e-7 / 61) - np.log(61)
    assert site_likelihoods(search.likelihood(frozenset()), M0, fit)[0] == pytest.approx(expected)


def test_the_largest_omega_on_the_longest_branch():
    tree = tree_of(SPECIES)
    sequences = evolve(tree, 3)
    fit = Fit(VALUES | {"omega2": 999.0, "kappa": 999.0}, np.full(tree.n_branches, 300.0))
    ours, plain = both_ways(search_of(tree, sequences), sequences, A_ALT, fit, marked(tree))
    np.testing.assert_allclose(ours, plain, atol=1e-6)


def test_blocks_of_sites_change_nothing(monkeypatch):
    tree = tree_of(SPECIES)
    sequences, points = evolve(tree, 4, 300), []
    for limit, n_blocks in ((10**6, 1), (900, 4)):
        monkeypatch.setattr(programs, "MAX_ROWS", limit)
        surface = search_of(tree, sequences).surface(A_ALT, marked(tree))
        assert len(surface.likelihood.program(A_ALT.classes).blocks) >= n_blocks
        points.append(surface.evaluate(surface.coordinates(Fit(VALUES, np.ones(tree.n_branches)))))
    assert points[0].value == pytest.approx(points[1].value, abs=1e-8)
    np.testing.assert_allclose(points[0].gradient, points[1].gradient, atol=1e-5)


@given(st.integers(0, 10**6))
@settings(max_examples=30)
def test_the_shares_are_at_a_maximum(seed):
    rng = np.random.default_rng(seed)
    corners, counts = rng.random((4, 40)) ** rng.choice([1, 8]), rng.integers(1, 4, 40) * 1.0

    def loss(shares):
        u, v = shares
        return -counts @ np.log([(1 - u) * (1 - v), u * (1 - v), (1 - u) * v, u * v] @ corners)

    lnl, *shares = best_on_grid(corners[None], counts)[0]
    assert lnl == pytest.approx(-loss(shares))
    assert lnl > -minimize(loss, shares, bounds=[(0, 1)] * 2).fun - 1e-7


@pytest.mark.parametrize("model", [A_ALT, M2A], ids=["A", "M2a"])
def test_bayes_empirical_bayes_equals_the_plain_sum(model):
    tree = tree_of("((a,b)#1,c,d);")
    sequences = evolve(tree, 5, 40, omega2=10)
    search, foreground = search_of(tree, sequences), marked(tree) if model is A_ALT else frozenset()
    fit = replace(Fit(VALUES, np.full(5, 0.8)), shares=(0.5, 0.1))
    tenths, totals, posteriors = np.arange(10) / 10 + 0.05, [], []
    triangle = [
        (1 + 3 * (j // 2) + j % 2, 28 - 3 * i + j % 2) for i in range(10) for j in range(2 * i + 1)
    ]
    for omega0 in tenths:
        for omega2 in 1 + 10 * tenths:
            selected = [(omega0, omega2), (1, omega2)] if model is A_ALT else [(omega2, omega2)] * 2
            pairs = [(omega0, omega0), (1, 1), *selected]
            by_class = twin.site_lnl(
                tree, sequences, search.process.frequencies, 2.7, fit.lengths, foreground, pairs
            )
            for p0, p1 in np.array(triangle) / 30:
                rest = (1 - p0 - p1) / (p0 + p1)
                joint = np.exp(by_class) * np.array([[p0], [p1], [p0 * rest], [p1 * rest]])
                totals.append(np.log(joint.sum(axis=0)).sum())
                posteriors.append(joint[2:].sum(axis=0) / joint.sum(axis=0))
    plain = np.exp(totals - logsumexp(totals)) @ posteriors
    ours = bayes_empirical_bayes(search.likelihood(foreground), model, fit)
    np.testing.assert_allclose(ours, plain, atol=1e-7)


@pytest.mark.parametrize("foreground", [{0}, {2}, {6}, {12}])
def test_expected_changes_point_down_the_tree_wherever_it_is_rooted(foreground):
    tree = tree_of(SPECIES)
    sequences = evolve(tree, 6, 30)
    search = search_of(tree, sequences)
    likelihood, frequencies = search.likelihood(frozenset(foreground)), search.process.frequencies
    kind = np.random.default_rng(0).random((64, 64))
    relative, _ = likelihood.of_classes(M0.classes, Rates(2.0, np.array([0.5]), np.ones(13)))
    ours = likelihood.expected_ends(likelihood.program(M0.classes).counts / relative, kind[None])
    matrices = [expm(twin.rate_matrix(frequencies, 2.0, 0.5))] * 13
    whole = twin.class_lnl(tree, sequences, frequencies, matrices)
    for branch in range(13):
        weighted = [own * kind if other == branch else own for other, own in enumerate(matrices)]
        plain = np.exp(twin.class_lnl(tree, sequences, frequencies, weighted) - whole).sum()
        assert ours[branch, 0] == pytest.approx(plain)


def frequencies_of(text, kind):
    shares = codon_frequencies(symbols_of(np.frombuffer(text.encode(), np.uint8)[None]), kind, 1)
    return {codon: share for codon, share in zip(twin.CODONS, shares, strict=True) if share}


def test_frequencies_counted_by_hand():
    assert frequencies_of("AAAAAGAAG---", "F61") == pytest.approx({"AAA": 1 / 3, "AAG": 2 / 3})
    # AAR is shared 1:1, as AAA and AAG are.
    assert frequencies_of("AAAAAGCCCAAR", "F61") == pytest.approx(
        {"AAA": 3 / 8, "AAG": 3 / 8, "CCC": 1 / 4}
    )
    # TAA, the fourth combination, is a stop.
    assert frequencies_of("AAATAC", "F3x4") == pytest.approx(
        dict.fromkeys(["AAA", "AAC", "TAC"], 1 / 3)
    )
    assert frequencies_of("AAC", "F1x4")["ACC"] == pytest.approx(2 / 27)
    assert len(frequencies_of("AAA", "equal")) == 61


def test_an_ambiguous_codon_seen_nowhere_else_stays_possible():
    assert frequencies_of("AAAAAACCY", "F61") == pytest.approx(
        {"AAA": 2 / 3, "CCC": 1 / 6, "CCT": 1 / 6}
    )
