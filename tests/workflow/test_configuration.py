"""The whole configuration is checked before anything runs."""

import json
import re

import jsonschema
import pytest
import yaml

from adaptrace import UserError
from adaptrace.config.describe import generated_files, starter
from adaptrace.config.document import defaults, read_config
from adaptrace.config.includes import with_includes
from adaptrace.config.loading import load
from adaptrace.config.methods import METHODS
from adaptrace.config.papers import NOT_AT_HAND
from adaptrace.shipped import DEMO, SCRIPTS, shipped_configs
from tests.locations import ROOT
from tests.workflow.runner import adaptrace, snakemake, write_config

STUDY = {"method": "simulate"}


def fit(inputs=None, **entry):
    return {"method": "mk_regression", "inputs": {"counts": "genes.tsv"} | (inputs or {}), **entry}


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"analysis": {}}, "analysis: there is no such key. Did you mean 'analyses'"),
        ({"analyses": None}, "analyses: found None"),
        ({"analyses": {"../a": STUDY}}, "becomes a folder"),
        ({"analyses": {"a": {"method": "mk-regression"}}}, "Did you mean 'mk_regression'"),
        ({"analyses": {"a": fit(setings={})}}, "a.setings: .*Did you mean 'settings'"),
        (
            {"analyses": {"a": fit(settings={"transform": "ln"})}},
            "found 'ln', but it must be 'auto'",
        ),
        (
            {"analyses": {"a": fit({"features": {"x": {"tabel": "genes.tsv"}}})}},
            "Did you mean 'table'",
        ),
        ({"analyses": {"a": fit({"counts": "absent.tsv"})}}, "inputs.counts: there is no file at"),
        (
            {"analyses": {"a": fit({"counts": {"from": "studi"}}), "study": STUDY}},
            "Did you mean 'study'",
        ),
        (
            {"analyses": {"a": fit({"counts": {"from": "s"}}), "s": STUDY}},
            "Name one with `output:`",
        ),
        ({"analyses": {"a": fit({"counts": {"from": "a"}})}}, "in a circle: a -> a"),
        (
            {"analyses": {"a": fit({"counts": {"url": "https://example.org/x"}})}},
            "sha256: this key is required",
        ),
        ({"analyses": {"a": fit(outputs={"coeficients": "x.tsv"})}}, "Did you mean 'coefficients'"),
        ({"analyses": {"a": fit(outputs={"fits": "../../genes.tsv"})}}, "is already an input"),
        ({"analyses": {"a": fit(outputs={"fits": "../../config.yaml"})}}, "is already an input"),
        ({"analyses": {"a": fit(outputs={"fits": "genes.tsv"})}}, "already the output 'fits'"),
        ({"analyses": {"a": fit()}, "results": "{x}"}, "braces"),
        ({"analyses": {"a": STUDY | {"settings": {"replicates": 3}}}}, "design: mk_regression"),
        ({"analyses": {"a": fit({"counts": 3}), "b": fit(settings={"x": 1})}}, "has 2 problems"),
    ],
)
def test_faults_are_named(tmp_path, values, message):
    (tmp_path / "genes.tsv").touch()
    with pytest.raises(UserError, match=message):
        load(values, tmp_path / "config.yaml")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a:\n\tb: 1\n", "line 2 is not valid YAML"),
        ("seed: 1\nseed: 2\n", "line 2.*appears twice"),
        ("", "no `key: value`"),
    ],
)
def test_broken_yaml(tmp_path, text, message):
    (tmp_path / "config.yaml").write_text(text)
    with pytest.raises(UserError, match=message):
        read_config(tmp_path / "config.yaml")


def test_paths_start_at_the_configuration_unless_it_is_shipped(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "project").mkdir()
    (tmp_path / "project/genes.tsv").touch()
    project = load({"analyses": {"a": fit()}}, tmp_path / "project/config.yaml")
    assert list(project.analyses) == ["a"]
    assert project.analyses["a"].inputs.counts == tmp_path / "project/genes.tsv"
    assert project.analyses["a"].outputs["fits"] == tmp_path / "project/results/a/fits.tsv"
    assert load(read_config(DEMO), DEMO).results == tmp_path / "results"


def test_paths_follow_a_linked_folder_as_the_shell_does(tmp_path):
    (tmp_path / "real/configs").mkdir(parents=True)
    (tmp_path / "link").symlink_to("real/configs")
    for folder in (tmp_path, tmp_path / "real"):
        (folder / "genes.tsv").touch()
    project = load({"analyses": {"a": fit({"counts": "../genes.tsv"})}}, tmp_path / "link/c.yaml")
    assert project.analyses["a"].inputs.counts == tmp_path / "real/genes.tsv"


