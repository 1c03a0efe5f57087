"""Felsenstein's pruning and its reverse, over the distinct patterns of each subtree.

A program is an array of steps, children first, with the columns named below. A step turns the
product of its two children's messages, or a tip's codons, into a message: a row of 64 per pattern.
Rows are kept above 2^-128 by shifts of their binary exponent, so that no tree underflows.
"""

import numpy as np
from numpy.typing import NDArray

from adaptrace.codon.transitions import SLOT, STATES
from adaptrace.stats.simd import (
    Floats,
    Integers,
    filled,
    inlined,
    kernel,
    lowest_bit,
    multiply,
    put_row,
    row,
    total,
)

Links = NDArray[np.int32]
Sets = NDArray[np.uint64]

# The children's steps (-1 at a tip); the matrix (-1 for none); the class that a root completes (-1
# elsewhere); the patterns' first link and their number; the first row of messages and of adjoints.
LEFT, RIGHT, MATRIX, CLASS, LINK, SIZE, MESSAGE, ADJOINT = range(8)

TILE = 32  # patterns at a time, so that they and a matrix stay in the first-level cache
_SHIFT = 128


@kernel
def find_patterns(nodes: Integers, symbols: NDArray[np.int16]) -> tuple[Links, Integers, Links]:
    """Number the distinct patterns of each subtree in the order of their first site.

    `nodes` (n, 3) has each node's two children, or -1, -1 and its row of `symbols` (tips, sites).
    Returns the links (patterns, 2) to the children's patterns or to a tip's symbol, each node's
    first link (n + 1,), and the last node's pattern at each site.
    """
    n_sites = symbols.shape[1]
    at_site = np.empty((len(nodes), n_sites), np.int32)
    links = np.empty((len(nodes) * n_sites, 2), np.int32)
    starts = np.zeros(len(nodes) + 1, np.int64)
    latest = np.full(max(n_sites, symbols.max() + 1), -1, np.int32)
    earlier = np.empty(n_sites, np.int32)  # chains of the patterns that share a left half
    for node in range(len(nodes)):
        left, right, tip = nodes[node]
        start, count = starts[node], 0
        for site in range(n_sites):
            a = symbols[tip, site] if left < 0 else at_site[left, site]
            b = 0 if left < 0 else at_site[right, site]
            found = latest[a]
            while found >= 0 and links[start + found, 1] != b:
                found = earlier[found]
            if found < 0:
                found, count = count, count + 1
                links[start + found, 0], links[start + found, 1] = a, b
                earlier[found], latest[a] = latest[a], found
            at_site[node, site] = found
        for pattern in range(count):
            latest[links[start + pattern, 0]] = -1
        starts[node + 1] = start + count
    return links[: starts[-1]].copy(), starts, at_site[-1].copy()


@inlined
def _power_of_two(bits: int) -> float:
    return 1.0 if bits == 0 else 2.0**bits


@kernel
def prune(
    steps: Integers,
    links: Links,
    sets: Sets,
    frequencies: Floats,
    matrices: Floats,
    messages: Floats,
    shifts: Links,
    tile: Floats,
    likelihoods: Floats,
    exponents: Links,
) -> None:
    """Each class's likelihood of each pattern is `likelihoods` / 2^`exponents` (classes, patterns).

    `sets` has the codons that each symbol allows, as bits. `frequencies` has shape (1, 64).
    """
    flat, zero = tile.ravel(), filled(row(tile, 0), 0.0)
    for step in range(len(steps)):
        left, right, matrix, of_class, link, size, out, _ = steps[step]
        if left < 0:
            for p in range(size):
                values, codons = zero, sets[links[link + p, 0]]
                while codons:
                    values += row(matrices, matrix * SLOT + lowest_bit(codons))
                    codons &= codons - np.uint64(1)
                put_row(messages, out + p, values)
                shifts[out + p] = 0
            continue
        left, right = steps[left, MESSAGE], steps[right, MESSAGE]
        for first in range(0, size, TILE):
            n = min(TILE, size - first)
            for p in range(first, first + n):
                a, b = left + links[link + p, 0], right + links[link + p, 1]
                values, shift = row(messages, a) * row(messages, b), shifts[a] + shifts[b]
                if of_class >= 0:
                    likelihoods[of_class, p] = total(values * row(frequencies, 0))
                    exponents[of_class, p] = shift
                    continue
                while 0.0 < total(values) < 2.0**-_SHIFT:
                    values, shift = 2.0**_SHIFT * values, shift + _SHIFT
                shifts[out + p] = shift
                if matrix < 0:
                    put_row(messages, out + p, values)
                else:
                    put_row(tile, p - first, values)
            if matrix >= 0:
                at, out_at = (matrix * SLOT, 1), (out + first, 1)
                multiply(flat, (0, STATES, 1), matrices, at, messages, out_at, n, STATES, False)


