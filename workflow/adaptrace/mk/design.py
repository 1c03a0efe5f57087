"""Turn raw features into predictors: transform, standardise, and measure how they overlap."""

from collections.abc import Callable

import numpy as np

from adaptrace.array_types import Floats
from adaptrace.stats.linear import invert_information

_TRANSFORMS: dict[str, Callable[[Floats], Floats]] = {
    "none": np.asarray,
    "log": np.log,
    "log1p": np.log1p,
}


def transformed(values: Floats, transform: str) -> Floats:
    return _TRANSFORMS[transform](values)


def log_transform(values: Floats) -> str | None:
    """The logarithm that these values allow. With zeros, the paper adds 1 first."""
    lowest = values.min()
    return None if lowest < 0 else "log1p" if lowest == 0 else "log"


def is_binary(values: Floats) -> bool:
    return bool(((values == values.min()) | (values == values.max())).all())


def standardise(values: Floats, transform: str, sites: Floats, out: Floats) -> tuple[float, float]:
    """Write the predictor to `out`, and return the mean and SD over functional sites it had."""
    values = transformed(values, transform)
    total = sites.sum()
    mean = values @ sites / total
    np.subtract(values, mean, out=out)
    sd = np.sqrt(np.einsum("i,i,i->", out, out, sites) / total) or 1.0
    out /= sd
    return float(mean), float(sd)


def to_raw_units(means: Floats, sds: Floats) -> Floats:
    """(terms, terms): the map from coefficients of predictors to those of transformed values."""
    matrix = np.diag([1.0, *(1 / sds)])
    matrix[0, 1:] = -means / sds
    return matrix


def variance_inflation(predictors: Floats, sites: Floats) -> Floats:
    """How far the other features inflate each slope's variance. predictors: (features, rows)."""
    if not len(predictors):
        return np.empty(0)
    correlation = np.einsum("ai,bi,i->ab", predictors, predictors, sites) / sites.sum()
    return np.diag(invert_information(correlation))
