"""`adaptrace.mk_groups`: its groups, tables and errors."""

import io

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import adaptrace
from adaptrace import UserError
from adaptrace.formats.tables import format_table, read_result
from adaptrace.mk.groups.figures import TABLES, draw_all
from adaptrace.plotting import save
from tests.verification.gene_simulation import simulate_genes

COUNTS = ["n_func", "dn", "pn", "n_neut", "ds", "ps"]
GENES = simulate_genes(np.random.default_rng(1), 400, 0.08, 0.014).assign(
    degree=np.arange(400) % 20, flag=(np.arange(400) % 4 != 0) * 1, kind=["a", "b", "c", "a"] * 100
)
SETS = pd.concat(
    pd.DataFrame({"set": name, "gene": genes["gene"]})
    for name, genes in {
        "fast": GENES.nlargest(60, "causal"),
        "slow": GENES.nsmallest(40, "causal"),
        "any": GENES[::5],
        "tiny": GENES[:3],
    }.items()
).reset_index(drop=True)


def run(contrast=None, counts=GENES, **more):
    contrasts = {"contrasts": {"c": contrast}} if contrast else {}
    return adaptrace.mk_groups(counts=counts, **{"resamples": 199} | contrasts | more)


def omega_a(genes):
    n_func, dn, pn, n_neut, ds, ps = genes[COUNTS].sum()
    return n_neut / n_func * (dn / ds - pn / ps)


RANK = GENES["causal"].rank()


@pytest.mark.parametrize(
    ("contrast", "high", "low"),
    [
        ("causal", RANK > 200, RANK <= 200),
        ({"feature": "causal", "fraction": 0.1}, RANK > 360, RANK <= 40),
        ({"feature": "degree", "high": 10, "low": 1}, GENES.degree >= 10, GENES.degree <= 1),
        ({"feature": "degree", "high": 15}, GENES.degree >= 15, GENES.degree < 15),
        ({"feature": "degree", "low": 0}, GENES.degree > 0, GENES.degree == 0),
        ("flag", GENES.flag == 1, GENES.flag == 0),
        ("kind=a", GENES.kind == "a", GENES.kind != "a"),
        ({"set": "Fast"}, RANK > 340, RANK <= 340),
        (
            {"feature": "degree", "among": ["degree < 8", "flag == 1"]},
            GENES.degree.isin([5, 6, 7]),
            GENES.degree.isin([1, 2, 3]),
        ),
    ],
)
def test_groups_and_their_estimates(contrast, high, low):
    found = run(contrast, gene_sets={"s": SETS}, features={"kind": {"categorical": True}})
    assert list(found.members["gene"]) == list(GENES["gene"])
    assert ((found.members["group"] == "high") == high).all()
    assert ((found.members["group"] == "low") == low).all()
    assert ((found.members["status"] == "ok") == (high | low)).all()
    row = found.contrasts.iloc[0]
    assert list(row.index[:5]) == ["contrast", "omega_a_high", "omega_a_low", "p_value", "q_value"]
    assert list(row.iloc[1:3]) == pytest.approx([omega_a(GENES[high]), omega_a(GENES[low])])


def test_halves_within_deciles():
    found = run({"feature": "causal", "within": "null"})
    decile = pd.qcut(GENES["null"], 10, labels=False) + 1
    is_high = GENES["causal"] > GENES.groupby(decile)["causal"].transform("median")
    assert list(found.members["quantile"]) == list(decile)
    table = found.contrasts.set_index("contrast")
    assert list(table.index) == ["c", *(f"c:{n}" for n in range(1, 11))]
    assert table.at["c", "omega_a_high"] == pytest.approx(omega_a(GENES[is_high]))
    assert table.at["c:3", "omega_a_low"] == pytest.approx(omega_a(GENES[~is_high & (decile == 3)]))
    sound = table.query("status == 'ok'")
    assert list(sound["q_value"]) == pytest.approx(stats.false_discovery_control(sound["p_value"]))
    assert table.at["c", "p_value"] < 0.05 < table["p_value"].median()


