"""Maximum likelihood for many genes at once: a sweep over alpha, then Newton steps from its peaks.

A point has three coordinates: of alpha, of the nugget, and the log of the nugget's share that is
sampling error. The first two reach alpha = 0 and a nugget of infinity at finite bounds.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import NamedTuple, TypeVar

import numpy as np

from adaptrace.expression.likelihood import EvenLikelihood, Likelihood, Model, Summaries, padded
from adaptrace.stats.polish import Evaluate, polish
from adaptrace.stats.simd import Floats, Integers

Key = TypeVar("Key")

ALPHA, NUGGET, SHARE = range(3)
LEAST_ALPHA, LEAST_NUGGET, MOST_NUGGET = 1e-9, 2e-9, 1e8

_ALPHA_SHIFT, _NUGGET_BEND = 0.2, 20.0
_ALPHA_STEP, _NUGGET_STEP = 0.6, 1.2
_MARGIN = 1.0  # a second peak this far below the first is climbed too
_CHUNK_CELLS = (
    150_000  # species times genes at a time: fewer are slowed by Python, more by the cache
)


class Fit(NamedTuple):
    lnl: Floats  # (genes,)
    points: Floats  # (3, genes)

    @property
    def alpha(self) -> Floats:
        return _parameters(self.points)[0]

    @property
    def nugget(self) -> Floats:
        return _parameters(self.points)[1]

    @property
    def parameters(self) -> tuple[Floats, Floats, Floats]:
        return _parameters(self.points)

    def or_better(self, other: "Fit") -> "Fit":
        is_better = other.lnl > self.lnl
        return Fit(
            np.where(is_better, other.lnl, self.lnl), np.where(is_better, other.points, self.points)
        )


def _alpha_at(x: Floats) -> Floats:
    return np.maximum(np.exp(x) - _ALPHA_SHIFT, LEAST_ALPHA)


def _nugget_at(x: Floats) -> Floats:
    return 1 / (np.exp(-x) - 1 / _NUGGET_BEND)


def _parameters(points: Floats) -> tuple[Floats, Floats, Floats]:
    return _alpha_at(points[ALPHA]), _nugget_at(points[NUGGET]), np.exp(points[SHARE])


def coordinates(
    alpha: Floats | float, nugget: Floats | float, share: Floats | float = 1.0
) -> Floats:
    parts = np.log(alpha + _ALPHA_SHIFT), -np.log(1 / nugget + 1 / _NUGGET_BEND), np.log(share)
    return np.array(np.broadcast_arrays(*parts))


def _two_peaks(profile: Floats) -> tuple[Integers, Integers, Integers]:
    """Of (places, genes): the highest place, the next peak, and the genes that have one."""
    genes, first = np.arange(profile.shape[1]), profile.argmax(axis=0)
    rises = np.diff(np.maximum(profile, -1e200), axis=0, prepend=-np.inf, append=-np.inf) > 1e-4
    peaks = np.where(rises[:-1] & ~rises[1:], profile, -np.inf)
    peaks[np.abs(np.arange(len(profile))[:, None] - first) < 2] = -np.inf
    second = peaks.argmax(axis=0)
    return first, second, np.flatnonzero(peaks[second, genes] > profile[first, genes] - _MARGIN)


class Surface:
    """One model's lnL for whole blocks of genes. `variance` fixes the equilibrium variance."""

    def __init__(self, likelihood: Likelihood, variance: float | None = None) -> None:
        self.likelihood, self.variance, model = likelihood, variance, likelihood.model
        # A root from the equilibrium would have infinite variance at alpha = 0.
        least_alpha = 1e-4 if model.has_random_root else LEAST_ALPHA
        self.low = coordinates(least_alpha, LEAST_NUGGET, 1e-9)
        self.high = coordinates(20 / model.phylogeny.shortest, MOST_NUGGET)
        self._all = np.arange(len(likelihood.genes))

    def at(self, points: Floats) -> Fit:
        return Fit(self.likelihood(*_parameters(points), self.variance)[0], points)

    def _of_genes(self, genes: Integers) -> tuple[Evaluate, Integers]:
        genes = padded(genes)
        is_all = np.array_equal(genes, self._all)
        likelihood = self.likelihood if is_all else self.likelihood.take(genes)

        def evaluate(points: Floats, offsets: Floats) -> Floats:
            values = np.empty((len(offsets), len(genes)))
            for offset in np.unique(offsets[:, ALPHA]):
                own = offsets[:, ALPHA] == offset
                x = points[ALPHA, :1] if np.ptp(points[ALPHA]) == 0 else points[ALPHA]
                nugget, share = (points[k] + offsets[own, k, None] for k in (NUGGET, SHARE))
                values[own] = likelihood(
                    _alpha_at(x + offset), _nugget_at(nugget), np.exp(share), self.variance
                )
            return values

        return evaluate, genes

    def climbed(self, starts: Floats, free: list[int], genes: Integers | None = None) -> Fit:
        genes = self._all if genes is None else genes
        return self.at(polish(self._of_genes, genes, starts, free, self.low, self.high))

    def _from_peaks(self, profile: Floats, places: Floats, free: list[int]) -> Fit:
        """`places` is (3, places, genes)."""
        first, second, rivals = _two_peaks(profile)
        best = self.climbed(places[:, first, self._all], free)
        if len(rivals):
            best = best.or_better(self.climbed(places[:, second, self._all], free, rivals))
        return best

    def _grid(self, axis: int, step: float) -> Floats:
        return np.linspace(
            self.low[axis], self.high[axis], 2 + int((self.high - self.low)[axis] / step)
        )

    def brownian(self) -> Fit:
        """The best nugget at alpha = 0."""
        grid = self._grid(NUGGET, _NUGGET_STEP)
        profile = self.likelihood(_alpha_at(self.low[:1]), _nugget_at(grid)[:, None], np.ones(1))
        places = np.zeros((3, *profile.shape))
        places[ALPHA], places[NUGGET] = self.low[ALPHA], grid[:, None]
        return self._from_peaks(profile, places, [NUGGET])

    def without_noise(self) -> Fit:
        """The best alpha with no nugget."""
        grid, low = self._grid(ALPHA, _ALPHA_STEP), self.low[NUGGET : NUGGET + 1]
        profile = np.vstack(
            [
                self.likelihood(_alpha_at(x), _nugget_at(low), np.ones(1), self.variance)
                for x in grid[:, None]
            ]
        )
        places = np.zeros((3, *profile.shape))
        places[ALPHA], places[NUGGET] = grid[:, None], low
        return self._from_peaks(profile, places, [ALPHA])

    def swept(self, brownian: Fit) -> Fit:
        """The best alpha and nugget."""
        best = self._sweep(brownian.points[NUGGET], brownian.lnl, self.high[NUGGET])
        # Where all is noise, alpha does nothing, and the sweep cannot see a peak with less noise.
        if len(noisy := np.flatnonzero(brownian.nugget > 1)):
            noisy = padded(noisy)
            start, unseen = np.full(len(noisy), -3.0), np.full(len(noisy), -np.inf)
            lnl, points = best.lnl.copy(), best.points.copy()
            lnl[noisy], points[:, noisy] = Surface(self.likelihood.take(noisy))._sweep(
                start, unseen, 0.0
            )
            best = best.or_better(Fit(lnl, points))
        return best.or_better(brownian)

    def _sweep(self, nugget: Floats, first_lnl: Floats, high: float) -> Fit:
        """As alpha grows, a parabola keeps the nugget's coordinate near its best, up to `high`."""
        grid, low, side = self._grid(ALPHA, _ALPHA_STEP), self.low[NUGGET], 0.6
        profile, places = np.empty((len(grid), len(nugget))), np.zeros((3, len(grid), len(nugget)))
        places[ALPHA], places[NUGGET, 0], profile[0] = grid[:, None], nugget, first_lnl
        for place in range(1, len(grid)):
            nugget = np.clip(nugget, low + side, high - side)
            trials = _nugget_at(np.minimum(nugget + side * np.array([[-1], [0], [1]]), high))
            behind, middle, ahead = self.likelihood(
                _alpha_at(grid[place : place + 1]), trials, np.ones(1)
            )
            slope, bend = (ahead - behind) / 2, ahead + behind - 2 * middle
            step = np.clip(
                slope / np.maximum(-bend, 1e-9), -2.0, np.minimum(2.0, (high - nugget) / side)
            )
            # Beyond the trials a parabola is a guess, good for moving but not for comparing.
            seen = np.clip(step, -1.3, 1.3)
            profile[place] = middle + seen * (slope + seen * bend / 2)
            places[NUGGET, place] = nugget = np.maximum(nugget + side * step, low)
        return self._from_peaks(profile, places, [ALPHA, NUGGET])

    def above(self, fit: Fit, nested: Fit, free: list[int]) -> Fit:
        """`fit`, or the top of a climb from a nested model's optimum where that is higher."""
        behind = np.flatnonzero(self.at(nested.points).lnl > fit.lnl)
        return fit.or_better(self.climbed(nested.points, free, behind)) if len(behind) else fit


