"""Whole runs, from raw files to figures."""

import hashlib
import shutil

import pandas as pd
import yaml

from tests.locations import GENE_TABLES
from tests.unit import tiny
from tests.workflow.browser import column, opened
from tests.workflow.runner import SNAKEFILE, adaptrace, snakemake, write_config


def table(path):
    return pd.read_csv(path, sep="\t")


def test_demo(tmp_path):
    """One test, so that the demo runs once however the tests are shared among processes."""
    results = tmp_path / "results"
    assert f"Report: {results / 'report.html'}" in adaptrace("run", cwd=tmp_path)
    check_mk(results)
    check_genes(results)
    check_evidence(results)
    check_report(results)
    check_provenance(results)
    assert "Nothing to be done" in snakemake(cwd=tmp_path)
    snakemake("--report", "snakemake.html", cwd=tmp_path)
    page = (tmp_path / "snakemake.html").read_text()
    assert "regression.png" in page
    assert "Slopes of adaptation" in page
    adaptrace("run", "borrowed", cwd=tmp_path)  # it takes up the demo's study
    check_borrowed_features(results)


def check_borrowed_features(results):
    borrowed = table(results / "borrowed/coefficients.tsv").query("model == 'multiple'")
    assert set(borrowed.query("verdict == 'established'")["term"]) == {"expression", "tau"}
    built = table(results / "borrowed/genes.tsv").set_index("gene").query("status == 'ok'")
    planted = table(results / "demo_study/gene_features.tsv").set_index("gene").loc[built.index]
    assert all((built[name] - planted[name]).abs().max() < 1e-4 for name in ("expression", "tau"))
    assert built["recombination"].corr(planted["recombination"]) > 0.95
    assert len(built) == table(results / "borrowed/coverage.tsv")["genes_covered"].min() == 1110


def check_mk(results):
    recovery = table(results / "demo/recovery.tsv").set_index(["neutral_rates", "block", "term"])
    recovery = recovery.sort_index()
    assert len(recovery.loc["local"]) == 12
    assert recovery.loc["local", "z"].abs().max() < 3
    assert recovery.loc[("shared", "omega_a", "recombination"), "z"] < -3
    verdicts = (
        table(results / "demo/coefficients.tsv")
        .query("model == 'multiple'")
        .dropna(subset="verdict")
    )
    assert set(verdicts.query("verdict == 'established'")["term"]) == {"expression", "tau"}
    contrasts = table(results / "demo_groups/contrasts.tsv").set_index("contrast")["q_value"]
    assert contrasts["tau"] < 0.05 < contrasts["hubs_matched"]
    assert contrasts["shifted"] > 0.05


def check_genes(results):
    calls = table(results / "demo_codons/recovery.tsv").set_index("selection")["n_significant"]
    assert calls["positive"] >= 18
    assert calls["none"] + calls["relaxed"] <= 1
    loci = table(results / "demo_gammamap/genes.tsv").query("positive_codons > 0")
    planted = table(results / "demo_study/selected_genes.tsv").set_index("gene")["selection"]
    assert loci["converged"].all()
    assert loci["lineage"].tolist() == ["species_A"] * 3
    assert set(planted[loci["locus"]]) == {"positive"}
    modes = table(results / "demo_expression/recovery.tsv")
    is_planted = (modes["selection"] == "shifts_in_" + modes["condition"]) | (
        (modes["selection"] == "shifts_in_both") & (modes["condition"] != "brain")
    )
    assert modes[is_planted]["neutral"].sum() < 0.05 * modes[is_planted]["adaptive"].sum()
    assert modes[~is_planted]["adaptive"].sum() < 0.1 * modes["adaptive"].sum()
    landscape = table(results / "demo_landscape/summary.tsv").set_index(["condition", "parameter"])
    assert 0.04 < landscape.at[("brain", "equilibrium_variance"), "estimate"] < 0.1
    assert set(table(results / "demo_landscape/windows.tsv")["condition"]) == set(
        modes["condition"]
    )


def check_evidence(results):
    links = table(results / "demo_evidence/links.tsv").query("protein == 'demo_codons'")
    assert links.set_index("condition")["linked"].to_dict() == {
        "brain": "no",
        "liver": "yes",
        "testis": "no",
    }
    codons = table(results / "demo_evidence/agreement.tsv")
    assert codons["status"].tolist() == ["ok"] * 8
    assert codons["n_both"].sum() > 2 * codons["expected"].sum() > 0


