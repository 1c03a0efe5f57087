"""Find each model's highest maximum for one gene.

A model starts from the best fit of the one nested in it, so it never scores lower. With the lengths
held there, a grid over the omegas is cheap, and every peak of the grid is climbed too.
"""

from collections.abc import Iterator
from dataclasses import replace
from math import ceil, floor

import numpy as np

from adaptrace.array_types import Floats, Mask
from adaptrace.codon import models
from adaptrace.codon.codons import Process, Symbols
from adaptrace.codon.fit import Fit, Surface
from adaptrace.codon.likelihood import Likelihood
from adaptrace.codon.models import Model
from adaptrace.codon.parsimony import first_guess
from adaptrace.codon.shares import best_on_grid
from adaptrace.genetics.trees import Branches, Tree
from adaptrace.stats.climb import Point
from adaptrace.stats.simd import Workspace

NO_FOREGROUND: Branches = frozenset()

_CONSERVED_GRID = (1e-6, 0.25, 0.65)
_SELECTED_GRID = (1.0, 1.4, 2.5, 6.0, 16.0, 50.0, 200.0, 999.0)
_BROAD_OMEGAS = (4.0, 300.0)
_FEW_CHANGES = 5
_MAX_PEAKS = 4
_PATIENCE = 20  # a climb stops once this many of its expected gains would not reach the best
_SAME_PEAK = 0.1  # in squared standard errors
_NOTABLE = 0.25
_PAIRS = (
    (models.A_NULL, models.A_ALT),
    (models.M8A, models.M8),
    (models.TWO_RATIO_NULL, models.TWO_RATIO),
)
_MARGIN = 2.0  # a peak this far below the best may still win once the lengths adjust


