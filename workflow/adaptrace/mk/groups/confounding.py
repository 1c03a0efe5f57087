"""Whether two groups are alike enough in the features that are meant to be held equal."""

from typing import NamedTuple

import numpy as np

from adaptrace.array_types import Floats
from adaptrace.mk.groups.estimators import DIVERGENCE, POLYMORPHISM, ratios
from adaptrace.mk.groups.split import Groups
from adaptrace.stats.normal import normal_scores

BALANCED = 0.1  # the customary limit on a standardised difference
_MOST_BIAS = 0.5  # in standard errors; a test at 5% then rejects a true null 8% of the time
_BEYOND_CHANCE = 2.0  # standard errors


class Confounding(NamedTuple):
    bias: float  # the difference in omega_a that the held features predict
    is_unbalanced: bool


def confounding(groups: Groups, counts: Floats, held: Floats) -> Confounding:
    """counts: (all genes, 6). held: (the groups' rows, features).

    Thousands of genes make even a customary imbalance significant, so its effect is estimated too.
    """
    bias, its_error, error = _predicted_difference(groups, counts[groups.rows], held)
    is_biased = abs(bias) > max(_MOST_BIAS * error, _BEYOND_CHANCE * its_error)
    is_uneven = groups.design == "matched" and _differ(held[groups.is_high], held[~groups.is_high])
    return Confounding(bias, bool(is_biased or is_uneven))


def _differ(high: Floats, low: Floats) -> bool:
    """Rows are pairs. A few can pass the customary limit by chance, which the test allows for."""
    error = (high - low).std(axis=0, ddof=1) / np.sqrt(len(high))
    limit = np.maximum(BALANCED * high.std(axis=0, ddof=1), _BEYOND_CHANCE * error)
    return bool((np.abs((high - low).mean(axis=0)) > limit).any())


def _predicted_difference(groups: Groups, counts: Floats, held: Floats) -> tuple[float, ...]:
    """The prediction and its standard error, and the standard error of the observed difference.

    Each gene's influence on omega_a is regressed on its group and on parabolas in the features'
    normal scores, which no skew or outlier upsets.
    """
    means = counts.mean(axis=0)
    divergence, polymorphism = ratios(means)
    gradient = divergence * DIVERGENCE - polymorphism * POLYMORPHISM
    influence = counts @ (gradient / np.where(means > 0, means, np.inf))
    high, low = groups.weights() * [groups.is_high, ~groups.is_high]
    contrast = high / high.sum() - low / low.sum()
    scores = normal_scores(held)
    terms = np.hstack([scores, scores**2])
    centred = terms.copy()
    for own in (groups.is_high, ~groups.is_high):
        centred[own] -= terms[own].mean(axis=0)
    # The prediction is linear in the influences.
    weights = centred @ np.linalg.pinv(centred.T @ centred, 1e-10) @ (contrast @ terms)
    errors = (float(np.linalg.norm(own * influence)) for own in (weights, contrast))
    return float(weights @ influence), *errors
