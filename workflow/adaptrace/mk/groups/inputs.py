"""Read the inputs of `mk_groups`, and spell out the settings whose defaults depend on them."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import pandas as pd

from adaptrace.errors import UserError, examples, suggestion
from adaptrace.features.genes import (
    column_values,
    gene_feature,
    indicators,
    read_memberships,
)
from adaptrace.features.settings import FeatureSource
from adaptrace.formats.counts import feature_columns, read_counts
from adaptrace.formats.sites import COUNT_COLUMNS, read_gene_counts
from adaptrace.formats.tables import Table, folded
from adaptrace.mk import settings as regression
from adaptrace.mk.groups.genes import Collection, Genes, Track
from adaptrace.mk.groups.settings import RESERVED_NAMES, Contrast, Inputs, Settings
from adaptrace.mk.groups.spectra import read_binned_spectra
from adaptrace.mk.inputs import read_observations


def read_genes(inputs: Inputs, settings: Settings) -> tuple[Genes, Settings]:
    # Genes are chosen as for the regression, but a missing feature only affects its own contrasts.
    observations = read_observations(
        regression.Inputs(sites=inputs.sites, counts=inputs.counts),
        regression.Settings(
            features=[],
            clusters="gene",
            **settings.model_dump(include={"contigs", "population", "min_derived_frequency"}),
        ),
    )
    assert observations.genes is not None
    table = observations.genes[["gene", "status", *COUNT_COLUMNS]].reset_index(drop=True)
    if inputs.counts and settings.impossible_counts == "keep":
        table.loc[_lacking_only_sites(inputs.counts, settings, table), "status"] = "ok"
    features = _Features(inputs, settings, table)
    settings = _spelt_out(settings, features)
    genes = replace(
        features.genes(),
        spectra=read_binned_spectra(inputs, settings.population, table),
        collections={
            name: _collection(name, source, table["gene"])
            for name, source in inputs.gene_sets.items()
        },
        notes=[*observations.notes, *dict.fromkeys(filter(None, features.notes))],
    )
    return genes, settings


def _lacking_only_sites(path: Path, settings: Settings, table: pd.DataFrame) -> "pd.Series[bool]":
    """The genes with more changes than sites, on the contigs in use."""
    given = read_counts(path, settings.population, None)[0].reset_index(drop=True)
    found = (table["status"] == "impossible_counts") & (table[COUNT_COLUMNS] >= 0).all(axis=1)
    if "contig" in given:
        found &= given["contig"].isin(given["contig"][table["status"] == "ok"])
    return found


def _collection(name: str, source: FeatureSource, genes: "pd.Series[str]") -> Collection:
    members = read_memberships(name, source, genes)
    if source.gene_list:
        members["set"] = members["description"] = name
    members["row"] = pd.Index(genes).get_indexer(members.pop("gene"))
    return Collection(members, gene_feature(name, source, genes).values.notna().to_numpy())


class _Features:
    """Reads each feature when it is first asked for."""

    def __init__(self, inputs: Inputs, settings: Settings, table: pd.DataFrame) -> None:
        self.inputs, self.settings, self.table = inputs, settings, table
        self.columns: dict[str, pd.Series] = {}
        self.terms: dict[str, list[str]] = {}  # of each feature that has been read
        self.logged: set[str] = set()
        self.tracks: dict[str, Track] = {}
        self.notes: list[str] = []

    def genes(self) -> Genes:
        values = pd.DataFrame(self.columns, self.table.index)
        return Genes(self.table, values, frozenset(self.logged), tracks=self.tracks)

    @cached_property
    def _counts(self) -> Table:
        assert self.inputs.counts is not None
        return read_counts(self.inputs.counts, self.settings.population, None)[1]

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
        values = self._values(name, source)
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

    def _values(self, name: str, source: FeatureSource) -> pd.Series:
        if source.is_of_genes:
            values, join = gene_feature(name, source, self.table["gene"])
            self.notes.append(join.caution)
            return values
        if source.interaction:
            for part in source.interaction:
                self.require(part)
            both = pd.DataFrame(self.genes().covariates(source.interaction, self.table.index))
            return (both - both.mean()).prod(axis=1, skipna=False)
        if self.inputs.sites:
            return self._of_sites(name, source, self.inputs.sites)
        if name not in self.inputs.features and folded(name) not in map(folded, self._counts.cells):
            raise UserError(
                f"'{name}' is neither under `inputs.features` nor a column of {self.inputs.counts}."
                f"\n{suggestion(name, [*self.inputs.features, *feature_columns(self._counts)])}"
            )
        return column_values(self._counts, name, source).reset_index(drop=True)

    def _of_sites(self, name: str, source: FeatureSource, sites: Path) -> pd.Series:
        return read_gene_counts(sites)[source.column or name]


def _spelt_out(settings: Settings, features: _Features) -> Settings:
    """Reads every feature that the settings name."""
    halves = [] if settings.contrasts else features.expanded(features.defaults())
    given = settings.contrasts or {
        name.replace(":", "_") + "_" * (name in RESERVED_NAMES): Contrast(feature=name)
        for name in halves
    }
    contrasts = {
        name: rule.model_copy(update={"match": features.expanded(rule.match)})
        for name, rule in given.items()
    }
    used = [name for rule in contrasts.values() for name in rule.features]
    for name in [*(n for rule in contrasts.values() for n in rule.named), *settings.distributions]:
        features.require(name)
    terms = features.expanded(used if settings.regression is None else settings.regression)
    enriched = list(contrasts) if settings.enriched is None else settings.enriched
    for name in sorted(set(enriched) - set(contrasts)):
        raise UserError(
            f"`enriched` names '{name}', which is no contrast.\n{suggestion(name, contrasts)}"
        )
    return settings.model_copy(
        update={"contrasts": contrasts, "regression": terms, "enriched": enriched}
    )
