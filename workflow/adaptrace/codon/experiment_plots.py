"""Figures of the branch-site paper's simulations."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from scipy.special import chdtrc

from adaptrace.plotting import BLUE, GREEN, GREY, ORANGE, RED, styled

_TESTS = {
    "test_2": ("Test 2", BLUE, "o"),
    "test_1": ("Test 1", ORANGE, "s"),
    "branch": ("Branch test", GREEN, "^"),
}
_CALLS = {("neb", 0.9): ORANGE, ("neb", 0.95): RED, ("beb", 0.9): "#56B4E9", ("beb", 0.95): BLUE}


def _label(row: pd.Series) -> str:
    extras = [
        f"length {row['length']:g}" * (row["length"] != 0.1),
        f"{row['codons']:,} codons" * (row["codons"] != 200),
        f"V on {row['neighbours']} neighbours" * (row["neighbours"] > 0),
    ]
    place = f"{row['scheme'].replace('_', ' ')}: {row['taxa']} taxa, {row['branch']}"
    return "\n".join(filter(None, [place, ", ".join(filter(None, extras))]))


def _tail(axes: Axes, own: pd.DataFrame, test: str, curves: dict[str, tuple[float, int]]) -> None:
    points = np.linspace(1e-3, 9, 200)
    for number, (_, rows) in enumerate(own.groupby("experiment")):
        tail = (rows[test].to_numpy()[:, None] > points).mean(axis=0)
        label = None if number else "Simulated"
        axes.plot(points, np.where(tail > 0, tail, np.nan), color=BLUE, lw=1, label=label)
    for (name, (share, degrees)), style in zip(curves.items(), ("--", ":"), strict=False):
        axes.plot(points, share * chdtrc(degrees, points), style, color="black", label=name)
    axes.set(yscale="log", ylim=(1e-3, 1), xlabel="Statistic", ylabel="Share above it")
    axes.yaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    axes.set_title(f"{_TESTS[test][0]} under its null")
    axes.legend()


@styled()
def tests(replicates: pd.DataFrame, rates: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(10, 9.5))
    top, bottom = figure.subfigures(2, 1, False, height_ratios=[2, 3])[:, 0]
    left, right = top.subplots(1, 2)
    _tail(left, replicates[replicates["scheme"] == "M1a"], "test_1", {"Chi-square(2)": (1, 2)})
    curves = {"Chi-square(1)": (1.0, 1), "Half of it": (0.5, 1)}
    _tail(right, replicates[replicates["scheme"] == "A_null"], "test_2", curves)
    kinds = {"false_positives": "No positive selection", "power": "Positive selection"}
    for axes, (kind, title) in zip(bottom.subplots(1, 2), kinds.items(), strict=True):
        own = rates[rates["kind"] == kind]
        for shift, (test, (name, colour, marker)) in zip(
            (-0.2, 0, 0.2), _TESTS.items(), strict=True
        ):
            places = np.arange(len(own)) + shift
            axes.plot(own[f"rejected_{test}"], places, marker, color=colour, ms=4, label=name)
        axes.axvline(0.05, color=GREY, lw=0.8, zorder=0)
        axes.set_yticks(range(len(own)), [_label(row) for _, row in own.iterrows()])
        axes.set(xlim=(-0.03, 1.03), ylim=(len(own) - 0.5, -0.5), xlabel="Rejected at the 5% level")
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.set_title(title)
    axes.legend(loc="upper right")
    return figure


@styled()
def site_calls(calls: pd.DataFrame) -> Figure:
    schemes = calls.groupby("scheme", sort=False)
    figure = Figure(figsize=(8, 1.6 * len(schemes) + 0.5))
    for axes, (scheme, own) in zip(figure.subplots(len(schemes)), schemes, strict=True):
        for number, ((method, cutoff), colour) in enumerate(_CALLS.items()):
            bars = own[(own["method"] == method) & (own["cutoff"] == cutoff)]
            places = bars["domain"] + 0.2 * number - 0.3
            axes.bar(
                places, bars["called"], 0.2, color=colour, label=f"{method.upper()} > {cutoff}"
            )
        axes.set_xticks(bars["domain"], [f"{omega:g}" for omega in bars["omega"]])
        axes.set(ylabel="Sites called", ylim=(0, max(1.1 * own["called"].max(), 0.01)))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.set_title(f"Foreground scheme {scheme}")
    axes.set_xlabel("The foreground's omega in each of the ten domains")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper right", ncols=4)
    return figure
