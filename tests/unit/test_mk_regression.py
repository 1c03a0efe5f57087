"""The estimates, errors and tables of `mk_regression`."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy.stats import kendalltau

import adaptrace
from adaptrace.mk import plots
from adaptrace.mk.pooled import pooled_table
from adaptrace.plotting import save
from tests.unit.mk_data import simulated, slopes
from tests.unit.tiny import COUNTS


def test_tables_have_the_documented_shape(result):
    assert list(result.fits.columns[:4]) == ["model", "neutral_rates", "lnL", "status"]
    first = ["model", "neutral_rates", "block", "term", "estimate", "se", "se_model", "p_value"]
    assert list(result.coefficients.columns[:8]) == first
    assert list(result.fits["model"].unique()) == [
        "multiple",
        "simple:causal",
        "simple:null",
        "intercept_only",
    ]
    assert list(result.fits["neutral_rates"][:2]) == ["local", "shared"]
    assert list(slopes(result, rates="shared", block="d_neut").index) == ["intercept"]


def test_only_the_multiple_regression_clears_a_correlated_bystander(result):
    assert slopes(result)["verdict"].dropna().to_dict() == {
        "causal": "established",
        "null": "not_established",
    }
    assert slopes(result, "simple:null").loc["null", "verdict"] == "established"


def test_larger_models_never_score_lower(result):
    lnl = result.fits.pivot(index="model", columns="neutral_rates", values="lnL")
    assert (lnl["local"] >= lnl["shared"] - 1e-6).all()
    assert (lnl.loc["multiple"] >= lnl.max()).all()
    assert (lnl.loc["intercept_only"] <= lnl.min()).all()


def test_pooled_estimates_and_correlations(genes, result):
    n_func, dn, pn, n_neut, ds, ps = genes[COUNTS].sum()
    pooled = result.pooled.set_index("quantity")
    assert pooled.loc["alpha", "estimate"] == pytest.approx(1 - ds * pn / (dn * ps))
    assert pooled.loc["omega_a", "estimate"] == pytest.approx((dn / ds - pn / ps) * n_neut / n_func)
    draws = np.random.default_rng(0).integers(len(genes), size=(2000, len(genes)))
    _, dn, pn, _, ds, ps = genes[COUNTS].to_numpy()[draws].sum(axis=1).T
    bootstrap = np.quantile(1 - ds * pn / (dn * ps), [0.025, 0.975])
    assert pooled.loc["alpha", ["low", "high"]].tolist() == pytest.approx(bootstrap, abs=0.003)
    assert (
        result.correlations["kendall_tau"].item() == kendalltau(genes["causal"], genes["null"])[0]
    )
    correlation = np.cov(genes["causal"], genes["null"], aweights=genes["n_func"])
    assert result.features["vif"][0] == pytest.approx(
        1 / (1 - correlation[0, 1] ** 2 / np.diag(correlation).prod())
    )


def test_likelihood_ratio_and_wald_agree_where_both_hold(result):
    null = slopes(result).loc["null"]
    assert null["p_lrt"] == pytest.approx(null["p_wald_model"], abs=0.01)


def test_scale_and_order_change_nothing(genes, result):
    moved = genes.assign(causal=5000 + 1000 * genes["causal"]).sample(frac=1, random_state=0)
    raw = adaptrace.mk_regression(counts=moved, standardize=False, transform="none")
    np.testing.assert_allclose(raw.fits["lnL"], result.fits["lnL"], atol=1e-6, rtol=0)
    ours, theirs = slopes(raw).loc["causal"], slopes(result).loc["causal"]
    per_unit = theirs[["estimate", "se", "se_model"]] / result.features["scale"][0] / 1000
    assert ours[["estimate", "se", "se_model"]].tolist() == pytest.approx(
        per_unit.tolist(), rel=1e-5
    )
    assert ours["p_value"] == pytest.approx(theirs["p_value"], rel=1e-3)
    predicted = raw.genes.set_index("gene").loc[genes["gene"], "omega_a"]
    np.testing.assert_allclose(predicted, result.genes["omega_a"], rtol=1e-5)
    intercept = slopes(raw).loc["intercept", "estimate"]
    by_hand = np.exp(
        intercept + moved[["causal", "null"]] @ slopes(raw)["estimate"].drop("intercept")
    )
    np.testing.assert_allclose(raw.genes["omega_a"], by_hand)


def test_likelihood_chooses_the_transform(genes):
    table = genes.drop(columns=["causal", "null"]).assign(
        skewed=np.exp(genes["causal"]),
        linear=genes["causal"] - genes["causal"].min() + 0.01,
        degree=np.floor(np.exp(genes["causal"] + 1)),
        flag=genes["causal"] > 0,
        signed=genes["causal"],
    )
    features = adaptrace.mk_regression(counts=table, models="simple").features
    assert features["transform"].tolist() == ["log", "none", "log1p", "none", "none"]


def test_shared_rates_find_a_false_slope_that_local_rates_do_not():
    result = adaptrace.mk_regression(counts=simulated(n_genes=4000, mutation_slope=0.2))
    assert slopes(result, rates="shared").loc["null", "p_value"] < 1e-4
    assert slopes(result).loc["null", "p_value"] > 0.05
    assert slopes(result, rates="shared").loc["null", "verdict"] == "not_established"


def test_a_feature_can_be_kept_from_the_neutral_rates(genes):
    result = adaptrace.mk_regression(
        counts=genes, feature_sources={"null": {"at_neutral_sites": False}}
    )
    assert list(slopes(result, block="p_neut").index) == ["intercept", "causal"]


def test_genomic_blocks_widen_the_errors_of_a_regional_feature():
    rng = np.random.default_rng(4)
    genes = simulated(n_genes=6000, gene_sd=0, log_omega=0)
    region = np.arange(len(genes)) // 20
    genes["dn"] = rng.binomial(genes["dn"], rng.uniform(0.3, 1, 300)[region])
    genes = genes.assign(
        null=rng.standard_normal(300)[region], chr=1, start=np.arange(len(genes)) * 50_000
    )
    by_block, by_gene = (
        adaptrace.mk_regression(counts=genes, clusters=kind, models="multiple")
        for kind in ("auto", "gene")
    )
    assert by_block.fits.loc[0, ["clusters", "n_clusters"]].tolist() == ["blocks of 1000 kb", 300]
    assert slopes(by_block).loc["null", "se"] > 1.3 * slopes(by_gene).loc["null", "se"]


def test_names_stay_text_in_figures(genes, tmp_path):
    name = r"$\frac{a$ <b>"
    result = adaptrace.mk_regression(counts=genes.rename(columns={"null": name}), models="multiple")
    figure = plots.regression(result.coefficients, result.features, result.correlations)
    save(figure, [tmp_path / "figure.png"])
    assert name in [label.get_text() for label in figure.axes[0].get_yticklabels()]


def test_alpha_is_unknown_without_neutral_substitutions():
    functional, neutral = (np.array([[1000.0], [changes], [5.0]]) for changes in (20, 0))
    rows = [SimpleNamespace(counts=own, units=None) for own in (functional, neutral)]
    table = pooled_table(SimpleNamespace(functional=rows[0], neutral=rows[1]))
    assert table.set_index("quantity").loc[["alpha", "omega_a"], "estimate"].isna().all()
