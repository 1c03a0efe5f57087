"""The expression methods through the command."""

import numpy as np
import pandas as pd
import pytest

import adaptrace as package
from adaptrace.formats.tables import format_table
from tests.unit.expression_data import TREE, table_of, written
from tests.workflow.runner import adaptrace


def tables(folder):
    return {path.name: path.read_text() for path in folder.glob("*.tsv")}


def test_results_do_not_depend_on_batches_cores_the_cache_or_the_interface(tmp_path):
    table = table_of(TREE, 1, [0, 20] * 150).rename(index={"g00000": "$x_1$", "g00001": "NA"})
    table.iloc[:40, :3] = np.nan
    table.to_csv(tmp_path / "my data.csv")
    given = {
        "matrix": tmp_path / "my data.csv",
        "tree": written(tmp_path, TREE),
        "transform": "none",
        "null_draws": 5000,
    }
    flags = [word for key, value in given.items() for word in (f"--{key.replace('_', '-')}", value)]
    flags += ["--regimes", "{cold: [ant, hen]}", "--plot-genes", "$x_1$", "NA"]
    adaptrace("expression-modes", *flags, "--name", "one", "--batches", 1, "-c", 1, cwd=tmp_path)
    kept = {
        path: path.stat().st_mtime_ns
        for path in (tmp_path / "results/.work/calibrations").iterdir()
    }
    adaptrace("expression-modes", *flags, "--name", "many", "--batches", 5, cwd=tmp_path)
    assert len(kept) >= 4
    assert kept == {
        path: path.stat().st_mtime_ns
        for path in (tmp_path / "results/.work/calibrations").iterdir()
    }
    found = tables(tmp_path / "results/one")
    assert found == tables(tmp_path / "results/many")
    called = package.expression_modes(**given, regimes={"cold": ["ant", "hen"]})
    for key in ("genes", "shifts", "power"):
        assert format_table(getattr(called, key)) == found[f"{key}.tsv"]
    assert len(list((tmp_path / "results/one/figures").iterdir())) == 10


def test_one_gene_with_no_regimes_runs_to_figures(tmp_path):
    table_of(TREE, 1, [3]).to_csv(tmp_path / "one.csv")
    flags = [
        "--matrix",
        "one.csv",
        "--tree",
        written(tmp_path, TREE.replace("#1", "")),
        "--transform",
        "log2",
    ]
    output = adaptrace("expression-modes", *flags, "--null-draws", 5000, cwd=tmp_path)
    assert "adaptation was not tested" in output
    assert "takes 50 usable" in adaptrace("expression-landscape", *flags, cwd=tmp_path, fails=True)


def test_the_papers_simulations(tmp_path):
    for design in ("modes", "landscape"):
        adaptrace(
            "simulate",
            "--design",
            f"expression_{design}",
            "--replicates",
            1,
            "--name",
            design,
            cwd=tmp_path,
        )
    accuracy = pd.read_csv(tmp_path / "results/modes/accuracy.tsv", sep="\t").query("fdr == 0.05")
    specificity = accuracy.groupby(["species_error", "method"])["specificity"].mean()
    assert specificity[0.0, "species_means"] < specificity[0.0, "published"]
    assert specificity[0.1, "published"] < 0.95 < specificity[0.1, "default"]
    recovery = pd.read_csv(tmp_path / "results/landscape/recovery.tsv", sep="\t")
    bias = recovery.query(
        "parameter == 'equilibrium_variance' and optimum_variance == 2"
    ).set_index("scale")["bias"]
    assert bias.to_dict() == pytest.approx({"raw": 0, "standardised": 1 / 2.328 - 1}, abs=0.02)
