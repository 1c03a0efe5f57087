"""Which files an analysis has written: the only ones that a later run may replace or remove."""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from adaptrace.formats.files import write_text
from adaptrace.settings import CLAIMS_FILE


class Claims(NamedTuple):
    method: str | None
    paths: set[Path]


def read_claims(folder: Path) -> Claims:
    if not (folder / CLAIMS_FILE).is_file():
        return Claims(None, set())
    method, paths = json.loads((folder / CLAIMS_FILE).read_text("utf-8"))
    return Claims(method, {Path(os.path.normpath(folder / path)) for path in paths})


def _write(folder: Path, claims: Claims) -> None:
    if claims != read_claims(folder):
        paths = sorted(os.path.relpath(path, folder) for path in claims.paths)
        write_text(folder / CLAIMS_FILE, json.dumps([claims.method, paths], indent=1))


def claim(folder: Path, method: str, paths: Iterable[Path]) -> None:
    """Note, before a run, what it may write."""
    _write(folder, Claims(method, read_claims(folder).paths | set(paths)))


def remove_outdated(folder: Path, current: Iterable[Path]) -> None:
    """After a run, remove what earlier ones left in the folder, lest it pass for a new result."""
    claims, current = read_claims(folder), set(current)
    for path in claims.paths - current:
        if folder in path.parents:
            path.unlink(missing_ok=True)
    _write(folder, Claims(claims.method, current))
