"""Metropolis updates of theta, the branch lengths and kappa.

The windows, the inviable codons and the tips' likely ancestors are all summed out, so only the
codons at the inner nodes hold these back. `gain` tunes the steps, and is 0 after the warm-up.
"""

import numpy as np

from adaptrace.gamma.arrays import KAPPA, LENGTH, LEVEL, RIDGE, SPREAD, Chain, Data, Prior, Work
from adaptrace.gamma.emissions import emit, prepare
from adaptrace.gamma.mutation import slot_for
from adaptrace.gamma.windows import forward
from adaptrace.stats.simd import Floats, bare, callee

_ACCEPTED, _LONGEST_STEP = 0.33, 5.0


@bare
def _jump(step: float, rng: np.random.Generator) -> float:
    """Two humps, so that few proposals are wasted on tiny moves (Yang and Rodriguez 2013)."""
    return step * ((0.95 if rng.random() < 0.5 else -0.95) + 0.31 * rng.standard_normal())


@bare
def accepts(
    log_odds: float, steps: Floats, index: int, target: float, gain: float, rng: np.random.Generator
) -> bool:
    chance = np.exp(min(log_odds, 0.0)) if log_odds == log_odds else 0.0
    steps[index] = min(steps[index] * np.exp(gain * (chance - target)), _LONGEST_STEP)
    return bool(rng.random() < chance)


@callee
def slot_of(data: Data, prior: Prior, work: Work, branch: int, log_kappa: float) -> int:
    """A sampled kappa is rounded for the likelihood, so that its eigensystems are used again."""
    if prior.is_free[branch, KAPPA]:
        log_kappa = np.rint(log_kappa / prior.kappa_grid) * prior.kappa_grid
    return int(slot_for(work.spectra, data.patterns.protein, data.sense, log_kappa))


@bare
def locus_likelihood(
    data: Data, chain: Chain, work: Work, branch: int, locus: int, emissions: Floats
) -> float:
    """With the branch's tables as they were last prepared."""
    emit(data, work.tables, chain, branch, locus, emissions)
    rows = emissions[branch, data.starts[locus] : data.starts[locus + 1]]
    return float(
        forward(rows, work.viable[branch], chain.dfe[branch, 0], chain.p[branch], work.forward)
    )


@bare
def _keep(data: Data, work: Work, branch: int, locus: int, log_likelihood: float) -> None:
    work.log_likelihood[branch, locus] = log_likelihood
    for site in range(data.starts[locus], data.starts[locus + 1]):
        for kind in range(work.proposed.shape[2]):
            work.emissions[branch, site, kind] = work.proposed[branch, site, kind]


@bare
def _log_prior(prior: Prior, chain: Chain, log_theta: float) -> float:
    if not prior.log_theta[0] < log_theta < prior.log_theta[1]:
        return -np.inf
    return float(-0.5 * (log_theta - chain.hyper[0]) ** 2 * np.exp(-chain.hyper[1]))


@bare
def update_theta(
    data: Data,
    prior: Prior,
    chain: Chain,
    work: Work,
    branch: int,
    locus: int,
    slot: int,
    gain: float,
    rng: np.random.Generator,
) -> None:
    old = chain.log_theta[branch, locus]
    new = old + _jump(chain.theta_steps[branch, locus], rng)
    value, odds = 0.0, _log_prior(prior, chain, new) - _log_prior(prior, chain, old)
    if odds > -np.inf:
        prepare(work.tables, work.spectra.values, branch, slot, new, chain.log_length[branch])
        value = locus_likelihood(data, chain, work, branch, locus, work.proposed)
        odds += value - work.log_likelihood[branch, locus]
    if accepts(odds, chain.theta_steps[branch], locus, _ACCEPTED, gain, rng):
        chain.log_theta[branch, locus] = new
        _keep(data, work, branch, locus, value)


