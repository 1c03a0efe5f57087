"""Updates of the ancestral codons of one locus, whose tables are prepared on every branch.

A replacement can only lie on a branch whose window allows it, and a window must allow those that
lie on it. Drawn in turn, the two hold each other in place. So an inner node's codons are drawn
together with the windows of two of its branches, and a whole run of replacements can change sides.
"""

import numpy as np

from adaptrace.gamma.arrays import ALIKE, OPEN, SUMMED, Chain, Data, Work
from adaptrace.gamma.emissions import message
from adaptrace.gamma.model import N_CLASSES
from adaptrace.gamma.windows import LEAST_P, in_window, pick
from adaptrace.genetics.codes import STOP
from adaptrace.genetics.neighbours import NEIGHBOURS
from adaptrace.stats.simd import (
    bare,
    bare_inlined,
    filled,
    lane,
    lowest_bit,
    put_row,
    short_row,
    total,
)

# The chances of trying more than a site's usual codons, which is dear and seldom changes anything.
_TRIES_ALIKE, _TRIES_ALL, _TRIES_UNLIKELY = 0.15, 0.05, 0.05
_AT_PARENT, _AT_NEIGHBOUR = 0.1, 0.8  # where an unlikely ancestor is sought; else anywhere


@bare_inlined
def _far_end(data: Data, branch: int, node: int) -> int:
    return int(data.parents[branch]) if branch == node else branch


@bare_inlined
def _choices(data: Data, site: int, own: int, chance: float) -> np.uint64:
    """The part that holds the node's codon, in a partition that chance alone picks."""
    kind, apart, bits = data.kinds[site], np.uint64(0), np.uint64(1) << np.uint64(own)
    if kind == OPEN:
        if chance < _TRIES_ALL:
            return ~apart
        apart = data.plausible[site]
        if apart & bits:
            return np.uint64(apart)
    elif kind == ALIKE:
        chance /= _TRIES_ALIKE
        if chance >= 1:
            return bits
    shift = 2 * max(int(8 * chance) - 5, 0)  # mostly the third base
    for flip in range(1, 4):
        bits |= np.uint64(1) << np.uint64(own ^ (flip << shift))
    return bits & ~apart


@bare_inlined
def _weigh(
    data: Data, chain: Chain, work: Work, node: int, pair: tuple[int, int], start: int, at: int
) -> int:
    """List the node's candidates at a site, with their messages along the two branches and their
    weights under the other branches' windows. Returns their number."""
    site, bits, n = start + at, work.choices[at], 0
    is_held = not bits & (bits - np.uint64(1))
    while bits:
        codon = lowest_bit(bits)
        bits &= bits - np.uint64(1)
        if data.patterns.protein[codon] == STOP:
            continue
        weight = 1.0
        for branch in data.touching[node]:
            if branch < 0 or (is_held and branch != pair[0] and branch != pair[1]):
                continue
            there = chain.codons[_far_end(data, branch, node), site]
            values = message(data, work.tables, branch, site, codon, there)
            values = in_window(values, chain.dfe[branch, 0])
            if branch == pair[0] or branch == pair[1]:
                put_row(work.messages, 2 * n + (branch == pair[1]), values)
            else:
                weight *= lane(values, work.windows[branch, at])
        work.candidates[n], work.weights[n] = codon, weight
        n += 1
    return n


@bare
def _filter_pair(
    data: Data, chain: Chain, work: Work, node: int, pair: tuple[int, int], start: int, size: int
) -> None:
    """The forward pass over pairs of classes. A site's row 0 is the sum of its other rows."""
    joint, first_prior, second_prior = (
        work.joint,
        work.viable[pair[0]],
        short_row(work.viable, pair[1]),
    )
    p, q = max(chain.p[pair[0]], LEAST_P), max(chain.p[pair[1]], LEAST_P)
    zero = filled(second_prior, 0.0)
    for at in range(size):
        n = _weigh(data, chain, work, node, pair, start, at)
        now, last = at * N_CLASSES, (at - 1) * N_CLASSES
        inverse, fresh = 1.0, second_prior
        if at:
            inverse = 1 / total(short_row(joint, last))
            fresh = ((1 - q) * inverse) * short_row(joint, last) + q * second_prior
        whole = zero
        for kind in range(1, N_CLASSES):
            predicted = first_prior[kind] * fresh
            if at:
                previous = inverse * short_row(joint, last + kind)
                stayed = (1 - q) * previous + (q * total(previous)) * second_prior
                predicted = (1 - p) * stayed + p * predicted
            likelihood = zero
            for k in range(n):
                weight = work.weights[k] * work.messages[k, 0, kind]
                likelihood += weight * short_row(work.messages, 2 * k + 1)
            put_row(joint, now + kind, predicted * likelihood)
            whole += predicted * likelihood
        put_row(joint, now, whole)


