"""Climb from one start to the nearest maximum of a model's likelihood."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from adaptrace.array_types import Floats
from adaptrace.codon.likelihood import Likelihood, Rates
from adaptrace.codon.models import KAPPA, Model, Parameter, Values
from adaptrace.codon.parsimony import Guess
from adaptrace.codon.shares import FLOOR, best_shares
from adaptrace.stats.climb import Box, Point, climb

SHORTEST, LONGEST = 1e-8, 50.0  # substitutions per codon
TOLERANCE = 2e-5


@dataclass(frozen=True)
class Fit:
    """A point of a model's parameters, be it a start or a maximum."""

    values: Values  # kappa and the model's parameters, by name
    lengths: Floats  # unscaled
    shares: tuple[float, float] = (0.5, 0.5)
    lnl: float = -np.inf
    converged: bool = True
    # What the climb to here learnt: the parameters, and the curvature in the lengths and them.
    curvature: tuple[tuple[Parameter, ...], Floats] | None = field(default=None, repr=False)

    def rates(self, model: Model) -> Rates:
        return Rates(self.values["kappa"], model.omegas_at(self.values), self.lengths)

    def moved(self, shares: tuple[float, float] | None = None, **values: float) -> "Fit":
        return replace(self, values={**self.values, **values}, shares=shares or self.shares)


class Surface:
    """lnL in coordinates that make it nearly round.

    Changes on a branch are close to Poisson, so the root of its length in substitutions has a
    curvature of four times the sites. A small offset keeps the slope at length zero alive.
    """

    def __init__(self, likelihood: Likelihood, model: Model, guess: Guess) -> None:
        self.likelihood, self.model, self.guess = likelihood, model, guess
        self.parameters = (KAPPA, *model.parameters)
        self._counts = likelihood.program(model.classes).counts
        self._offsets = 0.01 / guess.sites
        self._shares, self._best = (0.5, 0.5), -np.inf

    def _rate(self, kappa: float) -> float:
        return self.likelihood.process.rate(kappa, self.guess.omega)

    def coordinates(self, fit: Fit) -> Floats:
        roots = np.sqrt(fit.lengths * self._rate(fit.values["kappa"]) + self._offsets)
        return np.append(roots, [own.coordinate(fit.values[own.name]) for own in self.parameters])

    def box(self) -> Box:
        low, high = (
            np.append(
                np.sqrt(length + self._offsets),
                [own.coordinate(value) for own in self.parameters],
            )
            for length, value in ((SHORTEST, 0.0), (LONGEST, np.inf))
        )
        reach = np.append(0.2 + np.sqrt(self.guess.lengths), [0.7] * len(self.parameters))
        return Box(low, high, reach)

    def curvature(self, start: Fit) -> Floats:
        guess, n = self.guess, len(start.lengths)
        stiffness = [0.5 + guess.changes / 6, *(own.stiffness for own in self.model.parameters)]
        curvature = np.diag(np.append(4 * guess.sites / (1 + 1.5 * guess.lengths), stiffness))
        if start.curvature:
            known, learnt = start.curvature
            common = [own for own in self.parameters if own in known]
            here, there = (
                [*range(n), *(n + among.index(own) for own in common)]
                for among in (self.parameters, known)
            )
            curvature[np.ix_(here, here)] = learnt[np.ix_(there, there)]
        return curvature

    def evaluate(self, x: Floats) -> Point[Fit]:
        model, n = self.model, len(self._offsets)
        values, stretch = {}, []
        for own, coordinate in zip(self.parameters, x[n:].tolist(), strict=True):
            values[own.name], derivative = own.value(coordinate)
            stretch.append(derivative)
        kappa = values["kappa"]
        rate = self._rate(kappa)
        lengths = (x[:n] ** 2 - self._offsets) / rate
        rates = Rates(kappa, model.omegas_at(values), lengths)
        relative, log_scale = self.likelihood.of_classes(model.classes, rates)
        lnl, u, v = best_shares(model.corner_matrix @ relative, self._counts, *self._shares)
        lnl += float(self._counts @ log_scale)
        if lnl > self._best:
            self._shares, self._best = (u, v), lnl
        proportions = model.proportions(u, v)
        mixed = np.maximum(proportions @ relative, FLOOR)
        slopes = self.likelihood.gradient(np.outer(proportions, self._counts / mixed))
        gradient = np.empty(len(x))
        gradient[:n] = slopes.lengths * x[:n] * (2 / rate)
        gradient[n] = slopes.kappa - slopes.lengths @ lengths * (1 - self._rate(0.0) / rate)
        for place, own in enumerate(model.parameters, 1):
            gradient[n + place] = model.slope(own.name, values, slopes.omegas) * stretch[place]
        return Point(x, lnl, gradient, Fit(values, lengths, (u, v), lnl))

    def climb(
        self,
        start: Fit,
        give_up: Callable[[Point[Fit], float], bool] = lambda _point, _gain: False,
    ) -> Fit:
        self._shares, self._best = start.shares, -np.inf
        top, curvature, converged = climb(
            self.evaluate,
            self.coordinates(start),
            self.curvature(start),
            self.box(),
            TOLERANCE,
            give_up,
        )
        return replace(top.detail, converged=converged, curvature=(self.parameters, curvature))
