"""Long checks of the branch-site test's search and estimates: `make verify-codons`."""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import adaptrace
from adaptrace.codon.diagnostics import omega2_interval
from adaptrace.codon.models import A_ALT
from adaptrace.codon.simulate import balanced_tree
from tests.locations import PRIMATES, SHARED, YEAST
from tests.unit.codon_data import evolve, search_of

TRUTH = {"kappa": 2.0, "omega0": 0.1, "omega2": 6.0, "p2": 0.2}
RANDOM_STARTS = 30  # for each of three models, where the default search makes about nine in all


def estimates(seeds):
    """Each estimate over its true value, and whether omega2's interval covers the truth."""
    tree, rows = balanced_tree(8), []
    foreground = frozenset(node for node in range(tree.root) if len(tree.clade(node)) == 7)
    for seed in seeds:
        gene = evolve(tree, [3, seed], 500, 0.3, TRUTH["omega2"], TRUTH["p2"], foreground)
        search = search_of(tree, gene)
        with threadpool_limits(1):
            fit, (low, high) = search.fit(A_ALT, foreground), omega2_interval(search, foreground)
        found = {**fit.values, "p2": fit.shares[1]}
        rows.append({key: found[key] / TRUTH[key] for key in TRUTH} | {"covered": low < 6 < high})
    return pd.DataFrame(rows)


def fitted(files, random_starts):
    result = adaptrace.branch_site(
        **files, diagnose=False, sites="candidates", random_starts=random_starts
    )
    return result.tests.set_index(["gene", "foreground"])[["lnL_null", "lnL_alt"]].dropna()


def main():
    parser = argparse.ArgumentParser("python -m tests.verification.search_and_estimates")
    parser.add_argument("--replicates", type=int, default=1000)
    parser.add_argument("--cores", type=int)
    options = parser.parse_args()
    scans = {
        "primates": PRIMATES,
        "primates, human and marmoset": PRIMATES | {"foreground": ["Homo_sapiens", "Callithrix"]},
        "yeast": YEAST,
    }
    with ProcessPoolExecutor(options.cores) as pool:
        runs = {
            name: pool.map(partial(fitted, files), (0, RANDOM_STARTS))
            for name, files in (scans.items() if SHARED.exists() else ())
        }
        found = pd.concat(pool.map(estimates, np.array_split(range(options.replicates), 20)))
        coverage = found.pop("covered").mean()
        failed = not 0.92 < coverage < 0.98
        print(f"coverage of omega2's interval: {coverage:.3f}")
        print("median estimate over the truth:", found.median().round(3).to_dict())
        for name, (default, thorough) in runs.items():
            gains = (thorough - default).max(axis=1)
            missed = gains[gains > 0.01].round(3).to_dict()
            print(f"{name}: more starts gain over 0.01 in {len(missed)} of {len(gains)} {missed}")
            failed |= (gains > 0.01).mean() > 0.01
    sys.exit(bool(failed))


if __name__ == "__main__":
    main()