@callee
def update_shared(
    data: Data,
    prior: Prior,
    chain: Chain,
    work: Work,
    leader: int,
    move: int,
    gain: float,
    rng: np.random.Generator,
) -> None:
    """One step for a branch and those tied to it or, with a `leader` of -1, for all branches.

    Divergence fixes only theta times the length, so RIDGE and LEVEL keep that product. SPREAD
    stretches the thetas with their variance, which lets the variance leave values near zero.
    """
    steps = chain.joint_steps if leader < 0 else chain.steps[leader]
    jump, (n_branches, n_loci) = _jump(steps[move], rng), chain.log_theta.shape
    to_theta = to_length = to_kappa = to_mean = to_variance = odds = 0.0
    if leader < 0 and move == SPREAD:
        to_variance, odds = jump, _normal_odds(prior.log_variance, chain.hyper[1], jump)
    elif leader < 0 and move == LEVEL:
        to_theta, to_length, to_mean = jump, -jump, jump
        odds = _normal_odds(prior.mean, chain.hyper[0], jump)
    elif move == RIDGE:
        to_theta, to_length = jump, -jump
    else:
        to_length, to_kappa = (jump, 0.0) if move == LENGTH else (0.0, jump)

    thetas, values = np.empty((n_branches, n_loci)), np.empty((n_branches, n_loci))
    is_moved = np.empty(n_branches, np.bool_)
    for branch in range(n_branches):
        is_moved[branch] = leader < 0 or leader == (branch if to_kappa else prior.leaders[branch])
        if not is_moved[branch]:
            continue
        length, kappa = chain.log_length[branch] + to_length, chain.log_kappa[branch] + to_kappa
        if (to_length and not prior.log_length[0] < length < prior.log_length[1]) or (
            to_kappa and not prior.log_kappa[0] < kappa < prior.log_kappa[1]
        ):
            odds = -np.inf
            break
        slot = slot_of(data, prior, work, branch, kappa)
        for locus in range(n_loci):
            old = chain.log_theta[branch, locus]
            new = old + to_theta + (old - chain.hyper[0]) * np.expm1(to_variance / 2)
            if leader >= 0 or _log_prior(prior, chain, new) == -np.inf:
                odds += _log_prior(prior, chain, new) - _log_prior(prior, chain, old)
            if odds == -np.inf:
                break
            prepare(work.tables, work.spectra.values, branch, slot, new, length)
            value = locus_likelihood(data, chain, work, branch, locus, work.proposed)
            odds += value - work.log_likelihood[branch, locus]
            thetas[branch, locus], values[branch, locus] = new, value

    if accepts(odds, steps, move, _ACCEPTED, gain, rng):
        chain.hyper[0] += to_mean
        chain.hyper[1] += to_variance
        for branch in range(n_branches):
            if is_moved[branch]:
                chain.log_length[branch] += to_length
                chain.log_kappa[branch] += to_kappa
                for locus in range(n_loci):
                    chain.log_theta[branch, locus] = thetas[branch, locus]
                    _keep(data, work, branch, locus, values[branch, locus])


@bare
def _normal_odds(prior: tuple[float, float], old: float, jump: float) -> float:
    return -jump * (old - prior[0] + jump / 2) / prior[1] ** 2


@bare
def update_hyper(prior: Prior, chain: Chain, rng: np.random.Generator) -> None:
    """The mean of log theta by Gibbs, and its log variance by a few Metropolis steps."""
    n, whole, squares = chain.log_theta.size, 0.0, 0.0
    for value in chain.log_theta.flat:
        whole += value
    if prior.mean[1] > 0:
        each, beforehand = np.exp(-chain.hyper[1]), prior.mean[1] ** -2
        precision = n * each + beforehand
        centre = (whole * each + prior.mean[0] * beforehand) / precision
        chain.hyper[0] = centre + rng.standard_normal() / np.sqrt(precision)
    for value in chain.log_theta.flat:
        squares += (value - chain.hyper[0]) ** 2
    for _ in range(8 if prior.log_variance[1] > 0 else 0):
        old, jump = chain.hyper[1], _jump(2 / np.sqrt(n / 2 + prior.log_variance[1] ** -2), rng)
        odds = -n * jump / 2 - squares / 2 * np.exp(-old) * np.expm1(-jump)
        if np.log(rng.random()) < odds + _normal_odds(prior.log_variance, old, jump):
            chain.hyper[1] += jump
