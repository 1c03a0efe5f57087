"""Least squares for curves that rise from zero to a plateau: y = plateau * shape(rate * x)."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from adaptrace.array_types import Floats

_GRID = 600


class Curves(NamedTuple):
    """A straight line has rate 0 and an infinite plateau; a flat one, infinite rate and slope."""

    rate: Floats
    plateau: Floats
    slope: Floats  # at zero, for a shape that starts with slope 1
    r_squared: Floats


def fit_curves(x: Floats, y: Floats, shape: Callable[[Floats], Floats]) -> Curves:
    """One for each row of `y` (curves, points). Given the rate, the plateau is linear."""
    logs = np.linspace(np.log(1e-3 / x.max()), np.log(1e4 / x[x > 0].min()), _GRID)
    shapes = shape(np.outer(np.exp(logs), x))
    explained = (y @ shapes.T) ** 2 / (shapes**2).sum(axis=1)
    best, rows = explained.argmax(axis=1), np.arange(len(y))
    is_line, is_flat = best == 0, explained[:, -1] >= explained[rows, best] * (1 - 1e-12)
    best = np.clip(best, 1, _GRID - 2)
    before, middle, after = (explained[rows, best + step] for step in (-1, 0, 1))
    offset = np.clip((after - before) / 2 / np.maximum(2 * middle - before - after, 1e-300), -1, 1)
    rate = np.exp(logs[best] + offset * (logs[1] - logs[0]))
    shapes = shape(np.outer(rate, x))
    plateau = (y * shapes).sum(axis=1) / (shapes**2).sum(axis=1)
    left = ((y - plateau[:, None] * shapes) ** 2).sum(axis=1)
    return Curves(
        np.where(is_flat, np.inf, np.where(is_line, 0.0, rate)),
        np.where(is_line & ~is_flat, np.inf, plateau),
        np.where(is_flat, np.inf, plateau * rate),
        1 - left / np.maximum(y.var(axis=1) * len(x), 1e-300),
    )
