"""Our side of Huang (2022), whose rules are shared neutral rates and independent sites."""

from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np

from adaptrace.comparison.measures import (
    OTHER_DATA,
    OWN_DATA,
    SIMULATION,
    Estimate,
    Measure,
    Results,
    Source,
    size_of,
)

_REPLICATES = 10
_FEATURES = ("expression", "tau", "degree", "recombination", "mutation", "exposure")
_SIMULATED = {
    "slope_1": "method == 'multiple' and truth == 1",
    "slope_0": "method == 'multiple' and truth == 0",
    "slope_negative": "method == 'multiple' and truth == -0.2",
    "uncorrelated": "method == 'simple' and truth == 1 and correlation == 0",
    "spurious": "method == 'simple' and truth == 0 and correlation == 0.6",
    "reversed": "method == 'simple' and truth == -0.2 and correlation == 0.6",
    "halves": "method == 'halves' and truth == -0.2 and correlation == 0.6",
}
_CONTRASTS = (
    "tau_if_expressed",
    "expression_if_specific",
    "hubs",
    "hubs_matched",
    "metabolic_matched",
)
_PATHWAYS = {
    "lipids": "Metabolism of lipids",
    "proteins": "Metabolism of proteins",
    "immune": "Immune System",
}


def _simulations(results: Results) -> Iterator[Measure]:
    estimates = results["estimates"]
    size = size_of(estimates["replicate"].max(), _REPLICATES, "replicates")
    for key, condition in _SIMULATED.items():
        yield Measure(key, Estimate.of_mean(estimates.query(condition)["estimate"]), size=size)


def _slopes(
    results: Results, features: Iterable[str], models: Iterable[str] = ("simple", "multiple")
) -> Iterator[Measure]:
    """A feature that was not fitted has no row."""
    table = results["coefficients"].query("block == 'omega_a'")
    for model in models:
        for feature in features:
            term = results.feature_names.get(feature, feature)
            own = table[(table["term"] == term) & table["model"].str.startswith(model)]
            if own.empty:
                continue
            fits = own.set_index("neutral_rates")
            paper, default = fits.loc["shared"], fits.iloc[fits.index.argmin()]  # `local` if fitted
            margin = 1.96 * paper["se_model"]
            slope = paper["estimate"]
            yield Measure(
                f"{model}_{feature}",
                Estimate(slope, slope - margin, slope + margin, paper["p_wald_model"]),
                Estimate(default["estimate"], p_value=default["p_value"]),
            )


def _chimpanzee(results: Results) -> Iterator[Measure]:
    alpha = results["pooled"].set_index("quantity").loc["alpha"]
    yield Measure("alpha", Estimate(*alpha[["estimate", "low", "high"]]))
    yield from _slopes(results, _FEATURES)


def _flies(results: Results) -> Iterator[Measure]:
    for measure in _slopes(results, ["expression"], ["multiple"]):
        yield measure._replace(id="fly_expression")


def _groups(results: Results) -> Iterator[Measure]:
    """The analysis has our test, and its twin the paper's."""
    names = f"{results.analysis}_paper", results.analysis
    tables = [results.of(name)["contrasts"].set_index("contrast") for name in names]
    for key in _CONTRASTS:
        rows = [table.loc[key] for table in tables]
        paper, default = (Estimate(row["difference"], p_value=row["p_value"]) for row in rows)
        yield Measure(key, paper, default)
    sets = results["enrichment"].query("collection == 'pathways'").set_index("set")
    for key, row in zip(_PATHWAYS, sets.reindex(_PATHWAYS.values()).itertuples(), strict=True):
        with np.errstate(divide="ignore"):
            ratio = np.divide(row.in_high * row.n_background, row.in_background * row.n_high)
            yield Measure(f"enriched_{key}", Estimate(np.log(ratio), p_value=row.q_value))


def _added(*features: str) -> partial[Iterator[Measure]]:
    return partial(_slopes, features=features, models=["multiple"])


SOURCES = [
    Source("chimpanzee", OWN_DATA, "raw files", _chimpanzee),
    Source("chimpanzee_metabolic", OWN_DATA, "raw files", _added("metabolic")),
    Source("chimpanzee_immune", OWN_DATA, "raw files", _added("immune")),
    Source("chimpanzee_groups", OWN_DATA, "raw files", _groups, ("chimpanzee_groups_paper",)),
    Source("chimpanzee_site_files", OWN_DATA, "the author's site files", _chimpanzee),
    Source("flies", OTHER_DATA, "Zambian flies", _flies),
    Source("human", OTHER_DATA, "human genes", partial(_slopes, features=_FEATURES)),
    Source("human_functions", OTHER_DATA, "human genes", _added("metabolic", "immune")),
    Source("human_groups", OTHER_DATA, "human genes", _groups, ("human_groups_paper",)),
    Source("mk_simulations", SIMULATION, "stand-in neutral rates", _simulations),
]