def test_uneven_quantiles_do_not_bring_back_what_is_held_equal():
    """omega_a depends on the level alone, and high genes are mostly at the upper level."""
    level = np.repeat([0, 1, 2], 100)
    label = np.concatenate([np.arange(100) < 10, np.arange(100) < 80, np.ones(100)])
    genes = pd.DataFrame({"gene": range(300), "level": level, "label": label}).assign(
        n_func=1000, dn=20 + 30 * level, pn=4, n_neut=250, ds=20, ps=4
    )
    assert run("label", genes).contrasts.at[0, "difference"] > 0.3
    found = run({"feature": "label", "high": 1, "within": "level", "quantiles": 3}, genes)
    assert found.contrasts.at[0, "difference"] == pytest.approx(0, abs=1e-12)
    assert list(found.contrasts["status"].iloc[[0, 3]]) == ["ok", "empty_group"]
    assert set(found.members["status"][200:]) == {"one_group_in_quantile"}


def test_matching_balances_and_the_caliper_bounds_each_pair():
    rule = {"feature": "null", "high": 0.3, "match": "causal"}
    found, loose = run(rule | {"caliper": 0.1}), run(rule)
    members = found.members.assign(causal=GENES["causal"])
    pairs = members.dropna(subset="pair").pivot(index="pair", columns="group")
    distances = (pairs["propensity", "high"] - pairs["propensity", "low"]).abs()
    assert distances.max() <= 0.1 * members["propensity"].std()
    assert len(pairs) == found.contrasts.at[0, "n_high"] < loose.contrasts.at[0, "n_high"]
    assert (members["status"] == "unmatched").sum() == 400 - 2 * len(pairs)
    treated, controls = (GENES["causal"][(GENES["null"] >= 0.3) == own] for own in (True, False))
    shifts = [treated.mean() - controls.mean(), np.subtract(*pairs["causal"].mean())]
    assert list(found.balance["standardized_difference"]) == pytest.approx(shifts / treated.std())
    assert "unbalanced in causal" in loose.summary
    assert "unbalanced" not in found.summary


@pytest.mark.parametrize(
    ("rule", "remedy"),
    [
        ({"match": "causal"}, {"caliper": 0.05}),
        ({"within": "causal", "quantiles": 2}, {"quantiles": 20}),
    ],
)
def test_groups_that_stay_confounded_are_no_finding(rule, remedy):
    genes = simulate_genes(np.random.default_rng(2), 4000, 0.08, 0.014, gene_sd=0.3)
    rule = {"feature": "null"} | rule
    found = run(counts=genes, contrasts={"c": rule, "plain": "causal"})
    table = found.contrasts.set_index("contrast")
    assert table.at["c", "status"] == "unbalanced"
    assert table.at["c", "p_value"] < 0.05
    assert table.loc["c", ["q_value", "q_alpha"]].isna().all()
    assert table.at["c", "confounding"] == pytest.approx(table.at["c", "difference"], rel=0.4)
    assert table.at["plain", "q_value"] == table.at["plain", "p_value"]
    assert "no finding" in found.summary
    figure = dict(draw_all(vars(found)))["contrasts"]
    assert figure.axes[0].get_xlabel().startswith("unbalanced")
    assert run(rule | remedy, genes).contrasts.at[0, "status"] == "ok"


def test_balance_of_a_feature_that_the_high_group_shares():
    genes = GENES.assign(label=GENES.eval("flag == 1 and degree > 2") * 1)
    found = run({"feature": "label", "match": "flag"}, genes)
    assert (found.balance["standardized_difference"] > 0.1).all()
    assert found.contrasts.at[0, "status"] == "unbalanced"


def test_a_logarithm_changes_the_matching_but_not_the_thresholds():
    genes = GENES.assign(level=np.exp(GENES["causal"]))
    features = {"level": {"transform": "log"}}
    logged = run(
        {"set": "any", "match": "level", "among": "level > 1"},
        genes,
        features=features,
        gene_sets={"s": SETS},
    )
    plain = run({"set": "any", "match": "causal", "among": "causal > 0"}, gene_sets={"s": SETS})
    pd.testing.assert_frame_equal(logged.members, plain.members)


def test_categories_and_interactions_become_terms():
    features = {"kind": {"categorical": True}, "both": {"interaction": ["causal", "null"]}}
    found = run({"feature": "degree", "match": ["kind", "both"]}, features=features)
    before = found.balance.query("stage == 'before'").set_index("feature")["mean_high"]
    product = (GENES[["causal", "null"]] - GENES[["causal", "null"]].mean()).prod(axis=1)
    assert before.to_dict() == pytest.approx(
        {"kind=b": 0.2, "kind=c": 0.3, "both": product[GENES["degree"] > 9].mean()}
    )


