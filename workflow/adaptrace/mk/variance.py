"""Variances that hold when genes differ in ways that the features do not explain."""

from typing import NamedTuple

import numpy as np

from adaptrace.array_types import Floats
from adaptrace.mk.kernels import unit_sums
from adaptrace.mk.model import Data
from adaptrace.stats.linear import effective_count, nearest_covariance


class Spread(NamedTuple):
    """The score along each of m directions, and views of its variance. All are (m,)."""

    score: Floats
    sandwich: Floats  # from each cluster's own residuals
    pooled: Floats  # as if every gene were as overdispersed as genes are on average
    clusters: Floats  # the effective number of clusters that the score rests on

    @property
    def cautious(self) -> Floats:
        """A few genes may all happen to lie on one side, where the sandwich comes out too small;
        or hold an outlier, where the pooled variance does. The larger of the two guards both."""
        return np.maximum(self.sandwich, self.pooled)


class _Sums(NamedTuple):
    """One site class, summed by unit. Independent sites make a single unit."""

    is_clustered: bool
    log_likelihood: Floats  # (units,)
    residuals: Floats  # (units, 2): of substitutions and of SNPs
    means: Floats  # (units, 2)
    scores: Floats  # (m, units)
    information: Floats  # (m, units)
    loads: Floats  # (m, units, 2): the score's move when either count doubles


def _sums(data: Data, coefficients: Floats, directions: Floats) -> list[_Sums]:
    sums = []
    for rows, functional in ((data.functional, True), (data.neutral, False)):
        units = np.zeros(rows.counts.shape[1], np.int32) if rows.units is None else rows.units
        n_units = 1 if rows.units is None else len(data.clusters)
        totals, along = unit_sums(
            coefficients, rows.features, rows.counts, functional, units, n_units, directions
        )
        by_unit = totals[:, 0], totals[:, 1::2], totals[:, 2::2]
        by_direction = along[:, :, 0], along[:, :, 1], along[:, :, 2:]
        sums.append(_Sums(rows.units is not None, *by_unit, *by_direction))
    return sums


def _by_cluster(data: Data, parts: list[Floats]) -> Floats:
    """Add arrays of shape (m, units), and sum their units to clusters."""
    return np.array([np.bincount(data.clusters, line) for line in np.sum(parts, axis=0)])


def _overdispersion(residuals: Floats, means: Floats) -> Floats:
    """Moment estimate of the covariance of the factors by which a gene's counts miss their means.

    residuals, means: (units, kinds of count).
    """
    excess = residuals.T @ residuals - np.diag(means.sum(axis=0))
    return nearest_covariance(excess / np.maximum(means.T @ means, 1e-300))


def spread(data: Data, coefficients: Floats, directions: Floats) -> Spread:
    """directions: (m, 4, terms)."""
    sums = _sums(data, coefficients, directions)
    score = np.sum([part.scores.sum(axis=1) for part in sums], axis=0)
    independent = np.zeros(len(directions))
    independent += sum(part.information[:, 0] for part in sums if not part.is_clustered)
    clustered = [part for part in sums if part.is_clustered]
    if not clustered:
        return Spread(score, independent, independent, np.full(len(directions), np.inf))
    overdispersion = _overdispersion(
        np.hstack([part.residuals for part in clustered]),
        np.hstack([part.means for part in clustered]),
    )
    loads = np.concatenate([part.loads for part in clustered], axis=2)
    extra = np.einsum("muk,muk->m", loads @ overdispersion, loads)
    scores = _by_cluster(data, [part.scores for part in clustered])
    information = _by_cluster(data, [part.information for part in clustered])
    return Spread(
        score,
        independent + (scores**2).sum(axis=1),
        independent + information.sum(axis=1) + extra,
        effective_count(information),
    )


def lead_z(data: Data, best: Floats, rival: Floats) -> float:
    """Vuong's statistic, by cluster: how clearly one set of coefficients fits better."""
    none = np.zeros((0, *best.shape))
    by_unit, independent = np.zeros((1, len(data.clusters))), 0.0
    for ahead, behind in zip(_sums(data, best, none), _sums(data, rival, none), strict=True):
        if ahead.is_clustered:
            by_unit += ahead.log_likelihood - behind.log_likelihood
        else:
            independent += ahead.log_likelihood[0] - behind.log_likelihood[0]
    # Among independent sites, a difference in lnL has about twice its size as its variance.
    variance = (_by_cluster(data, [by_unit]) ** 2).sum() + 2 * abs(independent)
    return float((by_unit.sum() + independent) / np.sqrt(max(variance, 1e-300)))