class Search:
    """The fits of one gene. Those without a foreground are shared by all its foregrounds."""

    def __init__(
        self,
        tree: Tree,
        symbols: Symbols,
        process: Process,
        workspace: Workspace,
        random_starts: int = 0,
        seed: int = 0,
    ) -> None:
        self.tree, self.symbols, self.process = tree, symbols, process
        self.workspace, self.random_starts, self.seed = workspace, random_starts, seed
        self.guess = first_guess(tree, symbols, process)
        self._likelihoods: dict[Branches, Likelihood] = {}
        self._fits: dict[tuple[str, Branches], Fit] = {}

    def likelihood(self, foreground: Branches) -> Likelihood:
        if foreground not in self._likelihoods:
            self._likelihoods[foreground] = Likelihood(
                self.tree, self.symbols, self.process, foreground, self.workspace
            )
        return self._likelihoods[foreground]

    def surface(self, model: Model, foreground: Branches) -> Surface:
        return Surface(self.likelihood(foreground), model, self.guess)

    def fit(self, model: Model, foreground: Branches = NO_FOREGROUND) -> Fit:
        foreground = foreground if model.has_foreground else NO_FOREGROUND
        if (model.name, foreground) not in self._fits:
            pair = next((pair for pair in _PAIRS if model in pair), (model,))
            surfaces = [self.surface(member, foreground) for member in pair]
            fits = self._fit_pair(*surfaces) if len(pair) == 2 else [self._fit_alone(*surfaces)]
            self._fits |= {(m.name, foreground): fit for m, fit in zip(pair, fits, strict=True)}
        return self._fits[model.name, foreground]

    def forget(self, foreground: Branches) -> None:
        """Free the memory of a foreground that is finished with."""
        self._likelihoods.pop(foreground, None)

    def on_sites(self, kept: Mask) -> "Search":
        """A search of some of the sites, with the same codon frequencies."""
        symbols = np.ascontiguousarray(self.symbols[:, kept])
        return Search(
            self.tree, symbols, self.process, self.workspace, self.random_starts, self.seed
        )

    def _guessed(self, **values: float) -> Fit:
        guess = self.guess
        lengths = guess.lengths / self.process.rate(guess.kappa, guess.omega)
        return Fit({"kappa": guess.kappa, **values}, lengths)

    def _first_starts(self, omega0: float) -> list[Fit]:
        """A change that fits either of two short branches makes a maximum for each. Evened-out
        lengths let the other sites decide. Parsimony puts such changes early, and the last start
        puts them late."""
        guess, start, tree = self.guess, self._guessed(omega0=omega0), self.tree
        few = _FEW_CHANGES / guess.sites * start.lengths / guess.lengths
        if (start.lengths >= few).all():
            return [start]
        even = np.clip(start.lengths.mean(), start.lengths - few, start.lengths + few)
        late = start.lengths.copy()
        for branch in reversed(range(tree.n_branches)):
            # Changes can move down only past a short branch, which lets three meet.
            children = tree.children[branch]
            if any(
                start.lengths[child] < few[child] and tree.children[child] for child in children
            ):
                late[children] += max(late[branch] - few[branch], 0.0)
                late[branch] = min(late[branch], few[branch])
            elif children and start.lengths[branch] < few[branch] < late[branch]:
                late[children] += late[branch] - start.lengths[branch]
                late[branch] = start.lengths[branch]
        starts = [even, start.lengths, late][: 2 + int((late != start.lengths).any())]
        return [replace(start, lengths=lengths) for lengths in starts]

    def _starts(self, surface: Surface) -> list[Fit]:
        """For a model that is not the larger of a pair."""
        model = surface.model
        if model is models.M0:
            return self._first_starts(self.guess.omega)
        if model is models.M1A:
            return self._first_starts(min(self.guess.omega, 0.6) / 3)
        if model is models.TWO_RATIO_NULL:
            return [_adapted(self.fit(models.M0), models.M0, surface)]
        neutral = self.fit(models.M1A)
        nested = neutral.moved((neutral.shares[0], 0.0), omega2=1.0)
        if model in (models.A_NULL, models.M2A):
            return [nested]
        if model is models.M7:
            return _beta_starts(neutral)
        low = min(max(neutral.values["omega0"], 0.002), 0.9)
        beside = neutral.moved((0.5, 1 - neutral.shares[0]), beta_p=50 * low, beta_q=50 * (1 - low))
        return [self.fit(models.M7).moved((0.5, 0.0)), beside]

    def _fit_alone(self, surface: Surface) -> Fit:
        return self._best_of(surface, self._starts(surface))

    def _fit_pair(self, small: Surface, large: Surface) -> list[Fit]:
        """Of a model with omega2 = 1 and the same with omega2 free. Each may help the other."""
        null = self._fit_alone(small)
        starts = [null.moved(omega2=1.0)]
        if large.model is models.TWO_RATIO:
            one_ratio = self.fit(models.M0)
            starts.append(one_ratio.moved(omega2=one_ratio.values["omega0"]))
        if large.model is models.M8:
            selected = self.fit(models.M2A)
            omega2 = selected.values["omega2"] if selected.shares[1] > 0 else 1.0
            starts += _beta_starts(selected.moved(omega2=max(omega2, 1.5)), 50.0)
            starts.append(self.fit(models.M7).moved((0.5, 0.0), omega2=max(omega2, 3.0)))
        alt = self._best_of(large, starts)
        if alt.values["omega2"] == 1 or alt.shares[1] == 0:
            return [(alt if alt.lnl > null.lnl else null).moved(omega2=1.0)] * 2
        if alt.lnl > null.lnl + _NOTABLE:
            # A null that falls short makes a false hit, so this climb is not given up.
            back = climb_if_better(small, _adapted(alt, large.model, small), null, np.inf)
            if back is not null:
                null, alt = back, climb_if_better(large, back.moved(omega2=1.0), alt)
        return [null, alt if alt.lnl > null.lnl else null.moved(omega2=1.0)]

    def _best_of(self, surface: Surface, starts: list[Fit]) -> Fit:
        best = first = surface.climb(starts[0])
        for start in starts[1:]:
            best = climb_if_better(surface, start, best)
        for peak in _peaks(surface, best):
            if peak.lnl > best.lnl - _MARGIN:
                best = climb_if_better(surface, peak, best)
        if surface.model in (models.A_ALT, models.M2A):
            # Many selected sites and shorter branches: the grid, with its fixed lengths, misses it.
            for omega2 in _BROAD_OMEGAS:
                broad = _adapted(first, surface.model, surface, 0.7, omega2=omega2)
                best = climb_if_better(surface, broad, best)
        rng = np.random.default_rng(self.seed)
        for _ in range(self.random_starts):
            found = surface.climb(self._random_start(surface, rng))
            best = found if found.lnl > best.lnl + 1e-4 else best
        return best

    def _random_start(self, surface: Surface, rng: np.random.Generator) -> Fit:
        omega2, (beta_p, beta_q) = 999 ** rng.random() ** 1.5, np.exp(rng.uniform(-4, 2, 2))
        start = self._guessed(omega0=rng.random() ** 2, omega2=omega2, beta_p=beta_p, beta_q=beta_q)
        lengths = (start.lengths + 1e-3) * np.exp(rng.normal(0, 0.5, len(start.lengths)))
        if "omega2" in surface.model.omegas:
            lengths[list(surface.likelihood.foreground)] *= omega2 ** -rng.uniform(-0.2, 1)
        return replace(start, lengths=lengths, shares=(rng.random(), rng.random()))


