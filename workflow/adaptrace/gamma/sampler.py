"""Run the chains side by side until they have converged or the budget is spent."""

import logging
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from queue import SimpleQueue

from adaptrace.gamma.arrays import Work
from adaptrace.gamma.chains import TALLY_EVERY, Run, start
from adaptrace.gamma.checkpoints import Checkpoint
from adaptrace.gamma.draws import Draws
from adaptrace.gamma.packing import Problem, workspace

_GROWTH = 1.2  # of the chains from one check to the next
_SECONDS_BETWEEN_SAVES = 20.0
_SWEEPS_PER_EFFECTIVE_DRAW = 4  # at best

log = logging.getLogger(__name__)


def checks(problem: Problem) -> list[int]:
    """The sweeps at which convergence is checked. They depend on no clock and on no core count."""
    settings, found = problem.settings, []
    sweeps = max(50.0, _SWEEPS_PER_EFFECTIVE_DRAW * settings.min_ess / settings.chains)
    while (rounded := TALLY_EVERY * round(sweeps / TALLY_EVERY)) < settings.max_sweeps:
        found.append(rounded)
        sweeps *= _GROWTH
    return [*found, settings.max_sweeps]


def sample(problem: Problem, threads: int = 1, checkpoint: Path | None = None) -> Draws:
    settings, saved = problem.settings, Checkpoint(checkpoint, problem) if checkpoint else None
    runs = (saved and saved.load()) or [start(problem, n) for n in range(settings.chains)]
    threads = min(threads, settings.chains)
    spare: SimpleQueue[Work] = SimpleQueue()
    for _ in range(threads):
        spare.put(workspace(problem.data))

    def advance(until: int, run: Run) -> None:
        work = spare.get()
        try:
            run.advance(until, problem, work)
        finally:
            spare.put(work)

    stride, last_saved = 2, time.monotonic()
    with ThreadPoolExecutor(threads) as pool:
        for check in (check for check in checks(problem) if check >= runs[0].sweeps):
            while (done := runs[0].sweeps) < check:
                started, until = time.monotonic(), min(done + stride, check)
                list(pool.map(partial(advance, until), runs))
                rate = (until - done) / max(time.monotonic() - started, 1e-6)
                stride = max(1, min(int(rate * _SECONDS_BETWEEN_SAVES / 4), 4 * stride))
                if time.monotonic() - last_saved > _SECONDS_BETWEEN_SAVES:
                    log.info(_position(until, settings.warmup, check))
                    if saved:
                        saved.save(runs)
                    last_saved = time.monotonic()
            draws = Draws(problem, runs)
            log.info("After %d sweeps: lowest ESS %.0f, highest R-hat %.3f", check, *draws.worst)
            if draws.is_converged:
                break
    if saved:
        saved.save(runs)
    return draws


def _position(sweeps: int, warmup: int, check: int) -> str:
    if sweeps <= 0:
        return f"Warming up: sweep {sweeps + warmup:,} of {warmup:,}"
    return f"Sweep {sweeps:,}; the next check is at {check:,}"
