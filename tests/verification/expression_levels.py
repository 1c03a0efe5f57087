"""Levels and power of the expression tests, and their far tails: `make verify-expression`."""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial

import numpy as np
import pandas as pd
from scipy.special import chdtrc
from threadpoolctl import threadpool_limits

from adaptrace.expression.experiments import SEVEN_SPECIES, phylogeny_of
from adaptrace.expression.modes import Plan
from adaptrace.expression.null import largest_p
from adaptrace.expression.settings import LandscapeSettings, ModesInputs, ModesSettings
from adaptrace.expression.simulate import evolve, observe, shifted
from adaptrace.expression.species_error import error_limit
from adaptrace.expression.variance_tests import gene_tests
from tests.locations import FLY_HEADS, LIVERS, SHARED

LEVELS = {0.05: 0.065, 0.01: 0.015, 0.001: 0.002}  # each with the most that may be rejected
DESIGNS = {"flies": FLY_HEADS, "mammals": LIVERS}


@cache
def plan_of(design):
    given = DESIGNS[design]
    inputs = {key: given[key] for key in ("matrix", "tree", "regimes")}
    return Plan.of(ModesInputs(**inputs), ModesSettings(transform=given["transform"]), 1)


def whole(design, of):
    plan = plan_of(design)
    return plan.calibrations(plan.study.conditions[0], of)[0][1]


def draw(design, n, alpha, within, error=0.0, shift=0.0, counts=None, stream=0):
    """`alpha` is per tree height, and may differ among the genes."""
    plan, rng = (
        plan_of(design),
        np.random.default_rng([9, stream, int(1e4 * within), int(1e2 * error)]),
    )
    counts = plan.study.conditions[0].replicates if counts is None else counts
    alpha = np.broadcast_to(np.array(alpha, float), n)
    values = evolve(plan.study.phylogeny, alpha, rng) + shift * shifted(
        plan.paintings[0].model, alpha
    )
    return observe(values, np.tile(counts[:, None], n), within, error, rng)


def outcome(design, test, genes):
    """The default p-values, and the statistics of the paper's models."""
    plan = plan_of(design)
    kinds = (
        plan.paintings
        if test == "adaptive"
        else (0.0, error_limit(plan.study.phylogeny, genes).limit)
    )
    pairs = [(own := whole(design, of), own.statistics(genes)) for of in kinds]
    return np.max([largest_p(own.tails(), found) for own, found in pairs], axis=0), pairs[0][1]


def rates(p_values):
    return {level: (p_values < level).mean() for level in LEVELS}


def level(design, test, alpha, within, error, n):
    p_values, statistics = outcome(design, test, draw(design, n, alpha, within, error))
    return rates(p_values) | {"chi2": (chdtrc(1, statistics) < 0.05).mean()}


def power(design, test, alpha, n):
    """Beside the true critical value of the paper's statistic. Half of the genes drift."""
    null = draw(design, n, alpha * (test == "adaptive"), 0.2, stream=1)
    if test == "adaptive":
        genes, own = draw(design, n, alpha, 0.2, shift=4.0), slice(None)
    else:
        genes, own = draw(design, n, alpha * (np.arange(n) % 2), 0.2), slice(1, None, 2)
    p_values, statistics = outcome(design, test, genes)
    found = {"default": (p_values[own] < 0.05).mean()}
    found["true critical value"] = (
        statistics[own] > np.quantile(outcome(design, test, null)[1], 0.95)
    ).mean()
    if test == "constrained":
        limit = error_limit(plan_of(design).study.phylogeny, genes).limit
        with_error = whole(design, limit).statistics
        critical = np.quantile(with_error(draw(design, n, 0, 0.2, min(limit, 2.0), stream=2)), 0.95)
        found |= {
            "limit": limit,
            "the same, with that error": (with_error(genes)[own] > critical).mean(),
        }
    return found


def far_tail(of, n):
    """Fresh draws at the least favourable null, against the tails from the usual number."""
    calibration = whole("flies", plan_of("flies").paintings[0] if of == "adaptive" else of)
    tails = calibration.tails()
    p_values = largest_p(tails, calibration.simulated(tails[-1].null, n, 2))
    return {level: (p_values < level).mean() / level for level in (1e-2, 1e-3, 1e-4, 1e-5, 1e-6)}


