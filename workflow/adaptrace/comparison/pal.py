"""Our side of Pal, Oliver and Przytycka (2020), whose rule is chi-square p-values."""

import math
from collections.abc import Iterator

import pandas as pd
from scipy.stats import hypergeom

from adaptrace.comparison.measures import OWN_DATA, SIMULATION, Estimate, Measure, Results, Source

_LEVEL = 0.05
_ORGANS = {"AC": "abdomen", "GO": "gonads", "HD": "head", "TX": "thorax", "VS": "viscera"}
_DEFAULTS = "fly_modes"
_HEADS = "constrained only in FemaleHead; MaleHead"


def _unfiltered(results: Results) -> Iterator[Measure]:
    genes = results["genes"]
    for key, published, default in (
        ("constrained_calls", "q_constrained_chi2", "q_constrained"),
        ("adaptive_calls", "p_adaptive_chi2", "q_adaptive"),
    ):
        yield Measure(key, _calls(genes, published), _calls(genes, default))


def _calls(genes: pd.DataFrame, column: str) -> Estimate:
    return Estimate(float((genes[column] < _LEVEL).sum()))


def _filtered(results: Results) -> Iterator[Measure]:
    keys = ["gene", "condition"]
    defaults = results.of(_DEFAULTS)["genes"][[*keys, "q_constrained", "q_adaptive"]]
    expressed = results["genes"].query("status == 'ok'")[[*keys, "q_constrained_chi2"]]
    genes = expressed.merge(defaults, "left", keys)
    for tissue, own in genes.groupby("condition"):
        shares = ((own[key] < _LEVEL).mean() for key in ("q_constrained_chi2", "q_constrained"))
        yield Measure("constrained_share", Estimate(next(shares)), Estimate(next(shares)), tissue)
    yield from _overlaps(results)
    yield from _plateaus(results["divergence_fits"].query("measure == '1-rho^2'"))
    head = results["permutations"].set_index("condition").loc["MaleHead"]
    default = _calls(genes.query("condition == 'MaleHead'"), "q_adaptive")
    yield Measure("head_calls", Estimate(float(head["n_called_chi2"])), default)
    yield Measure("head_fdr", Estimate(head["fdr"]))


def _overlaps(results: Results) -> Iterator[Measure]:
    largest = results["overlaps"].query("n_conditions > 1").iloc[0]
    enriched = results["enrichment"]
    yield Measure("largest_overlap", Estimate(float(largest["n_conditions"])))
    shared = enriched[enriched["group"] == f"constrained only in {largest['conditions']}"]
    best = shared.sort_values("p_value", kind="stable")[["set", "description"]]
    yield Measure("top_process", Estimate(_names(best).iloc[0] if len(best) else "none"))
    vision = enriched[(enriched["group"] == _HEADS) & (_names(enriched) == "visual perception")]
    excess = (vision["n_both"] - vision["expected"]).mean()
    yield Measure("head_vision", Estimate(excess, p_value=vision["q_value"].mean()))


def _names(sets: pd.DataFrame) -> pd.Series:
    return sets["description"].fillna(sets["set"])


def _plateaus(fits: pd.DataFrame) -> Iterator[Measure]:
    # A curve that never levels off has no Vmax, and so the highest.
    heights = fits.pivot(index="condition", columns="group", values="v_max").fillna(math.inf)
    lower = heights["constrained"] < heights["other"]
    yield Measure("lower_plateaus", Estimate(float(lower.sum())))
    for group in ("constrained", "other"):
        yield Measure(f"top_plateau_{group}", Estimate(heights[group].idxmax()))


def _grimshawi(results: Results) -> Iterator[Measure]:
    organs = results["sex_overlaps"].query("test == 'adaptive'")
    organs = organs.set_index(organs["organ"].replace(_ORGANS))
    yield Measure("shared_organs", Estimate(float((organs["p_value"] < _LEVEL).sum())))
    # The table's p-values stop at 1e-300, where several organs tie.
    log_p = hypergeom.logsf(
        organs["n_both"] - 1, organs["n_genes"], organs["n_male"], organs["n_female"]
    )
    yield Measure("top_organ", Estimate(organs.index[log_p.argmin()]))
    thorax = organs.loc["thorax"]
    excess = thorax["n_both"] - thorax["expected"]
    yield Measure("thorax_overlap", Estimate(excess, p_value=thorax["p_value"]))


def _simulations(results: Results) -> Iterator[Measure]:
    """Pooled over the parameters. Like the paper's, these genes have no error of species."""
    table = results["accuracy"].query("species_error == 0 and fdr == 0.05")
    pooled = table.groupby("method")[["recall", "specificity"]].mean()
    pooled["precision"] = pooled["recall"] / (pooled["recall"] + 1 - pooled["specificity"])
    gains = pooled - pooled.loc["species_means"]
    for key in ("precision", "specificity", "recall"):
        ours, default = (Estimate(gains.loc[rule, key]) for rule in ("published", "default"))
        yield Measure(f"{key}_gain", ours, default, size="full: 2,000 genes in each data set")


SOURCES = [
    Source(_DEFAULTS, OWN_DATA, "all genes", _unfiltered),
    Source("fly_modes_paper", OWN_DATA, "expressed genes", _filtered),
    Source("fly_grimshawi", OWN_DATA, "expressed genes", _grimshawi),
    Source("modes_simulations", SIMULATION, "a stand-in tree and parameters", _simulations),
]
