"""The simulations of the EvoGeneX paper, and of Bedford and Hartl (2009), on stand-in trees."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import chdtrc, exprel

from adaptrace.array_types import Floats
from adaptrace.expression.fit import Surface, coordinates, in_chunks
from adaptrace.expression.likelihood import Likelihood, Model, Summaries
from adaptrace.expression.null import Calibration, largest_p
from adaptrace.expression.pair_curve import PairCurve, standardised
from adaptrace.expression.phylogeny import Phylogeny
from adaptrace.expression.simulate import evolve, observe
from adaptrace.expression.species_error import error_limit
from adaptrace.expression.statistics import ratio
from adaptrace.expression.study import read_timed_tree
from adaptrace.formats.newick import one_tree
from adaptrace.stats.fdr import q_values

# Shaped like the flies of each paper: one very close pair, and a few deep splits.
NINE_SPECIES = (
    "((a:0.2,(b:0.2,c:0.15):0.07):0.25,"
    "(d:0.45,((e:0.006,f:0.006):0.25,(g:0.3,(h:0.06,i:0.06):0.25):0.1):0.15):0.1);"
)
SEVEN_SPECIES = (
    "(((((a:0.012,b:0.012):0.014,c:0.026):0.06,d:0.086):0.02,e:0.106):0.03,(f:0.06,g:0.05):0.08);"
)

LAMBDA, SIGMA, N_GENES = 26.14, 4.14, 6085
VARIANCE = SIGMA**2 / (2 * LAMBDA)
_OPTIMUM_VARIANCES = (0.0, 0.3, 1 - VARIANCE, 2.0)
_MUTATION_STEP = 0.1
_KINDS = 1000  # genes of each kind in a replicate


def phylogeny_of(path: Path | None, stand_in: str) -> Phylogeny:
    tree = read_timed_tree(path) if path else one_tree(stand_in, "the stand-in tree")
    return Phylogeny.of(tree, tree.tips)


def _on_species_means(phylogeny: Phylogeny, genes: Summaries) -> dict[str, Floats]:
    """As ouch has it: no noise, a fixed root for Brownian motion and a random one for OU."""
    means = genes.without_replicates()
    brownian = Surface(Likelihood(Model.one_optimum(phylogeny), means))
    at_zero = brownian.at(coordinates(np.zeros(len(genes)), 1e-9))
    ou = Surface(Likelihood(Model.one_optimum(phylogeny, True), means)).without_noise()
    return {"p": chdtrc(1, ratio(at_zero, ou))}


def precision_and_recall(
    tree: Path | None, replicates: int, seed: int
) -> dict[str, pd.DataFrame | str]:
    """Half of the genes drift and half are constrained. sigma^2 does not affect any test."""
    phylogeny, rows = phylogeny_of(tree, NINE_SPECIES), []
    model, is_constrained = Model.one_optimum(phylogeny), np.arange(2 * _KINDS) < _KINDS
    counts = np.full((len(phylogeny.species), 2 * _KINDS), 4.0)
    for number, (alpha, within, error) in enumerate(
        product((2, 5, 20, 100), (0.01, 0.1, 0.5), (0.0, 0.1))
    ):
        for replicate in range(replicates):
            rng = np.random.default_rng([seed, 2 + number, replicate])
            genes = observe(
                evolve(phylogeny, np.where(is_constrained, alpha, 0.0), rng),
                counts,
                within,
                error,
                rng,
            )
            nulls = [
                Calibration("constrained", model, counts[:, :1], 50_000, seed, limit)
                for limit in (0.0, error_limit(phylogeny, genes).limit)
            ]
            found = [null.statistics(genes) for null in nulls]
            p_values = [
                largest_p(null.tails(), own) for null, own in zip(nulls, found, strict=True)
            ]
            methods = {
                "default": np.max(p_values, axis=0),
                "published": chdtrc(1, found[0]),
                "species_means": in_chunks(genes, lambda own: _on_species_means(phylogeny, own))[
                    "p"
                ],
            }
            for (method, own), fdr in product(methods.items(), (0.01, 0.05)):
                called = q_values(own) <= fdr
                rows.append(
                    (
                        alpha,
                        within,
                        error,
                        method,
                        fdr,
                        called[is_constrained].mean(),
                        called[~is_constrained].mean(),
                    )
                )
    keys = ["alpha", "within_variance", "species_error", "method", "fdr"]
    table = (
        pd.DataFrame(rows, columns=[*keys, "recall", "false"]).groupby(keys, as_index=False).mean()
    )
    table = table.assign(
        precision=table["recall"] / (table["recall"] + table["false"]),
        specificity=1 - table["false"],
    )
    pooled = (
        table[table["fdr"] == 0.05].groupby(["species_error", "method"])[["recall", "false"]].mean()
    )
    lines = [
        f"{method}, {'with' if error else 'without'} species-level error: recall {recall:.1%}, "
        "precision " + (f"{recall / (recall + false):.1%}.\n" if recall + false else "unknown.\n")
        for (error, method), recall, false in pooled.itertuples()
    ]
    return {"accuracy": table.drop(columns="false"), "summary": "".join(lines)}


def landscape_genes(
    phylogeny: Phylogeny, optimum_variance: float, rng: np.random.Generator
) -> Floats:
    """(species, genes) at the paper's estimates."""
    values = evolve(
        phylogeny, np.full(N_GENES, LAMBDA * phylogeny.height), rng, has_random_root=True
    )
    genes: Floats = rng.normal(0, np.sqrt(optimum_variance), N_GENES) + VARIANCE**0.5 * values
    return genes


