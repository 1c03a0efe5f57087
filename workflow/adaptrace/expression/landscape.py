"""Bedford and Hartl (2009): drift and stabilising selection from the divergence of all genes."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from adaptrace.array_types import Floats
from adaptrace.errors import UserError, examples, summary_text
from adaptrace.expression.depth import check_depth
from adaptrace.expression.likelihood import Summaries
from adaptrace.expression.pair_curve import FEWEST_GENES, PairCurve, standardised
from adaptrace.expression.settings import LandscapeInputs, LandscapeSettings
from adaptrace.expression.shown import shown_genes
from adaptrace.expression.study import (
    Condition,
    Study,
    described,
    read_study,
    require_shared_genes,
    samples_table,
)
from adaptrace.expression.variance_tests import gene_tests
from adaptrace.formats.tables import read_table

_WINDOWS = 16
_WINDOW_COLUMNS = [
    "condition",
    "window",
    "rank",
    "protein_rate",
    "parameter",
    "estimate",
    "low",
    "high",
]

log = logging.getLogger(__name__)


def _with_interval(values: Floats, is_open: bool) -> tuple[float, float, float]:
    low, high = np.quantile(values[1:], [0.025, 0.975], method="inverted_cdf")
    return np.nan if is_open and values[0] in (0, np.inf) else values[0], low, high


def _conversions(found: dict[str, Floats], settings: LandscapeSettings) -> dict[str, Floats]:
    years, generations = settings.years_per_unit, settings.generations_per_year
    converted = (
        {f"{key}_years": found[key] * years for key in ("half_life", "drift_time")} if years else {}
    )
    if years and generations:
        converted |= {
            f"{key}_generations": found[key] * years * generations
            for key in ("half_life", "drift_time")
        }
        converted["variance_per_generation"] = found["sigma"] ** 2 / (years * generations)
    return converted


def read_protein_rates(path: Path) -> "pd.Series[float]":
    """The first rate of each gene: in a scan's fits, that of the simplest model."""
    table = read_table(path, ["protein_rate", "rate"])
    column = table.find("protein_rate", "rate", "dn") or table.require("protein_rate")
    rates = table.numbers(column).set_axis(table.text(table.gene_column())).dropna()
    return rates[~rates.index.duplicated()]


