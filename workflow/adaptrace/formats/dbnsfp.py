"""Codons from dbNSFP 2 to 4.

It lists the changes of an amino acid or a splice site, so a 4-fold site has no row. Codons are put
together around their second base, and the rows of splice sites show where an intron parts one.
"""

from collections.abc import Callable, Iterator
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
from numba import njit

from adaptrace.errors import UserError, examples
from adaptrace.formats.coding_bases import DISPUTED, CodingBases
from adaptrace.formats.columns import NAMES, stream_columns
from adaptrace.formats.files import open_text
from adaptrace.formats.names import composed
from adaptrace.formats.tables import folded
from adaptrace.genetics import codes
from adaptrace.genetics.codes import BASES, Bytes
from adaptrace.genetics.intervals import Keys

_COLUMNS = {
    "contig": ("chr",),
    "position": ("pos(1-based)", "pos(1-coor)"),
    "ref": ("ref",),
    "gene": ("Ensembl_geneid",),
    "name": ("genename",),
    "codon": ("refcodon",),
    "place": ("codonpos",),
    "fold": ("codon_degeneracy", "fold-degenerate"),
}
_NONE = 255
_CODONS = {a + b + c: n for n, (a, b, c) in enumerate(pd.MultiIndex.from_product([[*BASES]] * 3))}
_OTHER_ROWS = 12  # how far from a row those of its neighbouring bases can be
_MAX_SKIPPED_ROWS = 20_000  # of other frames, between the two parts of a codon
_Function = TypeVar("_Function")


class Rows(NamedTuple):
    """A row per base and reading of it. Splice sites have no place in a codon."""

    gene: Keys  # a number for each contig and gene
    position: Keys
    place: Bytes  # 0 to 2, or _NONE
    codon: Bytes
    fold: Bytes
    is_minus: Bytes


def read_dbnsfp(path: Path, assembly: str | None, code: int) -> Iterator[CodingBases]:
    """One chromosome at a time, so that memory does not grow with the file."""
    columns, skipped = _layout(path, assembly)
    genes: dict[tuple[str, str], tuple[int, str]] = {}
    parts: list[Rows] = []
    seen: list[str] = []
    for table in stream_columns(path, columns, skipped):
        table = table.combine_chunks()
        contigs = table["contig"].chunk(0)
        for start, end in _runs(contigs.indices.to_numpy()):
            if [contig := contigs[start].as_py()] != seen[-1:]:
                if contig in seen:
                    raise UserError(
                        f"{path} is not sorted: chromosome {contig} comes again after {seen[-1]}.\n"
                        "Sort it by its first two columns."
                    )
                if genes:
                    yield _codons(parts, genes, code)
                parts, genes, seen = [], {}, [*seen, contig]
            parts.append(_rows(table.slice(start, end - start), genes))
    if genes:
        yield _codons(parts, genes, code)


def _runs(values: Keys) -> Iterator[tuple[int, int]]:
    edges = [0, *(np.flatnonzero(values[1:] != values[:-1]) + 1).tolist(), len(values)]
    return pairwise(edges)


def _layout(path: Path, assembly: str | None) -> tuple[dict[str, tuple[int, pa.DataType]], int]:
    with open_text(path) as text:
        lines = [line.split("\t") for line in islice(text, 10)]
    number = next((n for n, cells in enumerate(lines) if folded(cells[0]) == "chr"), 0)
    header = [folded(cell.strip().strip('"')) for cell in lines[number]] if lines else []
    wanted = dict(_COLUMNS)
    # Version 2 is on hg19, and later ones are on hg38.
    if assembly not in (None, "hg19" if "pos(1_coor)" in header else "hg38"):
        wanted["position"] = tuple(f"{assembly}_pos{end}" for end in ("(1-based)", "(1-coor)", ""))
        if f"{assembly}_chr" in header:
            wanted["other_contig"] = (f"{assembly}_chr",)
    columns = {}
    for key, names in wanted.items():
        places = [header.index(folded(name)) for name in names if folded(name) in header]
        if not places:
            raise UserError(
                f"{path} has no column '{names[0]}'. Its header starts: {examples(header)}.\n"
                "Give the tab-separated variant files of dbNSFP 2 to 4, with their header line."
            )
        columns[key] = places[0], {"position": pa.int64(), "name": pa.string()}.get(key, NAMES)
    return columns, number + 1


