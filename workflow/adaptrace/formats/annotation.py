"""Coding transcripts from GFF3 and GTF files, in the dialects of the big databases, or BED12."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from adaptrace.errors import UserError, examples
from adaptrace.formats.bed import bed_blocks, opening_rows
from adaptrace.formats.files import open_text
from adaptrace.formats.names import composed
from adaptrace.genetics.codes import CODE_IDS
from adaptrace.genetics.intervals import MAX_POSITION

_OWNER_KEYS = ("Parent", "transcript_id", "ID", "gene_id", "locus_tag")
_OTHER_KEYS = ("Name", "geneID", "gene_name", "transl_table", "pseudo", "genome", "chromosome")
_KEYS = "|".join(_OWNER_KEYS + _OTHER_KEYS)
_GFF_ATTRIBUTE = re.compile(rf";\s*({_KEYS})=([^;]*)")
_GTF_ATTRIBUTE = re.compile(rf';\s*({_KEYS}) +"?([^";]*)')
_IS_GTF = re.compile(r"(?:^|;)\s*(?:gene|transcript)_id +[^=\s]")
_ID_PREFIX = re.compile(r"^(?:gene|transcript|rna)[:-]")
_IGNORED_TYPES = frozenset(
    {"exon", "five_prime_utr", "three_prime_utr", "utr", "intron", "start_codon"}
)
# A ribosomal frameshift is annotated as pieces that share a base or two.
_MAX_SHARED_BASES = 2


class Piece(NamedTuple):
    start: int  # 0-based, half-open
    end: int
    strand: str
    phase: int


@dataclass
class Transcript:
    """A CDS, its pieces 5' to 3'. Only the first phase is used: files disagree on the rest."""

    id: str
    gene: str
    name: str
    contig: str
    pieces: list[Piece]
    genetic_code: int | None
    problem: str  # why its sites cannot be read off, or empty
    length: int = field(init=False)

    def __post_init__(self) -> None:
        self.length = sum(piece.end - piece.start for piece in self.pieces)


class Annotation(NamedTuple):
    transcripts: list[Transcript]
    contig_notes: dict[str, str]  # what RefSeq says of a contig, such as "chromosome=X"


class _Row(NamedTuple):
    kind: str
    contig: str
    piece: Piece
    attributes: dict[str, str]


def read_annotation(path: Path) -> Annotation:
    if {".bed", ".bed12"} & {suffix.lower() for suffix in path.suffixes}:
        return Annotation(_read_bed12(path), {})
    parents: dict[str, dict[str, str]] = {}
    groups: dict[tuple[str, str], list[_Row]] = {}
    notes: dict[str, list[str]] = {}
    for row in _rows(path):
        attributes = row.attributes
        if row.kind in ("cds", "stop_codon"):
            for owner in next(filter(None, map(attributes.get, _OWNER_KEYS))).split(","):
                groups.setdefault((row.contig, owner.strip()), []).append(row)
        elif row.kind == "region":
            noted = [
                f"{key}={attributes[key]}" for key in ("genome", "chromosome") if key in attributes
            ]
            notes.setdefault(row.contig, []).extend(noted)
        elif "ID" in attributes:
            parents[attributes["ID"]] = attributes
    transcripts = [
        _transcript(path, owner, product, rows, parents)
        for (_, owner), group in groups.items()
        for product, rows in _products(owner, group).items()
    ]
    if not transcripts:
        raise UserError(
            f"{path} has no CDS rows, so it does not say where the codons are.\n"
            "Give a GFF3 or GTF with CDS features; exons alone are not enough."
        )
    return Annotation(transcripts, {contig: " ".join(noted) for contig, noted in notes.items()})


def _read_bed12(path: Path) -> list[Transcript]:
    """Each row is a gene of its own, and its thick part starts with a whole codon."""
    columns = {"id": 3, "strand": 5, "low": 6, "high": 7, "sizes": 10, "offsets": 11}
    transcripts = []
    is_bed12 = len(opening_rows(path).rows[0]) >= 12
    for rows in bed_blocks(path, columns) if is_bed12 else ():
        for row in rows.itertuples():
            try:
                low, high = int(row.low), int(row.high)
                offsets, sizes = (
                    map(int, s.strip(",").split(",")) for s in (row.offsets, row.sizes)
                )
                exons = [
                    (row.start + o, row.start + o + n) for o, n in zip(offsets, sizes, strict=True)
                ]
            except ValueError:
                raise UserError(
                    f"{path}: the blocks of {row.id} are not two equally long lists of numbers.\n"
                    "Give a valid BED12 file."
                ) from None
            pieces = [Piece(max(start, low), min(end, high), row.strand, 0) for start, end in exons]
            pieces = sorted((p for p in pieces if p.start < p.end), reverse=row.strand == "-")
            problem = "" if row.strand in ("+", "-") else "no_single_strand"
            if pieces:
                name = composed(row.id)
                transcripts.append(Transcript(name, name, "", row.contig, pieces, None, problem))
    if not transcripts:
        raise UserError(
            f"{path} has no row of 12 columns with a coding part.\nGive gene models as BED12, GFF3 "
            "or GTF. Give a BED file of 0-fold and 4-fold sites as `degeneracy`."
        )
    return transcripts


def _rows(path: Path) -> Iterator[_Row]:
    pattern = None
    with open_text(path, errors="replace") as text:
        for number, line in enumerate(text, 1):
            fields = line.split("\t", 8)
            if line.startswith(("##FASTA", ">")):
                return
            if line.startswith("#") or not line.strip():
                continue
            if len(fields) < 9:
                if number == 1 and len(fields) < 3:  # a title, or a browser's track line
                    continue
                raise _bad_row(path, number, f"has {len(fields)} tab-separated fields, not 9")
            kind = fields[2].strip().lower()
            if kind in _IGNORED_TYPES:
                continue
            is_coding = kind in ("cds", "stop_codon")
            if pattern is None and (_IS_GTF.search(fields[8]) or "=" in fields[8]):
                pattern = _GTF_ATTRIBUTE if _IS_GTF.search(fields[8]) else _GFF_ATTRIBUTE
            if pattern is _GTF_ATTRIBUTE and not is_coding:
                continue
            attributes = dict(pattern.findall(";" + fields[8].strip())) if pattern else {}
            piece = Piece(0, 0, ".", 0)
            if is_coding:
                piece = _piece(path, number, fields)
                if not any(map(attributes.get, _OWNER_KEYS)):
                    raise _bad_row(path, number, "is a CDS with no Parent, ID or transcript_id")
            yield _Row(kind, fields[0].strip(), piece, attributes)


def _piece(path: Path, number: int, fields: list[str]) -> Piece:
    start, end, _, strand, phase = map(str.strip, fields[3:8])
    if not (start.isdecimal() and end.isdecimal() and 0 < int(start) <= int(end) <= MAX_POSITION):
        raise _bad_row(
            path, number, f"runs from {start!r} to {end!r}, not from a position to a later one"
        )
    if phase not in ("0", "1", "2", "."):
        raise _bad_row(path, number, f"has the phase {phase!r}, not 0, 1, 2 or '.'")
    return Piece(int(start) - 1, int(end), strand, 0 if phase == "." else int(phase))


def _bad_row(path: Path, number: int, problem: str) -> UserError:
    return UserError(
        f"{path}, line {number} {problem}.\nGive a valid GFF3 or GTF file. If this is its last "
        "line, it may be truncated."
    )


def _overlap(pieces: list[Piece]) -> bool:
    return any(a.end - b.start > _MAX_SHARED_BASES for a, b in pairwise(sorted(pieces)))


def _products(owner: str, rows: list[_Row]) -> dict[str, list[_Row]]:
    """Overlapping CDS that hang directly from a gene are its different products."""
    coding = [row for row in rows if row.kind == "cds"]
    if len(coding) < 2 or not _overlap(list({row.piece for row in coding})):
        return {owner: rows} if coding else {}
    products: dict[str, list[_Row]] = {}
    for row in coding:
        products.setdefault(row.attributes.get("ID", owner), []).append(row)
    # With an ID for every piece, nothing says which pieces belong together.
    return products if len(coding) == 2 or len(products) < len(coding) else {owner: rows}


def _transcript(
    path: Path, owner: str, product: str, rows: list[_Row], parents: dict[str, dict[str, str]]
) -> Transcript:
    coding = [row for row in rows if row.kind == "cds"]
    pieces = {row.piece for row in coding}
    # GTF leaves the stop codon out of the CDS. With it, both formats rank isoforms alike.
    pieces |= {
        row.piece
        for row in rows
        if row.kind == "stop_codon"
        and not any(piece.start < row.piece.end and row.piece.start < piece.end for piece in pieces)
    }
    strands, attributes = {piece.strand for piece in pieces}, coding[0].attributes
    problem = ""
    if strands not in ({"+"}, {"-"}):
        problem = "no_single_strand"
    elif _overlap(list(pieces)):
        problem = "overlapping_cds"
    elif attributes.get("pseudo") == "true":
        problem = "pseudogene"
    gene = owner
    for _ in range(3):  # gene, transcript and at most one level between them
        gene = parents.get(gene, {}).get("Parent", gene).split(",")[0]
    name = parents.get(gene, {}).get("Name") or attributes.get("gene_name", "")
    if gene == owner:
        own = parents.get(owner, attributes)
        gene = own.get("gene_id") or own.get("geneID") or gene
    code = attributes.get("transl_table")
    if code and not (code.isdecimal() and int(code) in CODE_IDS):
        raise UserError(
            f"{path}: {product} has transl_table={code}, which is no NCBI genetic code.\n"
            f"Use one of {examples(sorted(CODE_IDS), 40)}."
        )
    return Transcript(
        _plain(product),
        _plain(gene),
        unquote(name).strip(),
        coding[0].contig,
        sorted(pieces, reverse=strands == {"-"}),
        int(code) if code else None,
        problem,
    )


def _plain(identifier: str) -> str:
    return composed(unquote(_ID_PREFIX.sub("", identifier)))