@pytest.mark.parametrize(
    ("background", "others"),
    [
        ("low", RANK <= 100),
        ("all", RANK <= 300),
        ("degree > 4", (RANK <= 300) & (GENES.degree > 4)),
    ],
)
def test_enrichment_equals_scipy_without_genes_that_the_id_map_lacks(background, others):
    is_mapped = GENES.index % 7 != 0
    id_map = GENES.loc[is_mapped, ["gene"]].assign(symbol=GENES["gene"].str.upper())
    source = {"gene_sets": SETS.assign(gene=SETS["gene"].str.upper()), "id_map": id_map}
    rule = {"feature": "causal", "fraction": 0.25, "background": background}
    found = run(rule, gene_sets={"s": source})
    assert found.coverage.set_index("feature").at["s", "genes_covered"] == is_mapped.sum()
    table = found.enrichment.set_index("set")
    assert set(table.index) == {"fast", "slow", "any"}
    for name, row in table.iterrows():
        is_member = GENES["gene"].isin(SETS["gene"][SETS["set"] == name])
        high, rest = is_member[(RANK > 300) & is_mapped], is_member[others & is_mapped]
        cells = [[own.sum(), (~own).sum()] for own in (high, rest)]
        assert row["p_value"] == pytest.approx(stats.fisher_exact(cells).pvalue)
        fold = high.mean() / rest.mean() if rest.any() else np.nan
        assert row["fold"] == pytest.approx(fold, nan_ok=True)


def test_gene_tests_linear_regression_and_distributions():
    found = run("causal", distributions="degree")
    tested = found.genes.query("status == 'ok'")
    for gene in tested[:40].itertuples():
        cells = [[gene.dn, gene.ds], [gene.pn, gene.ps]]
        assert gene.p_value == pytest.approx(stats.fisher_exact(cells).pvalue)
        expected = gene.dn / (gene.dn + gene.ds) - gene.pn / (gene.pn + gene.ps)
        assert gene.direction_of_selection == pytest.approx(expected)
    assert found.genes["p_value"].count() == len(tested) < 400
    defined = GENES.query("ds > 0 and ps > 0")
    y = defined.eval("n_neut / n_func * (dn / ds - pn / ps)")
    line = stats.linregress(stats.zscore(defined["causal"]), y)
    slope = found.linear.set_index("term").loc["causal"]
    assert list(slope[["estimate", "se", "p_value"]]) == pytest.approx(
        [line.slope, line.stderr, line.pvalue]
    )
    assert found.genes["residual"].count() == slope["n_genes"] == len(defined)
    box, values = found.distributions.iloc[0], GENES["degree"][RANK > 200]
    assert list(box[["q1", "median", "q3"]]) == list(values.quantile([0.25, 0.5, 0.75]))
    assert (
        run("causal", GENES.assign(twin=GENES["causal"]), regression="causal,twin").linear.at[
            0, "status"
        ]
        == "collinearity"
    )


def test_a_bad_gene_keeps_its_row_and_a_missing_value_affects_only_its_contrast():
    genes = GENES.astype({"dn": float})
    genes.loc[0, "dn"], genes.loc[1, "dn"], genes.loc[2, "null"] = np.nan, 1e6, np.nan
    found = run(counts=genes, contrasts={"a": "causal", "b": "null"})
    status = found.members.groupby("contrast")["status"].agg(lambda own: list(own[:3]))
    assert status["a"] == ["missing_counts", "impossible_counts", "ok"]
    assert status["b"] == ["missing_counts", "impossible_counts", "missing_feature:null"]
    assert list(found.genes["status"][:2]) == ["missing_counts", "impossible_counts"]
    assert list(found.contrasts.eval("n_high + n_low")) == [398, 397]


def test_untestable_contrasts_get_a_reason_and_spare_the_others():
    genes = GENES.assign(ps=GENES["ps"] * GENES["flag"])
    few = {"feature": "causal", "fraction": 0.005}
    found = run(counts=genes, contrasts={"few": few, "flag": "flag", "fine": "causal"}).contrasts
    assert list(found["status"]) == ["too_few_genes", "no_neutral_changes", "ok"]
    assert list(found["q_value"].isna()) == [True, True, False]