def _entries(cell: str) -> list[str]:
    """A cell has one value for all transcripts, or a list with one for each."""
    return [entry for entry in cell.replace(" ", "").split(";") if entry not in (".", "")]


def _first(cell: str) -> str:
    return composed(next(iter(_entries(cell)), ""))


def _fold(cell: str) -> int:
    folds = set(_entries(cell))
    return int(folds.pop()) if len(folds) == 1 and folds <= set("0234") else DISPUTED


def _rows(table: pa.Table, genes: dict[tuple[str, str], tuple[int, str]]) -> Rows:
    """Adds new genes to `genes`, each with its number and name."""
    cells = {name: table[name].combine_chunks() for name in table.column_names}

    def decoded(name: str, parse: Callable[[str], int]) -> Bytes:
        known = np.array([parse(cell) for cell in cells[name].dictionary.to_pylist()], np.uint8)
        return known.take(np.asarray(cells[name].indices))

    contig, gene = cells.get("other_contig", cells["contig"]), cells["gene"]
    labels = contig.indices.to_numpy().astype(np.int64) << 32 | gene.indices.to_numpy()
    numbers = np.empty(len(table), np.int64)
    for start, end in _runs(labels):
        name = _first(cells["name"][start].as_py())
        # A gene with no place in the chosen assembly stays on its own chromosome, with no codons.
        chromosome = _first(contig[start].as_py()) or cells["contig"][start].as_py()
        key = chromosome, _first(gene[start].as_py()) or name
        numbers[start:end] = genes.setdefault(key, (len(genes), name))[0]
    codon = decoded("codon", lambda cell: _CODONS.get(_first(cell).upper(), _NONE))
    place = decoded("place", lambda cell: {"1": 0, "2": 1, "3": 2}.get(_first(cell), _NONE))
    place[codon == _NONE] = _NONE
    # `ref` is on the forward strand and the codon on the coding one, which gives the strand.
    coding = codon >> (4 - 2 * np.minimum(place, 2)) & 3
    is_minus = decoded("ref", lambda cell: BASES.find(cell.upper()) % 256) != coding
    position = cells["position"].fill_null(0).to_numpy() - 1
    rows = Rows(numbers, position, place, codon, decoded("fold", _fold), is_minus.view(np.uint8))
    return rows if position.min() >= 0 else Rows._make(column[position >= 0] for column in rows)


def _codons(
    parts: list[Rows], genes: dict[tuple[str, str], tuple[int, str]], code: int
) -> CodingBases:
    rows = Rows(*map(np.concatenate, zip(*parts, strict=True)))
    order = np.argsort(rows.gene << 40 | rows.position, kind="stable")
    rows = Rows._make(column.take(order) for column in rows)
    is_stop = codes.amino_acids(code) == codes.STOP
    owner, positions, classes, incomplete, stops = _assemble(rows, codes.degeneracy(code), is_stop)
    is_minus = positions[:, 1] < positions[:, 0]
    # A gene is read on the strand that most of its codons are on.
    backwards = np.bincount(owner, 2.0 * is_minus - 1, len(genes)) > 0
    kept = np.flatnonzero(is_minus == backwards[owner])
    kept = kept[np.argsort(owner[kept] << 32 | np.where(is_minus[kept], len(owner) - kept, kept))]
    transcripts = pd.DataFrame(
        [(gene, name or None, None, contig) for (contig, gene), (_, name) in genes.items()],
        columns=["gene", "name", "transcript", "contig"],
    ).assign(strand=np.where(backwards, "-", "+"))
    incomplete += 3 * (len(owner) - len(kept))
    return CodingBases(transcripts, owner[kept], positions[kept], classes[kept], incomplete, stops)


def _helper(function: _Function) -> _Function:
    """These allocate nothing, and counting references to six arrays would be most of their work."""
    compiled: _Function = njit(function, cache=True, _nrt=False)  # type: ignore[call-overload]
    return compiled


