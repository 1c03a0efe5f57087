"""The likelihood of what lies beyond one branch at one site, under all twelve classes at once."""

from typing import Any

import numpy as np

from adaptrace.gamma.arrays import Chain, Data, Patterns, Tables
from adaptrace.gamma.mutation import NEUTRAL_ROWS, SYNONYMS, VALUES
from adaptrace.gamma.polymorphism import (
    MAX_REPLACING,
    MAX_SILENT,
    OWN_RATE,
    interpolated,
    log_selection,
)
from adaptrace.stats.simd import (
    WIDTH,
    Floats,
    bare,
    bare_inlined,
    exponential,
    filled,
    larger,
    lowest_bit,
    put_row,
    row,
    short_row,
    total,
)

PAIRS = WIDTH * WIDTH  # the keys of transitions; those of samples follow
_SLOT, _BEFORE, _COUNT = range(3)
# Sums over eigenvectors are rounding noise long before these, and can come out negative.
_LEAST_TRANSITION, _LEAST_RATE = 1e-30, 1e-20
# These keep the product of a transition and a sample, or of two messages, from underflow.
_LEAST_SAMPLE, _LEAST_MESSAGE = 1e-270, 1e-150


@bare
def prepare(
    tables: Tables, values: Floats, branch: int, slot: int, log_theta: float, log_length: float
) -> None:
    """Forget the branch's rows, and set it to new parameters."""
    tables.state[branch, _SLOT] = slot
    tables.state[branch, _BEFORE] = tables.state[branch, _COUNT]
    distance = np.exp(log_theta + log_length)
    for k in range(WIDTH):
        decay = exponential(distance * short_row(values, slot * WIDTH + k), -200.0)
        put_row(tables.decay, branch * WIDTH + k, decay)
    rates = 2 * np.exp(log_theta) * row(tables.neutral, slot * NEUTRAL_ROWS + VALUES)
    put_row(tables.resolvent, branch, 1.0 / (1.0 - rates))


@bare_inlined
def _place(tables: Tables, branch: int, key: int) -> tuple[int, bool]:
    """A key's row, and whether it is yet to be filled."""
    before, count = tables.state[branch, _BEFORE], tables.found[branch, key]
    is_new = count <= before
    if is_new:
        count = tables.found[branch, key] = tables.state[branch, _COUNT] + 1
        tables.state[branch, _COUNT] = count
    return branch * tables.found.shape[1] + count - before - 1, is_new


@bare_inlined
def transition(tables: Tables, branch: int, n_sense: int, first: int, second: int) -> Any:
    """exp(Q T) between two codons (equation 11)."""
    place, is_new = _place(tables, branch, min(first, second) * WIDTH + max(first, second))
    if is_new:
        vectors, decay, at = tables.vectors, tables.decay, branch * WIDTH
        start = tables.state[branch, _SLOT] * PAIRS
        i, j = start + first * WIDTH, start + second * WIDTH
        even = odd = filled(short_row(decay, at), 0.0)
        for k in range(n_sense):
            ends = short_row(vectors, i + k) * short_row(vectors, j + k)
            even, odd = odd, even + ends * short_row(decay, at + k)
        put_row(tables.rows, place, larger(even + odd, filled(even, _LEAST_TRANSITION)))
    return short_row(tables.rows, place)


@bare_inlined
def _sample(
    patterns: Patterns, tables: Tables, tip: int, pattern: int, ancestor: int, place: int
) -> None:
    """Equation 8, times the pattern's scale. Given the ancestor A, codon j mutates in at the rate
    R[A, j] / R[A, A], where R = (I - M)^-1 (the paper's text S2)."""
    neutral, start = tables.neutral, tables.state[tip, _SLOT] * NEUTRAL_ROWS
    own = row(neutral, start + ancestor)
    weighted = own * row(tables.resolvent, tip)
    inverse = 1 / total(weighted * own)
    silent = max(inverse * total(weighted * row(neutral, start + SYNONYMS + ancestor)), 0.0)
    replacing = max(inverse - 1 - silent, _LEAST_RATE)
    silent += OWN_RATE

    factor, cell = patterns.scales[pattern], patterns.absent[pattern]
    for allele in range(patterns.offsets[pattern], patterns.offsets[pattern + 1]):
        codon, copies = patterns.alleles[allele, 0], patterns.alleles[allele, 1]
        if patterns.protein[codon] == patterns.protein[ancestor]:
            cell = patterns.alleles[allele, 2]
        if codon == ancestor:
            factor *= 1 + OWN_RATE * patterns.harmonic[copies]
        else:
            rate = max(inverse * total(weighted * row(neutral, start + codon)), _LEAST_RATE)
            factor *= rate * patterns.reciprocals[copies] * _rising(patterns, rate, copies)

    if silent <= MAX_SILENT and replacing <= MAX_REPLACING and len(patterns.coefficients):
        logs = interpolated(patterns.coefficients, cell, silent, replacing)
    else:
        out = tables.rows[tip, place - tip * tables.found.shape[1]]
        log_selection(patterns.cells[cell, 0], patterns.cells[cell, 1], silent, replacing, out)
        logs = short_row(tables.rows, place)
    values = factor * exponential(logs, -620.0)
    put_row(tables.rows, place, larger(values, filled(values, _LEAST_SAMPLE)))


@bare_inlined
def _rising(patterns: Patterns, rate: float, copies: int) -> float:
    """The product of 1 + rate / i over i < copies, in two halves that do not wait on each other."""
    even = odd = 1.0
    for i in range(1, copies):
        even, odd = odd, even * (1 + rate * patterns.reciprocals[np.uint64(i)])
    return even * odd


@bare_inlined
def sample(data: Data, tables: Tables, tip: int, site: int, ancestor: int) -> Any:
    place, is_new = _place(tables, tip, PAIRS + data.samples[tip, site, 1] * WIDTH + ancestor)
    if is_new:
        _sample(data.patterns, tables, tip, data.samples[tip, site, 0], ancestor, place)
    return short_row(tables.rows, place)


@bare_inlined
def message(data: Data, tables: Tables, branch: int, site: int, here: int, there: int) -> Any:
    """Equation 3 for one branch, with codon `here` at one end and `there` at the other."""
    is_tip = branch < len(data.samples)
    result = filled(short_row(tables.decay, 0), _LEAST_MESSAGE)
    if is_tip and data.samples[branch, site, 0] < 0:
        return filled(result, 1.0)
    bits = data.likely[branch, site] if there < 0 else np.uint64(1) << np.uint64(there)
    while bits:
        codon = lowest_bit(bits)
        bits &= bits - np.uint64(1)
        term = transition(tables, branch, len(data.sense), here, codon)
        result += term * sample(data, tables, branch, site, codon) if is_tip else term
    return result


@bare
def emit(data: Data, tables: Tables, chain: Chain, branch: int, locus: int, out: Floats) -> None:
    """Fill the locus's rows of `out` (branches, sites, classes)."""
    above, below = chain.codons[data.parents[branch]], chain.codons[branch]
    for site in range(data.starts[locus], data.starts[locus + 1]):
        values = message(data, tables, branch, site, above[site], below[site])
        put_row(out, branch * out.shape[1] + site, values)
