"""Carry positions and intervals from one genome to another along a chain's ungapped blocks."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numba import njit

from adaptrace.array_types import Indices, Mask
from adaptrace.errors import UserError, examples
from adaptrace.genetics.contigs import Assembly
from adaptrace.genetics.intervals import Intervals, Keys, contigs_of, keys, overlaps, positions_of

UNMAPPED = -1


class Lifted(NamedTuple):
    """The parts of some intervals that have a counterpart, in the destination's coordinates."""

    rows: Indices  # the interval that each part comes from
    starts: Keys
    ends: Keys
    is_reversed: Mask


@dataclass(frozen=True)
class Chain:
    """Blocks, sorted by their start in the source. All starts are keys on the forward strand."""

    path: Path
    source: Assembly
    destination: Assembly
    starts: Keys
    lengths: Keys
    targets: Keys
    is_reversed: Mask

    def with_blocks(self, starts: Keys, lengths: Keys, targets: Keys, is_reversed: Mask) -> Self:
        order = np.argsort(starts, kind="stable")
        order = order[lengths[order] > 0]
        return replace(
            self,
            starts=starts[order],
            lengths=lengths[order],
            targets=targets[order],
            is_reversed=is_reversed[order],
        )

    def inverse(self) -> Self:
        turned = replace(self, source=self.destination, destination=self.source)
        return turned.with_blocks(self.targets, self.lengths, self.starts, self.is_reversed)

    def lift_intervals(self, starts: Keys, ends: Keys) -> Lifted:
        """Every counterpart, however many a base has."""
        return self._cut(starts, ends)[0]

    def _cut(self, starts: Keys, ends: Keys) -> tuple[Lifted, Keys]:
        """Also gives each part's start in the source."""
        block_ends = self.starts + self.lengths
        rows, blocks = overlaps(starts, ends, self.starts, block_ends)
        low = np.maximum(starts[rows], self.starts[blocks])
        high = np.minimum(ends[rows], block_ends[blocks])
        is_reversed = self.is_reversed[blocks]
        offsets = np.where(is_reversed, block_ends[blocks] - high, low - self.starts[blocks])
        targets = self.targets[blocks] + offsets
        return Lifted(rows, targets, targets + high - low, is_reversed), low

    def _outside(self, holes: Intervals) -> Self:
        parts, starts = self._cut(*holes.complement())
        return self.with_blocks(starts, parts.ends - parts.starts, parts.starts, parts.is_reversed)

    def one_to_one(self, contigs: Iterable[str]) -> Self:
        """The blocks from these contigs, less any base that two of them share on either side.

        Other contigs do not compete, so an alternative haplotype that the data do not use takes
        nothing from its chromosome.
        """
        own = np.isin(contigs_of(self.starts), self.source.numbers(contigs))
        chain = self.with_blocks(
            self.starts[own], self.lengths[own], self.targets[own], self.is_reversed[own]
        )
        split, merged = (
            Intervals.shared(starts, starts + chain.lengths)
            for starts in (chain.starts, chain.targets)
        )
        return chain._outside(split).inverse()._outside(merged).inverse()

    def lift(self, places: Keys) -> tuple[Keys, Mask]:
        """Each place's counterpart or UNMAPPED, and whether it is on the other strand.

        The chain must be one to one.
        """
        lifted, is_reversed = np.empty(places.shape, np.int64), np.empty(places.shape, bool)
        blocks = self.starts, self.lengths, self.targets, self.is_reversed
        _lift(*blocks, places.ravel(), lifted.ravel(), is_reversed.ravel())
        return lifted, is_reversed

    @cached_property
    def aligned(self) -> Intervals:
        """The bases of the source that have any counterpart."""
        return Intervals.merged(self.starts, self.starts + self.lengths)

    def onto(self, genome: Assembly) -> Self:
        """With the destination's contigs numbered as in `genome`, less those that it lacks."""
        numbers = genome.numbers(self.destination.lengths)[contigs_of(self.targets)]
        targets, lengths = keys(numbers, positions_of(self.targets)), self.lengths * (numbers >= 0)
        chain = replace(self, destination=genome)
        return chain.with_blocks(self.starts, lengths, targets, self.is_reversed)

    def require_destination(self, genome: Assembly) -> None:
        """Stop unless the chain leads to this genome."""
        fits, clashes = self.destination.compare(genome)
        if fits and not clashes:
            return
        backwards, backward_clashes = self.source.compare(genome)
        if backwards and not backward_clashes:
            raise UserError(
                f"{self.path} runs in the wrong direction: it leads from the genome of "
                f"{genome.path}, not to it.\n{self._sides(genome, clashes)}\n"
                "Give the opposite chain: hg19ToPanTro4 leads from hg19 to panTro4."
            )
        cause = "their contigs differ in length" if clashes else "they share no contig"
        raise UserError(
            f"{self.path} leads to another assembly than that of {genome.path}: {cause}.\n"
            f"{self._sides(genome, clashes)}\nGive the chain to that assembly. If only the names "
            "differ, pair them in `contig_aliases`."
        )

    def _sides(self, genome: Assembly, first: list[str]) -> str:
        sides = {
            "the chain's source": self.source,
            "the chain's destination": self.destination,
            genome.path.name: genome,
        }
        return "\n".join(
            f"  {label}: {examples(side.described(first), 3)}" for label, side in sides.items()
        )


@njit(cache=True)
def _lift(
    starts: Keys,
    lengths: Keys,
    targets: Keys,
    backwards: Mask,
    places: Keys,
    lifted: Keys,
    is_reversed: Mask,
) -> None:
    """starts, lengths, targets, backwards: (blocks,), sorted and disjoint. The rest: (n,)."""
    block, last = -1, len(starts) - 1
    for i, place in enumerate(places):
        # Neighbours mostly share a block, which spares the search.
        if (block >= 0 and place < starts[block]) or (block < last and place >= starts[block + 1]):
            block = int(np.searchsorted(starts, place, side="right")) - 1
        if block < 0 or place - starts[block] >= lengths[block]:
            lifted[i], is_reversed[i] = UNMAPPED, False
        else:
            offset = place - starts[block]
            is_reversed[i] = backwards[block]
            lifted[i] = targets[block] + (
                lengths[block] - 1 - offset if backwards[block] else offset
            )
