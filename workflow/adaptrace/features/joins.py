"""Match the gene ids of a feature's file with those of the counts, and record what is lost."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from adaptrace.errors import MismatchError, examples
from adaptrace.formats.names import refuse_dates
from adaptrace.formats.tables import MISSING, read_rows

MIN_MATCHING_SHARE = 0.2


class Join(NamedTuple):
    """What became of the entries of a feature's file."""

    unit: str  # what an entry is, such as "genes" or "bases"
    listed: int
    unmatched: int = 0  # they name no gene of the counts, or do not lift
    ambiguous: int = 0  # they claim the same gene or base as another entry
    caution: str = ""


def without_version(ids: "pd.Series[str]") -> "pd.Series[str]":
    """Ensembl ids name the same gene with and without their version."""
    return ids.str.replace(r"^(ENS[A-Z]*\d+)\.\d+$", r"\1", regex=True)


@dataclass(frozen=True)
class Matched:
    """The names that each of our genes has in a file. Without an id map, that is its own id."""

    pairs: pd.DataFrame  # row (a label of the genes' index) and id
    join: Join

    @classmethod
    def of(
        cls,
        genes: "pd.Series[str]",
        ids: "pd.Series[str]",
        id_map: Path | None,
        where: str,
        ours: str = "genes with counts",
    ) -> "Matched":
        """`ids` have no versions. `where` names them in an error."""
        wanted, ids = without_version(genes), ids[ids != ""].drop_duplicates()
        pairs = pd.DataFrame({"row": wanted.index, "gene": wanted.array, "id": wanted.array})
        if id_map:
            pairs = pairs.drop(columns="id").merge(_read_id_map(id_map, wanted, ids, where))
        matching = pairs["row"][pairs["id"].isin(ids)].nunique()
        unmatched = ids[~ids.isin(pairs["id"])]
        if matching < max(MIN_MATCHING_SHARE * min(len(ids), len(wanted)), 1):
            through = f" through {id_map}" if id_map else ""
            raise MismatchError(
                f"Only {matching:,} of {len(wanted):,} genes are{through} in {where}.\n"
                f"  {ours}: {examples(wanted[~wanted.isin(ids)], 3)}\n"
                f"  genes in the file: {examples(unmatched, 3)}\n"
                "Use the same ids in both, pair them in an `id_map`, or name the right column."
            )
        return cls(pairs[["row", "id"]], Join("genes", len(ids), len(unmatched)))


def map_columns(path: Path, known: pd.Series) -> pd.DataFrame:
    """A word for a missing value is an id only if it is `known`, as the fly gene nan may be."""
    table, columns = read_rows(path), {}
    for key in table.cells:
        cells = without_version(table.text(key))
        # pandas and spreadsheets write whole numbers with decimals in a column that has gaps.
        whole = cells.str.replace(r"^(\d+)\.0+$", r"\1", regex=True)
        is_known = cells.isin(known)
        columns[key] = cells.where(is_known, whole.mask(cells.str.lower().isin(MISSING)))
    return pd.DataFrame(columns)


def _read_id_map(
    path: Path, genes: "pd.Series[str]", ids: "pd.Series[str]", where: str
) -> pd.DataFrame:
    """Of any number of columns, the one most like `genes` and the one most like `ids`."""
    table = map_columns(path, pd.concat([genes, ids])).fillna("")
    columns: dict[str, pd.Series[str]] = dict(table.items())

    def take(names: "pd.Series[str]", side: str) -> "pd.Series[str]":
        hits = {name: names.isin(column).sum() for name, column in columns.items()}
        best = max(hits, key=hits.__getitem__)
        if hits[best] < MIN_MATCHING_SHARE * min(len(names), len(table)):
            shown = "; ".join(examples(column[column != ""][:3]) for column in columns.values())
            raise MismatchError(
                f"Only {hits[best]:,} of the {len(names):,} ids of {side} are in the id map "
                f"{path}.\n  their ids: {examples(names, 3)}\n  the map's columns: {shown}\n"
                "Give a table with a column of each kind of id."
            )
        refuse_dates(path, columns[best].tolist())
        return columns.pop(best)

    pairs = pd.DataFrame({"gene": take(genes, "the analysis"), "id": take(ids, where)})
    return pairs[pairs["id"] != ""].drop_duplicates()
