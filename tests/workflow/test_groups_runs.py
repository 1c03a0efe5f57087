"""`mk_groups` through the commands."""

import numpy as np
import pandas as pd
import pytest

import adaptrace as package
from adaptrace.config.document import read_config
from adaptrace.formats.tables import format_table, read_result
from adaptrace.shipped import shipped_configs
from tests.locations import GENE_TABLES
from tests.verification.gene_simulation import simulate_genes
from tests.workflow.runner import adaptrace, write_config


def test_the_shortcut_equals_the_function_and_names_an_empty_group(tmp_path):
    genes = simulate_genes(np.random.default_rng(1), 300, 0.08, 0.014)
    genes.to_csv(tmp_path / "genes.tsv", sep="\t", index=False)
    (tmp_path / "sets.gmt").write_text("\t".join(["first", "", *genes["gene"][:50]]))
    words = ["mk-groups", "--counts", "genes.tsv", "--gene-sets", "mine=sets.gmt", "--cores", 1]
    contrasts = ["--contrasts", "a=causal", "b={set: first, match: [causal]}"]
    printed = adaptrace(*words, *contrasts, "--resamples", 500, cwd=tmp_path)
    found = package.mk_groups(
        counts=tmp_path / "genes.tsv",
        gene_sets={"mine": tmp_path / "sets.gmt"},
        contrasts={"a": "causal", "b": {"set": "first", "match": ["causal"]}},
        resamples=500,
    )
    assert found.summary in printed
    for name in ("contrasts", "estimates", "members", "balance", "enrichment", "genes"):
        written = tmp_path / f"results/mk_groups/{name}.tsv"
        assert written.read_text() == format_table(getattr(found, name))
    assert (tmp_path / "results/report.html").read_text().count("<img") == 7
    empty = ["--contrasts", "a={feature: causal, high: 99}"]
    assert "the high group is empty" in adaptrace(*words, *empty, cwd=tmp_path, fails=True)


def test_the_human_example_runs_from_its_source_files(shared, tmp_path):
    analysis = read_config(shipped_configs()["human_groups"])["analyses"]["human_groups"]
    analysis["settings"]["resamples"] = 200
    config = write_config(tmp_path / "config.yaml", {"human": analysis})
    adaptrace("run", config, "--mirror", shared / "data/mk/human", "--cores", 1, cwd=tmp_path)
    contrasts, enrichment = (
        read_result(tmp_path / f"results/human/{name}.tsv") for name in ("contrasts", "enrichment")
    )
    assert (contrasts["status"] == "ok").all()
    assert (contrasts["design"] == "quantile").sum() == 20
    contrasts = contrasts.set_index("contrast")
    assert contrasts.at["hubs_matched", "n_high"] == 2002
    specific = pd.read_csv(GENE_TABLES["human"][0], sep="\t").query("tau > 0.85")
    high = specific[specific["log_expr"] > specific["log_expr"].median()].sum(numeric_only=True)
    expected = high.n_neut / high.n_func * (high.dn / high.ds - high.pn / high.ps)
    assert contrasts.at["expression_if_specific", "omega_a_high"] == pytest.approx(
        expected, abs=5e-4
    )
    # The paper's figure 5 has these too.
    enriched = set(enrichment.query("q_value < 0.05 and fold > 1")["set"])
    assert {
        "Metabolism of lipids",
        "Metabolism of proteins",
        "Immune System",
        "pancreas",
    } <= enriched
