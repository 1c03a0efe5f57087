"""Check one gene's alignment against its tree, and turn both into what the engine takes."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from adaptrace.array_types import Indices, Integers, Mask
from adaptrace.codon.codons import UNKNOWN, Symbols, codons_allowed, n_allowed, symbols_of
from adaptrace.codon.foregrounds import Design, SkipError
from adaptrace.codon.settings import Settings
from adaptrace.errors import examples
from adaptrace.formats.alignments import Alignment, AlignmentError, parse_alignment
from adaptrace.genetics.codes import Bytes, amino_acids
from adaptrace.genetics.taxa import AmbiguousNameError
from adaptrace.genetics.trees import Tree

MAX_TAXA, MAX_CODONS = 2_500, 200_000
_COMMON_CODES = (1, 2, 5, 4, 3, 6, 9, 13)


class Stop(NamedTuple):
    sequence: str
    site: int
    position: int
    codon: str


@dataclass(frozen=True)
class Prepared:
    """Rows are in the order of the tree's tips."""

    tree: Tree
    made_of: list[list[int]]  # the design's branches in each of the tree's
    names: list[str]
    first: int  # the row of the file's first sequence
    letters: Bytes  # (sequences, codons, 3)
    symbols: Symbols  # of every column, with stops masked
    columns: Indices  # those that are fitted
    code: int
    stops: list[Stop]
    notes: list[str]

    @cached_property
    def positions(self) -> Integers:
        """Each codon's number in its own sequence, from 1; 0 at a gap."""
        return _positions(self.letters)

    def residues(self, rows: int | slice, columns: Indices) -> NDArray[np.str_]:
        symbols = self.symbols[rows, columns]
        known = amino_acids(self.code)[codons_allowed(self.code)[symbols].argmax(axis=-1)]
        letters = np.where(n_allowed(self.code)[symbols] == 1, known, ord("X")).astype(np.uint8)
        return letters.view("S1").astype(str)


def _positions(letters: Bytes) -> Integers:
    gaps = letters == ord("-")
    present = ~(gaps[..., 0] & gaps[..., 1] & gaps[..., 2])
    positions: Integers = np.cumsum(present, axis=1) * present
    return positions


def prepare(content: bytes, design: Design, settings: Settings) -> Prepared:
    alignment, notes, code = _read(content), [], settings.genetic_code
    symbols = symbols_of(alignment.letters)
    numbers = [str(row + 1) for row in range(len(alignment.names))]
    is_numbered = (
        design.tree.tips.keys() == set(numbers) and not design.tree.tips.keys() & alignment.names
    )
    if is_numbered:
        notes.append(
            "The tree's tips are numbers, taken as the order of the sequences, as in PAML."
        )
    rows, unmatched = _rows_of_tips(numbers if is_numbered else alignment.names, design, settings)
    if unmatched:
        notes.append(f"Dropped, as not on the tree: {examples(unmatched)}.")
    if empty := [tip for tip, row in rows.items() if (symbols[row] == UNKNOWN).all()]:
        notes.append(f"Dropped, as they have no bases: {examples(empty)}.")
        rows = {tip: row for tip, row in rows.items() if tip not in empty}
    if len(rows) < settings.min_taxa:
        raise SkipError(
            "too_few_taxa", f"It has {len(rows)} usable sequences, and needs {settings.min_taxa}."
        )
    tree, made_of = design.tree.unrooted(rows)
    order = [rows[tip] for tip in tree.tips]
    names, symbols = [alignment.names[row] for row in order], symbols[order]
    letters = alignment.letters[order].reshape(len(order), -1, 3)
    stops = _stops(names, letters, symbols, settings)
    if 2 * max(Counter(stop.site for stop in stops).values(), default=0) > len(names):
        notes.append(
            "Most sequences share a stop codon: unless it is selenocysteine, check `genetic_code`."
        )
    symbols[n_allowed(code)[symbols] == 0] = UNKNOWN
    is_known = np.bitwise_count(symbols) == 3
    columns = np.flatnonzero(is_known.all(axis=0) | (not settings.clean_data))
    if not len(columns):
        raise SkipError("no_sites", "Every column has a gap, and `clean_data` leaves those out.")
    if (np.bitwise_and.reduce(symbols[:, columns])[:, None] & [0xF00, 0xF0, 0xF]).all():
        raise SkipError("no_variation", "Its sequences do not differ.")
    first = int(np.argmin(order))
    return Prepared(tree, made_of, names, first, letters, symbols, columns, code, stops, notes)


