"""Standardise each species over its genes, and fit the curve of divergence among pairs."""

import numpy as np

from adaptrace.array_types import Floats
from adaptrace.expression.phylogeny import Phylogeny
from adaptrace.stats.curves import fit_curves

FEWEST_GENES = 50
_ROUNDS = 4


def standardised(means: Floats, present: Floats) -> Floats:
    """Each species (a row) to mean 0 and variance 1 over its genes, with 0 where missing.

    A species that lacks some, such as the lowest, is matched to the others on those it has.
    """
    scaled = _matched(means, present, None)
    for _ in range(0 if present.all() else _ROUNDS):
        typical = scaled.sum(axis=0) / np.maximum(present.sum(axis=0), 1)
        scaled = _matched(means, present, typical)
    return scaled


def _matched(means: Floats, present: Floats, typical: Floats | None) -> Floats:
    """To the mean and spread that `typical` has on each species' genes, over those on all genes."""

    def moments(values: Floats) -> tuple[Floats, Floats]:
        n = np.maximum(present.sum(axis=1, keepdims=True), 2)
        centre = (values * present).sum(axis=1, keepdims=True) / n
        squares = ((values - centre) ** 2 * present).sum(axis=1, keepdims=True)
        return centre, np.maximum(np.sqrt(squares / (n - 1)), 1e-300)

    centre, spread = moments(means)
    scaled = (means - centre) / spread
    if typical is not None:
        centre, spread = moments(typical)
        scaled = (scaled * spread + centre - typical.mean()) / max(typical.std(ddof=1), 1e-300)
    return np.multiply(scaled, present)


def _weighted_variances(values: Floats, shares: Floats, rescales: bool) -> Floats:
    """Of all pairs, for a resample with these `shares` of complete `values` (genes, species)."""
    products = (values.T * shares) @ values
    if rescales:
        products -= np.outer(*[shares @ values] * 2)
        spreads = np.sqrt(np.maximum(products.diagonal(), 1e-100) / (1 - 1 / len(shares)))
        products /= np.outer(spreads, spreads)
    variances: Floats = np.add.outer(*[products.diagonal()] * 2) / 2 - products
    return variances


class PairCurve:
    """Half the mean squared difference of each pair of species is v (1 - exp(-lambda d))."""

    def __init__(self, phylogeny: Phylogeny, present: Floats) -> None:
        self.pairs = np.nonzero(np.triu(present @ present.T >= FEWEST_GENES / 5, 1))
        self.distances = phylogeny.distances[self.pairs]

    def variances(self, values: Floats, present: Floats) -> Floats:
        if present.all():
            squares, n = (values**2).sum(axis=1)[:, None], values.shape[1]
        else:
            squares, n = values**2 @ present.T, np.maximum(present @ present.T, 1)
        variances: Floats = ((squares + squares.T - 2 * values @ values.T) / (2 * n))[self.pairs]
        return variances

    def parameters(self, variances: Floats) -> dict[str, Floats]:
        """For each row of `variances`. Infinite or 0 where the curve is flat or straight."""
        rate, plateau, slope, r_squared = fit_curves(
            self.distances, variances, lambda z: -np.expm1(-z)
        )
        with np.errstate(divide="ignore"):
            return {
                "lambda": rate,
                "sigma": np.sqrt(2 * slope),
                "equilibrium_variance": plateau,
                "ns": 1 / (4 * plateau),
                "half_life": np.log(2) / rate,
                "drift_time": 1 / (2 * slope),
                "r_squared": r_squared,
            }

    def resampled(
        self,
        values: Floats,
        present: Floats,
        resamples: int,
        rng: np.random.Generator,
        rescales: bool,
    ) -> dict[str, Floats]:
        """The estimates, then those of each resample of the genes."""
        variances, n = [self.variances(values, present)], values.shape[1]
        values, present = np.ascontiguousarray(values.T), np.ascontiguousarray(present.T)
        is_complete = present.all()
        for _ in range(resamples):
            genes = rng.integers(n, size=n)
            if is_complete:
                shares = np.bincount(genes, minlength=n) / n
                variances.append(_weighted_variances(values, shares, rescales)[self.pairs])
                continue
            own, has = values[genes].T, present[genes].T
            variances.append(self.variances(standardised(own, has) if rescales else own, has))
        return self.parameters(np.array(variances))
