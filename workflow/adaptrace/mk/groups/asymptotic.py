"""The asymptotic MK estimate (Messer and Petrov 2013), for many spectra at once."""

from typing import NamedTuple

import numpy as np

from adaptrace.array_types import Floats
from adaptrace.mk.groups.estimators import finite

FEWEST_BINS = 5
_LOG_RATES = np.linspace(np.log(0.05), np.log(100.0), 48)
_REFINEMENTS = 14


class Curves(NamedTuple):
    """alpha(x) = a + b exp(-c x); or a + b x where c is NaN. `alpha` is its value at x = 1."""

    alpha: Floats
    a: Floats
    b: Floats
    c: Floats


@np.errstate(all="ignore")
def alpha_by_frequency(dn: Floats, ds: Floats, pn: Floats, ps: Floats) -> Floats:
    """dn, ds: (spectra,). pn, ps: (spectra, bins). NaN in a bin without neutral SNPs."""
    return finite(1 - (ds / dn)[:, None] * pn / ps)


@np.errstate(all="ignore")
def fit_asymptotes(x: Floats, alphas: Floats) -> Curves:
    """Unweighted least squares for each row of `alphas` (spectra, bins), skipping its NaN.

    Given c, the curve is linear in a and b, so only c is searched. The straight line is taken where
    it has the lower AIC.
    """
    known = np.isfinite(alphas)
    n = known.sum(axis=1)
    mean = np.where(known, alphas, 0.0).sum(axis=1) / n
    centred = np.where(known, alphas - mean[:, None], 0.0)

    def regress(shape: Floats) -> tuple[Floats, Floats, Floats]:
        """Intercept, slope and residual sum of squares."""
        centre = (known * shape).sum(axis=1) / n
        shape = known * (shape - centre[:, None])
        slope = (shape * centred).sum(axis=1) / (shape**2).sum(axis=1)
        return mean - slope * centre, slope, ((centred - slope[:, None] * shape) ** 2).sum(axis=1)

    def misfit(log_rate: Floats) -> Floats:
        return np.nan_to_num(regress(np.exp(-np.exp(log_rate)[:, None] * x))[2], nan=np.inf)

    shapes = np.exp(-np.outer(x, np.exp(_LOG_RATES)))
    spread = known @ shapes**2 - (known @ shapes) ** 2 / n[:, None]
    best = _LOG_RATES[np.nan_to_num((centred @ shapes) ** 2 / spread, posinf=0.0).argmax(axis=1)]
    least, step = misfit(best), _LOG_RATES[1] - _LOG_RATES[0]
    for _ in range(_REFINEMENTS):
        step /= 2
        for trial in np.clip([best - step, best + step], _LOG_RATES[0], _LOG_RATES[-1]):
            found = misfit(trial)
            best, least = np.where(found < least, trial, best), np.minimum(found, least)
    c = np.exp(best)
    a, b, left = regress(np.exp(-c[:, None] * x))
    intercept, slope, left_by_line = regress(x)
    is_curve = left * np.exp(2 / n) < left_by_line
    fitted = np.where(
        is_curve,
        [a + b * np.exp(-c), a, b, c],
        [intercept + slope, intercept, slope, np.full(len(n), np.nan)],
    )
    return Curves(*np.where(n >= FEWEST_BINS, fitted, np.nan))
