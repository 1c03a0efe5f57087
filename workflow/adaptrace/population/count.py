"""Count one chunk: its genes' totals, their spectra, and what each filter removed."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from adaptrace.array_types import Indices, Mask
from adaptrace.formats.sites import COUNT_COLUMNS
from adaptrace.genetics.codes import Bytes
from adaptrace.genetics.intervals import Keys
from adaptrace.population.calls import Calls, Heterozygous, read_calls
from adaptrace.population.classify import (
    DIVERGENT,
    POLYMORPHIC,
    RARE,
    Positions,
    classify,
)
from adaptrace.population.codons import Codons, read_codons
from adaptrace.population.filters import KEPT, Filter
from adaptrace.population.plan import Chunk, Plan
from adaptrace.population.settings import Settings
from adaptrace.population.site_table import site_table

SPECTRUM_BINS = 20
_DEGENERACY_FILTER = np.where(np.isin(range(256), [0, 4]), KEPT, Filter.OTHER_DEGENERACY).astype(
    np.uint8
)
ALL_SITE_COLUMNS = ["dn_all", "pn_all", "ds_all", "ps_all"]


@dataclass(frozen=True)
class Counted:
    """A chunk's share of each result table."""

    genes: pd.DataFrame  # indexed by the row in `Plan.genes`
    spectra: pd.DataFrame
    ledger: Keys  # (filters, 4): bases removed; the 0-fold, 4-fold and variable ones among them
    slots: dict[int, int]
    thinly_called: int  # changes at which under half of the alleles are called
    heterozygous: Heterozygous


def count_chunk(plan: Plan, chunk: Chunk, settings: Settings) -> tuple[pa.RecordBatch, Counted]:
    codons = read_codons(chunk, settings)
    calls = read_calls(plan, chunk, plan.population, settings, settings.min_call_rate)
    outgroup = read_calls(plan, chunk, plan.outgroup, settings, 0.0) if plan.outgroup else None
    positions = classify(chunk, calls, outgroup, settings)

    # Changes are counted at sites of any degeneracy too, so that filter comes after them.
    filters = np.minimum(codons.filters, positions.filters.take(codons.position))
    changed = np.flatnonzero(positions.state.take(codons.position))
    changes = _changes(codons, positions, calls, changed[filters[changed] == KEPT])
    np.minimum(filters, _DEGENERACY_FILTER.take(codons.degeneracy), out=filters)
    kept = np.flatnonzero(filters == KEPT)
    is_variable = positions.state >= POLYMORPHIC
    is_variable[calls.failed_variants] = True
    variable = np.flatnonzero(is_variable.take(codons.position))
    n_called = changes["n_called"][changes["state"] != RARE]
    counted = Counted(
        _gene_counts(codons, filters == KEPT, changes),
        _spectra(changes),
        _ledger(codons, filters, variable),
        calls.slots,
        int(n_called.between(1, (max(calls.slots.values(), default=0) - 1) // 2).sum()),
        calls.heterozygous,
    )
    return site_table(plan, chunk, codons, positions, calls, kept), counted


def _changes(codons: Codons, positions: Positions, calls: Calls, bases: Indices) -> pd.DataFrame:
    """A row for each of these bases, all of which are divergent or variable."""
    where = codons.position[bases]
    state = positions.state[where]
    first, second = positions.ancestral[where], positions.derived[where]
    snps = np.flatnonzero(state != DIVERGENT)
    first[snps] = calls.allele[where[snps]]
    second[snps] = calls.minor[np.searchsorted(calls.variable, where[snps])]
    owner = codons.owner[bases // codons.width]
    return pd.DataFrame(
        {
            "transcript": owner,
            "gene": codons.transcripts["gene"].to_numpy()[owner],
            "degeneracy": codons.degeneracy[bases],
            "state": state,
            "nonsynonymous": codons.changes_protein(bases, first, second),
            "n_derived": positions.n_derived[where],
            "n_called": calls.n_called[where],
        }
    )


def _gene_counts(codons: Codons, is_kept: Mask, changes: pd.DataFrame) -> pd.DataFrame:
    transcripts = codons.transcripts
    edges = codons.width * np.searchsorted(codons.owner, np.arange(len(transcripts) + 1))
    owner, degeneracy, state, nonsynonymous = (
        changes[name].to_numpy() for name in ("transcript", "degeneracy", "state", "nonsynonymous")
    )

    def changed(where: Mask) -> list[Keys]:
        return [
            np.bincount(owner[where & (state == kind)], minlength=len(transcripts))
            for kind in (DIVERGENT, POLYMORPHIC)
        ]

    counts = []
    for fold in (0, 4):
        sites = np.flatnonzero(is_kept & (codons.degeneracy == fold))
        counts += [np.diff(np.searchsorted(sites, edges)), *changed(degeneracy == fold)]
    counts += changed(nonsynonymous) + changed(~nonsynonymous)
    by_transcript = pd.DataFrame(dict(zip(COUNT_COLUMNS + ALL_SITE_COLUMNS, counts, strict=True)))
    longest = transcripts[transcripts["is_longest"]].set_index("gene")
    described = longest[["gene_length", "gc_content", "internal_stops", "skipped"]]
    return by_transcript.groupby(transcripts["gene"]).sum().join(described, how="left")


def _spectra(changes: pd.DataFrame) -> pd.DataFrame:
    snps = changes[(changes["n_derived"] > 0) & changes["degeneracy"].isin([0, 4])]
    bins = -(-SPECTRUM_BINS * snps["n_derived"] // snps["n_called"])
    return (
        snps.assign(frequency=bins / SPECTRUM_BINS)
        .groupby(["gene", "degeneracy", "frequency"])
        .size()
        .reset_index(name="snps")
    )


def _ledger(codons: Codons, filters: Bytes, variable: Indices) -> Keys:
    dropped = np.flatnonzero(filters != KEPT)
    reasons, degeneracy = filters[dropped], codons.degeneracy[dropped]
    parts = (reasons, reasons[degeneracy == 0], reasons[degeneracy == 4], filters[variable])
    ledger = np.column_stack(
        [np.bincount(part, minlength=KEPT + 1)[: len(Filter)] for part in parts]
    )
    ledger[Filter.INCOMPLETE_CODON, 0] += codons.leftover
    return ledger
