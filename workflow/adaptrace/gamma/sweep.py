"""One sweep updates every unknown once. No other kernel of the sampler is called from Python."""

import hashlib
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numba import njit

from adaptrace.gamma.ancestors import update_both_ends, update_node, update_tip
from adaptrace.gamma.arrays import LEAP, LENGTH, LEVEL, SPREAD, Chain, Data, Prior, Work
from adaptrace.gamma.dfe import sum_windows, update_dfe
from adaptrace.gamma.emissions import prepare
from adaptrace.gamma.model import INVIABLE, N_CLASSES
from adaptrace.gamma.rates import (
    locus_likelihood,
    slot_of,
    update_hyper,
    update_shared,
    update_theta,
)
from adaptrace.gamma.windows import draw, set_viable
from adaptrace.stats import simd
from adaptrace.stats.simd import Floats, Integers, bare

_SAMPLING_FILES = """ancestors arrays chains changes dfe emissions model mutation packing
polymorphism rates sweep windows"""
_SOURCES = [Path(__file__).with_stem(name) for name in _SAMPLING_FILES.split()]
# numba notices edits only to the file of the function that it caches, and to its closure.
CODE_DIGEST = hashlib.sha256(
    b"".join(path.read_bytes() for path in [*_SOURCES, Path(simd.__file__)])
).hexdigest()


@bare
def _count_classes(data: Data, chain: Chain, work: Work, branch: int, locus: int) -> None:
    """By the windows as last drawn, and each codon's chance of following its window."""
    start, inviable, each = data.starts[locus], chain.dfe[branch, INVIABLE], 1 / data.starts[-1]
    for site in range(start, data.starts[locus + 1]):
        kind, emission = work.windows[branch, site - start], work.emissions[branch, site]
        follows = (1 - inviable) * emission[kind]
        follows /= follows + inviable * emission[INVIABLE]
        chain.realised[branch, kind] += each * follows
        chain.realised[branch, INVIABLE] += each * (1 - follows)


@bare
def _update_locus(
    data: Data,
    prior: Prior,
    chain: Chain,
    work: Work,
    locus: int,
    slots: Integers,
    gain: float,
    rng: np.random.Generator,
) -> None:
    n_tips, n_branches = len(data.samples), len(slots)
    size = data.starts[locus + 1] - data.starts[locus]
    for branch, slot in enumerate(slots):
        theta, length = chain.log_theta[branch, locus], chain.log_length[branch]
        prepare(work.tables, work.spectra.values, branch, slot, theta, length)
        locus_likelihood(data, chain, work, branch, locus, work.emissions)
        draw(work.forward, work.viable[branch], chain.p[branch], work.windows[branch, :size], rng)
        if branch < n_tips:
            update_tip(data, chain, work, branch, locus, rng)
    for node in range(n_tips, n_branches + 1):
        update_node(data, chain, work, node, locus, rng)
    for inner in range(n_tips, n_branches):
        update_both_ends(data, chain, work, inner, locus, rng)
    for branch, slot in enumerate(slots):
        value = locus_likelihood(data, chain, work, branch, locus, work.emissions)
        work.log_likelihood[branch, locus] = value
        _count_classes(data, chain, work, branch, locus)
        update_theta(data, prior, chain, work, branch, locus, slot, gain, rng)


def _compiled(digest: str) -> Callable[..., None]:
    @njit(cache=True, nogil=True, error_model="numpy")
    def sweep(
        data: Data,
        prior: Prior,
        chain: Chain,
        work: Work,
        number: int,
        gain: float,
        rng: np.random.Generator,
    ) -> None:
        """With a `gain` of 0 nothing is tuned, and the sites' probabilities are added up."""
        _ = digest
        n_branches = len(chain.p)
        slots, has_free_lengths = np.empty(n_branches, np.int64), True
        for branch in range(n_branches):
            slots[branch] = slot_of(data, prior, work, branch, chain.log_kappa[branch])
            set_viable(chain.dfe[branch], work.viable[branch])
            has_free_lengths &= prior.is_free[prior.leaders[branch], LENGTH]
        chain.realised[:] = 0.0
        for locus in range(len(data.starts) - 1):
            _update_locus(data, prior, chain, work, locus, slots, gain, rng)

        update_hyper(prior, chain, rng)
        for branch in range(n_branches):
            for move in range(LEAP):
                if prior.is_free[branch, move]:
                    update_shared(data, prior, chain, work, branch, move, gain, rng)
        move = LEVEL if number % 2 else SPREAD
        if (prior.mean[1] and has_free_lengths) if move == LEVEL else prior.log_variance[1]:
            update_shared(data, prior, chain, work, -1, move, gain, rng)

        unused: Floats = np.zeros((3, N_CLASSES))
        for branch in range(n_branches):
            if prior.is_free[branch, LEAP]:
                update_dfe(data, prior, chain, work, branch, gain, rng)
            if not gain:
                sum_windows(data, chain, work, branch, unused, True)

    return sweep


sweep = _compiled(CODE_DIGEST)
