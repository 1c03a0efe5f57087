"""Fits as tidy tables, with a verdict on each feature."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from adaptrace.array_types import Floats
from adaptrace.mk.fit import LEVEL, Fit, Status
from adaptrace.mk.kernels import BLOCKS, OMEGA
from adaptrace.mk.observations import Observations


class NamedFit(NamedTuple):
    model: str
    neutral_rates: str
    features: list[str]
    fit: Fit
    reporting: Floats  # from standardised coefficients to reported ones

    @property
    def terms(self) -> list[str]:
        return ["intercept", *self.features]


def fits(named_fits: list[NamedFit], observations: Observations) -> pd.DataFrame:
    independent = observations.units is None
    n_clusters = (
        observations.functional[0].sum() if independent else observations.clusters.max() + 1
    )
    return pd.DataFrame(
        {
            "model": named.model,
            "neutral_rates": named.neutral_rates,
            "lnL": named.fit.log_likelihood,
            "status": str(named.fit.status),
            "detail": named.fit.detail or None,
            "n_parameters": named.fit.model.free.sum(),
            "n_maxima": len(named.fit.maxima),
            "n_clusters": int(n_clusters),
            "clusters": observations.clustering,
        }
        for named in named_fits
    )


def coefficients(named_fits: list[NamedFit]) -> pd.DataFrame:
    rows = []
    for named in named_fits:
        versions = [other.fit for other in named_fits if other.model == named.model]
        for block, term in np.argwhere(named.fit.model.free):
            doubt = _doubt(versions, term) if block == OMEGA and term > 0 else None
            verdict = None if doubt is None else "not_established" if doubt else "established"
            rows.append(
                {
                    "model": named.model,
                    "neutral_rates": named.neutral_rates,
                    "block": BLOCKS[block],
                    "term": named.terms[term],
                    **{column: values[block, term] for column, values in named.fit.values.items()},
                    "status": str(named.fit.term_status[block, term]),
                    "verdict": verdict,
                    "reason": doubt or None,
                }
            )
    return pd.DataFrame(rows)


def _doubt(versions: list[Fit], term: int) -> str:
    """Why a feature's effect on omega_a is not established by a model's fits, local first."""
    for fit in versions:
        if fit.term_status[OMEGA, term] != Status.OK:
            return str(fit.term_status[OMEGA, term])
    for fit in versions:
        if fit.doubts.get(term) == "not_monotonic":
            return fit.doubts[term]
    signs = {np.sign(fit.values["estimate"][OMEGA, term]) for fit in versions}
    significant = [fit.values["p_value"][OMEGA, term] < LEVEL for fit in versions]
    if not any(significant):
        return "not_significant"
    if len(signs) > 1 and significant[0]:
        return "signs_disagree"
    if not all(significant):
        return "tests_disagree"
    for fit in versions:
        for rival, p_value in zip(fit.maxima[1:], fit.rival_p_values, strict=True):
            if p_value >= LEVEL and np.sign(rival.point.coefficients[OMEGA, term]) not in signs:
                return "rival_maximum"
    return next((fit.doubts[term] for fit in versions if term in fit.doubts), "")


def maxima(named_fits: list[NamedFit]) -> pd.DataFrame:
    """The omega_a coefficients at each maximum of the fits that have estimates."""
    rows = []
    for named in named_fits:
        if named.fit.status in (Status.NO_ADAPTATION, Status.NOT_CONVERGED):
            continue
        p_values = [np.nan, *named.fit.rival_p_values]
        for rank, (maximum, p_value) in enumerate(zip(named.fit.maxima, p_values, strict=False), 1):
            estimates = named.reporting @ maximum.point.coefficients[OMEGA]
            estimates[named.fit.diverged(maximum.point)] = np.nan
            peak = (
                named.model,
                named.neutral_rates,
                rank,
                maximum.point.log_likelihood,
                maximum.starts,
                p_value,
            )
            rows += [(*peak, *pair) for pair in zip(named.terms, estimates, strict=True)]
    columns = ["model", "neutral_rates", "rank", "lnL", "starts", "p_worse", "term", "estimate"]
    return pd.DataFrame(rows, columns=columns)
