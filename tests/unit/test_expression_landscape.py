"""Bedford and Hartl's estimates, on genes simulated at the paper's values."""

import numpy as np
import pandas as pd
import pytest

import adaptrace
from adaptrace.expression.experiments import SEVEN_SPECIES, equilibrium
from adaptrace.expression.pair_curve import _weighted_variances, standardised
from tests.unit.codon_data import tree_of
from tests.unit.expression_data import covariance, written

TRUTH = {"lambda": 26.14, "sigma": 4.14, "equilibrium_variance": 0.328, "ns": 0.763}


def table(seed, n=6085, pull=26.14, variance=0.328):
    rng, tree = np.random.default_rng(seed), tree_of(SEVEN_SPECIES)
    values = rng.multivariate_normal(np.zeros(7), covariance(tree, pull, True) * 2 * pull, n)
    values = values * np.sqrt(variance) + rng.normal(0, np.sqrt(1 - np.mean(variance)), (n, 1))
    # Each species has a scale of its own, which standardising must remove.
    values = values * rng.uniform(1, 3, 7) + rng.normal(8, 1, 7)
    return pd.DataFrame(
        values, pd.Index([f"g{n:04d}" for n in range(n)], name="gene"), list(tree.tips)
    )


def landscape(folder, matrix, **options):
    usual = {"transform": "none", "resamples": 100, "null_draws": 10_000}
    return adaptrace.expression_landscape(
        matrix=matrix, tree=written(folder, SEVEN_SPECIES), **usual | options
    )


def test_the_papers_estimates_and_conversions_are_recovered(tmp_path):
    result = landscape(tmp_path, table(1), years_per_unit=707.7e6, generations_per_year=20)
    assert result.parameters.columns[:4].tolist() == ["parameter", "estimate", "low", "high"]
    found = result.parameters.set_index("parameter")["estimate"]
    assert found[list(TRUTH)].to_dict() == pytest.approx(TRUTH, rel=0.1)
    converted = {
        "half_life": 0.0265,
        "drift_time": 0.0583,
        "half_life_years": 18.8e6,
        "variance_per_generation": 1.21e-9,
    }
    assert found[list(converted)].to_dict() == pytest.approx(converted, rel=0.1)
    assert (
        (result.genes["p_value_chi2"] < 0.05).mean() > (result.genes["p_value"] < 0.05).mean() > 0.1
    )


def test_intervals_cover_the_truth(tmp_path):
    covered = []
    for seed in range(30):
        found = landscape(tmp_path, table(seed, 600), rule="published").parameters.set_index(
            "parameter"
        )
        covered += [
            found.at[key, "low"] < value < found.at[key, "high"] for key, value in TRUTH.items()
        ]
    assert np.mean(covered) > 0.85


@pytest.mark.parametrize("pull", [1, 5, 26, 300])
def test_the_test_of_each_genes_variance_holds_its_level(tmp_path, pull):
    genes = landscape(tmp_path, table(2, 4000, pull, 1.0)).genes
    assert 0.01 < (genes["p_value"] < 0.05).mean() < 0.06


def test_windows_follow_a_variance_that_rises_with_the_proteins_rate(tmp_path):
    rates = np.random.default_rng(3).random(6000)
    matrix = table(3, 6000, variance=0.2 + 0.3 * rates[:, None])
    result = landscape(
        tmp_path,
        matrix,
        protein_rates=pd.DataFrame({"rate": rates}, matrix.index),
        rule="published",
    )
    own = result.windows.query("parameter == 'equilibrium_variance'")
    np.testing.assert_allclose(own["estimate"], 0.2 + 0.3 * own["protein_rate"], rtol=0.08)
    assert result.parameters.set_index("parameter").at["protein_rate_correlation", "estimate"] > 0.2


def test_divergence_that_never_levels_off_gives_no_variance(tmp_path):
    tree, rng = tree_of(SEVEN_SPECIES), np.random.default_rng(4)
    # A trend makes distant species differ even more than drift would.
    values = rng.multivariate_normal(np.zeros(7), covariance(tree, 0), 500) + rng.normal(
        size=(500, 1)
    ) * [1, 1, 1, 1, 1, 3, 3]
    result = landscape(
        tmp_path, table(4, 500) * 0 + values + rng.normal(0, 5, (500, 1)), rule="published"
    )
    found = result.parameters.set_index("parameter")["estimate"]
    assert found[["lambda", "equilibrium_variance", "ns"]].isna().all()
    assert "equilibrium variance not identified" in result.summary


def test_too_few_genes_to_standardise(tmp_path):
    with pytest.raises(adaptrace.UserError, match="takes 50 usable ones"):
        landscape(tmp_path, table(5, 20))


@pytest.mark.parametrize("odds", [1.0, 2.0])
def test_mutations_that_fix_one_at_a_time_give_the_models_variance(odds):
    ends = equilibrium(odds, np.random.default_rng(1), 4000)
    assert ends.var() == pytest.approx(0.3278, rel=0.07)
    assert ends.mean() == pytest.approx(-0.3278 * np.log(odds) / 0.1, abs=0.03)


def test_a_species_that_lacks_its_lowest_genes_does_not_look_diverged(tmp_path):
    matrix = table(6)
    matrix["c"] = matrix["c"].mask(matrix["c"] < matrix["c"].quantile(0.3))
    found = landscape(tmp_path, matrix, rule="published").parameters.set_index("parameter")[
        "estimate"
    ]
    assert found[list(TRUTH)].to_dict() == pytest.approx(TRUTH, rel=0.15)


@pytest.mark.parametrize("rescales", [False, True])
def test_weights_give_what_the_drawn_genes_do(rescales):
    rng = np.random.default_rng(1)
    values, genes = rng.normal(2, 3, (4, 60)) + rng.normal(0, 3, 60), rng.integers(60, size=60)
    drawn = standardised(values[:, genes], np.ones((4, 60))) if rescales else values[:, genes]
    found = _weighted_variances(values.T, np.bincount(genes, minlength=60) / 60, rescales)
    np.testing.assert_allclose(found, ((drawn[:, None] - drawn) ** 2).mean(axis=2) / 2, atol=1e-12)
