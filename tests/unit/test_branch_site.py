"""The scan through its Python function: tables, coordinates, bad genes and gene trees."""

import gzip
import io
import tarfile

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2, false_discovery_control

import adaptrace
from adaptrace.codon import prepare
from adaptrace.codon.codons import Process, codon_frequencies
from tests.unit import codon_twin as twin
from tests.unit.codon_data import (
    SPECIES,
    evolve,
    fasta,
    marked,
    symbols_from,
    tree_of,
    with_codon,
    write_scan,
)

TREE = tree_of(SPECIES)
GENE = evolve(TREE, 1, 60)
SELECTED = evolve(TREE, 2, 200, omega2=15)


def scan(folder, genes, newick=SPECIES, **settings):
    return adaptrace.branch_site(**write_scan(folder, genes, newick), **settings)


def without(gene, taxa):
    return {name: text for name, text in gene.items() if name not in taxa}


def test_tables_start_with_the_promised_columns_and_correct_over_all_tests(tmp_path):
    genes = {"plain": GENE, "selected": SELECTED, "short": without(GENE, "ab")}
    result = scan(tmp_path, genes, foreground={"x": {"stem": "a,b"}, "y": "h"})
    tests = result.tests
    assert (
        " ".join(tests.columns[:8])
        == "gene foreground status lnL_null lnL_alt statistic p_value q_value"
    )
    assert " ".join(result.sites.columns[:5]) == "gene foreground site neb beb"
    assert tests["status"].tolist() == ["ok"] * 4 + ["foreground_missing", "ok"]
    made = tests.dropna(subset="p_value")
    np.testing.assert_allclose(made["statistic"], 2 * (made["lnL_alt"] - made["lnL_null"]))
    np.testing.assert_allclose(made["p_value"], chi2.sf(made["statistic"], 1))
    np.testing.assert_allclose(made["q_value"], false_discovery_control(made["p_value"]))
    assert tests.query("significant == 'yes'")[["gene", "foreground"]].values.tolist() == [
        ["selected", "x"]
    ]
    sites = result.sites.query("significant == 'yes'")
    assert sites["site"].tolist() == list(range(1, 201))
    assert sites.query("beb > 0.95")["site"].between(1, 40).mean() > 0.85


def test_the_reported_estimates_and_tree_give_the_reported_likelihood(tmp_path):
    fit = scan(tmp_path, {"g": SELECTED}).fits.set_index("model").loc["A_alt"]
    tree = tree_of(fit["tree"])
    frequencies = codon_frequencies(symbols_from(tree, SELECTED), "F3x4", 1)
    omega0, omega2, rate = fit["omega0"], fit["omega2"], Process(frequencies, 1).rate
    rest = fit["p0"] * omega0 + fit["p1"]
    means = [rest / (1 - fit["p2"]), rest + fit["p2"] * omega2]
    lengths = [
        t / rate(fit["kappa"], means[b in marked(tree)]) for b, t in enumerate(tree.lengths[:-1])
    ]
    pairs = [(omega0, omega0), (1, 1), (omega0, omega2), (1, omega2)]
    by_class = twin.site_lnl(
        tree, SELECTED, frequencies, fit["kappa"], lengths, marked(tree), pairs
    )
    proportions = [fit["p0"], fit["p1"], fit["p2a"], fit["p2"] - fit["p2a"]]
    assert twin.mixture_lnl(by_class, proportions).sum() == pytest.approx(fit["lnL"], abs=1e-4)


def test_each_equals_the_branches_tested_alone(tmp_path):
    files = write_scan(tmp_path, {"g": SELECTED})
    each = adaptrace.branch_site(**files, foreground="each", diagnose=False)
    statistics = each.tests.set_index("foreground")["statistic"]
    assert len(statistics) == 13
    assert statistics.idxmax() == "stem(a,b)"
    assert each.branches.set_index("branch").at["stem(a,b)", "n_significant"] == 1
    for name in ("stem(a,b)", "e"):
        assert (
            adaptrace.branch_site(**files, foreground=name).tests["statistic"][0]
            == statistics[name]
        )


