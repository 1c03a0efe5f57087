"""Kill runs at random moments, run them again, and compare with a run that was left alone.

Moments are drawn in CPU time, so that a busy machine does not shift them. After each kill, every
result on disk must be whole, and no job that had finished may be done again.
"""

import argparse
import hashlib
import os
import random
import shutil
import sys
import tempfile
import time
from contextlib import ExitStack, chdir, suppress
from itertools import pairwise
from pathlib import Path

import psutil

from adaptrace.config.costs import Costs
from adaptrace.config.document import read_config
from adaptrace.config.loading import load
from adaptrace.shipped import DEMO

VICTIMS = ("everything", "everything", "Snakemake alone", "its jobs alone")


class Run:
    def __init__(self, config, folder, cores):
        self.printed = folder / "printed.txt"
        with self.printed.open("w") as printed:
            self.process = psutil.Popen(
                [sys.executable, "-m", "adaptrace", "run", config, "--cores", str(cores)],
                cwd=folder,
                stdout=printed,
                stderr=printed,
                process_group=0,
            )

    def members(self):
        return [self.process, *self.process.children(recursive=True)]

    def jobs(self):
        found = []
        for member in self.members()[1:]:
            with suppress(psutil.Error):
                words = member.cmdline()
                found += [member] * (len(words) == 2 and ".snakemake/scripts/" in words[1])
        return found

    def cpu_seconds(self):
        total = 0.0
        for member in self.members():
            with suppress(psutil.Error):
                total += sum(member.cpu_times()[:4])
        return total

    def kill_when(self, is_time, victim):
        """With signal 9. False if the run ended first."""
        while self.process.poll() is None:
            if is_time(self) and self._kill(victim):
                self.process.wait()
                return True
            time.sleep(0.1)
        return False

    def _kill(self, victim):
        if victim == "everything":
            os.killpg(self.process.pid, 9)
            return True
        killed = 0
        for member in [self.process] if victim == "Snakemake alone" else self.jobs():
            with suppress(psutil.NoSuchProcess):
                member.kill()
                killed += 1
        return bool(killed)

    def finish(self):
        """What it printed, and the CPU time that it took."""
        before = os.times()
        code, after = self.process.wait(), os.times()
        assert code == 0, self.printed.read_text()
        return self.printed.read_text(), sum(after[2:4]) - sum(before[2:4])


class Trials:
    """All runs use one folder, because some results hold its path."""

    def __init__(self, config, folder, cores):
        self.start = lambda: Run(config, folder, cores)
        self.folder = folder
        with chdir(folder):
            self.project = load(read_config(config), config)
        self.batches = Costs(self.project).batches
        assert not self.project.results.exists(), f"{self.project.results} would be deleted"
        self.seconds = self.start().finish()[1]
        self.expected = self.results()
        self.idle_seconds = self.check_idle()

    def check_idle(self):
        printed, seconds = self.start().finish()
        assert "Nothing to be done" in printed, printed
        return seconds

    def results(self):
        paths = [path for a in self.project.analyses.values() for path in a.results.values()]
        found = {}
        for path in [*paths, self.project.report]:
            with suppress(FileNotFoundError):
                found[path] = hashlib.sha256(path.read_bytes()).hexdigest()
        return found

    def logs_of_finished_jobs(self):
        for analysis in self.project.analyses.values():
            for name, step in analysis.steps.items():
                batches = [str(batch) for batch in range(self.batches[analysis.name])]
                for own in [[batch] for batch in batches] if step.per_batch else [batches]:
                    paths = [str(analysis.outputs[key]) for key in step.outputs]
                    if all(Path(p.replace("{batch}", b)).exists() for p in paths for b in own):
                        ending = f"_{own[0]}" * step.per_batch
                        yield analysis.folder / "logs" / f"{name}{ending}.log"

    def trial(self, kills):
        """Each kill is a test of whether it is time, and a victim. Returns how many hit."""
        shutil.rmtree(self.project.results)
        shutil.rmtree(self.folder / ".snakemake")
        hit = 0
        with ExitStack() as stack:
            logs = []  # held open: Snakemake removes a job's log before it runs the job again
            for is_time, victim in kills:
                run = self.start()
                if not run.kill_when(is_time, victim):
                    run.finish()
                    break
                hit += 1
                found = self.results()
                wrong = [path for path in found if found[path] != self.expected[path]]
                assert not wrong, f"After killing {victim}, these differ: {wrong}"
                logs += [stack.enter_context(log.open()) for log in self.logs_of_finished_jobs()]
                print(f"  killed {victim}, with {len(found)} results on disk", flush=True)
            else:
                self.start().finish()
            redone = {log.name for log in logs if not os.fstat(log.fileno()).st_nlink}
        assert not redone, f"Finished jobs were done again: {redone}"
        found = self.results()
        wrong = [path for path, digest in self.expected.items() if found.get(path) != digest]
        assert not wrong, f"These differ from the uninterrupted run's: {wrong}"
        assert not list(self.project.results.rglob(".partial-*"))
        self.check_idle()
        return hit

    def random_kills(self, count, rng):
        """Uniform over the run's CPU time. A rerun first has to start up again."""
        moments = sorted(rng.uniform(0, self.seconds) for _ in range(count))
        for before, moment in pairwise([0, *moments]):
            seconds = moment - before + (self.idle_seconds if before else 0)
            yield lambda run, due=seconds: run.cpu_seconds() >= due, rng.choice(VICTIMS)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("config", type=Path, nargs="?", default=DEMO, help="default: the demo")
    parser.add_argument("--kills", type=int, default=20, help="in all; default: %(default)s")
    parser.add_argument("--in-a-row", type=int, default=1, help="kills before a run may finish")
    parser.add_argument("--cores", type=int, default=os.cpu_count())
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    rng, folder = random.Random(options.seed), Path(tempfile.mkdtemp(prefix="kill-trials-"))
    print(f"Running in {folder}, which is kept if a trial fails", flush=True)
    trials = Trials(options.config.resolve(), folder, options.cores)
    print(f"Uninterrupted: {len(trials.expected)} results in {trials.seconds:.0f} CPU seconds")
    done = 0
    while done < options.kills:
        done += trials.trial(trials.random_kills(min(options.in_a_row, options.kills - done), rng))
        print(f"{done} kills: all results are identical, and no job was redone", flush=True)
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
