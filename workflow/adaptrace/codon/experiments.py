"""The simulations of Zhang, Nielsen and Yang (2005), on stand-in trees."""

import logging
from functools import cache

import numpy as np
import pandas as pd

from adaptrace.array_types import Floats
from adaptrace.codon import lrt, models
from adaptrace.codon.codons import Process, codon_frequencies, symbols_of
from adaptrace.codon.posteriors import bayes_empirical_bayes, site_likelihoods
from adaptrace.codon.search import Search
from adaptrace.codon.settings import EXPERIMENTS, Experiment
from adaptrace.codon.simulate import Evolver, balanced_tree, even_process
from adaptrace.genetics.trees import Tree
from adaptrace.stats.simd import Workspace

KAPPA = 4.0
# Omega in each of ten equal domains. The background always follows X.
SCHEMES = {
    "X": (1, 1, 0.8, 0.8, 0.5, 0.5, 0.2, 0.2, 0, 0),
    "Y": (1, 1, 1, 0.9, 1, 0.75, 1, 0.6, 1, 0.5),
    "Z": (1,) * 10,
    "U": (1, 1, 4, 0.8, 2, 0.5, 0.2, 0.2, 0, 0),
    "V": (1, 0.7, 4, 0.8, 2, 0.5, 0.3, 0.2, 0.1, 0),
    "V_doubled": (1, 0.7, 8, 0.8, 4, 0.5, 0.3, 0.2, 0.1, 0),
}
_NULL_SHARES = {"M1a": (0.7, 0.0), "A_null": (0.75, 0.2)}  # as in `models`
_NULL_OMEGA0 = 0.2
_NULL_REPLICATES = 5  # times as many as the other experiments have
# By the column of the statistic. `branch` is the place of the foreground.
_TESTS = {"test_2": lrt.TEST_2, "test_1": lrt.TEST_1, "branch_test": lrt.BRANCH_TEST}
_CUTOFFS = (0.9, 0.95)

log = logging.getLogger(__name__)


