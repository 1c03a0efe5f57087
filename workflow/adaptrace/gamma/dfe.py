"""Hamiltonian Monte Carlo for a DFE and its p, with the windows summed out.

A point is logit p, then the eleven viable shares. Many shares lie near zero, where their logarithms
would have long tails, so they stay linear and the path bounces off the walls of the simplex.
"""

import numpy as np

from adaptrace.gamma.arrays import LEAP, Chain, Data, Prior, Work
from adaptrace.gamma.model import N_CLASSES
from adaptrace.gamma.rates import accepts
from adaptrace.gamma.windows import backward, forward, set_viable
from adaptrace.stats.simd import Floats, bare, callee

_ACCEPTED, _PATH, _MOST_LEAPS, _MOST_BOUNCES = 0.75, 1.8, 20, 200


@bare
def sum_windows(
    data: Data, chain: Chain, work: Work, branch: int, slopes: Floats, records: bool
) -> float:
    """The branch's log likelihood at its DFE and p. Adds to `slopes` as `backward` does."""
    viable, inviable, p = work.viable[branch], chain.dfe[branch, 0], chain.p[branch]
    set_viable(chain.dfe[branch], viable)
    result = 0.0
    for locus in range(len(data.starts) - 1):
        first, last = data.starts[locus], data.starts[locus + 1]
        emissions = work.emissions[branch, first:last]
        result += forward(emissions, viable, inviable, p, work.forward)
        classes = chain.classes[branch, first : last if records else first]
        backward(emissions, viable, inviable, p, work.forward, slopes, classes)
    return result


@bare
def _dot(left: Floats, right: Floats) -> float:
    result = 0.0
    for i in range(len(left)):
        result += left[i] * right[i]
    return result


@bare
def _move_to(prior: Prior, chain: Chain, leader: int, point: Floats) -> None:
    for branch in range(len(chain.p)):
        if prior.leaders[branch] == leader:
            if chain.metric[leader, 0, 0]:
                chain.p[branch] = 1 / (1 + np.exp(-point[0]))
            chain.dfe[branch, 0] = 1.0
            for kind in range(1, N_CLASSES):
                chain.dfe[branch, kind] = point[kind]
                chain.dfe[branch, 0] -= point[kind]


@callee
def log_density(
    data: Data, prior: Prior, chain: Chain, work: Work, leader: int, gradient: Floats
) -> float:
    slopes, result = np.zeros((3, N_CLASSES)), 0.0
    for branch in range(len(chain.p)):
        if prior.leaders[branch] == leader:
            result += sum_windows(data, chain, work, branch, slopes, False)
    dfe, p, (a, b) = chain.dfe[leader], chain.p[leader], prior.p
    by_share, mean_slope = slopes[1].sum(), _dot(slopes[0], work.viable[leader])
    for kind in range(1, N_CLASSES):
        gradient[kind] = by_share + (slopes[0, kind] - mean_slope) / (1 - dfe[0])
    gradient[0] = 0.0
    if chain.metric[leader, 0, 0]:
        gradient[0] = slopes[2].sum() + a * (1 - p) - b * p
        result += a * np.log(p) + b * np.log1p(-p)
    if chain.metric[leader, 1, 1]:
        for kind in range(N_CLASSES):
            result += (prior.dfe[kind] - 1) * np.log(dfe[kind])
            if kind:
                gradient[kind] += (prior.dfe[kind] - 1) / dfe[kind] - (prior.dfe[0] - 1) / dfe[0]
    return result


@bare
def _drift(point: Floats, momentum: Floats, walls: Floats, metric: Floats, time: float) -> bool:
    """Move for a time. Row k of `walls` is the normal of the wall at which share k is zero."""
    for _ in range(_MOST_BOUNCES):
        span, hit, inviable = time, -1, 1.0
        for kind in range(N_CLASSES - 1, -1, -1):
            distance = point[kind] if kind else inviable
            inviable -= distance
            speed = _dot(walls[kind], momentum)
            if speed < 0 and distance < -speed * span:
                span, hit = max(distance, 0.0) / -speed, kind
        for i in range(N_CLASSES):
            point[i] += span * _dot(metric[i], momentum)
        if hit < 0:
            return True
        push = 2 * _dot(walls[hit], momentum) / _dot(walls[hit], walls[hit])
        for i in range(N_CLASSES):
            momentum[i] -= push * walls[hit, i]
        time -= span
    return False


@callee
def update_dfe(
    data: Data,
    prior: Prior,
    chain: Chain,
    work: Work,
    leader: int,
    gain: float,
    rng: np.random.Generator,
) -> None:
    metric, (old_dfe, old_p) = chain.metric[leader], (chain.dfe[leader].copy(), chain.p[leader])
    point, walls = old_dfe.copy(), metric.copy()
    point[0] = np.log(old_p / (1 - old_p)) if metric[0, 0] else 0.0
    momentum, gradient = np.empty(N_CLASSES), np.empty(N_CLASSES)
    for i in range(N_CLASSES):
        momentum[i], walls[0, i] = rng.standard_normal(), -metric[1:, i].sum()

    step = min(chain.steps[leader, LEAP], 1.0) * (0.7 + 0.6 * rng.random())
    n_leaps = min(int(_PATH / chain.steps[leader, LEAP] + rng.random()) + 1, _MOST_LEAPS)
    odds = _dot(momentum, momentum) / 2
    for leap in range(n_leaps + 1):
        density = log_density(data, prior, chain, work, leader, gradient)
        odds += density * ((leap == n_leaps) - (leap == 0))
        kick = step if 0 < leap < n_leaps else step / 2
        for i in range(N_CLASSES):
            for j in range(N_CLASSES):
                momentum[j] += kick * gradient[i] * metric[i, j]
        if leap < n_leaps:
            if not (np.isfinite(density) and _drift(point, momentum, walls, metric, step)):
                odds = -np.inf
                break
            _move_to(prior, chain, leader, point)
    odds -= _dot(momentum, momentum) / 2

    if not accepts(odds, chain.steps[leader], LEAP, _ACCEPTED, gain, rng):
        for branch in range(len(chain.p)):
            if prior.leaders[branch] == leader:
                chain.p[branch] = old_p
                for kind in range(N_CLASSES):
                    chain.dfe[branch, kind] = old_dfe[kind]
