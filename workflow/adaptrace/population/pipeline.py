"""Plan, count and gather: in one process, or as separate jobs that pass files."""

import logging
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas as pd
import pyarrow as pa

from adaptrace.batching import read_work, write_work
from adaptrace.formats.files import atomic
from adaptrace.formats.sites import SCHEMA, write_sites
from adaptrace.population.codon_samples import write_codons
from adaptrace.population.count import Counted, count_chunk
from adaptrace.population.gather import Tables, gather
from adaptrace.population.plan import Chunk, Plan, make_plan
from adaptrace.population.settings import Inputs, Settings

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class PopulationSites(Tables):
    """The result tables of `population_sites`."""

    batches: list[pa.RecordBatch]
    contigs: dict[str, int]
    arguments: tuple[Inputs, Settings]

    @cached_property
    def sites(self) -> pd.DataFrame:
        table = pa.Table.from_batches(self.batches, SCHEMA)
        return table.to_pandas(use_threads=False, types_mapper={pa.int32(): pd.Int32Dtype()}.get)

    def write_sites(self, path: Path | str) -> None:
        """Write `sites.parquet`, which `mk_regression` takes as `sites`."""
        write_sites(path, self.batches, self.genes, self.contigs)

    def write_codons(self, path: Path | str) -> None:
        """Read the files again for `codons.parquet`, which `gammamap` takes in `populations`."""
        write_codons(*self.arguments, path)


def _count(
    plan: Plan, chunks: Sequence[Chunk], settings: Settings
) -> Iterator[tuple[pa.RecordBatch, Counted]]:
    for number, chunk in enumerate(chunks, 1):
        log.info("Counting region %d of %d", number, len(chunks))
        yield count_chunk(plan, chunk, settings)


def run(inputs: Inputs, settings: Settings) -> PopulationSites:
    with tempfile.TemporaryDirectory() as folder:
        plan, chunks = make_plan(inputs, settings, Path(folder))
        batches, parts = zip(*_count(plan, chunks, settings), strict=True)
    return PopulationSites(
        **vars(gather(plan, list(parts), inputs, settings)),
        batches=list(batches),
        contigs=plan.lengths,
        arguments=(inputs, settings),
    )


def plan_batches(
    inputs: Inputs, settings: Settings, folder: Path, plan_path: Path, batch_paths: Sequence[str]
) -> None:
    """Each batch takes consecutive chunks, so that joining the batches keeps genome order."""
    plan, chunks = make_plan(inputs, settings, folder)
    for number, path in enumerate(batch_paths):
        first, last = (len(chunks) * edge // len(batch_paths) for edge in (number, number + 1))
        write_work(chunks[first:last], path)
    write_work(plan, plan_path)


def count_batch(
    plan_path: Path, batch_path: Path, settings: Settings, sites_path: Path, counts_path: Path
) -> None:
    parts = []
    options = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
    with (
        atomic(sites_path) as scratch,
        pa.ipc.new_stream(scratch, SCHEMA, options=options) as stream,
    ):
        for sites, counted in _count(read_work(plan_path), read_work(batch_path), settings):
            stream.write_batch(sites)
            parts.append(counted)
    write_work(parts, counts_path)


def gather_batches(
    plan_path: Path,
    counts_paths: Sequence[str],
    sites_paths: Sequence[str],
    inputs: Inputs,
    settings: Settings,
    output: Path,
) -> Tables:
    """Write `sites.parquet` to `output`, and return the other tables."""
    plan = read_work(plan_path)
    tables = gather(
        plan, [part for path in counts_paths for part in read_work(path)], inputs, settings
    )
    options = pa.ipc.IpcReadOptions(use_threads=False)
    batches = (batch for path in sites_paths for batch in pa.ipc.open_stream(path, options=options))
    write_sites(output, batches, tables.genes, plan.lengths)
    return tables