def equilibrium(downward_odds: float, rng: np.random.Generator, n: int = 20_000) -> Floats:
    """Where lineages end up if mutations of one step fix one at a time, at the relative rate
    2S / (1 - exp(-2S)) for a change S in Ns(z) = -z^2 / (4 v)."""
    places = _MUTATION_STEP * np.arange(-150, 151)
    up, down = (
        odds / exprel(((places + step) ** 2 - places**2) / (2 * VARIANCE))
        for odds, step in ((1.0, _MUTATION_STEP), (downward_odds, -_MUTATION_STEP))
    )
    fastest, at = (up + down).max(), np.full(n, 150)
    for _ in range(3000):
        draws = fastest * rng.random(n)
        at += (draws < up[at]).astype(int) - (fastest - draws < down[at])
    ends: Floats = places[at]
    return ends


def _paths(rng: np.random.Generator) -> Iterator[pd.DataFrame]:
    times = np.linspace(0, 1, 201)
    for (sigma, pull), path in product(product((1.0, 3.0), (1.0, 20.0)), (1, 2, 3)):
        kept, values = (
            np.exp(-pull * times[1]),
            rng.normal(0, sigma / np.sqrt(2 * pull), len(times)),
        )
        for step in range(1, len(times)):
            values[step] = kept * values[step - 1] + np.sqrt(1 - kept**2) * values[step]
        yield pd.DataFrame(
            {"sigma": sigma, "lambda": pull, "path": path, "time": times, "value": values}
        )


def landscape_simulations(
    tree: Path | None, replicates: int, seed: int
) -> dict[str, pd.DataFrame | str]:
    phylogeny, rng, rows = phylogeny_of(tree, SEVEN_SPECIES), np.random.default_rng(seed), []
    present = np.ones((len(phylogeny.species), N_GENES))
    curve = PairCurve(phylogeny, present)
    truth = {
        "lambda": LAMBDA,
        "sigma": SIGMA,
        "equilibrium_variance": VARIANCE,
        "ns": 1 / (4 * VARIANCE),
    }
    for spread in _OPTIMUM_VARIANCES:
        sets = [landscape_genes(phylogeny, spread, rng) for _ in range(replicates)]
        for scale, own in (
            ("raw", sets),
            ("standardised", [standardised(values, present) for values in sets]),
        ):
            found = curve.parameters(np.array([curve.variances(values, present) for values in own]))
            rows += [
                (spread, scale, key, value, found[key].mean(), np.abs(found[key] / value - 1).max())
                for key, value in truth.items()
            ]
    recovery = pd.DataFrame(
        rows, columns=["optimum_variance", "scale", "parameter", "truth", "mean", "worst_miss"]
    )
    recovery["bias"] = recovery["mean"] / recovery["truth"] - 1
    ends = {"symmetric": equilibrium(1.0, rng), "twice_as_often_down": equilibrium(2.0, rng)}
    shares = pd.concat(
        pd.Series(own)
        .value_counts(normalize=True)
        .sort_index()
        .rename("share")
        .rename_axis("value")
        .reset_index()
        .assign(mutation=name)
        for name, own in ends.items()
    )
    own = recovery[
        (recovery["optimum_variance"] == 1 - VARIANCE) & (recovery["scale"] == "standardised")
    ]
    summary = (
        "At the paper's estimates, the means after standardising are "
        + ", ".join(f"{r.parameter} {r.mean:.3g} (true {r.truth:.3g})" for r in own.itertuples())
        + ".\n"
        + "".join(
            f"Mutation {name.replace('_', ' ')}: mean {values.mean():.2f}, variance "
            f"{values.var():.3f}.\n"
            for name, values in ends.items()
        )
    )
    return {
        "recovery": recovery,
        "equilibrium": shares[["mutation", "value", "share"]],
        "paths": pd.concat(_paths(rng)),
        "summary": summary,
    }


SIMULATIONS = {
    "expression_modes": precision_and_recall,
    "expression_landscape": landscape_simulations,
}
