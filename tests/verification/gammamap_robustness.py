"""gammaMap's bias where its model is wrong, and what it finds where nothing is adaptive."""

import argparse
from typing import get_args

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from adaptrace.gamma.experiments import simulate_flies
from adaptrace.gamma.model import GAMMAS, by_cause
from adaptrace.gamma.packing import Problem
from adaptrace.gamma.sampler import sample
from adaptrace.gamma.settings import Scenario, Settings

# Posterior means need far fewer draws than intervals do.
SETTINGS = Settings(chains=2, warmup=100, max_sweeps=150)
RANGES = {"<=-50": (-500, -50), "-10,-5": (-10, -5), "-1..1": (-1, 1), ">=5": (5, 100)}


def errors(scenario, n_loci, seed):
    """For the two lineages with polymorphism, in percent. Truth is the codons' own classes."""
    drawn = simulate_flies(n_loci, scenario, seed)[0]
    draws = sample(Problem.of(drawn.study, SETTINGS, seed))
    classes = np.mean([run.chain.classes for run in draws.runs], axis=0) / draws.runs[0].sweeps
    for tip, name in enumerate(drawn.study.lineages.tips[:2]):
        true = np.bincount(drawn.classes[tip], minlength=12) / drawn.classes.shape[1]
        dfe, realised = (draws.arrays[key][:, :, tip] for key in ("lambda", "realised"))
        is_called = classes[tip][:, GAMMAS > 0].sum(axis=1) > 0.5
        row = {"scenario": scenario, "lineage": name}
        for label, (low, high) in RANGES.items():
            within = (low <= GAMMAS) & (high >= GAMMAS)
            row[f"bias {label}"] = 100 * (dfe.mean(axis=(0, 1)) - true)[within].sum()
        for label, shares in (("true A+", true), ("realised A+", realised), ("A+", dfe)):
            row[label] = 100 * by_cause(shares)[..., 0].mean()
        false = is_called & (GAMMAS[drawn.classes[tip]] <= 0)
        yield row | {"calls": is_called.sum(), "false calls": false.sum()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenarios", nargs="+", default=get_args(Scenario))
    parser.add_argument("--loci", type=int, default=100)
    parser.add_argument("--replicates", type=int, default=2)
    options, rows = parser.parse_args(), []
    for scenario in options.scenarios:
        with threadpool_limits(1):
            for seed in range(1, options.replicates + 1):
                rows += errors(scenario, options.loci, seed)
        table = pd.DataFrame(rows).query("scenario == @scenario").groupby(["scenario", "lineage"])
        print(table.mean().round(1).to_string(header=len(table.obj) == len(rows)), flush=True)
