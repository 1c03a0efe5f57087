"""The way from the coordinates of a feature's file to those of the sites."""

from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from adaptrace.features.joins import Join
from adaptrace.features.settings import FeatureSource
from adaptrace.formats.chains import read_chain
from adaptrace.formats.sites import SiteColumns
from adaptrace.genetics.contigs import Aliases, Assembly
from adaptrace.genetics.intervals import Keys, contigs_of, keys
from adaptrace.genetics.lifts import Lifted


class Coordinates:
    """It checks each block of the file against the assembly, and counts the bases that are lost."""

    def __init__(
        self, source: FeatureSource, sites: SiteColumns, contigs: Callable[[], Iterable[str]]
    ) -> None:
        """`contigs` gives the names in the file. It is only called if there is a chain."""
        assert source.path is not None
        self.path, self.aliases = source.path, Aliases(source.contig_aliases, loosely=True)
        self.genome = self.assembly = Assembly(sites.path, sites.contigs, self.aliases)
        self.role, self._whole, self._unique = "the genome of", None, None
        self._reach: dict[str, int] = {}
        self._counts = np.zeros(3, np.int64)
        if source.chain:
            self._whole = read_chain(source.chain, self.aliases)
            self._whole.require_destination(self.genome)
            self.assembly, self.role = self._whole.source, "the source of the chain"
            self._unique = self._whole.one_to_one(contigs()).onto(self.genome)

    def require_same(self, path: Path, lengths: dict[str, int]) -> None:
        self.assembly.require_same(Assembly(path, lengths, self.aliases), self.role)

    def places_in_file(self, places: Keys) -> Keys:
        """Where sites are in the file's genome, or UNMAPPED."""
        return self._unique.inverse().lift(places)[0] if self._unique else places

    def keyed(self, contig: str, starts: Keys, ends: Keys) -> tuple[Keys, Keys]:
        """A block of the file, as keys of its own genome. An unknown contig is left empty."""
        # A made-up map may end far beyond its contig, but no real interval starts there.
        self._reach[contig] = max(self._reach.get(contig, 0), int(starts.max(initial=0)) + 1)
        self._counts[0] += (ends - starts).sum()
        if (number := self.assembly.number(contig)) < 0:
            self._counts[1] += (ends - starts).sum()
            return np.zeros_like(starts), np.zeros_like(ends)
        return keys(number, starts), keys(number, np.minimum(ends, self.assembly.sizes[number]))

    def lifted(self, contig: str, starts: Keys, ends: Keys) -> Lifted:
        """A block of the file, in the sites' genome."""
        starts, ends = self.keyed(contig, starts, ends)
        if not (self._whole and self._unique):
            rows = np.flatnonzero(ends > starts)
            return Lifted(rows, starts[rows], ends[rows], np.zeros(len(rows), bool))
        parts, aligned = self._unique.lift_intervals(starts, ends), self._whole.aligned
        n_aligned = (aligned.rank(ends) - aligned.rank(starts)).sum()
        n_lifted = (parts.ends - parts.starts).sum()
        self._counts[1:] += (ends - starts).sum() - n_aligned, n_aligned - n_lifted
        return parts

    def absent_contigs(self, places: Keys) -> list[str]:
        """The contigs of some places in the file's genome that no block was on."""
        numbers = np.setdiff1d(contigs_of(places[places >= 0]), self.assembly.numbers(self._reach))
        names = list(self.assembly.lengths)
        return [names[number] for number in numbers]

    def finish(self) -> Join:
        """Stop if the blocks were not of this assembly."""
        self.assembly.require_within(self.path, self._reach, self.role)
        listed, unmatched, ambiguous = self._counts.tolist()
        return Join("bases", listed, unmatched, ambiguous)
