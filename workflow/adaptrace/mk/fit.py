"""Fit one model, test its coefficients, and name what is wrong where no number can be trusted."""

from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

from adaptrace.array_types import Floats, Mask
from adaptrace.mk.design import is_binary
from adaptrace.mk.kernels import D_NEUT, OMEGA
from adaptrace.mk.model import Model, Point
from adaptrace.mk.pooled import adaptation_p_value
from adaptrace.mk.score_tests import ScoreTest, curved_z, score_test
from adaptrace.mk.search import Maximum, climb, newton_step
from adaptrace.mk.variance import lead_z, spread
from adaptrace.stats.linear import effective_count, invert_information
from adaptrace.stats.normal import Z_95, two_sided

LEVEL = 0.05
# Below this many effective clusters the sandwich variance alone, and Wald's test, are too bold.
MANY_CLUSTERS = 50
MIN_CLUSTERS_PER_SLOPE = 2
MIN_ADAPTIVE_GENES = 3
# An SE this large, over the whole range of a feature, means that the estimate has run to infinity.
RUNAWAY_SE = 1e3
_MISSED_MAXIMUM = 0.01  # in lnL


class Status(StrEnum):
    OK = "ok"
    NO_ADAPTATION = "no_adaptation"
    SEPARATION = "separation"
    COLLINEARITY = "collinearity"
    TOO_FEW_EVENTS = "too_few_events"
    NOT_CONVERGED = "not_converged"


@dataclass
class Fit:
    """One model's results. The arrays are (4, terms), and NaN where nothing can be said."""

    model: Model
    status: Status = Status.OK
    detail: str = ""
    maxima: list[Maximum] = field(default_factory=list)
    rival_p_values: list[float] = field(default_factory=list)  # for maxima[1:]
    doubts: dict[int, str] = field(default_factory=dict)  # on significant omega_a slopes
    values: dict[str, Floats] = field(init=False)
    term_status: NDArray[np.object_] = field(init=False)

    def __post_init__(self) -> None:
        columns = ("estimate", "se", "se_model", "p_value", "p_wald", "p_wald_model", "p_lrt")
        self.values = {column: np.full(self.model.free.shape, np.nan) for column in columns}
        self.term_status = np.full(self.model.free.shape, self.status, dtype=object)

    @property
    def log_likelihood(self) -> float:
        return self.maxima[0].point.log_likelihood if self.maxima else np.nan

    def diverged(self, point: Point) -> Mask:
        """(terms,): the omega_a coefficients that mean nothing at one of the maxima."""
        terms = self.model.free.shape[1]
        se = np.sqrt(np.diag(invert_information(point.information))[:terms])
        runaway: Mask = se * self.model.ranges > RUNAWAY_SE
        return runaway | (_adaptive_genes(self.model, point) < MIN_ADAPTIVE_GENES)

    def withhold(self, where: Mask, status: Status, detail: str) -> None:
        """Blank some terms. The score test needs no estimate, so separation leaves it standing."""
        where = where & self.model.free & (self.term_status == Status.OK)
        if not where.any():
            return
        self.term_status[where] = status
        stands = ~np.isnan(self.values["p_lrt"]) & (status == Status.SEPARATION)
        for column, values in self.values.items():
            values[where & ~stands if column in ("p_value", "p_lrt") else where] = np.nan
        if self.status == Status.OK:
            self.status, self.detail = status, detail


