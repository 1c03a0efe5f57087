"""Clustered score tests of single slopes. They need only the fit without the slope."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from adaptrace.array_types import Floats
from adaptrace.mk.kernels import OMEGA
from adaptrace.mk.model import Data, Model, Rows
from adaptrace.mk.search import climb, distinct_maxima, flat_start, newton_step, tilted
from adaptrace.mk.variance import spread
from adaptrace.stats.linear import invert_information

# How far a predictor may still have to move for one Newton step to stand in for the rest.
_SMALL_MOVE = 0.3
# With this many effective clusters the sandwich holds the level alone; a floor would cost power.
_SANDWICH_CLUSTERS = 300


class ScoreTest(NamedTuple):
    z: float
    null: Floats  # the coefficients without the slope
    null_log_likelihood: float


def score_test(model: Model, maxima: Sequence[Floats], block: int, term: int) -> ScoreTest:
    """`maxima` are those of `model`, best first; the null model has a counterpart of each."""
    null, flat = model.fixing(block, term), flat_start(model)
    starts = []
    for coefficients in maxima:
        start = coefficients.copy()
        start[block, term] = 0.0
        if block == OMEGA:
            start = tilted(model, start, start[OMEGA, 1:], np.exp(flat[OMEGA, 0]))
        starts.append(start)
    best = distinct_maxima(null.sketch, [*starts, flat])[0].point
    test, move = _at(model, best.coefficients, block, term)
    if move > _SMALL_MOVE and model.data.thinned:
        test, _ = _at(model, climb(null, best.coefficients, 1e-3).coefficients, block, term)
    return test


def _at(model: Model, coefficients: Floats, block: int, term: int) -> tuple[ScoreTest, float]:
    """Neyman's C(alpha) form, which allows `coefficients` to be slightly off the null maximum, as
    a fit to thinned data is. Also returns how far off a predictor is at most."""
    point, null = model.evaluate(coefficients, expected=True), model.fixing(block, term)
    others = null.free[model.free]
    nuisance = point._replace(
        gradient=point.gradient[others], information=point.information[np.ix_(others, others)]
    )
    efficient = null.embed(
        -invert_information(nuisance.information) @ point.information[others, ~others]
    )
    efficient[block, term] = 1.0
    # The same contrast for a feature that is 1 in every gene shows how far the pooled variance
    # is off for contrasts of this kind.
    everywhere = np.zeros_like(efficient)
    everywhere[:, 0] = efficient[:, term]
    both = spread(model.data, coefficients, np.stack([efficient, everywhere]))
    pooled = both.pooled[0] * both.sandwich[1] / max(both.pooled[1], 1e-300)
    floor = pooled if both.clusters[0] < _SANDWICH_CLUSTERS else 0.0
    z = both.score[0] / np.sqrt(max(both.sandwich[0], floor, 1e-300))
    step, gain = newton_step(nuisance, 1.0)
    move = (np.abs(null.embed(step)) @ model.ranges).max()
    return ScoreTest(float(z), coefficients, point.log_likelihood + gain), float(move)


def curved_z(model: Model, null: Floats, term: int) -> float:
    """The score statistic for an omega_a slope when the other predictors may bend with its feature.

    Otherwise omega_a takes up whatever a straight line misses of polymorphism or neutral rates.
    """
    data = model.sketch.data
    knots = np.unique(np.quantile(data.functional.features[term - 1], np.linspace(0, 1, 101)))

    def with_bends(rows: Rows) -> Rows:
        rank = np.interp(rows.features[term - 1], knots, np.linspace(-1.7, 1.7, len(knots)))
        return replace(rows, features=np.vstack([rows.features, rank, rank**2 - 1]))

    columns = [*range(model.free.shape[1]), term, term]
    free = model.free[:, columns]
    free[OMEGA, -2:] = False
    at_neutral_sites = data.at_neutral_sites[np.array(columns[1:]) - 1]
    bent = Model(
        Data(
            with_bends(data.functional), with_bends(data.neutral), at_neutral_sites, data.clusters
        ),
        free,
    )
    best = climb(bent.fixing(OMEGA, term), np.pad(null, ((0, 0), (0, 2))), 1e-6)
    return _at(bent, best.coefficients, OMEGA, term)[0].z