def test_results_follow_the_seed_and_not_the_other_contrasts():
    alone, beside = run("null"), run(contrasts={"first": "causal", "c": "null"})
    columns = ["p_value", "difference_lower"]
    assert list(alone.contrasts.loc[0, columns]) == list(beside.contrasts.loc[1, columns])
    assert list(alone.contrasts.loc[0, columns]) != list(
        run("null", seed=2).contrasts.loc[0, columns]
    )


def test_sites_bring_their_spectra(counted):
    found = adaptrace.mk_groups(sites=counted, contrasts={"c": "gc_content"}, resamples=199)
    overall = found.estimates.query("contrast == 'all'").set_index("cutoff")
    for cutoff in (0, 0.1, 0.5):
        snps = counted.spectra[counted.spectra["frequency"] > cutoff].groupby("degeneracy")["snps"]
        assert list(overall.loc[cutoff, ["pn", "ps"]]) == list(snps.sum())
    fewer = adaptrace.mk_groups(counts=counted.genes[:150], spectra=counted.spectra, resamples=100)
    assert f"genes have no counts: {counted.genes['gene'][150]}" in fewer.summary
    for spectra, message in (
        (counted.spectra[::2], "fewer SNPs than the counts"),
        (counted.spectra.assign(gene="other"), "names none of the genes"),
        (counted.spectra.assign(frequency=5), "line 2, column 'frequency'"),
    ):
        with pytest.raises(UserError, match=message):
            adaptrace.mk_groups(sites=counted, spectra=spectra)
    with pytest.raises(UserError, match=r"multiples of 0\.05"):
        adaptrace.mk_groups(sites=counted, cutoffs=0.12, resamples=100)
    with pytest.raises(UserError, match=r"'gc_contnet' has no source.*'gc_content'"):
        adaptrace.mk_groups(sites=counted, contrasts={"c": "gc_contnet"})


STRANGERS = SETS.assign(gene="FB" + SETS["gene"])


@pytest.mark.parametrize(
    ("contrast", "more", "message"),
    [
        (
            {"feature": "degree", "high": 50},
            {},
            r"high group is empty.*from 0 to 19.*high: 50.*g0 \(0\)",
        ),
        ({"feature": "flag", "among": "flag == 1"}, {}, "low group is empty"),
        ({"feature": "flag", "among": "degree > 99"}, {}, "no genes.*not_among 400.*0 to 19"),
        ({"set": "slow", "among": "causal > 0"}, {"gene_sets": {"s": SETS}}, "None is in the set"),
        ({"set": "fats"}, {"gene_sets": {"s": SETS}}, "Did you mean 'fast'"),
        ({"set": "any"}, {"gene_sets": {"s": SETS, "t": SETS}}, "several collections: s, t"),
        ({"set": "any"}, {}, "Give `inputs.gene_sets`"),
        ("causal", {"gene_sets": {"s": STRANGERS}}, "Only 0 of 400.*counts: g0.*file: FBg"),
        ("x", {"features": {"x": STRANGERS[:60].assign(x=1)}}, "Only 0 of 400.*g0.*FBg"),
        ("causal", {"gene_sets": {"s": {"table": GENES}}}, "give `gene_sets`, `gene_list`"),
        ("casual", {}, "Did you mean 'causal'"),
        ("kind", {"features": {"kind": {"categorical": True}}}, "kind=a, kind=b, kind=c"),
        ("kind=z", {"features": {"kind": {"categorical": True}}}, "No gene is in the category"),
        ("causal", {"features": {"causal": {"transform": "log"}}}, "has no logarithm"),
        ("causal", {"enriched": "d"}, "'d', which is no contrast"),
        (
            {"set": "fast", "match": "causal"},
            {"gene_sets": {"s": SETS}},
            "no gene has a counterpart",
        ),
        ({"feature": "flag", "match": "null", "caliper": 1e-12}, {}, "no pair lies within"),
        ({"feature": "flag", "background": "null > 9"}, {}, "meets the `background`"),
        ({"feature": "flag", "among": "null is high"}, {}, "as in 'tau > 0.85'"),
        ({"feature": "degree", "high": 1, "low": 10}, {}, "must be greater"),
        ({"feature": "degree", "caliper": 0.1}, {}, "applies to matching"),
        ({"feature": "degree", "match": "degree"}, {}, "cannot also be held equal"),
        ({"feature": "degree", "mach": "null"}, {}, "Did you mean 'match'"),
        (None, {"contrasts": {"all": "degree"}}, "cannot name a contrast"),
    ],
)
def test_faults_are_named(contrast, more, message):
    with pytest.raises(UserError, match=f"(?s){message}"):
        run(contrast, **more)


