"""Find the maxima of an MK regression's likelihood: trust-region Newton from many starts."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from adaptrace.array_types import Floats
from adaptrace.genetics.jukes_cantor import SATURATED, distance_of
from adaptrace.mk.kernels import D_NEUT, OMEGA, P_FUNC, P_NEUT
from adaptrace.mk.model import Model, Point

MAX_STEPS = 300
TOLERANCE = 1e-9  # the gain in lnL that a further step promises
_ROUGH_TOLERANCE = 1e-3
_DAMPING = np.geomspace(1e-12, 1e9, 85)[:, None]


class Maximum(NamedTuple):
    point: Point
    starts: int  # how many starts ended here


def newton_step(point: Point, radius: float = np.inf) -> tuple[Floats, float]:
    """The best step no longer than `radius`, and the gain in lnL that it promises.

    Absolute curvatures keep the step uphill where the likelihood is not concave.
    """
    curvature, axes = np.linalg.eigh(point.information)
    curvature, slope = np.abs(curvature), point.gradient @ axes
    steps = slope / (curvature + _DAMPING)
    too_long = np.einsum("ij,ij->i", steps, steps) > radius**2
    step = steps[min(int(too_long.sum()), len(steps) - 1)]
    return axes @ step, float(step @ (slope - 0.5 * curvature * step))


def climb(
    model: Model, start: Floats, tolerance: float = TOLERANCE, known: Sequence[Point] = ()
) -> Point:
    """The maximum above `start`. Returns one of the `known` maxima on getting close to it."""
    point, radius = model.evaluate(start), 1.0
    for _ in range(MAX_STEPS):
        step, promised = newton_step(point, radius)
        if promised < tolerance and (radius < 1e-6 or newton_step(point, 1.0)[1] < tolerance):
            break
        target = point.coefficients + model.embed(step)
        for maximum in known:
            if _same_peak(model, maximum, target):
                return maximum
        trial = model.evaluate(target)
        gained = trial.log_likelihood - point.log_likelihood
        rounding = 1e-13 * abs(point.log_likelihood)
        length = float(np.linalg.norm(step))
        if not gained > 0.25 * promised - rounding:
            radius = length / 4
        elif gained > 0.75 * promised:
            radius = min(max(radius, 2 * length), 8.0)
        if gained > -rounding:
            point = trial
    return point


def _same_peak(model: Model, maximum: Point, coefficients: Floats) -> bool:
    offset = (coefficients - maximum.coefficients)[model.free]
    return bool(np.abs(offset).max() < 0.2 and offset @ maximum.information @ offset < 4.0)


def flat_start(model: Model) -> Floats:
    """Zero slopes, and intercepts from the pooled counts."""
    sites, divergent, polymorphic = model.data.totals.T
    distance = distance_of(np.minimum(divergent / sites, SATURATED))
    share = polymorphic / sites
    omega = distance[0] / distance[1]
    start = np.zeros(model.free.shape)
    start[OMEGA, 0] = np.log(max(omega - share[0] / share[1], 0.1 * omega))
    start[D_NEUT, 0] = np.log(distance[1])
    start[[P_FUNC, P_NEUT], 0] = np.log(share / (1 - share))
    return start


def tilted(model: Model, base: Floats, slopes: Floats, mean_omega: float) -> Floats:
    """`base` with other omega_a slopes, and the intercept that gives this mean over sites."""
    rows = model.sketch.data.functional
    # A rare or long-tailed feature would otherwise put all adaptation on a single gene.
    slopes = slopes * 8.0 / max(float((slopes @ rows.features).max()), 8.0)
    mean = np.average(np.exp(slopes @ rows.features), weights=rows.counts[0])
    start = base.copy()
    start[OMEGA] = [np.log(mean_omega / mean), *slopes]
    return start


def spread_starts(model: Model, base: Floats, count: int, seed: int) -> list[Floats]:
    """Rival maxima differ in which sites carry the adaptation, so only those slopes are varied."""
    free = model.free[OMEGA, 1:]
    axes = np.eye(free.size)[free]
    if not len(axes):
        return []
    drawn = np.random.default_rng(seed).normal(size=(count * (len(axes) - 1), len(axes))) @ axes
    drawn /= np.linalg.norm(drawn, axis=1, keepdims=True)
    slopes = np.concatenate([axes, 4 * axes, 2.5 * drawn])
    mean_omega = 0.5 * np.exp(flat_start(model)[OMEGA, 0])
    return [tilted(model, base, sign * row, mean_omega) for row in slopes for sign in (1, -1)]


def distinct_maxima(model: Model, starts: Iterable[Floats]) -> list[Maximum]:
    """Where the starts lead, best first."""
    points: list[Point] = []
    hits: list[int] = []
    for start in starts:
        point = climb(model, start, _ROUGH_TOLERANCE, points)
        if not any(point is known for known in points):
            point = climb(model, point.coefficients, known=points)
        # On a ridge that runs to infinity, the height is all that two climbs share.
        gaps = [abs(point.log_likelihood - known.log_likelihood) for known in points]
        if gaps and min(gaps) < 1e-4:
            hits[int(np.argmin(gaps))] += 1
        else:
            points.append(point)
            hits.append(1)
    return sorted(map(Maximum, points, hits), key=lambda maximum: -maximum.point.log_likelihood)


def search(model: Model, effort: int, seed: int, hints: Sequence[Floats] = ()) -> list[Maximum]:
    """All maxima found, best first. `hints` are further starts, such as a nested model's fit."""
    sketch, flat = model.sketch, flat_start(model)
    base = climb(sketch.fixing(OMEGA, slice(None)), flat, tolerance=1.0).coefficients
    maxima = distinct_maxima(sketch, [base, *hints, *spread_starts(model, base, effort, seed)])
    if sketch is model:
        return maxima
    polished = [Maximum(climb(model, point.coefficients, 1e-7), hits) for point, hits in maxima[:3]]
    return sorted(polished, key=lambda maximum: -maximum.point.log_likelihood)
