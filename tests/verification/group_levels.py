"""False-positive rates, coverage and power of `mk_groups`: `make verify-groups`.

Every replicate goes through the code that users run, from forming the groups to the p-value.
"""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit
from scipy.stats import binom
from threadpoolctl import threadpool_limits

from adaptrace.mk.groups.compare import compare, permutation_test
from adaptrace.mk.groups.genes import Genes
from adaptrace.mk.groups.settings import Contrast
from adaptrace.mk.groups.split import split
from tests.locations import GENE_TABLES, SHARED
from tests.verification.gene_simulation import SPECIES, simulate_genes

LEVEL, RESAMPLES = 0.05, 399
SET = {"feature": "label", "high": 1}
MATCHED = SET | {"match": ["causal"]}


def _at_random(genes, rng, share):
    return rng.random(len(genes)) < share


def _shortest(genes, rng):
    """Length has no effect on omega_a, but short genes give a noisier estimate."""
    return genes["n_func"] < genes["n_func"].quantile(0.1)


def _confounded(genes, rng, intercept=-2.0):
    """The label follows the causal feature, and does nothing itself."""
    return rng.random(len(genes)) < expit(intercept + 0.8 * genes["causal"])


class Scenario(NamedTuple):
    label: object  # makes the column `label` from the genes and a generator
    contrast: dict
    expected: str  # level; at most, where unbalanced replicates are set aside; or rejection
    effect: float = 0.0  # extra functional substitutions in labelled genes, per neutral one


_SOME, _COMMON = partial(_at_random, share=0.15), partial(_confounded, intercept=-0.5)
SCENARIOS = {
    "random halves": Scenario(partial(_at_random, share=0.5), SET, "level"),
    "random 1%": Scenario(partial(_at_random, share=0.01), SET, "level"),
    "random 15%, matched": Scenario(_SOME, MATCHED, "level"),
    "random 15%, within deciles": Scenario(_SOME, SET | {"within": "causal"}, "level"),
    "shortest tenth": Scenario(_shortest, SET, "level"),
    "confounded, unmatched": Scenario(_confounded, SET, "rejection"),
    "confounded, matched": Scenario(_confounded, MATCHED, "level"),
    "confounded, within deciles": Scenario(_confounded, SET | {"within": "causal"}, "level"),
    "confounded, within halves": Scenario(
        _confounded, SET | {"within": "causal", "quantiles": 2}, "at most"
    ),
    "confounded, fewer controls, matched": Scenario(
        partial(_confounded, intercept=-1.15), MATCHED, "at most"
    ),
    "confounded, few controls, matched": Scenario(_COMMON, MATCHED, "at most"),
    "confounded, few controls, caliper": Scenario(_COMMON, MATCHED | {"caliper": 0.05}, "level"),
    "real effect, matched": Scenario(_confounded, MATCHED, "rejection", 0.25),
}
ON_REAL_GENES = {
    "random 1%": SCENARIOS["random 1%"],
    "random 15%, matched": Scenario(_SOME, SET | {"match": ["log_expr", "tau"]}, "level"),
}


@cache
def _real_genes(name):
    return pd.read_csv(GENE_TABLES[name][0], sep="\t")


def replicate(genes_of, scenario, seed):
    """`genes_of` names a real table, or is the arguments of `simulate_genes`."""
    rng = np.random.default_rng([6, seed])
    is_real = isinstance(genes_of, str)
    table = _real_genes(genes_of) if is_real else simulate_genes(rng, *genes_of)
    table = table.assign(status="ok", label=1.0 * scenario.label(table, rng))
    if scenario.effect:
        table["dn"] += rng.poisson(scenario.effect * genes_of[1] * table["n_func"] * table["label"])
    genes = Genes(table, table)
    with threadpool_limits(1):
        groups = split("contrast", Contrast(**scenario.contrast), genes).groups
        row = compare(groups, genes, RESAMPLES, "studentized", seed).row
        p_paper = permutation_test(groups, genes.counts, RESAMPLES, "difference", rng)[1]
    is_sound = row["status"] == "ok"
    row = pd.Series(row).reindex(["p_value", "p_alpha", "difference_lower", "difference_upper"])
    return {
        "rejected": is_sound and row["p_value"] <= LEVEL,
        "alpha": is_sound and row["p_alpha"] <= LEVEL,
        "paper": is_sound and p_paper <= LEVEL,
        "interval_misses_0": row["difference_lower"] > 0 or row["difference_upper"] < 0,
        "untested": not is_sound,
    }


def holds(expected, rejected, replicates):
    """A level holds if the rate is within 99.9% of what an exact test would give."""
    lowest, highest = np.divide(binom.interval(0.999, replicates, LEVEL), replicates)
    limits = {"level": (lowest, highest), "at most": (0, highest), "rejection": (0.5, 1)}[expected]
    return limits[0] <= rejected <= limits[1]


def main():
    parser = argparse.ArgumentParser("python -m tests.verification.group_levels")
    parser.add_argument("--replicates", type=int, default=1000)
    parser.add_argument("--only", default="", help="run the scenarios whose name has this text")
    parser.add_argument("--cores", type=int)
    options = parser.parse_args()
    runs = {
        f"{species}, {name}": (SPECIES[species], scenario)
        for species in SPECIES
        for name, scenario in SCENARIOS.items()
    } | {
        f"real {table} genes, {name}": (table, scenario)
        for table in (GENE_TABLES if SHARED.exists() else ())
        for name, scenario in ON_REAL_GENES.items()
    }
    failed = False
    with ProcessPoolExecutor(options.cores) as pool:
        for name, (genes_of, scenario) in runs.items():
            if options.only in name:
                one = partial(replicate, genes_of, scenario)
                rates = pd.DataFrame(pool.map(one, range(options.replicates), chunksize=20)).mean()
                is_ok = holds(scenario.expected, rates["rejected"], options.replicates)
                failed |= not is_ok
                figures = "  ".join(f"{key} {value:.4f}" for key, value in rates.items())
                print(f"{'ok  ' if is_ok else 'FAIL'} {name}: {figures}", flush=True)
    sys.exit(failed)


if __name__ == "__main__":
    main()
