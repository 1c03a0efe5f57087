"""Count replacing and silent changes, for McDonald-Kreitman tables."""

from functools import cache
from itertools import permutations, product

import numpy as np

from adaptrace.array_types import Floats
from adaptrace.gamma.arrays import Codons
from adaptrace.gamma.study import Study
from adaptrace.genetics.codes import STOP, amino_acids


@cache
def steps_between(code: int) -> Floats:
    """(64, 64, 2): replacing and silent steps, averaged over the shortest paths without a stop."""
    protein, steps = amino_acids(code).tolist(), np.zeros((64, 64, 2))
    for first, last in product(range(64), repeat=2):
        flips = [flip for mask in (3, 12, 48) if (flip := (first ^ last) & mask)]
        paths = []
        for order in permutations(flips):
            codon, silent = first, 0
            for flip in order:
                silent += protein[codon] == protein[codon ^ flip]
                if protein[codon := codon ^ flip] == STOP:
                    break
            else:
                paths.append(silent)
        mean = sum(paths) / max(len(paths), 1)
        steps[first, last] = len(flips) - mean, mean
    return steps


def substitutions(study: Study, commonest: Codons, above: Codons) -> Floats:
    """(tips, sites, 2): from the codon at the branch's upper end, if no sequence still has it."""
    is_kept = np.take_along_axis(study.counts, above[..., None], axis=2) > 0
    is_fixed = ~is_kept & (commonest >= 0)[..., None]
    return steps_between(study.code)[above, commonest] * is_fixed


def polymorphisms(study: Study) -> Floats:
    """(tips, sites, 2): each codon of a sample comes from the nearest of those commoner than it."""
    steps, found = steps_between(study.code), np.zeros((*study.counts.shape[:2], 2))
    distance = steps.sum(axis=2) + 0.01 * steps[..., 0]  # a silent change breaks a tie
    n_alleles = np.count_nonzero(study.counts, axis=2)
    is_variable = n_alleles > 1
    order = np.argsort(-study.counts[is_variable].astype(np.int32), axis=1, kind="stable")
    rows, sums = np.arange(len(order)), found[is_variable]
    for rank in range(1, n_alleles.max()):
        source = order[rows, distance[order[:, :rank], order[:, [rank]]].argmin(axis=1)]
        sums += steps[source, order[:, rank]] * (n_alleles[is_variable] > rank)[:, None]
    found[is_variable] = sums
    return found
