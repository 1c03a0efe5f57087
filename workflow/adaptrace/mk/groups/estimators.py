"""Eqs 9 and 10 of Huang (2022) for many sets of totals at once, and their variances over genes."""

from typing import NamedTuple

import numpy as np

from adaptrace.array_types import Floats

# The two ratios' derivatives by the logarithms of n_func, dn, pn, n_neut, ds and ps.
DIVERGENCE = np.array([-1.0, 1, 0, 1, -1, 0])
POLYMORPHISM = np.array([-1.0, 0, 1, 1, 0, -1])
_FIRST, _SECOND = np.triu_indices(6)


class Rates(NamedTuple):
    alpha: Floats
    omega_a: Floats


def finite(values: Floats) -> Floats:
    return np.where(np.isfinite(values), values, np.nan)


@np.errstate(all="ignore")
def ratios(totals: Floats) -> tuple[Floats, Floats]:
    """dN/dS and pN/pS. totals: (..., 6), in the order of the count columns."""
    n_func, dn, pn, n_neut, ds, ps = np.moveaxis(totals, -1, 0)
    return finite(dn / n_func / (ds / n_neut)), finite(pn / n_func / (ps / n_neut))


@np.errstate(all="ignore")
def rates(totals: Floats) -> Rates:
    """NaN where a denominator is zero."""
    divergence, polymorphism = ratios(totals)
    return Rates(finite(1 - polymorphism / divergence), divergence - polymorphism)


def with_products(counts: Floats) -> Floats:
    """(genes, 27): the six counts, then their pairwise products, whose totals give variances."""
    return np.column_stack([counts, counts[:, _FIRST] * counts[:, _SECOND]])


@np.errstate(all="ignore")
def variances(sums: Floats) -> Rates:
    """Delta-method variances with genes as the units. sums: (..., 27), of `with_products`.

    Scaling all totals changes neither estimate, so the genes' influences sum to zero uncentred.
    """
    totals, products = sums[..., :6], sums[..., 6:]
    divergence, polymorphism = (ratio[..., None] for ratio in ratios(totals))

    def variance(by_logarithms: Floats) -> Floats:
        # A count that is zero in every gene has no influence.
        gradient = np.where(totals > 0, by_logarithms / totals, 0.0)
        terms = gradient[..., _FIRST] * gradient[..., _SECOND] * products
        return finite(np.maximum(terms @ np.where(_FIRST == _SECOND, 1.0, 2.0), 0.0))

    return Rates(
        variance(polymorphism / divergence * (DIVERGENCE - POLYMORPHISM)),
        variance(divergence * DIVERGENCE - polymorphism * POLYMORPHISM),
    )