@_helper
def _find(rows: Rows, near: int, position: int, place: int, codon: int) -> int:
    """A row of the same gene at a position, or -1. A negative place or codon stands for any."""
    step = 1 if position > rows.position[near] else -1
    for row in range(near + step, near + step * _OTHER_ROWS, step):
        if row < 0 or row >= len(rows.gene) or rows.gene[row] != rows.gene[near]:
            break
        if (rows.position[row] - position) * step > 0:
            break
        if (
            rows.position[row] == position
            and (place < 0 or rows.place[row] == place)
            and (codon < 0 or rows.codon[row] == codon)
        ):
            return row
    return -1


@_helper
def _across_intron(rows: Rows, near: int, step: int, place: int, codon: int, inset: int) -> int:
    """The next row with this place and codon that lies `inset` bases inside its exon, or -1."""
    if _find(rows, near, rows.position[near] + step, _NONE, -1) < 0:
        return -1
    for row in range(near + step, near + step * _MAX_SKIPPED_ROWS, step):
        if row < 0 or row >= len(rows.gene) or rows.gene[row] != rows.gene[near]:
            break
        at = rows.position[row]
        if (
            rows.place[row] == place
            and (codon < 0 or rows.codon[row] == codon)
            and _find(rows, row, at - step * (1 + inset), _NONE, -1) >= 0
            and (inset == 0 or _find(rows, row, at - step, -1, -1) < 0)
        ):
            return row
    return -1


@_helper
def _partner(rows: Rows, second: int, step: int, place: int) -> int:
    row = _find(rows, second, rows.position[second] + step, place, rows.codon[second])
    return row if row >= 0 else _across_intron(rows, second, step, place, rows.codon[second], 0)


@_helper
def _unlisted_third(rows: Rows, second: int, step: int) -> tuple[int, int]:
    """The position of a 4-fold site, or -1, and its class. It takes a neighbour to place it."""
    at = rows.position[second]
    is_listed = _find(rows, second, at + step, -1, -1) >= 0
    if _find(rows, second, at + 2 * step, 0, -1) >= 0:
        return at + step, DISPUTED if is_listed else 4
    if not is_listed and _find(rows, second, at + 2 * step, _NONE, -1) >= 0:
        return at + step, 4
    following = _across_intron(rows, second, step, 0, -1, 1)
    return (-1 if following < 0 else rows.position[following] - step), 4


@njit(cache=True)
def _assemble(rows: Rows, degeneracy: Bytes, is_stop: Bytes) -> tuple[Keys, Keys, Bytes, int, int]:
    """Each codon's gene, positions and classes; the bases left over; and those of stop codons."""
    size = np.count_nonzero(rows.place == 1)
    owner, positions = np.empty(size, np.int64), np.empty((size, 3), np.int64)
    classes, n = np.empty((size, 3), np.uint8), 0
    is_used = np.zeros(len(rows.gene), np.bool_)
    for second in range(len(rows.gene)):
        codon, at = rows.codon[second], rows.position[second]
        if rows.place[second] != 1 or is_stop[codon]:
            continue
        if n and owner[n - 1] == rows.gene[second] and positions[n - 1, 1] == at:
            continue
        step = -1 if rows.is_minus[second] else 1
        first = _partner(rows, second, -step, 0)
        if degeneracy[codon, 2] == 4:
            last = second
            third, fold = _unlisted_third(rows, second, step)
        else:
            last = _partner(rows, second, step, 2)
            third, fold = (-1 if last < 0 else rows.position[last]), rows.fold[last]
        if first >= 0 and third >= 0:
            is_used[first] = is_used[second] = is_used[last] = True
            owner[n] = rows.gene[second]
            positions[n, 0], positions[n, 1], positions[n, 2] = rows.position[first], at, third
            classes[n, 0], classes[n, 1], classes[n, 2] = rows.fold[first], rows.fold[second], fold
            n += 1
    incomplete = stops = 0
    for row in range(len(rows.gene)):
        if row + 1 < len(rows.gene) and rows.position[row + 1] == rows.position[row]:
            is_used[row + 1] |= is_used[row]
        elif rows.place[row] != _NONE and not is_used[row]:
            stops += is_stop[rows.codon[row]]
            incomplete += not is_stop[rows.codon[row]]
    return owner[:n], positions[:n], classes[:n], incomplete, stops
