"""The shipped profiles, by name: a job fails once, and the results are those of a local run."""

import shutil
import subprocess

import psutil
import pytest

from tests.deployment.slurm import obstacle, slurm
from tests.workflow.runner import adaptrace, write_config
from tests.workflow.small_scan import scan_analysis

SAMPLING = {
    "lineages": {"x": ["a", "b"], "y": "c", "z": "d"},
    "chains": 2,
    "warmup": 20,
    "max_sweeps": 20,
}
FIRST_BATCH = "scan_fit_branch_site:batch=0"


def tables(folder):
    found = {path.relative_to(folder): path for path in folder.glob("results/*/*.tsv")}
    return {name: path.read_text() for name, path in found.items()}


def run_both_ways(folder, analyses, targets, options, env=None):
    """The tables of a run through a profile, after checking them against a local run's."""
    write_config(folder / "config.yaml", analyses)
    adaptrace("run", "config.yaml", *targets, "--cores", 1, cwd=folder)
    local = tables(folder)
    for name in ("results", ".snakemake"):
        shutil.rmtree(folder / name)
    printed = adaptrace("run", "config.yaml", *targets, "--cores", 2, *options, cwd=folder, env=env)
    assert printed.count("Trying to restart job") == 1, printed
    assert tables(folder) == local
    return {str(name) for name in tables(folder)}


def write_script(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def test_slurm(tmp_path, tmp_path_factory):
    if reason := obstacle():
        pytest.skip(reason)
    folder, cluster = tmp_path / "my project", tmp_path_factory.mktemp("slurm")
    analyses = {
        "scan": scan_analysis(folder),
        "chains": {
            "method": "gammamap",
            "inputs": {"alignments": "genes"},
            "settings": SAMPLING,
        },
    }
    targets = ["results/scan/provenance.yaml", "results/chains/parameters.tsv"]
    options = ["--profile", "slurm", "--slurm-status-command", "squeue"]
    options += ["--slurm-init-seconds-before-status-checks", 3, "--slurm-no-account"]
    failing = write_script(
        tmp_path / "failing/srun",
        f'case "$*" in *{FIRST_BATCH}*) mkdir "{tmp_path}/failed" && kill -9 $$;; esac\n'
        f'exec "{cluster}/bin/srun" "$@"',
    )
    with slurm(cluster) as (env, daemons):
        for daemon in daemons:
            listening = [c for c in daemon.net_connections() if c.status == psutil.CONN_LISTEN]
            assert {connection.laddr.ip for connection in listening} == {"127.0.0.1"}
        env["PATH"] = f"{failing.parent}:{env['PATH']}"
        found = run_both_ways(folder, analyses, targets, options, env)
        listing = ["squeue", "--states=all", "--noheader", "--format=%k %T %c %m %l"]
        jobs = subprocess.check_output(listing, env=env, text=True).splitlines()
    assert {"results/scan/tests.tsv", "results/chains/parameters.tsv"} <= found
    # The figures and the provenance were made without a job.
    assert sorted(jobs) == [
        "rule_chains_sample_gammamap COMPLETED 2 2500M 16:00",
        "rule_scan_fit_branch_site_wildcards_0 COMPLETED 1 4000M 32:00",
        "rule_scan_fit_branch_site_wildcards_0 FAILED 1 2000M 16:00",
        "rule_scan_fit_branch_site_wildcards_1 COMPLETED 1 2000M 16:00",
        "rule_scan_gather_branch_site COMPLETED 1 1000M 16:00",
        "rule_scan_plan_branch_site COMPLETED 1 1000M 16:00",
    ]


def test_any_other_scheduler(tmp_path):
    """The stand-in, like some schedulers, passes on no variables and starts jobs elsewhere."""
    folder = tmp_path / "my project"
    submit = write_script(
        tmp_path / "submit",
        f"""cd "{tmp_path}"
        echo "$1 $2 $3 $4" >>submitted
        echo running >status.$$
        if grep -q {FIRST_BATCH} "$5" && mkdir failed 2>/dev/null; then job=false; else job=$5; fi
        (
            if env -i PATH="$PATH" HOME="$HOME" $(env | grep ^OPENBLAS) "$job"
            then echo success; else echo failed; fi >next.$$
            mv next.$$ status.$$
        ) >log.$$ 2>&1 &
        echo $$""",
    )
    status = write_script(tmp_path / "status", f'cat "{tmp_path}/status.$1"')
    requests = "{rule} {threads} {resources.mem_mb} {resources.runtime}"
    options = ["--profile=cluster-generic", "--seconds-between-status-checks", 1]
    options += ["--cluster-generic-submit-cmd", f"{submit} {requests}"]
    options += ["--cluster-generic-status-cmd", status]
    analyses = {"scan": scan_analysis(folder)}
    found = run_both_ways(folder, analyses, ["results/scan/tests.tsv"], options)
    assert "results/scan/tests.tsv" in found
    assert sorted((tmp_path / "submitted").read_text().splitlines()) == [
        "scan_fit_branch_site 1 2000 16",
        "scan_fit_branch_site 1 2000 16",
        "scan_fit_branch_site 1 4000 32",
        "scan_gather_branch_site 1 1000 16",
        "scan_plan_branch_site 1 1000 16",
    ]
