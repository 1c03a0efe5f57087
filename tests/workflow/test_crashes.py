"""Kills, a full disk and rival runs. `make verify-kills` does the same to the demo, at random."""

import os
import resource
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

from adaptrace.config.document import read_config
from adaptrace.config.loading import load
from adaptrace.config.steps import Steps
from adaptrace.errors import UserError
from adaptrace.locks import TICKET
from tests.verification.kill_trials import Trials
from tests.workflow.runner import adaptrace, snakemake
from tests.workflow.small_scan import scan_config

TAKE_OVER = """
from pathlib import Path
from adaptrace.config.document import read_config
from adaptrace.config.loading import load
from adaptrace.config.steps import Steps
config = Path("config.yaml")
Steps(load(read_config(config), config), "write").named("plan_branch_site")
"""
JOB = "from adaptrace.jobs import job\nwith job('results/scan/logs/old.log', 'old'):\n    "


@contextmanager
def python(code, folder, **options):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(
        [sys.executable, "-uc", code], cwd=folder, text=True, **pipes, **options
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def test_kills_lose_no_finished_job_and_change_no_result(tmp_path):
    trials = Trials(scan_config(tmp_path), tmp_path, cores=1)
    scan = tmp_path / "results/scan"

    def when_logs(count):
        return lambda run: run.jobs() and len(list(scan.glob("logs/fit_*.log"))) >= count

    kills = [
        (when_logs(1), "Snakemake alone"),
        (when_logs(2), "its jobs alone"),
        (lambda _: (scan / "tests.tsv").exists(), "everything"),
    ]
    assert trials.trial(kills) == len(kills)


def test_a_second_run_is_refused_until_the_first_has_died(tmp_path):
    config = scan_config(tmp_path)
    shortcut = ["branch-site", "--alignments", "genes", "--tree", "tree.nwk"]
    with python(TAKE_OVER + "print('running'); input()", tmp_path) as first:
        assert first.stdout.readline() == "running\n"
        for printed in (
            adaptrace("run", config, cwd=tmp_path / "genes", fails=True),
            adaptrace(*shortcut, cwd=tmp_path, fails=True),
            snakemake("--configfile", config, cwd=tmp_path, fails=True),
        ):
            assert f"Another run is writing to {tmp_path}/results (process {first.pid}" in printed
        assert not (tmp_path / "results/branch_site").exists()
        assert "scan_fit_branch_site" in adaptrace("run", config, "-n", cwd=tmp_path)
    with python(TAKE_OVER + "print('running')", tmp_path) as second:
        assert second.stdout.read() == "running\n"


def test_a_run_waits_for_a_killed_run_s_job_and_cancels_those_not_begun(tmp_path):
    scan_config(tmp_path)
    with python(TAKE_OVER + f"import os; print(os.environ['{TICKET}'])", tmp_path) as killed:
        env = os.environ | {TICKET: killed.stdout.read().strip()}
    (tmp_path / "results/scan/logs").mkdir()
    scratch = tmp_path / "results/scan/.partial-1-tests.tsv"
    scratch.write_text("gene\tfore")
    with python(JOB + "print('working'); input()", tmp_path, env=env) as job:
        assert job.stdout.readline() == "working\n"
        with python(TAKE_OVER, tmp_path) as run:
            assert "Waiting for a job of an earlier run" in run.stdout.readline()
            time.sleep(0.2)
            assert run.poll() is None
            assert scratch.exists()
            job.communicate("\n")
            assert run.wait() == 0
    assert not scratch.exists()
    with python(JOB + "print('working')", tmp_path, env=env) as queued:
        printed = queued.stdout.read()
    assert "left from an earlier run" in printed
    assert "working" not in printed


def test_a_cluster_job_stops_if_the_configuration_was_edited(tmp_path):
    config = scan_config(tmp_path)
    with python(TAKE_OVER, tmp_path) as run:
        assert run.wait() == 0
    values = read_config(config)
    assert Steps(load(values, config), "verify").named("plan_branch_site")
    values["analyses"]["scan"]["settings"]["genetic_code"] = 2
    with pytest.raises(UserError, match="changed during the run"):
        Steps(load(values, config), "verify").named("plan_branch_site")


def test_a_write_that_fails_says_so_and_leaves_nothing(tmp_path):
    (tmp_path / "results/scan/logs").mkdir(parents=True)
    code = "from adaptrace.formats.files import write_text\n" + JOB + "write_text('t', 'x' * 99)"

    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10))

    env = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    with python(code, tmp_path, preexec_fn=no_room, env=env) as job:
        printed = job.stdout.read()
        assert job.wait() == 1
    assert "Make room" in printed
    assert "Traceback" not in printed
    assert [path.name for path in tmp_path.iterdir()] == ["results"]


def test_jobs_that_start_together_compile_a_kernel_once_for_each_processor(tmp_path):
    (tmp_path / "results/scan/logs").mkdir(parents=True)
    (tmp_path / "kernels.py").write_text(
        "import numba\n@numba.njit(cache=True)\ndef twice(x):\n    return 2 * x\n"
    )
    code = (
        "import os, kernels\nprint('ready'); input()\n"
        + JOB.replace("'results/scan/logs/old.log'", "f'{os.getpid()}.log'")
        + "print(kernels.twice(21), len(kernels.twice.stats.cache_misses))"
    )
    other = os.environ | {"NUMBA_CPU_NAME": "generic"}
    with (
        python(code, tmp_path) as first,
        python(code, tmp_path) as second,
        python(code, tmp_path, env=other) as third,
    ):
        jobs = (first, second, third)
        assert [job.stdout.readline() for job in jobs] == ["ready\n"] * 3
        for job in jobs:
            job.stdin.write("\n")
            job.stdin.flush()
        printed = [job.stdout.read() for job in jobs]
    assert sorted(printed[:2]) == ["42 0\n", "42 1\n"]
    assert printed[2] == "42 1\n"
    assert len(list(tmp_path.glob("__pycache__/*.nbc"))) == 2