def _windows(
    curve: PairCurve,
    values: Floats,
    present: Floats,
    rates: Floats,
    settings: LandscapeSettings,
    rng: np.random.Generator,
) -> Iterator[tuple[object, ...]]:
    order = np.argsort(rates, kind="stable")[: np.isfinite(rates).sum()]
    size = int(settings.window * len(order))
    for number, start in enumerate(
        np.linspace(0, len(order) - size, _WINDOWS).astype(int) if size >= FEWEST_GENES / 5 else (),
        1,
    ):
        own = order[start : start + size]
        found = curve.resampled(
            values[:, own], present[:, own], max(settings.resamples // 5, 20), rng, False
        )
        for key in ("sigma", "equilibrium_variance"):
            yield (
                number,
                (start + size / 2) / len(order),
                np.median(rates[own]),
                key,
                *_with_interval(found[key], True),
            )


def _of_condition(
    study: Study,
    condition: Condition,
    rates: "pd.Series[float] | None",
    settings: LandscapeSettings,
    seed: int,
    cache: Path | None,
) -> dict[str, pd.DataFrame]:
    log.info("Fitting %s", condition.name)
    present, rng = (
        (condition.counts[:, condition.fitted] > 0).astype(float),
        np.random.default_rng(seed),
    )
    values, curve = (
        standardised(condition.means[:, condition.fitted], present),
        PairCurve(study.phylogeny, present),
    )
    if len(np.unique(curve.distances[curve.distances > 0].round(12))) < 2:
        raise UserError(
            f"In {condition.name}, all pairs of species are equally far apart, so no curve can be "
            "fitted.\nGive a tree with some structure."
        )
    found = curve.resampled(values, present, settings.resamples, rng, True)
    rows = [
        (key, *_with_interval(own, key != "r_squared"))
        for key, own in (found | _conversions(found, settings)).items()
    ]
    summaries = Summaries(values, present, np.zeros(len(condition.fitted)))
    genes = gene_tests(
        study.phylogeny, summaries, np.minimum(condition.replicates, 1), settings, seed, cache
    )
    windows = []
    if rates is not None:
        genes["protein_rate"] = rates.reindex(condition.genes[condition.fitted]).to_numpy()
        rho = genes[["protein_rate", "variance_among_species"]].corr("spearman").iloc[0, 1]
        rows.append(("protein_rate_correlation", rho, np.nan, np.nan))
        windows = [
            (condition.name, *row)
            for row in _windows(
                curve, values, present, genes["protein_rate"].to_numpy(), settings, rng
            )
        ]
    first, second = (np.array(study.phylogeny.species, object)[side] for side in curve.pairs)
    pairs = {
        "species": first,
        "other_species": second,
        "distance": curve.distances,
        "variance": curve.variances(values, present),
    }
    return {
        "parameters": pd.DataFrame(rows, columns=["parameter", "estimate", "low", "high"]).assign(
            condition=condition.name
        ),
        "genes": condition.rows(genes.assign(condition=condition.name).set_axis(condition.fitted)),
        "pairs": pd.DataFrame({"condition": condition.name, **pairs}),
        "windows": pd.DataFrame(windows, columns=_WINDOW_COLUMNS),
    }


def run(
    inputs: LandscapeInputs, settings: LandscapeSettings, seed: int, cache: Path | None = None
) -> dict[str, Any]:
    study = read_study(inputs, settings)
    check_depth(study, refuses=False)  # standardising takes out most of it
    few = {own.name: len(own.fitted) for own in study.conditions if len(own.fitted) < FEWEST_GENES}
    lack = f"takes {FEWEST_GENES} usable ones, and "
    lack += examples(f"{name} has {n}" for name, n in few.items())
    if len(few) == len(study.conditions):
        raise UserError(
            f"Species are standardised over genes, which {lack}.\nGive the table of all genes."
        )
    if few:
        study.notes.append(f"Caution: standardising over genes {lack}. These were not fitted.")
    usable = [own for own in study.conditions if own.name not in few]
    rates = read_protein_rates(inputs.protein_rates) if inputs.protein_rates else None
    if inputs.protein_rates and rates is not None:
        genes = (gene for own in study.conditions for gene in own.genes)
        require_shared_genes(inputs.protein_rates, rates.index, genes)
    parts = [_of_condition(study, own, rates, settings, seed, cache) for own in usable]
    tables = {key: pd.concat([part[key] for part in parts], ignore_index=True) for key in parts[0]}
    unfitted = [
        own.rows(None).replace({"status": {"ok": "too_few_genes"}})
        for own in study.conditions
        if own.name in few
    ]
    tables["genes"] = pd.concat([tables["genes"], *unfitted], ignore_index=True)
    ranked = tables["genes"].sort_values(["p_value", "gene"], kind="stable")
    note = [
        f"v = {row.equilibrium_variance:.2g}, q = {row.q_value:.2g}"
        if row.status == "ok"
        else row.status
        for row in ranked.itertuples()
    ]
    return tables | {
        "samples": samples_table(study),
        "shown": shown_genes(study, ranked.assign(note=note), settings.plot_genes, {}),
        "summary": _summary(study, tables, settings),
    }


def _worded(estimate: float, low: float, high: float) -> str:
    if not np.isnan(estimate):
        return f"{estimate:.3g} ({low:.3g} to {high:.3g})"
    return "not identified" + f" ({low:.3g} to {high:.3g})" * (low < high)


def _summary(study: Study, tables: dict[str, pd.DataFrame], settings: LandscapeSettings) -> str:
    lines, genes = described(study), tables["genes"]
    found = tables["parameters"].set_index(["parameter", "condition"]).sort_index()
    for name in tables["parameters"]["condition"].unique():
        parts = (
            f"{key.replace('_', ' ')} {_worded(*found.loc[key, name])}"
            for key in ("lambda", "sigma", "equilibrium_variance", "ns")
        )
        lines.append(f"{name}: {', '.join(parts)}.")
    lines.append(
        "Genes with an equilibrium variance below 1: "
        f"{((genes['q_value'] <= settings.fdr) & ~(genes['equilibrium_variance'] > 1)).sum():,} "
        f"of {genes['p_value'].notna().sum():,}, at a false discovery rate of {settings.fdr:g}. "
        f"By the paper's rule, {(genes['p_value_chi2'] < 0.05).sum():,} have p < 0.05."
    )
    if len(poor := found.loc["r_squared"].query("estimate < 0.5")):
        lines.append(
            "Caution: the curve explains under half of the variance among pairs in "
            f"{examples(poor.index)}. The intervals come from resampling genes, and leave out "
            "such misfit."
        )
    if "protein_rate" in genes and tables["windows"].empty:
        lines.append("Caution: too few genes have a protein rate for sliding windows.")
    return summary_text(lines)
