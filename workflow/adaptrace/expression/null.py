"""P-values from a simulated null: the largest over a grid of the null's own parameters.

The statistics ignore location and scale, so their null depends only on the design, on alpha and on
the noise. A pilot finds the grid's least favourable points, and only these get many draws.
"""

import hashlib
import pickle
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from adaptrace.expression.likelihood import Model, Summaries
from adaptrace.expression.simulate import evolve, observe
from adaptrace.expression.statistics import Test, statistics_of
from adaptrace.formats.files import atomic
from adaptrace.stats.normal import SMALLEST_P_VALUE
from adaptrace.stats.simd import Floats, Integers


class Null(NamedTuple):
    """alpha per tree height, and two variances over the variance that evolution gives a species."""

    alpha: float
    within: float
    species_error: float = 0.0


_WITHIN = (1e-4, 2e-3, 0.02, 0.1, 0.5, 3.0)
_NOISES = ((2e-3, 0.0), (0.05, 0.0), (0.5, 0.0), (3.0, 0.0), (0.02, 0.1), (0.02, 0.5), (2e-3, 2.0))
_WORST, _PILOT_SHARE = 3, 0.08
_TAIL = 0.02  # beyond this share of the draws, an exponential takes over
# Far out, a chi-square's tail is a tenth longer than an exponential fitted to its start.
_TAIL_STRETCH = 1.1
_LEVELS = np.linspace(1, _TAIL, 981)
_BLOCK = 20_000
ZERO = 1e-3  # a statistic below this is rounding


class Tail(NamedTuple):
    null: Null
    quantiles: Floats  # exceeded by each of `_LEVELS`
    scale: float

    @classmethod
    def of(cls, null: Null, draws: Floats) -> "Tail":
        quantiles = np.quantile(draws, 1 - _LEVELS)
        excess = draws[draws >= quantiles[-1]].mean() - quantiles[-1]
        # Where few draws are above zero, they say little about the scale. Chi-square's is 2.
        return cls(null, quantiles, max(_TAIL_STRETCH * float(excess), 1.5))

    def p_values(self, statistics: Floats) -> Floats:
        beyond = _TAIL * np.exp(-np.maximum(statistics - self.quantiles[-1], 0) / self.scale)
        within = np.interp(statistics, self.quantiles, _LEVELS)
        p_values = np.where(statistics > self.quantiles[-1], beyond, within)
        return np.where(statistics < ZERO, 1.0, np.maximum(p_values, SMALLEST_P_VALUE))


def largest_p(tails: list[Tail], statistics: Floats) -> Floats:
    p_values: Floats = np.max([tail.p_values(statistics) for tail in tails], axis=0)
    return p_values


