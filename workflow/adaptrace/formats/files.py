"""Open inputs, compressed or not, and write outputs so that none is ever seen half-written."""

import hashlib
import io
import lzma
import os
import secrets
import zlib
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from isal.isal_zlib import error as isal_error
from xopen import xopen

from adaptrace.errors import UserError
from adaptrace.formats.spreadsheets import WORKBOOK_MARKS, sheet_text

_PARTIAL = ".partial-"


def damaged(path: Path, cause: object) -> UserError:
    return UserError(
        f"{path} is truncated or damaged ({cause}).\nCopy or download it again, then rerun."
    )


def not_utf8(path: Path) -> UserError:
    return UserError(
        f"{path} is not UTF-8 text.\nSave it as plain text in UTF-8 (in a spreadsheet: "
        "'CSV UTF-8' or .xlsx, not 'Unicode Text')."
    )


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except UnicodeError:
        raise not_utf8(path) from None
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
    """`errors` is "replace" for formats whose free text, in whatever encoding, is never used."""
    with open_bytes(path) as stream, io.TextIOWrapper(stream, "utf-8-sig", errors) as text:
        yield text


@contextmanager
def open_bytes(path: Path) -> Iterator[BinaryIO]:
    """A compressed file's content, or a spreadsheet's as tab-separated text."""
    # Given no name, xopen goes by the content: browsers unpack a download and leave its .gz.
    with _reading(path), os.fdopen(os.open(path, os.O_RDONLY), "rb") as raw:
        mark = raw.peek(4)[:4]
        if mark.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
            raise not_utf8(path)
        is_workbook = mark in WORKBOOK_MARKS
        with io.BytesIO(sheet_text(path)) if is_workbook else xopen(raw, "rb", threads=0) as stream:
            yield stream


def read_short_text(path: Path, limit: int, what: str) -> str:
    """All of a file that is never long, unless it is the wrong file."""
    with open_text(path) as stream:
        text = stream.read(limit + 1)
    if len(text) > limit:
        raise UserError(
            f"{path} has over {limit / 1e6:g} MB, the limit for {what}.\n"
            "Check that it is the right file."
        )
    return text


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


@contextmanager
def zip_writer(path: Path | str) -> Iterator[Callable[[str, str], None]]:
    """Gives a function that adds a named text. No time of day goes in, so reruns are identical."""
    with atomic(path) as scratch, ZipFile(scratch, "w") as archive:
        yield lambda name, text: archive.writestr(ZipInfo(name), text, ZIP_DEFLATED, 1)


def sha256_of(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
