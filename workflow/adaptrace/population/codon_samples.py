"""Count whole codons along each gene's longest CDS, in the population and in its outgroup."""

import logging
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from adaptrace.array_types import Mask
from adaptrace.errors import UserError
from adaptrace.formats.codon_counts import OUTGROUP, POPULATION, write_codon_counts
from adaptrace.genetics.codes import NO_BASE, PLACE_VALUES, with_base
from adaptrace.genetics.intervals import contigs_of, ranges
from adaptrace.population.calls import read_calls
from adaptrace.population.codons import Codons, read_codons
from adaptrace.population.filters import KEPT, Filter
from adaptrace.population.haplotypes import count_triplets, heterozygotes, read_genotypes
from adaptrace.population.plan import Chunk, Plan, make_plan
from adaptrace.population.settings import Inputs, Settings
from adaptrace.population.sources import Group

_OF_THE_OUTGROUP = [Filter.NO_ANCESTOR, Filter.LOW_CONFIDENCE_ANCESTOR]
_OF_THE_GENE = [Filter.AMBIGUOUS_REFERENCE, Filter.OVERLAP_CONFLICT, Filter.OVERLAP_DUPLICATE]
_SNPS_FOR_INBREEDING = 100  # in each region

# (n, 3): the codon's number in the chunk, a forward triplet, its copies
Entries = NDArray[np.int64]
Heterozygotes = tuple[float, float]  # seen, and expected

log = logging.getLogger(__name__)


def write_codons(inputs: Inputs, settings: Settings, path: Path | str) -> None:
    settings = settings.model_copy(update={"isoforms": "longest", "complex_sites": "drop"})
    with tempfile.TemporaryDirectory() as folder:
        plan, chunks = make_plan(inputs, settings, Path(folder))
        if chunks[0].width == 1:
            raise UserError(
                f"{inputs.gene_file} lists sites, but codon counts need whole genes.\n"
                "Give `annotation` in its place."
            )
        write_codon_counts(path, _rows(plan, chunks, settings))


def _rows(plan: Plan, chunks: list[Chunk], settings: Settings) -> Iterator[list[dict[str, object]]]:
    genes = plan.genes
    skipped = genes.loc[genes["status"] != "ok", ["gene", "status"]]
    yield skipped.assign(group=POPULATION).to_dict("records")
    for number, chunk in enumerate(chunks, 1):
        log.info("Counting the codons of region %d of %d", number, len(chunks))
        codons = read_codons(chunk, settings)
        is_usable = np.isin(codons.filters, _OF_THE_GENE).reshape(-1, 3).sum(axis=1) == 0
        is_kept = chunk.filters == KEPT
        is_open = is_kept | np.isin(chunk.filters, _OF_THE_OUTGROUP)
        groups = {POPULATION: _sampled(plan, chunk, codons, plan.population, is_open, settings)}
        if plan.outgroup:
            groups[OUTGROUP] = _sampled(plan, chunk, codons, plan.outgroup, is_kept, settings)
        elif chunk.ancestor is not None:
            bases = np.where(is_kept, chunk.ancestor, NO_BASE)[codons.position].reshape(-1, 3)
            known = np.flatnonzero((bases < NO_BASE).all(axis=1))
            entries = np.c_[known, bases[known] @ PLACE_VALUES, np.ones_like(known)]
            groups[OUTGROUP] = entries, (0, 0)
        for group, (entries, (seen, expected)) in groups.items():
            rows = list(_by_gene(genes, codons, group, entries[is_usable[entries[:, 0]]]))
            shares = {"heterozygotes": seen, "expected_heterozygotes": expected}
            yield [row | {key: total / len(rows) for key, total in shares.items()} for row in rows]


def _sampled(
    plan: Plan,
    chunk: Chunk,
    codons: Codons,
    group: Group,
    is_open: Mask,
    settings: Settings,
) -> tuple[Entries, Heterozygotes]:
    calls = read_calls(
        plan, chunk, group, settings, settings.min_call_rate * (group is plan.population)
    )
    where, (starts, ends) = codons.position.reshape(-1, 3), chunk.coding
    is_multiple = calls.filters == Filter.MULTIALLELIC
    is_open = is_open & ((calls.filters == KEPT) | is_multiple) & (calls.allele < NO_BASE)
    is_known = is_open[where].all(axis=1)

    # A base without a record is the reference's in every sample.
    fewest = max([*calls.slots.values(), *(len(source.samples) for source in group.sources)])
    slots = np.full(len(plan.contigs), fewest)
    slots[list(calls.slots)] = list(calls.slots.values())
    sizes = np.where(
        calls.n_called > 0, calls.n_called, slots[contigs_of(ranges(starts, ends - starts))]
    )
    is_variable = np.zeros(len(is_open), bool)
    is_variable[calls.variable] = True
    n_variable = is_variable[where].sum(axis=1) + is_multiple[where].sum(axis=1)
    usual = (calls.allele[where] % NO_BASE) @ PLACE_VALUES

    fixed = np.flatnonzero(is_known & (n_variable == 0))
    single = np.flatnonzero(is_known & (n_variable == 1))
    places = is_variable[where[single]].argmax(axis=1)
    snps = np.searchsorted(calls.variable, where[single, places])
    rarer = with_base(usual[single], places, calls.minor[snps])
    parts = [
        np.c_[fixed, usual[fixed], sizes[where[fixed]].min(axis=1)],
        np.c_[single, usual[single], sizes[where[single, places]] - calls.n_minor[snps]],
        np.c_[single, rarer, calls.n_minor[snps]],
    ]
    several = np.flatnonzero(is_known & (n_variable > 1))
    some = where[single, places][:: 1 + len(single) // _SNPS_FOR_INBREEDING]
    wanted = np.union1d(where[several][is_variable[where[several]]], some)
    genotypes = read_genotypes(chunk, group, wanted, settings.min_depth)
    seen, expected = np.sum([(0, 0), *map(heterozygotes, genotypes.values())], axis=0).tolist()
    for number in several.tolist():
        by_place = [
            genotypes.get(place, int(calls.allele[place])) for place in where[number].tolist()
        ]
        found = count_triplets(by_place).items()
        rows = [(number, 16 * a + 4 * b + c, copies) for (a, b, c), copies in found]
        parts.append(np.array(rows, np.int64).reshape(-1, 3))
    entries = np.concatenate(parts)
    return entries[np.argsort(entries[:, 0], kind="stable")], (seen, expected)


def _by_gene(
    genes: pd.DataFrame, codons: Codons, group: str, entries: Entries
) -> Iterator[dict[str, object]]:
    edges = np.searchsorted(codons.owner, np.arange(len(codons.transcripts) + 1))
    cuts, names, statuses = np.searchsorted(entries[:, 0], edges), genes["gene"], genes["status"]
    for i, transcript in enumerate(codons.transcripts.itertuples()):
        if statuses[transcript.gene] == "ok":
            numbers, triplets, copies = entries[cuts[i] : cuts[i + 1]].T
            yield {
                "gene": names[transcript.gene],
                "group": group,
                "status": "internal_stops" if transcript.skipped else "ok",
                "genetic_code": transcript.code,
                "codons": edges[i + 1] - edges[i],
                "reference": zlib.crc32(codons.codon[edges[i] : edges[i + 1]].data),
                "place": (numbers - edges[i]).astype(np.int32),
                "codon": (triplets ^ 63 * transcript.is_minus).astype(np.uint8),
                "copies": np.minimum(copies, 2**16 - 1).astype(np.uint16),
            }
