"""Install into a clean environment, and run an analysis from another folder.

ADAPTRACE_TEST_PYTHON names another interpreter, and ADAPTRACE_TEST_INSTALLER=pip the slower tool.
"""

import os
import subprocess
import sys

import numpy as np
import pytest

import adaptrace
from adaptrace.formats.tables import format_table
from tests.locations import ROOT
from tests.verification.gene_simulation import simulate_genes

UV = ROOT / ".tools" / "bin" / "uv"
PYTHON = os.environ.get("ADAPTRACE_TEST_PYTHON", sys.executable)
MODULE = """
from adaptrace.shipped import SNAKEFILE

module adaptrace:
    snakefile: str(SNAKEFILE)
    config: {config!r}

use rule * from adaptrace as adaptrace_*

rule mine:
    input: "results/mk_groups/contrasts.tsv"
    output: "copy.tsv"
    shell: "cp {{input}} {{output}}"
"""


def run(*words, cwd=ROOT, env=None):
    done = subprocess.run(
        words, cwd=cwd, env=env, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    assert done.returncode == 0, done.stdout
    return done.stdout


def install(requirement, folder):
    """At the locked versions, so that another project's release cannot fail this test."""
    pins, venv = folder / "pins.txt", folder / "venv"
    run(UV, "export", "--frozen", "--no-hashes", "--no-emit-project", "--output-file", pins)
    if os.environ.get("ADAPTRACE_TEST_INSTALLER") == "pip":
        run(PYTHON, "-m", "venv", venv)
        run(venv / "bin/pip", "install", "--no-compile", "--constraint", pins, requirement)
    else:
        run(UV, "venv", "--python", PYTHON, venv, cwd=folder)
        run(UV, "pip", "install", "--python", venv, "--constraint", pins, requirement, cwd=folder)
    return venv


@pytest.fixture
def study(tmp_path):
    """A folder with counts, an environment that knows no checkout, and the expected table."""
    folder = tmp_path / "my study"
    folder.mkdir()
    genes = simulate_genes(np.random.default_rng(1), 100, 0.08, 0.014)
    genes.to_csv(folder / "genes.tsv", sep="\t", index=False)
    expected = adaptrace.mk_groups(counts=folder / "genes.tsv", contrasts={"a": "causal"})
    env = {key: value for key, value in os.environ.items() if not key.startswith("PYTHON")}
    env |= {"PATH": os.defpath, "XDG_CACHE_HOME": str(tmp_path / "cache")}
    return folder, env, format_table(expected.contrasts)


def test_a_wheel_that_is_installed_read_only(tmp_path, study):
    folder, env, expected = study
    run(UV, "build", "--python", PYTHON, "--out-dir", tmp_path)  # by way of the source archive
    venv = install(next(tmp_path.glob("*.whl")), tmp_path)
    package = next(venv.glob("lib/*/site-packages/adaptrace"))
    # Permissions do not bind root, so a file takes the place of each cache folder.
    for module in package.rglob("__init__.py"):
        module.with_name("__pycache__").touch()
    command = [venv / "bin/adaptrace", "mk-groups", "--counts", "genes.tsv"]
    run(*command, "--contrasts", "a=causal", cwd=folder, env=env)
    assert (folder / "results/mk_groups/contrasts.tsv").read_text() == expected
    assert (folder / "results/report.html").exists()
    assert list(tmp_path.glob("cache/numba/*/*.nbi"))
    planned = run(command[0], "run", "lysozyme", "-n", "--profile", "slurm", cwd=folder, env=env)
    assert f"{package}/_repo/workflow/profiles/slurm" in planned


def test_a_git_address_as_a_module_of_another_workflow(tmp_path, study):
    folder, env, expected = study
    commit = run("git", "rev-parse", "HEAD").strip()
    venv = install(f"git+{ROOT.as_uri()}@{commit}", tmp_path)
    analysis = {
        "method": "mk_groups",
        "inputs": {"counts": "genes.tsv"},
        "settings": {"contrasts": {"a": "causal"}},
    }
    (folder / "Snakefile").write_text(MODULE.format(config={"analyses": {"mk_groups": analysis}}))
    run(venv / "bin/snakemake", "copy.tsv", "--cores", "1", cwd=folder, env=env)
    assert (folder / "copy.tsv").read_text() == expected
    assert run(venv / "bin/adaptrace", "--version", cwd=folder, env=env).startswith("adaptrace ")
