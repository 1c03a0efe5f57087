"""One chain: where it starts, how it tunes itself, and which of its draws it keeps."""

from dataclasses import dataclass

import numpy as np

from adaptrace.array_types import Floats
from adaptrace.gamma import arrays
from adaptrace.gamma.arrays import Chain, Work
from adaptrace.gamma.changes import substitutions
from adaptrace.gamma.model import GAMMAS, N_CLASSES
from adaptrace.gamma.packing import Problem, known_values
from adaptrace.gamma.sweep import sweep

RECORDED = ("log_theta", "log_length", "log_kappa", "dfe", "p", "hyper", "realised")
# The shares of the warm-up after which the metric is learnt anew, from the sweeps since the last.
_STAGES = (0.04, 0.08, 0.14, 0.24, 0.42, 0.85)
TALLY_EVERY = 10
_IS_POSITIVE = (GAMMAS > 0).astype(float)
_SILENT_SHARE = 0.3  # roughly, of mutations


@dataclass
class Run:
    """`sweeps` counts from minus the warm-up. Sweep s is kept if `thinning` divides s + 1."""

    number: int
    chain: Chain
    sweeps: int
    thinning: int
    points: list[Floats]  # of this stage of the warm-up: (branches, 12) each
    draws: list[Floats]  # the `RECORDED` arrays, end to end
    anywhere: Floats  # (sites,): positive selection on any branch, summed over the tallied sweeps
    changes: Floats  # (tips, sites, 2): replacing and silent substitutions, likewise

    def advance(self, until: int, problem: Problem, work: Work) -> None:
        """Each sweep has its own random numbers, so pauses change nothing."""
        chain, settings, warmup = self.chain, problem.settings, problem.settings.warmup
        stages = {round(share * warmup) for share in _STAGES}
        most_kept = 2 * max(1000, 4 * settings.min_ess // settings.chains)
        while self.sweeps < until:
            done = self.sweeps + warmup
            gain = 0.0 if self.sweeps >= 0 else max(0.03, (1 + done / 10) ** -0.8)
            rng = np.random.default_rng([problem.seed, self.number, done + 1])
            self.sweeps += 1
            is_tallied = self.sweeps > 0 and self.sweeps % TALLY_EVERY == 0
            before = chain.classes @ _IS_POSITIVE if is_tallied else 0.0
            sweep(problem.data, problem.prior, chain, work, done, gain, rng)
            if is_tallied:
                # Given the inner nodes, the branches are independent.
                self.anywhere += 1 - np.prod(1 - (chain.classes @ _IS_POSITIVE - before), axis=0)
                above = chain.codons[problem.data.parents[: problem.study.lineages.n_tips]]
                self.changes += substitutions(problem.study, problem.data.commonest, above)
            if gain:
                odds = np.clip(chain.p, 1e-300, 1 - 1e-16)
                self.points.append(np.c_[np.log(odds / (1 - odds)), chain.dfe[:, 1:]])
                if done + 1 in stages and len(self.points) > 3:
                    _learn_metric(chain, np.array(self.points))
                    self.points = []
            elif self.sweeps % self.thinning == 0:
                self.draws.append(np.concatenate([getattr(chain, k).ravel() for k in RECORDED]))
                if len(self.draws) == most_kept:
                    self.draws, self.thinning = self.draws[1::2], 2 * self.thinning


def _learn_metric(chain: Chain, points: Floats) -> None:
    """The covariance of the points, drawn towards the scale of the chain's steps."""
    for branch, metric in enumerate(chain.metric):
        free = np.ix_(*[np.flatnonzero(metric.diagonal())] * 2)
        if not free[0].size:
            continue
        seen = np.cov(points[:, branch].T)[free]
        step = min(chain.steps[branch, arrays.LEAP], 1.0)
        earlier = (metric @ metric.T)[free] * step**2
        weight = len(points) / (len(points) + 10)
        shrunk = weight * seen + (1 - weight) * np.diag(seen.diagonal() * 0.1 + earlier.diagonal())
        metric[free] = np.linalg.cholesky(shrunk)
        chain.steps[branch, arrays.LEAP] = 0.3


def start(problem: Problem, number: int) -> Run:
    """Chains start apart from each other, around rough estimates of diversity and divergence."""
    study, data, prior, settings = problem.study, problem.data, problem.prior, problem.settings
    rng = np.random.default_rng([problem.seed, number, 0])
    leaders, fixed = known_values(study.lineages, settings)
    n_branches, n_loci, n_sites = len(fixed), len(study.loci), int(study.starts[-1])
    sizes = study.counts.sum(axis=2)
    chances = data.patterns.harmonic[np.maximum(sizes, 1) - 1].sum()
    theta = (np.count_nonzero(study.counts) - np.count_nonzero(sizes) + 1) / chances / _SILENT_SHARE
    differing = (np.count_nonzero(data.kinds != arrays.ALIKE) + 1) / n_sites / _SILENT_SHARE
    length = 2 * differing / n_branches / theta

    def inside(bounds: tuple[float, float]) -> tuple[float, float]:
        margin = (bounds[1] - bounds[0]) / 100
        return bounds[0] + margin, bounds[1] - margin

    def near(value: float, bounds: tuple[float, float]) -> float:
        return float(np.clip(rng.normal(np.log(value), 0.4), *inside(bounds)))

    kappas = [np.log(own.kappa) if own.kappa else near(2.5, prior.log_kappa) for own in fixed]
    lengths = [np.log(own.T) if own.T else near(length, prior.log_length) for own in fixed]
    weights = np.array([40, 6, 4, 3, 3, 3, 3, 2, 2, 2, 1, 1])
    dfe = np.array([own.dfe or rng.dirichlet(weights) for own in fixed])
    p = np.array([rng.uniform(0.02, 0.3) if own.p is None else own.p for own in fixed])
    metric = np.zeros((n_branches, N_CLASSES, N_CLASSES))
    for branch, own in enumerate(fixed):
        if leaders[branch] == branch:
            scales = np.append(own.p is None, [0.1 * (own.dfe is None)] * (N_CLASSES - 1))
            metric[branch] = np.diag(scales) * min(1.0, 10 / np.sqrt(n_sites))
    hyper = np.array([rng.normal(np.log(min(theta, 0.3)), 0.2), rng.normal(-1.5, 0.4)])
    for index, (mean, spread) in enumerate((prior.mean, prior.log_variance)):
        hyper[index] = np.clip(hyper[index], mean - 2 * spread, mean + 2 * spread)

    codons = np.full((n_branches + 1, n_sites), arrays.SUMMED, np.int8)
    shown = data.commonest
    support = (shown[:, None] == shown).sum(axis=0) + rng.random(shown.shape)
    usual = np.take_along_axis(shown, np.where(shown < 0, 0, support).argmax(axis=0)[None], axis=0)
    codons[len(shown) :] = np.where(usual < 0, data.sense[0], usual)
    step = min(0.5, 10 / np.sqrt(n_sites))
    chain = Chain(
        np.clip(rng.normal(hyper[0], 0.1, (n_branches, n_loci)), *inside(prior.log_theta)),
        np.array(lengths)[leaders],
        np.array(kappas),
        (dfe / dfe.sum(axis=1, keepdims=True))[leaders],
        p[leaders],
        hyper,
        np.zeros_like(dfe),
        codons,
        np.full((n_branches, n_loci), 0.4),
        np.tile([step, step, step, 0.2], (n_branches, 1)),
        np.full(2, step),
        metric,
        np.zeros((n_branches, n_sites, N_CLASSES)),
    )
    return Run(
        number, chain, -settings.warmup, 1, [], [], np.zeros(n_sites), np.zeros((*shown.shape, 2))
    )
