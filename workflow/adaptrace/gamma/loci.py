"""From alignments to each locus's codon counts."""

import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from Bio.Data.IUPACData import ambiguous_dna_values

from adaptrace.errors import UserError, examples, suggestion
from adaptrace.formats.alignments import AlignmentError, parse_alignment
from adaptrace.formats.gene_files import GeneFile, gene_files, is_tree
from adaptrace.gamma.settings import Settings
from adaptrace.gamma.study import MAX_SAMPLE, NOT_CHOSEN, Counts, Lineages, Locus, Study
from adaptrace.genetics.codes import BASE_OF, NO_BASE, STOP, Bytes, amino_acids

_UNKNOWN = 64
# (256, 2): the bases of each letter that stands for two, else zeros.
_TWO_BASES = np.zeros((256, 2), np.uint8)
for _letter, _bases in ambiguous_dna_values.items():
    if len(_bases) == 2:
        _TWO_BASES[ord(_letter)] = list(_bases.encode())


@dataclass
class _File:
    name: str
    source: str
    lineages: frozenset[int] = frozenset()
    counts: Counts | None = None  # stops included
    ends_in_stop: bool = False
    two_base_codes: int = 0
    is_ignored: bool = False
    problem: tuple[str, str] | None = None


class _Sorter:
    """Tells each sequence's lineage, and remembers the names for which it cannot."""

    def __init__(self, patterns: Mapping[str, Sequence[str]], ignored: Sequence[str]) -> None:
        self.names = list(patterns)
        self._patterns = [[_plain(text) for text in own] for own in patterns.values()]
        self._ignored = [_plain(text) for text in ignored]
        self._unmatched: dict[str, str] = {}
        self._ambiguous: dict[str, str] = {}

    def fitting(self, name: str) -> list[int]:
        name = _plain(name)
        return [i for i, own in enumerate(self._patterns) if any(text in name for text in own)]

    def of_file(self, source: str) -> list[int]:
        """Whole words come first, so that the gene in mel/sima.fa does not pass for a lineage."""
        folder, name = _folder_and_name(source)
        for text in (name, folder):
            spaced = _spaced(text)
            whole = [
                i
                for i in self.fitting(text)
                if any(_spaced(own) in spaced for own in self._patterns[i])
            ]
            if whole:
                return whole
        return self.fitting(name) or self.fitting(folder)

    def sort(self, names: Sequence[str], source: str) -> list[int]:
        """-1 for a sequence to leave out. The file's name decides if no sequence's disagrees."""
        fits = {
            name: self.fitting(name)
            for name in names
            if not any(text in _plain(name) for text in self._ignored)
        }
        own = self.of_file(source)
        if len(own) == 1 and all(not fit or own[0] in fit for fit in fits.values()):
            fits = {name: own if len(fit) < 2 else fit for name, fit in fits.items()}
        for name, fit in fits.items():
            if not fit:
                self._unmatched.setdefault(name, source)
            elif len(fit) > 1:
                self._ambiguous.setdefault(name, " and ".join(self.names[i] for i in fit))
        return [(fits.get(name) or [-1])[0] for name in names]

    def raise_any(self) -> None:
        if self._unmatched:
            patterns = examples((repr(text) for own in self._patterns for text in own), 30)
            raise UserError(
                f"These sequences belong to no lineage, the first of them in "
                f"{next(iter(self._unmatched.values()))}: {examples(self._unmatched, 10)}.\n"
                f"Their names hold none of {patterns}. Correct `lineages`, or list them in "
                "`ignore_sequences`."
            )
        if self._ambiguous:
            listed = examples((f"{name} ({fit})" for name, fit in self._ambiguous.items()), 10)
            raise UserError(
                f"These sequences fit more than one lineage: {listed}.\n"
                "In `lineages`, give each a text that only its own names hold."
            )


def _plain(text: str) -> str:
    return text.casefold().replace(" ", "_")


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())


def _spaced(text: str) -> str:
    return f" {' '.join(_words(text))} "


def _folder_and_name(source: str) -> tuple[str, str]:
    *_, folder, name = ["", *re.split(r"[/!]", source)]
    return folder, name


