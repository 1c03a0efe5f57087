"""The Gaussian likelihood of expression on a tree, for many genes at once.

Species means follow an Ornstein-Uhlenbeck process, dX = alpha (theta - X) dt + sigma dB, and are
seen with variance sigma^2 (tau + gamma / m) for m replicates. Brownian motion is alpha near 0. The
optima and sigma^2 are profiled out (Pal, Oliver and Przytycka 2020, Methods). Pruning takes time
linear in species, and a missing species is a weight of 0, so every gene may lack different ones.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from adaptrace.expression.phylogeny import Phylogeny
from adaptrace.stats.simd import WIDTH, Floats, Integers, filled, kernel, put_row, row

_FACTORS = 16  # of the determinant in one product: more could leave the range of a double


@dataclass(frozen=True)
class Summaries:
    """All that the likelihood needs of some genes' replicates."""

    means: Floats  # (species, genes), 0 where missing
    counts: Floats  # (species, genes)
    within: Floats  # (genes,): the sum of squares about the species means

    def __len__(self) -> int:
        return len(self.within)

    def take(self, genes: Integers | slice) -> "Summaries":
        return Summaries(self.means[:, genes], self.counts[:, genes], self.within[genes])

    def without_replicates(self) -> "Summaries":
        return Summaries(self.means, np.minimum(self.counts, 1.0), np.zeros(len(self)))

    @cached_property
    def n_species(self) -> Floats:
        count: Floats = (self.counts > 0).sum(axis=0, dtype=float)
        return count

    @cached_property
    def variance(self) -> Floats:
        """Among the species' means."""
        centred = (self.means - self.means.sum(axis=0) / self.n_species) * (self.counts > 0)
        variance: Floats = (centred**2).sum(axis=0) / (self.n_species - 1)
        return variance

    @cached_property
    def vary(self) -> NDArray[np.bool_]:
        highest = np.where(self.counts > 0, self.means, -np.inf).max(axis=0)
        differs = (self.counts > 0) & (highest - self.means > 1e-12 * np.abs(highest))
        vary: NDArray[np.bool_] = differs.any(axis=0) | (self.within > 0)
        return vary

    @cached_property
    def n_values(self) -> Floats:
        count: Floats = self.counts.sum(axis=0)
        return count


def summarised(means: Floats, counts: Floats, squares: Floats) -> Summaries:
    """From each species' sum of squares. Replicates that are all equal count as one value, since
    they would make the likelihood infinite."""
    within = squares.sum(axis=0)
    differ = within > 1e-24 * (means**2).sum(axis=0)
    return Summaries(means, np.where(differ, counts, np.minimum(counts, 1.0)), within * differ)


class Model(NamedTuple):
    """`regimes` numbers each node's branch, with 0 for the root's regime.

    The root sits at its optimum, as in EvoGeneX, unless it is drawn from the equilibrium.
    """

    phylogeny: Phylogeny
    regimes: Integers
    has_random_root: bool = False

    @classmethod
    def one_optimum(cls, phylogeny: Phylogeny, has_random_root: bool = False) -> "Model":
        return cls(phylogeny, np.zeros(len(phylogeny.parents), np.int64), has_random_root)

    def weights(self, alpha: Floats) -> Floats:
        """(regimes, species, genes): each optimum's part in each species' expected value."""
        phylogeny, kinds = self.phylogeny, np.eye(self.regimes.max() + 1)[self.regimes, :, None]
        weights = np.empty((*kinds.shape[:2], len(alpha)))
        weights[-1] = kinds[-1]
        for node in reversed(range(len(weights) - 1)):
            above = weights[phylogeny.parents[node]]
            weights[node] = above - np.expm1(-alpha * phylogeny.lengths[node]) * (
                kinds[node] - above
            )
        return weights[phylogeny.tips].transpose(1, 0, 2)


