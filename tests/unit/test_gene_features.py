"""Features of genes from expression, edge lists, gene sets, id maps and categories."""

import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import adaptrace
from adaptrace import UserError
from adaptrace.features.genes import gene_feature, read_memberships
from adaptrace.features.settings import FeatureSource
from adaptrace.formats.counts import read_counts, read_spectra
from adaptrace.formats.gene_sets import read_gene_sets
from tests.unit.lift_data import lines, written
from tests.unit.mk_data import slopes

GENES = pd.Series(["a", "b", "c", "d"])
FILES = ("table", "expression", "samples", "edges", "gene_sets", "gene_list", "id_map")
NAN = math.nan


def source(folder, **keys):
    names = {key: f"{key}.gmt" if key == "gene_sets" else key for key in FILES}
    files = {key: written(folder, names[key], keys[key]) for key in FILES if key in keys}
    return FeatureSource(**keys | files)


def values(folder, **keys):
    found = gene_feature("x", source(folder, **keys), GENES).values
    return pytest.approx(found.tolist(), nan_ok=True)


def plain_statistic(levels, statistic):
    top, others = max(levels), sorted(levels)[:-1]
    if statistic in ("enriched", "biased"):
        rest = max(others) if statistic == "enriched" else sum(others) / len(others)
        return float(top >= 1 and top >= 4 * rest - 1e-9)
    if top == 0:
        return NAN
    shares = [level / sum(levels) for level in levels]
    return {
        "mean": sum(levels) / len(levels),
        "tau": sum(1 - level / top for level in levels) / (len(levels) - 1),
        "negative_hg": sum(share * math.log2(share) for share in shares if share),
    }[statistic]


@settings(max_examples=25)
@given(
    st.lists(st.sampled_from([0, 0, 0.5, 1, 2, 8, 30]), min_size=20, max_size=20),
    st.sampled_from(["mean", "tau", "negative_hg", "enriched", "biased"]),
)
def test_every_form_of_a_matrix_averages_replicates_first(tmp_path_factory, cells, statistic):
    tissues, matrix = ["liver", "lung", "liver", "brain", "liver"], np.reshape(cells, (4, 5))
    expected = [plain_statistic([row[::2].mean(), row[1], row[3]], statistic) for row in matrix]
    rows = [(gene, *row) for gene, row in zip(GENES, matrix, strict=True)]
    long = [(g, g.upper(), t, v) for g, *row in rows for t, v in zip(tissues, row, strict=True)]
    for form in (
        {"expression": lines([("gene", *tissues), *rows])},
        {"expression": lines([("gene", *(f"{t}_rep{n}" for n, t in enumerate(tissues))), *rows])},
        {
            "expression": lines([("gene", *"vwxyz"), *rows], ";"),
            "samples": lines([("Sample", "Tissue"), *zip("vwxyz", tissues, strict=True)], ","),
        },
        {"expression": lines([("Gene", "Gene name", "Tissue", "NX"), *long])},
    ):
        assert values(tmp_path_factory.getbasetemp(), statistic=statistic, **form) == expected


LONG = (
    "gene,tissue,tpm\na,liver,9\na,small intestine,1\nb,Liver,1\nb,small intestine,5\nc,liver,9\n"
)


def test_sets_of_tissues_and_a_tissue_without_a_row(tmp_path):
    keys = {"expression": LONG, "statistic": "enriched"}
    assert values(tmp_path, **keys, tissues="Small_Intestine") == [0, 1, NAN, NAN]
    assert values(tmp_path, **keys, fold=6) == [1, 0, NAN, NAN]
    sets = read_memberships("x", source(tmp_path, **keys), GENES)
    assert sets[["set", "gene"]].to_numpy().tolist() == [["liver", "a"], ["small intestine", "b"]]


def test_numbered_columns_get_a_caution(tmp_path):
    keys = source(tmp_path, expression="gene\tx_1\tx_2\ty_1\na\t1\t2\t3\n", statistic="tau")
    assert "x_1, x_2" in gene_feature("x", keys, GENES).join.caution


@pytest.mark.parametrize("header", ["", "from\tto\tscore\n", "# a title\nfrom\tto\tscore\n"])
def test_degree_counts_distinct_partners(tmp_path, header):
    edges = header + "a\tb\t1\nb\ta\t1\na\ta\t1\na\tz\t1\nc\t-\t1\nc\tb\t1\n"
    assert values(tmp_path, edges=edges) == [3, 2, 1, NAN]
    assert values(tmp_path, edges=edges, unlisted="zero") == [3, 2, 1, 0]
    join = gene_feature("x", source(tmp_path, edges=edges), GENES).join
    assert (join.listed, join.unmatched, "unlisted: zero" in join.caution) == (4, 1, True)


