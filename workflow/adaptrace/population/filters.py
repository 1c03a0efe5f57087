"""Every reason for which a coding base is not counted."""

from enum import IntEnum, auto

import numpy as np
from numpy.typing import NDArray

from adaptrace.array_types import Indices, Mask

KEPT = 255


class Filter(IntEnum):
    """A site is booked under the first filter that it fails, so a lower value wins."""

    GENE_SKIPPED = 0
    INCOMPLETE_CODON = auto()
    NOT_LIFTED = auto()
    AMBIGUOUS_LIFT = auto()
    AMBIGUOUS_REFERENCE = auto()
    STOP_CODON = auto()
    OVERLAP_CONFLICT = auto()
    OVERLAP_DUPLICATE = auto()
    DEGENERACY_CHANGED = auto()
    OTHER_DEGENERACY = auto()
    CONTIG_NOT_SELECTED = auto()
    SEX_LINKED = auto()
    ORGANELLE = auto()
    NOT_CALLABLE = auto()
    EXCLUDED = auto()
    OUTSIDE_VCF = auto()
    NO_ANCESTOR = auto()
    LOW_CONFIDENCE_ANCESTOR = auto()
    UNALIGNED = auto()
    MULTIPLY_ALIGNED = auto()
    OUTGROUPS_DISAGREE = auto()
    OUTGROUP_POLYMORPHIC = auto()
    REFERENCE_MISMATCH = auto()
    FAILED_FILTER = auto()
    INDEL = auto()
    NOT_CALLED = auto()
    LOW_CALL_RATE = auto()
    MULTIALLELIC = auto()
    UNPOLARISED = auto()

    @property
    def label(self) -> str:
        return self.name.lower()


def fail(filters: NDArray[np.uint8], where: Mask | Indices, reason: Filter) -> None:
    filters[where] = np.minimum(filters[where], reason.value)


# What to look at when a filter takes most of the sites.
ADVICE = {
    Filter.GENE_SKIPPED: "See the status column of genes.tsv.",
    Filter.NOT_LIFTED: "Check that the chain starts from the assembly that the genes are on.",
    Filter.AMBIGUOUS_LIFT: "Give a reciprocal-best chain, or genes without alternative contigs.",
    Filter.DEGENERACY_CHANGED: "Check the genes' assembly, and `genetic_code`.",
    Filter.AMBIGUOUS_REFERENCE: "Give a reference that is not hard-masked.",
    Filter.NOT_CALLABLE: "Check that `callable` lists the regions to keep, on this assembly.",
    Filter.EXCLUDED: "Check that `exclude` lists the regions to leave out.",
    Filter.OUTSIDE_VCF: "The VCF covers only part of the genome: check that it is not truncated. "
    "If the rest was called and has no variant, set `no_record: reference`.",
    Filter.NO_ANCESTOR: "Check that the ancestor or outgroup covers these contigs.",
    Filter.LOW_CONFIDENCE_ANCESTOR: "If lower case in `ancestor` only marks repeats, set "
    "`ancestor_lower_case: soft_masking`.",
    Filter.UNALIGNED: "A site needs every outgroup. Leave out one that aligns poorly, or name the "
    "aligned contigs under `contigs`.",
    Filter.MULTIPLY_ALIGNED: "Check that no alignment is given twice, and that each genome holds "
    "one haplotype.",
    Filter.OUTGROUPS_DISAGREE: "Leave out the most distant outgroup.",
    Filter.FAILED_FILTER: "Check the VCF's FILTER column, or set `failed_filter: keep`.",
    Filter.NOT_CALLED: "If the VCF lists only variant sites, set `no_record: reference`.",
    Filter.LOW_CALL_RATE: "Lower `min_call_rate`.",
}
