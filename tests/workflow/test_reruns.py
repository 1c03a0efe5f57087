"""A change reruns just what depends on it, whichever folder the command is given in."""

import os
import shutil

import pandas as pd
import pytest

from adaptrace.config.stamps import code_files
from tests.locations import ROOT
from tests.workflow.runner import rules_run, snakemake, write_config

FIT = {"fit_fit_mk", "fit_predict_mk", "fit_plot_mk", "fit_plot_conservative", "fit_record"}
SITES = {
    f"sites_{step}"
    for step in ("plan_sites", "count_sites", "gather_sites", "plot_sites", "record")
}


def configure(folder, sites=None, fit=None, **top):
    raw = {
        "reference": "reference.fa",
        "annotation": "genes.gff3",
        "vcf": "calls.vcf.gz",
        "ancestor": "ancestor.fa",
    }
    inputs = {"sites": {"from": "sites"}, "features": {"tau": "gene_features.tsv"}}
    analyses = {
        "sites": {"method": "population_sites", "inputs": raw, "settings": sites},
        "fit": {
            "method": "mk_regression",
            "inputs": inputs,
            "settings": fit,
            "outputs": {"fits": "tables/1.tsv"},
        },
    }
    return write_config(folder / "config.yaml", analyses, **top)


@pytest.fixture(scope="module")
def finished(tmp_path_factory, study):
    folder = shutil.copytree(study["vcf"].parent, tmp_path_factory.mktemp("finished") / "project")
    snakemake("--configfile", configure(folder), cwd=folder.parent)
    return folder


@pytest.fixture
def project(finished, tmp_path):
    """A finished project, moved to a place of which Snakemake remembers nothing."""
    return shutil.copytree(finished, tmp_path / "project", symlinks=True)


def planned(config, **options):
    return rules_run(
        snakemake("--configfile", config, "--dry-run", cwd=config.parents[1], **options)
    )


def test_settings_and_seed(project):
    assert planned(configure(project, fit={"standardize": False})) == FIT
    assert planned(configure(project, sites={"min_derived_frequency": 0.2})) == SITES | FIT
    assert planned(configure(project, seed=2)) == FIT
    # Spelling out a default changes nothing, and neither did the dry runs above.
    assert planned(configure(project, sites={"min_derived_frequency": 0.5})) == set()


def test_an_input_replaced_by_an_older_file(project):
    path = project / "gene_features.tsv"
    path.write_text(path.read_text().replace("0.", "1."))
    os.utime(path, (0, 0))
    assert planned(project / "config.yaml") == FIT


def test_going_back_and_forth_between_folders(project, tmp_path):
    fits = project / "results/fit/tables/1.tsv"
    for folder, rates in (("a", "shared"), ("b", "local"), ("a", "shared")):
        (tmp_path / folder).mkdir(exist_ok=True)
        snakemake(
            fits,
            "--configfile",
            configure(project, fit={"neutral_rates": rates}),
            cwd=tmp_path / folder,
        )
        assert set(pd.read_csv(fits, sep="\t")["neutral_rates"]) == {rates}


def test_a_moved_project_can_redo_its_counts(project, finished):
    (project / "results/sites/genes.tsv").unlink()
    hidden = finished.rename(finished.with_name("hidden"))
    try:
        snakemake("--configfile", project / "config.yaml", cwd=project)
    finally:
        hidden.rename(finished)
    assert (project / "results/sites/genes.tsv").read_text() == (
        finished / "results/sites/genes.tsv"
    ).read_text()


@pytest.mark.parametrize(
    ("module", "expected"),
    [
        ("mk/kernels.py", FIT),
        ("mk/plots.py", {"fit_plot_mk", "fit_record"}),
        ("demo/clade.py", set()),
    ],
)
def test_code(project, tmp_path, module, expected):
    for part in ("workflow", "scripts", "config"):
        shutil.copytree(ROOT / part, tmp_path / "checkout" / part)
    workflow = tmp_path / "checkout" / "workflow"
    with (workflow / "adaptrace" / module).open("a") as file:
        file.write("# edited\n")
    env = os.environ | {"PYTHONPATH": str(workflow)}
    assert planned(project / "config.yaml", snakefile=workflow / "Snakefile", env=env) == expected


def test_a_step_depends_on_what_it_imports_and_no_more():
    def names(step):
        return {f"{path.parent.name}/{path.name}" for path in code_files(step)}

    assert {"population/kernels.py", "formats/htslib.py", "genetics/codes.py"} <= names(
        "count_sites"
    )
    assert not [name for name in names("count_sites") if name.startswith("mk/")]
    assert "report/page.jinja" in names("report")