def read_alignments(paths: list[Path], lineages: Lineages, settings: Settings, seed: int) -> Study:
    patterns = settings.lineages or {name: [name] for name in lineages.tips}
    sorter = _Sorter(patterns, settings.ignore_sequences)
    files = [_read(file, sorter, settings, seed) for file in gene_files(paths) if not is_tree(file)]
    sorter.raise_any()
    if not files:
        raise UserError(f"There is no alignment in {examples(paths, 3)}.\nGive FASTA files.")
    files = [file for file in files if not file.is_ignored]
    if not files:
        raise UserError("`ignore_sequences` leaves out every sequence.\nGive it longer texts.")
    if settings.ambiguity == "auto":
        _refuse_heterozygotes(files)
    by_locus = _by_locus(files)
    names = sorted(by_locus)
    chosen = chosen_loci(names, names, settings, seed)
    loci = (
        _join(name, by_locus[name], lineages, settings) if name in chosen else not_chosen(name)
        for name in names
    )
    return Study.of(lineages, loci, settings.genetic_code)


def chosen_loci(names: list[str], usable: list[str], settings: Settings, seed: int) -> set[str]:
    if unknown := sorted(set(settings.loci or []) - set(names)):
        raise UserError(
            f"`loci` names what the inputs do not have: {examples(unknown)}.\n"
            + suggestion(unknown[0], names)
        )
    if not settings.random_loci:
        return set(settings.loci or names)
    pool = sorted(set(settings.loci or usable))
    return {
        pool[i] for i in np.random.default_rng(seed).permutation(len(pool))[: settings.random_loci]
    }


def not_chosen(name: str) -> Locus:
    return Locus(name, None, NOT_CHOSEN, "`loci` or `random_loci` leaves it out.")


def _read(file: GeneFile, sorter: _Sorter, settings: Settings, seed: int) -> _File:
    read = _File(file.gene, file.source, frozenset(sorter.of_file(file.source)))
    try:
        if file.problem:
            raise AlignmentError("unreadable", file.problem)
        names, letters = parse_alignment(file.content)
    except AlignmentError as error:
        read.problem = error.status, f"{file.source}: {error}"
        return read
    owners = np.array(sorter.sort(names, file.source))
    letters, owners = letters[owners >= 0], owners[owners >= 0]
    read.lineages, read.is_ignored = frozenset(owners.tolist()), not len(owners)
    if np.bincount(owners, minlength=1).max() > MAX_SAMPLE:
        raise UserError(
            f"{file.source} has over {MAX_SAMPLE:,} sequences of one lineage, which is the limit.\n"
            "Take a random sample of them."
        )
    if letters.shape[1] % 3:
        read.problem = (
            "out_of_frame",
            f"{file.source} has {letters.shape[1]:,} columns, which are not whole codons.",
        )
        return read
    is_two = _TWO_BASES[letters, 0] > 0
    read.two_base_codes = int(is_two.sum())
    if settings.ambiguity == "heterozygous":
        rng = np.random.default_rng([seed, zlib.crc32(letters.tobytes())])
        letters[is_two] = _TWO_BASES[letters[is_two], rng.integers(2, size=is_two.sum())]
    _count(read, letters, owners, len(sorter.names), settings.genetic_code)
    return read


def _count(read: _File, letters: Bytes, owners: np.ndarray, n_lineages: int, code: int) -> None:
    size = letters.shape[1] // 3
    bases = BASE_OF[letters].reshape(len(letters), size, 3).astype(np.int64)
    codons = np.where((bases == NO_BASE).any(axis=2), _UNKNOWN, bases @ [16, 4, 1])
    # A stop that only gaps follow ends its sequence.
    is_known = codons != _UNKNOWN
    is_last = is_known & (np.cumsum(is_known[:, ::-1], axis=1)[:, ::-1] == 1)
    is_stop = np.append(amino_acids(code) == STOP, False)[codons]
    read.ends_in_stop = bool(2 * is_stop[:, -1].sum() >= max(is_known[:, -1].sum(), 1))
    codons[is_stop & is_last] = _UNKNOWN
    keys = (owners[:, None] * size + np.arange(size)) * (_UNKNOWN + 1) + codons
    counts = np.bincount(keys.ravel(), minlength=n_lineages * size * (_UNKNOWN + 1))
    read.counts = counts.reshape(n_lineages, size, -1)[..., :_UNKNOWN].astype(np.uint16)


