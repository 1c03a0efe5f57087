"""Genes with their counts, features, spectra and sets: all that a comparison draws on."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from adaptrace.array_types import Floats, Indices, Mask
from adaptrace.formats.sites import COUNT_COLUMNS


class Collection(NamedTuple):
    """Gene sets from one source."""

    members: pd.DataFrame  # set, description, and the gene's row
    is_covered: Mask  # (genes,): whether the source could have listed the gene


class Track(NamedTuple):
    """A feature's values at functional sites."""

    values: NDArray[np.float32]
    rows: NDArray[np.int32]  # each site's gene


@dataclass(frozen=True)
class Genes:
    table: pd.DataFrame  # every gene given: gene, status and the counts, indexed from 0
    values: pd.DataFrame  # the features as given, NaN where missing
    logged: frozenset[str] = frozenset()  # features that enter models as logarithms
    spectra: Floats | None = None  # (genes, 2, bins): functional and neutral SNPs in equal bins
    collections: dict[str, Collection] = field(default_factory=dict)
    tracks: dict[str, Track] = field(default_factory=dict)
    coverage: pd.DataFrame = field(default_factory=pd.DataFrame)  # of each feature
    notes: list[str] = field(default_factory=list)  # cautions from reading them

    @cached_property
    def counts(self) -> Floats:
        return np.ascontiguousarray(self.table[COUNT_COLUMNS].to_numpy(float))

    @cached_property
    def is_usable(self) -> Mask:
        return np.asarray(self.table["status"] == "ok")

    def feature(self, name: str) -> Floats:
        return np.asarray(self.values[name], float)

    def covariates(self, names: list[str], rows: Indices) -> Floats:
        """(rows, names). A logarithm is ln(1 + x) if the feature has zeros."""
        columns = np.array(self.values[names], float)
        columns[~self.is_usable] = np.nan
        for place, name in enumerate(names):
            if name in self.logged:
                columns[:, place] = np.log(columns[:, place] + (columns[:, place] == 0).any())
        return columns[rows]