def brownian_and_ou(model: Model, genes: Summaries) -> tuple[Fit, Fit]:
    surface = Surface(Likelihood(model, genes))
    brownian = surface.brownian()
    return brownian, surface.swept(brownian)


def several_optima(model: Model, genes: Summaries, one_optimum: Fit) -> Fit:
    surface = Surface(Likelihood(model, genes))
    fit = surface.above(surface.swept(surface.brownian()), one_optimum, [ALPHA, NUGGET])
    return fit.or_better(one_optimum)


def _with_any_error(model: Model, genes: Summaries, brownian: Fit, ou: Fit) -> tuple[Fit, Fit]:
    surface, even = Surface(Likelihood(model, genes)), EvenLikelihood(model, genes)
    rough = Surface(even).brownian()
    uneven = np.flatnonzero(genes.counts.max(axis=0) * genes.n_species > genes.n_values)
    fits: list[Fit] = []
    for plain, start, free in (
        (brownian, rough, [NUGGET, SHARE]),
        (ou, Surface(even).swept(rough), [ALPHA, NUGGET, SHARE]),
    ):
        points = coordinates(start.alpha, start.nugget, even.best_share(start.alpha, start.nugget))
        fit = surface.climbed(points, free).or_better(plain)
        if len(uneven):
            fit = fit.or_better(surface.climbed(plain.points - [[0], [0], [0.3]], free, uneven))
        fits.append(surface.above(fit, fits[0], free).or_better(fits[0]) if fits else fit)
    return fits[0], fits[1]


