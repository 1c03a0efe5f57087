"""Predicted omega_a of genes and sites (eq. 1), from the result tables."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from adaptrace.array_types import Floats
from adaptrace.features.sites import site_feature
from adaptrace.formats.sites import COUNT_COLUMNS, SCHEMA, site_batches
from adaptrace.mk.design import transformed
from adaptrace.mk.inputs import read_functional, source_of
from adaptrace.mk.interactions import plain_terms, products
from adaptrace.mk.observations import Observations
from adaptrace.mk.settings import Inputs


def predict(
    values: Mapping[str, Floats],
    size: int,
    coefficients: pd.DataFrame,
    features: pd.DataFrame,
    neutral_rates: str | None = None,
) -> Floats:
    """omega_a at raw feature values, under the first model of `coefficients`: the headline."""
    headline = coefficients.iloc[0]
    chosen = coefficients[
        (coefficients["model"] == headline["model"])
        & (coefficients["neutral_rates"] == (neutral_rates or headline["neutral_rates"]))
        & (coefficients["block"] == "omega_a")
    ].set_index("term")["estimate"]
    log_omega: Floats = np.full(size, chosen.get("intercept", np.nan))
    values = {**values, **products(values, features.set_index("feature")["transform"], features)}
    for name, transform, center, scale in features[
        ["feature", "transform", "center", "scale"]
    ].to_numpy():
        if name in chosen:
            log_omega += chosen[name] / scale * (transformed(values[name], transform) - center)
    return np.exp(log_omega)


def gene_table(
    observations: Observations, coefficients: pd.DataFrame, features: pd.DataFrame
) -> pd.DataFrame:
    """Every gene given, with predictions for those that were fitted: the mean over their sites."""
    if observations.genes is None:
        return pd.DataFrame(columns=["gene", "status", "omega_a", "omega_a_shared", *COUNT_COLUMNS])
    table, sites = observations.genes.copy(), observations.functional[0]
    used = table.index[table["status"] == "ok"]
    values = dict(zip(observations.names, observations.values, strict=True))
    for place, (column, rates) in enumerate(
        {"omega_a": None, "omega_a_shared": "shared"}.items(), 2
    ):
        omega_a = pd.Series(predict(values, len(sites), coefficients, features, rates))
        if rows := observations.site_rows:
            totals = (np.bincount(rows.genes, line, len(used)) for line in (omega_a * sites, sites))
            omega_a = pd.Series(next(totals)) / next(totals)
        table.insert(place, column, omega_a.set_axis(used))
    return table.reset_index(drop=True)


_PLACE = ["contig", "position", "gene"]


def site_predictions(
    inputs: Inputs, genes: pd.DataFrame, coefficients: pd.DataFrame, features: pd.DataFrame
) -> pa.RecordBatchReader:
    """omega_a at each functional site, in the order of the input."""
    if inputs.functional:
        sites = read_functional(inputs, list(plain_terms(features)))
        values = dict(zip(sites.names, sites.features, strict=True))
        omega_a = predict(values, sites.labels.shape[1], coefficients, features)
        return pa.table({"omega_a": pa.array(omega_a, from_pandas=True)}).to_reader(1 << 20)

    def batches(path: Path) -> Iterator[pa.RecordBatch]:
        by_site = {
            name: site_feature(name, source, path, genes["gene"]).values
            for name in features["feature"]
            if (source := source_of(inputs, name)).is_of_sites
        }
        by_gene = {
            name: genes[name].to_numpy(float) for name in features["feature"] if name in genes
        }
        is_fitted, done = (genes["status"] == "ok").to_numpy(), 0
        for batch, rows in site_batches(path, [*_PLACE, "degeneracy"], genes["gene"]):
            omega_a = genes["omega_a"].to_numpy(float)[rows]
            if by_site:
                own = {name: line[done : done + len(rows)] for name, line in by_site.items()}
                is_known = is_fitted[rows] & (batch["degeneracy"].to_numpy() == 0)
                is_known &= ~np.isnan(list(own.values())).any(axis=0)
                values = {name: line[rows[is_known]] for name, line in by_gene.items()}
                values |= {name: line[is_known].astype(float) for name, line in own.items()}
                omega_a[~is_known] = np.nan
                omega_a[is_known] = predict(values, is_known.sum(), coefficients, features)
                done += len(rows)
            predicted = batch.select(_PLACE).append_column(
                "omega_a", pa.array(omega_a, from_pandas=True)
            )
            yield predicted.filter(batch["degeneracy"].to_numpy() == 0)

    assert inputs.sites is not None
    schema = pa.schema([*map(SCHEMA.field, _PLACE), pa.field("omega_a", pa.float64())])
    return pa.RecordBatchReader.from_batches(schema, batches(inputs.sites))
