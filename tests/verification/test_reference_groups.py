"""`mk_groups` against MatchIt, iMKT and asymptoticMK, and on simulated truth."""

import numpy as np
import pandas as pd
import pytest

import adaptrace
from adaptrace.mk.groups.asymptotic import alpha_by_frequency, fit_asymptotes
from tests.locations import GENE_TABLES
from tests.verification.group_levels import SCENARIOS, holds, replicate


def reference(shared, name):
    return pd.read_csv(shared / "reference/mk" / name, sep="\t")


@pytest.mark.parametrize("name", ["matchit_genes.tsv", "matchit_ties.tsv"])
def test_matching_equals_matchit(shared, name):
    expected = reference(shared, name).set_index("gene")
    counts = expected[["treat", "log_expr", "tau"]].assign(
        n_func=9, dn=2, pn=1, n_neut=9, ds=1, ps=1
    )
    rule = {"feature": "treat", "high": 1, "match": ["log_expr", "tau"]}
    members = adaptrace.mk_groups(counts=counts, contrasts={"c": rule}, resamples=100).members
    assert list(members["propensity"]) == pytest.approx(list(expected["propensity"]), abs=1e-8)
    pairs = members.dropna(subset="pair").pivot(index="pair", columns="group", values="gene")
    theirs = expected["matched_control"].dropna()
    ours = pairs.set_index("high")["low"]
    assert set(ours.index) == set(theirs.index)
    score = expected["propensity"]
    assert list(score[ours[theirs.index]]) == pytest.approx(list(score[theirs]), abs=1e-12)
    assert "ties" in name or ours.to_dict() == theirs.to_dict()


def test_all_human_hubs_are_matched_and_balanced(shared):
    rule = {"feature": "ppi", "high": 10, "low": 1, "match": ["log_expr", "tau"]}
    found = adaptrace.mk_groups(
        counts=GENE_TABLES["human"][0], contrasts={"c": rule}, resamples=100
    )
    assert found.contrasts.at[0, "n_high"] == 2002
    shifts = found.balance.groupby("stage")["standardized_difference"].agg(lambda s: s.abs().max())
    assert shifts["after"] < 0.02 < 0.1 < shifts["before"]


@pytest.mark.parametrize("population", ["ZI", "RAL"])
def test_fly_estimates_equal_imkt_and_asymptoticmk(shared, population):
    found = adaptrace.mk_groups(
        counts=shared / "data/mk/drosophila/dsimDmelData.tab",
        population=population,
        cutoffs=[0, 0.05, 0.15, 0.5],
        impossible_counts="keep",
        regression=[],
        resamples=100,
    ).estimates.query("contrast == 'all'")
    own = f"data == 'sfs_dmel_{population}_autosomes'"
    pooled = reference(shared, "alpha_imkt.tsv").query(own)[["alpha", "omega_a"]].to_numpy()
    assert found[["alpha", "omega_a"]][:5].to_numpy() == pytest.approx(
        pooled[[3, 0, 1, 2, 3]], abs=1e-9
    )
    curves = reference(shared, "asymptotic_mk.tsv").query(f"{own} and sfs == 'per_bin'")
    assert list(curves["alpha_asymptotic"]) == pytest.approx([found["alpha"].iloc[5]] * 2, abs=2e-6)


def test_asymptoticmks_own_sample(shared):
    expected = reference(shared, "asymptotic_mk.tsv").iloc[0]
    bins = pd.read_csv(shared / "data/mk/drosophila/sample_polymorphism_levels.txt", sep="\t")
    x, pn, ps = bins.query("0.1 <= x <= 0.9").to_numpy().T
    alphas = alpha_by_frequency(*np.array([[expected["d"]], [expected["d0"]]]), pn, ps)
    found = np.ravel(fit_asymptotes(x, alphas))
    assert found == pytest.approx(list(expected[["alpha_asymptotic", "a", "b", "c"]]), rel=1e-4)


@pytest.mark.parametrize(
    "name",
    [
        "random halves",
        "random 15%, matched",
        "confounded, unmatched",
        "confounded, matched",
        "confounded, few controls, matched",
        "real effect, matched",
    ],
)
def test_levels_hold_and_matching_removes_a_confounder(name):
    scenario = SCENARIOS[name]
    replicates = 200 if scenario.expected == "level" else 40
    outcomes = [replicate((2000, 0.08, 0.014), scenario, seed) for seed in range(replicates)]
    assert holds(scenario.expected, pd.DataFrame(outcomes)["rejected"].mean(), replicates)
