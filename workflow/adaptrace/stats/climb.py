"""Maximise a smooth function within bounds, by BFGS from a curvature that the caller supplies.

scipy's optimisers neither start from a given curvature nor hand one back. A chain of related fits
that passes it on takes a fraction of their steps.
"""

from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from adaptrace.array_types import Floats

Detail = TypeVar("Detail")


class Point(NamedTuple, Generic[Detail]):
    x: Floats
    value: float
    gradient: Floats
    detail: Detail


class Box(NamedTuple):
    low: Floats
    high: Floats
    reach: Floats  # the most that one step may move each coordinate


def _newton_step(point: Point[Detail], curvature: Floats, box: Box) -> Floats:
    """Coordinates that would leave the box stop at its side, and the rest adjust to that."""
    x, gradient = point.x, point.gradient
    least, most = box.low - x, box.high - x
    free = np.where(gradient > 0, most, -least) > 0
    step = np.zeros(len(x))
    for _ in range(np.count_nonzero(free)):
        rows = curvature[free]
        step[free] = 0.0
        step[free] = np.linalg.solve(rows[:, free], gradient[free] - rows @ step)
        clipped = np.clip(step, least, most)
        outside = clipped != step
        if not outside.any():
            break
        # Only as far as the first side: a sum of such moves climbs the quadratic all the way.
        ratios = np.where(outside, clipped / np.where(outside, step, 1.0), np.inf)
        stops = outside & ((gradient * step > 0) | (ratios <= ratios.min()))
        step, free = np.where(stops, clipped, step), free & ~stops
        if not free.any():
            break
    if gradient @ step <= 0:
        step = np.clip(gradient / np.diag(curvature), least, most)
    return step


def _learn(curvature: Floats, step: Floats, change: Floats) -> None:
    """The BFGS update. Where the function bends upwards, the step's direction only gets softer."""
    expected = curvature @ step
    predicted, seen = step @ expected, step @ change
    if predicted <= 0:
        return
    if seen < 0.1 * predicted:
        change, seen = 0.3 * expected, 0.3 * predicted
    curvature += np.outer(change, change / seen) - np.outer(expected, expected / predicted)


def climb(
    evaluate: Callable[[Floats], Point[Detail]],
    start: Floats,
    curvature: Floats,
    box: Box,
    tolerance: float,
    give_up: Callable[[Point[Detail], float], bool] = lambda _point, _gain: False,
    max_steps: int = 1000,
) -> tuple[Point[Detail], Floats, bool]:
    """The top, the curvature learnt, and whether the gain left fell below `tolerance`.

    `give_up` sees each point with the gain that is expected from it, and can end a futile climb.
    """
    point, curvature = evaluate(np.clip(start, box.low, box.high)), curvature.copy()
    last_gain = 0.0
    for _ in range(max_steps):
        if not np.isfinite(point.gradient).all():
            break
        step = _newton_step(point, curvature, box)
        slope = float(point.gradient @ step)
        if slope < 1e-4 * tolerance or (slope < 2 * tolerance and last_gain < 10 * tolerance):
            return point, curvature, True
        if give_up(point, max(slope, last_gain)):
            break
        size = 1 / max(1.0, float(np.abs(step / box.reach).max()))
        for _ in range(20):
            trial = evaluate(np.clip(point.x + size * step, box.low, box.high))
            last_gain = trial.value - point.value
            if last_gain > 1e-4 * size * slope:
                break
            if size * slope < 0.01 * tolerance:
                return point, curvature, True
            # The top of the parabola through both values and the first slope.
            size *= max(0.1, min(0.5, 0.5 * size * slope / (size * slope - last_gain)))
        else:
            break
        _learn(curvature, trial.x - point.x, point.gradient - trial.gradient)
        point = trial
    return point, curvature, False