@bare
def update_node(
    data: Data, chain: Chain, work: Work, node: int, locus: int, rng: np.random.Generator
) -> None:
    """Draw an inner node's codons and the windows of two of its branches, given all else."""
    start, size = data.starts[locus], data.starts[locus + 1] - data.starts[locus]
    degree = 0
    for branch in data.touching[node]:
        degree += branch >= 0
    i = int(rng.random() * degree)
    j = (i + 1 + int(rng.random() * (degree - 1))) % degree
    pair = one, two = data.touching[node, i], data.touching[node, j]
    for at in range(size):
        work.choices[at] = _choices(data, start + at, chain.codons[node, start + at], rng.random())
    _filter_pair(data, chain, work, node, pair, start, size)

    p, q = max(chain.p[one], LEAST_P), max(chain.p[two], LEAST_P)
    first = second = 0
    for at in range(size - 1, -1, -1):
        joint, way = work.joint[at], 3  # which of the two windows start after this site, as bits
        if at < size - 1:
            new_one, new_two = p * work.viable[one, first], q * work.viable[two, second]
            work.weights[0] = (1 - p) * (1 - q) * joint[first, second]
            work.weights[1] = new_one * (1 - q) * joint[0, second]
            work.weights[2] = (1 - p) * new_two * total(short_row(joint, first))
            work.weights[3] = new_one * new_two * total(short_row(joint, 0))
            way = pick(work.weights[:4], rng.random())
        if way & 2:
            second = pick(joint[0] if way & 1 else joint[first], rng.random())
        if way & 1:
            for kind in range(1, N_CLASSES):
                work.weights[kind - 1] = joint[kind, second]
            first = 1 + pick(work.weights[: N_CLASSES - 1], rng.random())
        work.windows[one, at], work.windows[two, at] = first, second
        if work.choices[at] & (work.choices[at] - np.uint64(1)):
            n = _weigh(data, chain, work, node, pair, start, at)
            for k in range(n):
                work.weights[k] *= work.messages[k, 0, first] * work.messages[k, 1, second]
            chain.codons[node, start + at] = work.candidates[pick(work.weights[:n], rng.random())]


@bare_inlined
def _given_window(
    data: Data, chain: Chain, work: Work, branch: int, start: int, at: int, here: int, there: int
) -> float:
    values = message(data, work.tables, branch, start + at, here, there)
    return float(lane(in_window(values, chain.dfe[branch, 0]), work.windows[branch, at]))


@bare
def update_tip(
    data: Data, chain: Chain, work: Work, tip: int, locus: int, rng: np.random.Generator
) -> None:
    """Metropolis steps between the sum over a tip's likely ancestors and any one unlikely one."""
    start = data.starts[locus]
    for site in range(start, data.starts[locus + 1]):
        codon, seen = chain.codons[tip, site], data.commonest[tip, site]
        parent, is_summed = chain.codons[data.parents[tip], site], codon == SUMMED
        if seen < 0:
            continue
        # The smaller the sample, the likelier it is to lack its ancestor.
        size = data.patterns.cells[data.patterns.absent[data.samples[tip, site, 0]], 0]
        tries = max(data.patterns.reciprocals[size], _TRIES_UNLIKELY)
        if is_summed:
            chance = rng.random() / tries
            if chance >= 1:
                continue
            if chance < _AT_PARENT:
                codon = parent
            elif chance < _AT_PARENT + _AT_NEIGHBOUR:
                codon = NEIGHBOURS[seen, 1 + int(9 * rng.random())]
            else:
                codon = int(64 * rng.random())
            is_likely = data.likely[tip, site] >> np.uint64(codon) & np.uint64(1)
            if is_likely or data.patterns.protein[codon] == STOP:
                continue
        proposed = (1 - _AT_PARENT - _AT_NEIGHBOUR) / 64 + _AT_PARENT * (codon == parent)
        for step in range(1, 10):
            proposed += _AT_NEIGHBOUR / 9 * (NEIGHBOURS[seen, step] == codon)
        odds = 1 / (tries * proposed)
        for side in range(2):
            there = SUMMED if side else codon
            weight = _given_window(data, chain, work, tip, start, site - start, parent, there)
            odds = odds / weight if side else odds * weight
        if rng.random() < (odds if is_summed else 1 / odds):
            chain.codons[tip, site] = codon if is_summed else SUMMED


@bare
def update_both_ends(
    data: Data, chain: Chain, work: Work, inner: int, locus: int, rng: np.random.Generator
) -> None:
    """Where an inner branch has no change, propose a lineage's codon for both its ends at once."""
    start, n_tips = data.starts[locus], len(data.samples)
    for site in range(start, data.starts[locus + 1]):
        old = chain.codons[inner, site]
        if data.kinds[site] == ALIKE or old != chain.codons[data.parents[inner], site]:
            continue
        new = data.commonest[int(rng.random() * n_tips), site]
        n_old = n_new = 0
        for tip in range(n_tips):
            n_old += data.commonest[tip, site] == old
            n_new += data.commonest[tip, site] == new
        if new < 0 or new == old or not n_old:
            continue
        odds = n_old / n_new
        for node in (inner, data.parents[inner]):
            for branch in data.touching[node]:
                if branch < 0 or (branch == inner and node != inner):
                    continue
                for side in range(2):
                    here, far = old if side else new, _far_end(data, branch, node)
                    there = here if branch == inner else chain.codons[far, site]
                    weight = _given_window(
                        data, chain, work, branch, start, site - start, here, there
                    )
                    odds = odds / weight if side else odds * weight
        if rng.random() < odds:
            chain.codons[inner, site] = chain.codons[data.parents[inner], site] = new