def test_other_models_bring_their_tests(tmp_path):
    result = scan(tmp_path, {"g": GENE}, models="a, m2a, M8, TWO_RATIO", codon_frequencies="fequal")
    lnl = result.fits.set_index("model")["lnL"]
    assert len(lnl) == 10
    other = result.other_tests.set_index("test")
    for test, null, alt, degrees in [
        ("test_1", "M1a", "A_alt", 2),
        ("two_ratio_vs_M0", "M0", "two_ratio", 1),
        ("M2a_vs_M1a", "M1a", "M2a", 2),
        ("M8_vs_M7", "M7", "M8", 2),
        ("M8_vs_M8a", "M8a", "M8", 1),
    ]:
        assert other.at[test, "p_value"] == pytest.approx(
            chi2.sf(2 * (lnl[alt] - lnl[null]), degrees)
        )
    # A foreground omega that is below 1 is no sign of selection.
    assert other.at["branch", "statistic"] > 2
    assert other.at["branch", "p_value"] == 1
    assert result.site_model_sites["model"].value_counts().to_dict() == {"M2a": 60, "M8": 60}


def test_site_models_need_no_foreground(tmp_path):
    result = scan(tmp_path, {"g": GENE}, SPECIES.replace("#1", ""), models="M0")
    assert result.fits[["model", "status"]].values.tolist() == [["M0", "ok"]]
    assert result.tests["status"].tolist() == ["not_requested"]


def test_positions_count_each_sequences_own_codons(tmp_path):
    gene = SELECTED | {"c": "---" * 5 + with_codon(SELECTED["c"], 100, "-" * 6)[15:]}
    result = scan(tmp_path, {"g": gene}, reference_taxon="C")
    assert result.sequences.set_index("taxon").loc["c", ["n_codons", "sites"]].tolist() == [
        193,
        "6..99,102..200",
    ]
    sites = result.sites.set_index("site")
    np.testing.assert_array_equal(
        sites.loc[[5, 6, 99, 100, 102], "position"], [np.nan, 1, 94, np.nan, 95]
    )
    assert sites.at[5, "missing"] == 0.125
    assert len(result.selected_sites) > 20
    for row in result.selected_sites.itertuples():
        own = gene[row.taxon].replace("-", "")
        assert (
            own[3 * row.position - 3 :][:3] == row.codon == gene[row.taxon][3 * row.site - 3 :][:3]
        )
        assert row.residue == twin.unambiguous_dna_by_id[1].forward_table[row.codon]


def test_clean_data_drops_columns_but_keeps_their_numbers(tmp_path):
    gappy = GENE | {"a": with_codon(GENE["a"], 2, "ANA")}
    cleaned = scan(tmp_path / "1", {"g": gappy}, clean_data=True)
    cut = scan(tmp_path / "2", {"g": {name: text[:3] + text[6:] for name, text in GENE.items()}})
    assert cleaned.tests["lnL_alt"][0] == cut.tests["lnL_alt"][0]
    assert cleaned.sites["site"].tolist() == [1, *range(3, 61)]


def test_a_stop_is_masked_in_its_sequence_alone_and_reported(tmp_path):
    start = "---" + GENE["d"][3:]
    genes = {
        "masked": GENE | {"d": with_codon(start, 10, "---")},
        "stop": GENE | {"d": with_codon(start, 10, "TGA")},
        "terminal": {
            name: text + "TAA"
            for name, text in (GENE | {"d": with_codon(start, 10, "---")}).items()
        },
    }
    result = scan(tmp_path, genes)
    assert result.stops.values.tolist() == [["stop", "d", 10, 9, "TGA"]]
    assert np.ptp(result.tests["lnL_alt"]) < 1e-3
    assert "stop codons masked: 1, in stop" in result.summary


LONG = evolve(TREE, 3, 300)
BAD_GENES = {
    "unequal_lengths": (GENE | {"b": GENE["b"][:-3]}, "177"),
    "duplicate_names": (GENE | {"a copy": GENE["a"]}, "both belong to the tip a"),
    "unmatched_names": (GENE | {"zebra": GENE["a"]}, "zebra"),
    "ambiguous_names": (without(GENE, "cd") | {"x_c_d": GENE["c"]}, "x_c_d"),
    "too_few_taxa": (without(GENE, "defgh") | {"c": "-" * 180}, "has 2 usable"),
    "not_codons": ({name: text[1:] for name, text in GENE.items()}, "179 bases"),
    "not_nucleotides": (dict.fromkeys(GENE, "MKLEFPQRS"), "protein"),
    "no_variation": (dict.fromkeys(GENE, GENE["a"]), "do not differ"),
    "empty_file": ("", "empty"),
    "unreadable": ("Not an alignment.\n", "FASTA"),
    "many_stops": ({name: "A" + text + "CC" for name, text in LONG.items()}, "start at base 2"),
    "many_stops 2": (
        {name: text.replace("TGG", "TGA") for name, text in LONG.items()},
        "genetic_code",
    ),
    "many_stops 3": (LONG | {"e": LONG["e"][:30] + LONG["e"][31:] + "A"}, "frameshift"),
}


