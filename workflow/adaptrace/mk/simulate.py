"""The simulation experiments of Huang (2022): figure 2, and the comparison of halves."""

import logging

import numpy as np
import pandas as pd
from scipy.special import expit

from adaptrace.array_types import Floats
from adaptrace.formats.labelled_sites import LabelledSites
from adaptrace.genetics.jukes_cantor import share_differing
from adaptrace.mk.observations import from_sites
from adaptrace.mk.pooled import pooled_omega_a
from adaptrace.mk.regression import regress
from adaptrace.mk.settings import EXPERIMENTS, Settings

# The paper does not give its neutral rates. These are close to the chimpanzee's.
D_NEUT, P_NEUT = 0.006, 0.0012
FEATURES = ["feature_1", "feature_2"]

log = logging.getLogger(__name__)


def simulate_sites(
    n_sites: int, beta: Floats, gamma: Floats, correlation: float, rng: np.random.Generator
) -> tuple[LabelledSites, Floats]:
    """Functional sites with two normal features (eqs 1-7), and totals for as many neutral ones."""
    features = rng.standard_normal((2, n_sites))
    features[1] = correlation * features[0] + np.sqrt(1 - correlation**2) * features[1]
    p_func = expit(gamma[0] + gamma[1:] @ features)
    d_func = D_NEUT * (np.exp(beta[0] + beta[1:] @ features) + p_func / P_NEUT)
    labels = np.stack(
        [rng.random(n_sites) < chance for chance in (share_differing(d_func), p_func)]
    )
    neutral = [
        n_sites,
        rng.binomial(n_sites, share_differing(D_NEUT)),
        rng.binomial(n_sites, P_NEUT),
    ]
    return LabelledSites(labels, FEATURES, features), np.array(neutral, float)


def run_experiment(number: int, replicates: int, n_sites: int, seed: int) -> pd.DataFrame:
    """Each replicate's estimates by simple and multiple regression and by splitting in halves."""
    beta_2, correlation = EXPERIMENTS[number]
    truth = dict(zip(FEATURES, (1.0, beta_2), strict=True))
    settings = Settings(standardize=False, models=["multiple", "simple"], clusters="none")
    rows = []
    for replicate in range(1, replicates + 1):
        log.info("Experiment %d, replicate %d of %d", number + 1, replicate, replicates)
        rng = np.random.default_rng([seed, number, replicate])
        gamma = np.array([-8.0, *rng.normal(0, 0.5, 2)])
        sites, neutral = simulate_sites(
            n_sites, np.array([-2.0, 1.0, beta_2]), gamma, correlation, rng
        )
        slopes = regress(
            from_sites(sites, neutral, "none"), ["none"] * 2, settings, seed
        ).coefficients
        estimates = [
            (slope.model.split(":")[0], slope.term, slope.estimate, slope.se_model, slope.status)
            for slope in slopes[slopes["verdict"].notna()].itertuples()
        ] + [
            ("halves", name, _halves(sites.labels, values, neutral), np.nan, "ok")
            for name, values in zip(FEATURES, sites.features, strict=True)
        ]
        rows += [
            (beta_2, correlation, replicate, method, name, truth[name], *rest)
            for method, name, *rest in estimates
        ]
    columns = [
        "beta_2",
        "correlation",
        "replicate",
        "method",
        "feature",
        "truth",
        "estimate",
        "se_model",
        "status",
    ]
    return pd.DataFrame(rows, columns=columns)


@np.errstate(all="ignore")
def _halves(labels: np.ndarray, values: Floats, neutral: Floats) -> float:
    """omega_a (eq. 10) of the sites with the higher values, minus that of the rest."""
    is_high = values > np.median(values)
    high, low = (
        np.array([np.count_nonzero(half & line) for line in (half, *labels)], float)
        for half in (is_high, ~is_high)
    )
    return pooled_omega_a(high, neutral) - pooled_omega_a(low, neutral)


def results(estimates: pd.DataFrame) -> dict[str, pd.DataFrame | str]:
    means = _means(estimates)
    return {"estimates": estimates, "means": means, "summary": _describe(means)}


def _means(estimates: pd.DataFrame) -> pd.DataFrame:
    groups = estimates.groupby(
        ["beta_2", "correlation", "method", "feature", "truth"], as_index=False, sort=False
    )
    return groups["estimate"].agg(mean="mean", sd="std", replicates="count")


def _describe(summary: pd.DataFrame) -> str:
    """Each regression's worst bias, and how often halves give the wrong sign."""
    misses = (summary["mean"] - summary["truth"]).abs().groupby(summary["method"]).max()
    halves = summary[(summary["method"] == "halves") & (summary["truth"] != 0)]
    wrong = int((np.sign(halves["mean"]) != np.sign(halves["truth"])).sum())
    return (
        f"The largest error of a mean slope is {misses['multiple']:.3f} in the multiple regression "
        f"and {misses['simple']:.3f} in the simple one.\n"
        f"Splitting in halves gives the wrong sign for {wrong} of {len(halves)} true effects.\n"
    )