def _refuse_heterozygotes(files: list[_File]) -> None:
    """Leaving out every heterozygote would remove most rare variants, and bias all estimates."""
    codes = sum(file.two_base_codes for file in files)
    minor = sum(
        int(file.counts.sum()) - int(file.counts.max(axis=2).sum())
        for file in files
        if file.counts is not None
    )
    if codes >= max(20, 0.25 * minor):
        worst = max(files, key=lambda file: file.two_base_codes)
        raise UserError(
            f"The alignments have {codes:,} of the codes R, Y, S, W, K and M, the most in "
            f"{worst.source}, beside {minor:,} copies of rarer codons.\nIf they are heterozygotes, "
            "set `ambiguity: heterozygous`; if they are doubtful calls, `ambiguity: missing`."
        )


def _own_words(files: list[_File]) -> dict[frozenset[int], set[str]]:
    """Lineages that share files are a group. Its words are in all its files, and in no other's."""
    single = [file for file in files if len(file.lineages) == 1]
    files = single if 2 * len(single) > len(files) else [file for file in files if file.lineages]
    groups: list[frozenset[int]] = []
    for lineages in {file.lineages for file in files}:
        joined = lineages.union(*(group for group in groups if group & lineages))
        groups = [*(group for group in groups if not group & lineages), joined]
    tags: dict[frozenset[int], set[str]] = {}
    for group in groups if len(groups) > 1 else ():
        own = [file for file in files if file.lineages <= group]
        others = (_words(file.name) for file in files if not file.lineages <= group)
        words = set.intersection(*(set(_words(file.name)) for file in own)).difference(*others)
        tags |= {file.lineages: words for file in own}
    return tags


def _by_locus(files: list[_File]) -> dict[str, list[_File]]:
    """Where lineages have files of their own, a locus is a file's name without their own words.
    If nothing is left, it is the folder's name."""
    tags = _own_words(files)
    every_tag = set().union(*tags.values())
    by_locus = defaultdict(list)
    for file in files:
        name = file.name
        for tag in sorted(tags.get(file.lineages, every_tag if file.problem else ())):
            name = re.sub(rf"(?i)^{tag}(?:[\W_]+|$)|[\W_]+{tag}(?![^\W_])", "", name, count=1)
        by_locus[name or _folder_and_name(file.source)[0] or "locus"].append(file)
    return by_locus


def _join(name: str, files: list[_File], lineages: Lineages, settings: Settings) -> Locus:
    for file in files:
        if file.problem:
            return Locus(name, None, *file.problem)
    sources = examples(file.source for file in files)
    if max(Counter(i for file in files for i in file.lineages).values(), default=0) > 1:
        return Locus(name, None, "duplicate_files", f"{sources} hold the same lineage. Keep one.")
    if len(held := frozenset().union(*(file.lineages for file in files))) == 1:
        reason = (
            f"{sources} holds only {lineages.tips[min(held)]}, and no other file joins it. Name "
            "the files of a locus like g1.mel.fa and g1.sim.fa."
        )
        return Locus(name, None, "one_lineage", reason)
    parts = [(file.counts, file.ends_in_stop) for file in files if file.counts is not None]
    size = min(counts.shape[1] - ends_in_stop for counts, ends_in_stop in parts)
    if any(not counts.shape[1] - stop <= size <= counts.shape[1] for counts, stop in parts) and (
        len({counts.shape[1] for counts, _ in parts}) > 1
    ):
        lengths = examples(f"{3 * counts.shape[1]:,}" for counts, _ in parts)
        return Locus(name, None, "unequal_lengths", f"{sources} have {lengths} bases. Align them.")
    counts = np.add.reduce([counts[:, :size] for counts, _ in parts], dtype=np.uint16)
    return without_stops(name, counts, lineages, settings)


def without_stops(name: str, counts: Counts, lineages: Lineages, settings: Settings) -> Locus:
    is_stop = amino_acids(settings.genetic_code) == STOP
    stops = counts[..., is_stop].sum(axis=2)
    fixed = np.count_nonzero(2 * stops > counts.sum(axis=2), axis=1)
    counts[..., is_stop] = 0
    locus = Locus(name, counts, stops=stops.sum(axis=1).tolist())
    if settings.max_stops is not None and fixed.max() > settings.max_stops:
        reason = (
            f"Most of {lineages.tips[fixed.argmax()]} has a stop at {fixed.max()} codons. Check "
            "the frame, the strand and `genetic_code`."
        )
        return locus._replace(status="out_of_frame", reason=reason)
    return locus
