"""A fit's parameters in the tree's own units, with those that the data leave open withheld."""

import numpy as np
from numpy.typing import NDArray

from adaptrace.expression.fit import ALPHA, Fit, Surface
from adaptrace.expression.likelihood import Likelihood, Model, Summaries
from adaptrace.stats.simd import Floats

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


def estimates(model: Model, genes: Summaries, fit: Fit) -> dict[str, Floats]:
    """`optima` is (regimes, genes). `shift` is the largest change that a regime has made in a
    species, which is known even where the optimum is not."""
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
    reached = (model.weights(alpha) * (genes.counts > 0)).max(axis=1)
    is_known = (reached >= _LEAST_WEIGHT) & ~(all_noise & (len(optima) > 1))
    changes = (optima - optima[0]) * reached
    no_noise = (nugget < 1e-6) & (not model.has_random_root)
    flags = (is_zero, is_infinite, all_noise, no_noise, ~is_known.all(axis=0))
    return {
        "alpha": np.select([is_zero, is_infinite | all_noise], [0.0, np.nan], alpha / height),
        "sigma2": np.where(is_infinite | all_noise, np.nan, sigma2 / height),
        "equilibrium_variance": np.where(is_zero | all_noise, np.nan, sigma2 / (2 * alpha)),
        "within_variance": sigma2 * surface.likelihood.noise(alpha, nugget, share)[0] * ~no_noise,
        "optima": np.where(is_known, optima, np.nan),
        "shift": changes[np.abs(changes).argmax(axis=0), np.arange(len(genes))],
        "flags": 2.0 ** np.arange(len(FLAGS)) @ flags,
    }
