"""The features that contrasts name, as a number for each gene."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
import pandas as pd

from adaptrace.errors import UserError, examples, suggestion
from adaptrace.features.coverage import Covered
from adaptrace.features.genes import (
    column_values,
    gene_feature,
    indicators,
)
from adaptrace.features.settings import FeatureSource
from adaptrace.features.sites import site_feature
from adaptrace.formats.counts import feature_columns, read_counts
from adaptrace.formats.sites import SiteColumns, read_gene_counts, read_site_columns
from adaptrace.formats.tables import Table, folded
from adaptrace.mk.groups.genes import Genes, Track
from adaptrace.mk.groups.settings import Inputs, Settings


class Features:
    """Reads each feature when it is first asked for."""

    def __init__(self, inputs: Inputs, settings: Settings, table: pd.DataFrame) -> None:
        self.inputs, self.settings, self.table = inputs, settings, table
        self.columns: dict[str, pd.Series] = {}
        self.terms: dict[str, list[str]] = {}  # of each feature that has been read
        self.logged: set[str] = set()
        self.tracks: dict[str, Track] = {}
        self.covered: list[Covered] = []
        is_usable = table["status"] == "ok"
        self.sizes = table[["n_func", "n_neut"]].where(is_usable, 0, axis=0).to_numpy(float)

    def genes(self) -> Genes:
        values = pd.DataFrame(self.columns, self.table.index)
        return Genes(self.table, values, frozenset(self.logged), tracks=self.tracks)

    @cached_property
    def _counts(self) -> Table:
        assert self.inputs.counts is not None
        return read_counts(self.inputs.counts, self.settings.population, None)[1]

    @cached_property
    def _sites(self) -> SiteColumns:
        assert self.inputs.sites is not None
        return read_site_columns(self.inputs.sites, self.table["gene"])

    def defaults(self) -> list[str]:
        """Those under `inputs.features` or, without any, the further columns of `counts`."""
        given = [name for name, source in self.inputs.features.items() if not source.interaction]
        return given or (feature_columns(self._counts) if self.inputs.counts else [])

    def expanded(self, names: Iterable[str]) -> list[str]:
        """The terms of a model: categories become an indicator for each but the baseline."""
        return list(dict.fromkeys(term for name in names for term in self._terms(name)))

    def require(self, name: str) -> None:
        if self._terms(name) != [name]:
            raise UserError(
                f"Feature '{name}' holds categories, where a number is needed.\nName one of them: "
                f"{examples(self._categories(name))}."
            )

    def _categories(self, name: str) -> list[str]:
        return [column for column in self.columns if column.startswith(f"{name}=")]

    def _terms(self, name: str) -> list[str]:
        parent = name.partition("=")[0]
        if name not in self.inputs.features and parent in self.inputs.features:
            self._terms(parent)
            if name not in self.columns:
                raise UserError(
                    f"No gene is in the category '{name}'.\n"
                    + suggestion(name, self._categories(parent))
                )
            return [name]
        if name not in self.terms:
            self.terms[name] = self._read(name, self.inputs.features.get(name, FeatureSource()))
        return self.terms[name]

    def _read(self, name: str, source: FeatureSource) -> list[str]:
        values = self.values(name, source)
        if source.is_categorical:
            for category in sorted(values.dropna().unique()):
                self.columns[f"{name}={category}"] = (
                    (values == category).astype(float).where(values.notna())
                )
            return list(indicators(name, values, source.baseline))
        self.columns[name] = values = values.astype(float)
        if source.transform == "log":
            if (lowest := values[self.table["status"] == "ok"].min()) < 0:
                raise UserError(
                    f"Feature '{name}' goes down to {lowest:g}, so it has no logarithm.\n"
                    "Remove its `transform`."
                )
            self.logged.add(name)
        return [name]

    def values(self, name: str, source: FeatureSource) -> pd.Series:
        """Reads a source, and records what it covers."""
        if source.is_of_sites:
            return self._gene_means(name, source)
        join = None
        if source.is_of_genes:
            values, join = gene_feature(name, source, self.table["gene"])
        elif source.interaction:
            for part in source.interaction:
                self.require(part)
            both = pd.DataFrame(self.genes().covariates(source.interaction, self.table.index))
            values = (both - both.mean()).prod(axis=1, skipna=False)
        else:
            values = self._column(name, source)
        known = self.sizes * values.notna().to_numpy()[:, None]
        self.covered.append(Covered(name, source, known, join))
        return values

    def _column(self, name: str, source: FeatureSource) -> pd.Series:
        if self.inputs.sites:
            return read_gene_counts(self.inputs.sites)[source.column or name]
        if name not in self.inputs.features and folded(name) not in map(folded, self._counts.cells):
            raise UserError(
                f"'{name}' is neither under `inputs.features` nor a column of {self.inputs.counts}."
                f"\n{suggestion(name, [*self.inputs.features, *feature_columns(self._counts)])}"
            )
        return column_values(self._counts, name, source).reset_index(drop=True)

    def _gene_means(self, name: str, source: FeatureSource) -> pd.Series:
        """A gene's value is the mean over those of its functional sites that have one."""
        sites, n = self._sites, len(self.table)
        values, join = site_feature(name, source, sites, self.table["gene"])
        has_value = ~np.isnan(values)
        known = np.bincount((2 * sites.rows + sites.is_neutral)[has_value], minlength=2 * n)
        self.covered.append(Covered(name, source, known.reshape(n, 2) * (self.sizes > 0.0), join))
        chosen = has_value & ~sites.is_neutral
        track = Track(values[chosen], sites.rows[chosen])
        if name in self.settings.distributions:
            self.tracks[name] = track
        return pd.Series(np.bincount(track.rows, track.values, n)) / pd.Series(known[::2])
