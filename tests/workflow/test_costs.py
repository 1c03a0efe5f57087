"""What jobs ask for, and how a large scan is planned."""

import os
import re

import pytest

from adaptrace.config.costs import Costs, declarations, estimate
from adaptrace.config.document import defaults, read_config
from adaptrace.config.loading import load
from adaptrace.config.steps import Steps
from tests.locations import ROOT
from tests.workflow.runner import adaptrace, write_config
from tests.workflow.small_scan import scan_analysis, scan_config


@pytest.fixture(scope="module")
def genome(tmp_path_factory):
    """20,000 genes of the size of ten species' 430 codons."""
    folder = tmp_path_factory.mktemp("genome")
    analysis = scan_analysis(folder, genes=0, batches=None)
    (folder / "gene.fa").write_text("A" * 13_000)
    for number in range(20_000):
        os.link(folder / "gene.fa", folder / f"genes/{number}.fa")
    return write_config(folder / "config.yaml", {"scan": analysis})


def test_every_step_declares_its_cost_and_every_rule_asks_for_it():
    steps = {step for method in defaults().steps.values() for step in method}
    assert set(declarations()) >= steps | {"download", "record", "report"}
    for file in (ROOT / "workflow/rules").glob("*.smk"):
        text = file.read_text()
        for line in ("localrule:", "**resources("):
            assert text.count(line) == text.count("script:"), (file.name, line)


def test_a_genome_is_a_few_jobs_with_few_inputs(genome):
    project = load(read_config(genome), genome)
    steps, expected = Steps(project, "preview"), estimate(project)["scan"]
    (plan,), (fit,) = steps.named("plan_branch_site"), steps.named("fit_branch_site")
    assert 20 <= fit.cost().jobs == len(plan.outputs["chunks"]) <= 400
    assert plan.inputs["user_files"] == []
    assert expected.jobs == fit.cost().jobs + 4
    # docs/performance.md has 401 s for a quarter of this.
    assert expected.cpu_seconds == pytest.approx(4 * 401, rel=0.25)
    assert fit.cost().requested_minutes(1) * 60 > 4 * expected.cpu_seconds / fit.cost().jobs


def test_the_estimate_counts_the_jobs_that_snakemake_plans(tmp_path):
    config = scan_config(tmp_path, batches=3)
    planned = re.search(r"^total +(\d+)", adaptrace("run", config, "-n", cwd=tmp_path), re.M)
    jobs = estimate(load(read_config(config), config))["scan"].jobs
    assert int(planned[1]) == jobs + len(["report", "all"])


def test_an_input_counts_once_it_is_there_and_the_batches_stay(tmp_path):
    analysis = scan_analysis(tmp_path, batches=None)
    analysis["inputs"]["alignments"] = {"from": "made"}
    values = {"analyses": {"made": {"method": "simulate"}, "scan": analysis}}
    project = load(values, tmp_path / "config.yaml")
    costs, scan = Costs(project), project.analyses["scan"]
    before = {step: costs.of(scan, step) for step in scan.steps}
    archive = project.analyses["made"].outputs["alignments"]
    archive.parent.mkdir(parents=True)
    archive.touch()
    os.truncate(archive, 10**10)
    after = {step: costs.of(scan, step) for step in scan.steps}
    assert after["gather_branch_site"].memory_mb > 10 * before["gather_branch_site"].memory_mb
    assert before["fit_branch_site"].requested_minutes(1) < 20
    assert after["fit_branch_site"].requested_minutes(1) == 24 * 60
    assert (before["record"].is_local, after["record"].is_local) == (True, False)
    assert Costs(project).batches == costs.batches
