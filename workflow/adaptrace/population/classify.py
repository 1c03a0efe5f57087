"""Compare the samples' alleles with the ancestor at each coding position."""

from typing import NamedTuple

import numpy as np

from adaptrace.genetics.codes import NO_BASE, Bytes
from adaptrace.population.calls import Calls
from adaptrace.population.filters import KEPT, Filter, fail
from adaptrace.population.kernels import Counts
from adaptrace.population.plan import Chunk
from adaptrace.population.settings import Settings

UNCHANGED, DIVERGENT, POLYMORPHIC, RARE = range(4)


class Positions(NamedTuple):
    """All arrays have one entry per coding position."""

    state: Bytes
    filters: Bytes
    ancestral: Bytes  # without an ancestor, the major allele
    derived: Bytes  # NO_BASE where nothing has changed
    n_derived: Counts  # at SNPs that can be polarised, else 0


def classify(chunk: Chunk, calls: Calls, outgroup: Calls | None, settings: Settings) -> Positions:
    filters = np.minimum(chunk.filters, calls.filters)
    ancestor, unchanged = chunk.ancestor, calls.unchanged
    if outgroup:
        fail(filters, outgroup.variable, Filter.OUTGROUP_POLYMORPHIC)
        # In a joint VCF a bad record fails both groups, and its own filter says more.
        is_unknown = (outgroup.filters != KEPT) & (outgroup.filters != Filter.MULTIALLELIC.value)
        is_bad = np.isin(calls.filters, [Filter.FAILED_FILTER, Filter.REFERENCE_MISMATCH])
        fail(filters, is_unknown & ~is_bad, Filter.NO_ANCESTOR)
        ancestor, unchanged = outgroup.allele, np.concatenate([unchanged, outgroup.unchanged])

    ancestral = calls.allele if ancestor is None else ancestor
    by_reference = settings.divergence == "reference" and ancestor is not None
    fixed = chunk.reference if by_reference else calls.allele
    state = (fixed != ancestral).view(np.uint8)
    derived = np.full(len(state), NO_BASE, np.uint8)
    derived[state == DIVERGENT] = fixed[state == DIVERGENT]

    snps = calls.variable
    major, n_called = calls.allele[snps], calls.n_called[snps]
    cases = [ancestral[snps] == major, ancestral[snps] == calls.minor]
    derived[snps] = np.select(cases, [calls.minor, major], NO_BASE)
    n_derived = np.zeros(len(state), np.int32)
    n_derived[snps] = np.select(cases, [calls.n_minor, n_called - calls.n_minor], 0)
    is_common = n_derived[snps] / n_called >= settings.min_derived_frequency
    state[snps] = np.where(is_common, POLYMORPHIC, RARE)
    if settings.min_derived_frequency > 0:
        fail(filters, snps[derived[snps] == NO_BASE], Filter.UNPOLARISED)
    state[unchanged] = UNCHANGED
    if settings.changes == "gc_conservative":
        state[ancestral + derived != 3] = UNCHANGED  # only a base and its complement add up to 3
    return Positions(state, filters, ancestral, derived, n_derived)
