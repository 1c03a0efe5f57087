"""Open inputs, compressed or not, and write outputs so that none is ever seen half-written."""

import hashlib
import lzma
import os
import secrets
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO

from isal.isal_zlib import error as isal_error
from xopen import xopen

from adaptrace.errors import UserError

_PARTIAL = ".partial-"


def damaged(path: Path, cause: object) -> UserError:
    return UserError(
        f"{path} is truncated or damaged ({cause}).\nCopy or download it again, then rerun."
    )


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except UnicodeError:
        raise UserError(
            f"{path} is not UTF-8 text.\nSave it as plain text in UTF-8 (in a spreadsheet: "
            "'CSV UTF-8')."
        ) from None
    except PermissionError as error:
        raise UserError(f"{error.filename} may not be opened. Check its permissions.") from None
    except (EOFError, lzma.LZMAError, zlib.error, isal_error) as error:  # type: ignore[misc]
        raise damaged(path, error) from None
    except OSError as error:
        if error.errno is not None:
            raise
        raise damaged(path, error) from None  # the decompressors' own errors have no number


@contextmanager
def open_text(path: Path, errors: str = "strict") -> Iterator[TextIO]:
    with _reading(path), xopen(path, "rt", threads=0, encoding="utf-8-sig", errors=errors) as text:
        yield text


@contextmanager
def open_bytes(path: Path) -> Iterator[BinaryIO]:
    with _reading(path), xopen(path, "rb", threads=0) as stream:
        yield stream


@contextmanager
def atomic(path: Path | str) -> Iterator[Path]:
    """A scratch path that takes the place of `path` only if the block finishes."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f"{_PARTIAL}{secrets.token_hex(4)}-{path.name}")
    try:
        yield scratch
        with scratch.open("rb") as file:  # or a machine's crash could leave it renamed but empty
            os.fsync(file)
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def remove_partial(folders: Iterable[Path]) -> None:
    """Remove the scratch files of writers that were killed."""
    for folder in folders:
        for path in folder.glob(f"{_PARTIAL}*"):
            path.unlink(missing_ok=True)


def write_text(path: Path | str, text: str) -> None:
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def sha256_of(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