@kernel
def _prune(
    parents: Integers,
    tips: Integers,
    regimes: Integers,
    pulls: Floats,
    spreads: Floats,
    gammas: Floats,
    taus: Floats,
    data: Floats,
    determinants: Floats,
    grams: Floats,
) -> None:
    """Every array of numbers is rows of 64 genes, with the genes' blocks as its last index.

    `pulls` (nodes) is 1 - exp(-alpha t), and may be one block for all. `spreads` is 1 / (2 alpha).
    `data` (3, species) has the means, 1 / m, and 1 for present. For each of `gammas` and `taus`,
    this gives factors of |K|, and X' K^-1 X for the columns 1, each other regime's weight, and y.
    That comes reduced by Gaussian elimination, so its last entry is the residual sum of squares.
    """
    n_nodes, n_tips, n_blocks = len(parents), len(tips), len(spreads)
    width, n_pulls = regimes.max() + 2, len(pulls) // len(parents)
    n_factors = (n_nodes + _FACTORS - 1) // _FACTORS
    tip_of = np.full(n_nodes, -1)
    tip_of[tips] = np.arange(n_tips)
    # For each node, its message's columns and then its precision. The root's parent is last.
    sums, stride = np.empty(((n_nodes + 1) * (width + 1), WIDTH)), width + 1
    columns, gram = np.empty(((n_nodes + 1) * stride, WIDTH)), np.empty((width * stride, WIDTH))
    zero = filled(row(spreads, 0), 0.0)
    one = filled(zero, 1.0)
    for block in range(n_blocks):
        for node in range(n_nodes - 1, -1, -1):
            pull = row(pulls, node * n_pulls + block % n_pulls)
            put_row(columns, node * stride, one)
            for k in range(1, width - 1):
                above = row(columns, parents[node] * stride + k) if node < n_nodes - 1 else zero
                put_row(
                    columns, node * stride + k, above + pull * (1.0 * (regimes[node] == k) - above)
                )
            if tip_of[node] >= 0:
                put_row(
                    columns, node * stride + width - 1, row(data, tip_of[node] * n_blocks + block)
                )
        for trial in range(len(gammas) // n_blocks):
            own = trial * n_blocks + block
            for node in range(n_nodes + 1):
                for k in range(stride if node == n_nodes or tip_of[node] < 0 else 0):
                    put_row(sums, node * stride + k, zero)
            for k in range(width * width):
                put_row(gram, k, zero)
            product = one
            for node in range(n_nodes):
                pull = row(pulls, node * n_pulls + block % n_pulls)
                kept, variance = 1.0 - pull, pull * (2.0 - pull) * row(spreads, block)
                tip, at = tip_of[node], node * stride
                up = (parents[node] if node < n_nodes - 1 else n_nodes) * stride
                if tip >= 0:
                    present = row(data, (2 * n_tips + tip) * n_blocks + block)
                    noise = row(gammas, own) * row(data, (n_tips + tip) * n_blocks + block)
                    factor = present * (variance + row(taus, own) + noise) + (1.0 - present)
                    weight = gain = precision = present / factor
                else:
                    factor = 1.0 + row(sums, at + width) * variance
                    gain = 1.0 / factor
                    weight, precision = -1.0 * variance * gain, row(sums, at + width) * gain
                put_row(sums, up + width, row(sums, up + width) + kept * kept * precision)
                gain = gain * kept
                for k in range(width):
                    value = row(columns, at + k) if tip >= 0 else row(sums, at + k)
                    put_row(sums, up + k, row(sums, up + k) + gain * value)
                    value = value * weight
                    for j in range(k, width):
                        other = row(columns, at + j) if tip >= 0 else row(sums, at + j)
                        put_row(gram, k * width + j, row(gram, k * width + j) + value * other)
                product = product * factor
                if (node + 1) % _FACTORS == 0 or node == n_nodes - 1:
                    put_row(
                        determinants,
                        (trial * n_factors + node // _FACTORS) * n_blocks + block,
                        product,
                    )
                    product = one
            # A slight ridge takes out any regime that the gene's species say nothing about.
            for k in range(width):
                put_row(gram, k * stride, 1e-280 + (1 + 1e-12) * row(gram, k * stride))
            for k in range(width - 1):
                inverse = 1.0 / row(gram, k * stride)
                for i in range(k + 1, width):
                    share = row(gram, k * width + i) * inverse
                    for j in range(i, width):
                        put_row(
                            gram,
                            i * width + j,
                            row(gram, i * width + j) - share * row(gram, k * width + j),
                        )
            n_kept = len(grams) // len(gammas)
            for k in range(n_kept):
                put_row(
                    grams,
                    (trial * n_kept + k) * n_blocks + block,
                    row(gram, width * width - n_kept + k),
                )


def padded(genes: Integers) -> Integers:
    """Filled up with the last gene to whole blocks."""
    return np.pad(genes, (0, -len(genes) % WIDTH), mode="edge")


class Likelihood:
    """Of whole blocks of genes. Time is in tree heights.

    Noise is given as `nugget`, the variance of a typical species mean's error over the variance
    that evolution gives a species, and as the `share` of it that is sampling. The rest is tau,
    to which `fixed_error` adds on the same scale.
    """

    def __init__(self, model: Model, genes: Summaries, fixed_error: float = 0.0) -> None:
        self.model, self.genes, self._fixed_error = model, genes, fixed_error
        present = genes.counts > 0
        self.centre = genes.means.sum(axis=0) / genes.n_species
        counts = np.maximum(genes.counts, 1.0)
        centred = (genes.means - self.centre) * present
        self._data = np.array([centred, 1 / counts, present], order="C").reshape(-1, WIDTH)
        self._constant = np.log(counts).sum(axis=0) + genes.n_values * (1 + np.log(2 * np.pi))

    def take(self, genes: Integers) -> "Likelihood":
        return Likelihood(self.model, self.genes.take(genes), self._fixed_error)

    def noise(self, alpha: Floats, nugget: Floats, share: Floats) -> tuple[Floats, Floats]:
        """gamma and tau."""
        scale = -np.expm1(-2 * alpha) / (2 * alpha)
        gamma = scale * nugget * share * (self.genes.n_values / self.genes.n_species)
        return gamma, scale * (nugget * (1 - share) + self._fixed_error)

    def _pruned(
        self, alpha: Floats, gamma: Floats, tau: Floats, n_kept: int
    ) -> tuple[Floats, Floats]:
        phylogeny, regimes, has_random_root = self.model
        n_genes = len(self.genes)
        pulls = -np.expm1(
            np.outer(-phylogeny.lengths, alpha.repeat(WIDTH) if len(alpha) == 1 else alpha)
        )
        pulls[-1] = has_random_root
        determinants = np.empty((len(gamma), -(-len(pulls) // _FACTORS), n_genes))
        grams = np.empty((len(gamma), n_kept, n_genes))
        spreads = np.full(n_genes, 0.5) / alpha
        arrays = (pulls, spreads, gamma, tau, self._data, determinants, grams)
        _prune(
            phylogeny.parents, phylogeny.tips, regimes, *(own.reshape(-1, WIDTH) for own in arrays)
        )
        return np.log(determinants).sum(axis=1), grams

    def _trials(self, alpha: Floats, nugget: Floats, share: Floats) -> tuple[Floats, Floats]:
        gamma, tau = self.noise(alpha, np.atleast_2d(nugget), share)
        return gamma, np.ascontiguousarray(np.broadcast_to(tau, gamma.shape))

    def __call__(
        self, alpha: Floats, nugget: Floats, share: Floats, variance: float | None = None
    ) -> Floats:
        """lnL (trials, genes), for `alpha` (genes,) or (1,), and trials of the other two.

        With `variance`, the equilibrium variance sigma^2 / (2 alpha) is fixed at that.
        """
        gamma, tau = self._trials(alpha, nugget, share)
        log_determinant, grams = self._pruned(alpha, gamma, tau, 1)
        n = self.genes.n_values
        squares = np.maximum(grams[:, 0] + self.genes.within / gamma, 1e-280)
        rest = log_determinant + (n - self.genes.n_species) * np.log(gamma) + self._constant
        sigma2 = squares / n if variance is None else 2 * alpha * variance
        lnl: Floats = -0.5 * (n * np.log(sigma2) + squares / sigma2 - n + rest)
        return lnl

    def profiled(self, alpha: Floats, nugget: Floats, share: Floats) -> tuple[Floats, Floats]:
        """sigma^2 (genes,), and each regime's optimum (regimes, genes)."""
        gamma, tau = self._trials(alpha, nugget, share)
        width = self.model.regimes.max() + 2
        gram = self._pruned(alpha, gamma, tau, width * width)[1].reshape(width, width, -1)
        optima = np.zeros((width - 1, len(self.genes)))
        for k in reversed(range(width - 1)):
            optima[k] = (gram[k, -1] - (gram[k, k + 1 : -1] * optima[k + 1 :]).sum(axis=0)) / gram[
                k, k
            ]
        optima[1:] += optima[0]
        return (
            gram[-1, -1] + self.genes.within / gamma[0]
        ) / self.genes.n_values, optima + self.centre


class EvenLikelihood(Likelihood):
    """lnL at the best `share`, up to a constant, as if all species had equally many replicates.

    Then that share is known: replicates give the sampling error, and species means the nugget,
    unless the nugget would be the smaller. This leaves a search in two dimensions.
    """

    def __init__(self, model: Model, genes: Summaries) -> None:
        super().__init__(model, genes.without_replicates())
        self._whole, self._degrees = genes, genes.n_values - genes.n_species
        self._squares = genes.within * genes.n_species / genes.n_values
        self._sampling = np.maximum(self._squares / np.maximum(self._degrees, 1.0), 1e-280)

    def take(self, genes: Integers) -> "EvenLikelihood":
        return EvenLikelihood(self.model, self._whole.take(genes))

    def __call__(
        self, alpha: Floats, nugget: Floats, share: Floats, variance: float | None = None
    ) -> Floats:
        gamma, tau = self._trials(alpha, nugget, np.ones(1))
        log_determinant, grams = self._pruned(alpha, gamma, tau, 1)
        n_species, squares = self.genes.n_species, np.maximum(grams[:, 0], 1e-280)
        tied = (squares + self._squares / gamma) / (n_species + self._degrees)
        sigma2 = np.maximum(squares / n_species, tied)
        sampling = np.minimum(self._sampling, sigma2 * gamma)
        return -0.5 * (
            n_species * np.log(sigma2) + self._degrees * np.log(sampling) + log_determinant
        )

    def best_share(self, alpha: Floats, nugget: Floats) -> Floats:
        whole = (
            self.profiled(alpha, nugget, np.ones(1))[0] * self.noise(alpha, nugget, np.ones(1))[0]
        )
        return np.where(
            self._degrees > 0, np.clip(self._sampling / np.maximum(whole, 1e-280), 1e-9, 1), 1.0
        )
