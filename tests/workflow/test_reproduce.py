"""The papers' configurations, and those for data not at hand on simulated files of its formats."""

import gzip
import shutil
import zipfile

import numpy as np
import pandas as pd
import pytest
import yaml

import adaptrace as api
from adaptrace import UserError
from adaptrace.comparison.published import published_values
from adaptrace.comparison.settings import PAPERS
from adaptrace.config.datasets import registry
from adaptrace.config.loading import load
from adaptrace.config.papers import NOT_AT_HAND, paper_configs
from adaptrace.expression import experiments
from adaptrace.formats.tables import read_result, write_table
from adaptrace.mk.simulate import simulate_sites
from tests.workflow.runner import adaptrace


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def place(name):
    """Where the user puts a data set."""
    path = registry()[name].path
    (path.parent if path.suffix else path).mkdir(parents=True, exist_ok=True)
    return path


def run_in_process(name, **quicker):
    """A configuration's analyses through the Python functions, and its table of comparisons."""
    for analysis in load({"include": [name]}).analyses.values():
        inputs = analysis.inputs.model_dump(exclude_unset=True)
        if analysis.method == "mk_regression":
            inputs["feature_sources"] = inputs.pop("features", {})
        settings = analysis.settings.model_dump(exclude_unset=True)
        found = getattr(api, analysis.method)(
            **inputs, **settings | quicker.get(analysis.method, {})
        )
        if analysis.method == "population_sites":
            analysis.folder.mkdir(parents=True)
            found.write_sites(analysis.results["sites"])
        for key, path in analysis.results.items():
            if path.suffix == ".tsv":
                write_table(getattr(found, key), path)
    return found.comparison.set_index("id")


def needing(paper, name):
    return {value.id for value in published_values(paper).values() if value.needs == name}


def test_full_size_is_the_papers_and_changes_nothing_else():
    reduced, full = (load({"include": paper_configs([], size)}).analyses for size in (False, True))
    assert set(PAPERS) <= set(reduced)
    assert set(full) - set(reduced) == {"mosquitoes"}
    assert set(full["wilson_2011"].inputs.tables) > set(reduced["wilson_2011"].inputs.tables)
    changed = {name for name in reduced if reduced[name].settings != full[name].settings}
    assert changed == {"mk_simulations", "branch_site_simulations", "gammamap_simulations"}
    assert full["mk_simulations"].settings.replicates == 10
    assert full["branch_site_simulations"].settings.replicates == 200
    sampling = full["gammamap_simulations"].settings
    assert sampling == type(sampling)(lineages=["mel", "sim", "yak"])


def test_a_configuration_changes_the_keys_of_one_that_it_includes(tmp_path):
    (tmp_path / "mine.nwk").touch()
    source = {"url": "http://127.0.0.1/genes.fa", "sha256": "0" * 64}
    own = {"inputs": {"tree": "mine.nwk", "alignments": source}, "settings": {"fdr": 0.2}}
    analysis = load({"include": "lysozyme", "analyses": {"lysozyme": own}}).analyses["lysozyme"]
    assert [path.name for path in analysis.files()] == ["genes.fa", "mine.nwk"]
    assert (analysis.settings.fdr, "M1a" in analysis.settings.models) == (0.2, True)
    with pytest.raises(UserError, match="Did you mean 'lysozyme'"):
        load({"include": ["lysozym"]})


def test_the_command_takes_papers_and_options_in_any_order(tmp_path):
    words = ["--cores", 1, "wilson_2011", "--results", "my results", "--full", "-n"]
    output = adaptrace("reproduce", *words, "--config", "seed=2", cwd=tmp_path)
    assert "my results/mosquitoes/sites.tsv" in output
    assert "zhang_2005" not in output
    assert "mean 'huang_2022'" in adaptrace("reproduce", "Huang", cwd=tmp_path, fails=True)
    assert "mean '--full'" in adaptrace("reproduce", "--ful", cwd=tmp_path, fails=True)


def test_missing_files_are_listed_together_and_once(tmp_path):
    output = adaptrace("reproduce", *NOT_AT_HAND, cwd=tmp_path, fails=True)
    by_hand = [dataset for dataset in registry().values() if dataset.path]
    assert f"has {len(by_hand)} problems" in output
    for dataset in by_hand:
        assert f"{dataset.path}: missing. It is from {dataset.citation}. {dataset.source}" in output
    assert list(tmp_path.iterdir()) == []


