"""Sets of half-open intervals on one axis that holds all contigs.

A key is `contig number << 40 | 0-based position`, so one sorted array covers any number of contigs.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from adaptrace.array_types import Indices, Mask

Keys = NDArray[np.int64]

POSITION_BITS = 40
MAX_POSITION = (1 << POSITION_BITS) - 1


def keys(contigs: Keys | int, positions: Keys | int) -> Keys:
    return (np.asarray(contigs, np.int64) << POSITION_BITS) + positions


def contigs_of(places: Keys) -> Keys:
    return places >> POSITION_BITS


def positions_of(places: Keys) -> Keys:
    return places & MAX_POSITION


def ranges(firsts: Keys, lengths: Keys, steps: Keys | int = 1) -> Keys:
    """The concatenation of first, first + step, ... with each length. Steps are 1 or -1."""
    firsts, steps, lengths = (
        part[lengths > 0] for part in np.broadcast_arrays(firsts, steps, lengths)
    )
    jumps = np.repeat(steps, lengths)
    lasts = firsts + steps * (lengths - 1)
    jumps[np.cumsum(lengths) - lengths] = firsts - np.concatenate([[0], lasts[:-1]])[: len(firsts)]
    return np.cumsum(jumps, out=jumps)


def overlaps(
    starts: Keys, ends: Keys, other_starts: Keys, other_ends: Keys
) -> tuple[Indices, Indices]:
    """The rows of every pair of intervals that share a base. The others are sorted by start."""
    firsts = np.searchsorted(np.maximum.accumulate(other_ends), starts, side="right")
    counts = np.maximum(np.searchsorted(other_starts, ends) - firsts, 0) * (ends > starts)
    rows, others = np.repeat(np.arange(len(starts)), counts), ranges(firsts, counts)
    is_real = other_ends[others] > starts[rows]
    return rows[is_real], others[is_real]


def window_starts(places: Keys, size: int) -> Keys:
    """Windows do not overlap, and each contig's first starts at 0."""
    return places - positions_of(places) % size


def split_at_windows(starts: Keys, ends: Keys, size: int) -> tuple[Indices, Keys, Keys]:
    """Parts that each lie in one window: the row that they come from, their starts and ends."""
    firsts = window_starts(starts, size)
    counts = -((firsts - ends) // size) * (ends > starts)
    rows = np.repeat(np.arange(len(starts)), counts)
    edges = firsts[rows] + size * ranges(np.zeros_like(counts), counts)
    return rows, np.maximum(edges, starts[rows]), np.minimum(edges + size, ends[rows])


class Intervals(NamedTuple):
    """Sorted and disjoint. Laid end to end, they number their positions from 0."""

    starts: Keys
    ends: Keys

    @classmethod
    def merged(cls, starts: Keys, ends: Keys, gap: int = 0) -> "Intervals":
        """The union of any intervals, with holes up to `gap` long filled."""
        order = np.argsort(starts, kind="stable")
        starts, reach = starts[order], np.maximum.accumulate(ends[order])
        opens = np.ones(len(starts), bool)
        opens[1:] = starts[1:] > reach[:-1] + gap
        return cls(starts[opens], reach[np.roll(opens, -1)])

    @classmethod
    def shared(cls, starts: Keys, ends: Keys) -> "Intervals":
        """The positions that two or more of these intervals hold."""
        order = np.argsort(starts, kind="stable")
        starts, ends = starts[order], ends[order]
        starts, ends = starts[1:], np.minimum(ends[1:], np.maximum.accumulate(ends)[:-1])
        return cls.merged(starts[ends > starts], ends[ends > starts])

    def complement(self) -> "Intervals":
        return Intervals(np.append(0, self.ends), np.append(self.starts, np.iinfo(np.int64).max))

    def holds(self, places: Keys) -> Mask:
        later = np.searchsorted(self.ends, places, side="right")
        return np.append(self.starts, np.iinfo(np.int64).max)[later] <= places

    @property
    def offsets(self) -> Keys:
        """(n + 1,): the number of each interval's first position, then the total length."""
        return np.concatenate([[0], np.cumsum(self.ends - self.starts)])

    def positions(self) -> Keys:
        return ranges(self.starts, self.ends - self.starts)

    def rank(self, places: Keys) -> Keys:
        """How many covered positions lie before each place: a covered place's own number."""
        later = np.searchsorted(self.ends, places, side="right")
        within = places - np.append(self.starts, np.iinfo(np.int64).max)[later]
        ranks: Keys = self.offsets[later] + np.maximum(within, 0)
        return ranks

    def covered_by(self, other: "Intervals") -> Mask:
        """For each of these positions, whether `other` holds it."""
        edges = self.rank(np.column_stack([other.starts, other.ends]).ravel())
        lengths = np.diff(edges, prepend=0, append=self.offsets[-1])
        return np.repeat(np.arange(len(lengths)) % 2 == 1, lengths)