def test_the_columns_of_an_edge_list(tmp_path):
    assert values(tmp_path, edges=",from,to\n1,a,b\n2,a,c\n") == [2, 1, 1, NAN]
    edges = "from\tkind\tto\n" + "a\tpp\tb\n" * 60
    assert values(tmp_path, edges=edges, edge_columns="from,to") == [1, 1, NAN, NAN]
    with pytest.raises(UserError, match=r"(?s)share no id.*kind, pp.*edge_columns"):
        values(tmp_path, edges=edges)


def test_membership_is_unknown_for_a_gene_that_the_id_map_lacks(tmp_path):
    keys = {
        "gene_sets": "One set\tS1\tA\tZ\nOther\tS2\tB2\n",
        "id_map": "symbol,note,ensembl\nA,x,a\nB1,x,b\nB2,x,b\nC,x,c\n,x,d\n",
    }
    assert values(tmp_path, **keys) == [1, 1, 0, NAN]
    assert values(tmp_path, **keys, sets="one set") == [1, 0, 0, NAN]
    assert values(tmp_path, **keys, sets="S2") == [0, 1, 0, NAN]


@pytest.mark.parametrize(
    "text",
    [
        "a c\n",
        '"","x"\n"1","a"\n"2","c"\n',
        "x, a,\ny, c\n",
        "a\nc\n",
        "Gene\r\n\r\na \r\nc",
        "a,c\n",
        "n\tgene\n1\ta\n2\tc\n",
        "a\t0.1\nc\t0.2\n",
    ],
)
def test_forms_of_a_gene_list(tmp_path, text):
    assert values(tmp_path, gene_list=text) == [1, 0, 1, 0]


def test_enrichrs_sets_need_no_suffix_and_lose_their_weights(tmp_path):
    path = written(tmp_path, "sets.txt", "One\t\ta,1.0\tc,0.5\t\nTwo\t\tb,1.0\t\n")
    found = gene_feature("x", FeatureSource(gene_sets=path, sets="One"), GENES)
    assert found.values.tolist() == [1, 0, 1, 0]


def test_a_set_that_loses_most_members_gets_a_caution(tmp_path):
    found = gene_feature("x", source(tmp_path, gene_list="a\nTP53\nMYC\n"), GENES)
    assert "2 of the 3 members" in found.join.caution


def test_only_samples_and_genes_count_in_a_matrix(tmp_path):
    text = "gene,name,liver,lung,skin,brain,Mean\na,A,1,3,<0.1,,2\nb,B,3,1,<0.1,,2\n"
    keys = {"expression": text + "__no_feature,,96,0,1,,48\n", "per_million": True}
    found = gene_feature("x", source(tmp_path, **keys, statistic="tau"), GENES)
    assert found.values[:2].tolist() == pytest.approx([2 / 3] * 2)
    assert found.join.caution.endswith("count as tissues: skin, brain.")


def test_a_gene_with_two_values_through_an_id_map_has_none(tmp_path):
    keys = {
        "table": "id\tx\nA\t1\nB1\t2\nB2\t3\nC\t4\n",
        "id_map": "a\tA\nb\tB1\nb\tB2\nc\tC\nd\tC\n",
    }
    assert values(tmp_path, **keys) == [1, NAN, 4, 4]
    assert gene_feature("x", source(tmp_path, **keys), GENES).join.ambiguous == 2


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"gene_list": "TP53\nBRCA2\n"}, r"(?s)Only 0 of 4.*a, b, c.*TP53, BRCA2.*id_map"),
        ({"edges": "p\tq\nq\tr\n"}, r"(?s)Only 0 of 4.*a, b, c.*p, q, r"),
        ({"gene_list": "A\n", "id_map": "p\tA\nq\tB\n"}, r"(?s)id map.*a, b, c.*p, q; A, B"),
        ({"gene_sets": "Immune\t\ta\n", "sets": "imune"}, "Did you mean 'Immune'"),
        ({"expression": LONG, "statistic": "biased", "tissues": "livr"}, "Did you mean 'liver'"),
        ({"expression": LONG.replace("5", "-5"), "statistic": "tau"}, "line 5.*negative"),
        (
            {
                "expression": "gene\tu\tv\na\t1\t2\n",
                "statistic": "tau",
                "samples": "sample\ttissue\nu\tx\n",
            },
            r"(?s)not listed: v",
        ),
        (
            {"expression": LONG + "d,liver,1\ne,livr,1\n", "statistic": "tau"},
            "only 1 of 5 genes have a level in 'livr'",
        ),
        ({"table": "gene\tx\na\told\nb\tyoung\n"}, "categorical: true"),
    ],
)
def test_bad_sources_are_named(tmp_path, keys, message):
    with pytest.raises(UserError, match=message):
        values(tmp_path, **keys)


