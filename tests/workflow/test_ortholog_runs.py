"""The fish, from raw files to figures."""

import re
import zipfile

import pandas as pd
import pytest
import yaml

import adaptrace as package
from adaptrace.config.document import read_config
from adaptrace.config.loading import load
from adaptrace.config.steps import Steps
from adaptrace.formats.tables import format_table, read_result
from adaptrace.shipped import shipped_configs
from tests.locations import ROOT
from tests.workflow.runner import adaptrace, write_config

FILES = {"orthogroups": "Orthogroups.tsv"}
FILES |= {key: f"{key}.zip" for key in ("cds", "genomes", "annotations", "counts")}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fish")
    analyses = read_config(shipped_configs()["fish"])["analyses"]
    analyses["fish"]["settings"]["orthogroups"] = 18
    analyses["fish_codons"]["settings"] |= {"batches": 1, "diagnose": False}
    analyses["fish_expression"]["settings"] |= {"batches": 1, "checks": False, "null_draws": 5000}
    adaptrace("run", write_config(folder / "fish.yaml", analyses), "--cores", 1, cwd=folder)
    return folder / "results"


def test_what_was_planted_is_recovered(results):
    genes = read_result(results / "fish_orthologs/genes.tsv")
    both = genes.merge(read_result(results / "fish/true_genes.tsv"), validate="1:1", how="outer")
    assert both["role"].nunique() == 4
    assert both["status"].tolist() == both["role"].replace("ortholog", "ok").tolist()
    codons = read_result(results / "fish_codons/recovery.tsv").set_index("selection")
    assert codons["n_tests"].sum() == 18
    assert codons["n_significant"].to_dict() == {"none": 0, "positive": 2, "relaxed": 0}
    modes = read_result(results / "fish_expression/genes.tsv")
    assert modes["gene"][modes["mode"] == "adaptive"].tolist() == ["OG0000008", "OG0000017"]
    for name in ("fish_orthologs", "fish_codons", "fish_expression"):
        assert list((results / name / "figures").glob("*.png"))


def test_the_command_and_python_agree_with_the_workflow_in_any_batches(results, tmp_path):
    files = {key: results / "fish" / name for key, name in FILES.items()}
    options = files | {"paralogs": "closest", "min_species": 15}
    flags = [word for key, own in options.items() for word in (f"--{key.replace('_', '-')}", own)]
    adaptrace("orthologs", *flags, "--batches", 3, "--cores", 1, cwd=tmp_path)
    first = results / "fish_orthologs"
    for path in [*first.glob("*.tsv"), first / "alignments.zip"]:
        assert (tmp_path / "results/orthologs" / path.name).read_bytes() == path.read_bytes()
    found = package.orthologs(**options)
    assert format_table(found.matrix) == (first / "counts.tsv").read_text()
    with zipfile.ZipFile(first / "alignments.zip") as archive:
        assert found.alignments == {n[:-3]: archive.read(n).decode() for n in archive.namelist()}
    modes = package.expression_modes(
        matrix=found, tree=results / "fish/species.nwk", transform="counts", rule="published"
    )
    expected = read_result(results / "fish_expression/genes.tsv")["lnL_ou1"]
    pd.testing.assert_series_equal(modes.genes["lnL_ou1"], expected)


def test_the_documented_configuration_is_the_example():
    manual = (ROOT / "docs/orthologs.md").read_text()
    shown = yaml.safe_load(re.search(r"```yaml\n([^`]*)```", manual)[1])["analyses"]
    shipped = read_config(shipped_configs()["fish"])["analyses"]
    assert list(shown) == list(shipped)[1:]
    for name, entry in shown.items():
        assert entry["inputs"].keys() == shipped[name]["inputs"].keys() - {"truth"}
        assert entry | {"inputs": None} == shipped[name] | {"inputs": None}


def test_a_scan_of_alignments_yet_to_be_made_is_batched_by_the_orthogroups(tmp_path):
    for name, size in {"groups.tsv": 6_000_000, "ant.fa": 1, "tree.nwk": 1}.items():
        (tmp_path / name).write_bytes(bytes(size))
    analyses = {
        "made": {"method": "orthologs", "inputs": {"orthogroups": "groups.tsv", "cds": "ant.fa"}},
        "scan": {
            "method": "branch_site",
            "inputs": {"alignments": {"from": "made"}, "tree": "tree.nwk"},
        },
    }
    steps = Steps(load({"analyses": analyses}, tmp_path / "c.yaml"), "preview")
    assert len(steps.named("plan_branch_site")[0].outputs["chunks"]) > 20
