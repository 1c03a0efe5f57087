"""A fit's parameters in the tree's own units, with those that the data leave open withheld."""

import numpy as np
from numpy.typing import NDArray

from adaptrace.array_types import Floats
from adaptrace.expression.fit import ALPHA, Fit, Surface
from adaptrace.expression.likelihood import Likelihood, Model, Summaries

FLAGS = ("alpha_zero", "alpha_infinite", "all_noise", "no_noise", "optimum_not_identified")
_FLAT = 2e-3  # a bound this close in lnL is as good as the estimate
_LEAST_WEIGHT = 0.2  # an optimum that no species has come this near is an extrapolation


def flag_names(flags: Floats) -> NDArray[np.object_]:
    """From one bit for each of `FLAGS`."""
    names = [
        ",".join(flag for bit, flag in enumerate(FLAGS) if number >> bit & 1) or "none"
        for number in range(1 << len(FLAGS))
    ]
    return np.array([names[int(number)] for number in flags.tolist()], object)


def _reach(weights: Floats) -> Floats:
    """(regimes, genes): how much of each optimum the species show that the others do not mimic."""
    grams = np.einsum("rsg,qsg->grq", weights, weights) + 1e-12 * np.eye(len(weights))
    apart: Floats = np.diagonal(np.linalg.inv(grams), axis1=1, axis2=2).T ** -0.5
    np.minimum(apart, weights.max(axis=1), out=apart)
    return apart


def estimates(model: Model, genes: Summaries, fit: Fit) -> dict[str, Floats]:
    """`optima` is (regimes, genes). `shift` is the largest difference that the regimes make
    between species, which is known even where the optima are not."""
    surface, height = Surface(Likelihood(model, genes)), model.phylogeny.height
    alpha, nugget, share = fit.parameters
    sigma2, optima = surface.likelihood.profiled(alpha, nugget, share)
    at_bounds = []
    for bound in (surface.low, surface.high):
        points = fit.points.copy()
        points[ALPHA] = bound[ALPHA]
        at_bounds.append(surface.at(points).lnl > fit.lnl - _FLAT)
    all_noise = at_bounds[0] & at_bounds[1]
    is_zero, is_infinite = (own & ~all_noise for own in at_bounds)
    weights = model.weights(alpha) * (genes.counts > 0)
    is_known = (_reach(weights) >= _LEAST_WEIGHT) & ~(all_noise & (len(optima) > 1))
    centred = np.abs(genes.means - surface.likelihood.centre) * (genes.counts > 0)
    is_known &= _LEAST_WEIGHT * np.abs(optima - surface.likelihood.centre) <= centred.max(axis=0)
    # Among species, against those that are nearest the root's regime.
    expected, genes_at = np.einsum("rsg,rg->sg", weights, optima), np.arange(len(genes))
    changes = (expected - expected[(weights[0] - (genes.counts == 0)).argmax(axis=0), genes_at]) * (
        genes.counts > 0
    )
    no_noise = (nugget < 1e-6) & (not model.has_random_root)
    flags = (is_zero, is_infinite, all_noise, no_noise, ~is_known.all(axis=0))
    return {
        "alpha": np.select([is_zero, is_infinite | all_noise], [0.0, np.nan], alpha / height),
        "sigma2": np.where(is_infinite | all_noise, np.nan, sigma2 / height),
        "equilibrium_variance": np.where(is_zero | all_noise, np.nan, sigma2 / (2 * alpha)),
        "within_variance": sigma2 * surface.likelihood.noise(alpha, nugget, share)[0] * ~no_noise,
        "optima": np.where(is_known, optima, np.nan),
        "shift": changes[np.abs(changes).argmax(axis=0), genes_at],
        "flags": 2.0 ** np.arange(len(FLAGS)) @ flags,
    }
