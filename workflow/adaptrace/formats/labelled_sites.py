"""The original MK regression program's inputs: a row per site, two labels, then any features."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import csv

from adaptrace.errors import UserError
from adaptrace.formats.files import open_bytes
from adaptrace.formats.tables import Layout, Table, sniff, table_pieces

_LABELS = ("div_label", "poly_label")
_UNTIDY_ROWS = 100_000
_Block = list[NDArray[np.float64]]


class LabelledSites(NamedTuple):
    labels: NDArray[np.bool_]  # (2, sites): divergent, polymorphic
    names: list[str]
    features: NDArray[np.float64]  # (features, sites)


def read_labelled_sites(path: Path) -> LabelledSites:
    """Columns go by position, as in that program."""
    layout = sniff(path, _LABELS)
    if all(name.replace(".", "").isdigit() for name in layout.names[:2]):
        raise UserError(
            f"{path}, line {layout.header_line}: found numbers where the header should be.\n"
            "Add a first line such as: div_label, poly_label, then the features' names."
        )
    blocks: list[_Block] = []
    with suppress(pa.ArrowInvalid):
        for block in _clean_blocks(path, layout):
            if not all(np.isfinite(values).all() for values in block[2:]):
                break
            blocks.append(block)
        else:
            if blocks:
                return _assemble(layout, blocks)
    # The general reader is slower, but takes untidy lines and says where a bad one fails.
    done = sum(len(block[0]) for block in blocks)
    blocks += map(_checked_block, table_pieces(path, layout, _UNTIDY_ROWS, done))
    return _assemble(layout, blocks)


def _clean_blocks(path: Path, layout: Layout) -> Iterator[_Block]:
    """Raises ArrowInvalid at the first block with anything but labels and numbers."""
    types = {str(n): pa.bool_() if n < 2 else pa.float64() for n in range(len(layout.names))}
    with open_bytes(path) as stream:
        for batch in csv.open_csv(
            stream,
            csv.ReadOptions(
                use_threads=False, skip_rows=layout.header_line, column_names=list(types)
            ),
            csv.ParseOptions(
                delimiter=layout.separator, quote_char=False, ignore_empty_lines=False
            ),
            csv.ConvertOptions(
                column_types=types,
                null_values=[],
                false_values=["0.0", "0"],
                true_values=["1.0", "1"],
            ),
        ):
            yield [column.to_numpy(zero_copy_only=False) for column in batch.columns]


def _checked_block(table: Table) -> _Block:
    if len(table.cells.columns) < len(_LABELS):
        raise UserError(f"{table.path} has a single column.\nGive both labels for each site.")
    block = []
    for number, column in enumerate(table.cells.columns):
        values = table.numbers(column)
        if number < 2 and not values.isin([0, 1]).all():
            line = values.index[~values.isin([0, 1])][0]
            raise table.error(line, column, "is not 0 or 1. The first two columns must be labels")
        if values.isna().any():
            line = values.index[values.isna()][0]
            raise table.error(line, column, "is a missing value. Remove sites that lack a feature")
        block.append(values.to_numpy())
    return block


def _assemble(layout: Layout, blocks: list[_Block]) -> LabelledSites:
    n_sites, n_columns = sum(len(block[0]) for block in blocks), len(blocks[0])
    labels, features = np.empty((2, n_sites), bool), np.empty((n_columns - 2, n_sites))
    for number, line in enumerate([*labels, *features]):
        np.concatenate([block[number] for block in blocks], out=line, casting="unsafe")
    blocks.clear()
    pa.default_memory_pool().release_unused()
    return LabelledSites(labels, layout.names[2:n_columns], features)
