"""Tally the alleles that VCF records show at each coding position."""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from adaptrace.array_types import Mask
from adaptrace.genetics.codes import BASE_OF, NO_BASE, Bytes
from adaptrace.genetics.intervals import Keys

Counts = NDArray[np.int32]

# What a position's `flags` can say.
SPANNED, LISTED, FAILED, FAILED_VARIANT, DELETED, MISMATCH, COMPLEX = (1 << bit for bit in range(7))
_COMMA, _COLON, _DOT, _ZERO, _SLASH, _BAR, _STAR, _ANGLE = b",:.0/|*<"
_SAME_LENGTH, _INDEL, _NO_SEQUENCE, _STRUCTURAL = range(4)
BAD_ALLELE = -2

_kernel = njit(cache=True)


class Text(NamedTuple):
    """Strings laid end to end: string i is letters[offsets[i]:offsets[i + 1]]."""

    offsets: Counts
    letters: Bytes


class Records(NamedTuple):
    starts: Keys
    ends: Keys
    passed: Mask
    ref: Text
    alt: Text
    calls: Text


class Tally(NamedTuple):
    """For each coding position of a chunk."""

    alternates: Counts  # (positions, 5): copies of each base but the reference's, and of no base
    called: Counts  # copies of any allele
    call_rate: NDArray[np.float32]
    flags: Bytes


@_kernel
def _count_calls(calls: Bytes, min_depth: int, copies: Counts) -> tuple[float, int]:
    """Add up alleles from text like '0/1:12,./.:0,'. `copies` has one entry per allele.

    Returns the share of the samples that is called, a half-called sample counting half, and the
    number of allele slots; or BAD_ALLELE slots if a genotype names an allele that is not there.
    """
    i = samples = slots = 0
    called = 0.0
    while i < calls.size:
        end = i
        while calls[end] != _COMMA and calls[end] != _COLON:
            end += 1
        following, depth = end, min_depth
        if calls[end] == _COLON:
            following += 1
            depth = 0 if calls[following] != _DOT else min_depth
            while calls[following] != _COMMA:
                depth = (
                    depth * 10 + max(calls[following] - _ZERO, 0)
                    if calls[following] != _DOT
                    else depth
                )
                following += 1
        ploidy = known = 0
        while i < end:
            if calls[i] == _SLASH or calls[i] == _BAR:
                i += 1
            ploidy += 1
            if calls[i] == _DOT:
                i += 1
                continue
            allele = 0
            while i < end and calls[i] != _SLASH and calls[i] != _BAR:
                allele = allele * 10 + calls[i] - _ZERO
                i += 1
            if not 0 <= allele < copies.size:
                return 0.0, BAD_ALLELE
            if depth >= min_depth:
                copies[allele] += 1
                known += 1
        called += 1.0 if known == ploidy else known / ploidy
        samples += 1
        slots += ploidy
        i = following + 1
    return called / max(samples, 1), slots


@_kernel
def to_haploid(calls: Text, is_haploid: Mask, heterozygous: Keys) -> Text:
    """Calls in which a haploid sample's 1/1 or ./1 has become 1, and its 0/1 missing.

    is_haploid, heterozygous: (samples,). The latter gains each sample's heterozygous calls.
    """
    text = calls.letters
    offsets, letters = np.zeros_like(calls.offsets), np.empty_like(text)
    filled = 0
    for record in range(len(offsets) - 1):
        i = calls.offsets[record]
        for sample in range(len(is_haploid)):
            start, first, last, is_mixed = i, i, i, False  # the first known allele is first:last
            while text[i] != _COMMA and text[i] != _COLON:
                end = i
                while text[end] not in (_COMMA, _COLON, _SLASH, _BAR):
                    end += 1
                if text[i] != _DOT and first == last:
                    first, last = i, end
                elif text[i] != _DOT:
                    is_mixed |= end - i != last - first
                    for k in range(min(end - i, last - first)):
                        is_mixed |= text[i + k] != text[first + k]
                i = end + (text[end] in (_SLASH, _BAR))
            heterozygous[sample] += is_mixed
            if not is_haploid[sample]:
                first, last = start, i
            elif is_mixed or first == last:
                letters[filled], first = _DOT, last
                filled += 1
            for k in range(first, last):
                letters[filled] = text[k]
                filled += 1
            while text[i] != _COMMA:  # the depth
                letters[filled] = text[i]
                filled, i = filled + 1, i + 1
            letters[filled] = _COMMA
            filled, i = filled + 1, i + 1
        offsets[record + 1] = filled
    return Text(offsets, letters[:filled])


@_kernel
def _kind(allele: Bytes, ref_length: int) -> int:
    if allele[0] == _ANGLE:  # <*>, <X> and <NON_REF> stand for any allele; the rest are SVs
        return _NO_SEQUENCE if allele.size in (3, 9) else _STRUCTURAL
    if allele.size == 1 and (allele[0] == _STAR or allele[0] == _DOT):
        return _NO_SEQUENCE
    for letter in allele:
        if not (65 <= letter <= 90 or 97 <= letter <= 122):
            return _STRUCTURAL
    return _SAME_LENGTH if allele.size == ref_length else _INDEL


@_kernel
def _replaced(ref: Bytes, allele: Bytes) -> tuple[int, int]:
    """The stretch of REF that an indel removes: none for an insertion, never the anchor base."""
    shortest, head, tail = min(ref.size, allele.size), 0, 0
    while head < shortest and BASE_OF[ref[head]] == BASE_OF[allele[head]]:
        head += 1
    while head + tail < shortest and BASE_OF[ref[-1 - tail]] == BASE_OF[allele[-1 - tail]]:
        tail += 1
    return head, ref.size - tail


