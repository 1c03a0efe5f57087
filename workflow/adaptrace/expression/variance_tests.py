"""Bedford and Hartl's test of each gene: is its equilibrium variance below that of drift?"""

from pathlib import Path

import numpy as np
import pandas as pd

from adaptrace.array_types import Floats
from adaptrace.expression.estimates import estimates, flag_names
from adaptrace.expression.fit import in_chunks
from adaptrace.expression.likelihood import Model, Summaries
from adaptrace.expression.null import Calibration, Tail, calibrations
from adaptrace.expression.phylogeny import Phylogeny
from adaptrace.expression.settings import LandscapeSettings
from adaptrace.expression.statistics import ratio, variance_fits
from adaptrace.stats.fdr import q_values
from adaptrace.stats.normal import chi_square_p

_NULL_RANGE = 1.5  # a gene's p-value is the largest over lambdas within this factor of its own


def nearby_p(tails: list[Tail], statistics: Floats, alpha: Floats) -> Floats:
    """As lambda falls, slow drift mimics a low variance ever better, so no lambda is the worst."""
    grid = np.array([tail.null.alpha for tail in tails])[:, None]
    is_near = np.abs(np.log(np.clip(alpha, grid[0], grid[-1]) / grid)) <= np.log(_NULL_RANGE)
    p_values: Floats = (np.array([tail.p_values(statistics) for tail in tails]) * is_near).max(
        axis=0
    )
    return p_values


def gene_tests(
    phylogeny: Phylogeny,
    genes: Summaries,
    complete: Floats,
    settings: LandscapeSettings,
    seed: int,
    cache: Path | None,
) -> pd.DataFrame:
    model = Model.one_optimum(phylogeny, has_random_root=True)

    def compute(own: Summaries) -> dict[str, Floats]:
        neutral, free, variance = variance_fits(model, own)
        fits = {"lnL_neutral": neutral.lnl, "lnL": free.lnl, "statistic": ratio(neutral, free)}
        return (
            fits | estimates(model, own, free) | {"variance": variance, "null_alpha": neutral.alpha}
        )

    found = in_chunks(genes, compute)
    p_values = p_chi2 = chi_square_p(1, found["statistic"])
    if settings.rule == "simulated":
        p_values, statistics = np.zeros(len(genes)), found["statistic"] * (found["variance"] < 1)
        whole = Calibration("variance", model, complete[:, None], settings.null_draws, seed)
        for own, calibration in calibrations(whole, genes):
            p_own = nearby_p(calibration.tails(cache), statistics[own], found["null_alpha"][own])
            p_values[own] = np.maximum(p_values[own], p_own)
    return pd.DataFrame(
        {
            "optimum": found["optima"][0],
            "lambda": found["alpha"],
            "sigma": np.sqrt(found["sigma2"]),
            "equilibrium_variance": found["equilibrium_variance"],
            "flags": flag_names(found["flags"]),
            **{key: found[key] for key in ("lnL_neutral", "lnL", "statistic")},
            "p_value": p_values,
            "q_value": q_values(p_values),
            "p_value_chi2": p_chi2,
            "q_value_chi2": q_values(p_chi2),
            "variance_among_species": genes.variance,
        }
    )
