"""Transition probabilities of one rate matrix on many branches, and their exact derivatives.

By uniformisation, P(t) = sum over k of Poisson(k; mu t) B^k with B = I + Q / mu. B has ten entries
a row, so its powers are cheap, and all branches share them. No term is negative, so even the
smallest probability is accurate. A long branch is halved until the series is short, then squared.

A branch's matrix is stored transposed, T[j, i] = P(i -> j), in `SLOT` rows of `matrices`. Its
adjoint, in the same rows of `adjoints`, is dlnL/dT[j, i] divided by the frequency of i.
"""

import numpy as np

from adaptrace.genetics.neighbours import IS_TRANSITION, NEIGHBOURS
from adaptrace.stats.simd import (
    STRIP,
    WIDTH,
    Floats,
    Integers,
    filled,
    inlined,
    kernel,
    multiply,
    put_row,
    put_strip,
    row,
    strip,
    total,
)

STATES = WIDTH  # every codon is a state, stops too

SLOT = STATES + 1  # the spare row keeps the branches out of each other's cache sets
_DEGREE = 10

_MAX_TERMS, _MAX_HALVINGS = 49, 32
SERIES_ROWS = STATES * _MAX_TERMS
SCRATCH_ROWS = SERIES_ROWS + STATES * (_MAX_HALVINGS + 1)


@inlined
def _n_terms(mean: float) -> int:
    """Enough for a relative error of 1e-10 even where three bases change. Odd, like `SLOT`."""
    terms, size = 4, mean / 4
    while terms < _MAX_TERMS and (terms < 9 or size > 1e-10):
        terms += 1
        size *= mean / terms
    return terms | 1


@kernel
def _series(jumps: Floats) -> tuple[Integers, Floats]:
    """For each branch's mean number of jumps: its halvings (n,), and its weights (n, terms)."""
    halvings, best, terms = np.zeros(len(jumps), np.int64), np.inf, 0
    for limit in (8.0, 4.0, 2.0, 1.0):
        trial, longest = np.zeros(len(jumps), np.int64), 0.0
        for branch, mean in enumerate(jumps):
            while mean > limit and trial[branch] < _MAX_HALVINGS:
                mean, trial[branch] = mean / 2, trial[branch] + 1
            longest = max(longest, mean)
        # In row operations: the sparse steps, the branches' sums, and the squarings.
        cost = _n_terms(longest) * (60 + 2 * len(jumps)) + 4 * STATES * trial.sum()
        if cost < best:
            halvings, best, terms = trial, cost, _n_terms(longest)
    weights = np.empty((len(jumps), terms))
    for branch in range(len(jumps)):
        mean = jumps[branch] / 2.0 ** halvings[branch]
        weight, left = np.exp(-mean), 1.0
        for k in range(terms):
            weights[branch, k] = weight
            left -= weight
            weight = weight * mean / (k + 1) if weight > 1e-100 else 0.0
        weights[branch, terms - 1] += left if left > 1e-14 else 0.0
    return halvings, weights


@kernel
def _jump_matrix(parts: Floats, kappa: float, omega: float) -> tuple[Floats, Floats, float]:
    """B by rows with its derivatives by ln kappa and omega (3, 64, 10), B by columns, and mu.

    `parts` (2, 64, 10) has the synonymous and the nonsynonymous rates for kappa = omega = 1.
    """
    by_row, by_column = np.zeros((3, STATES, _DEGREE)), np.empty((STATES, _DEGREE))
    for i in range(STATES):
        for n in range(1, _DEGREE):
            factor = kappa if IS_TRANSITION[n] else 1.0
            by_row[0, i, n] = factor * (parts[0, i, n] + omega * parts[1, i, n])
            by_row[1, i, n] = by_row[0, i, n] if IS_TRANSITION[n] else 0.0
            by_row[2, i, n] = factor * parts[1, i, n]
            for kind in range(3):
                by_row[kind, i, 0] -= by_row[kind, i, n]
    mu = max(-by_row[0, :, 0].min(), 1e-12)
    by_row *= 1.0 / mu
    for i in range(STATES):
        by_row[0, i, 0] = max(1.0 + by_row[0, i, 0], 0.0)
    for i in range(STATES):
        for n in range(_DEGREE):
            by_column[i, n] = by_row[0, NEIGHBOURS[i, n], n]  # a flip undoes itself
    return by_row, by_column, mu


@inlined
def _square(source: Floats, at: int, out: Floats, out_at: int) -> None:
    place = (at * STATES, STATES, 1)
    multiply(source.ravel(), place, source, (at, 1), out, (out_at, 1), STATES, STATES, False)