def _read(content: bytes) -> Alignment:
    try:
        alignment = parse_alignment(content)
    except AlignmentError as error:
        raise SkipError(error.status, str(error)) from None
    n_sequences, n_bases = alignment.letters.shape
    if n_bases % 3:
        raise SkipError(
            "not_codons",
            f"Its length of {n_bases:,} bases is no multiple of 3. Align it by codon.",
        )
    if n_sequences > MAX_TAXA or n_bases > 3 * MAX_CODONS:
        raise SkipError(
            "too_large",
            f"It has {n_sequences:,} sequences of {n_bases // 3:,} codons. The limits are "
            f"{MAX_TAXA:,} and {MAX_CODONS:,}.",
        )
    return alignment


def _rows_of_tips(
    names: list[str], design: Design, settings: Settings
) -> tuple[dict[str, int], list[str]]:
    rows: dict[str, int] = {}
    unmatched = []
    for row, name in enumerate(names):
        try:
            tip = design.matcher.tip_of(name)
        except AmbiguousNameError as error:
            raise SkipError("ambiguous_names", str(error)) from None
        if tip is None:
            unmatched.append(name)
        elif rows.setdefault(tip, row) != row:
            raise SkipError(
                "duplicate_names",
                f"'{names[rows[tip]]}' and '{name}' both belong to the tip {tip}. Keep one, or "
                "give gene trees.",
            )
    if unmatched and (settings.unmatched_sequences == "skip" or not rows):
        raise SkipError(
            "unmatched_names",
            f"No tip's name is in {examples(unmatched, 3)}. The tips are "
            f"{examples(design.tree.tips, 3)}. Rename them"
            + (", or set `unmatched_sequences: drop`." if rows else "."),
        )
    return rows, unmatched


def _inner_stops(symbols: Symbols, code: int) -> Mask:
    """A stop that ends its sequence is no fault."""
    has_bases = symbols != UNKNOWN
    inner: Mask = n_allowed(code)[symbols] == 0
    inner[np.arange(len(symbols)), symbols.shape[1] - 1 - has_bases[:, ::-1].argmax(axis=1)] = False
    return inner


def _stops(names: list[str], letters: Bytes, symbols: Symbols, settings: Settings) -> list[Stop]:
    inner = _inner_stops(symbols, settings.genetic_code)
    if not inner.any():
        return []
    positions, counts = _positions(letters), inner.sum(axis=1)
    worst, limit = int(counts.argmax()), settings.max_stops
    # In a short gene, a wrong frame may leave only two stops in each sequence.
    is_dense = inner.any(axis=0).sum() > 1 and counts.sum() > 0.01 * (symbols != UNKNOWN).sum()
    if limit is not None and (counts[worst] > limit or (is_dense and counts.sum() > 2 * limit)):
        raise SkipError(
            "many_stops",
            f"It has {counts.sum():,} stop codons inside, {counts[worst]} of them in "
            f"'{names[worst]}' (codons {examples(positions[worst, inner[worst]])}). "
            + _advice_on_stops(letters, symbols, counts, settings.genetic_code),
        )
    return [
        Stop(names[row], site + 1, positions[row, site], letters[row, site].tobytes().decode())
        for row, site in np.argwhere(inner).tolist()
    ]


def _advice_on_stops(letters: Bytes, symbols: Symbols, counts: Integers, code: int) -> str:
    if 2 * np.count_nonzero(counts) < len(counts):
        return "Look for a frameshift or a pseudogene, and remove it or raise `max_stops`."
    flat = letters.reshape(len(letters), -1)
    for shift in (1, 2) if flat.shape[1] > 3 else ():
        if not _inner_stops(symbols_of(flat[:, shift : shift - 3]), code).any():
            return f"There are none if the codons start at base {shift + 1}: check the frame."
    if fitting := [other for other in _COMMON_CODES if not _inner_stops(symbols, other).any()]:
        return f"Check `genetic_code`: there are none under {examples(fitting, 3)}."
    return "Check the reading frame, the strand and `genetic_code`."
