"""The part of a sample's likelihood (equation 8) that depends on selection.

With h(a, c) = (a + c) (1 - 1F1(a; a + c; -gamma)) / (a gamma), equation 8 is a
Dirichlet-multinomial times h(X + silent, n - X + replacing) / h(silent, replacing). X counts the
copies of the ancestor's amino acid, and the two rates sum the thetas within it and outside it.
"""

import math
from typing import Any

import numpy as np
from numpy.polynomial import chebyshev

from adaptrace.gamma.model import GAMMAS, N_CLASSES
from adaptrace.stats.simd import Floats, Integers, bare, bare_inlined, filled, kernel, short_row

OWN_RATE = 1e-6  # the ancestor's theta, as in the original program
# The table covers theta up to 0.6 a codon. Roots keep it far from a singularity near -0.2.
MAX_SILENT, MAX_REPLACING, _SHIFT = 0.3, 0.7, 0.2
_SILENT_TERMS, _REPLACING_TERMS = 4, 7
TERMS = _SILENT_TERMS * _REPLACING_TERMS
_LOW = math.sqrt(_SHIFT)


@bare
def log_h(a: float, c: float, gamma: float) -> float:
    """By a series of positive terms, which has no cancellation and no special case at 0."""
    z, b = abs(gamma), a + c
    term = result = share = 1.0
    rest = c / b
    for k in range(1, int(z + 10 * math.sqrt(z)) + 30):
        if gamma < 0:
            term *= (a + k) * z / ((b + k) * (k + 1))
        else:
            term *= z / (k + 1)
            share += rest * b / (b + k)
            rest *= (c + k) / (b + k)
        result += term * share
    return math.log(result) - max(gamma, 0.0)


@bare
def log_selection(n: int, copies: int, silent: float, replacing: float, out: Floats) -> None:
    """For each class: log of the ratio of h, times n! Gamma(1 + theta) / Gamma(n + 1 + theta)."""
    theta = silent + replacing
    common = math.lgamma(n + 1.0) + math.lgamma(1 + theta) - math.lgamma(n + 1 + theta)
    for kind in range(N_CLASSES):
        after = log_h(copies + silent, n - copies + replacing, GAMMAS[kind])
        out[kind] = common + after - log_h(silent, replacing, GAMMAS[kind])


@kernel
def log_selections(cells: Integers, silent: Floats, replacing: Floats) -> Floats:
    """(cells, silent rates, replacing rates, classes)."""
    values = np.empty((len(cells), len(silent), len(replacing), N_CLASSES))
    for cell in range(len(cells)):
        for i in range(len(silent)):
            for j in range(len(replacing)):
                n, copies = cells[cell, 0], cells[cell, 1]
                log_selection(n, copies, silent[i], replacing[j], values[cell, i, j])
    return values


def tabulate(cells: Integers) -> Floats:
    """(cells, terms, classes): polynomials through `log_selection` at Chebyshev's points."""
    rates, fits = [], []
    for terms, most in ((_SILENT_TERMS, MAX_SILENT), (_REPLACING_TERMS, MAX_REPLACING)):
        points = chebyshev.chebpts1(terms)
        rates.append((_LOW + (points + 1) / 2 * (math.sqrt(most + _SHIFT) - _LOW)) ** 2 - _SHIFT)
        fits.append(np.linalg.inv(np.vander(points, terms)))
    values = log_selections(cells, *rates)
    coefficients = np.einsum("ai,bj,cijk->cabk", *fits, values, optimize=True)
    return np.ascontiguousarray(coefficients.reshape(len(cells), TERMS, N_CLASSES))


@bare_inlined
def _position(rate: float, most: float) -> float:
    return (math.sqrt(rate + _SHIFT) - _LOW) * (2 / (math.sqrt(most + _SHIFT) - _LOW)) - 1


@bare_inlined
def interpolated(coefficients: Floats, cell: int, silent: float, replacing: float) -> Any:
    x, y = _position(silent, MAX_SILENT), _position(replacing, MAX_REPLACING)
    result = filled(short_row(coefficients, 0), 0.0)
    for i in range(_SILENT_TERMS):
        first = cell * TERMS + i * _REPLACING_TERMS
        inner = short_row(coefficients, first)
        for j in range(1, _REPLACING_TERMS):
            inner = y * inner + short_row(coefficients, first + j)
        result = x * result + inner
    return result
