"""False positives and coverage of features of sites and of interactions, when genes differ.

`python -m tests.verification.site_levels [REPLICATES]`
"""

import sys
import tempfile
from pathlib import Path

import pandas as pd

from adaptrace.stats.normal import Z_95
from tests.unit.mk_data import slopes
from tests.unit.site_data import regression, simulated_sites

TRUTH = pd.Series({"score": 0.0, "region": 0.0, "both": 0.0, "level": 0.3})


def replicate(seed):
    with tempfile.TemporaryDirectory() as folder:
        _, sources = simulated_sites(Path(folder), seed, n_genes=600, slope=0, gene_sd=0.5)
        sources["both"] = {"interaction": ["score", "level"]}
        found = slopes(regression(Path(folder), sources, neutral_rates="local")).loc[TRUTH.index]
    is_covered = abs(found["estimate"] - TRUTH) < Z_95 * found["se"]
    return found[["estimate"]].assign(rejected=found["p_value"] < 0.05, covered=is_covered)


if __name__ == "__main__":
    outcomes = pd.concat(map(replicate, range(int(sys.argv[1]) if sys.argv[1:] else 400)))
    print(outcomes.groupby(level=0, sort=False).mean().assign(truth=TRUTH).round(3))
