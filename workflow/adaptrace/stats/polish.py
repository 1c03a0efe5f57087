"""Newton's method for many small problems at once, each within bounds and its own trust region."""

from collections.abc import Callable
from itertools import combinations

import numpy as np

from adaptrace.array_types import Floats, Integers
from adaptrace.stats.simd import kernel

# Takes points (dimensions, problems) and offsets (trials, dimensions); gives (trials, problems).
Evaluate = Callable[[Floats, Floats], Floats]

_STEP = 2e-3  # of the finite differences
_TOLERANCE = 2e-5
_MAX_STEPS = 40


@kernel
def _best_steps(
    slopes: Floats, bends: Floats, least: Floats, most: Floats
) -> tuple[Floats, Floats]:
    """The top of each quadratic in its box, a coordinate at a time, and the gain there.

    `bends` is (d, d, problems); the others are (d, problems).
    """
    steps, left = np.zeros_like(slopes), slopes.copy()
    d, n = slopes.shape
    moves = np.empty(n)
    for _ in range(1 if d == 1 else 12):
        for i in range(d):
            for p in range(n):
                wanted = steps[i, p] + left[i, p] / max(-bends[i, i, p], 1e-7)
                moves[p] = min(max(wanted, least[i, p]), most[i, p]) - steps[i, p]
            for p in range(n):
                steps[i, p] += moves[p]
            for j in range(d):
                for p in range(n):
                    left[j, p] += bends[j, i, p] * moves[p]
    return steps, (steps * (slopes + left)).sum(axis=0) / 2


def _quadratics(
    evaluate: Evaluate, points: Floats, free: list[int], low: Floats, high: Floats
) -> tuple[Floats, Floats, Floats]:
    """Values, slopes and second derivatives. At a bound they come from just inside."""
    d, axes = len(free), np.eye(len(points))[free]
    pairs = list(combinations(range(d), 2))
    offsets = _STEP * np.array([0 * axes[0], *axes, *-axes, *(axes[i] + axes[j] for i, j in pairs)])
    centres = points.copy()
    centres[free] = np.clip(points[free], low[free] + _STEP, high[free] - _STEP)
    values = evaluate(centres, offsets)
    middle, ahead, behind = values[0], values[1 : d + 1], values[d + 1 : 2 * d + 1]
    bends = np.empty((d, d, len(middle)))
    bends[range(d), range(d)] = (ahead + behind - 2 * middle) / _STEP**2
    for (i, j), both in zip(pairs, values[2 * d + 1 :], strict=True):
        bends[i, j] = bends[j, i] = (both - ahead[i] - ahead[j] + middle) / _STEP**2
    slopes, away = (ahead - behind) / (2 * _STEP), (points - centres)[free]
    change = (bends * away).sum(axis=1)
    return middle + ((slopes + change / 2) * away).sum(axis=0), slopes + change, bends


def polish(
    of_problems: Callable[[Integers], tuple[Evaluate, Integers]],
    problems: Integers,
    points: Floats,
    free: list[int],
    low: Floats,
    high: Floats,
) -> Floats:
    """`points` (dimensions, all problems) with the chosen `problems` moved uphill in `free`.

    `of_problems` gives the function of some problems, and their numbers, which it may repeat.
    """
    points, n, d = points.copy(), points.shape[1], len(free)
    low, high = low[:, None], high[:, None]
    values, slopes, bends = np.full(n, -np.inf), np.zeros((d, n)), np.zeros((d, d, n))
    trials, reach = points.copy(), np.full(n, 0.5)
    for _ in range(_MAX_STEPS if len(problems) else 0):
        evaluate, problems = of_problems(problems)
        found = _quadratics(evaluate, trials[:, problems], free, low, high)
        is_better = found[0] > values[problems]
        moved = np.abs(trials[:, problems] - points[:, problems]).max(axis=0)
        reach[problems] = np.where(is_better, np.clip(2 * moved, reach[problems], 2.0), moved / 3)
        better = problems[is_better]
        points[:, better] = trials[:, better]
        for kept, new in zip((values, slopes, bends), found, strict=True):
            kept[..., better] = new[..., is_better]
        here, radius = points[free][:, problems], reach[problems]
        arrays = (
            slopes[:, problems],
            bends[..., problems],
            np.maximum(low[free] - here, -radius),
            np.minimum(high[free] - here, radius),
        )
        steps, gains = _best_steps(*map(np.ascontiguousarray, arrays))
        trials[np.array(free)[:, None], problems] = np.clip(here + steps, low[free], high[free])
        problems = problems[(gains > _TOLERANCE) & (np.diff(problems, prepend=-1) > 0)]
        if not len(problems):
            break
    return points
