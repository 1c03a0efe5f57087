"""An outgroup's base at each coding position, from its genome and a pairwise alignment."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from adaptrace.errors import MismatchError, UserError, examples
from adaptrace.formats.fasta import FastaReader, read_fasta
from adaptrace.formats.paf import read_alignment
from adaptrace.genetics.codes import BASE_OF, NO_BASE, Bytes
from adaptrace.genetics.contigs import Assembly
from adaptrace.genetics.intervals import Keys, contigs_of, positions_of, ranges
from adaptrace.genetics.lifts import Chain
from adaptrace.population.genome import Genome

MULTIPLE = NO_BASE + 1
# From a letter to its base, and to that of the other strand.
BASE_ON_STRAND = np.stack([BASE_OF, np.where(BASE_OF == NO_BASE, NO_BASE, 3 - BASE_OF)])


class Homologues(NamedTuple):
    name: str
    origin: str  # the files, for messages
    bases: Bytes  # a base, NO_BASE where none is aligned, or MULTIPLE


def read_homologues(
    fasta: Path,
    alignment: Path,
    genome: Genome,
    cautions: list[str],
    read: FastaReader = read_fasta,
) -> Homologues:
    chain = _from_reference(read_alignment(alignment, genome.aliases), genome, cautions)
    single = chain.one_to_one(genome.names)
    bases = np.full(len(genome.bases), NO_BASE, np.uint8)
    bases[genome.coding.covered_by(chain.aligned)] = MULTIPLE
    theirs = single.lift_intervals(*genome.coding)
    ours = genome.coding.rank(single.inverse().lift_intervals(theirs.starts, theirs.ends).starts)
    sizes = theirs.ends - theirs.starts
    bases[ranges(ours, sizes)] = NO_BASE

    outgroup, lengths = chain.destination, {}
    parts_on = pd.DataFrame({"contig": contigs_of(theirs.starts)}).groupby("contig").indices
    for name, _, letters in read(fasta):
        if name in lengths:
            raise UserError(f"{fasta} has two sequences named {name}.\nKeep one, and align again.")
        lengths[name], number = len(letters), outgroup.number(name)
        if (rows := parts_on.get(number)) is not None and len(letters) == outgroup.sizes[number]:
            is_reversed = theirs.is_reversed[rows]
            firsts = positions_of(np.where(is_reversed, theirs.ends[rows] - 1, theirs.starts[rows]))
            found = letters.take(ranges(firsts, sizes[rows], np.where(is_reversed, -1, 1)))
            strands = np.repeat(is_reversed.view(np.uint8), sizes[rows])
            bases[ranges(ours[rows], sizes[rows])] = BASE_ON_STRAND[strands, found]
    given = Assembly(fasta, lengths, genome.aliases)
    cautions += check_assembly(outgroup, _aligned_bases(chain.inverse()), given, is_whole=True)
    return Homologues(fasta.name, f"{fasta} with {alignment}", bases)


def _aligned_bases(chain: Chain) -> Keys:
    """On each contig of the source."""
    sums = np.bincount(contigs_of(chain.starts), chain.lengths, len(chain.source.lengths))
    return sums.astype(np.int64)


def fitting(aligned: Assembly, given: Assembly) -> np.ndarray:
    """Whether `given` has each contig of an alignment, with the same length."""
    return np.asarray(np.append(given.sizes, -1)[given.numbers(aligned.lengths)] == aligned.sizes)


def _from_reference(chain: Chain, genome: Genome, cautions: list[str]) -> Chain:
    """The reference may be on either side. Contigs of another length than its own are dropped."""
    reference = genome.assembly

    def likeness(side: Assembly) -> tuple[int, int]:
        named = reference.numbers(side.lengths) >= 0
        return side.sizes[fitting(side, reference)].sum(), named.sum()

    if likeness(chain.destination) > likeness(chain.source):
        chain = chain.inverse()
    cautions += check_assembly(chain.source, _aligned_bases(chain), reference, is_whole=False)
    lengths = chain.lengths * fitting(chain.source, reference)[contigs_of(chain.starts)]
    chain = chain.with_blocks(chain.starts, lengths, chain.targets, chain.is_reversed)
    return chain.inverse().onto(reference).inverse()


def check_assembly(aligned: Assembly, bases: Keys, given: Assembly, *, is_whole: bool) -> list[str]:
    """Count the contigs of an alignment that do not fit a FASTA, and stop if they hold most of it.

    `bases` are the aligned ones on each contig. A reference need not be whole: it may have been cut
    down to the contigs of interest.
    """
    numbers, fits = given.numbers(aligned.lengths), fitting(aligned, given)
    names = np.array(list(aligned.lengths))
    clashes = [
        f"{names[i]} ({aligned.sizes[i]:,} bases, not {given.sizes[numbers[i]]:,})"
        for i in np.flatnonzero(~fits & (numbers >= 0))
    ]
    problems = [
        f"{len(found):,} of {len(names):,} aligned contigs {what}: {examples(found, 3)}"
        for found, what in (
            (clashes, f"have another length than in {given.path.name}"),
            (list(names[numbers < 0]), f"are not in {given.path.name}"),
        )
        if found
    ]
    if 2 * bases[fits].sum() <= bases[(numbers >= 0) | is_whole].sum():
        order = " List each outgroup's genome and alignment in the same order." * is_whole
        raise MismatchError(
            f"{aligned.path} was made against another assembly than {given.path}.\n"
            + "".join(f"  {problem}\n" for problem in problems)
            + f"  {given.path.name} has {examples(given.described(), 3)}\nAlign these very files."
            f"{order} If only the names differ, pair them in `contig_aliases`."
        )
    return [f"In {aligned.path.name}, {problem}. They were left out." for problem in problems]
