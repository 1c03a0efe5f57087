"""Read the inputs of `mk_groups`, and spell out the settings whose defaults depend on them."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from adaptrace.errors import UserError, suggestion
from adaptrace.features.coverage import coverage_table
from adaptrace.features.genes import (
    read_memberships,
)
from adaptrace.features.settings import FeatureSource
from adaptrace.formats.counts import read_counts
from adaptrace.formats.sites import COUNT_COLUMNS
from adaptrace.mk import settings as regression
from adaptrace.mk.groups.features import Features
from adaptrace.mk.groups.genes import Collection, Genes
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
    features = Features(inputs, settings, table)
    settings = _spelt_out(settings, features)
    collections = {
        name: _collection(name, source, features) for name, source in inputs.gene_sets.items()
    }
    spectra, caution = read_binned_spectra(inputs, settings.population, table)
    cautions = [caution, *(own.join.caution for own in features.covered if own.join)]
    genes = replace(
        features.genes(),
        spectra=spectra,
        collections=collections,
        coverage=coverage_table(features.sizes, features.covered),
        notes=[*observations.notes, *dict.fromkeys(filter(None, cautions))],
    )
    return genes, settings


def _lacking_only_sites(path: Path, settings: Settings, table: pd.DataFrame) -> "pd.Series[bool]":
    """The genes with more changes than sites, on the contigs in use."""
    given = read_counts(path, settings.population, None)[0].reset_index(drop=True)
    found = (table["status"] == "impossible_counts") & (table[COUNT_COLUMNS] >= 0).all(axis=1)
    if "contig" in given:
        found &= given["contig"].isin(given["contig"][table["status"] == "ok"])
    return found


def _collection(name: str, source: FeatureSource, features: Features) -> Collection:
    genes = features.table["gene"]
    members = read_memberships(name, source, genes)
    if source.gene_list:
        members["set"] = members["description"] = name
    members["row"] = pd.Index(genes).get_indexer(members.pop("gene"))
    return Collection(members, features.values(name, source).notna().to_numpy())


def _spelt_out(settings: Settings, features: Features) -> Settings:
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
