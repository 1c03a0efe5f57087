"""`codons.parquet`: the codons that a population and its outgroup show along each gene."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from adaptrace.errors import UserError
from adaptrace.formats.files import atomic

POPULATION, OUTGROUP = "population", "outgroup"
SCHEMA = pa.schema(
    [
        ("gene", pa.string()),
        ("group", pa.string()),
        ("status", pa.string()),
        ("genetic_code", pa.int8()),
        ("codons", pa.int32()),
        ("reference", pa.uint32()),  # a checksum of the gene's codons in the reference
        # The gene's share of the heterozygous calls at some SNPs of its region, and of those that
        # random mating would give.
        ("heterozygotes", pa.float64()),
        ("expected_heterozygotes", pa.float64()),
        # An entry for each codon seen at each place, counted from 0.
        ("place", pa.list_(pa.int32())),
        ("codon", pa.list_(pa.uint8())),
        ("copies", pa.list_(pa.uint16())),
    ]
)


def write_codon_counts(path: Path | str, parts: Iterable[list[dict[str, object]]]) -> None:
    with atomic(path) as scratch, pq.ParquetWriter(scratch, SCHEMA, compression="zstd") as writer:
        for rows in parts:
            writer.write_table(pa.Table.from_pylist(rows, SCHEMA))


def read_codon_counts(path: Path) -> pd.DataFrame:
    """Indexed by group and gene."""
    try:
        table = pq.read_table(path, columns=SCHEMA.names, use_threads=False)
    except pa.ArrowInvalid:
        raise UserError(
            f"{path} is not a whole file of codon counts.\nGive {{from: ANALYSIS}} for a "
            "`population_sites` analysis, which then writes one."
        ) from None
    return table.to_pandas(use_threads=False).set_index(["group", "gene"])


def dense_counts(row: Any) -> NDArray[np.uint16]:
    """(codons, 64)."""
    counts = np.zeros((int(row["codons"]), 64), np.uint16)
    counts[row["place"], row["codon"]] = row["copies"]
    return counts
