"""Each planted artefact gets its caution, and true selection gets none."""

import numpy as np
import pytest

import adaptrace
from tests.unit.codon_data import evolve, tree_of, with_codon, write_scan

ONE_TIP = "(((a #1,b),(c,d)),((e,f),g),h);"
THREE_TIPS = "(((a #1,b),(c #1,d)),((e #1,f),g),h);"
QUIET = evolve(tree_of(ONE_TIP), 1, 300, length=0.03)


def result_of(folder, gene, newick=ONE_TIP):
    result = adaptrace.branch_site(**write_scan(folder, {"g": gene}, newick))
    assert result.tests["significant"][0] == "yes"
    return result


def planted(changes, base=QUIET):
    """At each site, all sequences get the first codon, and `a` the second."""
    gene = dict(base)
    for site, (old, new) in changes.items():
        gene = {
            name: with_codon(text, site, new if name == "a" else old) for name, text in gene.items()
        }
    return gene


def test_true_selection_has_no_caution_and_an_interval_around_its_omega(tmp_path):
    gene = evolve(tree_of(ONE_TIP), 3, 600, omega2=10)
    order = np.random.default_rng(0).permutation(600)
    gene = {name: "".join(text[3 * i : 3 * i + 3] for i in order) for name, text in gene.items()}
    hit = result_of(tmp_path, gene).hits.iloc[0]
    assert hit["cautions"] == "none"
    assert 1 < hit["omega2_low"] < 10 < hit["omega2_high"]


def test_a_hit_made_of_two_codons_with_several_changes(tmp_path):
    hit = result_of(tmp_path, planted({50: ("AAA", "CCC"), 200: ("GGG", "TTT")})).hits.iloc[0]
    assert hit["cautions"] == "multiple_changes"
    assert hit["n_multiple_changes"] == 2
    assert hit["multiple_changes_share"] > 0.9
    cut = {name: text[:147] + text[150:597] + text[600:] for name, text in QUIET.items()}
    rest = adaptrace.branch_site(**write_scan(tmp_path / "cut", {"g": cut}, ONE_TIP))
    assert hit["statistic_without"] == pytest.approx(rest.tests["statistic"][0], abs=0.05)


@pytest.mark.parametrize(("old", "new", "is_biased"), [("ATG", "GCG", True), ("GCG", "ATG", False)])
def test_changes_towards_g_and_c(tmp_path, old, new, is_biased):
    hit = result_of(tmp_path, planted(dict.fromkeys(range(5, 300, 15), (old, new)))).hits.iloc[0]
    assert ("gc_bias" in hit["cautions"]) == is_biased
    assert 40 < hit["changes"] < 60
    assert hit["at_to_gc_share"] > 0.8 if is_biased else hit["at_to_gc_share"] < 0.2


def test_a_misaligned_stretch_beside_a_gap(tmp_path):
    gene = planted(dict.fromkeys(range(101, 105), ("AAA", "TGC")))
    hit = result_of(tmp_path, gene | {"a": with_codon(gene["a"], 91, "-" * 30)}).hits.iloc[0]
    assert {"run_of_sites", "beside_gaps"} <= set(hit["cautions"].split(","))
    assert hit[["n_selected", "longest_run", "n_beside_gaps"]].tolist() == [4, 4, 2]


def test_a_wrong_exon_is_a_run_though_few_of_its_sites_pass_for_selected(tmp_path):
    other = evolve(tree_of("(a,b,c);"), 5, 40, length=0.5)
    gene = {name: text + other["a" if name == "a" else "b"] for name, text in QUIET.items()}
    result = adaptrace.branch_site(**write_scan(tmp_path, {"g": gene}, ONE_TIP), fdr=0.999)
    assert result.hits["p_clustered"][0] < 1e-6
    assert "run_of_sites" in result.hits["cautions"][0]


def test_a_saturated_foreground(tmp_path):
    gene = QUIET | {"a": evolve(tree_of(ONE_TIP), 9, 300)["a"]}
    result = adaptrace.branch_site(**write_scan(tmp_path, {"g": gene}, ONE_TIP), fdr=0.999)
    assert "saturated" in result.hits["cautions"][0]


def test_one_lineage_cannot_pass_for_three(tmp_path):
    tree = tree_of(THREE_TIPS)
    result = result_of(tmp_path / "1", evolve(tree, 4, 400, omega2=30, on=[0]), THREE_TIPS)
    lineages = result.lineages.set_index("lineage")
    assert "one_lineage" in result.hits["cautions"][0]
    assert lineages.at["a", "p_alone"] < 1e-6 < 0.05 < lineages.at["a", "p_without"]
    assert (lineages.loc[["c", "e"], "p_alone"] > 0.01).all()
    result = result_of(tmp_path / "3", evolve(tree, 4, 400, omega2=10), THREE_TIPS)
    assert "one_lineage" not in result.hits["cautions"][0]
    assert (result.lineages["p_without"] < 1e-4).all()


def test_a_lineage_with_no_changes(tmp_path):
    gene = evolve(tree_of(THREE_TIPS), 4, 400, omega2=10)
    hit = result_of(tmp_path, gene | {"e": gene["f"]}, THREE_TIPS).hits.iloc[0]
    assert "empty_lineage" in hit["cautions"]
    assert hit[["n_lineages", "n_empty_lineages"]].tolist() == [3, 1]


@pytest.mark.parametrize(
    ("newick", "foreground"),
    [
        ("(((a,b),(c,d))#1,(((e,f),g),h));", None),
        ("((((e,f),g),h),((a,b),(c,d))#1);", None),
        ("((a,b),(c,d),(((e,f),g),h));", {"stem": list("abcd")}),
    ],
)
def test_changes_lead_into_the_foreground_however_the_root_is_written(tmp_path, newick, foreground):
    gene = dict(QUIET)
    for site in range(5, 300, 15):
        gene = {
            n: with_codon(text, site, "GCG" if n in "abcd" else "ATG") for n, text in gene.items()
        }
    result = adaptrace.branch_site(
        **write_scan(tmp_path, {"g": gene}, newick), foreground=foreground
    )
    assert result.hits["at_to_gc_share"][0] > 0.7


def test_sites_that_the_foreground_lacks_add_no_changes(tmp_path):
    gene = planted(dict.fromkeys(range(5, 300, 15), ("ATG", "GCG")))
    more = evolve(tree_of(ONE_TIP), 2, 900, length=0.03) | {"a": "-" * 2700}
    whole = result_of(tmp_path / "1", gene).hits.iloc[0]
    part = result_of(tmp_path / "2", {name: gene[name] + more[name] for name in gene}).hits.iloc[0]
    assert part["changes"] == pytest.approx(whole["changes"], rel=0.03)
    assert part["cautions"] == whole["cautions"] == "gc_bias"
