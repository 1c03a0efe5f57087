"""The ancestor as the base on which all outgroup genomes agree."""

import logging
from typing import NamedTuple

import numpy as np

from adaptrace.array_types import Mask
from adaptrace.errors import UserError, examples
from adaptrace.genetics.codes import NO_BASE, Bytes
from adaptrace.genetics.intervals import contigs_of
from adaptrace.population.filters import ADVICE, KEPT, Filter, fail
from adaptrace.population.genome import Genome
from adaptrace.population.homologues import MULTIPLE, Homologues, read_homologues
from adaptrace.population.maf_homologues import read_maf_homologues
from adaptrace.population.settings import Inputs, Settings

MIN_POLARISED_SHARE = 0.1
MAX_DIFFERENCE = 0.35  # unrelated sequences differ at three bases in four

log = logging.getLogger(__name__)


class Consensus(NamedTuple):
    ancestor: Bytes
    findings: list[str]
    cautions: list[str]


def read_consensus(inputs: Inputs, settings: Settings, genome: Genome, filters: Bytes) -> Consensus:
    """Sites without an ancestor are marked in `filters`."""
    log.info("Reading the outgroups")
    cautions: list[str] = []
    if inputs.maf:
        outgroups = read_maf_homologues(inputs.maf, genome, settings, cautions)
    else:
        pairs = zip(inputs.outgroup_genomes or [], inputs.outgroup_alignments or [], strict=True)
        outgroups = [read_homologues(*pair, genome, cautions) for pair in pairs]
    is_open, ancestor = filters == KEPT, outgroups[0].bases
    findings = [_describe(outgroup, genome, is_open, cautions) for outgroup in outgroups]
    for outgroup in outgroups:
        fail(filters, outgroup.bases == NO_BASE, Filter.UNALIGNED)
        fail(filters, outgroup.bases == MULTIPLE, Filter.MULTIPLY_ALIGNED)
        fail(filters, outgroup.bases != ancestor, Filter.OUTGROUPS_DISAGREE)
    left, before = np.count_nonzero(filters == KEPT), np.count_nonzero(is_open)
    if left < MIN_POLARISED_SHARE * before:
        worst = Filter(int(np.bincount(filters[is_open])[:KEPT].argmax()))
        raise UserError(
            f"The outgroups give an ancestor to only {left:,} of {before:,} coding bases of "
            f"{genome.path}.\n"
            + "".join(f"  {line}\n" for line in findings + cautions)
            + ADVICE[worst]
        )
    if len(outgroups) == 1:
        cautions.append(
            "With one outgroup, divergence covers its lineage too, and some SNPs are polarised "
            "wrongly. A second one cures both."
        )
    return Consensus(np.minimum(ancestor, NO_BASE), findings, cautions)


def _describe(outgroup: Homologues, genome: Genome, is_open: Mask, cautions: list[str]) -> str:
    """How well one outgroup covers the coding bases that are still in play."""
    is_single = is_open & (np.maximum(outgroup.bases, genome.bases) < NO_BASE)
    total, single, multiple, different = (
        int(np.count_nonzero(where))
        for where in (
            is_open,
            is_single,
            is_open & (outgroup.bases == MULTIPLE),
            is_single & (outgroup.bases != genome.bases),
        )
    )
    if different > MAX_DIFFERENCE * single + 10:
        raise UserError(
            f"{outgroup.origin} differs from {genome.path} at {different:,} of {single:,} aligned "
            "coding bases.\nEither the alignment was made from other versions of the genomes, or "
            "this outgroup is too distant to show the ancestor."
        )
    if single > 10_000 and not different:
        cautions.append(f"{outgroup.name} equals the reference. Check that it is another species.")
    contigs, firsts = np.unique(contigs_of(genome.coding.starts), return_index=True)
    wanted, reached = (
        np.logical_or.reduceat(where, genome.coding.offsets[firsts])
        for where in (is_open, outgroup.bases != NO_BASE)
    )
    if missed := [genome.names[number] for number in contigs[wanted & ~reached]]:
        cautions.append(
            f"{outgroup.name} is aligned to no gene on {len(missed):,} of {wanted.sum():,} "
            f"contigs: {examples(missed)}."
        )
    return (
        f"Outgroup {outgroup.name}: {single / max(total, 1):.1%} of coding bases are aligned once "
        f"and {multiple / max(total, 1):.1%} more often; {different / max(single, 1):.2%} differ."
    )
