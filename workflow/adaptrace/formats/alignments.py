"""Nucleotide alignments, in a format that is told from the content."""

import io
import re
from collections import Counter
from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from adaptrace.errors import UserError
from adaptrace.formats.names import composed

Status = Literal[
    "unreadable", "empty_file", "unequal_lengths", "duplicate_names", "not_nucleotides"
]

_PLAIN = dict(zip("ACGTRYSWKMBDHVNX-?.U~!*", "ACGTRYSWKMBDHVNX-?.T-NN", strict=True))
# From a letter of either case to its plain form, or to 0 if it is not allowed.
_TRANSLATION = bytes(ord(_PLAIN.get(chr(byte).upper(), "\0")) for byte in range(256))
_COUNT_LINE = re.compile(r"([1-9][0-9]{0,8})\s+([0-9]{1,9})([\sCGIMPS]*)", re.IGNORECASE)
_OTHER_FORMATS = {"#NEXUS": "nexus", "CLUSTAL": "clustal", "# STOCKHOLM": "stockholm"}
_SEVERAL = "The file holds several alignments{}. Give each gene a file of its own."


class Alignment(NamedTuple):
    names: list[str]
    letters: NDArray[np.uint8]  # (sequences, bases): upper-case IUPAC codes, X, - and ?


class AlignmentError(UserError):
    """The message is one line, and leaves it to the caller to name the file."""

    def __init__(self, status: Status, message: str) -> None:
        super().__init__(message)
        self.status = status

    def __reduce__(self) -> tuple[type["AlignmentError"], tuple[Status, str]]:
        return type(self), (self.status, str(self))


class _Line(NamedTuple):
    number: int
    text: str
    letters: str  # without spaces and position numbers


class _Record(NamedTuple):
    name: str
    line: int  # 0 if not known
    letters: str

    def __str__(self) -> str:
        return f"{self.name[:80]!r}" + (f" (line {self.line})" if self.line else "")


_NameRule = Callable[[str], tuple[str, str]]  # splits a line into the name and the rest
_Reading = tuple[list[_Record], list[_Line]]  # the sequences, and the lines left over


def parse_alignment(content: bytes) -> Alignment:
    try:
        text = composed(content.decode("utf-8-sig"))
    except UnicodeError:
        raise AlignmentError(
            "unreadable", "The file is not UTF-8 text. Save it as plain text in UTF-8."
        ) from None
    lines = [line.strip() for line in text.splitlines()]
    for place, line in enumerate(lines):
        if line.startswith(">"):
            return _checked(_fasta(lines, place))
        if counts := _COUNT_LINE.fullmatch(line):
            return _phylip(lines, place, int(counts[1]), int(counts[2]), counts[3].upper())
        for opening, kind in _OTHER_FORMATS.items():
            if line.upper().startswith(opening) and ">" not in (t[:1] for t in lines[place:]):
                return _checked(_through_biopython(text.splitlines()[place:], kind))
    if not any(lines):
        raise AlignmentError("empty_file", "The file is empty.")
    raise AlignmentError(
        "unreadable",
        f"The file starts with {text.strip()[:30]!r} and has no line of '>' and a name, nor one "
        "with the numbers of sequences and bases. Save it as FASTA or PHYLIP.",
    )


def _plain(letters: str) -> bytes:
    return letters.encode().translate(_TRANSLATION)


def _checked(records: list[_Record]) -> Alignment:
    if not any(record.letters for record in records):
        raise AlignmentError("empty_file", "The file has names but no bases.")
    seen: dict[str, _Record] = {}
    for record in records:
        if not record.name:
            raise AlignmentError("unreadable", f"The sequence {record} has no name. Give it one.")
        if (first := seen.setdefault(record.name, record)) is not record:
            raise AlignmentError(
                "duplicate_names",
                f"The sequences {first} and {record} have the same name. Remove or rename one.",
            )
    plain = _plain("".join(record.letters for record in records))
    if 0 in plain:
        raise _not_nucleotides(records)
    if len({len(record.letters) for record in records}) > 1:
        usual = Counter(len(record.letters) for record in records).most_common(1)[0][0]
        odd = next(record for record in records if len(record.letters) != usual)
        other = next(record for record in records if len(record.letters) == usual)
        raise AlignmentError(
            "unequal_lengths",
            f"The sequence {odd} has {len(odd.letters):,} bases but {other} has {usual:,}. "
            "Align the sequences by codon first.",
        )
    letters = np.frombuffer(bytearray(plain), np.uint8).reshape(len(records), -1)
    if b"." in plain:
        dots = letters == ord(".")
        letters = np.where(
            dots, ord("-") if _dots_are_gaps(letters) else letters[0], letters
        ).astype(np.uint8)
    return Alignment([record.name for record in records], letters)