@kernel
def fill_matrices(
    parts: Floats,
    kappa: float,
    omega: float,
    lengths: Floats,
    first: int,
    matrices: Floats,
    powers: Floats,
    scratch: Floats,
) -> None:
    """Fill a slot per unscaled length, from slot `first`. `powers` keeps the series' terms."""
    _, by_column, mu = _jump_matrix(parts, kappa, omega)
    halvings, weights = _series(mu * lengths)
    n, terms = weights.shape
    zero = filled(row(powers, 0), 0.0)
    for j in range(STATES):
        put_row(powers, j * terms, zero)
        powers[j * terms, j] = 1.0
    for k in range(1, terms):
        for j in range(STATES):
            values = zero
            for m in range(_DEGREE):
                values += by_column[j, m] * row(powers, NEIGHBOURS[j, m] * terms + k - 1)
            put_row(powers, j * terms + k, values)
    flat = weights.ravel()
    for j in range(STATES):
        out_at = (first * SLOT + j, SLOT)
        multiply(flat, (0, terms, 1), powers, (j * terms, 1), matrices, out_at, n, terms, False)
    for branch in range(n):
        at = (first + branch) * SLOT
        for _ in range(halvings[branch]):
            for j in range(STATES):
                put_row(scratch, j, row(matrices, at + j))
            _square(scratch, 0, matrices, at)


@kernel
def _unsquare(
    weights: Floats, halvings: int, powers: Floats, adjoints: Floats, at: int, scratch: Floats
) -> None:
    """Turn a matrix's adjoint into that of the matrix which was squared to make it."""
    terms, flat = len(weights), scratch.ravel()
    for j in range(STATES):
        multiply(
            weights, (0, 0, 1), powers, (j * terms, 1), scratch, (STATES + j, 1), 1, terms, False
        )
    for level in range(1, halvings):
        _square(scratch, level * STATES, scratch, (level + 1) * STATES)
    for level in range(halvings, 0, -1):
        for j in range(STATES):
            put_row(scratch, j, row(adjoints, at + j))
        # W T + T' W: by reversibility, T commutes with the division by frequencies.
        root, size = level * STATES, STATES
        multiply(flat, (0, size, 1), scratch, (root, 1), adjoints, (at, 1), size, size, False)
        multiply(flat, (root * size, 1, size), scratch, (0, 1), adjoints, (at, 1), size, size, True)


@kernel
def differentiate(
    parts: Floats,
    frequencies: Floats,
    kappa: float,
    omega: float,
    lengths: Floats,
    first: int,
    matrices: Floats,
    adjoints: Floats,
    powers: Floats,
    scratch: Floats,
) -> tuple[float, float, Floats]:
    """dlnL by ln kappa, by omega and by each length, after `fill_matrices`. Spoils `adjoints`.

    `frequencies` has shape (1, 64).
    """
    by_row, by_column, mu = _jump_matrix(parts, kappa, omega)
    halvings, weights = _series(mu * lengths)
    n, terms = weights.shape
    by_column[:, 0] -= 1.0
    by_length = np.empty(n)
    for branch in range(n):
        at, slope = (first + branch) * SLOT, 0.0
        for column in range(0, STATES, STRIP):
            product = zero = filled(strip(powers, 0, column), 0.0)
            for j in range(STATES):
                change = zero  # dT/dt = Q' T
                for m in range(_DEGREE):
                    change += by_column[j, m] * strip(matrices, at + NEIGHBOURS[j, m], column)
                product += change * strip(adjoints, at + j, column)
            slope += total(product * strip(frequencies, 0, column))
        by_length[branch] = mu * slope
        if halvings[branch]:
            _unsquare(weights[branch], halvings[branch], powers, adjoints, at, scratch)
    flat = weights.ravel()
    for j in range(STATES):
        right_at = (first * SLOT + j, SLOT)
        multiply(flat, (0, 1, terms), adjoints, right_at, scratch, (j * terms, 1), terms, n, False)
    # Back through the powers, as in Horner's rule.
    by_kappa = by_omega = 0.0
    for column in range(0, STATES, STRIP):
        kappa_sum = omega_sum = zero = filled(strip(powers, 0, column), 0.0)
        for k in range(terms - 2, -1, -1):
            for i in range(STATES):
                own, of_kappa, of_omega = strip(scratch, i * terms + k, column), zero, zero
                for m in range(_DEGREE):
                    later = strip(scratch, NEIGHBOURS[i, m] * terms + k + 1, column)
                    own += by_row[0, i, m] * later
                    of_kappa += by_row[1, i, m] * later
                    of_omega += by_row[2, i, m] * later
                put_strip(scratch, i * terms + k, column, own)
                power = strip(powers, i * terms + k, column)
                kappa_sum += of_kappa * power
                omega_sum += of_omega * power
        by_kappa += total(kappa_sum * strip(frequencies, 0, column))
        by_omega += total(omega_sum * strip(frequencies, 0, column))
    return by_kappa, by_omega, by_length