def assess(model: Model, maxima: list[Maximum], reporting: Floats) -> Fit:
    """Estimates, SEs, tests and status at the best of `maxima`.

    reporting: (terms, terms), the map from standardised coefficients to the reported ones.
    """
    best = maxima[0].point
    if (p_value := adaptation_p_value(model.data, LEVEL)) >= LEVEL:
        detail = f"divergence is no higher than polymorphism predicts (p = {p_value:.2g})"
        return Fit(model, Status.NO_ADAPTATION, detail, maxima)
    if newton_step(best, 1.0)[1] > 1e-3:
        return Fit(model, Status.NOT_CONVERGED, "the search ran out of steps", maxima)

    fit = Fit(model, maxima=maxima)
    clusters = _add_wald_tests(fit, reporting)
    runaway = fit.values["se_model"] * model.ranges / np.diag(reporting) > RUNAWAY_SE
    omega_block = np.arange(4)[:, None] == OMEGA
    peaks = [maximum.point.coefficients for maximum in maxima]
    needs_score_test = (omega_block | runaway | (clusters < MANY_CLUSTERS)) & model.free
    for block, term in np.argwhere(needs_score_test[:, 1:]) + np.array([0, 1]):
        test = score_test(model, peaks[:3], block, term)
        if test.null_log_likelihood > best.log_likelihood + _MISSED_MAXIMUM:
            higher = climb(model, test.null)
            if higher.log_likelihood > best.log_likelihood + _MISSED_MAXIMUM:
                return assess(model, [Maximum(higher, 1), *maxima], reporting)
        _add_score_test(fit, test, block, term)
    fit.rival_p_values = [
        float(two_sided(lead_z(model.data, peaks[0], rival))) for rival in peaks[1:]
    ]

    fit.withhold(runaway, Status.SEPARATION, "the likelihood keeps rising as a slope grows")
    if _adaptive_genes(model, best) < MIN_ADAPTIVE_GENES:
        detail = f"the fit puts all adaptation in fewer than {MIN_ADAPTIVE_GENES} genes"
        fit.withhold(omega_block, Status.SEPARATION, detail)
    detail = "a coefficient rests on a single gene or block"
    fit.withhold(clusters < MIN_CLUSTERS_PER_SLOPE, Status.TOO_FEW_EVENTS, detail)
    return fit


def _add_wald_tests(fit: Fit, reporting: Floats) -> Floats:
    """Fill in estimates, SEs and Wald tests. Returns each term's effective number of clusters."""
    model, best = fit.model, fit.maxima[0].point
    to_reported = np.kron(np.eye(4), reporting)[np.ix_(model.free.ravel(), model.free.ravel())]
    influence = to_reported @ invert_information(best.information)
    variances = spread(model.data, best.coefficients, model.embed(influence))
    estimate = to_reported @ best.coefficients[model.free]
    se = np.sqrt(
        np.where(variances.clusters < MANY_CLUSTERS, variances.cautious, variances.sandwich)
    )
    se_model = np.sqrt(np.diag(influence @ to_reported.T))
    for column, values in {
        "estimate": estimate,
        "se": se,
        "se_model": se_model,
        "p_value": two_sided(estimate / np.sqrt(variances.cautious)),
        "p_wald": two_sided(estimate / se),
        "p_wald_model": two_sided(estimate / se_model),
    }.items():
        fit.values[column][model.free] = values
    return model.embed(variances.clusters)


def _add_score_test(fit: Fit, test: ScoreTest, block: int, term: int) -> None:
    model, best = fit.model, fit.maxima[0].point.coefficients
    z = test.z * np.sign(best[block, term])  # positive where it supports the estimate
    if two_sided(z) < LEVEL and block == OMEGA:
        if z < 0:
            fit.doubts[term] = "not_monotonic"
        elif not is_binary(model.sketch.data.functional.features[term - 1]):
            curved = curved_z(model, test.null, term) * np.sign(test.z)
            if curved < Z_95:
                fit.doubts[term] = "curvature"
    if z < 0:  # the score speaks for a rival maximum, so the estimate needs evidence of its own
        z = min(-z, max(lead_z(model.data, best, test.null), 0.0))
    fit.values["p_value"][block, term] = two_sided(z)
    gain = max(fit.log_likelihood - test.null_log_likelihood, 0.0)
    fit.values["p_lrt"][block, term] = two_sided(np.sqrt(2 * gain))


def _adaptive_genes(model: Model, point: Point) -> float:
    """The effective number of rows over which the fit spreads its adaptive substitutions."""
    rows = model.sketch.data.functional
    log_rate = (point.coefficients[OMEGA, 1:] + point.coefficients[D_NEUT, 1:]) @ rows.features
    return float(effective_count(rows.counts[0] * np.exp(log_rate - log_rate.max())))
