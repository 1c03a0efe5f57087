"""Sites with slopes planted on features that vary within genes."""

import numpy as np
import pandas as pd
from scipy.special import expit

import adaptrace
from tests.unit.lift_data import lines, site_file, written


def simulated_sites(folder, seed, n_genes=300, slope=0.6, gene_sd=0.0):
    """Adaptation follows a score of each 30 bases and a level of each gene.

    The mutation rate follows a score of each 10 kb. Returns the sites and the features' sources.
    """
    rng, size = np.random.default_rng(seed), 1000 * n_genes
    at = np.arange(size)
    score, level, region, unseen = (
        rng.standard_normal(size // step + 1).astype(np.float32).astype(float)
        for step in (30, 1000, 10_000, 1000)
    )
    omega_a = np.exp(
        -1.3 + slope * score[at // 30] + 0.3 * level[at // 1000] + gene_sd * unseen[at // 1000]
    )
    is_neutral, rate = at % 4 == 0, np.exp(0.3 * region[at // 10_000])
    p_func, p_neut = expit(-5.5 + np.log(rate)), expit(-4 + np.log(rate))
    distance = 0.08 * rate * np.where(is_neutral, 1, omega_a + p_func / p_neut)
    sites = pd.DataFrame(
        {
            "contig": "1",
            "position": at + 1,
            "gene": np.char.add("g", (at // 1000).astype(str)),
            "degeneracy": 4 * is_neutral,
            "divergent": rng.random(size) < -0.75 * np.expm1(-4 / 3 * distance),
            "polymorphic": rng.random(size) < np.where(is_neutral, p_neut, p_func),
        }
    )
    site_file(folder, sites, {"1": size})

    def track(name, scores, step):
        rows = [("1", step * n, min(step * n + step, size), v) for n, v in enumerate(scores)]
        return written(folder, name, lines(rows[: -(-size // step)]))

    sources = {
        "score": {"track": track("score.bg", score, 30)},
        "level": pd.Series(level[:n_genes], sites["gene"].unique()),
        "region": {"track": track("region.bg", region, 10_000), "window_kb": 10},
    }
    return sites.assign(score=score[at // 30], level=level[at // 1000]), sources


def regression(folder, sources, **options):
    options = {"models": "multiple", "standardize": False} | options
    return adaptrace.mk_regression(
        sites=folder / "sites.parquet", feature_sources=sources, **options
    )
