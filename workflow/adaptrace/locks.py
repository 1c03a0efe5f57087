"""Locks on files. The system frees them when their process ends, so no crash leaves one behind."""

import fcntl
import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import IO

from adaptrace.errors import UserError

# Names a file that exists for as long as no later run has started on the same results.
TICKET = "ADAPTRACE_TICKET"


def _try_lock(file: IO[str] | int) -> bool:
    try:
        fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True


@contextmanager
def locked(path: Path | str) -> Iterator[None]:
    """Wait for a file's lock. Closing the file anywhere else in the process would free it."""
    with Path(path).open("a") as file:
        fcntl.lockf(file, fcntl.LOCK_EX)
        yield


@cache
def lock_run(work: Path) -> None:
    """Hold the results until this process ends."""
    work.mkdir(parents=True, exist_ok=True)
    file = os.open(work / "run.lock", os.O_RDWR | os.O_CREAT, 0o666)
    try:
        is_ours = _try_lock(file)
    except OSError as error:
        raise UserError(
            f"The file system of {work.parent} has no locks ({error.strerror}).\nPut the results "
            "on another, or ask for it to be mounted with them."
        ) from None
    if not is_ours:
        holder = os.read(file, 300).decode(errors="replace")
        os.close(file)
        raise UserError(
            f"Another run is writing to {work.parent} ({holder or 'it is just starting'}).\nWait "
            "for it to end, stop it, or choose another folder for the results."
        )
    os.ftruncate(file, 0)
    os.write(file, f"process {os.getpid()} on {os.uname().nodename}".encode())


def issue_ticket(work: Path) -> None:
    """Jobs that a killed run left in a queue find their ticket gone, and do not start."""
    for old in work.glob("ticket-*"):
        old.unlink()
    ticket = work / f"ticket-{secrets.token_hex(8)}"
    ticket.touch()
    os.environ[TICKET] = str(ticket)


def check_ticket() -> None:
    if TICKET in os.environ and not Path(os.environ[TICKET]).exists():
        raise UserError("This job is left from an earlier run. A later run has taken its place.")


def held(paths: Iterable[Path]) -> Iterator[Path]:
    """Those of the files that another process has locked."""
    for path in paths:
        with path.open("a") as file:
            is_free = _try_lock(file)
        if not is_free:
            yield path
