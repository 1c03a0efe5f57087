"""Our side of Zhang, Nielsen and Yang (2005). Our defaults are this paper's rules."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.stats import quantile_test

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

_REPLICATES, _NULL_REPLICATES = 200, 1000
# The stand-in with 8 taxa is for the paper's tree I, and `central` for its deepest branch.
_TREE_I = "taxa == 8 and branch == 'central'"
_NULLS = {
    "test_1": ("test_1", "scheme == 'M1a'"),
    "test_2": ("test_2", f"scheme == 'A_null' and codons == 200 and {_TREE_I}"),
    "long": ("test_2", "scheme == 'A_null' and codons == 3000"),
}
_REJECTIONS = {
    "x_test_1": ("test_1", f"scheme == 'X' and {_TREE_I}"),
    "x_test_2": ("test_2", f"scheme == 'X' and {_TREE_I}"),
    "y_test_1": ("test_1", "scheme == 'Y'"),
    "y_test_2": ("test_2", "scheme == 'Y'"),
    "z_test_2": ("test_2", "scheme == 'Z'"),
    "beside_2": ("test_2", "neighbours == 2"),
    "beside_3": ("test_2", "neighbours == 3"),
    "power_branch": ("branch", "kind == 'power' and taxa == 8"),
    "power_test_1": ("test_1", "kind == 'power' and taxa == 8"),
    "power_test_2": ("test_2", "kind == 'power' and taxa == 8"),
    "power_longer": ("test_2", "scheme == 'V' and length == 0.15 and codons == 200"),
    "power_600": ("test_2", "codons == 600"),
    "power_doubled": ("test_2", "scheme == 'V_doubled'"),
}
_SITE_CALLS = {
    "y_neb": "scheme == 'Y' and method == 'neb' and cutoff == 0.95",
    "y_beb_90": "scheme == 'Y' and method == 'beb' and cutoff == 0.9",
    "y_beb_95": "scheme == 'Y' and method == 'beb' and cutoff == 0.95",
    "z_beb_90": "scheme == 'Z' and method == 'beb' and cutoff == 0.9",
    "z_beb_95": "scheme == 'Z' and method == 'beb' and cutoff == 0.95",
    "found_sites": "omega > 1 and method == 'beb' and cutoff == 0.95",
}


def _gene(results: Results) -> Iterator[Measure]:
    name, test_2 = results.analysis, results["tests"].iloc[0]
    tests = results["other_tests"].set_index("test")
    test_1 = tests.reindex(["test_1"]).iloc[0]
    for key, test in (("test_2", test_2), ("test_1", test_1)):
        ours = Estimate(test["statistic"], p_value=test["p_value"])
        yield Measure(f"{name}_{key}", Estimate(ours.p_value) if name == "brca1" else ours)
    yield Measure(f"{name}_sites", Estimate(test_2["n_beb_95"]))


def _five_percent_point(statistics: pd.Series) -> Estimate:
    interval = quantile_test(statistics, p=0.95).confidence_interval()
    high = math.inf if np.isnan(interval.high) else interval.high
    return Estimate(statistics.quantile(0.95), interval.low, high)


def _simulations(results: Results) -> Iterator[Measure]:
    replicates = results["replicates"]
    for key, (test, condition) in _NULLS.items():
        statistics = replicates.query(condition)[test]
        size = size_of(len(statistics), _NULL_REPLICATES, "replicates")
        yield Measure(f"zeros_{key}", Estimate.of_share(statistics < 1e-3), size=size)
        yield Measure(f"point_{key}", _five_percent_point(statistics), size=size)
    each = replicates.query("kind == 'power'")["replicate"].max()
    size = size_of(each, _REPLICATES, "replicates")
    for key, (test, condition) in _REJECTIONS.items():
        rejected = replicates.query(condition)[f"p_{test}"] < 0.05
        yield Measure(key, Estimate.of_share(rejected), size=size)
    calls = results["site_calls"]
    for key, condition in _SITE_CALLS.items():
        yield Measure(key, Estimate(calls.query(condition)["called"].mean()), size=size)


SOURCES = [
    Source("lysozyme", OWN_DATA, "19 primates", _gene),
    Source("phy_acf", OWN_DATA, "15 phytochromes", _gene),
    Source("phy_bde", OWN_DATA, "11 phytochromes", _gene),
    Source("brca1", OTHER_DATA, "a shorter alignment of 7 primates", _gene),
    Source("branch_site_simulations", SIMULATION, "stand-in trees", _simulations),
]
