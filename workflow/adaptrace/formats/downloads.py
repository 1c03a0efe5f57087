"""Inputs given by address and checksum."""

import ftplib
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from adaptrace.errors import UserError
from adaptrace.formats.files import atomic, sha256_of

RETRIES = 2


def find_by_checksum(mirror: Path, names: Mapping[str, str]) -> dict[str, Path]:
    """The files of a folder that have these checksums. Their usual `names` are tried first."""
    likely, suffixes = set(names.values()), {Path(name).suffix for name in names.values()}
    files = [path for path in mirror.rglob("*") if path.is_file()]
    files.sort(key=lambda path: (path.name not in likely, path.suffix not in suffixes))
    found: dict[str, Path] = {}
    for path in files:
        if len(found) == len(names):
            break
        with suppress(PermissionError):  # a shared folder may hold files of others
            if (sha256 := sha256_of(path)) in names:
                found[sha256] = path
    return found


def download(url: str, sha256: str, target: Path, mirror: Path | None = None) -> None:
    """Fetch a file, or copy it from `mirror`, where it is found by its checksum under any name."""
    try:
        if mirror is None:
            _fetch(url, sha256, target)
        elif source := find_by_checksum(mirror, {sha256: target.name}).get(sha256):
            with atomic(target) as scratch:
                shutil.copyfile(source, scratch)
        else:
            raise UserError(
                f"No file in {mirror} has the checksum of {url} ({sha256}).\nPut that file there."
            )
    finally:
        with suppress(OSError):
            target.parent.rmdir()  # which a failure leaves empty


def _fetch(url: str, sha256: str, target: Path) -> None:
    import pooch  # noqa: PLC0415 - slow to import, and checking a configuration needs none

    pooch.get_logger().setLevel("WARNING")
    cache = pooch.Pooch(
        target.parent,
        "",
        registry={target.name: f"sha256:{sha256}"},
        urls={target.name: url},
        retry_if_failed=RETRIES,
    )
    try:
        cache.fetch(target.name)
    except ftplib.all_errors as error:  # these include OSError, and so the errors of HTTP
        raise UserError(
            f"{url} could not be downloaded: {error}\nCheck the address and the network, or put "
            "the file in a folder and name that with --mirror."
        ) from None
    except ValueError as error:
        raise UserError(
            f"{url} is not the expected file. {error}\nCheck the address and its `sha256`."
        ) from None