@dataclass(frozen=True)
class Calibration:
    """Of one test, for genes whose replicates are drawn from `patterns` (species, patterns)."""

    test: Test
    model: Model
    patterns: Floats
    draws: int
    seed: int
    error_limit: float = 0.0
    shares: Floats = field(default_factory=lambda: np.ones(1))

    @cached_property
    def grid(self) -> list[Null]:
        if self.test == "variance":
            return [Null(alpha, 0.0) for alpha in 0.001 * 2.0 ** np.arange(19)]
        if self.test == "adaptive":
            return [Null(alpha, *noise) for alpha in (0, 1, 3, 10, 50) for noise in _NOISES]
        most = min(self.error_limit, 2.0)
        errors = (most / 20, most / 4, most) if most else ()
        with_error = (Null(0, within, error) for within in (2e-3, 0.05, 0.5) for error in errors)
        return [*(Null(0, within) for within in _WITHIN), *with_error]

    @cached_property
    def key(self) -> str:
        phylogeny, regimes, _ = self.model
        arrays = (
            phylogeny.parents,
            phylogeny.lengths.round(12),
            regimes,
            self.patterns,
            self.shares,
        )
        recipe = [
            _code_digest(),
            self.test,
            self.error_limit,
            self.draws,
            self.seed,
            *(own.tolist() for own in arrays),
        ]
        return hashlib.sha256(repr(recipe).encode()).hexdigest()[:32]

    @property
    def cost(self) -> float:
        """In fits of one model to one gene."""
        n_points = len(self.grid)
        points = n_points / 2 if self.test == "variance" else _WORST + _PILOT_SHARE * n_points
        return (
            points
            * self.draws
            * (4.5 if self.error_limit else 2.2 if self.test == "adaptive" else 1)
        )

    def statistics(self, genes: Summaries) -> Floats:
        return statistics_of(self.test, self.model, genes, self.error_limit)

    def simulated(self, null: Null, n: int, stream: int) -> Floats:
        found = []
        for start in range(0, n, _BLOCK):
            rng, size = np.random.default_rng([self.seed, stream, start]), min(_BLOCK, n - start)
            counts = self.patterns[:, rng.choice(len(self.shares), size, p=self.shares)]
            values = evolve(
                self.model.phylogeny, np.full(size, null.alpha), rng, self.model.has_random_root
            )
            genes = observe(values, counts, null.within, null.species_error, rng)
            found.append(self.statistics(genes))
        return np.concatenate(found)

    def tails(self, cache_folder: Path | None = None) -> list[Tail]:
        path = cache_folder and cache_folder / f"{self.key}.pickle"
        if path and path.is_file():
            _REMEMBERED[self.key] = pickle.loads(path.read_bytes())
        if self.key not in _REMEMBERED:
            _REMEMBERED[self.key] = self._simulate()
        if path and not path.is_file():
            with atomic(path) as scratch:
                scratch.write_bytes(pickle.dumps(_REMEMBERED[self.key]))
        return _REMEMBERED[self.key]

    def _simulate(self) -> list[Tail]:
        nulls, draws = self.grid, self.draws
        if self.test == "variance":
            draws //= 2
        else:
            # All points get the same random numbers, so their differences are not luck.
            n = min(int(_PILOT_SHARE * draws), _BLOCK)
            heights = [np.sort(self.simulated(null, n, 0))[-n // 20 :].mean() for null in nulls]
            nulls = [nulls[place] for place in np.argsort(heights, kind="stable")[-_WORST:]]
        return [Tail.of(null, self.simulated(null, draws, 1)) for null in nulls]


_REMEMBERED: dict[str, list[Tail]] = {}


@cache
def _code_digest() -> str:
    here = Path(__file__)
    names = ("null", "statistics", "fit", "likelihood", "simulate", "../stats/polish")
    return hashlib.sha256(
        b"".join((here.parent / f"{name}.py").read_bytes() for name in names)
    ).hexdigest()


def calibrations(
    whole: Calibration, genes: Summaries, members: Floats | None = None
) -> Iterator[tuple[Integers, Calibration]]:
    """The genes that each calibration applies to. A gene gets the largest p of its calibrations.

    That of the `whole` design applies to all. Genes with missing values also share one with those
    that are alike in species, replicates and smallest regime, drawn from their own patterns.
    """
    yield np.arange(len(genes)), whole
    kinds = [np.floor(np.log(genes.n_species - 2) / np.log(1.5)), genes.n_values > genes.n_species]
    if members is not None:
        kinds.append(np.minimum((members @ (genes.counts > 0)).min(axis=0), 2))
    incomplete = np.flatnonzero((genes.counts != whole.patterns).any(axis=0))
    if len(incomplete):
        _, strata = np.unique(np.array(kinds)[:, incomplete], axis=1, return_inverse=True)
        for stratum in range(strata.max() + 1):
            own = incomplete[strata == stratum]
            patterns, counts = np.unique(genes.counts[:, own], axis=1, return_counts=True)
            yield own, replace(whole, patterns=patterns, shares=counts / counts.sum())
