"""The search: nesting, indifference to how data is written, intervals, and the optimiser."""

from math import log

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.stats import false_discovery_control

from adaptrace.codon import lrt
from adaptrace.codon.diagnostics import omega2_interval, statistic
from adaptrace.codon.models import A_ALT, A_NULL, M1A, M7, M8A
from adaptrace.stats.climb import Box, Point, climb
from adaptrace.stats.fdr import q_values
from tests.unit.codon_data import (
    SPECIES,
    awkward_gene,
    evolve,
    marked,
    random_tree,
    search_of,
    tree_of,
)

NESTED = [
    (M1A, A_NULL),
    (M7, M8A),
    *((test.null, test.alt) for test in (lrt.TEST_2, *lrt.OTHER_TESTS)),
]


@settings(max_examples=12)
@given(st.integers(0, 10**6), st.sampled_from([0.01, 0.2, 2.0]), st.sampled_from([8, 60]))
def test_a_larger_model_never_scores_lower(seed, length, n_codons):
    rng = np.random.default_rng(seed)
    tree = random_tree(rng, rng.integers(3, 7))
    foreground = frozenset([int(rng.integers(tree.n_branches))])
    search = search_of(tree, evolve(tree, seed, n_codons, length, omega2=5, on=foreground))
    for small, large in NESTED:
        assert search.fit(large, foreground).lnl >= search.fit(small, foreground).lnl - 1e-7
        assert search.fit(large, foreground).converged


@pytest.mark.parametrize("seed", range(6))
def test_random_starts_find_nothing_better(seed):
    tree = tree_of(SPECIES)
    sequences = evolve(tree, seed, 120, 0.1, omega2=[None, 1, 3][seed % 3], share=0.5)
    default, thorough = (search_of(tree, sequences, random_starts=n) for n in (0, 10))
    for model in (A_NULL, A_ALT):
        assert thorough.fit(model, marked(tree)).lnl < default.fit(model, marked(tree)).lnl + 0.01


@pytest.mark.parametrize(("seed", "expected", "low"), [(1180, 70.18, 40), (1369, 3.87, 10)])
def test_a_null_maximum_that_only_the_alternative_leads_to(seed, expected, low):
    tree, sequences, foreground = awkward_gene(seed)
    search = search_of(tree, sequences)
    assert statistic(search, foreground) == pytest.approx(expected, abs=0.02)
    assert omega2_interval(search, foreground)[0] < low


def test_the_order_of_sites_and_the_written_root_make_no_difference():
    tree, other = tree_of(SPECIES), tree_of("(a,b,((d,c),(h,(g,(f,e))))#1);")
    sequences = evolve(tree, 7, omega2=10)
    order = np.random.default_rng(0).permutation(100)
    shuffled = {
        name: "".join(text[3 * i : 3 * i + 3] for i in order) for name, text in sequences.items()
    }
    first = search_of(tree, sequences).fit(A_ALT, marked(tree))
    second = search_of(other, shuffled).fit(A_ALT, marked(other))
    assert first.lnl == pytest.approx(second.lnl, abs=1e-3)


def test_the_interval_ends_where_the_profile_has_dropped_by_1_92():
    tree = tree_of(SPECIES)
    search, foreground = search_of(tree, evolve(tree, 8, 400, omega2=6)), marked(tree)
    best = search.fit(A_ALT, foreground)
    low, high = omega2_interval(search, foreground)
    assert 1 < low < best.values["omega2"] < high < 999
    for omega2 in (low, high):
        surface = search.surface(A_ALT.with_omega2("fixed", omega2), foreground)

        def loss(x, surface=surface):
            point = surface.evaluate(x)
            return -point.value, -point.gradient

        bounds = list(zip(*surface.box()[:2], strict=True))
        top = -minimize(loss, surface.coordinates(best), jac=True, bounds=bounds, tol=1e-12).fun
        assert best.lnl - top == pytest.approx(1.92, abs=0.03)


@settings(max_examples=40)
@given(st.integers(0, 10**6))
def test_climb_finds_the_top_of_a_concave_function_in_a_box(seed):
    rng = np.random.default_rng(seed)
    mixing, centre = rng.normal(size=(12, 6)), rng.normal(size=6)

    def evaluate(x):
        inner = mixing @ (x - centre)
        return Point(x, -np.log(np.cosh(inner)).sum(), -np.tanh(inner) @ mixing, None)

    box = Box(np.full(6, -0.7), np.full(6, 0.7), np.ones(6))
    top, _, converged = climb(evaluate, rng.normal(size=6), np.eye(6), box, 1e-8)
    best = minimize(lambda x: -evaluate(x).value, np.zeros(6), bounds=[(-0.7, 0.7)] * 6, tol=1e-12)
    assert converged
    assert top.value == pytest.approx(-best.fun, abs=1e-6)


def test_p_values_at_the_papers_critical_values():
    assert [lrt.chi_square_p(x) for x in (0, 3.84, 6.63)] == pytest.approx(
        [1, 0.05, 0.01], rel=5e-3
    )
    assert [lrt.mixture_p(x) for x in (0, 2.71, 5.41)] == pytest.approx([1, 0.05, 0.01], rel=5e-3)
    assert lrt.chi_square_p(-2 * log(0.05), 2) == pytest.approx(0.05)


@given(st.lists(st.floats(0, 1) | st.just(np.nan), max_size=30))
def test_q_values_equal_scipys_on_the_tests_that_were_made(values):
    p_values = np.array(values, float)
    adjusted, tested = q_values(p_values), ~np.isnan(p_values)
    assert np.isnan(adjusted[~tested]).all()
    np.testing.assert_allclose(
        adjusted[tested], false_discovery_control(p_values[tested]), atol=1e-300
    )


def test_changes_that_two_taxa_share_are_tried_late_as_well_as_early():
    tree = tree_of("((((a,b),c),d),e,f);")
    gene, block = evolve(tree, 1, 300, 0.01), evolve(tree_of("(x,y,z);"), 2, 30, 0.8)
    gene = {name: text + block["x" if name in "bc" else "y"] for name, text in gene.items()}
    default, thorough = (search_of(tree, gene, random_starts=n).fit(M1A).lnl for n in (0, 30))
    assert default > thorough - 0.01