def _dots_are_gaps(letters: NDArray[np.uint8]) -> bool:
    """PAML's dots repeat the first sequence, so they would also stand for the codons that do."""
    codons = letters[:, : letters.shape[1] // 3 * 3].reshape(len(letters), -1, 3)
    spelt = np.isin(codons[1:], list(b"ACGT")).all(axis=2)
    repeats = spelt & (codons[1:] == codons[0]).all(axis=2)
    n_dots = np.count_nonzero(letters == ord("."))
    return bool(
        (letters[0] == ord(".")).any() or repeats.sum() > max(0.2 * spelt.sum(), n_dots / 30)
    )


def _not_nucleotides(records: list[_Record]) -> AlignmentError:
    record = next(record for record in records if 0 in _plain(record.letters))
    place = _plain(record.letters).index(0)  # all before it is ASCII, so bytes are characters
    letters = re.sub("[^A-WYZ]", "", "".join(record.letters for record in records).upper())
    is_protein = 2 * sum(map(letters.count, "ACGTUN")) < len(letters)
    advice = (
        "The alignment looks like protein: give the coding DNA, aligned by codon."
        if is_protein
        else "Use only A, C, G, T, IUPAC codes, '-' and '?'."
    )
    return AlignmentError(
        "not_nucleotides",
        f"The sequence {record} has {record.letters[place]!r} at position {place + 1:,}. {advice}",
    )


def _ends_in_bases(text: str, length: int = 12) -> bool:
    """Tells sequence from prose, and from a rule of dashes."""
    end = _letters(text)[-length:].upper()
    return len(end) >= 3 and not end.strip("ACGTUN-.?") and bool(end.strip("-.?"))


def _letters(text: str) -> str:
    return "".join(word for word in text.split() if not word.isdigit())


def _fasta(lines: list[str], first: int) -> list[_Record]:
    for number, line in enumerate(lines[:first], 1):
        if not line.startswith((";", "#")) and _ends_in_bases(line):
            raise AlignmentError(
                "unreadable", f"Line {number} has bases before any name. Add a '>' line above it."
            )
    found: list[tuple[str, int, list[str]]] = []
    for number, line in enumerate(lines[first:], first + 1):
        if not line or line[0] in ";#":
            continue
        if line[0] == ">":
            found.append((line[1:].strip(), number, parts := []))
        else:
            parts.append(line)
    return [_Record(name, line, "".join("".join(parts).split())) for name, line, parts in found]


def _through_biopython(lines: list[str], kind: str) -> list[_Record]:
    from Bio import AlignIO  # noqa: PLC0415

    text = "\n".join(line.rstrip() for line in lines).lstrip() + "\n"
    try:
        alignments = list(AlignIO.parse(io.StringIO(text), kind))
        records = [_Record(str(row.id), 0, str(row.seq)) for row in alignments[0]]
    except Exception as error:  # its parsers raise errors of many kinds
        cause = " ".join(str(error).split())[:100] or "its layout is broken"
        raise AlignmentError(
            "unreadable", f"The file cannot be read as {kind.upper()} ({cause}). Save it as FASTA."
        ) from None
    if len(alignments) > 1 or len(re.findall(r"(?im)^\s*matrix\b", text)) > 1:
        raise AlignmentError("unreadable", _SEVERAL.format(""))
    # Biopython hides a repeated NEXUS name behind this suffix.
    return [row._replace(name=re.sub(r"\.copy\d*$", "", row.name)) for row in records]


def _name_before(separator: str) -> _NameRule:
    def split(text: str) -> tuple[str, str]:
        name, *rest = re.split(separator, text, maxsplit=1)
        return name.removeprefix(">").strip(), "".join(rest)

    return split


# PAML's rule, relaxed PHYLIP's and strict PHYLIP's.
_NAME_RULES: list[_NameRule] = [
    _name_before(r"\s\s|\t"),
    _name_before(r"\s"),
    lambda text: (text[:10].strip(), text[10:]),
]


def _phylip(texts: list[str], header: int, count: int, length: int, options: str) -> Alignment:
    """The dialects cannot be told apart by sight, so each is tried against the count line."""
    if "P" in options:
        raise AlignmentError(
            "unreadable", f"Line {header + 1} declares site patterns (P). Give the full alignment."
        )
    body = enumerate(texts[header + 1 :], header + 2)
    lines = [_Line(number, text, _letters(text)) for number, text in body if text]
    if "G" in options and lines and re.fullmatch(r"[Gg]\s*\d[\d\s]*", lines[0].text):
        lines = lines[1:]
        while lines and not lines[0].letters:  # the partition of each site
            lines = lines[1:]
    if not lines or not length:
        raise AlignmentError("empty_file", "The file has a count line but no bases.")
    layouts = [_interleaved, _sequential] if "I" in options else [_sequential, _interleaved]
    read: list[Alignment] = []
    failures: list[tuple[tuple[int, int], AlignmentError]] = []
    for layout in layouts:
        for rule in _NAME_RULES:
            records, rest = layout(lines, count, length, rule)
            try:
                _check_counts(records, rest, count, length, rule)
                read.append(_checked(records))
                break
            except AlignmentError as error:
                failures.append((_plausibility(records, length), error))
    if not read:
        raise max(failures, key=lambda failure: failure[0])[1]
    first, last = read[0], read[-1]
    agree = first.names == last.names and np.array_equal(first.letters, last.letters)
    if not agree and not {"I", "S"} & set(options):
        raise AlignmentError(
            "unreadable",
            f"The file could be sequential or interleaved. Add S or I to line {header + 1}.",
        )
    return first


def _sequential(lines: list[_Line], count: int, length: int, rule: _NameRule) -> _Reading:
    records: list[_Record] = []
    place = 0
    while len(records) < count and place < len(lines):
        name, rest = rule(lines[place].text)
        number, parts = lines[place].number, [_letters(rest)]
        place, found = place + 1, len(parts[0])
        while place < len(lines) and found < length:
            parts.append(lines[place].letters)
            place, found = place + 1, found + len(parts[-1])
        if place < len(lines) and lines[place].text == str(length) and not name.isdigit():
            place += 1  # a closing position number
        if found != length:  # a short sequence has run on into the next name
            end = next((i for i, part in enumerate(parts) if i and 0 in _plain(part)), None)
            return [*records, _Record(name, number, "".join(parts[:end]))], lines[place:]
        records.append(_Record(name, number, "".join(parts)))
    return records, lines[place:]


def _interleaved(lines: list[_Line], count: int, length: int, rule: _NameRule) -> _Reading:
    heads = [rule(line.text) for line in lines[:count]]
    rows = [_letters(rest) for _, rest in heads]
    place = count
    while max(map(len, rows)) < length and place < len(lines):
        if not lines[place].letters:
            place += 1
            continue
        block = [line.text for line in lines[place : place + count]]
        if all(rule(text)[0] == name for text, (name, _) in zip(block, heads, strict=False)):
            block = [rule(text)[1] for text in block]  # some programs repeat the names
        for row, text in enumerate(block):
            rows[row] += _letters(text)
        place += count
    named = zip(heads, lines, rows, strict=False)
    return [_Record(name, line.number, row) for (name, _), line, row in named], lines[place:]


def _plausibility(records: list[_Record], length: int) -> tuple[int, int]:
    """Ranks failed readings, so that the message is about the file's own dialect."""
    plain = _plain("".join(record.letters for record in records))
    return sum(len(row.letters) == length for row in records), len(plain) - 50 * plain.count(0)


def _check_counts(
    records: list[_Record], rest: list[_Line], count: int, length: int, rule: _NameRule
) -> None:
    advice = "Correct the count line or the sequences."
    for record in records:
        if len(record.letters) != length:
            raise AlignmentError(
                "unequal_lengths",
                f"The sequence {record} has {len(record.letters):,} bases but the count line "
                f"says {length:,}. {advice}",
            )
    if len(records) < count:
        raise AlignmentError(
            "unreadable",
            f"The file ends after {len(records):,} of the {count:,} sequences that its count line "
            f"declares. {advice}",
        )
    for place, line in enumerate(rest):
        counts = _COUNT_LINE.fullmatch(line.text)
        if counts and _opens_with_sequence(rest[place + 1 :], int(counts[1]), int(counts[2]), rule):
            raise AlignmentError(
                "unreadable", _SEVERAL.format(f", the second from line {line.number}")
            )
    if _opens_with_sequence(rest, 1, length, rule):
        raise AlignmentError(
            "unreadable",
            f"The data go on at line {rest[0].number}, past the {count:,} sequences of {length:,} "
            f"bases that the count line declares. {advice}",
        )


def _opens_with_sequence(lines: list[_Line], count: int, length: int, rule: _NameRule) -> bool:
    """Whether lines after the data are more data, and not notes."""
    if any(_ends_in_bases(line.text, min(length, 12)) for line in lines[: count + 1]):
        return True
    records, _ = _sequential(lines, 1, length, rule)
    return any(len(row.letters) == length and 0 not in _plain(row.letters) for row in records)
