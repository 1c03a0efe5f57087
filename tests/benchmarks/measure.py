"""CPU time and peak memory of a command, or of a function in a warm process, on one thread."""

import json
import multiprocessing
import os
import resource
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from typing import NamedTuple

import psutil

ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS"],
    "1",
)
ADAPTRACE = [sys.executable, "-m", "adaptrace"]


class Cost(NamedTuple):
    user: float
    system: float
    wall: float
    peak_mb: float

    @property
    def cpu(self):
        return self.user + self.system

    def __str__(self):
        return (
            f"{self.cpu:8.3f} s CPU ({self.user:.2f} user), {self.wall:.1f} s wall, "
            f"{self.peak_mb:,.0f} MB"
        )


def elsewhere(function, *arguments):
    """Run in a fresh process, so that this one stays small and no peak is inherited."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def command(words, folder, limit=None, env=None):
    """The peak is that of all the command's processes together. Also returns what it printed.

    A command that runs for more than `limit` seconds is stopped, and gives None for both.
    """
    start, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile("w+") as output:
        process = psutil.Popen(
            list(map(str, words)),
            cwd=folder,
            env=os.environ | ONE_THREAD | (env or {}),
            stdout=output,
            stderr=subprocess.STDOUT,
        )
        while (ended := os.wait4(process.pid, os.WNOHANG))[0] == 0:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            time.sleep(0.05)
            if limit and time.perf_counter() - start > limit:
                process.kill()
                process.wait()
                return None, None
        output.seek(0)
        printed = output.read()
    if ended[1]:
        raise RuntimeError(f"{words} failed:\n{printed[-3000:]}")
    usage = ended[2]
    peak_mb = max(peak / 1e6, usage.ru_maxrss / 1e3)
    return Cost(usage.ru_utime, usage.ru_stime, time.perf_counter() - start, peak_mb), printed


def _warm_calls(name, arguments, repeats, reader):
    import adaptrace  # noqa: PLC0415 - only the measured process may load it
    from adaptrace.expression.null import _REMEMBERED  # noqa: PLC0415

    costs = []
    for _ in range(1 + repeats):
        _REMEMBERED.clear()  # or later calls would skip the calibrations
        before, start = resource.getrusage(resource.RUSAGE_SELF), time.perf_counter()
        answer = reader(getattr(adaptrace, name)(**arguments))
        after = resource.getrusage(resource.RUSAGE_SELF)
        user, system = after.ru_utime - before.ru_utime, after.ru_stime - before.ru_stime
        costs.append(Cost(user, system, time.perf_counter() - start, after.ru_maxrss / 1e3))
    return median(costs[1:] or costs), answer


def function(name, arguments, reader, repeats=3):
    """The median of calls after a first one, and what `reader` takes from the result.

    With no repeats, it is the first call.
    """
    return elsewhere(_warm_calls, name, arguments, repeats, reader)


def show(label, cost, note=""):
    print(f"  {label:<42}{cost}  {note}", flush=True)


def flags(arguments):
    words = []
    for key, value in arguments.items():
        if isinstance(value, dict):
            value = [
                f"{name}={json.dumps(own) if isinstance(own, dict) else own}"
                for name, own in value.items()
            ]
        words += [f"--{key.replace('_', '-')}", *(value if isinstance(value, list) else [value])]
    return words


def median(costs):
    return sorted(costs, key=lambda cost: cost.cpu)[len(costs) // 2]
