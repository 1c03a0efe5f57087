"""What can be ruled out before any genotype is read: contigs, masked regions, unknown ancestors."""

from collections.abc import Collection
from pathlib import Path

import numpy as np
import pandas as pd

from adaptrace.errors import UserError, examples, suggestion
from adaptrace.genetics.codes import BASE_OF, NO_BASE, Bytes
from adaptrace.genetics.contigs import SEX_LINKED, default_kind
from adaptrace.genetics.intervals import Intervals, contigs_of
from adaptrace.population.filters import KEPT, Filter, fail
from adaptrace.population.genome import Genome
from adaptrace.population.settings import Settings
from adaptrace.population.sources import Group, uncalled_stretches


class Exclusions:
    """The filter that each coding position fails so far, and what the user should know of it."""

    def __init__(self, genome: Genome, settings: Settings) -> None:
        self.genome, self.settings = genome, settings
        self.filters = np.full(len(genome.bases), KEPT, np.uint8)
        self.contigs: dict[int, Filter] = {}
        self.sex_chromosomes: dict[int, str] = {}  # of the contigs that are counted
        self.cautions: list[str] = []

    def choose_contigs(self, transcripts: pd.DataFrame) -> None:
        genome = self.genome
        kinds = dict(sorted(zip(transcripts["number"], transcripts["contig_kind"], strict=True)))
        linked = transcripts.dropna(subset="sex_chromosome")
        letters = dict(zip(linked["number"], linked["sex_chromosome"], strict=True))
        if self.settings.contigs:
            self._keep_named(self.settings.contigs, kinds)
        elif wanted := self.settings.sex_chromosome:
            names = [genome.names[number] for number, own in letters.items() if own == wanted]
            if not names:
                raise UserError(
                    f"No contig of {genome.path} with genes is known as {wanted}; it has "
                    f"{examples(genome.names[number] for number in letters or kinds)}.\nName the "
                    f"contigs in the setting `sex_linked`, as in {{scaffold_12: {wanted}}}."
                )
            self._keep_named(names, kinds)
        else:
            self._keep_one_kind(kinds)
        self.sex_chromosomes = {n: own for n, own in letters.items() if n not in self.contigs}
        on_contig, lengths = contigs_of(genome.coding.starts), np.diff(genome.coding.offsets)
        for reason in set(self.contigs.values()):
            numbers = [number for number, own in self.contigs.items() if own == reason]
            fail(self.filters, np.repeat(np.isin(on_contig, numbers), lengths), reason)

    def _keep_named(self, names: list[str], kinds: dict[int, str]) -> None:
        for name in names:
            if self.genome.number(name) < 0:
                raise UserError(
                    f"`contigs` names '{name}', which {self.genome.path} does not have.\n"
                    + suggestion(name, self.genome.names)
                )
        chosen = set(map(self.genome.number, names))
        self.contigs = dict.fromkeys(set(kinds) - chosen, Filter.CONTIG_NOT_SELECTED)
        pooled = sorted({kind for number, kind in kinds.items() if number in chosen})
        if len(pooled) > 1:
            self.cautions.append(f"`contigs` pools different kinds of contig: {', '.join(pooled)}.")

    def _keep_one_kind(self, kinds: dict[int, str]) -> None:
        present = set(kinds.values())
        for kind in sorted(present - {default_kind(present)}):
            numbers = [number for number, own in kinds.items() if own == kind]
            self.contigs |= dict.fromkeys(numbers, Filter[kind.upper()])
            other_way = ", or set `sex_chromosome`," * (kind == SEX_LINKED)
            self.cautions.append(
                f"Left out as {kind}: {examples(self.genome.names[n] for n in numbers)}. To count "
                f"them, name them under `contigs`{other_way} in an analysis of their own."
            )

    def mask(self, path: Path | None, reason: Filter, *, keeps: bool) -> Intervals | None:
        """Apply a BED file, which lists what it `keeps` or else what it removes."""
        if path is None:
            return None
        intervals, unknown = self.genome.read_mask(path)
        fail(self.filters, self.genome.coding.covered_by(intervals) != keeps, reason)
        if unknown:
            self.cautions.append(
                f"{path.name} has contigs that the reference lacks: {examples(unknown)}."
            )
        return intervals

    def drop_uncalled(
        self, group: Group, with_genes: Collection[int], reason: Filter, mask: Intervals | None
    ) -> None:
        """Judge the sites that a variants-only VCF has no record of."""
        if group.unlisted_is_missing:
            return
        if self.settings.no_record == "auto":
            silent = uncalled_stretches(group, self.genome, with_genes, mask)
            fail(self.filters, self.genome.coding.covered_by(silent), reason)
        if mask is None:
            self.cautions.append(
                f"{group.sources[0].vcf.path.name} lists only variants and there is no callable "
                "mask, so a site without a record was taken as the reference base, even where "
                "nothing could be called."
            )

    def read_ancestor(self, paths: list[Path]) -> Bytes:
        """The ancestral base at each coding position. Doubtful ones are ruled out."""
        if paths[0].samefile(self.genome.path):
            return self.genome.bases
        letters = self.genome.read_aligned(paths)
        ancestor = BASE_OF.take(letters)
        fail(self.filters, ancestor == NO_BASE, Filter.NO_ANCESTOR)
        if self.settings.ancestor_lower_case == "low_confidence":
            fail(self.filters, letters >= ord("a"), Filter.LOW_CONFIDENCE_ANCESTOR)
        return ancestor
