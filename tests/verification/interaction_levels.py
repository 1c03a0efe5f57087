"""False positives of an interaction between two features of genes.

`python -m tests.verification.interaction_levels [REPLICATES]`
"""

import sys

import numpy as np
import pandas as pd

import adaptrace
from tests.unit.mk_data import genes_with, slopes
from tests.verification.gene_simulation import SPECIES, simulate_genes


def bent(rng):
    """ln omega_a is curved in one feature, and the other is only correlated with it."""
    causal, other = rng.standard_normal((2, 5000))
    omega_a = np.exp(-2 + 0.5 * causal + 0.15 * causal**2 + rng.normal(0, 1, 5000))
    return genes_with(omega_a, 0.2, rng, causal=causal, null=0.4 * causal + 0.917 * other)


BOTH = {"causal": {}, "null": {}, "both": {"interaction": ["causal", "null"]}}
SQUARE = {"square": {"interaction": ["causal", "causal"]}}
SCENARIOS = {
    "fly-like": (lambda rng: simulate_genes(rng, *SPECIES["fly-like"]), BOTH),
    "chimp-like": (lambda rng: simulate_genes(rng, *SPECIES["chimp-like"]), BOTH),
    "curved": (bent, BOTH),
    "curved, with the square": (bent, BOTH | SQUARE),
}


def replicate(scenario, seed):
    make, sources = SCENARIOS[scenario]
    found = adaptrace.mk_regression(
        counts=make(np.random.default_rng([7, seed])),
        feature_sources=sources,
        models=["multiple"],
        transform="none",
        neutral_rates="local",
    )
    row = slopes(found).loc["both"]
    return {"rejected": row["p_value"] < 0.05, "established": row["verdict"] == "established"}


if __name__ == "__main__":
    for name in SCENARIOS:
        seeds = range(int(sys.argv[1]) if sys.argv[1:] else 200)
        rates = pd.DataFrame(replicate(name, seed) for seed in seeds).mean()
        print(name, rates.round(3).to_dict(), flush=True)
