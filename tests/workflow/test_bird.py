"""The worked example of a bird, small: from raw files to figures, against what was planted."""

import re
import shutil
import subprocess

import pandas as pd
import pytest
import yaml

import adaptrace
from adaptrace.config.document import read_config
from adaptrace.formats.sites import COUNT_COLUMNS
from adaptrace.formats.tables import read_result
from tests.locations import ROOT
from tests.workflow import runner

MANUAL = (ROOT / "docs/new-species.md").read_text()


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bird")
    analyses = read_config(ROOT / "config/examples/bird.yaml")["analyses"]
    analyses["bird_study"]["settings"] |= {"genes": 1500, "spacer": 200}
    config = runner.write_config(folder / "bird.yaml", analyses)
    runner.adaptrace("run", config, "--cores", 1, cwd=folder)
    return folder / "results"


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    options = {"design": "bird", "genes": 200, "samples": 30, "divergence": 0.04}
    return adaptrace.simulate(tmp_path_factory.mktemp("small"), missing_rate=0, **options)


def count(study, **options):
    keys = "reference", "annotation", "vcf", "callable", "sexes"
    return adaptrace.population_sites(**{key: study[key] for key in keys} | options)


def pairs(study, *alignments):
    return {
        "outgroup_genomes": [study["near_genome"], study["far_genome"]],
        "outgroup_alignments": alignments or [study["near_alignment"], study["far_alignment"]],
    }


@pytest.mark.parametrize(("name", "on_z"), [("bird", False), ("bird_z", True)])
def test_counts_and_alpha_are_those_planted(results, name, on_z):
    truth = read_result(results / "bird_study/true_counts.tsv")
    truth = truth[(truth["contig"] == "chrZ") == on_z].sum(numeric_only=True)
    found = read_result(results / f"{name}_sites/genes.tsv")[COUNT_COLUMNS].sum()
    assert found.tolist() == pytest.approx(truth[COUNT_COLUMNS].tolist(), rel=0.04)
    assert found["n_func"] == pytest.approx(truth["n_func"], rel=1e-4)
    planted = 1 - truth["ds"] * truth["pn"] / ((truth["dn"] - truth["dn_converted"]) * truth["ps"])
    table = read_result(results / name / "gc_conservative.tsv")
    alpha = table[table["quantity"] == "alpha"].set_index("changes")
    assert alpha["low"]["gc_conservative"] < planted < alpha["high"]["gc_conservative"]
    assert on_z or alpha["low"]["all"] > planted
    assert (results / name / "figures/gc_conservative.png").read_bytes().startswith(b"\x89PNG")


def test_conservative_changes_undo_the_false_slope(results):
    table = read_result(results / "bird/gc_conservative.tsv").query("neutral_rates == 'local'")
    whole, part = (rows.set_index("term") for _, rows in table.groupby("changes"))
    planted = read_result(results / "bird_study/truth.tsv").query("block == 'omega_a'")
    scales = read_result(results / "bird/features.tsv").set_index("feature")["scale"]
    planted = planted.set_index("term")["value"] * scales
    assert planted.between(part["low"], part["high"]).all()
    assert whole["verdict"]["recombination"] == "established"
    assert part["verdict"].tolist() == ["established", "established", "not_established"]
    assert "Biased gene conversion may be at work" in (results / "bird/summary.txt").read_text()


def test_a_maf_gives_the_sites_that_paf_and_chain_give(small):
    from_maf, from_pairs = count(small, maf=small["maf"]), count(small, **pairs(small))
    pd.testing.assert_frame_equal(from_maf.sites, from_pairs.sites)
    removed = from_maf.filters.set_index("filter")["sites_removed"]
    assert (removed[["unaligned", "multiply_aligned", "outgroups_disagree"]] > 0).all()


def test_codons_are_counted_with_the_same_ploidy(small, tmp_path):
    count(small, sex_chromosome="Z", **pairs(small)).write_codons(tmp_path / "codons.parquet")
    rows = pd.read_parquet(tmp_path / "codons.parquet").query("status == 'ok'")
    most = rows["copies"].map(lambda copies: copies.max(initial=0)).groupby(rows["group"]).max()
    assert sorted(most) == [1, 45]


def test_wrong_sexes_show_in_the_calls(small):
    sexes, options = read_result(small["sexes"]), {"sex_chromosome": "Z", "maf": small["maf"]}
    right = count(small, **options)
    assert right.sites["n_called"].max() == 45
    assert "Check their sex" not in right.summary
    swapped = sexes.assign(sex=sexes["sex"].map({"male": "female", "female": "male"}))
    summary = count(small, sexes=pd.concat([swapped[:2], sexes[2:]]), **options).summary
    assert "two copies, not one: bird01." in summary
    assert "one copy, not two: bird02." in summary
    with pytest.raises(adaptrace.UserError, match="not swapped"):
        count(small, sexes=swapped, **options)


def test_the_documented_configuration_is_the_example():
    shown = yaml.safe_load(re.search(r"```yaml\n([^`]*)```", MANUAL)[1])["analyses"]
    shipped = read_config(ROOT / "config/examples/bird.yaml")["analyses"]
    assert list(shown) == list(shipped)[1:]
    for name, entry in shown.items():
        assert entry["inputs"].keys() == shipped[name]["inputs"].keys()
        assert entry | {"inputs": None} == shipped[name] | {"inputs": None}


@pytest.mark.skipif(not shutil.which("minimap2"), reason="needs minimap2")
def test_the_documented_recipe_gives_the_true_ancestor(small, tmp_path):
    for name, key in {"bird": "reference", "near": "near_genome", "far": "far_genome"}.items():
        (tmp_path / f"{name}.fa").symlink_to(small[key])
    recipe = re.search(r"```sh\n([^`]*minimap2[^`]*)```", MANUAL)[1].replace("-t 8", "-t 1")
    subprocess.run(["sh", "-ec", recipe], cwd=tmp_path, check=True)
    found = count(small, **pairs(small, tmp_path / "near.paf", tmp_path / "far.paf")).sites
    true = count(small, **pairs(small)).sites
    both = true.merge(found, on=["contig", "position"])
    assert len(both) > 0.99 * max(len(true), len(found))
    assert (both["ancestral_x"] != both["ancestral_y"]).mean() < 1e-4
