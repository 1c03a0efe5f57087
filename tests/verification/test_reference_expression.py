"""The expression models against EvoGeneX, its published calls, and independent fits."""

import numpy as np
import pandas as pd
import pytest

import adaptrace
from adaptrace.expression.likelihood import Likelihood, Model, padded
from adaptrace.expression.regimes import paintings_of
from adaptrace.expression.settings import ModesInputs, ModesSettings
from adaptrace.expression.study import read_study
from tests.locations import EXPRESSION, FLIES, FLY_HEADS, LIVERS
from tests.unit.expression_data import FITS_ONLY

TISSUES = EXPRESSION / "drosophila9/rda"
THREE = EXPRESSION / "drosophila9/derived/regime_threeregime.csv"


def reference(shared, name):
    return pd.read_csv(
        shared / "reference/expression" / name, sep="\t", keep_default_na=False, na_values="NA"
    )


@pytest.mark.parametrize("data", ["all", "unequal"])
def test_likelihoods_at_fixed_parameters(shared, data, tmp_path):
    table = pd.read_csv(EXPRESSION / "drosophila9/HD_M_FBgn0000008.csv", index_col=0)
    if data == "unequal":
        table.loc["dmel", "R2":] = table.loc["dvir", "R4"] = np.nan
    table.to_csv(tmp_path / "gene.csv")
    study = read_study(
        ModesInputs(matrix=tmp_path / "gene.csv", tree=FLIES["tree"]),
        ModesSettings(transform="none"),
    )
    three, two = paintings_of(study, [FLIES["regimes"], THREE])
    genes, height = study.conditions[0].whole.take(padded(np.zeros(1, int))), study.phylogeny.height
    cases = reference(shared, "evogenex_fixed_parameters.tsv").query("data == @data")
    assert len(cases) == 20
    for case in cases.itertuples():
        painting = {"OU2": two, "OU3": three}.get(case.model)
        likelihood = Likelihood(
            painting.model if painting else Model.one_optimum(study.phylogeny), genes
        )
        alpha, one = np.array([max(case.alpha * height, 1e-12)]), np.ones(1)
        nugget = case.gamma / height / likelihood.noise(alpha, one, one)[0]
        assert likelihood(alpha, nugget, one)[0, 0] == pytest.approx(case.lnL, abs=1e-6)
        sigma2, optima = likelihood.profiled(alpha, nugget, one)
        assert sigma2[0] / height == pytest.approx(case.sigma2, rel=1e-6)
        if painting:
            known = {
                part.split("=")[0]: float(part.split("=")[1])
                for part in case.theta.replace(";", ",").split(",")
            }
            assert dict(zip(painting.labels, optima[:, 0], strict=True)) == pytest.approx(
                known, rel=1e-6
            )


@pytest.mark.parametrize(
    ("name", "inputs"),
    [
        ("MaleHead_raw_300", FLY_HEADS),
        ("MaleHead_log2p1_300", FLY_HEADS | {"transform": "log2"}),
        ("liver_log10_50", LIVERS),
    ],
)
def test_fits_reach_the_oracle_and_evogenex(shared, name, inputs):
    genes = adaptrace.expression_modes(**FITS_ONLY | inputs).genes.set_index("gene")
    for program in ("oracle", "evogenex"):
        known = reference(shared, f"{name}.{program}.tsv.gz").set_index("gene")
        ours = genes.loc[known.index, ["lnL_bm", "lnL_ou1", "lnL_multi"]].to_numpy()
        # The 43 liver values are log10 there, and log2 here.
        gains = (
            ours
            + 43 * np.log(np.log2(10)) * ("liver" in name)
            - known[["BM_lnL", "OU1_lnL", "OU2_lnL"]].to_numpy()
        )
        assert gains.min() > -0.01
        assert program == "evogenex" or gains.max() < 0.01
    inside = genes.loc[known.index].query("flags == 'none' and alpha > 1 and alpha < 30")
    assert (inside["alpha"] / known["OU1_alpha"] - 1).abs().median() < 0.01


def test_the_published_rule_recovers_the_published_calls(shared):
    result = adaptrace.expression_modes(
        matrix=TISSUES, tree=FLIES["tree"], regimes=[FLIES["regimes"], THREE], **FITS_ONLY
    )
    q_values = reference(shared, "published_constrained_q.tsv.gz").melt("gene", var_name="tissue")
    pairs = [(result.genes.query("q_constrained_chi2 < 0.05"), q_values.query("value < 0.05"))]
    for name, number in (("regime_tworegime", 2), ("regime_threeregime", 3)):
        ours = result.shifts[
            (result.shifts["regimes"] == name) & (result.shifts["called"] == "yes")
        ]
        pairs.append((ours, reference(shared, f"published_adaptive_{number}regime.tsv.gz")))
    for ours, theirs in pairs:
        ours, theirs = set(ours["condition"] + ours["gene"]), set(theirs["tissue"] + theirs["gene"])
        assert len(ours & theirs) >= 0.99 * len(theirs)
        assert len(ours - theirs) < 0.01 * len(theirs)


def test_the_constrained_calls_rest_on_one_pair(shared):
    result = adaptrace.expression_modes(**FLY_HEADS | FITS_ONLY | {"checks": True})
    calls = result.left_out.query("test == 'constrained'").set_index("left_out")["n_called_chi2"]
    np.testing.assert_allclose(calls[["none", "dper", "dmoj"]], [3097, 397, 2912], rtol=0.01)


def test_divergence_curves_are_close_to_the_references(shared):
    options = {"matrix": TISSUES / "Testis.rda", "min_expression": 1, "comparisons": True}
    fits = adaptrace.expression_modes(
        **FLIES | FITS_ONLY | options, reference_species="dmel"
    ).divergence_fits
    known = (
        reference(shared, "michaelis_menten.tsv")
        .query("tissue == 'Testis'")
        .replace("neutral", "other")
    )
    both = known.merge(fits, left_on=["group", "divergence"], right_on=["group", "measure"])
    assert len(both) == 4
    # Its groups come from calls among all genes, and ours from calls among the filtered ones.
    np.testing.assert_allclose(both["v_max"], both["Vmax"], rtol=0.05)
    np.testing.assert_allclose(both["k"], both["K"], rtol=0.25)


def test_pairwise_variance_curves_fit_at_least_as_well_as_the_references(shared):
    options = {
        "transform": "log2",
        "pseudocount": 1e-9,
        "min_expression": 1,
        "resamples": 20,
        "rule": "published",
    }
    result = adaptrace.expression_landscape(matrix=TISSUES, tree=FLIES["tree"], **options)
    ours = result.parameters.pivot(index="condition", columns="parameter", values="estimate")
    known = reference(shared, "pairwise_variance_fit.tsv").set_index("tissue")
    gains = ours["r_squared"] - known["R2"]
    assert gains.min() > -1e-4
    same = gains.index[gains < 1e-4]
    assert len(same) >= 4
    np.testing.assert_allclose(
        ours.loc[same, ["lambda", "sigma", "ns"]],
        known.loc[same, ["lambda", "sigma", "Ns_1sd"]],
        rtol=2e-3,
    )
