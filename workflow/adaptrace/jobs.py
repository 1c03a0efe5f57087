"""Run one step: on one thread, with progress and any error both in its log and on the terminal."""

import errno
import gc
import logging
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from threadpoolctl import threadpool_limits

from adaptrace.errors import UserError
from adaptrace.kernel_cache import compile_in_turn
from adaptrace.locks import check_ticket, locked

ERROR_MARK = "Error: "


@contextmanager
def job(log_path: str, name: str) -> Iterator[None]:
    gc.freeze()  # searching the imported modules for garbage would take a quarter of a short job
    log = logging.getLogger("adaptrace")
    log.setLevel(logging.INFO)
    log.propagate = False
    terminal = logging.StreamHandler()
    terminal.setFormatter(logging.Formatter(f"[{name}] %(message)s"))
    logging.raiseExceptions = False  # a log on a full disk must not bury the error in tracebacks
    log.handlers = [terminal]
    try:
        log.addHandler(logging.FileHandler(log_path, "w", "utf-8"))
        # The lock tells a later run that this job is alive, should its own run be killed.
        # The order of a threaded sum depends on the threads, and results must not.
        with locked(log_path), threadpool_limits(1):
            check_ticket()
            compile_in_turn()
            yield
        gc.freeze()  # and again at the exit
    except (UserError, OSError, MemoryError) as error:
        log.error("%s%s", ERROR_MARK, explained(error))
        sys.exit(1)
    except Exception:
        log.exception(
            "%san unexpected fault in adaptrace. Please report it with this text.", ERROR_MARK
        )
        sys.exit(1)


def explained(error: Exception) -> str:
    is_full = getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    if is_full or "BGZFile object" in str(error):  # pysam's failed writes have no number
        return (
            f"a file could not be written ({error}).\nMake room for the results and for "
            "temporary files, then run the same command again. Finished work is kept."
        )
    return str(error) or "out of memory. Give the job more."


def logged_errors(logs: Iterable[Path], since: float) -> list[str]:
    """The errors in the logs that were written after a time, each once."""
    texts = (log.read_text("utf-8") for log in logs if log.stat().st_mtime >= since)
    return list(
        dict.fromkeys(
            text[text.index(ERROR_MARK) :].strip() for text in texts if ERROR_MARK in text
        )
    )
