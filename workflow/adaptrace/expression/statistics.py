"""The likelihood-ratio statistics, for whole blocks of genes."""

from collections.abc import Callable

import numpy as np

from adaptrace.expression.fit import (
    Fit,
    Surface,
    brownian_and_ou,
    in_chunks,
    several_optima,
    with_species_error,
)
from adaptrace.expression.likelihood import Likelihood, Model, Summaries
from adaptrace.stats.simd import Floats


def ratio(null: Fit, alternative: Fit) -> Floats:
    return np.maximum(2 * (alternative.lnl - null.lnl), 0.0)


def constrained(model: Model, genes: Summaries) -> Floats:
    return ratio(*brownian_and_ou(model, genes))


def constrained_with_error(model: Model, genes: Summaries) -> Floats:
    return ratio(*with_species_error(model, genes, *brownian_and_ou(model, genes)))


def adaptive(model: Model, genes: Summaries) -> Floats:
    _, one_optimum = brownian_and_ou(Model.one_optimum(model.phylogeny), genes)
    return ratio(one_optimum, several_optima(model, genes, one_optimum))


def variance_fits(model: Model, genes: Summaries) -> tuple[Fit, Fit, Floats]:
    """Bedford and Hartl's fits with equilibrium variance 1 and free, and the free variance."""
    likelihood = Likelihood(model, genes)
    neutral, surface = Surface(likelihood, 1.0).without_noise(), Surface(likelihood)
    free = surface.above(surface.without_noise(), neutral, [0])
    return neutral, free, likelihood.profiled(*free.parameters)[0] / (2 * free.alpha)


def low_variance(model: Model, genes: Summaries) -> Floats:
    neutral, free, variance = variance_fits(model, genes)
    return ratio(neutral, free) * (variance < 1)


_BY_TEST: dict[str, Callable[[Model, Summaries], Floats]] = {
    "constrained": constrained,
    "constrained_with_error": constrained_with_error,
    "adaptive": adaptive,
    "variance": low_variance,
}


def statistics_of(test: str, model: Model, genes: Summaries) -> Floats:
    """For any number of genes."""
    return in_chunks(genes, lambda own: {test: _BY_TEST[test](model, own)})[test]