def with_species_error(
    model: Model, genes: Summaries, plain: tuple[Fit, Fit], limit: float
) -> tuple[Floats, Floats]:
    """lnL of both fits again, with an error of up to `limit` that a species' replicates share."""
    free = _with_any_error(model, genes, *plain)
    if limit == np.inf:
        return free[0].lnl, free[1].lnl
    at_limit = Surface(Likelihood(model, genes, limit))
    brownian = at_limit.brownian()
    found = []
    for without, anywhere, most in zip(
        plain, free, (brownian, at_limit.swept(brownian)), strict=True
    ):
        _, nugget, share = anywhere.parameters
        within_limit = np.where(nugget * (1 - share) <= limit, anywhere.lnl, without.lnl)
        found.append(np.maximum(within_limit, most.lnl))
    return found[0], np.maximum(found[0], found[1])


def in_chunks(
    genes: Summaries, compute: Callable[[Summaries], Mapping[Key, Floats]]
) -> dict[Key, Floats]:
    """`compute` takes whole blocks of genes, and gives arrays whose last axis is the genes."""
    size, parts = max(512, _CHUNK_CELLS // len(genes.means) // 64 * 64), defaultdict(list)
    for start in range(0, len(genes), size):
        own = np.arange(start, min(start + size, len(genes)))
        for key, array in compute(genes.take(padded(own))).items():
            parts[key].append(array[..., : len(own)])
    return {key: np.concatenate(arrays, axis=-1) for key, arrays in parts.items()}
