"""`sites.parquet`: a row per 0-fold or 4-fold site, with the gene table in its metadata."""

import io
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyarrow import parquet

from adaptrace.errors import UserError
from adaptrace.formats.files import atomic
from adaptrace.formats.tables import format_table, read_result
from adaptrace.genetics.intervals import Keys, keys

COUNT_COLUMNS = ["n_func", "dn", "pn", "n_neut", "ds", "ps"]
_NAME, _BASE = pa.dictionary(pa.int32(), pa.string()), pa.dictionary(pa.int8(), pa.string())
SCHEMA = pa.schema(
    {
        "contig": _NAME,
        "position": pa.int64(),
        "gene": _NAME,
        "degeneracy": pa.int8(),
        "divergent": pa.bool_(),
        "polymorphic": pa.bool_(),
        "reference": _BASE,
        "ancestral": _BASE,
        "derived": _BASE,
        "n_derived": pa.int32(),
        "n_called": pa.int32(),
    }
)
_GENES_KEY, _CONTIGS_KEY = b"adaptrace.genes", b"adaptrace.contigs"


class SiteColumns(NamedTuple):
    """What features need to know of every site, in the order of the file."""

    path: Path
    contigs: dict[str, int]  # the reference's, with their lengths
    places: Keys
    rows: NDArray[np.int32]  # of the genes
    is_neutral: NDArray[np.bool_]
    divergent: NDArray[np.bool_]
    polymorphic: NDArray[np.bool_]


def write_parquet(path: Path | str, schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> None:
    encoding = {"position": "DELTA_BINARY_PACKED"} if "position" in schema.names else {}
    with (
        atomic(path) as scratch,
        parquet.ParquetWriter(
            scratch,
            schema,
            compression="zstd",
            use_dictionary=[name for name in schema.names if name not in encoding],
            column_encoding=encoding,
            write_statistics=[name for name in ("contig", "position") if name in schema.names],
        ) as writer,
    ):
        for batch in batches:
            writer.write_batch(batch)


def write_sites(
    path: Path | str,
    batches: Iterable[pa.RecordBatch],
    genes: pd.DataFrame,
    contigs: dict[str, int],
) -> None:
    metadata = {_GENES_KEY: format_table(genes), _CONTIGS_KEY: json.dumps(contigs)}
    write_parquet(path, SCHEMA.with_metadata(metadata), batches)


def _open(path: Path) -> parquet.ParquetFile:
    try:
        file = parquet.ParquetFile(path)
    except (pa.ArrowInvalid, OSError):
        file = None
    if file is None or _GENES_KEY not in (file.schema_arrow.metadata or {}):
        raise UserError(
            f"{path} is not a complete sites.parquet as population_sites writes it.\n"
            "Give that file as `sites`, or give a table with a row per gene as `counts`."
        )
    return file


def site_batches(
    path: Path, columns: list[str], genes: "pd.Series[str]"
) -> Iterator[tuple[pa.RecordBatch, NDArray[np.intp]]]:
    """Batches of sites, each with the row of `genes` that its sites belong to."""
    file, rows = _open(path), pd.Index(genes)
    for group in range(file.num_row_groups):
        for batch in file.read_row_group(group, columns, use_threads=False).to_batches():
            names = batch["gene"]
            yield batch, rows.get_indexer(names.dictionary.to_pylist())[names.indices.to_numpy()]


def read_contigs(path: Path) -> dict[str, int]:
    """The reference's, with their lengths."""
    contigs: dict[str, int] = json.loads(_open(path).schema_arrow.metadata.get(_CONTIGS_KEY, "{}"))
    return contigs


def read_site_columns(path: Path, genes: "pd.Series[str]") -> SiteColumns:
    file = _open(path)
    if _CONTIGS_KEY not in file.schema_arrow.metadata:
        raise UserError(
            f"{path} does not record its contigs, which features of sites need.\n"
            "Run population_sites again to write it anew."
        )
    contigs, size = read_contigs(path), file.metadata.num_rows
    arrays = [np.empty(size, kind) for kind in (np.int64, np.int32, bool, bool, bool)]
    columns, numbers = ["contig", "position", "gene", "degeneracy"], pd.Index(list(contigs))
    done = 0
    for batch, rows in site_batches(path, [*columns, "divergent", "polymorphic"], genes):
        names = batch["contig"]
        contig = numbers.get_indexer(names.dictionary.to_pylist())[names.indices.to_numpy()]
        position, *labels = (
            batch[name].to_numpy(zero_copy_only=False)
            for name in ("position", "degeneracy", "divergent", "polymorphic")
        )
        parts = keys(contig, position - 1), rows, labels[0] == 4, *labels[1:]
        for array, part in zip(arrays, parts, strict=True):
            array[done : done + len(rows)] = part
        done += len(rows)
    return SiteColumns(path, contigs, *arrays)


def read_conservative(path: Path) -> NDArray[np.bool_]:
    """Whether each site's change is GC-conservative: A-T or C-G."""
    file, parts = _open(path), [np.empty(0, bool)]
    for group in range(file.num_row_groups):
        table = file.read_row_group(group, ["ancestral", "derived"], use_threads=False)
        for batch in table.to_batches():
            rows = np.flatnonzero(batch["derived"].is_valid().to_numpy(zero_copy_only=False))
            pairs = pc.binary_join_element_wise(
                *(column.take(rows).cast(pa.string()) for column in batch.columns), ""
            )
            parts.append(np.zeros(len(batch), bool))
            parts[-1][rows] = pc.is_in(pairs, pa.array(["AT", "TA", "CG", "GC"]))
    return np.concatenate(parts)


def count_changes(path: Path, genes: "pd.Series[str]", chosen: NDArray[np.bool_]) -> Keys:
    """(genes, 4): dn, pn, ds and ps at the chosen sites."""
    counts, done = np.zeros((2, 2 * len(genes)), np.int64), 0
    columns = ["gene", "degeneracy", "divergent", "polymorphic"]
    for batch, rows in site_batches(path, columns, genes):
        own = np.flatnonzero(chosen[done : done + len(rows)])
        degeneracy, *labels = (
            batch[name].take(own).to_numpy(zero_copy_only=False) for name in columns[1:]
        )
        for line, label in zip(counts, labels, strict=True):
            line += np.bincount((2 * rows[own] + (degeneracy == 4))[label], minlength=line.size)
        done += len(rows)
    return counts.T.reshape(len(genes), 4)


def read_gene_counts(path: Path) -> pd.DataFrame:
    """The gene table, with its counts taken from the sites that the file holds now."""
    genes = read_result(io.BytesIO(_open(path).schema_arrow.metadata[_GENES_KEY]))
    if genes["dn"].isna().all():
        raise UserError(
            f"{path} has no divergence, because it was built without an ancestor.\n"
            "Give population_sites an `ancestor`, or an outgroup."
        )
    counts = np.zeros((3, 2 * len(genes)), np.int64)
    columns = ["gene", "degeneracy", "divergent", "polymorphic"]
    for batch, rows in site_batches(path, columns, genes["gene"]):
        degeneracy, *labels = (batch[name].to_numpy(zero_copy_only=False) for name in columns[1:])
        cells = 2 * rows + (degeneracy == 4)
        for line, chosen in zip(counts, [cells, *(cells[label] for label in labels)], strict=True):
            line += np.bincount(chosen, minlength=line.size)
    genes[COUNT_COLUMNS] = counts.T.reshape(len(genes), 6)
    return genes
