"""VCF and BCF files, read by region through htslib. Indexes are built in a work folder."""

import re
import tempfile
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice, pairwise
from pathlib import Path

import pyarrow as pa
import pysam
from pyarrow import csv
from pysam import bcftools

from adaptrace.errors import UserError
from adaptrace.formats import htslib
from adaptrace.formats.files import damaged, open_bytes

_ADVICE = "Check it with `bcftools view`; if it is truncated, copy or download it again."
_BGZF_MARK, _BGZF_END = b"BC\x02\x00", b"\x1b\x00\x03\x00" + bytes(8)
_PLACEHOLDERS = {"<*>", "<NON_REF>", "<X>"}
_PEEKED_RECORDS = 500
_COLUMNS = {
    "contig": pa.dictionary(pa.int32(), pa.string()),
    "start": pa.int64(),
    "end": pa.int64(),
    "filter": pa.string(),
    "ref": pa.string(),
    "alt": pa.string(),
    "calls": pa.string(),
}


@dataclass(frozen=True)
class Vcf:
    path: Path  # as the user gave it
    indexed: Path  # the same records, with an index beside them
    samples: list[str]
    declared: dict[str, int | None]  # the header's contigs and their lengths
    records: dict[str, int]  # how many each contig has, for those that have any
    has_depth: bool
    lists_invariant_sites: bool  # an all-sites VCF or a gVCF
    first_alleles: list[
        tuple[str, int, str]
    ]  # contig, 0-based position and REF of the first records

    def query(
        self, regions: Iterable[tuple[str, int, int]], samples: list[str]
    ) -> Iterator[pa.RecordBatch]:
        """Records that touch the 0-based regions. `calls` is 'GT:DP,' or 'GT,' for each sample."""
        with tempfile.TemporaryDirectory() as folder:
            wanted, names, output = (
                Path(folder, name) for name in ("regions.bed", "samples", "records")
            )
            wanted.write_text(
                "".join(f"{c}\t{start}\t{end}\n" for c, start, end in regions), "utf-8"
            )
            names.write_text("".join(f"{sample}\n" for sample in samples), "utf-8")
            subset = [] if samples == self.samples else ["-S", str(names)]
            call = "%GT:%DP" if self.has_depth else "%GT"
            layout = rf"%CHROM\t%POS0\t%END\t%FILTER\t%REF\t%ALT\t[{call},]\n"
            with htslib.reading(self.path, _ADVICE):
                options = ["-u", "-R", str(wanted), *subset, "-f", layout, "-o", str(output)]
                bcftools.query(*options, str(self.indexed), catch_stdout=False)
            if output.stat().st_size:
                yield from csv.open_csv(
                    output,
                    csv.ReadOptions(
                        use_threads=False, block_size=1 << 24, column_names=list(_COLUMNS)
                    ),
                    csv.ParseOptions(delimiter="\t", quote_char=False),
                    csv.ConvertOptions(column_types=_COLUMNS, null_values=[]),
                )

    def passing(self, lengths: dict[str, int]) -> list[str]:
        """The contigs that have a record beyond the given length."""
        with _positions(self.path, self.indexed) as file:
            return [
                contig
                for contig, length in lengths.items()
                if any(record.start >= length for record in file.fetch(contig, length))
            ]

    def spans(self, lengths: dict[str, int]) -> dict[str, tuple[int, int]]:
        """Where the records begin and end on contigs of the given lengths."""
        spans = {}
        with _positions(self.path, self.indexed) as file:
            for contig, length in lengths.items():
                first = next(file.fetch(contig)).start
                end = bisect_left(
                    range(length), True, lo=first, key=partial(_is_empty_from, file, contig)
                )
                spans[contig] = (first, end)
        return spans


def _is_empty_from(file: pysam.VariantFile, contig: str, start: int) -> bool:
    return next(file.fetch(contig, start), None) is None


@contextmanager
def _positions(path: Path, indexed: Path) -> Iterator[pysam.VariantFile]:
    with htslib.reading(path, _ADVICE), pysam.VariantFile(str(indexed), drop_samples=True) as file:
        yield file


def open_vcf(path: Path, folder: Path) -> Vcf:
    """Check a VCF or BCF and make it readable by region, writing only in `folder`."""
    indexed = _indexed(path, folder)
    with htslib.reading(path, _ADVICE), pysam.VariantFile(str(indexed)) as file:
        header = file.header
        samples, has_depth = list(header.samples), "DP" in header.formats
        declared = {str(name): contig.length for name, contig in header.contigs.items()}
        declares_end = "END" in header.info
        peeked = list(islice(file, 1))
        has_genotypes = not peeked or "GT" in peeked[0].format
    with _positions(path, indexed) as file:
        peeked = list(islice(file, _PEEKED_RECORDS))
        lines = str(bcftools.index("--stats", str(indexed))).splitlines()
        invariant = [record for record in peeked if _PLACEHOLDERS.issuperset(record.alts or ())]
        if not declares_end and any(re.search("[\t;]END=", str(record)) for record in invariant):
            raise ValueError("its blocks use INFO/END, which the header does not declare")
    if not samples or not has_genotypes:
        raise UserError(
            f"{path} has no genotypes.\nGive a VCF with a GT field for each sample: allele "
            "frequencies in INFO are too often stale to be used."
        )
    return Vcf(
        path,
        indexed,
        samples,
        declared,
        {line.split("\t")[0]: int(line.split("\t")[2]) for line in lines},
        has_depth,
        _lists_invariant_sites(peeked, invariant),
        [(record.chrom, record.start, record.ref or "N") for record in peeked],
    )


