"""How much error a species' replicates can share, judged from the two closest species.

Such error looks like constraint: both make relatives unlike. With no limit on it, a test can hardly
tell them apart. But two close species differ by at least their errors, which sets a limit.
"""

from typing import NamedTuple

import numpy as np

from adaptrace.expression.likelihood import Summaries
from adaptrace.expression.phylogeny import Phylogeny

# Limits are rounded up to these, so that tissues can share their calibrations.
_LIMITS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.8)
_FEWEST_GENES = 100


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
    a, b = np.unravel_index(distances.argmin(), distances.shape)
    genes = genes.take(np.flatnonzero(present[a] * present[b]))
    within = genes.within / np.maximum(genes.n_values - genes.n_species, 1)
    sampling = within * (genes.counts > 0) / np.maximum(genes.counts, 1)
    weights = 1 / np.maximum(genes.variance + within, 1e-280)  # so that all genes weigh alike
    between = ((genes.means[a] - genes.means[b]) ** 2 - sampling[a] - sampling[b]) / 2 * weights
    whole = max(np.mean((genes.variance - sampling.sum(axis=0) / genes.n_species) * weights), 1e-9)
    share = float(between.mean() / whole)
    most = share + 2 * between.std() / whole / np.sqrt(len(between))
    limit = next((own for own in _LIMITS if most <= own / (1 + own)), np.inf)
    return ErrorLimit(limit, (phylogeny.species[a], phylogeny.species[b]), share)