def test_each_bad_gene_gets_its_reason_and_the_scan_goes_on(tmp_path):
    result = scan(tmp_path, {"good": GENE} | {name: gene for name, (gene, _) in BAD_GENES.items()})
    tests = result.tests.set_index("gene")
    assert tests.at["good", "status"] == "ok"
    assert tests.at["good", "q_value"] == tests.at["good", "p_value"]
    for name, (_, words) in BAD_GENES.items():
        assert tests.at[name, "status"] == name.split()[0]
        assert words in tests.at[name, "message"]
    assert set(result.fits["gene"]) == set(result.genes["gene"]) == set(tests.index)
    assert f"genes skipped: {len(BAD_GENES)}" in result.summary


def test_a_scan_with_no_fit_fails_with_the_cause(tmp_path, monkeypatch):
    with pytest.raises(
        adaptrace.UserError, match=r"(?s)None of the 2 genes.*one.fa: No tip's name is in a"
    ):
        scan(tmp_path / "1", {"one": GENE, "two": GENE}, "(x #1,y,z);")
    monkeypatch.setattr(prepare, "MAX_TAXA", 5)
    with pytest.raises(adaptrace.UserError, match="too_large"):
        scan(tmp_path / "2", {"one": GENE})


def test_unmatched_sequences_can_be_dropped(tmp_path):
    result = scan(
        tmp_path, {"extra": GENE | {"zebra": GENE["a"]}, "plain": GENE}, unmatched_sequences="drop"
    )
    assert result.tests["lnL_alt"].nunique() == 1
    assert "not on the tree: zebra" in result.tests["message"][0]


def test_every_form_of_a_gene_gives_the_same_fit(tmp_path):
    files = write_scan(tmp_path, {"plain": GENE})
    folder = files["alignments"]
    phylip = "8 180\n" + "".join(
        f"{name}_gene1  {text.lower()}\n" for name, text in reversed(GENE.items())
    )
    (folder / "phylip.phy.gz").write_bytes(gzip.compress(phylip.replace("\n", "\r\n").encode()))
    (folder / "species.nwk").write_text(SPECIES)
    with tarfile.open(folder / "more.tar.gz", "w:gz") as archive:
        for name in ("x/._aln.fa", "x/aln.fa", "y/aln.fa"):
            member = tarfile.TarInfo(name)
            member.size = len(fasta(GENE))
            archive.addfile(member, io.BytesIO(fasta(GENE).encode()))
    tests = adaptrace.branch_site(**files).tests
    assert tests["gene"].tolist() == ["phylip", "plain", "x", "y"]
    assert tests["lnL_alt"].nunique() == 1


@pytest.mark.parametrize(
    ("files", "genes"),
    [
        (["g1.5__cds.best", "g2.5__cds.best"], ["g1.5", "g2.5"]),
        (["good_gene", "other_gene"], ["good_gene", "other_gene"]),
        (["=1+1", "NA", 'a "b"'], ["=1+1", "NA", 'a "b"']),
    ],
)
def test_gene_names(tmp_path, files, genes):
    result = scan(tmp_path, dict.fromkeys(files, GENE))
    assert result.tests["gene"].tolist() == result.sites["gene"].unique().tolist() == genes


def test_gene_trees(tmp_path):
    named = {f"{name}_1": text for name, text in GENE.items()}
    files = write_scan(tmp_path, dict.fromkeys(["OG1", "OG10", "OG2", "OG3"], named))
    expected = adaptrace.branch_site(**files).tests["lnL_alt"][0]
    (trees := tmp_path / "trees").mkdir()
    (trees / "OG1_tree.txt").write_text("((((a_1,b_1),(c_1,d_1)),((e_1,f_1),g_1)),h_1);")
    (trees / "OG10_tree.txt").write_text("((((a_1,b_1),(c_1,h_1)),((e_1,f_1),g_1)),d_1);")
    (trees / "OG2_tree.txt").write_text("((a_1,b_1)")
    tests = adaptrace.branch_site(**files | {"tree": trees}, foreground={"stem": ["a", "b"]}).tests
    assert tests["status"].tolist() == ["ok", "ok", "unreadable_tree", "no_tree"]
    assert tests["lnL_alt"][0] == pytest.approx(expected, abs=1e-3)
    assert tests["lnL_alt"][1] < expected - 5
    with pytest.raises(adaptrace.UserError, match="No gene tree has the taxon 'bb'"):
        adaptrace.branch_site(**files | {"tree": trees}, foreground={"stem": ["a", "bb"]})