def _lists_invariant_sites(
    records: list[pysam.VariantRecord], invariant: list[pysam.VariantRecord]
) -> bool:
    """Subsetting a joint call also leaves records with no ALT, but those are scattered."""
    if any(record.alts or record.rlen > len(record.ref or "") for record in invariant):
        return True
    adjacent = sum(b.start <= a.stop for a, b in pairwise(records))
    return bool(invariant) and 2 * adjacent >= len(records)


def has_own_index(path: Path) -> bool:
    """Whether an up-to-date one lies beside it."""
    times = [
        index.stat().st_mtime
        for kind in ("csi", "tbi")
        if (index := Path(f"{path}.{kind}")).exists()
    ]
    return (
        _is_blocked(path) and min(times, default=-1) >= path.stat().st_mtime and _has_counts(path)
    )


def first_records(path: Path, folder: Path) -> Path | None:
    """A BCF's header and first records as a VCF, since it has no lines to cut at. Else None."""
    if not _is_bcf(path):
        return None
    with htslib.reading(path, _ADVICE), pysam.VariantFile(str(path)) as file:
        text = "".join(map(str, [file.header, *islice(file, _PEEKED_RECORDS)]))
    (copy := folder / "first.vcf").write_text(text, "utf-8")
    return copy


def _is_bcf(path: Path) -> bool:
    with open_bytes(path) as stream:
        return stream.read(3) == b"BCF"


def _is_blocked(path: Path) -> bool:
    with path.open("rb") as raw:
        is_blocked = raw.read(16)[12:] == _BGZF_MARK
        raw.seek(max(path.stat().st_size - len(_BGZF_END), 0))
        if is_blocked and raw.read() != _BGZF_END:
            raise damaged(path, "it lacks the mark that ends a BGZF file")
    return is_blocked


def _indexed(path: Path, folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    staged, is_bcf = folder.absolute() / "variants", _is_bcf(path)
    if has_own_index(path):
        return path.absolute()
    if _is_blocked(path):
        staged.symlink_to(path.absolute())
    else:
        with htslib.create_bgzf(staged) as copy:
            for block in _blocks(path) if is_bcf else _text_blocks(path):
                copy.write(block)
    with htslib.reading(path, _ADVICE):
        bcftools.index("--csi", str(staged))
    return staged


def _has_counts(path: Path) -> bool:
    """Indexes from some programs lack the number of records per contig."""
    try:
        with htslib.reading(path, _ADVICE):
            return bool(bcftools.index("--stats", str(path.absolute())))
    except UserError:
        return False


def _blocks(path: Path) -> Iterator[bytes]:
    with open_bytes(path) as stream:
        while block := stream.read(1 << 22):
            yield block + stream.readline()


def _text_blocks(path: Path) -> Iterator[bytes]:
    """Whole lines, without a byte-order mark, empty lines or stray spaces, which htslib refuses."""
    block = b""
    for number, block in enumerate(_blocks(path)):
        if number == 0:
            block = block.removeprefix(b"\xef\xbb\xbf").lstrip()
            if not block.startswith(b"##fileformat=VCF"):
                raise UserError(
                    f"{path} is not a VCF: it starts with "
                    f"{block[:30].decode(errors='replace')!r}.\nGive a file whose first line is "
                    "##fileformat=VCFv4.x, or a BCF."
                )
        yield b"".join(line.rstrip(b" ") + b"\n" for line in block.splitlines() if line.strip())
    if not block.endswith((b"\n", b"\r")):
        _check_last_line(path, block)


def _check_last_line(path: Path, block: bytes) -> None:
    """A last line with no line end is whole only if it is as wide as the line above it."""
    *_, above, last = [b"", *block.rsplit(b"\n", 2)]
    if not last.strip():
        if block:
            return
        raise damaged(path, "it is empty")
    widths = [
        (line.count(b"\t"), len(re.findall(rb"[/|]", line.rpartition(b"\t")[2])))
        for line in (above, last)
    ]
    if above.startswith(b"##") or widths[1] < widths[0] or last.endswith((b"/", b"|", b"\t")):
        raise damaged(path, f"it ends within a line: {last[:40].decode(errors='replace')!r}")
