"""The likelihood-ratio statistics, for whole blocks of genes."""

from typing import Literal

import numpy as np

from adaptrace.array_types import Floats
from adaptrace.expression.fit import (
    Fit,
    Surface,
    brownian_and_ou,
    in_chunks,
    several_optima,
    with_species_error,
)
from adaptrace.expression.likelihood import Likelihood, Model, Summaries

Test = Literal["constrained", "adaptive", "variance"]


def ratio(null: Fit, alternative: Fit) -> Floats:
    return np.maximum(2 * (alternative.lnl - null.lnl), 0.0)


def constrained(
    model: Model, genes: Summaries, plain: tuple[Fit, Fit], error_limit: float
) -> Floats:
    if not error_limit:
        return ratio(*plain)
    brownian, ou = with_species_error(model, genes, plain, error_limit)
    return 2 * (ou - brownian)


def variance_fits(model: Model, genes: Summaries) -> tuple[Fit, Fit, Floats]:
    """Bedford and Hartl's fits with equilibrium variance 1 and free, and the free variance."""
    likelihood = Likelihood(model, genes)
    neutral, surface = Surface(likelihood, 1.0).without_noise(), Surface(likelihood)
    free = surface.above(surface.without_noise(), neutral, [0])
    return neutral, free, likelihood.profiled(*free.parameters)[0] / (2 * free.alpha)


def statistics_of(test: Test, model: Model, genes: Summaries, error_limit: float = 0.0) -> Floats:
    """For any number of genes. That of the variance is 0 unless it is estimated below 1."""

    def compute(own: Summaries) -> Floats:
        if test == "variance":
            neutral, free, variance = variance_fits(model, own)
            return ratio(neutral, free) * (variance < 1)
        plain = brownian_and_ou(Model.one_optimum(model.phylogeny), own)
        if test == "constrained":
            return constrained(model, own, plain, error_limit)
        return ratio(plain[1], several_optima(model, own, plain[1]))

    return in_chunks(genes, lambda own: {test: compute(own)})[test]