def check_report(results):
    with opened(results / "report.html") as page:
        assert "Linked: demo_codons and demo_expression (liver)" in page.inner_text("#found")
        assert "chrX" in page.inner_text("#cautions")
        methods = page.inner_text("#methods")
        assert "2 chains were tuned for 200 sweeps" in methods
        assert all(name in methods for name in ("Huang", "Zhang", "Wilson", "Pal,", "Bedford"))
        shown = page.evaluate("[...document.images].filter(image => image.naturalWidth).length")
        assert shown == len([*results.rglob("*.png")]) == len([*results.rglob("*.pdf")]) > 30
        genes = page.locator("#analysis-demo_codons [data-file='tests.tsv']")
        assert set(column(genes, "significant")) == {"yes"}


def check_provenance(results):
    record = yaml.safe_load((results / "demo_sites/provenance.yaml").read_text())
    vcf = results / "demo_study/calls.vcf.gz"
    assert record["sha256"][str(vcf)] == hashlib.sha256(vcf.read_bytes()).hexdigest()
    assert record["settings"]["min_derived_frequency"] == 0.5
    assert {"adaptrace", "numba", "pysam"} <= set(record["versions"])


def test_results_do_not_depend_on_batches_or_cores(tmp_path):
    adaptrace(
        "simulate", "--genes", 2200, "--samples", 4, "--spacer", 10, "--name", "s", cwd=tmp_path
    )
    study = tmp_path / "results/s"
    files = {
        "reference": "reference.fa",
        "annotation": "genes.gff3",
        "vcf": "calls.vcf.gz",
        "ancestor": "ancestor.fa",
    }
    flags = [word for key, name in files.items() for word in (f"--{key}", study / name)]
    for name, batches, cores in (("one", 1, 1), ("five", 5, 2)):
        adaptrace(
            "population-sites",
            *flags,
            "--name",
            name,
            "--batches",
            batches,
            "--cores",
            cores,
            cwd=tmp_path,
        )
    for name in (
        "genes.tsv",
        "filters.tsv",
        "spectra.tsv",
        "sites.parquet",
        "figures/overview.pdf",
    ):
        assert (tmp_path / "results/one" / name).read_bytes() == (
            tmp_path / "results/five" / name
        ).read_bytes()


def test_shortcut_with_awkward_paths_and_names(tmp_path, study):
    folder = tmp_path / "my data; $(touch hit) é"
    folder.mkdir()
    shutil.copy(study["true_counts"], folder / "the 'counts'.tsv")
    source = f"<b>$x$={{table: {study['gene_table']}, column: tau}}"
    adaptrace(
        "mk-regression",
        "--counts",
        "the 'counts'.tsv",
        "--feature",
        source,
        "--no-standardize",
        cwd=folder,
    )
    results = folder / "results"
    assert table(results / "mk_regression/features.tsv")[
        ["feature", "scale"]
    ].to_numpy().tolist() == [["<b>$x$", 1]]
    assert "&lt;b&gt;$x$" in (results / "report.html").read_text()
    assert not list(tmp_path.rglob("hit"))
    assert "Nothing to be done" in adaptrace(
        "run", results / "mk_regression/command.yaml", cwd=tmp_path
    )


def test_configuration_as_people_type_it(tmp_path):
    tiny.write(tmp_path, vcf=tiny.vcf_text(["9 G A 0/1 1/1"], contig="19"))
    (tmp_path / "c.yaml").write_bytes(
        b"\xef\xbb\xbfanalyses:\r\n  2024.run-1:\r\n    method: population_sites\r\n"
        b"    inputs: {reference: reference.txt, annotation: annotation.txt, vcf: vcf.txt,\r\n"
        b"             ancestor: ancestor.txt}\r\n"
        b"    settings: {contig_aliases: {19: c1, chrM: MT}, samples: 's1, s2'}\r\n"
    )
    adaptrace("run", "c.yaml", cwd=tmp_path)
    assert table(tmp_path / "results/2024.run-1/genes.tsv")["pn"].tolist() == [1]


