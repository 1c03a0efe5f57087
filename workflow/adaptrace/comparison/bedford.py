"""Our side of Bedford and Hartl (2009)."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from adaptrace.comparison.measures import (
    OTHER_DATA,
    OWN_DATA,
    SIMULATION,
    Estimate,
    Measure,
    Results,
    Source,
)

_RATES = ("lambda", "sigma")
_WITHOUT_UNITS = ("equilibrium_variance", "ns")
_LEVEL = 0.05


def _curve(results: Results, names: tuple[str, ...]) -> Iterator[Measure]:
    """The median of the tissues, which has an interval only if there is just one."""
    table = results["parameters"]
    for name in (*names, "r_squared", "saturation"):
        own = table[table["parameter"] == name.replace("saturation", "equilibrium_variance")]
        interval = own[["low", "high"]].iloc[0] if len(own) == 1 else ()
        yield Measure(name, Estimate(own["estimate"].median(), *interval))


def _genes(genes: pd.DataFrame) -> Iterator[Measure]:
    def share(is_counted: pd.Series) -> Estimate:
        return Estimate(is_counted.groupby(genes["condition"]).mean().median())

    # A gene with no pull has no equilibrium: its variance grows without end.
    yield Measure("above_1", share(~(genes["equilibrium_variance"] <= 1)))
    tests = (share(genes[column] < _LEVEL) for column in ("p_value_chi2", "p_value"))
    yield Measure("rejecting", next(tests), next(tests))


def _arrays(results: Results) -> Iterator[Measure]:
    genes = results["genes"].query("status == 'ok'")
    yield Measure("genes", Estimate(float(genes["gene"].nunique())))
    yield from _curve(results, _RATES + _WITHOUT_UNITS)
    yield from _genes(genes)


def _nine_flies(results: Results) -> Iterator[Measure]:
    """Their tree has other units than the paper's, so rates do not compare."""
    yield from _curve(results, _WITHOUT_UNITS)
    yield from _genes(results["genes"].query("status == 'ok'"))


def _simulations(results: Results) -> Iterator[Measure]:
    table, size = results["recovery"].query("scale == 'standardised'"), "full: 6,085 genes"
    # The paper's values need no rescaling where optima and drift together have a variance of 1.
    variance = table.query("parameter == 'equilibrium_variance'")
    fitting = table[np.isclose(table["optimum_variance"], 1 - variance["truth"].iloc[0])]
    for row in fitting.itertuples():
        yield Measure(row.parameter, Estimate(row.mean), size=size)
    for row in variance.drop(fitting.index, errors="ignore").itertuples():
        part = f"optima of variance {row.optimum_variance:g}"
        yield Measure("standardising_bias", Estimate(row.bias), part=part, size=size)
    ends = results["equilibrium"].groupby("mutation")
    for key, name in (("fixation", "symmetric"), ("asymmetric", "twice_as_often_down")):
        own = ends.get_group(name)
        spread = np.cov(own["value"], aweights=own["share"], ddof=0)
        yield Measure(f"{key}_variance", Estimate(float(spread)), size="not stated by the paper")


SOURCES = [
    Source("fly_arrays", OWN_DATA, "seven flies", _arrays),
    Source("fly_landscape", OTHER_DATA, "nine flies, the median of ten tissues", _nine_flies),
    Source("landscape_simulations", SIMULATION, "a stand-in tree", _simulations),
]
