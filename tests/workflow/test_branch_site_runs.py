"""Scans through the command: batches, interruptions, errors and the real examples."""

import os
import signal
import subprocess
import sys
import time

import pandas as pd
import pytest

import adaptrace as package
from adaptrace.formats.tables import format_table
from tests.unit.codon_data import SPECIES, evolve, tree_of, write_scan
from tests.workflow.runner import adaptrace, write_config

TREE = tree_of(SPECIES)


def table(path):
    return pd.read_csv(path, sep="\t")


def tables(folder):
    return {path.name: path.read_text() for path in folder.glob("*.tsv")}


def test_results_do_not_depend_on_batches_cores_or_interface(tmp_path):
    genes = {f"$g_{n}$": evolve(TREE, n, 50 + 20 * n, omega2=15 * (n % 2)) for n in range(6)}
    files = write_scan(tmp_path / "my data", genes | {"=bad()": "no alignment"})
    flags = ["--alignments", files["alignments"], "--tree", files["tree"], "--random-starts", 1]
    flags += ["--foreground", "{x: {stem: [a, b]}, y: [c, h]}", "--models", "a", "m2a"]
    for name, batches, cores in (("one", 1, 1), ("many", 8, 2)):
        adaptrace(
            "branch-site", *flags, "--name", name, "--batches", batches, "-c", cores, cwd=tmp_path
        )
    written = tables(tmp_path / "results/one")
    assert written == tables(tmp_path / "results/many")
    assert "'=bad()\tx\tunreadable" in written["tests.tsv"]
    called = package.branch_site(
        **files, foreground={"x": {"stem": "a,b"}, "y": "c,h"}, models="A,M2a", random_starts=1
    )
    for key in ("tests", "fits", "hits", "other_tests"):
        assert format_table(getattr(called, key)) == written[f"{key}.tsv"]
    assert len(list((tmp_path / "results/one/figures").iterdir())) == 6
    assert "Nothing to be done" in adaptrace("run", "results/many/command.yaml", cwd=tmp_path)


def test_an_interrupted_scan_keeps_its_finished_batches(tmp_path):
    files = write_scan(tmp_path, {f"g{n}": evolve(TREE, n) for n in range(12)})
    inputs = {key: str(path) for key, path in files.items()}
    analyses = {"scan": {"method": "branch_site", "inputs": inputs, "settings": {"batches": 4}}}
    config, work = write_config(tmp_path / "scan.yaml", analyses), tmp_path / "results/scan"
    words = [sys.executable, "-m", "adaptrace", "run", str(config), "--cores", "1"]
    with subprocess.Popen(
        words,
        cwd=tmp_path,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        # Children of a job in the background ignore Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        while len(list(work.glob("logs/fit_*"))) < 3 and run.poll() is None:
            time.sleep(0.02)
        os.killpg(run.pid, signal.SIGINT)
    assert not (work / "tests.tsv").exists()
    finished = [
        work / f"logs/fit_branch_site_{path.stem}.log" for path in work.glob("work/outcomes/*")
    ]
    times = [log.stat().st_mtime_ns for log in finished]
    assert len(times) >= 2
    adaptrace("run", config, cwd=tmp_path)
    assert times == [log.stat().st_mtime_ns for log in finished]
    assert (work / "tests.tsv").read_text() == format_table(package.branch_site(**files).tests)


@pytest.mark.parametrize(
    ("newick", "words"),
    [("((a,b #1),c,d;", "species.nwk"), ("((w,x #1),y,z);", "No tip's name is in a, b, c")],
)
def test_a_bad_tree_fails_with_the_cause(tmp_path, newick, words):
    files = write_scan(tmp_path, {"g": evolve(TREE, 1)}, newick)
    flags = ["--alignments", files["alignments"], "--tree", files["tree"]]
    output = adaptrace("branch-site", *flags, cwd=tmp_path, fails=True)
    assert words in output.rpartition("\nError: ")[2]


def test_lysozyme_is_not_significant_as_in_the_paper(shared, tmp_path):
    adaptrace("run", "lysozyme", "--mirror", shared / "data/codon/lysozyme", cwd=tmp_path)
    test = table(tmp_path / "results/lysozyme/tests.tsv").iloc[0]
    other = table(tmp_path / "results/lysozyme/other_tests.tsv").set_index("test")["statistic"]
    assert [test["statistic"], other["test_1"]] == pytest.approx([1.474, 3.354], abs=0.002)
    assert test["n_beb_95"] == 0


@pytest.mark.parametrize(
    ("name", "n_genes", "n_tested"), [("primates", 331, 331), ("yeast", 12, 21)]
)
def test_the_real_scans_run_whole(shared, tmp_path, name, n_genes, n_tested):
    adaptrace("run", name, "--mirror", shared / f"data/codon/scan_{name}", cwd=tmp_path)
    genes, tests = (table(tmp_path / "results" / name / f"{key}.tsv") for key in ("genes", "tests"))
    assert genes["status"].tolist() == ["ok"] * n_genes
    made = tests[tests["status"] == "ok"]
    assert len(made) == n_tested
    assert set(tests["status"]) <= {"ok", "foreground_merged", "foreground_missing"}
    assert (made["lnL_alt"] >= made["lnL_null"]).all()
    assert made.query("significant == 'yes'")["omega2_low"].gt(1).all()


def test_the_papers_simulations_run_to_figures(tmp_path):
    output = adaptrace("simulate", "--design", "branch_site", "--replicates", 1, cwd=tmp_path)
    rates = table(tmp_path / "results/simulate/rates.tsv")
    assert rates.groupby("kind")["replicates"].max().to_dict() == {
        "calibration": 5,
        "false_positives": 1,
        "power": 1,
    }
    assert "stand-ins" in output
    assert len(list((tmp_path / "results/simulate/figures").iterdir())) == 4
    tables = {key: tmp_path / f"results/simulate/{key}.tsv" for key in ("replicates", "site_calls")}
    assert set(table(tables["replicates"])["branch"]) == {"central", "inner", "tip"}
    found = package.comparison(paper="zhang_2005", tables={"branch_site_simulations": tables})
    assert found.comparison.query("evidence == 'simulation'")["estimate"].count() == 25