def test_categories_fit_as_their_indicators(genes):
    kind = np.random.default_rng(1).choice(["old", "Old", "young", "new", "NA"], len(genes))
    table = genes.drop(columns="null")
    result = adaptrace.mk_regression(
        counts=table.assign(age=kind), feature_sources={"age": {"categorical": True}}
    )
    by_hand = table.assign(new=kind == "new", young=kind == "young")[kind != "NA"]
    expected = adaptrace.mk_regression(counts=by_hand, features="new,young,causal")
    assert result.features["feature"].tolist() == ["age=new", "age=young", "causal"]
    np.testing.assert_allclose(slopes(result)["estimate"], slopes(expected)["estimate"], atol=1e-6)
    assert slopes(result, "simple:age").index.tolist() == ["intercept", "age=new", "age=young"]
    coverage = result.coverage.set_index("feature")
    assert coverage.loc["age", ["genes", "genes_covered"]].tolist() == [len(genes), len(by_hand)]
    assert coverage.loc["(all)", "func_covered"] == by_hand["n_func"].sum()


@pytest.mark.parametrize("standardize", [True, False])
def test_an_interaction_fits_as_the_product_of_centred_features(genes, standardize):
    table = genes.assign(null=np.exp(genes["null"]))
    sources = {"both": {"interaction": ["causal", "null"]}, "null": {"transform": "log"}}
    options = {"standardize": standardize, "features": "causal,null,both"}
    result = adaptrace.mk_regression(counts=table, feature_sources=sources, **options)
    centred = [genes[n] - np.average(genes[n], weights=genes["n_func"]) for n in ("causal", "null")]
    expected = adaptrace.mk_regression(
        counts=genes.assign(both=np.prod(centred, axis=0)), **options
    )
    np.testing.assert_allclose(slopes(result)["estimate"], slopes(expected)["estimate"], atol=1e-6)
    np.testing.assert_allclose(result.genes["omega_a"], expected.genes["omega_a"], rtol=1e-5)
    assert "simple:both" not in set(result.fits["model"])


def test_an_interaction_with_categories_has_a_term_for_each(genes):
    table = genes.assign(null=np.resize(["x", "y", "z"], len(genes)))
    sources = {"null": {"baseline": "Y"}, "both": {"interaction": "causal,null"}}
    result = adaptrace.mk_regression(counts=table, feature_sources=sources, models="multiple")
    assert result.features["feature"].tolist() == ["null=x", "null=z", "causal", "both=x", "both=z"]


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        (lambda _: {"interaction": ["causal", "nul"]}, r"(?s)needs 'nul'.*Did you mean 'null'"),
        (lambda g: {"track": g}, "`counts` has no sites"),
        (lambda g: {"table": g, "chain": g}, "joined by id"),
        (lambda g: {"table": g, "edges": g}, "either `table` or `edges`"),
        (lambda g: {"neutral_regions": g}, "`reference` go together"),
        (lambda g: {"table": g, "column": "gene", "categorical": True}, "limit is 50"),
    ],
)
def test_bad_entries_are_named(genes, entry, message):
    with pytest.raises(UserError, match=message):
        adaptrace.mk_regression(counts=genes, feature_sources={"x": entry(genes)})


def test_the_table_of_mktest(tmp_path):
    path = written(
        tmp_path, "t", "a\t2\t,0.1,0.5,\t0\t,\t3\t4\t99.5\t30.4\nb\t0\t,\t1\t,0.9,\t1\t2\t9\t3\n"
    )
    assert read_counts(path, None, None)[0].to_numpy().tolist() == [
        ["a", 100, 3, 1, 30, 4, 0],
        ["b", 9, 1, 0, 3, 2, 1],
    ]
    assert read_counts(path, None, 0.05)[0]["pn"].tolist() == [2, 0]
    spectra = [["a", 0, 0.1, 1], ["a", 0, 0.5, 1], ["b", 4, 0.9, 1]]
    assert read_spectra(path, None).to_numpy().tolist() == spectra


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("one\tTP53\tMYC\ntwo\tMYC\tKRAS\n", ["TP53", "MYC"]),
        ("one\tENSG01\tENSG02\ntwo\tENSG03\n", ["ENSG01", "ENSG02"]),
        ("one\tna\tTP53\tMYC\ntwo\tna\tMYC\n", ["TP53", "MYC"]),
        ("one\tGO:01\tENSG01\ntwo\tGO:02\tENSG03\n", ["ENSG01"]),
        ("one\t\tTP53,1.0\n\ntwo\t\tMYC,0.5\n", ["TP53"]),
    ],
)
def test_a_gmt_without_descriptions_keeps_each_first_gene(tmp_path, text, first):
    members = read_gene_sets(written(tmp_path, "sets.gmt", text))
    assert members.query("set == 'one'")["gene"].tolist() == first