def test_phytochromes_run_to_their_comparison(tmp_path, study):
    with zipfile.ZipFile(study["alignments"]) as archive:
        for name, file in zip(("acf", "bde"), archive.namelist(), strict=False):
            records = [own.split("\n", 1) for own in archive.read(file).decode().split(">")[1:]]
            rows = {taxon: sequence.replace("\n", "") for taxon, sequence in records}
            text = "".join(f"{taxon}  {sequence}\n" for taxon, sequence in rows.items())
            length = len(next(iter(rows.values())))
            place(f"phytochromes_{name}").write_text(f" {len(rows)} {length}\n{text}")
            shutil.copy(study["tree"], place(f"phytochromes_{name}_tree"))
    output = adaptrace("reproduce", "phytochromes", "--cores", 1, cwd=tmp_path)
    results = tmp_path / "results"
    table = read_result(results / "phytochromes_comparison/comparison.tsv").set_index("id")
    assert set(table.index) == needing("zhang_2005", "phytochromes")
    test = read_result(results / "phy_acf/tests.tsv").iloc[0]
    assert table.loc["phy_acf_test_2", "estimate"] == pytest.approx(test["statistic"])
    assert table.loc["phy_acf_sites", "verdict"] == "differs"
    assert "Published 27; ours" in output
    assert (results / "phytochromes_comparison/figures/comparison.png").stat().st_size > 10_000
    record = yaml.safe_load((results / "phy_acf/provenance.yaml").read_text())
    assert "Alba et al." in record["datasets"]["phytochromes_acf"]["citation"]


def test_arrays_simulated_at_the_papers_estimates_give_them_back():
    rng, species = (
        np.random.default_rng(1),
        ["dmel", "dsim", "dyak", "dana", "dpse", "dmoj", "dvir"],
    )
    tree = experiments.SEVEN_SPECIES.translate(dict(zip(map(ord, "abcdefg"), species, strict=True)))
    place("fly_arrays_tree").write_text(tree)
    phylogeny = experiments.phylogeny_of(place("fly_arrays_tree"), "")
    levels = experiments.landscape_genes(phylogeny, 1 - experiments.VARIANCE, rng)
    genes = {"gene": [f"FBgn{number:07d}" for number in range(levels.shape[1])]}
    arrays = {
        f"{name}_{array}": rng.normal(own, 0.05)
        for name, own in zip(phylogeny.species, levels, strict=True)
        for array in range(1, 9)
    }
    write_table(pd.DataFrame(genes | arrays), place("fly_arrays"))
    rates = {"protein_rate": rng.gamma(2, 0.2, levels.shape[1])}
    write_table(pd.DataFrame(genes | rates), place("fly_arrays_protein_rates"))
    table = run_in_process(
        "fly_arrays", expression_landscape={"rule": "published", "resamples": 50}
    )
    assert "differs" not in set(
        table.loc[["genes", "sigma", "equilibrium_variance", "ns"], "verdict"]
    )
    assert table.loc["lambda", "estimate"] == pytest.approx(26.14, rel=0.1)
    assert len(read_result("results/fly_arrays/windows.tsv")) > 1


def test_the_100_loci_are_read_and_compared():
    simulated, folder = api.simulate("loci", design="gammamap", loci=4), place("fly_x_loci")
    with zipfile.ZipFile(simulated["alignments"]) as archive:
        for gene, file in zip((32568, 3869, 1824, 1691), archive.namelist(), strict=True):
            (folder / f"exon_CG{gene}.fa").write_bytes(archive.read(file).replace(b">", b">d"))
    table = run_in_process("fly_x_loci", gammamap={"chains": 2, "warmup": 40, "max_sweeps": 40})
    assert set(table.index) == set(published_values("wilson_2011")) - {
        "most_inviable",
        "most_adaptive",
    }
    assert table["ours"].notna().all()
    sites = read_result("results/fly_x_loci/sites.tsv").set_index(["locus", "lineage", "codon"])
    expected = sites.loc[("exon_CG1824", "sim", 112), "p_positive"]
    assert table.loc["codon_112", "estimate"] == expected
    assert table.loc["mel_inviable", "estimate"] == pytest.approx(0.81, abs=0.25)


