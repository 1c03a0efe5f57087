"""Each site's probability of being selected: naive and Bayes empirical Bayes.

BEB (Yang, Wong and Nielsen 2005) averages over a uniform grid of the mixture's parameters, with
kappa and the unscaled lengths at their estimates.
"""

import numpy as np
from scipy.special import betainc

from adaptrace.array_types import Floats, Integers
from adaptrace.codon import models
from adaptrace.codon.fit import Fit
from adaptrace.codon.likelihood import Likelihood
from adaptrace.codon.models import Model
from adaptrace.codon.shares import FLOOR
from adaptrace.stats.simd import inlined, summing

_TENTHS = (np.arange(10) + 0.5) / 10
_CONSERVED, _SELECTED, _SHAPES = _TENTHS, 1 + 10 * _TENTHS, 2 * _TENTHS
# (p0, p1) at the centres of 100 equal triangles.
_P0, _P1 = np.array(
    [
        [(1 + 3 * (j // 2) + j % 2) / 30, (1 + 3 * (9 - i) + j % 2) / 30]
        for i in range(10)
        for j in range(2 * i + 1)
    ]
).T


def site_likelihoods(likelihood: Likelihood, model: Model, fit: Fit) -> tuple[Floats, Floats]:
    """Each site's lnL, and its NEB probability of a class with omega2."""
    relative, log_scale = likelihood.of_classes(model.classes, fit.rates(model))
    joint = model.proportions(*fit.shares)[:, None] * relative
    mixed = np.maximum(joint.sum(axis=0), FLOOR)
    is_selected = model.corner_matrix[:2].sum(axis=0) == 0
    sites = likelihood.program(model.classes).pattern_of_site
    return (np.log(mixed) + log_scale)[sites], (joint[is_selected].sum(axis=0) / mixed)[sites]


def bayes_empirical_bayes(likelihood: Likelihood, model: Model, fit: Fit) -> Floats:
    """For model A, M2a or M8."""
    kappa, lengths = fit.values["kappa"], fit.lengths
    if model is models.M8:
        omegas = np.append(_CONSERVED, _SELECTED)
        table = likelihood.of_omegas(kappa, lengths, np.column_stack([omegas, omegas]))
        edges = betainc(_SHAPES[:, None, None], _SHAPES[:, None], np.linspace(0, 1, 11))
        betas = np.diff(edges).reshape(100, 10) @ table.relative[table.rows[:10]]
        relative = np.vstack([betas, table.relative[table.rows[10:]]])
        rows = np.array([(beta, 100 + omega2) for beta in range(100) for omega2 in range(10)])
        parts = np.array([[_TENTHS, 0 * _TENTHS], [0 * _TENTHS, 1 - _TENTHS]])
    else:
        points = np.array([(omega0, 1.0, omega2) for omega0 in _CONSERVED for omega2 in _SELECTED])
        table = likelihood.of_omegas(kappa, lengths, points[:, np.array(model.classes)])
        relative, rows = table.relative, table.rows
        u, v = _P0 / (_P0 + _P1), 1 - _P0 - _P1
        corners = model.corner_matrix.reshape(2, 2, -1).transpose(0, 2, 1)
        parts = corners @ np.array([1 - u, u]) * np.array([1 - v, v])[:, None]
    # Four classes, some perhaps of weight 0, let one kernel serve every model.
    spare = 4 - rows.shape[1]
    rows, parts = np.pad(rows, [(0, 0), (0, spare)]), np.pad(parts, [(0, 0), (0, spare), (0, 0)])
    rows[:, 4 - spare :] = rows[:, :1]
    posterior: Floats = _average(relative, table.counts, rows, parts.sum(axis=0), parts[1].copy())
    return posterior[table.pattern_of_site]


@inlined
def _classes_at(
    relative: Floats, rows: Integers, point: int, p: int
) -> tuple[float, float, float, float, float]:
    """Four likelihoods over the highest, and the highest."""
    a, b = max(relative[rows[point, 0], p], 1e-300), relative[rows[point, 1], p]
    c, d = relative[rows[point, 2], p], relative[rows[point, 3], p]
    top = max(a, b, c, d)
    return a / top, b / top, c / top, d / top, top


@summing
def _average(
    relative: Floats, counts: Floats, rows: Integers, weights: Floats, selected: Floats
) -> Floats:
    """`rows` (omega points, 4) picks four classes from `relative` (classes, patterns).

    `weights` (4, proportion points) are their proportions, and `selected` those that count.
    """
    n_points = weights.shape[1]
    lnl, product = np.zeros((len(rows), n_points)), np.ones(n_points)
    for point in range(len(rows)):
        factors, scale = 0, 0.0
        for p in range(len(counts)):
            a, b, c, d, top = _classes_at(relative, rows, point, p)
            scale += counts[p] * np.log(top)
            # No weight is under 1 / 1000, so 100 factors cannot underflow.
            for _ in range(int(counts[p])):
                for k in range(n_points):
                    product[k] *= (
                        a * weights[0, k]
                        + b * weights[1, k]
                        + c * weights[2, k]
                        + d * weights[3, k]
                    )
                factors += 1
                if factors % 100 == 0:
                    lnl[point] += np.log(product)
                    product[:] = 1.0
        lnl[point] += scale + np.log(product)
        product[:] = 1.0
    mass = np.exp(lnl - lnl.max())
    mass /= mass.sum()
    posterior = np.zeros(len(counts))
    for point in range(len(rows)):
        if mass[point].sum() < 1e-10:
            continue
        for p in range(len(counts)):
            a, b, c, d = _classes_at(relative, rows, point, p)[:4]
            share = 0.0
            for k in range(n_points):
                chosen = b * selected[1, k] + c * selected[2, k] + d * selected[3, k]
                every = (
                    a * weights[0, k] + b * weights[1, k] + c * weights[2, k] + d * weights[3, k]
                )
                share += mass[point, k] * (chosen / every)
            posterior[p] += share
    return posterior
