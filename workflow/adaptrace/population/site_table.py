"""A chunk's rows of `sites.parquet`, built without a Python object per site."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from adaptrace.array_types import Indices, Mask
from adaptrace.formats.sites import SCHEMA
from adaptrace.genetics.codes import BASES, NO_BASE, Bytes
from adaptrace.genetics.intervals import contigs_of, positions_of
from adaptrace.population.calls import Calls
from adaptrace.population.classify import DIVERGENT, POLYMORPHIC, UNCHANGED, Positions
from adaptrace.population.codons import Codons
from adaptrace.population.plan import Chunk, Plan


def site_table(
    plan: Plan,
    chunk: Chunk,
    codons: Codons,
    positions: Positions,
    calls: Calls,
    kept: Indices,
) -> pa.RecordBatch:
    """The kept sites in genome order."""
    polarised = chunk.ancestor is not None or plan.outgroup is not None
    kept = kept.take(np.argsort(codons.position.take(kept), kind="stable"))
    where = codons.position.take(kept)
    places, state = chunk.coding.positions().take(where), positions.state.take(where)
    n_derived, n_called = positions.n_derived.take(where), calls.n_called.take(where)
    unknown = np.full(len(where), NO_BASE, np.uint8)
    gene_of_codon = codons.transcripts["gene"].to_numpy(np.int32).take(codons.owner)
    columns = [
        _named(contigs_of(places), plan.contigs),
        positions_of(places) + 1,
        _named(gene_of_codon.take(kept // codons.width), plan.genes["gene"].tolist()),
        codons.degeneracy.take(kept).view(np.int8),
        pa.array(state == DIVERGENT) if polarised else pa.nulls(len(where), pa.bool_()),
        state == POLYMORPHIC,
        _letters(chunk.reference.take(where)),
        _letters(positions.ancestral.take(where) if polarised else unknown),
        _letters(np.where(state == UNCHANGED, unknown, positions.derived.take(where))),
        _nullable(n_derived, (n_derived > 0) & (state != UNCHANGED)),
        _nullable(n_called, n_called > 0),
    ]
    return pa.record_batch(columns, schema=SCHEMA)


def _named(numbers: NDArray[np.integer], names: list[str]) -> pa.DictionaryArray:
    """Dictionary-encoded names, with only the range in use in the dictionary."""
    low, high = (numbers.min(), numbers.max() + 1) if len(numbers) else (0, 0)
    indices = (numbers - low).astype(np.int32, copy=False)
    return pa.DictionaryArray.from_arrays(
        indices, pa.array(names[low:high], pa.string()), safe=False
    )


def _nullable(values: NDArray[np.integer], is_known: Mask) -> pa.Array:
    buffers = [pa.py_buffer(np.packbits(is_known, bitorder="little")), pa.py_buffer(values)]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def _letters(bases: Bytes) -> pa.DictionaryArray:
    indices = _nullable((bases & 3).view(np.int8), bases != NO_BASE)
    return pa.DictionaryArray.from_arrays(indices, list(BASES), safe=False)