def test_the_authors_site_files_give_back_their_slopes():
    rng, beta = np.random.default_rng(1), np.array([0, 0.347, 1.168])
    sites, (n, substitutions, snps) = simulate_sites(300_000, beta, np.array([-7, 0, 0]), 0, rng)
    labels = ["div_label", "poly_label"]
    functional = pd.DataFrame(
        np.vstack([sites.labels, sites.features.round(2)]).T, columns=[*labels, "level", "tau"]
    )
    neutral = pd.DataFrame(
        {
            key: rng.permutation(int(n)) < k
            for key, k in zip(labels, (substitutions, snps), strict=True)
        }
    )
    for name, table in (("functional", functional), ("neutral", neutral.astype(float))):
        text = table.to_csv(sep="\t", index=False).encode()
        place(f"chimpanzee_{name}_sites").write_bytes(gzip.compress(text, 1))
    renamed = {"feature_names": {"expression": "level"}}
    table = run_in_process("chimpanzee_site_files", comparison=renamed)
    slopes = table.loc[["multiple_expression", "multiple_tau"]]
    np.testing.assert_allclose(slopes["estimate"], beta[1:], atol=0.08)
    assert "differs" not in set(slopes["verdict"])
    assert table.loc["multiple_exposure", "verdict"] == "not_run"


def write_chimpanzee_files(study):
    """The simulated study's second genome stands for hg19, and for panTro2."""
    for name, key in {
        "chimpanzee_calls": "vcf",
        "chimpanzee_callable": "callable",
        "human_neutral_regions": "neutral_regions",
        "human_exposure": "residues",
        "human_exposure_genes": "source_annotation",
        "human_gene_ids": "id_map",
    }.items():
        shutil.copy(study[key], place(name))
    for name, key in {
        "chimpanzee_genome": "reference",
        "chimpanzee_chain": "chain",
        "chimpanzee_map_chain": "chain",
    }.items():
        place(name).write_bytes(gzip.compress(study[key].read_bytes(), 1))
    shutil.copy(study["ancestor"], place("chimpanzee_ancestor"))
    rows = pd.read_csv(study["dbnsfp"], sep="\t", dtype=str)
    for contig, own in rows.groupby("#chr"):
        on_hg19 = {"hg19_chr": own["#chr"], "hg19_pos(1-based)": own["pos(1-based)"]}
        on_hg38 = {"pos(1-based)": own["pos(1-based)"].astype(int) + 1000}
        path = place("dbnsfp_4") / f"dbNSFP4.0a_variant.{contig}.gz"
        text = own.assign(**on_hg19, **on_hg38).to_csv(sep="\t", index=False)
        path.write_bytes(gzip.compress(text.encode(), 1))
    for number, (contig, own) in enumerate(read_result(study["genetic_map"]).groupby("Chromosome")):
        columns = {"chr": contig, "Position(bp)": own["Position(bp)"], "Map(4Ner)": own["Map(cM)"]}
        write_table(pd.DataFrame(columns), place("chimpanzee_map") / f"map_{number}.txt")
    genes, tissues = read_result(study["id_map"]), read_result(study["tissues"])
    ids = tissues["Gene"].map(genes.set_index("symbol")["gene"])
    write_table(tissues.assign(Gene=ids), place("human_atlas_19"))
    sets = study["gene_sets"].read_text()
    named = sets.replace("metabolism", "metabolic").replace("pathway 2\t", "immune\t")
    place("human_msigdb_sets").write_text(named)
    for path in load({"include": ["chimpanzee"]}).downloads:  # as if downloaded earlier
        path.parent.mkdir(parents=True)
        shutil.copy(study["gene_sets" if path.suffix == ".gmt" else "edges"], path)


def test_the_chimpanzee_study_runs_from_raw_files(study):
    write_chimpanzee_files(study)
    quicker = {"mk_regression": {"search_effort": 0}, "mk_groups": {"resamples": 100}}
    table = run_in_process("chimpanzee", **quicker)
    assert needing("huang_2022", "chimpanzee") <= set(table.index)
    assert "not_run" not in set(table["verdict"])
    totals = read_result(study["true_counts"]).sum(numeric_only=True)
    alpha = 1 - totals["ds"] * totals["pn"] / (totals["dn"] * totals["ps"])
    assert table.loc["alpha", "low"] < alpha < table.loc["alpha", "high"]
    assert table.loc[["multiple_expression", "multiple_tau"], "estimate"].gt(0).all()
