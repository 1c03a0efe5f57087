"""FASTA files, read one record at a time, so that none needs an index."""

import re
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pysam
from numpy.typing import NDArray

from adaptrace.errors import UserError
from adaptrace.formats import htslib
from adaptrace.formats.files import not_utf8, open_text
from adaptrace.formats.spreadsheets import WORKBOOK_MARKS

_NOT_FOR_HTSLIB = (b"BZh", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", *WORKBOOK_MARKS)
_ADVICE = "It may be truncated or damaged: copy or download it again."


class Sequence(NamedTuple):
    name: str
    description: str
    letters: NDArray[np.uint8]


FastaReader = Callable[[Path], Iterator[Sequence]]


def read_fasta(path: Path) -> Iterator[Sequence]:
    """Letter case is kept. Ensembl's ancestral sequences take the name of their chromosome."""
    with open_text(path) as text:
        opening = text.read(1000).lstrip()
    if not opening.startswith((">", ";", "#")) or ">" not in opening:
        raise UserError(
            f"{path} is not a FASTA file: it starts with {opening[:30]!r}.\n"
            "Give a file whose first line is '>' and a contig's name."
        )
    with path.open("rb") as raw:
        if raw.read(8).startswith(_NOT_FOR_HTSLIB):
            raise UserError(
                f"{path} is packed in a form that htslib does not read.\n"
                "Unpack it, or compress it with gzip or bgzip."
            )
    with pysam.FastxFile(str(path), persist=False) as records:
        while True:
            with htslib.reading(path, _ADVICE):
                record = next(records, None)
            if record is None:
                return
            try:
                words = f"{record.name} {record.comment or ''}".strip().split(maxsplit=1)
                letters = (record.sequence or "").encode().translate(None, b" \t\r")
            except UnicodeError:
                raise not_utf8(path) from None
            name, description = [*words, "", ""][:2]
            name = _contig(name)
            if description and not letters:
                raise UserError(
                    f"{path}: the sequence {name} has no bases.\nIf the file's lines end in a bare "
                    "carriage return, save it with Unix or Windows line ends."
                )
            yield Sequence(name, description, np.frombuffer(letters, np.uint8))


def _contig(name: str) -> str:
    is_ancestral = name.startswith("ANCESTOR_for_") and name.count(":") >= 2
    return name.split(":")[2] if is_ancestral else name


def skim_fasta(path: Path) -> Iterator[Sequence]:
    """With an up-to-date index beside it, sequences after the first are not read, but all N."""
    index, listed = Path(f"{path}.fai"), []
    if index.is_file() and index.stat().st_mtime >= path.stat().st_mtime:
        listed = re.findall(r"(?m)^(\S+)\t([0-9]{1,12})\t", index.read_text("utf-8", "replace"))
    yield from islice(read_fasta(path), 1 if listed else None)
    for name, length in listed[1:]:
        yield Sequence(_contig(name), "", np.broadcast_to(np.uint8(ord("N")), int(length)))