@pytest.mark.parametrize(
    ("alignments", "trees", "matched"),
    [
        (["NKX2.fa", "TP53.fa"], ["NKX2-1.nwk", "TP53.nwk", "TP53-AS1.nwk"], [None, "TP53.nwk"]),
        (
            ["A_codon.fa", "B_codon.fa"],
            ["A_tree.nwk", "RAxML_bestTree.B"],
            ["A_tree.nwk", "RAxML_bestTree.B"],
        ),
        (["A.fa", "B.fa"], ["A.fa.treefile", "A.fa.bionj"], ["A.fa.treefile", None]),
        (["A.fa", "B.fa"], ["B.nwk"], [None, "B.nwk"]),
        (["A/aln.fa", "B/aln.fa"], ["A/tree.nwk", "B/tree.nwk"], ["A/tree.nwk", "B/tree.nwk"]),
    ],
)
def test_each_gene_gets_its_own_tree_from_a_shared_folder(tmp_path, alignments, trees, matched):
    for name in (*alignments, *trees):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(SPECIES if name in trees else fasta(GENE))
    genes = adaptrace.branch_site(alignments=tmp_path, tree=tmp_path, models="M0").genes
    assert genes["tree"].fillna("").tolist() == [
        str(tmp_path / own) if own else "" for own in matched
    ]


def test_each_tests_a_joined_branch_once(tmp_path):
    tests = scan(tmp_path, {"g": without(GENE, "b")}, foreground="each").tests.set_index(
        "foreground"
    )
    assert tests["p_value"].notna().sum() == 11
    assert tests.loc[["a", "b", "stem(a,b)", "a+stem(a,b)"], "status"].tolist() == [
        "foreground_merged",
        "foreground_missing",
        "foreground_merged",
        "ok",
    ]


def test_pamls_numbered_tips_follow_the_files_order(tmp_path):
    renamed = {f"x_{8 - place}": text for place, text in enumerate(GENE.values())}
    numbered = scan(tmp_path / "1", {"g": renamed}, "(((1,2)#1,(3,4)),((5,6),7),8);")
    assert numbered.tests["lnL_alt"][0] == scan(tmp_path / "2", {"g": GENE}).tests["lnL_alt"][0]


def test_dots_that_are_gaps_are_not_filled_in(tmp_path):
    gappy = GENE | {"c": "-" * 180, "d": with_codon(GENE["d"], 5, "A-----")}
    dotted = {name: text.replace("-", ".") for name, text in gappy.items()}
    assert scan(tmp_path, {"dashes": gappy, "dots": dotted}).tests["lnL_alt"].nunique() == 1


def test_switching_off_sites_and_checks_changes_no_test(tmp_path):
    files = write_scan(tmp_path, {"plain": GENE, "selected": SELECTED})
    full = adaptrace.branch_site(**files)
    lean = adaptrace.branch_site(**files, sites="candidates", diagnose=False)
    pd.testing.assert_frame_equal(full.tests.iloc[:, :10], lean.tests.iloc[:, :10])
    assert set(lean.sites["gene"]) == set(full.hits["gene"]) == {"selected"}
    assert lean.hits.empty


def test_a_change_that_the_frequencies_forbid_is_a_reason_not_a_hang(tmp_path):
    gene = {name: "AAAAAGAATAAA" + ("CGC" if name == "a" else "AAA") for name in GENE}
    tests = scan(tmp_path, {"odd": gene, "plain": LONG}, codon_frequencies="F61").tests
    assert tests["status"].tolist() == ["no_likelihood", "ok"]
    assert "site 5" in tests["message"][0]


def test_bounds_and_parameters_that_the_data_leave_open(tmp_path):
    genes = {
        "empty": GENE | {"a": GENE["b"]},
        "no_overlap": {name: text + "---" for name, text in GENE.items()}
        | {"a": "-" * 180 + "AAA"},
        "only_replacements": {
            name: text + ("CCC" if name == "a" else "AAA")
            for name, text in (GENE | {"a": GENE["b"]}).items()
        },
    }
    result = scan(tmp_path, genes, foreground="a", models="A,two_ratio")
    fits, tests = result.fits.set_index(["gene", "model"]), result.tests.set_index("gene")
    assert fits.at[("empty", "two_ratio"), "unidentified"] == "omega2"
    assert fits.at[("empty", "A_alt"), "unidentified"] == "omega2,p2"
    assert np.isnan(tests.at["empty", "omega2"])
    assert tests.at["no_overlap", "status"] == "foreground_missing"
    assert tests.at["only_replacements", "omega2"] == 999
    assert "omega2" in tests.at["only_replacements", "on_bound"]