@kernel
def unprune(
    steps: Integers,
    links: Links,
    sets: Sets,
    matrices: Floats,
    messages: Floats,
    shifts: Links,
    tile: Floats,
    seeds: Floats,
    outside: Floats,
    adjoints: Floats,
    started: NDArray[np.bool_],
) -> None:
    """Add to the matrices' `adjoints`, given dlnL by each of `prune`'s likelihoods as `seeds`.

    Adjoints are divided by the codon's frequency. By reversibility they then pass down a branch
    through the same matrix as messages pass up. `started` marks the adjoints that hold a sum.
    """
    flat, zero = tile.ravel(), filled(row(tile, 0), 0.0)
    flat_outside, cleared = outside.ravel(), np.zeros(len(steps), np.bool_)
    for step in range(len(steps) - 1, -1, -1):
        left, right, matrix, of_class, link, size, out, own = steps[step]
        at = matrix * SLOT
        if matrix >= 0 and not started[matrix]:
            started[matrix] = True
            for j in range(STATES):
                put_row(adjoints, at + j, zero)
        if left < 0:
            for p in range(size):
                values, codons = row(outside, own + p), sets[links[link + p, 0]]
                while codons:
                    j = at + lowest_bit(codons)
                    put_row(adjoints, j, row(adjoints, j) + values)
                    codons &= codons - np.uint64(1)
            continue
        for child in (left, right):
            if not cleared[child]:
                cleared[child] = True
                for p in range(steps[child, SIZE]):
                    put_row(outside, steps[child, ADJOINT] + p, zero)
        left_in, right_in = steps[left, MESSAGE], steps[right, MESSAGE]
        left_out, right_out = steps[left, ADJOINT], steps[right, ADJOINT]
        for first in range(0, size, TILE):
            n = min(TILE, size - first)
            if matrix >= 0:
                place = ((own + first) * STATES, STATES, 1)
                multiply(flat_outside, place, matrices, (at, 1), tile, (0, 1), n, STATES, False)
            for p in range(first, first + n):
                a, b = links[link + p, 0], links[link + p, 1]
                if of_class >= 0:
                    above, scale = filled(zero, seeds[of_class, p]), 1.0
                else:
                    above = row(tile, p - first) if matrix >= 0 else row(outside, own + p)
                    bits = shifts[out + p] - shifts[left_in + a] - shifts[right_in + b]
                    scale = _power_of_two(bits)
                scaled = scale * row(messages, left_in + a)
                put_row(outside, right_out + b, row(outside, right_out + b) + above * scaled)
                other = row(messages, right_in + b)
                put_row(tile, p - first, scaled * other)
                put_row(outside, left_out + a, row(outside, left_out + a) + above * (scale * other))
            if matrix >= 0:
                rows_at = (own + first, 1)
                multiply(flat, (0, 1, STATES), outside, rows_at, adjoints, (at, 1), STATES, n, True)
