"""The data of an MK regression, and a model as the choice of which coefficients are free."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from adaptrace.array_types import Floats, Indices, Mask
from adaptrace.mk.kernels import D_NEUT, add_derivatives

THINNED_ROWS = 40_000  # of each kind
_EXTREME = 4.0  # SDs


@dataclass(frozen=True)
class Rows:
    """Groups of sites of one class with equal features."""

    features: Floats  # (features, rows), standardised
    counts: Floats  # (3, rows): sites, substitutions, SNPs
    units: NDArray[np.int32] | None = None  # each row's gene; None if rows are independent

    def pooled(self) -> "Rows":
        """One row for all sites, which is exact where no coefficient of theirs has a slope."""
        return Rows(np.zeros((len(self.features), 1)), self.counts.sum(axis=1, keepdims=True))

    def thinned(self, rng: np.random.Generator) -> "Rows":
        """A weighted sample that stands in for many rows.

        Rows with an event or an extreme feature carry most of the information, so they are sampled
        apart from the rest, and usually all kept.
        """
        n_rows = self.counts.shape[1]
        if n_rows <= 2 * THINNED_ROWS:
            return self
        is_telling = (self.counts[1] > 0) | (self.counts[2] > 0)
        for values in self.features:
            is_telling |= (values > _EXTREME) | (values < -_EXTREME)
        telling = np.flatnonzero(is_telling)
        drawn = rng.choice(n_rows, THINNED_ROWS, replace=False)
        samples = [
            np.sort(rng.choice(telling, min(telling.size, THINNED_ROWS), replace=False)),
            np.sort(drawn[~is_telling[drawn]]),
        ]
        sizes = np.array([sample.size for sample in samples])
        weights = np.repeat([telling.size, n_rows - telling.size] / np.maximum(sizes, 1), sizes)
        rows = np.concatenate(samples)
        return Rows(self.features.take(rows, axis=1), self.counts.take(rows, axis=1) * weights)

    def select(self, features: slice | Sequence[int]) -> "Rows":
        return replace(self, features=self.features[features])


@dataclass(frozen=True)
class Data:
    """Both site classes and, if they are large, a thinned copy of each for the search."""

    functional: Rows
    neutral: Rows
    at_neutral_sites: Mask  # (features,)
    clusters: Indices  # (units,): the independent cluster that each unit belongs to
    thinned: tuple[Rows, Rows] | None = None

    def with_sketch(self, seed: int) -> Self:
        rng = np.random.default_rng(seed)
        functional, neutral = self.functional.thinned(rng), self.neutral.thinned(rng)
        small = functional is self.functional and neutral is self.neutral
        return replace(self, thinned=None if small else (functional, neutral))

    def select(self, features: slice | Sequence[int]) -> "Data":
        """The same sites with only some features."""
        thinned = self.thinned and (
            self.thinned[0].select(features),
            self.thinned[1].select(features),
        )
        return Data(
            self.functional.select(features),
            self.neutral.select(features),
            self.at_neutral_sites[features],
            self.clusters,
            thinned,
        )

    @cached_property
    def totals(self) -> Floats:
        """(2, 3): sites, substitutions and SNPs of the functional and the neutral class."""
        return np.stack([self.functional.counts.sum(axis=1), self.neutral.counts.sum(axis=1)])


class Point(NamedTuple):
    """The likelihood and its derivatives at some coefficients, over the free ones only."""

    coefficients: Floats  # (4, terms)
    log_likelihood: float
    gradient: Floats  # (free,)
    information: Floats  # (free, free)


@dataclass(frozen=True)
class Model:
    """Coefficients that are not free keep the value they start with."""

    data: Data
    free: Mask  # (4, terms)

    @classmethod
    def of(cls, data: Data, *, local: bool) -> "Model":
        """The paper's model or, if `local`, the one whose neutral rates follow the features."""
        free = np.ones((4, 1 + len(data.at_neutral_sites)), dtype=bool)
        free[D_NEUT:, 1:] = data.at_neutral_sites & local
        return cls(data, free)

    def fixing(self, block: int, terms: int | slice) -> "Model":
        free = self.free.copy()
        free[block, terms] = False
        return Model(self.data, free)

    @cached_property
    def sketch(self) -> "Model":
        """This model on the thinned data; itself, if the data are small."""
        if self.data.thinned is None:
            return self
        functional, neutral = self.data.thinned
        return Model(
            replace(self.data, functional=functional, neutral=neutral, thinned=None), self.free
        )

    @cached_property
    def ranges(self) -> Floats:
        """(terms,): how far a predictor varies over the rows for a coefficient of 1."""
        return np.concatenate([[1.0], np.ptp(self.sketch.data.functional.features, axis=1)])

    @cached_property
    def _neutral(self) -> Rows:
        has_slopes = self.free[D_NEUT:, 1:].any()
        return self.data.neutral if has_slopes else self.data.neutral.pooled()

    @cached_property
    def _information_entries(self) -> tuple[Indices, ...]:
        blocks, terms = np.nonzero(self.free)
        return (
            np.minimum.outer(blocks, blocks),
            np.minimum.outer(terms, terms),
            np.maximum.outer(blocks, blocks),
            np.maximum.outer(terms, terms),
        )

    def evaluate(self, coefficients: Floats, *, expected: bool = False) -> Point:
        """lnL, gradient and the observed (or `expected`) information."""
        gradient, information = np.zeros(self.free.shape), np.zeros(self.free.shape * 2)
        log_likelihood = sum(
            add_derivatives(
                coefficients,
                rows.features,
                rows.counts,
                functional,
                expected,
                self.free,
                gradient,
                information,
            )
            for rows, functional in ((self.data.functional, True), (self._neutral, False))
        )
        return Point(
            coefficients,
            log_likelihood,
            gradient[self.free],
            information[self._information_entries],
        )

    def embed(self, values: Floats) -> Floats:
        """(..., free) to (..., 4, terms), with zeros for the fixed coefficients."""
        full = np.zeros(values.shape[:-1] + self.free.shape)
        full[..., self.free] = values
        return full
