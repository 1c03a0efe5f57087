"""How much error a species' replicates can share, judged from the closest species.

Such error looks like constraint: both make relatives unlike. With no limit on it, a test can hardly
tell them apart. But two close species differ by at least their errors, which sets a limit.
"""

from typing import NamedTuple

import numpy as np

from adaptrace.array_types import Floats
from adaptrace.expression.likelihood import Summaries
from adaptrace.expression.phylogeny import Phylogeny

# Limits are rounded up to these, so that tissues can share their calibrations.
_LIMITS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.8)
_FEWEST_GENES = 100
_AS_CLOSE, _MOST_PAIRS = 2.0, 20  # the worst of the pairs within this factor of the closest counts


class ErrorLimit(NamedTuple):
    limit: float  # over the variance that evolution gives a species
    pair: tuple[str, str] | None = None
    share: float = np.nan  # of the variance among species, that the pair has between them


def error_limit(phylogeny: Phylogeny, genes: Summaries) -> ErrorLimit:
    present = (genes.counts > 0).astype(float)
    usable = np.triu(present @ present.T >= _FEWEST_GENES, 1)
    if not usable.any():
        return ErrorLimit(np.inf)
    distances = np.where(usable, phylogeny.distances.round(12), np.inf)
    close = np.argwhere(distances <= _AS_CLOSE * distances.min())
    closest = sorted(close.tolist(), key=lambda pair: distances[*pair])[:_MOST_PAIRS]
    most, share, a, b = max((*_at_zero(genes, distances, a, b), a, b) for a, b in closest)
    # Under drift, species show only the part of their variance that they do not share.
    shown = phylogeny.distances[usable].mean() / (2 * phylogeny.height)
    limit = next((own for own in _LIMITS if most <= own / (shown + own)), np.inf)
    return ErrorLimit(limit, (phylogeny.species[a], phylogeny.species[b]), share)


def _at_zero(genes: Summaries, distances: Floats, a: int, b: int) -> tuple[float, float]:
    """The most of a pair's share that could be left at distance zero; and that share."""
    share, error = _share_between(genes, a, b)
    most, farther = share + 2 * error, np.where(distances > 3 * distances[a, b], distances, np.inf)
    if np.isfinite(nearest := farther.min()):
        # Divergence is concave in distance, so a line through two pairs is above it at zero.
        others = (
            _share_between(genes, c, d) for c, d in np.argwhere(farther == nearest)[:_MOST_PAIRS]
        )
        least = min(other - 2 * other_error for other, other_error in others)
        most -= distances[a, b] / (nearest - distances[a, b]) * max(least - most, 0.0)
    return most, share


def _share_between(genes: Summaries, a: int, b: int) -> tuple[float, float]:
    """The variance between two species over that among all, beyond sampling; and its SE."""
    genes = genes.take(np.flatnonzero(genes.counts[a] * genes.counts[b]))
    within = genes.within / np.maximum(genes.n_values - genes.n_species, 1)
    sampling = within * (genes.counts > 0) / np.maximum(genes.counts, 1)
    weights = 1 / np.maximum(genes.variance + within, 1e-280)  # so that all genes weigh alike
    between = ((genes.means[a] - genes.means[b]) ** 2 - sampling[a] - sampling[b]) / 2 * weights
    whole = max(np.mean((genes.variance - sampling.sum(axis=0) / genes.n_species) * weights), 1e-9)
    return float(between.mean() / whole), float(between.std() / whole / np.sqrt(len(between)))