def test_outputs_that_are_no_longer_made_do_not_linger(tmp_path, study):
    def run(**outputs):
        analysis = {"method": "mk_regression", "inputs": {"counts": str(study["true_counts"])}}
        return write_config(tmp_path / "c.yaml", {"a": analysis | {"outputs": outputs}})

    adaptrace("run", run(), cwd=tmp_path)
    (tmp_path / "mine.tsv").write_text("notes")
    assert "did not write" in adaptrace("run", run(fits="../../mine.tsv"), cwd=tmp_path, fails=True)
    assert "holds results of mk_regression" in adaptrace(
        "simulate", "--name", "a", cwd=tmp_path, fails=True
    )
    adaptrace("run", run(fits="tables/fits.tsv"), cwd=tmp_path)
    assert list((tmp_path / "results").rglob("fits.tsv")) == [
        tmp_path / "results/a/tables/fits.tsv"
    ]
    assert (tmp_path / "mine.tsv").read_text() == "notes"
    assert "Nothing to be done" in adaptrace("run", "c.yaml", cwd=tmp_path)


def test_as_a_module(tmp_path, study):
    config = {
        "analyses": {
            "fit": {"method": "mk_regression", "inputs": {"counts": str(study["true_counts"])}}
        }
    }
    (tmp_path / "Snakefile").write_text(
        f"module adaptrace:\n    snakefile: {str(SNAKEFILE)!r}\n    config: {config!r}\n\n"
        "use rule * from adaptrace as adaptrace_*\n"
    )
    snakemake("results/fit/fits.tsv", snakefile="Snakefile", cwd=tmp_path)
    assert not (tmp_path / "results/report.html").exists()
    snakemake(snakefile="Snakefile", cwd=tmp_path)
    assert (tmp_path / "results/report.html").exists()
    assert set(table(tmp_path / "results/fit/fits.tsv")["status"]) == {"ok"}


def test_a_failed_job_says_why_last_and_leaves_no_result(tmp_path):
    files = {key: path.name for key, path in tiny.write(tmp_path, ["9 A G 0/1 0/0"]).items()}
    config = write_config(
        tmp_path / "config.yaml", {"a": {"method": "population_sites", "inputs": files}}
    )
    for output in (
        adaptrace("run", config, cwd=tmp_path, fails=True),
        snakemake("--configfile", config, cwd=tmp_path, fails=True),
    ):
        assert "c1:9 has REF A, FASTA G" in "".join(output.splitlines()[-8:])
    assert {path.name for path in (tmp_path / "results/a").glob("[!.]*")} == {"logs", "work"}


def test_the_papers_simulations_at_a_small_size(tmp_path):
    adaptrace(
        "simulate", "--design", "mk_regression", "--sites", 300_000, "--replicates", 2, cwd=tmp_path
    )
    assert len(table(tmp_path / "results/simulate/estimates.tsv")) == 8 * 2 * 3 * 2
    assert (tmp_path / "results/simulate/figures/simulations.png").stat().st_size > 10_000


def test_mtb_example_says_that_alpha_is_negative(tmp_path, shared):
    output = adaptrace("run", "mtb", "--mirror", shared / "data/genome/mtb", cwd=tmp_path)
    assert output.count("alpha is negative") == 2
    assert set(table(tmp_path / "results/mtb/fits.tsv")["status"]) == {"no_adaptation"}
    assert set(table(tmp_path / "results/mtb_paper/fits.tsv")["status"]) == {"too_few_events"}
    assert (tmp_path / "results/mtb/figures/pooled.png").exists()


def test_fly_example_rebuilds_the_gene_table_from_its_sources(tmp_path, shared):
    adaptrace("run", "flies", "--mirror", shared / "data/mk", cwd=tmp_path)
    ours = table(tmp_path / "results/flies/genes.tsv").query("status == 'ok'").set_index("gene")
    theirs = table(GENE_TABLES["fly"][0]).set_index("gene")
    ours = ours.assign(log_expr=ours["expression"].transform("log"), recomb=ours["recombination"])
    ours = ours[(ours["n_func"] > 0) & (ours["n_neut"] > 0)]  # that table asks for both kinds
    columns = theirs.columns.drop("chr")
    pd.testing.assert_frame_equal(
        ours[columns].sort_index(), theirs[columns].sort_index(), atol=1e-6
    )
    assert (tmp_path / "results/flies/figures/regression.pdf").exists()
    assert "Nothing to be done" in adaptrace("run", "flies", "--dry-run", cwd=tmp_path)
