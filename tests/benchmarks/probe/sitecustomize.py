"""With this folder on PYTHONPATH, each process adds its CPU time by stage to $STAGES_FILE."""

import atexit
import json
import os
import re
import sys
import threading
import time
from collections import Counter
from functools import cache
from pathlib import Path

# The first that matches any frame of the stack, as FILE:FUNCTION, names the stage.
STAGES = {
    "start-up": r"^<frozen importlib",
    "kernels": r"numba/core/(dispatcher|caching)\.py",
    "report": r"adaptrace/report/",
    "plotting": r"plots\.py|plotting\.py",
    "resampling": r"stats/resampling\.py|expression/(null|power|species_error)\.py",
    "writing": r"formats/\w+\.py:_?(write|format|atomic)|pyarrow/parquet/core\.py:write",
    "reading": r"adaptrace/formats/",
    "fitting": r"adaptrace/|/scripts/",
}
spent, sampled_until = Counter(), 0.0


@cache
def rank(code):
    place = f"{code.co_filename}:{code.co_name}"
    matches = (number for number, own in enumerate(STAGES.values()) if re.search(own, place))
    return next(matches, len(STAGES))


def sample():
    """A kernel holds the interpreter's lock, so its time goes to the frame that called it."""
    global sampled_until
    while True:
        best = len(STAGES)
        for frame in sys._current_frames().values():
            while frame:
                best, frame = min(best, rank(frame.f_code)), frame.f_back
        now = time.process_time()
        spent[[*STAGES, "start-up"][best]] += now - sampled_until
        sampled_until = now
        time.sleep(0.01)


def write():
    script = re.fullmatch(r".*\.(\w+)\.py", sys.argv[0])
    record = {
        "step": script[1] if script else "Snakemake",
        "stages": dict(spent) if script else {"Snakemake": time.process_time()},
        "peak_mb": int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])
        / 1e3,
    }
    with Path(os.environ["STAGES_FILE"]).open("a") as file:
        print(json.dumps(record), file=file)


threading.Thread(target=sample, daemon=True).start()
atexit.register(write)
