"""Interaction terms: products of two terms, each transformed and centred over functional sites."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from adaptrace.array_types import Floats
from adaptrace.mk.design import transformed
from adaptrace.mk.observations import Observations

_FACTORS = {"factor": "factor_center", "other_factor": "other_factor_center"}


def describe_products(observations: Observations, transforms: list[str]) -> pd.DataFrame:
    """A row of the table of features for each product. Categories give one for each term."""
    sites, rows = observations.functional[0], []

    def factors(feature: str) -> list[tuple[str, float]]:
        return [
            (term, float(np.average(transformed(values, transform), weights=sites)))
            for term, origin, values, transform in zip(
                observations.names,
                observations.features,
                observations.values,
                transforms,
                strict=True,
            )
            if origin == feature
        ]

    for name, pair in observations.interactions.items():
        for one in factors(pair[0]):
            for other in factors(pair[1]):
                categories = [t[len(f) + 1 :] for f, (t, _) in zip(pair, (one, other), strict=True)]
                suffix = ",".join(filter(None, categories))
                rows.append((f"{name}={suffix}" if suffix else name, name, *one, *other))
    return pd.DataFrame(rows, columns=["feature", "origin", *np.ravel(list(_FACTORS.items()))])


def plain_terms(features: pd.DataFrame) -> "pd.Series[str]":
    """The terms in a table of features that are no products."""
    return features["feature"][features.reindex(columns=["factor_center"]).isna().all(axis=1)]


def products(
    values: Mapping[str, Floats], transforms: Mapping[str, str], described: pd.DataFrame
) -> dict[str, Floats]:
    """The raw values of the products in a table of features."""
    result = {}
    for row in described.drop(plain_terms(described).index).to_dict("records"):
        one, other = (
            transformed(values[row[factor]], transforms[row[factor]]) - row[center]
            for factor, center in _FACTORS.items()
        )
        result[row["feature"]] = one * other
    return result


def with_products(
    observations: Observations, transforms: list[str], described: pd.DataFrame
) -> Observations:
    names, rows = observations.names, observations.site_rows

    def extended(values: Floats) -> Floats:
        by_name = dict(zip(names, values, strict=True))
        added = products(by_name, dict(zip(names, transforms, strict=True)), described)
        return np.vstack([values, *added.values()])

    is_local = dict(zip(names, observations.at_neutral_sites, strict=True))
    both_local = described["factor"].map(is_local) & described["other_factor"].map(is_local)
    return replace(
        observations,
        names=[*names, *described["feature"]],
        origins=[*observations.features, *described["origin"]],
        values=extended(observations.values),
        at_neutral_sites=np.append(observations.at_neutral_sites, both_local.to_numpy(bool)),
        site_rows=rows and rows._replace(neutral_values=extended(rows.neutral_values)),
    )
