"""One file for each gene, whether loose, compressed or in an archive."""

import io
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from isal.isal_zlib import error as isal_error
from xopen import xopen

from adaptrace.formats.files import damaged
from adaptrace.formats.names import composed

MAX_GENE_BYTES = 200_000_000
_BLOCK = 1 << 16

_SUFFIXES = re.compile(
    r"(?<=.)(\.(gz|bgz|bz2|xz|fa|fas|fasta|fna|fsa|fst|ffn|afa|mfa|aln|msa|phy|phylip|paml|pml|nuc"
    r"|nex|nexus|nxs|clw|clustal|sto|txt|cds|codon|nwk|newick|nh|nhx|tre|tree|trees|treefile))+$",
    re.IGNORECASE,
)
_COMPANION = re.compile(
    r"^(readme|licen[cs]e|md5sums?|sha\d+sums?|checksums?)([._-](?!.*\.(fa|fna|phy))|$)"
    r"|^(thumbs\.db|desktop\.ini)$|~$"
    r"|\.(fai|gzi|md5|sha256|md|log|ctl|csv|tsv|json|ya?ml|html|pdf|png|xlsx|docx|faa|pep"
    r"|iqtree|mldist|ckp|model)(\.gz)?$",
    re.IGNORECASE,
)
_ARCHIVE = re.compile(r"\.(zip|tar(\.(gz|bz2|xz))?|tgz|tbz2?|txz)$", re.IGNORECASE)
TREE_FILE = re.compile(r"\.(nwk|newick|nh|nhx|tre|tree|trees|treefile)(\.\w+z\w*)?$", re.IGNORECASE)
_NEWICK = re.compile(rb"(\xef\xbb\xbf)?[\s\d]*(\[[^]]*\]\s*)?\([^>]*\)[^>]*$")
_READ_ERRORS: tuple[type[Exception], ...] = (  # type: ignore[assignment]
    OSError,
    EOFError,
    RuntimeError,  # an encrypted member, or a compression method that zipfile lacks
    ValueError,
    isal_error,
    lzma.LZMAError,
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
)


class GeneFile(NamedTuple):
    gene: str
    source: str  # the path, or archive!member
    content: bytes  # decompressed
    problem: str = ""


def gene_name(filename: str) -> str:
    """The base name without its compression and format suffixes."""
    return _SUFFIXES.sub("", composed(_parts(filename)[-1]))


def is_archive(path: Path) -> bool:
    return bool(_ARCHIVE.search(path.name))


def is_tree(file: GeneFile) -> bool:
    return bool(TREE_FILE.search(file.source) or _NEWICK.match(file.content))


def gene_files(paths: Iterable[Path]) -> Iterator[GeneFile]:
    """A gene's file that cannot be read comes with a `problem`; such an archive is an error."""
    for path in paths:
        if path.is_dir() or _is_ignored(path.name) or "__MACOSX" in path.parts:
            continue
        if not is_archive(path):
            yield _gene_file(path.name, str(path), partial(io.FileIO, path))
            continue
        try:
            yield from _zip_members(path) if path.suffix.lower() == ".zip" else _tar_members(path)
        except _READ_ERRORS as error:
            raise damaged(path, error) from None


def _parts(name: str) -> tuple[str, ...]:
    return PurePosixPath(name).parts or ("",)


def _is_ignored(name: str) -> bool:
    parts = _parts(name)
    hidden = any(part == "__MACOSX" or (part.startswith(".") and part != "..") for part in parts)
    return hidden or bool(_COMPANION.search(parts[-1]))


def _gene_file(name: str, source: str, opened: Callable[[], IO[bytes]]) -> GeneFile:
    gene = gene_name(name)
    if _ARCHIVE.search(name):
        return GeneFile(gene, source, b"", "It is an archive inside an archive. Unpack it first.")
    try:
        with opened() as raw:
            content = _limited(raw)
        if len(content) <= MAX_GENE_BYTES:
            with xopen(io.BytesIO(content), "rb", threads=0) as stream:
                content = _limited(stream)
    except _READ_ERRORS as error:
        problem = f"It cannot be read ({error}). Check it, or copy or download it again."
        return GeneFile(gene, source, b"", problem)
    if len(content) > MAX_GENE_BYTES:
        problem = f"It has over {MAX_GENE_BYTES // 10**6} MB, the limit. Give a file for each gene."
        return GeneFile(gene, source, b"", problem)
    return GeneFile(gene, source, content)


def _limited(stream: IO[bytes]) -> bytes:
    """Stops soon after the limit. One read of that size would reserve it for every small file."""
    blocks = iter(partial(stream.read, _BLOCK), b"")
    return b"".join(islice(blocks, MAX_GENE_BYTES // _BLOCK + 1))


def _zip_members(path: Path) -> Iterator[GeneFile]:
    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            name = member.filename.replace("\\", "/")  # as some Windows archivers write it
            if not name.endswith("/") and not _is_ignored(name):
                yield _gene_file(name, f"{path}!{name}", partial(archive.open, member))


def _tar_members(path: Path) -> Iterator[GeneFile]:
    with xopen(path, "rb", threads=0) as stream:
        with tarfile.open(fileobj=stream, mode="r|", bufsize=tarfile.BLOCKSIZE) as archive:
            for member in archive:
                name, source = member.name, f"{path}!{member.name}"
                if member.isdir() or _is_ignored(name):
                    continue
                if member.isfile() and (data := archive.extractfile(member)):
                    yield _gene_file(name, source, partial(io.BytesIO, _limited(data)))
                else:
                    problem = "It is a link. Pack the files with tar -h --hard-dereference."
                    yield GeneFile(gene_name(name), source, b"", problem)
        # tarfile takes a cut or garbled header for the end; reading on also tests the checksum.
        if set(stream.read(1 << 24)) != {0}:
            raise tarfile.ReadError("its last file is not followed by the end-of-archive mark")
