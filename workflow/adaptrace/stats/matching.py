"""Propensity scores, and greedy nearest-neighbour matching on them (Ho et al. 2011)."""

import numpy as np
from numba import njit
from scipy.special import expit

from adaptrace.array_types import Floats, Indices, Mask

UNMATCHED = -1
_NEWTON_STEPS = 50


def propensity(covariates: Floats, is_treated: Mask) -> Floats | None:
    """Fitted probabilities of a main-effects logistic regression. covariates: (n, k).

    None if the covariates separate the groups completely, so that no unit has a counterpart.
    """
    spread = covariates.std(axis=0)
    scaled = (covariates - covariates.mean(axis=0)) / np.where(spread > 0, spread, 1.0)
    design, signs = np.column_stack([np.ones(len(scaled)), scaled]), 2.0 * is_treated - 1
    logits = np.zeros(len(design))

    def loss(logits: Floats) -> float:
        return float(np.logaddexp(0, -signs * logits).sum())

    for _ in range(_NEWTON_STEPS):
        fitted, before = expit(logits), loss(logits)
        information = (design.T * (fitted * (1 - fitted))) @ design
        step = np.linalg.lstsq(information, design.T @ (is_treated - fitted), rcond=1e-12)[0]
        # Not a matrix product, whose rounding could give equal units unequal scores.
        change = (design * step).sum(axis=1)
        while loss(logits + change) > before + 1e-9:
            change /= 2
        logits += change
        if (signs * logits > 0).all():
            return None
        if np.abs(change).max() < 1e-9:
            break
    scores: Floats = expit(logits)
    return scores


def nearest_controls(treated: Floats, controls: Floats, caliper: float = np.inf) -> Indices:
    """Each treated unit's control, or UNMATCHED, from the scores of both.

    In order of decreasing score, each takes the nearest free control within `caliper`. Of two that
    are equally near, it takes the lower.
    """
    by_score = np.argsort(controls, kind="stable")
    places = _greedy(treated, np.argsort(-treated, kind="stable"), controls[by_score], caliper)
    return np.where(places == UNMATCHED, UNMATCHED, by_score[places])


@njit(cache=True)
def _first_free(links: Indices, place: int) -> int:
    """Follow the links past taken places, shortening them on the way."""
    while links[place] != place:
        links[place] = links[links[place]]
        place = links[place]
    return place


@njit(cache=True)
def _greedy(treated: Floats, order: Indices, controls: Floats, caliper: float) -> Indices:
    """controls are sorted. Places count from 1, between two that are infinitely far away."""
    scores = np.concatenate((np.array([-np.inf]), controls, np.array([np.inf])))
    downward, upward = np.arange(len(scores)), np.arange(len(scores))
    partners = np.full(len(treated), UNMATCHED)
    for unit in order:
        score = treated[unit]
        start = np.searchsorted(scores, score, side="right")
        below, above = _first_free(downward, int(start) - 1), _first_free(upward, int(start))
        place = below if score - scores[below] <= scores[above] - score else above
        if np.isfinite(scores[place]) and abs(score - scores[place]) <= caliper:
            partners[unit] = place - 1
            downward[place], upward[place] = place - 1, place + 1
    return partners
