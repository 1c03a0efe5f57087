"""Contig names: which ones mean the same, and which are not autosomes."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from adaptrace.errors import MismatchError, UserError, examples
from adaptrace.genetics.intervals import Keys

AUTOSOME, SEX_LINKED, ORGANELLE = "autosome", "sex_linked", "organelle"

_PREFIX = r"(?:chr(?:omosome)?_?|lg_?|super_)?"
_SEX_NAME = re.compile(rf"{_PREFIX}([XYZW])(?:[LR]|\d|het)?(?:_.*)?", re.IGNORECASE)
_ORGANELLE_NAME = re.compile(
    rf"{_PREFIX}(M|MT|mtDNA|mito|Pt|Pltd)|chr(C)|.*(?:mitochondri|chloroplast|plastid).*",
    re.IGNORECASE,
)
_SEX_NOTE = re.compile(r"chromosome[ =:]([XYZW])\b")
_ORGANELLE_NOTE = re.compile(r"mitochondri|chloroplast|plastid|apicoplast", re.IGNORECASE)
# Yeast counts IX, X, XI, and some fungi A, B, C: a letter is only a number after the one before it.
_COUNTED_AFTER = {"X": "IX", "M": "L", "C": "B"}


class Aliases:
    """Pairs of names for the same contig. A pair works in both directions, in every file.

    `loosely`, names are the same in any case and with or without 'chr', as files that come from
    different databases need.
    """

    def __init__(self, pairs: Mapping[str, str], *, loosely: bool = False) -> None:
        self._loosely = loosely
        self._groups: dict[str, frozenset[str]] = {}
        for pair in pairs.items():
            group = self.synonyms(pair[0]) | self.synonyms(pair[1])
            self._groups.update(dict.fromkeys(group, group))

    def synonyms(self, name: str) -> frozenset[str]:
        if self._loosely:
            name = name.upper().removeprefix("CHR")
        return self._groups.get(name, frozenset([name]))

    def canonical(self, name: str) -> str:
        return min(self.synonyms(name))


@dataclass(frozen=True)
class Assembly:
    """The contigs that a file knows of, numbered in the order of `lengths`."""

    path: Path
    lengths: dict[str, int]
    aliases: Aliases

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {self.aliases.canonical(name): number for number, name in enumerate(self.lengths)}

    @cached_property
    def sizes(self) -> Keys:
        return np.array(list(self.lengths.values()), np.int64)

    def number(self, name: str) -> int:
        """-1 for a contig that it lacks."""
        return self._numbers.get(self.aliases.canonical(name), -1)

    def numbers(self, names: Iterable[str]) -> Keys:
        labels, distinct = pd.factorize(pd.Series(list(names), dtype="str"))
        numbers: Keys = np.array([self.number(name) for name in distinct], np.int64)[labels]
        return numbers

    def described(self, first: Iterable[str] = ()) -> list[str]:
        """Each contig with its length: those named `first`, then the longest."""
        ahead = set(map(self.number, first))
        order = sorted(enumerate(self.lengths.items()), key=lambda c: (c[0] not in ahead, -c[1][1]))
        return [f"{name} ({length:,} bases)" for _, (name, length) in order]

    def compare(self, other: "Assembly") -> tuple[list[str], list[str]]:
        """The contigs that both have with the same length, and with different ones.

        Versions of one assembly differ in their organelles, so those are no clash.
        """
        fits, clashes = [], []
        for name, length in self.lengths.items():
            if (number := other.number(name)) >= 0 and other.sizes[number] == length:
                fits.append(name)
            elif number >= 0 and not _ORGANELLE_NAME.fullmatch(name):
                clashes.append(name)
        return fits, clashes

    def require_same(self, other: "Assembly", role: str) -> None:
        fits, clashes = self.compare(other)
        if clashes or not fits:
            cause = "their contigs differ in length" if clashes else "they share no contig"
            raise self._mismatch(other.path, role, cause, other.described(clashes), clashes)

    def require_within(self, path: Path, reach: Mapping[str, int], role: str) -> None:
        """Stop unless a file has some of these contigs, and no position beyond their ends."""
        known = [name for name in reach if self.number(name) >= 0]
        beyond = [name for name in known if reach[name] > self.sizes[self.number(name)]]
        if beyond or not known:
            cause = "it has positions beyond a contig's end" if beyond else "they share no contig"
            shown = [f"{name} (up to {reach[name]:,})" for name in beyond or reach]
            raise self._mismatch(path, role, cause, shown, beyond)

    def _mismatch(
        self, path: Path, role: str, cause: str, theirs: list[str], first: list[str]
    ) -> UserError:
        return MismatchError(
            f"{path} is for another assembly than {role} {self.path}: {cause}.\n"
            f"  {path.name}: {examples(theirs, 3)}\n"
            f"  {role}: {examples(self.described(first), 3)}\n"
            "Give a `chain` that leads from this file's assembly to that of the sites. If only the "
            "names differ, pair them in `contig_aliases`."
        )


def contig_kinds(notes: Mapping[str, str], aliases: Aliases) -> dict[str, str]:
    """Each contig's kind, from its names and from what the files note about it."""
    labels = {bare_name(n).upper() for name in notes for n in (name, *aliases.synonyms(name))}
    labels |= {
        label for note in notes.values() for label in re.findall(r"chromosome[ =:](\w+)", note)
    }
    numerals = {letter for letter, before in _COUNTED_AFTER.items() if before in labels}

    def is_marked(match: re.Match[str] | None) -> bool:
        return match is not None and not numerals & {
            (group or "").upper() for group in match.groups()
        }

    def kind(name: str) -> str:
        names = {name, *aliases.synonyms(name)}
        if any(is_marked(_ORGANELLE_NAME.fullmatch(n)) for n in names) or _ORGANELLE_NOTE.search(
            notes[name]
        ):
            return ORGANELLE
        if any(is_marked(_SEX_NAME.fullmatch(n)) for n in names) or is_marked(
            _SEX_NOTE.search(notes[name])
        ):
            return SEX_LINKED
        return AUTOSOME

    return {name: kind(name) for name in notes}


def bare_name(name: str) -> str:
    return re.sub(f"^{_PREFIX}", "", name, flags=re.IGNORECASE)


def default_kind(kinds: Collection[str]) -> str:
    """The one kind that is analysed unless the user chooses contigs."""
    return next((kind for kind in (AUTOSOME, SEX_LINKED) if kind in kinds), ORGANELLE)


def sex_chromosome_of(name: str, note: str, aliases: Aliases) -> str:
    """X, Y, Z or W, for a contig that `contig_kinds` finds sex-linked."""
    matches = [*map(_SEX_NAME.fullmatch, sorted({name, *aliases.synonyms(name)}))]
    return next(match[1].upper() for match in (*matches, _SEX_NOTE.search(note)) if match)
