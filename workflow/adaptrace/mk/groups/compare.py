"""Compare two groups of genes: a bootstrap of each, and a permutation test of their difference."""

import zlib
from typing import NamedTuple

import numpy as np
import pandas as pd

from adaptrace.array_types import Floats
from adaptrace.mk.groups.confounding import confounding
from adaptrace.mk.groups.estimators import Rates, rates, variances, with_products
from adaptrace.mk.groups.genes import Genes
from adaptrace.mk.groups.split import GROUPS, Groups
from adaptrace.stats.fdr import q_values
from adaptrace.stats.resampling import bootstrap_totals, permuted_totals, two_tailed_p

FEWEST_GENES = 5
MOST_UNDEFINED = 0.025  # of the bootstrap samples; beyond it, a 95% interval may be unbounded
COLUMNS = [
    *("contrast", "omega_a_high", "omega_a_low", "p_value", "q_value", "status", "design"),
    *("n_high", "n_low", "difference", "difference_lower", "difference_upper"),
    *("alpha_high", "alpha_low", "p_alpha", "q_alpha", "confounding"),
]


class Comparison(NamedTuple):
    row: dict[str, object]
    draws: dict[str, Rates]  # each group's bootstrap estimates


def stream(seed: int, *names: str) -> np.random.Generator:
    """Seeded by name, so that adding a contrast leaves the others as they were."""
    return np.random.default_rng([seed, *(zlib.crc32(name.encode()) for name in names)])


def interval(draws: Floats) -> tuple[float, float]:
    """The central 95% of the draws."""
    if np.isnan(draws).mean() > MOST_UNDEFINED:
        return np.nan, np.nan
    lower, upper = np.nanquantile(draws, [0.025, 0.975])
    return float(lower), float(upper)


def compare(groups: Groups, genes: Genes, resamples: int, test: str, seed: int) -> Comparison:
    counts = genes.counts
    row: dict[str, object] = {"contrast": groups.name, "design": groups.design}
    both = groups.weighted(counts)
    estimates = {label: rates(own.sum(axis=0)) for label, own in zip(GROUPS, both, strict=True)}
    for label, rows in groups:
        row[f"n_{label}"] = len(rows)
        row |= {f"{key}_{label}": float(v) for key, v in estimates[label]._asdict().items()}
    row["difference"] = difference = float(estimates["high"].omega_a - estimates["low"].omega_a)
    if (smaller := min(len(rows) for _, rows in groups)) < FEWEST_GENES:
        return Comparison(row | {"status": "too_few_genes" if smaller else "empty_group"}, {})
    if np.isnan(difference):
        return Comparison(row | {"status": "no_neutral_changes"}, {})
    totals = _bootstrap(both, groups.design, resamples, stream(seed, groups.name, "bootstrap"))
    draws = dict(zip(GROUPS, map(rates, totals), strict=True))
    row["difference_lower"], row["difference_upper"] = interval(
        draws["high"].omega_a - draws["low"].omega_a
    )
    row["p_alpha"], row["p_value"] = permutation_test(
        groups, counts, resamples, test, stream(seed, groups.name, "permutation")
    )
    status = "no_variation" if pd.isna(row["p_value"]) else "ok"
    if status == "ok" and groups.held:
        held = genes.covariates(list(groups.held), groups.rows)
        row["confounding"], is_unbalanced = confounding(groups, counts, held)
        status = "unbalanced" if is_unbalanced else status
    return Comparison(row | {"status": status}, draws)


def _bootstrap(
    both: list[Floats], design: str, resamples: int, rng: np.random.Generator
) -> list[Floats]:
    """Each group's totals. Matched genes are drawn as pairs."""
    if design == "matched":
        return np.hsplit(bootstrap_totals(np.hstack(both), resamples, rng), 2)
    return [bootstrap_totals(own, resamples, rng) for own in both]


@np.errstate(all="ignore")
def permutation_test(
    groups: Groups, counts: Floats, resamples: int, test: str, rng: np.random.Generator
) -> tuple[float, float]:
    """Two-tailed p-values for alpha and omega_a.

    Permuting a plain difference takes the groups to be alike in every way. Divided by its standard
    error, it also holds its level when they differ in noise alone (Chung and Romano 2013).
    """
    # The first and last versions are a gene as high and as low; without weights they are one.
    weights = groups.weights()[: 1 + (groups.design == "within")]
    versions = [counts[groups.rows] * line[:, None] for line in weights]
    columns = np.hstack([with_products(own) if test == "studentized" else own for own in versions])
    permuted = permuted_totals(columns, groups.is_high, groups.strata, resamples, rng)
    chosen = np.vstack([columns[groups.is_high].sum(axis=0), permuted])
    rest, width = columns.sum(axis=0) - chosen, columns.shape[1] // len(versions)
    # What rounding leaves of a total that should be zero would pass for a count.
    rest[rest < 1e-11 * columns.sum(axis=0)] = 0.0
    high, low = chosen[:, :width], rest[:, -width:]
    statistics = np.subtract(rates(high[:, :6]), rates(low[:, :6]))
    if test == "studentized":
        statistics /= np.sqrt(np.add(variances(high), variances(low)))
    p_alpha, p_omega_a = (two_tailed_p(line[0], line[1:]) for line in statistics)
    return p_alpha, p_omega_a


def contrast_table(comparisons: list[Comparison]) -> pd.DataFrame:
    """All sound tests are one family for the false discovery rate."""
    table = pd.DataFrame([comparison.row for comparison in comparisons], columns=COLUMNS)
    sound = table.where(table["status"] == "ok")
    return table.assign(
        q_value=q_values(sound["p_value"].to_numpy(float)),
        q_alpha=q_values(sound["p_alpha"].to_numpy(float)),
    )
