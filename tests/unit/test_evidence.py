"""Joining analyses, and the tests of their links."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import adaptrace
from adaptrace import UserError
from adaptrace.evidence import plots
from adaptrace.plotting import save
from tests.unit.evidence_data import (
    both_sources,
    draw_genes,
    modes_tables,
    scan_tables,
    source,
    write_folders,
)
from tests.verification.evidence_levels import one_link, rates


@pytest.fixture(scope="module")
def genes():
    return draw_genes(400, np.random.default_rng(1), link=0.6)


@pytest.fixture(scope="module")
def plain(genes):
    return adaptrace.evidence(analyses=both_sources(genes))


def renamed(genes, prefix):
    return genes.assign(gene=prefix + genes["gene"])


def same_tests(result, plain):
    pd.testing.assert_frame_equal(*(own.links.loc[:, "status":] for own in (result, plain)))


def test_a_planted_link_is_found_and_counted(genes, plain):
    link, table = plain.links.iloc[0], plain.genes.set_index("gene").loc[genes["gene"]]
    protein = scan_tables(genes)["tests"]["significant"].to_numpy()
    shifted = modes_tables(genes)["shifts"]["called"].to_numpy()
    assert link["lineage":"linked"].tolist() == ["marked", "codons", "organs", "liver", "ok", "yes"]
    assert link["n_both"] == ((protein == "yes") & (shifted == "yes")).sum() > link["expected_high"]
    assert link["expected"] > link["expected_unadjusted"]
    assert (table["protein_adaptive"] == protein).all()
    assert (table["expression_shifted"] == shifted).all()
    assert table["codons.p_value"].to_numpy() == pytest.approx(genes["p_protein"].to_numpy())
    assert "in 1 of 1 comparisons" in plain.summary


def test_length_and_level_make_no_link():
    rng = np.random.default_rng(2)
    found = rates(pd.concat(one_link(1000, rng) for _ in range(100)))
    assert found[["p_value", "p_ranks", "linked"]].max() <= 0.1
    assert found[["p_unadjusted", "p_ranks_unadjusted"]].min() > 0.9


def test_a_third_feature_is_held_equal_and_its_gaps_are_reported():
    genes = draw_genes(3000, np.random.default_rng(3), has_third=True)
    third = genes.set_index("gene")["third"][10:]
    assert adaptrace.evidence(analyses=both_sources(genes)).links["p_value"].item() < 1e-6
    held = adaptrace.evidence(analyses=both_sources(genes), features={"third": third})
    assert held.links["p_value"].item() > 1e-3
    assert "up to 10 genes lack" in held.summary


def test_without_calls_the_ranks_are_still_tested():
    scan, modes = both_sources(draw_genes(3000, np.random.default_rng(1), link=0.6))
    modes["shifts"]["called"] = "no"
    links = adaptrace.evidence(analyses=[scan, modes]).links
    assert plots.links_figure(links).axes[0].get_xlim() == (-0.05, 1.05)
    link = links.iloc[0]
    assert link[["status", "linked"]].tolist() == ["too_few_calls", "yes"]
    assert np.isnan(link["p_value"])


@settings(max_examples=8)
@given(st.integers(0, 1000))
def test_every_gene_has_a_row_whatever_the_order(genes, seed):
    some, others = (genes.sample(frac=0.7, random_state=seed + n) for n in (0, 1))
    result = adaptrace.evidence(analyses=both_sources(some, others))
    assert result.genes["gene"].tolist() == sorted({*some["gene"], *others["gene"]})
    assert result.links["n_genes"].item() == some["gene"].isin(others["gene"]).sum()
    alone = result.ids.query("status == 'in_no_other_analysis'")["id"]
    assert set(alone) == set(some["gene"]) ^ set(others["gene"])
    same_tests(adaptrace.evidence(analyses=both_sources(some[::-1], others[::-1])[::-1]), result)


def test_ids_that_do_not_match_are_shown(genes):
    with pytest.raises(UserError, match=r"(?s)codons: g0, g1.*organs: Xg0, Xg1.*`id_map`"):
        adaptrace.evidence(analyses=both_sources(genes, renamed(genes, "X")))
    half = pd.concat([genes[:200], renamed(genes[200:], "X")])
    summary = adaptrace.evidence(analyses=both_sources(genes, half)).summary
    assert "200 of the 400 genes of codons are not in organs: g200, g201" in summary


def test_two_groups_that_match_only_among_themselves_are_refused(genes):
    others = [own | {"name": f"{own['name']}2"} for own in both_sources(renamed(genes, "X"))]
    with pytest.raises(UserError, match="ids of codons2, organs2 match those of codons, organs"):
        adaptrace.evidence(analyses=both_sources(genes) + others)


def test_ensembl_versions_do_not_matter(genes, plain):
    bare = genes.assign(gene=genes["gene"].str.replace("g", "ENSG"))
    same_tests(
        adaptrace.evidence(analyses=both_sources(bare, bare.assign(gene=bare["gene"] + ".7"))),
        plain,
    )


def test_the_map_of_orthologs_joins_groups_to_one_species_genes(genes, plain):
    id_map = pd.concat(
        pd.DataFrame(
            {"orthogroup": "OG" + genes["gene"], "species": own, "gene": own + genes["gene"]}
        )
        for own in ("cod", "eel")
    )
    sources = both_sources(renamed(genes, "eel"), renamed(genes, "OG"))
    result = adaptrace.evidence(analyses=sources, id_map=id_map)
    same_tests(result, plain)
    assert result.genes["gene"].tolist() == ("OG" + plain.genes["gene"]).tolist()
    with pytest.raises(UserError, match=r"(?s)no gene of any analysis.*the map: .*OGg0"):
        adaptrace.evidence(analyses=both_sources(genes), id_map=id_map)


def test_ambiguous_ids_keep_rows_of_their_own(genes):
    id_map = pd.DataFrame({"ours": genes["gene"], "theirs": "X" + genes["gene"]})
    id_map.loc[1, "ours"], id_map.loc[len(id_map)] = "g0", ["g3", "Xg2"]
    result = adaptrace.evidence(analyses=both_sources(genes, renamed(genes, "X")), id_map=id_map)
    assert result.ids.query("status == 'ambiguous'")["id"].tolist() == ["Xg0", "Xg1", "Xg2"]
    assert result.links["n_genes"].item() == 397
    assert "Xg2 (organs)" in set(result.genes["gene"])
    assert "3 ids of organs do not pair one to one" in result.summary


def test_lineages_are_paired_by_name_and_never_guessed(genes, plain):
    sources = [source("codons", "branch_site", scan_tables(genes, "Apes")), both_sources(genes)[1]]
    apart = adaptrace.evidence(analyses=sources)
    assert apart.links.empty
    assert len(apart.genes) == 800
    assert "codons has the lineages Apes, and none of marked" in apart.summary
    same_tests(adaptrace.evidence(analyses=sources, lineages={"apes": "marked"}), plain)
    with pytest.raises(UserError, match="Did you mean 'marked'"):
        adaptrace.evidence(analyses=sources, lineages={"apes": "market"})
    with pytest.raises(UserError, match="to both a and b"):
        adaptrace.evidence(analyses=sources, lineages={"a": "marked", "b": "marked"})


def test_a_branch_that_each_does_not_list_has_no_shift(genes, plain):
    scan, modes = both_sources(genes)
    shifts = modes["shifts"].rename(columns={"optimum_marked": "optimum_shifted"})
    is_listed = shifts["p_adaptive"] < 0.1
    modes["shifts"] = shifts.assign(regimes=np.where(is_listed, "marked", "elsewhere"))
    link = adaptrace.evidence(analyses=[scan, modes]).links.iloc[0]
    columns = ["lineage", "n_genes", "n_both", "p_unadjusted"]
    assert link[columns].tolist() == plain.links.loc[0, columns].tolist()


def test_a_gene_that_failed_keeps_its_reason(genes):
    scan, modes = both_sources(genes)
    scan["tests"].loc[0, ["foreground", "p_value", "q_value", "significant"]] = None
    scan["tests"].loc[0, "status"] = "unreadable"
    result = adaptrace.evidence(analyses=[scan, modes])
    row = result.genes.iloc[0]
    assert row[["gene", "lineage", "codons.status"]].tolist() == ["g0", "marked", "unreadable"]
    assert pd.isna(row["protein_adaptive"])
    assert result.links["n_genes"].item() == 399


def codon_sources(codons):
    """The reference lacks column 2, and column 6 is a masked stop."""
    genes = pd.DataFrame({"gene": ["=a", "b"], "codons": 6, "p_protein": [1e-9, 0.5]})
    sites = pd.DataFrame(
        {
            "site": range(1, 7),
            "beb": [0.1, 0.2, 0.99, 0.95, 0.3, 0.0],
            "position": [1, None, 2, 3, 4, 5],
            "missing": [0, 0.5, 0, 0, 0, 1],
        }
    )
    scan = scan_tables(genes) | {
        "sites": genes[["gene"]].assign(foreground="marked").merge(sites, "cross")
    }
    loci = pd.DataFrame({"locus": genes["gene"], "lineage": "marked"})
    own = pd.DataFrame({"codon": range(1, codons + 1), "p_positive": 0.1, "sequences": 9})
    own.loc[1, "p_positive"] = 0.8
    gamma = {
        "genes": loci.assign(
            status="ok", p_positive=0.2, positive_codons=1, codons=codons, converged=False
        ),
        "sites": loci.merge(own, "cross"),
    }
    return [source("scan", "branch_site", scan), source("map", "gammamap", gamma)]


@pytest.mark.parametrize(
    ("codons", "paired_by", "site", "n_both"), [(5, "site", 2, 0), (4, "position", 3, 1)]
)
def test_codons_are_paired_by_column_or_by_the_reference(tmp_path, codons, paired_by, site, n_both):
    result = adaptrace.evidence(analyses=write_folders(codon_sources(codons), tmp_path))
    columns = ["gene", "paired_by", "n_codons", "n_branch_site", "n_gammamap", "n_both", "expected"]
    assert result.agreement[columns].to_numpy().tolist() == [
        ["=a", paired_by, codons, 2, 1, n_both, 2 / codons],
        ["b", paired_by, codons, 0, 1, 0, 0],
    ]
    assert result.codons.query("by_gammamap == 'yes'")["site"].tolist() == [site, site]


def test_codons_of_other_sequences_are_not_compared():
    result = adaptrace.evidence(analyses=codon_sources(7))
    assert result.codons.empty
    assert "different_lengths 2" in result.summary
    assert "Caution: the chains of map did not converge" in result.summary


def test_the_cautions_name_two_lineages_and_the_links_not_tested(genes):
    gamma = codon_sources(5)[1]
    own = gamma["genes"].assign(locus=["g0", "g1"])
    gamma["genes"] = pd.concat([own, own.assign(lineage="outgroup")])
    summary = adaptrace.evidence(analyses=[gamma, both_sources(genes)[1]]).summary
    assert "Caution: map has two lineages" in summary
    assert "no link was tested for map and organs on marked." in summary


def test_the_mk_methods_join_on_their_population(study, counted):
    groups = adaptrace.mk_groups(counts=study["true_counts"], resamples=100)
    fit = adaptrace.mk_regression(sites=counted)
    expression = draw_genes(200, np.random.default_rng(4)).assign(gene=groups.genes["gene"])
    modes = source("organs", "expression_modes", modes_tables(expression))
    result = adaptrace.evidence(
        analyses=[counted, fit, groups, modes], lineages={"marked": "mk_groups"}
    )
    assert result.links["n_genes"].item() == groups.genes["p_value"].count() > 100
    own = result.genes.query("lineage == 'population'")
    assert own["population_sites.dn"].tolist() == counted.genes["dn"].tolist()
    assert own["mk_regression.predicted_omega_a"].max() == pytest.approx(fit.genes["omega_a"].max())


def test_a_result_is_a_feature_and_a_group(study):
    counts = pd.read_csv(study["true_counts"], sep="\t")
    shifts = pd.concat(
        counts[["gene"]].assign(condition=name, called=np.where(counts.index < n, "yes", "no"))
        for name, n in (("brain", 30), ("liver", 80))
    )
    feature = {"table": shifts, "column": "called"}
    with pytest.raises(UserError, match="choose the rows with `where`"):
        adaptrace.mk_regression(counts=counts, feature_sources={"shifted": feature})
    with pytest.raises(UserError, match="Did you mean 'liver'"):
        adaptrace.mk_groups(
            counts=counts, features={"s": feature | {"where": {"condition": "livr"}}}
        )
    features = {"shifted": feature | {"where": {"condition": "Liver"}}}
    fit = adaptrace.mk_regression(counts=counts, feature_sources=features)
    assert fit.genes["shifted"].sum() == (fit.genes["status"][:80] == "ok").sum() > 70
    contrasts = {"shifted": {"feature": "shifted", "high": 1}}
    groups = adaptrace.mk_groups(
        counts=counts, features=features, contrasts=contrasts, resamples=100
    )
    assert groups.contrasts["n_high"].item() == fit.genes["shifted"].sum()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: "", "cannot be read"),
        (lambda text: text.replace("\t", ","), "lacks the columns gene"),
        (lambda text: text.replace("\t1\t", "\tone\t"), "cannot be read"),
        (lambda text: text + text.splitlines()[1], "several rows for g0"),
    ],
)
def test_a_damaged_table_is_named(tmp_path, genes, damage, message):
    folders = write_folders(both_sources(genes), tmp_path)
    path = folders[0] / "tests.tsv"
    path.write_text(damage(path.read_text()))
    with pytest.raises(UserError, match=f"tests.tsv .*{message}"):
        adaptrace.evidence(analyses=folders)


def test_what_cannot_be_joined_is_refused(tmp_path, genes):
    folder, _ = write_folders(both_sources(genes), tmp_path)
    with pytest.raises(UserError, match="not the folder of a finished analysis"):
        adaptrace.evidence(analyses=[tmp_path])
    with pytest.raises(UserError, match="the name 'codons' twice"):
        adaptrace.evidence(analyses=[folder, folder])
    assert len(adaptrace.evidence(analyses={"a": folder, "b": folder}).genes) == 400
    (folder / "provenance.yaml").write_text("method: orthologs")
    with pytest.raises(UserError, match="Give that analysis as `id_map`"):
        adaptrace.evidence(analyses=folder)


def test_names_stay_text_in_the_figures(tmp_path, genes):
    name = r"<b>$\no$"
    result = adaptrace.evidence(analyses=both_sources(genes), lineages={name: "marked"})
    figure = plots.links_figure(result.links)
    save(figure, [tmp_path / "links.png"])
    assert figure.axes[0].get_yticklabels()[0].get_text() == f"{name}, liver"
    figure = plots.genes_figure(result.links, result.shown)
    save(figure, [tmp_path / "genes.png"])
    assert figure.axes[0].get_title("left").startswith(name)
    assert figure.axes[0].get_xticks()[:3] == pytest.approx([0, 1, 4])
