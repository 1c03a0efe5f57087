"""Evolve expression along a tree."""

import numpy as np

from adaptrace.array_types import Floats
from adaptrace.expression.fit import LEAST_ALPHA
from adaptrace.expression.likelihood import Model, Summaries
from adaptrace.expression.phylogeny import Phylogeny


def evolve(
    phylogeny: Phylogeny, alpha: Floats, rng: np.random.Generator, has_random_root: bool = False
) -> Floats:
    """(species, genes) about an optimum of 0, for `alpha` (genes,) per tree height.

    A species at the mean depth has variance 1.
    """
    alpha = np.maximum(alpha, LEAST_ALPHA)
    pulls = -np.expm1(np.outer(-phylogeny.lengths, alpha))
    pulls[-1] = has_random_root
    typical = 1.0 if has_random_root else -np.expm1(-2 * alpha)
    values = rng.standard_normal(pulls.shape) * np.sqrt(pulls * (2 - pulls) / typical)
    for node in reversed(range(len(values) - 1)):
        values[node] += (1 - pulls[node]) * values[phylogeny.parents[node]]
    at_tips: Floats = values[phylogeny.tips]
    return at_tips


def shifted(model: Model, alpha: Floats) -> Floats:
    """(species, genes): the change if all regimes but the root's moved, up to 1 in some species."""
    weights = model.weights(alpha)[1:].sum(axis=0)
    change: Floats = weights / np.maximum(weights.max(axis=0), 1e-300)
    return change


def observe(
    values: Floats,
    counts: Floats,
    within: Floats | float,
    species_error: Floats | float,
    rng: np.random.Generator,
) -> Summaries:
    """Replicates with variance `within`, all of a species off by one error of that variance."""
    present = counts > 0
    spread = np.sqrt(species_error + within / np.maximum(counts, 1.0))
    means = (values + spread * rng.standard_normal(values.shape)) * present
    degrees = counts.sum(axis=0) - present.sum(axis=0)
    return Summaries(means, counts, within * 2 * rng.standard_gamma(degrees / 2))
