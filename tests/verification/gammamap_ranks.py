"""Simulation-based calibration of gammaMap's sampler (Talts et al. 2018).

Parameters are drawn from proper priors and data from them. If the sampler is right, the truth's
rank among its draws is uniform.
"""

import argparse

import numpy as np
import pandas as pd
from scipy import stats
from threadpoolctl import threadpool_limits

from adaptrace.formats.newick import one_tree
from adaptrace.gamma.chains import RECORDED, start
from adaptrace.gamma.packing import Problem, known_values, workspace
from adaptrace.gamma.settings import CLASSES, Settings
from adaptrace.gamma.simulate import Truth, simulate
from adaptrace.gamma.study import Lineages

PRIORS = {
    "T": (0.5, 20),
    "kappa": (1.5, 4),
    "theta": (1e-8, 100),
    "dfe": [8, 2, 1, 1, 1, 2, 2, 2, 1, 1, 1, 1],
    "p": (2, 8),
    "mu_theta": (-2.3, 0.4),
    "log_variance_theta": (-2, 0.7),
}
SETTINGS = Settings(priors=PRIORS, warmup=120)
LENGTHS, SAMPLES, N_DRAWS, THINNING = [25, 20], [8, 3, 1, 5], 49, 8
BINS = 10


def lineages_of(n):
    return Lineages.of(list("abcd")[:n], one_tree("((a,b),c,d);", "the tree"))


def replicate(n_lineages, seed, spectra=None):
    """The truth's ranks, from 0 to `N_DRAWS`; and the eigensystems, for the next replicate."""
    rng, lineages = np.random.default_rng([seed, n_lineages]), lineages_of(n_lineages)
    leaders, n = known_values(lineages, SETTINGS)[0], len(lineages.branches)
    hyper = np.array([rng.normal(*PRIORS[key]) for key in ("mu_theta", "log_variance_theta")])
    true = {
        "log_theta": rng.normal(hyper[0], np.exp(hyper[1] / 2), (n, len(LENGTHS))),
        "log_length": rng.uniform(*np.log(PRIORS["T"]), n)[leaders],
        "log_kappa": rng.uniform(*np.log(PRIORS["kappa"]), n),
        "dfe": rng.dirichlet(PRIORS["dfe"], n)[leaders],
        "p": rng.beta(*PRIORS["p"], n)[leaders],
        "hyper": hyper,
    }
    rates = (np.exp(true[key]) for key in RECORDED[:3])
    truth = Truth(*rates, true["p"], true["dfe"])
    drawn = simulate(lineages, truth, LENGTHS, SAMPLES[:n_lineages], rng)
    problem = Problem.of(drawn.study, SETTINGS, seed)
    run, work = start(problem, 0), workspace(problem.data, spectra)
    run.advance(N_DRAWS * THINNING, problem, work)
    flat = np.concatenate([true[key].ravel() for key in true])
    ranks = (np.array(run.draws[THINNING - 1 :: THINNING])[:, : len(flat)] < flat).sum(axis=0)
    names = [
        *(f"theta {name} {i}" for name in lineages.branches for i in range(len(LENGTHS))),
        *(f"{key} {name}" for key in ("T", "kappa") for name in lineages.branches),
        *(f"lambda {name} {gamma}" for name in lineages.branches for gamma in CLASSES),
        *(f"p {name}" for name in lineages.branches),
        "mu_theta",
        "sigma_theta",
    ]
    return dict(zip(names, ranks, strict=True)), work.spectra


def uniformity(n_lineages, replicates):
    """Each parameter's p-values: of the histogram of its ranks, and of their mean."""
    rows, spectra = [], None
    with threadpool_limits(1):
        for seed in range(replicates):
            ranks, spectra = replicate(n_lineages, seed, spectra)
            rows.append(ranks)
    ranks = pd.DataFrame(rows).T.drop_duplicates().T  # tied lineages repeat their parameters
    counts = ranks.apply(lambda own: np.bincount(own * BINS // (N_DRAWS + 1), minlength=BINS))
    spread = np.sqrt(((N_DRAWS + 1) ** 2 - 1) / 12 / replicates)
    return pd.DataFrame(
        {
            "p_histogram": stats.chisquare(counts).pvalue,
            "p_mean": 2 * stats.norm.sf(abs(ranks.mean() - N_DRAWS / 2) / spread),
            "in_90": ranks.apply(lambda own: own.between(2, N_DRAWS - 3)).mean(),
        }
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replicates", type=int, default=500)
    replicates = parser.parse_args().replicates
    for n_lineages in (2, 3, 4):
        table = uniformity(n_lineages, replicates)
        print(f"{n_lineages} lineages, {len(table)} parameters, {replicates} replicates")
        for column in ("p_histogram", "p_mean"):
            own = table[column]
            print(
                f"  {column}: {(own < 0.05).sum()} under 0.05; min {own.min():.4f}, {own.idxmin()}"
            )
        print(f"  in the central 90% of ranks: {table['in_90'].mean():.3f}", flush=True)
