"""Calls, estimates and checks of `expression_modes`, on genes with known truth."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2, fisher_exact

import adaptrace
from adaptrace.expression import null
from adaptrace.expression.experiments import SEVEN_SPECIES
from adaptrace.expression.likelihood import Model
from adaptrace.expression.null import Calibration, Null, Tail
from adaptrace.expression.phylogeny import Phylogeny
from adaptrace.expression.power import power_after_fdr
from adaptrace.expression.simulate import evolve, observe
from adaptrace.expression.species_error import error_limit
from adaptrace.formats.newick import format_tree
from tests.unit.codon_data import random_tree, tree_of
from tests.unit.expression_data import FITS_ONLY, TREE, table_of, written

MARKED = ("ant", "bee", "cod")


def modes(folder, table, newick=TREE, **options):
    usual = {"transform": "none", "null_draws": 10_000, "checks": False, "comparisons": False}
    return adaptrace.expression_modes(matrix=table, tree=written(folder, newick), **usual | options)


def rejected(genes, column):
    return (genes[column] < 0.05).mean()


@pytest.mark.parametrize(("error", "missing"), [(0, 0), (0.1, 0), (1, 0), (0, 0.2)])
def test_neutral_genes_are_rejected_at_most_at_the_level(tmp_path, error, missing):
    table = table_of(TREE, 1, [0] * 4000, error=error)
    table = table.mask(np.random.default_rng(1).random((4000, 9)).repeat(3, axis=1) < missing)
    genes = modes(tmp_path, table).genes.query("status == 'ok'")
    promised = "gene status mode lnL_bm lnL_ou1 lnL_multi p_constrained q_constrained p_adaptive"
    assert genes.columns[:10].tolist() == [*promised.split(), "q_adaptive"]
    assert 0.02 < rejected(genes, "p_adaptive") < 0.06 < 0.09 < rejected(genes, "p_adaptive_chi2")
    assert 0.002 < rejected(genes, "p_constrained") < 0.06
    assert (rejected(genes, "p_constrained_chi2") > 0.25) == bool(error)
    assert (genes["mode"] != "neutral").sum() <= 2


def test_constraint_is_found_where_the_closest_species_limit_the_error(tmp_path):
    tree = random_tree(np.random.default_rng(1), 30, widest=2)
    newick = format_tree(
        replace(tree, lengths=tuple(np.random.default_rng(1).exponential(0.1, 58).tolist()))
    )
    table = table_of(newick, 2, [0, 20] * 500)
    result = modes(tmp_path, table, newick)
    called = result.genes["mode"] == "constrained"
    assert called[::2].mean() < 0.05 < 0.25 < called[1::2].mean()
    assert "`max_species_error` of up to" in result.summary
    unlimited = modes(tmp_path, table, newick, max_species_error=10).genes
    assert rejected(unlimited, "p_constrained") < rejected(result.genes, "p_constrained")


def test_shifts_are_found_and_measured_and_the_stated_power_is_true(tmp_path):
    planted = np.where(np.arange(2000) < 100, 12.0, 0.0)
    table = table_of(TREE, 3, [30] * 2000, shifts=dict.fromkeys(MARKED, planted))
    result = modes(tmp_path, table, checks=True)
    called = result.genes["mode"] == "adaptive"
    assert called[100:].sum() <= 5
    power = result.power.query("test == 'adaptive'").set_index("effect")["power_after_fdr"]
    assert power[4] < 0.1 < 0.6 < called[:100].mean() <= power[32]
    shifts = result.shifts[:100]
    assert shifts["shift"].median() == pytest.approx(12, rel=0.05)
    assert (shifts["optimum_marked"] - shifts["optimum_ancestral"]).median() == pytest.approx(
        12, rel=0.05
    )
    assert (result.shifts["called"] == "yes").tolist() == called.tolist()
    assert result.genes["within_variance"].median() == pytest.approx(0.02, rel=0.1)


def test_each_finds_the_branch_and_pays_for_trying_all(tmp_path):
    planted = np.where(np.arange(400) < 40, 40.0, 0.0)
    table = table_of(TREE, 4, [10] * 400, shifts={"hen": planted, "ibis": planted})
    genes = modes(tmp_path, table, regimes="each").genes
    assert (genes["regimes"][:40] == "stem(hen,ibis)").all()
    assert (genes["mode"][:40] == "adaptive").mean() > 0.9
    assert rejected(genes[40:], "p_adaptive") < 0.06
    both = pd.concat([table.add_prefix("M_"), table.add_prefix("F_")], axis=1)
    overlaps = modes(
        tmp_path, both, regimes="each", **FITS_ONLY | {"comparisons": True}
    ).sex_overlaps
    assert set(overlaps["n_genes"]) == {400}


def test_one_lineage_cannot_pass_for_three(tmp_path):
    first, second = 12.0 * (np.arange(60) < 30), 12.0 * (np.arange(60) >= 30)
    shifts = {"ant": second, "doe": second, **dict.fromkeys(["gnu", "hen", "ibis"], first + second)}
    result = modes(
        tmp_path,
        table_of(TREE, 5, [30] * 60, shifts=shifts),
        regimes={"x": list(shifts)},
        checks=True,
    )
    assert (result.shifts["p_without_lineage"][:30] > 0.05).mean() > 0.9
    assert (result.shifts["p_without_lineage"][30:] < 0.05).all()


def test_leaving_out_a_species_equals_excluding_it(tmp_path):
    table = table_of(TREE, 6, [0] * 300, error=0.3)
    whole, rest = (
        modes(tmp_path, table, **FITS_ONLY | own) for own in ({"checks": True}, {"exclude": "eel"})
    )
    row = whole.left_out.set_index(["test", "left_out"]).loc["constrained", "eel"]
    assert row["mean_statistic"] == pytest.approx(
        2 * (rest.genes["lnL_ou1"] - rest.genes["lnL_bm"]).mean(), abs=1e-3
    )
    assert row["n_called_chi2"] == (rest.genes["q_constrained_chi2"] <= 0.05).sum()
    called = whole.genes[whole.genes["q_constrained_chi2"] <= 0.05]
    assert called["constraint_rests_on"].isin(["eel", "fox", "hen", "ibis"]).mean() > 0.8


def test_estimates_that_diverge_are_withheld(tmp_path):
    result = modes(tmp_path, table_of(TREE, 7, [0, 1000] * 200, within=0.5), **FITS_ONLY)
    genes, shifts = result.genes, result.shifts
    infinite, zero = (genes[genes["flags"] == flag] for flag in ("alpha_infinite", "alpha_zero"))
    assert min(len(infinite), len(zero)) > 20
    assert infinite[["alpha", "sigma2"]].isna().all(axis=None)
    assert infinite["equilibrium_variance"].median() == pytest.approx(1, abs=0.3)
    assert (zero["alpha"] == 0).all()
    assert zero["equilibrium_variance"].isna().all()
    trends = shifts[shifts["flags"].str.contains("alpha_zero")]
    assert len(trends)
    assert trends["optimum_marked"].isna().all()
    assert (shifts[["optimum_marked", "optimum_ancestral"]] - 20).abs().max(axis=None) < 25
    assert shifts["shift"].abs().max() < 6


def test_the_sexes_overlap_enrichment_and_shuffles(tmp_path):
    planted = dict.fromkeys(MARKED, np.where(np.arange(300) < 60, 15.0, 0.0))
    table = pd.concat(
        [
            table_of(TREE, n, [30] * 300, shifts=planted).add_prefix(f"{sex}_gut_")
            for n, sex in enumerate("MF")
        ],
        axis=1,
    )
    sets = "".join(
        f"{name}\tabout {name}\t" + "\t".join(table.index[own]) + "\n"
        for name, own in (("moved", slice(20)), ("rest", slice(20, None)))
    )
    options = {
        "comparisons": True,
        "permutations": 3,
        "gene_sets": written(tmp_path, sets, "x.gmt"),
    }
    result = modes(tmp_path, table, **FITS_ONLY | options)
    called = result.genes.pivot(index="gene", columns="condition", values="mode") == "adaptive"
    row = result.sex_overlaps.set_index("test").loc["adaptive"]
    assert row["p_value"] == pytest.approx(
        fisher_exact(pd.crosstab(called["M_gut"], called["F_gut"]), "greater")[1]
    )
    found = result.enrichment.set_index(["group", "set"]).loc["adaptive in M_gut", "moved"]
    in_set = np.arange(300) < 20
    assert found["p_value"] == pytest.approx(
        fisher_exact(pd.crosstab(called["M_gut"], in_set), "greater")[1]
    )
    assert (result.permutations["fdr"] < 0.5).all()
    assert (
        result.overlaps["n_genes"].sum()
        == result.genes.query("q_constrained <= 0.05")["gene"].nunique()
    )
    assert len(result.pca) == 18
    assert len(result.clusters) == 2 * 35


def test_a_fitted_tail_follows_chi_square_far_beyond_its_draws():
    tail = Tail.of(Null(0, 0), np.random.default_rng(1).chisquare(1, 200_000))
    levels = np.array([0.5, 0.05, 1e-3, 1e-6, 1e-9])
    ratios = tail.p_values(chi2.isf(levels, 1)) / levels
    np.testing.assert_allclose(ratios[:2], 1, atol=0.03)
    assert ((ratios[2:] > 0.9) & (ratios[2:] < 3)).all()


def test_a_calibration_is_kept_for_the_same_design_only(tmp_path, monkeypatch):
    tree = tree_of(TREE)
    model = Model.one_optimum(Phylogeny.of(tree, tree.tips))
    first, other = (
        Calibration("constrained", model, np.full((9, 1), m), 5000, 1) for m in (2.0, 3.0)
    )
    tails = first.tails(tmp_path)
    monkeypatch.setattr(null, "_REMEMBERED", {})
    monkeypatch.setattr(Calibration, "_simulate", lambda _: "anew")
    np.testing.assert_array_equal(first.tails(tmp_path)[0].quantiles, tails[0].quantiles)
    assert other.tails(tmp_path) == "anew"


def test_power_after_fdr_by_hand():
    # Half are found if their p is under 0.05 * (0.9 p + 0.1 * 0.5), which is p < 0.0026.
    assert power_after_fdr(np.array([0.0025, 0.5]), 0.1, 0.05) == 0.5
    assert power_after_fdr(np.array([0.0027, 0.5]), 0.1, 0.05) == 0


@pytest.mark.parametrize("newick", [TREE, SEVEN_SPECIES, "((a:1,b:1):4,(c:1,d:1):4,e:5);"])
@pytest.mark.parametrize("error", [0.015, 0.06, 0.25, 1.0])
def test_the_limit_on_shared_error_is_above_the_truth_and_near_it_given_a_close_pair(newick, error):
    tree, rng = tree_of(newick), np.random.default_rng(1)
    phylogeny = Phylogeny.of(tree, tree.tips)
    values = evolve(phylogeny, np.zeros(10_000), rng)
    limit = error_limit(
        phylogeny, observe(values, np.full(values.shape, 3.0), 0.05, error, rng)
    ).limit
    assert error < limit
    assert limit < 4 * error or newick != TREE or error == 1


def test_single_reads_without_replicates_are_no_shifts(tmp_path):
    table = table_of(TREE, 8, [0] * 600, replicates=1)
    counts = table * 0 + np.random.default_rng(1).poisson(
        np.geomspace(0.05, 3, 600)[:, None], table.shape
    )
    genes = modes(tmp_path, counts, transform="log2", regimes="ant").genes
    assert (genes["status"] == "ok").sum() > 400
    assert not (genes["p_adaptive"] < 1e-3).any()


def test_a_regime_that_only_the_root_has_gets_no_diverged_optimum(tmp_path):
    newick = "(((a:0.5,b:0.501):0.5,c:1.002)#1:0.5,((d:0.3,e:0.3):0.7,f:0.999)#2:0.5);"
    shifts = modes(tmp_path, table_of(newick, 9, [1] * 300), newick, **FITS_ONLY).shifts
    assert (shifts.filter(like="optimum_") - 20).abs().max(axis=None) < 20
    assert shifts["shift"].abs().max() < 8


def test_the_limit_on_error_does_not_depend_on_which_of_two_close_pairs_has_it():
    tree, rng = (
        tree_of("((a:0.01,b:0.01):1,(c:0.01,d:0.01):1,(e:0.5,f:0.5):0.5);"),
        np.random.default_rng(1),
    )
    phylogeny = Phylogeny.of(tree, tree.tips)
    for noisy in ("ab", "cd"):
        errors = np.array([[0.3 * (name in noisy)] for name in phylogeny.species])
        genes = observe(
            evolve(phylogeny, np.zeros(3000), rng), np.full((6, 3000), 3.0), 0.05, errors, rng
        )
        assert error_limit(phylogeny, genes).limit >= 0.3


def test_the_stated_power_for_constraint_is_what_such_data_give(tmp_path):
    stated = modes(tmp_path, table_of(TREE, 10, [0] * 600), checks=True).power
    stated = stated.query("test == 'constrained'").set_index("effect")["power_at_5_percent"]
    for half_life in (0.1, 0.01):
        alpha = np.log(2) / (half_life * 0.62)  # the tree's height
        genes = modes(tmp_path, table_of(TREE, 11, [0, alpha] * 1000)).genes
        assert rejected(genes[1::2], "p_constrained") == pytest.approx(stated[half_life], abs=0.07)