def _beta_starts(fit: Fit, *sharp: float) -> list[Fit]:
    """Betas with the mean of a fit's conserved and neutral classes.

    The beta's ten classes can sit at 0 and 1 in any numbers, and each split is a maximum.
    """
    mean = min(max(1 - fit.shares[0] * (1 - fit.values["omega0"]), 0.02), 0.98)
    splits = {min(max(rounded(10 * mean), 0.6), 9.4) / 10 for rounded in (floor, ceil)}
    shapes = [
        *((mean, size) for size in (2.0, *sharp)),
        *((split, 0.04) for split in sorted(splits)),
    ]
    return [fit.moved(beta_p=m * size, beta_q=(1 - m) * size) for m, size in shapes]


def _adapted(
    fit: Fit, model: Model, surface: Surface, selected: float | None = None, **values: float
) -> Fit:
    """A start on `surface` whose branches have as many substitutions as in a fit of `model`."""
    start = fit.moved((fit.shares[0], fit.shares[1] if selected is None else selected), **values)
    rate, kappa = surface.likelihood.process.rate, fit.values["kappa"]
    before = model.mean_omegas(fit.values, *fit.shares)
    after = surface.model.mean_omegas(start.values, *start.shares)
    ratios = [rate(kappa, old) / rate(kappa, new) for old, new in zip(before, after, strict=True)]
    is_foreground = np.isin(np.arange(len(fit.lengths)), list(surface.likelihood.foreground))
    return replace(start, lengths=fit.lengths * np.where(is_foreground, ratios[1], ratios[0]))


def climb_if_better(surface: Surface, start: Fit, best: Fit, patience: float = _PATIENCE) -> Fit:
    """The better of `best` and the top of the climb, which ends once it is futile or retraces."""
    top, curvature = surface.coordinates(best), surface.curvature(best)

    def is_futile(point: Point[Fit], gain: float) -> bool:
        offset = point.x - top
        retraces = point.value < best.lnl and offset @ curvature @ offset < _SAME_PEAK
        return bool(retraces) or point.value + patience * gain < best.lnl

    found = surface.climb(
        start if start.curvature else replace(start, curvature=best.curvature), is_futile
    )
    return found if found.lnl > best.lnl + 1e-9 else best


def _peaks(surface: Surface, around: Fit) -> list[Fit]:
    """The other maxima on a grid of omega0 and omega2, the highest first."""
    model = surface.model
    if not {models.CONSERVED, models.SELECTED}.intersection(model.parameters):
        return []
    omega0, omega2 = around.values.get("omega0", 0.0), around.values.get("omega2", 1.0)
    conserved, selected = (
        sorted({own, *(omega for omega in grid if abs(omega - own) > 0.02)})
        if parameter in model.parameters
        else [own]
        for parameter, own, grid in (
            (models.CONSERVED, omega0, _CONSERVED_GRID),
            (models.SELECTED, omega2, _SELECTED_GRID),
        )
    )
    points = [{**around.values, "omega0": a, "omega2": b} for a in conserved for b in selected]
    omegas = np.array([model.omegas_at(point) for point in points])[:, np.array(model.classes)]
    table = surface.likelihood.of_omegas(around.values["kappa"], around.lengths, omegas)
    grid = best_on_grid(model.corner_matrix @ table.relative[table.rows], table.counts)
    lnl, u, v = grid.T.reshape(3, len(conserved), len(selected))
    lnl = lnl + table.counts @ table.log_scale
    here = conserved.index(omega0), selected.index(omega2)
    peaks = [
        replace(
            around.moved((u[i, j], v[i, j]), omega0=conserved[i], omega2=selected[j]), lnl=lnl[i, j]
        )
        for i, j in _local_maxima(lnl)
        # An omega that no site has makes a plateau, not a peak.
        if (v[i, j] > 0 or j == here[1])
        and (u[i, j] > 0 or i == here[0])
        and ((i, j) != here or lnl[i, j] > around.lnl + 1e-4)
    ]
    return sorted(peaks, key=lambda peak: -peak.lnl)[:_MAX_PEAKS]


def _local_maxima(grid: Floats) -> Iterator[tuple[int, int]]:
    padded = np.pad(grid, 1, constant_values=-np.inf) - 1e-7
    around = [padded[:-2, 1:-1], padded[2:, 1:-1], padded[1:-1, :-2], padded[1:-1, 2:]]
    return zip(*np.nonzero(grid > np.max(around, axis=0)), strict=True)
