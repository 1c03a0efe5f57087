"""Expression tables, sample names and regimes, as people have them."""

import numpy as np
import pandas as pd
import pytest
import rdata

import adaptrace
from adaptrace.expression.regimes import paintings_of
from adaptrace.expression.settings import ModesInputs, ModesSettings
from adaptrace.expression.study import read_study
from tests.unit.expression_data import FITS_ONLY, TREE, table_of, written

TABLE = table_of(TREE, 1, [0, 3, 30] * 4).round(4)
SPECIES = [name[:-3] for name in TABLE.columns[::3]]


def fit(folder, matrix, newick=TREE, **options):
    return adaptrace.expression_modes(
        matrix=matrix, tree=written(folder, newick), **FITS_ONLY | options
    )


def lnl(result):
    return result.genes[["lnL_bm", "lnL_ou1", "lnL_multi"]].to_numpy()


def long_form(table):
    rows = table.reset_index().melt("gene", var_name="sample")
    return rows.assign(species=rows["sample"].str[:-3], replicate=rows["sample"].str[-2:])


FORMS = {
    "shuffled": lambda t: t.sample(frac=1, random_state=1).sample(frac=1, axis=1, random_state=2),
    "repeated names": lambda t: t.rename(columns=lambda name: name[:-3]),
    "R's names": lambda t: t.rename(columns=lambda name: name.upper().replace("_R", ".")),
    "numbers attached": lambda t: t.rename(columns=lambda name: name.replace("_R", "")),
    "letters": lambda t: t.rename(columns=lambda name: name[:-2] + " abc"[int(name[-1])]),
    "accessions": lambda t: t.set_axis(
        [f"SRR{n}0_{name[:-3]}" for n, name in enumerate(t)], axis=1
    ),
    "a header that starts with #": lambda t: t.rename_axis("#OG"),
    "symbols": lambda t: t.assign(symbol=["nan", "1"] + ["abc"] * 10, empty=np.nan),
    "sequencer's names": lambda t: t.set_axis(
        [f"{c.replace('R', 'rep')}_S{n}_L001" for n, c in enumerate(t)], axis=1
    ),
    "STAR's names": lambda t: t.rename(
        columns=lambda c: f"star/{c.replace('R', '')}Aligned.out.bam"
    ),
    "later letters": lambda t: t.rename(columns=lambda c: c[:-2] + " DEF"[int(c[-1])]),
    "numerals": lambda t: t.rename(columns=lambda c: c[:-2] + "I" * int(c[-1])),
    "featureCounts": lambda t: t.assign(Chr="1", Start=5, Length=900),
    "row numbers": lambda t: t.reset_index().set_axis(pd.RangeIndex(1, 13, name="")),
    "a total": lambda t: pd.concat([t, t.sum().to_frame("Total").T]).rename_axis("gene"),
    "long, with all names": lambda t: long_form(t).assign(symbol=lambda rows: "s" + rows["gene"]),
    "long": lambda t: long_form(t).drop(columns="sample"),
    "long, by sample": lambda t: long_form(t)[["gene", "sample", "value"]],
    "long, no replicate column": lambda t: long_form(t)[["gene", "species", "value"]],
    "a column per replicate": lambda t: (
        long_form(t)
        .pivot(index=["gene", "species"], columns="replicate", values="value")
        .reset_index()
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_table_gives_the_same_fits(tmp_path, form):
    np.testing.assert_array_equal(lnl(fit(tmp_path, FORMS[form](TABLE))), lnl(fit(tmp_path, TABLE)))


def test_r_files_semicolons_and_a_sample_sheet(tmp_path):
    expected = lnl(fit(tmp_path, TABLE))
    frame = TABLE.reset_index().astype({"gene": object}).set_axis(pd.RangeIndex(1, 13))
    frame.columns = frame.columns.astype(object)
    rdata.write_rda(tmp_path / "x.rda", {"liver": frame})
    assert set(fit(tmp_path, tmp_path / "x.rda").genes["condition"]) == {"liver"}
    text = "My liver data\r\n\r\n" + TABLE.to_csv(sep=";", decimal=",", lineterminator="\r\n")
    for path in (tmp_path / "x.rda", written(tmp_path, text, "x.csv")):
        np.testing.assert_array_equal(lnl(fit(tmp_path, path)), expected)
    names = [f"lib{n}" for n in range(27)]
    sheet = pd.DataFrame({"Sample": names, "Species": np.repeat(SPECIES, 3)})
    result = fit(tmp_path, TABLE.set_axis(names, axis=1).assign(size=7), samples=sheet)
    np.testing.assert_array_equal(lnl(result), expected)
    assert "sheet: size" in result.summary


def test_the_order_of_tips_makes_no_difference(tmp_path):
    mirrored = (
        "((((fox:0.006,eel:0.004):0.3,((ibis:0.05,hen:0.06):0.2,gnu:0.3):0.1):0.1,doe:0.4):0.1,"
        "((cod:0.15,bee:0.25):0.1,ant:0.2)#1:0.2);"
    )
    pd.testing.assert_frame_equal(
        fit(tmp_path, TABLE, mirrored).genes, fit(tmp_path, TABLE).genes, check_exact=True
    )


@pytest.mark.parametrize(
    "labels",
    [
        ("M_head", "F_head"),
        ("liver", "brain"),
        ("day1", "day7"),
        ("T1", "T2"),
        ("CD4+", "CD4-"),
        ("B", "K"),
        ("male liver", "female liver"),
    ],
)
def test_tissues_in_the_names_are_not_pooled_as_replicates(tmp_path, labels):
    both = pd.concat(
        [TABLE.add_prefix(f"{labels[0]}_"), (2 * TABLE).add_prefix(f"{labels[1]}_")], axis=1
    )
    genes = fit(tmp_path, both).genes.set_index("condition")
    first, second = (genes.loc[label.replace(" ", "_"), "lnL_bm"].to_numpy() for label in labels)
    np.testing.assert_allclose(first, lnl(fit(tmp_path, TABLE))[:, 0])
    np.testing.assert_allclose(first - second, 27 * np.log(2), atol=1e-3)


def test_conditions_in_a_long_table_or_a_sheet_are_not_pooled(tmp_path):
    both = pd.concat([TABLE.add_prefix("ctl_"), TABLE.add_prefix("heat_")], axis=1)
    rows = long_form(both).assign(species=lambda own: own["sample"].str.split("_").str[1])
    rows = rows.drop(columns="replicate").assign(
        kind=lambda own: own["sample"].str.split("_").str[0]
    )
    numbered = rows.assign(sample="x" + pd.Series(pd.factorize(rows["sample"])[0]).astype(str))
    sheet = numbered[["sample", "species", "kind"]].drop_duplicates()
    for table, options in (
        (rows.drop(columns="kind"), {}),
        (numbered.rename(columns={"kind": "Treatment"}), {}),
        (numbered.drop(columns="kind"), {"samples": sheet.rename(columns={"kind": "stage"})}),
        (both, {"samples": rows[["sample", "species"]].drop_duplicates()}),
    ):
        samples = fit(tmp_path, table, **options).samples
        assert samples["condition"].value_counts().to_dict() == {"ctl": 27, "heat": 27}
    with pytest.raises(adaptrace.UserError, match="column 'kind' splits"):
        fit(tmp_path, numbered)
    assert len(fit(tmp_path, numbered, exclude="kind,x0").samples) == 53


def test_an_outgroup_without_data_changes_nothing(tmp_path):
    deeper = f"(zebra:10,{TREE[:-1]}:9);"
    np.testing.assert_array_equal(lnl(fit(tmp_path, TABLE, deeper)), lnl(fit(tmp_path, TABLE)))


def test_genes_that_cannot_be_fitted_keep_their_rows(tmp_path):
    table = TABLE.iloc[:7].set_axis(
        pd.Index(["nan", "NA", "flat", "none", "few", "low", "=1+1"], name="gene")
    )
    (
        table.loc["flat"],
        table.loc["none"],
        table.loc["few", "doe_R1":],
        table.loc["low", "ant_R1"],
    ) = 5, np.nan, np.nan, 0.5
    genes = fit(tmp_path, table, min_expression=1).genes.set_index("gene")
    assert genes["status"].to_dict() == dict.fromkeys(["nan", "NA", "=1+1"], "ok") | {
        "flat": "constant",
        "none": "no_data",
        "few": "too_few_species",
        "low": "low_expression",
    }
    assert genes["lnL_bm"].notna().sum() == 3


def test_a_missing_species_equals_one_that_was_never_there(tmp_path):
    gappy = TABLE.copy()
    gappy.loc[:, "bee_R1":"bee_R3"] = np.nan
    np.testing.assert_allclose(
        lnl(fit(tmp_path, gappy)), lnl(fit(tmp_path, TABLE, exclude="bee")), atol=1e-3
    )


def test_no_replicates_and_copies_that_pose_as_replicates(tmp_path):
    single = TABLE.iloc[:, ::3]
    copies = pd.concat([single, single.rename(columns=lambda name: name[:-1] + "2")], axis=1)
    expected = lnl(fit(tmp_path, single))
    assert np.isfinite(expected).all()
    np.testing.assert_array_equal(lnl(fit(tmp_path, copies)), expected)


def test_counts_even_out_depth(tmp_path):
    counts = 2 ** (table_of(TREE, 2, [30] * 300) / 2)
    deeper = counts * np.where(counts.columns.str.match("ant|bee|cod"), 8, 1)
    called = {
        transform: (fit(tmp_path, deeper, transform=transform).genes["p_adaptive"] < 0.05).mean()
        for transform in ("log2", "counts")
    }
    assert called["counts"] < 0.12 < 0.9 < called["log2"]
    with pytest.raises(adaptrace.UserError, match=r"not on one scale.*\n.*transform: counts"):
        fit(tmp_path, deeper, transform="log2", rule="simulated")


@pytest.mark.parametrize(
    ("change", "newick", "options", "words"),
    [
        (
            lambda t: t.rename(columns={"ant_R2": "aunt_R2"}),
            TREE,
            {},
            "no tip of the tree is in the columns aunt_R2",
        ),
        (lambda t: pd.concat([t, t.iloc[[3]]]), TREE, {}, "line 14: column 'gene' repeats g00003"),
        (
            lambda t: t.astype(object).replace(t.iat[2, 4], "low"),
            TREE,
            {},
            "line 4, column 'bee_R2': 'low'",
        ),
        (lambda t: t - 21, TREE, {"transform": "log2"}, "values are negative.*\n.*transform: none"),
        (
            lambda t: t,
            f"({','.join(SPECIES)});",
            {},
            "no length, or a negative one, for any branch",
        ),
        (lambda t: t, TREE.replace("doe:0.4", "doe:-1"), {}, "negative one, for doe"),
        (lambda t: t.iloc[:, :9], TREE, {}, "too_few_species 12"),
        (lambda t: pd.concat([long_form(t).drop(columns="sample")] * 2), TREE, {}, "second row"),
        (lambda t: t, TREE, {"regimes": {"x": ["ant"], "y": ["ant"]}}, "puts ant in both x and y"),
        (lambda t: t, TREE, {"exclude": "antt"}, "antt, which no table has"),
        (
            lambda t: t,
            TREE.replace(":0.004", ":0").replace(":0.006", ":0"),
            {},
            "no distance between eel and fox",
        ),
        (lambda t: t.reset_index(drop=True), TREE, {}, "starts with the sample ant_R1"),
        (lambda t: t.assign(ant_mean=1.5), TREE, {}, "whether ant_mean are replicates"),
        (lambda t: t.T.rename_axis("sample"), TREE, {}, "transpose"),
        (
            lambda t: long_form(t)[["gene", "species", "value"]].iloc[[*range(324), 0]],
            TREE,
            {},
            "second row",
        ),
        (
            lambda t: t.assign(ant_R1=[1.5] + ["n.d."] * 11),
            TREE,
            {},
            "'n.d.' is not a finite number",
        ),
        (lambda t: t, TREE, {"plot_genes": "g1"}, "g1, which no table has"),
    ],
)
def test_bad_input_is_named(tmp_path, change, newick, options, words):
    with pytest.raises(adaptrace.UserError, match=words):
        fit(tmp_path, change(TABLE), newick, **options)


PAINTING = "node,node2,regime\n" + "".join(
    f"{nodes.replace('-', ',')},{'new' if nodes[0] in 'abc' and nodes != 'ant-doe' else 'old'}\n"
    for nodes in [
        *(f"{name}-" for name in SPECIES),
        "bee-cod",
        "ant-cod",
        "eel-fox",
        "hen-ibis",
        "gnu-hen",
        "eel-gnu",
        "doe-eel",
        "ant-doe",
    ]
)


def test_every_way_to_give_regimes_gives_the_same_fits(tmp_path):
    by_species = "species\tregime\n" + "".join(f"{name}\t{name[0] in 'abc'}\n" for name in SPECIES)
    expected = lnl(fit(tmp_path, TABLE))
    for regimes in (
        written(tmp_path, PAINTING, "r.csv"),
        written(tmp_path, by_species, "r.tsv"),
        written(tmp_path, "species,regime\nant,x\nbee,x\ncod,x\n", "some.csv"),
        ["ant", "bee", "cod"],
        {"new": ["ant", "bee", "cod"]},
        {"clade": ["ant", "cod"]},
        {"new": SPECIES[:3], "old": SPECIES[3:]},
    ):
        np.testing.assert_array_equal(
            lnl(fit(tmp_path, TABLE, TREE.replace("#1", ""), regimes=regimes)), expected
        )
    shifts = fit(tmp_path, TABLE, regimes="each").shifts.query("regimes == 'stem(ant,bee)'")
    assert len(shifts)
    np.testing.assert_array_equal(
        shifts["lnL_multi"], expected[TABLE.index.get_indexer(shifts["gene"]), 2]
    )


def test_an_incomplete_painting_names_what_it_lacks(tmp_path):
    text = (
        PAINTING.replace("hen,ibis,old\n", "")
        .replace("ant,doe,old\n", "")
        .replace("fox,,old\n", "")
    )
    with pytest.raises(adaptrace.UserError, match=r"no regime to fox, stem\(hen,ibis\), the root"):
        fit(tmp_path, TABLE, regimes=written(tmp_path, text, "r.csv"))


def test_a_regime_at_the_root_alone_and_one_without_data(tmp_path):
    text = PAINTING.replace("new", "old").replace("ant,doe,old", "ant,doe,first")
    genes = fit(tmp_path, TABLE, regimes=written(tmp_path, text, "r.csv")).genes
    assert (genes["lnL_multi"] >= genes["lnL_ou1"]).all()
    gappy = TABLE.copy()
    gappy.iloc[0, :9] = np.nan
    assert fit(tmp_path, gappy).genes["p_adaptive"].isna().tolist() == [True] + [False] * 11


def test_lineages_are_the_separate_origins_of_one_regime(tmp_path):
    TABLE.to_csv(tmp_path / "x.csv")
    inputs = ModesInputs(matrix=tmp_path / "x.csv", tree=written(tmp_path, TREE))
    study = read_study(inputs, ModesSettings(transform="none"))
    (painting,) = paintings_of(study, [{"cold": ["ant", "hen", "ibis"], "hot": ["doe"]}])
    names = np.array(study.phylogeny.species)
    assert {key: names[own].tolist() for key, own in painting.lineages.items()} == {
        "ant": ["ant"],
        "stem(hen,ibis)": ["hen", "ibis"],
    }
    assert len(paintings_of(study, ["each"])) == 16