@cache
def _tree_and_branch(taxa: int, branch: str) -> tuple[Tree, int]:
    tree = balanced_tree(taxa)
    tips_below = {"tip": 1, "inner": 4, "central": taxa // 2}[branch]
    return tree, next(n for n in range(tree.root) if len(tree.clade(n)) == 2 * tips_below - 1)


class _Source:
    """Draws one experiment's alignments."""

    def __init__(self, design: Experiment) -> None:
        self.design, process = design, even_process()
        self.tree, self.branch = _tree_and_branch(design.taxa, design.branch)
        # The paper equates 0.1 per synonymous site with 0.3 substitutions per codon.
        background = foreground = 1.0
        if design.kind == "calibration":
            background, foreground = models.A_NULL.mean_omegas(
                {"omega0": _NULL_OMEGA0}, *_NULL_SHARES[design.scheme]
            )
        lengths = np.full(self.tree.n_branches, 0.3 / process.rate(KAPPA, background))
        lengths[self.branch] = 3 * design.length / process.rate(KAPPA, foreground)
        self.evolver = Evolver(self.tree, lengths, process, KAPPA)

    def omegas(self, rng: np.random.Generator) -> Floats:
        design, tree = self.design, self.tree
        if design.kind == "calibration":
            proportions = models.A_NULL.proportions(*_NULL_SHARES[design.scheme])
            classes = rng.choice(models.A_NULL.classes, design.codons, p=proportions)
            background, foreground = np.array([_NULL_OMEGA0, 1.0])[classes.T]
        else:
            background, foreground = (self._scheme(name) for name in ("X", design.scheme))
        omegas = np.tile(background, (tree.n_branches, 1))
        omegas[self.branch] = foreground
        neighbours = [tree.parents[self.branch], *tree.children[self.branch]]
        omegas[neighbours[: design.neighbours]] = self._scheme("V")
        return omegas

    def _scheme(self, name: str) -> Floats:
        return np.repeat(np.array(SCHEMES[name], float), self.design.codons // 10)


def run_experiment(number: int, replicates: int, seed: int) -> pd.DataFrame:
    """A row per replicate: each test's statistic and p-value, and the sites called per domain."""
    design, workspace, rows = EXPERIMENTS[number], Workspace(), []
    source = _Source(design)
    foreground = frozenset([source.branch])
    replicates *= _NULL_REPLICATES if design.kind == "calibration" else 1
    for replicate in range(1, replicates + 1):
        rng = np.random.default_rng([seed, number, replicate])
        symbols = symbols_of(source.evolver.evolve(source.omegas(rng), rng))
        search = Search(
            source.tree, symbols, Process(codon_frequencies(symbols, "F3x4", 1), 1), workspace
        )
        row: dict[str, object] = {
            "experiment": number + 1,
            **design._asdict(),
            "replicate": replicate,
        }
        for column, test in _TESTS.items():
            row[column], row[f"p_{test.name}"] = test.outcome(
                search.fit(test.null, foreground), search.fit(test.alt, foreground)
            )
        likelihood, alt = search.likelihood(foreground), search.fit(models.A_ALT, foreground)
        shows_sites = (
            design == Experiment(design.kind, design.scheme) and design.kind != "calibration"
        )
        for method in ("neb", "beb") if shows_sites else ():
            posterior = (
                bayes_empirical_bayes(likelihood, models.A_ALT, alt)
                if method == "beb"
                else site_likelihoods(likelihood, models.A_ALT, alt)[1]
            )
            for cutoff in _CUTOFFS:
                called = (posterior > cutoff).reshape(10, -1).mean(axis=1)
                row |= {f"{method}_{cutoff}_{n}": share for n, share in enumerate(called, 1)}
        rows.append(row)
        if replicate % 200 == 0:
            log.info("Experiment %d: %d of %d replicates", number + 1, replicate, replicates)
    return pd.DataFrame(rows)


def _rates(number: int, own: pd.DataFrame) -> dict[str, object]:
    design = EXPERIMENTS[number - 1]
    values = {"experiment": number, **design._asdict(), "replicates": len(own)}
    for test in _TESTS.values():
        values[f"rejected_{test.name}"] = (own[f"p_{test.name}"] < 0.05).mean()
    # A null experiment calibrates the test whose null model made its data.
    if design.kind == "calibration":
        statistics = own["test_1" if design.scheme == "M1a" else "test_2"]
        values["zero"] = (statistics < 1e-3).mean()
        values |= {f"point_{level}": statistics.quantile(1 - level / 100) for level in (10, 5, 1)}
    return values


def results(replicates: pd.DataFrame) -> dict[str, pd.DataFrame | str]:
    rates = pd.DataFrame(_rates(*group) for group in replicates.groupby("experiment"))
    by_domain = [column for column in replicates if column[:4] in ("neb_", "beb_")]
    calls = replicates.groupby("scheme", sort=False)[by_domain].mean().dropna().reset_index()
    calls = calls.melt("scheme", var_name="key", value_name="called")
    calls[["method", "cutoff", "domain"]] = calls.pop("key").str.split("_", expand=True)
    calls = calls.astype({"cutoff": float, "domain": int})
    calls["omega"] = [SCHEMES[row.scheme][row.domain - 1] for row in calls.itertuples()]
    return {
        "replicates": replicates.drop(columns=by_domain),
        "rates": rates,
        "site_calls": calls[["scheme", "domain", "omega", "method", "cutoff", "called"]],
        "summary": _summary(rates, calls),
    }


def _summary(rates: pd.DataFrame, calls: pd.DataFrame) -> str:
    def span(shares: pd.Series) -> str:
        return f"{shares.min():.1%} to {shares.max():.1%}"

    null, relaxed = rates[rates["scheme"] == "A_null"], rates[rates["scheme"].isin(["Y", "Z"])]
    power = rates[rates["kind"] == "power"]
    false_calls = calls[calls["scheme"].isin(["Y", "Z"]) & (calls["cutoff"] == 0.95)]
    called = false_calls.groupby("method")["called"].mean()
    return (
        f"Under its null, test 2 rejects {span(null['rejected_test_2'])} at the 5% level, and "
        f"{span(null['zero'])} of its statistics are zero.\n"
        f"Under relaxed constraint, test 1 rejects {span(relaxed['rejected_test_1'])} and test 2 "
        f"{span(relaxed['rejected_test_2'])}. There, NEB calls {called['neb']:.1%} of sites "
        f"at 0.95 and BEB {called['beb']:.1%}.\n"
        f"Under selection, test 2 rejects {span(power['rejected_test_2'])} and the branch test "
        f"{span(power['rejected_branch'])}.\n"
        "Caution: the trees and some values of the schemes are stand-ins for the paper's.\n"
    )