@pytest.mark.parametrize(
    "arguments",
    [
        {"counts": GENES[["gene", *COUNTS]][:2]},
        {
            "contrasts": {
                "$x^$": {"feature": "causal", "within": "flag"},
                "few": {"feature": "causal", "fraction": 0.005, "match": "degree"},
                "2020": "causal",
            },
            "gene_sets": {"s": SETS},
            "distributions": "degree",
        },
    ],
    ids=["nothing to compare", "odd names and groups"],
)
def test_every_figure_is_drawn_from_the_written_tables(arguments, tmp_path):
    found = run(**arguments)
    tables = {
        key: read_result(io.BytesIO(format_table(getattr(found, key)).encode())) for key in TABLES
    }
    figures = dict(draw_all(tables))
    for name, figure in figures.items():
        save(figure, [tmp_path / f"{name}.png"])
    titles = [axes.get_title("left") for axes in figures["contrasts"].axes]
    assert titles == list(arguments.get("contrasts", [""]))
    assert len(list(tmp_path.iterdir())) == 7


def test_a_track_gives_gene_means_and_distributions_over_functional_sites(counted, tmp_path):
    sites = counted.sites.astype({"contig": str, "gene": str})
    scored = sites[sites["position"] % 3000 > 400]
    scored = scored.assign(start=scored["position"] - 1, score=scored["position"] % 1009 / 8)
    track = tmp_path / "scores.bedGraph"
    scored[["contig", "start", "position", "score"]].to_csv(
        track, sep="\t", header=False, index=False
    )
    found = adaptrace.mk_groups(
        sites=counted, features={"score": {"track": track}}, distributions="score", resamples=100
    )
    functional = scored[scored["degeneracy"] == 0]
    means = functional.groupby("gene")["score"].mean()
    high = means.index[means > means.median()]
    assert set(found.members.query("group == 'high'")["gene"]) == set(high)
    box, values = found.distributions.iloc[0], functional["score"][functional["gene"].isin(high)]
    assert list(box[["group", "unit", "n"]]) == ["high", "sites", len(values)]
    assert list(box[["mean", "median"]]) == pytest.approx([values.mean(), values.median()])
    assert len(functional) in found.coverage.iloc[0].tolist()


def sparse_study(seed):
    """A few genes with hardly any changes, many ties and missing values."""
    rng = np.random.default_rng(seed)
    n, mean = rng.choice([3, 14, 40]), rng.choice([0.05, 0.5, 3])
    genes = pd.DataFrame(rng.poisson(mean, (n, 4)), columns=["dn", "pn", "ds", "ps"])
    features = np.where(rng.random((3, n)) < 0.1, np.nan, rng.integers(0, 4, (3, n)))
    genes = genes.assign(
        gene=GENES["gene"], n_func=90, n_neut=30, **dict(zip("xyz", features, strict=True))
    )
    spectra = pd.concat(
        genes[["gene"]].assign(degeneracy=fold, frequency=rng.random(n), snps=genes[column])
        for column, fold in (("pn", 0), ("ps", 4))
    )
    rule = [{}, {"within": "y", "quantiles": 3}, {"match": ["y", "z"]}][seed % 3]
    return {
        "contrast": {"feature": "x"} | rule,
        "counts": genes,
        "spectra": spectra,
        "gene_sets": {"s": genes[["gene"]][::2].assign(set="even")},
        "distributions": "z",
    }


def test_sparse_data_give_a_p_value_or_a_reason():
    outcomes = set()
    for seed in range(30):
        try:
            found = run(**sparse_study(seed))
        except UserError:
            continue
        is_ok = found.contrasts["status"] == "ok"
        is_tested = is_ok | (found.contrasts["status"] == "unbalanced")
        assert (found.contrasts["p_value"].between(1 / 200, 1) == is_tested).all()
        assert (found.contrasts["q_value"].notna() == is_ok).all()
        assert not any(
            np.isinf(table.select_dtypes(float)).any(axis=None)
            for table in vars(found).values()
            if isinstance(table, pd.DataFrame)
        )
        assert "nan" not in found.summary
        outcomes |= set(found.contrasts["status"])
    assert {"ok", "too_few_genes", "no_neutral_changes"} <= outcomes
