"""Figures of the other estimators: by frequency, and gene by gene."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.special import ndtri

from adaptrace.mk.groups.plots import COLOURS, panels, title
from adaptrace.mk.groups.summary import LEVEL
from adaptrace.plotting import BLUE, GREY, RED, say, styled

_MOST_SNPS = 15


@styled()
def asymptotic(spectra: pd.DataFrame, estimates: pd.DataFrame) -> Figure:
    """alpha in each frequency bin, the fitted curve, and its end with a 95% interval."""
    contrasts = spectra[~spectra["contrast"].str.contains(":")].groupby("contrast", sort=False)
    nothing = "The asymptotic estimate needs frequencies: give the input `spectra`."
    figure, grid = panels(contrasts.ngroups, nothing, (3.3, 2.7), 3)
    indexed = estimates[estimates["estimator"] != "cutoff"].set_index(
        ["contrast", "group", "estimator"]
    )
    for axes, (contrast, both) in zip(grid, contrasts, strict=False):
        for place, (group, own) in enumerate(both.groupby("group", sort=False)):
            colour, end = COLOURS.get(group, "black"), indexed.loc[contrast, group, "asymptotic"]
            axes.plot(own["frequency"], own["alpha"], "o", color=colour, ms=2.5, label=group)
            axes.plot([*own["frequency"], 1], [*own["fitted"], end["alpha"]], color=colour, lw=1)
            axes.axhline(
                indexed.loc[(contrast, group, "pooled"), "alpha"], color=colour, ls=":", lw=1
            )
            x = 1.02 + 0.03 * place
            axes.plot([x, x], [end["alpha_lower"], end["alpha_upper"]], color=colour, lw=2)
        axes.set(title=title(contrast, width=36), ylabel="alpha", xlim=(0, 1.08))
        axes.set_xlabel("derived frequency (dotted: pooled)")
    if len(grid) > 1:
        figure.legend(*grid[1].get_legend_handles_labels(), loc="outside upper right", ncols=2)
    return figure


@styled()
def per_gene(genes: pd.DataFrame) -> Figure:
    figure = Figure((10, 3))
    tests, quantiles, snps = figure.subplots(1, 3)
    _tests(tests, genes.dropna(subset="p_value"))
    _normal_quantiles(quantiles, np.sort(genes["residual"].dropna().to_numpy(float)))
    counts = genes["pn"][genes["omega_a"].notna()].clip(upper=_MOST_SNPS).round().value_counts()
    snps.bar(counts.index, counts, color=GREY)
    snps.set(title="What a gene's omega_a rests on", xlabel="functional SNPs", ylabel="genes")
    snps.set_xticks([0, 5, 10, _MOST_SNPS], ["0", "5", "10", f"≥{_MOST_SNPS}"])
    return figure


def _tests(axes: Axes, tested: pd.DataFrame) -> None:
    axes.set_title("MK tests of single genes")
    if tested.empty:
        say(axes, "No gene can be tested.")
        return
    x, y = tested["direction_of_selection"], -np.log10(tested["p_value"])
    colours = np.where(tested["q_value"] <= LEVEL, np.where(x > 0, RED, BLUE), GREY)
    axes.scatter(x, y, s=5, c=colours, lw=0, rasterized=True)
    axes.set(xlabel=f"direction of selection (coloured: q ≤ {LEVEL})", ylabel="−log10 p")


def _normal_quantiles(axes: Axes, residuals: np.ndarray) -> None:
    axes.set_title("Residuals of the linear regression")
    if not len(residuals):
        say(axes, "The regression was not fitted.")
        return
    expected = ndtri((np.arange(len(residuals)) + 0.5) / len(residuals))
    axes.plot(expected, residuals / residuals.std(), ".", color=GREY, ms=3, rasterized=True)
    axes.axline((0, 0), slope=1, color=RED, lw=1)
    axes.set(xlabel="normal quantile", ylabel="standardised residual")
