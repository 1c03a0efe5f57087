"""What pooled counts say with no model: alpha, omega_a (eqs 9, 10), and any sign of adaptation."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr

from adaptrace.array_types import Floats, Mask
from adaptrace.formats.sites import COUNT_COLUMNS
from adaptrace.genetics.jukes_cantor import SATURATED, distance_of
from adaptrace.mk.groups.estimators import DIVERGENCE, POLYMORPHISM
from adaptrace.mk.model import Data
from adaptrace.stats.normal import Z_95

_TAILS = (0.2, 0.04)
Chosen = tuple[Mask | None, Mask | None]  # functional and neutral rows; None for all


class _Totals(NamedTuple):
    counts: Floats  # (6,)
    covariances: tuple[Floats, Floats]  # of their logarithms: as Poisson counts, and by cluster

    def se(self, gradient: Floats) -> float:
        return float(np.sqrt(np.max([gradient @ matrix @ gradient for matrix in self.covariances])))


def _totals(data: Data, chosen: Chosen = (None, None), pseudocount: float = 0.0) -> _Totals:
    """Totals over the chosen rows of each class."""
    classes = data.functional, data.neutral
    counts = [
        rows.counts if own is None else rows.counts * own
        for rows, own in zip(classes, chosen, strict=True)
    ]
    totals = np.concatenate([own.sum(axis=1) for own in counts]) + pseudocount
    poisson = np.diag(np.tile([0.0, 1.0, 1.0], 2) / totals)
    clustered, lines = poisson.copy(), []
    for rows, own in zip(classes, counts, strict=True):
        if (units := rows.units) is not None:
            first_rows = np.flatnonzero(np.concatenate([[True], units[1:] != units[:-1]]))
            clusters, n_clusters = data.clusters[units[first_rows]], data.clusters.max() + 1
            by_unit = np.add.reduceat(own, first_rows, axis=1)
            lines += [np.bincount(clusters, line, n_clusters) for line in by_unit]
    if lines:
        shares = np.array(lines) / totals[: len(lines), None]
        clustered[: len(lines), : len(lines)] = shares @ shares.T
    return _Totals(totals, (poisson, clustered))


def pooled_omega_a(functional: Floats, neutral: Floats) -> float:
    """Eq. 10. Each class is (3,): sites, substitutions, SNPs."""
    _, divergence, polymorphism = functional / functional[0] / (neutral / neutral[0])
    return float(divergence - polymorphism)


@np.errstate(all="ignore")
def pooled_table(data: Data) -> pd.DataFrame:
    """The totals, and the estimates with 95% intervals by the delta method."""
    totals = _totals(data)
    n_func, dn, pn, n_neut, ds, ps = counts = totals.counts
    divergence, polymorphism = dn / n_func / (ds / n_neut), pn / n_func / (ps / n_neut)

    divergence = divergence if ds else np.nan  # an infinite ratio would give alpha = 1

    def offsets(gradient: Floats) -> Floats:
        margin = Z_95 * totals.se(gradient)
        return np.array([0.0, -margin, margin])

    omega_a = pooled_omega_a(counts[:3], counts[3:])
    rows = {
        "alpha": 1 - polymorphism / divergence * np.exp(-offsets(POLYMORPHISM - DIVERGENCE)),
        "omega_a": omega_a + offsets(divergence * DIVERGENCE - polymorphism * POLYMORPHISM),
        "dn_ds": divergence * np.exp(offsets(DIVERGENCE)),
        "pn_ps": polymorphism * np.exp(offsets(POLYMORPHISM)),
    } | {name: [total, np.nan, np.nan] for name, total in zip(COUNT_COLUMNS, counts, strict=True)}
    table = pd.DataFrame.from_dict(rows, "index", columns=["estimate", "low", "high"])
    return table.replace([np.inf, -np.inf], np.nan).rename_axis("quantity").reset_index()


def _excess_divergence_p(data: Data, chosen: Chosen = (None, None)) -> float:
    """A one-sided MK test, clustered and corrected for repeated substitutions."""
    totals = _totals(data, chosen, pseudocount=0.5)
    sites, divergent, polymorphic = totals.counts.reshape(2, 3).T
    distance = distance_of(np.minimum(divergent / sites, SATURATED))
    functional, neutral = np.log(distance * sites / polymorphic)
    return float(ndtr((neutral - functional) / totals.se(DIVERGENCE - POLYMORPHISM)))


def _ends(data: Data, feature: int) -> Iterator[Chosen]:
    """The rows at either end of a feature. For a gene set, those are the set and the rest.

    They are set against the neutral sites at the same end, if those have the feature.
    """
    values, neutral = data.functional.features[feature], data.neutral.features[feature]
    is_by_gene = data.neutral.counts.shape[1] > 1 and np.array_equal(values, neutral)
    sizes = set()
    for sign in (1, -1):
        signed = sign * values
        for edge in np.quantile(signed, 1 - np.array(_TAILS)):
            beyond = np.greater_equal if edge > signed.min() else np.greater
            chosen = beyond(signed, edge)
            if (sign, chosen.sum()) not in sizes:
                sizes.add((sign, chosen.sum()))
                is_local = is_by_gene or data.at_neutral_sites[feature]
                yield chosen, beyond(sign * neutral, edge) if is_local else None


def adaptation_p_value(data: Data, level: float) -> float:
    """Test omega_a = 0 at all sites, stopping once the p-value is known to be below `level`.

    Half of the level goes to all sites together, and the rest to the ends of the features. The test
    uses counts alone, because a regression takes any misfit of polymorphism for adaptation.
    """
    overall, features = _excess_divergence_p(data), data.functional.features
    if not len(features) or 2 * overall < level:
        return overall
    at_ends = [
        _excess_divergence_p(data, chosen)
        for n in range(len(features))
        for chosen in _ends(data, n)
    ]
    return min(1.0, 2 * overall, 2 * len(at_ends) * min(at_ends, default=1.0))
