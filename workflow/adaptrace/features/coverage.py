"""How many genes and sites each feature covers, and what its join lost."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from adaptrace.array_types import Floats
from adaptrace.features.joins import Join
from adaptrace.features.settings import FeatureSource

LOW_COVERAGE = 0.8
TOGETHER = "(all)"
_COLUMNS = "feature source genes genes_covered n_func func_covered n_neut neut_covered"
_JOIN_COLUMNS = ["unit", "listed", "unmatched", "ambiguous"]


class Covered(NamedTuple):
    feature: str
    source: FeatureSource | None
    sites: Floats  # (genes, 2): the functional and neutral sites that have a value
    join: Join | None = None


def coverage_table(totals: Floats, features: list[Covered]) -> pd.DataFrame:
    """totals: (genes, 2), the sites that there are. A gene counts if any site of it has a value."""
    rows = []
    for name, source, sites, join in features:
        genes = totals.any(axis=1).sum(), sites.any(axis=1).sum()
        counts = np.column_stack([totals.sum(axis=0), sites.sum(axis=0)]).ravel().round()
        rows.append((name, source and source.kind, *genes, *counts, *(join or [None] * 4)[:4]))
    table = pd.DataFrame(rows, columns=[*_COLUMNS.split(), *_JOIN_COLUMNS])
    numbers = table.columns.drop(["feature", "source", "unit"])
    return table.astype(dict.fromkeys(numbers, "Int64"))


def coverage_cautions(table: pd.DataFrame, features: list[Covered]) -> list[str]:
    cautions = [own.join.caution for own in features if own.join and own.join.caution]
    shares = table["func_covered"] / table["n_func"]
    for name, share in zip(table["feature"], shares, strict=True):
        if share < LOW_COVERAGE and name != TOGETHER:
            cautions.append(
                f"'{name}' has a value at only {share:.0%} of the functional sites, and the rest "
                "are left out of every model. See coverage.tsv."
            )
    return list(dict.fromkeys(cautions))