@_kernel
def _note_base(
    tally: Tally,
    place: int,
    offset: int,
    ref: Bytes,
    alt: Bytes,
    alleles: Counts,
    copies: Counts,
    call_rate: float,
    passed: bool,
    seen: Counts,
) -> None:
    """What one record says of one position. alleles: (ALTs, 3), each one's start, end and kind."""
    seen[:] = 0
    called, lists_change, has_indel, in_indel = copies[0], False, False, False
    for number in range(len(alleles)):
        start, end, kind = alleles[number]
        carriers = copies[number + 1]
        if kind == _SAME_LENGTH and offset < ref.size:
            base = BASE_OF[alt[start + offset]]
            if base != NO_BASE:
                called += carriers
                if base != BASE_OF[ref[offset]]:
                    seen[base] += carriers
                    lists_change = True
        elif kind == _INDEL:
            first, last = _replaced(ref, alt[start:end])
            has_indel = True
            called += carriers
            if first <= offset < last:
                in_indel = True
                if carriers > 0 and passed:
                    tally.flags[place] |= DELETED
    if not passed:
        if lists_change or in_indel or not has_indel:
            tally.flags[place] |= FAILED | (FAILED_VARIANT if seen.any() else 0)
        return
    # Split records write each other's carriers as REF, so those of a lone * must be kept too.
    if lists_change or (alt.size == 1 and alt[0] == _STAR):
        lists_change, seen[NO_BASE], called = True, copies.sum() - called, copies.sum()
    # A record that lists a change here knows the position better than one that only spans it.
    was_listed = tally.flags[place] & LISTED != 0
    if lists_change and not was_listed:
        tally.called[place], tally.call_rate[place] = called, call_rate
    elif lists_change == was_listed:
        tally.called[place] = max(tally.called[place], called)
        tally.call_rate[place] = max(tally.call_rate[place], call_rate)
    tally.flags[place] |= SPANNED | (LISTED if lists_change else 0)
    for base in range(NO_BASE + 1):
        tally.alternates[place, base] += seen[base]


@_kernel
def _string(text: Text, index: int) -> Bytes:
    return text.letters[text.offsets[index] : text.offsets[index + 1]]


@_kernel
def _is_repeat(records: Records, record: int) -> bool:
    """Whether the same alleles stood at the same position before, as after joining files."""
    earlier = record - 1
    while earlier >= 0 and records.starts[earlier] == records.starts[record]:
        same_ref = np.array_equal(_string(records.ref, earlier), _string(records.ref, record))
        if same_ref and np.array_equal(_string(records.alt, earlier), _string(records.alt, record)):
            return True
        earlier -= 1
    return False


@_kernel
def add_records(
    tally: Tally,
    records: Records,
    starts: Keys,
    ends: Keys,
    offsets: Keys,
    reference: Bytes,
    min_depth: int,
    as_listed: bool,
) -> tuple[Counts, Keys]:
    """Add records to the tally of the coding intervals (starts, ends, offsets).

    With `as_listed`, a record that is not a biallelic SNP only marks its first position COMPLEX.
    Returns each record's allele slots, and the first position at which its REF is wrong, or -1.
    """
    n_records = records.starts.size
    slots, wrong = np.zeros(n_records, np.int32), np.full(n_records, -1)
    room = np.max(records.alt.offsets[1:] - records.alt.offsets[:-1]) + 1
    all_alleles, all_copies = np.empty((room, 3), np.int32), np.empty(room + 1, np.int32)
    seen = np.empty(NO_BASE + 1, np.int32)
    for record in range(n_records):
        start, end = records.starts[record], records.ends[record]
        interval = np.searchsorted(ends, start, side="right")
        if interval == ends.size or starts[interval] >= end or _is_repeat(records, record):
            continue
        ref, alt = _string(records.ref, record), _string(records.alt, record)
        n_alleles = first = n_structural = n_sequences = 0
        for i in range(alt.size + 1):
            if i == alt.size or alt[i] == _COMMA:
                kind = _kind(alt[first:i], ref.size) if i > first else _NO_SEQUENCE
                all_alleles[n_alleles, 0], all_alleles[n_alleles, 1] = first, i
                all_alleles[n_alleles, 2] = kind
                n_structural += kind == _STRUCTURAL
                n_sequences += kind <= _INDEL
                n_alleles, first = n_alleles + 1, i + 1
        if n_structural > 0 and n_sequences == 0:
            continue
        alleles, copies = all_alleles[:n_alleles], all_copies[: n_alleles + 1]
        copies[:] = 0
        call_rate, slots[record] = _count_calls(_string(records.calls, record), min_depth, copies)
        is_complex = as_listed and (ref.size > 1 or alt.size > 1)
        while interval < ends.size and starts[interval] < end:
            for key in range(max(start, starts[interval]), min(end, ends[interval])):
                place, offset = offsets[interval] + key - starts[interval], key - start
                base = BASE_OF[ref[offset]] if offset < ref.size else NO_BASE
                if base != reference[place] and max(base, reference[place]) != NO_BASE:
                    tally.flags[place] |= MISMATCH
                    wrong[record] = place if wrong[record] < 0 else wrong[record]
                elif not is_complex:
                    _note_base(
                        tally,
                        place,
                        offset,
                        ref,
                        alt,
                        alleles,
                        copies,
                        call_rate,
                        records.passed[record],
                        seen,
                    )
                elif offset == 0:
                    tally.flags[place] |= COMPLEX
            interval += 1
    return slots, wrong