def one_pattern(test, number, n):
    """The level for one of the liver table's patterns, under the calibrations that it shares."""
    plan = plan_of("mammals")
    condition = plan.study.conditions[0]
    shared = plan.calibrations(condition, plan.paintings[0] if test == "adaptive" else 0.0)
    places, own = shared[1 + number % (len(shared) - 1)]
    counts = condition.whole.counts[:, np.random.default_rng(number).choice(places)]
    null, tails = own.tails()[-1].null, own.tails() + shared[0][1].tails()
    statistics = own.statistics(draw("mammals", n, *null, counts=counts))
    return {"species": np.count_nonzero(counts)} | rates(largest_p(tails, statistics))


def variance_level(pull, variance, n):
    phylogeny, rng = phylogeny_of(None, SEVEN_SPECIES), np.random.default_rng(9)
    values = np.sqrt(variance) * evolve(phylogeny, np.full(n, pull * phylogeny.height), rng, True)
    genes = observe(values, np.ones(values.shape), 0.0, 0.0, rng)
    found = gene_tests(phylogeny, genes, np.ones(7), LandscapeSettings(transform="none"), 1, None)
    return rates(found["p_value"]) | {"chi2": (found["p_value_chi2"] < 0.05).mean()}


def scenarios(n, draws):
    """Each has a name, a call, and whether its rates must keep to the levels."""
    nulls = pd.read_csv(SHARED / "reference/expression/calibration.tsv", sep="\t")
    height = plan_of("flies").study.phylogeny.height
    for of in ("adaptive", 0.0, 0.2):
        yield f"tail over its p, flies, {of}", partial(far_tail, of, draws), False
    for design in DESIGNS:
        for row in nulls.itertuples():
            for test in ("adaptive", "constrained")[: 2 if row.alpha == 0 else 1]:
                for error in (0.0, 0.1, 1.0)[: 3 if 0.05 < row.h < 0.06 else 2]:
                    name = f"level, {design}, {test}, alpha {row.alpha}, h {row.h}, error {error}"
                    yield (
                        name,
                        partial(level, design, test, row.alpha * height, row.h, error, n),
                        True,
                    )
        for test in ("constrained", "adaptive"):
            for alpha in (0.5, 2, 8, 30, 200):
                yield (
                    f"power, {design}, {test}, alpha {alpha}",
                    partial(power, design, test, alpha * height, n // 10),
                    False,
                )
    for test in ("constrained", "adaptive"):
        for number in range(16):
            yield f"pattern, {test}, {number}", partial(one_pattern, test, number, n // 5), False
    for pull in (0.1, 1, 5, 26.14, 200):
        yield f"level, variance, lambda {pull}", partial(variance_level, pull, 1.0, n), True
    yield "power, variance 0.328, lambda 26.14", partial(variance_level, 26.14, 0.328, n), False


def _run(call):
    with threadpool_limits(1):
        return call()


def main():
    parser = argparse.ArgumentParser("python -m tests.verification.expression_levels")
    parser.add_argument("--genes", type=int, default=100_000)
    parser.add_argument("--draws", type=int, default=10_000_000)
    parser.add_argument("--only", default="", help="run the scenarios whose name has this text")
    parser.add_argument("--cores", type=int)
    options = parser.parse_args()
    chosen = [own for own in scenarios(options.genes, options.draws) if options.only in own[0]]
    failed = False
    with ProcessPoolExecutor(options.cores) as pool:
        for (name, _, is_bound), found in zip(
            chosen, pool.map(_run, [own[1] for own in chosen]), strict=True
        ):
            holds = not is_bound or all(found[level] <= most for level, most in LEVELS.items())
            failed |= not holds
            figures = "  ".join(f"{key}: {value:.4g}" for key, value in found.items())
            print(f"{'ok  ' if holds else 'FAIL'} {name}  {figures}", flush=True)
    sys.exit(failed)


if __name__ == "__main__":
    main()
