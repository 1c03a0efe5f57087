"""The alleles that a group of samples shows at each coding position of a chunk."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from adaptrace.array_types import Indices
from adaptrace.errors import UserError
from adaptrace.genetics.codes import BASES, NO_BASE, Bytes
from adaptrace.genetics.intervals import Intervals, contigs_of, keys, positions_of
from adaptrace.population import kernels
from adaptrace.population.filters import KEPT, Filter, fail
from adaptrace.population.genome import mismatch_error
from adaptrace.population.kernels import Counts, Records, Tally, Text
from adaptrace.population.plan import Chunk, Plan
from adaptrace.population.settings import Settings
from adaptrace.population.sources import Group, Source

# Reading through a gap this short is cheaper than seeking past it.
_REGION_GAP = 2_000
# Genotypes pass through a temporary file, which this keeps to a few hundred megabytes.
_CALLS_PER_QUERY = 50_000_000
_BASES_PER_VARIANT = 20

Heterozygous = Counter[tuple[str, bool]]  # calls on sex chromosomes, by sample and if it is haploid


class Calls(NamedTuple):
    allele: Bytes  # (positions,): the commonest base
    filters: Bytes  # (positions,)
    n_called: Counts  # (positions,): 0 where there is no record
    variable: Indices  # (SNPs,): the positions with more than one base
    minor: Bytes  # (SNPs,): the second commonest base
    n_minor: Counts  # (SNPs,)
    unchanged: Indices  # positions that count as unchanged, whatever their alleles
    failed_variants: Indices  # positions where a record that failed FILTER has a change
    slots: dict[int, int]  # by contig, the most alleles that a record has room for
    heterozygous: Heterozygous


def read_calls(
    plan: Plan, chunk: Chunk, group: Group, settings: Settings, min_call_rate: float
) -> Calls:
    size = len(chunk.reference)
    tally = Tally(
        np.zeros((size, NO_BASE + 1), np.int32),
        np.zeros(size, np.int32),
        np.zeros(size, np.float32),
        np.zeros(size, np.uint8),
    )
    slots: Counter[int] = Counter()
    heterozygous = Heterozygous()
    for source in group.sources:
        for batch, intervals in record_batches(chunk, source, heterozygous):
            if group is plan.population and min_call_rate == 0:
                _require_reference_calls(source, batch)
            slots |= Counter(_add_batch(plan, chunk, source, batch, intervals, settings, tally))

    noted = np.flatnonzero(tally.flags)
    flags, called = tally.flags[noted], tally.called[noted]
    copies = tally.alternates[noted]
    reference = np.minimum(chunk.reference[noted], NO_BASE - 1)
    copies[np.arange(len(noted)), reference] += np.maximum(called - copies.sum(axis=1), 0)
    copies = copies[:, :NO_BASE]
    tally.called[noted] = copies.sum(axis=1)
    n_bases = np.count_nonzero(copies, axis=1)
    is_complex = (flags & kernels.COMPLEX > 0) | (
        (n_bases > 2) & (settings.complex_sites == "invariant")
    )

    filters = np.full(size, Filter.NOT_CALLED if group.unlisted_is_missing else KEPT, np.uint8)
    filters[noted] = KEPT
    for where, reason in (
        (flags & kernels.MISMATCH > 0, Filter.REFERENCE_MISMATCH),
        (flags & kernels.FAILED > 0, Filter.FAILED_FILTER),
        (flags & kernels.DELETED > 0, Filter.INDEL),
        ((n_bases == 0) & ~is_complex, Filter.NOT_CALLED),
        ((tally.call_rate[noted] < np.float32(min_call_rate)) & ~is_complex, Filter.LOW_CALL_RATE),
        ((n_bases > 2) & ~is_complex, Filter.MULTIALLELIC),
    ):
        fail(filters, noted[where], reason)

    allele = chunk.reference.copy()
    allele[noted] = np.where(n_bases > 0, copies.argmax(axis=1), allele[noted])
    is_variable = (n_bases > 1) & ~is_complex
    variable, others = noted[is_variable], copies[is_variable]
    others[np.arange(len(variable)), allele[variable]] = 0
    minor = others.argmax(axis=1).astype(np.uint8)
    return Calls(
        allele,
        filters,
        tally.called,
        variable,
        minor,
        others.max(axis=1),
        noted[is_complex],
        noted[flags & kernels.FAILED_VARIANT > 0],
        slots,
        heterozygous,
    )


def _text(column: pa.StringArray) -> Text:
    _, offsets, letters = column.buffers()
    return Text(np.frombuffer(offsets, np.int32, len(column) + 1), np.frombuffer(letters, np.uint8))


def record_batches(
    chunk: Chunk, source: Source, heterozygous: Heterozygous | None = None
) -> Iterator[tuple[pa.RecordBatch, Indices]]:
    """The records on the chunk's genes, each batch with the coding intervals that it is for.

    A sample with one copy of a sex chromosome has haploid calls there, whatever the VCF writes.
    """
    starts, ends = chunk.coding
    # Contigs that the user did not ask for are never read, so a fault on them stops nothing.
    unwanted = [Filter.CONTIG_NOT_SELECTED, Filter.SEX_LINKED, Filter.ORGANELLE]
    is_wanted = ~np.isin(chunk.filters[chunk.coding.offsets[:-1]], unwanted)
    wanted = np.flatnonzero(is_wanted & np.isin(contigs_of(starts), list(source.contigs)))
    if not len(wanted):
        return
    bases_read = np.minimum(np.diff(ends[wanted], prepend=0), (ends - starts)[wanted] + _REGION_GAP)
    calls = np.cumsum(bases_read) * len(source.samples)
    query = calls // (
        _CALLS_PER_QUERY * (1 if source.vcf.lists_invariant_sites else _BASES_PER_VARIANT)
    )
    for intervals in np.split(wanted, np.flatnonzero(np.diff(query)) + 1):
        first, last = Intervals.merged(starts[intervals], ends[intervals], _REGION_GAP)
        names = [source.contigs[number] for number in contigs_of(first)]
        regions = zip(names, positions_of(first), positions_of(last), strict=True)
        for batch in source.vcf.query(regions, source.samples):
            if source.is_haploid:
                batch = _with_haploids(batch, source, heterozygous)
            yield batch, intervals


def _with_haploids(
    batch: pa.RecordBatch, source: Source, heterozygous: Heterozygous | None
) -> pa.RecordBatch:
    mixed = np.zeros(len(source.samples), np.int64)
    text = kernels.to_haploid(_text(batch["calls"]), np.array(source.is_haploid), mixed)
    if heterozygous is not None:
        samples = zip(source.samples, source.is_haploid, strict=True)
        heterozygous.update(dict(zip(samples, mixed.tolist(), strict=True)))
    calls = pa.StringArray.from_buffers(len(batch), *map(pa.py_buffer, text))
    return batch.set_column(batch.schema.get_field_index("calls"), "calls", calls)


def _require_reference_calls(source: Source, batch: pa.RecordBatch) -> None:
    """Merging one-sample VCFs leaves ./. for 0/0, and every SNP would pass for a substitution."""
    calls = batch["calls"][:200]
    if len(calls) < 50 or len(source.samples) < 3:
        return
    if pc.any(pc.match_substring_regex(calls, r"(^|,)0([/|]0)*[:,]")).as_py():
        return
    if pc.mean(pc.match_substring_regex(calls, r"(^|,)\.")).as_py() > 0.2:
        raise UserError(
            f"{source.vcf.path} has missing genotypes but no reference ones, from "
            f"{batch['contig'][0]}:{batch['start'][0].as_py() + 1} on. Merging one-sample VCFs "
            "does that, and SNPs would be counted as substitutions.\nCall the samples jointly, "
            "or merge with `bcftools merge -0`. If the genotypes really are missing, set "
            "`min_call_rate`."
        )


def _add_batch(
    plan: Plan,
    chunk: Chunk,
    source: Source,
    batch: pa.RecordBatch,
    intervals: Indices,
    settings: Settings,
    tally: Tally,
) -> dict[int, int]:
    """Add records to the tally. Returns the most allele slots that a record has on each contig."""
    number_of = {name: number for number, name in source.contigs.items()}
    named = [number_of[name] for name in batch["contig"].dictionary.to_pylist()]
    which = batch["contig"].indices.to_numpy()
    passed = pc.is_in(batch["filter"], pa.array(["PASS", "."])).to_numpy(zero_copy_only=False)
    records = Records(
        keys(np.array(named)[which], batch["start"].to_numpy()),
        keys(np.array(named)[which], batch["end"].to_numpy()),
        passed | (settings.failed_filter == "keep"),
        *(_text(batch[column]) for column in ("ref", "alt", "calls")),
    )
    starts, ends, offsets = (edges[intervals] for edges in (*chunk.coding, chunk.coding.offsets))
    as_listed = settings.complex_sites == "invariant"
    slots, wrong = kernels.add_records(
        tally, records, starts, ends, offsets, chunk.reference, settings.min_depth, as_listed
    )
    for row in batch.filter(slots == kernels.BAD_ALLELE)[:1].to_pylist():
        raise UserError(
            f"{source.vcf.path}, {row['contig']}:{row['start'] + 1}: a genotype names an allele "
            f"that ALT ({row['alt']}) does not have.\nRepair or remove the record."
        )
    if settings.reference_mismatch == "stop" and (wrong >= 0).any():
        mismatches = [
            (row["contig"], row["start"] + 1, row["ref"], BASES[chunk.reference[place]])
            for row, place in zip(
                batch.filter(wrong >= 0).to_pylist(), wrong[wrong >= 0], strict=True
            )
        ]
        raise mismatch_error(source.vcf.path, plan.reference, mismatches)
    most = np.zeros(len(named), np.int32)
    np.maximum.at(most, which, slots)
    return dict(zip(named, most.tolist(), strict=True))