@pytest.mark.parametrize(
    ("existing", "counts", "message"),
    [
        ("data/fits.tsv", "genes.tsv", "which it did not write"),
        ("report.html", "genes.tsv", "is not adaptrace's"),
        ("data/work/x.tsv", "data/work/x.tsv", "scratch files"),
    ],
)
def test_the_users_own_files_are_never_replaced(tmp_path, existing, counts, message):
    for name in (existing, counts):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    with pytest.raises(UserError, match=message):
        load({"results": ".", "analyses": {"data": fit({"counts": counts})}}, tmp_path / "c.yaml")


def test_dry_runs_write_nothing_and_options_may_come_first(tmp_path):
    config = write_config(tmp_path / "c.yaml", {"mine": STUDY})
    assert "mine_simulate_clade" in adaptrace("run", "--cores", 1, "-n", config, cwd=tmp_path)
    assert "simulate_simulate_clade" in adaptrace("simulate", "-n", cwd=tmp_path)
    assert not (tmp_path / "results").exists()


def test_a_fault_stops_both_commands_before_anything_is_written(tmp_path):
    config = write_config(
        tmp_path / "config.yaml", {"study": STUDY, "b": STUDY | {"settings": {"gens": 9}}}
    )
    assert "Did you mean 'genes'" in adaptrace("run", config, cwd=tmp_path, fails=True)
    assert "Did you mean 'genes'" in snakemake("--configfile", config, cwd=tmp_path, fails=True)
    assert "Did you mean '--genes'" in adaptrace("simulate", "--gens", 9, cwd=tmp_path, fails=True)
    assert "Did you mean '--mirror'" in adaptrace("run", "--mirro", "x", cwd=tmp_path, fails=True)
    assert not (tmp_path / "results").exists()


@pytest.mark.parametrize("method", METHODS)
def test_starters_are_valid_and_show_the_real_defaults(tmp_path, method):
    for name in METHODS[method].starter.values():
        if isinstance(name, str):
            (tmp_path / name).touch()
    for folder in METHODS[method].starter.get("analyses", ()):
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "provenance.yaml").write_text(f"method: {folder.split('/')[-1]}")
        for table in ("genes", "tests", "sites", "shifts"):
            (tmp_path / folder / f"{table}.tsv").touch()
    as_written, uncommented = (
        load(yaml.safe_load(text), tmp_path / "config.yaml").analyses["my_analysis"]
        for text in (starter(method), re.sub(r"(?m)^      # ", "      ", starter(method)))
    )
    assert as_written.settings.model_dump() == uncommented.settings.model_dump()
    assert as_written.inputs.model_dump() == uncommented.inputs.model_dump()


def test_init_never_overwrites(tmp_path):
    adaptrace("init", "mk-regression", cwd=tmp_path)
    assert (tmp_path / "mk_regression.yaml").read_text() == starter("mk_regression")
    assert "exists already" in adaptrace("init", "mk_regression", cwd=tmp_path, fails=True)


@pytest.mark.parametrize("path", [DEMO, *shipped_configs().values()], ids=lambda path: path.stem)
def test_shipped_configurations_meet_the_models_and_the_schema(path):
    values = with_includes(read_config(path))
    if path.stem not in NOT_AT_HAND:  # those are run on simulated files
        assert list(load(read_config(path), path).analyses) == list(values["analyses"])
    schema = json.loads((ROOT / "workflow/schemas/config.schema.json").read_text())
    jsonschema.validate(read_config(path), schema)
    next(iter(values["analyses"].values()))["settings"] = {"misspelt": 1}
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(values, schema)


def test_generated_files_are_current():
    assert [path for path, text in generated_files().items() if path.read_text() != text] == []


def test_every_step_has_its_script_and_every_input_a_reader():
    declared = {name for steps in defaults().steps.values() for name in steps}
    assert {path.stem for path in SCRIPTS.glob("*.py")} == declared | {
        "download",
        "record",
        "report",
    }
    for name, method in METHODS.items():
        read = {key for step in defaults().steps[name].values() for key in step.inputs}
        assert read == set(method.inputs.model_fields)


def test_documented_configuration_is_valid(tmp_path):
    text = re.search(r"```yaml\n(.*?)```", (ROOT / "config/README.md").read_text(), re.DOTALL)[1]
    for name in re.findall(r"\w+\.(?:fa|gff3|vcf\.gz|bed|tsv)", text):
        (tmp_path / name).touch()
    project = load(yaml.safe_load(text), tmp_path / "config.yaml")
    assert project.analyses["adaptation"].inputs.sites == tmp_path / "results/flies/sites.parquet"


def test_documented_python_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(
        re.search(r"```python\n(import.*?)```", (ROOT / "docs/running.md").read_text(), re.DOTALL)[
            1
        ],
        {},
    )
    assert "alpha is 0." in capsys.readouterr().out
